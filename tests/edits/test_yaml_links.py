"""Frontmatter as other readers of YAML see it, after a move or an edit."""

import random

import pytest
from ruamel.yaml import YAML

VALUES = [
    "k: read [[Old]] first # comment",
    "k: say \"a\\b\" [[Old]], 'c [[Old|l]]'\n  and [[Old]] again",
    "k: 'it''s [[Old]]'",
    'k: "a \\"b\\" [[Old]]"',
    "k: &a |\n  see [[Old]]",
    "k: |\n  &a see [[Old]]",
    "k: |\n  see [[Old]]",
    'k: >- # comment\n\n  "[[Old]]"',
    "k: # a >\n  see [[Old]]",
    'k:\n- see [[Old]]\n- |-\n  [[Old]]\n- m: a, "[[Old]]"',
    "k: [\"[[Old]]\", {m: '[[Old]]'}]",
    '{"k": "[[Old]]"}',
]
# Once these are quoted the parser finds no link in them, so they get a name that needs no quotes.
ANCHORED = ["k: &a see [[Old]]\nj: *a", "k: !!str &a # comment\n  see [[Old]]"]
NAMES = ["Firing: two", "Batch #4", "It's", 'A "b" \\ c', "a, {b}", "- a?", "é:", "2024-13-45"]


def readings(data):
    """By YAML 1.1, and by YAML 1.2."""
    block = data.decode().split("---\n")[1]
    return [YAML(typ="safe", pure=True).load(f"%YAML {v}\n---\n{block}") for v in ("1.1", "1.2")]


def renamed(value, name):
    if isinstance(value, dict):
        return {key: renamed(item, name) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, name) for item in value]
    return value.replace("Old", name)


@pytest.mark.parametrize("name", NAMES)
def test_a_rewritten_link_leaves_yaml_valid(api, name):
    notes = {f"L{at}.md": f"---\n{value}\n---\n" for at, value in enumerate(VALUES)}
    api.load(notes | {"Old.md": ""})
    assert not api.MoveNote(ref="Old", path=f"{name}.md").broken_links
    files = api.files()
    for path, text in notes.items():
        assert readings(files[path]) == renamed(readings(text.encode()), name)
        assert not api.GetNote(ref=path).parsed.warnings


@pytest.mark.parametrize("name", [name for name in NAMES if name != "It's"])
def test_an_unquoted_link_or_name_is_quoted(api, name):
    text = "---\ntype: person\nk: [[Old]]\nj: [x, [[Old]]]\ncompany: {}\n---\n"
    values = ["Old", "[Old]", ">-\n  Old", "'Old'", "&a Old"]
    api.load({f"L{at}.md": text.format(value) for at, value in enumerate(values)} | {"Old.md": ""})
    assert not api.MoveNote(ref="Old", path=f"{name}.md").broken_links
    for at in range(len(values)):
        for read in readings(api.files()[f"L{at}.md"]):
            assert (read["k"], read["j"]) == (f"[[{name}]]", ["x", f"[[{name}]]"])
            assert read["company"] in (name, [name])


def test_any_title_leaves_yaml_valid_and_links_bound(api):
    rng = random.Random(1)
    pieces = [*"aé:#'\"\\,{}[]|>&*!%@`?-", ": ", " #", " ", "\t", "\x85", "\u2028", "%%", "$$"]
    for at in range(40):
        source, title = f"s{at}", f"{''.join(rng.choices(pieces, k=3))}x".strip()
        values = enumerate(VALUES + ANCHORED)
        notes = {f"L{n}.md": f"---\n{value}\n---\n[[Old]]" for n, value in values}
        api.load(notes | {"n.md": "---\ntitle: Old\n---\n"}, source=source)
        assert not api.MoveNote(source=source, ref="n", title=title).broken_links
        for path, data in api.files(source=source).items():
            before = readings(notes[path].encode())[0] if path in notes else {"title": ""}
            assert [read.keys() for read in readings(data)] == [before.keys()] * 2


def test_a_link_that_cannot_hold_a_name_spoils_no_other(api):
    text = "[[Old]] `x` [[Z]]\n\n[m](./Old.md) ![i](./i.png)\n\n[[Old]]\n"
    api.load({"d/Old.md": "", "Z.md": "", "d/L.md": text})
    assert not api.MoveNote(ref="Old", path="d/a`b.md").broken_links
    wanted = "[[d/old]] `x` [[Z]]\n\n[m](./a%60b.md) ![i](./i.png)\n\n[[a`b]]\n"
    assert api.files()["d/L.md"].decode() == wanted


@pytest.mark.parametrize(
    "text", ["2024-01-01", "2024-13-45", "2024-01-01 10:00:00", "1:30", "0o7", "1e3", "No", ".inf"]
)
def test_text_stays_text_for_yaml_readers(api, text):
    api.WriteNote(path="N.md", fields={"title": text, "tags": [text]})
    api.EditNote(ref="N.md", edits=[{"set_field": {"key": text, "text": text}}])
    for read in readings(api.files()["N.md"]):
        assert (read["title"], read["tags"], read[text]) == (text, [text], text)
