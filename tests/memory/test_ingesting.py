import random

import pytest

from notelith.v1 import fact_pb2
from notelith.v1 import memory_service_pb2 as pb
from support.api import refused
from support.memory import at, fact, reasons, relation, said, states, tell


def test_an_event_is_stored_once_and_never_changes(either_api):
    event = {"id": "e", "text": "A diver.", "candidates": [fact("role", "diver"), fact("no", "x")]}
    first, again = either_api.Ingest(events=[event, event]), either_api.Ingest(events=[event])
    assert (first.created, first.unchanged, again.unchanged) == (1, 1, 1)
    assert (again.revision, reasons(again)) == (first.revision, ["slot_not_writable"])
    (failed,) = either_api.Ingest(events=[event | {"text": "Other."}]).failed
    assert failed.error_reason == "NOTE_EXISTS"
    with refused("NOTE_LOCKED"):
        either_api.write("memory/events/e.event.md", "x")


def test_a_stream_answers_each_request_in_order(either_api):
    events = [{"id": f"e{n}", "candidates": [fact("skill", f"s{n}")]} for n in range(600)]
    # A large one is drafted by a worker, and the small ones after it are ready first.
    events[3]["text"] = "long " * 20_000
    requests = (pb.IngestStreamRequest(batch={"events": [event]}) for event in events)
    replies = either_api.caller.call_each("IngestStream", requests, pb.IngestStreamResponse)
    answered = [(reply.batch.ids[0], reply.batch.revision) for reply in replies]
    assert answered == [(event["id"], 2 + n) for n, event in enumerate(events)]
    assert len(states(either_api)) == 600
    either_api.assert_sound()


def test_a_bad_event_fails_alone(api):
    bad = [{"id": "a", "lane": "attic"}, {"id": "b", "profile": "fax"}, {}, {"id": "x" * 2000}]
    bad += [{"id": "c", "time": {"seconds": 1 << 50}}, {"data": b"x"}, {"text": "x" * (17 << 20)}]
    reply = api.Ingest(events=[*bad, {"text": "Fine."}])
    assert ([each.index for each in reply.failed], reply.created) == ([*range(len(bad))], 1)


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        ({"subject": "Ines", "slot": "role"}, "malformed_candidate"),
        (fact("role", "x") | {"relation": "knows"}, "malformed_candidate"),
        (fact("role", " "), "malformed_candidate"),
        (fact("role", "x", "A" * 501), "malformed_candidate"),
        (fact("role", "x", valid_from="soon"), "invalid_time"),
        (fact("role", "x", valid_from="2021", valid_to="2020"), "invalid_time"),
        (fact("role", "x", quote="IS A"), "quote_not_in_event"),
        (fact("role", "x", "Twin"), "ambiguous_name"),
        (relation("sent", "Rui"), "relation_not_allowed"),
    ],
)
def test_a_refused_candidate_leaves_only_its_event(api, candidate, reason):
    api.load({"a/Twin.md": "", "b/Twin.md": ""})
    assert reasons(tell(api, "e", "2020", candidate, text="She is a diver.")) == [reason]
    assert api.found(folder="memory") == ["memory/events/e.event.md"]


def test_a_quote_grounds_a_fact_and_a_repeat_adds_evidence(api):
    tell(api, "late", "2022", fact("role", "Diver", quote="is a diver"), text="She is a\n diver.")
    tell(api, "early", "2020", fact("role", "diver"), fact("pet", "cat"), profile="chat_realtime")
    role, pet = api.ListFacts(subject="Ines").facts
    assert (role.kind, role.value, role.event, role.profile) == (
        "fact",
        "diver",
        "early",
        "chat_realtime",
    )
    assert [(e.kind, e.event) for e in role.evidence] == [
        ("fact", "early"),
        ("semantic_support", "late"),
    ]
    assert role.confidence == fact_pb2.CONFIDENCE_GROUNDED
    assert pet.confidence == fact_pb2.CONFIDENCE_PROVISIONAL


def test_any_text_stays_text_and_survives_an_export(api):
    chance = random.Random(7)
    bits = [
        "[[Trap]]",
        "\n- [pet] cat\n",
        "```",
        "\n```\n",
        "#tag",
        '"',
        "\\",
        "}",
        "{a=b}",
        "%%",
        "$",
    ]
    bits += [
        "\r\n",
        "\r",
        "\n---\n",
        "<!--",
        "é",
        "e\u0301",
        "漢",
        " ",
        "x",
        "|",
        "/",
        "::",
        ".md",
        "\u2028",
    ]

    def text(more=()):
        return "a" + "".join(chance.choices([*bits, *more], k=chance.randrange(8)))

    events = []
    for n in range(150):
        name, value, quote = f"{text()}{n}{text()}", text("\0\x01"), text("\0\x7f")
        candidates = [fact("skill", value, name, quote=quote), relation("knows", f"O{name}", name)]
        events.append({"id": text() + str(n), "text": text("\0") + quote, "candidates": candidates})
        events[-1] |= {"speaker": text(), "time": at("2020"), "extra": {text(): text()}}
    reply = api.Ingest(events=events)
    assert (reply.created, reply.accepted, [*reply.rejected]) == (150, 300, [])
    api.load(api.files(), source="copy")
    for source in ("main", "copy"):
        assert api.Ingest(source=source, events=events).unchanged == 150
        assert api.DeriveEvents(source=source, page_size=200).unchanged == 150
        assert not api.ListUnresolvedLinks(source=source).links
        assert not api.found(source, tags=["tag"]) + api.found(source, categories=["pet"])
        for event in events:
            given = event["candidates"][0]
            reply = api.ListFacts(source=source, subject=given["subject"])
            (found,), (_,) = reply.facts, reply.relations
            assert (found.value, found.quote, found.event) == (
                given["value"],
                given["quote"],
                event["id"],
            )
    api.assert_sound()


