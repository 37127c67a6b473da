import pytest

from notelith.services.note.edits import KINDS
from notelith.v1.edit_pb2 import Edit
from notelith.v1.note_pb2 import ChangeKind
from support.api import refused

NOTE = "# Top\n\nintro\n\n## One\n\n- a\n\n### Deep\nlow\n\n## Two\ntwo\n"


def edited(api, text, *edits):
    api.write("N.md", text)
    api.EditNote(ref="N", edits=edits)
    data = api.files()["N.md"]
    return data if isinstance(text, bytes) else data.decode()


def section(kind, heading, content, **more):
    return {kind: {"heading": heading, "content": content, **more}}


def replace(find, text, count=0):
    return {"find_replace": {"find": find, "replace": text, "expected_count": count}}


def test_every_kind_of_edit_is_handled():
    assert set(KINDS) == {field.name for field in Edit.DESCRIPTOR.fields}


@pytest.mark.parametrize(
    ("text", "edit", "wanted"),
    [
        ("a\n", {"append": "b"}, "a\nb\n"),
        ("a", {"append": "b"}, "a\nb"),
        ("a\n\n", {"append": "b\n"}, "a\n\nb\n"),
        ("", {"append": "b"}, "b\n"),
        ("---\nk: v\n---", {"append": "b"}, "---\nk: v\n---\nb\n"),
        ("a\n", {"append": "---"}, "a\n\n---\n"),
        ("- r [[A]]\n", {"append": "words"}, "- r [[A]]\n\nwords\n"),
        ("- r [[A]]\n", {"append": "- r [[B]]"}, "- r [[A]]\n- r [[B]]\n"),
        ("- [k] a\n", {"append": "  goes on"}, "- [k] a\n  goes on\n"),
        ("<div>\n", {"append": "[[A]]"}, "<div>\n\n[[A]]\n"),
        ("a\n", {"prepend": "b"}, "b\na\n"),
        ("---\nk: v # c\n---\n\na\n", {"prepend": "b"}, "---\nk: v # c\n---\n\nb\na\n"),
        ("Head\n===\n", {"prepend": "b"}, "b\n\nHead\n===\n"),
        ("words\n", {"prepend": "- [k] v"}, "- [k] v\n\nwords\n"),
        ("a b a", replace("a", "$1\\1", 2), "$1\\1 b $1\\1"),
        ("---\nk: old\n---\n", replace("old", "new"), "---\nk: new\n---\n"),
        ("a\r\nb\r\n", replace("a\nb", "c\nd"), "c\r\nd\r\n"),
        ("a\r\nb\r\n", replace("\r\n", "\n", 2), "a\nb\n"),
        ("## A", section("replace_section", "A", "x"), "## A\nx"),
        ("## A\n## B\n", section("replace_section", "A", "x"), "## A\nx\n## B\n"),
        ("A\n-\nold\n\nB\n-\n", section("replace_section", "A", "x"), "A\n-\nx\n\nB\n-\n"),
    ],
)
def test_an_edit_changes_its_span(api, text, edit, wanted):
    assert edited(api, text, edit) == wanted


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (section("replace_section", "One", "x"), "- a\n\n### Deep\nlow\n", "x\n"),
        (section("replace_section", "## One", "x", keep_subsections=True), "- a\n", "x\n"),
        (section("replace_section", "Two", "## Two\n\nx"), "two\n", "x\n"),
        (section("replace_section", "Deep", ""), "low\n", ""),
        (section("insert_before_section", "Two", "x"), "## Two", "x\n\n## Two"),
        (section("insert_after_heading", "One", "- z"), "- a", "- z\n- a"),
        (section("append_to_section", "One", "x"), "low\n", "low\nx\n"),
        (section("append_to_section", "One", "- b", keep_subsections=True), "- a\n", "- a\n- b\n"),
    ],
)
def test_sections(api, edit, old, new):
    assert edited(api, NOTE, edit) == NOTE.replace(old, new)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (replace("absent", ""), "does not occur"),
        (replace("A", ""), "occurs 2 times"),
        (replace("B", "", 2), "occurs once"),
        (section("replace_section", "A", "x"), "on lines 1, 2"),
        (section("replace_section", "b", "x"), "no heading"),
        (section("replace_section", "### B", "x"), "no heading"),
        (section("replace_section", "Code", "x"), "no heading"),
    ],
)
def test_a_mismatch_undoes_the_edits_before_it(api, edit, words):
    text = "# A\n## A\n## B\n```\n# Code\n```\n"
    with refused("EDIT_MISMATCH", "N.md, edit 2", words):
        edited(api, text, {"append": "z"}, edit)
    assert api.files() == {"N.md": text.encode()}


def test_preconditions(either_api):
    api, edits = either_api, [{"append": "b"}]
    note = api.write("Garden Plan.md", "a\n").note
    with refused("NOTE_NOT_FOUND"):
        api.EditNote(ref="Garden Pla", edits=edits)
    with refused("STALE_ETAG"):
        api.EditNote(ref=note.id, edits=edits, etag="old")
    with refused("INVALID_ARGUMENT", "edits"):
        api.EditNote(ref=note.id)
    with refused("INVALID_ARGUMENT", "kind"):
        api.EditNote(ref=note.id, edits=[{}])
    assert api.EditNote(ref=note.id, edits=edits, validate_only=True).note.content == "a\nb\n"
    same = api.EditNote(ref=note.id, edits=[replace("a", "a")], etag=note.etag)
    assert (same.kind, same.revision) == (ChangeKind.CHANGE_KIND_UNCHANGED, note.revision)
    assert api.files() == {"Garden Plan.md": b"a\n"}


def test_a_lock_holds_unless_ignored(api):
    with refused("NOTE_LOCKED"):
        edited(api, "---\nlocked: true\n---\n", {"append": "b"})
    assert not api.EditNote(
        ref="N", edits=[{"remove_field": "locked"}], ignore_lock=True
    ).note.locked


def test_an_edit_reaches_a_note_in_the_source_that_its_ref_names(api):
    api.write("N.md", "a\n", source="work")
    api.EditNote(ref="work::N", edits=[{"append": "b"}])
    assert (api.files(source="work"), api.files()) == ({"N.md": b"a\nb\n"}, {})


def test_windows_1252_takes_what_it_can_hold(api):
    assert edited(api, b"the caf\xe9 is \x81\n", {"append": "€"}) == b"the caf\xe9 is \x81\n\x80\n"
    with refused("EDIT_MISMATCH", "Windows-1252", "花"):
        api.EditNote(ref="N", edits=[{"append": "花"}])
    with refused("EDIT_MISMATCH", "Windows-1252"):
        edited(api, b"\xc3\xa9 \xe9", replace(" é", ""))


def test_nuls_and_damaged_utf16_stay(api):
    assert edited(api, b"\0a\0b\0 c\n\0", replace("ab", "x")) == b"\0x\0 c\n\0"
    damaged = b"\xff\xfe\x00\xd8a\x00\n\x00"
    assert edited(api, damaged + b"!", {"append": "b"}) == damaged + b"b\x00\n\x00!"
