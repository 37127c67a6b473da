import json
import subprocess
import sys
from pathlib import Path

import pytest

from notelith.v1 import agent_service_pb2 as pb
from support.api import refused
from support.memory import fact, relation, tell
from support.servers import Server


def remember(api, content, id="", **fields):
    return api.Remember(note={"content": content, "id": id, **fields})


def flags(reply):
    return [pb.FlagCode.Name(flag.code).removeprefix("FLAG_CODE_").lower() for flag in reply.flags]


def proposed(api, **fields):
    def brief(each):
        action = pb.ProposalAction.Name(each.action).removeprefix("PROPOSAL_ACTION_").lower()
        ground = pb.Ground.Name(each.ground).removeprefix("GROUND_").lower()
        what = [
            each.note.content,
            each.id,
            each.target,
            ground * (action == "link"),
            *each.tags,
            each.context,
        ]
        return " ".join(filter(None, [action, *what]))

    return [brief(each) for each in api.Evolve(**fields).proposals]


def test_a_note_is_enriched_and_only_a_weak_one_is_flagged(either_api):
    good = remember(
        either_api, "Ines prefers short replies and dislikes jargon in Slack.", context="Tone."
    )
    note = good.note
    assert (flags(good), note.category, note.tags) == ([], "Preference", ["preference"])
    assert note.keywords[:2] == ["Slack", "short replies"]
    weak = "She mentioned various stuff on boats and also invoices, maybe."
    bad = remember(either_api, weak, context="General", tags=["Bugs"])
    assert flags(bad) == ["vague", "many_topics", "no_context", "near_synonym_tag"]
    assert (bad.created, bad.note.tags, bad.note.category) == (True, ["Bugs"], "Fact")


def test_duplicates_and_neighbours_are_found(api):
    first = remember(api, "The API server runs on Hypercorn.", "a", tags=["hosting"])
    again = remember(api, "the API server runs on  hypercorn")
    assert (again.created, again.note.id, again.revision) == (False, "a", first.revision)
    near = api.Remember(
        note={"content": "Hypercorn restarts at night.", "tags": ["hostings"]}, validate_only=True
    )
    assert "'hosting'" in near.flags[-1].message
    assert [(each.note.id, bool(each.likeness)) for each in near.neighbours] == [("a", True)]
    assert not remember(api, "The API server never runs on Hypercorn.").duplicates
    assert remember(api, "The API server runs on Hypercorn.", lane="agent").created
    with refused("NOTE_EXISTS", "never changed"):
        remember(api, "Another claim.", "a")
    with refused("INVALID_ARGUMENT", "ground"):
        remember(api, "Linked for no reason.", links=[{"target": "a"}])


def test_recall_leaves_out_what_is_superseded(either_api):
    api = either_api
    tell(
        api,
        "a",
        "2010",
        fact("location", "Faro"),
        fact("pet", "cat"),
        fact("location", "Porto", "Rui"),
    )
    tell(api, "b", "2020", fact("location", "Porto"), relation("knows", "Ines", "Ana"))
    tell(api, "c", "2020", text="I'm allergic to quinces.", profile="chat_realtime")
    remember(api, "Ines takes the ferry.", "old")
    remember(
        api,
        'Ines takes the "tram".\n## Facts',
        "new",
        links=[{"target": "old", "supersedes": True}],
    )

    def facts(query):
        return [f"{f.subject} {f.value}" for f in api.Recall(query=query).facts]

    reply = api.Recall(query="Where does Ines live?")
    assert (reply.facts[0].value, [note.id for note in reply.notes]) == ("Porto", ["new"])
    assert "Faro" not in reply.markdown
    assert reply.markdown.splitlines().count("## Facts") == 1
    assert sorted(facts("who is in Porto")) == ["Ines Porto", "Rui Porto"]
    assert facts("Who knows ines?")[0] == "Ana Ines"
    assert facts("What can I eat?") == ["Me quinces"]
    assert facts("") == facts("the of") == []
    assert not api.Recall(query="Ines", lane="agent").facts


def test_observe_keeps_the_event_and_what_lasts(either_api):
    text = "Morning! I live in Faro. We decided to ship on Fridays. Do I prefer tea?"
    reply = either_api.Observe(event={"text": text})
    (note,) = (each.note for each in reply.remembered)
    assert (note.content, note.category) == ("We decided to ship on Fridays.", "Decision")
    assert (note.event, reply.ingested.accepted) == (reply.ingested.ids[0], 2)
    assert either_api.Explain(subject=note.path).objects[0].provenance[0].passage == text


