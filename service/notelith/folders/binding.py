"""Continuous two-way sync (a binding): watches a folder and a source while a process runs."""

import errno
import os
import sys
import time
from collections.abc import Callable, Collection, Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Protocol

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.folders.guard import Guard
from notelith.folders.inspection import settings_stamps
from notelith.folders.locks import Taken
from notelith.folders.open_files import is_open_for_writing
from notelith.folders.plan import SyncMode
from notelith.folders.recognition import OtherFolder
from notelith.folders.report import Report
from notelith.folders.sync import Pairing, Pass, Unbound

# A pass waits for the folder to be quiet this long, but no longer than the second figure.
_QUIET_SECONDS = 0.15
_BUSY_SECONDS = 3.0
# A missing file may be in the middle of a save or a checkout, and turn up here or elsewhere.
_GRACE_SECONDS = 1.0
# Git holds its lock throughout a checkout, but also leaves it behind when it is killed.
_GIT_SECONDS = 60.0
# Events get lost, and network file systems send none.
RESCAN_SECONDS = 30.0
# Where no event may come, scans take up one part in this many of the time.
_POLLING_SHARE = 10
_POLLING_SECONDS = 0.5
_RETRY_SECONDS = 2.0
_IDLE_SECONDS = 0.05
# Transient errors, after which the binding waits and tries again.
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


_IGNORE_FILES = (".gitignore", ".notelithignore")
_WAIT_MS = 50
# Linux watches folder by folder in any case. Naming them keeps the watcher out of what the scan
# skips, and out of any maze of links.
_BY_FOLDER = sys.platform == "linux"


def may_be_deaf() -> bool:
    """Whether file events may never come: under WSL, or if the user has asked for polling."""
    if asked := os.environ.get("WATCHFILES_FORCE_POLLING"):
        return asked.lower() not in ("false", "disable", "disabled")
    return "microsoft" in os.uname().release.lower()


class Watcher:
    """Watches a folder for the file system events that call for a new scan."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: set[str] = set()
        self._events: Generator[set[tuple[Any, str]], None, None] | None = None
        self._stale = False
        # Why there are no events, if that is so.
        self.fault = ""

    def cover(self, folders: Collection[str]) -> bool:
        """Watch a scan's folders. Returns whether a watch began, which missed what came before."""
        places = {str(self._root / os.fsdecode(folder.encode())) for folder in folders}
        same, self._folders = places == self._folders, places
        if self._events and not self._stale and (same or not _BY_FOLDER):
            return False
        # Slow to load, and a one-off sync has no use for it.
        from watchfiles import watch

        self.close()
        self._events = watch(
            *(places if _BY_FOLDER else [self._root]),
            recursive=not _BY_FOLDER,
            watch_filter=None,
            debounce=_WAIT_MS,
            step=_WAIT_MS // 2,
            rust_timeout=_WAIT_MS,
            yield_on_timeout=True,
            ignore_permission_denied=False,
            # Its polling compares times to the second, and so misses a second save within one.
            force_polling=False,
        )
        self._stale, self.fault = False, ""
        # The first step is what starts it.
        self.heard()
        return self.running

    @property
    def running(self) -> bool:
        """Whether a watch is active."""
        return self._events is not None

    def heard(self) -> bool:
        """Wait a moment, and return whether anything happened that a scan should look at."""
        if self._events is None:
            return False
        try:
            places = {place for _, place in next(self._events)}
        except (OSError, RuntimeError, UnicodeError) as error:
            # A folder that has just gone, or a file name that is not UTF-8, ends only this watch.
            lasting = not isinstance(error, FileNotFoundError | RuntimeError)
            self.fault = str(error) if lasting else ""
            self.close()
            return not lasting
        # A folder that was removed and made again is no longer watched, though it has the name.
        self._stale |= _BY_FOLDER and not self._folders.isdisjoint(places)
        return any(map(self._matters, places))

    def close(self) -> None:
        """Stop watching, until the next `cover`."""
        if self._events is not None:
            self._events.close()
            self._events = None

    def _matters(self, place: str) -> bool:
        path = Path(place)
        if _native.is_note_path(path.name) or path.name in _IGNORE_FILES or place in self._folders:
            return True
        return not path.name.startswith(".") and os.path.isdir(place)  # noqa: PTH112


class Listener(Protocol):
    """Receives a binding's progress. The first call of either method means that it is bound."""

    def passed(self, report: Report) -> None:
        """Receive the report of a finished pass."""

    def troubled(self, message: str) -> None:
        """Receive a problem that the binding will wait out. It is told once while it lasts."""


