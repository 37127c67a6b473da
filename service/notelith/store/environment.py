"""An open store, and running transactions on it."""

import shutil
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.store import builder, crashes, faults, files, memory_map
from notelith.store.raw import Raw
from notelith.store.records import pack, unpack
from notelith.store.snapshot import Snapshot
from notelith.store.startup import Opened, join_users, open_folder, write_lock
from notelith.store.tables import State
from notelith.store.transaction import Transaction

T = TypeVar("T")

# After one of these, the whole transaction is lost.
STORE_ERRORS = lmdb.Error

# What a snapshot raises if the file has no state. Retiring a file removes it, so finding out
# costs a transaction nothing.
_STATELESS = (TypeError, ValueError)
_LARGE_COMMIT_PAGES = 2_000
_TENDING_SECONDS = 1.0
_ABANDONED_SECONDS = 60
# What a temporary copy leaves free for the store's own writes.
_SPARE_BYTES = 256 << 20


class Store:
    """An open LMDB store. Open it once per process, and never use it across a fork."""

    def __init__(
        self, folder: Path, *, map_bytes: int = files.MAP_BYTES, durable: bool = True
    ) -> None:
        self.folder = folder
        self._map_bytes, self._durable = map_bytes, durable
        if durable:
            crashes.watch(folder)
        self._users = join_users(folder, durable)
        try:
            self._opened = open_folder(folder, map_bytes, durable=durable)
        except BaseException:
            self._leave_users()
            raise
        self._map = memory_map.MapLock()
        self.id = self._opened.id
        self._switching = threading.RLock()
        self._closed = threading.Event()
        if durable:
            arguments = weakref.WeakMethod(self._tend), self._closed
            threading.Thread(target=_keep_tending, args=arguments, daemon=True).start()

    @cached_property
    def held_sources(self) -> tuple[str, ...] | None:
        """The sources that this cluster node holds: empty for all, and None outside a cluster."""
        with self.read(Call()) as snapshot:
            membership = snapshot.membership()
        return membership.sources if membership else None

    def close(self) -> None:
        """Close the environment, and stop its housekeeping thread."""
        with self._switching:
            self._closed.set()
            self._opened.env.close()
            self._leave_users()

    def _leave_users(self) -> None:
        if self._users:
            self._users.close()

    @property
    def is_read_only(self) -> bool:
        """Whether the store could be opened only for reading."""
        return self._opened.refusal is not None

    def clear_stale_readers(self) -> None:
        """Free the slots of readers that died, whose snapshots would keep pages from reuse."""
        self._opened.env.reader_check()

    def file_bytes(self) -> int:
        """Return the size of the data file."""
        return (self.folder / files.DATA).stat().st_size

    def map_use(self) -> tuple[int, int]:
        """The bytes of the map that have been written, and its size."""
        info = self._opened.env.info()
        return (info["last_pgno"] + 1) * self._opened.page_bytes, info["map_size"]

    def last_commit(self) -> object:
        """A value that changes with every commit of any process. It begins no transaction."""
        opened, holder = self._opened, self._map.share()
        try:
            return opened.id, opened.file, opened.env.info()["last_txnid"]
        finally:
            self._map.release(holder)

    def read(self, call: Call) -> Snapshot:
        """Begin a snapshot. Use it in a `with`, and never hold it while waiting for a client."""
        while True:
            opened = self._opened
            txn, holder = self._begin(opened.env, False)
            try:
                snapshot = Snapshot(txn, opened.handles, call, self._map.number)
            except BaseException as error:
                try:
                    if not isinstance(error, _STATELESS):
                        raise
                    self._check_retired(opened, txn, error)
                except faults.DAMAGE as damage:
                    raise faults.damaged(faults.cause_of(damage), self.folder) from damage
                finally:
                    txn.abort()
                    self._map.release(holder)
                self._leave(opened)
            else:
                if opened.is_locked:
                    snapshot.on_exit = partial(self._map.release, holder)
                else:
                    snapshot.on_exit = partial(self._end_unlocked_read, opened, holder, txn.id())
                return snapshot

    def _end_unlocked_read(self, opened: Opened, holder: int, txn_id: int) -> None:
        self._map.release(holder)
        # A writer that does not know of a snapshot reuses its pages after two commits.
        if opened.env.info()["last_txnid"] > txn_id + 1:
            message = (
                f"another process wrote the store {self.folder} during this read, which may not "
                f"write {files.READERS} to announce itself: try again, or use --server"
            )
            raise NotelithError(Reason.UNAVAILABLE, message)

    def _begin(self, env: Any, write: bool) -> tuple[Any, int]:
        """A transaction, and its share of the map, which the caller must release."""
        while True:
            holder = self._map.share()
            try:
                return env.begin(write=write, buffers=True), holder
            except BaseException as error:
                self._map.release(holder)
                if isinstance(error, lmdb.MapResizedError):
                    with self._map:
                        memory_map.cover_file(env, self.folder)
                elif not isinstance(error, lmdb.ReadersFullError):
                    raise
                elif not env.reader_check():
                    busy = "too many processes and threads are reading the store: try again later"
                    raise NotelithError(Reason.OVERLOADED, busy) from None

    @contextmanager
    def _writing(self) -> Iterator[tuple[Opened, Any, Transaction]]:
        while True:
            opened = self._opened
            if opened.refusal:
                raise NotelithError(opened.refusal.reason, opened.refusal.message)
            with write_lock(self.folder, self._durable):
                txn, holder = self._begin(opened.env, True)
                try:
                    try:
                        transaction = Transaction(opened.env, txn, opened.handles, Call())
                    except _STATELESS as error:
                        self._check_retired(opened, txn, error)
                    else:
                        yield opened, txn, transaction
                        return
                finally:
                    txn.abort()
                    self._map.release(holder)
            self._leave(opened)

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` and commit it durably. It is run again if the map had to grow."""
        while True:
            try:
                with self._writing() as (opened, txn, transaction):
                    pages = opened.env.info()["last_pgno"]
                    result = work(transaction)
                    txn.commit()
                break
            except lmdb.MapFullError:
                with self._map:
                    memory_map.double(self._opened.env, self.folder)
            except lmdb.Error as error:
                raise faults.of_write(error, self.folder) from error
        if (last := opened.env.info()["last_pgno"]) > pages:
            # The write is safe, whatever becomes of this.
            with suppress(lmdb.Error, OSError, NotelithError):
                self._settle(last - pages, (last + 1) * opened.page_bytes)
        return result

    def _settle(self, new_pages: int, size: int) -> None:
        """Tidy up after a commit that grew the file.

        LMDB reuses the pages that a commit frees only after the next, so give it a small one.

        Otherwise an import leaves two dead copies of every index in the file instead of one.
        """
        if new_pages > _LARGE_COMMIT_PAGES:
            with self._writing() as (opened, txn, _):
                txn.put(b"id", pack(opened.id), db=opened.handles.by_name["meta"])
                txn.commit()
        if self._durable and self.file_bytes() < size:
            with self._writing() as (opened, _, _):
                files.lengthen(opened.env, self.folder)

    def replace(self, make: Callable[[Transaction, Path], T]) -> T:
        """Atomically replace the data file with the one that `make` builds in a new folder.

        Writes wait until it is done, and reads go on. Every process then turns to the new file.
        """
        self._remove_abandoned_scratch()
        try:
            with self._writing() as (opened, txn, transaction):
                result = make(transaction, files.clear_successor(self.folder))
                builder.seal_successor(self.folder)
                files.retire(txn, opened.handles.by_name["meta"])
                return result
        except (OSError, lmdb.Error) as error:
            raise faults.of_write(error, self.folder) from error
        finally:
            # Beginning a transaction installs the successor if the file was retired.
            with self._writing():
                files.clear_successor(self.folder)

    def _check_retired(self, opened: Opened, txn: Any, error: Exception) -> None:
        """Raise, unless the file has no state because it has been retired."""
        raw = Raw(txn, opened.handles.by_name)
        if raw.get("meta", files.RETIRED) is None:
            try:
                State._make(unpack(raw.get("meta", b"state") or b""))
            except _STATELESS:
                raise faults.damaged("its state cannot be read", self.folder) from error
            raise error

    def _leave(self, opened: Opened) -> None:
        """Switch from a retired file to its successor. The old closes with its last snapshot."""
        with self._switching:
            if self._opened is opened:
                self._opened = open_folder(
                    self.folder, self._map_bytes, durable=self._durable, retired=opened
                )
                self.id = self._opened.id

    def _tend(self) -> None:
        """Free dead readers' slots, and let go of a retired file even if the process is idle."""
        with self._switching, suppress(OSError, lmdb.Error, NotelithError):
            if not self._closed.is_set():
                self.clear_stale_readers()
                if files.identity(self.folder) != self._opened.file:
                    with self.read(Call()):
                        pass

    def temporary_folder(self) -> Path:
        """Where a copy of the store may go: its own folder if that can spare the room."""
        import tempfile

        folders = [self.folder] if files.may_write(self.folder) else []
        if folders and _free_bytes(self.folder) > self.file_bytes() + _SPARE_BYTES:
            return self.folder
        # It raises if no temporary folder can be written.
        with suppress(OSError):
            folders.append(Path(tempfile.gettempdir()))
        return max(folders, key=_free_bytes, default=self.folder)

    @contextmanager
    def scratch(self) -> Iterator["Store"]:
        """Open an empty temporary store. Its files are unlinked, so they go with the process."""
        import tempfile

        place = self.temporary_folder()

        def refusal(reason: Reason, cause: str) -> NotelithError:
            message = (
                f"checking the store {self.folder} needs a temporary copy of its index, and "
                f"{place} {cause}: set TMPDIR to a folder that has room"
            )
            return NotelithError(reason, message)

        try:
            try:
                with tempfile.TemporaryDirectory(prefix=files.SCRATCH, dir=place) as folder:
                    store = Store(Path(folder), durable=False)
            except OSError as error:
                if error.errno in faults.NO_ROOM:
                    raise faults.of_write(error, place) from error
                cause = f"cannot be written ({faults.cause_of(error)})"
                raise refusal(Reason.UNAVAILABLE, cause) from error
            store.folder = place
            with closing(store):
                yield store
        except NotelithError as error:
            if error.reason is Reason.STORE_FULL:
                raise refusal(Reason.STORE_FULL, "has no room") from error
            raise

    def _remove_abandoned_scratch(self) -> None:
        """Remove the scratch folders of processes killed while making them. They hold no note."""
        for folder in self.folder.glob(f"{files.SCRATCH}*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)


def _free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def _keep_tending(tend: "weakref.WeakMethod[Callable[[], None]]", closed: threading.Event) -> None:
    while not closed.wait(_TENDING_SECONDS) and (method := tend()):
        method()
        del method
