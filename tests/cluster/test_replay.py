"""Nodes in this process, which follow only when told to, so that each race can be staged."""

import random

import pytest

from notelith.core.errors import NotelithError, Reason
from notelith.v1.schema_service_pb2 import PackFiles
from support.api import Api, refused
from support.clusters import assert_same
from support.stores import files_holding

SCHEMA = """---
type: schema
entity: task
schema:
  owner: string
settings: {validation: strict}
---
"""
PACK = """api_version: gbrain-schema-pack-v1
name: station
version: 1.0.0
page_types:
  - {name: probe, primitive: entity, path_prefixes: [probes/]}
"""


def test_a_write_is_checked_against_what_its_node_has_not_seen(local):
    one, two = local("one"), local("two")
    etag = one.write("a.md", "first").note.etag
    two.follow()
    one.write("a.md", "second", etag=etag)
    with refused("STALE_ETAG"):
        two.write("a.md", "would lose the second", etag=etag)

    one.write("schemas/task.md", SCHEMA)
    with refused("SCHEMA_VIOLATION", "owner"):
        two.write("t.md", "---\ntype: task\n---\n")

    first = one.write("once.md", "once", request_id="r1")
    again = two.write("once.md", "once", request_id="r1")
    assert (again.revision, again.note.id) == (first.revision, first.note.id)
    with refused("REQUEST_ID_REUSED"):
        two.write("once.md", "another", request_id="r1")
    assert_same(one, two)


def test_a_refusal_rests_on_the_newest_state_too(local):
    one, two = local("one"), local("two")
    one.write("a.md", "here")
    assert two.DeleteNote(ref="a.md").revision == 2


def test_packs_and_tokens_reach_every_node(local):
    one, two = local("one"), local("two")
    one.write("probes/p.md", "")
    one.UsePack(files=PackFiles(files=[{"name": "station.yaml", "content": PACK}]))
    secret = one.CreateToken(token={"name": "reader", "role": "ROLE_READ"}).secret
    reader = Api(two.follow().caller.on_behalf_of(secret))
    assert reader.found(types=["probe"]) == ["probes/p.md"]
    one.RevokeToken(name="reader")
    two.follow()
    with refused("UNAUTHENTICATED"):
        reader.GetNote(ref="p")


def log_holds(postgres, url, word):
    text = f"'{word}'::bytea"
    counts = postgres.query(
        f"""SELECT count(*) FROM notelith_versions WHERE position({text} in record || data) > 0
        UNION ALL SELECT count(*) FROM notelith_commits
        WHERE position({text} in body || coalesce(replies, '')) > 0""",
        url,
    )
    return any(count for (count,) in counts)


def test_a_purge_leaves_the_log_and_every_node(local, postgres, url, tmp_path):
    one, level, behind = local("one"), local("level"), local("behind")
    one.write("quillwort.md", "# Quillwort\nthe quillwort's secret", request_id="r1")
    behind.follow()
    one.write("kept.md", "stays")
    one.write("quillwort.md", "# Quillwort\nmore of the quillwort")
    level.follow()
    assert log_holds(postgres, url, "quillwort")

    one.PurgeNote(ref="quillwort.md")
    assert not log_holds(postgres, url, "uillwort")
    for name, node in {"level": level, "behind": behind, "late": local("late")}.items():
        assert_same(one, node.follow())
        node.CompactStore()
        assert files_holding(tmp_path / name, "quillwort") == set()
    assert behind.write("after.md", "").revision == one.follow().GetStatus().revision


