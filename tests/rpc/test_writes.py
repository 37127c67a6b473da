import os
import queue
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from notelith.core import limits
from notelith.rpc.client import RemoteCaller
from notelith.server.front.handlers import IMPORT_WINDOW
from notelith.server.front.writer_client import MAX_IMPORTS
from notelith.v1.store_service_pb2 import GetStatusRequest
from notelith_client import errors
from notelith_client.v1.note_service_pb2 import (
    File,
    ImportNotesRequest,
    ImportNotesResponse,
    WriteNoteRequest,
)
from notelith_client.v1.store_service_pb2 import CheckStoreRequest
from support.servers import eventually, is_running, paused


def batch(source, path, data=b"text"):
    return ImportNotesRequest(source=source, files=[File(path=path, data=data)])


def paths(client):
    return {note.path for note in client.query()}


def test_concurrent_writers_each_get_their_own_answer(client):
    def write(number):
        try:
            return client.write(f"{number}.md" if number % 10 else f"../{number}.md", "[[1]]")
        except errors.InvalidArgument as error:
            return error

    with ThreadPoolExecutor(32) as threads:
        outcomes = dict(enumerate(threads.map(write, range(300))))
    for number in range(0, 300, 10):
        assert outcomes.pop(number).metadata["path"] == f"../{number}.md"
    assert all(reply.note.path == f"{number}.md" for number, reply in outcomes.items())
    assert len({reply.note.revision for reply in outcomes.values()}) == len(paths(client)) == 270


def test_etags_lose_no_update(client):
    client.write("count.md", "0")

    def increment(_):
        while True:
            note = client.get("count.md").note
            try:
                return client.write("count.md", str(int(note.content) + 1), etag=note.etag)
            except errors.StaleEtag:
                continue

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(increment, range(40)))
    assert client.get("count.md").note.content == "40"


def test_a_request_id_applies_once_even_when_repeats_race(client):
    def write(_):
        return client.write("a.md", "text", create_only=True, request_id=client.source).revision

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(write, range(16)))) == 1
    with pytest.raises(errors.InvalidArgument) as raised:
        client.write("b.md", "other", request_id=client.source)
    assert raised.value.reason == "REQUEST_ID_REUSED"


def test_a_note_larger_than_the_socket_buffers_goes_both_ways(client):
    text = "word " * 1_200_000
    assert client.write("large.md", text).note.size == len(text)
    assert client.get("large.md").note.content == text


def test_a_write_whose_deadline_passes_in_the_queue_is_not_made(server, client):
    client.write("first.md", "")
    with paused(*server.children("writer")):
        with pytest.raises(errors.DeadlineExceeded):
            request = WriteNoteRequest(source=client.source, path="late.md", content="text")
            client.notes.WriteNote(request, timeout=0.1)
        assert client.get("first.md").note.path == "first.md"
        # gRPC rounds a timeout up on the wire, so the server's deadline is a little later. It has
        # passed by the time that a later call, which would store nothing, has run out too.
        with pytest.raises(errors.DeadlineExceeded):
            request.validate_only = True
            client.notes.WriteNote(request, timeout=0.1)
    client.write("last.md", "")
    assert paths(client) == {"first.md", "last.md"}


def test_each_batch_is_readable_when_it_is_acknowledged(client):
    requests = queue.SimpleQueue()
    replies = client.notes.ImportNotes(iter(requests.get, None))
    for name in "abc":
        requests.put(batch(client.source, f"{name}.md"))
        assert next(replies).created == 1
        assert client.get(name).note.content == "text"
    requests.put(None)
    assert list(replies) == []


def test_batches_apply_in_order(client):
    sizes = [200_000, 1, 100_000, 2] * 5
    replies = list(client.notes.ImportNotes(batch(client.source, "a.md", b"x" * n) for n in sizes))
    revisions = [reply.revision for reply in replies]
    assert revisions == sorted(set(revisions)) and len(revisions) == len(sizes)
    assert client.get("a.md").note.content == "xx"


def test_nothing_is_stored_after_a_refused_batch(client):
    source = client.source
    batches = [batch(source, "a.md"), batch("not a name", "b.md"), batch(source, "c.md")]
    replies = client.notes.ImportNotes(iter(batches))
    assert next(replies).created == 1
    with pytest.raises(errors.InvalidArgument):
        next(replies)
    client.write("d.md", "")
    assert paths(client) == {"a.md", "d.md"}


