"""Making a data file from records.

LMDB's own compacting copy moves whole pages, and the slack in a page can hold erased text. A file
that is built record by record has only what it was given.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from notelith.store import files, tables, upgrades
from notelith.store.raw import Chunk, Raw
from notelith.store.records import pack
from notelith.store.tables import TABLES, Settings, State


def blank() -> list[Chunk]:
    meta = {"format": tables.FORMAT, "id": os.urandom(8).hex()}
    meta |= {"settings": Settings(), "state": State()}
    return [("meta", [(key.encode(), pack(value)) for key, value in sorted(meta.items())])]


def build(folder: Path, chunks: Iterable[Chunk]) -> None:
    """Make a store of the present format in a new folder. Nothing is synced."""
    folder.mkdir(mode=0o700)
    with files.open_environment(folder, durable=False) as env:
        with env.begin(write=True) as txn:
            handles = {name: env.open_db(name.encode(), txn) for name in TABLES}
        for table, items in chunks:
            if table not in handles:
                handles[table] = env.open_db(table.encode())
            with env.begin(write=True) as txn:
                cursor = txn.cursor(handles[table])
                # A record out of order is not appended. Only a damaged table has one.
                if cursor.putmulti(items, append=True)[1] != len(items):
                    cursor.putmulti(items)
        with env.begin(write=True, buffers=True) as txn:
            upgrades.upgrade(Raw(txn, handles))
            for table in handles.keys() - set(TABLES):
                txn.drop(handles[table])
        files.lengthen(env, folder)
