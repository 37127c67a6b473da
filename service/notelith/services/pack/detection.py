"""Proposing the types that a source's notes have and its pack lacks."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from notelith.core.garbage import without_collection
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.schema import inference, nodes
from notelith.schema.pack import DEFAULT_TYPE, Pack, narrows
from notelith.schema.usage import Usage
from notelith.services.pack import folder_types, manifest_text, trait_types
from notelith.services.schema import name_hints, note_traits
from notelith.services.schema.note_traits import Seen, Sign
from notelith.services.schema.validation import catalog_of
from notelith.store.tables import Source
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.schema_service_pb2 import FIELD_PLACE_FRONTMATTER

_MOST_TYPES = 100
_MOST_PREFIXES = 3
_EXAMPLES = 3
_LEAST_DECLARED = 2
# Fields are read from this many notes, and those that half of them have are proposed.
_READ_FOR_FIELDS = 200
_LEAST_FOR_FIELDS = 3
_ENOUGH_FOR_ONE = 20
_MOST_FIELDS = 12


@dataclass(slots=True)
class DetectedType:
    """A possible type, with its notes, the rules that select them and the evidence for it."""

    name: str
    notes: list[Seen] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)
    # The other spellings that its notes declare.
    spellings: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    confidence: float = 0.0

    def add(self, notes: Sequence[Seen], evidence: str, confidence: float) -> None:
        """Add notes and evidence, keeping the highest confidence."""
        self.notes += notes
        self.evidence += [evidence] * (evidence not in self.evidence)
        self.confidence = max(self.confidence, confidence)


def _notes(count: int) -> str:
    return f"{count:,} note{'s' * (count != 1)}"


class _Detection:
    def __init__(self, view: View, source: Source) -> None:
        self.pack = active_pack(view, source.name)
        self.catalog = catalog_of(view, source, self.pack)
        self.notes = note_traits.survey(view, source, self.pack)
        self.untyped = [
            n for n in self.notes if n.type == DEFAULT_TYPE and not (n.declared or n.listed)
        ]
        self.found: dict[str, DetectedType] = {}
        self._by_declared: defaultdict[str, list[Seen]] = defaultdict(list)
        self._dismissed = {
            *source.dismissed_types,
            *map(name_hints.singular, source.dismissed_types),
        }

    def run(self) -> None:
        self._add_declared()
        self._add_folders()
        self._add_nested()
        for cluster in trait_types.by_label(self._rest()):
            self._add_cluster(cluster)
        for cluster in trait_types.by_shape(self._rest(), len(self.notes)):
            self._add_cluster(cluster)
        self._add_labelled()
        self.found = {n: each for n, each in self.found.items() if n not in self._dismissed}

    def _of(self, name: str) -> DetectedType:
        return self.found.setdefault(name, DetectedType(name))

    def _rest(self) -> list[Seen]:
        taken = {note.id for each in self.found.values() for note in each.notes}
        return [note for note in self.untyped if note.id not in taken]

    def _add_declared(self) -> None:
        by_type = self._by_declared
        for note in self.notes:
            for type in note.types(self.catalog):
                if note.declared or type != note.type:
                    by_type[type].append(note)
        for type, notes in sorted(by_type.items()):
            name = name_hints.singular(type)
            if (
                name
                and len(notes) >= _LEAST_DECLARED
                and not self.catalog.knows(type)
                and type.isprintable()
                and len(type) <= 60
            ):
                found = self._of(name)
                found.add(notes, f"{_notes(len(notes))} declare `type: {type}`.", 0.95)
                found.spellings += [type] * (type != name)

    def _add_folders(self) -> None:
        for name, folders in folder_types.kinds(self.untyped, self.pack).items():
            prefixes = [folder.prefix for folder in folders if folder.prefix.isprintable()]
            if not prefixes:
                continue
            found = self._of(self._declared_in(prefixes) or name)
            notes = [note for folder in folders for note in folder.notes]
            # A prefix matches at any depth, so one that many folders end in stands for them all.
            ends = Counter(f"{folder.name}{folder.prefix[-1]}" for folder in folders)
            found.prefixes += sorted(ends) if len(prefixes) > _MOST_PREFIXES else prefixes
            where = ", ".join(prefixes[:_MOST_PREFIXES]) + ", …" * (len(prefixes) > _MOST_PREFIXES)
            is_kind = name_hints.is_kind(folders[0].name, self.pack)
            found.add(notes, f"{_notes(len(notes))} lie under {where}", 0.9 if is_kind else 0.6)

    def _add_nested(self) -> None:
        for name, folders in folder_types.nested_kinds(self.notes, self.pack).items():
            for folder in (each for each in folders if each.prefix.isprintable()):
                found, now = self._of(name), folder.notes[0].type
                found.prefixes.append(folder.prefix)
                evidence = (
                    f"{_notes(len(folder.notes))} of the type {now} lie under {folder.prefix}"
                )
                found.add(folder.notes, evidence, 0.8)

    def _add_labelled(self) -> None:
        """Have `person` find the `type: Authors` notes, if each says `categories: People`."""
        for type, notes in sorted(self._by_declared.items()):
            if self.catalog.knows(type) or not type.isprintable() or len(type) > 60:
                continue
            for label in trait_types.shared_labels(notes):
                name = name_hints.singular(label)
                is_kind = name in self.found or name_hints.is_known(label, self.pack)
                if is_kind and name not in ("", DEFAULT_TYPE, name_hints.singular(type)):
                    found = self._of(name)
                    found.spellings.append(type)
                    own = {note.id for note in found.notes}
                    evidence = f"Every `type: {type}` note is labelled `{label}`."
                    found.add([note for note in notes if note.id not in own], evidence, 0.8)

    def _declared_in(self, prefixes: list[str]) -> str:
        """The type that nearly all the typed notes beside a folder's untyped ones declare."""
        starts = tuple(prefixes)
        beside = (n for n in self.notes if n.declared and n.path.startswith(starts))
        types = Counter(type for note in beside for type in note.types(self.catalog))
        for type, count in types.most_common(1):
            name = type if self.catalog.knows(type) else name_hints.singular(type)
            is_usual = count >= max(0.9 * types.total(), _LEAST_FOR_FIELDS)
            if (
                is_usual
                and (name in self.found or name in self.pack.types)
                and name != DEFAULT_TYPE
            ):
                return name
        return ""

    def _add_cluster(self, cluster: trait_types.Cluster) -> None:
        if signs := [
            s for s in cluster.signs if all(t.isprintable() and t[1:].strip("= ") for t in s)
        ]:
            found = self._of(cluster.name)
            found.signs += signs
            found.add(cluster.notes, cluster.evidence, cluster.confidence)


