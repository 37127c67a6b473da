"""The in-process `Caller`, which opens the store itself and needs no server."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import copy
from pathlib import Path
from typing import Self, TypeVar

from google.protobuf.message import Message

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.dispatch import Engine, SharedLog, one_ahead
from notelith.engine import access
from notelith.engine.methods import Kind
from notelith.engine.scripts import Ask, Step, drive_blocking
from notelith.registry import METHODS, NEEDS
from notelith.v1.note_service_pb2 import ImportNotesResponse

M = TypeVar("M", bound=Message)

# Another process may be the writer, so an idle stream has to poll.
_POLL_SECONDS = 0.02
_IDLE_SECONDS = 1.0


class Cancellation:
    """Lets another thread cancel a series of calls, by expiring their deadlines."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._is_cancelled = False

    def cover(self, call: Call) -> None:
        """Register a call. Raises `DEADLINE_EXCEEDED` if `cancel` was already called."""
        self._calls.append(call)
        if self._is_cancelled:
            raise NotelithError(Reason.DEADLINE_EXCEEDED, "the call was cancelled")

    def cancel(self) -> None:
        """Cancel the registered calls, and any that are registered later."""
        self._is_cancelled = True
        for call in self._calls:
            call.deadline = 0.0


class EmbeddedCaller:
    """A `Caller` that opens the store in this process, creating it if it does not exist.

    It is the store's owner, unless it is given a token.
    """

    def __init__(
        self, folder: Path, actor: str, token: str | None = None, log: SharedLog | None = None
    ) -> None:
        self._engine = Engine(folder, log)
        self._actor = actor
        self._token = token
        self._is_owner = token is None
        self._cancellation: Cancellation | None = None

    def on_behalf_of(self, token: str | None) -> Self:
        """Return a caller with only a token's rights, or anonymous for None. Do not close it."""
        other = copy(self)
        other._token, other._is_owner = token, False
        return other

    def until(self, cancellation: Cancellation) -> Self:
        """Return a copy whose calls stop soon after `cancellation` fires. Do not close it."""
        other = copy(self)
        other._cancellation = cancellation
        return other

    def call(self, method: str, request: Message, reply: type[M]) -> M:
        """Call a unary RPC and return its reply."""
        call = self._admit(method)
        return _decode(answer(self._engine, method, request.SerializeToString(), call), reply)

    def call_each(self, method: str, requests: Iterable[Message], reply: type[M]) -> Iterator[M]:
        """Call an RPC once for each request, and yield the replies in order."""
        return (self.call(method, request, reply) for request in requests)

    def stream(self, method: str, request: Message, reply: type[M]) -> Iterator[M]:
        """Yield a streaming RPC's replies, checking the token again before each."""
        # Read before each step, so that a commit during the step ends the wait at once.
        may_wait = METHODS[method].kind is Kind.STREAM
        seen = self._engine.revision() if may_wait else 0
        for item in self._engine.stream(method, request.SerializeToString(), self._admit(method)):
            self._admit(method)
            if item is None:
                self._wait_past(seen)
            else:
                yield reply.FromString(item)
            seen = self._engine.revision() if may_wait else 0

    def import_batches(self, batches: Iterable[bytes]) -> Iterator[ImportNotesResponse]:
        """Commit each serialised `ImportNotesRequest` while a thread prepares the next."""
        method = "ImportNotes"
        jobs = (self._engine.prepare(method, batch, self._admit(method)) for batch in batches)
        with closing(one_ahead(jobs)) as prepared:
            for job in prepared:
                yield _decode(self._engine.commit([job])[0], ImportNotesResponse)

    def is_unwritten(self) -> bool:
        """Whether the store has no revision yet."""
        return not self._engine.revision()

    def close(self) -> None:
        """Close the store."""
        self._engine.close()

    def _admit(self, method: str) -> Call:
        if self._is_owner:
            call = Call(actor=self._actor, local=True)
        else:
            call = admit(self._engine, method, self._actor, self._token)
        if self._cancellation:
            self._cancellation.cover(call)
        return call

    def _wait_past(self, revision: int) -> None:
        give_up = time.monotonic() + _IDLE_SECONDS
        while self._engine.revision() == revision and time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)


def admit(engine: Engine, method: str, actor: str, token: str | None) -> Call:
    """Check that a token, or nobody for None, may use an RPC, and return its `Call`."""
    grant = access.authenticate(engine.store, token)
    access.authorise(grant, method, NEEDS.get(method))
    return Call(actor=access.actor_of(grant, actor), grant=grant)


def answer(engine: Engine, method: str, request: bytes, call: Call) -> bytes | NotelithError:
    """Run a read, a write or a script on this thread. A write's refusal is returned."""
    kind = METHODS[method].kind
    if kind is Kind.WRITE:
        return engine.commit([engine.prepare(method, request, call)])[0]
    if kind is not Kind.SCRIPT:
        return engine.read(method, request, call)

    def perform(step: Step) -> object:
        if not isinstance(step, Ask):
            return step()
        if isinstance(outcome := answer(engine, step.method, step.request, call), NotelithError):
            raise outcome
        return outcome

    return drive_blocking(engine.script(method, request), perform)


def _decode(outcome: bytes | NotelithError, reply: type[M]) -> M:
    if isinstance(outcome, NotelithError):
        raise outcome
    return reply.FromString(outcome)
