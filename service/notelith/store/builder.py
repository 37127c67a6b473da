"""Building a new data file record by record.

LMDB's own compacting copy moves whole pages, and the slack in a page can hold erased text. A file
that is built record by record has only what it was given.
"""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from notelith.core.calls import Call
from notelith.store import faults, files, memory_map, rederivation, tables, upgrades
from notelith.store.raw import Chunk, Item, Raw
from notelith.store.records import pack
from notelith.store.snapshot import Handles
from notelith.store.tables import TABLES, Settings, State
from notelith.store.transaction import Transaction

T = TypeVar("T")


def blank() -> list[Chunk]:
    """Return the records of an empty store, with a new random id."""
    meta = {"format": tables.FORMAT, "id": os.urandom(8).hex()}
    meta |= {"settings": Settings(), "state": State()}
    return [("meta", [(key.encode(), pack(value)) for key, value in sorted(meta.items())])]


def build(folder: Path, chunks: Iterable[Chunk]) -> None:
    """Make a store in a new folder, upgrading the records if they need it. Nothing is synced."""
    folder.mkdir(mode=0o700)
    with files.open_environment(folder, durable=False) as env:
        with env.begin(write=True) as txn:
            handles = {name: env.open_db(name.encode(), txn) for name in TABLES}

        def write(work: Callable[[Any], T]) -> T:
            while True:
                try:
                    with env.begin(write=True, buffers=True) as txn:
                        return work(txn)
                except lmdb.MapFullError:
                    memory_map.double(env, folder.parent)

        def change(work: Callable[[Transaction], None]) -> None:
            write(lambda txn: work(Transaction(env, txn, Handles.of(handles), Call())))

        for table, items in chunks:
            if table not in handles:
                handles[table] = env.open_db(table.encode())
            write(partial(_append, handles[table], items))
        if write(partial(_run_steps, handles)):
            rederivation.derive_afresh(change)
        files.lengthen(env, folder)


def _append(table: Any, items: list[Item], txn: Any) -> None:
    cursor = txn.cursor(table)
    # A record out of order is not appended. Only a damaged table has one.
    if cursor.putmulti(items, append=True)[1] != len(items):
        cursor.putmulti(items)


def _run_steps(handles: dict[str, Any], txn: Any) -> bool:
    is_outdated = upgrades.run_steps(Raw(txn, handles))
    for table in handles.keys() - set(TABLES):
        txn.drop(handles[table])
    return is_outdated


def seal_successor(folder: Path) -> None:
    """Check that the new data file opens as a store, and fsync it, before the old is retired."""
    # LMDB raises a map's size to the file's.
    with files.open_environment(folder / files.NEXT, 1, durable=False, read_only=True) as env:
        names = {name.decode() for name in env.dbs()}
        if is_whole := env.lib_version()[0] == files.LMDB_VERSION and names == set(TABLES):
            with env.begin(db=env.open_db(b"meta", create=False)) as txn:
                is_whole = all(map(txn.get, (b"format", b"id", b"settings", b"state")))
    if not is_whole:
        raise faults.damaged("its new data file would not open, so the old one was kept", folder)
    files.sync_successor(folder)
