import pytest

from notelith.core import limits
from notelith.v1.note_pb2 import ChangeKind
from notelith.v1.note_service_pb2 import File
from support.api import refused


def test_a_note_is_written_read_and_deleted(either_api):
    api = either_api
    text = "---\ntitle: Plan\ntags: [a]\n---\n- [cost] 4 #cheap\n- needs [[Wood]]\n"
    written = api.write("p/plan.md", text)
    assert (written.kind, written.revision) == (ChangeKind.CHANGE_KIND_CREATED, 1)
    api.write("Wood.md", "For the [[Plan]].")

    got = api.GetNote(ref=written.note.id)
    assert got.note == written.note
    assert (got.note.content, got.note.title, got.note.permalink) == (text, "Plan", "p/plan")
    assert [(o.category, o.value, o.line) for o in got.parsed.observations] == [("cost", "4", 5)]
    (relation,) = got.parsed.relations
    assert text[relation.span.start : relation.span.end] == "[[Wood]]"
    assert relation.target_note.path == "Wood.md"
    assert [(b.note.path, b.type) for b in got.backlinks] == [("Wood.md", "links_to")]

    again = api.write("p/plan.md", text)
    assert (again.kind, again.revision) == (ChangeKind.CHANGE_KIND_UNCHANGED, 2)
    assert api.write("p/plan.md", "new").note.id == written.note.id
    api.DeleteNote(ref="plan")
    with refused("NOTE_NOT_FOUND", "plan"):
        api.GetNote(ref="plan")


def test_backlinks_say_when_they_are_cut_off(api):
    api.load({f"n{number}.md": "[[Hub]]" for number in range(3)} | {"Hub.md": ""})
    assert api.GetNote(ref="Hub", max_backlinks=2).backlinks_truncated
    assert not api.GetNote(ref="Hub", max_backlinks=3).backlinks_truncated


@pytest.mark.parametrize(
    "path",
    ["", "../a.md", "a/../../b.md", "/a.md", "a//b.md", "..\\a.md", "a.txt", "a\0.md", ".md"],
)
def test_a_bad_path_is_refused_and_creates_nothing(api, path):
    with refused("INVALID_PATH", "path"):
        api.write(path, "x", source="new")
    assert api.GetStatus().revision == 0
    with refused("SOURCE_NOT_FOUND", "new"):
        api.QueryNotes(source="new")


def test_preconditions_guard_against_lost_updates(either_api):
    api = either_api
    first = api.write("A.md", "one").note.etag
    second = api.write("A.md", "two", etag=first).note.etag
    with refused("STALE_ETAG", "A.md") as caught:
        api.write("A.md", "three", etag=first)
    assert caught.value.metadata["etag"] == second
    with refused("STALE_ETAG"):
        api.DeleteNote(ref="A", etag=first)
    with refused("STALE_ETAG", "no such note"):
        api.write("B.md", "x", etag=first)
    with refused("NOTE_EXISTS"):
        api.write("A.md", "four", create_only=True)
    assert api.files() == {"A.md": b"two"}


def test_a_locked_note_changes_only_on_purpose(api):
    api.write("A.md", "---\nlocked: true\n---\n")
    with refused("NOTE_LOCKED", "A.md"):
        api.write("A.md", "x")
    with refused("NOTE_LOCKED"):
        api.DeleteNote(ref="A")
    assert not api.write("A.md", "x", ignore_lock=True).note.locked


def test_validate_only_answers_and_stores_nothing(api):
    api.load({"A.md": "[[B]]", "B.md": ""})
    assert api.write("C.md", "x", validate_only=True).note.path == "C.md"
    rehearsed = api.DeleteNote(ref="B", validate_only=True)
    assert (rehearsed.broken_link_count, rehearsed.revision) == (1, 1)
    assert sorted(api.files()) == ["A.md", "B.md"]
    api.assert_sound()


def test_a_request_id_applies_once(api):
    first = api.write("A.md", "one", request_id="r1")
    api.write("A.md", "two")
    repeat = api.write("A.md", "one", request_id="r1")
    assert (repeat.revision, repeat.note.etag) == (first.revision, first.note.etag)
    assert api.files() == {"A.md": b"two"}
    with refused("REQUEST_ID_REUSED", "r1"):
        api.write("A.md", "other", request_id="r1")


