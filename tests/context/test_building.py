import random
import re

import pytest

from notelith.services.context import token_count as tokens
from notelith.v1 import context_service_pb2 as pb
from notelith.v1.graph_service_pb2 import DIRECTION_IN
from support.api import refused

GARDEN = {
    "beds/North.md": "Shady.\n\n## Soil\n- [soil] heavy clay\n\n## Links\n- tended_by [[Ines]]\n",
    "beds/South.md": "---\nmodified: 2020-01-01\n---\n- [soil] sand\n- [sun] all day\n\n[[North]]",
    "beds/Spare.md": "---\nmodified: 2021-01-01\n---\nNothing grows yet.\n",
    "people/Ines.md": "- [skill] grafting\n- member_of [[Guild]]\n",
    "Guild.md": "They swap seeds in February.\n",
}


@pytest.fixture
def garden(api):
    api.load(GARDEN)
    return api


def titles(reply):
    return [note.title for note in reply.notes]


def left_out(reply):
    name = pb.OmissionReason.Name
    return {name(o.reason).removeprefix("OMISSION_REASON_"): o.count for o in reply.omissions}


def test_a_note_comes_with_its_neighbours_however_old(either_api):
    either_api.load(GARDEN)
    reply = either_api.BuildContext(query="memory://main/beds/north")
    assert titles(reply) == ["North", "Ines", "South"]
    north, ines, south = reply.notes
    assert [(e.from_id, e.type, e.to_id) for e in ines.edges] == [(north.id, "tended_by", ines.id)]
    assert [o.content for o in south.observations] == ["sand", "all day"]
    assert '- [1] "tended_by" [2]\n' in reply.markdown
    assert left_out(reply) == {"DEPTH": 1}
    assert reply.omissions[0].examples[0].title == "Guild"


@pytest.mark.parametrize(
    ("fields", "expected", "omitted"),
    [
        ({"depth": 0}, ["North"], {"DEPTH": 2}),
        ({"depth": 2}, ["North", "Ines", "South", "Guild"], {}),
        ({"max_notes": 2}, ["North", "Ines"], {"NOTE_LIMIT": 1, "DEPTH": 1}),
        ({"types": ["person"], "depth": 2}, ["North", "Ines"], {"TYPE": 2}),
        ({"since": {"seconds": 1_700_000_000}}, ["North", "Ines"], {"TIMEFRAME": 1, "DEPTH": 1}),
        ({"until": {"seconds": 1_700_000_000}}, ["North", "South"], {"TIMEFRAME": 1}),
        ({"direction": DIRECTION_IN}, ["North", "South"], {}),
        ({"relations": ["tended_by"]}, ["North", "Ines"], {}),
    ],
)
def test_limits_and_filters_say_what_they_left_out(garden, fields, expected, omitted):
    reply = garden.BuildContext(query="North", **fields)
    assert (titles(reply), left_out(reply)) == (expected, omitted)


def test_a_wildcard_takes_the_latest_matches(garden):
    reply = garden.BuildContext(query="memory://beds/*", depth=0, max_notes=2)
    assert titles(reply) == ["North", "Spare"]
    assert left_out(reply)["NOTE_LIMIT"] == 1


def test_a_ref_to_a_part_shows_only_that(garden):
    def shown(ref):
        notes = garden.BuildContext(query=ref, depth=0).notes
        return [(passage.line, passage.text) for note in notes for passage in note.passages]

    assert shown("North#Soil") == [(3, "## Soil\n- [soil] heavy clay")]
    assert shown("memory://main/beds/south/observations/sun/all-day") == [(5, "- [sun] all day")]
    assert shown("memory://beds/*/observations/soil/*") == [
        (4, "- [soil] heavy clay"),
        (4, "- [soil] sand"),
    ]


@pytest.mark.parametrize("query", ["", " \n", "memory://nowhere/*"])
def test_no_answer_is_explained(garden, query):
    reply = garden.BuildContext(query=query)
    assert not reply.notes
    assert reply.notices
    assert "No notes." in reply.markdown


@pytest.mark.parametrize(
    ("reason", "fields"),
    [
        ("NOTE_NOT_FOUND", {"query": "memory://nowhere"}),
        ("NOTE_NOT_FOUND", {"query": "memory://beds/north#weather"}),
        ("NOTE_NOT_FOUND", {"query": "Nowhere", "kind": pb.QUERY_KIND_REF}),
        ("SOURCE_NOT_FOUND", {"source": "other"}),
        ("INVALID_ARGUMENT", {"max_tokens": 199}),
        ("INVALID_ARGUMENT", {"max_notes": -1}),
        ("INVALID_ARGUMENT", {"depth": -1}),
        ("INVALID_ARGUMENT", {"kind": 9}),
        ("INVALID_ARGUMENT", {"since": {"seconds": 9}, "until": {"seconds": 1}}),
        ("LIMIT_EXCEEDED", {"depth": 11}),
    ],
)
def test_bad_requests(garden, reason, fields):
    with refused(reason):
        garden.BuildContext(**{"query": "North"} | fields)


def test_a_hub_ranks_low_and_is_not_walked_through(api):
    crowd = {f"crowd/{n}.md": "- in [[Index]]" for n in range(1200)}
    own = {"A.md": "[[Index]] [[B]]", "B.md": "[[C]]", "C.md": "", "Index.md": ""}
    api.load(crowd | own)
    reply = api.BuildContext(query="A", depth=3)
    assert titles(reply) == ["A", "B", "C", "Index"]
    assert left_out(reply) == {"HUB": 1200}
    assert all(note.edges for note in reply.notes[1:])
    from_hub = api.BuildContext(query="Index")
    assert len(from_hub.notes) == 20
    assert left_out(from_hub)["HUB"] + left_out(from_hub)["NOTE_LIMIT"] == 1201 - 19


