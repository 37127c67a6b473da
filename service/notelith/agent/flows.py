"""The RPCs that search before they write, which the writer must not wait for."""

from notelith.engine.scripts import Script, ask
from notelith.memory.flows import ingest
from notelith.model.errors import NotelithError, Reason
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.memory_service_pb2 import (
    Event,
    GetVocabularyRequest,
    GetVocabularyResponse,
    IngestRequest,
)


def remember(request: api.RememberRequest) -> Script[api.RememberResponse]:
    reply = yield from ask("ReviewNote", request, api.RememberResponse)
    if reply.created:
        request.note.CopyFrom(reply.note)
        stored = yield from ask("StoreNote", request, api.RememberResponse)
        reply.note.CopyFrom(stored.note)
        reply.created, reply.revision = stored.created, stored.revision
    return reply


def observe(request: api.ObserveRequest) -> Script[api.ObserveResponse]:
    event = request.event
    if not (event.profile or event.data or event.note):
        asked = GetVocabularyRequest(source=request.source)
        event.profile = (yield from ask("GetVocabulary", asked, GetVocabularyResponse)).chat_profile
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
        for lasting in (yield from ask("ListLasting", stored, api.ObserveResponse)).remembered:
            one = yield from remember(api.RememberRequest(source=request.source, note=lasting.note))
            reply.remembered.append(one)
            reply.revision = one.revision
    return reply
