import random
from itertools import pairwise

import pytest

from support.api import refused

OUT, IN = "DIRECTION_OUT", "DIRECTION_IN"


@pytest.fixture
def ring(either_api):
    either_api.load(
        {
            "A.md": '- needs [[B]]\n- needs [[B]] (2)\n- "blocked by" [[P]]\n- likes [[Gone]]\n',
            "B.md": "- needs [[C]]\n",
            "C.md": "- needs [[A]]\n",
            "P.md": "---\ntype: person\n---\n- knows [[Q]]\n",
            "Q.md": "---\ntype: Person\n---\n",
            "Alone.md": "[[Alone]]",
        }
    )
    return either_api


def test_a_walk_follows_depth_direction_verbs_and_types(ring):
    walk = ring.Traverse(ref="A", depth=5, direction=OUT)
    depths = sorted((node.depth, node.path) for node in walk.nodes)
    assert depths == [(1, "B.md"), (1, "P.md"), (2, "C.md"), (2, "Q.md")]
    assert (len(walk.edges), walk.truncated) == (5, False)
    assert [(link.type, link.target) for link in walk.unresolved] == [("likes", "Gone")]

    assert ring.reached("A") == ["B.md", "C.md", "P.md"]
    assert ring.reached("A", direction=IN) == ["C.md"]
    assert ring.reached("A", relations=["blocked_by"], depth=3) == ["P.md"]
    assert ring.reached("A", types=["person"], depth=3) == ["P.md", "Q.md"]
    assert not ring.Traverse(ref="A", relations=["needs"]).unresolved
    assert not ring.Traverse(ref="A", direction=IN).unresolved
    assert [node.path for node in ring.ListOrphans().notes] == ["Alone.md"]


def test_each_limit_cuts_alone_and_says_so(ring):
    few_nodes = ring.Traverse(ref="A", max_nodes=2)
    assert (len(few_nodes.nodes), len(few_nodes.edges), few_nodes.truncated) == (2, 2, True)
    few_edges = ring.Traverse(ref="A", max_edges=1)
    assert (len(few_edges.nodes), len(few_edges.edges), few_edges.truncated) == (3, 1, True)
    assert not ring.Traverse(ref="A", depth=9, max_nodes=4, max_edges=5).truncated
    with refused("LIMIT_EXCEEDED", "traversal_depth"):
        ring.Traverse(ref="A", depth=101)
    with refused("INVALID_ARGUMENT", "max_nodes"):
        ring.Traverse(ref="A", max_nodes=-1)


def test_a_path_says_why_it_was_not_found(ring):
    found = ring.FindPath(from_ref="B", to_ref="Q", direction=OUT)
    assert [node.path for node in found.nodes] == ["B.md", "C.md", "A.md", "P.md", "Q.md"]
    assert [edge.type for edge in found.edges] == ["needs", "needs", "blocked by", "knows"]
    too_far = ring.FindPath(from_ref="B", to_ref="Q", direction=OUT, max_depth=3)
    assert (too_far.found, too_far.truncated) == (False, True)
    apart = ring.FindPath(from_ref="A", to_ref="Alone")
    assert (apart.found, apart.truncated) == (False, False)


@pytest.mark.parametrize("direction", [OUT, IN, "DIRECTION_BOTH"])
def test_walks_and_paths_agree_with_a_plain_search(api, direction):
    rng = random.Random(5)
    count = 900
    links = {n: {int(count * rng.random() ** 3) for _ in range(2)} for n in range(count)}
    api.load({f"n{n}.md": " ".join(f"[[n{m}]]" for m in links[n]) for n in links})
    neighbours = {n: set() for n in links}
    for n, m in ((one, other) for one in links for other in links[one]):
        neighbours[n] |= {m} if direction != IN else set()
        neighbours[m] |= {n} if direction != OUT else set()

    for start in [0, *rng.sample(range(count), 10)]:
        depths, frontier = {start: 0}, {start}
        for depth in range(1, 100):
            frontier = {m for n in frontier for m in neighbours[n]} - depths.keys()
            depths |= dict.fromkeys(frontier, depth)
        walk = api.Traverse(ref=f"n{start}", depth=3, direction=direction)
        found = {int(node.title[1:]): node.depth for node in walk.nodes}
        assert found == {n: depth for n, depth in depths.items() if 1 <= depth <= 3}
        for end in [start, *rng.sample(range(count), 5), *rng.sample(sorted(depths), 1)]:
            path = api.FindPath(from_ref=f"n{start}", to_ref=f"n{end}", direction=direction)
            steps = [int(node.title[1:]) for node in path.nodes]
            assert len(steps) == depths.get(end, -1) + 1
            assert all(m in neighbours[n] for n, m in pairwise(steps))
