"""Locks that keep a folder to one process at a time. They end when their holder dies."""

import errno
import hashlib
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from notelith.core import file_locks
from notelith.core.errors import NotelithError, Reason
from notelith.folders.survey import real_folder

# Long enough for a process that is stopping to finish its last pass.
PATIENCE_SECONDS = 2.0
_RETRY_SECONDS = 0.05
# Only Linux has sockets whose names are in no folder.
_BY_SOCKET = sys.platform == "linux"


class Taken(NotelithError):
    """Another process has the folder."""

    def __init__(self, root: Path) -> None:
        message = f"another process is already keeping {root} in sync"
        super().__init__(Reason.FOLDER_REFUSED, message, path=root)


class Locks:
    """The locks on a folder and its ledger. Taking one raises `Taken` after `patience` seconds."""

    def __init__(self, root: Path, patience: float = PATIENCE_SECONDS) -> None:
        self._root = root
        self._patience = patience
        self._held = ExitStack()
        self._has_name = False
        self._folder: int | None = None

    def hold_ledger(self, ledger: Path) -> None:
        """Lock the ledger's file until `release`."""
        ledger.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(ledger.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)
        self._held.callback(os.close, descriptor)
        self._take(partial(_try_lock, descriptor))

    @contextmanager
    def folder(self) -> Iterator[None]:
        """Lock the folder against bindings to any store, for one pass and from then on.

        An open folder keeps its disk from being unmounted. So between passes, the lock is a socket
        named after the path, where the system has such names.
        """
        if _BY_SOCKET and not self._has_name:
            name = self._held.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            self._take(partial(_try_bind, name, self._root))
            self._has_name = True
        status = real_folder(self._root).stat()
        if self._folder is None or not os.path.samestat(os.fstat(self._folder), status):
            self._close_folder()
            self._folder = os.open(self._root, os.O_RDONLY)
        try:
            self._take(partial(_try_lock, self._folder))
            yield
        finally:
            if _BY_SOCKET:
                self._close_folder()

    def release(self) -> None:
        """Release every lock."""
        self._close_folder()
        self._held.close()
        self._has_name = False

    def _close_folder(self) -> None:
        if self._folder is not None:
            os.close(self._folder)
            self._folder = None

    def _take(self, attempt: Callable[[], bool]) -> None:
        give_up = time.monotonic() + self._patience
        while not attempt():
            if time.monotonic() >= give_up:
                raise Taken(self._root)
            time.sleep(_RETRY_SECONDS)


def is_bound(root: Path) -> bool:
    """Whether a process on this machine has bound the folder."""
    if _BY_SOCKET:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
            return probe.connect_ex(_socket_name(root)) == 0
    with suppress(OSError):
        descriptor = os.open(root, os.O_RDONLY)
        try:
            return not _try_lock(descriptor)
        finally:
            os.close(descriptor)
    return False


def _socket_name(root: Path) -> str:
    return f"\0notelith-folder-{hashlib.sha256(os.fsencode(root)).hexdigest()}"


def _try_bind(name: socket.socket, root: Path) -> bool:
    try:
        name.bind(_socket_name(root))
    except OSError as error:
        return error.errno != errno.EADDRINUSE
    return True


def _try_lock(descriptor: int) -> bool:
    # Some network file systems have no locks, or none on folders. Etags and checksums still hold.
    with suppress(OSError):
        return file_locks.try_lock(descriptor)
    return True
