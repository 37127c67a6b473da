"""Merging entities, and splitting one. Each is one revision of notes, so `undo` takes it back."""

from collections.abc import Sequence

from notelith._native import snake
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.markdown.yaml_text import as_json
from notelith.services.memory import entities, layout, links
from notelith.services.memory.companions import Derivation, store_files
from notelith.services.memory.episodes import Episode
from notelith.services.memory.layout import Memory, fold
from notelith.services.memory.rederivation import rebuild
from notelith.services.memory.statements import Decisions, proposals
from notelith.services.note.edits import edit
from notelith.services.note.writes import number_of
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.edit_pb2 import Edit, Field
from notelith.v1.note_pb2 import Note
from notelith.v1.note_service_pb2 import EditNoteRequest


def merge_entities(change: Change, request: api.MergeEntitiesRequest) -> api.MergeEntitiesResponse:
    """Give a note the names of other entities, delete those, and derive their events again."""
    derivation = Derivation(change, change.source(request.source).name)
    memory = derivation.memory
    limits.check("recalled_items", len(request.others), "the number of entities")
    kept = _subject(memory, "subject", request.subject)[0]
    named = (note for ref in request.others for note in _subject(memory, "others", ref))
    others = [*{note.id: note for note in named if note.id != kept.id}.values()]
    if not others:
        raise invalid("others", f"must name an entity other than {kept.path}")
    aliases = [*kept.aliases]
    for other in others:
        if not entities.is_bare(memory, number_of(other)):
            problem = f"has {other.path}, whose text would be lost: make it the one that stays"
            raise invalid("others", problem)
        aliases += [other.title, *other.aliases, other.path.removesuffix(".md")]
    events = links.naming_events(memory, map(number_of, others))
    change.apply(deletes=[*map(number_of, others)])
    _set_aliases(change, memory, kept, [each for each in aliases if fold(each) != fold(kept.title)])
    _, changed = rebuild(change, derivation, events)
    return api.MergeEntitiesResponse(note=change.note(number_of(kept)), events=changed)


def split_entity(change: Change, request: api.SplitEntityRequest) -> api.SplitEntityResponse:
    """Make an alias an entity again, or have some events name another entity than they do."""
    derivation = Derivation(change, change.source(request.source).name)
    memory, name = derivation.memory, layout.tidy(request.name)
    note = _subject(memory, "subject", request.subject)[0]
    if not name or fold(name) == fold(note.title):
        raise invalid("name", f"must be another name than {shown(note.title)}")
    limits.check("entity_name_characters", len(name), "the name's length")
    naming = links.naming_events(memory, [number_of(note)])
    if request.events:
        ids = [memory.episode_id(event) for event in dict.fromkeys(request.events)]
        for event in (e for e in request.events if memory.episode_id(e) not in naming):
            raise invalid("events", f"has {shown(event)}, which does not name {note.path}")
        called = {*map(fold, (note.title, *note.aliases))}

        def decide(episode: Episode, known: Decisions) -> Decisions:
            said = (
                e
                for _, found in proposals(memory, episode, Decisions(known.answers))
                for e in found
            )
            own = {
                fold(each.get(role, ""))
                for each in said
                for role in ("entity", "subject", "object")
            }
            meant = {each for each in own if fold(known.names.get(each, each)) in called}
            return known._replace(names={**known.names, **dict.fromkeys(sorted(meant), name)})

        _drop_aliases(change, memory, note, [name])
        _, changed = rebuild(change, derivation, ids, decide)
    else:
        paths = memory.entity_path(name), memory.keyed_path(name.lower())
        if not _drop_aliases(change, memory, note, [name, *(p.removesuffix(".md") for p in paths)]):
            problem = f"{shown(name)} is no alias of {note.path}: give the events that mean another"
            raise invalid("name", problem)
        _, changed = rebuild(change, derivation, naming)
    parted = [each for each in entities.named(memory, name) if each.id != note.id]
    if not (parted and changed):
        raise invalid(
            "name", f"{shown(name)} parts no event from {note.path}: a party goes by its address"
        )
    # The names that it brought go with it. Those that the subject's own mail has come back.
    if _drop_aliases(
        change, memory, change.note(number_of(note)), [parted[0].title, *parted[0].aliases]
    ):
        rebuild(change, derivation, naming)
    return api.SplitEntityResponse(note=parted[0], events=changed)


def _subject(memory: Memory, field: str, ref: str) -> list[Note]:
    notes = entities.subject_notes(memory, ref, with_party=True)
    # An address stands for its party, and stays an entity.
    if "@" in ref and len(notes) > 1:
        notes = notes[:1]
    for note in notes:
        if note.source != memory.source.name or snake(note.type) not in memory.ontology.enrichable:
            raise invalid(field, f"{shown(ref)} is no entity of this source's memory")
    return notes


def _drop_aliases(change: Change, memory: Memory, note: Note, names: Sequence[str]) -> bool:
    """Take these names from a note's aliases, and say whether it had any."""
    left = [each for each in note.aliases if fold(each) not in map(fold, names)]
    if had := len(left) < len(note.aliases):
        _set_aliases(change, memory, note, left)
    return had


def _set_aliases(change: Change, memory: Memory, note: Note, aliases: Sequence[str]) -> None:
    distinct, id = [*{fold(each): each for each in aliases}.values()], number_of(note)
    if entities.is_bare(memory, id):
        data = entities.render(note.title, note.type, entities.sub_kind_of(memory, id), distinct)
        store_files(memory, change, [(note.path, data)])
    else:
        edits = [Edit(set_field=Field(key="aliases", json=as_json(distinct)))]
        edit(change, EditNoteRequest(source=note.source, ref=note.id, edits=edits), content=False)
