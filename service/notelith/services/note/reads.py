"""Reading one note."""

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.core.times import now_ms
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.excerpts import excerpt
from notelith.lookup.revisions import revision_of
from notelith.lookup.source_packs import with_active_pack
from notelith.v1.note_service_pb2 import (
    BatchGetNotesRequest,
    BatchGetNotesResponse,
    GetNoteRequest,
    GetNoteResponse,
    ParseNoteRequest,
    ParseNoteResponse,
)
from notelith.v1.parsed_note_pb2 import ParsedNote


def get_note(view: View, request: GetNoteRequest) -> GetNoteResponse | bytes:
    """Read a note, now or at a past revision. The response may be returned already serialised."""
    reply = _get(view, request)
    if not request.note_only:
        return reply
    whole = GetNoteResponse.FromString(reply) if isinstance(reply, bytes) else reply
    for field in ("parsed", "backlinks", "backlinks_truncated"):
        whole.ClearField(field)
    return whole


def _get(view: View, request: GetNoteRequest) -> GetNoteResponse | bytes:
    if request.HasField("as_of"):
        revision = revision_of(view.snapshot, request.as_of)
        if revision is not None:
            return _get_past(view, request, revision)
    if request.max_backlinks < 0:
        raise invalid("max_backlinks", "must not be negative")
    most = min(request.max_backlinks or limits.DEFAULT_PAGE_SIZE, limits.ALL["page_size"])
    source = view.source(request.source)
    id, part = refs.find_part(view, source.name, request.ref)
    if (own := view.graph.source_of(id)) != source.name:
        source = view.source(own or "")
    if request.note_only and not part:
        return GetNoteResponse(note=view.note(id, content=True), revision=view.revision)
    reply = refs.marked_note(view, view.graph.get(view.rules(source), id, most, view.revision))
    return _with_excerpt(reply, part, request.ref)


def batch_get_notes(view: View, request: BatchGetNotesRequest) -> BatchGetNotesResponse:
    """Get many notes in one snapshot. One that fails has its error in its place."""
    limits.check("batch_reads", len(request.requests), "the number of requests")
    reply, size = BatchGetNotesResponse(revision=view.revision), 0
    for each in request.requests:
        view.call.check_deadline()
        result = reply.results.add()
        try:
            got = get_note(view, each)
        except NotelithError as error:
            if error.reason is Reason.DEADLINE_EXCEEDED:
                raise
            error = view.snapshot.screened(error)
            result.error.reason, result.error.message = error.reason.name, error.message
            result.error.metadata.update(error.metadata)
        else:
            serialised = got if isinstance(got, bytes) else got.SerializeToString()
            limits.check("reply_bytes", size := size + len(serialised), "the reply's size")
            result.response.MergeFromString(serialised)
    return reply


def _get_past(view: View, request: GetNoteRequest, revision: int) -> GetNoteResponse | bytes:
    id, part = refs.find_past(view, request.source, request.ref, revision)
    version = view.snapshot.version(id, revision)
    # A source that has been deleted is read as a new one of its name would be.
    source = version and (
        view.find_source(version.source) or with_active_pack(view, version.source)
    )
    reply = source and view.graph.get_past(view.rules(source), id, revision)
    if not reply:
        raise refs.did_not_exist(request.ref, revision)
    return _with_excerpt(reply, part, request.ref)


def _with_excerpt(serialised: bytes, part: str, ref: str) -> GetNoteResponse | bytes:
    if part in ("", "#"):
        return serialised
    reply = GetNoteResponse.FromString(serialised)
    found = excerpt(reply.note, reply.parsed, part)
    if found is None:
        message = f"{reply.note.path} has no {shown(part)}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=ref[:1000])
    reply.excerpt.CopyFrom(found)
    return reply


def parse_note(view: View, request: ParseNoteRequest) -> ParseNoteResponse:
    """Parse bytes under a source's pack, without storing them."""
    view.graph.spend(len(request.data) // 64)
    rules = view.rules(view.source(request.source))
    parsed = rules.parse(request.path or "note.md", request.data, now_ms())
    return ParseNoteResponse(parsed=ParsedNote.FromString(parsed))
