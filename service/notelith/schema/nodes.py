"""YAML as plain Python values that remember their lines."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from notelith import _native
from notelith.core.errors import NotelithError
from notelith.v1.parsed_note_pb2 import Entry, Value

Node: TypeAlias = "str | list[Node] | dict[str, Node] | None"


class Map(dict[str, Any]):
    """A YAML map, with the line on which it starts and the line of each key."""

    def __init__(self, line: int = 0) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


class Fault(Exception):
    """What is wrong at one line of a manifest or a schema. The catcher knows the file."""

    def __init__(self, line: int, cause: str, suggestion: str = "") -> None:
        self.line = line
        self.cause = f"{cause}; did you mean `{suggestion}`?" if suggestion else cause
        self.suggestion = suggestion
        super().__init__(self.cause)


def load(text: str) -> Node:
    """Parse YAML, with every scalar as text. Raises `Fault` if it is malformed."""
    try:
        return from_value(Value.FromString(_native.load_yaml(text)))
    except NotelithError as error:
        line = int(error.metadata.get("line", 0))
        cause = error.message.removeprefix(f"line {line}: ")
        if "\N{NO-BREAK SPACE}" in "".join(text.split("\n")[max(0, line - 2) : line]):
            cause += " (here or just above is a no-break space, which YAML takes for a letter)"
        raise Fault(line, f"cannot be read as YAML: {cause}") from None


def from_value(value: Value) -> Node:
    """Convert the parser's `Value` message to a node."""
    match value.WhichOneof("kind"):
        case "text":
            return value.text
        case "list":
            return [from_value(item) for item in value.list.values]
        case "map":
            return from_entries(value.map.entries, value.line)
    return None


def from_entries(entries: Iterable[Entry], line: int = 0) -> Map:
    """Convert the parser's entries to a map that starts at `line`."""
    result = Map(line)
    for entry in entries:
        result[entry.key] = from_value(entry.value)
        result.lines[entry.key] = entry.line
    return result


def line_of(node: object, key: str = "") -> int:
    """The line of a map's key, else of the map. Zero for what did not come from text."""
    return node.lines.get(key, node.line) if isinstance(node, Map) else 0


def describe(node: object) -> str:
    """A value as a message shows it: short, and on one line."""
    if isinstance(node, str):
        text = " ".join(node.split())
        return f"`{text}`" if len(text) <= 60 else f"`{text[:59]}…`"
    return "nothing" if node is None else "a list" if isinstance(node, list) else "a map"
