"""The vocabulary of facts, and a subject's facts at a valid time and a known time."""

from collections.abc import Sequence
from typing import Any

from notelith import _native
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.core.times import WRITABLE_MS
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup.revisions import check_readable, revision_of
from notelith.lookup.valid_time import valid_at
from notelith.schema.close_matches import closest
from notelith.services.memory.entities import subject_notes
from notelith.services.memory.layout import Memory
from notelith.services.note.writes import number_of
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.fact_pb2 import Fact
from notelith.v1.note_pb2 import Node, Note


def node_of(note: Note) -> Node:
    """Describe a note as a graph `Node`."""
    return Node(id=note.id, source=note.source, path=note.path, title=note.title, type=note.type)


def predicate(memory: Memory, asked: str) -> str:
    """Normalise a slot or relation to the pack's name for it. Raises if the pack has none."""
    ontology = memory.ontology
    name = _native.snake(asked[:200])
    if not asked or name in ontology.writable or name in ontology.groups:
        return name
    if name in ontology.remaps:
        return ontology.remaps[name]
    meant = closest(name, [*ontology.writable, *ontology.groups])
    hint = f"; did you mean `{meant}`?" if meant else ""
    raise invalid("slot", f"{shown(asked)} is no writable slot or relation of the pack{hint}")


def known_at(view: View, request: Any) -> int | None:
    """The revision that the request's `known_at` means, or None for the present."""
    return revision_of(view.snapshot, request.known_at) if request.HasField("known_at") else None


def _serialised(
    memory: Memory,
    subjects: Sequence[Note],
    asked: tuple[str, str, bool],
    times: tuple[int, int | None],
) -> list[bytes]:
    view, (valid, known) = memory.view, times
    standpoint = view.rules(memory.source), memory.ontology.native, valid
    known = None if known == view.revision else known
    return _native.facts(view.graph, standpoint, known, ([*map(number_of, subjects)], *asked))


def facts_of(
    memory: Memory,
    subjects: Sequence[Note],
    valid: int,
    *,
    slot: str = "",
    lane: str = "",
    all: bool = False,
    known: int | None = None,
) -> list[Fact]:
    """A subject's facts at the valid time `valid` (ms), as known at the revision `known`.

    `all` includes those that do not hold at that time.
    """
    found = _serialised(memory, subjects, (slot, lane, all), (valid, known))
    return [*map(Fact.FromString, found)]


def list_facts(view: View, request: api.ListFactsRequest) -> api.ListFactsResponse:
    """List a page of a subject's facts and relations at a valid time and a known time."""
    memory = Memory.to_read(view, request.source)
    valid = min(max(valid_at(request), WRITABLE_MS.start), WRITABLE_MS.stop)
    known, skip = known_at(view, request), 0
    # Most answers are one page, and need no token.
    pager = Pager(view, request) if request.page_token or request.page_size else None
    if pager and pager.start:
        known, elapsed, skip = pager.numbers(3)
        known, valid = check_readable(view.snapshot, known), WRITABLE_MS.start + elapsed
    subjects = subject_notes(memory, request.subject, known)
    if (own := subjects[0].source or memory.source.name) != memory.source.name:
        memory = Memory.to_read(view, own)
    asked = predicate(memory, request.slot), request.lane, request.all
    found = _serialised(memory, subjects, asked, (valid, known))
    # A note that was typed may have any lane, so only one that gives nothing is suspect.
    if request.lane and not found:
        memory.lane(request.lane)
    revision = view.revision if known is None else known
    reply = api.ListFactsResponse(subject=node_of(subjects[0]), revision=revision)
    stop = skip + (pager.size if pager else limits.DEFAULT_PAGE_SIZE)
    for fact in map(Fact.FromString, found[skip:stop]):
        (reply.relations if fact.relation else reply.facts).append(fact)
    if stop < len(found):
        pager = pager or Pager(view, request)
        reply.next_page_token = pager.number_token(revision, valid - WRITABLE_MS.start, stop)
    return reply


def get_vocabulary(view: View, request: api.GetVocabularyRequest) -> api.GetVocabularyResponse:
    """Return the entity kinds, slots, relations, lanes and profiles of the source's pack."""
    ontology = Memory.to_come(view, request.source).ontology

    def terms(relations: list[str]) -> api.Terms:
        kinds, slots = ontology.entity_kinds, ontology.writable
        return api.Terms(entity_kinds=[*kinds], slots=[*slots], relations=relations)

    reply = api.GetVocabularyResponse(
        pack=ontology.pack.identity,
        offered=terms(ontology.offered_relations),
        accepted=terms(ontology.accepted_relations),
        object_kinds=[*ontology.kinds.values()],
        lanes=[*ontology.speakers],
        profiles=[*ontology.extractors],
        categories=[*ontology.categories],
        tags=[*ontology.tags],
        extractable_types=[t for t in ontology.extractable if t not in ontology.own_types],
        enrichable_types=[*ontology.enrichable],
        chat_profile=ontology.profile_for("phrases"),
        speakers={lane: name for lane, name in ontology.speakers.items() if name},
        revision=view.revision,
    )
    for name in ontology.slots:
        singular, writable = ontology.is_singular(name), name in ontology.writable
        reply.slots.add(name=name, singular=singular, writable=writable)
    for name, relation in ontology.relations.items():
        reply.relations.add(
            name=name, group=ontology.groups[name], sub_kinds=relation.get("sub_kinds", ())
        )
    return reply