def test_a_node_may_hold_only_some_sources(local):
    whole, part = local("whole"), local("part", "lab")
    whole.load({"Ada.md": "a secret of main", "Bo.md": ""})
    whole.load({"Run.md": "- by [[main::Ada]]\n- uses [[Rig]]", "Rig.md": ""}, source="lab")
    part.follow()
    assert part.GetStatus().note_count == 2
    assert [(each.name, each.remote) for each in part.ListSources().sources] == [
        ("lab", False),
        ("main", True),
    ]
    for ask in (
        lambda: part.GetNote(ref="Ada"),
        lambda: part.GetNote(source="lab", ref="main::Ada"),
        lambda: part.write("new.md", ""),
        lambda: part.Search(query="secret", all_sources=True),
    ):
        with refused("SOURCE_NOT_HERE", "main", "holds: lab"):
            ask()
    walk = part.Traverse(source="lab", ref="Run")
    assert [node.path for node in walk.nodes] == ["Rig.md"]
    assert [(link.target, link.remote_source) for link in walk.unresolved] == [
        ("main::Ada", "main")
    ]

    part.write("Log.md", "- by [[main::Bo]]", source="lab")
    assert whole.follow().reached("Bo") == ["Log.md"]
    assert len({whole.GetNote(ref=ref).note.id for ref in ("Ada", "Bo", "lab::Log")}) == 3
    part.assert_sound()


def test_a_node_edits_a_pack_only_if_it_holds_every_source_that_uses_it(local):
    whole, part = local("whole"), local("part", "lab")
    whole.write("a.md", "")
    files = PackFiles(files=[{"name": "station.yaml", "content": PACK}])
    part.UsePack(source="lab", files=files)
    edited = part.EditPack(source="lab", content=PACK.replace("1.0.0", "1.1.0"))
    assert [each.source for each in edited.sources] == ["lab"]
    whole.UsePack(source="main", name="station")
    with refused("SOURCE_NOT_HERE", "main"):
        part.EditPack(source="lab", content=PACK.replace("1.0.0", "1.2.0"))


def test_a_node_keeps_the_sources_that_it_began_with(local):
    local("part", "lab").close()
    with refused("INVALID_ARGUMENT", "(lab)", "new store"):
        local("part", "lab", "main")


def test_repair_on_a_node_takes_no_revision(local):
    one, two = local("one"), local("two")
    one.load({"a.md": "[[b]]", "b.md": ""})
    two.follow().RepairStore()
    two.write("c.md", "[[a]]")
    assert_same(one.follow(), two)


@pytest.mark.parametrize("seed", range(4))
def test_nodes_agree_whoever_writes_and_however_they_lag(local, seed):
    chance = random.Random(seed)
    nodes, part = [local(name) for name in "abc"], local("part", "lab")
    nodes[0].CreateSource(source={"name": "lab"})
    names = [f"n{number}" for number in range(6)]

    def text():
        links = (
            f"[[{chance.choice(['', 'lab::', 'main::'])}{chance.choice(names)}]]" for _ in "ab"
        )
        return f"- cites {' and '.join(links)} {chance.random()}"

    def act(node, source, name):
        return chance.choices(
            [
                lambda: node.write(f"{name}.md", text(), source=source),
                lambda: node.load({f"{each}.md": text() for each in names[:3]}, source=source),
                lambda: node.DeleteNote(source=source, ref=name),
                lambda: node.MoveNote(source=source, ref=name, path=f"{chance.choice(names)}.md"),
                lambda: node.PurgeNote(source=source, ref=name),
                lambda: node.UndoRevision(revision=node.GetStatus().revision),
                lambda: node.UpdateRetention(retention={"revisions": chance.choice([0, 5, 20])}),
                lambda: chance.choice([*nodes, part]).follow(),
            ],
            [8, 1, 2, 2, seed % 2, 1, 1, 2],
        )[0]()

    for _ in range(80):
        node = chance.choice([*nodes, part])
        try:
            act(node, chance.choice(["main", "lab"]), chance.choice(names))
        except NotelithError as refusal:
            assert refusal.reason not in (Reason.INTERNAL, Reason.UNAVAILABLE, Reason.WRONG_LOG)
    first = nodes[0].follow()
    assert first.GetStatus().revision > 25
    for other in (*nodes[1:], local("late")):
        assert_same(first, other.follow())
    for some in (part.follow(), local("late part", "lab")):
        assert some.files(source="lab") == first.files(source="lab")
        some.assert_sound()
