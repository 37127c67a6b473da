"""A node of a cluster: applies the shared log's commits to its store, and appends its own.

A commit from the log is applied as it is: nothing is validated, and nothing is refused.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from notelith.cluster import commits
from notelith.cluster.commits import Commit
from notelith.cluster.postgres import PAGE, Log
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.core.times import now_ms
from notelith.engine.change import REDERIVE_NOTES, Change
from notelith.store.environment import Store
from notelith.store.journal import Row
from notelith.store.rederivation import add_upgrade_revision
from notelith.store.snapshot import Snapshot
from notelith.store.tables import FORMAT, LogEntry, Membership
from notelith.store.transaction import Transaction

T = TypeVar("T")

# About this much of the log goes into one transaction of the store.
_BATCH_BYTES = 16 << 20
# For this long after another node has got in first, writes take the log's lock before they begin.
_CONTENDED_SECONDS = 1.0


class _Overtaken(Exception):
    """The log has a commit that the write did not see."""


class _Appended(Exception):
    """The store wants to run a write again, and the log already has it."""


def wrong_log(store: Store, cause: str) -> NotelithError:
    """Build the WRONG_LOG error, for a store that cannot follow this log."""
    return NotelithError(
        Reason.WRONG_LOG, f"the store {store.folder} cannot follow this log: {cause}"
    )


def check_format(store: Store, found: int) -> None:
    """Raise WRONG_LOG if a log of this format may hold records that this release would misread."""
    if found > FORMAT:
        cause = f"it has format {found}, and this Notelith reads up to {FORMAT}: upgrade Notelith"
        raise wrong_log(store, cause)


def membership_of(store: Store, snapshot: Snapshot) -> Membership:
    """Return the store's membership, or raise WRONG_LOG if it has left the cluster."""
    if membership := snapshot.membership():
        return membership
    raise wrong_log(store, "it has left the cluster")