@pytest.mark.parametrize(
    "time", ["0001-01-01", "0987-06-05T04:03:02.001", "1969-12-31T23:59:59.500", "9999-12-30"]
)
def test_any_time_is_kept_exactly(api, time):
    tell(api, "e", time, fact("role", "x"), relation("knows", "Rui"))
    reply = api.ListFacts(subject="Ines", all=True)
    assert [e.valid_from.ToDatetime(at(time).tzinfo) for e in (*reply.facts, *reply.relations)] == [
        at(time)
    ] * 2
    assert api.DeriveEvents().unchanged == 1


def test_names_meet_in_any_case_but_not_by_likeness(api):
    for n, name in enumerate(["Ines", "INES ", "Inês"]):
        tell(api, f"e{n}", "2020", fact("skill", str(n), name))
    assert [len(said(api, name)) for name in ("ines", "Inês")] == [2, 1]


@pytest.mark.parametrize("kinds", [["friend", "", "person"], ["", "person", "friend"]])
def test_the_order_of_events_does_not_decide_a_kind(api, kinds):
    for n, kind in enumerate(kinds):
        tell(api, f"e{n}", "2020", {"entity": "Ines", "kind": kind} if kind else fact("role", "x"))
    assert api.GetNote(ref="Ines").note.content == "---\ntitle: Ines\ntype: person\n---\n"


def test_a_note_written_later_is_the_same_subject(api):
    tell(api, "e1", "2020", fact("location", "Faro"))
    page = "- [location] @2022-01-01 Porto\n"
    api.write("people/Ines.md", page)
    tell(api, "e2", "2024", fact("location", "Braga"))
    expected = [("Braga", "current"), ("Porto", "superseded"), ("Faro", "superseded")]
    assert states(api, all=True) == states(api, "people/Ines", all=True) == expected
    api.DeriveEvents()
    assert api.GetNote(ref="Ines").note.content == page
    api.MoveNote(ref="Ines", path="crew/Ines Roca.md")
    assert states(api, "crew/Ines Roca", all=True) == expected
    api.assert_sound()


def test_a_subject_that_was_moved_keeps_its_facts_when_they_are_derived_again(api):
    tell(api, "e1", "2020", fact("location", "Faro"))
    api.MoveNote(ref="Ines", path="people/Roca.md", title="Roca")
    assert api.DeriveEvents().unchanged == 1
    assert said(api, "Roca") == [("location", "Faro")]


def test_a_lost_companion_is_derived_again(api):
    tell(api, "e", "2020", fact("role", "diver"))
    before = api.files()
    api.DeleteNote(ref="memory/derived/e.derived.md")
    assert said(api, "Ines") == []
    api.DeriveEvents()
    assert api.files() == before


def test_pages_of_facts_keep_the_first_ones_revision(api):
    tell(api, "e", "2020", *(fact("skill", f"{n:03}") for n in range(150)))
    first = api.ListFacts(subject="Ines")
    tell(api, "f", "2021", fact("skill", "new"))
    rest = api.ListFacts(subject="Ines", page_token=first.next_page_token)
    assert [e.value for e in (*first.facts, *rest.facts)] == [f"{n:03}" for n in range(150)]


def test_every_object_is_explained(either_api):
    api = either_api
    named = {"entity": "Ines", "kind": "person", "quote": "Ines"}
    moved = fact("location", "Porto", quote="moved to Porto")
    tell(api, "e", "2024", named, moved, text="Ines moved to Porto.", speaker="Rui", lane="shared")
    api.Consolidate(title="Moves", text="- [pet] not a fact\n", events=["e"])
    asked = [
        {"subject": "Ines", "slot": "location"},
        {"subject": "Ines"},
        {"event": "e"},
        {"subject": "Moves"},
    ]
    objects = [api.Explain(**each).objects[0] for each in asked]
    assert [each.kind for each in objects] == ["fact", "entity", "episode", "consolidation"]
    for each in objects:
        (step,) = each.provenance
        assert (each.lane, each.profile, bool(each.status and each.confidence)) == (
            "shared",
            "api_ingest",
            True,
        )
        assert (step.evidence.event, step.speaker, step.actor) == ("e", "Rui", "tester")
        assert step.passage == "Ines moved to Porto."
    assert [each.provenance[0].evidence.quote for each in objects[:2]] == ["moved to Porto", "Ines"]
    assert said(api, "Moves") == []
    with refused("INVALID_ARGUMENT", "ownr"):
        api.ListFacts(subject="Ines", lane="ownr")
    with refused("FACT_NOT_FOUND"):
        api.Explain(subject="Ines", slot="pet")
    with refused("INVALID_ARGUMENT", "did you mean `location`"):
        api.ListFacts(subject="Ines", slot="locaton")
