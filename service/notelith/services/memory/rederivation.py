"""Deriving stored events again, with or without new answers from a model."""

from collections.abc import Callable, Iterator
from functools import partial

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.times import to_ms, to_timestamp
from notelith.engine.change import Change
from notelith.engine.pagination import Pager
from notelith.engine.scripts import Ask, Script, ask, wait
from notelith.engine.view import View
from notelith.services.memory import entities, episodes
from notelith.services.memory.arrivals import failure
from notelith.services.memory.background import describe_background
from notelith.services.memory.companions import Derivation
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.facts import get_vocabulary
from notelith.services.memory.layout import Memory
from notelith.services.memory.links import is_linked, targets
from notelith.services.memory.statements import MODEL, Decisions, companion_of, draft
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.graph_service_pb2 import NoteFilter

# After this many failures in a row, the model is taken to be down.
_PATIENCE = 2


def _page(memory: Memory, request: api.DeriveEventsRequest) -> tuple[list[int], str]:
    if request.events:
        limits.check("ingest_batch_events", len(request.events), "the number of events")
        return [memory.episode_id(event) for event in dict.fromkeys(request.events)], ""
    pager = Pager(memory.view, request)
    scope = [(memory.source.name, [memory.ontology.kinds["event"]])]
    wanted = NoteFilter(folder=memory.ontology.folder).SerializeToString()
    ids = memory.view.graph.ids(scope, wanted, pager.numbers(1)[0], pager.size + 1)
    return ids[: pager.size], pager.number_token(ids[-1]) if len(ids) > pager.size else ""


def _readable(memory: Memory, ids: list[int], failed: list[api.FailedEvent]) -> Iterator[Episode]:
    for index, id in enumerate(ids):
        try:
            yield episodes.load(memory, id)
        except NotelithError as error:
            failed.append(failure(index, "", error))


def list_unasked(view: View, request: api.DeriveEventsRequest) -> api.IngestRequest:
    """The events of the page that a model should read and has not."""
    memory, reply = Memory.to_read(view, request.source), api.IngestRequest()
    if memory.ontology.kinds["event"] in memory.ontology.extractable:
        for episode in _readable(memory, _page(memory, request)[0], []):
            is_own = episode.amendments or episode.redacted or not episode.text.strip()
            if not is_own and companion_of(memory, episode.id).decisions.answers is None:
                speaker = episode.speaker or memory.ontology.speakers[episode.lane]
                time = to_timestamp(episode.time)
                reply.events.add(id=episode.id, text=episode.text, speaker=speaker, time=time)
    return reply


def store_answers(change: Change, request: api.IngestRequest) -> api.DeriveEventsResponse:
    """Store the model's answers. Each of the request's events has only an id and candidates."""
    derivation = Derivation(change, request.source)
    memory = derivation.memory
    # An event may have been forgotten while the model read it.
    ids = [id for event in request.events if (id := memory.id_at(memory.episode_path(event.id)))]
    answers = {e.id: [*map(episodes.from_message, e.candidates)] for e in request.events}
    reply = _derive(change, derivation, ids, answers)
    reply.rejected.extend(each for each in derivation.rejected if each.extractor == MODEL)
    return reply


def derive_again(change: Change, request: api.DeriveEventsRequest) -> api.DeriveEventsResponse:
    """DeriveEvents' write step: rebuild the companion notes of a page of events."""
    derivation = Derivation(change, change.source(request.source).name)
    ids, token = _page(derivation.memory, request)
    reply = _derive(change, derivation, ids, {})
    reply.rejected.extend(derivation.rejected)
    reply.next_page_token = token
    return reply


def _derive(
    change: Change, derivation: Derivation, ids: list[int], answers: dict[str, list[Candidate]]
) -> api.DeriveEventsResponse:
    """Rebuild the episodes' companions. With `answers`, `accepted` counts only what they add."""

    def decide(episode: Episode, known: Decisions) -> Decisions:
        if episode.redacted and episode.id in answers:
            raise NotelithError(Reason.NOTE_NOT_FOUND, "the event has been forgotten")
        return known._replace(answers=answers.get(episode.id, known.answers))

    return rebuild(change, derivation, ids, decide, counts_all=not answers)[0]


