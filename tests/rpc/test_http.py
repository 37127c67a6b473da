"""The API over HTTP. `web/test/connect.spec.ts` tries it with the official client."""

import base64
import json
import shutil
import signal
import ssl
import subprocess
import sys
import urllib.request
from contextlib import closing
from http.client import HTTPException
from urllib.parse import quote

import pytest
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import validate

from notelith.core import limits
from notelith.core.errors import Reason
from notelith.rpc.client import RemoteCaller
from notelith.server.http import explorer, messages
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse
from notelith.v1.query_service_pb2 import RunQueryRequest, RunQueryResponse
from support import web
from support.api import Api
from support.certificates import make_certificates
from support.servers import Server, ServerFailed, eventually, free_port, paused

HTTP = ["--http", ":0"]
ENDLESS = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % 7 * b % 5)"
needs_explorer = pytest.mark.skipif(not explorer.is_built(), reason="the explorer needs Node.js")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    allowed = ["--allow-host", "Notes.example", "--allow-origin", "https://App.example:443/"]
    with Server(tmp_path_factory.mktemp("http") / "store", workers=2, options=HTTP + allowed) as on:
        content = "---\nrating: 7\n---\n- [fact] Ærø #isle\n- near [[Fyn]]\n- [ ] sail\n"
        assert web.call(on.url, "WriteNote", {"path": "Ærø.md", "content": content}).status == 200
        yield on.url
    assert (on.process.returncode, on.log) == (0, "")


def metric(address, name):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{address}/metrics"
    ) as page:
        lines = page.read().decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(f"notelith_{name}"))


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl_imports_ingests_and_queries(url):
    def curl(name, /, **fields):
        command = ["curl", "-s", "--noproxy", "*", "-H", "content-type: application/json"]
        command += ["-d", json.dumps(fields), url + web.path_of(name)[1:]]
        return [*map(json.loads, subprocess.check_output(command).splitlines())]

    files = [{"path": path, "data": base64.b64encode(b"[[a]]").decode()} for path in ("a.md", "..")]
    (imported,) = curl("ImportBatch", source="curl", files=files)
    assert (imported["created"], imported["failed"][0]["errorReason"]) == (1, "INVALID_PATH")
    curl("UsePack", source="curl", name="agent-memory")
    assert curl("Ingest", source="curl", events=[{"text": "Hello."}])[0]["created"] == 1
    (reply,) = curl("RunQuery", sources=["curl"], statement="MATCH (n)-->(n) RETURN n.path")
    assert reply["rows"] == [{"values": [{"text": "a.md"}]}]


def test_every_encoding_gives_the_same_reply(url):
    request = GetNoteRequest(ref="Ærø").SerializeToString()
    binary = web.call(url, "GetNote", request, content_type="application/proto")
    note = web.call(url, "GetNote", {"ref": "Ærø"}, content_type="Application/JSON; charset=utf-8")
    assert note.json["note"]["content"] == GetNoteResponse.FromString(binary.body).note.content
    message = base64.urlsafe_b64encode(request).decode().rstrip("=")
    path = web.path_of("GetNote")
    assert web.request(url, f"{path}?encoding=proto&base64=1&message={message}").body == binary.body
    assert web.request(url, f"{path}?message=" + quote('{"ref": "Ærø"}')).body == note.body

    statement = RunQueryRequest(statement="RETURN 7").SerializeToString()
    kind = "application/connect+proto"
    (_, rows), end = web.call(url, "RunQuery", web.framed(statement), content_type=kind).frames
    assert (RunQueryResponse.FromString(rows).rows[0].values[0].integer, end) == (7, (2, b"{}"))


def test_an_error_has_its_status_and_its_reason(url):
    assert {reason.status.lower() for reason in Reason} <= messages.STATUSES.keys()
    missing = web.call(url, "GetNote", {"ref": "Fyn"})
    assert (missing.status, missing.reason) == (404, "NOTE_NOT_FOUND")
    stale = web.call(url, "WriteNote", {"path": "Ærø.md", "content": "", "etag": "old"})
    assert (stale.status, stale.json["code"], stale.reason) == (409, "aborted", "STALE_ETAG")
    assert web.call(url, "RunQuery", {"statement": "RETURN x"}).status == 400
    request = web.framed(b'{"statement": "RETURN x"}')
    stream = web.call(url, "RunQuery", request, content_type="application/connect+json")
    ((flags, end),) = stream.frames
    assert (stream.status, flags, json.loads(end)["error"]["code"]) == (200, 2, "invalid_argument")


