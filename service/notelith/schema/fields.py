"""Checking a note's statements and frontmatter against declared fields."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from notelith._native import snake
from notelith.schema.close_matches import closest
from notelith.schema.nodes import describe
from notelith.schema.pack import DEFAULT_TYPE, Pack
from notelith.schema.picoschema import WILDCARD, Field, FieldKind
from notelith.schema.shapes import BOOLEANS, listed
from notelith.v1 import finding_pb2 as codes
from notelith.v1.note_pb2 import TYPE_MATCH_SUBTYPES
from notelith.v1.parsed_note_pb2 import Entry, Observation, ParsedNote, Relation, Value

# The type of the note that a relation binds to. Empty when it binds to none.
TargetType = Callable[[Relation], str]


class Demand(NamedTuple):
    """What `_native.Sieve` asks of one category, verb or key."""

    name: str
    required: bool
    many: bool
    # The values, or a link's target types, that pass. None for any.
    among: list[str] | None
    pattern: str | None


# Python and the kernel's sieve both read these.
_PATTERNS = {
    FieldKind.INTEGER: r"[+-]?[0-9]+",
    FieldKind.NUMBER: r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?",
    FieldKind.BOOLEAN: f"(?i:{'|'.join(BOOLEANS)})",
}
SCALAR_TESTS: dict[FieldKind, Callable[[str], object]] = {
    kind: re.compile(pattern).fullmatch for kind, pattern in _PATTERNS.items()
}
_EXPECTED = {
    FieldKind.INTEGER: "a whole number",
    FieldKind.NUMBER: "a number",
    FieldKind.BOOLEAN: "true or false",
}


class Flaw(NamedTuple):
    """A finding, before it has a note and a severity."""

    code: codes.FindingCode.ValueType
    field: str
    line: int
    message: str
    suggestion: str = ""


class _Attribute(NamedTuple):
    """An attribute of an object's observation, in the place of an observation of the child."""

    value: str
    line: int


def stored_target_type(relation: Relation) -> str:
    """Return the type of the note that a stored relation resolves to, or empty."""
    return relation.target_note.type


def is_own(relation: Relation) -> bool:
    """Whether the edge leaves the note that holds it."""
    return not (relation.inbound or relation.subject)


@dataclass(frozen=True, slots=True)
class _Rule:
    """A field with all that can be worked out before a note is seen."""

    field: Field
    # `parent.child` for a child.
    name: str
    accepts: Callable[[str], object] | None
    # None for any.
    target_types: frozenset[str] | None
    children: tuple["_Rule", ...]
    # A child may go by its own name, where no other field has that name.
    short_name: str


