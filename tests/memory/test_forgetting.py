from pathlib import Path

import pytest

from notelith.core.calls import Call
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


def test_a_second_call_erases_what_the_first_listed(api):
    api.write("people/Zelda.md", "---\ntype: person\naliases: [Zee, Zed]\n---\n")
    tell(api, "a", "2020", fact("pet", "newt", "Zelda"))
    tell(api, "b", "2020", fact("role", "pilot", "Rui"), text="Zelda's quinces are ripe.")
    tell(api, "c", "2020", text="Zee has plums.")
    api.Remember(note={"content": "Bring figs to Zelda.", "keywords": ["figs"]})
    first = api.Forget(subject="Zelda")
    assert (len(first.mentioning_paths), first.mentioned_names) == (3, ["Zelda", "Zee"])
    with refused("NOTE_NOT_FOUND", "with `mentions`"):
        api.Forget(subject="Zelda")
    later = [api.Forget(subject=name, mentions=True) for name in first.mentioned_names]
    assert {*first.mentioning_paths} <= {path for each in later for path in each.erased_paths}
    assert not [w for w in (b"zelda", b"quinces", b"plums", b"figs") if w in history(api)]
    assert said(api, "Rui") == [("role", "pilot")]


@pytest.mark.parametrize(
    ("name", "mention", "other"),
    [
        ("Ann", "Tea with ann.", "Anna and Joann came."),
        ("Ann", "\x07Tea\tAnn", "Annual tea"),
        ("Ann Lee", "Ann\nLee rang.", "Ann rang Lee."),
        ("राम", "राम आया", "रामायण पढ़ो"),
        ("ann@x.test", "Write to ann@x.test.", "Write to jo.ann@x.test or ann@x.test.uk"),
        ("Ines", "Ines rang.", "Inês rang."),
    ],
)
def test_only_the_whole_name_is_a_mention(api, name, mention, other):
    tell(api, "a", "2020", text=mention)
    tell(api, "b", "2020", fact("pet", "cat", "Inês"), text=other)
    assert api.Forget(subject=name, mentions=True).erased_paths == ["memory/events/a.event.md"]


def test_what_memory_writes_around_the_words_mentions_nobody(told):
    told.AmendFact(amendment="AMENDMENT_END", subject="Ines", slot="allergy")
    told.Observe(event={"text": "I live in Faro. We decided to sell the ketch."})
    before = told.files()
    words = "Lane Owner Type Event Episode True Text Json Memory Entities Subject Value Slot Role"
    for name in (*words.split(), "Keywords", "Derived", "Covers", "Entity", "E", "M", "End", "."):
        with refused("NOTE_NOT_FOUND"):
            told.Forget(subject=name, mentions=True)
    tell(told, "ours", "2020", fact("pet", "cat", "Lane"))
    assert told.Forget(subject="Lane", mentions=True).erased_events == ["ours"]
    assert told.files() == before


def test_a_party_to_mail_is_forgotten_by_its_address(api):
    def mail(number, sender):
        data = f"From: {sender}\nTo: me@me.test\nSubject: s{number}\nMessage-ID: <{number}@x>\n\nx"
        return {"data": data.encode(), "format": "EVENT_FORMAT_EMAIL"}

    senders = "Rob Vance <rob@vance.test>", '"Vance, R" <rob@vance.test>', "Al <al@vance.test>"
    assert api.Ingest(events=[mail(*each) for each in enumerate(senders)]).created == 3
    api.Forget(subject="rob@vance.test", mentions=True)
    assert b"rob@vance" not in history(api)
    assert b"Al <al@vance.test>" in b"".join(api.files().values())
    api.assert_sound()


def test_an_entity_is_forgotten_in_every_case_that_events_gave_it(api):
    tell(api, "a", "2020", fact("pet", "newt", "Zelda"))
    api.UndoRevision(revision=tell(api, "b", "2020", fact("pet", "quince", "zelda")).revision)
    tell(api, "c", "2020", relation("knows", "ZELDA", "Rui"))
    api.Forget(event="a")
    assert said(api, "Rui") == [("knows", "Zelda")]
    api.Forget(subject="Zelda")
    assert not api.files()
    assert b"quince" not in history(api)
