"""Small reads from the Go SDK, in turns with PostgreSQL's prepared reads on the same cores."""

import json
import subprocess
from statistics import median

import pytest

from bench.driving import notelith
from bench.peers import pgbench
from clients.drivers import CLIENTS, make, require
from support.postgres import Postgres

CALLERS = 64


@pytest.fixture(scope="module")
def database(corpus, rows):
    with Postgres("shared_buffers=1GB") as running:
        pgbench.load(running.url, corpus, rows.edges)
        yield running


@pytest.fixture
def seconds(pytestconfig):
    return 1 if pytestconfig.option.quick else 4


@pytest.fixture
def go_rate(server, corpus, seconds):
    """Reads a second, of any note by its title. The program checks each reply."""
    require("go")
    built = make("go", "load")
    assert built.returncode == 0, built.stdout
    # Until its indexer is idle, a server's reads have less of the machine.
    notelith("index", "--server", server.address)
    titles = "\n".join(map(corpus.title, range(corpus.count)))

    def rate(*options):
        command = [CLIENTS / "go/build/load", "-address", server.address, "-time", f"{seconds}s"]
        done = subprocess.run(
            [*command, *options], input=titles, text=True, stdout=subprocess.PIPE, check=True
        )
        return json.loads(done.stdout)["rate"]

    return rate


def race(benchmark, ours, theirs, rounds):
    rates = []
    benchmark.pedantic(lambda: rates.append((ours(), theirs())), rounds=rounds)
    own, other = map(median, zip(*rates, strict=True))
    benchmark.extra_info.update(seconds=1 / own, yardstick=1 / other)


@pytest.mark.parametrize("read", pgbench.READS)
def test_many_callers(benchmark, read, go_rate, database, corpus, seconds, rounds):
    race(
        benchmark,
        lambda: go_rate("-read", read, "-callers", str(CALLERS)),
        lambda: pgbench.rate(database.programs, database.url, read, corpus.count, CALLERS, seconds),
        rounds(3),
    )


def test_one_caller(benchmark, go_rate, rounds):
    alone = ("-callers", "1")
    race(benchmark, lambda: go_rate(*alone), lambda: go_rate(*alone, "-plain"), rounds(3))
