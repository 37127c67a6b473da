"""Tables as plain keys and values, for copying, upgrading or repairing a whole store."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.store import faults

Item = tuple[bytes, bytes]
# A table's name, and its next records in order.
Chunk = tuple[str, list[Item]]

_CHUNK_BYTES = 1 << 20


class Raw:
    """Untyped access to the tables of a transaction that has `buffers=True`. It returns copies."""

    def __init__(self, txn: Any, tables: dict[str, Any]) -> None:
        self._txn = txn
        self._tables = tables

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return list(self._tables)

    def count(self, table: str) -> int:
        """Return the number of records in a table."""
        return int(self._txn.stat(self._tables[table])["entries"])

    def get(self, table: str, key: bytes) -> bytes | None:
        """Return a key's value, or None if it is absent."""
        found = self._txn.get(key, None, self._tables[table])
        return None if found is None else bytes(found)

    def keys(self, table: str) -> Iterator[bytes]:
        """Iterate over a table's keys in order."""
        walk = self._txn.cursor(self._tables[table]).iternext(values=False)
        return (key for key, _ in self._checked(table, ((key, b"") for key in walk)))

    def items(self, table: str) -> Iterator[Item]:
        """Iterate over a table's records in order. It must not be written to meanwhile."""
        return self._checked(table, self._txn.cursor(self._tables[table]))

    def _checked(self, table: str, walk: Iterable[tuple[Any, Any]]) -> Iterator[Item]:
        """Pass records through, and raise if their order or their count is wrong.

        LMDB passes over records that a damaged page no longer counts, and reports nothing.
        """
        left, last = self.count(table), b""
        for view, value in walk:
            if (key := bytes(view)) <= last:
                raise faults.corrupted(f"the records of {table} are out of order")
            left, last = left - 1, key
            yield key, bytes(value)
        if left:
            raise faults.corrupted(f"{table} does not have the number of records that it should")

    def put(self, table: str, key: bytes, value: bytes) -> None:
        """Insert or replace a record."""
        self._txn.put(key, value, db=self._tables[table])

    def delete(self, table: str, key: bytes) -> None:
        """Delete a record, if it exists."""
        self._txn.delete(key, db=self._tables[table])

    def clear(self, table: str) -> None:
        """Delete all of a table's records."""
        self._txn.drop(self._tables[table], delete=False)

    def chunks(self, tables: Iterable[str] | None = None) -> Iterator[Chunk]:
        """Iterate over the records of these tables, or of all, in chunks."""
        for table in self._tables if tables is None else tables:
            yield from chunked(table, self.items(table))


def chunked(table: str, items: Iterable[Item]) -> Iterator[Chunk]:
    """Group records into chunks of about 1 MiB. An empty table gives one, so that it is copied."""
    chunk: list[Item] = []
    size = 0
    for item in items:
        if size >= _CHUNK_BYTES:
            yield table, chunk
            chunk, size = [], 0
        chunk.append(item)
        size += len(item[0]) + len(item[1])
    yield table, chunk


def in_time(chunks: Iterable[Chunk], call: Call) -> Iterator[Chunk]:
    """Pass chunks through, and raise DEADLINE_EXCEEDED once the call's deadline has passed."""
    for chunk in chunks:
        if call.deadline is not None and time.time() > call.deadline:
            message = "the deadline passed, and the data file is as it was"
            raise NotelithError(Reason.DEADLINE_EXCEEDED, message)
        yield chunk
