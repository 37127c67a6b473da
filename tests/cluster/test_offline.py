"""A node that cannot reach its database."""

from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from notelith.core.errors import NotelithError
from notelith.rpc.client import RemoteCaller
from support.api import Api, refused
from support.postgres import Postgres
from support.servers import ServerFailed, eventually, free_port, paused

_SHORT = "--max-offline-time", "3s"


def is_serving(node):
    with grpc.insecure_channel(node.server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    return reply.status == health_pb2.HealthCheckResponse.SERVING


def ready_page(port):
    try:
        page = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/ready")
    except HTTPError as refusal:
        page = refusal
    with page:
        return page.read().decode().strip()


def outcome(api):
    try:
        api.GetStatus()
    except NotelithError as error:
        return error.reason.name
    return "OK"


def owner_of(node, closes, **options):
    return Api(closes(RemoteCaller(node.server.socket, "owner", **options)))


def new_token(owner, name):
    return owner.CreateToken(token={"name": name, "role": "ROLE_READ"}).secret


def test_a_node_without_its_log_stops_honouring_tokens(postgres, served, closes):
    url, metrics = postgres.new_database("UTF8"), free_port()
    postgres.query(f"CREATE ROLE {(role := f'r{metrics}')} LOGIN SUPERUSER")
    options = *_SHORT, "--workers", 2, "--metrics", f":{metrics}"
    node = served("node", url.replace("notes@", f"{role}@"), *options)
    owner, elsewhere = owner_of(node, closes), owner_of(served("other", url), closes)
    owner.write("a.md", "text")
    kept, revoked = (node.at(None, new_token(owner, name)) for name in ("kept", "revoked"))
    eventually(lambda: outcome(revoked) == "OK")
    watch = revoked.Watch()
    next(watch)

    postgres.query(f"ALTER ROLE {role} NOLOGIN")
    postgres.query(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{role}'"
    )
    elsewhere.RevokeToken(name="revoked")
    with refused("UNAVAILABLE", "--max-offline-time", "revocation"):
        list(watch)
    assert (outcome(kept), outcome(revoked)) == ("UNAVAILABLE", "UNAVAILABLE")
    assert outcome(node) == "UNAUTHENTICATED"
    eventually(lambda: ready_page(metrics) == "offline")
    assert not is_serving(node)
    assert owner.files() == {"a.md": b"text"}

    postgres.query(f"ALTER ROLE {role} LOGIN")
    eventually(lambda: outcome(kept) == "OK")
    eventually(lambda: outcome(revoked) == "UNAUTHENTICATED")
    eventually(lambda: ready_page(metrics) == "ready" and is_serving(node))


def test_a_node_whose_writer_hangs_stops_honouring_tokens(served, url, closes):
    node = served("node", url, *_SHORT)
    reader = node.at(None, new_token(owner_of(node, closes), "reader"))
    with paused(*node.server.children("writer")):
        eventually(lambda: outcome(reader) == "UNAVAILABLE" and not is_serving(node))
    eventually(lambda: outcome(reader) == "OK")


def test_a_restart_neither_renews_nor_ends_the_time(served, closes):
    with Postgres("fsync=off") as database:
        url = database.url
        without_tokens = served("open", database.new_url(), *_SHORT)
        node = served("node", url, *_SHORT)
        secret = new_token(owner_of(node, closes), "reader")
    eventually(lambda: outcome(node.at(None, secret)) == "UNAVAILABLE")
    # Any token tells that its time is up, and yet it refuses nobody else.
    eventually(lambda: outcome(without_tokens.at(None, secret)) == "UNAVAILABLE")
    assert (outcome(without_tokens), is_serving(without_tokens)) == ("OK", True)

    for options, expected in ((_SHORT, "UNAVAILABLE"), ((), "OK")):
        node.close()
        node = served("node", url, *options)
        assert outcome(node.at(None, secret)) == expected
        assert is_serving(node) == (expected == "OK")


def test_a_node_that_is_served_without_its_log_is_offline(served, url, closes):
    node = served("node", url, *_SHORT)
    secret = new_token(owner_of(node, closes), "reader")
    node.close()
    node = served("node", "", *_SHORT)
    eventually(lambda: outcome(node.at(None, secret)) == "UNAVAILABLE" and not is_serving(node))
    with refused("UNAVAILABLE", "without --log"):
        owner_of(node, closes, consistency="newest").GetStatus()


def test_a_time_that_an_idle_node_could_not_keep_is_refused(served, url):
    with pytest.raises(ServerFailed, match="must be at least 3 seconds"):
        served("node", url, "--max-offline-time", "1s")
