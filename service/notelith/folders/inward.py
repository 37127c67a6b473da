"""Carrying the folder's changes into the store. Every write names the version that it replaces."""

from collections import deque
from collections.abc import Callable, Iterator

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.engine.caller import Caller
from notelith.folders import import_batches
from notelith.folders.ledger import Agreed, Ledger, RefusedFile
from notelith.folders.mirror import MirroredNote
from notelith.folders.plan import Plan
from notelith.folders.report import Did, Report, Step
from notelith.folders.survey import Survey
from notelith.v1.note_service_pb2 import (
    BatchWriteRequest,
    BatchWriteResponse,
    DeleteNoteRequest,
    ImportNotesRequest,
    ImportNotesResponse,
    MoveNoteRequest,
    Operation,
    OperationResult,
)

# A move takes about a millisecond, for which other writers wait.
_MOVES_PER_BATCH = 1_000
# The note changed in the store after the plan was made.
OVERTAKEN = {Reason.STALE_ETAG.name, Reason.NOTE_EXISTS.name, Reason.NOTE_NOT_FOUND.name}
# The same bytes would be refused again, whatever else changes.
_LASTING = {Reason.UNREADABLE_NOTE.name, Reason.LIMIT_EXCEEDED.name, Reason.INVALID_PATH.name}
_OF_ONE_NOTE = OVERTAKEN | _LASTING | {Reason.SCHEMA_VIOLATION.name, Reason.NOTE_LOCKED.name}


class Inward:
    """Applies a plan's moves, uploads and deletions to the store, and updates the ledger."""

    def __init__(
        self, caller: Caller, source: str, plan: Plan, ledger: Ledger, report: Report
    ) -> None:
        self._caller = caller
        self._source = source
        self._plan = plan
        self._ledger = ledger
        self._report = report
        # Paths whose notes changed under the plan.
        self.overtaken: set[str] = set()
        # The revisions that it has made.
        self.revisions: list[int] = []

    def move(self) -> None:
        """Move the notes whose files have moved. A failed move's paths leave the plan."""
        notes, agreed = self._plan.notes, self._ledger.agreed
        origins = {path: old for old, path in self._plan.moves}
        operations = [
            (path, Operation(move=self._move_request(path))) for _, path in self._plan.moves
        ]
        for path, result in self._write(operations, _MOVES_PER_BATCH):
            old = origins.pop(path)
            notes[path] = notes[path]._replace(etag=result.move.note.etag)
            agreed[path] = agreed.pop(old)._replace(signature=0)
            self._report.steps.append(Step(Did.MOVED, path, old))
        self._plan.leave_out({*origins, *origins.values()})

    def upload(
        self, survey: Survey, folder: str, *, strict: bool, progress: Callable[[int], None]
    ) -> None:
        """Import the new and changed files.

        With nothing to upload it sends an empty batch, which applies the active pack and the marks.

        `folder` is the path under which the store knows this one.
        """
        notes, scan = self._plan.notes, survey.scan
        files = [(path, notes[path].etag if path in notes else "") for path in self._plan.uploads]
        scan.choose(files)

        def rescan() -> _native.Scan:
            again = survey.rescan()
            again.choose(files)
            return again

        request = ImportNotesRequest(
            source=self._source, strict=strict, list_stored=True, folder=folder, marks=survey.marks
        )
        header = request.SerializeToString()
        tried: deque[int] = deque()

        def requests() -> Iterator[bytes]:
            for batch, number in (
                import_batches.schemas_first(scan, rescan) if strict else import_batches.of(scan)
            ):
                tried.append(number)
                yield header + batch

        for reply in self._caller.import_batches(requests()):
            self._record(reply, survey)
            progress(tried.popleft())

    def delete(self) -> None:
        """Delete the notes whose files are gone."""
        operations = [
            (path, Operation(delete=self._delete_request(path))) for path in self._plan.deletes
        ]
        for path, _ in self._write(operations, limits.ALL["batch_operations"]):
            self._ledger.agreed.pop(path, None)
            del self._plan.notes[path]
            self._report.steps.append(Step(Did.DELETED, path))
            if why := self._plan.skipped.get(path):
                self._report.left_source[path] = why

    def _move_request(self, path: str) -> MoveNoteRequest:
        id, _, etag = self._plan.notes[path]
        return MoveNoteRequest(source=self._source, ref=id, path=path, etag=etag, path_only=True)

    def _delete_request(self, path: str) -> DeleteNoteRequest:
        id, _, etag = self._plan.notes[path]
        return DeleteNoteRequest(source=self._source, ref=id, etag=etag, ignore_lock=True)

    def _record(self, reply: ImportNotesResponse, survey: Survey) -> None:
        report, agreed, notes = self._report, self._ledger.agreed, self._plan.notes
        report.revision = max(report.revision, reply.revision)
        report.findings += reply.findings
        report.warnings += reply.warnings
        report.unknown_types.update(reply.unknown_types)
        report.new_dialect = report.new_dialect or reply.new_dialect
        report.suggested_dialect = report.suggested_dialect or reply.suggested_dialect
        if reply.created or reply.updated:
            self.revisions.append(reply.revision)
        for file in reply.stored:
            path = file.path
            # The stamps were taken before the bytes were read, so a write since then shows.
            agreed[path] = Agreed(file.id, file.checksum, *survey.stamps[path])
            report.steps.append(Step(Did.UPDATED if path in notes else Did.CREATED, path))
            notes[path] = MirroredNote(file.id, file.checksum, file.etag)
        for failed in reply.failed:
            self._fail(failed.path, failed.reason, failed.error_reason)
            signature = survey.stamps[failed.path][0]
            if signature and failed.error_reason in _LASTING:
                refusal = RefusedFile(signature, failed.reason, failed.error_reason)
                self._ledger.refused[failed.path] = refusal

    def _write(
        self, operations: list[tuple[str, Operation]], most: int
    ) -> Iterator[tuple[str, OperationResult]]:
        for at in range(0, len(operations), most):
            yield from self._write_batch(operations[at : at + most])

    def _write_batch(
        self, operations: list[tuple[str, Operation]]
    ) -> Iterator[tuple[str, OperationResult]]:
        """A batch is all or none, so a refused one is halved until the note at fault is alone."""
        request = BatchWriteRequest(operations=[operation for _, operation in operations])
        try:
            reply = self._caller.call("BatchWrite", request, BatchWriteResponse)
        except NotelithError as error:
            if error.reason.name not in _OF_ONE_NOTE:
                raise
            if half := len(operations) // 2:
                yield from self._write_batch(operations[:half])
                yield from self._write_batch(operations[half:])
            else:
                cause = error.message.removeprefix("operation 0: ")
                self._fail(operations[0][0], cause, error.reason.name)
            return
        self._report.revision = max(self._report.revision, reply.revision)
        self._report.findings += reply.findings
        self.revisions.append(reply.revision)
        yield from zip((path for path, _ in operations), reply.results, strict=True)

    def _fail(self, path: str, reason: str, error_reason: str) -> None:
        self._report.fail(path, reason, error_reason)
        if error_reason in OVERTAKEN:
            self.overtaken.add(path)