def test_an_import_is_read_only_a_few_batches_ahead(server, client):
    sent = []

    def batches():
        for number in range(40):
            sent.append(number)
            # Too large for HTTP/2's window to hold many. The path is refused, so none is stored.
            yield batch(client.source, f"{number}.bin", bytes(4 << 20))

    with paused(*server.children("writer")):
        replies = client.notes.ImportNotes(batches())
        eventually(lambda: len(sent) > IMPORT_WINDOW)
        # The server has stopped reading once its connection carries many calls and no batch.
        ahead = 0
        while ahead != len(sent):
            ahead = len(sent)
            for _ in range(100):
                client.store.GetStatus(GetStatusRequest())
    assert [len(reply.failed) for reply in replies] == [1] * 40
    assert ahead <= IMPORT_WINDOW + 8


def test_an_error_in_the_callers_batches_is_raised_after_the_answers(server, client):
    def batches():
        yield batch(client.source, "a.md").SerializeToString()
        raise OSError("unplugged")

    with closing(RemoteCaller(server.address, "")) as caller:
        replies = caller.import_batches(batches())
        assert isinstance(next(replies), ImportNotesResponse)
        with pytest.raises(OSError, match="unplugged"):
            next(replies)


def test_an_abandoned_import_holds_up_no_write(client):
    requests = queue.SimpleQueue()
    replies = client.notes.ImportNotes(iter(requests.get, None))
    requests.put(batch(client.source, "a.md"))
    next(replies)
    client.write("b.md", "")
    replies.cancel()
    requests.put(None)
    client.write("c.md", "")
    assert paths(client) == {"a.md", "b.md", "c.md"}


def test_calls_that_are_cancelled_at_any_point_leave_the_server_sound(start):
    server, client = start()
    client.write("a.md", "")
    for turn in range(100):
        calls = [
            client.notes.ImportNotes(batch("", "b.md", b"%d" % number) for number in range(5)),
            client.notes.WriteNote.future(WriteNoteRequest(path="../c.md", content="text")),
            client.store.CheckStore.future(CheckStoreRequest()),
        ]
        time.sleep(turn % 5 / 1_000)
        for call in calls:
            call.cancel()
    assert client.store.CheckStore(CheckStoreRequest()).ok
    assert (server.stop(), server.log) == (0, "")


def test_a_batch_over_the_message_limit_ends_the_import(client):
    data = bytes(limits.ALL["message_bytes"])
    with pytest.raises(errors.ResourceExhausted):
        list(client.notes.ImportNotes(iter([batch(client.source, "a.md", data)])))


def test_too_many_imports_are_refused_as_overload(start):
    _, client = start()
    queues = [queue.SimpleQueue() for _ in range(MAX_IMPORTS)]
    running = [client.notes.ImportNotes(iter(requests.get, None)) for requests in queues]
    for requests, replies in zip(queues, running, strict=True):
        requests.put(batch("", "a.md"))
        next(replies)
    with pytest.raises(errors.ResourceExhausted) as raised:
        client.import_files([("b.md", "text")])
    assert raised.value.reason == "OVERLOADED"
    for requests, replies in zip(queues, running, strict=True):
        requests.put(None)
        assert list(replies) == []
    assert client.import_files([("b.md", "text")]).created == 1


def test_a_dead_writer_fails_its_calls_and_is_replaced(start):
    server, client = start()
    client.write("before.md", "")
    (writer,) = server.children("writer")
    request = WriteNoteRequest(path="during.md", content="text", request_id="once")
    with paused(writer):
        pending = client.notes.WriteNote.future(request)
        # A later call on the same connection shows that the write has reached the server.
        client.get("before.md")
        os.kill(writer, signal.SIGKILL)
    with pytest.raises(errors.Unavailable, match="writer stopped"):
        pending.result()
    client.notes.WriteNote(request)
    assert paths(client) == {"before.md", "during.md"}
    assert "the writer process ended" in server.log


def test_an_acknowledged_write_survives_a_killed_server(start):
    server, client = start()
    children = server.children("writer")
    acknowledged = []

    def write_until_cut(thread):
        with pytest.raises(errors.Unavailable):
            for number in range(1_000_000):
                acknowledged.append(client.write(f"{thread}/{number}.md", "[[0/0]]").note.path)

    with ThreadPoolExecutor(4) as threads:
        writing = threads.map(write_until_cut, range(4))
        eventually(lambda: len(acknowledged) > 100)
        server.kill()
        list(writing)
    eventually(lambda: not any(map(is_running, children)))
    _, client = start()
    assert paths(client) >= set(acknowledged)
    assert client.store.CheckStore(CheckStoreRequest()).ok
