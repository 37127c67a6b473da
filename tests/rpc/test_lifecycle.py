import os
import queue
import signal
import socket
import stat
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from notelith.core.errors import NotelithError
from notelith.rpc.client import RemoteCaller
from notelith.rpc.server_lock import running_server
from notelith.server.supervisor import serve
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse
from notelith_client import errors
from notelith_client.v1 import note_service_pb2 as notes
from notelith_client.v1.history_service_pb2 import WatchRequest
from notelith_client.v1.note_service_pb2_grpc import NoteServiceStub
from notelith_client.v1.store_service_pb2 import CheckStoreRequest
from support.servers import Server, ServerFailed, eventually, is_running, paused


def family(server):
    return [pid for role in ("writer", "extra_front", "worker") for pid in server.children(role)]


def socket_of(store):
    return Path(unquote(running_server(store).removeprefix("unix:")))


def fails_with(store, **options):
    with pytest.raises(ServerFailed) as failure:
        Server(store, **options).stop()
    (line,) = str(failure.value).splitlines()
    return line


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_drain_finishes_writes_ends_streams_and_leaves_nothing(start, number):
    server, client = start()
    client.store.CheckStore(CheckStoreRequest())
    children, private = family(server), socket_of(server.store)
    health = health_pb2_grpc.HealthStub(client.channel).Watch(health_pb2.HealthCheckRequest())
    watch = client.history.Watch(WatchRequest())
    batches = queue.SimpleQueue()
    batches.put(notes.ImportNotesRequest(files=[notes.File(path="imported.md", data=b"text")]))
    importing = client.notes.ImportNotes(iter(batches.get, None))
    for stream in (health, watch, importing):
        next(stream)
    with paused(*server.children("writer")):
        write = client.notes.WriteNote.future(notes.WriteNoteRequest(path="a.md", content="text"))
        client.get("imported.md")
        # As a terminal or a service manager does, to every process of the server.
        os.killpg(server.process.pid, number)
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        for stream in (watch, importing):
            with pytest.raises(errors.Unavailable, match="the server is stopping"):
                list(stream)
    assert write.result().note.path == "a.md"
    batches.put(None)
    health.cancel()
    assert (server.wait(), server.log) == (0, "")
    assert not any(map(is_running, children))
    assert not private.parent.exists()
    assert running_server(server.store) is None


def test_a_client_that_never_reads_does_not_keep_the_server_up(start):
    server, client = start()
    client.import_files((f"{number}.md", "x" * (1 << 20)) for number in range(24))
    export = client.notes.ExportNotes(notes.ExportNotesRequest())
    next(export)
    assert (server.stop(), server.log) == (0, "")
    with pytest.raises(errors.Unavailable):
        list(export)


def test_children_die_with_a_killed_server_and_the_next_takes_over(start):
    server, client = start(workers=2)
    client.store.CheckStore(CheckStoreRequest())
    children, private = family(server), socket_of(server.store)
    assert len(children) >= 2
    server.kill()
    eventually(lambda: not any(map(is_running, children)))
    assert private.exists()
    assert running_server(server.store) is None
    _, client = start(listen=server.address)
    assert client.write("a.md", "text").note.path == "a.md"


def test_readers_share_the_port_and_a_dead_one_is_replaced(start, cleanup, tmp_path):
    server, client = start(workers=2)
    (reader,) = server.children("extra_front")
    os.kill(reader, signal.SIGKILL)
    eventually(lambda: set(server.children("extra_front")) - {reader})
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]

    def connection_to_the_reader():
        """With the first process held still, only a reader can answer."""
        stub = NoteServiceStub(
            cleanup.enter_context(grpc.insecure_channel(server.address, options))
        )
        try:
            stub.WriteNote(notes.WriteNoteRequest(path="a.md", content="one"), timeout=0.3)
        except grpc.RpcError:
            return None
        return stub

    with paused(server.process.pid):
        stub = eventually(connection_to_the_reader)
    client.write("b.md", "two")
    assert stub.GetNote(notes.GetNoteRequest(ref="b")).note.content == "two"
    assert client.get("a").note.content == "one"
    for workers in (1, 2):
        line = fails_with(tmp_path / "other", listen=server.address, workers=workers)
        assert line == f"cannot listen on {server.address}: the port is in use"
    children = family(server)
    assert server.stop() == 0
    assert not any(map(is_running, children))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_second_server_cannot_share_the_port(server, tmp_path, workers):
    line = fails_with(tmp_path / "store", listen=server.address, workers=workers)
    assert line == f"cannot listen on {server.address}: the port is in use"


def test_a_port_held_by_another_program_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        line = fails_with(tmp_path / "store", listen=f":{other.getsockname()[1]}")
    assert line.endswith("the port is in use")


def test_a_second_server_cannot_share_the_store(server):
    line = fails_with(server.store)
    assert f"another server (process {server.process.pid}) already holds" in line
    assert running_server(server.store)


def test_a_store_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert fails_with(tmp_path / "file").endswith("not a folder")
    assert running_server(tmp_path / "file") is None


@pytest.mark.parametrize("listen", ["", "17461", "localhost", "localhost:x", ":65536", "::1:80"])
def test_a_bad_address_is_refused_before_anything_is_made(tmp_path, listen):
    with pytest.raises(NotelithError, match="is not HOST:PORT"):
        serve(tmp_path / "store", listen)
    assert not (tmp_path / "store").exists()


def test_a_bad_number_of_workers_is_refused(tmp_path):
    with pytest.raises(NotelithError, match="workers is 0"):
        serve(tmp_path / "store", ":0", workers=0)


@pytest.mark.parametrize("name", ["é %41?#", "a,b", "long" * 40])
def test_the_private_socket_works_wherever_the_store_is(start, tmp_path_factory, name):
    store = tmp_path_factory.mktemp("s") / name
    assert running_server(store) is None
    server, _ = start(store)
    with closing(RemoteCaller(running_server(store), "")) as caller:
        assert caller.call("GetStatus", GetStatusRequest(), GetStatusResponse).store_id
    private = socket_of(store)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (private.parent, private)]
    assert modes == [0o700, 0o600]
    assert server.stop() == 0
    assert not private.parent.exists()
