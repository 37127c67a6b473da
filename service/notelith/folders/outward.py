"""Carrying the store's changes out to the files of a bound folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from notelith.folders.files import ChangedMeanwhile, Files
from notelith.folders.ledger import Agreed, Ledger
from notelith.folders.mirror import Mirror
from notelith.folders.plan import Plan
from notelith.folders.report import Did, Report, Step
from notelith.model.errors import Reason

# Leaves room for the mark and the extension in a name of 255 bytes.
_STEM_BYTES = 220


def conflict_path(path: str, data: bytes) -> str:
    """Named after the bytes, so that a pass repeated after a crash makes no second copy."""
    folder, slash, name = path.rpartition("/")
    stem, _, extension = name.rpartition(".")
    stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
    return f"{folder}{slash}{stem} (conflict {hashlib.sha256(data).hexdigest()[:8]}).{extension}"


class Outward:
    def __init__(
        self, root: Path, plan: Plan, ledger: Ledger, mirror: Mirror, report: Report
    ) -> None:
        self._files = Files(root)
        self._plan = plan
        self._agreed = ledger.agreed
        self._mirror = mirror
        self._report = report

    def rename(self) -> None:
        stuck: set[str] = set()
        for old, path in self._plan.renames:
            stuck |= {old, path}
            with self._attempt(old):
                self._files.rename(old, path)
                self._agreed[path] = self._agreed.pop(old)._replace(signature=0)
                self._report.steps.append(Step(Did.RENAMED, path, old))
                stuck -= {old, path}
        self._files.flush()
        self._plan.leave_out(stuck)

    def write(self, checksums: dict[str, str]) -> None:
        """`checksums` are those of the files that the plan found."""
        plan, clashes = self._plan, set(self._plan.clashes)
        try:
            wanted = {path: plan.notes[path] for path in (*plan.writes, *clashes)}
            for path, data in self._mirror.fetch(wanted.copy()):
                with self._attempt(path):
                    if path in clashes:
                        self._keep_beside(path, data)
                        plan.uploads.append(path)
                    else:
                        self._put(path, data, checksums.get(path))
                    self._agreed[path] = Agreed(*wanted.pop(path)[:2])
            for path in plan.removals:
                # A moved note's old file stays until the new one is there.
                if self._mirror.paths.get(self._agreed[path].id) not in wanted:
                    with self._attempt(path):
                        self._files.remove(path, checksums[path])
                        del self._agreed[path]
                        self._report.steps.append(Step(Did.REMOVED, path))
        finally:
            self._files.flush()

    def _put(self, path: str, data: bytes, checksum: str | None) -> None:
        if checksum is None:
            self._files.create(path, data)
        elif (late := self._files.replace(path, data, checksum)) is not None:
            self._keep_beside(path, late)
        self._report.steps.append(Step(Did.WRITTEN, path))

    def _keep_beside(self, path: str, data: bytes) -> None:
        """The next pass finds the copy, as it would any new file."""
        copy = conflict_path(path, data)
        while not self._files.holds(copy, data):
            if self._files.exists(copy):
                copy = conflict_path(copy, copy.encode())
            else:
                self._files.create(copy, data)
        self._report.steps.append(Step(Did.CONFLICTED, copy, path))

    @contextmanager
    def _attempt(self, path: str) -> Iterator[None]:
        try:
            yield
        except ChangedMeanwhile:
            pass
        except OSError as error:
            reason = f"the file cannot follow the note: {error.strerror or error}"
            self._report.fail(path, reason, Reason.FOLDER_REFUSED.name)
