"""Keeping the keyword index up to date with the store.

A search adds the latest few changes in its own process's memory. Only many changes, a purge or the
server's indexer lead to a commit, which every process then goes on from.
"""

import os
import shutil
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith import _native
from notelith.core.calls import TooLong
from notelith.engine.view import View
from notelith.lookup import log_marks
from notelith.lookup.log_marks import Mark
from notelith.services.search import index_state
from notelith.store.environment import Store
from notelith.store.faults import NO_ROOM
from notelith.store.tables import DERIVATION

VERSION = f"{_native.INDEX_FORMAT}.{DERIVATION}"

_NAME = "words"
# Reading more of the log than this would hold up an event loop, and so leads to a commit.
_MOST_REVISIONS_IN_A_STEP = 500


class Index(NamedTuple):
    """The index at one revision. Both parts are None if it is lost or damaged."""

    words: _native.WordIndex | None = None
    mark: Mark | None = None

    @property
    def revision(self) -> int:
        """The store revision that the index has reached, or 0 if there is no index."""
        return self.mark.revision if self.mark else 0


_opened: WeakKeyDictionary[Store, Index] = WeakKeyDictionary()


def current(view: View, *, allow_stale: bool = False) -> Index:
    """Return an index that is up to date with `view`, or with `allow_stale` the existing one."""
    index = _opened.get(view.store)
    if index and index.mark == Mark.of(view, VERSION):
        return index
    if not (index and index.words and index.words.is_from_latest_commit(_path(view))):
        index = _open(view)
    with log_marks.latest(view) as now:
        if not log_marks.leads_to(index.mark, now, VERSION):
            # The log may have been trimmed, or the store restored, since the last search.
            index = _open(view)
            if not log_marks.leads_to(index.mark, now, VERSION):
                index = Index()
        if allow_stale or (index.words and index.revision >= view.revision):
            return index
        if changed := _with_changes(index, now):
            _opened[view.store] = changed
            return changed
    if view.call.budget is not None:
        raise TooLong
    return catch_up(view)


def catch_up(view: View, *, rebuild: bool = False) -> Index:
    """Commit every change to the index, rebuilding it if asked to or if it cannot be updated."""
    with index_state.sole_writer(view, _NAME), log_marks.latest(view) as now:
        index = _open(now)
        is_usable = not rebuild and log_marks.leads_to(index.mark, now, VERSION)
        if is_usable and index.words and index.mark:
            if index.revision == now.revision:
                return index
            try:
                return _commit(now, index.words, *log_marks.changed_since(index.mark, now))
            except OSError as error:
                # Unless the disk is full, the index may have damage that opening it does not
                # detect.
                if any(os.strerror(code) in str(error) for code in NO_ROOM):
                    raise index_state.unwritable(now, error) from error
        try:
            folder = index_state.index_folder(now) / _NAME
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            ids = now.graph.ids([(source.name, ()) for source in now.sources()], b"")
            return _commit(now, _native.WordIndex.empty(), ids, purged=False)
        except OSError as error:
            raise index_state.unwritable(now, error) from error


def _path(view: View) -> str:
    return str(index_state.index_folder(view) / _NAME)


def _open(view: View) -> Index:
    try:
        words = _native.WordIndex(_path(view), _opened.get(view.store, Index()).words)
        index = Index(words, Mark.parse(words.mark))
    except OSError:
        index = Index()
    _opened[view.store] = index
    return index


def _with_changes(index: Index, view: View) -> Index | None:
    """The index brought up to `view` in memory, or None if that takes a commit."""
    if not (index.words and index.mark):
        return None
    if view.revision - index.revision > _MOST_REVISIONS_IN_A_STEP:
        return None
    ids, purged = log_marks.changed_since(index.mark, view)
    mark = Mark.of(view, VERSION)
    words = None if purged else index.words.with_changes(view.graph, ids, str(mark))
    return Index(words, mark) if words else None


def _commit(view: View, words: _native.WordIndex, ids: list[int], purged: bool) -> Index:
    index_state.check_deadline(view.call)
    words.commit(_path(view), view.graph, ids, str(Mark.of(view, VERSION)), purged)
    index = _open(view)
    if index.words is None:
        raise OSError("what was written cannot be read")
    return index
