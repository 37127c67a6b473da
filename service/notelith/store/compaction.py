"""Compaction: copying a store without its free pages, and without the remains of purged notes."""

from collections.abc import Iterator
from pathlib import Path

from notelith.core.calls import Call
from notelith.store import builder, edge_records
from notelith.store.environment import Store
from notelith.store.journal import Answer
from notelith.store.raw import Chunk, Item, Raw, chunked, in_time
from notelith.store.records import pack, unpack
from notelith.store.snapshot import Snapshot
from notelith.store.tables import number
from notelith.store.transaction import PURGED, Transaction


def pending_purge(snapshot: Snapshot) -> bytes | None:
    """Return the marker of the latest purge, or None if a compaction has followed it."""
    return snapshot.raw.get("meta", PURGED)


def revision_before_purge(snapshot: Snapshot) -> int | None:
    """Return the last revision that had what `pending_purge` erased, or None if there is none."""
    marker = pending_purge(snapshot)
    return None if marker is None else int(unpack(marker)[0])


def compact(store: Store, call: Call, settled: bytes | None) -> int:
    """Replace the data file with a compacted copy, and return the store's revision.

    `settled` is the marker of the purge that the store's other files have already been cleared of.
    """

    def make(txn: Transaction, successor: Path) -> int:
        builder.build(successor, in_time(_chunks(txn.raw, settled), call))
        return txn.state.revision

    return store.replace(make)


def _chunks(raw: Raw, settled: bytes | None) -> Iterator[Chunk]:
    kept: dict[str, Iterator[Item]] = {}
    if purge := raw.get("meta", PURGED):
        kept["meta"] = (item for item in raw.items("meta") if item != (PURGED, settled))
        kept["verbs"] = _used_verbs(raw)
        kept["requests"] = _requests(raw, blank_until=unpack(purge)[1])
    for table in raw.tables:
        yield from chunked(table, kept.get(table) or raw.items(table))


def _used_verbs(raw: Raw) -> Iterator[Item]:
    used = edge_records.verbs_in_use(raw)
    for key, name in raw.items("verbs"):
        verb = int.from_bytes(key, "big")
        if verb in used:
            yield key, name
        elif raw.get("verbs", number(edge_records.next_verb(verb), 4)) is not None:
            # Lookups probe past this number to reach the next verb, so it must stay taken.
            yield key, b""


def _requests(raw: Raw, blank_until: int) -> Iterator[Item]:
    """Yield the remembered requests, with the replies up to `blank_until` emptied.

    A reply can quote a note without naming its id. The request still applies only once.
    """
    for key, record in raw.items("requests"):
        answer = Answer(*unpack(record))
        yield key, pack(answer._replace(reply=b"")) if answer.time <= blank_until else record
