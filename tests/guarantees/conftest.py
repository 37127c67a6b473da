import json
import os
from contextlib import closing

import pytest

from notelith.cli.main import main
from support.victims import Victims


@pytest.fixture
def store(tmp_path):
    """The folder that the fixtures `api` and `served_api` use."""
    return tmp_path / "store"


@pytest.fixture(scope="session")
def victims():
    with closing(Victims()) as forker:
        yield forker


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """`notelith --json` in this process. Returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*words, status=0):
        code = main(["--json", *map(os.fspath, words)])
        printed = capsys.readouterr()
        assert code == status, printed
        return json.loads(printed.out or printed.err)

    return call
