"""A limited token is told the same by a store with secrets as by one that never had them."""

import re
from contextlib import ExitStack, closing

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.engine import access
from notelith.registry import NEEDS
from notelith.rpc.client import RemoteCaller
from support.api import Api, refused
from support.memory import at, fact, relation, said, tell
from support.scopes import answer, grant, shared
from support.servers import Server


def book(api, uid, summary, lane, sequence=0):
    item = f"UID:{uid}|SEQUENCE:{sequence}|SUMMARY:{summary}|DTSTART:20260310T090000Z"
    data = f"BEGIN:VCALENDAR|BEGIN:VEVENT|{item}|END:VEVENT|END:VCALENDAR|".replace("|", "\r\n")
    event = {"data": data.encode(), "format": "EVENT_FORMAT_CALENDAR", "lane": lane}
    assert not api.Ingest(events=[event | {"time": at("2020")}]).failed


def fill(api, secrets):
    """Returns the revisions at which the visible notes had each of their states."""
    hidden = api if secrets else None
    api.UsePack(source="main", name="agent-memory")
    api.load(
        {
            "Garden.md": shared(
                "- needs [[Shed]]\n- near [[Clinic]]\n- see [[vault::Ledger]] #soil"
            ),
            "Shed.md": shared("- [holds] rakes and pills\n- [[Twin]]", "type: project\n"),
            "Pond.md": shared("Still water, and frogs.", "type: person\n"),
            "a/Twin.md": shared("One."),
            "b/Twin.md": shared("Two."),
        }
    )
    if hidden:
        hidden.load(
            {
                "Clinic.md": "pills rakes zebra #soil\n- treats [[Pond]]\n- by [[Garden]] [[No]]",
                "c/Twin.md": "---\ntype: person\n---\nzebra frogs frogs",
                "Gossip.md": "- owes [[Pond]] {subject=[[Shed]]}\n"
                "- [employer] Zebra {subject=[[Pond]]}",
                "Gone.md": "zebra [[Garden]]",
                "Erased.md": "zebra",
                "Withdrawn.md": shared("zebra pills [[Garden]]"),
            }
        )
        hidden.write("Ledger.md", shared("zebra pills [[main::Garden]]"), source="vault")
        hidden.write("Withdrawn.md", "zebra pills [[Garden]]")
    early = api.GetStatus().revision
    if hidden:
        hidden.DeleteNote(ref="Gone")
        hidden.PurgeNote(ref="Erased")
        hidden.MoveNote(ref="Gossip", path="Rumour.md")
        tell(hidden, "zebra", "2021", fact("employer", "Zebra"), relation("works_at", "Dr Zebra"))
        tell(hidden, "zebra2", "2021", fact("employer", "Zebra", "Omar"), lane="agent")
        hidden.Remember(note={"id": "zebra", "content": "Ines takes zebra pills every morning."})
        book(hidden, "scan", "Zebra scan", "owner")
        book(hidden, "fair", "Zebra fair", "owner", sequence=1)
    book(api, "fair", "Seed fair", "shared")
    tell(api, "talk", "2020", fact("employer", "Acme"), relation("works_at", "Acme"), lane="shared")
    note = {"id": "frogs", "content": "Ines keeps frogs in the garden pond.", "lane": "shared"}
    api.Remember(note=note)
    api.write("Pond.md", shared("Still water, frogs and [[Shed]].", "type: person\n"))
    return {"early": early, "late": api.GetStatus().revision}


