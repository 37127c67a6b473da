"""FindExperts: ranking notes of expert types by their own text and by links to matching notes."""

import math
from collections import defaultdict
from heapq import nlargest

from notelith.core import limits
from notelith.core.limits import clamped
from notelith.engine.view import View
from notelith.lookup.source_packs import Closure, active_pack
from notelith.schema.pack import Pack
from notelith.services.context.neighbours import EVERY_VERB, around, edges_from, node, number
from notelith.services.search import query_log
from notelith.services.search.hits import find_hits
from notelith.v1 import context_service_pb2 as api
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import TYPE_MATCH_CLOSURE, TYPE_MATCH_EXACT
from notelith.v1.search_service_pb2 import SearchHit, SearchRequest, SearchResponse

_MATCHES = 300
_LINK_SHARE = 0.5
# Knowing an expert says less than being named in a note on the topic.
_PEER_SHARE = 0.25
# A note linked with more candidates than this is a directory, and is evidence for none.
_DIRECTORY = 200
_EVIDENCE_SHOWN = 3
_EDGES_SHOWN = 3

# Sources, each with the types to rank there.
_Routes = list[tuple[str, list[str]]]
_Support = list[tuple[float, SearchHit]]


def find_experts(view: View, request: api.FindExpertsRequest) -> api.FindExpertsResponse:
    """Rank the experts on a topic, and record the call in the query log."""
    reply = rank_experts(view, request)
    query_log.record(view, "FindExperts", request, reply.experts)
    return reply


def rank_experts(view: View, request: api.FindExpertsRequest) -> api.FindExpertsResponse:
    """Answer a FindExperts request without recording it in the query log."""
    limit = clamped("limit", request.limit, limits.DEFAULT_EXPERTS, "experts")
    routes = _routes(view, request)
    types = list(dict.fromkeys(name for _, names in routes for name in names))
    reply = api.FindExpertsResponse(types=types, revision=view.revision)
    if not view.graph.ids(routes, b"", limit=1):
        reply.notices.append(
            f"no note has any of the types {', '.join(types)}"
            if types
            else "the pack gives no type expert_routing"
        )
        return reply

    matches = _search(view, request, [name for name, _ in routes], [])
    reply.notices.extend(matches.notices)
    own = _own_text(view, request, routes, types, matches)
    support = _support(view, routes, matches, set(own))
    scores = {
        id: (own[id].score if id in own else 0) + sum(gain for gain, _ in support.get(id, ()))
        for id in {*own, *support}
    }
    for id in nlargest(limit, scores, key=lambda id: (scores[id], -id)):
        reply.experts.append(_expert(view, id, own.get(id, SearchHit()), support.get(id, [])))
    reply.truncated = len(scores) > limit
    if not scores:
        reply.notices.append(
            "the notes that fit the topic are linked with no note of these types"
            if matches.hits
            else "no note fits the topic"
        )
    return reply


def _routes(view: View, request: api.FindExpertsRequest) -> _Routes:
    sources = view.every_source() if request.all_sources else [view.source(request.source)]
    names = [source.name for source in sources]
    if request.types:
        return Closure(view, names, request.types, request.type_match, request.pack).by_source
    routes = [(name, _routed_types(active_pack(view, name, request.pack))) for name in names]
    return [(name, types) for name, types in routes if types]


def _routed_types(pack: Pack) -> list[str]:
    """The types with `expert_routing`, and those of their aliases that are not declared types."""
    routed = [name for name, each in pack.types.items() if each.expert_routing]
    widened = (wide for name in routed for wide in pack.closure(name, TYPE_MATCH_CLOSURE))
    return list(dict.fromkeys([*routed, *(name for name in widened if name not in pack.types)]))


def _search(
    view: View, request: api.FindExpertsRequest, sources: list[str], types: list[str]
) -> SearchResponse:
    """Search for the topic, scaling the best score to 1.

    Graph scoring is off: this module adds its own, so that it can show the evidence.
    """
    found = find_hits(
        view,
        SearchRequest(
            sources=sources,
            query=request.topic,
            filter=NoteFilter(types=types, type_match=TYPE_MATCH_EXACT) if types else None,
            limit=_MATCHES,
            mode=request.mode,
            ignore_graph=True,
            pack=request.pack,
        ),
    )
    best = max((hit.score for hit in found.hits), default=0) or 1
    for hit in found.hits:
        hit.score /= best
    return found


def _own_text(
    view: View,
    request: api.FindExpertsRequest,
    routes: _Routes,
    types: list[str],
    matches: SearchResponse,
) -> dict[int, SearchHit]:
    """The candidates whose own text fits, scored on the scale of `matches`."""
    hits = {number(hit.id): hit for hit in matches.hits}
    if matches.truncated and hits:
        # Other notes may have crowded candidates out. Each of those is at most the last match.
        typed = _search(view, request, [name for name, _ in routes], types).hits
        crowded_out = [hit for hit in typed if number(hit.id) not in hits and hit.score > 0]
        scale = matches.hits[-1].score / crowded_out[0].score if crowded_out else 0
        for hit in crowded_out:
            hit.score *= scale
            hits[number(hit.id)] = hit
    return {id: hits[id] for id in view.graph.ids(routes, b"", within=sorted(hits))}


def _support(
    view: View, routes: _Routes, matches: SearchResponse, peers: set[int]
) -> dict[int, _Support]:
    """What each candidate gains from each match that it is linked with, the most first."""
    offers: defaultdict[int, _Support] = defaultdict(list)
    for hit in matches.hits:
        neighbours = sorted(around(view, number(hit.id), EVERY_VERB))
        linked = view.graph.ids(routes, b"", limit=_DIRECTORY + 1, within=neighbours)
        share = _PEER_SHARE if number(hit.id) in peers else _LINK_SHARE
        for id in linked if len(linked) <= _DIRECTORY else ():
            offers[id].append((hit.score * share / math.sqrt(len(linked)), hit))
    # The nth counts for 1/n, so that someone who is named everywhere does not win every topic.
    return {
        id: [(gain / n, hit) for n, (gain, hit) in enumerate(sorted(each, key=lambda o: -o[0]), 1)]
        for id, each in offers.items()
    }


def _expert(view: View, id: int, own: SearchHit, support: _Support) -> api.Expert:
    note, linked = view.note(id), sum(gain for gain, _ in support)
    evidence = [
        api.ExpertEvidence(
            note=node(view, number(hit.id)),
            score=gain,
            snippet=hit.snippet,
            line=hit.line,
            edges=edges_from(view, [id], number(hit.id), EVERY_VERB, _EDGES_SHOWN),
        )
        for gain, hit in support[:_EVIDENCE_SHOWN]
    ]
    return api.Expert(
        id=note.id,
        source=note.source,
        path=note.path,
        title=note.title,
        type=note.type,
        score=own.score + linked,
        own_score=own.score,
        linked_score=linked,
        snippet=own.snippet,
        line=own.line,
        evidence=evidence,
        evidence_count=len(support),
    )
