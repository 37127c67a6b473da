"""Storing events with what is derived from them."""

from collections.abc import Iterator
from dataclasses import replace

from notelith._native import snake
from notelith.engine import refs
from notelith.engine.change import Change
from notelith.memory import episodes, extractors, layout
from notelith.memory.deriving import Derivation
from notelith.memory.episodes import Episode
from notelith.memory.layout import Memory
from notelith.model import limits
from notelith.model.errors import NotelithError, Reason, invalid
from notelith.model.names import shown
from notelith.model.times import WRITABLE_MS, to_ms
from notelith.schema.shapes import listed
from notelith.v1 import memory_service_pb2 as api


def failure(index: int, id: str, error: NotelithError) -> api.FailedEvent:
    reason = error.reason.name
    return api.FailedEvent(index=index, id=id[:1000], reason=error.message, error_reason=reason)


def store_events(change: Change, request: api.IngestRequest) -> api.IngestResponse:
    limits.check("ingest_batch_events", len(request.events), "the number of events")
    derivation, reply = Derivation(change, request.source), api.IngestResponse()
    added: dict[str, Episode] = {}
    for index, event in enumerate(request.events):
        try:
            found = list(_episodes(derivation.memory, event, change.time))
        except NotelithError as error:
            reply.failed.append(failure(index, event.id, error))
            continue
        for episode, dated in found:
            try:
                if _is_stored(derivation.memory, episode, dated, added):
                    reply.unchanged += 1
                    # A caller who lost the first reply still learns what was refused.
                    derivation.rejected += _rejections(change, request.source, episode)
                else:
                    reply.accepted += derivation.add_event(
                        episode, episode.render(derivation.memory)
                    )
                    added[episode.id] = episode
                reply.ids.append(episode.id)
            except NotelithError as error:
                reply.failed.append(failure(index, episode.id, error))
    derivation.store()
    reply.created = len(added)
    reply.rejected.extend(derivation.rejected)
    return reply


def _rejections(change: Change, source: str, episode: Episode) -> list[api.Rejection]:
    rehearsal = Derivation(change, source)
    rehearsal.companion(episode, None)
    return rehearsal.rejected


def _is_stored(memory: Memory, episode: Episode, dated: bool, added: dict[str, Episode]) -> bool:
    """Refuses another event under a stored one's id."""
    known = added.get(episode.id)
    if known is None and (id := memory.id_at(memory.episode_path(episode.id))):
        known = episodes.load(memory, id)
    if known is None:
        return False
    same = replace(episode, time=episode.time if dated else known.time, file_name=known.file_name)
    if _with_line_feeds(same) != _with_line_feeds(known):
        message = f"another event has the id {shown(episode.id)}, and an event never changes"
        raise NotelithError(Reason.NOTE_EXISTS, message)
    return True


def _with_line_feeds(episode: Episode) -> Episode:
    return replace(episode, text=episode.text.replace("\r\n", "\n"))


def _episodes(memory: Memory, event: api.Event, now: int) -> Iterator[tuple[Episode, bool]]:
    """Each with whether its time was given."""
    ontology = memory.ontology
    limits.check("event_candidates", len(event.candidates), "the number of candidates")
    if bool(event.text) + bool(event.data or event.format) + bool(event.note) > 1:
        raise invalid("text", "data and note exclude each other")
    profile, note = event.profile or ontology.default_profile, ""
    parts = [extractors.Part(event.text)]
    if event.data or event.format:
        extractor, parts = extractors.read_file(event)
        profile = event.profile or ontology.profile_for(extractor)
    elif event.note:
        note, part = _copy_of(memory, event.note)
        profile, parts = event.profile or ontology.profile_for("markdown"), [part]
    if profile not in ontology.extractors:
        raise invalid(
            "profile", f"{shown(profile)} is not {listed([*ontology.extractors] or [''])}"
        )
    if len(parts) > 1 and (event.id or event.candidates):
        raise invalid(
            "data", f"holds {len(parts):,} events, which cannot share an id or candidates"
        )
    for part in parts:
        time = to_ms(event.time) if event.HasField("time") else part.time
        if time is not None and time not in WRITABLE_MS:
            raise invalid("time", "is not in the years 1 to 9999")
        episode = Episode(
            event.id or part.id,
            profile,
            memory.lane(event.lane),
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
        episode.id = episode.id or f"e-{layout.digest(episode.render(memory), 20)}"
        limits.check("event_id_characters", len(episode.id), "the length of the event's id")
        episode.time = now if time is None else time
        yield episode, time is not None


def _copy_of(memory: Memory, ref: str) -> tuple[str, extractors.Part]:
    view = memory.view
    note = view.note(refs.find_whole(view, memory.source.name, ref), content=True)
    type = snake(note.type)
    if type not in memory.ontology.extractable or type in memory.ontology.own_types:
        raise invalid(
            "note", f"{note.path} is a `{note.type}`, which the pack does not extract from"
        )
    id = f"note-{layout.digest(f'{note.path} {note.etag}', 20)}"
    return note.path, extractors.Part(note.content, id, to_ms(note.update_time))