@pytest.mark.parametrize(
    ("name", "body", "headers", "status", "words"),
    [
        ("GetNote", b"{", {}, 400, "not the JSON of a GetNoteRequest"),
        ("GetNote", b"[]", {}, 400, "JSON"),
        ("GetNote", b"\xff\xfe\xff", {}, 400, "JSON"),
        ("GetNote", b"[" * 100_000, {}, 400, "JSON"),
        ("GetNote", b'{"reff": "a"}', {}, 400, "reff"),
        ("GetNote", b'{"ref": 5}', {}, 400, "ref"),
        ("GetNote", b'{"ref": "\\ud800"}', {}, 400, "JSON"),
        ("GetNote", b'{"asOf": 5}', {}, 400, "JSON"),
        ("GetNote", b'{"asOf": {"time": 5}}', {}, 400, "JSON"),
        ("GetNote", b'{"maxBacklinks": 1e999}', {}, 400, "JSON"),
        ("ImportBatch", b'{"files": [{"path": "a.md", "data": "# Text!"}]}', {}, 400, "JSON"),
        ("GetNote", b"\xff", {"content_type": "application/proto"}, 400, "cannot be decoded"),
        ("GetNote", b"{}", {"content_type": "text/plain"}, 415, "application/json"),
        ("GetNote", b"{}", {"content_encoding": "gzip"}, 501, "compressed"),
        ("GetNote", b"{}", {"connect_timeout_ms": "soon"}, 400, "connect-timeout-ms"),
        ("GetNote", b"{}", {"notelith_actor": "%ff"}, 400, "notelith-actor"),
        ("GetNote", b"{}", {"notelith_actor": b"\xff"}, 400, "notelith-actor"),
        ("GetNote", b"{}", {"notelith_consistency": "999999"}, 400, "revision 999999"),
        ("GetNote", b"", {"content_length": str(65 << 20)}, 400, "message_bytes"),
        ("Watch", b"{}", {"content_type": "application/connect+json"}, 200, "its length"),
        ("ImportNotes", b"{}", {}, 501, "call ImportBatch"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_what_is_wrong(url, name, body, headers, status, words):
    reply = web.call(url, name, body, **headers)
    assert reply.status == status
    assert words.encode() in reply.body


@pytest.mark.parametrize("header", ["Zoë à 李".encode(), "Zo%C3%AB %C3%A0 %E6%9D%8E"])
def test_an_actor_is_utf8_whether_raw_or_percent_encoded(tmp_path, header):
    with Server(tmp_path / "store", options=HTTP) as on:
        web.call(on.url, "WriteNote", {"path": "a.md", "content": "."}, notelith_actor=header)
        (version,) = web.call(on.url, "ListVersions", {"ref": "a"}).json["versions"]
    assert version["actor"] == "Zoë à 李"


def test_a_body_of_unknown_length_is_cut_off_at_the_limit(url):
    chunks = (b" " * (1 << 20) for _ in range(1 + (limits.ALL["message_bytes"] >> 20)))
    with closing(web.connection_to(url)) as connection:
        headers = {"content-type": "application/json"}
        connection.request("POST", web.path_of("GetStatus"), chunks, headers)
        assert b"message_bytes" in connection.getresponse().read()


def test_only_a_read_may_be_a_get(url):
    message = quote('{"ref": "Ærø"}')
    reply = web.request(url, f"{web.path_of('DeleteNote')}?message={message}")
    assert (reply.status, reply.headers["allow"]) == (405, "POST")
    assert web.request(url, "/notelith.v1.NoteService/Nothing").status == 404


def test_a_caller_over_http_is_never_the_owner(url):
    reply = web.call(url, "QueryNotes", {"pack": "minimal"}, x_forwarded_for="127.0.0.1")
    assert (reply.status, reply.reason) == (403, "PERMISSION_DENIED")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1"}, 200),
        ({"host": "[::1]"}, 200),
        ({"host": "notes.example", "origin": "https://notes.example"}, 200),
        ({"origin": "https://app.example", "sec_fetch_site": "cross-site"}, 200),
        ({"host": "rebound.example:80", "origin": "http://rebound.example:80"}, 403),
        ({"host": "localhost.evil.example"}, 403),
        ({"host": "127.0.0.1.evil.example"}, 403),
        ({"origin": "https://evil.example"}, 403),
        ({"origin": "http://app.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec_fetch_site": "cross-site"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused_unless_it_is_named(url, headers, status):
    reply = web.call(url, "GetStatus", **headers)
    assert reply.status == status
    shared = headers.get("origin") if status == 200 else None
    assert reply.headers.get("access-control-allow-origin") == shared


def test_an_allowed_page_passes_its_preflight(url):
    asked = {"origin": "https://app.example", "access_control_request_headers": "authorization"}
    reply = web.request(url, web.path_of("GetNote"), "OPTIONS", **asked)
    assert (reply.status, reply.headers["access-control-allow-headers"]) == (200, "authorization")
    assert web.request(url, "/", host="rebound.example").status == 403


@pytest.mark.parametrize(
    "options",
    [[*HTTP, "--allow-origin", bad] for bad in ("*", "app.example", "https://a.example/page")]
    + [[*HTTP, "--allow-host", "*"], ["--allow-host", "a.example"]],
)
def test_a_name_that_could_never_match_is_refused(tmp_path, options):
    with pytest.raises(ServerFailed, match="--allow-"):
        Server(tmp_path / "store", options=options)


def test_the_openapi_description_is_valid_and_true(url):
    described = web.request(url, "/openapi.json").json
    validate(described)
    unary = {web.path_of(name) for name, rpc in web.RPCS.items() if not rpc.client_streaming}
    assert described["paths"].keys() == unary
    assert (
        "survives moves"
        in described["components"]["schemas"]["Note"]["properties"]["id"]["description"]
    )
    for name, schema in described["components"]["schemas"].items():
        schema["additionalProperties"] = False
        assert name.isidentifier()
    statement = {"statement": "MATCH (n) RETURN n, n.tasks, 0.0 / 0.0"}
    for name, fields in {"GetNote": {"ref": "Ærø"}, "GetStatus": {}, "RunQuery": statement}.items():
        root = described | {"$ref": f"#/components/schemas/{name}Response"}
        OAS31Validator(root).validate(web.call(url, name, fields).json)


def test_a_call_stops_at_its_deadline_or_when_its_caller_leaves(tmp_path):
    metrics = f"127.0.0.1:{free_port()}"
    with Server(tmp_path / "store", options=[*HTTP, "--metrics", metrics]) as server:
        late = web.call(server.url, "RunQuery", {"statement": ENDLESS}, connect_timeout_ms="300")
        assert (late.status, late.reason) == (504, "DEADLINE_EXCEEDED")
        with closing(web.connection_to(server.url)) as connection:
            with web.begin(connection, "Watch") as changes:
                assert "revision" not in json.loads(changes.readline())
                web.call(server.url, "WriteNote", {"path": "a.md", "content": "." * 100_000})
                assert json.loads(changes.readline())["change"]["versions"][0]["path"] == "a.md"
            assert metric(metrics, "open_streams") == 1
        assert web.call(server.url, "GetNote", {"ref": "a"}).status == 200
        eventually(lambda: not any(metric(metrics, n) for n in ("calls_in_progress", "held_bytes")))
        assert metric(metrics, 'calls_total{code="OK",method="GetNote"}') == 1
    assert server.log == ""


def test_a_stopping_server_finishes_its_writes_and_ends_its_streams(tmp_path):
    metrics = f"127.0.0.1:{free_port()}"
    with (
        Server(tmp_path / "store", options=[*HTTP, "--metrics", metrics]) as server,
        closing(web.connection_to(server.url)) as watching,
        closing(web.connection_to(server.url)) as writing,
        web.begin(watching, "Watch") as changes,
    ):
        changes.readline()
        with paused(*server.children("writer")):
            headers = {"content-type": "application/json"}
            writing.request(
                "POST", web.path_of("WriteNote"), '{"path": "a.md", "data": ""}', headers
            )
            eventually(lambda: metric(metrics, "calls_in_progress") == 2)
            server.process.send_signal(signal.SIGTERM)
            last = json.loads(changes.read().splitlines()[-1])
            assert last["error"]["message"] == "the server is stopping"
        assert json.load(writing.getresponse())["revision"] == "1"
        assert server.wait() == 0


def test_it_has_the_tls_of_grpc(tmp_path):
    files = make_certificates(tmp_path)
    options = [*HTTP, "--tls-cert", files.server_cert, "--tls-key", files.server_key]
    options += ["--tls-client-ca", files.ca]
    with Server(tmp_path / "store", workers=2, options=options) as server:
        context = ssl.create_default_context(cafile=files.ca)
        with pytest.raises((OSError, HTTPException)):
            web.call(server.url, "GetStatus", context=context)
        context.load_cert_chain(files.client_cert, files.client_key)
        assert {web.call(server.url, "GetStatus", context=context).status for _ in range(8)} == {
            200
        }


@needs_explorer
def test_only_the_explorers_own_files_are_served(url):
    page = web.request(url, "/")
    assert b"<title>Notelith" in page.body
    assert "script-src 'self';" in page.headers["content-security-policy"]
    for path in ("/../explorer.py", "/%2e%2e/explorer.py", "//etc/passwd", "/a%00", "/."):
        assert web.request(url, path).status == 404


def explore(cleanup, *words):
    command = [sys.executable, "-m", "notelith.cli", "explore", "--listen", ":0", "--json"]
    process = subprocess.Popen([*command, *map(str, words)], stdout=subprocess.PIPE)
    cleanup.enter_context(process)
    cleanup.callback(process.terminate)
    return process, *json.loads(process.stdout.readline())["url"].partition("#")[::2]


@needs_explorer
def test_explore_beside_a_server_passes_calls_on_as_a_stranger(tmp_path, cleanup):
    server = cleanup.enter_context(Server(tmp_path / "store"))
    process, url, _ = explore(cleanup, "--store", server.store)
    web.call(url, "WriteNote", {"path": "a.md", "content": "."}, notelith_actor="Zoë".encode())
    assert web.call(url, "ListVersions", {"ref": "a"}).json["versions"][0]["actor"] == "Zoë"
    assert web.call(url, "RunQuery", {"statement": "MATCH (n) RETURN n"}).json["rows"]
    assert web.call(url, "GetNote", {"ref": "b"}).reason == "NOTE_NOT_FOUND"
    assert web.call(url, "QueryNotes", {"pack": "minimal"}).status == 403
    with closing(RemoteCaller(server.socket, "")) as owner:
        secret = Api(owner).CreateToken(token={"name": "t", "role": 1}).secret
    assert web.call(url, "GetStatus").status == 401
    assert web.call(url, "GetStatus", authorization=f"Bearer {secret}").status == 200
    process.terminate()
    assert process.wait() == 0


@needs_explorer
def test_explore_gives_a_second_folder_a_source_of_its_own(tmp_path, cleanup):
    for name in ("work", "home"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.md").write_text(name)
    for name, fragment in [("work", ""), ("home", "/?source=home"), ("home", "/?source=home")]:
        process, url, shown = explore(cleanup, tmp_path / name, "--store", tmp_path / "store")
        assert shown == fragment
        source = fragment.rpartition("=")[2]
        web.call(url, "EditNote", {"source": source, "ref": name, "edits": [{"append": "more"}]})
        process.terminate()
        assert process.wait() == 0
    texts = {file.name: file.read_text().split() for file in tmp_path.glob("[wh]*/*.md")}
    assert texts == {"work.md": ["work", "more"], "home.md": ["home", "more", "more"]}


def test_explore_says_what_to_install_if_it_was_not_built(monkeypatch, tmp_path, capsys):
    from notelith.cli.main import main

    monkeypatch.setattr(explorer, "FOLDER", tmp_path)
    assert main(["explore", "--store", str(tmp_path / "store")]) == 1
    assert "install Node.js" in capsys.readouterr().err
