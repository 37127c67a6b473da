"""`sync` without `--watch`."""

import json
import os

import pytest

from notelith import _native
from support.api import refused
from support.folders import done, ids, numbered
from support.servers import Server, eventually

TASK_SCHEMA = "---\ntype: schema\nentity: task\nschema:\n  owner: string\n---\n"


def stamps(folder):
    return [stamp for _, stamp in _native.Scan(str(folder.root)).stamps()]


@pytest.fixture
def identities(folder):
    folder.put({"probe.md": ""})
    ((_, identity),) = stamps(folder)
    (folder / "probe.md").unlink()
    if not identity:
        pytest.skip("this file system does not record when a file was made")


def test_the_source_follows_the_folder(api, folder, sync):
    folder.put({"A.md": "[[B]]\n", "B.md": "b\n", "C.md": "---\nlocked: true\n---\n", "D.md": "d"})
    api.write("C.md", "another source's", source="work")
    assert done(sync()) == {"created": ["A.md", "B.md", "C.md", "D.md"]}
    before = ids(api)
    folder.move("B.md", "sub/Other.md")
    (folder / "C.md").unlink()
    folder.put({"D.md": "e", "E.md": "new"})
    files = folder.files()
    report = sync()
    assert done(report) == {
        "created": ["E.md"],
        "deleted": ["C.md"],
        "moved": ["sub/Other.md"],
        "updated": ["D.md"],
    }
    assert (report.unchanged, report.revision) == (1, api.GetStatus().revision)
    assert api.files() == folder.files() == files
    assert ids(api)["sub/Other.md"] == before["B.md"]
    assert api.files(source="work") == {"C.md": b"another source's"}
    api.assert_sound()


def test_a_sync_with_no_changes_reads_no_file_and_makes_no_revision(api, folder, sync):
    folder.put({**numbered(5), "binary.md": b"\1\2\3\4" * 9})
    for path in folder.root.iterdir():
        # While a file's date is ahead of its access time, every read moves that time.
        os.utime(path, (1, 4 * 10**9))
    eventually(lambda: all(signature for signature, _ in stamps(folder)))

    def reads():
        return {path.name: path.stat().st_atime_ns for path in folder.root.glob("*.md")}

    revision = sync().revision
    before, clock = reads(), folder / "clock.txt"
    if 10**9 in before.values():
        pytest.skip("this file system does not record reads")
    eventually(lambda: clock.touch() or clock.stat().st_mtime_ns > max(before.values()))
    report = sync()
    assert reads() == before
    assert (report.steps, report.unchanged, list(report.failed)) == ([], 5, ["binary.md"])
    assert api.GetStatus().revision == revision
    (folder / "n000.md").read_bytes()
    assert reads() != before


def test_an_edit_that_keeps_size_and_date_is_seen(api, folder, sync):
    for number in range(10):
        folder.put({"A.md": str(number)})
        os.utime(folder / "A.md", (5, 5))
        sync()
        assert api.files() == {"A.md": str(number).encode()}


def test_moves_are_found_by_identity(api, folder, sync, identities):
    folder.put({"A.md": "a", "e1.md": "", "e2.md": "", "1.md": "one", "2.md": "two"})
    sync()
    before = ids(api)
    moves = {"A.md": "x/B.md", "e1.md": "f1.md", "e2.md": "f2.md", "2.md": "3.md", "1.md": "2.md"}
    for old, new in moves.items():
        folder.move(old, new)
    folder.put({"x/B.md": "edited", "1.md": "a new one"})
    assert done(sync()) == {
        "moved": sorted(moves.values()),
        "updated": ["x/B.md"],
        "created": ["1.md"],
    }
    assert {old: ids(api)[new] for old, new in moves.items()} == before
    assert api.files() == folder.files()


def test_a_copy_is_a_move_only_if_nothing_else_fits(api, folder, sync):
    folder.put({"a.md": "alone", "t1.md": "twin", "t2.md": "twin", "e.md": "", "r.md": "old"})
    sync()
    for path in folder.files():
        (folder / path).unlink()
    # These are likely to get the inodes that have just been freed.
    folder.put({"b.md": "alone", "u1.md": "twin", "u2.md": "twin", "f.md": "", "s.md": "new"})
    assert done(sync()) == {
        "moved": ["b.md"],
        "created": ["f.md", "s.md", "u1.md", "u2.md"],
        "deleted": ["e.md", "r.md", "t1.md", "t2.md"],
    }


