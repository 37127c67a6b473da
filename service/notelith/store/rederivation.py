"""Deriving the graph of an upgraded store afresh from its primary records, keeping its past.

Of the old derived records only the edges are read, for the revisions that bound them. So a release
may change the layout of any other without an upgrade step.
"""

import logging
import time
from collections.abc import Callable
from functools import partial

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.core.times import now_ms
from notelith.schema.pack import Pack
from notelith.store import edge_records as edges
from notelith.store import faults, tables
from notelith.store.raw import Raw
from notelith.store.records import MALFORMED
from notelith.store.tables import DERIVED_TABLES, LogEntry, Source, number
from notelith.store.transaction import Transaction

# Runs some work in a transaction of its own, and again if the map had to grow.
Write = Callable[[Callable[[Transaction], None]], None]
# The revision that bound each edge, by its key in `edges_out`.
_Bound = dict[bytes, bytes]

# What an operator should see of an upgrade. The command line prints it on standard error.
log = logging.getLogger("notelith.upgrade")

_NOTES_PER_COMMIT = 20_000
_PROGRESS_SECONDS = 5.0


def derive_afresh(write: Write) -> None:
    """Replace all derived records, in a file that nobody else has open.

    Edges that the new reading adds or ends do so at the next revision, so reads of the past stay as
    they were. That is the upgrade's own revision, except on a node, whose log gives it revisions.
    """
    bound: _Bound = {}
    rules: list[_native.Rules] = []
    batches: list[range] = []

    def clear(txn: Transaction) -> None:
        bound.update(_bound_edges(txn))
        rules[:] = (_rules(txn, source) for source in txn.sources())
        ids = range(1, txn.state.next_id)
        batches[:] = (
            ids[at : at + _NOTES_PER_COMMIT] for at in range(0, len(ids), _NOTES_PER_COMMIT)
        )
        for table in DERIVED_TABLES:
            txn.raw.clear(table)

    def finish(txn: Transaction) -> None:
        _keep_past(txn.raw, bound, number(txn.state.revision + 1))
        txn.set_state(txn.state._replace(derivation=tables.DERIVATION))
        if txn.state.revision and not txn.membership():
            add_upgrade_revision(txn)

    write(clear)
    told = time.monotonic()
    for done, ids in enumerate(batches):
        if time.monotonic() - told > _PROGRESS_SECONDS:
            log.warning("the upgrade has read %d%% of the notes", 100 * done // len(batches))
            told = time.monotonic()
        write(partial(_derive, ids, rules))
    write(finish)


def add_upgrade_revision(txn: Transaction) -> None:
    """Log a revision which tells followers that any note's type and edges may have changed."""
    state = txn.state._replace(revision=txn.state.revision + 1, time=max(now_ms(), txn.state.time))
    entry = LogEntry(state.time, "notelith", "Upgrade")
    entry.sources = {source.name: source for source in txn.sources()}
    txn.add_entry(state.revision, entry)
    txn.set_state(state)


def _rules(txn: Transaction, source: Source) -> _native.Rules:
    try:
        pack = Pack.from_json(txn.pack(source.applied_pack) or "")
    except MALFORMED as error:
        raise faults.corrupted(f"the pack {source.applied_pack} cannot be read") from error
    return pack.rules(source.name, *source.reading_options)


def _derive(ids: range, rules: list[_native.Rules], txn: Transaction) -> None:
    graph, revision = txn.graph, txn.state.revision + 1
    try:
        graph.rederive(graph, ids, rules, revision)
    except NotelithError as error:
        if error.reason is not Reason.STORE_DAMAGED:
            raise
        log.warning("the upgrade goes on past damage, which `check` lists: %s", error.message)
        graph.rederive(graph, ids, rules, revision, salvage=True)


def _bound_edges(txn: Transaction) -> _Bound:
    """Read the edges from both directions, so that one makes up for damage to the other."""
    bound: _Bound = {}
    # Many edges share a revision, and so can share its object.
    revisions: dict[bytes, bytes] = {}
    none, latest = number(0), number(txn.state.revision + 1)
    for table in (*edges.IN, *edges.OUT):
        for _, block in txn.raw.items(table):
            for record in edges.records(block):
                if none < (revision := record[edges.BOUND_AT :]) <= latest:
                    bound[edges.outward_key(table, record)] = revisions.setdefault(
                        revision, revision
                    )
    return bound


def _keep_past(raw: Raw, bound: _Bound, revision: bytes) -> None:
    """Give the edges that stay the revisions that bound them, and end the others at `revision`."""
    ended = bound.copy()
    for table in (*edges.IN, *edges.OUT):
        for fence in list(raw.keys(table)):
            dated = []
            for record in edges.records(raw.get(table, fence) or b""):
                key = edges.outward_key(table, record)
                ended.pop(key, None)
                dated.append(record[: edges.BOUND_AT] + bound.get(key, revision))
            raw.put(table, fence, b"".join(dated))
    for key, since in ended.items():
        # An edge of a damaged block may name a verb that never was.
        if since < revision and raw.get("verbs", number(edges.verb_of(key), 4)):
            raw.put("ended_out", key + since, revision)
            raw.put("ended_in", edges.reverse(key) + since, revision)
