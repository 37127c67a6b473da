"""Changes that wait, and notes that come back."""

import json
import os
import shutil
import unicodedata

import pytest

from notelith.folders.plan import SyncMode
from support.api import refused
from support.folders import done, ids, numbered, record, running
from support.servers import eventually


def test_nothing_is_written_while_deletions_are_held(api, folder, bind, tmp_path):
    folder.put(numbered(25, "b/") | {"A.md": "a", "M.md": "m", "D.md": "d"})
    bind()
    (folder / "b").rename(tmp_path / "away")
    for path in ("b/n000.md", "A.md", "new.md"):
        api.write(path, "store")
    api.MoveNote(ref="M", path="N.md", path_only=True)
    api.DeleteNote(ref="D")
    files, notes = folder.files(), api.files()
    assert bind().steps == []
    assert (folder.files(), record(api).unwritten_count, record(api).held_deletions) == (
        files,
        5,
        25,
    )
    (tmp_path / "away").rename(folder / "b")
    bind()
    assert folder.files() == api.files() == notes
    assert (record(api).unwritten_count, record(api).held) == (0, [])


def test_deletions_in_quick_succession_count_together(api, folder, start):
    folder.put(files := numbered(100))
    watching = start("sync", "vault", "--watch", "--json")
    watching.first_document()
    for path in list(files)[:15]:
        (folder / path).unlink()
    eventually(lambda: len(api.files()) == 85)
    for path in list(files)[15:30]:
        (folder / path).unlink()
    eventually(lambda: "would delete 30 of the 100" in watching.err)
    assert len(api.files()) == 85
    assert start("sync", "vault", "--allow-deletes").wait() == 0
    assert api.files() == folder.files()


def test_a_note_whose_file_comes_back_keeps_its_id(api, folder, sync):
    folder.put({"A.md": "one", "B.md": "b", "P.md": "p"})
    sync()
    before = ids(api)
    for text in ("one", "as another branch has it"):
        (folder / "A.md").unlink()
        sync()
        folder.put({"A.md": text})
        assert done(sync()) == {"created": ["A.md"]}
        assert ids(api) == before
    assert len(api.ListVersions(ref="A").versions) == 5
    api.PurgeNote(ref="P")
    sync()
    assert ids(api)["P.md"] != before["P.md"]
    api.assert_sound()


def test_a_file_is_removed_only_for_a_deletion_in_the_log(api, folder, bind, pairing):
    folder.put(files := {"A.md": b"a", "B.md": b"b"})
    bind()
    with pairing() as paired, refused("STORE_DAMAGED", "does not list it"):
        # As if the index that lists notes had lost them.
        paired.mirror.notes, paired.mirror.paths = {}, {}
        paired.prepare(SyncMode.BOUND)
    api.DeleteNote(ref="A")
    api.write("B.md", "b", source="other")
    api.write("C.md", "c", source="other")
    api.UpdateRetention(retention={"revisions": 1})
    assert done(bind()) == {"created": ["A.md"]}
    assert folder.files() == files


def test_a_full_disk_does_not_keep_a_server_from_starting(folder, start, mount, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount(disk)
    folder.put({"A.md": "a"})
    assert start("sync", "vault", "--store", "disk/s").wait() == 0
    folder.put({"A.md": "word " * 99_000})
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free))
    server = start("serve", "vault", "--store", "disk/s", "--listen", "127.0.0.1:0", "--json")
    remote = "--json", "--server", server.first_document()["address"]

    def content():
        (command := start("get", "A", *remote)).wait()
        return json.loads(command.out)["note"]["content"]

    assert content() == "a"
    assert "waiting" in server.err
    (disk / "filler").unlink()
    eventually(lambda: content() != "a")
    assert server.stop() == 0


def test_a_rename_that_was_killed_is_known_after_an_edit(api, folder, bind, pairing):
    folder.put({"a/N.md": "n"})
    bind()
    api.MoveNote(ref="N", path="b/N.md", path_only=True)
    with pairing() as paired:
        # All that a pass has done when it is killed just after its renames.
        paired._intents.record(
            paired.prepare(SyncMode.BOUND).plan, paired.ledger, paired.mirror.revision
        )
        folder.move("a/N.md", "b/N.md")
    folder.put({"b/N.md": "edited"})
    api.MoveNote(ref="N", path="c/N.md", path_only=True)
    bind()
    assert folder.files() == api.files() == {"c/N.md": b"edited"}


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_in_another_normal_form_is_the_same_note(api, folder, bind, on_disk, typed):
    name, other = (unicodedata.normalize(form, "Café.md") for form in (on_disk, typed))
    folder.put({name: "old", "B.md": "b"})
    bind()
    api.write(other, "new")
    with refused("NOTE_EXISTS"):
        api.MoveNote(ref="B", path=other)
    bind()
    assert folder.files() == {name: b"new", "B.md": b"b"}


def test_two_saves_in_one_second_are_seen_where_events_are_polled(
    api, folder, pairing, monkeypatch
):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
    with running(pairing, rescan_seconds=3600):
        for text in (b"one", b"two"):
            folder.put({"A.md": text})
            os.utime(folder / "A.md", (5, 5))
            eventually(lambda text=text: api.files() == {"A.md": text})
