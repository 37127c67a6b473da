"""A write-ahead record of a pass's changes, in case it is killed before saving its ledger.

Otherwise the next pass would take the files that it wrote for the user's changes, and let them
win. And it would take what it stored for changes in the store, which a file that has since been
put back as it was would have to follow.
"""

from pathlib import Path

from notelith.folders.files import Files
from notelith.folders.ledger import Agreed, Ledger, LedgerFile, path_hash
from notelith.folders.mirror import Mirror
from notelith.folders.plan import Plan
from notelith.folders.survey import Survey


def stored_paths(plan: Plan, ledger: Ledger) -> list[str]:
    """The agreed paths whose notes the plan replaces or deletes."""
    planned = (*plan.uploads, *plan.clashes, *plan.deletes)
    return [path for path in planned if path in ledger.agreed]


def _stored_key(path: str) -> str:
    return path_hash(f"/{path}")


class Intents:
    """The file of intended changes. It is a ledger of hashed paths, so it names no note."""

    def __init__(self, ledger: Path) -> None:
        self._path = ledger.with_suffix(".intents")

    def record(self, plan: Plan, ledger: Ledger, revision: int) -> None:
        """Durably record what each file will be once the plan is carried out."""
        # An empty checksum stands for no file.
        after = {path: ["", ""] for path in plan.removals}
        for old, path in plan.renames:
            after |= {old: ["", ""], path: list(ledger.agreed[old][:2])}
        hidden = {path_hash(path): entry for path, entry in after.items()}
        # A file that is renamed and then written may be found in either state.
        for path in plan.writes:
            hidden.setdefault(path_hash(path), []).extend(plan.notes[path][:2])
        # What the files hold now may be found set aside, after the ledger has forgotten it.
        replaced = filter(None, map(ledger.agreed.get, (*plan.writes, *plan.removals)))
        hidden[path_hash("")] = [part for agreed in replaced for part in agreed[:2]]
        hidden |= {_stored_key(path): [] for path in stored_paths(plan, ledger)}
        LedgerFile(self._path).save(Ledger(revision=revision, hidden=hidden))

    def clear_temporaries(self, files: Files, survey: Survey, ledger: Ledger) -> None:
        """Clean up the temporary files of a pass that was killed, if there was one."""
        if (intended := LedgerFile(self._path).load()) is not None:
            safe = {checksum for states in intended.hidden.values() for checksum in states[1::2]}
            safe.update(agreed.checksum for agreed in ledger.agreed.values())
            files.clear_temporaries(survey.folders, safe)

    def recover(self, survey: Survey, ledger: Ledger, mirror: Mirror) -> None:
        """Enter in the ledger whatever was done."""
        intended = LedgerFile(self._path).load()
        # A store that was put back from a backup never had those versions.
        if intended is None or intended.revision > mirror.revision:
            return
        for path, agreed in list(ledger.agreed.items()):
            has_changed = mirror.notes.get(path, ())[:2] != agreed[:2]
            if has_changed and _stored_key(path) in intended.hidden:
                del ledger.agreed[path]
        before = ledger.agreed.copy()
        planned = {
            path: list(zip(entry[::2], entry[1::2], strict=True))
            for path in {*survey.stamps, *before}
            if (entry := intended.hidden.get(path_hash(path)))
        }
        survey.read(planned.keys() & survey.stamps.keys())
        for path, states in planned.items():
            for id, checksum in states:
                if checksum == survey.checksums.get(path):
                    ledger.agreed[path] = Agreed(id, checksum)
                elif not checksum and path not in survey.stamps:
                    ledger.agreed.pop(path, None)
        # Where a file was to go, another may have come since. That is no edit of its note, unless
        # the file is still waiting to be renamed.
        arrived = {
            agreed.id for path, agreed in ledger.agreed.items() if agreed != before.get(path)
        }
        entries = (entry for key, entry in intended.hidden.items() if key != path_hash(""))
        awaited = {id for entry in entries for id in entry[::2]} - arrived
        for path, states in planned.items():
            was = before.get(path)
            if not was or was.id in awaited or ledger.agreed.get(path) != was:
                continue
            if not states[0][1] and was.checksum != survey.checksums.get(path):
                del ledger.agreed[path]
        # A file that has left its old path and is at its new one was renamed, and edited since.
        left = {before[path][:2] for path in before.keys() - ledger.agreed.keys()}
        for path, states in planned.items():
            if path in survey.stamps and path not in ledger.agreed and states[0] in left:
                ledger.agreed[path] = Agreed(*states[0])

    def exist(self) -> bool:
        """Whether a pass has recorded intents and not finished."""
        return self._path.exists()

    def clear(self) -> None:
        """Delete the record, once the ledger has been saved."""
        self._path.unlink(missing_ok=True)
