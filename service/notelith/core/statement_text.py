"""The text of a statement: how a name is written in one, and where an error lies in it."""

import re
from typing import NamedTuple

from notelith.core.errors import NotelithError

# The properties that every node has, whatever its fields.
BUILT_IN_PROPERTIES = (
    *("id", "source", "path", "folder", "title", "type", "permalink", "lane", "tags", "aliases"),
    *("created", "updated", "observations", "tasks", "frontmatter"),
)

_PLAIN_NAME = re.compile(r"[^\W\d]\w*")


class Split(NamedTuple):
    """One line of a statement, cut in two at the place of an error."""

    before: str
    after: str


def written(name: str) -> str:
    """A label, verb or field as a statement must give it: in backticks, unless it is one word."""
    if name.isidentifier() and _PLAIN_NAME.fullmatch(name):
        return name
    return f"`{name.replace('`', '``')}`"


def split_at(error: NotelithError, statement: str) -> Split | None:
    """The line of `statement` that an error points at. None if the error has no place."""
    line, column = (int(error.metadata.get(key, 0)) for key in ("line", "column"))
    lines = statement.split("\n")
    if not column or not 0 < line <= len(lines):
        return None
    text = lines[line - 1].removesuffix("\r")
    return Split(text[: column - 1], text[column - 1 :])
