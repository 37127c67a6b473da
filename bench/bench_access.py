"""A Get with a token, in turns with the same Get from a server whose store has no tokens."""

import shutil
from contextlib import closing
from functools import partial

import grpc
import pytest

from bench.driving import beside, each, notelith, stub
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse
from support.servers import Server

CALLS = 8_000


@pytest.fixture
def closed_server(store, workspace):
    with Server(shutil.copytree(store, workspace / "closed")) as server:
        yield server


def race(benchmark, closed_server, channel, corpus, rounds, *scope):
    store = closed_server.store
    secret = notelith("token", "create", "bench", "--role=read", *scope, "--store", store)["secret"]
    requests = [GetNoteRequest(ref=corpus.title(number)) for number in corpus.sample(4_000)]
    with closing(grpc.insecure_channel(closed_server.address)) as closed:
        get = stub(closed, "GetNote", GetNoteResponse)
        with pytest.raises(grpc.RpcError, match="needs a token"):
            get(requests[0])
        checked = each(partial(get, metadata=[("authorization", f"Bearer {secret}")]), requests)
        plain = each(stub(channel, "GetNote", GetNoteResponse), requests)
        shown, wanted = checked(), plain()
        # Making the token took one.
        wanted.revision += 1
        assert shown == wanted
        beside(benchmark, checked, plain, rounds(CALLS))


def test_get_with_a_token(benchmark, closed_server, channel, corpus, rounds):
    race(benchmark, closed_server, channel, corpus, rounds)


def test_get_with_a_limited_token(benchmark, closed_server, channel, corpus, rounds):
    """Besides the check, the note and each of its links' targets are screened."""
    race(benchmark, closed_server, channel, corpus, rounds, "--sources=main", "--lanes=owner")
