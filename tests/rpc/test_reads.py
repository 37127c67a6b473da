import os
import signal
from contextlib import closing

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.server.front.handlers import INLINE_BUDGET
from notelith.v1.note_service_pb2 import WriteNoteRequest, WriteNoteResponse
from notelith_client import errors
from notelith_client.v1 import schema_service_pb2
from notelith_client.v1.history_service_pb2 import WatchRequest
from notelith_client.v1.note_service_pb2 import ExportNotesRequest
from notelith_client.v1.store_service_pb2 import CheckStoreRequest
from support.servers import eventually, is_running, paused


def test_common_reads_run_inline_and_a_large_one_in_a_worker(start):
    server, client = start()
    spokes = 2 * INLINE_BUDGET
    client.import_files([("hub.md", ""), *((f"{n}.md", "[[hub]] #t") for n in range(spokes))])
    assert client.get("hub").backlinks_truncated
    assert len(client.traverse("0", depth=3).nodes) == 1_000
    assert next(client.query(tags="t"))
    assert server.children("worker") == []
    assert len(client.traverse("hub", max_nodes=spokes).nodes) == spokes
    assert len(server.children("worker")) == 1


@pytest.mark.parametrize("rpc", ["ValidateNotes", "ScoreNotes"])
def test_judging_a_large_note_runs_in_a_worker(start, rpc):
    server, client = start()
    schema = "---\ntype: schema\nentity: log\nschema:\n  count(array): integer\n---\n"
    note = "---\ntype: log\n---\n"
    large = note + "- [count] too many\n" * 2_000
    client.import_files([("S.md", schema), ("small.md", note), ("large.md", large)])
    call, request = getattr(client.schemas, rpc), getattr(schema_service_pb2, f"{rpc}Request")
    assert list(call(request(ref="small")))
    assert server.children("worker") == []
    assert list(call(request(ref="large")))
    assert len(server.children("worker")) == 1


def test_a_stuck_long_read_holds_up_nothing_and_its_worker_is_replaced(start):
    server, client = start()
    client.write("a.md", "")
    check = client.store.CheckStore
    check(CheckStoreRequest())
    (worker,) = server.children("worker")
    with paused(worker):
        stuck = check.future(CheckStoreRequest())
        assert client.get("a").note.path == "a.md"
        assert check(CheckStoreRequest()).note_count == 1
        os.kill(worker, signal.SIGKILL)
    with pytest.raises(errors.Unavailable, match="worker"):
        stuck.result()
    for idle in server.children("worker"):
        os.kill(idle, signal.SIGKILL)
        eventually(lambda idle=idle: not is_running(idle))
    assert check(CheckStoreRequest()).ok


def test_callers_who_give_up_leave_the_workers_usable(start):
    server, client = start()
    for _ in range(10):
        with pytest.raises(errors.DeadlineExceeded):
            for _ in range(10_000):
                client.store.CheckStore(CheckStoreRequest(), timeout=0.002)
    assert client.store.CheckStore(CheckStoreRequest()).ok
    assert (server.stop(), server.log) == (0, "")


def test_watch_sees_a_commit_by_another_process(server, client):
    client.write("a.md", "")
    with client.watch() as changes, closing(EmbeddedCaller(server.store, "other")) as other:
        request = WriteNoteRequest(source=client.source, path="b.md", content="text")
        other.call("WriteNote", request, WriteNoteResponse)
        assert next(changes).actor == "other"


def test_a_reader_that_does_not_read_holds_up_nobody(client):
    client.import_files((f"{number}.md", "x" * (1 << 20)) for number in range(24))
    stalled = [
        client.notes.ExportNotes(ExportNotesRequest(source=client.source)),
        client.history.Watch(WatchRequest(after_revision=0)),
    ]
    first = next(stalled[0])
    with client.watch() as changes:
        revision = client.write("23.md", "short now").revision
        assert next(changes).revision == revision
    sizes = [len(file.data) for reply in [first, *stalled[0]] for file in reply.files]
    assert sizes == [1 << 20] * 24
    stalled[1].cancel()


def test_a_deadline_ends_a_watch(client):
    with pytest.raises(errors.DeadlineExceeded):
        list(client.history.Watch(WatchRequest(), timeout=0.2))
