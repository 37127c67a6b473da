"""Protection for text that another program writes through a file that it holds open.

Replacing or removing such a file would send its later writes to an inode that has no name. On
Linux, a lease tells whether a file is open for writing, and the change is put off. Where there are
no leases, the old inode is kept open here and read again.
"""

import errno
import fcntl
import hashlib
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from notelith import _native

# NFS, SMB (three numbers) and Ceph refuse a lease with the error that means "open for writing".
_NETWORK_FILE_SYSTEMS = {0x6969, 0x517B, 0xFF534D42, 0xFE534D42, 0x00C36400}
# With a lease, only a program that was in the middle of `open` can still reach the old inode.
_SECONDS_WITH_LEASE = 2.0
_SECONDS_WITHOUT_LEASE = 3600.0
_MOST_KEPT = 64


class OpenElsewhere(Exception):
    """Another program has the file open for writing. It was left alone."""


def take_lease(descriptor: int, path: Path) -> bool:
    """Take a read lease, or raise `OpenElsewhere`. Returns False if leases are not to be had."""
    if sys.platform != "linux":
        return False
    try:
        # The default signal for a broken lease would end the process. This one is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        is_busy = error.errno == errno.EAGAIN
        if is_busy and _native.file_system_type(path) not in _NETWORK_FILE_SYSTEMS:
            raise OpenElsewhere from None
        return False
    return True


def end_lease(descriptor: int) -> bool:
    """Give up a lease. Returns whether a program has begun to open the file for writing."""
    if sys.platform != "linux":
        return False
    is_broken = fcntl.fcntl(descriptor, fcntl.F_GETLEASE) != fcntl.F_RDLCK
    with suppress(OSError):
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    return is_broken


def is_open_for_writing(path: Path) -> bool:
    """Whether a program has the file open for writing. False where that cannot be known."""
    try:
        with path.open("rb") as file:
            take_lease(file.fileno(), path)
    except OpenElsewhere:
        return True
    except OSError:
        pass
    return False


@dataclass(slots=True)
class UnlinkedFile:
    """The inode that was at `path` until it was replaced or removed."""

    path: str
    descriptor: int
    # Of the bytes that are known to be safe elsewhere.
    checksum: str
    patience: float
    # The size and time of its last write, and when that was first seen, by the monotonic clock.
    stamp: tuple[int, int] | None = None
    seen: float = 0.0
    # The conflict copy that has been made of it, if any.
    copy: str = ""


class UnlinkedFiles:
    """The latest files that a binding has replaced or removed, still open for reading."""

    def __init__(self) -> None:
        self._files: deque[UnlinkedFile] = deque()

    def add(self, path: str, descriptor: int, checksum: str, *, had_lease: bool) -> None:
        """Keep a duplicate of a replaced file's descriptor, to notice later writes to it."""
        patience = _SECONDS_WITH_LEASE if had_lease else _SECONDS_WITHOUT_LEASE
        self._files.append(UnlinkedFile(path, os.dup(descriptor), checksum, patience))

    @property
    def is_full(self) -> bool:
        """Whether so many files are open that `changed` should be run to drop some."""
        return len(self._files) > 2 * _MOST_KEPT

    def have_changed(self) -> bool:
        """Whether `changed` has anything to look at or to let go of."""
        return any(_stamp(file) != file.stamp or _has_expired(file) for file in self._files)

    def changed(self) -> Iterator[tuple[UnlinkedFile, bytes]]:
        """Yield each file that has been written to, with bytes that the caller must save."""
        for file in list(self._files):
            if (stamp := _stamp(file)) != file.stamp:
                data = os.pread(file.descriptor, stamp[0], 0)
                if (checksum := hashlib.sha256(data).hexdigest()) != file.checksum:
                    yield file, data
                    file.patience = _SECONDS_WITHOUT_LEASE
                file.checksum, file.stamp, file.seen = checksum, stamp, time.monotonic()
            # One that has been written to is the last to be dropped for want of room.
            if _has_expired(file) or (len(self._files) > _MOST_KEPT and not file.copy):
                self._files.remove(file)
                os.close(file.descriptor)

    def close(self) -> None:
        """Close every descriptor."""
        while self._files:
            os.close(self._files.pop().descriptor)


def _stamp(file: UnlinkedFile) -> tuple[int, int]:
    status = os.fstat(file.descriptor)
    return status.st_size, status.st_mtime_ns


def _has_expired(file: UnlinkedFile) -> bool:
    return time.monotonic() - file.seen > file.patience