class FieldChecker:
    """Validates notes against one schema's fields, which it compiles once."""

    def __init__(self, fields: Sequence[Field], frontmatter: Sequence[Field], pack: Pack) -> None:
        self._pack = pack
        names = Counter(field.name for field in _flatten(fields))
        self._unique = {name for name, count in names.items() if count == 1}
        rules = [self._compile(field, "") for field in fields]
        self.declared = {name for rule in _walk(rules) for name in (rule.name, rule.short_name)}
        self._wildcard = next((rule for rule in rules if rule.name == WILDCARD), None)
        self._rules = [rule for rule in rules if _can_fail(rule) and rule is not self._wildcard]
        self._reads_relations = any(
            rule.field.kind in (FieldKind.REFERENCE, FieldKind.ANY) for rule in _walk(self._rules)
        )
        # `key?: any` in the frontmatter only says that the key is expected.
        self._keys = [
            self._compile(field, "")
            for field in frontmatter
            if field.required or field.kind is not FieldKind.ANY
        ]
        self.is_idle = not (self._rules or self._keys or self._wildcard)

    def check(self, note: ParsedNote, target_type: TargetType) -> list[Flaw]:
        """Return every way in which a note breaks the schema."""
        run = _Run(self.declared, note, target_type)
        if self._rules or self._wildcard:
            observations = run.observations
            for observation in note.observations:
                if not observation.subject:
                    observations.setdefault(observation.category, []).append(observation)
            if self._reads_relations:
                for relation in note.relations:
                    if (verb := relation.type) in self.declared and is_own(relation):
                        run.relations.setdefault(verb, []).append(relation)
            for rule in self._rules:
                run.statements(rule)
            if self._wildcard:
                for category in observations:
                    if category and category not in self.declared:
                        run.values(replace(self._wildcard, name=category), observations[category])
        if self._keys:
            run.entries(self._keys, note.frontmatter, 0)
        return run.flaws

    def demands(self) -> tuple[list[Demand], list[Demand], list[Demand]] | None:
        """Return the sieve's demands on observations, relations and frontmatter keys.

        A note that meets them all has no flaw.

        None if the fields ask for more than a sieve can see.
        """
        beyond = any(rule.target_types is not None for rule in self._keys) or any(
            rule.field.kind is FieldKind.OBJECT or rule.name == WILDCARD
            for rule in (*self._rules, *self._keys)
        )
        if beyond or self._wildcard:
            return None
        return (
            [_demand(rule) for rule in self._rules if rule.field.kind is not FieldKind.REFERENCE],
            [_demand(rule) for rule in self._rules if rule.field.kind is FieldKind.REFERENCE],
            [_demand(rule) for rule in self._keys],
        )

    def _compile(self, field: Field, parent: str) -> _Rule:
        name = f"{parent}.{field.name}" if parent else field.name
        if field.kind is FieldKind.WORD:
            vocabulary = self._pack.vocabularies.get(snake(field.type_name))
            if vocabulary and vocabulary.closed:
                field = replace(field, kind=FieldKind.ENUM, values=vocabulary.values)
        accepts = SCALAR_TESTS.get(field.kind)
        if field.kind is FieldKind.ENUM:
            accepts = frozenset(field.values).__contains__
        targets = None
        if field.kind is FieldKind.REFERENCE and snake(field.type_name) != DEFAULT_TYPE:
            targets = frozenset(self._pack.closure(field.type_name, TYPE_MATCH_SUBTYPES))
        children = tuple(self._compile(child, name) for child in field.children)
        short_name = field.name if parent and field.name in self._unique else name
        return _Rule(field, name, accepts, targets, children, short_name)


