"""Compaction, repair and backup, and erasing purged notes from the files beside the store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from notelith.core.names import id_number
from notelith.engine.view import View, Views
from notelith.folders.ledger import LEDGERS, Ledger, LedgerFile
from notelith.folders.locks import Locks, Taken
from notelith.lookup import log_marks
from notelith.services.agent import recall_hints
from notelith.services.graph import packed_files
from notelith.services.search import index_state, keywords, query_log, semantic_extra
from notelith.services.store import checks
from notelith.store import backups, compaction, faults
from notelith.v1 import store_service_pb2 as api
from notelith.v1.store_service_pb2 import BackupStoreRequest, BackupStoreResponse


def compact_store(view: View, _: api.CompactStoreRequest) -> api.CompactStoreResponse:
    """Rewrite the data file without free pages, and erase what is left of purged notes."""
    reply = api.CompactStoreResponse(bytes_before=view.store.file_bytes())
    # The other files come first: the purge stays pending until the last step has been taken.
    if purge := compaction.pending_purge(view.snapshot):
        with _beside_the_data(view):
            query_log.clear(view.store.folder)
            recall_hints.drop_purged(view)
            reply.unfinished.extend(erase_from_ledgers(view))
            _renew_indexes(view)
        reply.after_purge = True
    settled = None if reply.unfinished else purge
    reply.revision = compaction.compact(view.store, view.call, settled)
    reply.bytes_after = view.store.file_bytes()
    return reply


def repair_store(view: View, _: api.RepairStoreRequest) -> api.RepairStoreResponse:
    """Check the store, rebuild its derived data if that would help, and check it again."""
    before, can_mend = checks.examine(view)
    after = before
    if can_mend:
        checks.repair(view.store, view.call)
        with log_marks.latest(view) as now, _beside_the_data(view):
            after = checks.examine(now)[0]
            # The search indexes may have been built from the damaged data.
            _renew_indexes(now)
    mended = [problem for problem in before.problems if problem not in after.problems]
    return api.RepairStoreResponse(mended=mended, check=after)


def _renew_indexes(view: View) -> None:
    packed_files.erase_all(view)
    if not index_state.index_folder(view).is_dir():
        return
    keywords.catch_up(view, rebuild=True)
    if (file := index_state.vector_file(view)).exists():
        if semantic_extra.installed():
            from notelith.services.search import vectors

            vectors.follow(view)
        else:
            with index_state.sole_writer(view, "vectors"):
                for path in file.parent.glob(f"{file.name}*"):
                    path.unlink()


@contextmanager
def _beside_the_data(view: View) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise faults.of_write(error, view.store.folder) from error


def backup_store(views: Views, _: BackupStoreRequest) -> Iterator[BackupStoreResponse | None]:
    """Stream a backup of the store in pieces. Yields None while no piece is ready."""
    with views.open() as view:
        store = view.store
    with closing(backups.pieces(store)) as pieces:
        for piece in pieces:
            yield None if piece is None else BackupStoreResponse(data=piece)


def erase_from_ledgers(view: View) -> Iterator[str]:
    """Erase purged notes from sync ledgers. Yields a message for each that a sync has locked."""
    home = view.store.folder / LEDGERS
    for path in sorted({each.with_suffix(".ledger") for each in home.glob("*.lock")}):
        file, locks = LedgerFile(path), Locks(path)
        if not (file.temporary.exists() or _purged(view, file.load())):
            continue
        try:
            locks.hold_ledger(path)
            file.temporary.unlink(missing_ok=True)
            if ledger := file.load():
                ledger.hide(_purged(view, ledger))
                file.save(ledger)
        except Taken:
            # A binding has had time for a pass, in which it deletes the file and its entry.
            if _purged(view, file.load()):
                yield _busy(path)
        finally:
            locks.release()


def _purged(view: View, ledger: Ledger | None) -> list[str]:
    agreed = ledger.agreed if ledger else {}
    # The ledger may know of notes that are newer than `view`.
    with log_marks.latest(view) as now:
        ids = {path: id_number(note.id) or 0 for path, note in agreed.items()}
        return [path for path, id in ids.items() if not now.snapshot.version(id)]


def _busy(path: Path) -> str:
    return f"{LEDGERS}/{path.name} names a purged note, and a sync holds it: stop that, and repeat"
