"""Reads over gRPC from a Python client, each in turns with an empty RPC on the same server."""

import subprocess
import sys

import notelith
import notelith_client
from bench.driving import NOTELITH, beside, each, empty_rpc, p99, seconds, stub
from notelith.v1.graph_service_pb2 import (
    QueryNotesRequest,
    QueryNotesResponse,
    TraverseRequest,
    TraverseResponse,
)
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse

CALLS = 4_000


def gets(channel, corpus):
    requests = [GetNoteRequest(ref=corpus.title(number)) for number in corpus.sample(CALLS)]
    return each(stub(channel, "GetNote", GetNoteResponse), requests)


def walks(channel, corpus, numbers, depth):
    requests = [TraverseRequest(ref=corpus.title(number), depth=depth) for number in numbers]
    return each(stub(channel, "Traverse", TraverseResponse), requests)


def test_get(benchmark, channel, corpus, rounds):
    get = gets(channel, corpus)
    note, reply = corpus.note(corpus.sample(CALLS)[0]), get()
    assert reply.note.content == note.text
    targets = [relation.target_note.title for relation in reply.parsed.relations]
    assert targets == [corpus.title(target) for _, target in note.links]
    beside(benchmark, get, empty_rpc(channel), rounds(CALLS))


def test_embedded_get(benchmark, store, server, corpus, rounds):
    titles = [*map(corpus.title, corpus.sample(CALLS))]
    with notelith.open(store) as embedded, notelith_client.connect(server.address) as remote:
        assert embedded.get(titles[0]).note.content == remote.get(titles[0]).note.content
        beside(benchmark, each(embedded.get, titles), each(remote.get, titles), rounds(CALLS))


def test_one_hop(benchmark, channel, corpus, rows, rounds):
    numbers = corpus.sample(CALLS)
    walk = walks(channel, corpus, numbers, 1)
    near = {end for edge in rows.edges if numbers[0] in edge[:2] for end in edge[:2]}
    assert {node.title for node in walk().nodes} == set(map(corpus.title, near - {numbers[0]}))
    beside(benchmark, walk, empty_rpc(channel), rounds(CALLS))


def test_three_hops_capped(benchmark, channel, corpus, rounds):
    walk = walks(channel, corpus, corpus.sample(CALLS), 3)
    assert max(len(walk().nodes) for _ in range(20)) == 1_000
    beside(benchmark, walk, empty_rpc(channel), rounds(CALLS))


def test_three_hops_capped_from_the_hub(benchmark, channel, corpus, rounds):
    walk = walks(channel, corpus, [corpus.hub], 3)
    assert sum(bool(node.title) for node in walk().nodes) == 1_000
    beside(benchmark, walk, empty_rpc(channel), rounds(CALLS))


def test_closure_query(benchmark, channel, rows, rounds):
    query = stub(channel, "QueryNotes", QueryNotesResponse)
    request = QueryNotesRequest(filter={"types": ["researcher"]})
    closure = {"researcher", "person", "engineer"}
    first = [path for _, path, _, type in rows.notes if type in closure][:100]
    assert [note.path for note in query(request).notes] == first
    beside(benchmark, lambda: query(request), empty_rpc(channel), rounds(CALLS))


def test_get_during_an_import(benchmark, server, channel, corpus, vault, rounds):
    get = gets(channel, corpus)
    idle = [seconds(get) for _ in range(max(rounds(20_000), 2))]
    command = [NOTELITH, "import", vault, "--server", server.address, "--source", "again"]

    def read_meanwhile():
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as importer:
            times = [seconds(get) for _ in iter(lambda: importer.poll() is None, False)]
        assert importer.returncode == 0
        return times

    busy = benchmark.pedantic(read_meanwhile)
    benchmark.extra_info.update(seconds=p99(busy), yardstick=p99(idle), reads=len(busy))


def test_get_from_the_shell(benchmark, store, corpus, rounds):
    def run(*command):
        return lambda: subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    get = run(NOTELITH, "get", corpus.title(7), "--store", store)
    assert get().decode() == corpus.note(7).text
    imports = run(sys.executable, "-c", "import grpc, lmdb, msgpack, google.protobuf")
    beside(benchmark, get, imports, rounds(30))
