"""Salvaging records from a damaged store, before and after a repair derives its notes again.

The caller holds the store's write lock, so all the snapshots here are of one commit.
"""

from collections.abc import Iterator
from contextlib import suppress

from notelith.core.calls import Call
from notelith.store import edge_records as edges
from notelith.store import faults
from notelith.store.environment import Store
from notelith.store.raw import Chunk, Item, chunked
from notelith.store.tables import DERIVED_TABLES, TABLES, number
from notelith.store.transaction import Transaction

_ENDED = "ended_out", "ended_in"
_NOT_COPIED = {*DERIVED_TABLES, *_ENDED, "verbs"}


def truth(old: Store) -> Iterator[Chunk]:
    """Yield the records that cannot be derived from the current notes."""
    with old.read(Call()) as snapshot:
        yield from snapshot.raw.chunks(t for t in TABLES if t not in _NOT_COPIED)
    for table, twin in (_ENDED, _ENDED[::-1]):
        yield from chunked(table, _salvaged(old, table))
        yield from chunked(table, ((edges.reverse(k), v) for k, v in _salvaged(old, twin)))
    # A verb's number is its hash, unless that was taken. Only those must be kept as they are.
    verbs = _verbs(old)
    crowded = [v for v in verbs if {edges.next_verb(v), edges.next_verb(v, -1)} & verbs.keys()]
    yield "verbs", [(number(verb, 4), verbs[verb]) for verb in crowded]


def restore_past(old: Store, new: Transaction) -> None:
    """Give the rebuilt edges the revisions that bound them, and past edges their verbs."""
    raw, bound = new.raw, dict[bytes, bytes]()
    for verb, name in _verbs(old).items():
        if raw.get("verbs", number(verb, 4)) is None:
            raw.put("verbs", number(verb, 4), name)
    latest = number(new.state.revision)
    for table in (*edges.IN, *edges.OUT):
        for _, block in _salvaged(old, table):
            for record in edges.records(block):
                if number(0) < record[edges.BOUND_AT :] <= latest:
                    bound[edges.outward_key(table, record)] = record[edges.BOUND_AT :]

    def dated(table: str, record: bytes) -> bytes:
        key = edges.outward_key(table, record)
        if (revision := bound.get(key)) is None:
            # It has surely held since the last change to any note that it involves.
            versions = filter(None, map(new.version, edges.notes_of(key)))
            revision = number(max(version.revision for version in versions))
        return record[: edges.BOUND_AT] + revision

    for table in (*edges.IN, *edges.OUT):
        for fence in list(raw.keys(table)):
            records = edges.records(raw.get(table, fence) or b"")
            raw.put(table, fence, b"".join(dated(table, record) for record in records))


def _verbs(old: Store) -> dict[int, bytes]:
    items = _salvaged(old, "verbs")
    return {int.from_bytes(k, "big"): v.decode(errors="replace").encode() for k, v in items}


def _salvaged(old: Store, table: str) -> Iterator[Item]:
    # LMDB gives up on a transaction that has met a damaged page, so each table has its own.
    with old.read(Call()) as snapshot, suppress(*faults.DAMAGE):
        yield from snapshot.raw.items(table)
