"""Graphs in and out as CSV, JSON Lines and GraphML."""

import csv
import io
import json
import random
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pytest

from notelith.services.graph import exports

GRAPH = """
MATCH (n) RETURN n.path, labels(n), n {.*, source: null, id: null, frontmatter: null, updated: null,
  created: null, observations: null, tasks: null, permalink: null} AS all ORDER BY n.path
"""
EDGES = """
MATCH (a)-[r]->(b) RETURN a.path, type(r), b.path, r.since, r.why ORDER BY a.path, type(r), b.path
"""
PIECES = ["[[x]]", "#y", "=1+1", "-", "\n", '"', "'", ": ", "012", "7", "true", "2020-01-02", "é"]
PIECES += [
    ",",
    ";",
    "\t",
    " ",
    "\\",
    "{a=b}",
    "(c)",
    "<b>",
    "&",
    "%%",
    "`",
    "a:: b",
    "---",
    "[a](b)",
]


def rows(notelith, statement, source="main"):
    return notelith.json(f"query --source {source}", statement)["rows"]


def test_a_bad_row_fails_alone_with_its_place(notelith):
    notelith.files(
        {
            "n.csv": 'id:ID,name,age:int\n1,Ann,3\n2,Ann,old\n3,"Cy"x,4\n1,Dup,5\n4,Ann,6\n',
            "e.csv": "source,target\n1,4\n1,9\n",
        }
    )
    reply = notelith.json("import n.csv --edges knows=e.csv", status=1)
    places = sorted(file["path"] for file in reply["failed"])
    assert (places, reply["edges"]) == (["e.csv:3", "n.csv:3", "n.csv:4", "n.csv:5"], 1)
    assert rows(notelith, "MATCH (a)-[:knows]->(b) RETURN a.name, b.name, b.age") == [
        ["Ann", "Ann", 6]
    ]
    assert notelith.json("import n.csv --edges knows=e.csv", status=1)["unchanged"] == 2


def test_id_spaces_keep_equal_ids_apart(notelith):
    notelith.files(
        {
            "g/Person.csv": "id:ID(Person)\n1\n",
            "g/City.csv": "id:ID(City)\n1\n",
            "g/Person_livesIn_City.csv": ":START_ID(Person)|:END_ID(City)\n1|1\n",
        }
    )
    notelith("import g --format csv City:Place=g/City.csv")
    assert rows(notelith, "MATCH (:Person)-[:LIVES_IN]->(c:City:Place) RETURN c.node_id") == [[1]]


def test_a_file_that_cannot_be_understood_stores_nothing(notelith):
    notelith.files({"n.csv": "id\n1\n", "e.csv": "who,whom\n1,1\n"})
    assert "--column NAME=source" in notelith("import n.csv --edges e.csv", status=1).err
    reply = notelith.json("import n.csv --edges e.csv --column who=source --column whom=target")
    assert (reply["revision"], reply["edges"]) == (1, 1)


@pytest.mark.parametrize("format", ["csv", "jsonl", "graphml"])
def test_any_text_stays_text_on_the_way_in_and_out(notelith, format):
    rng = random.Random(format)

    def text():
        return "a" * rng.randrange(2) + "".join(rng.choices(PIECES, k=rng.randint(1, 4))) + "z"

    nodes = [
        {"id": f"{text()}{n}", "type": "thing", "name": text(), "v": text()} for n in range(80)
    ]
    ids = [node["id"] for node in nodes]
    edges = [{"source": a, "target": b, "type": "to", "why": text()} for a, b in pairwise(ids)]
    notelith.files({"g.jsonl": "\n".join(map(json.dumps, nodes + edges))})
    notelith("import g.jsonl")
    stored = rows(notelith, "MATCH (n) RETURN n.node_id, n.name, n.v, n.tags")
    assert sorted(stored) == sorted([n["id"], n["name"], n["v"], []] for n in nodes)
    stored = rows(notelith, "MATCH (a)-[r]->(b) RETURN a.node_id, b.node_id, r.why")
    assert sorted(stored) == sorted([e["source"], e["target"], e["why"]] for e in edges)
    files = notelith.json(f"export out.{format} --format {format}")["files"]
    notelith("import --source again", *files)
    for statement in (GRAPH, EDGES):
        assert rows(notelith, statement, "again") == rows(notelith, statement)
    if format == "csv":
        tables = [csv.reader(io.StringIO(Path(file).read_bytes().decode())) for file in files]
        cells = [cell for table in tables for row in table for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "-", "+", "@"))]


