"""Databases that are set up otherwise: encodings, timeouts and poolers."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from notelith.cluster import membership
from notelith.cluster.postgres import Log
from support.api import refused
from support.clusters import LocalNode, assert_identical, assert_same
from support.postgres import PgBouncer
from support.servers import eventually
from support.stores import opened


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1", "EUC_JP", "WIN1251", "UTF8"])
def test_any_database_encoding_works(postgres, encoding, tmp_path, closes):
    url, sources = postgres.new_database(encoding), ["café", "研究", "연구"]
    with opened(tmp_path / "first") as old:
        for source in sources:
            old.CreateSource(source={"name": source})
            old.write("Zoë 🌿.md", "Grüße, [[東京]] 🌿", source=source)
    membership.move_in(tmp_path / "first", url, "Žofie")
    first = closes(LocalNode(tmp_path / "first", url))
    first.caller._actor = "Žofie 李"
    for source in sources:
        first.write("東京.md", "Привет", source=source, request_id=f"№{source}")
        first.load({f"é{number}.md": "ø" for number in range(210)}, source=source)

    whole = closes(LocalNode(tmp_path / "whole", url))
    assert_same(first, whole)
    assert "Žofie 李" in {change.actor for change in whole.ListChanges(sources=["研究"]).changes}
    part = closes(LocalNode(tmp_path / "part", url, sources[:2]))
    for source in sources[:2]:
        assert len(files := part.files(source=source)) == 212
        assert files == first.files(source=source)


def test_a_name_that_was_stored_in_the_encoding_of_its_database_is_read(postgres, tmp_path, closes):
    url = postgres.new_database("LATIN1")
    first = closes(LocalNode(tmp_path / "first", url))
    first.CreateSource(source={"name": "café"})
    first.write("a.md", "old", source="café")
    postgres.query("UPDATE notelith_versions SET source = 'café'", url)
    first.write("b.md", "new", source="café")
    part = closes(LocalNode(tmp_path / "part", url, ["café"]))
    assert part.files(source="café") == {"a.md": b"old", "b.md": b"new"}


@pytest.mark.parametrize("pooled", [False, True])
def test_the_timeouts_of_a_server_do_not_end_a_long_join(postgres, pooled, closes):
    url = postgres.new_database("UTF8")
    direct, name = url, url.rpartition("/")[2]
    url = closes(PgBouncer(url)).url if pooled else url
    known = {setting for (setting,) in postgres.query("SELECT name FROM pg_settings")}
    for setting in known & {"transaction_timeout", "idle_in_transaction_session_timeout"}:
        postgres.query(f"ALTER DATABASE {name} SET {setting} = '1s'")
    postgres.query(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    )

    def slow_history():
        postgres.query("SELECT pg_sleep(1.5)")
        yield from ()

    assert closes(Log(url)).create("log", "store", slow_history()).id == "log"
    assert postgres.query("SELECT id FROM notelith_log", direct) == [("log",)]


@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_a_pooler_works_or_is_refused_by_name(postgres, mode, served, closes, tmp_path):
    direct = postgres.new_database("UTF8")
    with refused("UNAVAILABLE", "statement pooling"):
        LocalNode(tmp_path / "refused", closes(PgBouncer(direct, "statement")).url)

    url = closes(PgBouncer(direct, mode)).url
    one, two = served("one", url), served("two", url)

    def write(node, name):
        for number in range(15):
            node.write(f"{name}/{number}.md", f"[[{number}]]")
        node.load({f"{name}/large/{number}.md": "" for number in range(210)})
        node.PurgeNote(ref=f"{name}/0.md")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, (one, two, one, two), "abcd"))
    last = one.write("last.md", "").revision
    eventually(lambda: two.GetStatus().revision == last)
    assert two.GetStatus().note_count == 4 * 224 + 1
    assert_identical(one, two)

    # The pool's other clients find its backends as they were.
    left = """SELECT name FROM pg_settings WHERE source = 'session'
            AND name NOT IN ('application_name', 'client_encoding')
        UNION ALL SELECT name FROM pg_prepared_statements
        UNION ALL SELECT pg_listening_channels()"""
    with ExitStack() as stack:
        for _ in range(6):
            other = stack.enter_context(psycopg.connect(url))
            assert other.execute(left).fetchall() == []


@pytest.mark.parametrize("pooled", [False, True])
def test_a_write_is_one_round_trip(postgres, pooled, closes, tmp_path):
    url = postgres.new_database("UTF8")
    node = closes(LocalNode(tmp_path / "node", closes(PgBouncer(url)).url if pooled else url))
    node.write("a.md", "this one connects and prepares")
    wire = node._log._connection._database.pgconn
    with (tmp_path / "trace").open("w") as trace:
        wire.trace(trace.fileno())
        wire.set_trace_flags(psycopg.pq.Trace.SUPPRESS_TIMESTAMPS)
        node.write("b.md", "text")
        wire.untrace()
    trace = (tmp_path / "trace").read_text(errors="replace")
    sent = re.findall(r"^F\t\d+\t(\w+)", trace, re.MULTILINE)
    # The server answers only these three. Nothing that it must work on comes after the first.
    first = next(at for at, message in enumerate(sent) if message in ("Sync", "Flush", "Query"))
    assert sent[first:] in (["Sync"], ["Sync", "Flush"])
