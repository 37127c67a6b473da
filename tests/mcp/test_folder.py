"""`mcp DIR`."""

import json
import subprocess

import pytest

from support.mcp_clients import COMMAND, over_stdio
from support.servers import PATIENCE_SECONDS, Server, eventually
from support.stores import command

CLIENT = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


@pytest.fixture
def vault(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (vault := tmp_path / "vault").mkdir()
    (vault / "Mine.md").write_text("A kiln.\n")
    return vault


def script(titles):
    """All that a client says which writes these notes and leaves without waiting."""
    messages = [
        {"id": 0, "method": "initialize", "params": CLIENT},
        {"method": "notifications/initialized"},
    ]
    for title in titles:
        arguments = {"title": title, "content": "x", "directory": "/"}
        call = {"name": "write_note", "arguments": arguments}
        messages.append({"id": title, "method": "tools/call", "params": call})
    return "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)


def test_an_agents_notes_reach_the_folder(vault, tmp_path):
    with over_stdio(vault, "--store", tmp_path / "store") as agent:
        assert "Mine.md" in agent.search_notes(query="kiln")
        assert "store only" not in agent.write_note(title="Idea", content="x", directory="Notes")
        eventually((vault / "Notes/Idea.md").exists)
        (vault / "Later.md").write_text("A glaze.\n")
        eventually(lambda: "Later.md" in agent.search_notes(query="glaze"))


def test_agents_that_start_at_once_share_the_folder(vault, tmp_path):
    line = [*COMMAND, vault, "--store", tmp_path / "store"]
    agents = [subprocess.Popen(line, stdin=-1, stdout=-1, text=True) for _ in range(3)]
    titles = [[f"{name} {number}" for number in range(6)] for name in "abc"]
    for agent, own in zip(agents, titles, strict=True):
        replies = agent.communicate(script(own), timeout=PATIENCE_SECONDS)[0].splitlines()
        assert (agent.returncode, ["result" in json.loads(r) for r in replies]) == (0, [True] * 7)
        assert all((vault / f"{title}.md").exists() for title in own)
    assert len(list(vault.iterdir())) == 19


def test_an_agent_joins_a_server_that_has_the_folder(vault, tmp_path):
    with (
        Server(tmp_path / "store", options=[str(vault)]) as server,
        over_stdio(vault, "--server", server.address) as agent,
    ):
        agent.write_note(title="Idea", content="x", directory="/")
        eventually((vault / "Idea.md").exists)


def test_a_folder_that_is_another_sources_or_stores_is_refused(vault, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "Soup.md").write_text("soup")
    with over_stdio(vault, "--store", tmp_path / "store"):
        for folder, store, cause in ((other, "store", "--source"), (vault, "second", "already")):
            refusal = command("mcp", folder, "--store", tmp_path / store, input="")
            assert (refusal.returncode, refusal.stdout) == (1, "")
            assert cause in refusal.stderr


def test_a_write_that_reaches_no_file_says_so(vault, tmp_path):
    assert command("init", vault, "--store", tmp_path / "store").returncode == 0
    with over_stdio("--store", tmp_path / "store") as agent:
        said = agent.write_note(title="Idea", content="x", directory="/")
        assert "in the store only" in said
        assert str(vault) in agent.json("delete_note", identifier="Idea")["notice"]
        assert "store only" not in agent.read_note(identifier="Mine")
