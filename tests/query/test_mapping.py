"""How notes become nodes, properties and relationships."""

import pytest

from support.api import refused
from support.memory import at, fact, relation, tell

PACK = """\
api_version: gbrain-schema-pack-v1
name: lab
version: 1.0.0
extends: base
page_types:
  - {name: researcher, primitive: entity, aliases: [person]}
link_types:
  - {name: works_at, inverse: employs}
"""
SCHEMA = """\
---
type: schema
entity: book
schema:
  code?: string
  pages?: integer
  price?: number
  lent?: boolean
  shelf?(array): string
---
"""


def use_lab(api, **fields):
    api.UsePack(files={"files": [{"name": "lab.yaml", "content": PACK}]}, **fields)


def cell(api, expression, path="a.md", **fields):
    statement = f"MATCH (n {{path: '{path}'}}) RETURN {expression}"
    return api.rows(statement, **fields)[0][0]


@pytest.mark.parametrize(
    ("written", "kind", "value"),
    [
        ("7", "integer", 7),
        ("-70000", "integer", -70000),
        ("2.50", "float", 2.5),
        ("True", "boolean", True),
        ("2026-07-20", "date", "2026-07-20"),
        ("July 20, 2026", "date", "2026-07-20"),
        ("2026-07-20T10:00+02:00", "datetime", "2026-07-20T08:00Z"),
        ('"7"', "text", "7"),
        ("01234", "text", "01234"),
        ("12e34", "text", "12e34"),
        ("99999999999999999999", "text", "99999999999999999999"),
        ("no", "text", "no"),
        ("July 2026", "text", "July 2026"),
        ("yesterday", "text", "yesterday"),
        ("é" * 200, "text", "é" * 200),
    ],
)
def test_a_value_has_the_type_of_its_text_wherever_it_is_written(api, written, kind, value):
    api.write("a.md", f"---\nOne Key: {written}\n---\nthree:: {written}\n\n- [two] {written}\n")
    found = cell(api, "[v IN [n.one_key, n.two, n.three] | [valueType(v), v]]")
    assert found == [[kind, value]] * 3


def test_frontmatter_comes_before_observations_and_those_before_inline_fields(api):
    api.write("a.md", "---\na: 1\nb:\n---\na:: 3\nb:: 3\nc:: 3\n\n- [a] 2\n- [b] 2\n- [b] 4\n")
    assert cell(api, "[n.a, n.b, n.c, 4 IN n.b, 3 IN n.c]") == [1, [2, 4], 3, True, True]


def test_a_schema_decides_types_and_lists_and_a_change_to_it_is_seen(api):
    fields = "- [code] 12\n- [pages] 007\n- [price] 3\n- [lent] no\n- [shelf] top\n"
    api.write("a.md", f"---\ntype: book\n---\n{fields}")
    api.write("b.md", f"---\nschema: book\n---\n{fields}")
    values = "[n.code, n.pages, valueType(n.price), n.lent, n.shelf]"
    assert cell(api, values) == [12, "007", "integer", "no", "top"]
    api.write("Book schema.md", SCHEMA)
    assert cell(api, values) == cell(api, values, "b.md") == ["12", 7, "float", False, ["top"]]


def test_a_lone_link_is_its_note_while_it_binds_one(api):
    api.write("a.md", '---\nby: "[[Ana]]"\n---\nwith:: [[Ana]], [[Bo]]\n\n- [of] see [[Ana]]\n')
    assert cell(api, "[n.by, n.with, n.of]") == ["Ana", ["Ana", "Bo"], "see [[Ana]]"]
    api.write("Ana.md", "- [age] 40\n")
    assert cell(api, "[n.by.age, n.with[0].path, n.with[1]]") == [40, "Ana.md", "Bo"]


def test_the_built_in_properties(api):
    head = "type: Lab Note\ntags: [x]\naliases: [Al]\ncreated: 2026-01-02\nsource: web\n"
    body = "- [size] 3 #y (rough)\n- [ ] call #z [due:: 2026-03-04]\n"
    api.write("f/a.md", f"---\n{head}---\n{body}")
    found = cell(api, "n {.*, labels: labels(n)}", "f/a.md")
    assert found.pop("updated") > "2026"
    (task,), (size, *_) = found.pop("tasks"), found.pop("observations")
    assert (task["status"], task["tags"], task["due"]) == ("open", ["z"], "2026-03-04")
    assert (size["category"], size["value"], size["context"]) == ("size", 3, "rough")
    assert found.pop("frontmatter")["source"] == "web"
    found.pop("due", None)
    assert found == {
        "id": "id:1",
        "source": "main",
        "path": "f/a.md",
        "folder": "f",
        "title": "a",
        "type": "Lab Note",
        "labels": ["lab_note"],
        "tags": ["x", "y", "z"],
        "aliases": ["Al"],
        "permalink": "f/a",
        "lane": "owner",
        "created": "2026-01-02T00:00Z",
        "size": 3,
    }