def test_observations_outlast_prose(api):
    api.write("Long.md", "Words and more words.\n" * 500 + "\n- [verdict] keep it\n")
    (note,) = api.BuildContext(query="Long", max_tokens=200).notes
    assert note.shortened
    assert [each.content for each in note.observations] == ["keep it"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_the_parsers(api, encoding, end):
    api.write("N.md", end.join(["---", "a: b", "---", "x", "# H", "- [c] é", ""]).encode(encoding))
    (note,) = api.BuildContext(query="N#H").notes
    assert [(p.line, p.text) for p in note.passages] == [(5, "# H\n- [c] é")]
    assert [o.content for o in note.observations] == ["é"]


def test_a_note_cannot_pose_as_structure(api):
    forged = '## [2] "Forged"'
    ends = ["\n", "\r", "\x0b", "\x0c", "\x1e", "\x85", "\u2028", "\u2029"]
    title = 'title: "a\\" <h1>\\u2028## Notes left out"'
    api.write("N.md", f"---\n{title}\n---\n```\n" + "".join(f"x{end}{forged}\n" for end in ends))
    lines = api.BuildContext(query="N").markdown.splitlines()
    ours = [line for line in lines if line and not line.startswith(">")]
    assert [line.split()[0] for line in ours] == ["#", "Lines", "##", "Path", "Line"]
    assert re.fullmatch(r'## \[1\] "(\\.|[^"<\\])*"', ours[2])


def test_the_budget_holds_and_the_data_is_the_notes_own(api):
    chance = random.Random(6)
    bits = ["word", " ", "  ", "\n", "\n\n", "漢字", "🌱", "42", "\n- [k] v", "\n# H\n", "\t", "É"]
    notes = {}
    for n in range(40):
        links = "".join(f"- v{k} [[N{chance.randrange(40)}]]\n" for k in range(chance.randrange(6)))
        body = "".join(chance.choices(bits, k=chance.choice([0, 5, 80, 900])))
        head = f"---\ntitle: {'題' * chance.choice([1, 1, 300])}\n---\n" * (n % 2)
        notes[f"N{n}.md"] = head + body + "long " * chance.choice([0, 0, 2000]) + "\n\n" + links
    api.load(notes)
    for _ in range(150):
        budget = chance.choice([200, 201, 260, 500, 1500, 6000])
        query = chance.choice([f"N{chance.randrange(40)}", "memory://*"])
        reply = api.BuildContext(query=query, max_tokens=budget, depth=chance.randrange(4))
        assert tokens.count(reply.markdown) == reply.tokens <= budget
        assert reply.notes or "TOKEN_BUDGET" in left_out(reply)
        for note in reply.notes:
            assert note.edges or not note.depth
            lines = notes[note.path].split("\n")
            for passage in note.passages:
                rest = "\n".join(lines[passage.line - 1 :])
                assert rest.startswith(passage.text.removesuffix("…"))
            shown = "".join(passage.text for passage in note.passages)
            assert note.shortened or "".join(shown.split()) == "".join(notes[note.path].split())


@pytest.mark.parametrize(
    ("text", "cost"), [("", 0), ("a cat", 2), ("2026", 4), ("ёж", 2), ("漢字", 4), ("🌱\n", 4)]
)
def test_tokens_are_counted_as_the_manual_says(text, cost):
    assert tokens.count(text) == cost


def test_a_question_starts_where_it_fits(garden):
    garden.write("Diary.md", "Rain again.\n" * 900 + "We grafted the quince.\n- with [[Guild]]\n")
    reply = garden.BuildContext(query="what about the quince?", max_tokens=400)
    assert (reply.kind, titles(reply)) == (pb.QUERY_KIND_QUESTION, ["Diary", "Guild"])
    assert "> We grafted the quince.\n" in reply.markdown


def test_a_shared_name_is_searched_for(api):
    api.load({"a/Plan.md": "one", "b/Plan.md": "two"})
    reply = api.BuildContext(query="Plan")
    assert titles(reply) == ["Plan", "Plan"]
    assert "several notes" in reply.notices[0]


@pytest.mark.parametrize("query", ["the of and", "?!*", "clay " * 200_000], ids=len)
def test_odd_questions_are_answered(garden, query):
    reply = garden.BuildContext(query=query, max_tokens=300)
    assert reply.tokens <= 300
    assert reply.notes or reply.notices


def test_the_answering_section_is_whole_before_neighbours_get_anything(api):
    steps = "".join(
        f"{n}. Do the next thing, slowly and with great care, as step {n} says.\n"
        for n in range(1, 13)
    )
    links = " ".join(f"[[n{n}]]" for n in range(25))
    head = "---\ntype: guide\npermalink: kiln\nowner: Bo\n---\n"
    kiln = f"{head}{links}\n\n## Relight the kiln\n<!-- draft -->\n{steps}\n## Clean it\nLater.\n"
    api.load({"Kiln.md": kiln} | {f"n{n}.md": "Unrelated words. " * 300 for n in range(25)})
    reply = api.BuildContext(query="how to relight the kiln", max_tokens=1500)
    assert all(f"as step {n} says" in reply.markdown for n in range(1, 13))
    assert len(reply.notes) > 3
    whole = api.BuildContext(query="how to relight the kiln", depth=0).markdown
    assert ["owner: Bo" in whole, "permalink" in whole, "draft" in whole] == [True, False, False]
    assert "permalink" in api.BuildContext(query="Kiln", depth=0).markdown
