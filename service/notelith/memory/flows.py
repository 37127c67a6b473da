"""The RPCs that take several steps, so that no write waits for a model."""

from functools import partial

from notelith.engine.scripts import Ask, Script, ask, wait
from notelith.model.errors import NotelithError
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.search_service_pb2 import UpdateSearchIndexRequest, UpdateSearchIndexResponse

# The model's answers are stored this many at a time, so that few are lost if the call is cut off.
_ANSWERS_PER_WRITE = 20
# After this many failures in a row, the model is taken to be down.
_PATIENCE = 2


def ingest(request: api.IngestRequest) -> Script[api.IngestResponse]:
    arrivals = yield Ask("DraftEvents", request.SerializeToString())
    reply = api.IngestResponse.FromString((yield Ask("StoreEvents", arrivals)))
    if request.use_model and reply.ids:
        stored = api.DeriveEventsRequest(source=request.source, events=reply.ids)
        answered = yield from _ask_model(stored)
        reply.accepted += answered.accepted
        reply.rejected.extend(answered.rejected)
        reply.model_failures.extend(answered.model_failures)
        reply.revision = max(reply.revision, answered.revision)
    return reply


def ingest_stream(request: api.IngestStreamRequest) -> Script[api.IngestStreamResponse]:
    return api.IngestStreamResponse(batch=(yield from ingest(request.batch)))


def derive_events(request: api.DeriveEventsRequest) -> Script[api.DeriveEventsResponse]:
    answered = (yield from _ask_model(request)) if request.use_model else api.DeriveEventsResponse()
    reply = yield from ask("DeriveAgain", request, api.DeriveEventsResponse)
    reply.changed += answered.changed
    reply.unchanged -= min(answered.changed, reply.unchanged)
    reply.accepted += answered.accepted
    reply.model_failures.extend(answered.model_failures)
    return reply


def _ask_model(request: api.DeriveEventsRequest) -> Script[api.DeriveEventsResponse]:
    from notelith.gateway import Nonsense
    from notelith.memory import prompting
    from notelith.memory.arrivals import failure

    asked = api.GetVocabularyRequest(source=request.source)
    offered = (yield from ask("GetVocabulary", asked, api.GetVocabularyResponse)).offered
    events = (yield from ask("ListUnasked", request, api.IngestRequest)).events
    total, answers = api.DeriveEventsResponse(), api.IngestRequest(source=request.source)
    outages: list[NotelithError] = []
    for index, event in enumerate(events):
        try:
            if len(outages) >= _PATIENCE:
                raise outages[-1]
            candidates = yield from wait(partial(prompting.propose, offered, event))
            answers.events.add(id=event.id, candidates=candidates)
            outages.clear()
        except NotelithError as error:
            total.model_failures.append(failure(index, event.id, error))
            outages = [] if isinstance(error, Nonsense) else [*outages[-_PATIENCE:], error]
        if answers.events and (
            len(answers.events) == _ANSWERS_PER_WRITE or index + 1 == len(events)
        ):
            stored = yield from ask("StoreAnswers", answers, api.DeriveEventsResponse)
            stored.changed += total.changed
            stored.accepted += total.accepted
            total.MergeFrom(stored)
            total.model_failures.extend(stored.failed)
            del answers.events[:]
    return total


def forget(request: api.ForgetRequest) -> Script[api.ForgetResponse]:
    reply = yield from ask("Erase", request, api.ForgetResponse)
    if not request.validate_only:
        update = UpdateSearchIndexRequest(source=request.source)
        yield from ask("UpdateSearchIndex", update, UpdateSearchIndexResponse)
    return reply
