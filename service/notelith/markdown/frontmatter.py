"""Setting and removing one top-level frontmatter key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown import meaning, toml_text, value_types, yaml_text
from notelith.markdown.document import BLANKS, LINE_END, Document, Splice, mismatch
from notelith.markdown.meaning import Plain
from notelith.v1.edit_pb2 import Field
from notelith.v1.parsed_note_pb2 import Entry

_FLOW_START = re.compile(r"(?:[ \t\r\n]|#[^\r\n]*+)*+\{")
_DOCUMENT_END = re.compile(r"(?<=[\r\n])\.\.\.[ \t\r\n]")
_COMMA_AFTER = re.compile(r"[ \t\r\n]*,[ \t]*")
_BLOCK_ITEM = re.compile(r"[ \t]*-[ \t]+")
# The parser reads these keys in any case.
_ANY_CASE = ("tags", "tag", "aliases", "alias")
# These are names, whatever they look like.
_NAMES = ("title", "type", "permalink", "slug")
# A map that is longer than this on one line is written as a block.
_LINE_WIDTH = 80


class Setting(NamedTuple):
    """A frontmatter key and the value to give it."""

    key: str
    value: Plain
    # A wikilink in the value is a link, not text.
    links: bool = False
    # The key and value as their writer spelt them, to be kept where they fit.
    written: str = ""
    # The value is text as typed, and may be a number, a boolean, a date or a link.
    is_typed: bool = False


def setting_of(field: Field) -> Setting:
    """Validate a request's `Field` and convert it to a `Setting`."""
    if not field.key:
        raise invalid("key", "is empty")
    match field.WhichOneof("value"):
        case "text":
            return Setting(field.key, field.text)
        case "typed":
            return Setting(field.key, field.typed, is_typed=field.key not in _NAMES)
        case "json":
            try:
                return Setting(field.key, yaml_text.from_json(field.json), links=True)
            except ValueError as error:
                raise invalid("json", f"of the key {shown(field.key)} is wrong: {error}") from None
    raise invalid("value", f"of the key {shown(field.key)} is missing: give text, json or typed")


def entry_of(document: Document, key: str) -> Entry | None:
    """The frontmatter entry with this key, or None."""
    return next((entry for entry in document.parsed.frontmatter if entry.key == key), None)


def _own_spelling(document: Document, key: str) -> str:
    """The key in the case that the note has it, if it is one that is read in any case."""
    if key.lower() not in _ANY_CASE or entry_of(document, key):
        return key
    return next((e.key for e in document.parsed.frontmatter if e.key.lower() == key.lower()), key)


def _with_type(document: Document, setting: Setting) -> Setting:
    """Give a text value the type that its key has, or that it plainly reads as."""
    entry, text = entry_of(document, setting.key), setting.value
    if not isinstance(text, str):
        return setting
    if value_types.is_date(text) and document.body_start and _flow_start(document):
        # Such frontmatter may be read as JSON.
        return setting
    # JSON has no dates, so there a string may stand for one.
    is_date = setting.links and entry and entry.value.text and value_types.is_date(text)
    if (setting.is_typed or is_date) and value_types.stays_unquoted(document, entry, text):
        return setting._replace(value=yaml_text.Literal(text))
    if setting.is_typed and value_types.stays_link(document, entry, text):
        return setting._replace(links=True)
    return setting


def _taxonomy_tags(document: Document, key: str) -> Entry | None:
    """The `tags` in Zola's `[taxonomies]`, if that is where the note keeps what `key` names."""
    table = entry_of(document, "taxonomies")
    if key != "tags" or not (document.parsed.toml_frontmatter and table) or entry_of(document, key):
        return None
    return next((entry for entry in table.value.map.entries if entry.key == key), None)


def set_field(document: Document, setting: Setting, *, on_top: bool = False) -> Document:
    """Set a frontmatter key. A new key goes below the others, or `on_top` of them."""
    if document.broken_toml_end:
        raise mismatch("the block between `+++` lines is not valid TOML: correct it first")
    if (key := _own_spelling(document, setting.key)) != setting.key:
        setting = setting._replace(key=key, written="")
    setting = _with_type(document, setting)
    before = meaning.fields(document.parsed)
    wanted = before | {setting.key: setting.value}
    if _taxonomy_tags(document, key) and isinstance(table := before["taxonomies"], dict):
        wanted = before | {"taxonomies": table | {key: setting.value}}
    # `3` and `"3"` are one value here, and two to the note's other readers.
    if wanted == before and not setting.links:
        return document
    if document.parsed.toml_frontmatter:
        attempts = _toml_attempts(document, setting, on_top)
    else:
        attempts = (document.after(splice) for splice in _placings(document, setting, on_top))
    if edited := meaning.first(attempts, lambda after: _reads_as(document, after, wanted)):
        return edited
    raise mismatch(f"the key {shown(setting.key)} cannot be set without changing other keys")


