"""The sections of a manifest that describe memory, as they are read and merged."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason
from notelith.schema import templates
from notelith.schema.nodes import Fault, Node, describe
from notelith.schema.shapes import Shape, flag, list_of, matching, name, one_of, record, text

KEY = "memory"
SUPPLEMENTAL, EMAIL, RESERVED = GROUPS = ("supplemental", "email", "reserved")
EXTRACTORS = ("phrases", "email", "calendar", "markdown")
CANDIDATE_KEYS = ("entity", "kind", "subject", "slot", "value", "relation", "object")
# Changing one of these takes a new version of the pack.
CLOSED = ("entity_kinds", "relations", "slots")
LISTS = (*CLOSED, "lanes", "profiles", "phrases", "word_lists", "note_categories", "note_tags")
# The kinds of blank that need no word list.
BLANK_KINDS = (
    "name",
    "lower_name",
    "words",
    "email",
    "phone",
    "date",
    "number",
    "age",
    "money",
    "dose",
    "zone",
)
_LIST_NAME = re.compile(r"[{<](\w+)")
# These keys of a closed entry only guide how it is read.
_HINTS = ("cues", "twins")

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
    template = " ".join(name(node, key, line).split())
    try:
        templates.parse(template)
    except ValueError as error:
        raise Fault(line, f"{describe(node)} {error}") from None
    return template


def _count(node: Node, key: str, line: int) -> int:
    if str(node) not in ("0", "1", "2", "3"):
        raise Fault(line, f"`{key}` must be 0, 1, 2 or 3, not {describe(node)}")
    return int(str(node))


def vocabulary(entries: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """What a new version of the pack is needed to change, of a closed section's entries."""
    return [{key: each[key] for key in each if key not in _HINTS} for each in entries]


def shapes(primitive: Shape) -> dict[str, Shape]:
    """Return the validator of each memory section of a manifest, by its key."""
    given = dict.fromkeys((*CANDIDATE_KEYS, "sub_kind", "replaces"), text)
    candidate = record(**given, action=one_of(("end", "correct")))
    return {
        "entity_kinds": list_of(record("name", name=_WORD, primitive=primitive)),
        "relations": list_of(
            record("name", name=_WORD, group=one_of(GROUPS), sub_kinds=list_of(_WORD))
        ),
        "slots": list_of(
            record(
                "name",
                name=_WORD,
                cardinality=one_of(("one", "many")),
                writable=flag,
                cues=_NAMES,
                twins=list_of(_WORD),
            )
        ),
        "lanes": list_of(record("name", name=_WORD, speaker=name)),
        "profiles": list_of(record("name", name=_WORD, extractor=one_of(EXTRACTORS))),
        "phrases": list_of(
            record(
                *("name", "say", "gives"),
                name=name,
                say=list_of(_template, non_empty=True),
                # It may be empty in a phrase that another comes `after`.
                gives=list_of(candidate),
                tells=one_of(("state", "change", "history", "mention")),
                lists=flag,
                after=_NAMES,
                unless=_NAMES,
            )
        ),
        "word_lists": list_of(
            record(
                "name",
                name=_WORD,
                words=text,
                include=_NAMES,
                before=_count,
                after=_count,
                other_than=_NAMES,
            )
        ),
        "note_categories": list_of(record("name", name=name, cues=_NAMES, say=list_of(_template))),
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
    _check_word_lists(merged)
    # A pack without memory stays one that gbrain can read.
    for key in LISTS:
        if not merged[key]:
            del merged[key]


def _check_word_lists(merged: Mapping[str, Any]) -> None:
    """Refuse a reference to a word list that the pack lacks, which would match nothing."""
    known = {*BLANK_KINDS, *(each["name"] for each in merged["word_lists"])}
    for entry in (*merged["phrases"], *merged["word_lists"], *merged["note_categories"]):
        used = [name for key in ("unless", "include", "other_than") for name in entry.get(key, ())]
        for missing in {*used, *_LIST_NAME.findall(" ".join(entry.get("say", ())))} - known:
            message = f"`{entry['name']}` uses the word list `{missing}`, which the pack lacks"
            raise NotelithError(Reason.INVALID_PACK, message, pack=merged["name"])