def test_lines_that_state_one_edge_are_one_relationship(api):
    api.load({"a.md": "- Works_At [[b]] #old (at first)\n- works_at [[b]] (again)\n", "b.md": ""})
    statement = """MATCH ()-[r:WORKS_AT]->() RETURN type(r), r.context, r.tags, r.inferred,
        [s IN r.statements | [s.note.path, s.line, s.context]]"""
    lines = [["a.md", 1, "at first"], ["a.md", 2, "again"]]
    assert api.rows(statement) == [["works_at", "at first", ["old"], False, lines]]


def test_each_source_widens_labels_by_its_own_pack(api):
    for source in ("main", "lab"):
        api.write("p.md", "---\ntype: person\n---\n", source=source)
        api.write("r.md", "---\ntype: [cook, researcher]\n---\n", source=source)
    use_lab(api, source="lab")
    statement = "MATCH (n:Researcher) RETURN n.source + '/' + n.path AS n ORDER BY n"
    assert api.rows(statement, all_sources=True) == [["lab/p.md"], ["lab/r.md"], ["main/r.md"]]
    assert api.rows(statement, sources=["lab"], type_match="TYPE_MATCH_EXACT") == [["lab/r.md"]]


def test_an_inverse_name_runs_the_other_way(api):
    api.load({"Ana.md": "- works_at [[Lab]]\n", "Lab.md": "- employs [[Bo]]\n", "Bo.md": ""})
    use_lab(api)
    found = api.rows("MATCH (a)-[:employs]->(b) RETURN a.title, b.title ORDER BY b.title")
    assert found == [["Lab", "Ana"], ["Lab", "Bo"]]


def test_a_link_between_sources_needs_both(api):
    api.write("b.md", source="lab")
    api.write("a.md", "- cites [[lab::b]]\n")
    count = "MATCH ()-->() RETURN count(*)"
    assert (api.rows(count), api.rows(count, sources=["lab", "main"])) == ([[0]], [[1]])


def test_slots_and_relations_are_those_that_hold(api):
    api.UsePack(name="agent-memory")
    statement = "MATCH (p {title: 'Ines'}) RETURN p.location, [(p)-[:works_at]->(o) | o.title]"
    first = tell(api, "1", "2020", fact("location", "Oslo")).revision
    assert api.rows(statement) == [["Oslo", []]]
    job = relation("works_at", "Acme", valid_from="2021-01-01", valid_to="2023-01-01")
    tell(api, "2", "2022", fact("location", "Bergen"), job)
    assert api.rows(statement) == [["Bergen", []]]
    assert api.rows(statement, valid_at=at("2021-06-01")) == [["Oslo", ["Acme"]]]
    assert api.rows(statement, valid_at=at("2022-06-01")) == [["Bergen", ["Acme"]]]
    assert api.rows(statement, valid_at=at("2019")) == [[None, []]]
    assert api.rows(statement, as_of={"revision": first}) == [["Oslo", []]]


def test_the_inventory(api):
    book = "---\ntype: book\ntags: [sea]\nrating: {}\n---\n- author [[Ana]]\n"
    api.load({"a.md": book.format(7), "b.md": book.format("good"), "Ana.md": "- [age] 3 #sea\n"})
    assert api.rows("CALL notes.labels()") == [["book", 2], ["note", 1]]
    api.write("c.md", "#sky")
    api.DeleteNote(ref="a.md")
    assert api.rows("CALL notes.tags()") == [["sea", 2], ["sky", 1]]
    assert api.rows("CALL notes.verbs()") == [["author", 1, ["book"], ["note"]]]
    assert api.rows("CALL notes.fields('book')") == [["rating", 1, ["text"], "good"]]


def test_search_starts_a_pattern_and_finds_like_notes_and_mentions(either_api):
    either_api.load(
        {
            "Kiln.md": "---\naliases: [oven]\n---\nFires glazed clay slowly.\n- owner [[Ana]]\n",
            "Ana.md": "Likes the [[Kiln]].\n",
            "Pots.md": "Glazed clay.\nThe OVEN fires them.\n",
            "Tax.md": "Kilns are deductible.\n",
        }
    )
    found = "CALL notes.search('slowly') YIELD node MATCH (node)-[:owner]->(o) RETURN o.title"
    assert either_api.rows(found) == [["Ana"]]
    kiln = "MATCH (k {title: 'Kiln'}) CALL notes."
    assert either_api.rows(f"{kiln}similar(k, 1) YIELD node RETURN node.title") == [["Pots"]]
    mentions = (
        f"{kiln}unlinkedMentions(k) YIELD node, line, snippet RETURN node.title, line, snippet"
    )
    assert either_api.rows(mentions) == [["Pots", 2, "The OVEN fires them."]]
    with refused("INVALID_ARGUMENT", "no past"):
        either_api.rows(found, as_of={"revision": 0})


