import ssl
from contextlib import ExitStack, closing

import httpx2
import pytest

from notelith.embedded import EmbeddedCaller
from support.api import Api
from support.certificates import make_certificates
from support.mcp_clients import Listener, over_http, over_stdio
from support.memory import fact, tell
from support.servers import Server

SECRET = "zanzibar"
# For each tool, arguments that would bring hidden notes if anything did.
CALLS = {
    "search_notes": {"query": "hive"},
    "grep": {"pattern": "hive", "context_lines": 1},
    "read_note": {"identifier": "Open"},
    "view_note": {"identifier": "Open"},
    "read_content": {"path": "kit/Open.md"},
    "cat": {"identifier": "Open"},
    "build_context": {"url": "memory://kit/*", "depth": 3},
    "traverse": {"identifier": "Open", "depth": 3},
    "query_graph": {"statement": "MATCH (n) RETURN n, properties(n), [(n)--(m) | m]"},
    "describe_graph": {},
    "recent_activity": {"type": "entity,observation,relation", "depth": 2, "page_size": 99},
    "tail": {"lines": 99},
    "list_directory": {"depth": 9, "page_size": 99},
    "ls": {},
    "find": {"fields": "title", "page_size": 99},
    "list_memory_projects": {},
    "schema_validate": {},
    "schema_infer": {"note_type": "hive", "threshold": 0},
    "schema_diff": {"note_type": "hive"},
    "recall": {"query": "Where does Ines work?"},
    "facts": {"subject": "Ines", "include_past": True},
    "remember": {"content": "Ines keeps the hive.", "lane": "agent"},
    "memory_vocabulary": {},
    "observe": {"text": "I live in Lund.", "speaker": "Ines", "lane": "agent"},
    "amend_fact": {"action": "archive", "subject": "Ines", "slot": "employer"},
    "forget": {"subject": "Ines", "confirm": True},
    "write_note": {"title": "N", "content": "", "directory": "kit", "metadata": {"lane": "agent"}},
    "edit_note": {"identifier": "Open", "operation": "append", "content": "more"},
    "rename_in_notes": {"kind": "tag", "old_name": "a", "new_name": "b", "dry_run": True},
    "edit_notes": {
        "statement": "MATCH (n {title: 'Open'}) RETURN n",
        "operation": "append",
        "content": "more",
    },
    "merge_notes": {"identifier": "N", "into": "Open", "dry_run": True},
    "move_note": {"identifier": "Open", "destination_path": "kit/Moved.md"},
    "delete_note": {"identifier": "kit", "is_directory": True},
    "create_memory_project": {"project_name": "new"},
    "delete_project": {"project_name": "main", "delete_notes": True},
}
# These take in a whole source.
NEED_EVERY_LANE = {
    "schema_infer",
    "schema_diff",
    "forget",
    "create_memory_project",
    "delete_project",
}


def post(url, tool="ls", *, token=None, **headers):
    """A call with no handshake before it, which a server without sessions would answer."""
    headers |= {"accept": "application/json, text/event-stream"}
    headers |= {"authorization": f"Bearer {token}"} if token else {}
    params = {"name": tool, "arguments": CALLS[tool]}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return httpx2.post(url, json=body, headers=headers, trust_env=False, verify=False, timeout=60)


def token(api, name, role, **scope):
    return api.CreateToken(token={"name": name, "role": f"ROLE_{role}", **scope}).secret


@pytest.fixture
def owner(tmp_path):
    with closing(EmbeddedCaller(tmp_path / "store", "tester")) as caller:
        yield Api(caller)


def fill(api):
    hidden = f"---\ntype: hive\n---\nhive [[Open]] [[main::Open]]\n- [{SECRET}] Ines {SECRET}\n"
    api.UsePack(source="main", name="agent-memory")
    api.write("kit/Open.md", "---\nlane: agent\ntype: hive\n---\nhive\n- [queen] red\n")
    api.write(f"kit/{SECRET}.md", hidden)
    api.write(f"{SECRET}/A.md", hidden)
    api.write(f"{SECRET}.md", hidden.replace("type: hive", "lane: agent"), source=SECRET)
    api.write("Hive.md", "---\ntype: schema\nentity: hive\nschema: {queen: string}\n---\n")
    tell(api, "a", "2020", fact("employer", "Orchard"), lane="agent")
    tell(api, "b", "2021", fact("employer", SECRET))
    api.Remember(note={"content": f"Ines keeps the hive at {SECRET}."})


