"""What the indexes share: their folder and their locks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from notelith.core import file_locks
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.engine.view import View

FOLDER = "search"

_LOCK_POLL_SECONDS = 0.005


def index_folder(view: View) -> Path:
    """The folder that holds the store's search indexes."""
    return view.store.folder / FOLDER


def vector_file(view: View) -> Path:
    """The path of the SQLite database of embeddings."""
    return index_folder(view) / "vectors.db"


def check_deadline(call: Call) -> None:
    """Raise `DEADLINE_EXCEEDED` if the call's deadline has passed."""
    if call.deadline is not None and time.time() > call.deadline:
        message = "the deadline passed while the search index was catching up"
        raise NotelithError(Reason.DEADLINE_EXCEEDED, message)


@contextmanager
def sole_writer(view: View, index: str) -> Iterator[None]:
    """Hold the index's write lock, waiting for any other process until the call's deadline."""
    folder = index_folder(view)
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        lock = (folder / f"{index}.lock").open("ab")
    except OSError as error:
        raise unwritable(view, error) from error
    with lock:
        while not file_locks.try_lock(lock.fileno()):
            check_deadline(view.call)
            time.sleep(_LOCK_POLL_SECONDS)
        yield


def unwritable(view: View, error: Exception) -> NotelithError:
    """Build the `UNAVAILABLE` error for a failure to write an index."""
    cause = getattr(error, "strerror", None) or error
    message = f"cannot write the search index in {index_folder(view)}: {cause}"
    return NotelithError(Reason.UNAVAILABLE, message)
