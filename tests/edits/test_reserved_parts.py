"""Section edits and what belongs to the whole note, and the paths that name a heading."""

import random

import pytest

from notelith import _native
from notelith.markdown.document import Document
from notelith.services.note.edits import apply_edit
from notelith.v1.edit_pb2 import Edit
from support.api import refused

RULES = _native.Rules("main")
SETTINGS = '%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%\n'
BOARD = "---\nkanban-plugin: board\n---\n\n## A\n\n- [ ] jug\n\n"
ARCHIVE = "***\n\n## Archive\n\n- [x] old\n\n"
ENTRY = "- **2031-04-09** | log — Counted terns.\n  More.\n"
FORMS = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: ("\ufeff" + text).encode("utf-16-be"),
]


def edited(data, **edit):
    return apply_edit(Document(RULES, "N.md", data, 0), Edit(**edit)).data


def section(content, heading="A"):
    return {"heading": heading, "content": content}


@pytest.mark.parametrize(
    "rest",
    [
        "\n[s]: S.md\n[^1]: Mésh.\n",
        "\n[^n]: One\nlazy line.\n\n    Two.\n\n    ```\n    code\n    ```\n\n## B\n",
        '\n[s]:\n  <a b.md>\n  "Title"\n',
        "\n\n" + SETTINGS,
        "\n" + ARCHIVE + SETTINGS,
        "\n<!-- timeline -->\n\n" + ENTRY,
        "\n--- timeline ---\n" + ENTRY,
        "\n---\n\n## Timeline\n\nAny words.\n",
        "\n[^1]: n\n\n---\n## History\n" + ENTRY,
        "\n## Timeline\n\n" + ENTRY + "\n[^1]: n\n",
    ],
)
def test_a_section_edit_keeps_what_belongs_to_the_note(rest):
    for form in FORMS:
        data = form("# A\n\n- é\n" + rest)
        if "## B" not in rest:
            assert edited(data, replace_section=section("new")) == form("# A\n\nnew\n" + rest)
            added = edited(data, append_to_section=section("- b"))
            assert added == form("# A\n\n- é\n- b\n" + rest)
        shallow = section("new") | {"keep_subsections": True}
        assert edited(data, replace_section=shallow) == form("# A\n\nnew\n" + rest)


@pytest.mark.parametrize(
    ("old", "content", "new"),
    [
        ("a\n\n[s]: S\n[^1]: n\n\nb\n\n[t]: T\n", "x", "x\n\n[s]: S\n[^1]: n\n\n[t]: T\n"),
        ("[s]: S\n", "x", "x\n\n[s]: S\n"),
        ("a\n\n[s]: S\n", "", "\n[s]: S\n"),
        ("- a\n  - b\n\n    [s]: S\n- c\n", "x", "x\n\n[s]: S\n"),
        ("> a\n>\n> [s]: S\n\nb\n", "x", "x\n\n> [s]: S\n"),
        ("```\n[s]: S\n<!-- timeline -->\n%% kanban:settings\n```\n", "x", "x\n"),
        ("a\n[s]: not a definition\n", "x", "x\n"),
        ("a\n\n---\n\nb\n\n***\n\n## Archive\n\n## History\n\nwords\n", "x", "x\n"),
        ("a\n\n[S]: S\n[^1]: n\n", "x\n\n[s]: new", "x\n\n[s]: new\n[^1]: n\n"),
        ("a\n\n[s]: S\n[^1]: n\n", "x\n\n[^1]: m", "x\n\n[^1]: m\n\n[s]: S\n"),
        ("a\n\n[s]: S\n", "```\n[s]: code\n```", "```\n[s]: code\n```\n\n[s]: S\n"),
        ("a\n\n[s]: S\n\n" + SETTINGS, "x\n\n" + SETTINGS, "x\n\n[s]: S\n\n" + SETTINGS),
        (
            "a\n\n<!-- timeline -->\n- e\n\n[^1]: n\n",
            "[^1]: m",
            "[^1]: m\n\n<!-- timeline -->\n- e\n\n",
        ),
    ],
)
def test_replacing_a_section(old, content, new):
    for form in FORMS:
        assert edited(form("# A\n" + old), replace_section=section(content)) == form("# A\n" + new)


@pytest.mark.parametrize(
    ("text", "edit", "wanted"),
    [
        ("[s]: S\n", {"prepend": "x"}, "x\n\n[s]: S\n"),
        ("# A\n[s]: S\n", {"insert_after_heading": section("x")}, "# A\nx\n\n[s]: S\n"),
        ("[^1]: n\n", {"append": "x"}, "[^1]: n\n\nx\n"),
        ("[s]: S\n", {"append": '"x"'}, '[s]: S\n\n"x"\n'),
        (BOARD + SETTINGS, {"append": "- b"}, BOARD[:-1] + "- b\n\n" + SETTINGS),
        (BOARD + ARCHIVE, {"append": "- b"}, BOARD[:-1] + "- b\n\n" + ARCHIVE),
        ("<!-- timeline -->\n- a\n", {"append": "- b"}, "<!-- timeline -->\n- a\n- b\n"),
        (
            "## Timeline\n<!-- timeline -->\n- a\n",
            {"append_to_section": section("- b", "Timeline")},
            "## Timeline\n<!-- timeline -->\n- a\n- b\n",
        ),
        (
            BOARD + ARCHIVE,
            {"insert_before_section": section("## B", "Archive")},
            BOARD + "## B\n\n" + ARCHIVE,
        ),
        (
            BOARD + SETTINGS,
            {"add_observation": {"category": "kind", "content": "v"}},
            BOARD[:-1] + "- [kind] v\n\n" + SETTINGS,
        ),
    ],
)
def test_added_text_stays_apart(text, edit, wanted):
    assert edited(text.encode(), **edit).decode() == wanted


