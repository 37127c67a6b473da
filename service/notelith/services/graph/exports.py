"""A source's notes and relationships with their properties, all as of one revision."""

from bisect import bisect_left
from collections.abc import Sequence

from notelith import _native
from notelith.core import limits
from notelith.core.calls import TooLong
from notelith.core.errors import invalid
from notelith.core.names import id_number, shown
from notelith.engine.view import View
from notelith.lookup.index_check import check_index
from notelith.lookup.revisions import check_readable, revision_of
from notelith.lookup.valid_time import required_ontology, valid_at
from notelith.services.graph import packed_sources
from notelith.v1.graph_service_pb2 import ExportGraphRequest, ExportGraphResponse

# Each step looks up its links' targets anew, so fewer steps are quicker.
_STEP_NOTES = 100_000
_STEP_BYTES = 32 << 20
# A step in the past starts by reading every note's names, so there are few such steps.
_PAST_STEP_BYTES = 96 << 20


def export_graph(
    view: View, request: ExportGraphRequest, cursor: bytes
) -> tuple[bytes, Sequence[bytes]]:
    """Read the next notes. The cursor is the revision, the valid time and the next id."""
    if view.call.budget is not None:
        raise TooLong
    source = view.source(request.source)
    if cursor:
        revision, time, start = map(int, cursor.split())
        check_readable(view.snapshot, revision)
    else:
        check_index(view)
        if request.HasField("valid_at"):
            required_ontology(view, source.name)
        asked = revision_of(view.snapshot, request.as_of)
        revision, time, start = view.revision if asked is None else asked, valid_at(request), 0
    is_past = revision != view.revision
    every = list(range(1, view.snapshot.state.next_id)) if is_past else []
    if is_past:
        ids = every[bisect_left(every, start) :]
    else:
        ids = view.graph.ids([(source.name, ())], b"", start, _STEP_NOTES)
    replies, done = _native.export_graph(
        view.graph,
        packed_sources.prepare(view, source).native,
        (ids, every, _wanted(request)),
        (revision if is_past else None, time),
        (revision, _PAST_STEP_BYTES if is_past else _STEP_BYTES),
    )
    if not (cursor or replies):
        replies = [ExportGraphResponse(revision=revision).SerializeToString()]
    has_more = done < len(ids) or (not is_past and len(ids) == _STEP_NOTES)
    return f"{revision} {time} {ids[done - 1] + 1}".encode() if has_more else b"", replies


def _wanted(request: ExportGraphRequest) -> list[int] | None:
    limits.check("query_rows", len(request.ids), "the number of ids")
    wanted = []
    for text in request.ids:
        if (id := id_number(text)) is None:
            raise invalid("ids", f"has {shown(text)}, which is no id such as id:12")
        wanted.append(id)
    return wanted or None
