"""A token is told the same of an entity whether or not hidden lanes have named it too."""

import random
from contextlib import ExitStack, closing

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.rpc.client import RemoteCaller
from support.api import Api, refused
from support.memory import fact, relation, said, tell
from support.scopes import answer, grant
from support.servers import Server

# Each with its spellings. A path cannot hold the last two, so it has a hash of them.
NAMES = [
    ["Northwind Clinic", "northwind clinic", "NORTHWIND Clinic"],
    ["Ines", "ines", "INES"],
    ["Inês", "inês"],
    ["Bo", "bo"],
    ['Re: "Plans" [[A]]', 're: "plans" [[a]]'],
    ["AC/DC", "ac/dc"],
]
KINDS = ["person", "housemate", "employer", "document"]


def events(seed):
    chance = random.Random(seed)

    def name():
        return chance.choice(chance.choice(NAMES))

    # Ids break ties, and a token may know their order. So both stores get the same one.
    for lane in ("owner", "shared"):
        yield lane, lane, [fact("role", "first", chance.choice(each)) for each in NAMES]
    yield (
        "zebra",
        "agent",
        [{"entity": "Zebra", "kind": "person"}, relation("knows", "Zebra", "bo")],
    )
    for number in range(24):
        possible = [
            {"entity": name(), "kind": chance.choice(KINDS)},
            relation("knows", name(), name()),
            fact("role", f"role {number}", name()),
        ]
        lane = chance.choice(["owner", "owner", "agent", "shared"])
        yield f"e{number}", lane, chance.sample(possible, chance.randint(1, 3))


def fill(owner, seed, secrets):
    owner.UsePack(source="main", name="agent-memory")
    token = grant(owner, "ROLE_WRITE", lanes=["shared"])
    for number, (id, lane, candidates) in enumerate(events(seed)):
        if lane == "shared":
            tell([owner, token][number % 2], id, "2020", *candidates, lane=lane)
        elif secrets:
            tell(owner, id, "2020", *candidates, lane=lane)
    tell(token, "last", "2020", relation("works_at", "northwind clinic", "bo"), lane="shared")
    owner.write("Diary.md", "---\nlane: shared\n---\n- met [[Northwind Clinic]] [[Bo]]\n")
    return token


def questions(revision):
    names = [spelling for spellings in NAMES for spelling in spellings]
    paths = [f"memory/entities/{name}.md" for name in NAMES[0]]
    refs = [{"ref": ref} for ref in (*names, *paths, "Diary", "last.derived")]

    past = [ref | {"as_of": {"revision": revision}} for ref in refs]
    kinds = [*KINDS, "entity"]
    fields = [("type", kind) for kind in kinds] + [("title", name) for name in names]
    filters = [{}, {"folder": "memory/entities"}, *({"types": [kind]} for kind in kinds)]
    filters += ({"fields": [{"key": key, "value": value}]} for key, value in fields)
    words = [*kinds, *(spellings[0] for spellings in NAMES)]
    return {
        "GetNote": refs + past,
        "QueryNotes": [{"filter": wanted} for wanted in filters],
        "Search": [{"query": word} for word in words]
        + [{"query": "clinic bo ines", "filter": wanted} for wanted in filters],
        "Traverse": [*refs, *past, {"ref": "memory://main/memory/entities/*"}]
        + [{"ref": "Bo", "depth": 3, "types": [kind]} for kind in kinds],
        "FindPath": [{"from_ref": "Bo", "to_ref": name} for name in names],
        "ListFacts": [{"subject": name, "all": True} for name in names],
        "Explain": [{"subject": name} for name in names],
        "Recall": [{"query": f"Who is {word}?"} for word in words],
        "BuildContext": [{"query": word} for word in words],
        "FindExperts": [{"topic": word} for word in words],
        "ListVersions": refs,
        "DiffVersions": refs,
        "ListChanges": [{}, *({"types": [kind]} for kind in kinds)],
        "Watch": [{"after_revision": 0}],
        "ExportNotes": [{"folder": "memory/entities"}],
        "ListOrphans": [{}],
        "ListUnresolvedLinks": [{}],
        "ValidateNotes": [{}],
        "ScoreNotes": [{}],
        "GetStatus": [{}],
        "DeleteNote": [{"ref": name} for name in names],
        "EditNote": [{"ref": name, "edits": [{"append": "x"}]} for name in names],
        "MoveNote": [{"ref": name, "path": "memory/entities/Moved.md"} for name in names],
    }


