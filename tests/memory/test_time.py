import random

import pytest

from support.api import refused
from support.memory import at, fact, relation, said, states, tell

YEARS = range(2001, 2009)


def holding(claims, year, singular):
    """The model, worked out a year at a time. A claim is (value, first year, end or None)."""
    ends = {}
    for now in range(YEARS.start, year + 1):
        ends = {value: end for value, end in ends.items() if end is None or end > now}
        stated = [claim for claim in claims if claim[1] == now]
        if stated and singular:
            ends = {value: end for value, end in ends.items() if value in [c[0] for c in stated]}
        for value, _, end in stated:
            ends[value] = max(filter(None, [ends.get(value), end]), default=None)
    word = "contradicted" if singular and len(ends) > 1 else "current"
    return sorted((value, word) for value in ends)


@pytest.mark.parametrize("seed", range(12))
def test_both_timelines_agree_with_a_model_in_any_order_of_arrival(api, seed):
    chance = random.Random(seed)
    events = []
    for n in range(chance.choice([6, 24, 40])):
        start = chance.choice(YEARS)
        end = chance.choice([None, None, start + chance.randint(1, 3)])
        name = chance.choice(["location", "location", "skill", "knows"])
        events.append(
            (
                f"e{n}",
                name,
                chance.choice(["owner", "owner", "agent"]),
                (chance.choice("ABC"), start, end),
            )
        )

    def ingest(source, id, name, lane, claim):
        value, start, end = claim
        period = {"valid_from": str(start), "valid_to": str(end or "")}
        candidate = (relation if name == "knows" else fact)(name, value, **period)
        event = {"id": id, "lane": lane, "time": at("2020"), "candidates": [candidate]}
        return api.Ingest(source=source, events=[event]).revision

    revisions = [ingest("main", *event) for event in events]
    for event in chance.sample(events, len(events)):
        ingest("shuffled", *event)

    for count in {1, len(events) // 2, len(events) - 1, len(events)}:
        known = {"revision": revisions[count - 1]} if count < len(events) else None
        for year in range(YEARS.start - 1, YEARS.stop + 3):
            linked = set()
            for name in ("location", "skill", "knows"):
                for lane in ("owner", "agent"):
                    claims = [e[3] for e in events[:count] if e[1:3] == (name, lane)]
                    expected = holding(claims, year, name == "location")
                    asked = {
                        "slot": name,
                        "lane": lane,
                        "valid_at": at(str(year)),
                        "known_at": known,
                    }
                    assert sorted(states(api, **asked)) == expected
                    linked.update(value for value, _ in expected if name == "knows")
            walk = api.Traverse(
                ref="Ines", relations=["knows"], valid_at=at(str(year)), as_of=known
            )
            assert sorted(node.title for node in walk.nodes) == sorted(linked)
            assert len(walk.edges) == len(linked)

    def described(source, **fields):
        reply = api.ListFacts(source=source, subject="Ines", **fields)
        for each in (*reply.facts, *reply.relations):
            events = [evidence.event for evidence in each.evidence]
            each.ClearField("evidence")
            each.ClearField("object")
            yield each, events

    for year in YEARS:
        every = list(described("main", all=True, valid_at=at(str(year))))
        assert list(described("shuffled", all=True, valid_at=at(str(year)))) == every
        # Without `all`, only the latest claims are read.
        assert list(described("main", valid_at=at(str(year)))) == [e for e in every if e[0].holds]
    api.assert_sound()


def periods(api, slot="location"):
    facts = api.ListFacts(subject="Ines", slot=slot, all=True).facts

    def year(fact, bound):
        return getattr(fact, bound).ToDatetime().year if fact.HasField(bound) else None

    return [(f.value, year(f, "valid_from"), year(f, "valid_to"), len(f.evidence)) for f in facts]


def test_equal_values_merge_unless_another_lies_between(api):
    for year, place in [("2010", "Faro"), ("2012", "faro"), ("2016", "Faro")]:
        tell(api, year, year, fact("location", place))
    assert periods(api) == [("Faro", 2010, None, 3)]
    tell(api, "late", "2014", fact("location", "Porto"))
    assert periods(api) == [
        ("Faro", 2016, None, 1),
        ("Porto", 2014, 2016, 1),
        ("Faro", 2010, 2014, 2),
    ]
    porto = api.ListFacts(subject="Ines", valid_at=at("2015")).facts[0]
    assert (porto.supersedes, porto.superseded_by) == (["Faro"], ["Faro"])


def test_an_end_alone_closes_what_is_known_or_has_no_start(api):
    tell(api, "a", "2010", fact("skill", "oboe"))
    tell(
        api,
        "b",
        "2024",
        fact("skill", "oboe", valid_to="2015"),
        fact("skill", "judo", valid_to="2012"),
    )
    assert periods(api, "skill") == [("oboe", 2010, 2015, 2), ("judo", None, 2012, 1)]


def test_a_future_value_waits(api):
    tell(
        api,
        "a",
        "2020",
        fact("location", "Faro"),
        fact("location", "Mars", valid_from="2099-01-01"),
    )
    assert states(api) == [("Faro", "current")]


def test_an_undated_line_yields_to_a_dated_one(api):
    api.write("Ines.md", "---\nevent: wedding\n---\n- [Location] Faro #home\n- knows [[Ines]]\n")
    (typed,) = api.ListFacts(subject="Ines").facts
    assert (typed.event, typed.quote, typed.evidence[0].line) == ("", "[Location] Faro #home", 4)
    tell(api, "a", "1950", fact("location", "Porto"))
    assert states(api, slot="location") == [("Porto", "current")]


def test_what_was_known_outlasts_edits_and_deletions(api):
    then = {"revision": api.write("Ines.md", "- [location] Faro\n").revision}
    told = {"revision": tell(api, "a", "2020", fact("role", "diver")).revision}
    api.write("Ines.md", "- [location] Porto\n")
    api.DeleteNote(ref="memory/derived/a.derived.md")
    api.MoveNote(ref="Ines", path="Ana.md")
    assert said(api, "Ana", known_at=then) == [("location", "Faro")]
    assert said(api, "Ana", known_at=told) == [("location", "Faro"), ("role", "diver")]
    assert said(api, "Ana", known_at={"time": at("2000")}) == []


def amend(api, amendment, slot="location", **fields):
    return api.AmendFact(amendment=f"AMENDMENT_{amendment}", subject="Ines", slot=slot, **fields)


@pytest.fixture
def moved(api):
    tell(api, "a", "2010", fact("location", "Faro"), relation("knows", "Rui"))
    tell(api, "b", "2020", fact("location", "Porto"), relation("knows", "Rui"))
    return api


def test_ending_leaves_the_past_and_brings_nothing_back(moved):
    before = {"revision": moved.GetStatus().revision}
    amend(moved, "END", end_time=at("2022"), reason="She left.", event="left")
    assert amend(moved, "END", event="left").revision == before["revision"] + 1
    assert states(moved, slot="location") == []
    assert states(moved, slot="location", valid_at=at("2021")) == [("Porto", "current")]
    assert states(moved, slot="location", known_at=before) == [("Porto", "current")]
    assert moved.reached("left.derived", relations=["supersedes"]) == ["memory/events/b.event.md"]
    with refused("INVALID_ARGUMENT", "archive it"):
        amend(moved, "END", value="Faro", end_time=at("2005"))


def test_a_correction_replaces_the_whole_period_and_can_be_corrected_back(moved):
    amend(moved, "CORRECT", new_value="Braga")
    braga, porto, _ = moved.ListFacts(subject="Ines", all=True).facts
    assert (braga.supersedes, porto.superseded_by) == (["Faro", "Porto"], ["Braga"])
    assert states(moved, slot="location", valid_at=at("2021")) == [("Braga", "current")]
    amend(moved, "CORRECT", new_value="Porto")
    assert states(moved, slot="location") == [("Porto", "current")]


def test_what_is_archived_displaces_nothing(moved):
    revision = amend(moved, "ARCHIVE").revision
    assert states(moved, slot="location", all=True) == [("Porto", "archived"), ("Faro", "current")]
    moved.UndoRevision(revision=revision)
    assert states(moved, slot="location") == [("Porto", "current")]


def test_resolving_a_tie_keeps_the_losers_past(moved):
    tell(moved, "c", "2020", fact("location", "Faro"))
    assert {word for _, word in states(moved, slot="location")} == {"contradicted"}
    with refused("AMBIGUOUS_REF", "'Faro'", "'Porto'"):
        amend(moved, "RESOLVE")
    amend(moved, "RESOLVE", value="porto")
    assert states(moved, slot="location") == [("Porto", "current")]
    assert states(moved, slot="location", valid_at=at("2015")) == [("Faro", "current")]


@pytest.mark.parametrize("amendment", ["END", "ARCHIVE", "CORRECT"])
@pytest.mark.parametrize("typed", [True, False])
def test_an_amended_relation_is_walked_no_more(api, amendment, typed):
    if typed:
        api.load(
            {"people/Ines.md": "She works at [[Rui]].\n\n- [pet] cat", "Rui.md": "", "Ana.md": ""}
        )
    else:
        tell(api, "a", "2010", relation("works_at", "Rui"), fact("pet", "cat"))
    new = {"new_value": "Ana"} if amendment == "CORRECT" else {}
    amend(api, amendment, "works_at", **new)
    amend(api, amendment, "pet", **new)
    files = api.files()
    assert api.DeriveEvents().changed == 0
    api.load(files, source="copy")
    for source in ("main", "copy"):
        walk = api.Traverse(source=source, ref="Ines", relations=["works_at"])
        assert [node.title for node in walk.nodes] == [*new.values()]
        assert not api.FindPath(
            source=source, from_ref="Ines", to_ref="Rui", relations=["works_at"]
        ).found
        context = api.BuildContext(source=source, query="Ines", relations=["works_at"])
        assert [note.title for note in context.notes] == ["Ines", *new.values()]
        assert said(api, "Ines", source=source) == [("pet", "Ana"), ("works_at", "Ana")] * bool(new)