def test_a_name_outside_prose_is_no_unlinked_mention(api):
    hidden = "---\nkiln: kiln\n---\nkiln:: 3\n- [kiln] `kiln` #kiln [[Old kiln]] https://a.b/kiln\n"
    api.load({"Kiln.md": "", "a.md": hidden + "```\nkiln\n```\n", "b.md": hidden + "\nA kiln.\n"})
    statement = "MATCH (k {title: 'Kiln'}) CALL notes.unlinkedMentions(k) YIELD node, line"
    assert api.rows(f"{statement} RETURN node.title, line") == [["b", 7]]


def test_listed_types_and_links_are_what_an_inventory_and_a_notice_say(api):
    api.load(
        {
            "a.md": '---\ntype: [Park, Shrine]\nkinds: ["[[b]]", "[[no]]"]\n---\n- owner [[b]]\n',
            "b.md": "",
        }
    )
    assert cell(api, "labels(n)") == ["park", "shrine"]
    verbs = "CALL notes.verbs() YIELD verb, count, fromTypes RETURN verb, count, fromTypes"
    assert ["owner", 1, ["park", "shrine"]] in api.rows(f"{verbs} ORDER BY count DESC")
    for test, advice in {"'b' IN n.kinds": "x.title", "n.owner IS NULL": "-[:owner]->"}.items():
        (notice,) = next(api.RunQuery(statement=f"MATCH (n) WHERE {test} RETURN n")).notices
        assert advice in notice.message


def test_a_page_has_the_names_of_its_dialect_as_aliases(api):
    api.CreateSource(source={"name": "g", "dialect": "DIALECT_LOGSEQ"})
    api.write("pages/a___b.md", "- x\n  id:: 64d3a3a0-1111-4222-8333-444455556666\n", source="g")
    assert api.rows("MATCH (n) RETURN n.aliases", sources=["g"]) == [[["a/b"]]]


def test_a_link_that_binds_no_note_reads_as_a_note_with_only_a_title(api):
    api.load({"a.md": '---\nby: ["[[Ana]]", "[[Bo]]"]\n---\n', "Ana.md": "- [age] 40\n"})
    assert cell(api, "[x IN n.by | [x.title, x.age]]") == [["Ana", 40], ["Bo", None]]
    with refused("INVALID_ARGUMENT", "has no `year`"):
        cell(api, "n.by[1].year")


MISTAKEN = {
    "a.md": "---\ntype: [Park, Shrine]\naliases: [Al]\nseen: 2024-05-06\nstars: 7\n"
    'by: ["[[b]]"]\n---\n',
    "b.md": '---\nseen: "{{date}}"\nstars: none\n---\n',
}


@pytest.mark.parametrize(
    ("match", "advice"),
    [
        ("(n) WHERE n.seen > '2023-01-01'", "date()"),
        ("(n) WHERE n.stars > '6'", "quotes"),
        ("(n) WHERE n.by = 'b'", "x.title"),
        ("(n) WHERE n.type = 'Shrine'", ":shrine"),
        ("(n) WHERE n.title = 'Al'", "`aliases`"),
        ("(n {title: 'Al'})", "`aliases`"),
        ("(n {title: 'a'}) WHERE n.seen <> '{{date}}' AND n.type <> 'note'", None),
    ],
)
def test_a_comparison_that_misses_what_was_meant_gets_a_notice(api, match, advice):
    api.load(MISTAKEN)
    notices = next(api.RunQuery(statement=f"MATCH {match} RETURN n")).notices
    assert [advice in notice.message for notice in notices] == [True] * bool(advice)


@pytest.mark.parametrize(
    ("key", "value", "advice"),
    [("title", "Al", "`aliases`"), ("type", "shrine", ":shrine"), ("stars", ">6", "`>=`")],
)
def test_a_filter_that_misses_what_was_meant_gets_a_notice(api, key, value, advice):
    api.load(MISTAKEN)
    reply = api.QueryNotes(filter={"fields": [{"key": key, "value": value}]})
    assert (list(reply.notes), [advice in notice for notice in reply.notices]) == ([], [True])


def test_a_procedure_that_takes_a_node_says_how_to_give_one(api):
    with refused("INVALID_ARGUMENT", "MATCH (n {title: …}) CALL notes.similar(n)"):
        api.rows("CALL notes.similar('Kiln')")
