"""A source has one folder, and knows it at a new place."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from notelith.folders.ledger import LedgerFile
from notelith.folders.sync import Pairing
from support.api import Api, refused
from support.folders import done, ids, numbered, record, running
from support.servers import Server, eventually

WORK = {"Salaries.md": b"review", "Index.md": b"work"}
HOME = {"Soup.md": b"soup", "Index.md": b"home"}


def as_released(api, tmp_path):
    """Leave only what the first release kept: ledgers that name no folder."""
    api.caller._engine.store.write(lambda txn: txn.set_folder("main", None))
    for path in (tmp_path / "ledgers").glob("*.ledger"):
        LedgerFile(path).save(replace(LedgerFile(path).load(), folder_id=""))


def test_a_source_has_one_folder(api, folder, other, sync, bind):
    folder.put(WORK)
    other.put(HOME)
    revision = sync().revision
    for attempt in (
        lambda: sync(other.root),
        lambda: sync(other.root, dry_run=True),
        lambda: sync(other.root, overwrite=True, allow_deletes=True),
        lambda: bind(root=other.root),
    ):
        with refused("FOLDER_REFUSED", str(folder.root), "--source", "--adopt"):
            attempt()
    assert (bind().steps, api.GetStatus().revision) == ([], revision)
    assert (api.files(), folder.files(), other.files()) == (WORK, WORK, HOME)
    assert len(sync(other.root, source="home").steps) == 2
    assert [each.path for each in api.ListFolders().folders] == [str(other.root), str(folder.root)]


def test_one_shared_file_does_not_make_two_folders_the_same(folder, other, sync):
    folder.put({"README.md": "template"})
    other.put({"README.md": "template"} | numbered(2))
    sync()
    with refused("FOLDER_REFUSED", "other files"):
        sync(other.root)


def test_an_adopted_folder_loses_nothing_and_the_old_one_is_refused(
    api, folder, other, bind, start, tmp_path
):
    folder.put(WORK)
    other.put(HOME)
    watching = start("sync", "vault", "--watch", "--json")
    watching.first_document()
    bind(root=other.root, adopt=True)
    bind(root=other.root)
    assert sorted(other.files().values()) == [b"home", b"review", b"soup", b"work"]
    assert watching.wait() == 1
    assert f"now belongs to {other.root}" in watching.err
    other.put(numbered(3))
    bind(root=other.root)
    assert start("sync", "vault", "--watch").wait() == 1
    assert folder.files() == WORK


@pytest.mark.parametrize("first", ["", "sub"])
@pytest.mark.parametrize("adopt", [False, True])
def test_a_folder_inside_or_around_is_refused(folder, sync, bind, first, adopt):
    folder.put({"A.md": "a", "sub/A.md": "a"})
    sync(folder / first)
    second = folder / ("" if first else "sub")
    with refused("FOLDER_REFUSED", "around" if first else "inside", "--source"):
        bind(root=second, adopt=adopt)
    assert sync(second, source="own").steps


def test_a_folder_that_was_moved_goes_on_as_before(api, folder, sync, bind, tmp_path):
    folder.put(numbered(6))
    sync()
    before = ids(api)
    api.write("n000.md", "store")
    api.DeleteNote(ref="n001")
    folder.root = folder.root.rename(tmp_path / "moved")
    folder.put({"n002.md": "disk"})
    (folder / "n003.md").unlink()
    assert done(bind(root=folder.root)) == {
        "written": ["n000.md"],
        "removed": ["n001.md"],
        "updated": ["n002.md"],
        "deleted": ["n003.md"],
    }
    assert ids(api).items() < before.items()
    assert record(api).path == str(folder.root)


def test_a_copy_of_the_folder_costs_neither_one_a_text(api, folder, sync, bind, tmp_path):
    folder.put(numbered(9))
    sync()
    shutil.copytree(folder.root, clone := tmp_path / "clone")
    folder.put({"n000.md": "newer", "uncommitted.md": "only here"})
    sync()
    (clone / "n001.md").write_text("a text that the store never saw")
    report = sync(clone)
    assert (done(report), report.kept) == ({"updated": ["n001.md"]}, ["n000.md", "uncommitted.md"])
    assert [(each.path, "copy" in each.message) for each in report.warnings] == [("n001.md", True)]
    before = folder.files()
    (copy,) = done(bind())["conflicted"]
    assert folder.files() == before | {copy: b"a text that the store never saw"}
    bind()
    assert not record(api).replaced
    bind(root=clone)
    (clone / "n001.md").write_text("an ordinary edit")
    sync(clone)
    assert done(bind()) == {"written": ["n001.md"]}


@pytest.mark.parametrize("synced_before", [False, True])
def test_overwriting_from_a_copy_costs_the_original_no_text(
    api, folder, sync, bind, tmp_path, synced_before
):
    folder.put(numbered(9))
    sync()
    shutil.copytree(folder.root, clone := tmp_path / "clone")
    folder.put({"n000.md": "newer", "uncommitted.md": "only here"})
    sync()
    if synced_before:
        sync(clone)
    report = sync(clone, overwrite=True)
    assert done(report) == {"updated": ["n000.md"], "deleted": ["uncommitted.md"]}
    before = folder.files()
    (copy,) = done(bind())["conflicted"]
    assert folder.files() == before | {copy: (clone / "n000.md").read_bytes()}


def test_a_copy_is_not_behind_a_note_that_was_deleted_and_written_anew(
    folder, sync, bind, tmp_path
):
    folder.put(numbered(9) | {"Plan.md": "the first plan"})
    sync()
    shutil.copytree(folder.root, clone := tmp_path / "clone")
    (folder / "Plan.md").unlink()
    sync()
    folder.put({"Plan.md": "another plan"})
    sync()
    for root in (clone, folder.root, folder.root, clone):
        bind(root=root)
    assert {b"the first plan", b"another plan"} <= set(folder.files().values())


def test_importing_a_part_of_the_folder_keeps_its_paths(folder, start):
    folder.put({"Top.md": "", "sub/Plan.md": "one", "sub/deep/More.md": "", "subway/Map.md": ""})
    assert start("sync", "vault").wait() == 0
    folder.put({"sub/Plan.md": "two", "sub/New.md": "", "subway/Map.md": "changed"})
    for part, counts in (("vault/sub/Plan.md", (0, 1, 0)), ("vault/sub", (1, 0, 2))):
        command = start("import", part, "--json")
        assert command.wait() == 0
        reply = json.loads(command.out)
        assert (reply["created"], reply["updated"], reply["unchanged"]) == counts


def test_status_names_what_no_pass_will_settle(api, folder, bind):
    folder.put({"A.md": "", "binary.md": b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 8})
    api.write(".trash/B.md", "")
    bind()
    skipped, failed = record(api).held
    assert skipped.endswith("skips their paths: .trash/B.md")
    assert "could not be synced: binary.md" in failed


@pytest.mark.parametrize("place", ["vault", "other"])
def test_a_store_of_the_first_release_knows_its_folder_by_its_ledger(
    api, folder, other, sync, bind, tmp_path, place
):
    folder.put(WORK)
    other.put(HOME)
    sync()
    as_released(api, tmp_path)
    api.DeleteNote(ref="Index")
    if place == "other":
        with refused("FOLDER_REFUSED", "another folder", "--source"):
            sync(other.root)
    assert done(bind()) == {"removed": ["Index.md"]}
    assert record(api).path == str(folder.root)


def test_an_import_replaces_no_note_that_has_a_file(api, folder, other, bind, start):
    folder.put(WORK)
    other.put(HOME)
    assert start("sync", "vault").wait() == 0
    for soup, counts in ((b"soup", (1, 0)), (b"broth", (0, 1))):
        other.put({"Soup.md": soup})
        command = start("import", "other", "--json")
        assert command.wait() == 1
        report = json.loads(command.out)
        assert (report["created"], report["updated"]) == counts
        assert [file["path"] for file in report["failed"]] == ["Index.md"]
        assert f"folder is {folder.root}: a binding will write" in command.err
    watching = start("sync", "vault", "--watch")
    eventually(lambda: folder.files() == WORK | {"Soup.md": b"broth"})
    assert watching.stop() == 0
    folder.put({"Index.md": "edited"})
    assert start("import", "vault", "--json").first_document()["updated"] == 1


def test_init_offers_a_new_source(api, folder, other, start):
    folder.put(WORK)
    other.put(HOME)
    assert start("init", "vault").wait() == 0
    refusal = start("init", "other")
    assert refusal.wait() == 1
    assert "--source other" in refusal.err
    for _ in range(2):
        assert start("init", "other", "--yes").wait() == 0
    assert (api.files(), api.files(source="other")) == (WORK, HOME)
    assert len(api.ListSources().sources) == 2


def test_a_server_refuses_a_second_folder_from_any_machine(folder, other, served_api, tmp_path):
    folder.put(WORK)
    other.put(HOME)
    with Pairing(served_api.caller, folder.root, "", tmp_path / "one") as pairing:
        pairing.sync()
    with (
        Pairing(served_api.caller, other.root, "", tmp_path / "two") as pairing,
        refused("FOLDER_REFUSED", str(folder.root)),
    ):
        pairing.sync()


def test_a_token_for_one_lane_still_syncs_and_learns_of_no_folder(api, folder, other, tmp_path):
    token = api.CreateToken(token={"name": "t", "role": "ROLE_WRITE", "lanes": ["owner"]}).secret
    limited = Api(api.caller.on_behalf_of(token))
    folder.put(WORK)
    other.put(HOME)
    for _ in range(2):
        with Pairing(limited.caller, folder.root, "", tmp_path / "ledgers") as pairing:
            pairing.sync()
    with (
        Pairing(limited.caller, other.root, "", tmp_path / "ledgers") as pairing,
        refused("FOLDER_REFUSED", "another folder"),
    ):
        pairing.sync()
    with refused("PERMISSION_DENIED"):
        limited.ListFolders()
    assert api.files() == WORK


@pytest.mark.parametrize("left", [{"stray.md": b"stray"}, {"A.md": b"older", "B.md": b"b"}])
def test_nothing_is_written_to_a_bare_mount_point(api, folder, pairing, mount, left):
    folder.put(left)
    mount(folder.root)
    folder.put({"A.md": "a", "B.md": "b"})
    with running(pairing, rescan_seconds=0.1):
        # Not lazily: a binding that is idle keeps no disk busy.
        aside = folder.root.with_name("aside")
        aside.mkdir()
        subprocess.run(["mount", "--bind", folder.root, aside], check=True)
        try:
            eventually(lambda: not subprocess.run(["umount", folder.root]).returncode)
            api.write("A.md", "edited")
            api.write("C.md", "new")
            eventually(lambda: "may not be mounted" in "".join(record(api).held))
            assert (record(api).unwritten_count, folder.files()) == (2, left)
            subprocess.run(["mount", "--bind", aside, folder.root], check=True)
        finally:
            subprocess.run(["umount", aside], check=True)
        wanted = {"A.md": b"edited", "B.md": b"b", "C.md": b"new"}
        eventually(lambda: folder.files() == wanted and not record(api).held)
    assert api.files() == wanted


def test_a_binding_that_starts_on_another_disk_changes_no_file(api, folder, bind, mount):
    folder.put(files := numbered(3))
    bind()
    api.write("n000.md", "store")
    mount(folder.root)
    folder.put(files := files | {"new.md": "new"})
    report = bind()
    assert (done(report), "--adopt" in report.held[0]) == ({"created": ["new.md"]}, True)
    assert (folder / "n000.md").read_text() == files["n000.md"]
    subprocess.run(["umount", folder.root], check=True)
    assert done(bind()) == {"written": ["n000.md", "new.md"]}
    mount(folder.root)
    folder.put(files)
    assert done(bind(adopt=True)) == {"written": ["n000.md"]}
    assert not bind().held


def test_a_subfolder_whose_disk_has_gone_keeps_its_notes(api, folder, bind, mount):
    folder.put({"A.md": "a", "disk/stray.md": "stray"})
    mount(folder / "disk")
    folder.put(numbered(3, "disk/"))
    bind()
    subprocess.run(["umount", folder / "disk"], check=True)
    api.write("disk/new.md", "new")
    notes, files = api.files(), folder.files()
    assert list(bind().failed) == ["disk"]
    assert (api.files(), folder.files()) == (notes, files)


def test_status_and_doctor_say_what_is_unwritten_or_held(api, folder, start, tmp_path):
    folder.put(numbered(30))
    with Server(tmp_path / "store") as server:
        remote = "--server", server.address
        assert start("sync", "vault", *remote).wait() == 0
        api.write("new.md", "new")
        api.write("brief.md", "")
        api.DeleteNote(ref="brief")
        api.MoveNote(ref="n029", path="moved.md")
        for path in numbered(25):
            (folder / path).unlink()
        assert start("sync", "vault", *remote).wait() == 1
        (shown,) = start("status", "--json", *remote).first_document()["folders"]
        assert (shown["path"], shown["bound"]) == (str(folder.root), False)
        assert (shown["unwritten_count"], shown["held_deletions"]) == (2, 25)
        for command in (start("status", *remote), start("doctor", *remote)):
            command.wait()
            assert "2 notes changed in the store" in command.out
            assert "would delete 25 of the 31 notes" in command.out