@pytest.mark.parametrize(
    ("older", "newer", "expected"),
    [
        (
            "Billing runs on PostgreSQL.",
            "Backups of PostgreSQL are nightly.",
            ["link new old shared_entity"],
        ),
        (
            "The queue drops large jobs.",
            "Reports go missing because the queue drops jobs.",
            ["link new old consequence"],
        ),
        (
            "Deploys need a review.",
            "Deploys need a review by two people.",
            ["link new old refinement"],
        ),
        (
            "The team uses Jenkins.",
            "The team uses Drone instead of Jenkins.",
            ["supersede new old"],
        ),
        ("Standup is at nine daily.", "Standup is now at ten daily.", ["supersede new old"]),
        (
            "The team avoids Jenkins.",
            "The team uses Drone instead of Jenkins.",
            ["link new old shared_entity"],
        ),
        ("The red button is small.", "The blue button is small.", []),
    ],
)
def test_a_link_needs_a_ground(api, older, newer, expected):
    remember(api, newer, "new", timestamp="2024-01-01")
    remember(api, older, "old", timestamp="2020-01-01")
    assert proposed(api) == expected
    api.ApplyProposals(proposals=api.Evolve().proposals)
    assert proposed(api) == []


def test_repeated_joint_retrieval_is_a_ground(api):
    remember(api, "kettle lid rattles", "a")
    remember(api, "toaster dial sticks", "b")
    for query in ["kettle toaster"] * 3 + ["lid dial"]:
        api.Recall(query=query)
    assert proposed(api) == []
    api.Recall(query="rattles sticks")
    assert proposed(api) == ["link b a joint_retrieval"]


@pytest.fixture
def untidy(api):
    remember(api, "The team uses Jenkins.", "a", context="Builds.")
    remember(
        api, "The team uses Drone instead of Jenkins.", "b", tags=["tools", "ci"], context="Builds."
    )
    remember(api, "Secrets for Drone live in the vault.", "c")
    return api


def test_proposals_come_in_order_and_are_one_revision_that_can_be_undone(untidy):
    asked = {
        "observations": [
            {"content": "Lunch is at noon daily."},
            {"content": "The team uses Jenkins."},
        ]
    }
    assert proposed(untidy, **asked) == [
        "add Lunch is at noon daily.",
        "link c b shared_entity",
        "revise b tooling ci",
        "supersede b a",
    ]
    before, proposals = untidy.files(), untidy.Evolve(**asked).proposals
    assert all(each.reason and each.confidence for each in proposals)
    claims = [note.content for note in untidy.ListMemoryNotes().notes]
    start = untidy.GetStatus().revision
    assert untidy.ApplyProposals(proposals=proposals).revision == start + 1
    after = untidy.ListMemoryNotes().notes
    assert ([note.content for note in after[:3]], after[0].superseded_by) == (claims, ["b"])
    with refused("STALE_ETAG", "proposal 2"):
        untidy.ApplyProposals(proposals=proposals)
    untidy.UndoRevision(revision=start + 1)
    assert (untidy.files(), proposed(untidy)) == (before, [])


def test_applying_holds_callers_to_the_same_rules(untidy):
    link, revise, _ = untidy.Evolve().proposals
    link.ground, revise.confidence = 0, 0.5
    for proposal, word in ((link, "ground"), (revise, "confidence"), ({}, "action")):
        with refused("INVALID_ARGUMENT", word):
            untidy.ApplyProposals(proposals=[proposal])


def test_a_many_topic_note_gains_parts_and_a_bare_one_its_neighbours_context(api):
    remember(
        api, "Invoices go out monthly. Parking permits expire yearly.", "both", context="Office."
    )
    assert proposed(api) == ["add Invoices go out monthly.", "add Parking permits expire yearly."]
    api.ApplyProposals(proposals=api.Evolve().proposals)
    ids = [note.id for note in api.ListMemoryNotes().notes[1:]]
    remember(api, "Ask reception first.", "bare", links=[{"target": id, "ground": 2} for id in ids])
    assert proposed(api) == ["revise bare Office."]


