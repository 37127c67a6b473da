"""What a model must know to read an event: the turns before it, and the facts that held then."""

from contextlib import suppress

from notelith import _native
from notelith.core.errors import NotelithError
from notelith.engine.view import View
from notelith.markdown.yaml_text import as_json
from notelith.services.memory import entities, episodes
from notelith.services.memory.facts import facts_of
from notelith.services.memory.layout import Memory
from notelith.v1 import memory_service_pb2 as api

_TURNS = 4
_TURN_CHARACTERS = 600
_FACTS = 60


def describe_background(view: View, request: api.DeriveEventsRequest) -> bytes:
    """The background of the request's one event as JSON, or nothing. All is from its own lane."""
    memory = Memory.to_read(view, request.source)
    episode = episodes.load(memory, id := memory.episode_id(request.events[0]))
    usual, turns = memory.ontology.speakers[episode.lane], []
    for turn in filter(None, _native.turns(view.graph, [id], _TURNS)):
        for other in reversed(
            turn.before if episodes.is_turn(memory, episode.profile, turn.thread) else ()
        ):
            with suppress(NotelithError):
                said = episodes.load(memory, other)
                turns.append(
                    {"speaker": said.speaker or usual, "text": said.text[:_TURN_CHARACTERS]}
                )
    speaker = episode.speaker or usual
    groups = entities.subjects_among(memory, entities.named(memory, speaker)) if speaker else []
    held = facts_of(memory, groups[-1], episode.time, lane=episode.lane) if groups else []
    facts = [
        {"subject": speaker, "slot": fact.slot, "value": fact.value}
        if fact.slot
        else {"subject": speaker, "relation": fact.relation, "object": fact.value}
        for fact in held[:_FACTS]
        if fact.event != episode.id
    ]
    return (
        as_json({"earlier_turns": turns, "current_facts": facts}).encode()
        if turns or facts
        else b""
    )
