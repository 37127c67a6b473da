"""Three hops both ways, uncapped, in process. Notelith returns the ids; the peers only count."""

from contextlib import closing
from functools import partial
from statistics import median

import pytest

from bench.driving import seconds
from bench.peers import sqlite
from bench.peers.ladybug import Ladybug
from notelith.core.calls import Call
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


@pytest.fixture
def race(benchmark, expected, reach, rounds):
    """Each side takes all the starts in its turn, so that neither runs on the other's caches."""

    def timed(count_reach):
        ours, theirs = [], []

        def turn():
            for walk, times in ((reach, ours), (count_reach, theirs)):
                times += [seconds(partial(walk, start)) for start in expected]

        benchmark.pedantic(turn, rounds=rounds(5))
        benchmark.extra_info.update(
            seconds=median(ours),
            yardstick=median(theirs),
            median_nodes=median(map(len, expected.values())),
        )

    return timed


def test_three_hops_sqlite(race, expected, vault, rows, workspace):
    with closing(sqlite.load(workspace / "notes.db", vault, rows)) as database:
        database.execute("ANALYZE")
        assert {start: sqlite.reach(database, start, DEPTH) for start in expected} == expected
        race(lambda start: sqlite.count_reach(database, start, DEPTH))


def test_three_hops_ladybug(race, expected, rows, workspace):
    with closing(Ladybug(workspace, rows, DEPTH)) as graph:
        assert {start: graph.reach(start) for start in expected} == expected
        race(graph.count_reach)