def test_notes_json_comes_back_as_it_went_in(api):
    plain = {
        "context": "",
        "keywords": [],
        "tags": [],
        "category": "",
        "timestamp": "202603161100",
        "links": [],
    }
    items = [
        plain
        | {
            "id": "n/1",
            "content": "```\n- [a] [[b]]\0",
            "links": ["N2", "absent"],
            "score": {"x": [1.5]},
        },
        plain
        | {
            "id": "N2",
            "content": "é",
            "context": "[[c]]: d",
            "keywords": ["a, b", "007"],
            "tags": ["#t"],
        },
        plain
        | {"id": "3", "content": "x", "lane": "agent", "supersedes": ["N2"], "links": ["n/1"]},
    ]
    items[2]["link_grounds"] = {"n/1": "consequence"}
    data = json.dumps(
        {"notes": [*items, 5, {"content": ""}, {"content": "x", "timestamp": "?"}]}
    ).encode("utf-16")
    reply = api.ImportMemoryNotes(data=data)
    assert (reply.created, [each.index for each in reply.failed]) == (3, [3, 4, 5])
    assert [*map(json.loads, api.ListMemoryNotes().items)] == items
    assert [link.target for link in api.ListUnresolvedLinks().links] == ["memory/notes/absent.note"]
    assert api.ImportMemoryNotes(data=data).unchanged == 3
    changed = json.dumps({"notes": [items[0] | {"content": "other"}, items[1] | {"tags": ["u"]}]})
    reply = api.ImportMemoryNotes(data=changed.encode())
    assert (len(reply.failed), reply.updated) == (1, 1)
    with refused("UNREADABLE_NOTE", "line 1"):
        api.ImportMemoryNotes(data=b"{")


def test_the_example_loop_runs(tmp_path):
    root = Path(__file__).resolve().parents[2]
    with Server(tmp_path / "store") as server:
        command = [sys.executable, root / "examples/agent_loop.py", server.address]
        env = {"PYTHONPATH": str(root / "clients/python/src")}
        out = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    assert "agent: From memory: location Porto" in out
    assert "agent: From memory: We use Drone instead of Jenkins for builds." in out


@pytest.mark.parametrize(
    ("older", "newer", "applied"),
    [
        ("Ana uses Vim.", "Ana uses Helix instead of Vim.", True),
        ("We use Vim.", "We use Helix instead of Vim.", True),
        ("Ana uses Vim.", "Rui uses Helix instead of Vim, and Ana approves.", False),
        ("Ana uses Vim.", "Rui shows Ana Helix instead of Vim.", False),
        ("We use Vim.", "Rui uses Helix instead of Vim.", False),
        ("Backups use rsync.", "We considered restic instead of rsync for backups.", False),
        ("Backups use rsync.", "Backups might use restic instead of rsync.", False),
    ],
)
def test_only_a_change_that_was_made_supersedes_unasked(api, older, newer, applied):
    remember(api, older, "old")
    assert not remember(api, newer, "new").duplicates
    assert ("supersede new old" in proposed(api, min_confidence=0.8)) == applied


def test_a_weekday_is_no_shared_entity_and_a_common_verb_makes_no_neighbour(api):
    remember(api, "Ana uses the van on Monday.")
    remember(api, "The harbour closes on Monday.")
    assert not remember(api, "Rui uses Helix.").neighbours
    assert not proposed(api)


def test_an_abbreviation_ends_no_sentence(api):
    text = "Dr. Roca prefers mild teas, e.g. sencha."
    (one,) = api.Observe(event={"text": text}).remembered
    assert (one.note.content, flags(one)) == (text, [])


def test_each_speakers_own_words_are_their_own_claim(api):
    for speaker, text in [
        ("Ana", "I prefer tea."),
        ("Rui", "I prefer tea."),
        ("Rui", "I prefer coffee instead of tea."),
    ]:
        assert api.Observe(event={"text": text, "speaker": speaker}).remembered[0].created
    api.ApplyProposals(proposals=api.Evolve(min_confidence=0.8).proposals)
    assert sorted(note.content for note in api.Recall(query="tea").notes) == [
        "Ana: I prefer tea.",
        "Rui: I prefer coffee instead of tea.",
    ]


def test_a_relative_timestamp_is_stored_as_its_date(api):
    assert remember(api, "The van is red.", timestamp="yesterday").note.timestamp[:4].isdigit()
    assert remember(api, "The car is old.", timestamp="May 2020").note.timestamp == "May 2020"
