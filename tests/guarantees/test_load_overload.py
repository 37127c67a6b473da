"""More than a server can take, and callers who leave. Each process is capped in memory."""

import asyncio
import resource
import socket
import time
from contextlib import ExitStack, suppress

import grpc
import lmdb
import pytest

from notelith.core import limits
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.rpc import status
from notelith.server.front.worker_pool import Pool
from notelith.server.ipc import Channel
from notelith.v1.history_service_pb2 import DiffVersionsRequest
from notelith.v1.note_service_pb2 import GetNoteRequest, WriteNoteRequest
from support.api import refused
from support.load import NO_READ_AHEAD, Command, capped_server
from support.servers import eventually, paused
from support.stores import connected, opened

GET, WRITE = "/notelith.v1.NoteService/GetNote", "/notelith.v1.NoteService/WriteNote"
WATCH = "/notelith.v1.HistoryService/Watch"
LARGE = 8 << 20
HELD = limits.ALL["held_bytes"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with capped_server(tmp_path_factory.mktemp("overload") / "store") as running:
        yield running


@pytest.fixture
def api(server):
    with connected(server) as api:
        api.write("small.md", "text")
        yield api


@pytest.fixture
def connect(server):
    """Opens a connection. After the test, the server must have let go of everything."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(server.channel(*options))
    for gauge in ("calls_in_progress", "open_streams", "held_bytes"):
        eventually(lambda gauge=gauge: server.metric(gauge) == 0)


def write(channel, path, text="", **fields):
    request = WriteNoteRequest(path=path, content=text, **fields)
    return channel.unary_unary(WRITE).future(request.SerializeToString())


def outcome(call):
    """`OK`, or the limit that an overloaded server named."""
    if call.code() is grpc.StatusCode.OK:
        return "OK"
    assert call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED, call.details()
    refusal = status.decode(dict(call.trailing_metadata())[status.DETAILS_TRAILER])
    assert refusal.reason is Reason.OVERLOADED
    return refusal.metadata["limit"]


def test_overload_is_refused_and_passes(server, api, connect):
    most, share = limits.ALL["concurrent_calls"], limits.ALL["connection_calls"]
    first, second, third = connect(), connect(), connect()
    # A connection learns its limit with its first answer.
    write(first, "small.md", "text").result()
    with paused(*server.children("writer")):
        calls = [write(first, "small.md", "text") for _ in range(share)]
        unsent = write(first, "refused.md")
        eventually(lambda: server.metric("calls_in_progress") == share)
        calls += [write(second, "small.md", "text") for _ in range(most - share)]
        eventually(lambda: server.metric("calls_in_progress") == most)
        # It has waited in the client, for a turn on its connection.
        assert unsent.cancel()
        full = server.memory()
        for _ in range(4):
            more = [write(third, "refused.md", "x" * 30_000) for _ in range(500)]
            assert set(map(outcome, more)) == {"concurrent_calls"}
        assert server.memory() - full < 2_000 * 30_000 / 2
    assert set(map(outcome, calls)) == {"OK"}
    assert api.write("after.md").revision and not api.found(pattern="refused")


def test_streams_leave_room_for_other_calls(server, api, connect):
    watch = connect().unary_stream(WATCH)
    streams = [watch(b"") for _ in range(limits.ALL["open_streams"])]
    assert all(map(next, streams))
    with refused("OVERLOADED", "too many streams"):
        next(api.Watch())
    assert api.GetNote(ref="small").note.content == "text"
    streams.pop().cancel()
    eventually(lambda: server.metric("open_streams") == len(streams))
    assert next(api.Watch()).revision


def test_watchers_of_health_are_bounded_and_take_no_stream(api, connect):
    watch = connect().unary_stream("/grpc.health.v1.Health/Watch")
    streams = [watch(b"") for _ in range(limits.ALL["open_streams"])]
    assert all(map(next, streams))
    with pytest.raises(grpc.RpcError, match="too many are watching"):
        next(watch(b""))
    assert next(api.Watch()).revision


def test_slow_readers_cannot_fill_memory(server, api, connect):
    api.write("large.md", f"```\n{'a' * LARGE}")
    request = GetNoteRequest(ref="large").SerializeToString()
    count = HELD // LARGE

    def ask_without_reading():
        answered = server.metric("calls_total", method="GetNote") + count
        get = connect(NO_READ_AHEAD).unary_stream(GET)
        calls = [get(request) for _ in range(count)]
        eventually(lambda: server.metric("calls_total", method="GetNote") == answered)
        return calls

    calls = ask_without_reading()
    # One connection has only its share.
    assert len(api.GetNote(ref="large").note.content) > LARGE
    calls += ask_without_reading()
    full = server.memory()
    calls += ask_without_reading()
    assert HELD <= server.metric("held_bytes") <= HELD + 2 * LARGE
    assert server.memory() - full < HELD / 2
    with refused("OVERLOADED", "large"):
        api.GetNote(ref="large")
    assert api.GetNote(ref="small").note.content == "text"
    for call in calls:
        call.cancel()
    eventually(lambda: server.metric("held_bytes") == 0)
    assert api.GetNote(ref="large").note.path == "large.md"


def test_large_requests_cannot_fill_memory(server, api, connect):
    # The writer refuses this path at once, and so the test does not wait for it to parse.
    request = WriteNoteRequest(path="..", data=bytes(LARGE)).SerializeToString()
    taken, peak = HELD // LARGE, 0
    with paused(*server.children("writer")):
        sends = [connect().unary_unary(WRITE) for _ in range(4)]
        calls = [send.future(request) for _ in range(taken) for send in sends]

        def settled():
            nonlocal peak
            peak = max(peak, server.memory())
            return sum(not call.done() for call in calls) <= taken

        eventually(settled)
        assert {outcome(call) for call in calls if call.done()} == {"held_bytes"}
        assert api.GetNote(ref="small").note.content == "text"
    assert peak < 4 * HELD
    assert grpc.StatusCode.INVALID_ARGUMENT in {call.code() for call in calls}


@pytest.fixture
def allow_more_files():
    """Until it is called, the usual soft limit holds, which is less than a front needs."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < 2 * limits.ALL["connections"]:
        pytest.skip("this process may not open enough files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    yield lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (2 * limits.ALL["connections"], hard))
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_connections_past_the_limit_are_turned_away(store, allow_more_files):
    with capped_server(store) as server, ExitStack() as stack:
        allow_more_files()
        host, _, port = server.address.rpartition(":")

        def greeted():
            connection = stack.enter_context(socket.create_connection((host, port), 60))
            with suppress(ConnectionResetError):
                return bool(connection.recv(100))
            return False

        with connected(server) as api:
            api.write("a.md", "text")
            assert all(greeted() for _ in range(limits.ALL["connections"] - 1))
            assert not greeted()
            assert api.CheckStore().ok
        stack.close()
        eventually(greeted)


def test_a_cancelled_write_that_has_not_begun_is_not_made(server, api, connect):
    channel = connect()

    def dropped():
        """It is made after all if the writer takes it up before the cancellation arrives."""
        path = f"cancelled-{api.GetStatus().revision}.md"
        with lmdb.open(str(server.store)) as env, env.begin(write=True):
            first = write(channel, f"before-{path}")
            eventually(lambda: server.metric("calls_in_progress") == 1)
            second = write(channel, path)
            eventually(lambda: server.metric("calls_in_progress") == 2)
            second.cancel()
            eventually(lambda: server.metric("calls_in_progress") == 1)
        assert outcome(first) == outcome(write(channel, f"after-{path}")) == "OK"
        return path not in api.files()

    assert any(dropped() for _ in range(5))


@pytest.fixture(scope="module")
def slow_store(tmp_path_factory):
    """To check it, or to compare its versions, outlasts many of the pool's signals."""
    with opened(folder := tmp_path_factory.mktemp("slow") / "store") as api:
        for step in (1, 7):
            lines = (f"- [c] word {n * step % 100_003} [[n{n % 50}]]\n" for n in range(100_000))
            api.write("a.md", "".join(lines))
    return folder


@pytest.mark.parametrize("why", ["cancelled", "late"])
def test_a_read_stops_when_nobody_waits(slow_store, monkeypatch, why):
    """What the worker answers shows whether it stopped, and no client gets to see that."""
    answers, send = [], Channel.send
    monkeypatch.setattr(Channel, "send", lambda *args: answers.append(send(*args)) or answers[-1])
    monkeypatch.setattr("notelith.server.front.worker_pool.REPEAT_SECONDS", 0.002)
    reads = {"CheckStore": b"", "DiffVersions": DiffVersionsRequest(ref="a").SerializeToString()}

    async def abandon(pool, method):
        call = Call(deadline=time.time() + 0.02 if why == "late" else None)
        reading = asyncio.create_task(pool.read(method, reads[method], call))
        await asyncio.sleep(0)
        if why == "cancelled":
            reading.cancel()
        await asyncio.gather(reading, return_exceptions=True)
        return await answers[-1]

    async def scenario():
        pool = Pool(slow_store)
        try:
            before = await pool.read("GetStatus", b"", Call())
            for method in reads:
                answer = await abandon(pool, method)
                assert isinstance(answer, NotelithError), method
                assert answer.reason is Reason.DEADLINE_EXCEEDED
                assert await pool.read("GetStatus", b"", Call()) == before
        finally:
            await pool.close()

    asyncio.run(scenario())
    assert sorted(path.name for path in slow_store.iterdir() if path.is_dir()) == []


def test_no_call_works_for_ever(store):
    with Command(store, "--max-call-time", "1s") as server, connected(server) as api:
        with connected(server, server.socket) as owner:
            owner.assert_sound()
        with paused(*server.children("worker")), refused("DEADLINE_EXCEEDED"):
            api.CheckStore()
        assert server.metric("calls_total", method="CheckStore", code="DEADLINE_EXCEEDED") == 1
