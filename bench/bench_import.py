"""Each Notelith figure is the whole `notelith import` command, start-up included."""

import time
from contextlib import closing

import pytest

from bench.driving import fresh_folders, in_turns, notelith, seconds, sizes
from bench.peers import basic_memory as peer
from bench.peers import sqlite
from support.servers import Server


def assert_whole(rows, *where):
    checked = notelith("check", *where)
    assert (checked["note_count"], checked["edge_count"]) == (len(rows.notes), len(rows.edges))


@pytest.fixture
def against_sqlite(benchmark, vault, rows, workspace, rounds):
    def load(folder):
        start = time.perf_counter()
        with closing(sqlite.load(folder / "notes.db", vault, rows)) as database:
            stored = database.execute("SELECT max(rowid) FROM edges").fetchone()[0]
        assert stored == len(rows.edges)
        return time.perf_counter() - start

    return lambda timed: in_turns(benchmark, fresh_folders(workspace), timed, load, rounds(5))


def test_import_embedded(benchmark, against_sqlite, vault, rows):
    def load(store):
        took = seconds(lambda: notelith("import", vault, "--store", store))
        if not benchmark.extra_info:
            benchmark.extra_info.update(sizes(store, vault))
            assert_whole(rows, "--store", store)
        return took

    against_sqlite(load)


def test_import_over_grpc(benchmark, against_sqlite, vault, rows):
    def load(store):
        with Server(store) as server:
            took = seconds(lambda: notelith("import", vault, "--server", server.address))
            if not benchmark.extra_info:
                benchmark.extra_info.update(notes=len(rows.notes))
                assert_whole(rows, "--server", server.address)
        return took

    against_sqlite(load)


def test_import_basic_memory(benchmark, basic_memory, hundred_notes, workspace):
    corpus, folder = hundred_notes
    seconds, resolved = benchmark.pedantic(peer.time_import, (basic_memory, folder, workspace))
    assert resolved == len(sqlite.Rows(corpus).edges)
    benchmark.extra_info.update(seconds=seconds, notes=corpus.count)


def test_import_real_vaults(benchmark, real_vaults, workspace, rounds):
    folders = fresh_folders(workspace)
    reply = benchmark.pedantic(
        lambda store: notelith("import", real_vaults, "--store", store),
        setup=lambda: ((next(folders),), {}),
        rounds=rounds(5),
    )
    assert reply["created"] == len(list(real_vaults.rglob("*.md")))
    benchmark.extra_info.update(notes=reply["created"])
