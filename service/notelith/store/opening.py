"""Opening a store's folder: creating, upgrading or finishing a replacement, as it needs."""

from pathlib import Path
from typing import Any, NamedTuple

import lmdb

from notelith import _native
from notelith.model.errors import NotelithError, Reason
from notelith.store import building, faults, files, upgrades
from notelith.store.raw import Raw
from notelith.store.records import unpack
from notelith.store.snapshot import Handles
from notelith.store.tables import TABLES


class Opened(NamedTuple):
    env: Any
    handles: Handles
    id: str
    file: tuple[int, int]
    page_bytes: int


def open_folder(
    folder: Path, map_bytes: int, *, durable: bool, retired: Opened | None = None
) -> Opened:
    """`retired` is what this process has open already, and cannot open twice."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with files.guarded(folder):
            if retired and files.identity(folder) == retired.file:
                if not files.has_successor(folder):
                    _reinstate(retired.env, retired.handles.by_name["meta"])
                    return retired
                files.install_successor(folder)
            elif not (folder / files.DATA).exists():
                _create(folder, durable)
            while not (opened := _open(folder, map_bytes, durable)):
                files.install_successor(folder)
            return opened
    except faults.DAMAGE as error:
        raise faults.damaged(faults.cause_of(error), folder) from error
    except (OSError, lmdb.Error) as error:
        if (refusal := faults.of_write(error, folder)).reason is Reason.STORE_FULL:
            raise refusal from error
        is_file = isinstance(error, FileExistsError)
        cause = "it is not a folder" if is_file else faults.cause_of(error)
        raise _unavailable(folder, cause) from error


def _unavailable(folder: Path, cause: str) -> NotelithError:
    return NotelithError(Reason.UNAVAILABLE, f"cannot open the store {folder}: {cause}")


def _create(folder: Path, durable: bool) -> None:
    building.build(files.clear_successor(folder), building.blank())
    if durable:
        files.seal_successor(folder)
    files.install_successor(folder, durable=durable)


def _reinstate(env: Any, meta: Any) -> None:
    """Someone has removed the successor, and the retired file still has everything."""
    with env.begin(write=True, db=meta) as txn:
        txn.put(b"state", txn.pop(files.RETIRED))


def _open(folder: Path, map_bytes: int, durable: bool) -> Opened | None:
    """None if the file is retired."""
    # LMDB would take it for a new one.
    if not (folder / files.DATA).stat().st_size:
        raise faults.damaged(f"{files.DATA} is empty", folder)
    env, opened = files.open_environment(folder, map_bytes, durable=durable), None
    try:
        env.reader_check()
        opened = _read_tables(env, folder)
        return opened
    finally:
        if opened is None:
            env.close()


def _read_tables(env: Any, folder: Path) -> Opened | None:
    # py-lmdb keeps only the handles that a write transaction opened, so opening a store waits
    # for a commit that is under way.
    txn = env.begin(write=True, buffers=True)
    try:
        files.refuse_truncated(env, folder)
        meta = env.open_db(b"meta", txn) if txn.get(b"meta") else None
        if meta is None or txn.get(b"format", db=meta) is None:
            raise _unavailable(folder, "it is another program's LMDB database")
        if state := txn.get(files.RETIRED, db=meta):
            if files.has_successor(folder):
                return None
            txn.put(b"state", bytes(state), db=meta)
            txn.delete(files.RETIRED, db=meta)
        successor = files.clear_successor(folder)
        if upgrades.is_needed(_field(txn, meta, "format", int, folder), f"the store {folder}"):
            names = [bytes(name) for name in txn.cursor().iternext(values=False)]
            old = Raw(txn, {name.decode(): env.open_db(name, txn) for name in names})
            building.build(successor, old.chunks())
            files.seal_successor(folder)
            files.retire(txn, meta)
            return None
        tables = {name: env.open_db(name.encode(), txn) for name in TABLES}
        handles = Handles(tables, tuple(tables[name] for name in _native.TABLES))
        id = _field(txn, meta, "id", str, folder)
        txn.commit()
        return Opened(env, handles, id, files.identity(folder), env.stat()["psize"])
    finally:
        txn.abort()


def _field(txn: Any, meta: Any, key: str, kind: type, folder: Path) -> Any:
    try:
        if isinstance(value := unpack(txn.get(key.encode(), b"", meta)), kind):
            return value
    except (ValueError, TypeError):
        pass
    raise faults.damaged(f"its {key} cannot be read", folder)
