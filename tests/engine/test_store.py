import random
import time
from contextlib import closing

import lmdb
import msgpack
import pytest

from notelith.core.calls import Call, TooLong
from notelith.dispatch import Engine
from notelith.embedded import EmbeddedCaller
from notelith.store.environment import Store
from notelith.store.tables import FORMAT, State
from notelith.v1.graph_service_pb2 import TraverseRequest
from notelith.v1.note_service_pb2 import WriteNoteRequest, WriteNoteResponse
from support.api import Api, refused

NOTES = {"A.md": "- needs [[B]] #t\n[[Lost]]", "B.md": "[[A]]"}


def opened(folder):
    return closing(EmbeddedCaller(folder, "tester"))


def tamper(folder, table, change):
    with lmdb.open(str(folder), max_dbs=64) as env:
        db = env.open_db(table.encode())
        with env.begin(write=True, db=db) as txn:
            change(txn)


@pytest.fixture
def folder(tmp_path):
    with opened(tmp_path / "store") as caller:
        Api(caller).load(NOTES)
    return tmp_path / "store"


def test_a_newer_format_is_refused_by_name(folder):
    tamper(folder, "meta", lambda txn: txn.put(b"format", msgpack.packb(FORMAT + 1)))
    with refused("STORE_TOO_NEW", f"format {FORMAT + 1}"):
        Engine(folder)


def test_what_is_not_a_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "file").write_text("mine")
    with refused("UNAVAILABLE", "not a folder"):
        Engine(tmp_path / "file")
    with lmdb.open(str(tmp_path / "theirs")) as env, env.begin(write=True) as txn:
        txn.put(b"their", b"data")
    before = (tmp_path / "theirs/data.mdb").read_bytes()
    with refused("UNAVAILABLE", "another program"):
        Engine(tmp_path / "theirs")
    assert (tmp_path / "theirs/data.mdb").read_bytes() == before


@pytest.mark.parametrize(
    "table",
    ["heads", "footprints", "edges_out", "edges_in", "names", "mentions", "unresolved", "postings"],
)
def test_check_finds_a_lost_record(folder, table):
    tamper(folder, table, lambda txn: txn.delete(next(txn.cursor().iternext(values=False))))
    with opened(folder) as caller:
        reply = Api(caller).CheckStore()
    assert not reply.ok
    assert all(problem.startswith(f"{table}: ") for problem in reply.problems)


def test_check_finds_changed_bytes(folder):
    tamper(folder, "texts", lambda txn: txn.put(next(txn.cursor().iternext(values=False)), b"x"))
    with opened(folder) as caller:
        (problem,) = Api(caller).CheckStore().problems
    assert "A.md fail their checksum" in problem


def test_another_derivation_is_replaced_on_opening(folder):
    def age(txn):
        state = State(*msgpack.unpackb(txn.get(b"state")))
        txn.put(b"state", msgpack.packb(state._replace(derivation=0)))

    def misread(txn):
        key, head = next(txn.cursor().iternext())
        txn.put(key, head.replace(b"\xa4note", b"\xa4nope"))

    tamper(folder, "meta", age)
    tamper(folder, "heads", misread)
    with opened(folder) as caller:
        api = Api(caller)
        assert api.GetNote(ref="A").note.type == "note"
        assert api.ListChanges().changes[0].operation == "Upgrade"
        api.assert_sound()


def test_edges_that_wait_in_the_second_table_are_read_changed_and_ended(tmp_path):
    rng = random.Random(3)
    links = {f"n{number}": rng.sample(range(2_000), 450) for number in range(2_000)}

    def load(names):
        api.load({f"{name}.md": " ".join(f"[[n{n}]]" for n in links[name]) for name in names})

    with opened(tmp_path) as caller:
        api = Api(caller)
        load(links)
        late = {f"late{number}": rng.sample(range(2_000), 5) for number in range(400)}
        links |= late
        load(late)
        before = api.GetStatus().revision
        target = late["late0"][0]
        links["late0"] = links["late0"][1:]
        links["late1"] *= 2
        load(["late0", "late1"])

        def inbound(**as_of):
            return api.reached(f"n{target}", direction="DIRECTION_IN", **as_of)

        linkers = {f"{name}.md" for name in links if target in links[name]} - {f"n{target}.md"}
        assert inbound() == sorted(linkers)
        assert inbound(as_of={"revision": before}) == sorted({*linkers, "late0.md"})
        api.assert_sound()
    staged = []
    tamper(tmp_path, "staged_edges_in", lambda txn: staged.extend(txn.cursor()))
    assert staged


def test_a_full_map_grows_by_itself(tmp_path):
    with Engine(tmp_path / "unused") as engine:
        engine.store.close()
        engine.store = Store(tmp_path / "small", map_bytes=1 << 20)
        request = WriteNoteRequest(path="A.md", content="word " * 1_000_000).SerializeToString()
        (reply,) = engine.commit([engine.prepare("WriteNote", request, Call())])
        assert WriteNoteResponse.FromString(reply).note.size == 5_000_000


def test_each_job_of_a_group_commits_or_fails_alone(tmp_path):
    requests = [
        WriteNoteRequest(path="A.md", content="a").SerializeToString(),
        WriteNoteRequest(path="A.md", content="b", etag="stale").SerializeToString(),
        b"\xff not a message",
        WriteNoteRequest(path="B.md", content="[[A]]").SerializeToString(),
    ]
    with Engine(tmp_path) as engine:
        first, stale, garbled, last = engine.commit(
            [engine.prepare("WriteNote", request, Call()) for request in requests]
        )
    assert (stale.reason.name, garbled.reason.name) == ("STALE_ETAG", "INVALID_ARGUMENT")
    assert [WriteNoteResponse.FromString(reply).revision for reply in (first, last)] == [1, 2]


def test_a_read_stops_at_its_budget_or_deadline(tmp_path):
    with opened(tmp_path) as caller:
        Api(caller).load({f"n{number}.md": "[[n0]]" for number in range(3_000)})
    request = TraverseRequest(ref="n0", max_nodes=5_000).SerializeToString()
    with Engine(tmp_path) as engine:
        with pytest.raises(TooLong):
            engine.read("Traverse", request, Call(budget=1_000))
        with refused("DEADLINE_EXCEEDED"):
            engine.read("Traverse", request, Call(deadline=time.time() - 1))
