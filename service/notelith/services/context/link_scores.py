"""Ranking the notes around the starts, by passing a share of each score along links."""

import math
from collections import defaultdict
from heapq import nlargest

from notelith.engine.view import View
from notelith.services.context.filters import LeftOut, Screen
from notelith.services.context.neighbours import EVERY_VERB, around
from notelith.services.context.starts import Candidate
from notelith.services.graph.walks import Verbs
from notelith.v1 import context_service_pb2 as api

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


class Spread:
    def __init__(self, view: View, verbs: Verbs, screen: Screen, left_out: LeftOut) -> None:
        self._view, self._verbs, self._screen, self._left_out = view, verbs, screen, left_out
        self._degrees: dict[int, int] = {}

    def rank(self, starts: list[Candidate], depth: int, most: int) -> list[Candidate]:
        """Each hop leaves at most `most` notes, however many the hop before it found."""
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
