"""Schemas as notes give them: a schema note, or a `schema` map in a note's own frontmatter."""

import json
import re
from dataclasses import dataclass

from notelith.schema import nodes
from notelith.schema.json_schema import read_json_schema
from notelith.schema.nodes import Fault, Map, Node, describe, line_of
from notelith.schema.picoschema import MODE_NAMES, Field, Mode, read_fields
from notelith.schema.shapes import one_of
from notelith.v1.parsed_note_pb2 import Entry, ParsedNote

SCHEMA_KEY = "schema"
_KEYS = (SCHEMA_KEY, "entity", "version", "settings")
_DECLARATION = re.compile(r"(\s*[^\s#-][^:(]*(?:\([^)]*\)\??)?:[ \t]+)(\S.*)")


@dataclass(frozen=True, slots=True)
class Definition:
    """One type's schema, from a schema note, an inline `schema` map or a pack."""

    entity: str
    fields: tuple[Field, ...]
    frontmatter: tuple[Field, ...] = ()
    # None leaves it to the source.
    mode: Mode | None = None
    version: str = "1"
    # The note that holds it. Empty for a pack's type.
    path: str = ""


def read_schema_note(path: str, note: ParsedNote) -> Definition:
    """Read the schema that a schema note defines. Raises `Fault` if it is invalid."""
    keys = _read_keys(note)
    entity = keys.get("entity")
    if not isinstance(entity, str) or not entity.strip():
        cause = "a schema note needs `entity`, the name of the type that it describes"
        raise Fault(line_of(keys, "entity"), cause)
    version = keys.get("version") or "1"
    if not isinstance(version, str):
        cause = f"`version` must be a number or text, not {describe(version)}"
        raise Fault(line_of(keys, "version"), cause)
    return _define(keys, entity.strip(), version, path)


def read_inline(path: str, note: ParsedNote) -> Definition:
    """Read the schema in a note's own frontmatter. Raises `Fault` if it is invalid."""
    keys = _read_keys(note)
    # Other tools use these keys too, and only in a schema note are they certainly ours.
    if not isinstance(keys.get("settings"), dict):
        keys.pop("settings", None)
    version = keys.get("version")
    return _define(keys, note.type, version if isinstance(version, str) else "1", path)


def is_inline(entry: Entry) -> bool:
    """Whether a `schema` entry declares fields, rather than naming a schema."""
    return len(entry.value.map.entries) > 0 or _is_unread_block(entry)


def _is_unread_block(entry: Entry) -> bool:
    """Whether the value is a block that the parser kept as text, because it is not YAML."""
    return entry.value.line > entry.line and ": " in entry.value.text


def _read_keys(note: ParsedNote) -> Map:
    keys = Map(1)
    for entry in note.frontmatter:
        if entry.key in _KEYS:
            keys.lines[entry.key] = entry.line
            keys[entry.key] = nodes.from_value(entry.value)
            if entry.key in (SCHEMA_KEY, "settings") and _is_unread_block(entry):
                keys[entry.key] = _salvage(entry.value.text, entry.value.line)
    return keys


def _define(keys: Map, entity: str, version: str, path: str) -> Definition:
    settings = keys.get("settings") or {}
    if not isinstance(settings, dict):
        raise Fault(keys.lines["settings"], f"`settings` must be a map, not {describe(settings)}")
    mode = None
    if (word := settings.get("validation")) is not None:
        word = word.lower() if isinstance(word, str) else word
        mode = MODE_NAMES[one_of(MODE_NAMES)(word, "validation", line_of(settings, "validation"))]
    frontmatter = read_fields(settings.get("frontmatter") or {}, line_of(settings, "frontmatter"))
    declared, line = keys.get(SCHEMA_KEY) or {}, line_of(keys, SCHEMA_KEY)
    fields = read_json_schema(declared, line) or read_fields(declared, line)
    if not fields and not frontmatter:
        raise Fault(line, "a schema note needs `schema`, a map with at least one field")
    return Definition(entity, fields, frontmatter, mode, version, path)


def _salvage(text: str, first_line: int) -> Node:
    """Read a block that the parser kept as text, by quoting the values that are not YAML.

    People write `status(enum): [open, done], where it stands` and `due: string, as in: May 3`.
    """
    first, *rest = text.split("\n")
    indents = [len(line) - len(line.lstrip()) for line in rest if line.strip()]
    # The parser trimmed the first line's indent. A key that opens a block lies left of that block.
    opens_all = first.rstrip().endswith(":") and indents[:1] == [min(indents, default=0)]
    lines = [" " * (0 if opens_all else min(indents, default=0)) + first, *rest]
    return nodes.load("\n" * (first_line - 1) + "\n".join(map(_quoted_if_need_be, lines)))


def _quoted_if_need_be(line: str) -> str:
    if match := _DECLARATION.fullmatch(line):
        try:
            nodes.load(line)
        except Fault:
            if not match[2].startswith(("{", '"', "'")) and match[2].count("[") <= line.count("]"):
                return match[1] + json.dumps(match[2].rstrip(), ensure_ascii=False)
    return line
