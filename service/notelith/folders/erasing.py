"""Taking the paths of purged notes out of the ledgers in a store's folder."""

from collections.abc import Iterator
from pathlib import Path

from notelith.engine.view import View
from notelith.folders.ledger import LEDGERS, Ledger, LedgerFile
from notelith.folders.locks import Locks, Taken
from notelith.model.names import id_number
from notelith.search import following


def erase_from_ledgers(view: View) -> Iterator[str]:
    """Yields a line for each ledger that still has one."""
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
    with following.latest(view) as now:
        ids = {path: id_number(note.id) or 0 for path, note in agreed.items()}
        return [path for path, id in ids.items() if not now.snapshot.version(id)]


def _busy(path: Path) -> str:
    return f"{LEDGERS}/{path.name} names a purged note, and a sync holds it: stop that, and repeat"
