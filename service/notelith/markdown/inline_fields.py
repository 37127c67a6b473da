"""Setting and removing an inline field, a Logseq property or a property of a Notion row."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from notelith import _native
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown import meaning, outlines, prose, reserved
from notelith.markdown.additions import UNSAFE
from notelith.markdown.document import BLANKS, LINE_END, Document, Splice, mismatch
from notelith.markdown.sections import listed_lines
from notelith.v1.edit_pb2 import InlineFieldEdit, InlineFieldMatch
from notelith.v1.note_pb2 import Dialect
from notelith.v1.parsed_note_pb2 import InlineField, Span

# What may stand before a field that has its line to itself.
_PREFIX = re.compile(r"[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)])[ \t]++)?")
_BLOCK_ID = re.compile(r"[ \t]+\^[A-Za-z0-9-]+\Z")
_PLANNED = re.compile(r"(?:[ \t]*+(?:SCHEDULED|DEADLINE): <[^\r\n]*+(?:\r\n?|\n|\Z))*+")


def set_inline_field(document: Document, edit: InlineFieldEdit) -> Document:
    """Give the one matching field a new value, or add the field in the note's own style."""
    key, value = edit.key.strip(), edit.value.strip()
    field = _only_field(document, key, edit.line)
    if UNSAFE.search(f"{key} {value}"):
        problem = "it holds a line break, a control character, `%%`, `$$` or `<!--`"
        raise mismatch(f"the field {shown(key)} cannot take {shown(value)}: {problem}")
    if field and field.value == value:
        return document
    ways = _changes(document, field, value) if field else _placings(document, key, value, edit.line)
    wanted = _fields(document, without=field) + Counter([(field.key if field else key, value)])
    if edited := _first_sound(document, ways, wanted):
        return edited
    problem = "it would not read back the same, or would change what else the note says"
    raise mismatch(f"the field {shown(key)} cannot take {shown(value)}: {problem}")


def remove_inline_field(document: Document, match: InlineFieldMatch) -> Document:
    """Remove the one matching field, with its line if it has that to itself."""
    field = _only_field(document, match.key.strip(), match.line)
    if field is None:
        where = f" on line {match.line}" * bool(match.line)
        raise mismatch(f"there is no inline field {shown(match.key)}{where}")
    if edited := _first_sound(document, _removals(document, field), _fields(document, field)):
        return edited
    problem = "cannot be removed without changing what else the note says"
    raise mismatch(f"the field on line {field.line} {problem}")


def page_property(document: Document, key: str) -> InlineField | None:
    """The property of a Logseq page, and not of one of its blocks, that has this key."""
    end = outlines.page_properties_end(document)
    fits = (f for f in document.parsed.fields if f.key.lower() == key)
    return next((f for f in fits if document.position(f.span.start) < end), None)


def set_page_property(document: Document, key: str, value: str) -> Document:
    """Set a property of a Logseq page, whatever its blocks have under that key."""
    if field := page_property(document, key):
        return set_inline_field(document, InlineFieldEdit(key=key, value=value, line=field.line))
    ways = () if UNSAFE.search(value) else _on_page(document, f"{key}:: {value}")
    if edited := _first_sound(document, ways, _fields(document) + Counter([(key, value)])):
        return edited
    raise mismatch(f"the page property {shown(key)} cannot take {shown(value)}")


def _only_field(document: Document, key: str, line: int) -> InlineField | None:
    """The field with this key, as written or else in snake form. Raises if there are several."""
    if not key:
        raise invalid("key", "is empty")
    fields = [field for field in document.parsed.fields if line in (0, field.line)]
    snake = _native.snake(key)
    fits = [field for field in fields if field.key == key]
    fits = fits or [field for field in fields if snake and _native.snake(field.key) == snake]
    # A Logseq page's own property comes before those of its blocks.
    top = outlines.page_properties_end(document)
    fits = [field for field in fits if document.position(field.span.start) < top] or fits
    if len(fits) > 1:
        lines = listed_lines([field.line for field in fits])
        raise mismatch(f"{len(fits):,} fields are {shown(key)}, on lines {lines}: give the line")
    return fits[0] if fits else None


def _fields(document: Document, without: InlineField | None = None) -> Counter[tuple[str, str]]:
    return Counter((f.key, f.value) for f in document.parsed.fields if f != without)


def _first_sound(
    document: Document, ways: Iterable[Splice], wanted: Counter[tuple[str, str]]
) -> Document | None:
    """Apply the first splice that leaves the wanted fields, and all else as it was."""
    for way in ways:
        edited = document.after(way)
        new_end = way.end + len(edited.units) - len(document.units)
        is_same = _rest(edited, way.start, new_end) == _rest(document, way.start, way.end)
        if is_same and _fields(edited) == wanted:
            return edited
    return None


