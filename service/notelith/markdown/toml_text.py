"""Changing one top-level key of TOML frontmatter."""

import re
from collections.abc import Iterator

import tomlkit
from tomlkit.exceptions import TOMLKitError

from notelith.markdown import yaml_text
from notelith.markdown.document import Document, Splice, mismatch
from notelith.markdown.meaning import Plain
from notelith.v1.parsed_note_pb2 import Entry

_ASSIGNMENT = re.compile(r"""(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')[ \t]*+=[ \t]*+""")


def _key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z0-9_-]+", key) else yaml_text.quoted(key)


def spelt(value: Plain, *, links: bool) -> str:
    """Write a value as one line of TOML. Without `links`, links in it are escaped."""
    if value is None:
        raise mismatch("the frontmatter is TOML, which has no null")
    if isinstance(value, list):
        return "[" + ", ".join(spelt(item, links=links) for item in value) + "]"
    if isinstance(value, dict):
        pairs = (f"{_key(key)} = {spelt(item, links=links)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    # Strings, numbers and booleans are written as in JSON.
    return yaml_text.spelt(value, as_json=True, links=links)


def value_start(document: Document, entry: Entry) -> int | None:
    """Where the value of `key = value` starts. None for a table or a dotted key."""
    found = _ASSIGNMENT.match(document.units, *document.range(entry.span))
    return found.end() if found else None


def replacement(document: Document, entry: Entry, value: Plain, *, links: bool) -> Splice:
    """A splice that gives `key = value` a new value. A list of one item a line stays so."""
    start, end = value_start(document, entry) or 0, document.range(entry.span)[1]
    opening = re.compile(r"\[[ \t]*[\r\n]+([ \t]*)").match(document.units, start, end)
    if opening and value and isinstance(value, list):
        items = "".join(f"{opening[1]}{spelt(item, links=links)},\n" for item in value)
        return Splice(start, end, f"[\n{items}]")
    return Splice(start, end, spelt(value, links=links))


def insertion(document: Document, key: str, value: Plain, *, links: bool, on_top: bool) -> Splice:
    """A splice that adds a key above the first table, below which it would be the table's."""
    plain = (e for e in document.parsed.frontmatter if value_start(document, e) and not on_top)
    last = max((document.range(entry.span)[1] for entry in plain), default=0)
    at = document.next_line(last) if last else document.inside_fences[0]
    return Splice(at, at, f"{_key(key)} = {spelt(value, links=links)}\n")


def removals(document: Document, entry: Entry) -> Iterator[Document]:
    """Yield the note without the key, if it can be removed."""
    if value_start(document, entry):
        yield document.after(document.whole_lines(*document.range(entry.span)))
        return
    # A table may be spread over several headers and dotted keys.
    start, end = document.inside_fences
    try:
        table = tomlkit.parse(document.text(start, end))
        del table[entry.key]
    except TOMLKitError:
        return
    yield document.with_data(
        document.spliced([Splice(start, end, table.as_string())], verbatim=True)
    )
