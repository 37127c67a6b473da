"""The RunQuery RPC."""

import math
from collections.abc import Sequence

from notelith import _native
from notelith.core import limits
from notelith.core.calls import TooLong
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.times import to_ms
from notelith.engine.view import View
from notelith.lookup.log_marks import Mark
from notelith.lookup.revisions import revision_of
from notelith.lookup.source_packs import active_pack
from notelith.lookup.valid_time import required_ontology
from notelith.schema.ontology import ontology_of
from notelith.services.graph.packed_graphs import graph_of
from notelith.services.query.host import Host
from notelith.store.tables import Source
from notelith.v1.note_pb2 import TypeMatch
from notelith.v1.query_service_pb2 import QueryNotice, RunQueryRequest, RunQueryResponse

_MATCHES = frozenset(TypeMatch.values())
# What a statement may take on a server's event loop. One that needs more is run again by a worker.
_INLINE_CHARACTERS = 600
_INLINE_MEMORY_BYTES = 1 << 20
_INLINE_SECONDS = 0.003


def run_query(view: View, request: RunQueryRequest, _: bytes) -> tuple[bytes, Sequence[bytes]]:
    """Run a statement to its end, so that a slow reader of the replies holds no snapshot."""
    rows, memory, seconds = _limits(request)
    is_inline = view.call.budget is not None
    if is_inline:
        if len(request.statement) > _INLINE_CHARACTERS:
            raise TooLong
        memory, seconds = min(memory, _INLINE_MEMORY_BYTES), min(seconds, _INLINE_SECONDS)
    statement, sources = _native.Statement(request.statement), _sources(view, request)
    as_of = revision_of(view.snapshot, request.as_of)
    as_of = None if as_of == view.revision else as_of
    ready = graph_of(view, sources, as_of, _valid_at(view, request, sources))
    host = Host(view, [source.name for source in sources], is_past=as_of is not None)
    try:
        replies = ready.graph.run(
            statement, request.SerializeToString(), ready.sources, (rows, memory, seconds), host
        )
    except NotelithError as error:
        if is_inline and error.reason is Reason.LIMIT_EXCEEDED:
            raise TooLong from None
        raise
    rest = RunQueryResponse(
        revision=(Mark.parse(ready.graph.mark) or ready.mark).revision,
        notices=[QueryNotice(message=notice) for notice in host.notices],
    )
    replies[0] += rest.SerializeToString()
    return b"", replies


def _limits(request: RunQueryRequest) -> tuple[int, int, float]:
    """The most rows, bytes and seconds. It checks the request's other plain fields too."""
    if request.type_match not in _MATCHES:
        raise invalid("type_match", f"is {request.type_match}, which is no TypeMatch")
    if not 0 <= request.max_seconds < math.inf:
        raise invalid("max_seconds", f"is {request.max_seconds}, which is no length of time")
    limits.check("query_seconds", math.ceil(request.max_seconds), "max_seconds")
    limits.check("query_rows", request.max_rows, "max_rows")
    limits.check("query_memory_bytes", request.max_memory_bytes, "max_memory_bytes")
    return (
        request.max_rows or limits.ALL["query_rows"],
        request.max_memory_bytes or limits.DEFAULT_QUERY_MEMORY_BYTES,
        request.max_seconds or limits.DEFAULT_QUERY_SECONDS,
    )


def _sources(view: View, request: RunQueryRequest) -> list[Source]:
    if request.all_sources:
        if request.sources:
            raise invalid("sources", "cannot be given with all_sources")
        return view.every_source()
    limits.check("filter_terms", len(request.sources), "the number of sources")
    found = {source.name: source for source in map(view.source, request.sources or [""])}
    return [found[name] for name in sorted(found)]


def _valid_at(view: View, request: RunQueryRequest, sources: Sequence[Source]) -> int | None:
    """The valid time that is asked for. Raises `NO_MEMORY_PACK` if it could make no difference."""
    if not request.HasField("valid_at"):
        return None
    if sources and not any(ontology_of(active_pack(view, source.name)) for source in sources):
        required_ontology(view, sources[0].name)
    return to_ms(request.valid_at)
