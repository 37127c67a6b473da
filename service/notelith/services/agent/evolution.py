"""Proposing cautious changes to memory notes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from notelith._native import snake
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.core.times import now_ms
from notelith.engine.view import View
from notelith.services.agent import claim_analysis, link_evidence, memory_notes, recall_hints
from notelith.services.agent.link_evidence import Finding
from notelith.services.agent.memory_notes import StoredMemoryNote
from notelith.services.agent.review import Reviewer, is_same
from notelith.services.memory import links
from notelith.services.memory.layout import Memory
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.agent_service_pb2 import MemoryLink, MemoryNote, Proposal

# A note with this many links gets no more, so that repeated runs converge.
_MOST_LINKS = 5
_LEAST_PART_TERMS = 3


def evolve(view: View, request: api.EvolveRequest) -> api.EvolveResponse:
    """Propose additions, links, revisions and supersessions for a page of memory notes."""
    if not 0 <= request.min_confidence <= 1:
        raise invalid("min_confidence", "must be from 0 to 1")
    limits.check("recalled_items", len(request.observations), "the number of observations")
    reviewer = Reviewer(Memory.to_read(view, request.source))
    page, token = memory_notes.page(reviewer.memory, request)
    together = recall_hints.together(view.store.folder)
    found: list[Proposal] = []
    if not request.page_token:
        for note in request.observations:
            found += _addition(reviewer, note, "no note says this yet")
    for stored in page:
        if not (stored.note.superseded_by or _is_to_be_left(view, stored)):
            around = reviewer.near(stored.note)
            found += _splits(reviewer, stored)
            found += _links(reviewer, stored, around, together[stored.number])
            found += _revisions(reviewer, stored, around)
    found = [each for each in found if each.confidence >= request.min_confidence]
    # Of a chain of supersessions the oldest comes first, while its note is still current.
    ages = {stored.note.id: stored.age for stored in page}
    found.sort(key=lambda each: ages.get(each.id, (0, 0)))
    found.sort(
        key=lambda e: (e.action, 0 if e.action == api.PROPOSAL_ACTION_SUPERSEDE else -e.confidence)
    )
    return api.EvolveResponse(proposals=found, next_page_token=token, revision=view.revision)


def _is_to_be_left(view: View, stored: StoredMemoryNote) -> bool:
    """Whether the note is locked, or its latest write was an undo or a restore."""
    entry = view.snapshot.entry(stored.revision)
    undone = entry is not None and entry.operation in ("UndoRevision", "RestoreNote")
    return undone or view.note(stored.number).locked


def _addition(reviewer: Reviewer, given: MemoryNote, reason: str) -> Iterator[Proposal]:
    proposal = Proposal(action=api.PROPOSAL_ACTION_ADD, note=given, reason=reason, confidence=0.9)
    note = proposal.note
    memory_notes.check(reviewer.memory, note, now_ms())
    reviewer.enrich(note)
    if why := claim_analysis.vagueness(note.content):
        proposal.confidence, proposal.reason = 0.4, f"{reason}, but {why}"
    if not any(is_same(note, other.note) for other in reviewer.near(note)):
        yield proposal


def _splits(reviewer: Reviewer, stored: StoredMemoryNote) -> Iterator[Proposal]:
    whole, parts = stored.note, claim_analysis.topics(stored.note.content)
    for part in parts if len(parts) > 1 else ():
        known = memory_notes.find(reviewer.memory, memory_notes.id_for(part, whole.lane))
        if not known and len(claim_analysis.terms(part)) >= _LEAST_PART_TERMS:
            note = MemoryNote(content=part, context=whole.context, lane=whole.lane)
            note.timestamp, note.event = whole.timestamp, whole.event
            note.links.append(MemoryLink(target=whole.id, ground=api.GROUND_REFINEMENT))
            for proposal in _addition(reviewer, note, f"it is one topic of several in {whole.id}"):
                proposal.confidence = min(proposal.confidence, 0.7)
                yield proposal


def _links(
    reviewer: Reviewer,
    stored: StoredMemoryNote,
    around: Sequence[StoredMemoryNote],
    together: Counter[int],
) -> Iterator[Proposal]:
    """Propose links and supersessions from a note to older ones."""
    memory, newer = reviewer.memory, stored.note
    repeated = (
        n for n, count in together.most_common(_MOST_LINKS) if count >= link_evidence.REPEATEDLY
    )
    others = {each.number: each for each in around}
    others |= {n: reviewer.load(n) for n in repeated if _is_memory_note(memory, n)}
    linked = {*links.targets(memory, stored.number), *links.linkers(memory, stored.number)}
    found = []
    for other in others.values():
        older = other.note
        if other.age < stored.age and older.lane == newer.lane and not older.superseded_by:
            if finding := link_evidence.supersession(newer, older):
                yield _between(api.PROPOSAL_ACTION_SUPERSEDE, newer, older, finding)
            elif other.number not in linked and (
                finding := link_evidence.between(
                    newer, older, reviewer.is_entity, together[other.number]
                )
            ):
                found.append(_between(api.PROPOSAL_ACTION_LINK, newer, older, finding))
    found.sort(key=lambda proposal: -proposal.confidence)
    yield from found[: max(_MOST_LINKS - len(newer.links), 0)]


def _is_memory_note(memory: Memory, number: int) -> bool:
    here = memory.view.graph.source_of(number) == memory.source.name
    return here and snake(memory.view.note(number).type) == memory.ontology.note_type


def _between(
    action: api.ProposalAction.ValueType, newer: MemoryNote, older: MemoryNote, finding: Finding
) -> Proposal:
    proposal = Proposal(action=action, id=newer.id, etag=newer.etag, ground=finding.ground)
    proposal.target, proposal.target_etag = older.id, older.etag
    proposal.reason, proposal.confidence = finding.reason, finding.confidence
    return proposal


def _revisions(
    reviewer: Reviewer, stored: StoredMemoryNote, around: Sequence[StoredMemoryNote]
) -> Iterator[Proposal]:
    memory, note = reviewer.memory, stored.note

    def revision(
        confidence: float, reason: str, tags: Sequence[str] = (), context: str = ""
    ) -> Proposal:
        proposal = Proposal(
            action=api.PROPOSAL_ACTION_REVISE, id=note.id, etag=note.etag, tags=tags
        )
        proposal.context, proposal.confidence, proposal.reason = context, confidence, reason
        return proposal

    usual = {
        tag: found[0]
        for tag in note.tags
        if (found := reviewer.usual_tag(tag, around)) and found[1]
    }
    if usual:
        reason = ", ".join(f"{shown(tag)} means {shown(other)}" for tag, other in usual.items())
        yield revision(0.9, reason, [*dict.fromkeys(usual.get(tag, tag) for tag in note.tags)])
    if claim_analysis.says_nothing(note.context):
        linked = {*links.targets(memory, stored.number), *links.linkers(memory, stored.number)}
        others = [reviewer.load(n).note for n in linked if _is_memory_note(memory, n)]
        contexts = {other.context for other in others}
        same_lane = all(other.lane == note.lane for other in others)
        if (
            len(others) > 1
            and same_lane
            and len(contexts) == 1
            and not claim_analysis.says_nothing(context := contexts.pop())
        ):
            yield revision(
                0.85, f"all {len(others)} notes linked with it have this context", (), context
            )
