"""Bringing the records of an earlier format or derivation up to date.

An upgrade changes a copy, which takes the store's place once all has succeeded. Backups go the same
way. First come the steps from each released format to the next, which change primary records. Then
all else is derived afresh (`rederivation.py`). A table that is only added needs no step.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.store import edge_records, faults, tables
from notelith.store.raw import Chunk, Item, Raw, chunked
from notelith.store.records import MALFORMED, pack, unpack
from notelith.store.tables import State

# By the format that the step starts from. It sees that format's primary tables, and those of the
# present.
STEPS: dict[int, Callable[[Raw], None]] = {
    # Format 2 only adds fields to primary records, and their defaults are format 1's meaning.
    1: lambda raw: None,
}

_EDGES = *edge_records.OUT, *edge_records.IN
# A repair can mend these, so damage to one must not keep the store closed.
_MENDABLE = *_EDGES, "ended_out", "ended_in", "verbs"


def is_needed(found: int, what: str, state: bytes | memoryview | None = None) -> bool:
    """Whether records of the format `found`, with this packed `State`, need an upgrade.

    Raises if they cannot be read at all.
    """
    if found > tables.FORMAT:
        raise _too_new(what, "format", found, tables.FORMAT)
    if not all(format in STEPS for format in range(found, tables.FORMAT)):
        message = f"{what} has format {found}, which no release of Notelith wrote"
        raise NotelithError(Reason.STORE_DAMAGED, message)
    # A state that cannot be read is reported by the first transaction.
    with suppress(*MALFORMED):
        if found == tables.FORMAT:
            derivation = State._make(unpack(state or b"")).derivation
            if derivation > tables.DERIVATION:
                raise _too_new(what, "derivation", derivation, tables.DERIVATION)
            return derivation < tables.DERIVATION
    return found < tables.FORMAT


def _too_new(what: str, kind: str, found: int, ours: int) -> NotelithError:
    message = (
        f"{what} has {kind} {found}, and Notelith {_native.VERSION} "
        f"reads up to {kind} {ours}: upgrade Notelith"
    )
    return NotelithError(Reason.STORE_TOO_NEW, message, **{kind: found})


def kept_chunks(begin: Callable[[], Any], handles: dict[str, Any]) -> Iterator[Chunk]:
    """Yield the records that an upgrade needs. `begin` starts a transaction on the old file."""

    def items(table: str) -> Iterator[Item]:
        # LMDB gives up on a transaction that has met a damaged page, so each table has its own.
        txn = begin()
        try:
            with suppress(*faults.DAMAGE if table in _MENDABLE else ()):
                yield from Raw(txn, handles).items(table)
        finally:
            txn.abort()

    for table in handles:
        if table in _EDGES or table not in tables.DERIVED_TABLES:
            yield from chunked(table, items(table))


def run_steps(raw: Raw) -> bool:
    """Run every step from the tables' format to the present one.

    Returns whether the derived records are outdated.
    """
    found, state = unpack(raw.get("meta", b"format") or b""), raw.get("meta", b"state")
    if not is_needed(found, "the backup", state):
        return False
    try:
        State._make(unpack(state or b""))
    except MALFORMED as error:
        raise faults.corrupted("its state cannot be read") from error
    for format in range(found, tables.FORMAT):
        STEPS[format](raw)
        raw.put("meta", b"format", pack(format + 1))
    return True
