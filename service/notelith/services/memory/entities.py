"""Resolving names to entity notes, and creating the entities that have no note yet.

A name means a note only if it is that note's title, alias, stem or path, in any case. A note that
somebody wrote comes before an ingested entity, which holds nothing but its name and kind.
"""

from dataclasses import dataclass
from typing import NamedTuple

from notelith._native import snake
from notelith.lookup import refs
from notelith.services.memory import layout, links
from notelith.services.memory.layout import Memory, fold
from notelith.services.note.writes import number_of
from notelith.v1.note_pb2 import Note

_MOST_RIVALS = 20
_NOT_IN_LINKS = frozenset('|#[]\\`$%<{}"')


def _names(note: Note) -> set[str]:
    bare = note.path.rpartition(".")[0]
    return set(map(fold, (note.title, note.path, bare, bare.rpartition("/")[2], *note.aliases)))


def is_ingested(memory: Memory, path: str) -> bool:
    """Whether the path is in the folder of entities that ingestion creates."""
    return path.startswith(f"{memory.ontology.folder}/entities/")


def named(memory: Memory, name: str) -> list[Note]:
    """The notes that have the name, with an ingested entity last."""
    view, source = memory.view, memory.source.name
    own = memory.id_at(memory.entity_path(name))
    others = [id for id in view.graph.look_up(source, name)[:_MOST_RIVALS] if id != own]
    notes = [
        note
        for note in map(view.note, others)
        if note.source == source
        and fold(name) in _names(note)
        and snake(note.type) not in memory.ontology.own_types
    ]
    notes.sort(key=lambda note: is_ingested(memory, note.path))
    return [*notes, view.note(own)] if own else notes


def _renamed(memory: Memory, name: str) -> list[Note]:
    """The notes that had the name until they were moved, if events speak of them."""
    view, found = memory.view, []
    for id in view.snapshot.formerly_named(memory.source.name, name):
        if view.graph.source_of(id):
            holders = map(view.note, links.asserters(memory, id, _MOST_RIVALS))
            if any(snake(each.type) == memory.ontology.companion_type for each in holders):
                found.append(view.note(id))
    return [note for note in found if snake(note.type) not in memory.ontology.own_types]


def subject_notes(memory: Memory, ref: str, as_of: int | None = None) -> list[Note]:
    """The notes for a subject: the one that a ref means, and any ingested entity of its name."""
    notes = named(memory, ref) if ref and not ref.startswith(refs.SCHEME) else []
    if len(notes) == 2 and is_ingested(memory, notes[1].path):
        return notes if snake(notes[0].type) in memory.ontology.enrichable else notes[1:]
    if notes and is_ingested(memory, notes[-1].path):
        return notes[-1:]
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
    if twin and twin != id and snake(note.type) in memory.ontology.enrichable:
        same = named(memory, note.title)
        if [each.id for each in same[:-1]] == [note.id]:
            return same
    return [note]


def link_to(memory: Memory, note: Note) -> str | None:
    """A wikilink that resolves to the note, or None if no link can name it."""
    if note.path == memory.entity_path(note.title):
        return layout.link(note.path)
    for name in (note.path.removesuffix(".md"), note.permalink):
        found = memory.view.graph.look_up(memory.source.name, name)
        if _NOT_IN_LINKS.isdisjoint(name) and found == [number_of(note)]:
            return f"[[{name}]]"
    return None


def render(name: str, kind: str, sub_kind: str) -> bytes:
    """Render an ingested entity's note, which is only frontmatter."""
    rest = f"sub_kind: {layout.field(sub_kind)}\n" if sub_kind else ""
    return f"---\ntitle: {layout.field(name)}\ntype: {kind}\n{rest}---\n".encode()


def is_bare(memory: Memory, id: int) -> bool:
    """Whether it is an ingested entity to which nobody has added."""
    note = memory.view.note(id, content=True)
    if not is_ingested(memory, note.path):
        return False
    sub_kind = layout.fields(memory.parsed(id)).get("sub_kind", "")
    return note.content.replace("\r\n", "\n").encode() == render(note.title, note.type, sub_kind)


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
    if path != entity.path and fold(path) != fold(entity.path):
        return Spelling(entity.link)
    return Spelling(layout.entity_link(path), "" if layout.is_spelt_by_path(name) else name)


class Entities:
    """Resolves the names of one write, and collects the entities that it must store."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._as_written: dict[str, Entity | None] = {}
        self._folded: dict[str, Entity | None] = {}
        self._to_store: dict[str, Entity] = {}

    def find(self, name: str) -> Entity | None:
        """Resolve a name, or return None if it is ambiguous.

        A new entity is stored only on `use`.
        """
        if name not in self._as_written:
            if (folded := fold(name)) not in self._folded:
                self._folded[folded] = self._look_up(layout.tidy(name))
            self._as_written[name] = self._folded[folded]
        return self._as_written[name]

    def _whole(self) -> Memory:
        return Memory(self._memory.view.whole(), self._memory.source)

    def _look_up(self, name: str) -> Entity | None:
        memory, ontology = self._memory, self._memory.ontology
        notes = named(memory, name) or _renamed(memory, name)
        path, hidden = memory.entity_path(name), []
        if not memory.view.call.has_all_lanes:
            whole = self._whole()
            # As they are stored, and not as the token reads them.
            notes = [whole.view.note(number_of(note)) for note in notes]
            if not any(is_ingested(memory, note.path) for note in notes):
                # Another lane's events may have made the entity, which this one will now name too.
                hidden = [note for note in named(whole, name) if fold(note.path) == fold(path)]
                notes += hidden
        if not notes:
            return Entity(name, path, layout.link(path), ontology.kinds["entity"], True)
        ingested = [note for note in notes if is_ingested(memory, note.path)]
        written = notes[: len(notes) - len(ingested)]
        if ingested and (len(written) != 1 or snake(written[0].type) not in ontology.enrichable):
            written = ingested[-1:]
        if len(written) != 1:
            return None
        note, kind = written[0], snake(written[0].type)
        is_own = fold(note.path) == fold(path)
        if not (link := layout.link(note.path) if is_own else link_to(memory, note)):
            return None
        # A refusal would name the hidden note's kind.
        enrichable = kind in ontology.enrichable or note in hidden
        return Entity(note.title, note.path, link, kind, enrichable, number_of(note))

    def use(self, entity: Entity, kind: str = "", sub_kind: str = "") -> None:
        """Queue an entity if it is new, or if it is bare and `kind` outranks the kind it has."""
        ranks = self._memory.ontology.entity_kinds
        if not entity.id:
            self._to_store[entity.path] = entity
        # The earliest kind in the pack wins, so that the order of events does not decide.
        unknown = entity.kind == self._memory.ontology.kinds["entity"]
        better = kind and (unknown or ranks[kind] < ranks.get(entity.kind, -1))
        if better and (not entity.id or is_bare(self._whole(), entity.id)):
            entity.kind, entity.sub_kind = kind, sub_kind
            self._to_store[entity.path] = entity

    def files(self) -> list[tuple[str, bytes]]:
        """The path and bytes of each entity note to store."""
        return [(e.path, render(e.name, e.kind, e.sub_kind)) for e in self._to_store.values()]
