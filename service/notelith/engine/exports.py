"""A source's notes as files, all as of one revision, with no snapshot held between replies."""

from collections.abc import Iterator

from notelith.engine.pages import Pager
from notelith.engine.revisions import check_readable
from notelith.engine.versions import etag_of
from notelith.engine.view import View, Views
from notelith.model import limits
from notelith.model.names import id_text
from notelith.model.times import to_timestamp
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_service_pb2 import ExportNotesRequest, ExportNotesResponse

_FILES_PER_REPLY = 500


def export_notes(views: Views, request: ExportNotesRequest) -> Iterator[ExportNotesResponse]:
    with views.open() as view:
        source = view.source(request.source).name
        pager = Pager(view, request, field="resume_token")
        revision, start = pager.numbers(2) if pager.start else (view.revision, 0)
    export = _Export(source, request, revision, start)
    first = True
    while True:
        with views.open() as view:
            reply = export.next_reply(view)
        if reply.files or first:
            reply.resume_token = pager.number_token(revision, export.start)
            yield reply
        if export.done:
            return
        first = False


class _Export:
    def __init__(self, source: str, request: ExportNotesRequest, revision: int, start: int) -> None:
        self._source = source
        self._omit_data = request.omit_data
        self._filter = NoteFilter(folder=request.folder).SerializeToString()
        self._revision = revision
        folder = request.folder.removeprefix("./").strip("/")
        self._prefix = f"{folder}/" if folder not in ("", ".") else ""
        # The notes changed since the revision, which the present indexes may have wrong.
        self._changed: set[int] = set()
        self._seen_revision = revision
        self.start = start
        self.done = False

    def _next_ids(self, view: View) -> list[int]:
        check_readable(view.snapshot, self._revision)
        for later in range(self._seen_revision + 1, view.revision + 1):
            entry = view.snapshot.entry(later)
            self._changed.update(entry.ids if entry else ())
        self._seen_revision = view.revision
        present = view.graph.ids([(self._source, ())], self._filter, self.start, _FILES_PER_REPLY)
        changed = (id for id in self._changed if id >= self.start)
        return sorted({*present, *changed})[:_FILES_PER_REPLY]

    def next_reply(self, view: View) -> ExportNotesResponse:
        reply = ExportNotesResponse(revision=self._revision)
        ids = self._next_ids(view)
        self.done = not ids
        size = 0
        for id in ids:
            version = view.snapshot.version(id, self._revision)
            if (
                version
                and not version.deleted
                and version.source == self._source
                and (id not in self._changed or version.path.startswith(self._prefix))
            ):
                size += len(version.path) + (0 if self._omit_data else version.size)
                if size > limits.REPLY_BYTES and reply.files:
                    break
                reply.files.add(
                    path=version.path,
                    data=b"" if self._omit_data else view.snapshot.text(version),
                    write_time=to_timestamp(version.written),
                    etag=etag_of(version),
                    id=id_text(id),
                    checksum=version.checksum.hex(),
                )
            self.start = id + 1
        return reply
