"""BuildContext: ranks the notes around the starts by passing scores along links."""

import math
from collections import defaultdict
from heapq import nlargest

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.limits import clamped
from notelith.engine.view import View
from notelith.services.context import budget as packing
from notelith.services.context import prompt, starts, token_count
from notelith.services.context.filters import LeftOut, Screen
from notelith.services.context.neighbours import EVERY_VERB, around
from notelith.services.context.starts import Candidate
from notelith.services.graph.walks import Verbs, verbs_to_follow
from notelith.services.search import query_log
from notelith.v1 import context_service_pb2 as api
from notelith.v1.graph_service_pb2 import TraverseRequest

# A note with more neighbours is a hub: it loses rank, and only a walk that starts there leaves it.
HUB_NEIGHBOURS = 50

# A note chose what it links to, but not what links to it.
_OUTWARD_SHARE = 0.6
_INWARD_SHARE = 0.4
# Below 1, so that a note never outranks the best of those that led to it, and a ranking that is
# cut anywhere still explains itself.
_CEILING = 0.9
# Of one note's neighbours in one direction, the newest so many are scored.
_SCORED = 1_000


def build_context(view: View, request: api.BuildContextRequest) -> api.BuildContextResponse:
    """Build a query's context within a token budget, and record the call in the query log."""
    reply = gather_context(view, request)
    query_log.record(view, "BuildContext", request, reply.notes)
    return reply


def gather_context(view: View, request: api.BuildContextRequest) -> api.BuildContextResponse:
    """Answer a BuildContext request without recording it in the query log."""
    budget, depth = _budget(request), _depth(request)
    most = clamped("max_notes", request.max_notes, limits.DEFAULT_CONTEXT_NOTES, "context_notes")
    home = view.source(request.source).name
    walk = TraverseRequest(
        source=home, direction=request.direction, relations=request.relations, pack=request.pack
    )
    verbs = verbs_to_follow(view, walk)
    left_out = LeftOut()
    screen = Screen(view, request, left_out)
    found = starts.find(view, request, screen, left_out, most)
    ranked = Spread(view, verbs, screen, left_out).rank(found.candidates, depth, most)
    for each in ranked:
        each.is_for_question = found.kind == api.QUERY_KIND_QUESTION

    omissions = left_out.report(view, [each.id for each in ranked])
    unfitted = api.Omission(reason=api.OMISSION_REASON_TOKEN_BUDGET, count=len(ranked))
    frame = prompt.OPENING + prompt.closing([unfitted, *omissions])
    notes, body = packing.pack(view, ranked, verbs, home, budget - token_count.count(frame))
    if len(notes) < len(ranked):
        left_out.add(unfitted.reason, (each.id for each in ranked[len(notes) :]))
        omissions = left_out.report(view, [each.id for each in ranked[: len(notes)]])
    markdown = prompt.OPENING + (body or prompt.NOTHING) + prompt.closing(omissions)
    return api.BuildContextResponse(
        notes=notes,
        markdown=markdown,
        tokens=token_count.count(markdown),
        omissions=omissions,
        kind=found.kind,
        types=screen.closure.types,
        notices=found.notices,
        revision=view.revision,
    )


def _budget(request: api.BuildContextRequest) -> int:
    asked, least = request.max_tokens, limits.LEAST_CONTEXT_TOKENS
    if 0 < asked < least:
        raise invalid("max_tokens", f"is {asked}, and a context needs at least {least}")
    return clamped("max_tokens", asked, limits.DEFAULT_CONTEXT_TOKENS, "context_tokens")


def _depth(request: api.BuildContextRequest) -> int:
    if request.depth < 0:
        raise invalid("depth", f"is {request.depth}, and must not be negative")
    limits.check("context_depth", request.depth, "depth")
    return request.depth if request.HasField("depth") else 1


class Spread:
    """Ranks notes by spreading activation: each passes a share of its score along its links."""

    def __init__(self, view: View, verbs: Verbs, screen: Screen, left_out: LeftOut) -> None:
        self._view, self._verbs, self._screen, self._left_out = view, verbs, screen, left_out
        self._degrees: dict[int, int] = {}

    def rank(self, starts: list[Candidate], depth: int, most: int) -> list[Candidate]:
        """Rank the notes within `depth` hops of the starts, keeping `most` after each hop."""
        ranked = starts
        seen = {start.id for start in starts}
        for hop in range(depth):
            found = self._step([each for each in ranked if each.depth == hop], seen, most)
            seen.update(each.id for each in found)
            ranked = sorted(ranked + found, key=lambda each: -each.score)
            self._left_out.add(api.OMISSION_REASON_NOTE_LIMIT, (each.id for each in ranked[most:]))
            ranked = ranked[:most]
        for each in ranked:
            if each.depth == depth:
                beyond = around(self._view, each.id, self._verbs)
                self._left_out.add(api.OMISSION_REASON_DEPTH, beyond)
        return ranked

    def _degree(self, id: int) -> int:
        if id not in self._degrees:
            self._degrees[id] = len(around(self._view, id, EVERY_VERB))
        return self._degrees[id]

    def _step(self, frontier: list[Candidate], seen: set[int], most: int) -> list[Candidate]:
        gains: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for parent in frontier:
            for id, share in self._shares(parent, seen):
                gains[id][parent.id] = gains[id].get(parent.id, 0) + share
        self._left_out.add(api.OMISSION_REASON_NOTE_LIMIT, gains)
        scores = {parent.id: parent.score for parent in frontier}
        found = []
        # Twice as many as can stay, since some will prove to be hubs.
        for id in nlargest(2 * most, gains, key=lambda id: (sum(gains[id].values()), id)):
            parents = sorted(gains[id], key=lambda parent: -scores[parent])
            score = min(sum(gains[id].values()), _CEILING * scores[parents[0]])
            score /= math.sqrt(max(1, self._degree(id) / HUB_NEIGHBOURS))
            found.append(Candidate(id, score, frontier[0].depth + 1, parents))
        return found

    def _shares(self, parent: Candidate, seen: set[int]) -> list[tuple[int, float]]:
        if parent.depth and self._degree(parent.id) > HUB_NEIGHBOURS:
            self._left_out.add(api.OMISSION_REASON_HUB, around(self._view, parent.id, self._verbs))
            return []
        outward, inward = self._verbs
        sides: list[tuple[Verbs, float]] = [
            ((outward, ()), _OUTWARD_SHARE),
            (((), inward), _INWARD_SHARE),
        ]
        shares = []
        for verbs, weight in sides:
            ids = around(self._view, parent.id, verbs)
            passing = self._screen.passing(set(ids) - seen)
            self._left_out.add(api.OMISSION_REASON_HUB, passing[:-_SCORED])
            shares += [
                (id, parent.score * weight / math.sqrt(len(ids))) for id in passing[-_SCORED:]
            ]
        return shares
