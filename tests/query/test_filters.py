"""Filters on fields, chosen fields, and sorted pages."""

import json
import random

import pytest

from notelith.cli.main import main
from notelith.cli.query_values import to_plain
from notelith.v1 import graph_service_pb2 as graph
from support.api import refused
from support.stores import opened

NOTES = {
    "a.md": '---\ntype: book\nrating: 7\nauthor: "[[Ana|her]]"\nzip: 01234\nsource: web\n'
    "place: {city: Oslo, size: 3}\nread: 2026-07-20T18:00\nDue Date: 2026-01-05\n---\nkiln\n",
    "b.md": "---\ntype: book\nsizes: [1, 9]\nzip: 1234\n---\n- [rating] 10\n- [read] 2026-07-21\n"
    "- edited_by [[Ana]]\n\nkiln\n",
    "c.md": 'rating:: 6.5\nauthor:: [[Nobody]]\ncity:: Tromso\u0308\ncode:: "12"\n\nkiln\n',
    "d.md": "---\nrating: superb\nlent: true\nsizes: []\n---\n",
    "people/Ana.md": "---\naliases: [Ana Lind]\n---\n",
}


@pytest.fixture
def query(tmp_path, capsys):
    with opened(tmp_path) as api:
        api.load(NOTES)

    def run(*words):
        assert main([*words, "--json", "--store", str(tmp_path)]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_where_compares_every_kind_of_field_by_its_type(query):
    cases = {
        "rating>6.5": "ab",
        "rating >= 6.5": "abc",
        "rating<7": "c",
        "rating<=7": "ac",
        "rating!=7": "bcd",
        "rating=7.0": "a",
        "rating == 10": "b",
        "rating>m": "d",
        "rating": "abcd",
        "!rating": "p",
        "author=Ana": "a",
        "author=ana lind": "a",
        "author=[[Ana|her]]": "a",
        "author=Nobody": "c",
        "author=[[Nobody]]": "c",
        "zip=01234": "a",
        "zip=1234": "b",
        "code=12": "c",
        "code>9": "c",
        "sizes=9": "b",
        "sizes>5": "b",
        "sizes!=9": "",
        "lent=True": "d",
        "read=2026-07-20": "a",
        "read>2026-07-20": "b",
        "read<2026-07-20T19:00": "a",
        "read>=July 21, 2026": "b",
        "read>2026-07": "ab",
        "due_date<2026-02-01": "a",
        "place.city=Oslo": "a",
        "place.size>2": "a",
        "city=Troms\u00f6": "c",
        "source=web": "a",
        "source=main": "",
        "type": "ab",
        "title<b": "ap",
    }
    for condition, expected in cases.items():
        reply = query("query", "--where", condition, "--order", "path")
        assert "".join(note["path"][0] for note in reply["notes"]) == expected, condition


def test_a_question_that_cannot_be_answered_gets_a_notice(query):
    for words, notice in {
        ("--where", "ratng>6"): "no note has the field `ratng`; did you mean `rating`?",
        ("--where", "edited_by=Ana"): "it is a verb",
        ("--where", "lent>3"): "no value of `lent` can be compared with `3`",
        ("--type", "boook"): "did you mean `book`?",
        ("--tag", "sea"): "no note has the tag",
        ("--folder", "peple"): "no note is under",
    }.items():
        for command in (["query"], ["search", "kiln"]):
            reply = query(*command, *words)
            assert not reply.get("notes") and not reply.get("hits")
            assert notice in reply["notices"][0], words
    assert query("query", "--type", "book", "--where", "rating>99")["notices"] == []


def test_lists_and_walks_return_chosen_fields(query):
    names = [word for name in ("rating", "place.city", "author") for word in ("--field", name)]
    first, second = query("query", "--type", "book", *names)["notes"]
    assert first["fields"].pop("author")["path"] == "people/Ana.md"
    assert first["fields"] == {"rating": 7, "place.city": "Oslo"}
    assert second["fields"] == {"rating": 10}
    walk = query("traverse", "Ana", "--field", "read", "--field", "raed")
    read = sorted(node["fields"]["read"] for node in walk["nodes"])
    assert read == ["2026-07-20T18:00Z", "2026-07-21"]
    assert "did you mean `read`" in walk["notices"][0]


def test_a_walk_of_the_past_has_the_fields_of_the_past(served_api):
    served_api.write("a.md", "[[b]]")
    then = served_api.write("b.md", "- [status] open").revision
    served_api.write("b.md", "- [status] done")
    for as_of, status in (({"revision": then}, "open"), (None, "done")):
        (node,) = served_api.Traverse(ref="a", fields=["status"], as_of=as_of).nodes
        assert to_plain(node.fields["status"]) == status


def test_a_search_finds_matches_of_a_comparison_beyond_its_best_hits(api):
    api.load({f"{n}.md": f"n:: {n}\n\n{'kiln ' * (1 if n > 1497 else 9)}" for n in range(1500)})
    above = {"key": "n", "operator": graph.FIELD_OPERATOR_GREATER, "value": "1497"}
    hits = api.Search(query="kiln", filter={"fields": [above]}).hits
    assert sorted(hit.path for hit in hits) == ["1498.md", "1499.md"]


@pytest.mark.parametrize(
    "field",
    [
        {"operator": 99},
        {"operator": graph.FIELD_OPERATOR_LESS},
        {"operator": graph.FIELD_OPERATOR_IN, "value": "1"},
        {"operator": graph.FIELD_OPERATOR_BETWEEN, "values": ["1"]},
        {"operator": graph.FIELD_OPERATOR_ABSENT, "value": "1"},
        {"values": ["1"]},
    ],
)
def test_an_operator_with_the_wrong_values_is_refused(api, field):
    with refused("INVALID_ARGUMENT", "filter.fields"):
        api.found(fields=[{"key": "n", **field}])


@pytest.mark.parametrize("wanted", [{"tags": ["t"]}, {"fields": [{"key": "k", "value": "1"}]}])
@pytest.mark.parametrize("order", [graph.NOTE_ORDER_PATH, graph.NOTE_ORDER_TITLE])
def test_each_sorted_page_shows_the_writes_before_it(api, order, wanted):
    chance, model = random.Random(order), {}

    def write():
        path, title = f"{chance.randrange(150):03}.md", f"{chance.random():.9f}"
        passes = chance.random() < 0.8
        api.write(path, f"---\ntitle: t{title}\n---\n" + "#t\n\nk:: 1\n" * passes)
        model[path] = passes and (path if order == graph.NOTE_ORDER_PATH else f"t{title}")

    for _ in range(150):
        write()
    token, start, pages = "", "", 0
    while token or not pages:
        reply = api.QueryNotes(filter=wanted, order=order, page_size=5, page_token=token)
        rest = sorted((key, path) for path, key in model.items() if key and key >= start)
        assert [note.path for note in reply.notes] == [path for _, path in rest[:5]]
        token, start, pages = reply.next_page_token, rest[5][0] if rest[5:] else "", pages + 1
        for _ in range(chance.choice([0, 1, 20])):
            write()
        api.DeleteNote(ref=(gone := chance.choice(sorted(model))))
        del model[gone]
    assert pages > 10
