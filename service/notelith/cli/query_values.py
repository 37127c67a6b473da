"""A statement's values as plain Python and JSON values, and back."""

import math
from typing import Any

from notelith.v1.note_pb2 import QueryEntry, QueryList, QueryMap, QueryRelationship, QueryValue

_NOTE_FIELDS = ("id", "source", "path", "title", "type")


def to_message(value: Any) -> QueryValue:
    """Convert what `json.loads` gives. Raises `ValueError` for an integer of over 64 bits."""
    match value:
        case bool():
            return QueryValue(boolean=value)
        case int():
            return QueryValue(integer=value)
        case float():
            return QueryValue(real=value)
        case str():
            return QueryValue(text=value)
        case list():
            return QueryValue(list=QueryList(values=map(to_message, value)))
        case dict():
            entries = (QueryEntry(key=key, value=to_message(own)) for key, own in value.items())
            return QueryValue(map=QueryMap(entries=entries))
    return QueryValue()


def to_plain(value: QueryValue) -> Any:
    """Convert to what JSON can hold. Dates, and numbers that are not finite, become text."""
    match kind := value.WhichOneof("kind"):
        case None:
            return None
        case "real" if not math.isfinite(value.real):
            return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(value.real)]
        case "list":
            return [*map(to_plain, value.list.values)]
        case "map":
            return _entries(value.map)
        case "note":
            return _note(value.note)
        case "relationship":
            return _relationship(value.relationship)
        case "path":
            return {
                "notes": [*map(_note, value.path.notes)],
                "relationships": [*map(_relationship, value.path.relationships)],
            }
    return getattr(value, kind)


def to_cell(value: QueryValue) -> Any:
    """Convert for a spreadsheet's cell: as `to_plain` does, but a note is its title."""
    match value.WhichOneof("kind"):
        case "note":
            return value.note.title
        case "list":
            return [*map(to_cell, value.list.values)]
    return to_plain(value)


def to_text(value: QueryValue) -> str:
    """Format a value for a table's cell. A note is its path, and null is empty."""
    match value.WhichOneof("kind"):
        case None:
            return ""
        case "boolean":
            return str(value.boolean).lower()
        case "list":
            return f"[{', '.join(to_text(item) or _blank(item) for item in value.list.values)}]"
        case "map":
            pairs = (f"{e.key}: {to_text(e.value) or _blank(e.value)}" for e in value.map.entries)
            return f"{{{', '.join(pairs)}}}"
        case "note":
            return value.note.path
        case "relationship":
            return f"[:{value.relationship.type}]"
        case "path":
            notes, text = value.path.notes, value.path.notes[0].path
            for at, own in enumerate(value.path.relationships):
                arrow = f"-{own.type}->" if own.from_id == notes[at].id else f"<-{own.type}-"
                text += f" {arrow} {notes[at + 1].path}"
            return text
    return str(to_plain(value))


def _blank(value: QueryValue) -> str:
    return '""' if value.HasField("text") else "null"


def _entries(map: QueryMap) -> dict[str, Any]:
    return {entry.key: to_plain(entry.value) for entry in map.entries}


def _note(note: Any) -> dict[str, str]:
    return {name: getattr(note, name) for name in _NOTE_FIELDS}


def _relationship(own: QueryRelationship) -> dict[str, Any]:
    ends = {"type": own.type, "from_id": own.from_id, "to_id": own.to_id}
    return ends | {"properties": _entries(own.properties)}
