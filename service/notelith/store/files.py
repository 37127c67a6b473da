"""The store's data file, and how another takes its place while processes have it open.

1. Under the write lock, the successor is made in `NEXT`, opened to test it, and synced.
2. A commit to the old file moves its state to the key `RETIRED`. This is the point of no return:
   no transaction begins on a file without a state, so nothing is written to it again.
3. Whoever next finds the file retired moves the successor into place, under `guarded`.

So a killed process leaves either a successor that nothing refers to, or one that the next process
installs. Every format must keep these steps, and the keys `format`, `state` and `retired`.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import lmdb

from notelith.core import file_locks
from notelith.store import faults
from notelith.store.tables import TABLES

DATA, READERS = "data.mdb", "lock.mdb"
NEXT = ".notelith-next"
SCRATCH = ".notelith-scratch-"
RETIRED = b"retired"
# Of the two that py-lmdb bundles, whose data formats differ. Zero is LMDB 0.9.
LMDB_VERSION = 0

# The map is only address space: the file grows as it is written. It is doubled if ever it fills.
MAP_BYTES = 1 << 40
_SMALLEST_MAP_BYTES = 1 << 24
_GUARD = "data.lock"
_MAX_READERS = 1024
_READER_BYTES = 64
_CLOSING_SECONDS = 2.0


def may_write(path: Path) -> bool:
    """Whether this process may write the file, or create it if it does not exist."""
    return os.access(path if path.exists() else path.parent, os.W_OK, effective_ids=True)


def is_read_only(folder: Path) -> bool:
    """Whether the store exists and this process may not write one of its files."""
    names = DATA, READERS, _GUARD
    return (folder / DATA).exists() and not all(may_write(folder / name) for name in names)


def open_environment(
    folder: Path, map_bytes: int = MAP_BYTES, *, durable: bool, read_only: bool = False
) -> Any:
    """Open the LMDB environment, with a smaller map if address space is limited."""
    lock = not read_only or may_write(folder / READERS)
    if lock and not (folder / READERS).exists():
        _reserve_readers(folder / READERS)
    # py-lmdb takes an existing file's format from the file, and a new one's from a variable.
    pinned: dict[str, Any] = {} if (folder / DATA).exists() else {"lib_version": LMDB_VERSION}
    deadline = time.monotonic() + _CLOSING_SECONDS
    while True:
        try:
            return lmdb.open(
                os.fsencode(folder),
                map_size=map_bytes,
                max_dbs=2 * len(TABLES),
                max_readers=_MAX_READERS,
                mode=0o600,
                sync=durable,
                readonly=read_only,
                lock=lock,
                **pinned,
            )
        except lmdb.MemoryError:
            # Under a limit on address space, leave most of it to the rest of the process.
            if map_bytes <= _SMALLEST_MAP_BYTES:
                raise
            map_bytes //= 8
        except lmdb.Error as error:
            # py-lmdb knows open files by their inodes, and forgets one only after closing it. While
            # another thread closes a deleted file, a new one may have its inode, and seem open.
            if "already open" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.001)


def _reserve_readers(path: Path) -> None:
    """Create the lock file with its disk space allocated.

    LMDB would map a sparse file, and filling a hole in it on a full disk ends the process.
    """
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(bytes((_MAX_READERS + 2) * _READER_BYTES))
    except OSError:
        path.unlink(missing_ok=True)
        raise


@contextmanager
def guarded(folder: Path) -> Iterator[None]:
    """Lock out other processes from opening or replacing the files. Never take it in a write."""
    if is_read_only(folder) and not os.access(folder / _GUARD, os.R_OK, effective_ids=True):
        yield
        return
    lock = os.open(folder / _GUARD, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        file_locks.lock(lock)
        yield
    finally:
        os.close(lock)


def identity(folder: Path) -> tuple[int, int]:
    """Return the data file's device and inode, which change when it is replaced."""
    status = (folder / DATA).stat()
    return status.st_dev, status.st_ino


def clear_successor(folder: Path) -> Path:
    """Delete any leftover successor, and return the path of its folder.

    Call it under the write lock of a file that is not retired, or where there is none.
    """
    shutil.rmtree(folder / NEXT, ignore_errors=True)
    return folder / NEXT


def sync_successor(folder: Path) -> None:
    """Give the successor the old file's owner and mode, and fsync it."""
    with suppress(OSError):
        # Root may be working on another user's store.
        owner = (folder / DATA).stat()
        for name in (DATA, READERS):
            (folder / NEXT / name).chmod(owner.st_mode & 0o777)
            os.chown(folder / NEXT / name, owner.st_uid, owner.st_gid)
    for path in (folder / NEXT / DATA, folder / NEXT, folder):
        sync(path)


def retire(txn: Any, meta: Any) -> None:
    """Mark the data file as retired and commit, which is step 2 above."""
    txn.put(RETIRED, bytes(txn.get(b"state", db=meta)), db=meta)
    txn.delete(b"state", db=meta)
    txn.commit()


def has_successor(folder: Path) -> bool:
    """Whether a new data file is waiting in `NEXT`."""
    return (folder / NEXT / DATA).exists()


def install_successor(folder: Path, *, durable: bool = True) -> None:
    """Move the successor's files into place, which is step 3 above."""
    # The readers' table goes first. The old data beside a new table is harmless, since it is never
    # written again; the new data beside the old table would be read at the wrong commit.
    with suppress(FileNotFoundError):
        (folder / NEXT / READERS).replace(folder / READERS)
    (folder / NEXT / DATA).replace(folder / DATA)
    if durable:
        sync(folder)
    clear_successor(folder)


def sync(path: Path) -> None:
    """Flush a file or a folder to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        # Not every file system can sync a folder.
        if not path.is_dir():
            raise
    finally:
        os.close(descriptor)


def bytes_mapped(env: Any) -> int:
    """Return the size of the pages that LMDB has allocated."""
    return int((env.info()["last_pgno"] + 1) * env.stat()["psize"])


def refuse_truncated(env: Any, folder: Path) -> None:
    """Raise STORE_DAMAGED if the data file has been cut short.

    Reading past a mapped file's end ends the process. Hold the write lock, if there is one.
    """
    wanted, size = bytes_mapped(env), (folder / DATA).stat().st_size
    if size < wanted:
        from lmdb import verify

        # LMDB does not write last pages that are already free, so a short file may be whole.
        with suppress(verify.VerifyError):
            if not verify.verify(str(folder)):  # type: ignore[no-untyped-call]
                return None if env.flags()["readonly"] else lengthen(env, folder)
        raise faults.damaged(f"{DATA} has {size:,} of its {wanted:,} bytes", folder)
    return None


def lengthen(env: Any, folder: Path) -> None:
    """Extend the data file to its allocated size. Call it under the write lock.

    Otherwise the next opening would have to run the slow check in `refuse_truncated`.
    """
    with suppress(OSError):
        if (folder / DATA).stat().st_size < bytes_mapped(env):
            os.truncate(folder / DATA, bytes_mapped(env))
