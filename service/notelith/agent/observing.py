"""What in an event is meant to last."""

import re

from notelith.agent.reviewing import Reviewer
from notelith.engine.view import View
from notelith.memory import episodes, sentences
from notelith.memory.layout import Memory
from notelith.model.times import spelt
from notelith.v1 import agent_service_pb2 as api

_MOST_NOTES = 50
_FIRST_PERSON = re.compile(r"\b(?:I|i(?!\.e)|[Mm]y|me|mine|myself)\b")


def list_lasting(view: View, request: api.ObserveRequest) -> api.ObserveResponse:
    """A note for each sentence of a stored event that has a category's cue."""
    memory, reply = Memory.to_read(view, request.source), api.ObserveResponse()
    episode, reviewer = episodes.load(memory, memory.episode_id(request.event.id)), Reviewer(memory)
    usual = memory.ontology.speakers[episode.lane]
    speaker = episode.speaker or usual
    context = f"Said by {speaker} on" if speaker else "Said on"
    for at, sentence in sentences.statements(episode.text):
        if len(reply.remembered) < _MOST_NOTES and (category := reviewer.category(sentence)):
            note = reply.remembered.add().note
            note.content, note.category = episode.text[at : at + len(sentence)], category
            # Two people's "I prefer tea" are two claims, and neither supersedes the other's.
            if speaker != usual and _FIRST_PERSON.search(sentence):
                note.content = f"{speaker}: {note.content}"
            note.lane, note.event, note.timestamp = episode.lane, episode.id, spelt(episode.time)
            note.context = f"{context} {note.timestamp[:10]}."
    return reply