@pytest.mark.parametrize("kind", ["replace_section", "append_to_section", "insert_after_heading"])
def test_text_that_would_hide_a_definition_is_refused(api, kind):
    api.write("N.md", "# A\na\n# B\n\n[^1]: n\n")
    with refused("EDIT_MISMATCH", "[^1]", "line 5", "unclosed"):
        api.EditNote(ref="N", edits=[{kind: section("```\nx")}])


def random_note(rng):
    """Its text, its headings' names, and the texts of its reserved parts."""
    blocks, names, parts = [], [], []
    for at in range(rng.randint(1, 4)):
        names.append(f"H{at}")
        blocks.append(rng.choice(["# {}", "## {}", "### {} ##", "{}\n---"]).format(names[-1]))
        for _ in range(rng.randint(0, 4)):
            n = len(blocks)
            if rng.random() < 0.4:
                kinds = [f"[l{n}]: é{n}.md", f"[^{n}]: a\n    b\n\n    c", f'[l{n}]: u\n  "t"']
                parts.append(rng.choice(kinds))
                blocks.append(parts[-1])
            else:
                blocks.append(rng.choice(["words", "- a\n- b", "> q", "```\n[c]: d\n```", "___"]))
    if trailer := rng.choice(["", SETTINGS, ARCHIVE + SETTINGS, "<!-- timeline -->\n" + ENTRY]):
        parts.append(trailer.rstrip())
        blocks.append(parts[-1])
    return "\n\n".join(blocks) + rng.choice(["", "\n"]), names, parts


def test_any_section_edit_leaves_each_part_once():
    rng = random.Random(1)
    kinds = ["replace_section"] * 3 + ["append_to_section", "insert_after_heading"]
    for _ in range(500):
        text, names, parts = random_note(rng)
        content = rng.choice(["new", "- new", "> new", "<div>", "[^new]: n", "#### New\nx", ""])
        edit = {rng.choice([*kinds, "insert_before_section"]): section(content, rng.choice(names))}
        after = edited(text.encode(), **edit).decode()
        assert content in after
        assert [after.count(part) for part in parts] == [1] * len(parts)
        labels = [label for label, _ in _native.Layout("N.md", after.encode()).definitions]
        wanted = [part[1 : part.index("]")] for part in parts if part[0] == "["]
        assert [label for label in labels if label != "^new"] == wanted
        if parts and parts[-1][0] != "[":
            assert after.rstrip().endswith(parts[-1])
        form = rng.choice(FORMS)
        assert edited(form(text), **edit) == form(after) or "\n" not in text


def test_a_section_written_back_changes_nothing(api):
    rng = random.Random(2)
    for _ in range(150):
        text, names, _ = random_note(rng)
        data, name = rng.choice(FORMS)(text), rng.choice(names)
        api.write("N.md", data)
        content = api.GetNote(ref=f"N#{name}").excerpt.content
        api.EditNote(ref="N", edits=[{"replace_section": section(content, name)}])
        assert api.files()["N.md"] == data


@pytest.mark.parametrize("text", ["- # A\n\t- a\n- # B\n", "- # A\n- # B\n", "# A\na\n  \n\n# B"])
def test_what_is_read_below_a_section_is_not_written_twice(api, text):
    api.write("N.md", text)
    edit = {"replace_section": section(api.GetNote(ref="N#A").excerpt.content)}
    assert api.EditNote(ref="N", edits=[edit]).note.content == text


DAYS = (
    "# Mon\n## Notes\n1\n# Tue\n## Notes\n2\n### Deep\n3\n# C#\n## Notes\n4\n## F# tips\n5\n"
    "# Mon#Late\n6\n# Tue Notes\n7\n# Mon\n## Early\n8\n"
)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("Mon#Notes", "1"),
        ("Tue#Notes", "2"),
        ("tue#notes", "2"),
        ("Tue#Notes#Deep", "3"),
        ("Tue#Deep", "3"),
        ("C##Notes", "4"),
        ("F# tips", "5"),
        ("C##F# tips", "5"),
        ("Mon#Late", "6"),
        ("Mon#Early", "8"),
    ],
)
def test_get_and_edit_take_the_same_heading_paths(api, path, body):
    api.write("N.md", DAYS)
    assert api.GetNote(ref=f"N#{path}").excerpt.content.split("\n")[1] == body
    edit = {"replace_section": section("x", path) | {"keep_subsections": True}}
    assert api.EditNote(ref="N", edits=[edit]).note.content == DAYS.replace(body, "x")


@pytest.mark.parametrize(
    ("path", "words"),
    [("Notes", "3 headings"), ("Mon#Deep", "no heading"), ("Tue#", "no heading")],
)
def test_a_heading_path_must_fit_once(api, path, words):
    api.write("N.md", DAYS)
    with refused("EDIT_MISMATCH", words):
        api.EditNote(ref="N", edits=[{"replace_section": section("x", path)}])
