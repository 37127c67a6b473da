"""A pack's vocabulary for memory. Every list that is offered or accepted is computed here."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from notelith import _native
from notelith.schema.memory_sections import KEY, SUPPLEMENTAL
from notelith.schema.pack import Pack
from notelith.v1.note_pb2 import TYPE_MATCH_SUBTYPES


class Ontology:
    """The entity kinds, slots, relations, lanes and profiles of a pack, indexed for look-up."""

    def __init__(self, pack: Pack) -> None:
        def by_name(section: str) -> dict[str, Mapping[str, Any]]:
            return {each["name"]: each for each in pack.section(section)}

        self.pack = pack
        own = pack.manifest[KEY]
        self.folder: str = own["folder"]
        self.default_profile: str = own["default_profile"]
        # Each of these gives the pack's name for a role.
        self.kinds: Mapping[str, str] = own["object_kinds"]
        self.verbs: Mapping[str, str] = own["verbs"]
        self.parties: Mapping[str, str] = own["parties"]
        self.email: Mapping[str, str] = own["email"]
        self.calendar: Mapping[str, str] = own["calendar"]
        self.document: Mapping[str, str] = own["document"]
        self.companion_type: str = own["types"]["companion"]
        self.note_type: str = own["types"]["note"]

        self.entity_kinds = {name: rank for rank, name in enumerate(by_name("entity_kinds"))}
        self.slots = by_name("slots")
        self.writable = {name: None for name, s in self.slots.items() if s.get("writable", True)}
        self.relations = by_name("relations")
        self.groups = {name: r.get("group", SUPPLEMENTAL) for name, r in self.relations.items()}
        self.remaps = {
            other: name for name, r in self.relations.items() for other in r.get("sub_kinds", ())
        }
        self.speakers = {name: e.get("speaker", "") for name, e in by_name("lanes").items()}
        self.extractors = {name: e.get("extractor", "") for name, e in by_name("profiles").items()}
        self.categories = by_name("note_categories")
        self.tags = by_name("note_tags")

        self.own_types = {self.kinds["event"], self.kinds["summary"], *own["types"].values()}
        self.extractable = [name for name, type in pack.types.items() if type.extractable]
        named = [*self.entity_kinds, *(each["type"] for each in pack.section("enrichable_types"))]
        self.enrichable = {
            each: None for type in named for each in self._with_subtypes(_native.snake(type))
        }
        self.native = _native.FactRules(
            [(name, self.is_singular(name)) for name in self.writable],
            list(self.relations),
            [(twin, name) for name, slot in self.slots.items() for twin in slot.get("twins", ())],
            self.companion_type,
            self.profile_for("markdown"),
            (self.kinds["fact"], self.kinds["relation"], self.kinds["support"]),
        )

    def _with_subtypes(self, type: str) -> list[str]:
        def aliases(other: str) -> bool:
            own = self.pack.types.get(other)
            return own is not None and type in map(_native.snake, own.aliases)

        return [type, *filter(aliases, self.pack.closure(type, TYPE_MATCH_SUBTYPES))]

    def is_singular(self, slot: str) -> bool:
        """Whether a slot holds one value at a time."""
        return self.slots[slot].get("cardinality") == "one"

    def profile_for(self, extractor: str) -> str:
        """Return the first profile that uses this extractor, or else the default profile."""
        reading = (name for name, own in self.extractors.items() if own == extractor)
        return next(reading, self.default_profile)

    @property
    def accepted_relations(self) -> list[str]:
        """The relations that may be extracted from text."""
        return [name for name, group in self.groups.items() if group == SUPPLEMENTAL]

    @property
    def offered_relations(self) -> list[str]:
        """The accepted relations, and the sub-kinds that are mapped to them."""
        accepted = self.accepted_relations
        return accepted + [other for other, name in self.remaps.items() if name in accepted]


@lru_cache(maxsize=256)
def ontology_of(pack: Pack) -> Ontology | None:
    """Return a pack's ontology, or None if it has no `memory` section."""
    return Ontology(pack) if KEY in pack.manifest else None
