"""What the indexes share: their folder, their locks, and their place in the change log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from notelith.core import file_locks
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.engine.view import View

FOLDER = "search"

_LOCK_POLL_SECONDS = 0.005


class Mark(NamedTuple):
    """The state of a store that an index shows."""

    # Of the index's layout and of what it makes of a note.
    version: str
    store: str
    revision: int
    # The commit's. It tells this revision from its namesake in a store restored from a backup.
    time: int

    @classmethod
    def of(cls, view: View, version: str) -> Self:
        return cls(version, view.store.id, view.revision, view.snapshot.state.time)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            version, store, revision, commit_time = text.split()
            return cls(version, store, int(revision), int(commit_time))
        except ValueError:
            return None

    def __str__(self) -> str:
        return " ".join(map(str, self))


def leads_to(mark: Mark | None, view: View, version: str) -> bool:
    """Whether the log can take an index from `mark` to `view`."""
    if mark is None or (mark.version, mark.store) != (version, view.store.id):
        return False
    state = view.snapshot.state
    if mark.revision == state.revision:
        return mark.time == state.time
    if mark.revision == state.oldest_revision:
        return mark.time == state.oldest_time
    entry = view.snapshot.entry(mark.revision)
    return entry is not None and entry.time == mark.time


def changed_since(mark: Mark, view: View) -> tuple[list[int], bool]:
    """The notes that were written or deleted after `mark`, and whether any of them was purged."""
    ids: set[int] = set()
    purged = False
    for revision in range(mark.revision + 1, view.revision + 1):
        if entry := view.snapshot.entry(revision):
            ids.update(entry.ids)
            purged |= bool(entry.purged)
    return sorted(ids), purged


@contextmanager
def latest(view: View) -> Iterator[View]:
    """The store as it is now. An index may have passed `view`, and must never be taken back.

    It is whole, since an index serves every caller.
    """
    call = replace(view.call, grant=None) if view.call.grant else view.call
    with view.store.read(call) as snapshot:
        yield View(view.store, snapshot, call)


def index_folder(view: View) -> Path:
    return view.store.folder / FOLDER


def vector_file(view: View) -> Path:
    return index_folder(view) / "vectors.db"


def check_deadline(call: Call) -> None:
    if call.deadline is not None and time.time() > call.deadline:
        message = "the deadline passed while the search index was catching up"
        raise NotelithError(Reason.DEADLINE_EXCEEDED, message)


@contextmanager
def sole_writer(view: View, index: str) -> Iterator[None]:
    """Wait for whichever process is writing the index."""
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
    cause = getattr(error, "strerror", None) or error
    message = f"cannot write the search index in {index_folder(view)}: {cause}"
    return NotelithError(Reason.UNAVAILABLE, message)
