"""Three hops both ways, uncapped, in process. Notelith returns the ids; the peers only count."""

from contextlib import closing

import pytest

from bench.driving import each
from bench.peers import sqlite
from bench.peers.ladybug import Ladybug
from notelith.model.calls import Call
from notelith.store.environment import Store

DEPTH = 3
STARTS = 40


@pytest.fixture(scope="module")
def reach(store):
    def reach(number):
        with opened.read(Call()) as snapshot:
            return memoryview(snapshot.graph.reach(number + 1, DEPTH, (None, None))).cast("I")

    with closing(Store(store)) as opened:
        yield reach


@pytest.fixture(scope="module")
def expected(corpus, reach):
    return {start: {id - 1 for id in reach(start)} for start in corpus.sample(STARTS)}


def test_three_hops(benchmark, expected, reach, rounds):
    benchmark.pedantic(each(reach, expected), rounds=STARTS * rounds(20))
    sizes = sorted(map(len, expected.values()))
    assert sizes == sorted(len(reach(start)) for start in expected)
    benchmark.extra_info.update(median_nodes=sizes[len(sizes) // 2])


def test_three_hops_sqlite(benchmark, expected, vault, rows, workspace, rounds):
    with closing(sqlite.load(workspace / "notes.db", vault, rows)) as database:
        database.execute("ANALYZE")
        assert {start: sqlite.reach(database, start, DEPTH) for start in expected} == expected
        count = each(lambda start: sqlite.count_reach(database, start, DEPTH), expected)
        benchmark.pedantic(count, rounds=STARTS * rounds(2))


def test_three_hops_ladybug(benchmark, expected, rows, workspace, rounds):
    with closing(Ladybug(workspace, rows, DEPTH)) as graph:
        assert {start: graph.reach(start) for start in expected} == expected
        benchmark.pedantic(each(graph.count_reach, expected), rounds=STARTS * rounds(2))
