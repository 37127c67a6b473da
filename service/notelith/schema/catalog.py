"""Validation of notes against a source's pack and schema notes, and of gbrain's takes tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from notelith._native import Sieve, slug, snake
from notelith.schema.close_matches import closest
from notelith.schema.definitions import (
    SCHEMA_KEY,
    Definition,
    is_inline,
    read_inline,
    read_schema_note,
)
from notelith.schema.fields import (
    SCALAR_TESTS,
    Demand,
    FieldChecker,
    Flaw,
    TargetType,
    is_own,
    not_among,
    stored_target_type,
    too_many_links,
)
from notelith.schema.nodes import Fault, describe
from notelith.schema.pack import DEFAULT_TYPE, SCHEMA_TYPE, Pack, Vocabulary
from notelith.schema.picoschema import FieldKind, Mode
from notelith.v1 import finding_pb2 as codes
from notelith.v1.finding_pb2 import FINDING_CODE_WRONG_TYPE, Finding
from notelith.v1.parsed_note_pb2 import ParsedNote

_MOST_TYPES_KEPT = 10_000

# Every note with a takes table holds this, so the others need not be read.
MARK = "gbrain:takes:begin"

_COLUMNS = ("#", "claim", "kind", "who", "weight", "since", "source")
_MARKER = re.compile(r"<!---? ?gbrain:takes:(begin|end) ?-?-->")
_FENCE = re.compile(r"`{3,}|~{3,}")
_BAR = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True, slots=True)
class Compiled:
    """A schema's definition, with the checker that was built from it."""

    definition: Definition
    checker: FieldChecker


@dataclass(frozen=True, slots=True)
class _Plan:
    """What applies to the notes of one type."""

    is_schema: bool
    is_unknown: bool
    compiled: Compiled | None
    vocabularies: list[Vocabulary]
    sieve: Sieve | None


