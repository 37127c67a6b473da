"""The later pages of a sorted list.

A first page reads every match and keeps nothing, since most callers ask for no other. For a later
page the order of all the matches is kept in this process, so that reading a whole list is linear.
"""

from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith._native import SortedMatches
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup import log_marks
from notelith.lookup.log_marks import Mark
from notelith.services.graph.filters import Selection
from notelith.store.environment import Store

_MOST_KEPT = 8


class _Cursor(NamedTuple):
    matches: SortedMatches
    mark: Mark


_cursors: WeakKeyDictionary[Store, dict[Hashable, _Cursor]] = WeakKeyDictionary()


def page(view: View, selection: Selection, order: int, pager: Pager) -> tuple[bytes, bytes | None]:
    """A `QueryNotesResponse` with only its notes, and the position of the next page."""
    if not (order and pager.start):
        return view.graph.query(selection, order, pager.start, pager.size)
    kept, mark = _cursors.setdefault(view.store, {}), Mark.of(view, "")
    key = pager.query, view.call.grant.scope if view.call.grant else None
    # It is taken out while it is used, so that no other thread has it.
    cursor = kept.pop(key, None)
    matches = cursor.matches if cursor else SortedMatches(order)
    if cursor is None or cursor.mark != mark:
        changed = _changed(view, selection, cursor.mark) if cursor else None
        matches.read(view.graph, selection, changed)
    notes, following = matches.page(view.graph, pager.start, pager.size)
    if following is not None:
        for oldest in list(kept)[: 1 - _MOST_KEPT]:
            kept.pop(oldest, None)
        kept[key] = _Cursor(matches, mark)
    return notes, following


def _changed(view: View, selection: Selection, mark: Mark) -> list[int] | None:
    """The notes whose place or match may have changed. None if that could be any.

    A link in a field, and what a lane shows of an entity, depend on other notes.
    """
    if selection.passing or not view.call.has_all_lanes or not log_marks.leads_to(mark, view, ""):
        return None
    view.graph.spend(8 * (view.revision - mark.revision))
    ids, purged = log_marks.changed_since(mark, view)
    return None if purged else ids
