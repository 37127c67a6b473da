"""The Python SDK's methods for edits, batches, context and memory, and its stubs' requests."""

import asyncio
import inspect
import re
import uuid
from datetime import UTC, date, datetime

import pytest

from notelith_client import Batch, aio, connect, errors, to_native
from notelith_client.v1.note_service_pb2 import GetNoteRequest
from support.servers import Server


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("helpers") / "store") as server:
        yield server.address


class Awaited:
    """An asyncio client, or a part of one, whose every call is run to its end."""

    def __init__(self, inner):
        self._inner = inner

    def __getattr__(self, name):
        return Awaited(getattr(self._inner, name))

    def __call__(self, *arguments, **keywords):
        result = self._inner(*arguments, **keywords)
        assert inspect.iscoroutine(result)
        return asyncio.run(result)


@pytest.fixture(params=["blocking", "asyncio"])
def client(request, address):
    source = uuid.uuid4().hex
    if request.param == "blocking":
        made = connect(address, source=source)
    else:
        made = Awaited(aio.connect(address, source=source))
    yield made
    made.close()


def test_edits_and_typed_frontmatter(client):
    first = client.write("a.md", "---\nold: 1\n---\n- [ ] milk\nred\n")
    fields = {"n": 7, "code": "7", "day": date(2026, 7, 20), "deep": {"l": [1.5, True, None]}}
    edited = client.edit(
        "a",
        {"set_task": {"text": "milk", "done": True}},
        replace={"red": "blue"},
        set_fields=fields,
        remove_fields="old",
        prepend="top",
        append="end",
        etag=first.note.etag,
    )
    assert edited.note.content.partition("\n---\n")[2].split() == [
        *("top", "-", "[x]", "milk", "blue", "end")
    ]
    assert client.frontmatter("a") == fields
    assert client.frontmatter("a", revision=first.revision) == {"old": 1}
    assert to_native(client.get("a").parsed.frontmatter)["deep"] == {"l": ["1.5", "true", None]}
    (start,) = client.traverse("a", select=["n", "code"]).starts
    assert to_native(start.fields) == {"n": 7, "code": "7"}
    with pytest.raises(errors.StaleEtag):
        client.edit("a", append="more", etag=first.note.etag)


def test_a_batch_is_one_revision_or_none(client):
    before = client.batch(Batch().write("a.md", "[[b]]").write("b.md", "").write("c.md", ""))
    batch = Batch().edit("a", append="more").move("b", "d.md").delete("c")
    with pytest.raises(errors.NoteNotFound) as failure:
        client.batch([*batch, {"delete": {"ref": "absent"}}])
    assert failure.value.metadata["operation"] == "3"
    client.batch(batch, validate_only=True)
    assert client.batch(batch).revision == before.revision + 1
    assert client.get("a").note.content.split() == ["[[d]]", "more"]
    assert client.frontmatter("a") == {}


def test_context_is_a_method_and_a_stub(client):
    client.batch(Batch().write("a.md", "[[b]]").write("b.md", "Text."))
    assert len(client.context("a").notes) == 2
    assert len(client.context("a", depth=0).notes) == 1
    assert client.context.BuildContext(query="a") == client.context("a")


def test_memory(client):
    client.schemas.UsePack(name="agent-memory")
    said = {"text": "I live in Bergen.", "speaker": "Marit", "time": datetime(2020, 2, 1)}
    first = client.ingest([said, "Hello."], profile="chat_realtime")
    assert first.created == 2
    client.observe("I moved to Faro.", speaker="Marit", time=datetime(2024, 5, 1, tzinfo=UTC))

    def homes(**options):
        return [fact.value for fact in client.facts("Marit", slot="location", **options)]

    assert homes() == ["Faro"]
    assert homes(all=True) == ["Faro", "Bergen"]
    assert homes(valid_at=datetime(2022, 1, 1)) == homes(known_at=first.revision) == ["Bergen"]
    assert client.remember("Marit takes tea without sugar.", tags="drink").note.tags == ["drink"]
    recalled = client.recall("Does Marit take tea?", max_passages=0)
    assert (len(recalled.notes), len(recalled.passages)) == (1, 0)
    assert client.ingest("One event, not its letters.").created == 1


def test_what_a_new_source_gives(client):
    reads = [client.recall, client.facts]
    writes = [client.observe, client.remember, client.ingest]

    def reasons(calls):
        found = set()
        for call in calls:
            with pytest.raises(errors.NotelithError) as failure:
                call("Oda")
            found.add(failure.value.reason)
        return found

    assert reasons([*reads, client.context]) == {"SOURCE_NOT_FOUND"}
    assert reasons(writes) == {"NO_MEMORY_PACK"}
    client.write("a.md", "")
    assert reasons(reads + writes) == {"NO_MEMORY_PACK"}
    client.schemas.UsePack(name="agent-memory")
    assert not client.recall("Oda").facts
    assert reasons([client.facts]) == {"NOTE_NOT_FOUND"}


def test_a_stub_takes_a_dict_or_keywords(client):
    client.notes.WriteNote({"path": "a.md"}, content="- likes [[b]]")
    client.notes.WriteNote(request={"fields": {"title": "b", "tags": "one"}})
    assert client.notes.GetNote(ref="b", as_of=None).note.tags == ["one"]
    for direction in ("out", "DIRECTION_OUT"):
        assert client.graph.Traverse(ref="a", direction=direction, relations="likes").nodes


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda c: c.notes.GetNote(reff="a"), "GetNoteRequest has no field 'reff', only source"),
        (lambda c: c.notes.GetNote(ref=7), "GetNoteRequest.ref takes valid Unicode text, not 7"),
        (lambda c: c.notes.GetNote(as_of={"revision": -1}), "as_of.revision takes an unsigned"),
        (lambda c: c.notes.GetNote("a"), "takes a GetNoteRequest, not str"),
        (lambda c: c.notes.GetNote(GetNoteRequest(), ref="a"), "not both: ref"),
        (lambda c: c.notes.WriteNote(content="", data=b""), "only one of content and data"),
        (lambda c: c.context("a", direction="up"), "context.direction is 'up', not one of"),
        (lambda c: c.batch([{"delete": "a"}]), "batch.operations[0].delete takes a dict"),
        (lambda c: c.edit("a", "text"), "edit.edits[0] takes a dict"),
        (lambda c: c.edit("a", replace=("a", "b")), "edit.replace takes a dict"),
        (lambda c: c.edit("a", set_fields={"s": {1}}), "edit.set_fields.s cannot be written"),
        (lambda c: c.ingest(["a", {"time": "now"}]), "ingest.events[1].time takes a datetime"),
        (lambda c: c.ingest({"extra": {"n": 1}}), "ingest.events[0].extra takes valid Unicode"),
        (lambda _: to_native("text"), "to_native takes a QueryValue"),
    ],
)
def test_a_mistake_is_named_with_its_place(address, call, words):
    with connect(address) as client, pytest.raises((TypeError, ValueError), match=re.escape(words)):
        call(client)