def questions(marks):
    """For each RPC, what to ask."""
    names = ["Garden", "Shed", "Pond", "Twin", "Clinic", "Gone", "Gossip", "Rumour", "Withdrawn"]
    names += ["Erased", "vault::Ledger", "memory://vault/Ledger", "Ines", "Omar", "Dr Zebra"]
    refs = [{"ref": name} for name in names]
    past = [{"as_of": {"revision": revision}} for revision in marks.values()]
    every = [{"ref": "memory://main/*"}, {"ref": "memory://vault/*"}]
    words = ["pills", "zebra", '"zebra pills"', "frogs rakes", "zeb*", "Omar", "Ines", "Dr"]
    subjects = [{"subject": name} for name in ("Ines", "Omar", "Pond", "Dr Zebra", "Clinic")]
    sources = [{}, {"source": "vault"}, {"source": "nothing"}]
    filters = [{}, {"tags": ["soil"]}, {"types": ["person"]}, {"lane": "owner"}, {"folder": "c"}]
    statements = [
        "MATCH (n) RETURN n {.*, created: null, updated: null}",
        "MATCH ()-[r]->() RETURN r, r.statements",
        "EXPLAIN MATCH (n:persn)-[:works_t]->(m {title: 'Clinic'}) RETURN n.employr, m.pils",
        "CALL graph.pageRank() YIELD node, score RETURN node, round(score, 9)",
        "CALL notes.search('zebra pills') YIELD node, snippet RETURN *",
        "MATCH (n) CALL notes.unlinkedMentions(n) YIELD node, snippet RETURN *",
        "CALL notes.fields() YIELD field, count, types RETURN *",
        *(f"CALL notes.{name}()" for name in ("labels", "tags", "verbs")),
    ]
    return {
        "GetNote": refs + [ref | at for ref in refs for at in past],
        "BatchGetNotes": [{"requests": refs}],
        "ParseNote": [{"data": b"[[Clinic]]"}],
        "InspectFolder": sources,
        "ExportNotes": sources,
        "Traverse": [ref | at | {"depth": 5} for ref in refs + every for at in [{}, *past]],
        "FindPath": [{"from_ref": "Garden", "to_ref": name} for name in names],
        "QueryNotes": [{"all_sources": True, "filter": wanted} for wanted in filters] + sources,
        "RunQuery": [
            {"statement": statement, "all_sources": True} | at
            for statement in statements
            for at in [{}, *past]
        ],
        "ListUnresolvedLinks": sources,
        "ListOrphans": sources,
        "ExportGraph": sources + past + [{"ids": [f"id:{n}" for n in range(1, 60)]}],
        "Search": [
            {"query": query, "all_sources": True, "observations": lines}
            for query in words
            for lines in (False, True)
        ],
        "BuildContext": [{"query": query, "all_sources": True} for query in words + names],
        "FindExperts": [{"topic": query, "all_sources": True} for query in words],
        "GetVocabulary": sources,
        "ListFacts": [
            subject | known | {"all": True}
            for subject in subjects
            for known in [{}, {"known_at": {"revision": marks["late"]}}]
        ],
        "Explain": [*subjects, {"event": "zebra"}, {"subject": "Ines", "slot": "employer"}],
        "Recall": [{"query": query} for query in [*words, "Where does Ines work?"]],
        "ListAppointments": [source | {"period": "in March 2026"} for source in sources],
        "ListMemoryNotes": sources,
        "ListVersions": refs,
        "DiffVersions": refs,
        "ListChanges": [{}, {"sources": ["vault"]}, {"types": ["person"]}],
        "Watch": [{"after_revision": 0}],
        "ValidateNotes": sources + refs,
        "ScoreNotes": sources,
        "GetActivePack": sources,
        "ListPacks": [{}],
        "GetPack": sources,
        "GetCaller": [{}],
        "GetStatus": [{}],
        "ListSources": [{}],
    }


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """The token, the owner and the marks of a served store with secrets, then of one without."""
    folder = tmp_path_factory.mktemp("worlds")
    with ExitStack() as stack:
        server = stack.enter_context(Server(folder / "secrets"))
        callers = [RemoteCaller(server.socket, ""), EmbeddedCaller(folder / "plain", "")]
        made = []
        for caller, secrets in zip(callers, (True, False), strict=True):
            owner = Api(stack.enter_context(closing(caller)))
            marks = fill(owner, secrets)
            made.append((grant(owner, sources=["main"], lanes=["shared"]), owner, marks))
        yield made


