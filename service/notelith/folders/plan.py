"""Deciding, for each path, which side changed since the two agreed. Nothing here changes either."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from notelith.core.errors import Reason
from notelith.folders.ledger import Agreed, Ledger
from notelith.folders.mirror import Mirror, MirroredNote
from notelith.folders.report import Report
from notelith.folders.survey import Survey

K = TypeVar("K")

_EMPTY = hashlib.sha256().hexdigest()


class SyncMode(Enum):
    """How a sync treats a change that was made in the store."""

    # It is left there, and is a clash if the file changed too.
    ONE_OFF = auto()
    # It is undone.
    OVERWRITE = auto()
    # It reaches the file.
    BOUND = auto()


@dataclass(slots=True)
class Plan:
    """The changes that one pass will make.

    Moves and renames come first, and all other paths are as they will be after those.
    """

    notes: dict[str, MirroredNote]
    # To the store.
    moves: list[tuple[str, str]] = field(default_factory=list)
    uploads: list[str] = field(default_factory=list)
    deletes: list[str] = field(default_factory=list)
    # To the folder. A clash is a file to upload once its note has been written beside it.
    renames: list[tuple[str, str]] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    removals: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    # To the ledger alone. None forgets the path.
    agreements: dict[str, Agreed | None] = field(default_factory=dict)
    # Files that were there, and have not been found elsewhere.
    missing: set[str] = field(default_factory=set)
    # The deletions whose files are still there and are now skipped, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    # Nothing is written to the folder in this pass.
    is_held: bool = False

    @property
    def changes_files(self) -> bool:
        """Whether the plan changes anything in the folder."""
        return bool(self.renames or self.writes or self.removals or self.clashes)

    def hold_outward(self) -> None:
        """Change no file. What waits for such a change, such as a clash, is left out too."""
        self.leave_out({path for rename in self.renames for path in rename})
        self.is_held = True
        for planned in (self.renames, self.writes, self.removals, self.clashes):
            planned.clear()

    def leave_out(self, paths: Collection[str]) -> None:
        """Drop everything planned for these paths, except moves and renames."""
        for planned in (self.uploads, self.deletes, self.writes, self.removals, self.clashes):
            planned[:] = [path for path in planned if path not in paths]
        for path in paths:
            self.agreements.pop(path, None)


class Planner:
    """Makes a plan by a three-way comparison of the folder, the source and the ledger."""

    def __init__(
        self, mode: SyncMode, ledger: Ledger, mirror: Mirror, survey: Survey, report: Report
    ) -> None:
        self._mode = mode
        self._survey = survey
        self._report = report
        self._paths = mirror.paths
        self._refused = ledger.refused
        # These three become what they will be after the moves and renames.
        self._agreed = ledger.agreed.copy()
        self._stamps = survey.stamps
        self._plan = Plan(mirror.notes.copy())

    def plan(self) -> Plan:
        """Return the plan. Unchanged files and those that cannot be synced go in the report."""
        paths = self._unsettled()
        self._survey.read(
            path
            for path in paths
            if path in self._stamps and (path in self._agreed or path in self._plan.notes)
        )
        self._pair_moves(paths)
        if self._mode is SyncMode.BOUND:
            self._pair_renames(paths)
        moved = {path for _, path in (*self._plan.moves, *self._plan.renames)}
        self._survey.read(path for _, path in self._plan.moves)
        for path in paths:
            if not self._decide(path) and path not in moved:
                self._report.unchanged += 1
        return self._plan

    def _unsettled(self) -> list[str]:
        """The paths that need a closer look than their stamps. The others go in the report."""
        notes, stamps = self._plan.notes, self._stamps
        paths = {*stamps, *notes, *self._agreed}
        for path, (id, checksum, signature, _) in self._agreed.items():
            note, stamp = notes.get(path), stamps.get(path)
            if (
                note
                and stamp
                and 0 != signature == stamp[0]
                and note.checksum == checksum
                and note.id == id
            ):
                paths.remove(path)
                self._report.unchanged += 1
        for path, refused in self._refused.items():
            paths.remove(path)
            self._report.fail(path, refused.reason, refused.error_reason)
        for path in paths - stamps.keys():
            if obstacle := self._survey.obstacle(path):
                paths.remove(path)
                self._report.fail(*obstacle, Reason.UNREADABLE_NOTE.name)
        return sorted(paths)

    def _pair_moves(self, paths: list[str]) -> None:
        notes, left = self._plan.notes, {}
        for path in paths:
            agreed, note = self._agreed.get(path), notes.get(path)
            identity = self._stamps[path][1] if path in self._stamps else None
            has_left = agreed and note and note.id == agreed.id and identity != agreed.identity
            # A template that is now skipped has not moved to a note that was made from it.
            if agreed and has_left and not self._survey.why_skipped(path):
                left[path] = agreed
        new = (p for p in paths if p in self._stamps and p not in notes and p not in self._agreed)
        self._plan.moves = pair(left, new, self._survey)
        for old, path in self._plan.moves:
            notes[path] = notes.pop(old)
            self._agreed[path] = self._agreed.pop(old)._replace(signature=0)

    def _pair_renames(self, paths: list[str]) -> None:
        """Plan a rename for each file whose note has moved to a free path.

        Where the new path has a file already, writing and removing come to the same.
        """
        checksums, unsettled = self._survey.checksums, set(paths)
        moved = {path for _, path in self._plan.moves}
        for old in paths:
            if old not in checksums or old in moved or not (path := self._moved_to(old)):
                continue
            free = path in unsettled and path not in self._stamps and path not in self._agreed
            if free and path in self._plan.notes and not self._survey.scan.skips(path):
                self._plan.renames.append((old, path))
                self._agreed[path] = self._agreed.pop(old)
                self._stamps[path] = self._stamps.pop(old)
                checksums[path] = checksums.pop(old)

    def _moved_to(self, path: str) -> str | None:
        """Where the store has moved the note that was agreed at this path."""
        agreed = self._agreed.get(path)
        now = self._paths.get(agreed.id) if agreed else None
        return None if now == path else now

    def _decide(self, path: str) -> bool:
        """Plan what to do with one path. Returns False if the file and the note are the same."""
        agreed, note = self._agreed.get(path), self._plan.notes.get(path)
        if path not in self._stamps:
            self._without_file(path, agreed, note)
        elif not agreed and not note:
            self._plan.uploads.append(path)
        elif (checksum := self._survey.checksums.get(path)) is None:
            # The scan reports why it cannot be read.
            pass
        elif not note:
            self._without_note(path, agreed is not None and agreed.checksum == checksum)
        elif note.checksum == checksum:
            self._plan.agreements[path] = Agreed(note.id, checksum, *self._stamps[path])
            return False
        elif self._mode is SyncMode.OVERWRITE or (agreed and agreed.checksum == note.checksum):
            self._plan.uploads.append(path)
        elif agreed and agreed.checksum == checksum:
            self._only_in_store(path)
        elif self._mode is SyncMode.BOUND:
            self._plan.clashes.append(path)
        else:
            self._clash(path, "the note was changed in the store too")
        return True

    def _without_file(self, path: str, agreed: Agreed | None, note: MirroredNote | None) -> None:
        if not note:
            self._plan.agreements[path] = None
        elif self._mode is SyncMode.OVERWRITE or (agreed and agreed[:2] == note[:2]):
            self._delete(path)
        elif self._survey.scan.skips(path):
            self._plan.agreements[path] = None
            self._report.kept.append(path)
        elif not agreed or self._mode is SyncMode.BOUND:
            self._plan.missing.update([path] if agreed else [])
            self._only_in_store(path)
        else:
            self._clash(path, "the file is gone, but the note was changed in the store")

    def _delete(self, path: str) -> None:
        if why := self._survey.why_skipped(path):
            if self._survey.is_in_doubt:
                # The report names the broken file, and the note waits until that is repaired.
                return
            self._plan.skipped[path] = why
        self._plan.missing.add(path)
        self._plan.deletes.append(path)

    def _without_note(self, path: str, file_unchanged: bool) -> None:
        moved_to = self._moved_to(path)
        if self._mode is SyncMode.BOUND and not (moved_to and self._survey.scan.skips(moved_to)):
            (self._plan.removals if file_unchanged else self._plan.uploads).append(path)
        elif not moved_to or self._mode is SyncMode.OVERWRITE:
            self._plan.uploads.append(path)
        elif not file_unchanged:
            self._clash(path, f"the note was moved to {moved_to} in the store")

    def _only_in_store(self, path: str) -> None:
        (self._plan.writes if self._mode is SyncMode.BOUND else self._report.kept).append(path)

    def _clash(self, path: str, cause: str) -> None:
        self._report.fail(
            path, f"clash: {cause}; both are left as they are", Reason.STALE_ETAG.name
        )


def pair(left: Mapping[str, Agreed], new: Iterable[str], survey: Survey) -> list[tuple[str, str]]:
    """Detect moved files, as (old path, new path), in an order in which each new path is free.

    `left` is the files that are no longer where they were, though another may be there now.
    """
    moves: list[tuple[str, str]] = []
    if not left:
        return moves
    old_paths = _unique((agreed.identity, path) for path, agreed in left.items())
    present = _unique((identity, path) for path, (_, identity) in survey.stamps.items())
    free, unpaired = list(new), []
    while free:
        path = free.pop()
        identity = survey.stamps[path][1]
        if identity and identity in present and (old := old_paths.get(identity)):
            moves.append((old, path))
            if old in survey.stamps:
                free.append(old)
        else:
            unpaired.append(path)

    # A file that was saved by renaming has a new identity too, so its bytes may be copied freely.
    moved = {old for old, _ in moves}
    gone = [path for path in left if path not in moved and path not in survey.stamps]
    if gone:
        survey.read(unpaired)
        found = _unique((survey.checksums.get(path), path) for path in unpaired)
        for checksum, old in _unique((left[path].checksum, path) for path in gone).items():
            if checksum in found and checksum != _EMPTY:
                moves.append((old, found[checksum]))
    return moves


def _unique(items: Iterable[tuple[K, str]]) -> dict[K, str]:
    paths: dict[K, str] = {}
    for key, path in items:
        paths[key] = "" if key in paths else path
    return {key: path for key, path in paths.items() if path}
