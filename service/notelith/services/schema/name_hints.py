"""Guessing from names: a type's singular, its primitive and what it aliases."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from inflection import singularize

from notelith._native import snake
from notelith.schema import nodes
from notelith.schema.pack import Pack

_FALLBACK_PRIMITIVE = "concept"
# As in `01 Projects`, `_templates` and `📚 Books`.
_DECORATION = re.compile(r"^[\W_]+|^\d{1,3}(?:\.\d+)?[ ._)-]+(?=[^\W\d])|[\W_]+$")
# Notion ends the name of an export, and of each folder in it, with an id.
_NOTION_ID = re.compile(r"[ -][0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[-._]?(?:[01]\d[-._]?[0-3]\d|W\d\d)(?!\d)")
_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{month}|{month[:3]}" for month in _MONTHS.split())
_NO_NAME = re.compile(rf"[\d_]*+(?:{_MONTH}|[a-z]|[a-z]+_?\d)?[\d_]*")


@cache
def known() -> Mapping[str, Any]:
    """The tables of `name_hints.yaml`, with reverse look-ups by name."""
    hints: Any = nodes.load(Path(__file__).with_name("name_hints.yaml").read_text(encoding="utf-8"))
    hints["primitive_of"] = {n: p for p, each in hints["primitives"].items() for n in each["names"]}
    hints["alias_of"] = {name: type for type, names in hints["aliases"].items() for name in names}
    return dict(hints)


def plain(name: str) -> str:
    """Convert a name to snake case, without sorting prefixes or decoration such as emoji."""
    bare = _DECORATION.sub("", _DECORATION.sub("", _NOTION_ID.sub("", name)))
    return re.sub(r"[\W_]+", "_", snake(bare)).strip("_")[:60]


@lru_cache(maxsize=4096)
def singular(name: str) -> str:
    """The plain form of a name, with its last word made singular."""
    *first, last = plain(name).split("_")
    if last not in known()["primitive_of"] and last.isascii():
        last = known()["singulars"].get(last) or singularize(last) or last
    return "_".join([*first, last])


def is_number(name: str) -> bool:
    """Whether the name is a year, month, initial or number, which says nothing of a type."""
    return bool(_NO_NAME.fullmatch(plain(name))) and singular(name) not in known()["primitive_of"]


def is_container(name: str) -> bool:
    """Whether a folder of this name only groups notes, and so suggests no type."""
    return singular(name) in known()["containers"] or is_number(name)


def is_known(name: str, pack: Pack) -> bool:
    """Whether the hints or the pack know the name as a type."""
    one = singular(name)
    is_listed = one.rpartition("_")[2] in known()["primitive_of"] or one in known()["alias_of"]
    return is_listed or one in pack.types


def is_kind(name: str, pack: Pack) -> bool:
    """Whether a folder of this name probably holds one kind of note."""
    return not is_container(name) and (singular(name) != plain(name) or is_known(name, pack))


def is_dated(path: str) -> bool:
    """Whether the file's name contains a date or an ISO week."""
    return bool(_DATE.search(path.rpartition("/")[2]))


def aliases(name: str, pack: Pack) -> list[str]:
    """The pack's type that a new type of this name is a kind of, as a list of at most one."""
    like = known()["alias_of"].get(name.rpartition("_")[2]) or known()["alias_of"].get(name)
    return [like] if like in pack.types and like != name else []


def primitive(name: str, shares: Mapping[str, float], dated: float, pack: Pack) -> tuple[str, str]:
    """Guess a type's primitive, and give the reason.

    `shares` is the fraction of its notes with each key, category and verb, and `dated` the fraction
    with a date in the file name.
    """
    one, scores, reasons = singular(name), Counter[str](), dict[str, list[str]]()

    def add(primitive: str, score: float, reason: str) -> None:
        scores[primitive] += round(100 * score)
        reasons.setdefault(primitive, []).append(reason)

    for like in aliases(one, pack):
        add(pack.types[like].primitive, 3, f"it is a kind of {like}")
    table = known()["primitive_of"]
    if by_name := table.get(one) or table.get(one.rpartition("_")[2]):
        add(by_name, 3, "its name")
    if dated >= 0.5:
        add("temporal", 2 * dated, "dates in its files' names")
    for each, hints in known()["primitives"].items():
        for trait in hints["traits"]:
            if shares.get(trait, 0) >= 0.3:
                add(each, shares[trait], f"`{trait}`")
    if not scores:
        return _FALLBACK_PRIMITIVE, "nothing suggests another"
    best = scores.most_common(1)[0][0]
    return best, ", ".join(reasons[best][:4])


def kind_with(traits: set[str]) -> str:
    """The known kind of note that shares the most of these traits, or an empty string."""
    fits = {kind: len(traits.intersection(own)) for kind, own in known()["kinds"].items()}
    best = max(fits, key=lambda kind: fits[kind])
    return str(best) if fits[best] else ""
