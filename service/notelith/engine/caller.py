"""Calling the RPCs by name, and doing so in this process, without a server."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol, TypeVar

from google.protobuf.message import Message

from notelith.engine.engine import Engine
from notelith.engine.methods import METHODS, Kind
from notelith.engine.scripts import Ask, advance
from notelith.model.calls import Call
from notelith.model.errors import NotelithError
from notelith.v1.note_service_pb2 import ImportNotesResponse

M = TypeVar("M", bound=Message)

# Another process may be the writer, so an idle stream can only look again.
_POLL_SECONDS = 0.02
_IDLE_SECONDS = 1.0


class Caller(Protocol):
    """The API, wherever it runs. Every refusal is a `NotelithError`."""

    def call(self, method: str, request: Message, reply: type[M]) -> M: ...

    def stream(self, method: str, request: Message, reply: type[M]) -> Iterator[M]: ...

    def call_each(self, method: str, requests: Iterable[Message], reply: type[M]) -> Iterator[M]:
        """Answer a stream of requests in order. Another thread may draw them."""

    def import_batches(self, batches: Iterable[bytes]) -> Iterator[ImportNotesResponse]:
        """Answer each serialised `ImportNotesRequest` in order. Another thread may draw them."""

    def close(self) -> None: ...


class EmbeddedCaller:
    """Opens the store itself, and creates it if it is not there."""

    def __init__(self, folder: Path, actor: str) -> None:
        self._engine = Engine(folder)
        self._actor = actor

    def call(self, method: str, request: Message, reply: type[M]) -> M:
        return _decode(self._answer(method, request.SerializeToString()), reply)

    def call_each(self, method: str, requests: Iterable[Message], reply: type[M]) -> Iterator[M]:
        return (self.call(method, request, reply) for request in requests)

    def _answer(self, method: str, request: bytes) -> bytes | NotelithError:
        kind, call = METHODS[method].kind, self._new_call()
        if kind is Kind.WRITE:
            return self._engine.commit([self._engine.prepare(method, request, call)])[0]
        if kind is not Kind.SCRIPT:
            return self._engine.read(method, request, call)
        script = self._engine.script(method, request)
        outcome: object = None
        while not isinstance(step := advance(script, outcome), bytes):
            try:
                outcome = self._answer(*step) if isinstance(step, Ask) else step()
            except NotelithError as refusal:
                outcome = refusal
        return step

    def stream(self, method: str, request: Message, reply: type[M]) -> Iterator[M]:
        # Read before each step, so that a commit during the step ends the wait at once.
        seen = self._engine.revision()
        for item in self._engine.stream(method, request.SerializeToString(), self._new_call()):
            if item is None:
                self._wait_past(seen)
            else:
                yield reply.FromString(item)
            seen = self._engine.revision()

    def import_batches(self, batches: Iterable[bytes]) -> Iterator[ImportNotesResponse]:
        """Read and parse one batch ahead of the one that is being committed."""
        from concurrent.futures import ThreadPoolExecutor  # Slow to load, and only needed here.

        jobs = (self._engine.prepare("ImportNotes", batch, self._new_call()) for batch in batches)
        with ThreadPoolExecutor(max_workers=1) as reader:
            ahead = reader.submit(lambda: next(jobs, None))
            while (job := ahead.result()) is not None:
                ahead = reader.submit(lambda: next(jobs, None))
                (outcome,) = self._engine.commit([job])
                yield _decode(outcome, ImportNotesResponse)

    def close(self) -> None:
        self._engine.close()

    def _new_call(self) -> Call:
        return Call(actor=self._actor, local=True)

    def _wait_past(self, revision: int) -> None:
        give_up = time.monotonic() + _IDLE_SECONDS
        while self._engine.revision() == revision and time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)


def _decode(outcome: bytes | NotelithError, reply: type[M]) -> M:
    if isinstance(outcome, NotelithError):
        raise outcome
    return reply.FromString(outcome)
