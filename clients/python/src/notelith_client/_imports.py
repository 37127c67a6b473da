"""Sending an import's batches, and sending them again after a break."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

import grpc

from notelith_client._batches import Batch
from notelith_client._session import Attempts, Session, method
from notelith_client.errors import Unavailable, from_rpc_error
from notelith_client.v1.note_service_pb2 import (
    ImportNotesRequest,
    ImportNotesResponse,
    InspectFolderResponse,
)

_MOST_UNANSWERED = 4


class Progress(NamedTuple):
    """How far an import has come. What it counts as stored is durable."""

    files: int
    created: int
    updated: int
    unchanged: int
    failed: int


class Import:
    """The caller's thread makes batches while gRPC's own sends them."""

    def __init__(
        self,
        session: Session,
        source: str,
        strict: bool,
        folder: str = "",
        inspected: InspectFolderResponse | None = None,
    ) -> None:
        self._attempts = Attempts(session, method("NoteService.ImportNotes"))
        self._source = source or session.settings.source
        self._strict = strict
        self._folder = folder
        self._unanswered: deque[Batch] = deque()
        self._outbox: SimpleQueue[ImportNotesRequest | None] = SimpleQueue()
        self._replies: Any = None
        self._marks = inspected.marks if inspected else None
        self._total = ImportNotesResponse(warnings=inspected.warnings if inspected else ())
        self._files = 0

    def cancel(self) -> None:
        self._attempts.cancel()

    def run(
        self, batches: Iterator[Batch], progress: Callable[[Progress], object] | None
    ) -> ImportNotesResponse:
        """If `batches` raises, the error is raised once the earlier ones are stored."""
        raised: list[Exception] = []
        try:
            for batch in _until_error(batches, raised):
                if len(self._unanswered) == _MOST_UNANSWERED:
                    self._take_answer(progress)
                self._send(batch)
            while self._unanswered:
                self._take_answer(progress)
            self._outbox.put(None)
            # Waiting for the end frees this import's place on the server for the next.
            with suppress(grpc.RpcError):
                next(self._replies or iter(()), None)
        finally:
            self._attempts.cancel()
            self._outbox.put(None)
        if raised:
            raise raised[0]
        self._total.failed.sort(key=lambda file: file.path)
        return self._total

    def _send(self, batch: Batch) -> None:
        batch.request.source, batch.request.strict = self._source, self._strict
        batch.request.folder = self._folder
        if self._marks is not None:
            batch.request.marks.CopyFrom(self._marks)
            # Even empty marks ask the server to look at the files' names.
            batch.request.marks.SetInParent()
        self._unanswered.append(batch)
        if self._replies is None:
            self._open()
        else:
            self._outbox.put(batch.request)

    def _open(self) -> None:
        self._outbox.put(None)
        self._outbox = SimpleQueue()
        for batch in self._unanswered:
            self._outbox.put(batch.request)
        self._replies = self._attempts.start(iter(self._outbox.get, None))

    def _receive(self) -> ImportNotesResponse:
        while True:
            try:
                reply: ImportNotesResponse = next(self._replies)
                return self._attempts.received(reply)
            except grpc.RpcError as failure:
                error = from_rpc_error(failure)
            except StopIteration:
                error = Unavailable("the server ended the import", grpc.StatusCode.UNAVAILABLE)
            self._attempts.wait_after(error)
            self._open()

    def _take_answer(self, progress: Callable[[Progress], object] | None) -> None:
        reply, total = self._receive(), self._total
        batch = self._unanswered.popleft()
        self._files += len(batch.request.files) + len(batch.unsent)
        reply.created += total.created
        reply.updated += total.updated
        reply.unchanged += total.unchanged
        for type in reply.unknown_types:
            reply.unknown_types[type] += total.unknown_types.get(type, 0)
        total.MergeFrom(reply)
        total.failed.extend(batch.unsent)
        if progress:
            counts = total.created, total.updated, total.unchanged, len(total.failed)
            progress(Progress(self._files, *counts))


def _until_error(batches: Iterator[Batch], raised: list[Exception]) -> Iterator[Batch]:
    try:
        yield from batches
    except Exception as error:
        raised.append(error)