class _Run:
    """The check of one note."""

    __slots__ = ("declared", "flaws", "note", "observations", "relations", "target_type")

    def __init__(self, declared: set[str], note: ParsedNote, target_type: TargetType) -> None:
        self.declared = declared
        self.note = note
        self.target_type = target_type
        self.observations: dict[str, list[Observation]] = {}
        self.relations: dict[str, list[Relation]] = {}
        self.flaws: list[Flaw] = []

    def statements(self, rule: _Rule) -> None:
        field = rule.field
        if field.kind is FieldKind.OBJECT:
            self._object(rule, many=False)
        elif field.kind is FieldKind.REFERENCE and (links := self.relations.get(rule.name)):
            self._links(rule, links)
        elif field.kind is not FieldKind.REFERENCE and (found := self.observations.get(rule.name)):
            self.values(rule, found)
        elif field.required and not (field.kind is FieldKind.ANY and rule.name in self.relations):
            self._missing(rule, 0)

    def values(self, rule: _Rule, found: Sequence[Observation | _Attribute]) -> None:
        if rule.accepts:
            for each in found:
                if not rule.accepts(each.value):
                    self._refuse(rule, each.value, each.line)
        if len(found) > 1 and not rule.field.many:
            # Values that say when they hold are a history, unless they name the same time.
            times = [_time_of(each) for each in found]
            seen: set[bytes] = set()
            for each, time in zip(found, times, strict=True):
                if time in seen:
                    self._too_many(rule.name, times.count(time), each.line)
                    break
                seen.add(time)

    def entries(self, rules: Sequence[_Rule], entries: Iterable[Entry], line: int) -> None:
        by_key = {entry.key: entry for entry in entries}
        for rule in rules:
            if rule.field.name == WILDCARD:
                # At the top, every note has keys that no schema is about.
                others = by_key.keys() - {each.field.name for each in rules} if line else ()
                for key in sorted(others):
                    self._entry(replace(rule, name=rule.name.replace(WILDCARD, key)), by_key[key])
            elif (entry := by_key.get(rule.field.name)) and entry.value.WhichOneof("kind"):
                self._entry(rule, entry)
            elif rule.field.required:
                meant = closest(rule.field.name, by_key.keys() - {r.field.name for r in rules})
                message = f"the frontmatter needs `{rule.name}`"
                message += f"; did you mean it by `{meant}`?" if meant else ""
                at = entry.line if entry else line
                code = codes.FINDING_CODE_MISSING_FIELD
                self.flaws.append(Flaw(code, rule.name, at, message, meant and rule.field.name))

    def _entry(self, rule: _Rule, entry: Entry) -> None:
        kind = rule.field.kind
        if kind is FieldKind.ANY:
            return
        items: Sequence[Value] = [entry.value]
        if entry.value.HasField("list"):
            items = entry.value.list.values
            if len(items) > 1 and not rule.field.many:
                self._too_many(rule.name, len(items), entry.line)
        for item in items:
            form = item.WhichOneof("kind")
            if form and form != ("map" if kind is FieldKind.OBJECT else "text"):
                wanted = "a map" if kind is FieldKind.OBJECT else _EXPECTED.get(kind, "text")
                message = f"`{rule.name}` must be {wanted}, not {_FORMS[form]}"
                self.flaws.append(
                    Flaw(codes.FINDING_CODE_WRONG_TYPE, rule.name, item.line, message)
                )
            elif form == "map":
                self.entries(rule.children, item.map.entries, entry.line)
            elif form and rule.accepts and not rule.accepts(item.text.strip()):
                self._refuse(rule, item.text, item.line)
        if rule.target_types is not None:
            within = range(entry.span.start, entry.span.end)
            self._targets(rule, (r for r in self.note.relations if r.span.start in within))

    def _object(self, rule: _Rule, *, many: bool) -> None:
        """Children are `[parent.child]`, attributes of `[parent]`, or a plain `[child]`."""
        own = self._observed(rule)
        said = self.observations.keys() | self.relations.keys()
        inside = list(_walk(rule.children))
        started = any(child.name in said for child in inside) or (
            rule.field.required and any(child.short_name in said for child in inside)
        )
        if not own and not started:
            if rule.field.required:
                self._missing(rule, 0)
            return
        many = many or rule.field.many
        if not many:
            self.values(rule, own)
        for child in rule.children:
            if many:
                child = replace(child, field=replace(child.field, many=True))
            if child.field.kind is FieldKind.OBJECT:
                self._object(child, many=many)
            else:
                self._child(child, own)

    def _child(self, rule: _Rule, parents: Sequence[Observation]) -> None:
        found: list[Observation | _Attribute] = [
            _Attribute(attribute.value, parent.line)
            for parent in parents
            for attribute in parent.attributes
            if attribute.key == rule.field.name
        ]
        found += self._observed(rule)
        links = self.relations.get(rule.name) or self.relations.get(rule.short_name)
        if links and rule.field.kind in (FieldKind.REFERENCE, FieldKind.ANY):
            self._links(rule, links)
        elif found and rule.field.kind is not FieldKind.REFERENCE:
            self.values(rule, found)
        elif rule.field.required:
            self._missing(rule, parents[0].line if parents else 0)

    def _observed(self, rule: _Rule) -> list[Observation]:
        names = dict.fromkeys((rule.name, rule.short_name))
        return [each for name in names for each in self.observations.get(name, ())]

    def _links(self, rule: _Rule, links: Sequence[Relation]) -> None:
        if len(links) > 1 and not rule.field.many and (flaw := too_many_links(rule.name, links)):
            self.flaws.append(flaw)
        if rule.target_types is not None:
            self._targets(rule, (link for link in links if not link.inferred))

    def _targets(self, rule: _Rule, links: Iterable[Relation]) -> None:
        for link in links:
            found = self.target_type(link)
            if found and snake(found) not in (rule.target_types or ()):
                message = (
                    f"`{rule.name}` must link to a note of type {rule.field.type_name}, "
                    f"and {describe(link.target)} is of type {describe(found)}"
                )
                code = codes.FINDING_CODE_WRONG_TARGET_TYPE
                self.flaws.append(Flaw(code, rule.name, link.line, message))

    def _refuse(self, rule: _Rule, value: str, line: int) -> None:
        if rule.field.kind is FieldKind.ENUM:
            self.flaws.append(not_among(rule.name, value, rule.field.values, line))
        else:
            message = f"`{rule.name}` must be {_EXPECTED[rule.field.kind]}, not {describe(value)}"
            self.flaws.append(Flaw(codes.FINDING_CODE_WRONG_TYPE, rule.name, line, message))

    def _too_many(self, name: str, count: int, line: int) -> None:
        message = f"`{name}` takes one value, and has {count}"
        self.flaws.append(Flaw(codes.FINDING_CODE_TOO_MANY_VALUES, name, line, message))

    def _missing(self, rule: _Rule, line: int) -> None:
        name, is_link = rule.name, rule.field.kind is FieldKind.REFERENCE
        form = f"- {name} [[…]]" if is_link else f"- [{name}] …"
        message, suggestion = f"the required field `{name}` is missing: add `{form}`", ""
        said = {r.type: r.line for r in self.note.relations} if is_link else {}
        if not is_link:
            said = {category: found[0].line for category, found in self.observations.items()}
        if meant := closest(name, (each for each in said if each not in self.declared)):
            message += f"; did you mean it by `{meant}` on line {said[meant]}?"
            suggestion = name
        elif any(entry.key == name for entry in self.note.frontmatter):
            message += "; the frontmatter's value does not count"
            message += " unless the schema has the key under `settings.frontmatter` instead"
        self.flaws.append(Flaw(codes.FINDING_CODE_MISSING_FIELD, name, line, message, suggestion))


