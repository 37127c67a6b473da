"""The packed graph follows the log, and is only ever a cache."""

import random
import shutil

import pytest

from support.memory import fact, tell
from support.scopes import grant
from support.stores import files_holding, opened

NAMES = ["a", "b", "c", "d", "e"]
PATHS = [f"{folder}{name}.md" for folder in ("", "x/", "y/") for name in NAMES]
EDGES = "MATCH (a)-[r]->(b) RETURN a.path AS a, type(r) AS t, b.path AS b ORDER BY a, t, b"
STATEMENTS = [
    EDGES,
    "MATCH (n) RETURN n.path, labels(n), n.v, n.by, n.tags, keys(n) ORDER BY n.path",
    "MATCH (b)<-[r]-(a) RETURN b.path, a.path, type(r), r.statements ORDER BY b, a, type(r)",
    "MATCH (n:cat) WHERE n.v > 1 RETURN n.path ORDER BY n.path",
    "MATCH (n) WHERE 2 IN n.v RETURN n.path ORDER BY n.path",
    "MATCH (n) RETURN n.v ORDER BY n.v LIMIT 2",
    "MATCH (n) WHERE n.title >= 'b' RETURN n.title ORDER BY n.title DESC LIMIT 4",
    "EXPLAIN MATCH (n:cat {v: 1})-[:likes]->(m) RETURN n.w, m.vv",
    "CALL notes.labels()",
    "CALL notes.tags()",
    "CALL notes.verbs()",
    "CALL notes.fields()",
]


def text(rng):
    name = lambda: rng.choice(NAMES)  # noqa: E731
    head = [f"type: {rng.choice(['cat', 'dog'])}", f"aliases: [{name()}]", f'by: "[[{name()}]]"']
    head += [f"lane: {rng.choice(['red', 'blue'])}"] * 2
    body = [
        f"- [{rng.choice('vvw')}] {rng.randrange(4)} #{name()}" for _ in range(rng.randrange(3))
    ]
    body += [f"- {rng.choice(['likes', 'fears'])} [[{name()}]]" for _ in range(rng.randrange(4))]
    return "\n".join(["---", *sorted(set(rng.sample(head, 3))), "---", *body, ""])


def change(api, rng):
    present = [note.path for note in api.QueryNotes().notes]
    path = rng.choice(PATHS)
    if path in present and rng.random() < 0.4:
        return api.DeleteNote(ref=path).revision
    if present and path not in present and rng.random() < 0.2:
        return api.MoveNote(ref=rng.choice(present), path=path).revision
    return api.write(path, text(rng)).revision


def answers(api, **fields):
    replies = [next(api.RunQuery(statement=statement, **fields)) for statement in STATEMENTS]
    return [(list(reply.rows), list(reply.notices), list(reply.plan)) for reply in replies]


@pytest.mark.parametrize("seed", range(4))
def test_following_gives_what_a_rebuild_and_the_past_give(api, seed):
    rng, seen = random.Random(seed), {}
    api.load({path: text(rng) for path in rng.sample(PATHS, 8)})
    for _ in range(40):
        revision = change(api, rng)
        seen[revision] = answers(api)
        assert [*map(tuple, api.rows(EDGES))] == sorted(set(api.edges()))
    api.write("last.md")
    for revision, then in seen.items():
        assert answers(api, as_of={"revision": revision}) == then


@pytest.mark.parametrize("seed", range(3))
def test_a_token_gets_what_a_store_of_its_own_notes_would_give(api, tmp_path, seed):
    rng = random.Random(seed)
    api.load({path: text(rng) for path in PATHS})
    guest = grant(api, lanes=["red"])
    statements = [
        EDGES,
        "MATCH (n) RETURN n.path, n.v, valueType(n.by) ORDER BY n.path",
        "CALL graph.pageRank() YIELD node, score RETURN node.path AS n, round(score, 9) ORDER BY n",
        "CALL notes.fields() YIELD field, count RETURN *",
        "EXPLAIN MATCH (n:cat {v: 1})-[:likes]->(m:dgo) RETURN n.ww",
        *STATEMENTS[-4:-1],
    ]

    def told(caller):
        replies = [next(caller.RunQuery(statement=statement)) for statement in statements]
        return [(list(reply.rows), list(reply.notices), list(reply.plan)) for reply in replies]

    for step in range(12):
        change(api, rng)
        with opened(tmp_path / f"own{step}") as own:
            own.load(guest.files())
            assert told(guest) == told(own)


