"""A folder paired with a source, and one pass that brings the two together."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from notelith.engine.caller import Caller
from notelith.folders import guard
from notelith.folders.intents import Intents
from notelith.folders.inward import Inward
from notelith.folders.ledger import Ledger, LedgerFile
from notelith.folders.locks import Locks
from notelith.folders.mirror import Mirror
from notelith.folders.outward import Outward
from notelith.folders.plan import Mode, Plan, Planner
from notelith.folders.report import Did, Report, Step
from notelith.folders.survey import Survey, real_folder
from notelith.model.errors import NotelithError, Reason
from notelith.model.names import source_name

# Given how many files there are to store, it yields what to call as some of them are done.
Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]


def _no_progress(_: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


@dataclass(slots=True)
class Pass:
    survey: Survey
    plan: Plan
    report: Report


class Pairing:
    """A context manager, which holds the pair's ledger against other processes.

    `home` is the folder of the ledgers. With `strict`, a file that has a finding is refused.
    """

    def __init__(
        self, caller: Caller, folder: Path, source: str, home: Path, *, strict: bool = False
    ) -> None:
        self.root = real_folder(folder)
        self.mirror = Mirror(caller, source_name(source))
        self.locks = Locks(self.root)
        self.ledger = Ledger()
        self._caller = caller
        self._strict = strict
        self._file = LedgerFile.of(home, self.mirror.store_id, self.mirror.source, self.root)
        self._intents = Intents(self._file.path, self.root)
        self._first_meeting = False
        self._pack_applied = False

    def __enter__(self) -> Self:
        try:
            self.locks.hold_ledger(self._file.path)
            ledger = self._file.load()
            self.mirror.load()
            # A store that was put back from a backup never had what was agreed since.
            if (
                ledger
                and ledger.revision <= self.mirror.revision
                and self.mirror.has(ledger.landmark)
            ):
                self.ledger = ledger
        except BaseException:
            self.locks.release()
            raise
        self._first_meeting = ledger is None
        return self

    def __exit__(self, *_: object) -> None:
        self.locks.release()

    def sync(
        self,
        *,
        overwrite: bool = False,
        allow_deletes: bool = False,
        dry_run: bool = False,
        progress: Progress = _no_progress,
    ) -> Report:
        """Make the source match the folder, once. No file is changed."""
        step = self.prepare(Mode.OVERWRITE if overwrite else Mode.ONE_OFF)
        if not allow_deletes and (why := self.objection(step)):
            if not dry_run:
                message = f"nothing was changed: {why}"
                raise NotelithError(Reason.FOLDER_REFUSED, message, path=self.root)
            step.report.held.append(why)
        if dry_run:
            _rehearse(step)
        else:
            self.carry_out(step, progress)
        return step.report

    def prepare(self, mode: Mode) -> Pass:
        ledger = self.ledger
        survey = Survey(self.root, ledger)
        ledger.reveal(survey.stamps)
        ledger.refused = {
            path: refused
            for path, refused in ledger.refused.items()
            if path in survey.stamps and survey.stamps[path][0] == refused.signature
        }
        if self._first_meeting:
            self._adopt(survey, mode)
        self._intents.recover(survey, ledger, self.mirror.revision)
        report = Report(revision=self.mirror.revision, skipped=survey.scan.skipped)
        return Pass(survey, Planner(mode, ledger, self.mirror, survey, report).plan(), report)

    def objection(self, step: Pass) -> str | None:
        """Why the notes that the plan deletes should not be deleted unasked."""
        deletes, total = len(step.plan.deletes), len(self.mirror.notes)
        if guard.too_many(deletes, total):
            cause = f"{self.root} has no file for them"
        elif deletes and guard.looks_unmounted(step.survey, self.ledger):
            cause = f"{self.root} holds no notes, and may not be mounted"
        else:
            return None
        what = f"{deletes:,} of the {total:,} notes in the source {self.mirror.source}"
        return f"syncing would delete {what}, as {cause}; {guard.FLAG} lets it"

    def carry_out(self, step: Pass, progress: Progress = _no_progress) -> set[str]:
        """Returns the paths that failed only because their notes changed meanwhile."""
        plan, survey, ledger = step.plan, step.survey, self.ledger
        inward = Inward(self._caller, self.mirror.source, plan, ledger, step.report)
        outward = Outward(self.root, plan, ledger, self.mirror, step.report)
        try:
            if plan.changes_files:
                # What an earlier pass left in its intents must be safe before they are replaced.
                if self._intents.exist():
                    self._file.save(ledger)
                self._intents.record(plan, ledger, self.mirror.revision)
            inward.move()
            outward.rename()
            for path, agreed in plan.agreements.items():
                if agreed:
                    ledger.agreed[path] = agreed
                else:
                    ledger.agreed.pop(path, None)
            outward.write(survey.checksums)
            if plan.uploads or not self._pack_applied:
                with progress(len(plan.uploads)) as advance:
                    inward.upload(survey, strict=self._strict, progress=advance)
                self._pack_applied = True
            # Last, so that a pass which is cut short leaves too much rather than too little.
            inward.delete()
            _add_unreadable(step)
            ledger.landmark = self.mirror.landmark()
        finally:
            self._first_meeting = False
            ledger.root, ledger.mounts = survey.root, survey.mounts
            ledger.read_revision, ledger.revision = self.mirror.revision, step.report.revision
            self._file.save(ledger)
            self._intents.clear()
        return inward.overtaken

    def forget(self) -> None:
        """Start again as strangers, so that no file counts as deleted in the store."""
        self.ledger = Ledger()
        self._file.save(self.ledger)
        self._intents.clear()

    def _adopt(self, survey: Survey, mode: Mode) -> None:
        """A note that was imported is taken to have come from this folder's file of that path.

        Where there is no such file, a binding takes it to have come from elsewhere, and writes it
        out, unless the file is found to have moved.
        """
        notes = self.mirror.notes
        survey.read(notes.keys() & survey.stamps.keys())
        if all(survey.checksums.get(path) == note.checksum for path, note in notes.items()):
            return
        agreed = self.ledger.agreed = self.mirror.imported()
        if mode is Mode.BOUND:
            trial = Planner(Mode.ONE_OFF, self.ledger, self.mirror, survey, Report()).plan()
            for path in agreed.keys() - survey.stamps.keys() - {old for old, _ in trial.moves}:
                del agreed[path]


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
    _add_unreadable(step)


def _add_unreadable(step: Pass) -> None:
    for path, reason in step.survey.scan.failed:
        step.report.fail(path, reason, Reason.UNREADABLE_NOTE.name)
