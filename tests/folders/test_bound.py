"""A binding's passes, in this process: what was changed on each side while nothing was bound."""

import random
import shutil
import stat
from contextlib import closing
from types import SimpleNamespace

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.folders.binding import Binding
from notelith.folders.files import conflict_path
from notelith.folders.plan import SyncMode
from notelith.folders.sync import Pairing
from support.api import Api, refused
from support.folders import done, ids, numbered, running
from support.servers import eventually


def test_what_changed_in_the_store_reaches_the_files(api, folder, bind):
    folder.put({"edit.md": "e", "old/move.md": "m", "old/delete.md": "d", "link.md": "[[move]]"})
    (folder / "edit.md").chmod(0o640)
    bind()
    utf16 = "---\r\ntitle: Été\r\n---\r\n".encode("utf-16")
    api.write("edit.md", utf16)
    api.write("a/b/new.md", "")
    api.MoveNote(ref="move", path="far/moved.md")
    api.DeleteNote(ref="delete")
    notes, revision = api.files(), api.GetStatus().revision
    assert done(bind()) == {
        "written": ["a/b/new.md", "edit.md", "far/moved.md", "link.md"],
        "renamed": ["far/moved.md"],
        "removed": ["old/delete.md"],
    }
    assert folder.files() == notes
    assert (notes["edit.md"], notes["link.md"]) == (utf16, b"[[moved]]")
    assert stat.S_IMODE((folder / "edit.md").stat().st_mode) == 0o640
    assert not (folder / "old").exists()
    assert (bind().steps, api.GetStatus().revision) == ([], revision)


def test_notes_that_were_never_on_disk_are_written_out(api, folder, bind):
    api.load({**numbered(600, "many/"), "edited.md": "1", "moved.md": "2", "deleted.md": "3"})
    api.write("own.md", "own")
    api.DeleteNote(ref="deleted")
    folder.put({"edited.md": "one", "to.md": "2", "deleted.md": "3"})
    steps = done(bind())
    assert len(steps.pop("written")) == 601
    assert steps == {"updated": ["edited.md"], "moved": ["to.md"], "created": ["deleted.md"]}
    assert folder.files() == api.files()


def test_a_clash_keeps_both_versions(api, folder, bind):
    folder.put({name: name for name in ("both.md", "gone.md", "deleted.md")})
    bind()
    before = ids(api)
    for path in ("both.md", "gone.md", "rival.md"):
        api.write(path, "store")
    api.DeleteNote(ref="deleted")
    folder.put(dict.fromkeys(["both.md", "rival.md", "deleted.md"], "disk"))
    (folder / "gone.md").unlink()
    taken = conflict_path("rival.md", b"store")
    folder.put({taken: "an earlier copy, since edited"})
    copies = done(bind())["conflicted"]
    bind()
    assert copies[0].startswith("both (conflict ")
    expected = dict.fromkeys(["both.md", "rival.md", "deleted.md"], b"disk")
    expected |= dict.fromkeys(["gone.md", *copies], b"store")
    assert folder.files() == api.files() == expected | {taken: b"an earlier copy, since edited"}
    assert ids(api)["both.md"] == before["both.md"]


def test_a_move_on_one_side_and_an_edit_on_the_other_are_both_made(api, folder, bind):
    folder.put({"A.md": "a", "B.md": "b"})
    bind()
    before = ids(api)
    folder.move("A.md", "A2.md")
    api.write("A.md", "edited in the store")
    api.MoveNote(ref="B", path="B2.md", path_only=True)
    folder.put({"B.md": "edited on disk"})
    bind()
    expected = {"A2.md": b"edited in the store", "B2.md": b"edited on disk"}
    assert folder.files() == api.files() == expected
    assert ids(api) == {"A2.md": before["A.md"], "B2.md": before["B.md"]}


def test_a_write_during_a_pass_is_not_overwritten(api, folder, bind, pairing):
    folder.put({name: name for name in ("edit.md", "delete.md", "move.md", "out.md", "free.md")})
    bind()
    folder.put({"edit.md": "disk", "new.md": "disk"})
    folder.move("move.md", "moved.md")
    for path in ("delete.md", "free.md"):
        (folder / path).unlink()
    api.write("out.md", "store")
    with pairing() as paired:
        step = paired.prepare(SyncMode.BOUND)
        for path in ("edit.md", "new.md", "delete.md", "move.md"):
            api.write(path, "late")
        folder.put({"out.md": "late"})
        assert paired.carry_out(step) == {"edit.md", "new.md", "delete.md", "moved.md"}
    assert done(step.report) == {"deleted": ["free.md"]}
    bind()
    bind()
    assert folder.files() == api.files()
    assert sorted(api.files().values()) == [b"disk"] * 2 + [b"late"] * 5 + [b"store"]


def test_notes_at_skipped_paths_stay_in_the_store(api, folder, bind):
    files = {".gitignore": b"private/\n", "private/Secret.md": b"secret", "A.md": b"a"}
    folder.put(files)
    bind()
    api.write(".trash/B.md", "b")
    api.write("private/Secret.md", "other")
    api.MoveNote(ref="A", path=".archive/A.md", path_only=True)
    notes = api.files()
    for _ in range(2):
        assert bind().kept == sorted(notes)
        assert (api.files(), folder.files()) == (notes, files)


