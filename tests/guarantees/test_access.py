"""Tokens, roles and TLS, on a real server."""

import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from notelith.core.errors import NotelithError
from notelith.embedded import EmbeddedCaller
from notelith.engine import access
from notelith.engine.methods import Kind
from notelith.registry import METHODS, NEEDS
from notelith.rpc import descriptors as catalog
from notelith.rpc.client import RemoteCaller
from notelith.rpc.tls import Tls
from notelith.v1.note_service_pb2 import File, ImportNotesRequest
from support import web
from support.api import Api, refused
from support.certificates import make_certificates
from support.servers import Server, ServerFailed

RPCS = [method for service in catalog.services() for method in service.methods]
DENIED, UNKNOWN = grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNAUTHENTICATED


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("closed") / "store", workers=2, options=["--http", ":0"]
    ) as running:
        yield running
    assert running.log == ""


@pytest.fixture(scope="module")
def owner(server):
    with closing(RemoteCaller(server.socket, "")) as caller:
        Api(caller).CreateToken(token={"name": "first", "role": "ROLE_READ"})
        yield Api(caller)


@pytest.fixture
def connect(server):
    with ExitStack() as stack:
        yield lambda *rest, address=server.address: Api(
            stack.enter_context(closing(RemoteCaller(address, "ada", *rest)))
        )


def secret(owner, name, role="ROLE_WRITE", **more):
    return owner.CreateToken(token={"name": name, "role": role, **more}).secret


def codes(address, paths, header=None):
    """How an empty request to each path ends. On the wire every kind of call is a stream."""
    found = {}
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        for name, path in paths.items():
            metadata = [("authorization", header)] if header else []
            call = channel.stream_stream(path)(iter([b""]), metadata=metadata)
            try:
                next(call, None)
                found[name] = grpc.StatusCode.OK
            except grpc.RpcError as error:
                found[name] = error.code()
            call.cancel()
    return found


PATHS = {rpc.name: f"/{rpc.containing_service.full_name}/{rpc.name}" for rpc in RPCS}


def test_no_call_is_open_by_omission(server, owner):
    assert sorted(NEEDS) == sorted(PATHS)
    paths = PATHS | {
        version: f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        for version in ("v1", "v1alpha")
    }
    real, revoked = secret(owner, "real", "ROLE_ADMIN"), secret(owner, "revoked", "ROLE_ADMIN")
    owner.RevokeToken(name="revoked")
    altered = real[:-1] + "01"[real.endswith("0")]
    for header in [None, "None", "Bearer ", real, f"Bearer {altered}", f"Bearer {revoked}"]:
        assert set(codes(server.address, paths, header).values()) == {UNKNOWN}, header
    assert {UNKNOWN, DENIED}.isdisjoint(codes(server.address, paths, f"bearer {real}").values())

    def statuses(header):
        found = {}
        for name in (rpc.name for rpc in RPCS if not rpc.client_streaming):
            with closing(web.connection_to(server.url)) as connection:
                found[name] = web.begin(connection, name, authorization=header).status
        return found

    for header in [None, "None", "Bearer ", real, f"Bearer {altered}", f"Bearer {revoked}"]:
        assert set(statuses(header).values()) == {401}, header
    assert {401, 403}.isdisjoint(statuses(f"bearer {real}").values())
    reader = statuses(f"Bearer {secret(owner, 'web', 'ROLE_READ')}")
    assert all((status == 403) == (NEEDS[rpc].role > access.READ) for rpc, status in reader.items())
    assert web.request(server.url, web.path_of("GetStatus")).status == 401
    assert {web.call(server.url, rpc.name).status for rpc in RPCS if rpc.client_streaming} == {501}


def test_a_caller_learns_its_own_rights(owner, connect):
    token = connect(secret(owner, "curious", "ROLE_READ", lanes=["shared"])).GetCaller().token
    assert (token.name, token.role, token.lanes) == ("curious", access.READ, ["shared"])
    assert not owner.GetCaller().HasField("token")


def test_health_needs_no_token(server, owner):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING


