"""`notelith.open`: sharing a store, closing it, and what the scenarios reach only by a network."""

import gc
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import notelith
from notelith.embedded import EmbeddedCaller
from notelith.inprocess.calls import LocalCall
from notelith_client import Client, NotelithError, connect, errors
from notelith_client.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse
from support.servers import PATIENCE_SECONDS, Server

CHECKOUT = Path(__file__).resolve().parents[2]
ENDLESS = (
    "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a WHERE a + b < 0 RETURN a"
)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def db(store):
    with notelith.open(store, actor="ada") as client:
        client.write("a.md", "one")
        yield client


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS)


def assert_released(store):
    """LMDB would refuse this process a second environment."""
    EmbeddedCaller(store, "").close()


def test_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (CHECKOUT / "docs/embedded.md").read_text("utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), {})
    assert_released(tmp_path / "library.store")


def test_importing_the_package_loads_nothing_else():
    code = "import sys; had = {*sys.modules}; import notelith; print(*{*sys.modules} - had)"
    assert python(code) == "notelith\n"


def test_the_package_lists_every_file_and_dependency_of_the_sdk():
    ours, sdk = (
        tomllib.loads((folder / "pyproject.toml").read_text())
        for folder in (CHECKOUT, CHECKOUT / "clients/python")
    )
    assert {*sdk["project"]["dependencies"]} <= {*ours["project"]["dependencies"]}
    patterns = [each["path"] for each in ours["tool"]["maturin"]["include"]]
    listed = {file.resolve() for pattern in patterns for file in CHECKOUT.glob(pattern)}
    files = (CHECKOUT / "clients/python/src/notelith_client").rglob("*.*")
    assert {file for file in files if "__pycache__" not in file.parts} <= listed


def test_the_settings_of_a_server_are_ignored(store, monkeypatch):
    monkeypatch.setenv("NOTELITH_SERVER", "not an address")
    monkeypatch.setenv("NOTELITH_TOKEN", "not a token")
    with notelith.open(store) as db:
        assert type(db) is Client
        assert db.write("a.md", "one").revision == 1


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"path": ""}, ValueError, "`path` is empty"),
        ({"path": None}, TypeError, "`path` names"),
        ({"source": 7}, TypeError, "`source` is text"),
        ({"token": " "}, ValueError, "`token` is empty"),
        ({"timeout": "5"}, TypeError, "`timeout` is a number"),
        ({"actor": "a\nb"}, errors.InvalidArgument, "control character"),
    ],
)
def test_a_bad_argument_creates_no_store(store, options, kind, words):
    with pytest.raises(kind, match=words):
        notelith.open(**{"path": store} | options)
    assert not store.exists()


def test_a_path_that_is_a_file(store):
    store.touch()
    with pytest.raises(errors.Unavailable, match="store: it is not a folder"):
        notelith.open(store)


def test_clients_of_one_store_share_it_until_the_last_closes(db, store, tmp_path):
    (tmp_path / "link").symlink_to(store)
    with notelith.open(tmp_path / "link", actor="bo") as other, db.watch() as changes:
        other.write("a.md", "two")
        assert next(changes).actor == "bo"
    other.close()
    assert db.get("a").note.content == "two"
    notelith.open(store)
    gc.collect()
    db.close()
    assert_released(store)


def test_a_store_that_is_deleted_and_opened_again_is_new(db, store):
    assert db.search("one").hits
    assert db.execute("MATCH (n) RETURN n.title").rows == [("a",)]
    shutil.rmtree(store)
    with notelith.open(store) as new:
        new.write("b.md", "two")
        assert not new.search("one").hits
        assert new.execute("MATCH (n) RETURN n.title").rows == [("b",)]
        with pytest.raises(NotelithError, match="deleted or moved"):
            db.get("a")
        db.close()
        assert new.get("b").note.content == "two"


def test_beside_a_server_that_comes_and_goes(db, store):
    with Server(store) as server, connect(server.address) as remote:
        with db.watch() as ours, remote.watch() as theirs:
            remote.write("b.md", "two")
            db.write("c.md", "[[b]]")
            for changes in (ours, theirs):
                assert [next(changes).versions[0].path for _ in "bc"] == ["b.md", "c.md"]
        remote.store.CompactStore()
        db.write("d.md", "[[b]]")
        assert len(remote.get("b").backlinks) == 2
    assert db.write("e.md", "").note.path == "e.md"