def remove_field(document: Document, key: str) -> Document:
    """Remove every occurrence of a frontmatter key. Raises if there is none."""
    wanted, key = meaning.fields(document.parsed), _own_spelling(document, key)
    if (nested := _taxonomy_tags(document, key)) and isinstance(
        table := wanted["taxonomies"], dict
    ):
        wanted["taxonomies"] = {name: value for name, value in table.items() if name != key}
    elif key in wanted:
        del wanted[key]
    else:
        raise mismatch(f"the frontmatter has no key {shown(key)}")
    edited, closer = document, document.inside_fences[1]
    if document.parsed.toml_frontmatter and (entry := nested or entry_of(document, key)):
        edited = next(toml_text.removals(document, entry), document)
    elif not wanted and document.units.startswith("...", closer):
        # Three dots close only a block that has a key.
        edited = document.after(Splice(closer, closer + 3, "---"))
    # A key that is given twice shows its earlier value once the later has gone.
    while not document.parsed.toml_frontmatter and (entry := entry_of(edited, key)):
        edited = edited.after(_removal(edited, entry))
        if not edited.parsed.HasField("frontmatter_span"):
            break
    if not _reads_as(document, edited, wanted):
        raise mismatch(f"the key {shown(key)} cannot be removed without changing other keys")
    return edited


def _reads_as(before: Document, after: Document, wanted: dict[str, Plain]) -> bool:
    same_body = after.units[after.body_start :] == before.units[before.body_start :]
    return same_body and meaning.fields(after.parsed) == wanted


def _toml_attempts(document: Document, setting: Setting, on_top: bool) -> Iterator[Document]:
    key, value, links = setting.key, setting.value, setting.links or setting.key == "title"
    entry = _taxonomy_tags(document, key) or entry_of(document, key)
    if entry and toml_text.value_start(document, entry):
        if setting.written:
            yield document.after(Splice(*document.range(entry.span), setting.written))
        yield document.after(toml_text.replacement(document, entry, value, links=links))
        return
    for rest in toml_text.removals(document, entry) if entry else [document]:
        added = toml_text.insertion(rest, key, value, links=links, on_top=on_top)
        if setting.written:
            yield rest.after(added._replace(text=f"{setting.written}\n"))
        yield rest.after(added)


def _block_list(
    document: Document, entry: Entry, items: list[Plain], links: bool
) -> Iterator[Splice]:
    """Yield a splice that keeps a block list one. An item that stays keeps its line and comment."""
    start, end = document.range(entry.span)
    start, end = document.next_line(start), document.line_stop(end)
    old = entry.value.list.values
    lines = LINE_END.split(document.text(start, end))
    firsts = [item.line - entry.line - 1 for item in old]
    if not (old and 0 <= firsts[0] < len(lines) and (dash := _BLOCK_ITEM.match(lines[firsts[0]]))):
        return
    written = {
        item.text: "\n".join(lines[first:stop])
        for item, first, stop in zip(old, firsts, [*firsts[1:], len(lines)], strict=True)
        # Whether a number is quoted is for the new value to say.
        if item.text and (value_types.is_date(item.text) or not value_types.is_literal(item.text))
    }
    for kept in (written, {}):
        new = [
            (isinstance(item, str) and kept.get(item))
            or dash[0] + yaml_text.spelt(item, links=links)
            for item in items
        ]
        yield Splice(start, end, "\n".join(lines[: firsts[0]] + new))


def _flow_start(document: Document) -> int:
    """The position just inside the brace of flow-style (`{…}`) frontmatter, or zero."""
    found = _FLOW_START.match(document.units, *document.inside_fences)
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
    entry = entry_of(document, setting.key)
    is_block = entry and any(inner.line > entry.line for inner in entry.value.map.entries)
    if isinstance(setting.value, dict) and not flow and (is_block or len(pairs[0]) > _LINE_WIDTH):
        lines = yaml_text.block(setting.value, "  ", links=links)
        pairs.insert(0, f"{yaml_text.spelt(setting.key)}:{lines}")
    if setting.written and not flow:
        pairs.insert(0, setting.written)
    if not has_block:
        yield from (Splice(0, 0, f"---\n{pair}\n---\n") for pair in pairs)
        return
    ranges = [document.range(entry.span) for entry in document.parsed.frontmatter]
    if entry:
        start, end = document.range(entry.span)
        if not any(first < start < last for first, last in ranges):
            if setting.value and isinstance(setting.value, list) and not setting.written:
                yield from _block_list(document, entry, setting.value, links)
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
    top, bottom = document.inside_fences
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
