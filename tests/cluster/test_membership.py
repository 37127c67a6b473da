"""Joining a cluster, leaving it, and starting a node from a backup."""

import json

import pytest

from notelith.cluster import membership
from notelith.cluster import postgres as tables
from notelith.core.errors import NotelithError, Reason
from schema.packs import manifest
from support.api import refused
from support.clusters import LocalNode, assert_same
from support.servers import Server, ServerFailed
from support.stores import command, opened


def with_history(folder):
    with opened(folder) as api:
        api.load({"a.md": "[[b]]", "b.md": "one", "gone.md": "purged"})
        api.write("b.md", "two", request_id="r1")
        api.write(
            "x.md", "[[main::a]]", source=api.CreateSource(source={"name": "lab"}).source.name
        )
        api.MoveNote(ref="b", path="c.md")
        api.PurgeNote(ref="gone")
        api.CreateToken(token={"name": "reader", "role": "ROLE_READ"})
        return api.ListChanges().changes


def test_a_store_moves_in_with_its_history_and_out_again(tmp_path, url, local):
    changes = with_history(tmp_path / "old")
    joined = command("cluster", "join", "--store", tmp_path / "old", "--log", url, "--json")
    assert json.loads(joined.stdout)["revision"] == len(changes)
    with opened(tmp_path / "old") as direct, refused("STORE_IN_CLUSTER", "serve --log"):
        direct.write("side-door.md", "")

    old, new = local("old"), local("new")
    assert_same(old, new)
    assert new.ListChanges().changes == changes
    assert new.GetNote(ref="c", as_of={"revision": 1}).note.content == "one"
    assert new.write("b.md", "two", request_id="r1").revision == 2
    new.write("later.md", "")

    left = command("cluster", "leave", "--store", tmp_path / "out", "--log", url)
    assert left.returncode == 0, left.stderr
    with opened(tmp_path / "out") as out:
        assert_same(new, out)
        assert out.write("own.md", "").revision == len(changes) + 2
    with refused("WRONG_LOG", "history of its own"):
        local("out")


def test_a_store_whose_history_was_trimmed_moves_in(tmp_path, url, local):
    with_history(tmp_path / "old")
    with opened(tmp_path / "old") as api:
        api.UpdateRetention(retention={"revisions": 2})
        assert api.GetStatus().oldest_revision
    membership.move_in(tmp_path / "old", url, "tester")
    assert_same(local("old"), local("new"))


def test_a_machines_pack_is_stored_on_joining_and_ignored_after(tmp_path, url, local, monkeypatch):
    (tmp_path / "lab.yaml").write_text(manifest())
    monkeypatch.setenv("NOTELITH_SCHEMA_PACK", str(tmp_path / "lab.yaml"))
    with_history(tmp_path / "old")
    membership.move_in(tmp_path / "old", url, "tester")
    monkeypatch.setenv("NOTELITH_SCHEMA_PACK", "base")
    new = local("new")
    new.load({"more.md": ""})
    active = new.GetActivePack()
    assert (active.name, active.tier, active.applied_identity) == ("lab", 3, active.identity)


def test_a_move_that_was_cut_short_is_finished_by_another(tmp_path, url, local, monkeypatch):
    changes = with_history(tmp_path / "old")

    def cut(*_, **__):
        raise NotelithError(Reason.UNAVAILABLE, "cut")

    with monkeypatch.context() as patch, refused("UNAVAILABLE"):
        patch.setattr(tables.Log, "_append", cut)
        membership.move_in(tmp_path / "old", url, "tester")
    with refused("WRONG_LOG", "cluster join"):
        local("old")
    membership.move_in(tmp_path / "old", url, "tester")
    assert local("new").ListChanges().changes == changes


def test_a_log_is_never_joined_twice(tmp_path, url, local):
    local("first").write("a.md", "")
    with_history(tmp_path / "old")
    with refused("WRONG_LOG", "must be empty"):
        membership.move_in(tmp_path / "old", url, "tester")
    with opened(tmp_path / "old") as api:
        assert api.write("still-its-own.md", "").revision


def test_a_node_refuses_a_log_that_is_not_its_own(tmp_path, postgres, local, closes):
    node = local("node")
    node.write("a.md", "")
    node.close()
    other = postgres.new_url()
    with refused("WRONG_LOG", "holds no log"):
        LocalNode(tmp_path / "node", other)
    closes(LocalNode(tmp_path / "stranger", other)).write("a.md", "")
    with pytest.raises(ServerFailed, match="another cluster's log"):
        Server(tmp_path / "node", options=["--log", other])


def test_a_node_starts_from_a_backup_and_the_log(tmp_path, postgres, url, local):
    one = local("one")
    one.load({"a.md": "[[b]]"})
    assert command("backup", tmp_path / "backup", "--store", tmp_path / "one").returncode == 0
    one.write("b.md", "")
    assert command("restore", tmp_path / "backup", "--store", tmp_path / "two").returncode == 0
    # What the backup holds is not read from the log again.
    postgres.query("UPDATE notelith_versions SET data = 'wrong' WHERE revision = 1", url)
    assert_same(one, local("two"))


def test_a_node_can_leave_a_log_that_is_lost(tmp_path, local):
    node = local("node")
    node.write("a.md", "kept")
    node.close()
    assert command("cluster", "leave", "--offline", "--store", tmp_path / "node").returncode == 0
    with opened(tmp_path / "node") as api:
        api.write("b.md", "")
        assert api.files() == {"a.md": b"kept", "b.md": b""}


@pytest.mark.parametrize("log_url", ["mysql://u:hunter2@h/d", "postgresql://u:hunter2@[h/d"])
def test_a_bad_url_is_refused_and_not_repeated(tmp_path, log_url):
    done = command("serve", "--store", tmp_path, "--listen", ":0", "--log", log_url)
    assert done.returncode and "postgresql://user@host" in done.stderr
    assert "hunter2" not in done.stderr
