"""One RPC in this process, with bytes in and bytes out, as a server's front would run it."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from notelith import embedded
from notelith.core import limits
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, invalid
from notelith.core.names import shown
from notelith.dispatch import Engine, Job
from notelith.engine.methods import Kind
from notelith.inprocess.stores import Ended, Lease
from notelith.registry import RPCS, SMALL_READS
from notelith.rpc import address, status
from notelith.v1.read_service_pb2 import Read, ReadStreamRequest, ReadStreamResponse

T = TypeVar("T")

# Another process may be the writer, so an idle stream has to poll.
_POLL_SECONDS = 0.02
_IDLE_POLLS = 50


class LocalCall:
    """A call, which runs on the thread that waits for it. Any thread may cancel it."""

    def __init__(
        self, lease: Lease, method: str, headers: Mapping[str, str], timeout: float | None
    ) -> None:
        self.method = method
        self._lease, self._headers = lease, headers
        self._call = Call(deadline=None if timeout is None else time.time() + timeout)
        self._is_cancelled = False

    def cancel(self) -> None:
        """Stop the call soon. A write that has begun to commit still does."""
        self._is_cancelled, self._call.deadline = True, 0.0

    def answer(self, request: bytes) -> bytes:
        """Run an RPC that has one reply."""
        return self._step(partial(self._answer, self.method, request))

    def stream(self, request: bytes) -> Generator[bytes, None, None]:
        """Yield a stream's replies. The store may close between any two."""
        replies = self._step(lambda engine: engine.stream(self.method, request, self._call))
        while True:
            # Read before the step, so that a commit during it ends the wait at once.
            seen = self._step(Engine.revision) if RPCS[self.method].kind is Kind.STREAM else 0
            match self._step(lambda _: next(replies, False)):
                case bytes() as reply:
                    yield reply
                case None:
                    self._wait_past(seen)
                case _:
                    return

    def exchange(self, requests: Iterator[bytes]) -> Generator[bytes, None, None]:
        """Yield the reply to each request, while another thread reads and parses the next."""
        kind = RPCS[self.method].kind
        if kind is Kind.WRITE:
            for job in self._ahead(map(self._prepare, requests)):
                yield self._step(partial(_commit, job))
        elif kind is Kind.READ_BATCHES:
            for batch in self._ahead(requests):
                yield self._step(partial(self._read_batch, batch))
        else:
            yield from map(self.answer, self._ahead(requests))

    def _step(self, work: Callable[[Engine], T], call: Call | None = None) -> T:
        """Do some work on the store, having checked the token again, since it may be revoked."""
        admitted = call or self._call

        def checked(engine: Engine) -> T:
            self._check()
            self._admit(engine, self.method, admitted)
            self._reach(engine, self._headers.get(address.CONSISTENCY_HEADER, ""))
            return work(engine)

        try:
            return self._lease.run(admitted, checked)
        except NotelithError:
            # Both ways of stopping a call look to its handler like a deadline.
            self._check_wanted()
            raise

    def _check(self) -> None:
        self._check_wanted()
        self._call.check_deadline()

    def _check_wanted(self) -> None:
        if self._is_cancelled or self._lease.ending:
            raise Ended(self._lease.ending or "the call was cancelled")

    def _admit(self, engine: Engine, method: str, call: Call) -> None:
        actor = self._headers.get(address.ACTOR_HEADER, "")
        actor = actor and address.decoded_actor(actor)
        if (authorization := self._headers.get(address.TOKEN_HEADER)) is None:
            call.actor, call.local = actor, True
        else:
            admitted = embedded.admit(engine, method, actor, authorization.partition(" ")[2])
            call.actor, call.grant = admitted.actor, admitted.grant

    def _reach(self, engine: Engine, consistency: str) -> None:
        wanted = address.wanted_revision(consistency) if consistency else None
        if wanted and wanted > self._lease.revision:
            self._lease.revision = latest = engine.revision()
            if wanted > latest:
                raise address.unreached(wanted, latest)

    def _answer(self, method: str, request: bytes, engine: Engine) -> bytes:
        return _reply(embedded.answer(engine, method, request, self._call))

    def _prepare(self, request: bytes) -> Job:
        # The batch before this one may be using the call.
        call = replace(self._call)
        job = self._step(lambda engine: engine.prepare(self.method, request, call), call)
        job.call = self._call
        return job

    def _read_batch(self, request: bytes, engine: Engine) -> bytes:
        batch, reply = ReadStreamRequest.FromString(request), ReadStreamResponse()
        limits.check("batch_reads", len(batch.reads), "the number of reads")
        began = time.time()
        for read in batch.reads:
            self._check()
            try:
                self._reach(engine, batch.consistency)
                reply.results.add(id=read.id, response=self._read(engine, read, began))
            except NotelithError as refusal:
                reply.results.add(id=read.id, status=status.encode(refusal).SerializeToString())
        return reply.SerializeToString()

    def _read(self, engine: Engine, read: Read, began: float) -> bytes:
        if read.method not in SMALL_READS:
            raise invalid("method", f"{shown(read.method)} is none of {', '.join(SMALL_READS)}")
        call = replace(self._call)
        if read.timeout_ms:
            call.deadline = began + read.timeout_ms / 1000
        self._admit(engine, read.method, call)
        return _reply(embedded.answer(engine, read.method, read.request, call))

    def _wait_past(self, revision: int) -> None:
        for _ in range(_IDLE_POLLS):
            if self._step(Engine.revision) != revision:
                return
            time.sleep(_POLL_SECONDS)

    def _ahead(self, items: Iterator[T]) -> Iterator[T]:
        """Read `items` on another thread. They may wait for ever, so it is never joined."""
        ready: queue.Queue[T | BaseException] = queue.Queue(1)
        done = threading.Event()

        def offer(item: T | BaseException) -> bool:
            while not (done.is_set() or self._is_cancelled or self._lease.ending):
                with suppress(queue.Full):
                    ready.put(item, timeout=_POLL_SECONDS)
                    return True
            return False

        def feed() -> None:
            try:
                while offer(next(items)):
                    pass
            except BaseException as end:
                offer(end)

        threading.Thread(target=feed, name="notelith-requests", daemon=True).start()
        try:
            while True:
                self._check()
                try:
                    item = ready.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(item, StopIteration):
                    return
                if isinstance(item, BaseException):
                    raise item
                yield item
        finally:
            done.set()


def _commit(job: Job, engine: Engine) -> bytes:
    return _reply(engine.commit([job])[0])


def _reply(outcome: bytes | NotelithError) -> bytes:
    if isinstance(outcome, NotelithError):
        raise outcome
    return outcome
