"""Every acceptance case, through the installed command: on a store, and through a server."""

import os
import sys
import tomllib
from itertools import groupby
from pathlib import Path

import pytest

from acceptance import run
from support.servers import Server

COMMAND = str(Path(sys.executable).with_name("notelith"))
CASES = [
    pytest.param(case, id=f"{file.stem}: {case['name']}")
    for file in sorted(Path(__file__).parent.glob("*.toml"))
    for case in tomllib.loads(file.read_text("utf-8"))["case"]
]


@pytest.mark.parametrize("case", CASES)
def test_embedded(case):
    assert run.failure(COMMAND, case) is None


@pytest.fixture(scope="module")
def idle_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("idle") / "store") as server:
        yield server


@pytest.mark.parametrize("case", CASES)
def test_through_a_server(case, tmp_path, request):
    if "markdown" in case:
        # Parsing stores nothing, so these cases can share a server.
        address = request.getfixturevalue("idle_server").address
        assert run.failure(COMMAND, case | {"env": {"NOTELITH_SERVER": address}}) is None
        return
    run.write_files(tmp_path, case.get("files", {}), case.get("encodings", {}))
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NOTELITH_", "XDG_"))}
    inherited["HOME"] = str(tmp_path / ".home")
    # The server's environment chooses the pack, so it restarts when a step's environment differs.
    for env, steps in groupby(case["steps"], lambda step: step.get("env", {})):
        with Server(tmp_path / ".served", env=inherited | env) as server:
            for step in steps:
                run.run_step(COMMAND, tmp_path, step | {"env": {"NOTELITH_SERVER": server.address}})
    assert not (tmp_path / ".store").exists()
