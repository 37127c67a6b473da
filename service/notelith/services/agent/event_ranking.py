"""Ranking events for a question: by their words, their neighbours', their speaker and their date."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from notelith import _native
from notelith.core.spoken_times import Period
from notelith.core.times import DAY_MS, to_timestamp
from notelith.services.agent import claim_analysis
from notelith.services.graph.filters import Filter
from notelith.services.memory import episodes
from notelith.services.memory.layout import Memory
from notelith.services.memory.name_patterns import name_pattern
from notelith.services.search.hits import find_matches
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT
from notelith.v1.search_service_pb2 import SearchRequest

# The best matches that are ranked again, beside their neighbours; and the events of a period.
_CANDIDATES = 30
_DATED_CANDIDATES = 200
# A turn gains these shares of the scores of the turns before it, which it may answer; of those
# after it; and of the best in its thread on its day.
_BEFORE, _AFTER, _SAME_DAY = (0.4, 0.2), (0.25, 0.15), 0.4
# What is left of the score of somebody whom the question is not about.
_OTHER_SPEAKER = 0.5
# People tell of a day in the days after it.
_TOLD_WITHIN_MS, _TOLD_LATER = 7 * DAY_MS, 0.6
_FIRST_PERSON = re.compile(r"\b(?:I|my)\b", re.IGNORECASE)


class Turn(NamedTuple):
    """An event, with the turns around it in its conversation, the nearest first."""

    id: int
    time: int
    speaker: str
    profile: str
    thread: str
    before: list[int]
    after: list[int]


class Ranked(NamedTuple):
    """An event's score in all, and that of its own words, where the best event has 1."""

    score: float
    own: float
    turn: Turn


def rank(
    memory: Memory, request: api.RecallRequest, period: Period | None, most: int
) -> tuple[list[Ranked], list[str]]:
    """The events that bear on a question, the best first, and notices of how it was read."""
    types, query = [memory.ontology.kinds["event"]], request.query
    wanted = NoteFilter(types=types, type_match=TYPE_MATCH_EXACT, lane=request.lane)
    asked = SearchRequest(source=memory.source.name, query=query, filter=wanted, mode=request.mode)
    count, known = max(_CANDIDATES, 2 * most), dict[int, Turn]()
    matches, ids = find_matches(memory.view, asked, count)
    speakers = {turn.speaker for turn in _turns(memory, ids, known)}
    named = {name for name in speakers if _calling(name).search(query)}
    # Who is asked about is seldom named in their own words, and often in those of others.
    asked.query = query.replace(query[slice(*period.span)], " ") if period else query
    for name in named:
        asked.query = _calling(name).sub(" ", asked.query)
    if asked.query != query and claim_analysis.terms(asked.query):
        again = find_matches(memory.view, asked, count)
        matches, ids = again if again[1] else (matches, ids)
    if _FIRST_PERSON.search(query):
        named.add(request.speaker)
    if period:
        wanted.created_after.CopyFrom(to_timestamp(period.start))
        wanted.created_before.CopyFrom(to_timestamp(period.end + _TOLD_WITHIN_MS))
        ids += Filter(memory.view, [memory.source], wanted, "").ids()[:_DATED_CANDIDATES]
    around = [id for turn in _turns(memory, ids, known) for id in (*turn.before[:1], *turn.after)]
    turns = _turns(memory, ids + around, known)
    return _scored(turns, matches, named, period), matches.notices


@lru_cache(maxsize=256)
def _calling(speaker: str) -> re.Pattern[str]:
    """What finds a speaker's whole name, or first name, in a question."""
    names = (speaker, *speaker.split()[:1])
    return name_pattern(name for name in names if not claim_analysis.is_stop_word(name))


def _turns(memory: Memory, ids: Iterable[int], known: dict[int, Turn]) -> list[Turn]:
    """Those of the notes that are events, each once. `known` keeps what has been read."""
    distinct = dict.fromkeys(ids)
    unread = [id for id in distinct if id not in known]
    for id, own in zip(unread, _native.turns(memory.view.graph, unread, len(_BEFORE)), strict=True):
        if own:
            profile, thread = own.profile, own.thread
            sides = (
                (own.before, own.after) if episodes.is_turn(memory, profile, thread) else ([], [])
            )
            known[id] = Turn(id, own.time, own.speaker, profile, thread, *sides)
    return [known[id] for id in distinct if id in known]


def _scored(
    turns: list[Turn], matches: _native.Matches, speakers: set[str], period: Period | None
) -> list[Ranked]:
    every = [*{id for turn in turns for id in (turn.id, *turn.before, *turn.after)}]
    scores = matches.scores(every)
    best = max(scores, default=0) or 1
    own = {id: score / best for id, score in zip(every, scores, strict=True)}
    days = defaultdict[tuple[str, int], float](float)
    for turn in turns:
        day = turn.thread, turn.time // DAY_MS
        days[day] = max(days[day], own[turn.id])

    def score(turn: Turn) -> float:
        total = own[turn.id] + _SAME_DAY * days[turn.thread, turn.time // DAY_MS]
        for side, shares in ((turn.before, _BEFORE), (turn.after, _AFTER)):
            for other, share in zip(side, shares, strict=False):
                total += own[other] * share
        if period and period.start <= turn.time < period.end + _TOLD_WITHIN_MS:
            total += 1 if turn.time < period.end else _TOLD_LATER
        return total * (_OTHER_SPEAKER if speakers and turn.speaker not in speakers else 1)

    ranked = [Ranked(score(turn), own[turn.id], turn) for turn in turns]
    return sorted(ranked, key=lambda each: (each.score, each.turn.time, each.turn.id), reverse=True)
