"""Facts from ordinary speech, and how they end."""

import random
from pathlib import Path

import pytest

from notelith.core import spoken_times
from notelith.core.times import spelt
from notelith.v1.fact_pb2 import CONFIDENCE_GROUNDED, CONFIDENCE_PROVISIONAL
from support.api import refused
from support.memory import at, chat, child_pack, fact, reasons, relation, said, states, tell

LINES = [
    line.split(" => ")
    for line in Path(__file__).with_name("speech.txt").read_text("utf-8").splitlines()
    if line and line[0] != "#"
]


def test_every_line_of_speech_gives_what_it_says_and_no_trap(api):
    events = [
        {"id": f"{n}-{m}", "speaker": f"S{n}", "time": at(f"2026-{m + 1:02}-15"), "text": text}
        for n, (turns, _) in enumerate(LINES)
        for m, text in enumerate(turns.split(" / "))
    ]
    api.load({f"S{n}.md": "" for n in range(len(LINES))})
    reply = api.Ingest(events=[event | {"profile": "chat_realtime"} for event in events])
    assert ([*reply.failed], [*reply.rejected]) == ([], [])
    wrong = []
    for n, (turns, expectations) in enumerate(LINES):
        found = said(api, f"S{n}")
        for expected in expectations.split(", "):
            slot, text = expected.replace("!=", "=").split("=")
            holds = any(s == slot and text.lower() in value.lower() for s, value in found)
            wrong += [(turns, expected, found)] * (holds == ("!=" in expected))
    assert wrong == []
    assert api.DeriveEvents(page_size=1000).changed == 0


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("last Tuesday", "2025-08-12", "2025-08-13"),
        ("last Wednesday", "2025-08-06", "2025-08-07"),
        ("next Monday", "2025-08-18", "2025-08-19"),
        ("next week", "2025-08-18", "2025-08-25"),
        ("the weekend", "2025-08-09", "2025-08-11"),
        ("March", "2025-03-01", "2025-04-01"),
        ("October", "2024-10-01", "2024-11-01"),
        ("last summer", "2024-06-01", "2024-09-01"),
        ("two years ago", "2023-08-13", "2023-09-13"),
        ("the 3rd of May, 2023", "2023-05-03", "2023-05-04"),
        ("Sept 30", "2024-09-30", "2024-10-01"),
        ("March last year", "2024-03-01", "2024-04-01"),
        ("2019", "2019-01-01", "2020-01-01"),
    ],
)
def test_a_period_counts_from_now(text, start, end):
    found = spoken_times.read(text, int(at("2025-08-13T10:00").timestamp() * 1000))
    assert (spelt(found.start), spelt(found.end)) == (start, end)


@pytest.mark.parametrize("text", ["31 June", "you may go", "march on", "the last week of term"])
def test_what_is_no_date_is_none(text):
    assert spoken_times.find(text, 0) is None


def test_a_change_is_dated_and_outlasts_what_was_said_since(either_api):
    api = either_api
    chat(api, ("2025-06-01", "I live in Lund."), ("2025-08-13", "I moved to Bergen in March."))
    assert (
        said(api, "Oda", valid_at=at("2025-04-01")) == said(api, "Oda") == [("location", "Bergen")]
    )
    chat(api, ("2025-09-01", "I moved to Visby in 2010."))
    assert said(api, "Oda") == [("location", "Bergen")]
    tell(api, "e", "2025-08-13", fact("employer", "Acme", "Bo", valid_from="last Tuesday"))
    assert said(api, "Bo", valid_at=at("2025-08-12")) == [("employer", "Acme")]


@pytest.mark.parametrize("seed", range(3))
def test_endings_do_not_depend_on_the_order_of_arrival(api, seed):
    turns = [
        ("2020", "I work at Acme Corp. My wife Dana has a dog. My dog Rex hates my cat Miso."),
        ("2021", "I quit my job."),
        ("2022", "My dog died."),
        ("2023", "Dana and I split up."),
    ]
    random.Random(seed).shuffle(turns)
    chat(api, *turns)
    assert said(api, "Oda") == [("pet", "Miso")]
    assert said(api, "Dana") == []
    assert said(api, "Dana", valid_at=at("2022")) == [("spouse_of", "Oda")]


