"""Statements against ladybug and PageRank against rustworkx, in process, on a generated forum.

Notelith parses and plans each time, and each look-up is the first read after a write. ladybug's
statements are prepared, nothing is written to it, and it may use every core. Both sides hand their
rows to Python, and must give the same ones. A group's figure is the geometric mean of its medians.
"""

import time
import warnings
from contextlib import closing
from datetime import date
from functools import partial
from itertools import count
from statistics import geometric_mean, median

import ladybug
import pytest
import rustworkx

from bench.driving import seconds
from notelith.embedded import EmbeddedCaller
from support.api import Api
from support.forum import Forum

LOOK_UPS = {
    "by title": "MATCH (p:person {title: 'person70'}) RETURN p.score, p.state",
    "by field": "MATCH (m:message) WHERE m.score = 77 RETURN m.title",
    "number range": "MATCH (m:message) WHERE m.score >= 500 AND m.score < 520 RETURN m.title",
    "date range": """MATCH (m:message) WHERE m.posted = date('2022-02-02') AND m.state = 'open'
        RETURN m.title""",
    "top ten": "MATCH (m:message) RETURN m.score ORDER BY m.score DESC LIMIT 10",
    "one hop": "MATCH (:person {title: 'person70'})-[:has_interest]->(t:tag) RETURN t.title",
    "two hops": """MATCH (:person {title: 'person70'})-[:knows]->(f:person)-[:located_in]->(c:city)
        RETURN f.title, c.title""",
    "three hops": """MATCH (:person {title: 'person70'})-[:knows]->(:person)
        <-[:has_creator]-(:message)-[:has_tag]->(t:tag) RETURN count(DISTINCT t.title)""",
}
JOINS = {
    "group a type": "MATCH (m:message) RETURN m.state, count(*), max(m.score)",
    "group by a neighbour": """MATCH (m:message)-[:has_creator]->(p:person)
        RETURN p.title, count(*) AS n ORDER BY n DESC, p.title LIMIT 10""",
    "three-way join": """MATCH (m:message)-[:has_creator]->(:person)-[:located_in]->(:city)
        -[:part_of]->(c:country) WHERE m.state = 'open' RETURN c.title, count(*)""",
    "triangles": """MATCH (a:person)-[:knows]->(b:person)-[:knows]->(c:person), (a)-[:knows]->(c)
        RETURN count(*)""",
    "anti-join": """MATCH (m:message) WHERE NOT EXISTS { MATCH (m)<-[:reply_of]-(:message) }
        RETURN count(*)""",
}
_TAGGED = "MATCH (s:tag)<-[:has_tag]-(m:message)<-[:reply_of]-(c:message)-[:has_tag]->(t:tag)"
_FRIENDS = "MATCH (a:person)-[:knows]-(b:person)-[:knows]-(c:person)-[:has_interest]->(:tag)"
_AUTHORED = "MATCH (:tag)<-[:has_tag]-(m:message)-[:has_creator]->(:person)"
LSQB = {
    "1": """MATCH (:country)<-[:part_of]-(:city)<-[:located_in]-(:person)<-[:has_member]-(:forum)
        -[:container_of]->(:message)<-[:reply_of]-(:message)-[:has_tag]->(:tag)
        -[:has_type]->(:tagclass)""",
    "2": """MATCH (a:person)-[:knows]-(b:person),
        (a)<-[:has_creator]-(:message)-[:reply_of]->(:message)-[:has_creator]->(b)""",
    "3": """MATCH (a:person)-[:located_in]->(:city)-[:part_of]->(k:country)
        MATCH (b:person)-[:located_in]->(:city)-[:part_of]->(k)
        MATCH (c:person)-[:located_in]->(:city)-[:part_of]->(k)
        MATCH (a)-[:knows]-(b)-[:knows]-(c)-[:knows]-(a)""",
    "4": f"{_AUTHORED}, (m)<-[:likes]-(:person), (m)<-[:reply_of]-(:message)",
    "5": f"{_TAGGED} WHERE s <> t",
    "6": f"{_FRIENDS} WHERE a <> c",
    "7": f"""{_AUTHORED} OPTIONAL MATCH (m)<-[:likes]-(:person)
        OPTIONAL MATCH (m)<-[:reply_of]-(:message)""",
    "8": f"{_TAGGED} WHERE NOT (c)-[:has_tag]->(s) AND s <> t",
    "9": f"{_FRIENDS} WHERE NOT (a)-[:knows]-(c) AND a <> c",
}


