"""Checking that the index lists every note, before an export or a query relies on it."""

import time
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from notelith.core.calls import Call
from notelith.core.names import DEFAULT_SOURCE
from notelith.engine.view import View
from notelith.store.environment import Store
from notelith.store.snapshot import Snapshot

# Up to this size every posting is verified. The first query of a process waits for that.
_FULLY_VERIFIED_NOTES = 5_000
# A pass is trusted for this many times its duration, which bounds the time spent checking.
_TRUST_FACTOR = 1_000
_POSTINGS = "postings", "staged_postings"

_trusted_until: WeakKeyDictionary[Store, float] = WeakKeyDictionary()


def listed_notes(snapshot: Snapshot, source: str) -> Sequence[int]:
    """Return all of a source's note ids, ignoring token limits, or raise `STORE_DAMAGED`."""
    names = {DEFAULT_SOURCE, *(each.name for each in snapshot.whole().sources())}
    return memoryview(snapshot.graph.census([*names], source)).cast("I")


def check_index(view: View) -> None:
    """Raise `STORE_DAMAGED` if the index has lost notes. It is skipped if it has just passed."""
    if time.monotonic() < _trusted_until.get(view.store, 0.0):
        return
    began = time.thread_time()
    # Its reads are not the caller's, and must not count against the call's budget.
    snapshot = view.snapshot.under(Call())
    listed_notes(snapshot, "")
    for table in _POSTINGS:
        # Reading a table's keys checks their number and order.
        sum(1 for _ in snapshot.raw.keys(table))
    if snapshot.note_count() <= _FULLY_VERIFIED_NOTES:
        snapshot.graph.verify_index(view.revision)
    _trusted_until[view.store] = time.monotonic() + _TRUST_FACTOR * (time.thread_time() - began)
