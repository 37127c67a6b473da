"""Storing memory notes and applying proposals. No write changes a note's claim."""

from itertools import count

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_text, shown
from notelith.engine.change import Change
from notelith.markdown.yaml_text import as_json
from notelith.services.agent import link_evidence, memory_notes
from notelith.services.agent.memory_notes import StoredMemoryNote
from notelith.services.agent.review import is_same
from notelith.services.memory.companions import to_write
from notelith.services.memory.layout import Memory
from notelith.services.note.edits import edit
from notelith.services.note.writes import check_etag, put_note
from notelith.services.schema.validation import judge
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.agent_service_pb2 import MemoryLink, MemoryNote, Proposal
from notelith.v1.edit_pb2 import Edit, Field
from notelith.v1.note_service_pb2 import EditNoteRequest


def _add(change: Change, memory: Memory, note: MemoryNote) -> tuple[int, bool]:
    """Store a note unless its claim is stored already. Returns its id and whether it is new."""
    memory_notes.check(memory, note, change.time)
    if note.event:
        memory.episode_id(note.event)
    for link in note.links:
        _check_link(note, memory_notes.required(memory, link.target), link)
    # A claim that was superseded may come to hold again, and is then a new note.
    for id in (
        [note.id] if note.id else (memory_notes.id_for(note.content, note.lane, n) for n in count())
    ):
        if not (number := memory_notes.find(memory, id)):
            break
        known = memory_notes.load(memory, number)
        if is_same(known.note, note) and (note.id or not known.note.superseded_by):
            for link in note.links:
                _link(change, memory, memory_notes.load(memory, number), link)
            return number, False
        if note.id:
            message = f"the memory note {shown(id)} has other content, and a claim is never changed"
            raise NotelithError(Reason.NOTE_EXISTS, message, path=known.note.path)
    note.id = id
    data = memory_notes.render(memory, note, change.time)
    return put_note(change, memory.source, memory.note_path(id), data, None)[0], True


def store_note(change: Change, request: api.RememberRequest) -> api.RememberResponse:
    """Remember's write step: store the reviewed note and validate it against its schema."""
    memory = to_write(change, request.source)
    number, created = _add(change, memory, request.note)
    judge(change, [number])
    return api.RememberResponse(note=memory_notes.load(memory, number).note, created=created)


def _check_link(note: MemoryNote, target: StoredMemoryNote, link: MemoryLink) -> None:
    if not (link.ground or link.supersedes) or link.ground not in api.Ground.values():
        raise invalid(
            "ground", f"is missing for the link to {shown(link.target)}, and a link needs one"
        )
    if note.path == target.note.path:
        raise invalid("target", f"{shown(link.target)} is the note itself")
    if link.supersedes and (note.lane != target.note.lane or note.superseded_by):
        problem = "can be superseded only by a current note of its own lane"
        raise invalid("target", f"{shown(link.target)} {problem}")


def _edit(change: Change, memory: Memory, stored: StoredMemoryNote, edits: list[Edit]) -> None:
    request = EditNoteRequest(source=memory.source.name, ref=id_text(stored.number), edits=edits)
    edit(change, request, content=False)


def _link(change: Change, memory: Memory, stored: StoredMemoryNote, link: MemoryLink) -> None:
    _check_link(stored.note, memory_notes.required(memory, link.target), link)
    if not any(
        (e.target, e.supersedes) == (link.target, link.supersedes) for e in stored.note.links
    ):
        _edit(change, memory, stored, [Edit(append=memory_notes.link_line(memory, link))])


def _revise(change: Change, memory: Memory, stored: StoredMemoryNote, proposal: Proposal) -> None:
    if not proposal.confidence >= link_evidence.HIGH:
        raise invalid(
            "confidence", f"is {proposal.confidence:.2f}, and a revision needs {link_evidence.HIGH}"
        )
    fields = [Field(key="tags", json=as_json([*proposal.tags]))] * bool(proposal.tags)
    fields += [Field(key="context", text=proposal.context)] * bool(proposal.context)
    if not fields:
        raise invalid("tags", "and context are both empty, so there is nothing to revise")
    _edit(change, memory, stored, [Edit(set_field=field) for field in fields])


def _apply(change: Change, memory: Memory, proposal: Proposal) -> int:
    if proposal.action == api.PROPOSAL_ACTION_ADD:
        return _add(change, memory, proposal.note)[0]
    stored = memory_notes.required(memory, proposal.id)
    if proposal.action == api.PROPOSAL_ACTION_REVISE:
        _revise(change, memory, stored, proposal)
    else:
        supersedes = proposal.action == api.PROPOSAL_ACTION_SUPERSEDE
        link = MemoryLink(target=proposal.target, ground=proposal.ground, supersedes=supersedes)
        _link(change, memory, stored, link)
    return stored.number


def _check_etags(memory: Memory, proposal: Proposal) -> None:
    if not proposal.action or proposal.action not in api.ProposalAction.values():
        raise invalid("action", "must be add, link, revise or supersede")
    named = [(proposal.id, proposal.etag), (proposal.target, proposal.target_etag)]
    needed = {api.PROPOSAL_ACTION_ADD: 0, api.PROPOSAL_ACTION_REVISE: 1}.get(proposal.action, 2)
    for id, etag in named[:needed]:
        note = memory.view.note(memory_notes.required(memory, id).number)
        if not etag:
            raise invalid("etag", f"is missing for {shown(id)}")
        check_etag(note.path, note, etag)


def apply_proposals(
    change: Change, request: api.ApplyProposalsRequest
) -> api.ApplyProposalsResponse:
    """Apply Evolve's proposals in one revision. If one is stale or invalid, none is applied."""
    limits.check("proposals", len(request.proposals), "the number of proposals")
    memory, changed = to_write(change, request.source), dict[int, None]()
    # All are checked first, since several may change one note.
    for applying in (False, True):
        for at, proposal in enumerate(request.proposals, 1):
            try:
                if applying:
                    changed[_apply(change, memory, proposal)] = None
                else:
                    _check_etags(memory, proposal)
            except NotelithError as error:
                message = f"proposal {at}: {error.message}"
                raise NotelithError(error.reason, message, **error.metadata) from None
    judge(change, [*changed])
    return api.ApplyProposalsResponse(notes=[memory_notes.load(memory, id).note for id in changed])