@pytest.fixture(scope="module")
def forum(pytestconfig):
    return Forum(pytestconfig.option.notes)


@pytest.fixture(scope="module")
def api(forum, scratch):
    with closing(EmbeddedCaller(scratch / "forum", "bench")) as caller:
        notes = [*forum.notes().items()]
        for at in range(0, len(notes), 20_000):
            Api(caller).load(dict(notes[at : at + 20_000]))
        yield Api(caller)


@pytest.fixture(scope="module")
def peer(forum, scratch):
    with ladybug.Database(str(scratch / "forum.graph")) as db, ladybug.Connection(db) as connection:
        forum.load(connection, scratch)
        yield connection


def comparable(rows):
    return sorted([str(cell) if isinstance(cell, date) else cell for cell in row] for row in rows)


def race(benchmark, api, peer, statements, rounds, before=lambda: None):
    prepared, times = {}, {name: ([], []) for name in statements}
    for name, text in statements.items():
        # Preparing apart from executing is deprecated, but it is the quickest form.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            prepared[name] = peer.prepare(text)
        assert comparable(api.rows(text)) == comparable(peer.execute(prepared[name]).get_all())

    def theirs(name):
        return peer.execute(prepared[name]).get_all()

    def turn():
        for name, text in statements.items():
            before()
            times[name][0].append(seconds(partial(api.rows, text)))
            times[name][1].append(seconds(partial(theirs, name)))

    benchmark.pedantic(turn, rounds=rounds)
    medians = {name: [*map(median, sides)] for name, sides in times.items()}
    ours, yardstick = map(geometric_mean, zip(*medians.values(), strict=True))
    least = {name: [*map(min, sides)] for name, sides in times.items()}
    benchmark.extra_info.update(seconds=ours, yardstick=yardstick, medians=medians, least=least)


def test_first_statement(benchmark, api, scratch):
    """It builds and saves the graph."""
    start = time.process_time()
    benchmark.pedantic(api.rows, ["MATCH (n) RETURN count(*)"], rounds=1)
    (file,) = (scratch / "forum" / "graphs").glob("*.graph")
    benchmark.extra_info.update(cpu=time.process_time() - start, file_bytes=file.stat().st_size)


def test_look_ups(benchmark, api, peer, rounds):
    numbers = count()

    def write():
        api.write("Diary.md", f"- [score] {next(numbers)}\n- saw [[person1]]\n")

    race(benchmark, api, peer, LOOK_UPS, rounds(100), write)


def test_joins(benchmark, api, peer, rounds):
    race(benchmark, api, peer, JOINS, rounds(9))


def test_lsqb_shapes(benchmark, api, peer, rounds):
    counted = {name: f"{text} RETURN count(*)" for name, text in LSQB.items()}
    race(benchmark, api, peer, counted, rounds(3))


def test_page_rank(benchmark, api, forum, rounds):
    """Each side starts from its edges, loads them, and stops at a total change of 1e-6."""
    numbers = {title: number for number, title in enumerate(forum.fields)}
    edges = [*{(numbers[start], numbers[end]) for start, _, end in forum.links()}]
    text = """CALL graph.pageRank({labels: $labels}) YIELD node, score
        RETURN score ORDER BY score DESC LIMIT 10"""
    labels = {"list": {"values": [{"text": name} for name in forum.sizes]}}

    def ours():
        return [score for (score,) in api.rows(text, parameters={"labels": labels})]

    def theirs():
        graph = rustworkx.PyDiGraph()
        graph.add_nodes_from(range(len(numbers)))
        graph.add_edges_from_no_data(edges)
        return rustworkx.pagerank(graph, tol=1e-6 / len(numbers))

    assert ours() == pytest.approx(sorted(theirs().values(), reverse=True)[:10], rel=1e-3)
    benchmark.pedantic(ours, rounds=rounds(5))
    benchmark.extra_info["yardstick"] = median(seconds(theirs) for _ in range(rounds(5)))
