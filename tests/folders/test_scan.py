"""Finding the note files under a folder."""

import json
import os

import pytest

from notelith import _native
from notelith.core import limits
from support.api import refused
from support.servers import eventually


def scanned(folder):
    scan = _native.Scan(str(folder.root))
    return scan, [path for path, _ in scan.stamps()]


def test_dot_folders_and_ignored_files_are_skipped_and_counted(folder):
    kept = [".hidden.md", "build/a.md", "env/b.MD", "sub/keep.tmp.md", "sub/top.md"]
    folder.put(dict.fromkeys(kept, "x"))
    folder.put({".gitignore": "*.tmp.md\r\n/top.md\nout/\n[", "sub/.gitignore": "!keep.tmp.md\n"})
    left_out = [".obsidian/c.md", "a.tmp.md", "top.md", "sub/out/d.md", "._e.md"]
    folder.put(dict.fromkeys([*left_out, "picture.png"], "x"))
    scan, paths = scanned(folder)
    assert (paths, scan.skipped, scan.failed) == (kept, 8, [])
    assert all(map(scan.skips, [*left_out, "new/out/f.md", "new/.trash/g.md", "new/h.tmp.md"]))
    assert not any(map(scan.skips, [*kept, "new/top.md", "sub/new/keep.tmp.md"]))


def test_loops_and_broken_links_are_reported(folder):
    folder.put({"a/note.md": "x"})
    links = {"a/up": "..", "out": "..", "self": "self", "lost.md": "nowhere", "disk": "nowhere"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.md")
    os.mkfifo(folder / ".gitignore")
    scan, paths = scanned(folder)
    assert paths == ["a/note.md"]
    assert [path for path, _ in scan.failed] == ["a/up", "lost.md", "out", "pipe.md", "self"]
    assert dict(scan.failed)["a/up"] == "a symbolic link makes a loop"
    assert scan.broken_links == ["disk"]


def test_a_folder_is_read_once_and_under_its_own_name(folder, tmp_path):
    folder.put({"real/note.md": "x"})
    (folder / "alias").symlink_to("real")
    # Each level leads to the next by two links, which makes 2**30 ways down.
    for level in range(31):
        (tmp_path / f"level{level}").mkdir()
    for level in range(30):
        for name in "ab":
            (tmp_path / f"level{level}" / name).symlink_to(f"../level{level + 1}")
    (tmp_path / "level30/deep.md").write_text("x")
    (folder / "maze").symlink_to("../level0")
    scan, paths = scanned(folder)
    assert paths == [f"maze/{'a/' * 30}deep.md", "real/note.md"]
    assert (scan.skipped, scan.failed) == (31, [])
    assert scan.skips("alias/new.md")


def test_bad_files_are_reported_and_the_rest_go_in(folder, start, unprivileged):
    folder.put({"good.md": "x", "binary.md": bytes(range(1, 9)) * 9, "huge.md": ""})
    folder.put({"closed.md": "x", "shut/in.md": "x", os.fsdecode(b"\xff.md"): "x"})
    os.truncate(folder / "huge.md", limits.ALL["note_bytes"] + 1)
    for name in ("closed.md", "shut"):
        (folder / name).chmod(0)
    command = start("import", "vault", "--json", prefix=unprivileged)
    assert command.wait() == 1
    (folder / "shut").chmod(0o700)
    report = json.loads(command.out)
    reasons = {file["path"]: file["reason"] for file in report["failed"]}
    assert report["created"] == 1
    assert reasons.keys() == {"binary.md", "closed.md", "huge.md", "shut", "\ufffd.md"}
    assert "note_bytes" in reasons["huge.md"]


def test_a_missing_folder_is_refused(tmp_path):
    with refused("FOLDER_REFUSED", "nowhere"):
        _native.Scan(str(tmp_path / "nowhere"))


def test_no_signature_outlasts_a_write(folder):
    def signature():
        return dict(_native.Scan(str(folder.root)).stamps())["a.md"][0]

    folder.put({"a.md": "000"})
    before = eventually(signature)
    for number in range(1, 200):
        folder.put({"a.md": f"{number:03}"})
        os.utime(folder / "a.md", ns=(10**18, 10**18))
        after = signature()
        assert not after or after != before
        before = after


@pytest.mark.parametrize("seconds", [-10, 4 * 10**9])
def test_a_file_dated_oddly_gets_a_signature(folder, seconds):
    folder.put({"a.md": "x"})
    os.utime(folder / "a.md", (seconds, seconds))
    assert eventually(lambda: _native.Scan(str(folder.root)).stamps()[0][1][0])