class Catalog:
    """All the schemas of one source, compiled for validating its notes."""

    def __init__(
        self, source: str, pack: Pack, mode: Mode, schema_notes: Iterable[tuple[str, ParsedNote]]
    ) -> None:
        """`mode` is the source's: it holds wherever a schema states none of its own."""
        self.source = source
        self.pack = pack
        self.mode = mode
        self.by_entity: dict[str, Compiled] = {}
        self._by_slug: dict[str, Compiled] = {}
        # The schema notes that are meant for each type, even broken ones.
        self._described: dict[str, list[str]] = {}
        self._faults: dict[str, Fault] = {}
        self._plans: dict[str, _Plan] = {}
        verbs = pack.section("link_types")
        self._single_verbs = [verb["name"] for verb in verbs if verb.get("cardinality") == "one"]
        for path, note in sorted(schema_notes, key=lambda each: each[0]):
            self._add(path, note)

    def knows(self, type: str) -> bool:
        """Whether a type is built in, in the pack, or described by a schema note."""
        name = snake(type)
        own = name in (DEFAULT_TYPE, SCHEMA_TYPE)
        return own or name in self._described or self.pack.declares(name)

    def types_of(self, type: str, listed: Sequence[str]) -> list[str]:
        """A note's types, given its `type` and `listed_types`.

        The `type` of a note with a list is the items joined by commas. That counts as a type only
        where it has been declared as one.
        """
        if listed and ", " in type:
            return [type] if self.knows(type) else [*dict.fromkeys(listed)]
        return [*dict.fromkeys([type, *listed])]

    def known_types(self) -> list[str]:
        """List the types that schema notes and the pack declare, as they spell them."""
        entities = [compiled.definition.entity for compiled in self.by_entity.values()]
        return entities + [type.name for type in self.pack.types.values()]

    def sieve(self, type: str) -> Sieve | None:
        """Return the fast pre-check for a type's notes. None if each needs the full check."""
        return (self._plans.get(type) or self._plan(type)).sieve

    @cached_property
    def sieves(self) -> tuple[dict[str, Sieve | None], Sieve | None]:
        """The sieve of each type that anything names, in snake form, and that of any other."""
        limited = (name for own in self.pack.vocabularies.values() for name in own.page_types)
        names = {DEFAULT_TYPE, SCHEMA_TYPE, *self._described, *self.by_entity, *limited}
        return {name: self.sieve(name) for name in names | {*self.pack.types}}, self.sieve("")

    def for_type(self, type: str) -> Compiled | None:
        """The schema note for a type, else the pack's type with its primitive's fields."""
        return (self._plans.get(type) or self._plan(type)).compiled

    def for_note(self, path: str, note: ParsedNote, type: str = "") -> Compiled | None:
        """Return a note's schema: inline, else named, else that of `type` or its first type.

        Raises `Fault` for a broken inline schema.
        """
        for entry in note.frontmatter:
            if entry.key == SCHEMA_KEY:
                if is_inline(entry):
                    return self._compile(read_inline(path, note))
                if named := self.named(entry.value.text):
                    return named
        return self.for_type(type or self.types_of(note.type, note.listed_types)[0])

    def named(self, name: str) -> Compiled | None:
        """Find a schema note by its entity, title, permalink or path. A wikilink will do."""
        name = name.strip().removeprefix("[[").removesuffix("]]")
        return self.by_entity.get(snake(name)) or self._by_slug.get(slug(name))

    def by_name(self) -> dict[str, Compiled]:
        """The schema notes by each name that `named` finds: an entity in snake form, or a slug."""
        return self._by_slug | self.by_entity

    def faults(self, types: Iterable[str] | None = None) -> list[Finding]:
        """Return a finding for each broken schema note, or for those of these types only."""
        paths: Iterable[str] = self._faults
        if types is not None:
            paths = [path for type in types for path in self._described.get(snake(type), ())]
        return [self._invalid(path, self._faults[path]) for path in paths if path in self._faults]

    def check(
        self,
        path: str,
        note: ParsedNote,
        text: str = "",
        target_type: TargetType = stored_target_type,
    ) -> list[Finding]:
        """Validate a note, and return its findings. `text` is needed only if it holds `MARK`."""
        if not note.listed_types:
            return self._check_as(note.type, path, note, text, target_type)
        findings: dict[bytes, Finding] = {}
        for type in self.types_of(note.type, note.listed_types):
            for finding in self._check_as(type, path, note, text, target_type):
                findings.setdefault(finding.SerializeToString(), finding)
        return [*findings.values()]

    def _check_as(
        self, type: str, path: str, note: ParsedNote, text: str, target_type: TargetType
    ) -> list[Finding]:
        plan = self._plans.get(type) or self._plan(type)
        if plan.is_schema:
            return [self._invalid(path, self._faults[path])] if path in self._faults else []
        findings = []
        try:
            compiled = self.for_note(path, note, type)
        except Fault as fault:
            compiled, findings = None, [self._invalid(path, fault)]
        mode = (compiled and compiled.definition.mode) or self.mode
        if mode is Mode.OFF:
            return findings
        flaws = compiled.checker.check(note, target_type) if compiled else []
        if plan.vocabularies or self._single_verbs:
            flaws += self._against_pack(note, plan)
        if text and MARK in text and (kinds := self.pack.section("takes_kinds")):
            flaws += check_takes(text, kinds)
        if flaws:
            findings += (self._finding(path, flaw, mode) for flaw in dict.fromkeys(flaws))
        if plan.is_unknown:
            line = next((entry.line for entry in note.frontmatter if entry.key == "type"), 0)
            findings.append(self.unknown_type(path, type, line))
        return findings

    def unknown_type(self, path: str, type: str, line: int) -> Finding:
        """Build the finding for an undeclared type, with a suggestion if one is close."""
        meant = self.nearest_type(type)
        message = (
            f"neither the pack {self.pack.name} nor a schema note has the type {describe(type)}"
        )
        message += f"; did you mean `{meant}`?" if meant else ""
        flaw = Flaw(codes.FINDING_CODE_UNKNOWN_TYPE, "type", line, message, meant)
        return self._finding(path, flaw, Mode.STRICT)

    def nearest_type(self, type: str) -> str:
        """A known type whose name or folder is like this name, as `person` is for `people`."""
        by_name, by_folder = self._spellings
        return closest(type, by_name) or by_folder.get(closest(type, by_folder), "")

    @cached_property
    def _spellings(self) -> tuple[list[str], dict[str, str]]:
        return self.known_types(), {
            prefix.strip("/").rpartition("/")[2]: each.name
            for each in reversed(list(self.pack.types.values()))
            for prefix in each.path_prefixes
        }

    def _add(self, path: str, note: ParsedNote) -> None:
        entity = next((entry for entry in note.frontmatter if entry.key == "entity"), None)
        if entity:
            self._described.setdefault(snake(entity.value.text), []).append(path)
        try:
            compiled = self._compile(read_schema_note(path, note))
        except Fault as fault:
            self._faults[path] = fault
            return
        name = compiled.definition.entity
        first = self.by_entity.setdefault(snake(name), compiled)
        if first is not compiled:
            cause = f"{first.definition.path} is already the schema for {describe(name)}"
            self._faults[path] = Fault(entity.line if entity else 0, cause)
        for other in (note.title, note.permalink, note.permalink.rpartition("/")[2], path):
            if slug(other):
                self._by_slug.setdefault(slug(other), compiled)

    def _compile(self, definition: Definition) -> Compiled:
        checker = FieldChecker(definition.fields, definition.frontmatter, self.pack)
        return Compiled(definition, checker)

    def _plan(self, type: str) -> _Plan:
        name = snake(type)
        compiled = self.by_entity.get(name)
        if not compiled and (own := self.pack.types.get(name)):
            version = self.pack.version
            compiled = self._compile(
                Definition(own.name, own.fields, own.frontmatter, own.mode, version)
            )
        vocabularies = [
            each
            for each in self.pack.vocabularies.values()
            if each.closed and each.applies_to and name in (each.page_types or [name])
        ]
        is_schema = name == SCHEMA_TYPE
        is_unknown = self.mode is Mode.STRICT and not self.knows(name)
        sieve = None if is_schema or is_unknown else self._sieve(compiled, vocabularies)
        plan = _Plan(is_schema, is_unknown, compiled, vocabularies, sieve)
        if len(self._plans) < _MOST_TYPES_KEPT:
            self._plans[type] = plan
        return plan

    def _sieve(self, compiled: Compiled | None, vocabularies: list[Vocabulary]) -> Sieve | None:
        if ((compiled and compiled.definition.mode) or self.mode) is Mode.OFF:
            return Sieve((), (), (), SCHEMA_KEY, MARK)
        demands = compiled.checker.demands() if compiled else ([], [], [])
        if demands is None or vocabularies:
            return None
        observations, relations, keys = demands
        relations += [Demand(verb, False, False, None, None) for verb in self._single_verbs]
        return Sieve(observations, relations, keys, SCHEMA_KEY, MARK)

    def _against_pack(self, note: ParsedNote, plan: _Plan) -> Iterator[Flaw]:
        for verb in self._single_verbs:
            links = [each for each in note.relations if each.type == verb and is_own(each)]
            if flaw := too_many_links(verb, links):
                yield flaw
        allowed: dict[str, list[str]] = {}
        for vocabulary in plan.vocabularies:
            allowed.setdefault(vocabulary.applies_to, []).extend(vocabulary.values)
        for what, values in allowed.items():
            for value, line in self._used(note, what):
                if value not in values:
                    yield not_among(what, value, values, line)

    def _used(self, note: ParsedNote, what: str) -> list[tuple[str, int]]:
        """What a vocabulary governs, leaving out what the note's type or the pack supplies."""
        compiled = self.for_type(note.type)
        free = {"", *(compiled.checker.declared if compiled else ())}
        if what == "categories":
            return [(o.category, o.line) for o in note.observations if o.category not in free]
        if what == "link_types":
            type = self.pack.types.get(snake(note.type))
            free |= {self.pack.default_verb, *(type.link_types if type else ())}
            return [(r.type, r.line) for r in note.relations if not (r.type in free or r.inferred)]
        line = next((entry.line for entry in note.frontmatter if entry.key == "tags"), 0)
        lines = {tag: each.line for each in reversed(note.observations) for tag in each.tags}
        inline = [(tag, lines.get(tag, 0)) for tag in dict.fromkeys([*note.inline_tags, *lines])]
        return [(tag, line) for tag in note.tags] + inline

    def _invalid(self, path: str, fault: Fault) -> Finding:
        code = codes.FINDING_CODE_INVALID_SCHEMA
        flaw = Flaw(code, SCHEMA_KEY, fault.line, fault.cause, fault.suggestion)
        return self._finding(path, flaw, Mode.STRICT)

    def _finding(self, path: str, flaw: Flaw, mode: Mode) -> Finding:
        return Finding(
            source=self.source,
            path=path,
            field=flaw.field,
            code=flaw.code,
            severity=codes.SEVERITY_ERROR if mode is Mode.STRICT else codes.SEVERITY_WARNING,
            line=flaw.line,
            message=flaw.message,
            suggestion=flaw.suggestion,
        )


def check_takes(text: str, kinds: Sequence[str]) -> Iterator[Flaw]:
    """Check the kind and the weight of each row in a note's takes tables."""
    for line, take in _rows(text):
        if (kind := take.get("kind", "")).lower() not in map(str.lower, kinds):
            yield not_among("takes.kind", kind, kinds, line)
        weight = take.get("weight")
        if weight and not (SCALAR_TESTS[FieldKind.NUMBER](weight) and 0 <= float(weight) <= 1):
            message = f"`takes.weight` must be a number from 0 to 1, not {describe(weight)}"
            yield Flaw(FINDING_CODE_WRONG_TYPE, "takes.weight", line, message)


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    columns: Sequence[str] = ()
    fence = ""
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opened := _FENCE.match(line):
            fence = opened[0]
        elif marker := _MARKER.fullmatch(line):
            columns = _COLUMNS if marker[1] == "begin" else ()
        elif columns and "|" in line and line.strip("|-: \t"):
            cells = [cell.strip(" \t~*`") for cell in _BAR.split(line.removeprefix("|"))]
            if {"claim", "kind"} <= set(names := [cell.lower() for cell in cells]):
                columns = names
            else:
                yield number, dict(zip(columns, cells, strict=False))
