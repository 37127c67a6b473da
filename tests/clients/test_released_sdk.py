"""The released Python SDK passes its own scenarios on this server. Both come from git."""

import io
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from clients.drivers import CLIENTS, skip_aloud

RELEASES = {"0.1.0": "ae094c8"}
# The release's own tests drive its SDK. Only the code that stands for a server is today's.
_TAKEN = ["clients/python", "clients/conformance", "clients/toolchain", "tests/clients", "proto"]


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_python_sdk_passes_its_scenarios(release, tmp_path):
    command = ["git", "-C", CLIENTS.parent, "archive", RELEASES[release], *_TAKEN]
    if (
        not shutil.which("git")
        or (taken := subprocess.run(command, capture_output=True)).returncode
    ):
        skip_aloud(f"the SDK of {release} is not tested: this checkout has no history")
    with tarfile.open(fileobj=io.BytesIO(taken.stdout)) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.copytree(CLIENTS.parent / "tests/support", tmp_path / "tests/support")
    for name in ("hosts.py", "relay.py"):
        shutil.copy(CLIENTS.parent / "tests/clients" / name, tmp_path / "tests/clients")
    # One scenario calls every RPC, which for that SDK means those of its release.
    protos = "".join(file.read_text("utf-8") for file in tmp_path.glob("proto/**/*.proto"))
    names = re.findall(r"rpc (\w+)\(", protos)
    with (tmp_path / "tests/clients/relay.py").open("a") as relay:
        relay.write(f"RPCS = {{key: rpc for key, rpc in RPCS.items() if rpc.name in {names}}}\n")
    options = ["-q", "-p", "no:benchmark", "-o", "pythonpath=tests", "--import-mode=importlib"]
    options += [f"--basetemp={tmp_path / 't'}", "-k", "test_scenario and python and not asyncio"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "tests/clients/test_scenarios.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5_000:]
    assert "skipped" not in done.stdout
