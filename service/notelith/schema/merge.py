"""Merging a manifest with what it borrows and what it extends."""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any

from notelith._native import snake
from notelith.schema import memory_sections
from notelith.schema.manifest import NAMED_BY, Manifest
from notelith.schema.pack import Pack

Entry = Mapping[str, Any]


def merge(manifest: Manifest, parent: Pack, borrowed: Mapping[str, list[Entry]]) -> Pack:
    """The manifest's own entries win, then the borrowed ones, then the parent's.

    A winning entry replaces the other whole. A root's `parent` is the pack of defaults.
    """
    own = manifest.body
    merged: dict[str, Any] = {**own, "extends": None}
    merged.pop("borrow_from", None)
    merged.setdefault("default_link_type", parent.default_verb)
    # It has no default, which would change the identity of every pack that does not set it.
    if "prefix_match" in parent.manifest:
        merged.setdefault("prefix_match", parent.manifest["prefix_match"])
    for section, key in NAMED_BY.items():
        entries = [*own.get(section, ()), *borrowed.get(section, ())]
        merged[section] = _overlay(entries, parent.section(section), key)
    memory_sections.merge_into(merged, parent.manifest)

    # A primitive is adjusted, not replaced: the five always keep their meaning.
    primitives = {each["name"]: each for each in parent.section("primitives")}
    merged["primitives"] = [primitives[each["name"]] | each for each in merged["primitives"]]

    links = own.get("frontmatter_links", [])
    replaced = set(map(_link_key, links))
    inherited = parent.section("frontmatter_links")
    merged["frontmatter_links"] = links + [e for e in inherited if _link_key(e) not in replaced]

    kinds = own.get("takes_kinds", [])
    if "extends" in own or "takes_kinds" not in own:
        kinds = parent.section("takes_kinds") + kinds
    merged["takes_kinds"] = list(dict.fromkeys(kinds))

    lineage = [parent.identity, *parent.lineage] if "extends" in own else []
    digest = sha256(json.dumps([merged, lineage]).encode()).hexdigest()[:16]
    identity = f"{own['name']}@{own['version']}+{digest}"
    return Pack(merged, identity, lineage)


def _link_key(rule: Entry) -> tuple[str, str]:
    return snake(rule["page_type"]), snake(rule["link_type"])


def _overlay(entries: Iterable[Entry], inherited: Sequence[Entry], key: str) -> list[Entry]:
    """New entries come first, so their prefixes and cues are tried first. An override stays put."""
    winners: dict[str, Entry] = {}
    for entry in entries:
        winners.setdefault(snake(entry[key]), entry)
    kept = [winners.pop(snake(entry[key]), entry) for entry in inherited]
    return [*winners.values(), *kept]
