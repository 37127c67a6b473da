"""A source's notes as files, all as of one revision, with no snapshot held between replies."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import id_text
from notelith.core.times import to_timestamp
from notelith.engine.pagination import Pager
from notelith.engine.view import View, Views
from notelith.lookup.index_check import listed_notes
from notelith.lookup.revisions import check_readable, etag_of
from notelith.v1.note_service_pb2 import ExportNotesRequest, ExportNotesResponse

_NOTES_PER_STEP = 500
# A server answers other calls between replies, so steps that find no file also give one sometimes.
_STEPS_PER_EMPTY_REPLY = 10


def export_notes(views: Views, request: ExportNotesRequest) -> Iterator[ExportNotesResponse]:
    """Stream every intact note, then raise `STORE_DAMAGED` if any may have been missed."""
    with views.open() as view:
        export = _Export(view, request)
    export.list_notes(views)
    is_first, empty_steps = True, 0
    while is_first or not export.done:
        reply = export.next_reply(views)
        empty_steps += 1
        if reply.files or reply.failed or is_first or empty_steps == _STEPS_PER_EMPTY_REPLY:
            yield reply
            is_first, empty_steps = False, 0
    export.finish()


class _Export:
    def __init__(self, view: View, request: ExportNotesRequest) -> None:
        self._source = view.source(request.source).name
        self._omit_data = request.omit_data
        folder = request.folder.removeprefix("./").strip("/")
        self._prefix = _composed(f"{folder}/") if folder not in ("", ".") else ""
        self._pager = Pager(view, request, field="resume_token")
        # The token counts the failures, so that a resumed export still ends with an error.
        revision, self._start, self._failures = self._pager.numbers(3)
        self._revision = revision if self._pager.start else view.revision
        self._ids: Sequence[int] = ()
        # The notes changed since the revision. The others are still as they were listed.
        self._changed: set[int] = set()
        self._seen_revision = self._revision
        self._step = _NOTES_PER_STEP
        self._index_damage: NotelithError | None = None
        self._first_failure: NotelithError | None = None

    @property
    def done(self) -> bool:
        return not self._ids or self._start > self._ids[-1]

    def list_notes(self, views: Views) -> None:
        with views.open() as view:
            every_id = range(1, view.snapshot.state.next_id)
        try:
            with views.open() as view:
                self._follow_log(view)
                present = listed_notes(view.snapshot, self._source)
            self._ids = sorted({*present, *self._changed}) if self._changed else present
        except NotelithError as error:
            if error.reason is not Reason.STORE_DAMAGED:
                raise
            # The notes' versions do not depend on the index.
            self._ids, self._index_damage = every_id, error

    def _follow_log(self, view: View) -> None:
        check_readable(view.snapshot, self._revision)
        for later in range(self._seen_revision + 1, view.revision + 1):
            entry = view.snapshot.entry(later)
            self._changed.update(entry.ids if entry else ())
        self._seen_revision = view.revision

    def next_reply(self, views: Views) -> ExportNotesResponse:
        at = bisect_left(self._ids, self._start)
        ids = self._ids[at : at + self._step]
        reply = ExportNotesResponse()
        try:
            with views.open() as view:
                reply, self._start = self._read(view, ids)
            self._step = min(2 * self._step, _NOTES_PER_STEP)
        except NotelithError as error:
            if error.reason is not Reason.STORE_DAMAGED or not ids:
                raise
            # LMDB gives up on a transaction that has met a damaged page. So the note at fault is
            # found by shorter steps, each in a new one.
            self._step = 1
            if len(ids) == 1:
                path = error.metadata.get("path", id_text(ids[0]))
                reply.failed.add(path=path, reason=error.message, error_reason=error.reason.name)
                self._first_failure = self._first_failure or error
                self._start, self._failures = ids[0] + 1, self._failures + 1
        reply.revision = self._revision
        reply.resume_token = self._pager.number_token(self._revision, self._start, self._failures)
        return reply

    def _read(self, view: View, ids: Sequence[int]) -> tuple[ExportNotesResponse, int]:
        """The files of as many of these notes as fit a reply, and the id to go on from."""
        self._follow_log(view)
        unchanged = [id for id in ids if id not in self._changed]
        view.graph.confirm(unchanged, None if self._index_damage else self._source, view.revision)
        reply, size = ExportNotesResponse(), 0
        for id in ids:
            version = view.snapshot.version(id, self._revision)
            if (
                version
                and not version.deleted
                and version.source == self._source
                and (not self._prefix or _composed(version.path).startswith(self._prefix))
            ):
                size += len(version.path) + (0 if self._omit_data else version.size)
                if size > limits.REPLY_BYTES and reply.files:
                    return reply, id
                reply.files.add(
                    path=version.path,
                    data=b"" if self._omit_data else view.snapshot.text(version),
                    write_time=to_timestamp(version.written),
                    etag=etag_of(version),
                    id=id_text(id),
                    checksum=version.checksum.hex(),
                )
        return reply, ids[-1] + 1 if ids else self._start

    def finish(self) -> None:
        if self._failures:
            first = self._first_failure
            notes = "1 damaged note" if self._failures == 1 else f"{self._failures:,} damaged notes"
            cause = first.message if first else "`notelith check` names them"
            metadata = first.metadata if first else {}
            raise NotelithError(
                Reason.STORE_DAMAGED, f"the export lacks {notes}: {cause}", **metadata
            )
        if self._index_damage:
            raise self._index_damage


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)