def _fields(
    view: View, source: Source, pack: Pack, found: DetectedType
) -> tuple[list[str], list[str]]:
    """Infer `fields` and `frontmatter` declarations that all of the type's notes satisfy."""
    if len(found.notes) < _LEAST_FOR_FIELDS:
        return [], []
    ids = [note.id for note in note_traits.sample(found.notes, _READ_FOR_FIELDS)]
    usage, lines = Usage(pack.default_verb), (list[str](), list[str]())
    for parsed in view.parsed(source, ids):
        usage.add(parsed, lambda _: "")
    for (place, _), use in usage.uses.items():
        # Notes outside the sample may hold the field in any form, so allow for the widest.
        use.nested |= len(ids) < len(found.notes)
        # A few notes do not show that a value is never repeated.
        is_unsure = len(ids) < _ENOUGH_FOR_ONE and place != FIELD_PLACE_FRONTMATTER
        use.repeats = use.notes if use.repeats or use.nested or is_unsure else 0
    for each in inference.propose(found.name, usage, 0.5, optional=True).fields[:_MOST_FIELDS]:
        if each.name.lower() not in (
            *name_hints.known()["common_keys"],
            *name_hints.known()["labels"],
        ):
            lines[each.place == FIELD_PLACE_FRONTMATTER].append(each.declaration)
    return lines