@pytest.mark.parametrize("seed", range(4))
def test_a_hidden_lane_gives_no_kind_or_spelling(tmp_path, seed):
    with ExitStack() as stack:
        first = EmbeddedCaller(tmp_path / "secrets", "") if seed else None
        first = first or RemoteCaller(stack.enter_context(Server(tmp_path / "served")).socket, "")
        worlds = []
        for caller in (first, EmbeddedCaller(tmp_path / "plain", "")):
            owner = Api(stack.enter_context(closing(caller)))
            token = fill(owner, seed, secrets=caller is first)
            worlds.append((token, owner, questions(owner.GetStatus().revision)))
        for rpc, asked in worlds[0][2].items():
            for at, fields in enumerate(asked):
                told = [answer(token, owner, rpc, own[rpc][at]) for token, owner, own in worlds]
                assert told[0] == told[1], (rpc, fields)
        # What it reads is what its own lane's events store, and the owner's entities are others.
        seen, plain = (api.files(folder="memory/entities") for api in (worlds[0][0], worlds[1][1]))
        assert seen == plain
        assert not seen.items() <= worlds[0][1].files().items()
        assert worlds[0][1].DeriveEvents().changed == 0
        worlds[0][1].assert_sound()


@pytest.fixture
def clinic(api):
    api.UsePack(source="main", name="agent-memory")
    api.Observe(event={"speaker": "Ines", "text": "I work at Northwind Clinic."})
    tell(api, "x", "2020", relation("knows", "northwind clinic", "Bo"), lane="shared")
    return api


def entities(api):
    return {(n.type, n.title) for n in api.QueryNotes(filter={"folder": "memory/entities"}).notes}


def test_the_owner_still_has_one_entity_with_the_best_kind(clinic):
    assert entities(grant(clinic, lanes=["shared"])) == {
        ("entity", "Bo"),
        ("entity", "northwind clinic"),
    }
    assert {each for each in entities(clinic) if "orth" in each[1]} == {
        ("employer", "Northwind Clinic")
    }
    assert said(clinic, "Bo") == [("knows", "Northwind Clinic")]
    hits = clinic.Search(query="employer", filter={"types": ["employer"]}).hits
    assert [hit.title for hit in hits] == ["Northwind Clinic"]


def test_a_token_cannot_write_what_it_reads_over_what_is_stored(clinic):
    token, before = grant(clinic, "ROLE_WRITE", lanes=["shared"]), clinic.files()
    reply = token.load(token.files(folder="memory/entities"))
    assert (reply.unchanged, [each.path for each in reply.failed]) == (
        1,
        ["memory/entities/northwind clinic.md"],
    )
    with refused("PERMISSION_DENIED", "northwind clinic.md: all lanes share"):
        token.write("memory/entities/northwind clinic.md", "---\ntitle: x\ntype: place\n---\n")
    assert clinic.files() == before


def test_an_amendment_keeps_to_its_lanes_spelling(clinic):
    clinic.AmendFact(amendment="AMENDMENT_CORRECT", subject="Bo", slot="knows", new_value="ines")
    assert said(clinic, "Bo") == [("knows", "Ines")]
    seen = b"".join(grant(clinic, lanes=["shared"]).files().values())
    assert b'replaces="northwind clinic"' in seen
    assert b"Northwind" not in seen and b"Ines" not in seen


def test_a_link_in_small_letters_is_not_taken_for_a_permalink(api):
    api.UsePack(source="main", name="agent-memory")
    tell(api, "a", "2020", fact("pet", "cat", "Ines"), fact("pet", "dog", "Inês"))
    tell(api, "b", "2020", fact("role", "pilot", "ines"))
    assert said(api, "Ines") == [("pet", "cat"), ("role", "pilot")]
    assert not api.ListUnresolvedLinks().links


def test_deriving_again_takes_a_hidden_spelling_out_of_an_older_companion(clinic):
    path, token = "memory/derived/x.derived.md", grant(clinic, lanes=["shared"])
    # Earlier versions linked to an entity by its stored path.
    clinic.write(path, clinic.files()[path].replace(b"northwind clinic", b"Northwind Clinic"))
    assert ("entity", "Northwind Clinic") in entities(token)
    assert clinic.DeriveEvents().changed == 1
    assert b"Northwind" not in b"".join([*token.files().values(), *map(str.encode, token.files())])