def _rest(document: Document, start: int, end: int) -> Hashable:
    """What the note says apart from its fields, and from the links in a range."""
    parsed = document.parsed

    def is_outside(span: Span) -> bool:
        return not start <= document.position(span.start) < end

    return (
        tuple((r.target, r.heading) for r in parsed.relations if is_outside(r.span)),
        tuple(o.category for o in parsed.observations if o.category),
        tuple(task.marker for task in parsed.tasks),
        tuple((heading.level, heading.text) for heading in parsed.headings),
        tuple(block.id for block in parsed.blocks),
        repr(meaning.fields(parsed)),
        tuple(reserved.summary(document)),
    )


def _changes(document: Document, field: InlineField, value: str) -> Iterator[Splice]:
    start, end = document.range(field.value_span)
    if document.units[start - 1] == ":" and value:
        if start < end:
            yield Splice(start, end, value)
        value = f" {value}"
    yield Splice(start, end, value)


def _prefix(document: Document, field: InlineField) -> str | None:
    """The indent and list marker before a field that is alone on its line, or else None."""
    start, end = document.range(field.span)
    before = document.units[document.line_start(start) : start]
    is_alone = (
        _PREFIX.fullmatch(before) and not document.units[end : document.line_stop(end)].strip()
    )
    return before if is_alone else None


def _own_line(document: Document, at: int, text: str) -> Iterator[Splice]:
    return prose.spacings(document, at, at, text)


def _placings(document: Document, key: str, value: str, line: int) -> Iterator[Splice]:
    """Yield the ways to add a field, from the most like the note's other fields."""
    pair = f"{key}:: {value}".rstrip()
    if line:
        yield from _on_line(document, line, pair)
        return
    if document.dialect == Dialect.DIALECT_LOGSEQ:
        yield from _on_page(document, pair)
        return
    parsed, units = document.parsed, document.units
    task_lines = {task.line for task in parsed.tasks}
    peers = [field for field in parsed.fields if field.line not in task_lines]
    if document.dialect == Dialect.DIALECT_NOTION:
        row = [f for f in peers if document.text(*document.range(f.span)).startswith(f"{f.key}: ")]
        if row:
            at = document.next_line(document.range(row[-1].span)[1])
            yield from _own_line(document, at, f"{key}: {value}")
            return
    alone = [(f, prefix) for f in peers if (prefix := _prefix(document, f)) is not None]
    for field, prefix in alone[-1:]:
        start, end = document.range(field.span)
        text = {"[": f"[{pair}]", "(": f"({pair})"}.get(units[start], pair)
        yield from _own_line(document, document.next_line(end), prefix + text)
    at = document.body_start
    if parsed.top_heading:
        start, end = document.range(parsed.headings[0].span)
        at = at if units[at:start].strip(BLANKS) else document.next_line(end)
    at = prose.after_blank_lines(document, at)
    is_row = document.dialect == Dialect.DIALECT_NOTION
    for text in [f"{key}: {value}"] * is_row + [pair]:
        yield from prose.spacings(document, at, at, text, blank_above=True, blank_below=True)


def _on_page(document: Document, pair: str) -> Iterator[Splice]:
    """Yield the ways to add a property to a Logseq page."""
    start, at = document.body_start, outlines.page_properties_end(document)
    if at == start:
        return prose.spacings(document, at, at, pair, blank_below=True)
    in_block = document.units[start:at].lstrip(BLANKS).startswith("-")
    return _own_line(document, at, "  " * in_block + pair)


def _on_line(document: Document, line: int, pair: str) -> Iterator[Splice]:
    """Yield the ways to add a field to a line, such as a task's."""
    units = document.units
    ends = (found.end() for found in LINE_END.finditer(units))
    start = next(islice(ends, line - 2, None), len(units)) if line > 1 else 0
    text = units[start : document.line_stop(start)].rstrip(BLANKS)
    if start < document.body_start or not text:
        raise mismatch(f"line {line} has no text of the body to add a field to")
    if document.dialect == Dialect.DIALECT_LOGSEQ:
        prefix = _PREFIX.match(text)
        indent = re.sub(r"[^ \t]", " ", prefix[0] if prefix else "")
        planned = _PLANNED.match(units, document.next_line(start))
        at = outlines.properties_end(document, planned.end() if planned else start)
        yield from _own_line(document, at, indent + pair)
    else:
        at = start + len(_BLOCK_ID.sub("", text))
        yield Splice(at, at, f" [{pair}]")


def _removals(document: Document, field: InlineField) -> Iterator[Splice]:
    units = document.units
    start, end = document.range(field.span)
    prefix = _prefix(document, field)
    if prefix is None:
        line = document.line_start(start)
        if _PREFIX.fullmatch(units, line, start):
            yield Splice(start, end + (units[end : end + 1] == " "))
        else:
            yield Splice(start - (units[start - 1] == " "), end)
        return
    below = document.next_line(end)
    text = units[below : document.line_stop(below)]
    depth = len(text) - len(text.lstrip(BLANKS))
    if prefix.strip(" \t>") and depth > len(prefix) - len(prefix.lstrip(BLANKS)):
        # What hangs under the item needs its marker. A line that continues it moves up.
        is_item = _PREFIX.match(text.lstrip(BLANKS))
        yield Splice(start - 1, end) if is_item and is_item[0] else Splice(start, below + depth)
    yield document.whole_lines(start, end)
