"""A pack with its parents merged in: what the rest of Notelith consults."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

from notelith import _native
from notelith._native import snake
from notelith.schema.picoschema import MODE_NAMES, Field, Mode, read_fields
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT, TYPE_MATCH_SUBTYPES, TypeMatch

ANY_PAGE_TYPE = "*"
# The note format's own two types, which need no pack. A reference to `Note` takes any note.
DEFAULT_TYPE = "note"
SCHEMA_TYPE = "schema"
# The lists of a `when`, by the letter of their traits.
TRAITS = {"k": "keys", "c": "categories", "r": "verbs", "t": "tags"}


class FieldLink(NamedTuple):
    """A rule that gives a verb to the links under a frontmatter key."""

    # None for notes of any type.
    page_type: str | None
    key: str
    verb: str
    inbound: bool


class Inference(NamedTuple):
    """A rule that gives a verb to a plain link. None puts no condition."""

    verb: str
    regex: str | None
    page_type: str | None
    target_type: str | None


@dataclass(frozen=True, slots=True)
class PageType:
    """A type, with what it leaves unset taken from its primitive."""

    name: str
    primitive: str
    description: str
    path_prefixes: tuple[str, ...]
    aliases: tuple[str, ...]
    extractable: bool
    expert_routing: bool
    link_types: tuple[str, ...]
    fields: tuple[Field, ...]
    frontmatter: tuple[Field, ...]
    # None leaves it to the source.
    mode: Mode | None
    rubric: str


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A named list of values. A closed one allows no others."""

    name: str
    values: tuple[str, ...]
    closed: bool
    # `tags`, `categories` or `link_types`. Empty for one that only fields name.
    applies_to: str
    # In snake form. Empty means every type.
    page_types: tuple[str, ...]