class Binding:
    """The loop that runs a sync pass whenever the folder or the source changes."""

    def __init__(
        self, pairing: Pairing, listener: Listener, rescan_seconds: float = RESCAN_SECONDS
    ) -> None:
        self._pairing = pairing
        self._listener = listener
        self._rescan_seconds = rescan_seconds
        self._watcher = Watcher(pairing.root)
        self._guard = Guard(pairing.root, pairing.mirror.source)
        # Polled: the watcher stays out of `.obsidian/`, where other files change all the time.
        self._settings = settings_stamps(pairing.root)
        self._trouble = ""
        self._is_first = True
        # The guard is lifted for the next pass.
        self._allow_deletes = False
        self._holds_deletions = False
        # The files that the last pass left alone because they were open for writing.
        self._open_files: list[str] = []
        # Times by the monotonic clock: of the next pass, the last event, and the first unhandled.
        self._due = 0.0
        self._heard = 0.0
        self._busy_since: float | None = None
        self._missing: set[str] = set()
        self._missing_since = 0.0

    def run(self, stopped: Callable[[], bool], *, allow_deletes: bool = False) -> None:
        """Bind until `stopped`. `allow_deletes` lifts the guard for the first pass alone."""
        self._allow_deletes = allow_deletes
        with closing(self._watcher):
            self._start()
            while not stopped():
                self._turn()
            # What is left undone stays pending, and the next binding begins with it.
            with suppress(NotelithError, OSError):
                if self._store_changed() or self._open_file_closed():
                    self._pass()
            with suppress(NotelithError, OSError):
                self._keep_late_writes()

    def _start(self) -> None:
        """Make the first pass. A full disk is waited for, and any other trouble is raised."""
        pairing = self._pairing
        agreed, mirror = pairing.ledger.agreed, pairing.mirror
        deleted = pairing.ledger.hidden or any(
            note.id not in mirror.paths for note in agreed.values()
        )
        # Removing a source touches no file, now or later.
        if deleted and mirror.was_removed_since(pairing.ledger.read_revision):
            pairing.forget()
        try:
            self._pass()
        except NotelithError as error:
            if error.reason is not Reason.STORE_FULL:
                pairing.report_trouble(error.message)
                raise
            self._wait_out(error.message)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            self._wait_out(self._describe(error))

    def _turn(self) -> None:
        if not self._watcher.running:
            time.sleep(_IDLE_SECONDS)
        heard = self._watcher.heard() | self._settings_changed()
        now = time.monotonic()
        if heard:
            self._heard, self._due = now, min(self._due, now)
            self._busy_since = self._busy_since or now
        if now - self._heard < _QUIET_SECONDS and now - (self._busy_since or 0) < _BUSY_SECONDS:
            return
        if self._trouble and now < self._due:
            return
        try:
            is_changed = self._store_changed()
            if self._is_permitted():
                self._permitted_pass()
            elif is_changed or now >= self._due or self._open_file_closed():
                self._pass()
            else:
                self._keep_late_writes()
        except (Unbound, Taken, OtherFolder):
            raise
        except NotelithError as error:
            if error.reason not in _PASSING:
                raise
            self._wait_out(error.message)
        except OSError as error:
            self._wait_out(self._describe(error))

    def _settings_changed(self) -> bool:
        before, self._settings = self._settings, settings_stamps(self._pairing.root)
        return before != self._settings

    def _describe(self, error: OSError) -> str:
        return f"{error.filename or self._pairing.root}: {error.strerror or error}"

    def _open_file_closed(self) -> bool:
        return not all(is_open_for_writing(self._pairing.root / path) for path in self._open_files)

    def _keep_late_writes(self) -> None:
        if self._pairing.unlinked.have_changed():
            report = self._pairing.keep_late_writes()
            if report.steps:
                self._listener.passed(report)

    def _wait_out(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._listener.troubled(f"{trouble}; waiting")
            self._pairing.report_trouble(trouble)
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
            or mirror.has_new_options
            or bool(touched and self._missing)
            or any(agreed.get(path, ())[:2] != notes.get(path, ())[:2] for path in touched)
        )

    def _is_permitted(self) -> bool:
        """Whether someone has allowed the deletions that the last pass held."""
        folder = self._pairing.record.read() if self._holds_deletions else None
        return bool(folder and folder.deletes_allowed)

    def _permitted_pass(self) -> None:
        self._allow_deletes = True
        try:
            self._pass()
        finally:
            self._allow_deletes = False

    def _pass(self) -> None:
        pairing, began = self._pairing, time.monotonic()
        self._busy_since = None
        pause = self._rescan_seconds
        with pairing.locks.folder():
            step = pairing.prepare(SyncMode.BOUND, allow_deletes=self._allow_deletes)
            plan = step.plan
            is_settling = self._is_settling(step) and not (self._is_first or self._allow_deletes)
            if not self._allow_deletes:
                self._guard.apply(plan, step.survey.stamps, step.report, count=not is_settling)
            if is_settling:
                new = [path for path in plan.uploads if path not in plan.notes]
                plan.leave_out({*plan.missing, *new})
                pause = _GRACE_SECONDS / 2
                # A file written in the middle of a checkout would land on the wrong branch.
                if _git_is_busy(pairing.root):
                    plan.hold_outward()
            if pairing.carry_out(step):
                pause = 0
        self._is_first = self._allow_deletes = False
        self._open_files = step.report.open_files
        self._holds_deletions = bool(step.report.held_deletions)
        if self._watcher.cover(step.survey.folders):
            pause = 0
        elif not self._watcher.running:
            pause = min(pause, _RETRY_SECONDS)
        elif may_be_deaf():
            pause = min(pause, max(_POLLING_SECONDS, _POLLING_SHARE * (time.monotonic() - began)))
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


def _git_is_busy(root: Path) -> bool:
    with suppress(OSError):
        return any((folder / ".git/index.lock").exists() for folder in (root, *root.parents))
    return False
