"""What a pass is about to do to files, in case it is killed before it saves its ledger.

Otherwise the next pass would take those files for the user's changes, and let them win.
"""

from pathlib import Path

from notelith.folders.files import Files
from notelith.folders.ledger import Agreed, Ledger, LedgerFile, path_hash
from notelith.folders.plan import Plan
from notelith.folders.survey import Survey


class Intents:
    """Kept as a ledger whose entries are all hidden, so that the file names no note."""

    def __init__(self, ledger: Path, root: Path) -> None:
        self._path = ledger.with_suffix(".intents")
        self._root = root

    def record(self, plan: Plan, ledger: Ledger, revision: int) -> None:
        # An empty checksum stands for no file.
        after = {path: ["", ""] for path in plan.removals}
        for old, path in plan.renames:
            after |= {old: ["", ""], path: list(ledger.agreed[old][:2])}
        hidden = {path_hash(path): entry for path, entry in after.items()}
        # A file that is renamed and then written may be found in either state.
        for path in plan.writes:
            hidden.setdefault(path_hash(path), []).extend(plan.notes[path][:2])
        LedgerFile(self._path).save(Ledger(revision=revision, hidden=hidden))

    def recover(self, survey: Survey, ledger: Ledger, revision: int) -> None:
        """Enter in the ledger whatever was done. `revision` is the store's."""
        if (intended := LedgerFile(self._path).load()) is None:
            return
        Files(self._root).clear_temporaries(survey.folders)
        # A store that was put back from a backup never had those versions.
        if intended.revision > revision:
            return
        for path in {*survey.stamps, *ledger.agreed}:
            states = intended.hidden.get(path_hash(path), [])
            if states and path in survey.stamps:
                survey.read([path])
            for id, checksum in zip(states[::2], states[1::2], strict=True):
                if checksum == survey.checksums.get(path):
                    ledger.agreed[path] = Agreed(id, checksum)
                elif not checksum and path not in survey.stamps:
                    del ledger.agreed[path]

    def exist(self) -> bool:
        return self._path.exists()

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
