"""A statement's notes and relationships as a NetworkX graph. Only `to_networkx` imports this."""

from collections.abc import Iterable, Iterator

import networkx

from notelith_client._values import GraphNote, GraphPath, GraphRelationship


def network(rows: Iterable[Iterable[object]]) -> "networkx.MultiDiGraph[str]":
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for part in _parts(value for row in rows for value in row):
        if isinstance(part, GraphNote):
            graph.add_node(
                part.id, source=part.source, path=part.path, title=part.title, type=part.type
            )
        else:
            graph.add_edge(part.from_id, part.to_id, part.type, type=part.type)
            # Not as keywords, since a property may be called `key`.
            graph[part.from_id][part.to_id][part.type].update(part.properties)
    return graph


def _parts(values: Iterable[object]) -> Iterator[GraphNote | GraphRelationship]:
    for value in values:
        match value:
            case GraphNote() | GraphRelationship():
                yield value
            case GraphPath():
                yield from value.notes
                yield from value.relationships
            case list():
                yield from _parts(value)
            case dict():
                yield from _parts(value.values())