_READS = [rpc for rpc, need in NEEDS.items() if need == (access.READ, access.Reach.NOTES)]
# It carries the others. `rpc/test_read_stream.py` holds it to their answers, for each scope.
_READS.remove("ReadStream")


@pytest.mark.parametrize("rpc", _READS)
def test_what_a_token_may_not_read_does_not_show(worlds, rpc):
    told = [
        [answer(token, owner, rpc, fields) for fields in questions(marks)[rpc]]
        for token, owner, marks in worlds
    ]
    for fields, with_secrets, without in zip(questions(worlds[0][2])[rpc], *told, strict=True):
        assert with_secrets == without, fields
    assert any(isinstance(replies[0], dict) for replies in told[0])


def test_the_owner_is_told_what_the_token_is_not(worlds):
    token, owner, _ = worlds[0]
    assert token.reached("Garden", depth=9) == ["Pond.md", "Shed.md"]
    assert {"Clinic.md", "Ledger.md", "Withdrawn.md"} < {*owner.reached("Garden")}
    assert said(token, "Ines") == [("employer", "Acme"), ("works_at", "Acme")]
    assert ("employer", "Zebra") in said(owner, "Ines")


def test_no_id_finds_a_hidden_note(worlds):
    token, owner, marks = worlds[0]
    visible = {note.id for note in token.QueryNotes().notes}
    changes = owner.ListChanges().changes
    hidden = {version.id for change in changes for version in change.versions} - visible
    assert len(hidden) > 10
    for id in hidden:
        for rpc in ("GetNote", "Traverse", "ListVersions", "DiffVersions"):
            with refused("NOTE_NOT_FOUND", f"no note '{id}'"):
                getattr(token, rpc)(ref=id)
        with refused("NOTE_NOT_FOUND", f"no note '{id}'"):
            token.GetNote(ref=id, as_of={"revision": marks["early"]})


def test_a_note_that_enters_a_lane_leaves_its_past_behind(api):
    first = api.write("Diagnosis.md", "zebra [[Garden]]").revision
    api.write("Garden.md", shared("."))
    api.BatchWrite(
        operations=[
            {"move": {"ref": "Diagnosis", "path": "News.md", "path_only": True}},
            {"write": {"path": "News.md", "content": shared("All well.")}},
        ]
    )
    token = grant(api, "ROLE_WRITE", lanes=["shared"])
    (version,) = token.ListVersions(ref="News").versions
    told = [version, token.DiffVersions(ref="News"), token.ListChanges()]
    told.append(token.DiffVersions(ref="News", from_revision=first))
    told.append(token.Traverse(ref="Garden", as_of={"revision": first + 1}))
    assert not re.search("zebra|Diagnosis", str(told))
    with refused("NOTE_NOT_FOUND"):
        token.RestoreNote(ref="News", revision=first)
    with refused("NOTE_NOT_FOUND"):
        token.ListVersions(ref="Diagnosis")
    with refused("PERMISSION_DENIED"):
        token.UndoRevision(revision=version.revision)


