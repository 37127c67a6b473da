"""What was said of a question: the events that fit it, ranked with the turns around them."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from email.parser import HeaderParser
from email.utils import parseaddr
from typing import NamedTuple

from notelith import _native
from notelith.core.errors import NotelithError
from notelith.core.names import id_text
from notelith.core.spoken_times import Period
from notelith.core.times import DAY_MS, to_timestamp
from notelith.services.agent import claim_analysis
from notelith.services.graph.filters import Filter
from notelith.services.memory import episodes
from notelith.services.memory.episodes import Episode
from notelith.services.memory.facts import facts_of
from notelith.services.memory.layout import Memory
from notelith.services.memory.name_patterns import name_pattern
from notelith.services.search.hits import find_matches
from notelith.v1 import agent_service_pb2 as api
from notelith.v1 import fact_pb2
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT, Note
from notelith.v1.search_service_pb2 import SearchRequest

# The best matches that are ranked again, beside their neighbours.
_CANDIDATES = 30
# A turn gains these shares of the scores of the turns before it, which it may answer; of those after
# it; and of the best in its thread on its day.
_BEFORE, _AFTER, _SAME_DAY = (0.4, 0.2), (0.25, 0.15), 0.4
# What is left of the score of somebody whom the question is not about.
_OTHER_SPEAKER = 0.5
_DATED_CANDIDATES = 200
# People tell of a day in the days after it.
_TOLD_WITHIN_MS, _TOLD_LATER = 7 * DAY_MS, 0.6
_FIRST_PERSON = re.compile(r"\b(?:I|my)\b", re.IGNORECASE)
# A calendar item is named by a question if it matches nearly as well as any event.
_LEAST_ITEM_SCORE = 0.5
_PASSAGE_CHARACTERS = 1_000
_NEIGHBOUR_CHARACTERS = 240
_PIECE = re.compile(r"[^\n.!?]*[\n.!?]*")


class Found(NamedTuple):
    """The passages for a question, the events that matched it, and how it was read."""

    passages: list[api.EventPassage]
    # The ids of the calendar's events that fit.
    items: frozenset[str]
    notices: list[str]


def find(
    memory: Memory, request: api.RecallRequest, period: Period | None, most: int, now: int
) -> Found:
    """Rank events by their words, their neighbours' words, their speaker and their date."""
    view, ontology, query = memory.view, memory.ontology, request.query
    wanted = NoteFilter(
        types=[ontology.kinds["event"]], type_match=TYPE_MATCH_EXACT, lane=request.lane
    )
    asked = SearchRequest(source=memory.source.name, query=query, filter=wanted, mode=request.mode)
    count = max(_CANDIDATES, 2 * most)
    matches, ids = find_matches(view, asked, count)
    turns = _turns(memory, ids)
    # Who is asked about is seldom named in their own words, and often in those of others.
    speakers = {turn.speaker for turn in turns.values() if turn.speaker}
    named = {name for name in speakers if name_pattern([name, name.split()[0]]).search(query)}
    asked.query = name_pattern(n for name in named for n in (name, name.split()[0])).sub(" ", query)
    if period:
        asked.query = asked.query.replace(query[slice(*period.span)], " ")
    if asked.query != query and claim_analysis.terms(asked.query):
        others, found = find_matches(view, asked, count)
        if found:
            matches, ids = others, found
    if _FIRST_PERSON.search(query):
        named.add(request.speaker)
    if period:
        wanted.created_after.CopyFrom(to_timestamp(period.start))
        wanted.created_before.CopyFrom(to_timestamp(period.end + _TOLD_WITHIN_MS))
        ids += Filter(view, [memory.source], wanted, "").ids()[:_DATED_CANDIDATES]
    turns |= _turns(memory, [id for id in ids if id not in turns])
    turns = {id: turns[id] for id in ids if id in turns}
    around = (id for turn in turns.values() for id in (*turn.before[:1], *turn.after))
    turns |= _turns(memory, [id for id in dict.fromkeys(around) if id not in turns])
    every = [*{id for own, turn in turns.items() for id in (own, *turn.before, *turn.after)}]
    scores = matches.scores(every)
    best = max(scores, default=0) or 1
    own = {id: score / best for id, score in zip(every, scores, strict=True)}
    days = Counter[tuple[str, int]]()
    for id, turn in turns.items():
        day = turn.thread, turn.time // DAY_MS
        days[day] = max(days[day], own[id])

    def score(id: int) -> float:
        turn = turns[id]
        shares = *zip(turn.before, _BEFORE, strict=False), *zip(turn.after, _AFTER, strict=False)
        total = own[id] + sum(own[other] * share for other, share in shares)
        total += _SAME_DAY * days[turn.thread, turn.time // DAY_MS]
        if period and period.start <= turn.time < period.end + _TOLD_WITHIN_MS:
            total += 1 if turn.time < period.end else _TOLD_LATER
        return total * (_OTHER_SPEAKER if named and turn.speaker not in named else 1)

    is_item = {
        id for id, turn in turns.items() if ontology.extractors.get(turn.profile) == "calendar"
    }
    ranked = sorted(
        ((score(id), turns[id].time, id) for id in turns.keys() - is_item), reverse=True
    )
    passages = []
    for value, _, id in ranked:
        if len(passages) < most:
            with suppress(NotelithError):
                passages += _passage(memory, id, turns[id], value, query, now)
    items = (_load(memory, id) for id in is_item if own[id] > _LEAST_ITEM_SCORE)
    return Found(passages, frozenset(each.id for each in items if each), matches.notices)


class _Turn(NamedTuple):
    time: int
    speaker: str
    profile: str
    thread: str
    before: list[int]
    after: list[int]


def _turns(memory: Memory, ids: list[int]) -> dict[int, _Turn]:
    found = {}
    for id, turn in zip(ids, _native.turns(memory.view.graph, ids, len(_BEFORE)), strict=True):
        if turn:
            profile, thread = turn.profile, turn.thread
            sides = (
                (turn.before, turn.after) if episodes.is_turn(memory, profile, thread) else ([], [])
            )
            found[id] = _Turn(turn.time, turn.speaker, profile, thread, *sides)
    return found


def _load(memory: Memory, id: int) -> Episode | None:
    with suppress(NotelithError):
        return episodes.load(memory, id)
    return None


def _passage(
    memory: Memory, id: int, turn: _Turn, score: float, query: str, now: int
) -> Iterator[api.EventPassage]:
    episode = episodes.load(memory, id)
    passage = describe(memory, episode, query, _PASSAGE_CHARACTERS)
    if episode.amendments or not (passage.text or passage.title):
        return
    passage.score = score
    for side, ids in ((passage.previous, turn.before), (passage.next, turn.after)):
        if other := _load(memory, ids[0]) if ids else None:
            side.CopyFrom(describe(memory, other, query, _NEIGHBOUR_CHARACTERS))
    passage.superseded.extend(_superseded(memory, episode, now))
    yield passage


def describe(memory: Memory, episode: Episode, query: str, most: int) -> api.EventPassage:
    """An event as a passage of at most about `most` characters, without neighbours."""
    text, title = episode.text, episode.file_name or episode.note
    speaker = episode.speaker or memory.ontology.speakers[episode.lane]
    if memory.ontology.extractors[episode.profile] == "email":
        head, _, text = text.partition("\n\n")
        headers = HeaderParser().parsestr(head)
        title, (name, address) = (
            str(headers.get("subject", "")),
            parseaddr(str(headers.get("from", ""))),
        )
        speaker = name or address
    return api.EventPassage(
        event=episode.id,
        text=_excerpt(text.strip(), query, most),
        speaker=speaker,
        time=to_timestamp(episode.time),
        title=title,
        thread=episode.thread,
        lane=episode.lane,
        path=memory.episode_path(episode.id),
    )


def _excerpt(text: str, query: str, most: int) -> str:
    """The text, or its stretch from shortly before the sentence with most of the query's words."""
    if len(text) <= most:
        return text
    asked = claim_analysis.terms(query)
    best = max(
        _PIECE.finditer(text), key=lambda piece: len(asked & claim_analysis.terms(piece[0][:most]))
    )
    start = 0 if best.end() <= most else min(max(best.start() - most // 5, 0), len(text) - most)
    start = (start and text.find(" ", start, best.start()) + 1) or start
    kept = text[start : start + most]
    return "…" * bool(start) + (
        kept if start + most >= len(text) else f"{kept.rpartition(' ')[0] or kept}…"
    )


def _superseded(memory: Memory, episode: Episode, now: int) -> Iterator[fact_pb2.Fact]:
    """The facts that an event stated, and that have ended or been withdrawn by `now`."""
    if not (companion := memory.id_at(memory.companion_path(episode.id))):
        return
    path, graph = memory.companion_path(episode.id), memory.view.graph
    for subject, slot in sorted(
        {(e.subject, e.category) for e in memory.parsed(companion).observations}
    ):
        notes = [
            Note(id=id_text(id)) for id in graph.look_up(memory.source.name, subject, path)[:1]
        ]
        for fact in facts_of(memory, notes, now, slot=slot, lane=episode.lane, all=True):
            is_over = fact.status in (
                fact_pb2.MEMORY_STATUS_SUPERSEDED,
                fact_pb2.MEMORY_STATUS_ARCHIVED,
            )
            if is_over and any(
                each.event == episode.id and not each.action for each in fact.evidence
            ):
                del fact.evidence[1:]
                yield fact
