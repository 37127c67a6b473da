"""Files that another program is writing, or has marked."""

import hashlib
import os
import sys

import pytest

from notelith import _native
from notelith.folders import files as files_module
from notelith.folders.files import Files, conflict_path
from notelith.folders.sync import Pairing
from support.folders import done, record, running
from support.servers import eventually

OLD = hashlib.sha256(b"old").hexdigest()


def texts(folder):
    return sorted((folder.files() or {}).values())


@pytest.mark.parametrize("change", ["write", "delete"])
@pytest.mark.parametrize("leases", [True, False], ids=["with leases", "without"])
def test_text_written_through_an_open_file_is_kept(
    api, folder, pairing, monkeypatch, change, leases
):
    if not leases:
        monkeypatch.setattr(files_module, "take_lease", lambda *_: False)
    elif sys.platform != "linux":
        pytest.skip("only Linux has leases")
    folder.put({"Log.md": "1", "Other.md": "other"})
    with running(pairing):
        with (folder / "Log.md").open("ab", buffering=0) as log:
            api.write("Log.md", "store") if change == "write" else api.DeleteNote(ref="Log")
            if leases:
                eventually(lambda: "stop writing to Log.md" in "".join(record(api).held))
            else:
                eventually(lambda: b"1" not in texts(folder))
            for text in (b"12", b"123"):
                log.write(text[-1:])
                eventually(lambda text=text: text in texts(folder))
        wanted = [b"123", b"other", *[b"store"] * (change == "write")]
        eventually(lambda: texts(folder) == wanted == sorted(api.files().values()))


def test_a_change_that_waited_for_a_writer_is_made_when_it_closes(api, folder, pairing):
    folder.put({"Log.md": "old"})
    with running(pairing, rescan_seconds=3600) as reports:
        with (folder / "Log.md").open("ab"):
            api.write("Log.md", "store")
            eventually(lambda: any(report.open_files or report.steps for report in reports[1:]))
        eventually(lambda: folder.files() == {"Log.md": b"store"})


@pytest.mark.parametrize("change", ["replace", "remove"])
def test_a_save_in_the_last_instant_is_kept(folder, change):
    folder.put({"A.md": "old", "saved": "theirs"})

    def save_first(frame, event, function):
        is_last_step = function is (_native.exchange_files if change == "replace" else os.rename)
        if event == "c_call" and is_last_step:
            sys.setprofile(None)
            folder.move("saved", "A.md")

    files = Files(folder.root)
    sys.setprofile(save_first)
    try:
        files.replace("A.md", b"ours", OLD) if change == "replace" else files.remove("A.md", OLD)
    finally:
        sys.setprofile(None)
    ((_, copy),) = files.copies
    assert folder.files() == {copy: b"theirs"} | ({"A.md": b"ours"} if change == "replace" else {})


def test_a_files_attributes_are_kept_or_reported(api, folder, bind, tmp_path):
    folder.put(dict.fromkeys(["tagged.md", "linked.md", "fixed.md", "kept.md"], "old"))
    try:
        os.setxattr(folder / "tagged.md", "user.colour", b"red")
    except (OSError, AttributeError):
        pytest.skip("no extended attributes can be set here")
    os.link(folder / "linked.md", tmp_path / "link")
    for name in ("fixed.md", "kept.md"):
        (folder / name).chmod(0o444)
    bind()
    for name in ("tagged.md", "linked.md", "fixed.md"):
        api.write(name, "new")
    api.DeleteNote(ref="kept")
    report = bind()
    assert done(report) == {"written": ["linked.md", "tagged.md"]}
    assert os.getxattr(folder / "tagged.md", "user.colour") == b"red"
    assert [(each.path, "hard link" in each.message) for each in report.warnings] == [
        ("linked.md", True)
    ]
    assert ["read-only" in report.failed[name].reason for name in ("fixed.md", "kept.md")] == [
        True
    ] * 2
    assert (folder / "fixed.md").read_text() == (folder / "kept.md").read_text() == "old"


@pytest.mark.parametrize("change", ["deleted", "edited"])
def test_a_file_put_back_after_a_pass_was_killed_keeps_its_text(
    api, folder, sync, bind, monkeypatch, change
):
    """As when a git branch is left and entered again. The pass stored the change, but no ledger."""
    folder.put({"a.md": "the first text", "b.md": "", "c.md": ""})
    sync()
    (folder / "a.md").unlink()
    folder.put({"a.md": "another text"} if change == "edited" else {})

    save, revision = Pairing._save, api.GetStatus().revision

    def save_or_die(pairing, report):
        if api.GetStatus().revision > revision:
            raise KeyboardInterrupt
        save(pairing, report)

    with monkeypatch.context() as patch:
        patch.setattr(Pairing, "_save", save_or_die)
        with pytest.raises(KeyboardInterrupt):
            sync()
    folder.put({"a.md": "the first text"})
    bind()
    assert folder.files()["a.md"] == b"the first text"


@pytest.mark.parametrize("change", ["moved", "deleted"])
def test_a_new_file_where_a_killed_pass_took_one_away_is_no_edit_of_its_note(
    api, folder, bind, monkeypatch, change
):
    folder.put({"a.md": "the first text", "b.md": "", "c.md": ""})
    bind()
    gone = api.MoveNote(ref="a", path="z.md", path_only=True) if change == "moved" else None
    gone = gone or api.DeleteNote(ref="a")
    save = Pairing._save

    def save_or_die(pairing, report):
        if not (folder / "a.md").exists():
            raise KeyboardInterrupt
        save(pairing, report)

    with monkeypatch.context() as patch:
        patch.setattr(Pairing, "_save", save_or_die)
        with pytest.raises(KeyboardInterrupt):
            bind()
    api.UndoRevision(revision=gone.revision)
    folder.put({"a.md": "another file"})
    bind()
    assert {b"the first text", b"another file"} <= set(folder.files().values())


@pytest.mark.parametrize("change", ["deleted", "rewritten"])
def test_a_conflict_copy_is_not_lost_with_an_earlier_file_of_its_name(api, folder, bind, change):
    copy = conflict_path("A.md", b"the store's text")
    folder.put({"A.md": "one", copy: "the store's text", "b.md": "", "c.md": ""})
    bind()
    api.write("A.md", "the store's text")
    api.DeleteNote(ref=copy) if change == "deleted" else api.write(copy, "later")
    folder.put({"A.md": "the file's text"})
    bind()
    bind()
    assert {b"the store's text", b"the file's text"} <= set(folder.files().values())
