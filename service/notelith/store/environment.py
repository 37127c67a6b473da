"""Opening a store, and running transactions on it."""

import errno
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from notelith import _native
from notelith.model.calls import Call
from notelith.model.errors import NotelithError, Reason
from notelith.store.records import pack, unpack
from notelith.store.snapshot import Handles, Snapshot
from notelith.store.tables import FORMAT, TABLES, Settings, State
from notelith.store.transaction import Transaction

T = TypeVar("T")

# After one of these, the whole transaction is lost.
STORE_ERRORS = lmdb.Error

# The map is only address space: the file grows as it is written. It is doubled if ever it fills.
_MAP_BYTES = 1 << 40
_SMALLEST_MAP_BYTES = 1 << 24
_MAX_READERS = 1024
_LARGE_COMMIT_PAGES = 2_000


class Store:
    """Open it once per process, and never use it across a fork."""

    def __init__(self, folder: Path, *, map_bytes: int = _MAP_BYTES, durable: bool = True) -> None:
        self.folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._env = _open_environment(folder, map_bytes, durable)
        except (OSError, lmdb.Error) as error:
            raise self._unavailable(error) from error
        try:
            self._handles, self.id = self._open_tables()
        except BaseException as error:
            self._env.close()
            if isinstance(error, lmdb.Error):
                raise self._unavailable(error) from error
            raise

    def _unavailable(self, error: Exception) -> NotelithError:
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        if isinstance(error, FileExistsError):
            cause = "it is not a folder"
        return NotelithError(Reason.UNAVAILABLE, f"cannot open the store {self.folder}: {cause}")

    def _open_tables(self) -> tuple[Handles, str]:
        # py-lmdb keeps only the handles that a write transaction opened, so opening a store waits
        # for a commit that is under way.
        with self._env.begin(write=True) as txn:
            if not txn.cursor().first():
                tables = {name: self._env.open_db(name.encode(), txn) for name in TABLES}
                meta = {"format": FORMAT, "id": os.urandom(8).hex()}
                for key, value in (meta | {"state": State(), "settings": Settings()}).items():
                    txn.put(key.encode(), pack(value), db=tables["meta"])
            return self._read_tables(txn)

    def _read_tables(self, txn: Any) -> tuple[Handles, str]:
        meta = self._env.open_db(b"meta", txn) if txn.get(b"meta") else None
        record = meta and txn.get(b"format", db=meta)
        if record is None:
            raise self._unavailable(ValueError("it is another program's LMDB database"))
        if (found := unpack(record)) > FORMAT:
            message = (
                f"the store {self.folder} has format {found}, and Notelith {_native.VERSION} "
                f"reads up to format {FORMAT}: upgrade Notelith"
            )
            raise NotelithError(Reason.STORE_TOO_NEW, message, format=found)
        tables = {name: self._env.open_db(name.encode(), txn, create=False) for name in TABLES}
        handles = Handles(tables, tuple(tables[name] for name in _native.TABLES))
        return handles, unpack(txn.get(b"id", db=meta))

    def close(self) -> None:
        self._env.close()

    def clear_stale_readers(self) -> None:
        """Free the slots of readers that died, whose snapshots would keep pages from reuse."""
        self._env.reader_check()

    def _begin(self, write: bool) -> Any:
        try:
            return self._env.begin(write=write, buffers=True)
        except lmdb.MapResizedError:
            self._env.set_mapsize(0)
        except lmdb.ReadersFullError:
            self.clear_stale_readers()
        return self._env.begin(write=write, buffers=True)

    def read(self, call: Call) -> Snapshot:
        """Use it in a `with`, and never hold it while waiting for a client."""
        return Snapshot(self._begin(False), self._handles, call)

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` and commit it durably. It is run again if the map had to grow."""
        while True:
            txn = self._begin(True)
            try:
                pages = self._env.info()["last_pgno"]
                result = work(Transaction(self._env, txn, self._handles, Call()))
                txn.commit()
                if self._env.info()["last_pgno"] - pages > _LARGE_COMMIT_PAGES:
                    self._release_pages()
                return result
            except lmdb.MapFullError:
                txn.abort()
                self._grow()
            except lmdb.Error as error:
                if getattr(error, "code", 0) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise self._full(error) from error
                raise
            finally:
                txn.abort()

    def _release_pages(self) -> None:
        """LMDB reuses the pages that a commit frees only after the next, so give it a small one.

        Otherwise an import leaves two dead copies of every index in the file instead of one.
        """
        with suppress(lmdb.Error), self._env.begin(write=True) as txn:
            txn.put(b"id", pack(self.id), db=self._handles.by_name["meta"])

    def _grow(self) -> None:
        try:
            self._env.set_mapsize(2 * self._env.info()["map_size"])
        except lmdb.Error as error:
            raise self._full(error) from error

    def _full(self, error: Exception) -> NotelithError:
        message = f"the store {self.folder} has no room, and nothing was written: {error}"
        return NotelithError(Reason.STORE_FULL, message)

    @contextmanager
    def scratch(self) -> Iterator["Store"]:
        """An empty store that lasts as long as the `with`, on the same disk as this one."""
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            store = Store(Path(folder), durable=False)
            try:
                yield store
            finally:
                store.close()


def _open_environment(folder: Path, map_bytes: int, durable: bool) -> Any:
    while True:
        try:
            return lmdb.open(
                str(folder),
                map_size=map_bytes,
                max_dbs=2 * len(TABLES),
                max_readers=_MAX_READERS,
                mode=0o600,
                sync=durable,
            )
        except lmdb.MemoryError:
            # Under a limit on address space, leave most of it to the rest of the process.
            if map_bytes <= _SMALLEST_MAP_BYTES:
                raise
            map_bytes //= 8