def test_a_batch_is_one_revision_or_nothing(either_api):
    api = either_api
    api.write("Old.md", "old")
    steps = [
        {"write": {"path": "A.md", "content": "[[B]]"}},
        {"write": {"path": "B.md", "content": "", "source": "main"}},
        {"delete": {"ref": "Old"}},
    ]
    with refused("NOTE_NOT_FOUND", "operation 3"):
        api.BatchWrite(operations=[*steps, {"delete": {"ref": "Old"}}])
    assert api.files() == {"Old.md": b"old"}
    done = api.BatchWrite(operations=steps)
    assert (done.revision, len(done.results)) == (2, 3)
    assert api.edges() == [("A.md", "links_to", "B.md")]
    api.assert_sound()


def test_one_bad_file_does_not_spoil_an_import(either_api):
    api = either_api
    files = [
        File(path="good.md", data=b"[[other]]"),
        File(path="binary.md", data=bytes(range(32)) * 9),
        File(path="../out.md", data=b"x"),
        File(path="huge.md", data=b"x" * (limits.ALL["note_bytes"] + 1)),
        File(path="other.md", data=b"---\nseen: @odd\n---\n"),
        File(path="good.md", data=b"a second text"),
    ]
    reply = api.load(files)
    assert [(failed.path, failed.error_reason) for failed in reply.failed] == [
        ("binary.md", "UNREADABLE_NOTE"),
        ("../out.md", "INVALID_PATH"),
        ("huge.md", "LIMIT_EXCEEDED"),
        ("good.md", "NOTE_EXISTS"),
    ]
    assert "note_bytes" in reply.failed[2].reason
    assert [(warning.path, warning.line) for warning in reply.warnings] == [("other.md", 2)]
    assert api.edges() == [("good.md", "links_to", "other.md")]


def test_an_import_skips_what_is_unchanged(api):
    api.load({"A.md": "a", "B.md": "b"})
    same = api.load({"A.md": "a", "B.md": "b"})
    assert (same.unchanged, same.revision) == (2, 1)
    mixed = api.load({"A.md": "a", "B.md": "new", "C.md": ""}, list_stored=True)
    assert (mixed.created, mixed.updated, mixed.unchanged) == (1, 1, 1)
    assert [file.etag for file in mixed.stored] == [note.etag for note in api.QueryNotes().notes]
    stale = api.load([File(path="A.md", data=b"x", etag=mixed.stored[1].etag)])
    assert [failed.error_reason for failed in stale.failed] == ["STALE_ETAG"]


def test_an_export_is_of_one_revision_and_resumes(api):
    notes = {f"d{number % 2}/n{number}.md": f"{number}".encode() for number in range(1_200)}
    api.load(notes)
    stream = api.ExportNotes()
    first = next(stream)
    api.DeleteNote(ref="n1100")
    api.load({"d1/n1101.md": "changed", "d0/late.md": ""})
    for rest in (stream, api.ExportNotes(resume_token=first.resume_token)):
        assert {f.path: f.data for reply in (first, *rest) for f in reply.files} == notes
    assert len(api.files(folder="d1")) == 600
    with refused("INVALID_PAGE_TOKEN"):
        api.files(folder="d1", resume_token=first.resume_token)


def test_sources_are_created_changed_listed_and_deleted(either_api):
    api = either_api
    api.CreateSource(source={"name": "work"})
    with refused("SOURCE_EXISTS"):
        api.CreateSource(source={"name": "work"})
    with refused("INVALID_ARGUMENT", "source"):
        api.write("A.md", source="a/b")
    api.load({"A.md": "---\ncreated: 03/04/2026\n---\n[[x|B]]", "B.md": ""}, source="work")
    assert api.edges("work") == []

    api.UpdateSource(
        name="work", date_order="DATE_ORDER_DAY_FIRST", link_order="LINK_ORDER_LABEL_FIRST"
    )
    assert api.edges("work") == [("A.md", "links_to", "B.md")]
    assert api.GetNote(source="work", ref="A").note.create_time.ToJsonString()[:10] == "2026-04-03"
    api.assert_sound()
    first = api.ListSources(page_size=1)
    second = api.ListSources(page_token=first.next_page_token)
    listed = [(source.name, source.note_count) for source in (*first.sources, *second.sources)]
    assert listed == [("main", 0), ("work", 2)]

    with refused("SOURCE_NOT_EMPTY", "2 notes"):
        api.DeleteSource(name="work")
    deleted = api.DeleteSource(name="work", force=True)
    assert [source.name for source in api.ListSources().sources] == ["main"]
    api.assert_sound()
    api.UndoRevision(revision=deleted.revision)
    assert api.edges("work") == [("A.md", "links_to", "B.md")]
