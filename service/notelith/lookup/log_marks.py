"""The place of an index in the change log, and the notes that have changed since."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, Self

from notelith.engine.view import View
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, DIALECT_NOTION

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
