"""Editing a note."""

from notelith.engine import refs
from notelith.engine.change import Change
from notelith.engine.validation import judge
from notelith.engine.view import note_bytes
from notelith.engine.writes import check_etag, check_unlocked, number_of, put_note
from notelith.markdown.document import Document, refusals_about
from notelith.markdown.edits import apply_edit
from notelith.model import limits
from notelith.model.errors import invalid
from notelith.v1.note_service_pb2 import EditNoteRequest, EditNoteResponse


def edit(change: Change, request: EditNoteRequest, *, content: bool) -> EditNoteResponse:
    if not request.edits:
        raise invalid("edits", "is empty: give at least one edit")
    limits.check("edits_per_request", len(request.edits), "the number of edits")
    id = refs.find_whole(change, change.source(request.source).name, request.ref)
    note = change.note(id, content=True)
    check_etag(note.path, note, request.etag)
    check_unlocked(note, request.ignore_lock)
    source = change.source(note.source)
    document = Document(change.rules(source), note.path, note_bytes(note), change.time)
    for at, one in enumerate(request.edits, 1):
        change.call.check_deadline()
        with refusals_about(note.path, f", edit {at}" if len(request.edits) > 1 else ""):
            document = apply_edit(document, one)
    _, kind, warnings = put_note(change, source, note.path, document.data, note)
    return EditNoteResponse(note=change.note(id, content=content), kind=kind, warnings=warnings)


def edit_note(change: Change, request: EditNoteRequest) -> EditNoteResponse:
    reply = edit(change, request, content=True)
    reply.findings.extend(judge(change, [number_of(reply.note)]))
    return reply
