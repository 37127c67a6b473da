"""The saved graphs in a store's `graphs` folder. Each is only a cache, and may be deleted.

A file's name is a hash of its sources and scope, and then the revision that it shows.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from notelith import _native
from notelith.core import file_locks
from notelith.core.calls import TooLong
from notelith.engine.view import View
from notelith.lookup import log_marks
from notelith.store import compaction

FOLDER = "graphs"

_MOST_FILES = 8
# A file is checked whole as it is opened. A larger one would hold up a server's event loop.
_INLINE_BYTES = 32 << 20
_LOCK_POLL_SECONDS = 0.005


def _files(view: View, name: str = "*") -> list[tuple[int, Path]]:
    """The saved graphs with their revisions, the oldest first."""
    found = ((path.stem.partition("-")[2], path) for path in _folder(view).glob(f"{name}-*.graph"))
    return sorted((int(revision), path) for revision, path in found if revision.isdecimal())


def _folder(view: View) -> Path:
    return view.store.folder / FOLDER


def load(view: View, name: str) -> _native.PackedGraph | None:
    """Open the graph of this name. None if there is none, or it is damaged."""
    with suppress(OSError):
        for _, path in _files(view, name)[-1:]:
            if view.call.budget is not None and path.stat().st_size > _INLINE_BYTES:
                raise TooLong
            return _native.PackedGraph.open(path)
    return None


@contextmanager
def locked(view: View, name: str) -> Iterator[bool]:
    """Wait for whichever process holds the lock of this name. False if the disk is read-only."""
    try:
        _folder(view).mkdir(mode=0o700, exist_ok=True)
        lock = (_folder(view) / f"{name}.lock").open("ab")
    except OSError:
        yield False
        return
    with lock:
        while not file_locks.try_lock(lock.fileno()):
            view.call.check_deadline()
            time.sleep(_LOCK_POLL_SECONDS)
        yield True


def save(view: View, name: str, graph: _native.PackedGraph) -> None:
    """Replace the graph of this name by one that was built from `view`, if there is room.

    It is not saved if a note has been purged since, or its text could outlast the compaction.
    """
    temporary = _folder(view) / "new"
    with locked(view, "files") as writable, log_marks.latest(view) as now, suppress(OSError):
        if not writable or log_marks.changed_since(log_marks.Mark.of(view, ""), now)[1]:
            return
        for _, path in [*_files(view, name), *_files(view)[: 1 - _MOST_FILES]]:
            path.unlink(missing_ok=True)
        try:
            graph.save(temporary)
            temporary.replace(_folder(view) / f"{name}-{view.revision}.graph")
        finally:
            temporary.unlink(missing_ok=True)


def erase_purged(view: View) -> None:
    """Delete the files that were saved before the last purge, if the disk can be written to."""
    if (last := compaction.revision_before_purge(view.snapshot)) is not None:
        with suppress(OSError):
            for revision, path in _files(view):
                if revision <= last:
                    path.unlink(missing_ok=True)


def erase_all(view: View) -> None:
    """Delete every saved graph, and what a killed process left of one."""
    if _folder(view).is_dir():
        with locked(view, "files"):
            for path in [_folder(view) / "new", *_folder(view).glob("*.graph")]:
                path.unlink(missing_ok=True)