def rebuild(
    change: Change,
    derivation: Derivation,
    ids: list[int],
    decide: Callable[[Episode, Decisions], Decisions] = lambda _, known: known,
    *,
    counts_all: bool = True,
) -> tuple[api.DeriveEventsResponse, list[str]]:
    """Rebuild the episodes' companions, and delete the entities that nothing names any more.

    Returns the counts, and the events that changed.
    """
    memory, reply = derivation.memory, api.DeriveEventsResponse()
    failed: list[api.FailedEvent] = []
    changed, once_named = [], set[int]()
    for episode in _readable(memory, ids, failed):
        old = companion_of(memory, episode.id)
        named = targets(memory, old.id) if old.id else ()
        try:
            new, count = derivation.derive(episode, decide(episode, old.decisions))
        except NotelithError as error:
            failed.append(failure(0, episode.id, error))
            continue
        if new == old.data:
            reply.unchanged += 1
            continue
        changed.append(episode.id)
        if not counts_all:
            rehearsal = Derivation(change, memory.source.name)
            count -= rehearsal.companion(episode.id, draft(memory, episode))[1]
        reply.accepted += max(count, 0)
        once_named.update(named)
        derivation.add_companion(episode.id, new)
    derivation.store()
    if change.call.has_all_lanes:
        unnamed = (id for id in sorted(once_named) if not is_linked(memory, id))
        change.apply(deletes=[id for id in unnamed if entities.is_bare(memory, id)])
    reply.changed = len(changed)
    reply.failed.extend(failed)
    return reply, changed


def derive_events(request: api.DeriveEventsRequest) -> Script[api.DeriveEventsResponse]:
    """Derive stored events again under the current pack, first asking the model if requested."""
    answered = (yield from ask_model(request)) if request.use_model else api.DeriveEventsResponse()
    reply = yield from ask(derive_again, request, api.DeriveEventsResponse)
    reply.changed += answered.changed
    reply.unchanged -= min(answered.changed, reply.unchanged)
    reply.accepted += answered.accepted
    reply.model_failures.extend(answered.model_failures)
    return reply


def ask_model(request: api.DeriveEventsRequest) -> Script[api.DeriveEventsResponse]:
    """Ask the model about each event that it has not read, in order, and store each answer.

    It is shown the facts so far, which include its answer about the turn before.
    """
    from notelith.llm import Nonsense
    from notelith.services.memory.extractors import llm_extraction

    asked = api.GetVocabularyRequest(source=request.source)
    offered = (yield from ask(get_vocabulary, asked, api.GetVocabularyResponse)).offered
    events = (yield from ask(list_unasked, request, api.IngestRequest)).events
    total = api.DeriveEventsResponse()
    outages: list[NotelithError] = []
    for index, event in sorted(enumerate(events), key=lambda each: to_ms(each[1].time)):
        try:
            if len(outages) >= _PATIENCE:
                raise outages[-1]
            one = api.DeriveEventsRequest(source=request.source, events=[event.id])
            known = (yield Ask(describe_background, one.SerializeToString())).decode()
            found = yield from wait(partial(llm_extraction.propose, offered, event, known))
            outages.clear()
        except NotelithError as error:
            total.model_failures.append(failure(index, event.id, error))
            outages = [] if isinstance(error, Nonsense) else [*outages[-_PATIENCE:], error]
            continue
        answer = api.IngestRequest(source=request.source)
        answer.events.add(id=event.id, candidates=found)
        stored = yield from ask(store_answers, answer, api.DeriveEventsResponse)
        stored.changed += total.changed
        stored.accepted += total.accepted
        total.MergeFrom(stored)
        total.model_failures.extend(stored.failed)
    return total
