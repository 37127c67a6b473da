"""A traversal as Mermaid or Graphviz source. No title or verb can become syntax in either."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from notelith.cli.output import printable
from notelith.v1.graph_service_pb2 import TraverseResponse

_CUT_OFF = "The walk was cut off by a limit."
# Mermaid reads Markdown, HTML, icons and maths even in a quoted label, finds the word `direction`
# anywhere on a line, and marks entities with a degree sign or a pilcrow while it parses.
_MERMAID_SYNTAX = re.compile(
    r"[!-+:-@\[-^`{-~°¶]|(?<![^\W_])[-._]|[-._](?![^\W_])|(?<=direction)\s|^\s"
)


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
    escaped = _MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", printable(text) or " ")
    return f'"{escaped}"'


def _dot_text(text: str) -> str:
    # Graphviz expands HTML entities in plain labels too.
    escaped = printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'