def test_a_role_allows_no_more_than_it_says(server, owner):
    def allowed(name, role, **scope):
        found = codes(server.address, PATHS, f"Bearer {secret(owner, name, role, **scope)}")
        return {rpc for rpc, code in found.items() if code is not DENIED}

    reading, writing = allowed("r", "ROLE_READ"), allowed("w", "ROLE_WRITE")
    assert reading == {rpc for rpc, (role, _) in NEEDS.items() if role == access.READ}
    assert not [rpc for rpc in reading if METHODS[rpc].kind in (Kind.WRITE, Kind.SCRIPT)]
    assert reading | {"WriteNote", "ImportNotes", "Remember"} < writing
    assert writing.isdisjoint({"PurgeNote", "Forget", "UsePack", "DeleteSource", "CreateToken"})
    for name, scope in {"s": {"sources": ["main"]}, "l": {"lanes": ["owner"]}}.items():
        limited = allowed(name, "ROLE_ADMIN", **scope)
        assert limited.isdisjoint({"CreateToken", "CheckStore", "UpdateRetention", "InstallPack"})
        assert ("PurgeNote" in limited) == ("sources" in scope)


def test_an_admin_of_one_source_changes_no_other(owner, connect):
    admin = connect(secret(owner, "local", "ROLE_ADMIN", sources=["own"]))
    admin.UsePack(source="own", name="minimal")
    for attempt in [
        lambda: admin.UsePack(name="minimal"),
        lambda: admin.UsePack(source="other", name="minimal"),
        lambda: admin.CreateSource(source={"name": "other"}),
        lambda: admin.DeleteSource(name="main"),
        lambda: admin.UpdateSchemaMode(source="other", mode="SCHEMA_MODE_OFF"),
    ]:
        with refused("PERMISSION_DENIED"):
            attempt()


def test_a_revoked_token_stops_at_once(owner, connect):
    api = connect(secret(owner, "leaver"))
    changes = api.Watch()
    next(changes)

    def batches():
        yield ImportNotesRequest(files=[File(path="Before.md")]).SerializeToString()
        next(change for change in owner.Watch(after_revision=start) if change.HasField("change"))
        owner.RevokeToken(name="leaver")
        yield ImportNotesRequest(files=[File(path="After.md")]).SerializeToString()

    start = owner.GetStatus().revision
    for attempt in (
        lambda: [*api.caller.import_batches(batches())],
        lambda: [*changes],
        api.GetStatus,
    ):
        with refused("UNAUTHENTICATED", "leaver has been revoked"):
            attempt()
    assert owner.found(pattern="Before") and not owner.found(pattern="After")
    assert connect(secret(owner, "leaver")).GetStatus().revision


def test_a_token_expires(owner, connect):
    end = datetime.now(UTC) + timedelta(seconds=2)
    api = connect(secret(owner, "brief", expire_time=end))
    time.sleep(max((end - datetime.now(UTC)).total_seconds(), 0))
    with refused("UNAUTHENTICATED", "expired"):
        api.GetStatus()


def test_no_secret_is_stored(server, owner, connect):
    shown = secret(owner, "hashed")
    connect(shown).write("Signed.md", ".", request_id="one")
    assert owner.ListVersions(ref="Signed").versions[0].actor == "hashed:ada"
    files = list(server.store.rglob("*.mdb"))
    assert files and not any(shown[-40:].encode() in file.read_bytes() for file in files)
    assert shown[-40:] not in str(owner.ListTokens())


def test_a_store_stays_closed_when_its_last_token_is_revoked(served_api):
    admin = Api(served_api.caller.on_behalf_of(secret(served_api, "only", "ROLE_ADMIN")))
    admin.RevokeToken(name="only")
    with refused("UNAUTHENTICATED", "needs a token"):
        served_api.GetStatus()


@pytest.mark.parametrize(
    ("token", "reason", "word"),
    [
        ({"name": "a b", "role": "ROLE_READ"}, "INVALID_ARGUMENT", "name"),
        ({"name": "x"}, "INVALID_ARGUMENT", "role"),
        ({"name": "x", "role": "ROLE_READ", "sources": [""]}, "INVALID_ARGUMENT", "sources"),
        ({"name": "x", "role": "ROLE_READ", "lanes": [""]}, "INVALID_ARGUMENT", "lanes"),
        ({"name": "x", "role": "ROLE_READ", "expire_time": {}}, "INVALID_ARGUMENT", "past"),
        ({"name": "first", "role": "ROLE_READ"}, "TOKEN_EXISTS", "first"),
    ],
)
def test_a_bad_token_is_not_made(owner, token, reason, word):
    with refused(reason, word):
        owner.CreateToken(token=token)


