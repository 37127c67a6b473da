"""Resolving names to entity notes, and creating the entities that have no note yet.

A name means a note only if it is that note's title, alias, stem or path, in any case. A note that
somebody wrote comes before an ingested entity, which holds nothing but its names and kind. A party
to mail goes by its address and an appointment by its UID, so two of those may share a name. A note
that has an entity's path as an alias has taken that entity's place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.lookup import refs
from notelith.markdown import yaml_text
from notelith.services.memory import layout, links
from notelith.services.memory.layout import Memory, fold
from notelith.services.memory.name_patterns import name_pattern
from notelith.services.note.writes import number_of
from notelith.v1.note_pb2 import Note

_MOST_RIVALS = 20
_MOST_ALIASES = 20
_NOT_IN_LINKS = frozenset('|#[]\\`$%<{}"')


def _names(note: Note) -> set[str]:
    bare = note.path.rpartition(".")[0]
    return set(map(fold, (note.title, note.path, bare, bare.rpartition("/")[2], *note.aliases)))


def is_ingested(memory: Memory, path: str) -> bool:
    """Whether the path is in the folder of entities that ingestion creates."""
    return path.startswith(f"{memory.ontology.folder}/entities/")


def is_keyed(memory: Memory, path: str) -> bool:
    """Whether it is the path of an ingested entity that goes by a key."""
    return path.endswith(layout.KEYED_SUFFIX) and is_ingested(memory, path)


def named(memory: Memory, name: str) -> list[Note]:
    """The notes that have the name: written ones, then ingested ones, with the name's own last."""
    view, source = memory.view, memory.source.name
    own = memory.id_at(memory.entity_path(name))
    ids = dict.fromkeys([*view.graph.look_up(source, name), *view.graph.namesakes(source, name)])
    notes = [
        note
        for note in map(view.note, [id for id in ids if id != own][:_MOST_RIVALS])
        if note.source == source
        and fold(name) in _names(note)
        and snake(note.type) not in memory.ontology.own_types
    ]
    # Of the written notes, those with the name as a mere alias yield to the others.
    titled = [
        e
        for e in notes
        if fold(name) not in map(fold, e.aliases) and not is_ingested(memory, e.path)
    ]
    notes = [e for e in notes if not titled or e in titled or is_ingested(memory, e.path)]
    notes.sort(key=lambda note: (is_ingested(memory, note.path), not is_keyed(memory, note.path)))
    return [*notes, view.note(own)] if own else notes


def subjects_among(memory: Memory, notes: list[Note]) -> list[list[Note]]:
    """Group notes of one name by what they stand for. Only two can be taken for one subject."""
    is_pair = len(notes) == 2 and is_ingested(memory, notes[1].path)
    # An address is not its party, though the party has it as an alias.
    if is_pair and "@" in notes[1].title and is_keyed(memory, notes[0].path):
        return [notes[:1], notes[1:]]
    if is_pair and not all(is_keyed(memory, note.path) for note in notes):
        return [notes] if snake(notes[0].type) in memory.ontology.enrichable else [notes[1:]]
    return [[note] for note in notes]


def _renamed(memory: Memory, name: str) -> list[Note]:
    """The notes that had the name until they were moved, if events speak of them."""
    view, found = memory.view, []
    for id in view.snapshot.formerly_named(memory.source.name, name):
        if view.graph.source_of(id):
            holders = map(view.note, links.asserters(memory, id, _MOST_RIVALS))
            if any(snake(each.type) == memory.ontology.companion_type for each in holders):
                found.append(view.note(id))
    return [note for note in found if snake(note.type) not in memory.ontology.own_types]


def subject_notes(
    memory: Memory, ref: str, as_of: int | None = None, *, with_party: bool = False
) -> list[Note]:
    """The notes for a subject: the one that a ref means, and any ingested entity of its name.

    An address is an entity of its own, and only `with_party` brings its party too.
    """
    notes = named(memory, ref) if ref and not ref.startswith(refs.SCHEME) else []
    if notes and is_ingested(memory, notes[-1].path):
        if with_party and "@" in ref and not is_keyed(memory, notes[-1].path):
            return [note for note in notes if is_ingested(memory, note.path)]
        groups = subjects_among(memory, notes)
        if len(groups) == 1 or not is_keyed(memory, notes[-1].path):
            return groups[-1]
        if is_ingested(memory, notes[0].path):
            some = ", ".join(f"{note.path} ({', '.join(note.aliases[:1])})" for note in notes[:5])
            message = f"{len(notes)} entities have the name {shown(ref)}: {some}; give one's path"
            raise NotelithError(Reason.AMBIGUOUS_REF, message, ref=ref[:1000])
        if is_ingested(memory, notes[1].path):
            return notes[:1]
    view, source = memory.view, memory.source.name
    id, _ = (
        refs.find_part(view, source, ref)
        if as_of is None
        else refs.find_past(view, source, ref, as_of)
    )
    if not view.graph.source_of(id):
        return [Note(id=f"id:{id}")]
    note = view.note(id)
    twin = memory.id_at(memory.entity_path(note.title))
    if (
        twin
        and twin != id
        and not is_keyed(memory, note.path)
        and snake(note.type) in memory.ontology.enrichable
    ):
        same = named(memory, note.title)
        if [each.id for each in same[:-1]] == [note.id]:
            return same
    return [note]


