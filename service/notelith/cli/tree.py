"""A traversal as a tree in which every edge appears once."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from notelith.cli.wording import location, unresolved_cause
from notelith.v1 import graph_service_pb2 as api
from notelith.v1.note_pb2 import Node


class Glyphs(NamedTuple):
    branch: str
    last_branch: str
    trunk: str
    outwards: str
    inwards: str


class _Branch(NamedTuple):
    text: str
    # The note whose own branches hang under this one, if any do.
    child_id: str = ""


def glyphs() -> Glyphs:
    if (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf"):
        return Glyphs("├── ", "└── ", "│   ", "→", "←")
    return Glyphs("|-- ", "`-- ", "|   ", "->", "<-")


def caption(node: Node, home: str) -> str:
    return f"{node.title} ({location(node, home)})"


def tree_lines(walk: api.TraverseResponse, direction: int) -> Iterator[str]:
    marks = glyphs()
    home = walk.starts[0].source if walk.starts else ""
    branches = _branches(walk, direction, home, marks)

    def under(note_id: str, indent: str) -> Iterator[str]:
        for number, branch in enumerate(branches[note_id], 1):
            last = number == len(branches[note_id])
            yield f"{indent}{marks.last_branch if last else marks.branch}{branch.text}"
            if branch.child_id:
                yield from under(branch.child_id, indent + ("    " if last else marks.trunk))

    placed = {branch.child_id for each in branches.values() for branch in each}
    # Beside the starts, a note is a root when the edge that reached it was cut off.
    for node in (*walk.starts, *walk.nodes):
        if node.id not in placed:
            yield caption(node, home) + (f" at depth {node.depth}" if node.depth else "")
            yield from under(node.id, "")


def _branches(
    walk: api.TraverseResponse, direction: int, home: str, marks: Glyphs
) -> dict[str, list[_Branch]]:
    nodes = {node.id: node for node in (*walk.starts, *walk.nodes)}
    branches: dict[str, list[_Branch]] = defaultdict(list)
    placed = set()
    for edge in walk.edges:
        tail, head = nodes[edge.from_id], nodes[edge.to_id]
        near, far = (head, tail) if head.depth < tail.depth else (tail, head)
        reaches = far.depth > near.depth and far.id not in placed
        if reaches:
            placed.add(far.id)
        elif direction != api.DIRECTION_BOTH:
            near, far = (tail, head) if direction == api.DIRECTION_OUT else (head, tail)
        arrow = marks.outwards if near is tail else marks.inwards
        verb = f"{edge.type} (inferred)" if edge.inferred else edge.type
        text = f"{verb} {arrow} {caption(far, home)}"
        branches[near.id].append(_Branch(text, far.id) if reaches else _Branch(f"{text} *"))
    for link in walk.unresolved:
        text = f"{link.type} {marks.outwards} [[{link.target}]] ({unresolved_cause(link)})"
        branches[link.id].append(_Branch(text))
    return branches
