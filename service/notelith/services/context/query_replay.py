"""The RPCs that set the query log up and run it again."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.limits import clamped
from notelith.core.names import DEFAULT_SOURCE, id_text
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.services.context.builder import gather_context
from notelith.services.context.experts import rank_experts
from notelith.services.search import query_log
from notelith.services.search.hits import find_hits
from notelith.services.search.query_log import Entry, Hit
from notelith.v1 import context_service_pb2 as api
from notelith.v1.search_service_pb2 import SearchRequest


class _Logged(NamedTuple):
    """An RPC that the query log records."""

    request: Any
    # Answers it without recording it.
    answer: Callable[[View, Any], object]
    # The request's field that has the caller's words, and the reply's that has the hits.
    text_field: str
    hits_field: str


_LOGGED = {
    "Search": _Logged(SearchRequest, find_hits, "query", "hits"),
    "BuildContext": _Logged(api.BuildContextRequest, gather_context, "query", "notes"),
    "FindExperts": _Logged(api.FindExpertsRequest, rank_experts, "topic", "experts"),
}


@contextmanager
def _log_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot use the query log: {error.strerror}"
        raise NotelithError(Reason.UNAVAILABLE, message) from error


def configure_query_log(
    view: View, request: api.ConfigureQueryLogRequest
) -> api.ConfigureQueryLogResponse:
    """Turn the query log on or off, or clear it, and report its state and size."""
    store = view.store.folder
    with _log_files():
        if request.HasField("enabled"):
            query_log.turn(store, request.enabled)
        if request.clear:
            query_log.clear(store)
        lines = query_log.lines(store)
    return api.ConfigureQueryLogResponse(
        enabled=query_log.is_on(store),
        query_count=len(lines),
        size=sum(len(line) + 1 for line in lines),
        revision=view.revision,
    )


def replay_queries(view: View, request: api.ReplayQueriesRequest) -> api.ReplayQueriesResponse:
    """Rerun a page of logged queries, newest first, and report how their hits have changed."""
    size = clamped("page_size", request.page_size, limits.DEFAULT_PAGE_SIZE, "replayed_queries")
    if request.pack:
        # Refused once here, and not once for each query.
        active_pack(view, DEFAULT_SOURCE, request.pack)
    with _log_files():
        parsed = [query_log.parse(line) for line in query_log.lines(view.store.folder)]
    entries = [entry for entry in parsed if entry and entry.method in _LOGGED]
    reply = api.ReplayQueriesResponse(
        damaged_lines=len(parsed) - len(entries), revision=view.revision
    )
    if token := request.page_token:
        if not (token.isascii() and token.isdigit() and len(token) < 20):
            raise NotelithError(Reason.INVALID_PAGE_TOKEN, "the page token is not one of replay's")
        entries = [entry for entry in entries if entry.time_ns < int(token)]
    entries.sort(key=lambda entry: -entry.time_ns)
    room, last = limits.REPLY_BYTES, 0
    for entry in entries:
        # A token is a time, so a page cannot end between two entries that share one.
        if (len(reply.queries) >= size or room < 0) and entry.time_ns != last:
            reply.next_page_token = str(last)
            break
        reply.queries.append(_replay(view, entry, request.pack))
        room, last = room - reply.queries[-1].ByteSize(), entry.time_ns
    return reply


def _run(entry: Entry) -> api.QueryRun:
    return api.QueryRun(revision=entry.revision, packs=entry.packs, hit_count=len(entry.hits))


def _replay(view: View, then: Entry, pack: str) -> api.ReplayedQuery:
    rpc = _LOGGED[then.method]
    replayed = api.ReplayedQuery(
        method=then.method, then=_run(then), now=api.QueryRun(revision=view.revision)
    )
    replayed.time.FromNanoseconds(then.time_ns)
    if then.request is None:
        replayed.error = "the request was too large to be logged"
        return replayed
    try:
        request = rpc.request.FromString(then.request)
        replayed.query = getattr(request, rpc.text_field)
        request.pack = pack or request.pack
        hits = getattr(rpc.answer(view, request), rpc.hits_field)
        now = query_log.entry_of(view, then.method, request, hits)
    except DecodeError:
        replayed.error = "the logged request is damaged"
        return replayed
    except NotelithError as refusal:
        if refusal.reason is Reason.DEADLINE_EXCEEDED:
            raise
        replayed.error, replayed.changed = refusal.message, True
        return replayed
    replayed.now.CopyFrom(_run(now))
    _compare(view, replayed, then.hits, now.hits)
    return replayed


def _compare(view: View, replayed: api.ReplayedQuery, then: list[Hit], now: list[Hit]) -> None:
    before = {hit: rank for rank, hit in enumerate(then, 1)}
    after = {hit: rank for rank, hit in enumerate(now, 1)}

    def change(hit: Hit) -> api.HitChange:
        id, line = hit
        found = api.HitChange(
            id=id_text(id), line=line, rank_then=before.get(hit, 0), rank_now=after.get(hit, 0)
        )
        if view.graph.source_of(id):
            note = view.note(id)
            found.source, found.path = note.source, note.path
        return found

    kept = [hit for hit in after if hit in before]
    steady = _longest_rising([before[hit] for hit in kept])
    replayed.gained.extend(change(hit) for hit in after if hit not in before)
    replayed.lost.extend(change(hit) for hit in before if hit not in after)
    replayed.reordered.extend(change(hit) for hit in kept if before[hit] not in steady)
    replayed.changed = then != now


def _longest_rising(ranks: list[int]) -> set[int]:
    """A longest rising subsequence of distinct ranks."""
    ends: list[int] = []
    previous: dict[int, int] = {}
    for rank in ranks:
        at = bisect_left(ends, rank)
        previous[rank] = ends[at - 1] if at else 0
        ends[at : at + 1] = [rank]
    found, rank = set(), ends[-1] if ends else 0
    while rank:
        found.add(rank)
        rank = previous[rank]
    return found
