"""The Python SDK's walk of a folder, against the command line's."""

import os
import random

import pytest

from notelith.folders import inspection
from notelith_client._batches import Batcher
from notelith_client._folders import Walk
from notelith_client.v1.note_service_pb2 import InspectFolderResponse

NAMES = ["a", "b", "ab", "é"]
PIECES = [*NAMES, "a.md", "b.md", "*", "**", "*.md", "a*", "?.md", "[ab]", "[!a].md"]


def assert_alike(root, pattern=None):
    inspected = InspectFolderResponse(skip_rules=[{"pattern": pattern}] if pattern else [])
    walk = Walk(root, Batcher(50))
    walk.follow(inspected)
    scan, batches = inspection.scan(root, inspected), list(walk.batches())
    rules = {str(file.relative_to(root)): file.read_bytes() for file in root.rglob(".*ignore")}
    read = sorted(file.path for batch in batches for file in batch.request.files)
    assert read == [path for path, _ in scan.stamps()], rules
    unsent = sorted(file.path for batch in batches for file in batch.unsent)
    assert unsent == [path for path, _ in scan.failed]
    notes = (file.relative_to(root).as_posix() for file in root.rglob("[ab].md"))
    assert all(scan.skips(path) != (path in read) for path in notes), rules


def test_random_ignore_rules(tmp_path):
    rng = random.Random(1)
    folders = [tmp_path.joinpath(*rng.choices(NAMES, k=rng.randint(1, 3))) for _ in range(14)]
    for folder in [tmp_path, *folders]:
        folder.mkdir(parents=True, exist_ok=True)
        for name in NAMES[:3]:
            (folder / f"{name}.md").touch()

    def rule():
        body = "/".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "", "!", "/", "!/"]) + body + rng.choice(["", "", "/", " "])

    for _ in range(300):
        for folder in [tmp_path, *(tmp_path.glob("[ab]"))]:
            for name, most in ((".gitignore", 4), (".notelithignore", 2)):
                lines = [rule() for _ in range(rng.randint(0, most))]
                (folder / name).write_text("\n".join(lines), "utf-8")
        assert_alike(tmp_path, rng.choice([None, "^a", r"b\.md$"]))


@pytest.mark.parametrize(
    "rules",
    [
        *(
            line.encode()
            for line in ["/", "!", "\\", "[", "[z-a]", "\\#a.md", "\\!a.md", "a.md\\ "]
        ),
        *(line.encode() for line in ["*\n!*/\n!a.md", "sub/**\n!sub/a.md", " a.md", "#a.md"]),
        "a.md\r\n".encode("utf-16"),
        "a.md".encode("utf-8-sig"),
    ],
)
def test_odd_ignore_rules(tmp_path, rules):
    (tmp_path / "sub").mkdir()
    for name in ["a.md", "#a.md", "!a.md", " a.md", "sub/a.md", "sub/b.md"]:
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_bytes(rules)
    assert_alike(tmp_path)


def test_odd_links_and_names(tmp_path):
    root = tmp_path / "root"
    for folder in (root, tmp_path / "outside"):
        folder.mkdir()
        (folder / "a.md").touch()
    links = {"x": "../outside", "y": "../outside", "up": "..", "self": "self", ".self": ".self"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert_alike(root)
    try:
        (root / os.fsdecode(b"caf\xe9.md")).touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert_alike(root)
