"""Answering a `SearchRequest`."""

import re

from notelith import _native
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import id_text, shown
from notelith.engine.view import View
from notelith.services.graph.filters import Filter
from notelith.services.search import keywords, query_log, semantic_extra
from notelith.store.tables import Source
from notelith.v1.search_service_pb2 import (
    SEARCH_MODE_HYBRID,
    SEARCH_MODE_KEYWORD,
    SearchMode,
    SearchRequest,
    SearchResponse,
)

_MODES = frozenset(SearchMode.values())

# What other tools' searches read as an exclusion or a filter.
_OPERATOR = re.compile(r"(?<!\S)(?:-[^\W\d]{2}|(?:tag|path|file):\S)\S*")


def search(view: View, request: SearchRequest) -> SearchResponse:
    """Search for notes or observations, and record the call in the query log."""
    reply = find_hits(view, request)
    query_log.record(view, "Search", request, reply.hits)
    return reply


def find_hits(view: View, request: SearchRequest) -> SearchResponse:
    """Run a search without logging it. Hits come best first, and each exists in `view`.

    Within a budget it raises `TooLong` if an index must catch up or a model must run.
    """
    limit = _limit(request)
    wanted, reply, matches = _match(view, request)
    if matches is None:
        return reply
    sources, query = wanted.sources, request.query[: limits.QUERY_CHARACTERS]
    selection = wanted.selection if wanted.selection.filter else None
    depth = max(limit, limits.RERANKED_HITS) if request.rerank else limit
    found, reply.truncated = matches.rank(view.graph, selection, depth, not request.ignore_graph)
    if selection and not found:
        reply.notices.extend(wanted.why_empty())
    _add_hits(view, reply, found, request.observations)
    if request.rerank:
        from notelith.services.search import models

        models.rerank(view, semantic_extra.rerank_model(sources[0]), query, reply.hits, found)
        reply.hits.sort(key=lambda hit: -hit.score)
        reply.truncated |= len(reply.hits) > limit
        del reply.hits[limit:]
    return reply


def find_matches(
    view: View, request: SearchRequest, most: int
) -> tuple[_native.Matches, list[int]]:
    """Every match with its own score, and the ids of the best that pass the request's filter."""
    wanted, _, matches = _match(view, request)
    assert matches, "only `allow_stale` goes without an index"
    return matches, matches.best(view.graph, wanted.selection, most)


def _match(
    view: View, request: SearchRequest
) -> tuple[Filter, SearchResponse, _native.Matches | None]:
    """Score every note. The reply has all but its hits."""
    wanted = Filter(view, _sources(view, request), request.filter, request.pack)
    sources = wanted.sources
    hybrid = _is_hybrid(request, sources)
    if hybrid or request.rerank:
        semantic_extra.require(view, "hybrid search" if hybrid else "reranking")
    index = keywords.current(view, allow_stale=request.allow_stale)
    reply = SearchResponse(
        revision=view.revision,
        indexed_revision=index.revision,
        mode=SEARCH_MODE_HYBRID if hybrid else SEARCH_MODE_KEYWORD,
        types=wanted.closure.types,
        notices=wanted.notices,
    )
    if index.words is None:
        reply.notices.append("the keyword index has not been made yet")
        return wanted, reply, None

    categories = list(request.filter.categories) if request.observations else None
    query = request.query[: limits.QUERY_CHARACTERS]
    if len(query) < len(request.query):
        reply.notices.append(f"only the query's first {len(query):,} characters were used")
    if operator := _OPERATOR.search(query):
        reply.notices.append(
            f"{shown(operator[0])} is no operator here, and its words are sought like any other: "
            "filter by tag, type, folder or field instead"
        )
    matches = index.words.matches(view.graph, query, wanted.names, categories)
    reply.notices.extend(matches.notices)
    if hybrid:
        from notelith.services.search import vectors

        seconds = 0 if request.allow_stale else vectors.STEP_SECONDS
        reply.unembedded_notes = vectors.embed_some(view, sources, seconds)
        screened = bool(wanted.selection.filter) or not view.call.has_all_lanes
        allowed = wanted.ids() if screened else None
        matches.add_likeness(vectors.nearest(view, sources, query, allowed))
    return wanted, reply, matches


def _limit(request: SearchRequest) -> int:
    if request.limit < 0:
        raise invalid("limit", f"is {request.limit}, and may not be negative")
    return min(request.limit or limits.DEFAULT_SEARCH_HITS, limits.ALL["search_hits"])


def _sources(view: View, request: SearchRequest) -> list[Source]:
    limits.check("filter_terms", len(request.sources), "the number of sources")
    if request.all_sources:
        return view.every_source()
    return [view.source(name) for name in dict.fromkeys(request.sources or [request.source])]


def _is_hybrid(request: SearchRequest, sources: list[Source]) -> bool:
    if request.mode not in _MODES:
        raise invalid("mode", f"is {request.mode}, which is no SearchMode")
    if request.mode:
        return request.mode == SEARCH_MODE_HYBRID
    return all(source.hybrid_search for source in sources)


def _add_hits(
    view: View, reply: SearchResponse, found: list[_native.Hit], observations: bool
) -> None:
    for hit in found:
        source, path, title, note_type = hit.label
        keyword, semantic, graph = hit.parts
        added = reply.hits.add(
            id=id_text(hit.id),
            source=source,
            path=path,
            title=title,
            type=note_type,
            score=keyword + semantic + graph,
            snippet=hit.snippet,
            line=hit.line,
            permalink=hit.permalink,
        )
        updated, (seconds, ms) = added.update_time, divmod(hit.update_time, 1000)
        updated.seconds, updated.nanos = seconds, ms * 1_000_000
        parts = added.parts
        parts.keyword, parts.semantic, parts.graph = keyword, semantic, graph
        if observations:
            (parsed,) = view.parsed(view.source(source), [hit.id])
            added.observation.CopyFrom(parsed.observations[hit.ordinal])