class Node:
    """Keeps a store in step with the shared log. For one thread at a time."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._contended_until = 0.0
        # The last commit that the store is known to have, and the log's latest known revision.
        self.position = -1
        self.log_revision = 0

    def write(self, store: Store, work: Callable[[Transaction], T]) -> T:
        """Run `work` on the newest state, and commit it to the log and then to the store.

        The first try takes no lock, and costs one round trip. It is safe because the append is
        conditional. The lock is only for fairness: without it, a long write would never get in.
        """
        while True:
            with ExitStack() as turn:
                if time.monotonic() < self._contended_until:
                    turn.enter_context(self._log.locked())
                    self.catch_up(store)
                with suppress(_Overtaken):
                    if self._log.format < FORMAT:
                        self._attempt(store, add_upgrade_revision)
                    return self._attempt(store, work)
            # Most of it without the lock, so that a node far behind holds up no other.
            self.catch_up(store)
            self._contended_until = time.monotonic() + _CONTENDED_SECONDS

    def upgrade_log(self, store: Store) -> None:
        """Raise the log to the present format, if `catch_up` found an earlier one.

        Nodes of the earlier release stop when they next read or write the log.
        """
        if self._log.format < FORMAT:
            self.write(store, lambda _: None)

    def _attempt(self, store: Store, work: Callable[[Transaction], T]) -> T:
        appended: list[T] = []

        def logged(txn: Transaction) -> tuple[T, int]:
            if appended:
                raise _Appended
            own, oldest = membership_of(store, txn), txn.state.oldest_revision
            journal = txn.journal = []
            result = work(txn)
            horizon = txn.state.oldest_revision if txn.state.oldest_revision > oldest else 0
            if not (journal or horizon):
                # A refusal, too, must rest on the newest state.
                if not self._log.is_at(own.position, own.mark):
                    raise _Overtaken
                return result, own.position
            draft = commits.draft(journal, txn.state, horizon)
            if not (mark := self._log.append(own.position, own.mark, draft)):
                raise _Overtaken
            appended.append(result)
            self.log_revision = txn.state.revision
            txn.set_membership(own._replace(position=own.position + 1, mark=mark))
            return result, own.position + 1

        try:
            result, self.position = store.write(logged)
        except (_Appended, NotelithError):
            if not appended:
                raise
            # The write is safe in the log, and the store gets it from there when it can.
            with suppress(NotelithError):
                self.catch_up(store)
            return appended[0]
        return result

    def catch_up(self, store: Store, pause: Callable[[int], None] | None = None) -> None:
        """Apply every commit that the log had when this began.

        With `pause`, nobody is reading the store, and it may stop at any commit. `pause` is called
        with the revision after each transaction.
        """
        while True:
            with store.read(Call()) as snapshot:
                own = membership_of(store, snapshot)
            self.position, page = own.position, self._after(store, own)
            for batch in _batches(page):
                reached = store.write(partial(self._apply, store, batch, pause is None))
                own, revision = reached
                self.position = own.position
                if pause:
                    pause(revision)
            if len(page) < PAGE and (own.level or not page):
                break
        if not own.level:
            store.write(lambda txn: txn.set_membership(own._replace(level=True)))

    def _apply(
        self, store: Store, batch: Sequence[Commit], is_read: bool, txn: Transaction
    ) -> tuple[Membership, int]:
        lacking = self._replay(store, txn, batch)
        if lacking and not is_read:
            txn.set_membership(membership_of(store, txn)._replace(level=False))
        while lacking and is_read:
            page = self._after(store, membership_of(store, txn))
            lacked = [self._replay(store, txn, more) for more in _batches(page)]
            lacking = any(lacked) or len(page) == PAGE
        return membership_of(store, txn), txn.state.revision

    def _replay(self, store: Store, txn: Transaction, batch: Sequence[Commit]) -> bool:
        own = membership_of(store, txn)
        if not (batch := [commit for commit in batch if commit.position > own.position]):
            return False
        last, size = batch[-1], sum(commit.size for commit in batch)
        rows = self._log.rows(txn.state.revision, last.revision, own.sources, size)
        # After the rows are read, because a later commit may have erased some of them.
        self._log.confirm(last)
        lacked = replay(store, txn, batch, rows)
        txn.set_membership(own._replace(position=last.position, mark=last.mark))
        return lacked

    def _after(self, store: Store, own: Membership) -> list[Commit]:
        found = self._log.commits_from(own.position)
        if found:
            check_format(store, self._log.format)
        if not found or (found[0].position, found[0].mark) != (own.position, own.mark):
            head = self._log.head()
            if head is None or head.id != own.log_id:
                what = "another cluster's log" if head else "no log"
                raise wrong_log(store, f"the database holds {what}")
            raise wrong_log(
                store,
                "the log has lost commits that the store has applied, as after a restore or a "
                "failover without a synchronous standby",
            )
        self.log_revision = found[-1].revision
        return found[1:]


def _batches(page: Sequence[Commit]) -> Iterator[Sequence[Commit]]:
    start = size = 0
    for at, commit in enumerate(page, 1):
        size += commit.size
        if size >= _BATCH_BYTES or at == len(page):
            yield page[start:at]
            start, size = at, 0


def replay(store: Store, txn: Transaction, some: Sequence[Commit], rows: Sequence[Row]) -> bool:
    """Apply commits to the store. Returns whether a later commit had erased one of their rows.

    Until that commit is applied too, the store has a state that the cluster never had.
    """
    by_revision = defaultdict[int, list[Row]](list)
    for row in rows:
        by_revision[row.revision].append(row)
    lacked = False
    for commit in some:
        state, kept, entries, answers = commits.contents(commit, now_ms())
        for record in kept:
            txn.keep(record)
        for revision, entry in entries:
            lacked |= _revise(
                Change(store, txn, Call(), "", {}), revision, entry, by_revision[revision]
            )
        for answered in answers:
            txn.remember(answered)
        if state.oldest_revision > txn.state.oldest_revision:
            txn.drop_history(state.oldest_revision)
        txn.set_state(state._replace(derivation=txn.state.derivation))
    return lacked


def _revise(change: Change, revision: int, entry: LogEntry, rows: list[Row]) -> bool:
    txn, change.revision = change.txn, revision
    for name, source in entry.sources.items():
        if source and change.holds(name):
            change.set_source(source)
        elif source:
            txn.set_source(name, source)
    if entry.settings:
        txn.set_settings(entry.settings)
    for token in entry.tokens:
        txn.set_token(token)

    held = sorted((row for row in rows if row.record is not None), key=lambda row: row.id)
    erased = {*entry.ids} - {row.id for row in rows}
    purged = {id for id, *_ in entry.purged}
    _store(change, held, erased)
    if purged:
        txn.purge(purged)
    for name in (name for name, source in entry.sources.items() if source is None):
        txn.set_source(name, None)

    elsewhere = {row.id for row in rows if row.record is None}
    elsewhere.update(id for id, source, _ in entry.purged if not change.holds(source))
    entry.ids = [id for id in entry.ids if id not in elsewhere]
    entry.partial = bool(elsewhere)
    txn.add_entry(revision, entry)
    next_id = max(txn.state.next_id, max(entry.ids, default=0) + 1)
    txn.set_state(txn.state._replace(revision=revision, next_id=next_id, time=entry.time))
    return bool(erased - purged)


def _store(change: Change, rows: list[Row], erased: set[int]) -> None:
    """Store a revision's versions, and derive the graph from them.

    A version is erased only with all before it, so nothing of the `erased` notes may stay.
    """
    graph, deleted = change.graph, [row.id for row in rows if row.deleted]
    gone = [id for id in (*deleted, *sorted(erased)) if graph.source_of(id)]
    ended = {id: change.note(id) for id in gone if id not in erased}
    change.txn.add_rows(rows)
    change.txn.erase_versions(erased)
    present = [row for row in rows if not row.deleted]
    rules = [change.rules(change.source(name)) for name in {row.source for row in present}]
    ids = [row.id for row in present]
    for at in range(0, max(len(ids), len(gone)), REDERIVE_NOTES):
        part = slice(at, at + REDERIVE_NOTES)
        graph.rederive(graph, ids[part], rules, change.revision, gone[part])
    change.keep_former_names([row.id for row in rows], ended)
    change.pack_replaced([row.id for row in rows])
