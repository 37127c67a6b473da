"""A folder paired with a source, and one pass that brings the two together."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from notelith.core.errors import NotelithError, Reason
from notelith.core.names import source_name
from notelith.engine.caller import Caller
from notelith.folders import guard, inspection
from notelith.folders.attachments import Attachments
from notelith.folders.files import Files
from notelith.folders.intents import Intents, stored_paths
from notelith.folders.inward import Inward
from notelith.folders.ledger import Ledger, LedgerFile
from notelith.folders.locks import PATIENCE_SECONDS, Locks, is_bound
from notelith.folders.mirror import Mirror
from notelith.folders.open_files import UnlinkedFiles
from notelith.folders.outward import Outward
from notelith.folders.plan import Plan, Planner, SyncMode
from notelith.folders.recognition import ADOPT_FLAG, Consent, Recognised, Recognition
from notelith.folders.record import FolderRecord, path_text, place_of
from notelith.folders.report import Did, Report, Step
from notelith.folders.survey import Survey, real_folder
from notelith.v1.folder_service_pb2 import FolderComparison, ReplacedVersion
from notelith.v1.note_service_pb2 import FolderMarks, InspectFolderResponse

_SPLIT = "the file had other hard links, which keep the earlier text"
_SHOWN_PATHS = 5
_PERMIT_SECONDS = 60.0

# Given how many files there are to store, it yields what to call as some of them are done.
Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]


def _no_progress(_: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


class Unbound(NotelithError):
    """The binding cannot go on."""

    def __init__(self, root: Path, cause: str) -> None:
        super().__init__(Reason.FOLDER_REFUSED, f"{root} is no longer bound: {cause}", path=root)


@dataclass(slots=True)
class Pass:
    """A sync pass that has been planned, and not yet carried out."""

    mode: SyncMode
    survey: Survey
    plan: Plan
    report: Report
    # Set until the store has been told that this is the source's folder.
    claim: Recognised | None = field(default=None, repr=False)


class Pairing:
    """A folder and a source to sync. Inside a `with`, it holds the lock on their ledger.

    `home` is the folder of the ledgers. With `strict`, a file that has a finding is refused. With
    `adopt`, the folder takes the place of any other that the source has.
    """

    def __init__(
        self,
        caller: Caller,
        folder: Path,
        source: str,
        home: Path,
        *,
        strict: bool = False,
        adopt: bool = False,
        patience: float = PATIENCE_SECONDS,
    ) -> None:
        self.root = real_folder(folder)
        self.mirror = Mirror(caller, source_name(source))
        self.record = FolderRecord(caller, self.mirror.source, self.root)
        self.locks = Locks(self.root, patience)
        self.ledger = Ledger()
        self.unlinked = UnlinkedFiles()
        self._caller = caller
        self._strict = strict
        self._adopt = adopt
        self._file = LedgerFile.of(home, self.mirror.store_id, self.mirror.source, self.root)
        self._intents = Intents(self._file.path)
        # The ledger as it was on the disk, which stands until the folder has been claimed.
        self._loaded: Ledger | None = None
        self._is_claimed = False
        self._is_stand_in = False
        self._inspected = InspectFolderResponse()
        # The marks of the last import. The first pass always makes one, to apply the active pack.
        self._sent_marks: FolderMarks | None = None

    def __enter__(self) -> Self:
        try:
            self.locks.hold_ledger(self._file.path)
            ledger = self._file.load()
            self.mirror.load()
            if ledger and self.mirror.has_seen(ledger):
                self.ledger = ledger
        except BaseException:
            self.locks.release()
            raise
        self._loaded = ledger and self.ledger
        return self

    def __exit__(self, *_: object) -> None:
        self.unlinked.close()
        self.locks.release()

    def sync(
        self,
        *,
        overwrite: bool = False,
        allow_deletes: bool = False,
        keep_notes: bool = False,
        dry_run: bool = False,
        progress: Progress = _no_progress,
    ) -> Report:
        """Make the source match the folder, once. No file is changed.

        With `keep_notes`, no note is deleted either.
        """
        mode = SyncMode.OVERWRITE if overwrite else SyncMode.ONE_OFF
        try:
            step = self.prepare(mode, allow_deletes=allow_deletes, keep_notes=keep_notes)
        except NotelithError as refusal:
            if not dry_run:
                self.report_trouble(refusal.message)
            raise
        if keep_notes:
            step.plan.deletes.clear()
        if not allow_deletes and (why := self._objection(step)):
            if not dry_run:
                self.report_trouble(why, len(step.plan.deletes))
                raise NotelithError(
                    Reason.FOLDER_REFUSED, f"nothing was changed: {why}", path=self.root
                )
            step.report.held.append(why)
        if dry_run:
            _rehearse(step)
        else:
            self.carry_out(step, progress)
        return step.report

    def prepare(
        self, mode: SyncMode, *, allow_deletes: bool = False, keep_notes: bool = False
    ) -> Pass:
        """Work out a pass, and change nothing. Refused if this is not the source's folder."""
        self.mirror.has_new_options = False
        report = Report(revision=self.mirror.revision)
        survey = Survey(self.root, self.ledger, self._inspect(report))
        report.skipped, report.skipped_places = survey.scan.skipped, survey.scan.left_out
        Files(self.root, survey.root).check_root()
        loss = allow_deletes or (mode is SyncMode.OVERWRITE and bool(survey.stamps))
        claim = self._recognise(survey, mode, Consent(self._adopt, loss), keep_notes)
        ledger = self.ledger
        ledger.reveal(survey.stamps)
        ledger.refused = {
            path: refused
            for path, refused in ledger.refused.items()
            if path in survey.stamps and survey.stamps[path][0] == refused.signature
        }
        self._doubt_replaced()
        plan = Planner(mode, ledger, self.mirror, survey, report).plan()
        self._confirm_removals(plan)
        if not self.record.is_available:
            # Other copies of the folder could not be told to keep these files.
            report.kept += plan.skipped
            plan.missing.difference_update(plan.skipped)
            plan.leave_out(plan.skipped)
        for replaced in claim.replaced if claim else ():
            why = "this folder is a copy, and its file differs: the other version stays in history"
            report.warn(self.mirror.paths[replaced.id], why)
        if claim and mode is SyncMode.OVERWRITE:
            claim.replaced += _overwritten(plan, ledger)
        if self._is_stand_in:
            plan.hold_outward()
            why = (
                f"{self.root} is on another disk than before, and may not be mounted, so no file "
                f"is changed; starting with {ADOPT_FLAG} accepts the new disk"
            )
            if mode is SyncMode.BOUND:
                report.held.append(why)
            else:
                report.warn(".", why)
        return Pass(mode, survey, plan, report, claim)

    def carry_out(self, step: Pass, progress: Progress = _no_progress) -> set[str]:
        """Apply a pass. Returns the paths that failed only as their notes changed meanwhile."""
        plan, survey, ledger, report = step.plan, step.survey, self.ledger, step.report
        if step.claim:
            self._claim(step.claim)
        files = Files(self.root, survey.root, self.unlinked)
        inward = Inward(self._caller, self.mirror.source, plan, ledger, report)
        outward = Outward(files, plan, ledger, self.mirror, report)
        attachments = Attachments(files, survey, ledger, report)
        ledger.root, ledger.mounts = survey.root, survey.mounts
        try:
            if not self._is_stand_in:
                self._intents.clear_temporaries(files, survey, ledger)
            if plan.changes_files or (stored_paths(plan, ledger) and not self._is_stand_in):
                # Intents are read against the saved ledger, and replace those of an earlier pass.
                if plan.changes_files or step.claim or self._intents.exist():
                    self._save(report)
                self._intents.record(plan, ledger, self.mirror.revision)
            inward.move()
            if step.mode is SyncMode.BOUND and not plan.is_held and (folder := self.record.folder):
                due = (move for move in folder.moves if move.revision <= self.mirror.revision)
                attachments.move(due, lambda: self._save(report))
            attachments.update_canvases(outward.rename())
            for path, agreed in plan.agreements.items():
                if agreed:
                    ledger.agreed[path] = agreed
                else:
                    ledger.agreed.pop(path, None)
            outward.write(survey.checksums)
            attachments.warn_of_cards([s.path for s in report.steps if s.kind is Did.REMOVED])
            self._keep_late_writes(files, report)
            if plan.uploads or self._sent_marks != survey.marks:
                with progress(len(plan.uploads)) as advance:
                    inward.upload(
                        survey, path_text(self.root), strict=self._strict, progress=advance
                    )
                self._sent_marks = survey.marks
            # Last, so that a pass which is cut short leaves too much rather than too little.
            files.check_root()
            self._protect_skipped(plan)
            inward.delete()
            _add_unreadable(step)
            for path in inward.overtaken if step.mode is SyncMode.BOUND else ():
                # The binding's next pass, which follows at once, settles these.
                del report.failed[path]
            ledger.landmark = self.mirror.landmark()
        finally:
            self._save(report)
        _add_waiting(report)
        if self._is_stand_in:
            self.record.write(ledger.folder_id, held=report.held)
        else:
            self._intents.clear()
            self._report_progress(step, inward.revisions)
        return inward.overtaken

    def keep_late_writes(self) -> Report:
        """Between passes: keep what programs have written to files that have been replaced."""
        report = Report(revision=self.mirror.revision)
        self._keep_late_writes(Files(self.root, self.ledger.root, self.unlinked), report)
        return report

    def report_trouble(self, why: str, held_deletions: int = 0) -> None:
        """Tell the store, for `status`, why its folder cannot be synced now."""
        with suppress(NotelithError):
            folder = self.record.read()
            if folder and folder.id == self.ledger.folder_id and self.record.names_this_place:
                self.record.write(folder.id, held=[why], held_deletions=held_deletions)

    def lift_guard(self) -> bool:
        """Have the process that binds this pair delete what it holds. Returns whether it has."""
        give_up, asked = time.monotonic() + _PERMIT_SECONDS, False
        while is_bound(self.root) and time.monotonic() < give_up:
            folder = self.record.read()
            if not (folder and self.record.names_this_place):
                break
            if not folder.held_deletions:
                return asked
            # Each report of the binding withdraws the permission, also one that it did not use.
            if not folder.deletes_allowed:
                self.record.allow_deletes(folder)
                asked = True
            time.sleep(0.05)
        return False

    def forget(self) -> None:
        """Empty the ledger, so that no file counts as deleted in the store."""
        self.ledger = self._loaded = Ledger()
        self._file.save(self.ledger)
        self._intents.clear()

    def _inspect(self, report: Report) -> InspectFolderResponse:
        """Find the skip rules. While a settings file is broken, those of the last pass stay too."""
        last = self._inspected
        found = self._inspected = inspection.inspect(self._caller, self.mirror.source, self.root)
        if found.failed:
            found.skip_rules.extend([r for r in last.skip_rules if r not in found.skip_rules])
        report.failed.update({file.path: file for file in found.failed})
        report.warnings += (each for each in found.warnings if each not in last.warnings)
        return found

    def _protect_skipped(self, plan: Plan) -> None:
        """Record which deletions are only of skipped files, so that no copy removes its own."""
        if ids := [plan.notes[path].id for path in plan.deletes if path in plan.skipped]:
            self.record.write(self.ledger.folder_id, replaced=(ReplacedVersion(id=i) for i in ids))

    def _objection(self, step: Pass) -> str | None:
        """Why a one-off sync should not delete the notes that have lost their files."""
        deletes, total, survey = len(step.plan.deletes), len(self.mirror.notes), step.survey
        if guard.too_many(deletes, total):
            return guard.objection(self.root, self.mirror.source, deletes, total, step.plan.skipped)
        if deletes and not survey.stamps and survey.root != self.ledger.root:
            return f"{self.root} holds no notes, and may not be mounted; {guard.FLAG} deletes them"
        return None

    def _recognise(
        self, survey: Survey, mode: SyncMode, consent: Consent, keep_notes: bool
    ) -> Recognised | None:
        # Read after the mirror, so that any adoption whose notes it holds shows in the record.
        folder = self.record.read()
        recognition = Recognition(
            self.root,
            self._file,
            self.mirror,
            self.record,
            survey,
            consent,
            keep_notes or mode is SyncMode.BOUND,
        )
        if self._is_stand_in and survey.root != self.ledger.root:
            # The real folder may be back.
            self._is_claimed = False
        if not self._is_claimed:
            if ledger := self._loaded and self._loaded.copy():
                self._intents.recover(survey, ledger, self.mirror)
            found = recognition.at_start(ledger)
            self.ledger, self._is_stand_in = found.ledger, found.is_stand_in
            survey.use(found.ledger)
            return found
        if self.record.is_available and (folder is None or folder.id != self.ledger.folder_id):
            now = f"now belongs to {place_of(folder)}" if folder else "was removed"
            raise Unbound(self.root, f"the source {self.mirror.source} {now}")
        recognition.check_unchanged(self.ledger)
        if not self._is_stand_in:
            self._intents.recover(survey, self.ledger, self.mirror)
        return None

    def _claim(self, claim: Recognised) -> None:
        if claim.is_adopted:
            # If this process is killed, the ledger of an earlier pairing must not count.
            self._file.save(Ledger())
            self._intents.clear()
        folder, id = self.record.folder, self.ledger.folder_id
        if claim.replaced or not (folder and folder.id == id and self.record.names_this_place):
            self.record.write(id, replaced=claim.replaced)
            self.record.read()
        self._is_claimed = True
        self._loaded = self._loaded if self._is_stand_in else None

    def _doubt_replaced(self) -> None:
        """Make it a clash if a copy of the folder has replaced the version that a file has.

        A file whose note was deleted because a copy skips it counts as new, whatever its version.
        """
        replaced = self.record.folder.replaced if self.record.folder else ()
        doubted = {(each.id, each.checksum) for each in replaced}
        notes, agreed = self.mirror.notes, self.ledger.agreed
        for path in (
            [path for path, each in agreed.items() if each[:2] in doubted] if doubted else ()
        ):
            if notes.get(path, ())[:2] != agreed[path][:2]:
                del agreed[path]
        if gone := {id for id, sum in doubted if not sum and id not in self.mirror.paths}:
            for path in [path for path, each in agreed.items() if each.id in gone]:
                del agreed[path]

    def _confirm_removals(self, plan: Plan) -> None:
        """Remove a file only for a deletion in the log. Without one, it becomes a note again."""
        ids = {path: self.ledger.agreed[path].id for path in plan.removals}
        unlisted = {id for id in ids.values() if id not in self.mirror.paths}
        unproven = unlisted - self.mirror.deleted(unlisted, self.ledger.read_revision)
        for id in unproven:
            self.mirror.check_absent(id)
        plan.removals = [path for path, id in ids.items() if id not in unproven]
        plan.uploads += (path for path, id in ids.items() if id in unproven)

    def _keep_late_writes(self, files: Files, report: Report) -> None:
        files.keep_late_writes()
        files.flush()
        report.steps += (Step(Did.CONFLICTED, copy, path) for path, copy in files.copies)
        for path in files.split_links:
            report.warn(path, _SPLIT)

    def _save(self, report: Report) -> None:
        self.ledger.read_revision, self.ledger.revision = self.mirror.revision, report.revision
        if not self._is_stand_in:
            self._file.save(self.ledger)

    def _report_progress(self, step: Pass, own_revisions: list[int]) -> None:
        notes, agreed = step.plan.notes, self.ledger.agreed
        changed = {each.id for path, each in agreed.items() if notes.get(path, ())[:2] != each[:2]}
        lacking = {note.id for path, note in notes.items() if agreed.get(path, ("",))[0] != note.id}
        # Without an agreement, a file that is there is one side of a clash.
        changed.update(
            notes[path].id for path in notes.keys() - agreed.keys() if path in step.survey.stamps
        )
        comparison = FolderComparison(
            revision=self.mirror.revision,
            own_revisions=own_revisions,
            changed_ids=changed,
            new_ids=lacking - changed,
            moved_revision=self.ledger.moved_revision,
        )
        report = step.report
        try:
            self.record.write(
                self.ledger.folder_id,
                held=[*report.held, *_standing_trouble(step)],
                held_deletions=report.held_deletions,
                comparison=comparison,
            )
        except NotelithError as error:
            # The pass itself is done, and the next one reports again.
            if error.reason is not Reason.STORE_FULL:
                raise