def test_a_token_writes_only_within_its_scope(either_api):
    owner = grant(either_api, "ROLE_ADMIN", "admin")
    owner.load({"Clinic.md": "zebra [[Shed]]", "Shed.md": shared("[[Clinic]]")})
    elsewhere = owner.write("Ledger.md", shared("zebra"), source="vault").revision
    token = grant(owner, "ROLE_WRITE", sources=["main"], lanes=["shared"])
    before = owner.GetStatus().revision
    for attempt in [
        lambda: token.write("New.md", "No lane, so the owner's."),
        lambda: token.write("Clinic.md", shared("Over a hidden note.")),
        lambda: token.write("Shed.md", "Out of the lane."),
        lambda: token.write("New.md", shared("."), source="vault"),
        lambda: token.write("New.md", shared("."), source="unmade"),
        lambda: token.EditNote(
            ref="Shed", edits=[{"find_replace": {"find": "shared", "replace": "x"}}]
        ),
        lambda: token.MoveNote(ref="Shed", path="Clinic.md"),
        lambda: token.load({"New.md": shared(".")}, source="vault"),
        lambda: token.UndoRevision(revision=elsewhere),
        lambda: token.UndoRevision(revision=elsewhere - 1),
    ]:
        with refused("PERMISSION_DENIED"):
            attempt()
    for ref in ("Clinic", "vault::Ledger"):
        with refused("NOTE_NOT_FOUND"):
            token.DeleteNote(ref=ref)
    assert owner.GetStatus().revision == before

    reply = token.load({"Clinic.md": "zebra [[Shed]]", "Mine.md": shared("."), "Yours.md": "."})
    assert (reply.created, reply.unchanged) == (1, 0)
    assert [file.error_reason for file in reply.failed] == ["PERMISSION_DENIED"] * 2
    assert token.DeleteNote(ref="Shed").broken_link_count == 0
    assert token.write("Shed.md", shared("[[Clinic]]")).note.lane == "shared"
    assert owner.reached("Shed", direction="DIRECTION_OUT") == ["Clinic.md"]
    owner.assert_sound()


def test_lanes_share_an_entity_and_not_its_facts(api):
    api.UsePack(source="main", name="agent-memory")
    tell(api, "private", "2020", fact("employer", "Zebra"))
    token = grant(api, "ROLE_WRITE", lanes=["agent"])
    with refused("NOTE_NOT_FOUND"):
        said(token, "Ines")
    tell(
        token,
        "own",
        "2021",
        fact("employer", "Acme", "ines"),
        fact("role", "cook", "Omar"),
        lane="agent",
    )
    assert said(token, "Ines") == [("employer", "Acme")]
    assert said(api, "Ines") == [("employer", "Acme"), ("employer", "Zebra")]
    with refused("PERMISSION_DENIED"):
        tell(token, "forged", "2022", fact("employer", "Nobody"))
    with refused("PERMISSION_DENIED", "all lanes share"):
        token.DeleteNote(ref="Ines")
    token.AmendFact(
        subject="Ines",
        slot="employer",
        lane="agent",
        amendment="AMENDMENT_CORRECT",
        new_value="Ace",
    )
    token.Remember(note={"content": "Ines is moving to the coast next spring.", "lane": "agent"})
    assert said(token, "Ines") == [("employer", "Ace")]

    # What the owner adds to the entity's note is in the owner's lane.
    api.EditNote(ref="Ines", edits=[{"append": "Takes zebra pills."}])
    with refused("NOTE_NOT_FOUND"):
        token.GetNote(ref="Ines")
    api.assert_sound()


def test_a_schema_binds_a_token_that_cannot_read_it(api):
    schema = "type: schema\nentity: task\nschema:\n  due: string\nsettings:\n  validation: strict"
    api.write("Task.md", f"---\n{schema}\n---\n")
    with refused("SCHEMA_VIOLATION", "due"):
        grant(api, "ROLE_WRITE", lanes=["shared"]).write("Dig.md", shared(".", "type: task\n"))


def test_a_purge_is_told_to_those_who_could_read_the_note(api):
    api.load({"Open.md": shared("."), "Closed.md": "."})
    token = grant(api, lanes=["shared"])
    purged = [api.PurgeNote(ref=ref).id for ref in ("Open", "Closed")]
    changes = token.ListChanges().changes
    assert [version.id for change in changes for version in change.versions] == purged[:1]


def test_a_request_id_is_its_tokens_own(api):
    api.write("Clinic.md", "zebra", request_id="same")
    token = grant(api, "ROLE_WRITE", lanes=["shared"])
    assert token.write("Shed.md", shared("."), request_id="same").note.path == "Shed.md"
