"""Edits of TOML frontmatter, typed values, inline fields, tasks, outlines and anchors."""

import json

import pytest

from support.api import refused


def edited(api, text, *edits, dialect="PLAIN", path="db/N.md"):
    api.write(path, text)
    api.UpdateSource(name="main", dialect=f"DIALECT_{dialect}")
    api.EditNote(ref=path, edits=edits)
    return api.files()[path].decode()


def put(key, value):
    return {"set_field": {"key": key, "json": json.dumps(value)}}


def inline(key, value, line=0):
    return {"set_inline_field": {"key": key, "value": value, "line": line}}


def task(text="", **fields):
    return {"set_task": {"text": text, **fields}}


def section(kind, heading, content):
    return {kind: {"heading": heading, "content": content}}


TOML = """+++
title  =  'Slip'  # keep
Tags = [
  "a",
]
a.b = 1

[extra]
x = 1
+++
Body.
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (put("title", 'It\'s "wet"'), "'Slip'", '"It\'s \\"wet\\""'),
        (put("tags", ["a", "b"]), '"a",\n', '"a",\n  "b",\n'),
        (put("cone no", {"n": 6}), "a.b", '"cone no" = {n = 6}\na.b'),
        ({"set_field": {"key": "u", "text": "[[A]]"}}, "a.b", 'u = "\\u005b[A]]"\na.b'),
        ({"remove_field": "tags"}, 'Tags = [\n  "a",\n]\n', ""),
        ({"remove_field": "extra"}, "[extra]\nx = 1\n", ""),
        ({"remove_field": "a"}, "a.b = 1\n", ""),
        (put("a", True), "a.b = 1", "a = true"),
        ({"prepend": "Top.\n\n"}, "Body", "Top.\n\nBody"),
    ],
)
def test_toml_changes_in_place(api, edit, old, new, end):
    assert edited(api, TOML.replace("\n", end), edit) == TOML.replace(old, new).replace("\n", end)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("---\na: 1\n...\nx\n\n---\n", put("b", 2), "---\na: 1\nb: 2\n...\nx\n\n---\n"),
        ("---\na: 1\n...\nx\n", {"remove_field": "a"}, "---\n---\nx\n"),
        ("---\nAliases: [a]\n---\n", put("aliases", ["b"]), "---\nAliases: [b]\n---\n"),
        (
            "+++\n[taxonomies]\ntags = ['a']\n+++\n",
            put("tags", ["b"]),
            '+++\n[taxonomies]\ntags = ["b"]\n+++\n',
        ),
        (
            "---\nl:\n  - 'a' # one\n  - b # two\nz: 1\n---\n",
            put("l", ["b", "[[C]]", "a"]),
            "---\nl:\n  - b # two\n  - \"[[C]]\"\n  - 'a' # one\nz: 1\n---\n",
        ),
        ("---\nd: 2026-01-01\n---\n", put("d", "2026-02-02"), "---\nd: 2026-02-02\n---\n"),
        (
            "",
            put("schema", {"a": "x" * 50, "b": {"c": ["y" * 40]}}),
            f"---\nschema:\n  a: {'x' * 50}\n  b:\n    c: [{'y' * 40}]\n---\n",
        ),
        ("+++\nnot toml\n+++\n", {"prepend": "x"}, "+++\nnot toml\n+++\nx\n"),
    ],
)
def test_frontmatter_keeps_its_style(api, before, edit, after):
    assert edited(api, before, edit) == after


def test_nothing_goes_above_broken_toml(api):
    with refused("EDIT_MISMATCH", "not valid TOML"):
        edited(api, "+++\nnot toml\n+++\n", put("a", 1))
    api.MoveNote(ref="N", path="M.md")
    assert api.files() == {"M.md": b"+++\nnot toml\n+++\n"}


def test_a_note_from_fields_keeps_toml(api):
    api.write("N.md", TOML)
    fields = {"title": "N", "tags": ["z"], "body": "New.\n", "overwrite": True}
    note = api.WriteNote(path="N.md", fields=fields).note
    assert note.content == TOML.replace("'Slip'", '"N"').replace('"a"', '"z"').replace(
        "Body", "New"
    )
    made = api.WriteNote(fields={"title": "Jug", "body": TOML}).note
    assert (made.content[:4], made.title, made.tags) == ("+++\n", "Jug", ["a"])


@pytest.mark.parametrize(
    ("old", "typed", "new"),
    [
        ("7", "8", "8"),
        ("7", "8.50", "8.50"),
        ("7", "high", "high"),
        ('"7"', "8", '"8"'),
        ("soon", "true", '"true"'),
        ("", "true", "true"),
        ("", "2026-03-01", "2026-03-01"),
        ("", "2026-13-01", '"2026-13-01"'),
        ("", "01234", '"01234"'),
        ("", "1.10", '"1.10"'),
        ("", "[[Index]]", '"[[Index]]"'),
        ('"[[A]]"', "[[Index]]", '"[[Index]]"'),
        ("words", "[[Index]]", '"\\u005b[Index]]"'),
        ("", "see [a](A.md)", '"see [a]\\u0028A.md)"'),
    ],
)
def test_a_typed_value_keeps_its_type(api, old, typed, new):
    edit = {"set_field": {"key": "k", "typed": typed}}
    assert edited(api, f"---\nk: {old}".strip() + "\n---\n", edit) == f"---\nk: {new}\n---\n"


def unset(key):
    return {"remove_inline_field": {"key": key}}


@pytest.mark.parametrize(
    ("dialect", "before", "edit", "after"),
    [
        ("PLAIN", "**Due Date**:: 1\r\n", inline("due_date", "2"), "**Due Date**:: 2\r\n"),
        ("PLAIN", "a [k:: 1] b (m:: 2)", inline("k", "[[A]]"), "a [k:: [[A]]] b (m:: 2)"),
        ("PLAIN", "a [k:: 1] b (m:: 2)", inline("m", "é (x)"), "a [k:: 1] b (m:: é (x))"),
        ("PLAIN", "k::\n", inline("k", "a b"), "k:: a b\n"),
        ("PLAIN", "- a:: 1\n\nText\n", inline("k", "2"), "- a:: 1\n- k:: 2\n\nText\n"),
        ("PLAIN", "# T\n\nText\n", inline("k", "2"), "# T\n\nk:: 2\n\nText\n"),
        ("PLAIN", "- [ ] go ^id\n", inline("k", "2", 1), "- [ ] go [k:: 2] ^id\n"),
        ("PLAIN", "a [k:: 1] b\n", unset("k"), "a b\n"),
        ("PLAIN", "a:: 1\nk:: 2\nb:: 3\n", unset("k"), "a:: 1\nb:: 3\n"),
        ("LOGSEQ", "k:: 1\n\n- a\n  k:: 2\n", inline("k", "3"), "k:: 3\n\n- a\n  k:: 2\n"),
        ("LOGSEQ", "a:: 1\n\n- a\n", inline("k", "3"), "a:: 1\nk:: 3\n\n- a\n"),
        ("LOGSEQ", "- a\n", inline("k", "3"), "k:: 3\n\n- a\n"),
        ("LOGSEQ", "- a\n\t- b\n- c\n", inline("k", "3", 2), "- a\n\t- b\n\t  k:: 3\n- c\n"),
        ("LOGSEQ", "- k:: 1\n  m:: 2\n- c\n", unset("k"), "- m:: 2\n- c\n"),
        ("NOTION", "# T\n\nA: 1\n\nx\n", inline("a", "2"), "# T\n\nA: 2\n\nx\n"),
        ("NOTION", "# T\n\nA: 1\n\nx\n", inline("B", "2"), "# T\n\nA: 1\nB: 2\n\nx\n"),
        ("NOTION", "# T\n\nx\n", inline("B", "2"), "# T\n\nB: 2\n\nx\n"),
        ("PLAIN", "- [ ] go\n- [ ] go on\n", task("go", done=True), "- [x] go\n- [ ] go on\n"),
        ("PLAIN", "1. [X] Go on\n", task("go", done=False), "1. [ ] Go on\n"),
        ("PLAIN", "- [ ] a\n- [ ] a\n", task(line=2, marker="/"), "- [ ] a\n- [/] a\n"),
        ("LOGSEQ", "- DOING a\n", task("a", done=True), "- DONE a\n"),
        ("LOGSEQ", "- DONE a\n- NOW b\n", task("a", done=False), "- LATER a\n- NOW b\n"),
        ("LOGSEQ", "- TODO a\n", task("a", marker="waiting"), "- WAITING a\n"),
    ],
)
def test_fields_and_tasks_change_in_place(api, dialect, before, edit, after):
    assert edited(api, before, edit, dialect=dialect) == after


@pytest.mark.parametrize(
    ("edit", "top"),
    [
        ({"set_field": {"key": "k", "typed": "done"}}, "k:: done\n"),
        ({"set_field": {"key": "k", "typed": "8"}}, "k:: 8\n"),
        ({"set_field": {"key": "k", "typed": "1.10"}}, 'k:: "1.10"\n'),
        ({"set_field": {"key": "k", "text": "May 4, 2026"}}, 'k:: "May 4, 2026"\n'),
        ({"set_field": {"key": "k", "text": "[[A]] #b"}}, 'k:: "[[A]] #b"\n'),
        (put("K", ["[[A]]", "[[B]]"]), "k:: [[A]], [[B]]\n"),
        (put("aliases", ["a", "b, c"]), "k:: open\nalias:: a, [[b, c]]\n"),
        (put("due", "2026-03-01"), "k:: open\ndue:: 2026-03-01\n"),
        ({"remove_field": "k"}, ""),
    ],
)
def test_a_logseq_page_gets_properties_and_no_frontmatter(api, edit, top):
    page = "a:: 1\n{}\n- x\n  k:: 2\n"
    assert edited(api, page.format("k:: open\n"), edit, dialect="LOGSEQ") == page.format(top)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (put("k", {"a": 1}), "cannot hold a map"),
        (put("k", [1, 2]), "only of links"),
        ({"set_field": {"key": "k", "text": 'a" [[B]] "c'}}, "as text"),
        ({"remove_field": "k"}, "no property"),
    ],
)
def test_what_a_logseq_property_cannot_hold_is_refused(api, edit, words):
    with refused("EDIT_MISMATCH", words):
        edited(api, "- x\n  k:: 2\n", edit, dialect="LOGSEQ")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (inline("k", "a] [[B]] [c"), "cannot take"),
        (inline("k", "a\nb:: c"), "line break"),
        (inline("new", "[z:: 1]"), "cannot take"),
        (inline("# new", "1"), "cannot take"),
        (inline("m", "3"), "lines 3, 4"),
        (inline("k", "3", 99), "line 99"),
        (unset("z"), "no inline field"),
        (task("go", done=True), "lines 3, 4"),
        (task("stay", done=True), "no task"),
        (task(line=3, marker="] [[A]] ["), "is no marker"),
        (task(line=3, marker="DONE"), "is no marker"),
    ],
)
def test_what_is_ambiguous_or_would_break_out_is_refused(api, edit, words):
    with refused("EDIT_MISMATCH", words):
        edited(api, "a [k:: 1]\n\n- [ ] go [m:: 1]\n- [ ] go [m:: 2]\n", edit)


PAGE = """a:: 1

