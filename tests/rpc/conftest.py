import uuid
from contextlib import ExitStack

import grpc
import pytest

import notelith_client
from support.servers import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server for the tests that leave it running. It must end cleanly, having logged nothing."""
    with Server(tmp_path_factory.mktemp("shared") / "store") as running:
        yield running
    assert (running.process.returncode, running.log) == (0, "")


@pytest.fixture
def client(server):
    """A client of the shared server, in a source of its own."""
    with notelith_client.connect(server.address, source=uuid.uuid4().hex) as connected:
        yield connected


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, cleanup):
    """Start a server of this test's own, and return it with a client that retries nothing."""

    def started(store=tmp_path / "store", **options):
        running = cleanup.enter_context(Server(store, **options))
        client = notelith_client.connect(running.address, retry_for=0)
        return running, cleanup.enter_context(client)

    return started
