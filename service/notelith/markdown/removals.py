"""Removing one observation or relation."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TypeVar

from notelith.core.names import shown
from notelith.markdown import frontmatter, meaning
from notelith.markdown.document import BLANKS, Document, Splice, mismatch
from notelith.markdown.sections import listed_lines
from notelith.v1.edit_pb2 import ObservationMatch, RelationMatch
from notelith.v1.parsed_note_pb2 import LinkForm, Observation, Relation

S = TypeVar("S", Observation, Relation)

_MARKER = r"[ \t>]*+(?:[-*+]|[0-9]{1,9}[.)])"
_ITEM = re.compile(rf"{_MARKER}[ \t]++")
_NEXT_TEXT = re.compile(r"(?:[ \t]*+[\r\n])*+([ \t]*+)[^\r\n]")
# Up to a blank line, or a line that starts another block.
_PARAGRAPH = re.compile(
    rf"[^\r\n]*+(?:(?:\r\n?+|\n)(?!{_MARKER}[ \t\r\n]|[ \t]*(?:[\r\n>]|#+ |```|~~~|---|\Z))"
    r"[^\r\n]*+)*+"
)
_LINK = r"\[\[(?:(?!\]\]).)*+\]\]+"
_GAP = r"[ \t\r\n]*+"
# What may follow the links of a typed relation.
_TAIL = rf"(?:{_GAP}[#^][^ \t\r\n]++)*+(?:{_GAP}(?:[({{]|<!--|%%).*)?{_GAP}"
_EMBEDS = (LinkForm.LINK_FORM_EMBED, LinkForm.LINK_FORM_MARKDOWN_EMBED)
_IN_FRONTMATTER = (
    LinkForm.LINK_FORM_FRONTMATTER,
    LinkForm.LINK_FORM_FRONTMATTER_MARKDOWN,
    LinkForm.LINK_FORM_FRONTMATTER_NAME,
)


def remove_observation(document: Document, match: ObservationMatch) -> Document:
    """Remove the matching observation. Raises unless exactly one matches."""
    fits = [
        o
        for o in document.parsed.observations
        if _fits(match.category, o.category)
        and _fits(match.content, o.content, o.value)
        and match.line in (0, o.line)
    ]
    found = _only(fits, "observation", match)
    start, end = document.range(found.span)
    return _proved(document, found, (start, end), _item_removals(document, start, end))


def remove_relation(document: Document, match: RelationMatch) -> Document:
    """Remove the one matching relation. A link inside a sentence leaves its words behind."""
    fits = [
        r
        for r in document.parsed.relations
        if _fits(match.type, r.type)
        and _fits(match.target, r.target, f"{r.target}#{r.heading}" if r.heading else "")
        and match.line in (0, r.line)
    ]
    found = _only(fits, "relation", match)
    start, end = document.range(found.span)
    if found.form in _IN_FRONTMATTER:
        return _remove_value(document, found, start, end)
    if item := _ITEM.match(document.units, document.line_start(start)):
        paragraph = _PARAGRAPH.match(document.units, end)
        stop = paragraph.end() if paragraph else end
        before, after = document.text(item.end(), start), document.text(end, stop)
        label = rf"""[*_"' ]*{re.escape(found.type)}[*_"': \t]*"""
        earlier = re.fullmatch(rf"{label}((?:{_LINK}{_GAP},{_GAP})*+)", before)
        later = re.fullmatch(rf"((?:{_GAP},{_GAP}{_LINK})*+){_TAIL}", after, re.DOTALL)
        if earlier and later and (earlier[1] or later[1]):
            removal = frontmatter.list_item_removal(document, start, end)
            return _proved(document, found, (start, start + 1), [removal])
        if (earlier and later) or not (before + after).strip():
            whole = item.end(), stop
            return _proved(document, found, whole, _item_removals(document, *whole))
    return _proved(document, found, (start, start + 1), [_unlinked(found, start, end)])


def _fits(wanted: str, *texts: str) -> bool:
    forms = (unicodedata.normalize("NFC", text) for text in texts)
    return not wanted or unicodedata.normalize("NFC", wanted) in forms


def _only(fits: Sequence[S], what: str, match: ObservationMatch | RelationMatch) -> S:
    if len(fits) == 1:
        return fits[0]
    parts = ", ".join(
        f"{field.name} {shown(value) if isinstance(value, str) else value}"
        for field, value in match.ListFields()
    )
    wanted = f" with {parts}" if parts else ""
    if not fits:
        raise mismatch(f"there is no {what}{wanted}")
    lines = listed_lines([statement.line for statement in fits])
    raise mismatch(f"there are {len(fits):,} {what}s{wanted}, on lines {lines}")


def _item_removals(document: Document, start: int, end: int) -> Iterator[Splice]:
    """Yield ways to remove a list item. One with nested items keeps its marker, for their sake."""
    line = document.line_start(start)
    marker = document.units[line:start].rstrip(BLANKS)
    ways = [document.whole_lines(start, end), Splice(line + len(marker), document.line_stop(end))]
    below = _NEXT_TEXT.match(document.units, document.next_line(end))
    has_nested = below and len(below[1]) > len(marker) - len(marker.lstrip(BLANKS))
    yield from reversed(ways) if has_nested else ways
    # The lines on either side may need to be kept apart.
    yield Splice(line, document.line_stop(end))


def _unlinked(relation: Relation, start: int, end: int) -> Splice:
    """A splice that replaces a link with its display text, or deletes an embed."""
    words = relation.label or relation.target or relation.heading
    return Splice(start, end, "" if relation.form in _EMBEDS else words)


def _remove_value(document: Document, relation: Relation, start: int, end: int) -> Document:
    units, link = document.units, (start, start + 1)
    ranges = ((entry, *document.range(entry.span)) for entry in document.parsed.frontmatter)
    entry, top, bottom = next((r for r in ranges if r[1] <= start <= r[2]), (None, 0, 0))
    first, last = start, end
    if units[start - 1] in "\"'" and units[end] == units[start - 1]:
        first, last = start - 1, end + 1
    before, after = units[top:first].rstrip(BLANKS), units[last:bottom].lstrip(BLANKS)
    if entry and entry.value.HasField("text") and before.endswith((":", "=")) and not after:
        return frontmatter.remove_field(document, entry.key)
    item = _ITEM.match(units, document.line_start(first))
    if item and item.end() == first and units[last : document.line_stop(last)].lstrip()[:1] in "#":
        removal = document.whole_lines(first, last)
    elif before.endswith((":", ",", "[", '"', "'")) and after[:1] in ",]\"'":
        removal = frontmatter.list_item_removal(document, first, last)
    else:
        removal = _unlinked(relation, start, end)
    return _proved(document, relation, link, [removal], entry.key if entry else None)


def _proved(
    document: Document,
    statement: Observation | Relation,
    gone: tuple[int, int],
    ways: Iterator[Splice] | Sequence[Splice],
    key: str | None = None,
) -> Document:
    """Apply the first splice that removes only what starts in `gone`, and changes only `key`."""

    def others(document: Document) -> dict[str, meaning.Plain]:
        return {k: value for k, value in meaning.fields(document.parsed).items() if k != key}

    wanted = meaning.said(document, without=gone), others(document)
    edited = meaning.first(
        map(document.after, ways), lambda a: (meaning.said(a), others(a)) == wanted
    )
    if edited is None:
        what = type(statement).__name__.lower()
        problem = "cannot be removed without changing what else the note says"
        raise mismatch(f"the {what} on line {statement.line} {problem}")
    return edited
