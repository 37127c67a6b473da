import os
from contextlib import closing
from pathlib import Path

import pytest

from notelith.engine.caller import EmbeddedCaller
from notelith.rpc.remote import RemoteCaller
from support.api import Api
from support.fake_model import FakeModel
from support.servers import Server


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch, tmp_path_factory):
    """Keep the settings and the store of whoever runs the tests out of them."""
    for name in [name for name in os.environ if name.startswith("NOTELITH_")]:
        monkeypatch.delenv(name)
    nowhere = tmp_path_factory.getbasetemp() / "no-user"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(nowhere / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(nowhere / "data"))


@pytest.fixture
def api(tmp_path):
    """An empty store, in this process."""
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
