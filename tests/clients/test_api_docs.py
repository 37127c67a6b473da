"""The API's reference page, and the `grpcurl` commands of its guide."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clients.drivers import skip_aloud
from notelith.rpc import descriptors as catalog
from notelith.rpc.address import DEFAULT_LISTEN
from support.servers import PATIENCE_SECONDS, Server

CHECKOUT = Path(__file__).resolve().parents[2]


def test_the_reference_is_fresh():
    tool = [sys.executable, CHECKOUT / "tools/generate_api_docs.py", "--check"]
    done = subprocess.run(tool, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_reference_has_every_rpc_and_no_broken_link():
    page = (CHECKOUT / "docs/api-reference.md").read_text("utf-8")
    anchors = [name.replace(".", "").lower() for name in re.findall(r"(?m)^##+ (.+)", page)]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(\w+)\)", page)) <= set(anchors)
    rpcs = {rpc.name for service in catalog.services() for rpc in service.methods}
    assert set(re.findall(r"(?m)^\| `(\w+)` \| (?:stream )?\[request\]", page)) == rpcs


@pytest.fixture
def address(tmp_path):
    if not shutil.which("grpcurl"):
        skip_aloud("the commands of docs/api.md are not tested: grpcurl not found")
    with Server(tmp_path / "store") as server:
        yield server.address


def commands(address):
    """Those of the guide, by their last word, and aimed at the test's server."""
    guide = (CHECKOUT / "docs/api.md").read_text("utf-8").replace("\\\n", "")
    for line in re.findall(r"(?m)^grpcurl .*", guide):
        *options, named, subject = shlex.split(line)
        assert named == DEFAULT_LISTEN, line
        limit = ["-max-time", str(PATIENCE_SECONDS)]
        yield subject.rpartition("/")[2], [*options, *limit, address, subject]


def first_change(lines):
    text = ""
    for line in lines:
        text += line
        if line in ("}\n", "{}\n"):
            if change := json.loads(text).get("change"):
                return change
            text = ""
    return None


def test_the_grpcurl_commands_work_by_reflection(address):
    printed = {}
    for name, command in commands(address):
        if name == "Watch":
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
                printed[name] = first_change(watching.stdout)
                watching.kill()
        else:
            printed[name] = subprocess.check_output(command, text=True)
    assert {service.full_name for service in catalog.services()} < set(printed["list"].split())
    assert json.loads(printed["WriteNote"])["note"]["path"] == "Ada.md"
    assert json.loads(printed["Traverse"])["unresolved"][0]["target"] == "Engine"
    assert printed["Watch"]["actor"] == "ada"


def test_grpcurl_shows_the_reason_of_an_error(address):
    done = subprocess.run(dict(commands(address))["Traverse"], capture_output=True, text=True)
    assert '"reason": "NOTE_NOT_FOUND"' in done.stderr
