"""A note's parsed content without positions, compared before and after an edit to verify it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeAlias

from notelith.markdown.document import Document
from notelith.v1.parsed_note_pb2 import Observation, ParsedNote, Relation, Span, Value

Plain: TypeAlias = "str | list[Plain] | dict[str, Plain] | None"
Said: TypeAlias = Counter[Hashable]


def plain(value: Value) -> Plain:
    """Convert a frontmatter `Value` to strings, lists and dicts."""
    match value.WhichOneof("kind"):
        case "text":
            return value.text
        case "list":
            return [plain(item) for item in value.list.values]
        case "map":
            return {entry.key: plain(entry.value) for entry in value.map.entries}
    return None


def fields(parsed: ParsedNote) -> dict[str, Plain]:
    """The frontmatter as a dict of plain values."""
    return {entry.key: plain(entry.value) for entry in parsed.frontmatter}


def meaning(statement: Observation | Relation) -> Hashable:
    """A key that compares statements by content, ignoring their position."""
    s = statement
    shared = s.context, s.subject, tuple(s.tags), tuple((a.key, a.value) for a in s.attributes)
    if isinstance(s, Observation):
        return s.category, s.content, s.period.kind, shared
    return s.type, s.target, s.heading, s.label, s.form, shared


def _meanings(parsed: ParsedNote) -> Iterator[tuple[Span, Hashable]]:
    yield from ((o.span, meaning(o)) for o in parsed.observations)
    yield from ((r.span, meaning(r)) for r in parsed.relations)
    yield from ((h.span, (h.level, h.text)) for h in parsed.headings)
    yield from ((b.span, b.id) for b in parsed.blocks)


def said(document: Document, without: tuple[int, int] = (0, 0)) -> Said:
    """Count a note's statements, headings and block ids, except those that start in `without`."""
    start, end = without
    return Counter(
        meaning
        for span, meaning in _meanings(document.parsed)
        if not (end and start <= document.position(span.start) < end)
    )


def first(attempts: Iterable[Document], is_right: Callable[[Document], bool]) -> Document | None:
    """The first attempted edit that passes the check, or None."""
    return next(filter(is_right, attempts), None)
