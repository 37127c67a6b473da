"""Deciding whether a folder is the source's own, and which ledger to compare it with.

A source has one folder. Syncing another into it would delete or overwrite the first one's files
at its next binding, so that is refused. The same files at a new place are the same folder.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from notelith.core.errors import NotelithError, Reason
from notelith.folders import guard
from notelith.folders.intents import Intents
from notelith.folders.ledger import Agreed, Ledger, LedgerFile
from notelith.folders.locks import is_bound
from notelith.folders.mirror import Mirror
from notelith.folders.plan import Planner, SyncMode
from notelith.folders.record import FolderRecord, local_path, place_of
from notelith.folders.report import Report
from notelith.folders.survey import Survey, is_most
from notelith.v1.folder_service_pb2 import Folder, ReplacedVersion

ADOPT_FLAG = "--adopt"


class OtherFolder(NotelithError):
    """The source belongs to another folder."""

    def __init__(self, root: Path, message: str) -> None:
        super().__init__(Reason.FOLDER_REFUSED, message, path=root)


@dataclass(frozen=True, slots=True)
class Consent:
    """What the user has allowed, beyond what a sync does unasked."""

    # Make this the source's folder, although it is another.
    adopt: bool = False
    # Take the folder as it is, although it has lost most of its files.
    loss: bool = False


@dataclass(slots=True)
class Recognised:
    """The outcome of recognising a folder: the ledger to use, and how to treat the folder."""

    ledger: Ledger
    # The versions that this folder's files are about to replace, if it is a copy of another.
    replaced: list[ReplacedVersion] = field(default_factory=list)
    # The folder is taking the place of another.
    is_adopted: bool = False
    # It is a copy on another disk, at the path of the real folder, whose disk may only be away.
    # Nothing is written to it, and the real folder's ledger is left as it is.
    is_stand_in: bool = False


@dataclass(slots=True)
class Recognition:
    """Decides whether a folder belongs to a source.

    With `keeps_notes`, a note that was imported is not deleted for want of a file.
    """

    root: Path
    file: LedgerFile
    mirror: Mirror
    record: FolderRecord
    survey: Survey
    consent: Consent
    keeps_notes: bool

    def at_start(self, ledger: Ledger | None) -> Recognised:
        """Recognise the folder for a first pass, or raise. `ledger` is this path's, if any."""
        folder = self.record.folder
        if folder is None:
            return self._unrecorded(ledger)
        is_own = ledger is not None and ledger.folder_id == folder.id
        if is_own or self.record.names_this_place:
            is_usable = ledger is not None and ledger.folder_id in ("", folder.id)
            found = self._at_same_path(ledger) if ledger and is_usable else self._as_copy()
        else:
            found = self._at_new_place(folder)
        if not found.ledger.folder_id:
            found.ledger.folder_id = folder.id
            finished = (move.revision for move in folder.moves if move.done)
            found.ledger.moved_revision = max(finished, default=0)
        return found

    def check_unchanged(self, ledger: Ledger) -> None:
        """For a binding that is running: raise unless its folder is still the one at its path."""
        if self._is_on_another_disk(ledger):
            raise self._not_mounted("is now on another disk")
        if self._is_emptied(ledger) and not self.consent.loss:
            raise self._emptied(ledger)

    def _unrecorded(self, ledger: Ledger | None) -> Recognised:
        """The first sync of a source, or one whose folder only ledgers know of."""
        if ledger and ledger.folder_id and self.record.is_available:
            # The source has been removed since, which leaves every file alone.
            ledger = Ledger()
        rival = max((each.revision for each in self._other_ledgers()), default=None)
        is_latest = rival is None or (ledger is not None and ledger.revision >= rival)
        if not (is_latest or self._has_same_files()):
            found = self._adopted("another folder")
        elif ledger:
            found = self._at_same_path(ledger)
        else:
            found = self._after_import() if rival is None else self._as_copy()
        if self.record.is_available:
            found.ledger.folder_id = _new_id()
        return found

    def _at_same_path(self, ledger: Ledger) -> Recognised:
        if self._is_emptied(ledger):
            if not (self.consent.loss or self.consent.adopt):
                raise self._emptied(ledger)
            return Recognised(ledger) if self.consent.loss else self._adopted("")
        if self._is_on_another_disk(ledger):
            return replace(self._as_copy(), is_stand_in=not self.consent.adopt)
        return Recognised(ledger)

    def _at_new_place(self, folder: Folder) -> Recognised:
        old_root = local_path(folder)
        is_nested = old_root is not None and (
            self.root.is_relative_to(old_root) or old_root.is_relative_to(self.root)
        )
        moved = self._ledger_before_move(folder, old_root) if old_root else None
        if old_root and is_nested and (is_bound(old_root) or not moved):
            where = "inside" if self.root.is_relative_to(old_root) else "around"
            message = (
                f"{self.root} is {where} {folder.path}, the folder of the source "
                f"{self.mirror.source}: sync that one, or give this one its own with --source NAME"
            )
            raise OtherFolder(self.root, message)
        if moved:
            return Recognised(moved)
        return self._as_copy() if self._has_same_files() else self._adopted(place_of(folder))

    def _ledger_before_move(self, folder: Folder, old_root: Path) -> Ledger | None:
        """The old place's ledger, if its very files have been moved here."""
        file = LedgerFile.of(
            self.file.path.parent, self.mirror.store_id, self.mirror.source, old_root
        )
        ledger = file.load()
        if not (ledger and ledger.folder_id == folder.id and self.mirror.has_seen(ledger)):
            return None
        stamps = self.survey.stamps
        moved = sum(
            path in stamps and 0 != agreed.identity == stamps[path][1]
            for path, agreed in ledger.agreed.items()
        )
        if not is_most(moved, len(ledger.agreed)):
            return None
        # Hard links have the same inodes at both places, and are a copy.
        if is_most(sum(os.path.lexists(old_root / path) for path in ledger.agreed), moved):
            return None
        Intents(file.path).recover(self.survey, ledger, self.mirror)
        return replace(ledger, root=self.survey.root)

    def _adopted(self, owner: str) -> Recognised:
        """Adopt another folder with an empty ledger, or raise if the user has not allowed it.

        Nothing is agreed, so no note or file is deleted, and what differs is a clash.
        """
        if not self.consent.adopt:
            source = self.mirror.source
            message = (
                f"the source {source} belongs to {owner}, and {self.root} has other files: give it "
                f"a source of its own with --source NAME, or use {ADOPT_FLAG} to make it the "
                f"folder of {source}, which mixes the notes of both"
            )
            raise OtherFolder(self.root, message)
        return Recognised(Ledger(folder_id=_new_id()), is_adopted=True)

    def _after_import(self) -> Recognised:
        """Build a ledger for a source that was imported and never synced.

        A note that was imported is taken to have come from this folder's file of that path.
        """
        if not self._differing() and self.mirror.notes.keys() <= self.survey.stamps.keys():
            return Recognised(Ledger())
        ledger = Ledger(self.mirror.history(()).imported)
        if self.keeps_notes:
            self._forget_missing(ledger)
        return Recognised(ledger)

    def _as_copy(self) -> Recognised:
        """Build a ledger for a copy of the source's folder.

        A copy may be older than the folder that it was made from, and lack some of its files.

        So a missing file deletes no note, and a file that has an earlier version of its note is
        behind. Any other difference is an edit, unless the note was changed in the store too.
        """
        found = Recognised(Ledger())
        notes, files, checksums = self.mirror.notes, self.survey.stamps, self.survey.checksums
        differing, unknown = self._differing(), files.keys() - notes.keys()
        if not differing and not (unknown and notes.keys() - files.keys()):
            return found
        history = self.mirror.history(differing | unknown)
        self.survey.read(unknown)
        agreed = found.ledger.agreed = history.imported
        is_unwritten = self._unwritten_test()
        for path in differing | unknown:
            version, base = (
                history.versions.get((path, checksums.get(path, ""))),
                agreed.pop(path, None),
            )
            if not (id := version or (base and base.id)):
                continue
            # A file at a note's former path stands for that note only if no other file does.
            if (present := self.mirror.paths[id]) != path and present in files:
                continue
            if version:
                agreed[path] = Agreed(id, checksums[path])
            elif base and base[:2] == notes[present][:2] and not is_unwritten(id):
                agreed[path] = base
                found.replaced.append(ReplacedVersion(id=id, checksum=base.checksum))
        self._forget_missing(found.ledger)
        return found

    def _unwritten_test(self) -> Callable[[str], bool]:
        """Tells from a note's id whether its present version may be in no file."""
        folder = self.record.read(count=True) or Folder()
        ids = set(folder.unwritten_ids)
        return lambda id: id in ids or folder.unwritten_count > len(ids)

    def _forget_missing(self, ledger: Ledger) -> None:
        """Have the notes without a file written out and not deleted, unless the file has moved."""
        trial = Planner(SyncMode.ONE_OFF, ledger, self.mirror, self.survey, Report()).plan()
        moved = {old for old, _ in trial.moves}
        for path in ledger.agreed.keys() - self.survey.stamps.keys() - moved:
            del ledger.agreed[path]

    def _differing(self) -> set[str]:
        """The paths that have both a file and a note, with different bytes."""
        notes, checksums = self.mirror.notes, self.survey.checksums
        shared = notes.keys() & self.survey.stamps.keys()
        self.survey.read(shared)
        return {p for p in shared if p in checksums and checksums[p] != notes[p].checksum}

    def _has_same_files(self) -> bool:
        """Whether most of the files are versions of the notes at their paths, and of most notes."""
        notes, files = self.mirror.notes, self.survey.stamps
        folder = self.record.read(count=True)
        # Notes that never reached the old place cannot be expected at the new one.
        whole = max(len(files), len(notes) - (folder.unwritten_count if folder else 0))
        differing = self._differing()
        same = len(notes.keys() & files.keys()) - len(differing)
        if not is_most(same, whole) and is_most(same + len(differing), whole):
            versions = self.mirror.history(differing).versions
            same += sum((path, self.survey.checksums[path]) in versions for path in differing)
        return is_most(same, whole) or not (notes or files)

    def _other_ledgers(self) -> list[Ledger]:
        """Load the ledgers of other folders that have been synced with this source."""
        paths = (path for path in self.file.path.parent.glob("*.ledger") if path != self.file.path)
        ledgers = (LedgerFile(path).load() for path in paths if self.mirror.notes)
        notes = self.mirror.notes
        return [
            ledger
            for ledger in ledgers
            if ledger and any(notes.get(p, ())[:2] == each[:2] for p, each in ledger.agreed.items())
        ]

    def _is_on_another_disk(self, ledger: Ledger) -> bool:
        is_renumbered = bool(ledger.root) and ledger.root[0] != self.survey.root[0]
        return is_renumbered and not self._has_same_inodes(ledger)

    def _has_same_inodes(self, ledger: Ledger) -> bool:
        """Whether it is the same disk, mounted again under another number."""
        known = [agreed.identity for agreed in ledger.agreed.values() if agreed.identity]
        if not known:
            return ledger.root[1] == self.survey.root[1]
        present = {identity for _, identity in self.survey.stamps.values()}
        return is_most(sum(identity in present for identity in known), len(known))

    def _is_emptied(self, ledger: Ledger) -> bool:
        """Whether another folder is at this path, without most of the files.

        A disk that is not mounted leaves another folder at its path, with few files or none.
        """
        if not ledger.agreed or ledger.root in ([], self.survey.root):
            return False
        left = len(ledger.agreed.keys() & self.survey.stamps.keys())
        is_rearranged = bool(self.survey.stamps) and self._has_same_inodes(ledger)
        return not (is_most(left, len(ledger.agreed)) or is_rearranged)

    def _emptied(self, ledger: Ledger) -> NotelithError:
        left = len(ledger.agreed.keys() & self.survey.stamps.keys())
        return self._not_mounted(f"holds {left or 'none'} of its {len(ledger.agreed):,} notes")

    def _not_mounted(self, cause: str) -> NotelithError:
        message = (
            f"{self.root} {cause}, and may not be mounted (starting with {guard.FLAG} deletes the "
            f"notes that it lacks, and with {ADOPT_FLAG} keeps them)"
        )
        return NotelithError(Reason.FOLDER_REFUSED, message, path=self.root)


def _new_id() -> str:
    return os.urandom(8).hex()
