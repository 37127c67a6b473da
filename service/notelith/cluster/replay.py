"""Applying the log's commits to a node's store. Nothing is validated, and nothing is refused."""

from collections import defaultdict
from collections.abc import Sequence

from notelith.cluster import commits
from notelith.cluster.commits import Commit
from notelith.core.calls import Call
from notelith.core.times import now_ms
from notelith.engine.change import REDERIVE_NOTES, Change
from notelith.store.environment import Store
from notelith.store.journal import Row
from notelith.store.tables import LogEntry
from notelith.store.transaction import Transaction


def replay(store: Store, txn: Transaction, some: Sequence[Commit], rows: Sequence[Row]) -> bool:
    """Returns whether the log lacked a version, which a later commit has then erased.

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
    """A version is erased only with all before it, so nothing of those notes may stay."""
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
