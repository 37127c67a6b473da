"""`serve DIR` and `sync --watch`, as processes."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from support.folders import ids, numbered
from support.servers import Server, eventually, is_running


def notes_in(folder):
    files = folder.files()
    return files and {path: data for path, data in files.items() if path.endswith(".md")}


def alike(api, folder):
    return eventually(lambda: api.files() == notes_in(folder))


def binder_of(server):
    if not Path("/proc").is_dir():
        pytest.skip("finding a server's processes needs /proc")
    for process in Path("/proc").glob("[0-9]*"):
        try:
            parent = int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])
            if parent == server.process.pid and b"binder" in (process / "cmdline").read_bytes():
                return int(process.name)
        except OSError:
            continue
    raise AssertionError("the server has no binder")


def test_changes_go_both_ways(folder, serve):
    folder.put({"A.md": "[[B]]\n", "sub/B.md": "b\n", "C.md": "c\n"})
    server, api = serve()
    assert api.files() == folder.files()
    before = ids(api)

    # As editors save: to a new file that takes the name, with or without a backup first.
    folder.put({".A.md.tmp": "[[B]] again\n"})
    folder.move(".A.md.tmp", "A.md")
    folder.move("C.md", "C.md~")
    folder.put({"C.md": "c again\n"})
    folder.move("sub", "deep/er")
    alike(api, folder)
    folder.put({"deep/er/B.md": "b again\n"})
    alike(api, folder)
    before["deep/er/B.md"] = before.pop("sub/B.md")
    assert ids(api) == before

    api.write("new/D.md", "d")
    api.EditNote(ref="A", edits=[{"append": "More."}])
    api.MoveNote(ref="B", path="Renamed.md")
    api.DeleteNote(ref="C")
    notes = api.files()
    eventually(lambda: notes_in(folder) == notes)
    (folder / "new/D.md").unlink()
    alike(api, folder)

    api.write("Last.md", "written as the server stops")
    assert server.stop(signal.SIGINT) == 0
    assert sorted(folder.files()) == ["A.md", "C.md~", "Last.md", "Renamed.md"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_git_checkout_keeps_ids(folder, serve):
    folder.put(numbered(150, "old/") | {"edited.md": "1", "dropped.md": "d"})
    folder.git("init", "-b", "one")
    folder.git("add", ".")
    folder.git("commit", "-m", "one")
    folder.git("checkout", "-b", "two")
    folder.move("old", "new")
    folder.put({"edited.md": "2"})
    (folder / "dropped.md").unlink()
    folder.git("add", "-A")
    folder.git("commit", "-m", "two")
    _, api = serve()
    before = ids(api)
    for branch in ("one", "two"):
        folder.git("checkout", branch)
        alike(api, folder)
    assert ids(api) == before

    # The folder has been removed and made again, perhaps with no pass between.
    folder.git("checkout", "one")
    folder.git("checkout", "two")
    folder.put({"new/n000.md": "edited"})
    alike(api, folder)
    assert ids(api) == before


def test_gitignore_changes_take_effect(folder, serve):
    folder.put({"A.md": "a", "drafts/B.md": "b"})
    _, api = serve()
    folder.put({".gitignore": "drafts\n"})
    eventually(lambda: list(api.files()) == ["A.md"])
    (folder / ".gitignore").unlink()
    eventually(lambda: api.files() == {"A.md": b"a", "drafts/B.md": b"b"})


def test_a_mass_delete_is_held_while_other_changes_go_on(folder, serve, tmp_path):
    folder.put(numbered(30, "sub/") | {"A.md": "a"})
    server, api = serve()
    before = ids(api)
    (folder / "sub").rename(tmp_path / "away")
    eventually(lambda: "would delete 30 of the 31 notes" in server.err)
    folder.put({"A.md": "edited"})
    eventually(lambda: api.files()["A.md"] == b"edited")
    (tmp_path / "away").rename(folder / "sub")

    batch = api.BatchWrite(operations=[{"delete": {"ref": path}} for path in numbered(30, "sub/")])
    eventually(lambda: "would delete 30 of the 31 files" in server.err)
    api.UndoRevision(revision=batch.revision)
    api.write("A.md", "again")
    alike(api, folder)
    assert ids(api) == before
    assert server.err.count("would delete") == 2


def test_a_folder_that_goes_away_is_waited_for(folder, serve, tmp_path):
    folder.put({"A.md": "a"})
    server, api = serve()
    folder.root.rename(tmp_path / "away")
    api.write("B.md", "b")
    eventually(lambda: "cannot read" in server.err)
    assert not folder.root.exists()
    (tmp_path / "away").rename(folder.root)
    eventually(lambda: notes_in(folder) == {"A.md": b"a", "B.md": b"b"})


def test_a_folder_is_bound_by_one_process(folder, start):
    watching = start("sync", "vault", "--watch", "--json")
    watching.first_document()
    rivals = [
        start("sync", "vault"),
        start("sync", "vault", "--watch", "--store", "other"),
        start("serve", "vault", "--listen", "127.0.0.1:0"),
    ]
    for rival in rivals:
        assert (rival.wait(), rival.out) == (1, "")
        assert "another process is already keeping" in rival.err
    assert start("write", "A.md", "--title", "A").wait() == 0
    eventually((folder / "A.md").exists)
    assert watching.stop(signal.SIGINT) == 0
    assert json.loads(watching.out.splitlines()[1])["steps"][0]["kind"] == "written"


def test_a_server_whose_binding_dies_stops_and_the_next_finishes_its_writes(folder, serve):
    folder.put({"A.md": "a"})
    server, api = serve()
    binder = binder_of(server)
    os.kill(binder, signal.SIGSTOP)
    api.write("A.md", "pending")
    os.kill(binder, signal.SIGKILL)
    assert server.wait() == 1
    assert "vault is no longer bound" in server.err

    server, api = serve()
    assert api.files() == folder.files() == {"A.md": b"pending"}
    binder = binder_of(server)
    server.stop(signal.SIGKILL)
    eventually(lambda: not is_running(binder))


def test_removing_the_source_ends_the_binding(folder, serve):
    folder.put({"A.md": "a"})
    server, api = serve("--source", "work")
    api.DeleteSource(name="work", force=True)
    assert server.wait() == 1
    assert "the source work was removed" in server.err
    assert folder.files() == {"A.md": b"a"}


def test_a_watch_outlasts_its_remote_server(folder, start, tmp_path):
    with Server(tmp_path / "remote") as server:
        watching = start("sync", "vault", "--watch", "--json", "--server", server.address)
        watching.first_document()
    folder.put({"A.md": "a"})
    eventually(lambda: "waiting" in watching.err)
    with Server(tmp_path / "remote", listen=server.address):
        eventually(lambda: '"created": 1' in watching.out)
    with Server(tmp_path / "another", listen=server.address):
        assert watching.wait() == 1
    assert "the store has been replaced" in watching.err
    assert folder.files() == {"A.md": b"a"}
