"""Drawing a traversal as a text tree, a Mermaid flowchart or a Graphviz graph."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from notelith.cli.output import printable
from notelith.cli.query_values import to_text
from notelith.cli.text_output import location, unresolved_cause
from notelith.v1 import graph_service_pb2 as api
from notelith.v1.graph_service_pb2 import TraverseResponse
from notelith.v1.note_pb2 import Node

_CUT_OFF = "The walk was cut off by a limit."
# Mermaid reads Markdown, HTML, icons and maths even in a quoted label, finds the word `direction`
# anywhere on a line, and marks entities with a degree sign or a pilcrow while it parses.
_MERMAID_SYNTAX = re.compile(
    r"[!-+:-@\[-^`{-~°¶]|(?<![^\W_])[-._]|[-._](?![^\W_])|(?<=direction)\s|^\s"
)


class Glyphs(NamedTuple):
    """The characters that draw a tree's branches and arrows."""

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
    """Return Unicode glyphs if standard output can encode them, and ASCII ones otherwise."""
    if (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf"):
        return Glyphs("├── ", "└── ", "│   ", "→", "←")
    return Glyphs("|-- ", "`-- ", "|   ", "->", "<-")


def caption(node: Node, home: str) -> str:
    """Format a note as `title (path)`, with its source unless that is `home`, and its fields."""
    fields = "".join(f"  {name}: {to_text(own)}" for name, own in sorted(node.fields.items()))
    return f"{node.title} ({location(node, home)}){fields}"


def tree_lines(walk: api.TraverseResponse, direction: int) -> Iterator[str]:
    """Draw a traversal as a tree with each edge once. `*` marks a note expanded elsewhere."""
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


class _Box(NamedTuple):
    name: str
    label: str
    is_start: bool = False
    missing: bool = False


class _Arrow(NamedTuple):
    tail: str
    head: str
    label: str
    missing: bool = False


def mermaid(walk: TraverseResponse) -> Iterator[str]:
    """Yield the lines of a traversal as a Mermaid flowchart."""
    boxes, arrows = _shapes(walk)
    yield "flowchart LR"
    if walk.truncated:
        yield f"  %% {_CUT_OFF}"
    for box in boxes:
        yield f"  {box.name}[{mermaid_text(box.label)}]"
        if box.is_start or box.missing:
            style = "stroke-dasharray:4" if box.missing else "stroke-width:3px"
            yield f"  style {box.name} {style}"
    for arrow in arrows:
        line = "-.->" if arrow.missing else "-->"
        yield f"  {arrow.tail} {line}|{mermaid_text(arrow.label)}| {arrow.head}"


def dot(walk: TraverseResponse) -> Iterator[str]:
    """Yield the lines of a traversal as a Graphviz DOT graph."""
    boxes, arrows = _shapes(walk)
    yield "digraph notes {"
    if walk.truncated:
        yield f"  // {_CUT_OFF}"
    yield "  rankdir=LR;"
    yield "  node [shape=box];"
    for box in boxes:
        style = ", style=dashed" if box.missing else ", style=bold" if box.is_start else ""
        yield f"  {box.name} [label={_dot_text(box.label)}{style}];"
    for arrow in arrows:
        style = ", style=dashed" if arrow.missing else ""
        yield f"  {arrow.tail} -> {arrow.head} [label={_dot_text(arrow.label)}{style}];"
    yield "}"


def _shapes(walk: TraverseResponse) -> tuple[list[_Box], list[_Arrow]]:
    notes = {
        node.id: _Box(f"n{number}", node.title or node.path, is_start=number < len(walk.starts))
        for number, node in enumerate((*walk.starts, *walk.nodes))
    }
    arrows = [_Arrow(notes[e.from_id].name, notes[e.to_id].name, e.type) for e in walk.edges]
    missing: dict[str, _Box] = {}
    for link in walk.unresolved:
        box = missing.setdefault(link.target, _Box(f"u{len(missing)}", link.target, missing=True))
        arrows.append(_Arrow(notes[link.id].name, box.name, link.type, missing=True))
    return [*notes.values(), *missing.values()], list(dict.fromkeys(arrows))


def mermaid_text(text: str) -> str:
    """Quote and escape text as a Mermaid label."""
    escaped = _MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", printable(text) or " ")
    return f'"{escaped}"'


def _dot_text(text: str) -> str:
    # Graphviz expands HTML entities in plain labels too.
    escaped = printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'
