"""`traverse`, `path`, `query`, `links` and `orphans`."""

import html
import json
import re

import pytest

from notelith.core import limits

AWKWARD = 'a"] --> x["<b>`&amp;#1; \\N %% | direction TB _c_ \x1b'


@pytest.fixture
def ring(notelith):
    notelith.vault(
        {
            "A.md": "- needs [[B]]\n- likes [[Later]]\n",
            "sub/B.md": "- needs [[C]]\n",
            "C.md": "- needs [[A]]\n",
            "Alone.md": "",
        }
    )
    return notelith


def test_the_tree_shows_each_edge_once(ring):
    assert ring("traverse A --direction out --depth 5").lines == [
        "A (A.md)",
        "├── needs → B (sub/B.md)",
        "│   └── needs → C (C.md)",
        "│       └── needs → A (A.md) *",
        "└── likes → [[Later]] (no such note)",
    ]
    assert ring("traverse A --direction in").lines == ["A (A.md)", "└── needs ← C (C.md)"]


def test_a_cut_off_walk_says_so_and_loses_no_note(ring):
    result = ring("traverse A --direction out --depth 5 --max-edges 1")
    assert "C (C.md) at depth 2" in result.lines
    assert "cut off" in result.err
    for form in ("mermaid", "dot"):
        assert "cut off" in ring(f"traverse A --max-nodes 1 --format {form}").out


def test_a_walk_of_the_past(ring):
    before = ring.json("status")["revision"]
    ring("delete B")
    assert ring.paths("traverse A --direction out", "nodes") == []
    assert ring.paths(f"traverse A --direction out --revision {before}", "nodes") == ["sub/B.md"]


@pytest.fixture
def awkward(notelith):
    notelith.vault({"a.md": f"---\ntitle: {json.dumps(AWKWARD)}\n---\n- needs [[b]]", "b.md": ""})
    title = notelith.json("get a.md")["note"]["title"]
    assert '"] -->' in title
    return title.replace("\x1b", r"\x1b")


def test_a_title_stays_text_in_mermaid(notelith, awkward):
    lines = notelith("traverse a.md --format mermaid").lines
    label = re.fullmatch(r'  n0\["((?:[\w ]|#\d+;)*)"\]', lines[1])[1]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == awkward
    assert "direction TB" not in label
    assert lines[-1] == '  n0 -->|"needs"| n1'


def test_a_title_stays_text_in_dot(notelith, awkward):
    lines = notelith("traverse a.md --format dot").lines
    label = re.fullmatch(r'  n0 \[label="((?:[^"\\]|\\["\\])*)", style=bold\];', lines[3])[1]
    assert html.unescape(re.sub(r"\\(.)", r"\1", label)) == awkward
    assert lines[-2:] == ['  n0 -> n1 [label="needs"];', "}"]


def test_a_title_stays_one_harmless_line(notelith, awkward):
    assert notelith("traverse a.md").lines[0] == f"{awkward} (a.md)"


def test_path(ring):
    assert ring("path A C").lines == ["A (A.md)", "  needs ← C (C.md)"]
    assert ring.paths("path A C --direction out", "nodes") == ["A.md", "sub/B.md", "C.md"]
    assert ring("path A Alone").out == "no path from A to Alone\n"
    assert "longer path" in ring("path A C --direction out --depth 1").err


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ("--type task", "a"),
        ("--type task --type person", "a c"),
        ("--tag red", "a b"),
        ("--tag red --tag blue", "b"),
        ("--category cost", "b"),
        ("--folder people", "c"),
        ("--where size", "a b"),
        ("--where size=a=1", "a"),
        ("--created-before 2021-01-01", "a"),
        ("--created-after 'July 12, 2021'", "b c"),
        ("--updated-before '2 days ago'", "a"),
        ("--updated-after yesterday", "b c"),
        ("--pattern 'peo*'", "c"),
        ("--lane team", "b"),
    ],
)
def test_query_filters(notelith, filters, found):
    dated = "created: 2020-01-01\nmodified: 2020-02-01"
    notelith.vault(
        {
            "a.md": f"---\ntype: task\ntags: [red]\nsize: a=1\n{dated}\n---\n",
            "b.md": "---\nsize: 2\nlane: team\n---\n- [cost] 4 #red #blue\n",
            "people/c.md": "",
        }
    )
    notes = notelith.json(f"query {filters} --order title")["notes"]
    assert [note["title"] for note in notes] == found.split()


def test_query_says_that_there_are_more_and_all_follows_every_page(notelith, monkeypatch):
    notelith.vault({f"{n:03}.md": "" for n in range(limits.DEFAULT_PAGE_SIZE + 5)})
    first = notelith("query")
    assert (len(first.lines), "--all" in first.err) == (limits.DEFAULT_PAGE_SIZE, True)
    token = notelith.json("query --limit 2")["next_page_token"]
    assert notelith.paths(f"query --limit 2 --page-token={token}") == ["002.md", "003.md"]
    monkeypatch.setitem(limits.ALL, "page_size", 10)
    everything = notelith.json("query --all --type note")
    assert len({note["path"] for note in everything["notes"]}) == limits.DEFAULT_PAGE_SIZE + 5
    assert (everything["types"], everything["next_page_token"]) == (["note"], "")


def test_query_across_sources_names_them(notelith):
    notelith("write a.md")
    notelith("write a.md --source work")
    names = [line.split()[0] for line in notelith("query --all-sources").lines]
    assert names == ["main::a.md", "work::a.md"]


def test_links_and_orphans(notelith):
    notelith.vault({"a.md": "[[Gone]]\n[[Index]] [[b]]", "b.md": "", "x/Index.md": ""})
    notelith("write y/Index.md")
    ambiguous = "a.md:2: links_to [[Index]] (ambiguous: x/Index.md, y/Index.md)"
    assert sorted(notelith("links").lines) == [
        "a.md:1: links_to [[Gone]] (no such note)",
        ambiguous,
    ]
    assert notelith("links --ambiguous").lines == [ambiguous]
    assert notelith.paths("orphans") == ["x/Index.md", "y/Index.md"]