def test_an_ending_follows_what_it_names_in_the_same_instant(api):
    chat(api, ("2020", "I take metformin."), ("2020", "I stopped taking metformin."))
    assert states(api, "Oda", all=True) == [("metformin", "superseded")]


def test_an_ending_that_may_mean_several_ends_none(api):
    chat(api, ("2020", "My dog Rex likes my dog Bo."), ("2021", "My dog died."))
    assert said(api, "Oda") == [("pet", "Bo"), ("pet", "Rex")]


@pytest.mark.parametrize("amendment", ["END", "ARCHIVE"])
def test_a_twin_relation_goes_with_its_fact(api, amendment):
    chat(api, ("2025", "My husband Tom is kind."))
    assert api.reached("Tom", relations=["spouse_of"])
    reply = api.AmendFact(subject="Oda", slot="partner", amendment=f"AMENDMENT_{amendment}")
    assert (said(api, "Tom"), api.reached("Tom", relations=["spouse_of"])) == ([], [])
    api.UndoRevision(revision=reply.revision)
    assert said(api, "Tom") == [("spouse_of", "Oda")]


def test_a_new_partner_ends_the_relation_to_the_last(api):
    chat(api, ("2020", "My boyfriend Tom is kind."), ("2022", "My husband Per is kinder."))
    assert (said(api, "Tom"), said(api, "Per")) == ([], [("spouse_of", "Oda")])


def test_a_corrected_value_never_held_and_goes_with_its_event(either_api):
    api = either_api
    chat(
        api, ("2020", "I live in Lund."), ("2021", "I moved to Bergen."), ("2022", "I meant Bodø.")
    )
    assert said(api, "Oda", valid_at=at("2021-06-01")) == [("location", "Bodø")]
    assert api.DeriveEvents().changed == 0
    api.Forget(event="t2")
    assert not [path for path, data in api.files().items() if b"Bergen" in data]
    assert said(api, "Oda") == [("location", "Lund")]


def test_a_caller_ends_and_corrects(api):
    tell(api, "a", "2020", fact("employer", "Acme"), fact("skill", "Rust"), relation("knows", "Bo"))
    amending = [
        {"subject": "Ines", "slot": "employer", "action": "end"},
        fact("skill", "Go", action="correct", replaces="rust"),
        relation("knows", "Bo", action="end"),
        fact("pet", "Rex", action="correct"),
        relation("knows", "Al", action="correct"),
        fact("pet", "Al", action="undo"),
    ]
    assert reasons(tell(api, "b", "2021", *amending)) == ["malformed_candidate"] * 2
    assert said(api, "Ines") == [("pet", "Rex"), ("skill", "Go")]
    then = [("employer", "Acme"), ("knows", "Bo"), ("skill", "Go")]
    assert said(api, "Ines", valid_at=at("2020-06-01")) == then


def test_only_a_quote_that_holds_the_value_grounds_it(api):
    offered = (
        fact("medical_condition", "cancer", quote="I"),
        fact("interest_hobby", "Hikes", quote="hike"),
    )
    tell(api, "a", "2020", *offered, text="I hike.")
    found = {each.value: each.confidence for each in api.ListFacts(subject="Ines").facts}
    assert found == {"cancer": CONFIDENCE_PROVISIONAL, "Hikes": CONFIDENCE_GROUNDED}


BOATS = """\
slots: [{name: boat}]
word_lists: [{name: hull, words: "sloop, ketch, *maran", before: 1}]
phrases:
  - name: boat
    say: ["I|we (sail|have sailed) a|an {hull}", "I skipper {name:hull}"]
    gives: [{subject: "{speaker}", slot: boat, value: "{hull}"}]
"""


def test_a_pack_adds_its_own_phrases(api):
    api.UsePack(files=child_pack(BOATS))
    chat(api, ("2020", "We've sailed a red ketch and a trimaran. I skipper Tern. I sail a lot."))
    assert said(api, "Oda") == [("boat", "Tern"), ("boat", "red ketch"), ("boat", "trimaran")]


@pytest.mark.parametrize(
    ("template", "cause"),
    [("I sail {mast}", "word list `mast`"), ("I (sail {name}", "closing )"), ("{name}", "words")],
)
def test_a_faulty_phrase_is_refused_with_its_cause(api, template, cause):
    body = BOATS.replace("I skipper {name:hull}", template)
    with refused("INVALID_PACK", cause):
        api.UsePack(files=child_pack(body))
