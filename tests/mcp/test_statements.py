"""`query_graph` and `describe_graph`."""

import json

NOTES = {
    "books/Salt.md": "---\ntype: book\nrating: 9\nRead On: 2025-01-19\n"
    'author: "[[Ilse]]"\n---\n#sea\n',
    "books/Tide.md": '---\ntype: book\nrating: 6\nauthor: "[[Ilse]]"\n---\n#sea #letters\n',
    "people/Ilse.md": "- [3d model] none\n#poet\n",
}
# What a reply may take beyond its values: notices, and JSON's punctuation.
MOST_CHARACTERS = 45_000


def test_rows_come_as_text_or_json_and_a_note_is_an_identifier(agent):
    agent.load(NOTES)
    asked = {
        "statement": "MATCH p = (b:book)-->(a) WHERE b.rating > $least "
        "RETURN b, b.read_on AS day, p",
        "parameters": {"least": 6},
    }
    assert agent.query_graph(**asked).splitlines() == [
        "b | day | p",
        'books/Salt.md | 2025-01-19 | ["books/Salt.md","-author->","people/Ilse.md"]',
    ]
    reply = agent.json("query_graph", **asked)
    ((book, day, path),) = reply["rows"]
    assert book == path[0] == {"title": "Salt", "file_path": "books/Salt.md", "note_type": "book"}
    assert (reply["columns"], day, reply["truncated"]) == (["b", "day", "p"], "2025-01-19", False)
    assert "#sea" in agent.read_note(identifier=book["file_path"])


def test_text_that_could_be_misread_is_quoted(agent):
    values = [7, "7", None, "null", "", "a | b", "a\nNotice: b", "plain", 1.0, [], {"k": [True]}]
    asked = {"statement": "UNWIND $all AS v RETURN v", "parameters": {"all": values}}
    shown = [json.dumps(value, separators=(",", ":")) for value in values]
    assert agent.query_graph(**asked).splitlines()[1:] == [*shown[:7], "plain", *shown[8:]]
    assert repr(agent.json("query_graph", **asked)["rows"]) == repr([[each] for each in values])


def test_a_reply_is_bounded_and_says_how_it_was_cut(agent):
    reply = agent.json("query_graph", statement="UNWIND range(1, 51) AS n RETURN n")
    assert (len(reply["rows"]), reply["truncated"]) == (50, True)
    assert "raise max_rows" in reply["notices"][0]
    assert not agent.json("query_graph", statement="UNWIND range(1, 50) AS n RETURN n")["truncated"]
    for form in ("text", "json"):
        wide = "UNWIND range(1, 900) AS n RETURN range(1, 99) AS list"
        text = agent.query_graph(statement=wide, max_rows=1000, output_format=form)
        assert (len(text) < MOST_CHARACTERS, "no more fit" in text) == (True, True)
        text = agent.query_graph(statement="RETURN range(1, 99999), 5", output_format=form)
        assert (len(text) < MOST_CHARACTERS, "1 value of over" in text) == (True, True)


def test_errors_notices_and_plans_say_what_to_mend(agent):
    agent.load(NOTES)
    refusal = agent.refusal("query_graph", statement="MATCH (b)\nRETRN b")
    assert refusal.startswith("INVALID_ARGUMENT: line 2, column 1")
    assert refusal.endswith("did you mean `RETURN`? (at: <HERE>RETRN b)")
    assert "only read" in agent.refusal("query_graph", statement="MATCH (n) DELETE n")
    assert agent.query_graph(statement="MATCH (b:boook) RETURN b").splitlines()[1:] == [
        "No rows.",
        "Notice: line 1, column 10: no node has the label `boook`; did you mean `book`?",
    ]
    assert agent.query_graph(statement="EXPLAIN MATCH (b:book) RETURN b").startswith("ScanLabel")
    for value in (2**64, json.loads("[" * 40 + "]" * 40)):
        assert "'a'" in agent.refusal("query_graph", statement="RETURN $a", parameters={"a": value})
    for clash in ({"revision": 1, "at": "1d"}, {"all_projects": True}):
        assert "exclude" in agent.refusal("query_graph", statement="RETURN 1", **clash)


