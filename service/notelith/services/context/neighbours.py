"""Looking up one note's neighbours and edges."""

from collections.abc import Sequence

from notelith.core.names import id_number, id_text
from notelith.engine.view import View
from notelith.lookup.valid_time import standpoint
from notelith.services.graph.walks import Verbs
from notelith.v1.graph_service_pb2 import Edge, FindPathResponse, TraverseResponse
from notelith.v1.note_pb2 import Node

EVERY_VERB: Verbs = (None, None)

# The nodes and edges to read at a note before asking for each wanted edge on its own.
_LISTED = (200, 1_000)


def number(id: str) -> int:
    """The numeric form of an id that the store returned."""
    return id_number(id) or 0


def node(view: View, id: int) -> Node:
    """Describe a note as a graph `Node`."""
    note = view.note(id)
    return Node(id=note.id, source=note.source, path=note.path, title=note.title, type=note.type)


def around(view: View, id: int, verbs: Verbs) -> list[int]:
    """The ids of the notes one hop from this one, along the given verbs."""
    return memoryview(view.graph.reach(id, 1, verbs, standpoint(view, id))).cast("I").tolist()


def edges_from(view: View, others: Sequence[int], id: int, verbs: Verbs, most: int) -> list[Edge]:
    """Edges that a walk could cross from `others` to `id`, in the order of `others`."""
    if not others:
        return []
    memory = standpoint(view, id)
    walk = TraverseResponse.FromString(
        view.graph.traverse([id], 1, (verbs[1], verbs[0]), None, _LISTED, None, memory)
    )
    own = id_text(id)
    listed: dict[str, list[Edge]] = {}
    for edge in walk.edges:
        listed.setdefault(edge.to_id if edge.from_id == own else edge.from_id, []).append(edge)
    found: list[Edge] = []
    for other in others:
        if id_text(other) in listed:
            found += listed[id_text(other)]
        elif walk.truncated:
            path = view.graph.shortest_path((other, id), verbs, 1, memory)
            found += FindPathResponse.FromString(path).edges
        if len(found) >= most:
            break
    return found[:most]
