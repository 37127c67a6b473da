"""The one process that writes: it commits together whatever queued up during the last commit.

LMDB gives up the GIL on every item, so a thread that ran Python beside the committing one would
slow it a thousandfold. The other threads here only wait on sockets and prepare import batches,
both without the GIL; every other write is prepared between commits.
"""

import os
import socket
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from notelith.core.errors import NotelithError, Reason
from notelith.dispatch import Engine, Job, one_ahead
from notelith.rpc import status
from notelith.server import ipc
from notelith.server.children import Parent
from notelith.server.ipc import Outcome, Request

if TYPE_CHECKING:
    from notelith.server.processes.log_follower import Follower

# A log's URL may hold a password, which an argument would show to every user of the machine.
LOG_VARIABLE = "_NOTELITH_LOG"

_IMPORT = "ImportNotes"
# A process killed during a read leaves a snapshot that keeps every freed page from reuse.
_SWEEP_SECONDS = 1.0
# An import can fill every core. This lets reads go first, and still leaves it a quarter of a
# core that it shares with one.
_IMPORT_NICENESS = 5


@dataclass(slots=True, weakref_slot=True, eq=False)
class _Write:
    connection: socket.socket
    request: Request
    job: Job | None = None
    outcome: Outcome = b""
    answered: threading.Event | None = None


class _Notice(NamedTuple):
    """A notification of a commit in the cluster's log. None if there only may have been one."""

    position: int | None


class Writer:
    """The group-commit loop, with the threads that queue the fronts' writes for it."""

    def __init__(self, engine: Engine, follower: "Follower | None") -> None:
        self._engine = engine
        self._follower = follower
        self._queue: SimpleQueue[_Write | _Notice | None] = SimpleQueue()
        # A thread cannot take its priority back, so batches are committed by one of their own.
        self._bulk = ThreadPoolExecutor(1, initializer=_yield_to_reads)

    def run(self, listener: socket.socket) -> None:
        """Accept connections from fronts, and commit their writes until `stop`."""
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()
        if self._follower:
            self._follower.listen(lambda position: self._queue.put(_Notice(position)))
        swept = time.monotonic()
        while self._commit_next():
            if (now := time.monotonic()) - swept > _SWEEP_SECONDS:
                self._engine.store.clear_stale_readers()
                swept = now

    def stop(self) -> None:
        """End `run` once what is already queued has been committed."""
        self._queue.put(None)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, _ = listener.accept()
            except OSError as error:
                status.log.warning("the writer cannot accept a connection: %s", error)
                time.sleep(1)
            else:
                threading.Thread(target=self._receive, args=[connection], daemon=True).start()

    def _receive(self, connection: socket.socket) -> None:
        """Queue one connection's writes. An import has a connection to itself."""
        unanswered: WeakValueDictionary[int, _Write] = WeakValueDictionary()
        requests = ipc.requests(connection)
        for request in requests:
            if request.method == _IMPORT:
                self._import(connection, chain([request], requests))
            elif request.method != ipc.CANCEL:
                write = unanswered[request.number] = _Write(connection, request)
                self._queue.put(write)
            elif cancelled := unanswered.get(request.number):
                cancelled.request.call.deadline = time.time()
        # Queued writes still refer to the socket, which closes with the last of them.

    def _import(self, connection: socket.socket, requests: Iterator[Request]) -> None:
        """Queue each batch only once the last has been answered.

        So batches stay in order, none follows a failure, and other writes get a turn.
        """

        def prepared(request: Request) -> _Write:
            self._prepare(write := _Write(connection, request))
            return write

        _yield_to_reads()
        failure = None
        for write in one_ahead(map(prepared, requests)):
            if failure:
                write.job, write.outcome = None, failure
            write.answered = threading.Event()
            self._queue.put(write)
            write.answered.wait()
            failure = write.outcome if isinstance(write.outcome, NotelithError) else None

    def _commit_next(self) -> bool:
        queued = [self._queue.get()]
        queued += [self._queue.get() for _ in range(self._queue.qsize())]
        writes = [item for item in queued if isinstance(item, _Write)]
        if self._follower:
            notices = [item for item in queued if isinstance(item, _Notice)]
            writes = self._follow(self._follower, notices, writes)
        for write in writes:
            if write.request.method != _IMPORT:
                self._prepare(write)
        if self._follower:
            self._reconsider(self._follower, writes)
        if any(write.request.method == _IMPORT for write in writes):
            self._bulk.submit(self._commit, writes).result()
        else:
            self._commit(writes)
        _answer(writes)
        return None not in queued

    def _follow(
        self, follower: "Follower", notices: list[_Notice], writes: list[_Write]
    ) -> list[_Write]:
        """Catch up if there is cause, and answer who asked for that. Returns the real writes."""
        asking = [write for write in writes if write.request.method == ipc.FOLLOW]
        if asking or any(follower.lacks(notice.position) for notice in notices):
            failure = follower.follow(self._engine.store)
            for write in asking:
                write.outcome = failure or b""
            _answer(asking)
        return [write for write in writes if write.request.method != ipc.FOLLOW]

    def _reconsider(self, follower: "Follower", writes: list[_Write]) -> None:
        """Catch up with the log, and prepare the refused writes again.

        A write that was refused as it was prepared may have lacked another node's commit.
        """
        if refused := [write for write in writes if write.job and write.job.refusal]:
            failure = follower.follow(self._engine.store)
            for write in refused:
                write.job, write.outcome = None, failure or b""
                if not failure:
                    self._prepare(write)

    def _prepare(self, write: _Write) -> None:
        _, method, body, call = write.request
        if call.deadline is not None and time.time() > call.deadline:
            message = f"the deadline passed before {method} began, and nothing was written"
            write.outcome = NotelithError(Reason.DEADLINE_EXCEEDED, message)
            return
        try:
            write.job = self._engine.prepare(method, body, call)
        except Exception as error:
            write.outcome = status.as_refusal(error, method, call.trace)

    def _commit(self, writes: list[_Write]) -> None:
        jobs = {write: write.job for write in writes if write.job is not None}
        if not jobs:
            return
        try:
            outcomes = self._engine.commit(list(jobs.values()))
        except Exception as error:
            outcomes = [status.as_refusal(error, "Commit")] * len(jobs)
        for write, outcome in zip(jobs, outcomes, strict=True):
            write.job, write.outcome = None, outcome


def _answer(writes: list[_Write]) -> None:
    by_connection = defaultdict(list)
    for write in writes:
        by_connection[write.connection].append((write.request.number, write.outcome))
    for connection, outcomes in by_connection.items():
        ipc.answer(connection, outcomes)
    for write in writes:
        if write.answered:
            write.answered.set()


def _yield_to_reads() -> None:
    # Elsewhere, niceness belongs to the whole process.
    if sys.platform == "linux":
        os.nice(_IMPORT_NICENESS)


def main(parent: Parent) -> None:
    """Open the store, catch up with any cluster, and run the writer."""
    store, listener = sys.argv[1:]
    follower = None
    if url := os.environ.get(LOG_VARIABLE):
        from notelith.server.processes.log_follower import Follower

        follower = Follower(url)
    # Never closed: a thread may be preparing a batch, and every commit is already on the disk.
    engine = Engine(Path(store), follower.node if follower else None)
    engine.start_serving()
    if follower:
        follower.follow(engine.store)
    writer = Writer(engine, follower)
    parent.ready(on_stop=writer.stop)
    writer.run(socket.socket(fileno=int(listener)))


if __name__ == "__main__":
    Parent().run(main)
