from pathlib import Path

import pytest

from notelith.model.calls import Call
from support.api import refused
from support.memory import at, fact, relation, said, states, tell


def history(api):
    """Every byte that the store can still give, and those of its search index."""
    store = api.caller._engine.store
    with store.read(Call()) as snapshot:
        kept = [v.path.encode() + snapshot.text(v) for v in snapshot.every_version()]
    index = [file.read_bytes() for file in Path(store.folder, "search").rglob("*.term")]
    return b"".join([*kept, *index]).lower()


@pytest.fixture
def told(api):
    both = (
        fact("allergy", "quinces", quote="Ines avoids quinces"),
        fact("role", "pilot", "Rui", quote="Rui is a pilot"),
    )
    tell(
        api,
        "e1",
        "2020",
        *both,
        relation("knows", "Zoltan"),
        text="Ines avoids quinces. Rui is a pilot.",
    )
    tell(api, "e2", "2021", fact("role", "diver"), fact("pet", "cat", "Rui"))
    api.Consolidate(title="Health", text="She has a fruit allergy.", events=["e1"])
    api.Consolidate(title="Year", text="Fruit again.", notes=["Health"])
    api.Remember(note={"content": "No quinces for the party.", "event": "e1"})
    assert api.Search(query="quinces").hits
    return api


def test_an_event_goes_with_all_that_came_from_it(told):
    before = told.GetStatus().revision
    told.AmendFact(
        amendment="AMENDMENT_END", subject="Ines", slot="allergy", reason="No more quinces."
    )
    rehearsed = told.Forget(event="e1", validate_only=True)
    assert b"quinces" in history(told)
    assert told.Forget(event="e1").erased_paths == rehearsed.erased_paths
    assert not [
        word for word in (b"quince", b"fruit", b"zoltan", b"pilot") if word in history(told)
    ]
    assert said(told, "Ines", known_at={"revision": before}, all=True) == [("role", "diver")]
    assert not told.Search(query="quinces").hits
    told.assert_sound()


def test_a_subject_goes_and_what_was_said_of_others_stays(told):
    tell(told, "e3", "2022", fact("shoe_size", "38"), fact("partner", "Ines", "Rui"))
    tell(told, "e4", "2022", text="Lunch with Ines.")
    told.Remember(note={"content": "Ask Ines about quinces."})
    told.Forget(event="e2")
    reply = told.Forget(subject="ines")
    assert (reply.redacted_events, reply.erased_events) == (["e1"], ["e3"])
    assert reply.mentioning_paths == ["memory/events/e4.event.md"]
    (role,) = told.ListFacts(subject="Rui").facts
    assert (role.value, role.quote, role.event) == ("pilot", "Rui is a pilot", "e1")
    told.Forget(event="e4")
    assert not [word for word in (b"ines", b"fruit", b"zoltan") if word in history(told)]
    assert told.DeriveEvents().changed == 0
    told.assert_sound()


def test_mentions_can_go_too_but_nobodys_own_note_does(api):
    api.load({"people/Ines.md": "- [pet] newt", "Diary.md": "Met [[Ines]]."})
    tell(api, "e", "2022", text="Lunch with Ines.")
    reply = api.Forget(subject="Ines", mentions=True)
    assert (reply.erased_events, reply.mentioning_paths) == (["e"], ["Diary.md"])
    assert list(api.files()) == ["Diary.md"]
    assert b"newt" not in history(api)


@pytest.mark.parametrize("target", [{"event": "e"}, {"subject": "Ines"}])
def test_what_was_undone_is_forgotten_too(api, target):
    api.UndoRevision(revision=tell(api, "e", "2020", fact("allergy", "quinces")).revision)
    api.Forget(**target)
    assert history(api).count(b"quinces") + history(api).count(b"ines") == 0


@pytest.mark.parametrize("amendment", ["AMENDMENT_ARCHIVE", "AMENDMENT_END"])
def test_an_amendment_outlasts_one_of_its_events(api, amendment):
    for id in "ab":
        tell(api, id, "2020", fact("pet", "cat"))
    api.AmendFact(amendment=amendment, subject="Ines", slot="pet")
    api.Forget(event="a")
    assert (states(api), len(states(api, all=True))) == ([], 1)


def test_forgetting_the_newer_value_brings_the_older_back(either_api):
    tell(either_api, "a", "2010", fact("location", "Faro"))
    tell(either_api, "b", "2020", fact("location", "Porto"))
    either_api.Forget(event="b")
    assert states(either_api, valid_at=at("2021")) == [("Faro", "current")]


def test_nothing_is_erased_on_a_near_match(told):
    for target in ({"subject": "Inês"}, {"event": "E1"}):
        with refused("NOTE_NOT_FOUND"):
            told.Forget(**target)


def test_notes_of_a_subjects_own_words_go_with_it(api):
    api.Observe(event={"text": "I live in Faro. We decided to sell the ketch.", "speaker": "Ines"})
    assert not api.Forget(subject="Ines").mentioning_paths
    assert not [path for path, data in api.files().items() if b"ketch" in data]


def test_forgetting_sees_through_white_space_and_unicode_form(api):
    candidates = [
        {"subject": "Inês", "slot": "pet", "value": "Biscuit"},
        {"subject": "Rui", "slot": "vehicle", "value": "van", "quote": "Rui has a van"},
    ]
    events = [{"text": "Rui has\na van.", "candidates": candidates}, {"text": "Ine\u0302s rang."}]
    api.Ingest(events=events)
    api.Forget(subject="Inês", mentions=True)
    assert said(api, "Rui") == [("vehicle", "van")]
    assert not [path for path, data in api.files().items() if b"rang" in data]
