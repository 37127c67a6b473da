"""Storing events with what is derived from them."""

from dataclasses import asdict, replace

from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.engine.scripts import Ask, Script
from notelith.services.memory import episodes, layout
from notelith.services.memory.arrivals import Arrivals, draft_events, failure
from notelith.services.memory.companions import Derivation
from notelith.services.memory.episodes import Episode
from notelith.services.memory.layout import Memory
from notelith.services.memory.rederivation import ask_model
from notelith.services.memory.statements import draft
from notelith.v1 import memory_service_pb2 as api


def store_events(change: Change, arrivals: Arrivals) -> api.IngestResponse:
    """Ingest's write step: store drafted events, skipping repeats and reporting failures."""
    source, pack, found, failed = arrivals
    derivation, reply = Derivation(change, source), api.IngestResponse()
    memory, added = derivation.memory, dict[str, Episode]()
    # A dry run for repeated events, so that a caller who lost the first reply still learns what was
    # rejected.
    rehearsal = Derivation(change, source)
    rehearsal.rejected = derivation.rejected
    reply.failed.extend(map(api.FailedEvent.FromString, failed))
    for index, episode, dated, data, drafted in found:
        try:
            if pack != memory.ontology.pack.identity:
                memory.check_episode(episode.profile, episode.lane)
                data, drafted = episode.render(memory), draft(memory, episode)
            known = added.get(episode.id)
            if known is None and (id := memory.id_at(memory.episode_path(episode.id))):
                known = episodes.load(memory, id)
            if known is None:
                reply.accepted += derivation.add_event(episode, data, drafted)
                added[episode.id] = episode
            else:
                _check_same(memory, known, episode, dated)
                rehearsal.companion(episode.id, drafted)
                reply.unchanged += 1
            reply.ids.append(episode.id)
        except NotelithError as error:
            reply.failed.append(failure(index, episode.id, error))
    derivation.store()
    reply.created = len(added)
    reply.rejected.extend(derivation.rejected)
    reply.failed.sort(key=lambda each: each.index)
    return reply


def _check_same(memory: Memory, known: Episode, episode: Episode, dated: bool) -> None:
    if known.redacted:
        # What was forgotten of it stays forgotten.
        return
    extractor = memory.ontology.extractors[episode.profile]
    if extractor == "calendar" and episode.id.endswith(layout.version_mark(episode.text)):
        # Each export stamps its items anew, and their ids hold all else.
        episode, dated = replace(episode, text=known.text), False
    elif extractor == "email" and episode.thread and not known.thread:
        # The first release stored messages with less of their text, and without their thread.
        episode = replace(episode, text=known.text)

    def plain(one: Episode) -> Episode:
        text, thread = one.text.replace("\r\n", "\n"), known.thread and one.thread
        return replace(one, text=text, time=one.time * dated, file_name="", thread=thread)

    if plain(known) != plain(episode):
        old, new = asdict(plain(known)), asdict(plain(episode))
        differing = ", ".join(key for key in old if old[key] != new[key])
        message = (
            f"another event has the id {shown(episode.id)}, and an event never changes: "
            f"they differ in {differing}"
        )
        raise NotelithError(Reason.NOTE_EXISTS, message)


def ingest(request: api.IngestRequest) -> Script[api.IngestResponse]:
    """Store a batch of events with what is derived from them, and ask the model if requested."""
    arrivals = yield Ask(draft_events, request.SerializeToString())
    reply = api.IngestResponse.FromString((yield Ask(store_events, arrivals)))
    if request.use_model and reply.ids:
        stored = api.DeriveEventsRequest(source=request.source, events=reply.ids)
        answered = yield from ask_model(stored)
        reply.accepted += answered.accepted
        reply.rejected.extend(answered.rejected)
        reply.model_failures.extend(answered.model_failures)
        reply.revision = max(reply.revision, answered.revision)
    return reply


def ingest_stream(request: api.IngestStreamRequest) -> Script[api.IngestStreamResponse]:
    """Ingest one batch of a stream."""
    return api.IngestStreamResponse(batch=(yield from ingest(request.batch)))
