from datetime import UTC, datetime

import pytest

from notelith.core.times import now_ms
from notelith.v1.note_pb2 import ChangeKind
from support.api import refused
from support.servers import eventually


def kinds(versions):
    return [ChangeKind.Name(v.kind).removeprefix("CHANGE_KIND_").lower() for v in versions]


@pytest.fixture
def past(either_api):
    api = either_api
    api.write("A.md", "one\n[[B]]\n")
    api.write("B.md", "b\n")
    api.write("A.md", "two\n[[C]]")
    api.write("C.md", "c\n")
    api.DeleteNote(ref="B")
    return api


def test_versions_are_listed_compared_and_read(past):
    versions = past.ListVersions(ref="A").versions
    assert [(v.revision, v.actor) for v in versions] == [(3, "tester"), (1, "tester")]
    assert versions[0].etag == past.GetNote(ref="A").note.etag
    first = past.ListVersions(ref="B", page_size=1)
    second = past.ListVersions(ref="B", page_token=first.next_page_token)
    assert kinds([*first.versions, *second.versions]) == ["deleted", "created"]

    assert past.DiffVersions(ref="A").diff == (
        "--- A.md\trevision 1\n+++ A.md\trevision 3\n@@ -1,2 +1,2 @@\n"
        "-one\n-[[B]]\n+two\n+[[C]]\n\\ No newline at end of file\n"
    )
    assert past.DiffVersions(ref="B").diff.endswith("+++ /dev/null\n@@ -1 +0,0 @@\n-b\n")
    assert past.GetNote(ref="A", as_of={"revision": 2}).note.content == "one\n[[B]]\n"
    assert past.GetNote(ref="B", as_of={"revision": 4}).note.content == "b\n"
    assert [past.reached("A", as_of={"revision": r}) for r in range(1, 6)] == [
        [],
        ["B.md"],
        [],
        ["C.md"],
        ["C.md"],
    ]
    with refused("NOTE_NOT_FOUND", "did not exist at revision 3"):
        past.GetNote(ref="C", as_of={"revision": 3})
    with refused("REVISION_OUT_OF_RANGE", "6"):
        past.Traverse(ref="A", as_of={"revision": 6})


def test_a_time_names_the_last_revision_by_then(api):
    for text in ("one", "two", "three"):
        api.write("A.md", text)
        # Times are kept to the millisecond, and each revision needs its own.
        committed = api.ListVersions(ref="A").versions[0].commit_time.ToMilliseconds()
        eventually(lambda committed=committed: now_ms() > committed)
    second = api.ListVersions(ref="A").versions[1].commit_time
    assert api.GetNote(ref="A", as_of={"time": second}).note.content == "two"
    assert [change.revision for change in api.ListChanges(since=second).changes] == [3, 2]
    with refused("NOTE_NOT_FOUND"):
        api.GetNote(ref="A", as_of={"time": datetime(2001, 1, 1, tzinfo=UTC)})


def test_a_past_name_means_the_note_that_had_it_then(api):
    api.write("A.md", "first")
    api.DeleteNote(ref="A")
    api.write("A.md", "second")
    api.MoveNote(ref="A", path="B.md", path_only=True)
    api.write("A.md", "third")
    texts = [api.GetNote(ref="A", as_of={"revision": r}).note.content for r in (1, 3, 5)]
    assert texts == ["first", "second", "third"]
    (moved, _) = api.ListVersions(ref="B").versions
    assert (kinds([moved]), moved.previous_path) == (["moved"], "A.md")


@pytest.mark.parametrize("ref", ["beds/n", "memory://main/beds/n", "The Plot", "memory://old-log"])
def test_a_deleted_note_is_found_by_its_permalink_or_alias(api, ref):
    api.load({"North.md": "---\npermalink: beds/n\naliases: [The Plot]\n---\n", "Old Log.md": ""})
    id = api.GetNote(ref=ref).note.id
    api.DeleteNote(ref=ref)
    assert api.GetNote(ref=ref, as_of={"revision": 1}).note.id == id
    assert kinds(api.ListVersions(ref=ref).versions) == ["deleted", "created"]
    assert api.RestoreNote(ref=ref).note.id == id
    api.PurgeNote(ref=ref)
    with refused("NOTE_NOT_FOUND"):
        api.ListVersions(ref=ref)


def test_a_permalink_that_a_deleted_note_never_had_does_not_find_it(api):
    api.write("North Bed.md", "---\npermalink: beds/n\n---\n")
    api.DeleteNote(ref="North Bed")
    with refused("NOTE_NOT_FOUND"):
        api.PurgeNote(ref="north-bed")


def test_history_follows_a_move_and_a_purge_does_not(api):
    api.write("Old Log.md", "text")
    api.MoveNote(ref="Old Log", path="Middle.md", path_only=True)
    api.MoveNote(ref="Middle", path="New.md")
    for ref in ("Old Log", "Old Log.md", "old-log", "Middle"):
        assert kinds(api.ListVersions(ref=ref).versions) == ["moved", "moved", "created"]
        assert api.DiffVersions(ref=ref).to_version.path == "New.md"
    with refused("NOTE_NOT_FOUND"):
        api.PurgeNote(ref="Old Log")


