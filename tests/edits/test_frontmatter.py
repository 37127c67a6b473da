import pytest

from support.api import refused


def edited(api, yaml, edit):
    api.write("N.md", f"---\n{yaml}---\nbody")
    content = api.EditNote(ref="N", edits=[edit]).note.content
    assert content.startswith("---\n")
    assert content.endswith("---\nbody")
    return content[4:-8]


def text(key, value):
    return {"set_field": {"key": key, "text": value}}


def json(key, value):
    return {"set_field": {"key": key, "json": value}}


@pytest.mark.parametrize(
    ("yaml", "edit", "wanted"),
    [
        ("zip: 01234 # home\nv: 1.10\n", text("k", "x"), "zip: 01234 # home\nv: 1.10\nk: x\n"),
        ("k: old # why\nb: no\n", text("k", "new"), "k: new # why\nb: no\n"),
        ("k:\n  - a\n  - b\nz: 1\n", text("k", "x"), "k: x\nz: 1\n"),
        ("k: |\n  a\n  b\nz: 1\n", text("k", "x"), "k: x\nz: 1\n"),
        ("k:\nz: 1\n", text("k", "x"), "k: x\nz: 1\n"),
        ("k: 'same'\n", text("k", "same"), "k: 'same'\n"),
        ("", text("k", "no"), 'k: "no"\n'),
        ("", text("due", "2026-07-12"), 'due: "2026-07-12"\n'),
        ("", text("a: b", "c\nd: e"), '"a: b": "c\\nd: e"\n'),
        ("  a: 1\n", text("k", "x"), "  a: 1\n  k: x\n"),
        ("a: 1\n...\n", text("k", "x"), "a: 1\nk: x\n...\n"),
        ("by: @ines\nat: {{date}}\n", text("k", "x"), "by: @ines\nat: {{date}}\nk: x\n"),
        ("by: @ines\nz: 1\n", text("by", "x"), "by: x\nz: 1\n"),
        ("d: &d\n  k: 1\n<<: *d\n", text("k", "x"), "d: &d\n  k: 1\n<<: *d\nk: x\n"),
        ("", json("k", '[1.10, true, null, {"a": "b c"}]'), "k: [1.10, true, null, {a: b c}]\n"),
        ('k: "3"\n', json("k", "3"), "k: 3\n"),
        ('{"a": 1}\n', text("k", "x"), '{"a": 1, "k": "x"}\n'),
        ('{\n  "a": 1\n}\n', json("k", "[2]"), '{\n  "a": 1,\n  "k": [2]\n}\n'),
        ("{}\n", text("k", "x"), '{"k": "x"}\n'),
        ("# top\na: 1\nk:\n  - x\n# end\n", {"remove_field": "k"}, "# top\na: 1\n# end\n"),
        ("k: 1\na: 1\nk: 2\n", {"remove_field": "k"}, "a: 1\n"),
        ("k: 1\n", {"remove_field": "k"}, ""),
        ("{a: 1, k: 2}\n", {"remove_field": "k"}, "{a: 1}\n"),
        ('{\n "k": 1,\n "a": 2\n}\n', {"remove_field": "k"}, '{\n "a": 2\n}\n'),
        ('{\n "a": 1,\n "k": 2\n}\n', {"remove_field": "k"}, '{\n "a": 1\n}\n'),
    ],
)
def test_only_the_key_changes(api, yaml, edit, wanted):
    assert edited(api, yaml, edit) == wanted


def test_a_note_without_frontmatter_gains_it_after_its_byte_order_mark(api):
    api.write("N.md", b"\xef\xbb\xbfa\r\n")
    api.EditNote(ref="N", edits=[text("k", "v")])
    assert api.files()["N.md"] == b"\xef\xbb\xbf---\r\nk: v\r\n---\r\na\r\n"


def test_a_wikilink_is_text_in_text_and_a_link_in_json(api):
    api.write("N.md")
    api.EditNote(ref="N", edits=[text("a", "[[A]]"), json("b", '"[[B]]"')])
    parsed = api.GetNote(ref="N").parsed
    assert [entry.value.text for entry in parsed.frontmatter] == ["[[A]]", "[[B]]"]
    assert [relation.target for relation in parsed.relations] == ["B"]


@pytest.mark.parametrize("edit", [text("k", "x"), {"remove_field": "k"}, {"remove_field": "K"}])
def test_a_key_that_others_depend_on_or_that_is_missing_is_refused(api, edit):
    with refused("EDIT_MISMATCH", "N.md"):
        edited(api, "k: &a one\nb: *a\n", edit)


@pytest.mark.parametrize("value", ["", "{", "NaN", '"\\ud800"', "[" * 100_000])
def test_bad_json_is_refused(api, value):
    with refused("INVALID_ARGUMENT", "json"):
        edited(api, "", json("k", value))
