"""Who may have a server's port, and what becomes of the first connection to it."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from notelith.core.errors import NotelithError
from notelith.rpc import ports
from support.mcp_clients import Listener
from support.servers import PATIENCE_SECONDS, Server, eventually, free_port

# HTTP/2's preface and an empty SETTINGS frame, which a server answers with its own SETTINGS.
_HTTP2 = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes.fromhex("000000040000000000")
_SETTINGS = 4
_HTTP = b"GET /ready HTTP/1.0\r\nHost: localhost\r\n\r\n"


def first_answer(port, request, *arguments):
    """Start a command, and make a request on the first connection that its port accepts."""

    def connected():
        assert process.poll() is None
        try:
            return socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        except ConnectionRefusedError:
            return None

    command = [sys.executable, "-m", "notelith.cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            with eventually(connected) as connection, connection.makefile("rb") as answer:
                connection.sendall(request)
                return answer.read(5)
        finally:
            process.terminate()


@pytest.mark.parametrize("kind", ["plain", "workers", "folder", "node", "metrics", "mcp"])
def test_a_port_that_accepts_a_connection_serves_it(kind, tmp_path, request):
    port, store = free_port(), ("--store", tmp_path / "store")
    if kind == "mcp":
        assert first_answer(port, _HTTP, "mcp", *store, "--listen", f":{port}") == b"HTTP/"
    elif kind == "metrics":
        options = "--listen", ":0", "--metrics", f":{port}"
        assert first_answer(port, _HTTP, "serve", *store, *options) == b"HTTP/"
    else:
        (folder := tmp_path / "notes").mkdir()
        (folder / "a.md").write_text("text")
        options = {"workers": ["--workers", 2], "folder": [folder]}.get(kind, [])
        if kind == "node":
            options = ["--log", request.getfixturevalue("postgres").new_url()]
        answer = first_answer(port, _HTTP2, "serve", *store, "--listen", f":{port}", *options)
        assert answer[3:4] == bytes([_SETTINGS])


def assert_grpc_cannot_bind(address):
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="Failed to bind"):
        grpc.server(pool).add_insecure_port(address)


def test_a_port_has_one_server(tmp_path):
    metrics = f"127.0.0.1:{free_port()}"
    with Server(tmp_path / "store", options=["--metrics", metrics]) as server:
        assert_grpc_cannot_bind(server.address)
        assert_grpc_cannot_bind(metrics)
    with Listener("--store", tmp_path / "store") as listener:
        assert_grpc_cannot_bind(listener.url.split("/")[2])


@pytest.mark.skipif(sys.platform != "linux", reason="the rules for sharing a port are Linux's")
def test_a_claimed_port_refuses_connections_and_other_servers():
    address = f"127.0.0.1:{(port := free_port())}"
    # The second time, the connection of the first lingers on the port.
    for _ in range(2):
        with ports.claim(address) as claim:
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.1", port))
            with pytest.raises(NotelithError, match="the port is in use"), ports.claim(address):
                pass
            assert_grpc_cannot_bind(address)
            (listener,) = claim.listen()
            with socket.create_connection(("127.0.0.1", port)) as client:
                listener.accept()[0].close()
                assert client.recv(1) == b""
