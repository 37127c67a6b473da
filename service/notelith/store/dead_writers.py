"""Noticing a writer that died holding LMDB's write lock, on systems that do not free it.

On Linux and FreeBSD that lock is a robust mutex. On macOS and the other BSDs it is a named
semaphore, which stays taken if its holder dies, and which LMDB makes anew only when a process opens
a store that no other has open (`mdb_env_setup_locks`). Waiting for it would never end.

So there each write also holds an flock, which the system does free, and marks that file while it
runs. Whoever gets the flock and finds the mark does not wait for the semaphore.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from notelith.core import file_locks
from notelith.core.errors import NotelithError, Reason

LOCK_IS_ROBUST = sys.platform.startswith(("linux", "freebsd"))

_WRITER, _USERS = "writer.lock", "users.lock"


class DeadWriter(NotelithError):
    """The error for a write after a process died holding the write lock."""

    def __init__(self, folder: Path) -> None:
        message = (
            f"cannot write the store {folder}: a process died while writing it, and this system "
            "frees its lock only when no process has the store open. Nothing is lost: stop every "
            "notelith that uses the store, and start again"
        )
        super().__init__(Reason.UNAVAILABLE, message)


def join(folder: Path) -> IO[bytes]:
    """Count as a user of the store until the result is closed. Call it under `files.guarded`."""
    users = _open(folder / _USERS)
    if file_locks.try_lock(users.fileno()):
        # This process is the only user, so LMDB is about to make a new semaphore.
        with _open(folder / _WRITER) as writer:
            writer.truncate(0)
    file_locks.lock(users.fileno(), shared=True)
    return users


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold the writers' flock around a write transaction, or raise `DeadWriter`."""
    with _open(folder / _WRITER) as writer:
        file_locks.lock(writer.fileno())
        if os.fstat(writer.fileno()).st_size:
            raise DeadWriter(folder)
        # The mark is the file's length, which takes no room on a full disk.
        writer.truncate(1)
        try:
            yield
        finally:
            writer.truncate(0)


def _open(path: Path) -> IO[bytes]:
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)
