"""A source's notes as detection sees them: a path, a type and traits."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from notelith._native import snake
from notelith.engine.view import View, remember_pack, rules_under
from notelith.schema.catalog import Catalog
from notelith.schema.pack import TRAITS, Pack
from notelith.services.schema import name_hints
from notelith.store.tables import Source

T = TypeVar("T")

_AT_ONCE = 5_000
_PROFILED = 300
_NOUNS = {"keys": "key", "categories": "category", "verbs": "verb", "tags": "tag"}

# A sign identifies a type: a set of traits, all of which a note must have.
Sign = tuple[str, ...]


class Seen(NamedTuple):
    """One surveyed note: its path, type and traits, and whether it declares that type itself."""

    id: int
    path: str
    # In snake form.
    type: str
    declared: bool
    # As `Graph.survey` gives them.
    packed: str
    # The type as written, and then those that it lists. Empty if it lists none.
    listed: tuple[str, ...] = ()

    def types(self, catalog: Catalog) -> list[str]:
        """Its types in snake form: its one type, or each of those that it lists."""
        if not self.listed:
            return [self.type]
        return [*dict.fromkeys(map(snake, catalog.types_of(self.listed[0], self.listed[1:])))]

    @property
    def traits(self) -> list[str]:
        """Its keys, values, categories, verbs and tags, each after a letter that says which."""
        return [each for each in self.packed.split("\n") if each]

    @property
    def shape(self) -> list[str]:
        """Its keys, categories and verbs, but for those that any note may have."""
        return _shaping(self.traits)

    def has(self, sign: Sign) -> bool:
        """Whether the note has every trait of the sign."""
        return all(map(self.packed.__contains__, _as_lines(sign)))


@lru_cache(maxsize=1024)
def _as_lines(sign: Sign) -> list[str]:
    return [f"\n{trait}\n" for trait in sign]


def _shaping(traits: Iterable[str]) -> list[str]:
    common = name_hints.known()["common_keys"]
    return [t for t in traits if t[0] in "cr" or (t[0] == "k" and t[1:] not in common)]


def survey(view: View, source: Source, pack: Pack, ids: Sequence[int] | None = None) -> list[Seen]:
    """Read the notes' types and traits under a pack, whether or not that pack is applied."""
    rules = rules_under(remember_pack(pack), source)
    ids, found, names = view.ids(source.name) if ids is None else ids, [], dict[str, str]()
    for at in range(0, len(ids), _AT_ONCE):
        some = ids[at : at + _AT_ONCE]
        lists = dict(view.graph.listed_types(some))
        for id, (path, type, declared, traits) in zip(
            some, view.graph.survey(rules, some), strict=True
        ):
            name = names.get(type) or names.setdefault(type, snake(type))
            listed = (type, *lists[id]) if id in lists else ()
            found.append(Seen(id, path, name, declared, traits, listed))
    return found


def sample(items: Sequence[T], most: int) -> Sequence[T]:
    """A random sample of at most `most` items, which is the same on every run."""
    return items if len(items) <= most else random.Random(0).sample(items, most)


def shares(notes: Sequence[Seen]) -> dict[str, float]:
    """The fraction of the notes that have each key, category and verb, the commonest first."""
    some = sample(notes, _PROFILED)
    # Traits are sorted, so the many values come last.
    counts = Counter("".join([note.packed.partition("\nv")[0] for note in some]).split("\n"))
    traits = sorted(_shaping(filter(None, counts)), key=lambda trait: (-counts[trait], trait))
    return {trait: counts[trait] / len(some) for trait in traits}


def profile(notes: Sequence[Seen]) -> frozenset[str]:
    """The keys, categories and verbs that at least half of the notes have."""
    return frozenset(trait for trait, share in shares(notes).items() if share >= 0.5)


def guess_primitive(name: str, notes: Sequence[Seen], pack: Pack) -> tuple[str, str]:
    """Guess a type's primitive from its name and notes, and give the reason."""
    some = sample(notes, _PROFILED)
    dated = sum(name_hints.is_dated(note.path) for note in some) / max(len(some), 1)
    named = {snake(trait[1:]): share for trait, share in reversed(shares(notes).items())}
    return name_hints.primitive(name, named, dated, pack)


def condition(sign: Iterable[str]) -> dict[str, Any]:
    """Convert a sign to an entry of a type's `when` list."""
    found: dict[str, Any] = {}
    for trait in sign:
        if trait[0] in TRAITS:
            found.setdefault(TRAITS[trait[0]], []).append(trait[1:])
        else:
            key, _, value = trait[1:].partition("=")
            found.setdefault("values", {})[key] = value
    return found


def in_words(condition: Mapping[str, Any]) -> str:
    """Describe a `when` condition in English."""
    parts = [
        f"the {noun} `{name}`" for key, noun in _NOUNS.items() for name in condition.get(key, ())
    ]
    parts += [f"`{key}: {value}`" for key, value in condition.get("values", {}).items()]
    return " and ".join(parts)
