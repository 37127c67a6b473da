"""Validators for single YAML values, which combine into a validator for a whole document."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from notelith.core import limits
from notelith.schema.close_matches import closest
from notelith.schema.nodes import Fault, Map, Node, describe, line_of

# Takes the value, the key that holds it and that key's line. Raises `Fault`.
Shape: TypeAlias = Callable[[Node, str, int], Any]

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def text(node: Node, key: str, line: int) -> str:
    """Accept any string."""
    if not isinstance(node, str):
        raise Fault(line, f"`{key}` must be text, not {describe(node)}")
    return node


def name(node: Node, key: str, line: int) -> str:
    """Accept 1 to 200 printable characters, and trim them."""
    value = text(node, key, line).strip()
    if not value or len(value) > 200 or not value.isprintable():
        raise Fault(line, f"`{key}` must be 1 to 200 characters on one line")
    return value


def flag(node: Node, key: str, line: int) -> bool:
    """Accept a boolean, in any of the spellings in `BOOLEANS`."""
    if not isinstance(node, str) or node.lower() not in BOOLEANS:
        raise Fault(line, f"`{key}` must be true or false, not {describe(node)}")
    return BOOLEANS[node.lower()]


def fraction(node: Node, key: str, line: int) -> float:
    """Accept a number from 0 to 1."""
    try:
        value = float(text(node, key, line))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise Fault(line, f"`{key}` must be a number from 0 to 1, not {describe(node)}")
    return value


def anything(node: Node, key: str, line: int) -> Node:
    """Accept any value, unchanged."""
    return node


def matching(pattern: str, meaning: str) -> Shape:
    """Make a validator for text that matches a regex. `meaning` describes it in the error."""

    def read(node: Node, key: str, line: int) -> str:
        if not isinstance(node, str) or not re.fullmatch(pattern, node):
            raise Fault(line, f"`{key}` must be {meaning}, not {describe(node)}")
        return node

    return read


def one_of(choices: Iterable[str]) -> Shape:
    """Make a validator for one of these words, which suggests the closest on an error."""
    allowed = tuple(choices)

    def read(node: Node, key: str, line: int) -> str:
        if (value := text(node, key, line)) not in allowed:
            cause = f"`{key}` must be {listed(allowed)}, not {describe(value)}"
            raise Fault(line, cause, closest(value, allowed))
        return value

    return read


def list_of(item: Shape, *, non_empty: bool = False) -> Shape:
    """Make a validator for a list of `item`. A single string counts as a list of one."""

    def read(node: Node, key: str, line: int) -> list[Any]:
        items: Node = [node] if isinstance(node, str) else node
        if not isinstance(items, list):
            raise Fault(line, f"`{key}` must be a list, not {describe(node)}")
        if non_empty and not items:
            raise Fault(line, f"`{key}` must not be empty")
        if len(items) > (most := limits.ALL["pack_list_items"]):
            raise Fault(line, f"`{key}` has {len(items):,} items, over the limit of {most:,}")
        return [item(each, key, line_of(each) or line) for each in items]

    return read


def record(*required: str, **shapes: Shape) -> Shape:
    """Make a validator for a map with only these keys, in this order. A null counts as absent."""

    def read(node: Node, key: str, line: int) -> Map:
        if not isinstance(node, dict):
            raise Fault(line, f"expected a map for `{key}`, not {describe(node)}")
        for found in node:
            if found not in shapes:
                cause = f"unknown key {describe(found)} in `{key}`"
                raise Fault(line_of(node, found), cause, closest(found, shapes))
        result = Map(line_of(node) or line)
        for known, shape in shapes.items():
            if node.get(known) is not None:
                result.lines[known] = line_of(node, known)
                result[known] = shape(node[known], known, result.lines[known])
            elif known in required:
                raise Fault(line_of(node, known) or line, f"`{key}` needs `{known}`")
        return result

    return read


def listed(choices: Iterable[str], most: int = 12) -> str:
    """Join choices for a message, as "a, b or c", and count those past `most`."""
    *first, last = choices
    if len(first) >= most:
        return f"{', '.join(first[:most])} or {len(first) + 1 - most} more"
    return f"{', '.join(first)} or {last}" if first else last
