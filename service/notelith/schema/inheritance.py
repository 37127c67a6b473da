"""Resolving a manifest's `extends` (parents) and `borrow_from` (lenders) into one pack."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason
from notelith.schema.bundled import base_pack, bundled_manifest, bundled_names, defaults
from notelith.schema.close_matches import closest
from notelith.schema.manifest import Manifest, read_manifest
from notelith.schema.merge import Entry, merge
from notelith.schema.nodes import describe, line_of
from notelith.schema.pack import Pack
from notelith.schema.version_ranges import is_in_range

LONGEST_CHAIN = 8

Installed = Callable[[str], Pack | None]


@dataclass(frozen=True, slots=True)
class Resolved:
    """A merged pack, with the manifest that it was made from."""

    pack: Pack
    manifest: Manifest
    # What `borrow_from` names and its lender lacks: (line, lender, name).
    not_lent: list[tuple[int, str, str]]


def resolve_files(
    files: Sequence[tuple[str, str]], installed: Installed = lambda name: None
) -> Resolved:
    """Load the first of these (file name, content). The others are what lay beside it."""
    manifests = [read_manifest(content, file) for file, content in files]
    return _Resolver(manifests, installed).resolve(manifests[0], [])


def resolve_bundled(name: str) -> Resolved | None:
    """Load a bundled pack with its parents, or return None if there is none of that name."""
    manifest = bundled_manifest(name)
    return _Resolver([], lambda name: None).resolve(manifest, []) if manifest else None


def no_such_pack(name: str, known: Sequence[str], origin: str = "") -> NotelithError:
    """Build the PACK_NOT_FOUND error. `origin` is the setting or file that named the pack."""
    meant = closest(name, known)
    hint = f"did you mean `{meant}`?" if meant else f"there are: {', '.join(known[:12])}"
    whose = f", which {origin} names" if origin else ""
    message = f"there is no pack {describe(name)}{whose}; {hint}"
    return NotelithError(Reason.PACK_NOT_FOUND, message, pack=name)


class _Resolver:
    def __init__(self, beside: Sequence[Manifest], installed: Installed) -> None:
        self._beside = beside
        self._installed = installed

    def resolve(self, manifest: Manifest, children: list[Manifest]) -> Resolved:
        borrowed: dict[str, list[Entry]] = {"page_types": [], "link_types": []}
        not_lent = []
        for loan in manifest.body.get("borrow_from", ()):
            lender = self._find(loan["pack"], manifest, loan.line, "lender")
            declared = lender.body if isinstance(lender, Manifest) else lender.manifest
            for key, section in (("types", "page_types"), ("link_types", "link_types")):
                offered = {snake(entry["name"]): entry for entry in declared.get(section, ())}
                for name in loan.get(key, ()):
                    if snake(name) in offered:
                        borrowed[section].append(offered[snake(name)])
                    else:
                        not_lent.append((line_of(loan, key), loan["pack"], name))
        parent = self._parent(manifest, children)
        for rule in manifest.body.get("frontmatter_links", ()):
            rule.setdefault("direction", _usual_direction(rule, parent))
        return Resolved(merge(manifest, parent, borrowed), manifest, not_lent)

    def _parent(self, manifest: Manifest, children: list[Manifest]) -> Pack:
        if "extends" not in manifest.body:
            return defaults()
        line, chain = line_of(manifest.body, "extends"), [*children, manifest]
        parent = self._find(manifest.body["extends"], manifest, line, "parent")
        names = " -> ".join(each.name for each in (*chain, parent))
        if any(parent is each for each in chain):
            raise manifest.refusal(line, f"`extends` forms a cycle: {names}")
        above = 1 if isinstance(parent, Manifest) else 1 + len(parent.lineage)
        if len(chain) + above > LONGEST_CHAIN:
            raise manifest.refusal(line, f"`extends` chains over {LONGEST_CHAIN} packs: {names}")
        pack = self.resolve(parent, chain).pack if isinstance(parent, Manifest) else parent
        if wanted := manifest.parent_range:
            try:
                fits = is_in_range(pack.version, wanted)
            except ValueError:
                cause = f"{describe(wanted)} is no range of versions, such as ^1.2 or 1.x"
                raise manifest.refusal(line, cause) from None
            if not fits:
                cause = (
                    f"it extends {pack.name} {wanted}, and that pack's version is {pack.version}"
                )
                raise manifest.refusal(line, cause)
        return pack

    def _find(self, name: str, asker: Manifest, line: int, role: str) -> Manifest | Pack:
        beside = next((each for each in self._beside if each.name == name), None)
        # A pack may take a bundled pack's name and extend it.
        if beside is asker:
            return bundled_manifest(name) or asker
        if found := beside or self._installed(name) or bundled_manifest(name):
            return found
        cause = f"the {role} `{name}` is not beside this file, in the store or bundled"
        meant = closest(name, [*(each.name for each in self._beside[1:]), *bundled_names()])
        raise asker.refusal(line, f"{cause}; did you mean `{meant}`?" if meant else cause)


def _usual_direction(rule: Mapping[str, Any], parent: Pack) -> str:
    """Return the direction for a frontmatter link rule that states none.

    gbrain keeps directions outside its manifests, so a rule that restates one keeps its way.
    """
    for known in (*parent.section("frontmatter_links"), *base_pack().section("frontmatter_links")):
        same = all(snake(known[key]) == snake(rule[key]) for key in ("page_type", "link_type"))
        if same and set(known["fields"]) & set(rule["fields"]):
            return str(known["direction"])
    return "out"