- top
\t- ## Tools
\t  id:: 6500a1b2-0000-4000-8000-000000000001
\t\t- rib
\t\t\t- steel
\t- sibling
- last
"""


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (section("replace_section", "Tools", "- a\n\t- b"), "rib\n\t\t\t- steel", "a\n\t\t\t- b"),
        (section("append_to_section", "Tools", "x\ny"), "steel\n", "steel\n\t\t- x\n\t\t  y\n"),
        (section("insert_after_heading", "Tools", "x"), "- rib", "- x\n\t\t- rib"),
        (section("insert_before_section", "Tools", "x"), "- ## T", "- x\n\t- ## T"),
        ({"prepend": "x"}, "- top", "- x\n- top"),
        ({"append": "x"}, "- last", "- last\n- x"),
    ],
)
def test_an_outline_keeps_its_shape(api, edit, old, new):
    assert edited(api, PAGE, edit, dialect="LOGSEQ") == PAGE.replace(old, new)


BOARD = "---\nkanban-plugin: board\n---\n\n## Done\n\n**Complete**\n- [x] a\n\n## Next\n"


@pytest.mark.parametrize(
    ("text", "dialect", "name"), [(PAGE, "LOGSEQ", "Tools"), (BOARD, "PLAIN", "Done")]
)
def test_a_section_written_back_is_unchanged(api, text, dialect, name):
    edited(api, text, {"append": ""}, dialect=dialect)
    read = api.GetNote(ref=f"N#{name}").excerpt.content
    assert edited(api, text, section("replace_section", name, read), dialect=dialect) == text


def test_a_lane_keeps_its_complete_marker(api):
    after = edited(api, BOARD, section("replace_section", "Done", "- [x] b"))
    assert after == BOARD.replace("] a", "] b")


def test_headings_are_found_by_githubs_anchors(api):
    text = "## Cone 6.5 [test](x.md)\n\na\n\n## Log\n\nb\n\n## Log\n\nc\n"
    edits = (
        section("replace_section", "cone-65-test", "A"),
        section("replace_section", "log-1", "C"),
    )
    assert edited(api, text, *edits) == text.replace("\na\n", "\nA\n").replace("\nc\n", "\nC\n")
    assert api.GetNote(ref="N#log-1").excerpt.content.split() == ["##", "Log", "C"]
    with refused("EDIT_MISMATCH", "lines 5, 9"):
        edited(api, text, section("replace_section", "#log", "x"))


def test_a_folder_is_found_in_any_case(api):
    api.write("Tasks/Open/a.md")
    made = api.WriteNote(fields={"title": "b", "folder": "tasks/open/new"}).note
    assert made.path == "Tasks/Open/new/b.md"
    api.write("tasks/c.md")
    assert api.WriteNote(fields={"title": "d", "folder": "tasks"}).note.path == "tasks/d.md"