def test_a_version_or_a_deleted_note_is_restored(past):
    id = past.ListVersions(ref="B").versions[0].id
    assert past.RestoreNote(ref="B").note.id == id
    past.RestoreNote(ref="A", revision=1)
    assert past.edges() == [("A.md", "links_to", "B.md")]
    with refused("INVALID_ARGUMENT", "revision"):
        past.RestoreNote(ref="A")

    past.DeleteNote(ref="B")
    past.write("B.md", "another")
    with refused("NOTE_EXISTS", "B.md"):
        past.RestoreNote(ref=id)
    assert past.RestoreNote(ref=id, path="B2.md").note.content == "b\n"
    past.assert_sound()


def test_undo_puts_a_whole_revision_back_or_refuses(either_api):
    api = either_api
    api.load({"A.md": "[[B]]", "B.md": "b", "C.md": "c"})
    before = api.files()
    steps = [
        {"write": {"path": "A.md", "content": "changed"}},
        {"delete": {"ref": "B"}},
        {"move": {"ref": "C", "path": "B.md"}},
        {"write": {"path": "C.md", "content": "new"}},
    ]
    batch = api.BatchWrite(operations=steps).revision
    later = api.write("A.md", "again").revision
    with refused("UNDO_CONFLICT", "A.md", f"revision {later}"):
        api.UndoRevision(revision=batch)
    api.UndoRevision(revision=later)
    undone = api.UndoRevision(revision=batch)
    assert kinds(undone.change.versions) == ["updated", "created", "moved", "deleted"]
    assert api.files() == before
    assert api.edges() == [("A.md", "links_to", "B.md")]
    api.assert_sound()


def test_a_purge_leaves_only_the_id(past):
    past.write("A.md", "- tells [[C]]", request_id="r")
    purged = past.PurgeNote(ref="A")
    assert purged.purged_versions == 3
    for ref in ("A", purged.id):
        with refused("NOTE_NOT_FOUND"):
            past.ListVersions(ref=ref)
    assert past.reached("B", as_of={"revision": 2}) == []
    versions = [v for change in past.ListChanges().changes for v in change.versions]
    assert {(v.path, *kinds([v])) for v in versions if v.id == purged.id} == {("", "purged")}
    assert past.write("A.md", "- tells [[C]]", request_id="r").note.path == ""
    with refused("UNDO_CONFLICT", "purged"):
        past.UndoRevision(revision=purged.revision)
    assert past.PurgeNote(ref="B").purged_versions == 2
    assert sorted(past.files()) == ["C.md"]
    past.assert_sound()


def test_retention_drops_the_past_and_never_the_present(api):
    api.write("Kept.md", "from the start")
    api.MoveNote(ref="Kept", path="Moved.md", path_only=True)
    api.write("Gone.md", "soon gone")
    api.DeleteNote(ref="Gone")
    api.UpdateRetention(retention={"revisions": 8})
    for number in range(30):
        api.write("A.md", f"{number}")
    status = api.GetStatus()
    assert 8 <= status.revision - status.oldest_revision <= 9
    assert len(api.ListVersions(ref="A").versions) == status.revision - status.oldest_revision + 1
    assert api.files() == {"Moved.md": b"from the start", "A.md": b"29"}
    with refused("NOTE_NOT_FOUND"):
        api.RestoreNote(ref="Gone")
    for old in ({"revision": 6}, {"time": datetime(2001, 1, 1, tzinfo=UTC)}):
        with refused("REVISION_OUT_OF_RANGE", "no longer"):
            api.GetNote(ref="A", as_of=old)
    with refused("REVISION_OUT_OF_RANGE"):
        next(api.Watch(after_revision=0))
    api.assert_sound()


def test_a_revision_is_kept_while_any_bound_holds_it(api):
    api.UpdateRetention(retention={"revisions": 1, "days": 1})
    for number in range(5):
        api.write("A.md", f"{number}")
    assert api.GetStatus().oldest_revision == 0


def changes_until(stream, revision):
    replies = []
    for reply in stream:
        replies += [reply] if reply.HasField("change") else []
        if reply.revision >= revision:
            return replies
    raise AssertionError("the stream ended")


def test_watch_gives_every_revision_once_from_anywhere(past):
    for after in range(5):
        replies = changes_until(past.Watch(after_revision=after), 5)
        assert [reply.change.revision for reply in replies] == list(range(after + 1, 6))
    live = past.Watch()
    assert next(live).revision == 5
    past.load({f"n{number}.md": "" for number in range(1_300)})
    (reply,) = changes_until(live, 6)
    assert (reply.change.operation, len(reply.change.versions)) == ("ImportNotes", 1_300)
    with refused("REVISION_OUT_OF_RANGE"):
        next(past.Watch(after_revision=99))


def test_watch_filters_by_source_and_type(api):
    person = "---\ntype: person\n---\n"
    api.load({"P.md": person, "N.md": ""})
    api.write("P.md", person, source="other")
    api.write("N.md", "changed")
    api.write("P.md", "no longer one")
    replies = changes_until(api.Watch(after_revision=0, sources=["main"], types=["Person"]), 4)
    seen = [(r.change.revision, [v.path for v in r.change.versions]) for r in replies]
    assert seen == [(1, ["P.md"]), (4, ["P.md"])]
    assert [c.revision for c in api.ListChanges(sources=["other"]).changes] == [2]


def test_a_revision_too_large_for_a_message_comes_in_parts(api):
    api.load({f"{'x' * 2000}{number}.md": "" for number in range(1_000)})
    parts = changes_until(api.Watch(after_revision=0), 1)
    assert [(part.partial, part.revision) for part in parts] == [(True, 0), (False, 1)]
    assert sum(len(part.change.versions) for part in parts) == 1_000
    assert max(part.ByteSize() for part in parts) < 4 << 20
