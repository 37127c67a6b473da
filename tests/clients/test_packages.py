"""Each SDK's own tests, and its README's example from an installed package."""

from contextlib import closing

import pytest

from clients.drivers import LANGUAGES, make, require
from notelith.rpc.client import RemoteCaller
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse
from support.servers import Server


@pytest.fixture(params=LANGUAGES)
def language(request):
    require(request.param)
    return request.param


def test_the_sdks_own_tests_pass(language):
    done = make(language, "test")
    assert done.returncode == 0, done.stdout


def test_the_example_runs_from_an_installed_package(language, tmp_path):
    with Server(tmp_path / "store") as server:
        done = make(language, "example", NOTELITH_SERVER=server.address)
        assert done.returncode == 0, done.stdout
        with closing(RemoteCaller(server.address, "")) as caller:
            assert caller.call("GetStatus", GetStatusRequest(), GetStatusResponse).note_count