_FORMS = {"text": "text", "list": "a list", "map": "a map"}


def not_among(name: str, value: str, values: Sequence[str], line: int) -> Flaw:
    """Build the flaw for a value outside an enum, with a suggestion if one is close."""
    meant = closest(value, values)
    message = f"`{name}` must be {listed(values)}, not {describe(value)}"
    message += f"; did you mean `{meant}`?" if meant else ""
    return Flaw(codes.FINDING_CODE_INVALID_ENUM, name, line, message, meant)


def too_many_links(name: str, links: Sequence[Relation]) -> Flaw | None:
    """Return a flaw if a field that takes one link has several.

    Naming one target twice is one link, and what a pack inferred is not the writer's fault.
    """
    lines: dict[str, int] = {}
    for link in links:
        if not link.inferred:
            lines.setdefault(link.target.casefold(), link.line)
    if len(lines) < 2:
        return None
    message = f"`{name}` takes one link, and has {len(lines)}"
    return Flaw(codes.FINDING_CODE_TOO_MANY_VALUES, name, list(lines.values())[1], message)


def _demand(rule: _Rule) -> Demand:
    field = rule.field
    among = list(rule.target_types or field.values) or None
    return Demand(rule.name, field.required, field.many, among, _PATTERNS.get(field.kind))


def _time_of(value: Observation | _Attribute) -> bytes:
    return value.period.SerializeToString() if isinstance(value, Observation) else b""


def _can_fail(rule: _Rule) -> bool:
    field = rule.field
    narrow = rule.accepts or rule.target_types is not None or rule.children
    return field.required or not field.many or bool(narrow)


def _flatten(fields: Iterable[Field]) -> Iterable[Field]:
    for field in fields:
        yield field
        yield from _flatten(field.children)


def _walk(rules: Iterable[_Rule]) -> Iterable[_Rule]:
    for rule in rules:
        yield rule
        yield from _walk(rule.children)