def test_a_token_sees_a_shared_entity_only_while_its_lane_names_it(api):
    api.UsePack(name="agent-memory")
    guest, statement = grant(api, lanes=["shared"]), "MATCH (p {title: 'Ines'}) RETURN p.location"
    tell(api, "1", "2020", fact("location", "Oslo"), lane="owner")
    assert guest.rows(statement) == []
    tell(api, "2", "2021", fact("location", "Bergen"), lane="shared")
    assert guest.rows(statement) == [["Bergen"]]
    assert sorted(api.rows(statement)[0][0]) == ["Bergen", "Oslo"]
    for (id,) in guest.rows("MATCH (n {lane: 'shared'}) RETURN n.id"):
        api.DeleteNote(ref=id, ignore_lock=True)
    assert guest.rows(statement) == []


def saved(store):
    return sorted((store / "graphs").glob("*.graph"))


def values(store):
    with opened(store) as api:
        return [value for (value,) in api.rows("MATCH (n) RETURN n.v ORDER BY n.v")]


def write(store, notes):
    with opened(store) as api:
        api.load(notes)


def test_a_few_writes_follow_the_saved_graph_and_many_replace_it(tmp_path):
    write(tmp_path, {"a.md": "- [v] 1"})
    assert not (tmp_path / "graphs").exists()
    assert values(tmp_path) == [1]
    first = saved(tmp_path)
    write(tmp_path, {"b.md": "- [v] 2"})
    assert (values(tmp_path), saved(tmp_path)) == ([1, 2], first)
    write(tmp_path, {f"{n}.md": "- [v] 3" for n in range(600)})
    assert values(tmp_path) == [1, 2] + [3] * 600
    assert len(saved(tmp_path)) == 1
    assert saved(tmp_path) != first


@pytest.mark.parametrize("harm", [b"", b"x" * 99, "flip"])
def test_a_damaged_file_is_made_again(tmp_path, harm):
    write(tmp_path, {"a.md": "- [v] sound"})
    values(tmp_path)
    (file,) = saved(tmp_path)
    good = file.read_bytes()
    file.unlink()
    file.write_bytes(good.replace(b"sound", b"wrong") if harm == "flip" else harm)
    assert (values(tmp_path), file.read_bytes()) == (["sound"], good)


def test_a_graph_from_another_history_is_not_used(tmp_path):
    store, fork = tmp_path / "store", tmp_path / "fork"
    write(store, {"a.md": "- [v] 1"})
    shutil.copytree(store, fork)
    write(store, {"a.md": "- [v] 2"})
    assert values(store) == [2]
    shutil.copytree(store / "graphs", fork / "graphs")
    assert values(fork) == [1]
    write(fork, {"a.md": "- [v] 3"})
    shutil.copytree(store / "graphs", fork / "graphs", dirs_exist_ok=True)
    assert values(fork) == [3]


def test_it_answers_where_no_file_can_be_saved(tmp_path):
    write(tmp_path, {"a.md": "- [v] 1"})
    (tmp_path / "graphs").touch()
    assert values(tmp_path) == [1]


def test_a_change_of_options_is_seen(api):
    api.write("a.md", "- [v] 03/04/2026")
    assert api.rows("MATCH (n) RETURN n.v") == [["03/04/2026"]]
    api.UpdateSource(name="main", date_order="DATE_ORDER_DAY_FIRST")
    assert api.rows("MATCH (n) RETURN n.v") == [["2026-04-03"]]


@pytest.mark.parametrize("then", ["query", "compact"])
def test_a_purge_is_erased_from_every_saved_graph(tmp_path, then):
    with opened(tmp_path) as api:
        api.load({"a.md": "- [v] 1", "b.md": "- [v] zanzibar"})
        for caller in (api, grant(api, lanes=["owner"])):
            caller.rows("RETURN 1")
        assert len(files_holding(tmp_path / "graphs", "zanzibar")) == 2
        api.PurgeNote(ref="b.md")
        api.CompactStore() if then == "compact" else api.rows("RETURN 1")
        assert files_holding(tmp_path / "graphs", "zanzibar") == set()
        assert api.rows("MATCH (n) RETURN n.v") == [[1]]
        assert api.rows("MATCH (n) RETURN n.v", as_of={"revision": 1}) == [[1]]
