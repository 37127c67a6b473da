"""Files that are no notes, when their folder is moved in the store."""

import json

import pytest

from notelith.folders.files import Files
from support.folders import record

TRIP = {"trip/Coast.md": "![](img/boat.png)", "trip/img/boat.png": "boat", "trip/.data/t.csv": "t"}


def others(folder):
    return {path: data.decode() for path, data in folder.files().items() if path[-3:] != ".md"}


def test_a_moved_folder_takes_its_attachments_along(api, folder, sync, bind):
    card = {"id": "1", "type": "file", "file": "trip/Coast.md"}
    cards = [card, card | {"file": "trip/img/boat.png"}, {"type": "text", "text": json.dumps(card)}]
    folder.put(
        TRIP | {"Map.canvas": json.dumps({"nodes": cards}), "Home.md": "![](trip/img/boat.png)"}
    )
    sync()
    api.MoveFolder(folder="trip", new_folder="old/trip")
    api.MoveFolder(folder="old", new_folder="archive")
    before = folder.files()
    sync()
    assert folder.files() == before
    bind()
    found = others(folder)
    nodes = json.loads(found.pop("Map.canvas"))["nodes"]
    assert [node.get("file") for node in nodes[:2]] == [
        f"archive/{each['file']}" for each in cards[:2]
    ]
    assert nodes[2] == cards[2]
    assert found == {"archive/trip/img/boat.png": "boat", "archive/trip/.data/t.csv": "t"}
    assert (folder / "archive/trip/Coast.md").read_text().endswith("![](img/boat.png)")
    assert (folder / "Home.md").read_text() == "![](archive/trip/img/boat.png)"
    assert not (folder / "trip").exists()
    assert all(move.done for move in record(api).moves)


def test_undoing_a_merge_moves_back_only_what_moved(api, folder, bind):
    folder.put(TRIP | {"all/own.png": "own"})
    bind()
    before = folder.files()
    revision = api.MoveFolder(folder="trip", new_folder="all").revision
    bind()
    assert sorted(others(folder)) == ["all/.data/t.csv", "all/img/boat.png", "all/own.png"]
    api.UndoRevision(revision=revision)
    bind()
    assert folder.files() == before


def test_no_attachment_replaces_another_and_ignored_notes_stay_ignored(api, folder, bind):
    private = {"trip/.gitignore": "secret.md\n", "trip/secret.md": "secret"}
    folder.put(TRIP | private | {"all/img/boat.png": "another boat"})
    bind()
    api.MoveFolder(folder="trip", new_folder="all")
    assert [warning.path for warning in bind().warnings] == ["trip/img/boat.png"]
    bind()
    assert others(folder)["all/img/boat.png"] == "another boat"
    assert others(folder)["trip/img/boat.png"] == "boat"
    assert list(api.files()) == ["all/Coast.md"]


@pytest.mark.parametrize("moved", range(3))
def test_a_move_into_itself_that_is_cut_short_moves_each_file_once(
    api, folder, bind, monkeypatch, moved
):
    folder.put({"a/N.md": "n", "a/x.png": "1", "a/b/x.png": "2", "a/y.png": "3"})
    bind()
    api.MoveFolder(folder="a", new_folder="a/b")
    move_any, left = Files.move_any, iter(range(moved))

    def cut_short(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        move_any(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Files, "move_any", cut_short)
        bind()
    bind()
    assert others(folder) == {"a/b/x.png": "1", "a/b/b/x.png": "2", "a/b/y.png": "3"}


def test_a_canvas_that_shows_a_merged_note_is_named(api, folder, bind):
    board = json.dumps({"nodes": [{"type": "file", "file": "Rob.md"}]})
    folder.put({"Rob.md": "One\n", "Robert.md": "Two\n", "Board.canvas": board})
    bind()
    api.MergeNotes(ref="Rob", into_ref="Robert")
    (warning,) = bind().warnings
    assert (warning.path, "Rob.md" in warning.message) == ("Board.canvas", True)