def test_networkx_writes_what_is_read_and_reads_what_is_written(notelith):
    made = nx.MultiDiGraph()
    made.add_node("a", type="person", name="Ada", age=36, zip="01234", tall=True, ratio=0.5)
    made.add_node("b", type="person", name="Bo", age=7)
    made.add_edge("a", "b", type="knows", since=2019)
    nx.write_graphml(made, "in.graphml")
    notelith("import in.graphml")
    notelith("export out.graphml --format graphml")
    read = nx.read_graphml("out.graphml")
    assert made.nodes["a"].items() <= read.nodes["person/a.md"].items()
    assert (
        read.edges["person/a.md", "person/b.md"].items() >= {"type": "knows", "since": 2019}.items()
    )


def test_a_statement_chooses_what_is_exported(notelith):
    notelith.vault({"A.md": "- x [[B]]\n- y [[B]]\n- x [[C]]\n", "B.md": "", "C.md": "=cmd:: 1"})

    def counts(statement):
        reply = notelith.json("export o.jsonl --overwrite --matching", statement)
        return reply["nodes"], reply["edges"]

    assert counts("MATCH (n) WHERE n.title < 'C' RETURN n") == (2, 2)
    assert counts("MATCH ()-[r:x]->() RETURN r") == (3, 2)
    assert counts("MATCH (n:none) RETURN n") == (0, 0)
    notelith("export t.csv --matching", "MATCH (n {title: 'A'}) RETURN n.title AS t, '=1' AS f")
    assert Path("t.csv").read_bytes() == b"t,f\r\nA,'=1\r\n"
    assert "--overwrite" in notelith("export o.jsonl --format jsonl", status=1).err


def test_an_export_is_of_one_revision(api, monkeypatch):
    monkeypatch.setattr(exports, "_STEP_NOTES", 1)
    api.load({"A.md": "[[B]]", "B.md": "- [n] 1\n- x [[C]]", "C.md": ""})
    replies = api.caller.stream(
        "ExportGraph", exports.ExportGraphRequest(), exports.ExportGraphResponse
    )
    first = next(replies)
    api.write("B.md", "- [n] 2")
    api.DeleteNote(ref="C")
    every = [first, *replies]
    notes = {note.path: note for reply in every for note in reply.notes}
    assert ([*notes], notes["B.md"].fields["n"].integer) == (["A.md", "B.md", "C.md"], 1)
    assert sum(len(reply.relationships) for reply in every) == 2
    assert {reply.revision for reply in every} == {first.revision}


def test_lsqb_gives_its_counts(notelith, shared_data):
    folder = shared_data / "lsqb/data/social-network-sfexample-projected-fk"
    messages = (f"{name}:Message={folder / name}.csv" for name in ("Comment", "Post"))
    notelith("import --format csv", str(folder), *messages)
    statements = [(shared_data / f"lsqb/cypher/q{n}.cypher").read_text() for n in range(1, 10)]
    assert [rows(notelith, each)[0][0] for each in statements] == [8, 3, 6, 8, 3, 8, 11, 2, 4]


def test_a_node_replaces_no_note_that_somebody_wrote(notelith):
    notelith.vault({"README.md": "Mine.\n"})
    notelith.files({"f.csv": "id,name,type\nREADME.md,Readme,file\nmain.py,Main,file\n"})
    assert "f.csv:2: failed: README.md" in notelith("import f.csv", status=1).err
    assert notelith("get README").out == "Mine.\n"
    notelith.files({"f.csv": "id,name,type\nmain.py,Start,file\n"})
    assert notelith.json("import f.csv")["updated"] == 1
    notelith("edit Start --append 'A thought.'")
    assert "--overwrite" in notelith("import f.csv", status=1).err
    assert notelith.json("import f.csv --overwrite")["updated"] == 1


