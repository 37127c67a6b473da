"""A server's lock and private sockets in the store's folder. Nothing here imports gRPC.

The lock alone says whether a server is running: the operating system drops it when the process
dies, however it dies, so files left by a killed server mean nothing.
"""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from notelith.core import file_locks
from notelith.core.errors import NotelithError, Reason

LOCK_FILE = "server.lock"
SOCKET_FOLDER = "run"
# The shortest `sun_path` among Linux, macOS and the BSDs, less its NUL.
_ADDRESS_BYTES = 103
_RETRY_SECONDS = 0.02
# A command that only looks at the lock holds it for a moment.
_LOCK_SECONDS = 0.3
# How long a command waits for a server that is starting or stopping.
_SETTLE_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Sockets:
    """The sockets of one server, in a folder that only its user may enter."""

    folder: Path

    @property
    def server(self) -> Path:
        """The socket on which the store's owner calls the API without a token."""
        return self.folder / "server.sock"

    @property
    def writer(self) -> Path:
        """The socket on which fronts call the writer process."""
        return self.folder / "writer.sock"

    @property
    def address(self) -> str:
        """The gRPC address of `server`."""
        return f"unix:{quote(os.fsencode(self.server))}"

    def clear(self) -> None:
        """Remove both socket files, if they exist."""
        self.server.unlink(missing_ok=True)
        self.writer.unlink(missing_ok=True)


def running_server(folder: Path) -> str | None:
    """The address of the private socket of the server that holds this store, if one does."""
    give_up = time.monotonic() + _SETTLE_SECONDS
    try:
        with (folder / LOCK_FILE).open("rb", buffering=0) as lock:
            while not file_locks.try_lock(lock.fileno(), shared=True):
                sockets = _sockets(folder, lock.fileno())
                owner = os.fstat(lock.fileno()).st_uid
                if _is_folder_of(owner, sockets.folder) and _accepts(sockets.server):
                    return sockets.address
                if time.monotonic() > give_up:
                    # LMDB lets the command open the store beside a server that it cannot reach.
                    break
                time.sleep(_RETRY_SECONDS)
    except OSError:
        # No server has run here, or the folder is unreadable, which opening the store will say.
        pass
    return None


@contextmanager
def hold(folder: Path) -> Iterator[Sockets]:
    """Take the store's server lock. The sockets' folder is empty on entry, and gone on exit."""
    with _reporting(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(folder / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        with _reporting(folder):
            _take(lock, folder)
            sockets = _sockets(folder, lock)
            sockets.folder.mkdir(mode=0o700, exist_ok=True)
            if not _is_folder_of(os.geteuid(), sockets.folder):
                message = f"cannot serve {folder}: {sockets.folder} is not a folder of this user"
                raise NotelithError(Reason.UNAVAILABLE, message)
            sockets.folder.chmod(0o700)
            sockets.clear()
        try:
            yield sockets
        finally:
            with suppress(OSError):
                sockets.clear()
                sockets.folder.rmdir()
    finally:
        # The file stays: removing it would let two servers lock two different files of one name.
        os.close(lock)


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise NotelithError(Reason.UNAVAILABLE, f"cannot serve {folder}: {cause}") from None


def _take(lock: int, folder: Path) -> None:
    give_up = time.monotonic() + _LOCK_SECONDS
    while not file_locks.try_lock(lock):
        if time.monotonic() > give_up:
            holder = os.pread(lock, 16, 0).strip()
            process = f" (process {int(holder)})" if holder.isdigit() else ""
            message = f"another server{process} already holds the store {folder}"
            raise NotelithError(Reason.UNAVAILABLE, message)
        time.sleep(_RETRY_SECONDS)
    os.ftruncate(lock, 0)
    # The number is only for that message, so a full disk need not stop a server from reading.
    with suppress(OSError):
        os.write(lock, b"%d\n" % os.getpid())


def _sockets(folder: Path, lock: int) -> Sockets:
    inside = Sockets(folder.resolve() / SOCKET_FOLDER)
    path = os.fsencode(inside.server)
    # gRPC reads a comma, however it is escaped, as the start of another address.
    if len(path) <= _ADDRESS_BYTES and b"," not in path:
        return inside
    # Named after the lock, so that every process finds it and a restart reuses it. `TMPDIR` would
    # differ between them.
    identity = os.fstat(lock)
    return Sockets(Path(f"/tmp/notelith-{identity.st_dev:x}-{identity.st_ino:x}"))


def _is_folder_of(user: int, folder: Path) -> bool:
    try:
        found = folder.lstat()
    except FileNotFoundError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == user


def _accepts(path: Path) -> bool:
    # Imported late, since most commands start with no server, and it takes 3 ms.
    import socket

    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(os.fsencode(path)) == 0