def link_to(memory: Memory, note: Note) -> str | None:
    """A wikilink that resolves to the note, or None if no link can name it."""
    if note.path == memory.entity_path(note.title) or is_keyed(memory, note.path):
        return layout.link(note.path)
    for name in (note.path.removesuffix(".md"), note.permalink):
        found = memory.view.graph.look_up(memory.source.name, name)
        if _NOT_IN_LINKS.isdisjoint(name) and found == [number_of(note)]:
            return f"[[{name}]]"
    return None


def render(name: str, kind: str, sub_kind: str, aliases: Sequence[str] = ()) -> bytes:
    """Render an ingested entity's note, which is only frontmatter."""
    rest = f"sub_kind: {layout.field(sub_kind)}\n" if sub_kind else ""
    rest += f"aliases: {yaml_text.spelt([*aliases], links=False)}\n" if aliases else ""
    return f"---\ntitle: {layout.field(name)}\ntype: {kind}\n{rest}---\n".encode()


def is_bare(memory: Memory, id: int) -> bool:
    """Whether it is an ingested entity to which nobody has added."""
    note = memory.view.note(id, content=True)
    if not is_ingested(memory, note.path):
        return False
    bare = render(note.title, note.type, sub_kind_of(memory, id), note.aliases)
    return note.content.replace("\r\n", "\n").encode() == bare


def sub_kind_of(memory: Memory, id: int) -> str:
    """An entity's sub-kind, or an empty string."""
    return layout.fields(memory.parsed(id)).get("sub_kind", "")


@dataclass(slots=True)
class Entity:
    """A name resolved to a note, which may not be stored yet."""

    name: str
    path: str
    link: str
    kind: str
    enrichable: bool
    # Zero if it is not stored yet.
    id: int = 0
    sub_kind: str = ""
    aliases: list[str] = field(default_factory=list)


class Spelling(NamedTuple):
    """How an event's companion refers to an entity."""

    link: str
    # The name, if the link does not hold it.
    name: str = ""


def spelling(memory: Memory, entity: Entity, name: str) -> Spelling:
    """Spell a link to an entity in the event's own case.

    The stored entity's case may have come from a hidden lane.
    """
    path = memory.entity_path(name := layout.tidy(name))
    if entity.path.endswith(layout.KEYED_SUFFIX):
        return Spelling(entity.link, name)
    if path != entity.path and fold(path) != fold(entity.path):
        return Spelling(entity.link)
    return Spelling(layout.entity_link(path), "" if layout.is_spelt_by_path(name) else name)