def test_nothing_is_changed_through_a_link_out_of_the_folder(api, folder, bind, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (folder / "out").symlink_to(outside)
    (folder / "link.md").symlink_to(outside / "C.md")
    folder.put({"out/A.md": "a", "out/B.md": "b", "out/C.md": "c", "D.md": "d"})
    bind()
    for path in ("out/A.md", "out/sub/new.md", "link.md"):
        api.write(path, "store")
    api.DeleteNote(ref="B")
    api.MoveNote(ref="D", path="out/D.md", path_only=True)
    api.write(f"{'long' * 99}.md", "x")
    notes = api.files()
    for _ in range(2):
        assert len(bind().failed) == 6
        assert {p.name: p.read_text() for p in outside.iterdir()} == {
            "A.md": "a",
            "B.md": "b",
            "C.md": "c",
        }
        assert (api.files(), (folder / "D.md").exists()) == (notes, True)


def test_the_guard_holds_in_both_directions(api, folder, bind):
    folder.put(numbered(25, "a/") | numbered(25, "b/"))
    bind()
    for path in numbered(25, "a/"):
        (folder / path).unlink()
    api.BatchWrite(operations=[{"delete": {"ref": path}} for path in numbered(25, "b/")])
    files, notes = folder.files(), api.files()
    assert len(bind().held) == 2
    assert (folder.files(), api.files()) == (files, notes)
    bind(allow_deletes=True)
    assert folder.files() == api.files() == {}


@pytest.mark.parametrize("source", ["main", "work"])
def test_removing_a_source_removes_no_file(api, folder, bind, source):
    folder.put({"A.md": "a"})
    bind(source)
    api.DeleteSource(name=source, force=True)
    api.write("B.md", "b", source=source)
    assert done(bind(source)) == {"created": ["A.md"], "written": ["B.md"]}


def test_a_folder_that_is_not_mounted_is_not_bound(api, folder, bind, tmp_path):
    folder.put({"A.md": "a"})
    bind()
    api.write("B.md", "b")
    folder.root.rename(tmp_path / "away")
    folder.root.mkdir()
    with refused("FOLDER_REFUSED", "may not be mounted"):
        bind()
    assert (folder.files(), len(api.files())) == ({}, 2)


@pytest.mark.parametrize("seed", range(6))
def test_random_changes_on_both_sides_converge_and_lose_nothing(api, folder, bind, tmp_path, seed):
    chance = random.Random(seed)
    names = [f"{place}{name}.md" for place in ("", "sub/") for name in "abc"]
    for turn in range(12):
        old = {*api.files().values()}
        for number in range(chance.randrange(1, 7)):
            path, other = chance.sample(names, 2)
            text, notes, files = f"{turn}.{number}", api.files(), folder.files()
            match chance.randrange(6):
                case 0 if path in files:
                    (folder / path).unlink()
                case 1 if path in files:
                    folder.move(path, other)
                case 2 if path in notes:
                    api.DeleteNote(ref=path)
                case 3 if path in notes and other not in notes:
                    api.MoveNote(ref=path, path=other, path_only=True)
                case 0 | 1 | 4:
                    folder.put({path: text})
                case _:
                    api.write(path, text)
        if chance.random() < 0.15:
            for ledger in (tmp_path / "ledgers").glob("*.ledger"):
                ledger.unlink()
        fresh = {*api.files().values(), *folder.files().values()} - old
        assert not bind(allow_deletes=True).failed
        assert done(bind()).keys() <= {"created"}
        assert folder.files() == api.files()
        assert fresh <= {*folder.files().values()}
    api.assert_sound()


def test_a_change_that_sends_no_event_is_found_by_a_rescan(api, folder, pairing, tmp_path):
    elsewhere = tmp_path / "elsewhere.md"
    elsewhere.write_text("old")
    (folder / "A.md").symlink_to(elsewhere)
    with running(pairing, rescan_seconds=0.1) as reports:
        eventually(lambda: len(reports) > 2)
        elsewhere.write_text("new")
        eventually(lambda: api.files() == {"A.md": b"new"})


@pytest.mark.parametrize("later_writes", [0, 3])
def test_a_store_put_back_from_a_backup_overwrites_no_file(folder, tmp_path, later_writes):
    store, backup = tmp_path / "store", tmp_path / "backup"

    def bind_once(caller):
        with Pairing(caller, folder.root, "", tmp_path / "ledgers") as pairing:
            Binding(pairing, SimpleNamespace(passed=lambda _: None)).run(lambda: True)

    folder.put({"A.md": "old"})
    with closing(EmbeddedCaller(store, "tester")) as caller:
        bind_once(caller)
    shutil.copytree(store, backup)
    folder.put({"A.md": "new", "B.md": "b"})
    with closing(EmbeddedCaller(store, "tester")) as caller:
        bind_once(caller)
    with closing(EmbeddedCaller(backup, "tester")) as caller:
        for number in range(later_writes):
            Api(caller).write("C.md", str(number), source="other")
        bind_once(caller)
    assert folder.files().items() >= {"A.md": b"new", "B.md": b"b"}.items()
