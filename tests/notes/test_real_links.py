"""Links as people's tools write them, and what is left unresolved in the public vaults."""

import re
from collections import Counter

import pytest


def permalinked(permalink):
    return f"---\npermalink: {permalink}\n---\n"


def unresolved(api, **fields):
    return [link.target for link in api.ListUnresolvedLinks(page_size=1000, **fields).links]


@pytest.mark.parametrize(
    ("permalink", "link", "binds"),
    [
        ("main/kit/hive-tool", "kit/hive-tool", True),
        ("main/kit/hive-tool", "kit/Hive_Tool", True),
        ("main/kit/hive_tool", "memory://kit/hive_tool", True),
        ("apiary/kit/hive-tool", "kit/hive-tool", True),
        ("main/hive-tool", "Hive Tool", True),
        ("2031/review", "Review", False),
        ("main/kit/hive-tool", "hive-tool", False),
        ("main/kit/c", "kit/C#", False),
    ],
)
def test_a_link_may_leave_out_the_project_of_a_permalink(api, permalink, link, binds):
    api.load({"Moved.md": permalinked(permalink), "From.md": f"[[{link}]]"})
    assert api.reached("From") == (["Moved.md"] if binds else [])


def test_any_other_name_wins_over_a_permalink_without_its_project(api):
    api.load({"Moved.md": permalinked("main/kit/veil"), "old/Kit/_Veil.md": ""})
    api.write("From.md", "[[kit/veil]]")
    assert api.reached("From") == ["old/Kit/_Veil.md"]


@pytest.mark.parametrize(("text", "permalink"), [("", "c"), (permalinked("main/c"), "main/c")])
def test_a_name_with_signs_is_not_found_by_the_name_without(api, text, permalink):
    api.load({"C++.md": text, "From.md": f"[[C]] [[{permalink}]]"})
    assert unresolved(api) == ["C"]


@pytest.mark.parametrize(
    ("names", "link", "expected"),
    [
        (["🐝 Swarms"], "Swarms", ["🐝 Swarms"]),
        (["Swarms"], "🐝 Swarms", ["Swarms"]),
        (["🐝 Swarms"], "🦗 Swarms", []),
        (["🐝 Swarms", "Swarms!"], "Swarms", ["Swarms!"]),
        (["🐝 Swarms", "🦗 Swarms"], "Swarms", []),
    ],
)
def test_an_emoji_may_be_left_out_but_not_changed(api, names, link, expected):
    api.load({f"a/{name}.md": "" for name in names} | {"From.md": f"[[{link}]]"})
    assert api.reached("From") == [f"a/{name}.md" for name in expected]


def test_links_without_the_project_follow_a_change_of_permalink(api):
    api.load({"Moved.md": "", "From.md": "[[kit/veil]] [[kit/hat]]"})
    for permalink, left in [("main/kit/veil", "kit/hat"), ("main/kit/hat", "kit/veil")]:
        api.write("Moved.md", permalinked(permalink))
        assert unresolved(api) == [left]
        api.assert_sound()


def test_a_web_address_is_never_a_broken_link(api):
    api.write("From.md", "[[https://example.org/a]] [b]((https://example.org/b)) [c]([[Lost]])")
    assert unresolved(api) == ["Lost"]
    api.write("Clipping.md", "---\ntitle: https://example.org/a\n---\n")
    assert api.reached("From") == ["Clipping.md"]


def test_the_exact_name_wins_among_notes_that_share_a_slug(api):
    names = ["C", "C#", "C++"]
    api.load({f"lang/{name}.md": "" for name in names})
    for name in names:
        api.write("From.md", f"[[{name}]]")
        assert api.reached("From") == [api.GetNote(ref=name).note.path] == [f"lang/{name}.md"]


def test_a_link_written_twice_keeps_both_contexts(api):
    api.load({"A.md": "- lends [[B]] (in May)\n- lends [[B]] (in June)\n", "B.md": ""})
    relations = api.GetNote(ref="A").parsed.relations
    assert [(r.context, r.target_note.path) for r in relations] == [
        ("in May", "B.md"),
        ("in June", "B.md"),
    ]


def letters(name):
    return re.sub(r"[\W_]", "", name.casefold())


@pytest.mark.parametrize(
    ("vault", "count"), [("kepano", 62), ("vp-schemas", 3), ("dendron-site", 147)]
)
def test_what_a_public_vault_leaves_unresolved_has_no_file(api, shared_data, vault, count):
    root = shared_data / "vaults" / vault
    paths = list(root.rglob("*.md"))
    api.load({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})
    left = Counter(unresolved(api))
    stems = {letters(path.stem) for path in paths}
    named = [target for target in left if not target.endswith(("*", "?"))]
    assert [target for target in named if letters(target.rpartition("/")[2]) in stems] == []
    assert left.total() == count
