"""Nodes and their PostgreSQL, all on this machine. The database has its default settings."""

import time
from contextlib import ExitStack, closing

import grpc
import pytest

from bench.bench_import import assert_whole
from bench.bench_reads import CALLS, gets
from bench.bench_writes import new_notes
from bench.driving import beside, fresh_folders, in_turns, notelith, seconds, stub
from notelith.v1.note_service_pb2 import WriteNoteResponse
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse
from support.postgres import Postgres
from support.servers import Server


@pytest.fixture
def database():
    with Postgres() as running:
        yield running


def node(folder, url):
    return Server(folder, options=["--log", url])


def test_import_through_a_cluster(benchmark, vault, rows, workspace, rounds):
    def embedded(folder):
        return seconds(lambda: notelith("import", vault, "--store", folder))

    def clustered(folder):
        with Postgres() as database, node(folder / "first", database.url) as first:
            took = seconds(lambda: notelith("import", vault, "--server", first.address))
            if not benchmark.extra_info:
                assert_whole(rows, "--server", first.address)
                benchmark.extra_info.update(costs(database, folder / "late"))
        return took

    def costs(database, folder):
        ((size,),) = database.query(
            """SELECT pg_total_relation_size('notelith_versions')
                + pg_total_relation_size('notelith_commits')"""
        )
        start = time.perf_counter()
        with node(folder, database.url) as late:
            took = time.perf_counter() - start
            assert_whole(rows, "--server", late.address)
        return {"log_bytes": size, "catch_up_seconds": took}

    in_turns(benchmark, fresh_folders(workspace), clustered, embedded, rounds(3))


def test_get_on_a_node(benchmark, server, channel, store, corpus, database, workspace, rounds):
    notelith("backup", workspace / "backup", "--store", store)
    notelith("restore", workspace / "backup", "--store", workspace / "node")
    notelith("cluster", "join", "--store", workspace / "node", "--log", database.url)
    with (
        node(workspace / "node", database.url) as member,
        closing(grpc.insecure_channel(member.address)) as to_node,
    ):
        # Until its indexer is idle, a server's reads have less of the machine.
        for each in (server, member):
            notelith("index", "--server", each.address)
        here, alone = gets(to_node, corpus), gets(channel, corpus)
        assert here() == alone()
        beside(benchmark, here, alone, rounds(CALLS))


def test_write_visible_on_another_node(benchmark, corpus, database, workspace, rounds):
    """From the start of a write, until a read that asks for no consistency sees it."""
    with ExitStack() as running:
        servers = [running.enter_context(node(workspace / name, database.url)) for name in "ab"]
        one, other = (running.enter_context(grpc.insecure_channel(s.address)) for s in servers)
        write, notes = stub(one, "WriteNote", WriteNoteResponse), new_notes(corpus)
        status, written = stub(other, "GetStatus", GetStatusResponse), []

        def await_last():
            while written and status(GetStatusRequest()).revision < written[-1]:
                pass

        def only_write():
            written.append(write(next(notes)).revision)

        def write_and_see():
            only_write()
            await_last()

        alone = []

        def time_a_write():
            alone.append(seconds(only_write))
            await_last()

        benchmark.pedantic(write_and_see, setup=time_a_write, rounds=rounds(1_000))
        benchmark.extra_info["yardstick"] = sorted(alone)[len(alone) // 2]
