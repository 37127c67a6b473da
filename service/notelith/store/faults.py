"""Translating LMDB and system errors into `NotelithError`s."""

import errno
import resource
import shutil
from contextlib import suppress
from pathlib import Path

import lmdb

from notelith.core.errors import NotelithError, Reason
from notelith.store import crashes

DAMAGE = (
    lmdb.CorruptedError,
    lmdb.PageNotFoundError,
    lmdb.InvalidError,
    lmdb.IncompatibleError,
    lmdb.CursorFullError,
    lmdb.VersionMismatchError,
    lmdb.PageFullError,
    # What a transaction says to every call after the one that met the damage.
    lmdb.BadTxnError,
)

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NEARLY_FULL_BYTES = 1 << 20


def cause_of(error: BaseException) -> str:
    """Return an error's description, without the name of the call or file before it."""
    return getattr(error, "strerror", None) or str(error).rpartition(": ")[2]


def damaged(cause: str, folder: Path | None = None) -> NotelithError:
    """Build the STORE_DAMAGED error, with advice on recovery."""
    store = f"the store {folder}" if folder else "the store"
    advice = "restore a backup" if folder else "try `notelith check --repair`, or restore a backup"
    return NotelithError(Reason.STORE_DAMAGED, f"{store} is damaged ({cause}): {advice}")


def corrupted(cause: str) -> Exception:
    """Build an LMDB error for damage that LMDB missed, so that both are handled alike."""
    return lmdb.CorruptedError(cause)


def unmappable(folder: Path) -> NotelithError:
    """Build the error for a store that does not fit in the address space."""
    message = f"there is not enough memory to map the store {folder}; {crashes.memory_advice()}"
    return NotelithError(Reason.UNAVAILABLE, message)


def read_only(folder: Path) -> NotelithError:
    """Build the error for a write to a read-only store."""
    message = (
        f"cannot write the store {folder}: it is read-only, by its mount or its permissions. "
        "It can be read, exported and backed up"
    )
    return NotelithError(Reason.UNAVAILABLE, message)


def full(folder: Path, cause: str) -> NotelithError:
    """Build the STORE_FULL error."""
    message = f"the store {folder} has no room, and nothing was written: {cause}"
    return NotelithError(Reason.STORE_FULL, message)


def of_write(error: Exception, folder: Path) -> NotelithError:
    """Translate the LMDB or system error of a failed write.

    Call it before freeing the disk space that the write took, or a full disk goes unnoticed.
    """
    code = getattr(error, "code", None) or getattr(error, "errno", None)
    if isinstance(error, DAMAGE):
        return damaged(cause_of(error))
    if isinstance(error, lmdb.MemoryError):
        return unmappable(folder)
    if code in NO_ROOM or isinstance(error, lmdb.MapFullError):
        return full(folder, cause_of(error))
    # LMDB reports a write that the system cut short as an input/output error.
    if code == errno.EIO and _may_be_full(folder):
        return full(folder, "the disk is full, or the file is as large as it may be")
    message = f"cannot write the store {folder}: {cause_of(error)}"
    return NotelithError(Reason.UNAVAILABLE if (code or 0) > 0 else Reason.INTERNAL, message)


def _may_be_full(folder: Path) -> bool:
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES:
            return True
    return resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
