"""The Remember and Observe RPCs, which turn what an agent hears into memory notes."""

import re

from notelith.core.errors import NotelithError, Reason
from notelith.core.times import spelt
from notelith.engine.scripts import Script, ask
from notelith.engine.view import View
from notelith.services.agent import claim_analysis
from notelith.services.agent.review import Reviewer, review_note
from notelith.services.agent.storage import store_note
from notelith.services.memory import episodes
from notelith.services.memory.extractors import sentences
from notelith.services.memory.extractors.phrase_book import book_of
from notelith.services.memory.extractors.utterances import Utterance
from notelith.services.memory.facts import get_vocabulary
from notelith.services.memory.ingest import ingest
from notelith.services.memory.layout import Memory
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.memory_service_pb2 import (
    Event,
    GetVocabularyRequest,
    GetVocabularyResponse,
    IngestRequest,
)

_MOST_NOTES = 50
_FIRST_PERSON = re.compile(r"\b(?:I|i(?!\.e)|[Mm]y|me|mine|myself)\b")


def _lasting(reviewer: Reviewer, sentence: str) -> str:
    """The category of a sentence that is worth remembering, or an empty string."""
    ontology = reviewer.memory.ontology
    if not (name := reviewer.category(sentence)):
        return ""
    category = ontology.categories[name]
    fits = "say" not in category or book_of(ontology).says(category, Utterance(sentence))
    return name if fits and claim_analysis.stands_alone(sentence, category["cues"]) else ""


def list_lasting(view: View, request: api.ObserveRequest) -> api.ObserveResponse:
    """Propose a memory note for each sentence of a stored event that has a category's cue."""
    memory, reply = Memory.to_read(view, request.source), api.ObserveResponse()
    episode, reviewer = episodes.load(memory, memory.episode_id(request.event.id)), Reviewer(memory)
    usual = memory.ontology.speakers[episode.lane]
    speaker = episode.speaker or usual
    context = f"Said by {speaker} on" if speaker else "Said on"
    for at, sentence in sentences.statements(episode.text):
        if len(reply.remembered) < _MOST_NOTES and (category := _lasting(reviewer, sentence)):
            note = reply.remembered.add().note
            note.content, note.category = episode.text[at : at + len(sentence)], category
            # Two people's "I prefer tea" are two claims, and neither supersedes the other's.
            if speaker != usual and _FIRST_PERSON.search(sentence):
                note.content = f"{speaker}: {note.content}"
            note.lane, note.event, note.timestamp = episode.lane, episode.id, spelt(episode.time)
            note.context = f"{context} {note.timestamp[:10]}."
    return reply


def remember(request: api.RememberRequest) -> Script[api.RememberResponse]:
    """Review a memory note, then store it unless the same claim is already stored."""
    reply = yield from ask(review_note, request, api.RememberResponse)
    if reply.created:
        request.note.CopyFrom(reply.note)
        stored = yield from ask(store_note, request, api.RememberResponse)
        reply.note.CopyFrom(stored.note)
        reply.created, reply.revision = stored.created, stored.revision
    return reply


def observe(request: api.ObserveRequest) -> Script[api.ObserveResponse]:
    """Ingest one event, and remember each of its sentences that is worth keeping."""
    event = request.event
    if not (event.profile or event.data or event.note):
        asked = GetVocabularyRequest(source=request.source)
        event.profile = (yield from ask(get_vocabulary, asked, GetVocabularyResponse)).chat_profile
    # The same words, said again later, are another event.
    if not (event.id or event.HasField("time")):
        event.time.GetCurrentTime()
    events = IngestRequest(source=request.source, events=[event], use_model=request.use_model)
    reply = api.ObserveResponse(ingested=(yield from ingest(events)))
    for failed in reply.ingested.failed:
        raise NotelithError(Reason[failed.error_reason], failed.reason)
    reply.revision = reply.ingested.revision
    for id in reply.ingested.ids:
        stored = api.ObserveRequest(source=request.source, event=Event(id=id))
        for lasting in (yield from ask(list_lasting, stored, api.ObserveResponse)).remembered:
            one = yield from remember(api.RememberRequest(source=request.source, note=lasting.note))
            reply.remembered.append(one)
            reply.revision = one.revision
    return reply
