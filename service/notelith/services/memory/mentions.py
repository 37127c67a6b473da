"""The words of a note in which a name can be mentioned.

Memory's own notes also hold keys, verbs and the pack's vocabulary. Those mention nobody, or
forgetting someone called Lane would erase every event.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from notelith.services.memory import layout

_FRONTMATTER = re.compile(r"\A\ufeff?---\r?\n(.*?)^---\r?$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_QUOTED_OR_LINK = re.compile(rf"({_QUOTED})|\[\[([^\[\]\n]+)\]\]")
# A relation, or a fact with its subject, as memory writes them.
_STATEMENT = re.compile(r"- (?:\w+ \[\[[^\[\]]+\]\](?: \{.*\})?|\[\w+\] .*\{subject=.*\})\s*")
_OWN_NOTE = re.compile(r"\.(?:event|derived|note|summary)$|~[0-9a-f]{16}(?:~id)?$")
_GENERATED_ID = re.compile(r"(?:e|m|note|amendment)-[0-9a-f]{12,20}(?:-\d+)?")
# Their values are times, or are chosen from the pack.
_CLOSED_FIELDS = frozenset(["type", "profile", "lane", "created", "locked", "category"])
_CLOSED_KEYS = frozenset(["kind", "slot", "relation", "action", "of_action"])
_CLOSED_ATTRIBUTES = re.compile(rf" (?:sub_kind|action|of_action|of|id)={_QUOTED}")


class Words(NamedTuple):
    """The pieces of a note's text in which to search for a name."""

    every: list[str]
    # Those of them that are a memory note's keywords.
    keywords: list[str]


def words_of(text: str) -> Words:
    """Extract the free text of an episode, companion, memory note, summary or ingested entity."""
    found = Words([], [])
    if frontmatter := _FRONTMATTER.match(text):
        text = text[frontmatter.end() :]
        for key, written in _FIELD.findall(frontmatter[1]):
            value = re.sub(_QUOTED, lambda quoted: _unquoted(quoted[0]), written).strip()
            if key not in _CLOSED_FIELDS and not _GENERATED_ID.fullmatch(value):
                found.every.append(value)
                found.keywords.extend([value] * (key == "keywords"))
    for _, language, _, body in layout.BLOCK.findall(text):
        found.every.extend(_in_json(body) if language.startswith("json") else [body])
    prose = []
    for line in layout.BLOCK.sub("", text).split("\n"):
        if _STATEMENT.fullmatch(line):
            found.every.extend(_in_statement(line))
        else:
            prose.append(line)
    found.every.append("\n".join(prose))
    return found


def _unquoted(quoted: str) -> str:
    with suppress(ValueError):
        return str(json.loads(quoted))
    return quoted


def _in_statement(line: str) -> Iterator[str]:
    for quoted, target in _QUOTED_OR_LINK.findall(_CLOSED_ATTRIBUTES.sub("", line)):
        if quoted:
            yield _unquoted(quoted)
        elif not _OWN_NOTE.search(target):
            yield target.removesuffix(".md").rpartition("/")[2]


def _in_json(body: str) -> Iterator[str]:
    try:
        # Each value, and whether the keys in it are the caller's own.
        pending = [(json.loads(body), False)]
    except (ValueError, RecursionError):
        pending = [(body, False)]
    while pending:
        value, is_free = pending.pop()
        if isinstance(value, list):
            pending += ((each, is_free) for each in value)
        elif isinstance(value, dict):
            yield from value if is_free else ()
            given = (key for key in value if is_free or key not in _CLOSED_KEYS)
            pending += ((value[key], is_free or key == "extra") for key in given)
        elif isinstance(value, str) and not _GENERATED_ID.fullmatch(value):
            yield value
