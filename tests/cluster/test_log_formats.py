"""A log that a release wrote, with two of its nodes' stores."""

import json
import shutil

import pytest

from notelith.cluster import membership
from notelith.cluster import postgres as tables
from notelith.store.records import unpack
from notelith.store.tables import FORMAT
from support.api import refused
from support.clusters import LocalNode
from support.postgres import query
from support.releases import ADDED, ENDED, assert_answers_as_released, extract
from support.stores import command, opened, records

RELEASED_REVISION = 5


@pytest.fixture(autouse=True)
def released_log(tmp_path, url):
    extract("cluster", tmp_path)
    query((tmp_path / "log.sql").read_text(), url)


def run(*words):
    return json.loads(command("--json", *words).stdout)


def head(url):
    return query("SELECT format, revision FROM notelith_log", url)[0]


def assert_agree(one, other):
    assert (one.files(), one.edges()) == (other.files(), other.edges())
    assert one.ListChanges().changes == other.ListChanges().changes
    assert set(other.edges()) >= ADDED
    assert ENDED.isdisjoint(other.edges())
    other.assert_sound()


@pytest.mark.parametrize("first", ["level", "behind", "fresh"])
def test_the_first_new_node_upgrades_the_log(url, local, first):
    leader = local(first)
    assert head(url) == (FORMAT, RELEASED_REVISION + 1)
    assert leader.ListChanges().changes[0].operation == "Upgrade"
    for name in sorted({"level", "behind", "fresh"} - {first}):
        node = local(name)
        node.write(f"{name}.md", "[[Tide Tables]]")
        assert_agree(leader.follow(), node)
    assert head(url) == (FORMAT, RELEASED_REVISION + 3)


def test_a_node_keeps_its_past(tmp_path, local):
    local("level").write("Harbour.md", "")
    assert_answers_as_released(run, tmp_path / "level")


def test_released_nodes_stop_at_an_upgraded_log(tmp_path, url, local):
    """Before it reads on or appends, a format 1 node looks for the last commit that it applied."""
    places = [unpack(records(tmp_path / n)["meta"][b"membership"]) for n in ("level", "behind")]

    def found():
        commits = query("SELECT position, mark FROM notelith_commits", url)
        return [place[1:3] in commits for place in places]

    assert found() == [True, True]
    local("fresh")
    assert found() == [False, False]


def test_a_log_is_upgraded_whole_or_not_at_all(url, local, monkeypatch):
    before = query("SELECT * FROM notelith_log, notelith_commits", url)
    with monkeypatch.context() as failing:
        failing.setattr(tables, "_LENGTHEN_MARKS", "SELECT %s::bytea, %s / 0")
        node = local("level")
        with refused("UNAVAILABLE"):
            node.write("a.md", "")
    assert query("SELECT * FROM notelith_log, notelith_commits", url) == before
    assert node.write("a.md", "").revision == RELEASED_REVISION + 2
    assert head(url) == (FORMAT, RELEASED_REVISION + 2)


def test_a_running_node_stops_at_a_later_format(url, local):
    node = local("level")
    query(f"UPDATE notelith_log SET format = {FORMAT + 1}", url)
    for attempt in (lambda: node.write("a.md", ""), node.follow, lambda: local("fresh")):
        with refused("WRONG_LOG", f"format {FORMAT + 1}", "upgrade Notelith"):
            attempt()
    assert head(url) == (FORMAT + 1, RELEASED_REVISION + 1)


def test_another_clusters_node_does_not_upgrade_the_log(tmp_path, url, postgres, local):
    LocalNode(tmp_path / "stranger", postgres.new_url()).close()
    with refused("WRONG_LOG", "another cluster's log"):
        local("stranger")
    assert head(url) == (1, RELEASED_REVISION)


@pytest.mark.parametrize("name", ["behind", "fresh"])
def test_leaving_keeps_the_logs_format(tmp_path, url, name):
    assert membership.move_out(tmp_path / name, url, lambda _: None) == RELEASED_REVISION
    assert head(url) == (1, RELEASED_REVISION)
    membership.move_out(tmp_path / "level", None, lambda _: None)
    with opened(tmp_path / name) as one, opened(tmp_path / "level") as other:
        assert_agree(other, one)


def test_a_released_store_joins_a_new_log(tmp_path, postgres, closes):
    extract("synced", tmp_path)
    membership.move_in(tmp_path / "store", url := postgres.new_url(), "tester")
    assert head(url)[0] == FORMAT
    assert_agree(*(closes(LocalNode(tmp_path / name, url)) for name in ("store", "fresh")))


def test_a_log_of_format_2_goes_on(tmp_path, url, local):
    tables_now = query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()", url)
    query(f"DROP TABLE {', '.join(name for (name,) in tables_now)}", url)
    for name in ("level", "behind"):
        shutil.rmtree(tmp_path / name)
    extract("cluster", tmp_path, 2)
    query((tmp_path / "log.sql").read_text(), url)
    assert_answers_as_released(run, tmp_path / "level")
    level, behind = local("level"), local("behind")
    behind.write("New.md", "[[Quay]]")
    assert (level.follow().files(), level.edges()) == (behind.files(), behind.edges())
    behind.assert_sound()