@pytest.mark.parametrize("behind", ["embedded", "private socket", "port"])
def test_every_tool_has_exactly_the_rights_of_its_token(owner, tmp_path, behind):
    fill(owner)
    admin, reader = token(owner, "admin", "ADMIN"), token(owner, "reader", "READ")
    limited = token(owner, "limited", "ADMIN", sources=["main"], lanes=["agent"])
    before = owner.GetStatus().revision
    with ExitStack() as stack:
        place = ["--store", tmp_path / "store"]
        if behind != "embedded":
            server = stack.enter_context(Server(tmp_path / "store"))
            place = ["--server", server.address] if behind == "port" else place
        listener = stack.enter_context(Listener(*place, env={"NOTELITH_TOKEN": admin}))
        everything = stack.enter_context(over_http(listener.url, reader))
        tools = everything.tools()
        assert tools.keys() == CALLS.keys()

        for name in tools:
            for shown in (None, reader[:-1], "None"):
                assert post(listener.url, name, token=shown).status_code == 401, name
        seen = {name: everything.call(name, CALLS[name]) for name in tools}
        for name, (text, is_error) in seen.items():
            assert is_error is not tools[name].annotations.read_only_hint, text
            assert is_error == text.startswith("PERMISSION_DENIED"), text
        assert owner.GetStatus().revision == before
        assert sum(SECRET in text for text, _ in seen.values()) >= 15

        agent = stack.enter_context(over_http(listener.url, limited, mode="legacy"))
        probes = [("search_notes", {"query": "hive", "search_all_projects": True})]
        probes += [("search_notes", {"search_all_projects": True, "page_size": 99})]
        probes += [
            (name, CALLS[name] | {"all_projects": True})
            for name in ("query_graph", "describe_graph")
        ]
        for name, arguments in [*probes, *CALLS.items()]:
            text, is_error = agent.call(name, arguments)
            assert SECRET not in text, name
            assert is_error == (name in NEED_EVERY_LANE), text
        for ref in ("hive", "A", *(f"id:{number}" for number in range(2, 5))):
            assert SECRET not in agent.refusal("read_note", identifier=ref)
        for name, tool in tools.items():
            if "project" in tool.input_schema["properties"]:
                refusal = agent.refusal(name, **CALLS[name], project=SECRET)
                absent = agent.refusal(name, **CALLS[name], project="absent")
                assert refusal.replace(SECRET, "absent") == absent
        assert f"kit/{SECRET}.md" in owner.files()
        assert owner.ListChanges().changes[0].actor.startswith("limited")

        owner.RevokeToken(name="reader")
        assert "revoked" in post(listener.url, token=reader).text
    assert listener.status == 0
    assert listener.log == ""


def test_an_open_store_is_closed_by_its_first_token_and_guarded_from_pages(owner, tmp_path):
    with Listener("--store", tmp_path / "store") as listener:
        assert "main/" in post(listener.url).text
        assert post(listener.url, host="rebound.example").status_code == 421
        assert post(listener.url, origin="http://rebound.example").status_code == 403
        assert post(listener.url, host="localhost:1", origin="http://localhost:2").is_success
        assert post(f"{listener.url}s").status_code == 404
        secret = token(owner, "first", "READ")
        assert post(listener.url).headers["www-authenticate"] == "Bearer"
        assert post(listener.url, authorization=f"Basic {secret}").status_code == 401
        assert post(listener.url, token=secret).is_success
    assert secret not in listener.log


def test_listening_beyond_loopback_needs_tls_and_a_token(owner, tmp_path):
    files = make_certificates(tmp_path / "tls")
    store = ["--store", tmp_path / "store"]
    tls = ["--tls-cert", files.server_cert, "--tls-key", files.server_key]
    with Listener(*store, *tls, listen="0.0.0.0:0") as refused:
        assert not refused.url
    assert "needs a token" in refused.log
    secret = token(owner, "first", "READ")
    with Listener(*store, listen="0.0.0.0:0") as refused:
        assert not refused.url
    assert "needs TLS" in refused.log

    trust = ssl.create_default_context(cafile=files.ca)
    with Listener(*store, *tls, "--tls-client-ca", files.ca, listen="0.0.0.0:0") as listener:
        url = listener.url.replace("0.0.0.0", "127.0.0.1")
        with pytest.raises(httpx2.TransportError):
            post(url, token=secret)
        trust.load_cert_chain(files.client_cert, files.client_key)
        with over_http(url, secret, verify=trust) as agent:
            assert agent.ls() == "main/ (0 notes)"


def test_a_token_file_limits_stdio(owner, tmp_path):
    (tmp_path / "token").write_text(token(owner, "reader", "READ"))
    with over_stdio("--store", tmp_path / "store", "--token-file", tmp_path / "token") as agent:
        assert agent.ls() == "main/ (0 notes)"
        assert agent.refusal("write_note", **CALLS["write_note"]).startswith("PERMISSION_DENIED")