def test_projects_aliases_and_both_timelines_can_be_chosen(agent, bare):
    agent.load(NOTES)
    other, here = f"{agent.project}-other", {"source": agent.project}
    before = agent.api.GetStatus().revision
    agent.api.write("Cup.md", "---\ntype: book\n---\n", source=other)
    agent.api.write("Map.md", "---\ntype: atlas\n---\n", **here)
    pack = (
        "api_version: gbrain-schema-pack-v1\nname: shelf\nversion: 1.0.0\nextends: agent-memory\n"
    )
    pack += "page_types: [{name: book, primitive: media, aliases: [atlas]}, "
    pack += "{name: atlas, primitive: media}]\n"
    agent.api.UsePack(files={"files": [{"name": "shelf.yaml", "content": pack}]}, **here)
    jobs = "- [employer] @2020-01-01 Orchard\n- [employer] @2023-01-01 Mill\n"
    agent.api.write("Ines.md", jobs, **here)

    def rows(statement, **arguments):
        return agent.query_graph(statement=statement, **arguments).splitlines()[1:]

    books = "MATCH (b:book) RETURN count(b)"
    assert [rows(books, **each) for each in ({}, {"exact": True})] == [["3"], ["2"]]
    assert rows(books, revision=before) == ["2"]
    employer = "MATCH (p {title: 'Ines'}) RETURN p.employer"
    assert (rows(employer), rows(employer, valid_at="2021-01-01")) == (["Mill"], ["Orchard"])
    both = bare.query_graph(statement="MATCH (b:book) RETURN b", projects=[agent.project, other])
    assert {f"memory://{other}/Cup.md", f"memory://{agent.project}/Map.md"} < {*both.splitlines()}


def test_the_inventory_names_things_as_a_statement_must(agent):
    agent.load(NOTES)
    lines = agent.describe_graph().splitlines()
    assert lines[1 : lines.index("How to ask:")] == [
        "Labels:",
        "  book 2: author, rating, read_on",
        "  person 1: `3d_model`",
        "Verbs:",
        "  (:book)-[:author]->(:person) 2",
        "Fields:",
        "  author 2 node, such as people/Ilse.md",
        "  rating 2 integer, such as 9",
        "  `3d_model` 1 text, such as none",
        "  read_on 1 date, such as 2025-01-19",
        "Tags: sea 2, letters 1, poet 1",
    ]
    for each in agent.json("describe_graph")["fields"]:
        counted = agent.json("query_graph", statement=f"MATCH (n) RETURN count(n.{each['field']})")
        assert counted["rows"] == [[each["count"]]]
    person = agent.json("describe_graph", label="Person")
    assert (person["notes"], person["verbs"]) == (1, [])
    assert person["tags"] == [{"tag": "poet", "count": 1}]
    assert "did you mean `book`" in agent.refusal("describe_graph", label="boook")


def test_the_inventory_of_a_large_vocabulary_is_bounded(agent):
    assert agent.describe_graph().startswith("0 notes")
    long = "x" * 50
    body = "---\ntype: t{0}{1}\nf{0}{1}: {2}\n---\n- v{0}{1} [[0]]\n\n#g{0}{1}\n"
    agent.load({f"{n}.md": body.format(n, long, long * 40) for n in range(400)})
    reply = agent.json("describe_graph")
    for kind in ("labels", "verbs", "fields", "tags"):
        assert (len(reply[kind]), reply[f"total_{kind}"], reply["truncated"]) == (30, 400, True)
    for form in ("text", "json"):
        assert len(agent.describe_graph(max_items=200, output_format=form)) < MOST_CHARACTERS
    assert "Fields (30 of 400):" in agent.describe_graph()
