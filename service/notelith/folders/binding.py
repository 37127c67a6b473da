"""Keeping a folder and a source alike for as long as a process runs."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

from notelith.folders import guard
from notelith.folders.locks import Taken
from notelith.folders.pairing import Pairing, Pass
from notelith.folders.plan import Mode
from notelith.folders.report import Report
from notelith.folders.watcher import Watcher
from notelith.model.errors import NotelithError, Reason

# A pass waits for the folder to be quiet this long, but no longer than the second figure.
_QUIET_SECONDS = 0.15
_BUSY_SECONDS = 3.0
# A missing file may be in the middle of a save or a checkout, and turn up here or elsewhere.
_GRACE_SECONDS = 1.0
# Git holds its lock throughout a checkout, but also leaves it behind when it is killed.
_GIT_SECONDS = 60.0
# Events get lost, and network file systems send none.
RESCAN_SECONDS = 30.0
_RETRY_SECONDS = 2.0
_IDLE_SECONDS = 0.05
# Refusals that say the time is wrong, not the binding.
_PASSING = {
    Reason.UNAVAILABLE,
    Reason.OVERLOADED,
    Reason.DEADLINE_EXCEEDED,
    Reason.STORE_FULL,
    Reason.FOLDER_REFUSED,
    Reason.REVISION_OUT_OF_RANGE,
    Reason.INVALID_PACK,
    Reason.PACK_NOT_FOUND,
}


class Listener(Protocol):
    def passed(self, report: Report) -> None:
        """The first call means that the folder is bound."""

    def troubled(self, message: str) -> None:
        """Something is wrong that the binding waits out. Each spell of it is told once."""


class Unbound(NotelithError):
    """The binding cannot go on."""

    def __init__(self, root: Path, cause: str) -> None:
        super().__init__(Reason.FOLDER_REFUSED, f"{root} is no longer bound: {cause}", path=root)


class Binding:
    def __init__(
        self, pairing: Pairing, listener: Listener, rescan_seconds: float = RESCAN_SECONDS
    ) -> None:
        self._pairing = pairing
        self._listener = listener
        self._rescan_seconds = rescan_seconds
        self._watcher = Watcher(pairing.root)
        self._trouble = ""
        # Times by the monotonic clock: of the next pass, the last event, and the first one unmet.
        self._due = 0.0
        self._heard = 0.0
        self._busy_since: float | None = None
        self._missing: set[str] = set()
        self._missing_since = 0.0

    def run(self, stopped: Callable[[], bool], *, allow_deletes: bool = False) -> None:
        """Bind until `stopped`. `allow_deletes` lifts the guard for the first pass alone."""
        pairing = self._pairing
        pairing.locks.hold_folder()
        agreed, mirror = pairing.ledger.agreed, pairing.mirror
        deleted = pairing.ledger.hidden or any(
            note.id not in mirror.paths for note in agreed.values()
        )
        # Removing a source touches no file, now or later.
        if deleted and mirror.was_removed_since(pairing.ledger.read_revision):
            pairing.forget()
        with closing(self._watcher):
            self._pass(first=True, allow_deletes=allow_deletes)
            while not stopped():
                self._turn()
            # What is left undone stays pending, and the next binding begins with it.
            with suppress(NotelithError, OSError):
                if self._store_changed():
                    self._pass()

    def _turn(self) -> None:
        if not self._watcher.running:
            time.sleep(_IDLE_SECONDS)
        heard = self._watcher.heard()
        now = time.monotonic()
        if heard:
            self._heard, self._due = now, min(self._due, now)
            self._busy_since = self._busy_since or now
        if now - self._heard < _QUIET_SECONDS and now - (self._busy_since or 0) < _BUSY_SECONDS:
            return
        if self._trouble and now < self._due:
            return
        try:
            if self._store_changed() or now >= self._due:
                self._pass()
        except (Unbound, Taken):
            raise
        except NotelithError as error:
            if error.reason not in _PASSING:
                raise
            self._wait_out(error.message)
        except OSError as error:
            self._wait_out(f"{error.filename or self._pairing.root}: {error.strerror or error}")

    def _wait_out(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._listener.troubled(f"{trouble}; waiting")
        self._trouble = trouble
        self._due = time.monotonic() + _RETRY_SECONDS
        self._watcher.close()

    def _store_changed(self) -> bool:
        """Whether the source has changed in some way that did not come from the folder."""
        pairing, mirror = self._pairing, self._pairing.mirror
        # A server that was away may have come back from a backup, and been written to since.
        if not mirror.is_of_this_store() or (
            self._trouble and not mirror.has(pairing.ledger.landmark)
        ):
            raise Unbound(pairing.root, "the store has been replaced")
        touched = mirror.follow()
        if mirror.removed:
            pairing.forget()
            raise Unbound(pairing.root, f"the source {mirror.source} was removed")
        agreed, notes = pairing.ledger.agreed, mirror.notes
        return (
            touched is None
            or bool(touched and self._missing)
            or any(agreed.get(path, ())[:2] != notes.get(path, ())[:2] for path in touched)
        )

    def _pass(self, *, first: bool = False, allow_deletes: bool = False) -> None:
        pairing = self._pairing
        self._busy_since = None
        pairing.locks.hold_folder()
        step = pairing.prepare(Mode.BOUND)
        pause = self._rescan_seconds
        ledger = pairing.ledger
        if ledger.agreed and not allow_deletes and guard.looks_unmounted(step.survey, ledger):
            cause = f"{pairing.root} holds none of its notes, and may not be mounted"
            message = f"{cause} (starting with {guard.FLAG} deletes them)"
            raise NotelithError(Reason.FOLDER_REFUSED, message, path=pairing.root)
        if self._is_settling(step) and not first:
            new = [path for path in step.plan.uploads if path not in step.plan.notes]
            step.plan.leave_out({*step.plan.missing, *new})
            pause = _GRACE_SECONDS / 2
        if not allow_deletes:
            self._guard(step)
        for path in pairing.carry_out(step):
            del step.report.failed[path]
            pause = 0
        if self._watcher.cover(step.survey.folders):
            pause = 0
        elif not self._watcher.running:
            pause = min(pause, _RETRY_SECONDS)
        if fault := self._watcher.fault:
            step.report.held.append(f"cannot watch {pairing.root} ({fault}): scanning instead")
        self._due = time.monotonic() + pause
        self._trouble = ""
        self._listener.passed(step.report)

    def _is_settling(self, step: Pass) -> bool:
        now = time.monotonic()
        if step.plan.missing - self._missing:
            self._missing_since = now
        self._missing = step.plan.missing
        waited = now - self._missing_since
        return bool(self._missing) and (
            waited < _GRACE_SECONDS or (waited < _GIT_SECONDS and _git_is_busy(self._pairing.root))
        )

    def _guard(self, step: Pass) -> None:
        plan, pairing = step.plan, self._pairing
        if why := pairing.objection(step):
            step.report.held.append(f"{why} at the next start; until then, the notes stay")
            plan.deletes.clear()
        removals, total = len(plan.removals), len(step.survey.stamps)
        if guard.too_many(removals, total):
            step.report.held.append(
                f"syncing would delete {removals:,} of the {total:,} files in {pairing.root}, as "
                f"their notes were deleted; {guard.FLAG} lets it at the next start; until then, "
                "the files stay"
            )
            plan.removals.clear()


def _git_is_busy(root: Path) -> bool:
    with suppress(OSError):
        return any((folder / ".git/index.lock").exists() for folder in (root, *root.parents))
    return False