def test_changes_in_the_store_are_kept_and_clashes_lose_neither_side(api, folder, sync):
    folder.put({name: name for name in ("both.md", "gone.md", "ahead.md", "old.md", "back.md")})
    sync()
    for path in ("both.md", "gone.md", "ahead.md", "own.md", "rival.md"):
        api.write(path, "store")
    api.MoveNote(ref="old.md", path="new.md", path_only=True)
    api.DeleteNote(ref="back.md")
    folder.put({"both.md": "disk", "rival.md": "disk"})
    (folder / "gone.md").unlink()
    files, notes = folder.files(), api.files() | {"back.md": b"back.md"}
    for _ in range(2):
        report = sync()
        assert sorted(report.failed) == ["both.md", "gone.md", "rival.md"]
        assert report.kept == ["ahead.md", "new.md", "own.md"]
        assert (folder.files(), api.files()) == (files, notes)
    assert not sync(overwrite=True).failed
    assert api.files() == folder.files() == files


def test_the_first_sync_takes_over_from_an_import(api, folder, sync):
    api.load({"edited.md": "1", "deleted.md": "2", "moved.md": "3", "ahead.md": "4"})
    api.write("ahead.md", "store")
    api.write("own.md", "store")
    folder.put({"edited.md": "one", "to.md": "3", "ahead.md": "4"})
    report = sync()
    assert done(report) == {"updated": ["edited.md"], "deleted": ["deleted.md"], "moved": ["to.md"]}
    assert (report.kept, report.failed) == (["ahead.md", "own.md"], {})


@pytest.mark.parametrize("damage", [None, b"", b"\0" * 99, slice(-9)])
def test_a_lost_or_damaged_ledger_loses_nothing(api, folder, sync, tmp_path, damage):
    folder.put({"A.md": "a", "B.md": "b", "C.md": "c"})
    sync()
    for path in ("A.md", "B.md", "own.md"):
        api.write(path, "store")
    folder.put({"A.md": "disk"})
    (folder / "B.md").unlink()
    (ledger,) = (tmp_path / "ledgers").glob("*.ledger")
    if damage is None:
        ledger.unlink()
    else:
        ledger.write_bytes(ledger.read_bytes()[damage] if isinstance(damage, slice) else damage)
    files, notes = folder.files(), api.files()
    assert "A.md" in sync().failed
    assert (folder.files(), api.files()) == (files, notes)


@pytest.mark.parametrize(("notes", "gone", "stops"), [(21, 20, 0), (84, 21, 0), (83, 21, 1)])
def test_deleting_too_much_needs_a_flag(api, folder, sync, notes, gone, stops):
    folder.put(numbered(notes))
    revision = sync().revision
    for path in numbered(gone):
        (folder / path).unlink()
    folder.put({"new.md": "new"})
    if stops:
        with refused("FOLDER_REFUSED", "21 of the 83", "--allow-deletes"):
            sync()
        assert sync(dry_run=True).held
        assert api.GetStatus().revision == revision
    assert len(done(sync(allow_deletes=stops))["deleted"]) == gone
    assert api.files() == folder.files()


def test_a_folder_that_is_missing_or_not_mounted_deletes_nothing(api, folder, sync, tmp_path):
    folder.put({"A.md": "a"})
    sync()
    folder.root.rename(tmp_path / "away")
    with refused("FOLDER_REFUSED", "cannot read"):
        sync()
    folder.root.mkdir()
    with refused("FOLDER_REFUSED", "may not be mounted"):
        sync()
    (tmp_path / "away").replace(folder.root)
    (folder / "A.md").unlink()
    assert done(sync()) == {"deleted": ["A.md"]}