def test_no_remote_caller_chooses_a_path_or_a_model(owner, connect, tmp_path):
    admin = connect(secret(owner, "remote", "ROLE_ADMIN"))
    head = "api_version: gbrain-schema-pack-v1\nversion: 1.0.0\n"
    (on_disk := tmp_path / "disk.yaml").write_text(f"{head}name: disk\n")
    child = {"name": str(tmp_path / "child.yaml"), "content": f"{head}name: child\nextends: disk\n"}
    for attempt in [
        lambda: admin.QueryNotes(pack=str(on_disk)),
        lambda: admin.UsePack(name=str(on_disk)),
        lambda: admin.GetPack(name=str(on_disk)),
        lambda: admin.UsePack(files={"files": [child]}),
        lambda: admin.ConfigureSearch(embedding_model=str(tmp_path)),
        lambda: admin.write("../../Outside.md", "."),
        lambda: admin.write(str(tmp_path / "Outside.md"), "."),
    ]:
        with pytest.raises(NotelithError) as caught:
            attempt()
        assert caught.value.reason.name != "INTERNAL"
    fields = {field.name for rpc in RPCS for field in rpc.input_type.fields}
    assert not [name for name in fields if any(w in name for w in ("url", "endpoint", "host"))]


def test_tls_and_mutual_tls(tmp_path, connect):
    ours, theirs = make_certificates(tmp_path / "ours"), make_certificates(tmp_path / "theirs")
    options = ["--tls-cert", ours.server_cert, "--tls-key", ours.server_key]
    trusting = Tls(authority=ours.ca)
    with Server(tmp_path / "store", options=options, workers=2) as server:
        for _ in range(4):
            assert connect(None, trusting, address=server.address).write("A.md").revision == 1
        with refused("UNAVAILABLE", "no trusted authority"):
            connect(None, Tls(authority=theirs.ca), address=server.address).GetStatus()
        with refused("UNAVAILABLE"):
            connect(address=server.address).GetStatus()
    with Server(tmp_path / "store", options=[*options, "--tls-client-ca", ours.ca]) as server:
        known = Tls(ours.client_cert, ours.client_key, ours.ca)
        assert connect(None, known, address=server.address).GetStatus().revision == 1
        for stranger in (trusting, Tls(theirs.client_cert, theirs.client_key, ours.ca)):
            with refused("UNAVAILABLE"):
                connect(None, stranger, address=server.address).GetStatus()
    with pytest.raises(ServerFailed, match="is not the key of"):
        Server(tmp_path / "store", options=[*options[:3], theirs.server_key])


def test_a_server_is_not_exposed_by_accident(tmp_path):
    files = make_certificates(tmp_path)
    tls = ["--tls-cert", files.server_cert, "--tls-key", files.server_key]
    with pytest.raises(ServerFailed, match=r"needs TLS .* and a token"):
        Server(tmp_path / "store", "0.0.0.0:0")
    with pytest.raises(ServerFailed, match="needs a token"):
        Server(tmp_path / "store", "0.0.0.0:0", options=tls)
    with pytest.raises(ServerFailed, match=r"0\.0\.0\.0.* needs TLS"):
        Server(tmp_path / "store", options=["--http", "0.0.0.0:0"])
    with closing(EmbeddedCaller(tmp_path / "store", "")) as caller:
        secret(Api(caller), "one")
    with pytest.raises(ServerFailed, match="needs TLS"):
        Server(tmp_path / "store", "0.0.0.0:0")
    for options in (tls, ["--insecure"]):
        with Server(tmp_path / "store", "0.0.0.0:0", options=options) as server:
            assert server.address.startswith("0.0.0.0:")
    with refused("INVALID_ARGUMENT", "only with --tls"):
        RemoteCaller("notes.invalid:17461", "", "secret")


def test_the_command_line_makes_and_shows_tokens(server, owner, tmp_path, monkeypatch):
    def run(*words):
        command = [sys.executable, "-m", "notelith.cli", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    made = run("--store", server.store, "token", "create", "cli", "--role=read", "--source=main")
    assert run("--server", server.address, "status").returncode == 1
    monkeypatch.setenv("NOTELITH_TOKEN", made.stdout)
    assert run("--server", server.address, "status").returncode == 0
    assert "needs the role admin" in run("--server", server.address, "token", "list").stderr
    (file := tmp_path / "token").write_text(made.stdout)
    assert "needs the role" in run("--store", server.store, "--token-file", file, "check").stderr
    assert run("--store", server.store, "token", "revoke", "cli").returncode == 0
    (line,) = (
        x for x in run("--store", server.store, "token", "list").stdout.splitlines() if "cli " in x
    )
    assert line.split()[:6] == ["cli", "read", "main", "all", "lanes", "revoked"]