def test_threads_lose_no_write(db):
    def count(_):
        while True:
            note = db.get("n").note
            try:
                return db.write("n.md", str(int(note.content) + 1), etag=note.etag)
            except errors.StaleEtag:
                pass

    db.write("n.md", "0")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(24)))
    assert db.get("n").note.content == "24"


def test_closing_ends_calls_and_watches_on_other_threads(db, store, monkeypatch):
    started, stream = threading.Event(), LocalCall.stream
    changes = db.watch()
    monkeypatch.setattr(LocalCall, "stream", lambda *call: started.set() or stream(*call))

    def read():
        while True:
            db.get("a")

    with ThreadPoolExecutor(3) as threads:
        watching = threads.submit(list, changes)
        calls = [threads.submit(read), threads.submit(db.execute, ENDLESS)]
        assert started.wait(PATIENCE_SECONDS)
        db.close()
        assert watching.result() == []
        assert [call.exception().message for call in calls] == ["the client is closed"] * 2
    assert_released(store)
    for call in (db.watch, db.store.GetStatus.future, lambda: db.import_files([("b.md", "")])):
        with pytest.raises(NotelithError, match="the client is closed"):
            call()


def test_a_forked_child_is_told_why_it_cannot_use_the_store(store):
    code = """
import os, sys, notelith, notelith_client
db = notelith.open(sys.argv[1])
if not os.fork():
    for use in (db.store.GetStatus, lambda: notelith.open(sys.argv[1])):
        try:
            use()
        except notelith_client.NotelithError as error:
            print(error, flush=True)
    db.close()
    os._exit(0)
os.wait()
print(db.write("a.md", "").revision)
"""
    *refusals, revision = python(code, os.fspath(store)).splitlines()
    assert ["was forked" in line for line in refusals] == [True, True]
    assert revision == "1"


def test_deadlines_futures_and_headers(db):
    with pytest.raises(errors.DeadlineExceeded):
        list(db.queries.RunQuery(statement=ENDLESS, timeout=0.05))
    assert db.notes.GetNote.future(ref="a").result().note.content == "one"
    with pytest.raises(errors.NoteNotFound):
        db.notes.GetNote.future(ref="b").result()
    db.notes.WriteNote(path="b.md", content="", metadata=[("notelith-actor", "bo")])
    assert db.history.ListChanges().changes[0].actor == "bo"
    db.observe_revision(99)
    with pytest.raises(errors.OutOfRange, match="revision 99"):
        db.get("a")


def test_a_watch_goes_on_after_an_interrupt(db, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with db.watch() as changes:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(LocalCall, "_wait_past", interrupt)
            next(changes)
        written = db.write("b.md", "")
        assert next(changes).revision == written.revision


def test_streams_of_requests(db):
    get = GetNoteRequest(ref="a").SerializeToString()
    reads = [{"id": 1, "method": "GetNote", "request": get}, {"id": 2, "method": "WriteNote"}]
    ((found, refused),) = (reply.results for reply in db.read.ReadStream([{"reads": reads}]))
    assert GetNoteResponse.FromString(found.response).note.content == "one"
    assert b"is none of GetNote" in refused.status
    db.schemas.UsePack(name="agent-memory")
    batches = [{"batch": {"events": [{"text": text}]}} for text in ("Hello.", "Goodbye.")]
    assert [reply.batch.created for reply in db.memory.IngestStream(batches)] == [1, 1]


def test_every_rpc_reaches_its_handler(db):
    stubs = [stub for stub in vars(db).values() if type(stub).__name__.endswith("Service")]
    for name, rpc in (pair for stub in stubs for pair in vars(stub).items()):
        try:
            reply = rpc([{}]) if type(rpc).__name__ == "Exchange" else rpc()
            if hasattr(reply, "cancel"):
                with reply:
                    next(reply, None)
        except NotelithError as error:
            assert error.reason not in ("", "INTERNAL"), name
    with pytest.raises(NotelithError) as unknown:
        health_pb2_grpc.HealthStub(db.channel).Check(health_pb2.HealthCheckRequest())
    assert unknown.value.code is grpc.StatusCode.UNIMPLEMENTED
