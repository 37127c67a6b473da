"""What was said of a question: the best events as passages, with the turns around them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.parser import HeaderParser
from email.utils import parseaddr
from functools import cache, partial
from typing import NamedTuple

from notelith.core.errors import NotelithError
from notelith.core.names import id_text
from notelith.core.times import to_timestamp
from notelith.services.agent import claim_analysis, event_ranking
from notelith.services.memory import episodes
from notelith.services.memory.episodes import Episode
from notelith.services.memory.facts import facts_of
from notelith.services.memory.layout import Memory
from notelith.v1 import agent_service_pb2 as api
from notelith.v1 import fact_pb2
from notelith.v1.note_pb2 import Note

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


def find(memory: Memory, question: event_ranking.Question, most: int) -> Found:
    """The best `most` passages for a question. A calendar's events are given apart."""
    ranked, notices = event_ranking.rank(memory, question, most)
    load, query = cache(partial(_load, memory)), question.request.query
    passages, items = list[api.EventPassage](), set[str]()
    for score, own, turn in ranked:
        if memory.ontology.extractors.get(turn.profile) == "calendar":
            if own > _LEAST_ITEM_SCORE and (episode := load(turn.id)):
                items.add(episode.id)
        elif len(passages) < most and (episode := load(turn.id)) and not episode.amendments:
            passage = describe(memory, episode, query, _PASSAGE_CHARACTERS)
            passage.score = score
            for side, ids in ((passage.previous, turn.before), (passage.next, turn.after)):
                if ids and (other := load(ids[0])) and other.text:
                    side.CopyFrom(describe(memory, other, query, _NEIGHBOUR_CHARACTERS))
            passage.superseded.extend(_superseded(memory, episode, question.now))
            passages += [passage] * bool(passage.text or passage.title)
    return Found(passages, frozenset(items), notices)


def _load(memory: Memory, id: int) -> Episode | None:
    with suppress(NotelithError):
        return episodes.load(memory, id)
    return None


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
