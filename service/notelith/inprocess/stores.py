"""The stores that this process has open. LMDB allows it one environment for each, so they share."""

import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.dispatch import Engine
from notelith.store import files

T = TypeVar("T")


class Ended(NotelithError):
    """A refusal that no retry can cure: the call was cancelled, or its store is no longer open."""

    def __init__(self, message: str) -> None:
        super().__init__(Reason.UNAVAILABLE, message)


class _Shared:
    """An open store, and the leases on it that have been neither ended nor dropped."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.engine = Engine(folder)
        self.leases: weakref.WeakSet[Lease] = weakref.WeakSet()
        self.process = os.getpid()
        # While this is open, no new folder can get the same inode.
        self._handle = os.open(folder, os.O_RDONLY)

    def is_at(self, folder: Path) -> bool:
        try:
            is_same = os.path.samestat(os.fstat(self._handle), folder.stat())
            return is_same and (folder / files.DATA).exists()
        except OSError:
            return False

    def close(self) -> None:
        _stores.remove(self)
        for lease in list(self.leases):
            lease.end(f"the store {self.folder} was deleted or moved while it was open")
        self.engine.close()
        os.close(self._handle)


_stores: list[_Shared] = []
_lock = threading.Lock()


class Lease:
    """One client's use of a store. The store closes with the last, once no call is running."""

    def __init__(self, folder: Path) -> None:
        # Why no more calls are taken.
        self.ending = ""
        # The store is known to have reached this.
        self.revision = 0
        self._running: dict[int, Call] = {}
        self._changed = threading.Condition(threading.Lock())
        with _lock:
            _close_unused()
            shared = next((store for store in _stores if store.is_at(folder)), None)
            if shared is None:
                _stores.append(shared := _Shared(folder))
            elif shared.process != os.getpid():
                raise Ended(_forked(folder))
            shared.leases.add(self)
        self._shared = shared

    def run(self, call: Call, work: Callable[[Engine], T]) -> T:
        """Do `work`, during which the store stays open. `end` expires the call's deadline."""
        try:
            with self._changed:
                if self.ending:
                    raise Ended(self.ending)
                self._running[id(call)] = call
            return work(self._shared.engine)
        finally:
            with self._changed:
                self._running.pop(id(call), None)
                if self.ending:
                    self._changed.notify_all()

    def end(self, why: str) -> None:
        """Refuse further calls, and stop and wait for those that read the store's map in place."""
        with self._changed:
            self.ending = self.ending or why
            for call in self._running.values():
                call.deadline = 0.0
            self._changed.wait_for(lambda: not self._running)

    def close(self) -> None:
        """End the lease, and close the store if it was the last."""
        self.end("the client is closed")
        with _lock:
            self._shared.leases.discard(self)
            _close_unused()

    def disown(self) -> None:
        """End the lease in a forked child, which lacks the threads that were running calls."""
        self.ending = _forked(self._shared.folder)
        self._running, self._changed = {}, threading.Condition(threading.Lock())


def _close_unused() -> None:
    for store in [store for store in _stores if store.process == os.getpid()]:
        if not store.leases or not store.is_at(store.folder):
            store.close()


def _forked(folder: Path) -> str:
    return (
        f"the store {folder} was open when this process was forked, which LMDB does not allow: "
        "close it first, or start processes with `spawn`"
    )


def _after_fork() -> None:
    _lock.release()
    for store in _stores:
        for lease in store.leases:
            lease.disown()


def _before_fork() -> None:
    _lock.acquire()


os.register_at_fork(before=_before_fork, after_in_parent=_lock.release, after_in_child=_after_fork)