def test_what_may_be_misread_is_said(notelith):
    table = "id;name;pay;created\n1;Åse;1.234;yesterday\n".encode("cp1252")
    notelith.files({"n.csv": table, "e.csv": "source,target,w\n1,1,8\n1,1,3\n"})
    said = notelith("import n.csv --edges e.csv").err
    for words in ("Windows-1252", "thousands", "`node_created`", "r.statements` (1)"):
        assert words in said
    assert rows(notelith, "MATCH (n) RETURN n.node_created") == [["yesterday"]]


def test_a_name_alone_still_exports_a_folder_of_notes(notelith):
    notelith.vault({"A.md": "One\n"})
    assert "--format csv" in notelith("export out.csv").err
    assert Path("out.csv/A.md").read_text() == "One\n"


def test_columns_that_hold_links_are_exported_as_a_table(notelith):
    notelith.vault({"A.md": "---\nby: ['[[Kim]]']\n---\n", "B.md": "by:: [[Kim]]", "Kim.md": ""})
    statement = "MATCH (n) WHERE n.by IS NOT NULL RETURN n.title AS t, n.by AS who ORDER BY t"
    notelith("export t.csv --matching", statement)
    assert Path("t.csv").read_bytes() == b't,who\r\nA,"[""Kim""]"\r\nB,Kim\r\n'


@pytest.mark.parametrize("edit", ["--set plan=gold", "--add-relation follows user/1"])
def test_importing_again_drops_no_edit(notelith, edit):
    notelith.files({"user.csv": "id,name\n1,A\n2,B\n", "edges.csv": "source,target,w\n2,1,5\n"})
    notelith("import user.csv edges.csv")
    notelith(f"edit user/2 {edit}")
    notelith.files({"user.csv": "id,name\n1,Ann\n2,B\n", "edges.csv": "source,target,w\n2,1,6\n"})
    reply = notelith.json("import user.csv edges.csv", status=1)
    (failed,) = reply["failed"]
    assert (reply["updated"], failed["path"]) == (1, "user.csv:3")
    assert edit.split()[1].partition("=")[0] in failed["reason"]
    assert failed["reason"].count(" more") == 0


def test_a_file_names_its_nodes_type_and_the_pack_its_edges_verb(notelith):
    tables = {"Customers.csv": "id\nc\n", "people.csv": "id\np\n"}
    notelith.files(tables | {"edges.csv": "Source,Target,Type\nc,p,Undirected\n"})
    assert "undirected edges" in notelith("import", *tables, "edges.csv").err
    found = rows(notelith, "MATCH (a)-[r]->(b) RETURN a.type, type(r), b.type")
    assert found == [["customers", "links_to", "person"]]


@pytest.mark.parametrize(
    ("last", "titles", "said"),
    [
        ("Total,,3.5", ["a", "b"], "rows of totals, left out"),
        ("Total,,184", ["Total", "a", "b"], "sum no column"),
        ("Total,oil,3.5", ["Total", "a", "b"], ""),
        ('c,,"1,979"', ["a", "b", "c"], "`price` that look like formatted numbers"),
    ],
)
def test_what_a_spreadsheet_or_a_chat_adds_is_no_node(notelith, last, titles, said):
    notelith.files({"n.csv": f"```csv\ntitle,kind,price\na,x,1\nb,y,2.5\n{last}\n```\n"})
    assert said in notelith("import n.csv").err
    assert rows(notelith, "MATCH (n) RETURN n.title ORDER BY n.title") == [[t] for t in titles]


def test_many_edges_are_bound_as_few_are(notelith):
    rng = random.Random(5)
    edges = {(f"n{rng.randrange(900)}", f"n{rng.randrange(900)}") for _ in range(20_000)}
    notelith.files({"edges.csv": "source,target\n" + "".join(f"{a},{b}\n" for a, b in edges)})
    notelith("import edges.csv")
    notelith("export out --format csv")
    with Path("out/edges.csv").open() as file:
        assert {(row["source"][:-3], row["target"][:-3]) for row in csv.DictReader(file)} == edges
    assert rows(notelith, "MATCH ()-[r]->() RETURN count(r)") == [[len(edges)]]


def test_an_mcp_entity_is_known_in_any_case(notelith):
    notelith.files({"m.jsonl": '{"type": "Entity", "name": "Oda", "entityType": "person"}'})
    notelith("import m.jsonl --format mcp-memory")
    assert rows(notelith, "MATCH (n) RETURN n.type") == [["person"]]
