"""Ingest's first step: parsing and drafting events. It is most of the work, and needs no lock."""

import pickle
from collections.abc import Iterator
from typing import NamedTuple

from notelith._native import snake
from notelith.core import limits
from notelith.core.errors import NotelithError, invalid
from notelith.core.garbage import without_collection
from notelith.core.times import WRITABLE_MS, now_ms, to_ms
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.services.memory import episodes, extractors, layout
from notelith.services.memory.episodes import Episode
from notelith.services.memory.layout import Memory
from notelith.services.memory.statements import CompanionDraft, draft
from notelith.v1 import memory_service_pb2 as api


class Arrival(NamedTuple):
    """An event that is ready to be stored."""

    # Its place in the request.
    position: int
    episode: Episode
    # Whether the caller gave its time.
    dated: bool
    # The bytes of its episode note.
    data: bytes
    companion: CompanionDraft


class Arrivals(NamedTuple):
    """A request's events, as `draft_events` hands them to `store_events`."""

    source: str
    # The identity of the pack that they were drafted under.
    pack: str
    events: list[Arrival]
    # Serialised `FailedEvent`s.
    failed: list[bytes]


_THREAD_KEYS = ("thread", "thread_id", "conversation_id")
_THREAD_CHARACTERS = 1_000

# What drafting costs, in reads of a record.
_READS_PER_EVENT = 100
_READS_PER_FILE = 10_000
_BYTES_PER_READ = 8


def failure(index: int, id: str, error: NotelithError) -> api.FailedEvent:
    """Describe an error as the `FailedEvent` for the item at `index`."""
    reason = error.reason.name
    return api.FailedEvent(index=index, id=id[:1000], reason=error.message, error_reason=reason)


@without_collection()
def draft_events(view: View, request: api.IngestRequest) -> bytes:
    """Check and draft each event. Returns pickled `Arrivals`."""
    limits.check("ingest_batch_events", len(request.events), "the number of events")
    view.graph.spend(_READS_PER_EVENT * len(request.events) + request.ByteSize() // _BYTES_PER_READ)
    memory, now = Memory.to_come(view, request.source), now_ms()
    found: list[Arrival] = []
    failed = []
    for index, event in enumerate(request.events):
        try:
            for episode, dated in list(_episodes(memory, event, now)):
                found.append(
                    Arrival(index, episode, dated, episode.render(memory), draft(memory, episode))
                )
        except NotelithError as error:
            failed.append(failure(index, event.id, error).SerializeToString())
    return pickle.dumps(Arrivals(memory.source.name, memory.ontology.pack.identity, found, failed))


def _episodes(memory: Memory, event: api.Event, now: int) -> Iterator[tuple[Episode, bool]]:
    """Yield an event's episodes, each with whether its time was given."""
    ontology = memory.ontology
    limits.check("event_candidates", len(event.candidates), "the number of candidates")
    if bool(event.text) + bool(event.data or event.format) + bool(event.note) > 1:
        raise invalid("text", "data and note exclude each other")
    profile, note = event.profile or ontology.default_profile, ""
    parts = [extractors.RawEvent(event.text)]
    if event.data or event.format:
        memory.view.graph.spend(_READS_PER_FILE)
        extractor, parts = extractors.read_file(event)
        profile = event.profile or ontology.profile_for(extractor)
    elif event.note:
        memory.view.graph.spend(_READS_PER_FILE)
        note, part = _copy_of(memory, event.note)
        profile, parts = event.profile or ontology.profile_for("markdown"), [part]
    lane = memory.check_episode(profile, event.lane)
    if len(parts) > 1 and (event.id or event.candidates):
        raise invalid(
            "data", f"holds {len(parts):,} events, which cannot share an id or candidates"
        )
    profiled = [(profile, part) for part in parts]
    if not (event.id or event.candidates):
        for part in extractors.invited_to(parts):
            profiled.append((ontology.profile_for("calendar"), part))
    for profile, part in profiled:
        time = to_ms(event.time) if event.HasField("time") else part.time
        if time is not None and time not in WRITABLE_MS:
            raise invalid("time", "is not in the years 1 to 9999")
        episode = Episode(
            event.id or part.id,
            profile,
            lane,
            time or 0,
            part.text,
            event.speaker,
            [episodes.from_message(candidate) for candidate in event.candidates],
            extra=dict(sorted(event.extra.items())) if event.extra else {},
            file_name=event.file_name,
            note=note,
        )
        if not (episode.id or episode.text or episode.candidates):
            raise invalid("event", "has no id, text or candidates")
        episode.thread = event.thread
        episode.id = episode.id or f"e-{layout.digest(episode.render(memory), 20)}"
        limits.check("event_id_characters", len(episode.id), "the length of the event's id")
        episode.time = now if time is None else time
        # An appointment's versions go by their UID, and never by a thread.
        episode.thread = ""
        if ontology.extractors[profile] != "calendar":
            given = filter(None, map(episode.extra.get, _THREAD_KEYS))
            episode.thread = (event.thread or next(given, part.thread))[:_THREAD_CHARACTERS]
        yield episode, time is not None


def _copy_of(memory: Memory, ref: str) -> tuple[str, extractors.RawEvent]:
    view = memory.view
    note = view.note(refs.find_whole(view, memory.source.name, ref), content=True)
    type = snake(note.type)
    if type not in memory.ontology.extractable or type in memory.ontology.own_types:
        raise invalid(
            "note", f"{note.path} is a `{note.type}`, which the pack does not extract from"
        )
    id = f"note-{layout.digest(f'{note.path} {note.etag}', 20)}"
    return note.path, extractors.RawEvent(note.content, id, to_ms(note.update_time))
