"""Statistics of the fields that a set of notes uses, for schema inference and drift."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from notelith._native import snake
from notelith.schema.fields import SCALAR_TESTS, TargetType, is_own, stored_target_type
from notelith.schema.picoschema import FieldKind
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.parsed_note_pb2 import LINK_FORM_FRONTMATTER, ParsedNote, Value

Place: TypeAlias = api.FieldPlace.ValueType

# What every note may say about itself, which is no part of one type's shape.
_COMMON_KEYS = frozenset(
    "title type permalink slug tags aliases alias created modified updated id lane locked "  # noqa: SIM905
    "schema settings".split()
)
_MOST_VALUES_KEPT = 200


@dataclass(slots=True)
class Use:
    """How the notes use one field."""

    notes: int = 0
    # How many of those notes give it more than once.
    repeats: int = 0
    # The first distinct values, or for a relation the types of its targets.
    values: Counter[str] = field(default_factory=Counter)
    overflowed: bool = False
    # The scalar types that every value so far fits.
    kinds: list[FieldKind] = field(default_factory=lambda: list(SCALAR_TESTS))
    # Some frontmatter value is a map, or a list of more than text.
    nested: bool = False

    def add(self, values: list[str]) -> None:
        """Count one note's values for the field."""
        self.notes += 1
        self.repeats += len(values) > 1
        for value in values:
            if value in self.values:
                self.values[value] += 1
                continue
            self.kinds = [kind for kind in self.kinds if SCALAR_TESTS[kind](value)]
            if len(self.values) < _MOST_VALUES_KEPT:
                self.values[value] = 1
            else:
                self.overflowed = True


class Usage:
    """How a set of notes uses categories, verbs and frontmatter keys."""

    def __init__(self, default_verb: str) -> None:
        self._default_verb = default_verb
        self.notes = 0
        self.uses: dict[tuple[Place, str], Use] = {}
        # Frontmatter keys that hold links, which are counted as relations too.
        self.link_keys: set[str] = set()

    def add(self, note: ParsedNote, target_type: TargetType = stored_target_type) -> None:
        """Count the fields of one note."""
        self.notes += 1
        found: dict[tuple[Place, str], list[str]] = {}
        for each in note.observations:
            if each.category and not each.subject:
                found.setdefault((api.FIELD_PLACE_OBSERVATION, each.category), []).append(
                    each.value
                )
        seen = set()
        for link in note.relations:
            if link.form == LINK_FORM_FRONTMATTER:
                self.link_keys.add(link.type)
            stated = is_own(link) and not link.inferred and link.type != self._default_verb
            if stated and (edge := (link.type, link.target.casefold())) not in seen:
                seen.add(edge)
                types = found.setdefault((api.FIELD_PLACE_RELATION, link.type), [])
                types.append(snake(target_type(link)))
        for key, values in found.items():
            self._use(*key).add(values)
        for entry in note.frontmatter:
            if entry.value.WhichOneof("kind"):
                items: Iterable[Value] = [entry.value]
                if entry.value.HasField("list"):
                    items = entry.value.list.values
                use = self._use(api.FIELD_PLACE_FRONTMATTER, entry.key)
                use.add([item.text.strip() for item in items if item.HasField("text")])
                use.nested |= any(item.WhichOneof("kind") in ("map", "list") for item in items)

    def candidates(self) -> Iterator[tuple[Place, str, Use]]:
        """What a schema could declare, the commonest first."""
        ranked = sorted(self.uses.items(), key=lambda item: (-item[1].notes, item[0]))
        for (place, name), use in ranked:
            is_key = place == api.FIELD_PLACE_FRONTMATTER
            if not (name in _COMMON_KEYS and (is_key or name in self.link_keys)) and not (
                is_key and name in self.link_keys
            ):
                yield place, name, use

    def describe(self, place: Place, name: str) -> api.FieldUse:
        """Return a field's statistics as the API's message, with up to five sample values."""
        use = self.uses.get((place, name), Use())
        return api.FieldUse(
            name=name,
            place=place,
            note_count=use.notes,
            share=use.notes / self.notes if self.notes else 0,
            samples=[value[:200] for value, _ in use.values.most_common(5) if value],
        )

    def _use(self, place: Place, name: str) -> Use:
        return self.uses.get((place, name)) or self.uses.setdefault((place, name), Use())
