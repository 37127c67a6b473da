import json
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from notelith.cli.main import main
from notelith.core import limits
from notelith.rpc.client import RemoteCaller
from support.api import Api, refused
from support.servers import Server

NOTES = {"A.md": "[[B]] [[C]] [[D]]", "B.md": "", "C.md": "", "D.md": "a private matter"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store" / "query-log"


@pytest.fixture
def logging(api):
    api.load(NOTES)
    api.ConfigureQueryLog(enabled=True)
    return api


def moves(changes):
    return [(each.path, each.rank_then, each.rank_now) for each in changes]


def test_it_is_off_until_asked_for(api, folder):
    api.load(NOTES)
    api.BuildContext(query="A")
    assert not api.ConfigureQueryLog().enabled
    assert not api.ReplayQueries().queries
    assert not folder.exists()


def test_it_is_private_and_holds_no_note_text(logging, folder):
    assert "private matter" in logging.BuildContext(query="A").markdown
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    for file in folder.iterdir():
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert b"private" not in file.read_bytes()
        assert b"D.md" not in file.read_bytes()


def test_off_keeps_and_clear_erases(logging):
    logging.BuildContext(query="A")
    logging.ConfigureQueryLog(enabled=False)
    logging.BuildContext(query="B")
    assert logging.ConfigureQueryLog().query_count == 1
    assert logging.ConfigureQueryLog(clear=True).query_count == 0


def test_replay_reports_what_changed(logging):
    before = logging.BuildContext(query="A")
    assert [note.title for note in before.notes] == ["A", "D", "C", "B"]
    assert not logging.ReplayQueries().queries[0].changed
    logging.write("B.md", "[[A]]")
    logging.write("E.md", "[[A]]")
    logging.write("F.md", "[[A]]")
    logging.DeleteNote(ref="F")
    (query,) = logging.ReplayQueries().queries
    assert (query.then.revision, query.now.revision) == (before.revision, before.revision + 4)
    assert moves(query.gained) == [("E.md", 0, 5)]
    assert moves(query.reordered) == [("B.md", 4, 2)]
    logging.DeleteNote(ref="D")
    assert moves(logging.ReplayQueries().queries[0].lost) == [("", 2, 0)]
    logging.DeleteNote(ref="A")
    (query,) = logging.ReplayQueries().queries
    assert query.changed


def test_a_query_that_is_now_refused_does_not_stop_the_others(logging):
    logging.BuildContext(query="memory://b", depth=0)
    logging.BuildContext(query="memory://c", depth=0)
    logging.DeleteNote(ref="C")
    gone, same = logging.ReplayQueries().queries
    assert (gone.changed, same.changed) == (True, False)
    assert "no note" in gone.error


def test_replay_names_both_packs(logging):
    logging.BuildContext(query="A")
    pack = "api_version: gbrain-schema-pack-v1\nname: own\nversion: 1.0.0\n"
    logging.UsePack(files={"files": [{"name": "own.yaml", "content": pack}]})
    (query,) = logging.ReplayQueries().queries
    assert query.now.packs["main"].startswith("own@1.0.0")
    assert query.then.packs["main"] not in ("", query.now.packs["main"])


def test_each_call_is_logged_once(logging):
    logging.write("people/Ada.md", "private")
    logging.Search(query="private")
    logging.BuildContext(query="private")
    logging.FindExperts(topic="private")
    queries = logging.ReplayQueries().queries
    assert [query.method for query in queries] == ["FindExperts", "BuildContext", "Search"]
    assert all(query.then.hit_count and not query.changed for query in queries)


def test_it_is_bounded_and_paged(logging, folder, monkeypatch):
    monkeypatch.setitem(limits.ALL, "query_log_bytes", 4000)
    for _ in range(100):
        logging.BuildContext(query="A")
    logging.BuildContext(query="B" + " " * 20_000)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 4500
    first = logging.ReplayQueries(page_size=3)
    rest = logging.ReplayQueries(page_token=first.next_page_token)
    assert "too large" in first.queries[0].error
    assert len(first.queries) + len(rest.queries) == logging.ConfigureQueryLog().query_count
    with refused("INVALID_PAGE_TOKEN"):
        logging.ReplayQueries(page_token="x")


def test_damage_costs_only_its_own_line(logging, folder):
    (folder / "newer.jsonl").write_bytes(b'\n[]\n\xff\n{"time_ns":1')
    logging.BuildContext(query="A")
    reply = logging.ReplayQueries()
    assert (len(reply.queries), reply.damaged_lines) == (1, 3)


def test_a_log_that_cannot_be_written_fails_no_read(logging, folder):
    (folder / "newer.jsonl").mkdir()
    assert logging.BuildContext(query="A").notes
    with refused("UNAVAILABLE", "query log"):
        logging.ReplayQueries()


def test_several_server_processes_share_it(tmp_path):
    with Server(tmp_path / "store", workers=2) as server:

        def ask(_):
            with closing(RemoteCaller(server.address, "tester")) as caller:
                for _ in range(10):
                    Api(caller).BuildContext(query="A")

        with closing(RemoteCaller(server.address, "tester")) as caller:
            api = Api(caller)
            api.load(NOTES)
            api.ConfigureQueryLog(enabled=True)
            with ThreadPoolExecutor(6) as pool:
                list(pool.map(ask, range(6)))
            reply = api.ReplayQueries()
    assert (len(reply.queries), reply.damaged_lines) == (60, 0)


def test_from_the_command_line(tmp_path, capsys):
    def run(*words, status=0):
        assert main(["--store", str(tmp_path / "store"), *words]) == status
        return capsys.readouterr().out

    (tmp_path / "vault/people").mkdir(parents=True)
    (tmp_path / "vault/people/Ada.md").write_text("Grafts pears.\n")
    run("import", str(tmp_path / "vault"))
    assert run("query-log", "on") == "The query log is on, with 0 queries.\n"
    assert "> Grafts pears.\n" in run("context", "Ada")
    assert run("replay", "--check") == "Replayed 1 query: 0 changed.\n"
    (tmp_path / "vault/Orchard.md").write_text("Pears.\n\n- kept_by [[Ada]]\n")
    run("import", str(tmp_path / "vault"))
    assert "  gained  Orchard.md at 2\n" in run("replay", "--check", status=1)
    assert json.loads(run("--json", "context", "Ada"))["kind"] == "ref"
    assert "Orchard.md:1 (kept_by)  Pears." in run("experts", "pears")
