"""Editing the notes that a statement returns.

The statement runs in a read of its own, so that it never holds the write lock. The write then
checks that none of its notes has changed since.
"""

import pickle
from dataclasses import dataclass
from functools import reduce

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_number
from notelith.core.query_results import elements
from notelith.engine.change import Change
from notelith.engine.scripts import Ask, Script
from notelith.engine.view import View
from notelith.lookup.source_packs import writable_source
from notelith.services.note.edits import apply_edit, check_edits
from notelith.services.note.rewrites import Rewriter
from notelith.services.query.statements import run_query
from notelith.v1.note_pb2 import Node
from notelith.v1.note_service_pb2 import EditNotesRequest, EditNotesResponse
from notelith.v1.query_service_pb2 import RunQueryRequest, RunQueryResponse

_TRIES = 3


@dataclass(slots=True)
class Matches:
    """A request with its statement's answer. The engine takes it for the request itself."""

    request: bytes
    request_id: str
    validate_only: bool
    revision: int
    ids: list[int]
    notices: list[str]

    def SerializeToString(self, *, deterministic: bool) -> bytes:
        """What a repeated request id is compared by."""
        return self.request


def edit_notes(request: EditNotesRequest) -> Script[EditNotesResponse]:
    """Find the notes and edit them, starting again if another writer changed one in between."""
    check_edits(request.edits)
    tries = 0
    while True:
        matches = yield Ask(find_matches, request.SerializeToString())
        try:
            return EditNotesResponse.FromString((yield Ask(edit_matches, matches)))
        except NotelithError as error:
            if error.reason is not Reason.STALE_ETAG or (tries := tries + 1) == _TRIES:
                raise


def find_matches(view: View, request: EditNotesRequest) -> bytes:
    """Run the statement, and return the pickled `Matches`."""
    query = RunQueryRequest(
        statement=request.statement,
        parameters=request.parameters,
        sources=[view.source(request.source).name],
        type_match=request.type_match,
    )
    first, *rest = map(RunQueryResponse.FromString, run_query(view, query, b"")[1])
    if first.truncated:
        raise invalid("statement", "returns more rows than the limit query_rows")
    values = [value for reply in (first, *rest) for row in reply.rows for value in row.values]
    ids = {id_number(each.id) or 0 for each in elements(values) if isinstance(each, Node)}
    if not ids and any(value.WhichOneof("kind") not in (None, "list") for value in values):
        raise invalid("statement", "must return the notes themselves, as in RETURN n")
    notices = [notice.message for notice in first.notices]
    notices += ["the statement returns no note"] * (not ids)
    serialised = request.SerializeToString(deterministic=True)
    options = request.request_id, request.validate_only
    return pickle.dumps(Matches(serialised, *options, view.revision, sorted(ids), notices))


def edit_matches(change: Change, matches: Matches) -> EditNotesResponse:
    """Apply the edits to each note, as one revision."""
    request = EditNotesRequest.FromString(matches.request)
    if change.revision - 1 > matches.revision:
        for version in map(change.snapshot.version, matches.ids):
            if version is None or version.revision > matches.revision:
                message = "nothing was changed, since the statement's notes keep changing"
                raise NotelithError(Reason.STALE_ETAG, message)
    source = writable_source(change, request.source)
    rewriter = Rewriter(change, source, ignore_lock=request.ignore_lock)
    rewriter.notices += matches.notices
    rewriter.edit(matches.ids, lambda document: reduce(apply_edit, request.edits, document))
    report = rewriter.report(skip_failures=request.skip_failures, with_diff=request.validate_only)
    return EditNotesResponse(matched_count=len(matches.ids), rewrite=report)