def _overwritten(plan: Plan, ledger: Ledger) -> Iterator[ReplacedVersion]:
    """The versions that a plan replaces and this folder never had. Another copy may have them."""
    for path in (*plan.uploads, *plan.deletes):
        if (note := plan.notes.get(path)) and ledger.agreed.get(path, ())[:2] != note[:2]:
            yield ReplacedVersion(id=note.id, checksum=note.checksum)


def _standing_trouble(step: Pass) -> Iterator[str]:
    """For `status` and `doctor`: what no later pass will settle by itself."""
    report = step.report
    if skipped := [path for path in report.kept if step.survey.scan.skips(path)]:
        yield f"these notes get no file, as sync skips their paths: {_some(skipped)}"
    if failed := sorted(report.failed):
        first = report.failed[failed[0]]
        yield f"these files could not be synced: {_some(failed)} ({first.reason})"


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:_SHOWN_PATHS]) + ", …" * (len(paths) > _SHOWN_PATHS)


def _add_waiting(report: Report) -> None:
    if paths := report.open_files:
        report.held.append(f"waiting for another program to stop writing to {_some(paths)}")


def _rehearse(step: Pass) -> None:
    plan, steps = step.plan, step.report.steps
    step.survey.read(plan.uploads)
    steps += (Step(Did.MOVED, path, old) for old, path in plan.moves)
    steps += (
        Step(Did.UPDATED if path in plan.notes else Did.CREATED, path)
        for path in plan.uploads
        if path in step.survey.checksums
    )
    steps += (Step(Did.DELETED, path) for path in plan.deletes)
    step.report.left_source = {p: plan.skipped[p] for p in plan.deletes if p in plan.skipped}
    _add_unreadable(step)


def _add_unreadable(step: Pass) -> None:
    for path, reason in step.survey.scan.failed:
        step.report.fail(path, reason, Reason.UNREADABLE_NOTE.name)
