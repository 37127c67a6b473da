"""The store's side of a sync: a source's notes without their bytes, kept current from the log."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from notelith.core.errors import NotelithError, Reason
from notelith.core.times import to_ms
from notelith.engine.caller import Caller
from notelith.folders.files import checksum_of
from notelith.folders.ledger import Agreed, Ledger
from notelith.v1.history_service_pb2 import (
    Change,
    ListChangesRequest,
    ListChangesResponse,
    WatchRequest,
    WatchResponse,
)
from notelith.v1.note_pb2 import Note
from notelith.v1.note_service_pb2 import (
    ExportNotesRequest,
    ExportNotesResponse,
    GetNoteRequest,
    GetNoteResponse,
)
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse

# Past this many notes, streaming the whole source is quicker than asking for each.
_FETCHED_ONE_BY_ONE = 500
_IMPORT = "ImportNotes"
_REMOVAL = "DeleteSource"


class MirroredNote(NamedTuple):
    """What a sync needs to know of a note's current version."""

    id: str
    checksum: str
    etag: str


class History(NamedTuple):
    """What the log says of earlier versions, for a folder that has no ledger."""

    # Each note as it last came from a file, by the path that it had then.
    imported: dict[str, Agreed]
    # The note that has had each (path, checksum), for the paths that were asked about.
    versions: dict[tuple[str, str], str]


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except NotelithError as error:
        if error.reason is not Reason.STORE_DAMAGED:
            raise


def _landmark(change: Change) -> list[int]:
    return [change.revision, to_ms(change.commit_time)]


class Mirror:
    """An in-memory listing of one source's notes, as of `revision`."""

    def __init__(self, caller: Caller, source: str) -> None:
        self._caller = caller
        self.source = source
        self._status = self._read_status()
        self.store_id = self._status.store_id
        self.revision = 0
        self.notes: dict[str, MirroredNote] = {}
        self.paths: dict[str, str] = {}
        # Whether a change that was followed deleted the source whole.
        self.removed = False
        # Set when a change that was followed gave the source other options, such as a dialect.
        self.has_new_options = False
        # The notes whose latest change, of those that have been read, deleted or purged them.
        self._deleted: set[str] = set()

    def load(self) -> None:
        """List the whole source afresh."""
        self._status = self._read_status()
        self._deleted.clear()
        notes, revision = {}, self._status.revision
        for reply in self._export(omit_data=True):
            notes.update({f.path: MirroredNote(f.id, f.checksum, f.etag) for f in reply.files})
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

    def has_seen(self, ledger: Ledger) -> bool:
        """False if the store was put back from a backup, and never had what the ledger agreed."""
        return ledger.revision <= self.revision and self.has(ledger.landmark)

    def was_removed_since(self, revision: int) -> bool:
        """Whether the source was deleted whole, or history can no longer rule that out."""
        if revision < self._status.oldest_revision:
            return not self.notes
        return any(map(self._removes, self._changes(revision, self.revision)))

    def history(self, paths: Collection[str]) -> History:
        """What the log says of the present notes, as far back as it goes."""
        latest: dict[str, tuple[str, str]] = {}
        had: dict[str, set[tuple[str, str]]] = {}
        for change in self._changes(self._status.oldest_revision, self.revision):
            if change.operation == _IMPORT:
                latest.update({v.id: (v.path, v.checksum) for v in change.versions})
            for version in change.versions:
                if not version.etag:
                    # Text that came after a deletion was not made from the text before it.
                    had.pop(version.id, None)
                elif version.path in paths:
                    had.setdefault(version.id, set()).add((version.path, version.checksum))
        return History(
            {path: Agreed(id, sum) for id, (path, sum) in latest.items() if id in self.paths},
            {
                version: id
                for id, versions in had.items()
                if id in self.paths
                for version in versions
            },
        )

    def deleted(self, ids: Collection[str], since: int) -> set[str]:
        """Those of these notes whose deletion is in the log, most likely after revision `since`."""
        oldest = self._status.oldest_revision
        for after in dict.fromkeys((max(since, oldest), oldest)):
            if not self._deleted.issuperset(ids):
                for change in self._changes(after, self.revision):
                    self._note_deletions(change)
        return self._deleted.intersection(ids)

    def check_absent(self, id: str) -> None:
        """Raise if the store has this note at the mirror's revision, though it did not list it."""
        note = self._get(id)
        if note and note.source == self.source and note.revision <= self.revision:
            message = f"the store has {note.path} and does not list it: run `notelith check`"
            raise NotelithError(Reason.STORE_DAMAGED, message, path=note.path)

    def fetch(self, wanted: dict[str, MirroredNote]) -> Iterator[tuple[str, bytes | None]]:
        """The bytes of those of these notes that have not changed since they were mirrored.

        They are None if they fail their checksum.
        """
        if len(wanted) > _FETCHED_ONE_BY_ONE:
            wanted = wanted.copy()
            with _unless_damaged():
                for file in (f for reply in self._export(omit_data=False) for f in reply.files):
                    note = wanted.get(file.path)
                    if note and note.checksum == checksum_of(file.data):
                        del wanted[file.path]
                        yield file.path, file.data
        for path, stored in wanted.items():
            data = None
            with _unless_damaged():
                found = self._get(stored.id)
                if not found or (found.path, found.checksum) != (path, stored.checksum):
                    continue
                data = found.data or found.content.encode()
            yield path, data if data is not None and checksum_of(data) == stored.checksum else None

    def _get(self, id: str) -> Note | None:
        request = GetNoteRequest(source=self.source, ref=id, max_backlinks=1)
        try:
            return self._caller.call("GetNote", request, GetNoteResponse).note
        except NotelithError as error:
            if error.reason not in (Reason.NOTE_NOT_FOUND, Reason.SOURCE_NOT_FOUND):
                raise
            return None

    def _note_deletions(self, change: Change) -> None:
        for version in change.versions:
            (self._deleted.discard if version.etag else self._deleted.add)(version.id)

    def _apply(self, change: Change, touched: set[str]) -> None:
        self.removed |= self._removes(change)
        self.has_new_options |= self.source in change.sources and change.operation != _IMPORT
        self._note_deletions(change)
        for version in change.versions:
            # Within one revision, another note may already have taken this one's old path.
            old = self.paths.pop(version.id, None)
            if old in self.notes and self.notes[old].id == version.id:
                del self.notes[old]
                touched.add(old)
            if version.etag:
                self.notes[version.path] = MirroredNote(version.id, version.checksum, version.etag)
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
