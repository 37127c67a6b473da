"""Setting and removing one top-level frontmatter key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown import meaning, yaml_text
from notelith.markdown.document import BLANKS, Document, Splice, mismatch
from notelith.markdown.meaning import Plain
from notelith.v1.edit_pb2 import Field
from notelith.v1.parsed_note_pb2 import Entry

_FLOW_START = re.compile(r"(?:[ \t\r\n]|#[^\r\n]*+)*+\{")
_DOCUMENT_END = re.compile(r"(?<=[\r\n])\.\.\.[ \t\r\n]")
_COMMA_AFTER = re.compile(r"[ \t\r\n]*,[ \t]*")


class Setting(NamedTuple):
    """A frontmatter key and the value to give it."""

    key: str
    value: Plain
    # A wikilink in the value is a link, not text.
    links: bool = False
    # The key and value as their writer spelt them, to be kept where they fit.
    written: str = ""


def setting_of(field: Field) -> Setting:
    """Validate a request's `Field` and convert it to a `Setting`."""
    if not field.key:
        raise invalid("key", "is empty")
    match field.WhichOneof("value"):
        case "text":
            return Setting(field.key, field.text)
        case "json":
            try:
                return Setting(field.key, yaml_text.from_json(field.json), links=True)
            except ValueError as error:
                raise invalid("json", f"of the key {shown(field.key)} is wrong: {error}") from None
    raise invalid("value", f"of the key {shown(field.key)} is missing: give text or json")


def entry_of(document: Document, key: str) -> Entry | None:
    """The frontmatter entry with this key, or None."""
    return next((entry for entry in document.parsed.frontmatter if entry.key == key), None)


def set_field(document: Document, setting: Setting, *, on_top: bool = False) -> Document:
    """Set a frontmatter key. A new key goes below the others, or `on_top` of them."""
    before = meaning.fields(document.parsed)
    wanted = before | {setting.key: setting.value}
    # `3` and `"3"` are one value here, and two to the note's other readers.
    if wanted == before and not setting.links:
        return document
    attempts = (document.after(splice) for splice in _placings(document, setting, on_top))
    if edited := meaning.first(attempts, lambda after: _reads_as(document, after, wanted)):
        return edited
    raise mismatch(f"the key {shown(setting.key)} cannot be set without changing other keys")


def remove_field(document: Document, key: str) -> Document:
    """Remove every occurrence of a frontmatter key. Raises if there is none."""
    wanted = meaning.fields(document.parsed)
    if key not in wanted:
        raise mismatch(f"the frontmatter has no key {shown(key)}")
    del wanted[key]
    edited = document
    # A key that is given twice shows its earlier value once the later has gone.
    while entry := entry_of(edited, key):
        edited = edited.after(_removal(edited, entry))
        if not edited.parsed.HasField("frontmatter_span"):
            break
    if not _reads_as(document, edited, wanted):
        raise mismatch(f"the key {shown(key)} cannot be removed without changing other keys")
    return edited


def _reads_as(before: Document, after: Document, wanted: dict[str, Plain]) -> bool:
    same_body = after.units[after.body_start :] == before.units[before.body_start :]
    return same_body and meaning.fields(after.parsed) == wanted


def _inside(document: Document) -> tuple[int, int]:
    """The range of the lines between the frontmatter's fences."""
    start, end = document.range(document.parsed.frontmatter_span)
    return document.next_line(start), document.line_start(document.units.rindex("---", 0, end))


def _flow_start(document: Document) -> int:
    """The position just inside the brace of flow-style (`{…}`) frontmatter, or zero."""
    found = _FLOW_START.match(document.units, *_inside(document))
    return found.end() if found else 0


def _indent(document: Document, at: int) -> str | None:
    """The whitespace before a position on its line, or None if text precedes it."""
    before = document.units[document.line_start(at) : at]
    return None if before.strip(BLANKS) else before


def _placings(document: Document, setting: Setting, on_top: bool) -> Iterator[Splice]:
    has_block = document.parsed.HasField("frontmatter_span")
    flow = _flow_start(document) if has_block else 0
    # The parser finds no link in a title.
    links = setting.links or setting.key == "title"
    value = yaml_text.spelt(setting.value, as_json=bool(flow), links=links)
    pairs = [f"{yaml_text.spelt(setting.key, as_json=bool(flow))}: {value}"]
    if setting.written and not flow:
        pairs.insert(0, setting.written)
    if not has_block:
        yield from (Splice(0, 0, f"---\n{pair}\n---\n") for pair in pairs)
        return
    ranges = [document.range(entry.span) for entry in document.parsed.frontmatter]
    if entry := entry_of(document, setting.key):
        start, end = document.range(entry.span)
        if not any(first < start < last for first, last in ranges):
            yield from (Splice(start, end, pair) for pair in pairs)
            return
        # It is merged in from inside another key, and so is overridden rather than changed.
    indent = _indent(document, min(ranges)[0]) if ranges else None
    last = max((end for _, end in ranges), default=0)
    if flow:
        comma = "" if not ranges else ", " if indent is None else f",\n{indent}"
        if on_top or not ranges:
            yield Splice(flow, flow, pairs[0] + comma)
        else:
            yield Splice(last, last, comma + pairs[0])
        return
    top, bottom = _inside(document)
    if marker := _DOCUMENT_END.search(document.units, top, bottom):
        bottom = marker.start()
    places = [top] * on_top + [bottom] + [document.next_line(last)] * bool(ranges)
    for pair in pairs:
        yield from (Splice(at, at, f"{indent or ''}{pair}\n") for at in places)


def _removal(document: Document, entry: Entry) -> Splice:
    start, end = document.range(entry.span)
    if not _flow_start(document) and _indent(document, start) is not None:
        return document.whole_lines(start, end)
    return list_item_removal(document, start, end)


def list_item_removal(document: Document, start: int, end: int) -> Splice:
    """A splice that removes one item of a comma-separated list, with its comma."""
    if comma := _COMMA_AFTER.match(document.units, end):
        end = comma.end()
        if _indent(document, start) is not None and document.line_stop(end) == end:
            return document.whole_lines(start, end)
    elif (before := document.units[:start].rstrip(BLANKS)).endswith(","):
        start = len(before) - 1
    return Splice(start, end)
