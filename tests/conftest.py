import os
from contextlib import closing
from pathlib import Path

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.rpc.client import RemoteCaller
from support.api import Api
from support.clusters import followed_node
from support.fake_model import FakeModel
from support.postgres import Postgres
from support.servers import Server

# The tests of what a store promises, whichever log orders its writes.
CONTRACT = "engine/", "schema/test_switching.py", "memory/test_forgetting.py"


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch, tmp_path_factory):
    """Keep the settings and the store of whoever runs the tests out of them."""
    for name in [name for name in os.environ if name.startswith(("NOTELITH_", "GBRAIN_"))]:
        monkeypatch.delenv(name)
    nowhere = tmp_path_factory.getbasetemp() / "no-user"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(nowhere / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(nowhere / "data"))


def pytest_addoption(parser):
    parser.addoption(
        "--both-logs", action="store_true", help="put every `api` test on a cluster too"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "embedded_only: of what a cluster does differently")


def pytest_generate_tests(metafunc):
    place = metafunc.definition.path.relative_to(Path(__file__).parent).as_posix()
    wanted = place.startswith(CONTRACT) or metafunc.config.getoption("both_logs")
    excused = metafunc.definition.get_closest_marker("embedded_only")
    if wanted and not excused and "log" in metafunc.fixturenames:
        metafunc.parametrize("log", ["embedded", "postgresql"])


@pytest.fixture
def log():
    return "embedded"


@pytest.fixture(scope="session")
def postgres():
    with Postgres("fsync=off") as running:
        yield running


@pytest.fixture
def api(tmp_path, log, request):
    """An empty store, in this process."""
    if log == "postgresql":
        with followed_node(tmp_path, request.getfixturevalue("postgres").new_url()) as node:
            yield node
    else:
        with closing(EmbeddedCaller(tmp_path / "store", "tester")) as caller:
            yield Api(caller)


@pytest.fixture
def served_api(tmp_path):
    """An empty store, behind a server."""
    with (
        Server(tmp_path / "store") as server,
        closing(RemoteCaller(server.address, "tester")) as caller,
    ):
        yield Api(caller)


@pytest.fixture(params=["api", "served_api"])
def either_api(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def model(monkeypatch):
    """Ask for it before a server, which reads the environment as it starts."""
    with closing(FakeModel()) as fake:
        monkeypatch.setenv("NOTELITH_LLM_URL", fake.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield fake


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public vaults and packs are not in ../shared/data")
    return folder
