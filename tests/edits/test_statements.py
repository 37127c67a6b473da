import pytest

from support.api import refused


def edited(api, text, kind, **parts):
    api.write("N.md", text)
    return api.EditNote(ref="N", edits=[{kind: parts}]).note.content


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("", "- [k] v\n"),
        ("words", "words\n\n- [k] v"),
        ("- plain\n", "- plain\n- [k] v\n"),
        ("* [a] b\n  - sub\n\n## Next\n", "* [a] b\n  - sub\n* [k] v\n\n## Next\n"),
        ("- [a] b\nwrapped\n```\nopen", "- [a] b\nwrapped\n- [k] v\n```\nopen"),
    ],
)
def test_an_observation_joins_the_others(api, text, wanted):
    assert edited(api, text, "add_observation", category="k", content="v") == wanted


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        ({"content": "plain *words*", "tags": ["#t"], "context": "c"}, "plain *words* #t (c)"),
        ({"content": "see [[A]]"}, '="see [[A]]"'),
        ({"content": "a\n- [x] b"}, '="a\\n- [x] b"'),
        ({"content": "a (b)"}, '="a (b)"'),
        ({"content": "@2026 a"}, '="@2026 a"'),
        ({"content": "a {b=c}"}, '="a {b=c}"'),
        ({"content": "a ^id"}, '="a ^id"'),
        ({"content": "%% a"}, '="%% a"'),
    ],
)
def test_content_is_quoted_only_where_it_must_be(api, parts, line):
    assert edited(api, "", "add_observation", category="k", **parts) == f"- [k] {line}\n"


@pytest.mark.parametrize(
    ("kind", "parts", "words"),
    [
        ("add_observation", {"category": "x", "content": "v"}, "category"),
        ("add_observation", {"category": "k", "content": "v", "tags": ["a b"]}, "tag"),
        ("add_observation", {"category": "k", "content": "v", "context": "[[A]]"}, "context"),
        ("add_observation", {"content": "[[A]]", "tags": ["t"]}, "needs a category"),
        ("add_relation", {"type": "r", "target": "A]] [[B"}, "target"),
        ("add_relation", {"type": "r", "target": "A|b"}, "target"),
        ("add_relation", {"type": "a\nb", "target": "A"}, "verb"),
        ("add_relation", {"type": "r", "target": "A", "context": "a) #t (b"}, "context"),
    ],
)
def test_a_part_that_cannot_stay_text_is_named(api, kind, parts, words):
    with refused("EDIT_MISMATCH", words):
        edited(api, "", kind, **parts)


def test_nothing_is_added_inside_an_unclosed_fence(api):
    with refused("EDIT_MISMATCH", "unclosed"):
        edited(api, "```\ncode\n", "add_observation", category="k", content="v")


def test_a_relation_joins_the_others_and_binds(either_api):
    either_api.write("C# Basics.md")
    text = "- r [[A]]\n\n- [k] about [[B]]\n"
    content = edited(either_api, text, "add_relation", type="fed by", target="C# Basics")
    assert content == text.replace("\n", '\n- "fed by" [[C# Basics]]\n', 1)
    assert either_api.edges() == [("N.md", "fed by", "C# Basics.md")]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("- [a] 1\n- [k] v #t (c)\n- [b] 2\n", "- [a] 1\n- [b] 2\n"),
        ("- [a] 1\n- [k] v", "- [a] 1"),
        ("1. [k] v\n   #more\n\nend\n", "\nend\n"),
        ("- [k] v\n    - [b] 2\n", "-\n    - [b] 2\n"),
        ("- - [k] v\n", ""),
    ],
)
def test_removing_an_observation(api, text, wanted):
    assert edited(api, text, "remove_observation", category="k", content="v") == wanted


def test_a_removal_must_fit_exactly_one(api):
    text = "- [k] v\n- [k] v\n"
    with refused("EDIT_MISMATCH", "lines 1, 2"):
        edited(api, text, "remove_observation", category="k")
    with refused("EDIT_MISMATCH", "no observation"):
        edited(api, text, "remove_observation", content="V")
    assert edited(api, text, "remove_observation", line=2) == "- [k] v\n"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("- r [[B]]\n- r [[A]] #t (why\n  so)\n- r [[C]]\n", "- r [[B]]\n- r [[C]]\n"),
        ("- **r**:: [[A|a]] {subject=[[B]]}\n", ""),
        ("- r [[A]], [[B]] (c)\n", "- r [[B]] (c)\n"),
        ("- r [[B]], [[A]] (c)\n", "- r [[B]] (c)\n"),
        ("- [[A]]\n- x\n", "- x\n"),
        ("- links_to [[A]] and more\n", "- links_to A and more\n"),
        ("See [[A|this]], [[B]].\n", "See this, [[B]].\n"),
        ("See [this](A).\n", "See this.\n"),
        ("---\nup: '[[A]]'\nk: v\n---\n", "---\nk: v\n---\n"),
        ('---\nup:\n  - "[[A]]"\n  - "[[B]]"\n---\n', '---\nup:\n  - "[[B]]"\n---\n'),
        ('---\nup: ["[[B]]", "[[A]]"]\n---\n', '---\nup: ["[[B]]"]\n---\n'),
        ("---\nup: [[A]], [[B]]\n---\n", "---\nup: [[B]]\n---\n"),
        ("---\nup: from [[A]] on\n---\n", "---\nup: from A on\n---\n"),
        (
            "---\ntype: person\ncompany: [A, B]\n---\n",
            "---\ntype: person\ncompany: [B]\n---\n",
        ),
    ],
)
def test_removing_a_relation(api, text, wanted):
    assert edited(api, text, "remove_relation", target="A") == wanted


def test_a_link_in_an_observation_is_part_of_it(api):
    with refused("EDIT_MISMATCH", "line 1"):
        edited(api, "- [k] see [[A]]\n", "remove_relation", target="A")
