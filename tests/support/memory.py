"""Events and facts, briefly."""

from datetime import UTC, datetime

from notelith.v1.fact_pb2 import MemoryStatus
from notelith.v1.memory_service_pb2 import RejectionReason


def at(text):
    return datetime.fromisoformat(text if len(text) > 4 else f"{text}-01-01").replace(tzinfo=UTC)


def fact(slot, value, subject="Ines", **more):
    return {"subject": subject, "slot": slot, "value": value, **more}


def relation(verb, target, subject="Ines", **more):
    return {"subject": subject, "relation": verb, "object": target, **more}


def tell(api, id, time, *candidates, text="", **fields):
    event = {"id": id, "time": at(time), "text": text, "candidates": candidates, **fields}
    reply = api.Ingest(events=[event])
    assert not reply.failed, reply.failed
    return reply


def status(fact):
    return MemoryStatus.Name(fact.status).removeprefix("MEMORY_STATUS_").lower()


def states(api, subject="Ines", **fields):
    reply = api.ListFacts(subject=subject, page_size=10_000, **fields)
    return [(each.value, status(each)) for each in (*reply.facts, *reply.relations)]


def said(api, subject, **fields):
    reply = api.ListFacts(subject=subject, **fields)
    return sorted((e.slot or e.relation, e.value) for e in (*reply.facts, *reply.relations))


def people(api):
    return sorted(note.title for note in api.QueryNotes(filter={"types": ["person"]}).notes)


def chat(api, *turns, speaker="Oda", **fields):
    """Observe each (time, text) as the next of the events t1, t2 and so on."""
    known = len(api.found(types=["episode"]))
    events = (
        {"id": f"t{known + n}", "time": at(time), "text": text, "speaker": speaker, **fields}
        for n, (time, text) in enumerate(turns, 1)
    )
    return [api.Observe(event=event) for event in events]


def reasons(reply):
    names = (RejectionReason.Name(each.reason) for each in reply.rejected)
    return [name.removeprefix("REJECTION_REASON_").lower() for name in names]


def child_pack(body, version="1.0.0"):
    head = f"api_version: gbrain-schema-pack-v1\nname: mine\nversion: {version}\n"
    return {"files": [{"name": "mine.yaml", "content": f"{head}extends: agent-memory\n{body}"}]}
