"""Keyword search beside SQLite FTS5, which is asked only for row numbers."""

import random
import re
import time
from contextlib import closing

import pytest

from bench.driving import beside, each, empty_rpc, fresh_folders, in_turns, notelith, sizes, stub
from bench.peers import fts5
from notelith.embedded import EmbeddedCaller
from notelith.v1.search_service_pb2 import SearchRequest, SearchResponse

QUERIES = 1_000


@pytest.fixture(scope="module")
def queries(corpus):
    """Two of a note's different words, so common words are asked for more often than rare ones."""
    rng = random.Random(1)
    bodies = (corpus.note(number).text.split("\n\n")[1] for number in corpus.sample(QUERIES))
    return [" ".join(rng.sample(sorted(set(re.findall("[a-z]+", b.lower()))), 2)) for b in bodies]


def test_until_searchable(benchmark, vault, workspace, queries, rounds):
    def by_fts5(folder):
        start = time.perf_counter()
        with closing(fts5.load(folder / "words.db", vault)) as database:
            assert fts5.search(database, queries[0])
        return time.perf_counter() - start

    def by_notelith(store):
        start = time.perf_counter()
        notelith("import", vault, "--store", store)
        assert notelith("search", queries[0], "--store", store)["hits"]
        took = time.perf_counter() - start
        benchmark.extra_info.update(sizes(store, vault))
        return took

    in_turns(benchmark, fresh_folders(workspace), by_notelith, by_fts5, rounds(3))


def test_search_in_process(benchmark, own_store, vault, workspace, queries, rounds):
    with (
        closing(EmbeddedCaller(own_store, "bench")) as caller,
        closing(fts5.load(workspace / "words.db", vault)) as database,
    ):
        requests = [SearchRequest(query=query) for query in queries]
        ours = each(lambda request: caller.call("Search", request, SearchResponse), requests)
        theirs = each(lambda query: fts5.search(database, query), queries)
        assert len(ours().hits) == len(theirs()) == 10
        beside(benchmark, ours, theirs, rounds(QUERIES // 3))


def test_search_over_grpc(benchmark, channel, queries, rounds):
    requests = [SearchRequest(query=query) for query in queries]
    search = each(stub(channel, "Search", SearchResponse), requests)
    assert all(hit.snippet for hit in search().hits)
    beside(benchmark, search, empty_rpc(channel), rounds(4 * QUERIES))
