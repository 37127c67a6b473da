"""The notes and relationships in a statement's rows."""

from collections.abc import Iterable, Iterator

from notelith.v1.note_pb2 import Node, QueryRelationship, QueryValue


def elements(values: Iterable[QueryValue]) -> Iterator[Node | QueryRelationship]:
    """Yield each note and relationship among the values, also those in lists, maps and paths."""
    for value in values:
        match value.WhichOneof("kind"):
            case "note":
                yield value.note
            case "relationship":
                yield value.relationship
            case "path":
                yield from value.path.notes
                yield from value.path.relationships
            case "list":
                yield from elements(value.list.values)
            case "map":
                yield from elements(entry.value for entry in value.map.entries)


def is_of_graph(value: QueryValue) -> bool:
    """Whether a value holds nothing but notes, relationships and nulls."""
    match kind := value.WhichOneof("kind"):
        case "list":
            return all(map(is_of_graph, value.list.values))
        case "map":
            return all(is_of_graph(entry.value) for entry in value.map.entries)
    return kind in (None, "note", "relationship", "path")