def proposal(
    entry: dict[str, Any], notes: Sequence[Seen], evidence: Sequence[str]
) -> api.ProposedType:
    """Describe a manifest entry and its notes as a `ProposedType`."""
    return api.ProposedType(
        name=entry["name"],
        primitive=entry["primitive"],
        path_prefixes=entry.get("path_prefixes", ()),
        aliases=entry.get("aliases", ()),
        conditions=map(note_traits.in_words, entry.get("when", ())),
        note_count=len(notes),
        examples=sorted(note.path for note in notes[:_READ_FOR_FIELDS])[:_EXAMPLES],
        evidence=evidence,
        entry=json.dumps({key: value for key, value in entry.items() if value}, ensure_ascii=False),
    )


def _describe(view: View, source: Source, pack: Pack, found: DetectedType) -> api.ProposedType:
    entry: dict[str, Any] = {"name": found.name, "primitive": "", "path_prefixes": found.prefixes}
    entry |= {"when": [*map(note_traits.condition, found.signs)], "aliases": [*found.spellings]}
    evidence, fields, keys = [*found.evidence], list[str](), list[str]()
    if known := pack.types.get(found.name):
        entry |= {"name": known.name, "primitive": known.primitive}
    else:
        entry["primitive"], why = note_traits.guess_primitive(found.name, found.notes, pack)
        entry["aliases"] += name_hints.aliases(found.name, pack)
        fields, keys = _fields(view, source, pack, found)
        entry |= {
            "fields": nodes.load("\n".join(fields)),
            "frontmatter": nodes.load("\n".join(keys)),
        }
        usual = [
            f"`{t[1:]}` ({s:.0%})" for t, s in note_traits.shares(found.notes).items() if s >= 0.5
        ]
        evidence += [f"They have {', '.join(usual[:8])}."] * bool(usual)
        evidence.append(f"It is {entry['primitive']}: {why}.")
    described = proposal(entry, found.notes, evidence)
    described.MergeFrom(
        api.ProposedType(fields=fields, frontmatter=keys, confidence=found.confidence)
    )
    return described


def add_manifest(reply: api.DetectTypesResponse, pack: Pack) -> None:
    """Set the reply's manifest to a child of `pack` that declares the proposed types."""
    entries = [json.loads(each.entry) for each in (*reply.page_types, *reply.extensions)]
    reply.manifest = ""
    if entries:
        name = "detected" if pack.name != "detected" else "detected-more"
        start = manifest_text.new_manifest(name, pack.name)
        edits = [("page_types", entry, False) for entry in entries]
        own = [prefix for each in reply.page_types for prefix in each.path_prefixes]
        added = [prefix for each in reply.extensions for prefix in each.path_prefixes]
        others = [*own, *added, *(prefix for prefix, _ in pack.prefixes)]
        is_nested = any(narrows(a, b) for a in added for b in others)
        is_nested |= any(narrows(a, b) for a in others for b in own)
        is_needed = is_nested and "prefix_match" not in pack.manifest
        settings = manifest_text.LONGEST_PREFIX if is_needed else None
        reply.manifest = manifest_text.edited(start, edits, pack, settings)


@without_collection()
def detect(view: View, source: Source) -> tuple[api.DetectTypesResponse, list[Seen]]:
    """Detect a source's types. Returns the response and the surveyed notes."""
    detection = _Detection(view, source)
    detection.run()
    pack, ranked = (
        detection.pack,
        sorted(detection.found.values(), key=lambda e: (-len(e.notes), e.name)),
    )
    reply = api.DetectTypesResponse(note_count=len(detection.notes), revision=view.revision)
    untyped = {note.id for note in detection.untyped}
    reply.untyped_before = len(untyped)
    reply.truncated = len(ranked) > _MOST_TYPES
    for found in ranked[:_MOST_TYPES]:
        described = _describe(view, source, pack, found)
        (reply.extensions if found.name in pack.types else reply.page_types).append(described)
        untyped -= {note.id for note in found.notes}
    reply.untyped_after = len(untyped)
    add_manifest(reply, pack)
    return reply, detection.notes


def detect_types(view: View, request: api.DetectTypesRequest) -> api.DetectTypesResponse:
    """Propose types from the notes' declared types, folders, labels and fields."""
    return detect(view, view.source(request.source))[0]
