"""The API's `QueryValue` as a native value, and a parameter as a `QueryValue`."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Integral
from typing import Any, get_args

from notelith_client import _temporal
from notelith_client._temporal import Temporal, TemporalKind
from notelith_client.v1.note_pb2 import Node, QueryMap, QueryRelationship, QueryValue
from notelith_client.v1.parsed_note_pb2 import Entry, Value

# Protobuf reads 100 messages deep, and each map takes three. This also stops a cycle.
_MOST_LEVELS = 30
_PLAIN_KINDS = frozenset(["boolean", "integer", "real", "text"])


@dataclass(frozen=True, slots=True)
class GraphNote:
    """A note in a result. Its `id` is a ref for any other call."""

    id: str
    source: str
    path: str
    title: str
    type: str

    def __lt__(self, other: "GraphNote") -> bool:
        """By source and path, so that pandas can sort and group a column of notes."""
        if not isinstance(other, GraphNote):
            return NotImplemented
        return (self.source, self.path, self.id) < (other.source, other.path, other.id)


@dataclass(frozen=True, slots=True)
class GraphRelationship:
    """A verb from one note to another, with the properties of the first line that states it."""

    type: str
    from_id: str
    to_id: str
    properties: dict[str, Any] = field(hash=False)


@dataclass(frozen=True, slots=True)
class GraphPath:
    """Notes in order, and the relationship between each and the next, in either direction."""

    notes: tuple[GraphNote, ...]
    relationships: tuple[GraphRelationship, ...]


def to_native(value: QueryValue | Mapping[str, QueryValue] | Sequence[Entry] | Value) -> Any:
    """A value of a row, or of a note's `fields`, as Python's own type or one of this package's.

    All of `fields` gives a dict. So does a parsed note's `frontmatter`, whose scalars are text.
    """
    if isinstance(value, QueryValue):
        return _native(value)
    if isinstance(value, Value):
        return _as_typed(value)
    if isinstance(value, Mapping):
        return {name: to_native(value[name]) for name in sorted(value)}
    if isinstance(value, Sequence) and all(isinstance(each, Entry) for each in value):
        return {entry.key: _as_typed(entry.value) for entry in value}
    wanted = "a QueryValue, a note's `fields` or its parsed `frontmatter`"
    raise TypeError(f"to_native takes {wanted}, not {type(value).__name__}")


def _as_typed(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "text":
            return value.text
        case "list":
            return [_as_typed(item) for item in value.list.values]
        case "map":
            return to_native(value.map.entries)
    return None


def _native(value: QueryValue) -> Any:
    kind: Any = value.WhichOneof("kind")
    if kind in _PLAIN_KINDS:
        return getattr(value, kind)
    match kind:
        case None:
            return None
        case "list":
            return [_native(item) for item in value.list.values]
        case "map":
            return _dict(value.map)
        case "note":
            return _note(value.note)
        case "relationship":
            return _relationship(value.relationship)
        case "path":
            notes, relationships = value.path.notes, value.path.relationships
            return GraphPath(tuple(map(_note, notes)), tuple(map(_relationship, relationships)))
    return _temporal.read(kind, getattr(value, kind))


def _dict(message: QueryMap) -> dict[str, Any]:
    return {entry.key: _native(entry.value) for entry in message.entries}


def _note(node: Node) -> GraphNote:
    return GraphNote(node.id, node.source, node.path, node.title, node.type)


def _relationship(link: QueryRelationship) -> GraphRelationship:
    return GraphRelationship(link.type, link.from_id, link.to_id, _dict(link.properties))


def parameters(given: Mapping[str, object]) -> dict[str, QueryValue]:
    """Raises `TypeError` or `ValueError`, naming the place of what cannot be sent."""
    messages = {_key(name, "parameters"): QueryValue() for name in given}
    for name, message in messages.items():
        _fill(message, given[name], f"parameters.{name}", 0)
    return messages


def _fill(message: QueryValue, value: object, place: str, level: int) -> None:
    if value is None:
        message.SetInParent()
    elif isinstance(value, bool):
        message.boolean = value
    elif isinstance(value, Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise ValueError(f"{place} does not fit an integer of 64 bits")
        message.integer = int(value)
    elif isinstance(value, float):
        message.real = value
    elif isinstance(value, str):
        message.text = _text(value, place)
    elif isinstance(value, Temporal | timedelta):
        _fill_temporal(message, value, place)
    elif isinstance(value, GraphNote | GraphRelationship | GraphPath):
        raise TypeError(f"{place} is a {type(value).__name__}: pass a note's id instead")
    elif isinstance(value, bytes | bytearray | memoryview) or not isinstance(
        value, Mapping | Sequence | Set
    ):
        raise TypeError(f"{place} has the type {type(value).__name__}, which no statement takes")
    elif level == _MOST_LEVELS:
        raise ValueError(f"{place} is over {_MOST_LEVELS} levels deep, or contains itself")
    elif isinstance(value, Mapping):
        message.map.SetInParent()
        for key in sorted(_key(key, place) for key in value):
            _fill(message.map.entries.add(key=key).value, value[key], f"{place}.{key}", level + 1)
    else:
        message.list.SetInParent()
        for at, item in enumerate(value):
            _fill(message.list.values.add(), item, f"{place}[{at}]", level + 1)


def _fill_temporal(message: QueryValue, value: Temporal | timedelta, place: str) -> None:
    try:
        written = _temporal.written(value)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
    if written.kind not in get_args(TemporalKind):
        raise ValueError(f"{place} has the kind {written.kind!r}, which is no date or time")
    setattr(message, written.kind, written.text)


def _key(key: object, place: str) -> str:
    if not isinstance(key, str):
        raise TypeError(f"{place} has the key {key!r}, which is not text")
    return _text(key, f"a key of {place}")


def _text(text: str, place: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(f"{place} is not valid Unicode") from None
    return text
