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
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, DIALECT_NOTION

FOLDER = "search"

_LOCK_POLL_SECONDS = 0.005

_NAMING_DIALECTS = (DIALECT_LOGSEQ, DIALECT_NOTION)
_SETS_DIALECT = ("UpdateSource", "UndoRevision")


class Mark(NamedTuple):
    """The store revision that an index is up to date with."""

    # The version of the index's format and of how it derives from a note.
    version: str
    store: str
    revision: int
    # The commit time. It tells this revision from one of the same number in a restored store.
    time: int

    @classmethod
    def of(cls, view: View, version: str) -> Self:
        """The mark of an index that is up to date with `view`."""
        return cls(version, view.store.id, view.revision, view.snapshot.state.time)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Parse the result of `str(mark)`, or return None if it is malformed."""
        try:
            version, store, revision, commit_time = text.split()
            return cls(version, store, int(revision), int(commit_time))
        except ValueError:
            return None

    def __str__(self) -> str:
        return " ".join(map(str, self))


def leads_to(mark: Mark | None, view: View, version: str) -> bool:
    """Whether replaying the change log can bring an index from `mark` up to `view`."""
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
    """The notes that were written, deleted or renamed after `mark`, and whether any was purged.

    A new dialect renames a source's notes without writing them.
    """
    renamed: set[str] = set()
    ids: set[int] = set()
    purged = False
    for revision in range(mark.revision + 1, view.revision + 1):
        if entry := view.snapshot.entry(revision):
            ids.update(entry.ids)
            purged |= bool(entry.purged)
            # The log says what a source became, and not whether it had such a dialect before.
            may_drop_names = entry.operation in _SETS_DIALECT
            for name, source in entry.sources.items():
                if source and (may_drop_names or source.dialect in _NAMING_DIALECTS):
                    renamed.add(name)
    for name in renamed:
        ids.update(view.ids(name))
    return sorted(ids), purged


@contextmanager
def latest(view: View) -> Iterator[View]:
    """Open a view of the store's newest revision, without the caller's access limits.

    An index may be ahead of `view` and must never be moved back, and it serves every caller.
    """
    call = replace(view.call, grant=None) if view.call.grant else view.call
    with view.store.read(call) as snapshot:
        yield View(view.store, snapshot, call)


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