def test_a_link_to_a_missing_disk_deletes_nothing(api, folder, sync, tmp_path):
    (tmp_path / "disk").mkdir()
    (folder / "linked").symlink_to(tmp_path / "disk")
    folder.put({"linked/A.md": "a", "B.md": "b"})
    sync()
    (tmp_path / "disk").rename(tmp_path / "away")
    assert list(sync().failed) == ["linked"]
    (folder / "linked").unlink()
    assert done(sync()) == {"deleted": ["linked/A.md"]}


def test_what_cannot_be_read_is_not_deleted(api, folder, sync, start, unprivileged):
    folder.put({"shut/A.md": "a", "B.md": "b", "C.md": "c"})
    assert start("sync", "vault").wait() == 0
    notes = api.files()
    folder.put({"C.md": b"\1\2\3\4" * 9})
    for name in ("shut", "B.md"):
        (folder / name).chmod(0)
    command = start("sync", "vault", "--json", prefix=unprivileged)
    assert command.wait() == 1
    (folder / "shut").chmod(0o700)
    assert [file["path"] for file in json.loads(command.out)["failed"]] == ["B.md", "C.md", "shut"]
    assert api.files() == notes


def test_a_dry_run_says_what_a_sync_then_does(api, folder, sync):
    folder.put({"A.md": "a", "B.md": "b", "C.md": "c"})
    assert len(sync(dry_run=True, source="new").steps) == 3
    assert [source.name for source in api.ListSources().sources] == ["main"]
    revision = sync().revision
    folder.move("A.md", "Z.md")
    (folder / "B.md").unlink()
    folder.put({"C.md": "changed", "D.md": "d"})
    planned = done(sync(dry_run=True))
    assert api.GetStatus().revision == revision
    assert done(sync()) == planned
    assert len(planned) == 4


def test_findings_are_reported_and_strict_refuses(api, folder, sync):
    folder.put({"z/Task.md": TASK_SCHEMA, "Bad.md": "---\ntype: task\n---\n"})
    assert list(sync(strict=True).failed) == ["Bad.md"]
    assert list(api.files()) == ["z/Task.md"]
    report = sync()
    assert ([finding.path for finding in report.findings], report.failed) == (["Bad.md"], {})


def test_a_strict_schema_does_not_stop_files_moving(api, folder, sync):
    schema = TASK_SCHEMA.replace("entity:", "settings:\n  validation: strict\nentity:")
    folder.put({"Task.md": schema, "a/Bad.md": "---\ntype: task\n---\n", "a/Good.md": "good"})
    sync()
    with refused("SCHEMA_VIOLATION"):
        api.write("Worse.md", "---\ntype: task\n---\n")
    folder.move("a", "b")
    report = sync()
    assert (done(report), report.failed) == ({"moved": ["b/Bad.md", "b/Good.md"]}, {})


def test_the_command_works_with_and_without_a_server(folder, start, tmp_path):
    folder.put({"A.md": "a"})
    assert (start("sync", "nowhere").wait(), (tmp_path / "store").exists()) == (1, False)
    assert start("sync", "vault", "--watch", "--dry-run").wait() == 2
    embedded = start("sync", "vault")
    assert embedded.wait() == 0
    assert embedded.out.startswith("1 created, 0 updated, 0 moved, 0 deleted, 0 unchanged")
    with Server(tmp_path / "store") as server:
        folder.move("A.md", "B.md")
        assert start("sync", "vault", "--json").first_document()["moved"] == 1
        remote = ("sync", "vault", "--json", "--server", server.address)
        assert start(*remote).first_document()["unchanged"] == 1
        folder.put({"B.md": "b"})
        assert start(*remote).first_document()["updated"] == 1
    assert list(folder.files()) == ["B.md"]
    assert len(list(tmp_path.glob("st*/**/*.ledger"))) == 2


def test_a_real_vault(api, folder, sync, shared_data):
    vault = shared_data / "vaults/kepano"
    folder.put({"in" / path.relative_to(vault): path.read_bytes() for path in vault.rglob("*.md")})
    created = len(sync().steps)
    before = ids(api)
    folder.move("in", "out")
    assert len(done(sync())["moved"]) == created > 50
    assert ids(api) == {f"out{path[2:]}": id for path, id in before.items()}
    api.assert_sound()
