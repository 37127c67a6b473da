"""A front's workers, for the reads that would hold up its other callers."""

import asyncio
import os
import socket
import time
from pathlib import Path
from typing import NamedTuple

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.server.children import Child
from notelith.server.interruption import CANCEL, REPEAT_SECONDS
from notelith.server.ipc import Channel, Outcome

# At least two, so that one check of the whole store does not stop every large traversal.
SIZE = min(max(os.cpu_count() or 1, 2), 4)
MAX_WAITING_READS = 256
# Time for a cancelled read to remove its scratch files.
_STOP_SECONDS = 2.0


class _Worker(NamedTuple):
    child: Child
    link: Channel


class Pool:
    """A pool of worker processes for long reads.

    Starts a worker when a read finds none idle, which is also how a dead one is replaced.
    """

    def __init__(self, store: Path) -> None:
        self._store = store
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._turns = asyncio.Semaphore(SIZE)
        self._waiting = 0

    async def read(self, method: str, request: bytes, call: Call) -> Outcome:
        """Run a read on a worker. It is interrupted if its caller leaves or its time is up."""
        if self._waiting >= MAX_WAITING_READS:
            message = "too many long reads are waiting: try again later"
            raise NotelithError(Reason.OVERLOADED, message)
        self._waiting += 1
        try:
            await self._turns.acquire()
        finally:
            self._waiting -= 1
        # A caller who leaves cancels neither a worker's start nor the wait for its answer: the
        # turn ends only when the worker is free. Otherwise callers with short deadlines would
        # start workers for ever and never get one.
        taking = self._take_idle() or asyncio.ensure_future(self._start())
        if isinstance(taking, _Worker):
            worker = taking
        else:
            try:
                worker = await asyncio.shield(taking)
            except BaseException:
                taking.add_done_callback(self._abandon)
                raise
        outcome = worker.link.send(method, request, call)
        outcome.add_done_callback(lambda _: self._release(worker))
        left = None if call.deadline is None else call.deadline - time.time()
        try:
            await asyncio.wait([outcome], timeout=left)
            if not outcome.done():
                raise NotelithError(Reason.DEADLINE_EXCEEDED, "the deadline passed")
            if worker.link.closed.done() and isinstance(outcome.result(), NotelithError):
                return await worker.child.crash() or outcome.result()
            return outcome.result()
        finally:
            _interrupt(worker, outcome)

    async def close(self) -> None:
        """Stop every worker."""
        for worker in self._workers:
            worker.link.close()
        await asyncio.gather(*(worker.child.stop(_STOP_SECONDS) for worker in self._workers))

    def _take_idle(self) -> _Worker | None:
        while self._idle:
            worker = self._idle.pop()
            if worker.child.alive and not worker.link.closed.done():
                return worker
            self._discard(worker)
        return None

    async def _start(self) -> _Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            link = await Channel.over(ours, "the worker that ran this read stopped: try again")
            fd = theirs.fileno()
            worker = _Worker(await Child.start("worker", [self._store, fd], [fd]), link)
        self._workers.add(worker)
        return worker

    def _abandon(self, starting: asyncio.Future[_Worker]) -> None:
        if starting.cancelled() or starting.exception():
            self._turns.release()
        else:
            self._release(starting.result())

    def _release(self, worker: _Worker) -> None:
        self._idle.append(worker)
        self._turns.release()

    def _discard(self, worker: _Worker) -> None:
        self._workers.discard(worker)
        worker.child.kill()
        worker.link.close()


def _interrupt(worker: _Worker, outcome: asyncio.Future[Outcome]) -> None:
    if not outcome.done():
        worker.child.signal(CANCEL)
        outcome.get_loop().call_later(REPEAT_SECONDS, _interrupt, worker, outcome)