class Entities:
    """Resolves the names of one write, and collects the entities that it must store."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._whole = Memory(memory.view.whole(), memory.source)
        self._as_written: dict[str, Entity | None] = {}
        self._folded: dict[str, Entity | None] = {}
        self._by_key: dict[str, Entity | None] = {}
        self._nameless: set[str] = set()
        self._by_path: dict[str, Entity] = {}
        self._to_store: dict[str, Entity] = {}

    def find(self, name: str, key: str = "") -> Entity | None:
        """Resolve a name, or a key with the name that came with it. None if it is ambiguous.

        A new entity is stored only on `use`.
        """
        if key:
            if key not in self._by_key:
                self._by_key[key] = self._look_up_key(layout.tidy(name), key)
            if (found := self._by_key[key]) and not found.id and found.name == key:
                found.name = layout.tidy(name)
            # An address without a name is a party only once a name has come with it.
            if name != key or (found and (found.id or found.path in self._to_store)):
                return found
            self._nameless.add(key)
        if name not in self._as_written:
            if (folded := fold(name)) not in self._folded:
                self._folded[folded] = self._look_up(layout.tidy(name))
            self._as_written[name] = self._folded[folded]
        return self._as_written[name]

    def _new(self, name: str, path: str) -> Entity:
        return Entity(name, path, layout.link(path), self._memory.ontology.kinds["entity"], True)

    def _heir(self, path: str) -> Note | None:
        """The note that an entity was merged into, if the caller may see it."""
        alias, graph = path.removesuffix(".md"), self._memory.view.graph
        for id in self._whole.view.graph.namesakes(self._memory.source.name, alias):
            note = self._whole.view.note(id)
            if fold(alias) in map(fold, note.aliases) and graph.source_of(id):
                return note
        return None

    def _look_up_key(self, name: str, key: str) -> Entity | None:
        memory, path = self._memory, self._memory.keyed_path(key)

        def claims(note: Note) -> bool:
            """Whether somebody wrote the note, and it has the key too."""
            if is_ingested(memory, note.path) or snake(note.type) not in memory.ontology.enrichable:
                return False
            text = memory.view.note(number_of(note), content=True).content
            return bool(name_pattern([key]).search(text))

        if heir := self._heir(path):
            return self._stored(heir)
        written = [note for each in (key, name) for note in named(memory, each) if claims(note)]
        if written:
            return self._stored(written[0])
        id = self._whole.id_at(path)
        return self._stored(self._whole.view.note(id), is_own=True) if id else self._new(name, path)

    def _look_up(self, name: str) -> Entity | None:
        memory, ontology = self._memory, self._memory.ontology
        path, hidden = memory.entity_path(name), []
        notes = named(memory, name)
        if not (notes and notes[-1].path == path) and (heir := self._heir(path)):
            return self._stored(heir)
        notes = notes or _renamed(memory, name)
        if not memory.view.call.has_all_lanes:
            whole = self._whole
            # As they are stored, and not as the token reads them.
            notes = [whole.view.note(number_of(note)) for note in notes]
            if not any(is_ingested(memory, note.path) for note in notes):
                # Another lane's events may have made the entity, which this one will now name too.
                hidden = [note for note in named(whole, name) if fold(note.path) == fold(path)]
                notes += hidden
        # A name means a party only if that is the only one to have it, and an address never does.
        keyed = [note for note in notes if is_keyed(memory, note.path)]
        if len(keyed) < len(notes) or len(keyed) > 1 or "@" in name:
            notes = [note for note in notes if note not in keyed]
        if not notes:
            return self._new(name, path)
        ingested = [note for note in notes if is_ingested(memory, note.path)]
        written = notes[: len(notes) - len(ingested)]
        if ingested and (len(written) != 1 or snake(written[0].type) not in ontology.enrichable):
            written = ingested[-1:]
        if len(written) != 1:
            return None
        found = self._stored(written[0], is_own=fold(written[0].path) == fold(path))
        if found and written[0] in hidden:
            # A refusal would name the hidden note's kind.
            found.enrichable = True
        return found

    def _stored(self, note: Note, *, is_own: bool = False) -> Entity | None:
        if not (link := layout.link(note.path) if is_own else link_to(self._memory, note)):
            return None
        kind = snake(note.type)
        enrichable = kind in self._memory.ontology.enrichable
        entity = Entity(note.title, note.path, link, kind, enrichable, number_of(note))
        entity.aliases += note.aliases
        return self._by_path.setdefault(note.path, entity)

    def use(self, entity: Entity, kind: str = "", sub_kind: str = "") -> None:
        """Queue an entity if it is new, or if it is bare and `kind` outranks the kind it has."""
        ranks = self._memory.ontology.entity_kinds
        if not entity.id:
            self._to_store[entity.path] = entity
        # The earliest kind in the pack wins, so that the order of events does not decide.
        unknown = entity.kind == self._memory.ontology.kinds["entity"]
        if kind and (unknown or ranks[kind] < ranks.get(entity.kind, -1)) and self._open(entity):
            entity.kind, entity.sub_kind = kind, sub_kind

    def call(self, entity: Entity, name: str, *, retitles: bool = False) -> None:
        """Give a name to an entity that goes by a key: as an alias, or as its new title."""
        name = layout.tidy(name)
        known = [entity.name, *(() if retitles else entity.aliases)]
        is_new = is_keyed(self._memory, entity.path) and fold(name) not in map(fold, known)
        if is_new and (retitles or len(entity.aliases) < _MOST_ALIASES) and self._open(entity):
            if retitles:
                entity.name, name = name, entity.name
            others = (each for each in entity.aliases if each not in (entity.name, name))
            entity.aliases = [*others, name][-_MOST_ALIASES:]

    def _open(self, entity: Entity) -> bool:
        """Queue an entity that is about to change, unless somebody has added to its note."""
        if entity.id and entity.path not in self._to_store:
            if not is_bare(self._whole, entity.id):
                return False
            entity.sub_kind = sub_kind_of(self._whole, entity.id)
        self._to_store[entity.path] = entity
        return True

    def newly_named(self) -> list[str]:
        """The addresses that get their party in this write, and that events named before."""
        memory = self._memory
        new = (k for k, e in self._by_key.items() if e and not e.id and e.path in self._to_store)
        return [
            key for key in new if key in self._nameless or memory.id_at(memory.entity_path(key))
        ]

    def files(self) -> list[tuple[str, bytes]]:
        """The path and bytes of each entity note to store."""
        stored = self._to_store.values()
        return [(e.path, render(e.name, e.kind, e.sub_kind, e.aliases)) for e in stored]
