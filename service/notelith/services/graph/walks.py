"""Traversal and shortest paths."""

from collections.abc import Sequence

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import source_name
from notelith.core.times import to_ms
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.revisions import revision_of
from notelith.lookup.source_packs import Closure, active_pack
from notelith.lookup.valid_time import asked_standpoint
from notelith.v1.graph_service_pb2 import (
    Direction,
    FindPathRequest,
    FindPathResponse,
    TraverseRequest,
    TraverseResponse,
)

# The verbs to follow out of a note and into it. None is every verb.
Verbs = tuple[Sequence[str] | None, Sequence[str] | None]

_SIDES = {
    Direction.DIRECTION_UNSPECIFIED: (True, True),
    Direction.DIRECTION_BOTH: (True, True),
    Direction.DIRECTION_OUT: (True, False),
    Direction.DIRECTION_IN: (False, True),
}


def _bounded(field: str, asked: int, default: int, limit: str) -> int:
    if asked < 0:
        raise invalid(field, f"is {asked}, and must not be negative")
    limits.check(limit, asked, field)
    return asked or default


def verbs_to_follow(view: View, request: TraverseRequest | FindPathRequest) -> Verbs:
    """The verbs to follow outward and inward, given the direction and the pack's inverses."""
    if request.direction not in _SIDES:
        raise invalid("direction", f"is {request.direction}, which is no Direction")
    outward, inward = _SIDES[request.direction]
    if not request.relations:
        return None if outward else (), None if inward else ()
    pack = active_pack(view, source_name(request.source), request.pack)
    limits.check("filter_terms", len(request.relations), "the number of relations")
    named = list(request.relations)
    inverted = [verb for name in named for verb in pack.inverse_of(name)]
    return (
        named * outward + inverted * inward,
        named * inward + inverted * outward,
    )


def traverse(view: View, request: TraverseRequest) -> bytes:
    """Walk the graph from a ref, now or at a past revision. Returns a serialised response."""
    depth = _bounded("depth", request.depth, 1, "traversal_depth")
    nodes = _bounded("max_nodes", request.max_nodes, limits.DEFAULT_MAX_NODES, "traversal_nodes")
    default_edges = nodes * limits.DEFAULT_EDGES_PER_NODE
    edges = _bounded("max_edges", request.max_edges, default_edges, "traversal_edges")
    as_of = revision_of(view.snapshot, request.as_of) if request.HasField("as_of") else None
    starts = _starts(view, request, as_of)
    rest = TraverseResponse(revision=view.revision if as_of is None else as_of)
    if len(starts) > nodes:
        starts, rest.truncated = starts[:nodes], True
    types = None
    if request.types:
        names = [source.name for source in view.sources()]
        closure = Closure(view, names, request.types, request.type_match, request.pack)
        types = closure.by_source
        rest.types.extend(closure.types)
    verbs, memory = verbs_to_follow(view, request), asked_standpoint(view, [*starts, 0][0], request)
    walked = view.graph.traverse(starts, depth, verbs, types, (nodes, edges), as_of, memory)
    walked = refs.marked_walk(view, walked)
    if request.fields:
        walked = _with_fields(view, request, walked, as_of)
    return walked + rest.SerializeToString()


def _with_fields(view: View, request: TraverseRequest, walked: bytes, as_of: int | None) -> bytes:
    from notelith.services.graph.packed_graphs import graph_of

    limits.check("filter_terms", len(request.fields), "the number of fields")
    reply = TraverseResponse.FromString(walked)
    reached = {node.source for node in (*reply.starts, *reply.nodes)}
    sources = [source for source in view.every_source() if source.name in reached]
    valid_at = to_ms(request.valid_at) if request.HasField("valid_at") else None
    ready = graph_of(view, sources, None if as_of == view.revision else as_of, valid_at)
    return ready.graph.add_to_walk(walked, request.fields)


def _starts(view: View, request: TraverseRequest, as_of: int | None) -> list[int]:
    if as_of is None:
        return refs.find_all(view, view.source(request.source).name, request.ref)

    def existed(id: int) -> bool:
        version = view.snapshot.version(id, as_of)
        return version is not None and not version.deleted

    if refs.is_wildcard(request.ref):
        ids = refs.find_all(view, view.source(request.source).name, request.ref)
        view.graph.spend(4 * len(ids))
        return [id for id in ids if existed(id)]
    id, _ = refs.find_past(view, request.source, request.ref, as_of)
    if not existed(id):
        raise refs.did_not_exist(request.ref, as_of)
    return [id]


def find_path(view: View, request: FindPathRequest) -> bytes:
    """Find a shortest path between two notes. Returns a serialised `FindPathResponse`."""
    most = limits.ALL["traversal_depth"]
    depth = _bounded("max_depth", request.max_depth, most, "traversal_depth")
    source = view.source(request.source).name
    start, _ = refs.find_part(view, source, request.from_ref)
    end, _ = refs.find_part(view, source, request.to_ref)
    verbs, memory = verbs_to_follow(view, request), asked_standpoint(view, start, request)
    found = view.graph.shortest_path((start, end), verbs, depth, memory)
    return found + FindPathResponse(revision=view.revision).SerializeToString()
