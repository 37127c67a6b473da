"""Changing one file behind a checksum."""

import hashlib

import pytest

from notelith.folders.files import ChangedMeanwhile, Files, conflict_path

OLD = hashlib.sha256(b"old").hexdigest()


def test_a_file_that_changed_after_the_plan_is_left_alone(folder):
    folder.put({"A.md": "theirs"})
    files = Files(folder.root)
    for path in ("A.md", "gone.md"):
        with pytest.raises(ChangedMeanwhile):
            files.replace(path, b"ours", OLD)
        with pytest.raises(ChangedMeanwhile):
            files.remove(path, OLD)
    with pytest.raises(OSError, match="something else"):
        files.create("A.md", b"ours")
    assert folder.files() == {"A.md": b"theirs"}


def test_a_reader_of_the_old_file_never_sees_it_change(folder):
    folder.put({"A.md": "old"})
    with (folder / "A.md").open("rb") as reader:
        assert Files(folder.root).replace("A.md", b"new", OLD) is None
        assert reader.read() == b"old"
    assert folder.files() == {"A.md": b"new"}


def test_a_link_within_the_folder_stays_a_link(folder):
    folder.put({"real.md": "old"})
    (folder / "link.md").symlink_to("real.md")
    Files(folder.root).replace("link.md", b"new", OLD)
    assert (folder / "link.md").is_symlink()
    assert (folder / "real.md").read_bytes() == b"new"


@pytest.mark.parametrize("path", ["../A.md", "a/../../A.md", "script.sh"])
def test_only_the_paths_of_notes_are_written(folder, tmp_path, path):
    with pytest.raises(OSError, match="not the path of a note"):
        Files(folder.root).create(path, b"x")
    assert list(tmp_path.rglob("*")) == [folder.root]


def test_a_conflict_copy_of_the_longest_name_can_be_written(folder):
    copy = conflict_path(f"sub/{'é' * 123}.markdown", b"x")
    Files(folder.root).create(copy, b"x")
    assert copy.endswith("é (conflict 2d711642).markdown")
    assert folder.files() == {copy: b"x"}
