"""Opening a store's folder: creating, upgrading or finishing a replacement, as it needs."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import lmdb

from notelith.core.errors import NotelithError, Reason
from notelith.store import builder, dead_writers, faults, files, rederivation, upgrades
from notelith.store.raw import Raw
from notelith.store.records import unpack
from notelith.store.snapshot import Handles
from notelith.store.tables import FORMAT, TABLES


class Opened(NamedTuple):
    """An open LMDB environment, with its table handles and the identity of its file."""

    env: Any
    handles: Handles
    id: str
    file: tuple[int, int]
    page_bytes: int
    # What a write gets, if the store is open only to be read.
    refusal: NotelithError | None
    # False if the lock file is read-only, so that writers do not know of this process's snapshots.
    is_locked: bool


def write_lock(folder: Path, durable: bool) -> AbstractContextManager[None]:
    """Return the lock to hold around a write, where LMDB's own does not survive a crash."""
    needed = durable and not dead_writers.LOCK_IS_ROBUST
    return dead_writers.writing(folder) if needed else nullcontext()


def join_users(folder: Path, durable: bool) -> IO[bytes] | None:
    """Register as a user of the store, if `write_lock` needs that. Close the result with it."""
    if not durable or dead_writers.LOCK_IS_ROBUST or files.is_read_only(folder):
        return None
    with _reporting(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with files.guarded(folder):
            return dead_writers.join(folder)


def open_folder(
    folder: Path, map_bytes: int, *, durable: bool, retired: Opened | None = None
) -> Opened:
    """Open the store in a folder, creating or upgrading it if need be.

    `retired` is the retired file that this process has open already, and cannot open twice.
    """
    with _reporting(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with files.guarded(folder):
            if files.is_read_only(folder):
                if retired and files.identity(folder) == retired.file:
                    raise _unavailable(folder, "its data file is being replaced: try again")
                return _open_to_read(folder, map_bytes, faults.read_only(folder))
            if retired and files.identity(folder) == retired.file:
                if not files.has_successor(folder):
                    with write_lock(folder, durable):
                        _reinstate(retired.env, retired.handles.by_name["meta"])
                    return retired
                files.install_successor(folder)
            elif not (folder / files.DATA).exists():
                _create(folder, durable)
            try:
                while not (opened := _open(folder, map_bytes, durable)):
                    files.install_successor(folder)
            except dead_writers.DeadWriter as refusal:
                return _open_to_read(folder, map_bytes, refusal)
            return opened


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except faults.DAMAGE as error:
        raise faults.damaged(faults.cause_of(error), folder) from error
    except lmdb.MemoryError as error:
        raise faults.unmappable(folder) from error
    except lmdb.LockError as error:
        cause = (
            f"another of its users has this process's id ({os.getpid()}), as happens in separate "
            "containers: try again, share their PID namespace, or use --server"
        )
        raise _unavailable(folder, cause) from error
    except (OSError, lmdb.Error) as error:
        if (refusal := faults.of_write(error, folder)).reason is Reason.STORE_FULL:
            raise refusal from error
        is_file = isinstance(error, FileExistsError)
        cause = "it is not a folder" if is_file else faults.cause_of(error)
        raise _unavailable(folder, cause) from error


def _unavailable(folder: Path, cause: str) -> NotelithError:
    return NotelithError(Reason.UNAVAILABLE, f"cannot open the store {folder}: {cause}")


def _create(folder: Path, durable: bool) -> None:
    builder.build(files.clear_successor(folder), builder.blank())
    if durable:
        builder.seal_successor(folder)
    files.install_successor(folder, durable=durable)


def _reinstate(env: Any, meta: Any) -> None:
    """Put a retired file back in use. Its successor was removed, and it still has everything."""
    with env.begin(write=True, db=meta) as txn:
        txn.put(b"state", txn.pop(files.RETIRED))


def _environment(folder: Path, map_bytes: int, durable: bool, read_only: bool) -> Any:
    # LMDB would take it for a new one.
    if not (folder / files.DATA).stat().st_size:
        raise faults.damaged(f"{files.DATA} is empty", folder)
    return files.open_environment(folder, map_bytes, durable=durable, read_only=read_only)


def _open(folder: Path, map_bytes: int, durable: bool) -> Opened | None:
    """Open the data file for writing. Returns None if it is retired."""
    env, opened = _environment(folder, map_bytes, durable, read_only=False), None
    try:
        env.reader_check()
        with write_lock(folder, durable):
            opened = _read_tables(env, folder)
        return opened
    finally:
        if opened is None:
            env.close()


def _read_tables(env: Any, folder: Path) -> Opened | None:
    # In an environment that can write, py-lmdb keeps only the handles that a write transaction
    # opened. So opening a store waits for a commit that is under way.
    txn = env.begin(write=True, buffers=True)
    try:
        names = _table_names(env, txn, folder)
        meta = env.open_db(b"meta", txn)
        if state := txn.get(files.RETIRED, db=meta):
            if files.has_successor(folder):
                return None
            txn.put(b"state", bytes(state), db=meta)
            txn.delete(files.RETIRED, db=meta)
        successor = files.clear_successor(folder)
        if _is_outdated(txn, meta, folder):
            _upgrade(env, txn, {name: env.open_db(name.encode(), txn) for name in names}, folder)
            return None
        # An earlier release let a variable choose LMDB's format, and could not read the result.
        if env.lib_version()[0] != files.LMDB_VERSION:
            old = Raw(txn, {name: env.open_db(name.encode(), txn) for name in names})
            builder.build(successor, old.chunks())
            builder.seal_successor(folder)
            files.retire(txn, meta)
            return None
        tables = {name: env.open_db(name.encode(), txn) for name in TABLES}
        id = _field(txn, meta, "id", str, folder)
        txn.commit()
        return _opened(env, tables, id, folder, None)
    finally:
        txn.abort()


def _upgrade(env: Any, txn: Any, tables: dict[str, Any], folder: Path) -> None:
    """Build an upgraded successor, and retire the data file, whose write lock `txn` holds."""
    try:
        _announce(Raw(txn, tables), f"upgrading the store {folder}")
        begin = partial(env.begin, write=True, parent=txn, buffers=True)
        builder.build(folder / files.NEXT, upgrades.kept_chunks(begin, tables))
        builder.seal_successor(folder)
        files.retire(txn, tables["meta"])
    except BaseException as error:
        is_full = isinstance(error, OSError | lmdb.Error) and (
            faults.of_write(error, folder).reason is Reason.STORE_FULL
        )
        # Half a copy must not keep the disk full. A retired file without one is put back in use.
        files.clear_successor(folder)
        if not is_full:
            raise
        message = (
            f"the store {folder} must be upgraded, and has no room for the copy that takes "
            f"({_room_needed(env)}). It is unchanged: make room, or move it to a larger disk"
        )
        raise NotelithError(Reason.STORE_FULL, message) from error


def _announce(raw: Raw, doing: str) -> None:
    rederivation.log.warning(
        "%s to format %d: reading its %s notes again. It is safe to interrupt",
        *(doing, FORMAT, f"{raw.count('heads'):,}"),
    )


def _room_needed(env: Any) -> str:
    return f"about {(files.bytes_mapped(env) >> 20) + 1:,} MiB"


def _upgraded_copy(
    env: Any, tables: dict[str, Any], folder: Path, map_bytes: int, refusal: NotelithError
) -> Opened:
    """Open an upgraded copy of a store that cannot be written. Its files go with the process."""
    import tempfile

    try:
        with tempfile.TemporaryDirectory(prefix=files.SCRATCH) as place:
            copy, commit = Path(place, "store"), env.info()["last_txnid"]
            with env.begin(buffers=True) as txn:
                _announce(Raw(txn, tables), f"upgrading a temporary copy of the store {folder}")
            builder.build(copy, upgrades.kept_chunks(partial(env.begin, buffers=True), tables))
            if env.info()["last_txnid"] != commit:
                raise _unavailable(folder, "another process wrote it during this read: try again")
            return _open_to_read(copy, map_bytes, refusal)._replace(file=files.identity(folder))
    except faults.DAMAGE:
        raise
    except (OSError, lmdb.Error) as error:
        cause = (
            "it is read-only and must be upgraded, and a temporary copy cannot be written "
            f"({faults.cause_of(error)}): set TMPDIR to a folder with {_room_needed(env)} free, "
            "or copy the store to where it can be written"
        )
        raise _unavailable(folder, cause) from error


def _open_to_read(folder: Path, map_bytes: int, refusal: NotelithError) -> Opened:
    """Open the store read-only, with no write lock. `refusal` is the error for any write."""
    env = _environment(folder, map_bytes, durable=True, read_only=True)
    try:
        with env.begin(buffers=True) as txn:
            names = _table_names(env, txn, folder)
        tables = {name: env.open_db(name.encode(), create=False) for name in names}
        with env.begin(buffers=True) as txn:
            id = _field(txn, tables["meta"], "id", str, folder)
            is_retired = txn.get(files.RETIRED, db=tables["meta"]) is not None
            is_outdated = _is_outdated(txn, tables["meta"], folder) or {*TABLES} - {*names}
        if not (is_retired or is_outdated):
            return _opened(env, tables, id, folder, refusal)
        if not is_retired:
            copy = _upgraded_copy(env, tables, folder, map_bytes, refusal)
            env.close()
            return copy
    except BaseException:
        env.close()
        raise
    env.close()
    if files.has_successor(folder):
        return _open_to_read(folder / files.NEXT, map_bytes, refusal)
    cause = "it must be changed before it can be read, so copy it to where it can be written"
    raise _unavailable(folder, cause)


def _opened(
    env: Any, tables: dict[str, Any], id: str, folder: Path, refusal: NotelithError | None
) -> Opened:
    handles, is_locked = Handles.of(tables), bool(env.flags()["lock"])
    return Opened(env, handles, id, files.identity(folder), env.stat()["psize"], refusal, is_locked)


def _table_names(env: Any, txn: Any, folder: Path) -> list[str]:
    """List the file's tables, and raise if the list is damaged or is not a store's.

    Opening a table creates it, so one that damage hides must not be taken for a new one.
    """
    files.refuse_truncated(env, folder)
    keys = [bytes(key) for key in txn.cursor().iternext(values=False)]
    # LMDB 1.0 ends each name with a NUL.
    names = [key.removesuffix(b"\0").decode(errors="replace") for key in keys]
    if len(names) != env.stat()["entries"] or keys != sorted(keys):
        raise faults.damaged("its list of tables cannot be read", folder)
    if "meta" in names:
        meta = env.open_db(b"meta", txn, create=False)
        if txn.get(b"format", db=meta) is not None:
            is_renamed = {*TABLES} - {*names} and {*names} - {*TABLES}
            if is_renamed and not _is_outdated(txn, meta, folder):
                raise faults.damaged("its list of tables cannot be read", folder)
            return names
    if {"versions", "texts", "footprints"} <= {*names}:
        raise faults.damaged("its format cannot be read", folder)
    raise _unavailable(folder, "it is another program's LMDB database")


def _is_outdated(txn: Any, meta: Any, folder: Path) -> bool:
    found = _field(txn, meta, "format", int, folder)
    return upgrades.is_needed(found, f"the store {folder}", txn.get(b"state", db=meta))


def _field(txn: Any, meta: Any, key: str, kind: type, folder: Path) -> Any:
    try:
        if isinstance(value := unpack(txn.get(key.encode(), b"", meta)), kind):
            return value
    except (ValueError, TypeError):
        pass
    raise faults.damaged(f"its {key} cannot be read", folder)
