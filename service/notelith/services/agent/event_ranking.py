"""Ranking events for a question: by their words, their neighbours', their speaker and date."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from notelith import _native
from notelith.core import spoken_times
from notelith.core.spoken_times import Period
from notelith.core.times import DAY_MS, to_timestamp
from notelith.services.agent import claim_analysis
from notelith.services.graph.filters import Filter
from notelith.services.memory import episodes
from notelith.services.memory.layout import Memory, fold
from notelith.services.memory.name_patterns import name_pattern
from notelith.services.note.writes import number_of
from notelith.services.search.hits import find_matches
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT, Note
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
_SAYS = r"say|says|said|tell|told|mention(?:ed)?|talk(?:ed)?|happen(?:ed)?|(?:last|latest) thing"
_SAYING = re.compile(rf"\b(?:{_SAYS})\b", re.IGNORECASE)
_SAYING_OR_WRITING = re.compile(rf"\b(?:{_SAYS}|write|wrote|sen[dt]|e?mail(?:ed)?)\b", re.I)
_RELATIVE = re.compile(r"day|night|tomorrow|last|this|next|ago|past|week", re.IGNORECASE)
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


class Question(NamedTuple):
    """A request, with what has been read in it."""

    request: api.RecallRequest
    # The notes of the entities that it names.
    subjects: list[Note]
    period: Period | None
    now: int


def rank(memory: Memory, question: Question, most: int) -> tuple[list[Ranked], list[str]]:
    """The events that bear on a question, the best first, and notices of how it was read."""
    request, period = question.request, question.period
    types, query = [memory.ontology.kinds["event"]], request.query
    wanted = NoteFilter(types=types, type_match=TYPE_MATCH_EXACT, lane=request.lane)
    asked = SearchRequest(source=memory.source.name, query=query, filter=wanted, mode=request.mode)
    count, known = max(_CANDIDATES, 2 * most), dict[int, Turn]()
    matches, ids = find_matches(memory.view, asked, count)
    called = {fold(name) for note in question.subjects for name in (note.title, *note.aliases)}
    speakers = {turn.speaker for turn in _turns(memory, ids, known)}
    named = {name for name in speakers if _calling(name).search(query) or fold(name) in called}
    sent = _sent(memory, question.subjects)
    asked.query = _topic(question, named, has_mail=bool(sent))
    scorer: _native.Matches | None = matches
    if asked.query != query:
        again = claim_analysis.terms(asked.query) and find_matches(memory.view, asked, count)
        if again and again[1]:
            matches, ids = scorer, _ = again
        elif not again:
            # It asks only what somebody said, or what was said then.
            scorer, ids = None, [] if period else [*sent[-count:], *_latest(memory, wanted, named)]
    if _FIRST_PERSON.search(query):
        named.add(request.speaker)
    if period:
        period, dated = _dated(memory, wanted, question, period)
        ids += dated
    around = [id for turn in _turns(memory, ids, known) for id in (*turn.before[:1], *turn.after)]
    turns, authors = _turns(memory, ids + around, known), {*sent}

    def is_others(turn: Turn) -> bool:
        return bool(named or sent) and turn.speaker not in named and turn.id not in authors

    return _scored(turns, scorer, is_others, period), matches.notices if scorer else []


def _topic(question: Question, speakers: set[str], *, has_mail: bool) -> str:
    """The question without its date and its speakers, who are seldom named in their own words."""
    text, period = question.request.query, question.period
    text = text.replace(text[slice(*period.span)], " ") if period else text
    for name in (*speakers, *(note.title for note in question.subjects if has_mail)):
        text = _calling(name).sub(" ", text)
    if text != question.request.query:
        text = (_SAYING_OR_WRITING if has_mail else _SAYING).sub(" ", text)
    return text


def _sent(memory: Memory, subjects: list[Note]) -> list[int]:
    """The messages that these parties sent, in the order of their arrival."""
    verbs = [memory.ontology.email["sender"]], ()
    reached = (memory.view.graph.reach(number_of(note), 1, verbs) for note in subjects)
    return sorted(id for packed in reached for id in memoryview(packed).cast("I"))


def _latest(memory: Memory, wanted: NoteFilter, speakers: set[str]) -> list[int]:
    return _passing(memory, wanted)[-_DATED_CANDIDATES:] if speakers else []


def _passing(memory: Memory, wanted: NoteFilter) -> list[int]:
    return Filter(memory.view, [memory.source], wanted, "").ids()


def _dated(
    memory: Memory, wanted: NoteFilter, question: Question, period: Period
) -> tuple[Period, list[int]]:
    """The last events of a period. If "in June" has none, it counts from the last event."""

    def within(period: Period) -> list[int]:
        bounded = NoteFilter(created_after=to_timestamp(period.start))
        bounded.created_before.CopyFrom(to_timestamp(period.end + _TOLD_WITHIN_MS))
        bounded.MergeFrom(wanted)
        return _passing(memory, bounded)[-_DATED_CANDIDATES:]

    query = question.request.query
    if (ids := within(period)) or _RELATIVE.search(query[slice(*period.span)]):
        return period, ids
    for last in _turns(memory, _passing(memory, wanted)[-1:], {}):
        if last.time < period.start and (then := spoken_times.find_range(query, last.time)):
            return then, within(then)
    return period, []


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
    turns: list[Turn],
    matches: _native.Matches | None,
    is_others: Callable[[Turn], bool],
    period: Period | None,
) -> list[Ranked]:
    every = [*{id for turn in turns for id in (turn.id, *turn.before, *turn.after)}]
    scores = matches.scores(every) if matches else [0.0] * len(every)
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
        total += 0 if matches or period else 1
        return total * (_OTHER_SPEAKER if is_others(turn) else 1)

    ranked = [Ranked(score(turn), own[turn.id], turn) for turn in turns]
    return sorted(ranked, key=lambda each: (each.score, each.turn.time, each.turn.id), reverse=True)