class Pack:
    """A merged, immutable pack. `manifest` has the form of a manifest that extends nothing."""

    def __init__(self, manifest: Mapping[str, Any], identity: str, lineage: list[str]) -> None:
        self.manifest = manifest
        self.name: str = manifest["name"]
        self.version: str = manifest["version"]
        # `name@version+hash`, where the hash covers every pack that went into this one.
        self.identity = identity
        # The identities of the packs that it extends, nearest first.
        self.lineage = lineage

    def __repr__(self) -> str:
        return f"Pack({self.identity})"

    def to_json(self) -> str:
        """Serialise the pack as the store keeps it."""
        return self._json

    @cached_property
    def _json(self) -> str:
        kept = {"identity": self.identity, "lineage": self.lineage, "manifest": self.manifest}
        return json.dumps(kept, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote."""
        kept = json.loads(text)
        return cls(kept["manifest"], kept["identity"], kept["lineage"])

    def section(self, key: str) -> list[Any]:
        """Return a copy of one of the manifest's lists, or an empty list if it is absent."""
        return list(self.manifest.get(key, ()))

    def closure(self, type: str, match: TypeMatch.ValueType) -> list[str]:
        """The types that a filter for `type` matches, in snake form and with itself first."""
        name = snake(type)
        if match == TYPE_MATCH_EXACT:
            return [name]
        found = self._closures.get(name, [name])
        if match == TYPE_MATCH_SUBTYPES:
            found = found + self._aliased_by.get(name, [])
        return list(dict.fromkeys(found))

    def inverse_of(self, name: str) -> list[str]:
        """The verbs whose inverse name this is."""
        return list(self._inverses.get(snake(name), ()))

    def declares(self, type: str) -> bool:
        """Whether the pack has this type, or has it as an alias."""
        name = snake(type)
        return name in self._closures or name in self._aliased_by

    def rules(
        self,
        source: str,
        date_order: int = 0,
        link_order: int = 0,
        dialect: int = 0,
        page_naming: tuple[str, str, bool] | None = None,
    ) -> _native.Rules:
        """Compile the kernel's rules for deriving a source's notes under this pack."""
        return _native.Rules(
            source,
            date_order=date_order,
            link_order=link_order,
            dialect=dialect,
            page_naming=page_naming,
            reserved_types=[SCHEMA_TYPE, *self._memory_types()],
            default_verb=self.default_verb,
            prefixes=self.prefixes,
            field_links=list(self._field_links()),
            inferences=list(self._inferences()),
            signs=[
                (traits_of(condition), type["name"])
                for type in self.section("page_types")
                for condition in type.get("when", ())
            ],
        )

    @property
    def default_verb(self) -> str:
        """The verb of a link that states none."""
        return str(self.manifest["default_link_type"])

    @cached_property
    def prefixes(self) -> list[tuple[str, str]]:
        """Each path prefix with its type's name, in the order in which they are tried.

        Under `prefix_match: longest`, a prefix comes before any that it narrows.
        """
        ordered: list[tuple[str, str]] = []
        longest = self.manifest.get("prefix_match") == "longest"
        for type in self.section("page_types"):
            for prefix in type.get("path_prefixes", ()):
                rivals = enumerate(ordered if longest else ())
                wider = (at for at, (other, _) in rivals if narrows(prefix, other))
                ordered.insert(next(wider, len(ordered)), (prefix, type["name"]))
        return ordered

    @cached_property
    def types(self) -> Mapping[str, PageType]:
        """The types by snake-case name, in the manifest's order."""
        primitives = {each["name"]: each for each in self.section("primitives")}
        enriched = {
            snake(each["type"]): each.get("rubric") for each in self.section("enrichable_types")
        }
        types = {}
        for own in self.section("page_types"):
            name, primitive = snake(own["name"]), primitives[own["primitive"]]
            both = primitive | own
            rubrics = own.get("rubric"), enriched.get(name) or "", primitive.get("rubric")
            types[name] = PageType(
                name=own["name"],
                primitive=own["primitive"],
                description=own.get("description", ""),
                path_prefixes=tuple(own.get("path_prefixes", ())),
                aliases=tuple(own.get("aliases", ())),
                extractable=both.get("extractable", False) is not False,
                expert_routing=both.get("expert_routing", False),
                link_types=tuple(both.get("link_types", ())),
                fields=_inherit(primitive, own, "fields"),
                frontmatter=_inherit(primitive, own, "frontmatter"),
                mode=MODE_NAMES.get(both.get("validation")),
                rubric=next((each for each in rubrics if each in self.rubrics), ""),
            )
        return types

    @cached_property
    def rubrics(self) -> Mapping[str, list[Mapping[str, Any]]]:
        """The checks of each rubric, by its name."""
        return {each["name"]: each["checks"] for each in self.section("rubrics")}

    @cached_property
    def vocabularies(self) -> Mapping[str, Vocabulary]:
        """The vocabularies by snake-case name."""
        return {
            snake(each["name"]): Vocabulary(
                each["name"],
                tuple(each["values"]),
                each.get("closed", True),
                each.get("applies_to", ""),
                tuple(map(snake, each.get("page_types", ()))),
            )
            for each in self.section("vocabularies")
        }

    @cached_property
    def _aliased_by(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for type in self.section("page_types"):
            for alias in type.get("aliases", ()):
                found.setdefault(snake(alias), []).append(snake(type["name"]))
        return found

    @cached_property
    def _closures(self) -> dict[str, list[str]]:
        closures = {}
        for type in self.section("page_types"):
            name, aliases = snake(type["name"]), [*map(snake, type.get("aliases", ()))]
            peers = [peer for alias in aliases for peer in self._aliased_by[alias]]
            closures[name] = [name, *aliases, *peers]
        return closures

    @cached_property
    def _inverses(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for verb in self.section("link_types"):
            if "inverse" in verb:
                found.setdefault(snake(verb["inverse"]), []).append(verb["name"])
        return found

    def _memory_types(self) -> list[str]:
        """The types of the notes that only the memory calls write."""
        if not (memory := self.manifest.get("memory")):
            return []
        kinds = memory["object_kinds"]
        return [kinds["event"], kinds["summary"], *memory["types"].values()]

    def _kinds_of(self, type: str) -> list[str]:
        """A rule about a type also holds for the types that alias it."""
        return [snake(type), *self._aliased_by.get(snake(type), ())]

    def _field_links(self) -> Iterator[FieldLink]:
        """A type's own rules, then those of the types that it aliases, then those for any."""
        rules = [
            (rule["page_type"], (key, rule["link_type"], rule.get("direction") == "in"))
            for rule in self.section("frontmatter_links")
            for key in rule["fields"]
        ]
        yield from (FieldLink(snake(type), *rest) for type, rest in rules if type != ANY_PAGE_TYPE)
        yield from (
            FieldLink(kind, *rest) for type, rest in rules for kind in self._kinds_of(type)[1:]
        )
        yield from (FieldLink(None, *rest) for type, rest in rules if type == ANY_PAGE_TYPE)

    def _inferences(self) -> Iterator[Inference]:
        for verb in self.section("link_types"):
            if not can_be_inferred(verb):
                continue
            inference = verb["inference"]
            pages, targets = (
                [kind for type in inference.get(key, ()) for kind in self._kinds_of(type)]
                for key in ("page_type", "target_type")
            )
            for page, target in product(pages or [""], targets or [""]):
                yield Inference(verb["name"], inference.get("regex"), page or None, target or None)


def narrows(prefix: str, other: str) -> bool:
    """Whether a prefix is longer than another, which matches every path that it does."""
    inner, outer = (f"/{each.lower().lstrip('/')}" for each in (prefix, other))
    return outer in inner and outer != inner


def traits_of(condition: Mapping[str, Any]) -> list[tuple[str, str, str | None]]:
    """An entry of a type's `when`, as the kernel's (letter, name, value)."""
    found: list[tuple[str, str, str | None]] = [
        (letter, name, None) for letter, key in TRAITS.items() for name in condition.get(key, ())
    ]
    return found + [("v", key, value) for key, value in condition.get("values", {}).items()]


def can_be_inferred(verb: Mapping[str, Any]) -> bool:
    """Whether a verb's inference rule has a regex or a target type.

    A page type alone would label every link on the page.
    """
    inference = verb.get("inference", {})
    return bool(inference.get("regex") or inference.get("target_type"))


def _inherit(primitive: Mapping[str, Any], own: Mapping[str, Any], key: str) -> tuple[Field, ...]:
    fields = (*read_fields(primitive.get(key, {})), *read_fields(own.get(key, {})))
    return tuple({field.name: field for field in fields}.values())
