"""Each Notelith figure is the whole `notelith import` command, start-up included."""

from contextlib import ExitStack, closing

from bench.driving import fresh_folders, notelith, size_on_disk
from bench.peers import basic_memory as peer
from bench.peers import sqlite
from support.servers import Server


def assert_whole(rows, *where):
    checked = notelith("check", *where)
    assert (checked["note_count"], checked["edge_count"]) == (len(rows.notes), len(rows.edges))


def test_import_sqlite(benchmark, vault, rows, workspace, rounds):
    folders = fresh_folders(workspace)

    def load(folder):
        with closing(sqlite.load(folder / "notes.db", vault, rows)) as database:
            return database.execute("SELECT max(rowid) FROM edges").fetchone()[0]

    stored = benchmark.pedantic(load, setup=lambda: ((next(folders),), {}), rounds=rounds(5))
    assert stored == len(rows.edges)


def test_import_embedded(benchmark, vault, rows, workspace, rounds):
    folders = fresh_folders(workspace)

    def load(store):
        notelith("import", vault, "--store", store)
        return store

    store = benchmark.pedantic(load, setup=lambda: ((next(folders),), {}), rounds=rounds(5))
    benchmark.extra_info.update(
        store_bytes=size_on_disk(store),
        source_bytes=sum(file.stat().st_size for file in vault.rglob("*.md")),
    )
    assert_whole(rows, "--store", store)


def test_import_over_grpc(benchmark, vault, rows, workspace, rounds):
    folders = fresh_folders(workspace)

    def start():
        servers.close()
        return (servers.enter_context(Server(next(folders))).address,), {}

    def load(address):
        notelith("import", vault, "--server", address)
        return address

    with ExitStack() as servers:
        address = benchmark.pedantic(load, setup=start, rounds=rounds(5))
        assert_whole(rows, "--server", address)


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
