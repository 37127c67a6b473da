"""The sections of a manifest that describe memory, as they are read and merged."""

import re
from collections.abc import Mapping
from typing import Any

from notelith._native import snake
from notelith.schema.nodes import Fault, Node, describe
from notelith.schema.shapes import Shape, flag, list_of, matching, name, one_of, record, text

KEY = "memory"
SUPPLEMENTAL, EMAIL, RESERVED = GROUPS = ("supplemental", "email", "reserved")
EXTRACTORS = ("phrases", "email", "calendar", "markdown")
CANDIDATE_KEYS = ("entity", "kind", "subject", "slot", "value", "relation", "object")
# Changing one of these takes a new version of the pack.
CLOSED = ("entity_kinds", "relations", "slots")
LISTS = (*CLOSED, "lanes", "profiles", "phrases", "note_categories", "note_tags")
BLANK = re.compile(r"\{(name|words)\}")

_ROLES = {
    "object_kinds": ("event", "fact", "entity", "relation", "summary", "support"),
    "types": ("companion", "note"),
    "verbs": (
        *("derived_from", "names", "covers", "supersedes", "linked"),
        *("shared_entity", "consequence", "refinement", "joint_retrieval"),
    ),
    "parties": ("person", "address", "slot", "relation"),
    "email": (
        *("document", "sender", "recipient", "thread", "topic", "attachment", "label", "list"),
        *("reply", "forward"),
    ),
    "calendar": ("item", "when", "place", "location", "organizer", "attendee"),
    "document": ("kind", "link"),
}
# These are written into notes as they are.
_WORD = matching(r"[a-z][a-z0-9]{0,63}(_[a-z0-9]{1,64}){0,7}", "a name in snake_case")
_NAMES = list_of(name)


def _template(node: Node, key: str, line: int) -> str:
    words = name(node, key, line).split()
    blanks = [at for at, word in enumerate(words) if "{" in word]
    if len(words) < 2 or blanks not in ([0], [len(words) - 1]):
        raise Fault(line, f"{describe(node)} must be words with one blank, first or last")
    if not BLANK.fullmatch(words[blanks[0]]) or words[0] == "{words}":
        raise Fault(line, f"the blank in {describe(node)} must be {{name}}, or a last {{words}}")
    return " ".join(words)


def shapes(primitive: Shape) -> dict[str, Shape]:
    """Return the validator of each memory section of a manifest, by its key."""
    candidate = record(**dict.fromkeys(CANDIDATE_KEYS, text))
    return {
        "entity_kinds": list_of(record("name", name=_WORD, primitive=primitive)),
        "relations": list_of(
            record("name", name=_WORD, group=one_of(GROUPS), sub_kinds=list_of(_WORD))
        ),
        "slots": list_of(
            record(
                "name", name=_WORD, cardinality=one_of(("one", "many")), writable=flag, cues=_NAMES
            )
        ),
        "lanes": list_of(record("name", name=_WORD, speaker=name)),
        "profiles": list_of(record("name", name=_WORD, extractor=one_of(EXTRACTORS))),
        "phrases": list_of(
            record(
                *("name", "say", "gives"),
                name=name,
                say=list_of(_template, non_empty=True),
                gives=list_of(candidate, non_empty=True),
            )
        ),
        "note_categories": list_of(record("name", name=name, cues=_NAMES)),
        "note_tags": list_of(record("name", name=name, synonyms=_NAMES, cues=_NAMES)),
        KEY: record(
            *("folder", "default_profile", *_ROLES),
            folder=matching(r"[a-z][a-z0-9_-]{0,63}", "one folder's name in lower case"),
            default_profile=_WORD,
            **{key: record(*roles, **dict.fromkeys(roles, _WORD)) for key, roles in _ROLES.items()},
        ),
    }


def merge_into(merged: dict[str, Any], parent: Mapping[str, Any]) -> None:
    """Finish a merged manifest. Each entity kind is a type, and each relation is a verb."""
    if KEY in parent:
        merged.setdefault(KEY, parent[KEY])
    types, verbs = ({snake(e["name"]) for e in merged[key]} for key in ("page_types", "link_types"))
    merged["page_types"] += [
        {"name": kind["name"], "primitive": kind.get("primitive", "entity")}
        for kind in merged["entity_kinds"]
        if kind["name"] not in types
    ]
    merged["link_types"] += [
        {"name": each["name"]} for each in merged["relations"] if each["name"] not in verbs
    ]
    # A pack without memory stays one that gbrain can read.
    for key in LISTS:
        if not merged[key]:
            del merged[key]
