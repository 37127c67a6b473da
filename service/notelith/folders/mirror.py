"""The source's side: its notes without their bytes, kept current from the store's log."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from notelith.engine.caller import Caller
from notelith.folders.ledger import Agreed
from notelith.model.errors import NotelithError, Reason
from notelith.model.times import to_ms
from notelith.v1.history_service_pb2 import (
    Change,
    ListChangesRequest,
    ListChangesResponse,
    WatchRequest,
    WatchResponse,
)
from notelith.v1.note_service_pb2 import (
    ExportNotesRequest,
    ExportNotesResponse,
    File,
    GetNoteRequest,
    GetNoteResponse,
)
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse

# Past this many notes, streaming the whole source is quicker than asking for each.
_FETCHED_ONE_BY_ONE = 500
_IMPORT = "ImportNotes"
_REMOVAL = "DeleteSource"


class Stored(NamedTuple):
    id: str
    checksum: str
    etag: str


def _landmark(change: Change) -> list[int]:
    return [change.revision, to_ms(change.commit_time)]


class Mirror:
    def __init__(self, caller: Caller, source: str) -> None:
        self._caller = caller
        self.source = source
        self._status = self._read_status()
        self.store_id = self._status.store_id
        self.revision = 0
        self.notes: dict[str, Stored] = {}
        self.paths: dict[str, str] = {}
        # Whether a change that was followed deleted the source whole.
        self.removed = False

    def load(self) -> None:
        self._status = self._read_status()
        notes, revision = {}, self._status.revision
        for reply in self._export(omit_data=True):
            notes.update({f.path: Stored(f.id, f.checksum, f.etag) for f in reply.files})
            revision = reply.revision
        self.notes, self.revision = notes, revision
        self.paths = {note.id: path for path, note in notes.items()}

    def is_of_this_store(self) -> bool:
        """Whether the store is still the same one, and has not been put back from a backup."""
        self._status = self._read_status()
        return self._status.store_id == self.store_id and self._status.revision >= self.revision

    def follow(self) -> Collection[str] | None:
        """Catch up with the status last read. Returns the paths touched, or None if unknown."""
        touched: set[str] = set()
        try:
            for change in self._changes(self.revision, self._status.revision):
                self._apply(change, touched)
        except NotelithError as error:
            if error.reason is not Reason.REVISION_OUT_OF_RANGE:
                raise
            self.load()
            return None
        self.revision = self._status.revision
        return touched

    def landmark(self) -> list[int]:
        """The store's latest revision and its time, or nothing if history holds none."""
        request = ListChangesRequest(sources=self._status.held_sources, page_size=1)
        reply = self._caller.call("ListChanges", request, ListChangesResponse)
        return _landmark(reply.changes[0]) if reply.changes else []

    def has(self, landmark: list[int]) -> bool:
        """Whether the store's history runs through a landmark, as far as it goes back."""
        if not landmark or landmark[0] <= self._status.oldest_revision:
            return True
        if landmark == self.landmark():
            return True
        until = min(landmark[0], self._status.revision)
        changes = self._changes(landmark[0] - 1, until, any_source=True)
        return any(_landmark(change) == landmark for change in changes)

    def was_removed_since(self, revision: int) -> bool:
        """Whether the source was deleted whole, or history can no longer rule that out."""
        if revision < self._status.oldest_revision:
            return not self.notes
        return any(map(self._removes, self._changes(revision, self.revision)))

    def imported(self) -> dict[str, Agreed]:
        """Each present note as it last came from a file, as far back as history goes."""
        latest: dict[str, tuple[str, str]] = {}
        for change in self._changes(self._status.oldest_revision, self.revision):
            if change.operation == _IMPORT:
                latest.update({v.id: (v.path, v.checksum) for v in change.versions})
        return {
            path: Agreed(id, checksum)
            for id, (path, checksum) in latest.items()
            if id in self.paths
        }

    def fetch(self, wanted: dict[str, Stored]) -> Iterator[tuple[str, bytes]]:
        """The bytes of those of these notes that have not changed since they were mirrored."""
        files: Iterator[File]
        if len(wanted) > _FETCHED_ONE_BY_ONE:
            files = (file for reply in self._export(omit_data=False) for file in reply.files)
        else:
            files = filter(None, map(self._get, wanted.values()))
        for file in files:
            if (note := wanted.get(file.path)) and note.checksum == file.checksum:
                yield file.path, file.data

    def _get(self, stored: Stored) -> File | None:
        request = GetNoteRequest(source=self.source, ref=stored.id, max_backlinks=1)
        try:
            note = self._caller.call("GetNote", request, GetNoteResponse).note
        except NotelithError as error:
            if error.reason not in (Reason.NOTE_NOT_FOUND, Reason.SOURCE_NOT_FOUND):
                raise
            return None
        return File(path=note.path, data=note.data or note.content.encode(), checksum=note.checksum)

    def _apply(self, change: Change, touched: set[str]) -> None:
        self.removed |= self._removes(change)
        for version in change.versions:
            # Within one revision, another note may already have taken this one's old path.
            old = self.paths.pop(version.id, None)
            if old in self.notes and self.notes[old].id == version.id:
                del self.notes[old]
                touched.add(old)
            if version.etag:
                self.notes[version.path] = Stored(version.id, version.checksum, version.etag)
                self.paths[version.id] = version.path
                touched.add(version.path)

    def _removes(self, change: Change) -> bool:
        # A purged note passes every filter, and so brings other sources' changes with it.
        named = change.sources or any(version.source for version in change.versions)
        return change.operation == _REMOVAL and bool(named)

    def _changes(self, after: int, until: int, *, any_source: bool = False) -> Iterator[Change]:
        """The source's changes in a span of revisions. A large one comes in parts."""
        if after >= until:
            return
        sources = self._status.held_sources if any_source else [self.source]
        request = WatchRequest(after_revision=after, sources=sources)
        for reply in self._caller.stream("Watch", request, WatchResponse):
            if reply.HasField("change") and reply.change.revision <= until:
                yield reply.change
            if reply.revision >= until:
                return

    def _export(self, *, omit_data: bool) -> Iterator[ExportNotesResponse]:
        request = ExportNotesRequest(source=self.source, omit_data=omit_data)
        try:
            yield from self._caller.stream("ExportNotes", request, ExportNotesResponse)
        except NotelithError as error:
            if error.reason is not Reason.SOURCE_NOT_FOUND:
                raise

    def _read_status(self) -> GetStatusResponse:
        return self._caller.call("GetStatus", GetStatusRequest(), GetStatusResponse)
