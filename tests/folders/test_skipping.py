"""Notes whose files become skipped: they leave the source, and no file is lost anywhere."""

import json

import pytest

from notelith.core.errors import NotelithError
from notelith.v1.note_pb2 import DIALECT_OBSIDIAN
from support.servers import eventually

OWN = "named by .notelithignore"
VAULT = {".obsidian/templates.json": '{"folder": "T"}', "T/day.md": "day", "a.md": "a"}
NOTES = {f"{name}.md": name for name in "abcde"}


@pytest.mark.parametrize("is_behind", [False, True])
def test_another_copy_keeps_the_file(api, folder, other, sync, bind, is_behind):
    folder.put(NOTES)
    other.put(NOTES)
    sync()
    bind(root=other.root)
    if is_behind:
        folder.put({"a.md": "newer"})
        sync()
    folder.put({".notelithignore": "a.md"})
    (folder / "b.md").unlink()
    assert sync().left_source == {"a.md": OWN}
    assert sorted(api.files()) == ["c.md", "d.md", "e.md"]
    bind(root=other.root)
    assert sorted(other.files()) == ["a.md", "c.md", "d.md", "e.md"]
    # The copy that does not skip it has brought the note back, and the two do not fight over it.
    assert (bind().kept, bind(root=other.root).steps) == (["a.md"], [])
    # A real deletion still reaches the file.
    api.DeleteNote(ref="a")
    bind(root=other.root)
    assert ("a.md" in other.files(), "a.md" in folder.files()) == (False, True)


def test_a_note_comes_back_with_its_id(api, folder, sync):
    folder.put(NOTES)
    sync()
    id = api.GetNote(ref="a").note.id
    folder.put({".notelithignore": "a.md", "made from it.md": "a"})
    assert sync(dry_run=True).left_source == sync().left_source == {"a.md": OWN}
    (folder / ".notelithignore").unlink()
    sync()
    assert api.GetNote(ref="a").note.id == id


def test_a_broken_ignore_file_deletes_nothing(api, folder, sync):
    folder.put(NOTES | {".gitignore": "[ab].md", ".notelithignore": "![a-b].md"})
    sync()
    folder.put({".notelithignore": "# ours\n![b-a].md"})
    report = sync()
    assert "line 2" in report.failed[".notelithignore"].reason
    assert (report.steps, len(api.files())) == ([], 5)


def test_skipping_most_notes_needs_permission(api, folder, sync):
    folder.put({f"{n}.md": str(n) for n in range(30)})
    sync()
    folder.put({".notelithignore": "*"})
    with pytest.raises(NotelithError, match=f"the files of 30 are now skipped .0.md: {OWN}"):
        sync()
    assert len(sync(allow_deletes=True).left_source) == 30


def test_a_binding_follows_settings_and_the_dialect(folder, serve):
    folder.put({"a.md": "a", "b.md": "b", "T/day.md": "day", "X/x.md": "x"})
    server, api = serve()

    def holds(*paths):
        eventually(lambda: sorted(api.files()) == [*paths])

    folder.put({".notelithignore": "b.md"})
    holds("T/day.md", "X/x.md", "a.md")
    folder.put(VAULT)
    eventually(lambda: "--dialect obsidian" in server.err)
    holds("T/day.md", "X/x.md", "a.md")
    api.UpdateSource(name="main", dialect=DIALECT_OBSIDIAN)
    holds("X/x.md", "a.md")
    folder.put({".obsidian/app.json": json.dumps({"userIgnoreFilters": ["X/"]})})
    holds("a.md")
    # Half a save lets nothing in.
    folder.put({".obsidian/app.json": '{"userIgn', "c.md": "c"})
    eventually(lambda: ".obsidian/app.json" in server.err)
    holds("a.md", "c.md")
    assert "a note left the source" in server.err
    assert {"b.md", "T/day.md", "X/x.md"} <= folder.files().keys()
