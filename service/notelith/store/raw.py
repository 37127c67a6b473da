"""Tables as plain keys and values, for the work that copies, upgrades or mends a whole store."""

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
    """On a transaction that has `buffers=True`. All that it returns is a copy."""

    def __init__(self, txn: Any, tables: dict[str, Any]) -> None:
        self._txn = txn
        self._tables = tables

    @property
    def tables(self) -> list[str]:
        return list(self._tables)

    def count(self, table: str) -> int:
        return int(self._txn.stat(self._tables[table])["entries"])

    def get(self, table: str, key: bytes) -> bytes | None:
        found = self._txn.get(key, None, self._tables[table])
        return None if found is None else bytes(found)

    def keys(self, table: str) -> Iterator[bytes]:
        walk = self._txn.cursor(self._tables[table]).iternext(values=False)
        return (key for key, _ in self._checked(table, ((key, b"") for key in walk)))

    def items(self, table: str) -> Iterator[Item]:
        """The table must not be written to meanwhile."""
        return self._checked(table, self._txn.cursor(self._tables[table]))

    def _checked(self, table: str, walk: Iterable[tuple[Any, Any]]) -> Iterator[Item]:
        """LMDB passes over records that a damaged page no longer counts, and reports nothing."""
        left, last = self.count(table), b""
        for view, value in walk:
            if (key := bytes(view)) <= last:
                raise faults.corrupted(f"the records of {table} are out of order")
            left, last = left - 1, key
            yield key, bytes(value)
        if left:
            raise faults.corrupted(f"{table} does not have the number of records that it should")

    def put(self, table: str, key: bytes, value: bytes) -> None:
        self._txn.put(key, value, db=self._tables[table])

    def delete(self, table: str, key: bytes) -> None:
        self._txn.delete(key, db=self._tables[table])

    def chunks(self, tables: Iterable[str] | None = None) -> Iterator[Chunk]:
        for table in self._tables if tables is None else tables:
            yield from chunked(table, self.items(table))


def chunked(table: str, items: Iterable[Item]) -> Iterator[Chunk]:
    """At least one, so that an empty table is copied too."""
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
    for chunk in chunks:
        if call.deadline is not None and time.time() > call.deadline:
            message = "the deadline passed, and the data file is as it was"
            raise NotelithError(Reason.DEADLINE_EXCEEDED, message)
        yield chunk
