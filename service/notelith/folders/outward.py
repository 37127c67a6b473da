"""Carrying the store's changes out to the files of a bound folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from notelith.core.errors import Reason
from notelith.folders.files import ChangedMeanwhile, Files
from notelith.folders.ledger import Agreed, Ledger
from notelith.folders.mirror import Mirror
from notelith.folders.open_files import OpenElsewhere
from notelith.folders.plan import Plan
from notelith.folders.report import Did, Report, Step

_DAMAGED = "the store's copy fails its checksum, so the file was left alone: run `notelith check`"


class Outward:
    """Applies a plan's renames, writes and removals to the files, and updates the ledger."""

    def __init__(
        self, files: Files, plan: Plan, ledger: Ledger, mirror: Mirror, report: Report
    ) -> None:
        self._files = files
        self._plan = plan
        self._agreed = ledger.agreed
        self._mirror = mirror
        self._report = report

    def rename(self) -> dict[str, str]:
        """Rename the files of moved notes. Returns the new path of each, by its old one."""
        renamed: dict[str, str] = {}
        stuck: set[str] = set()
        for old, path in self._plan.renames:
            stuck |= {old, path}
            with self._attempt(old):
                self._files.rename(old, path)
                self._agreed[path] = self._agreed.pop(old)._replace(signature=0)
                self._report.steps.append(Step(Did.RENAMED, path, old))
                renamed[old] = path
                stuck -= {old, path}
        self._files.flush()
        self._plan.leave_out(stuck)
        return renamed

    def write(self, checksums: dict[str, str]) -> None:
        """Write and remove files as planned. `checksums` are of the files that the plan found."""
        plan, clashes = self._plan, set(self._plan.clashes)
        copies: set[str] = set()
        try:
            wanted = {path: plan.notes[path] for path in (*plan.writes, *clashes)}
            for path, data in self._mirror.fetch(wanted.copy()):
                if data is None:
                    self._report.fail(path, _DAMAGED, Reason.STORE_DAMAGED.name)
                    continue
                if path in copies:
                    continue
                with self._attempt(path):
                    if path in clashes:
                        # The copy may be a file that is there already, and was to go or to change.
                        copies.add(copy := self._files.keep_beside(path, data))
                        self._agreed.pop(copy, None)
                        plan.uploads.append(path)
                    else:
                        self._put(path, data, checksums.get(path))
                    self._agreed[path] = Agreed(*wanted.pop(path)[:2])
            for path in plan.removals:
                # A moved note's old file stays until the new one is there.
                if path not in copies and self._has_arrived(self._agreed[path].id):
                    with self._attempt(path):
                        self._files.remove(path, checksums[path])
                        del self._agreed[path]
                        self._report.steps.append(Step(Did.REMOVED, path))
        finally:
            self._files.flush()

    def _has_arrived(self, id: str) -> bool:
        """Whether a note that has left a path is deleted, or has its file at the new one."""
        path = self._mirror.paths.get(id)
        return path is None or (path in self._agreed and self._agreed[path].id == id)

    def _put(self, path: str, data: bytes, checksum: str | None) -> None:
        if checksum is None:
            self._files.create(path, data)
        else:
            self._files.replace(path, data, checksum)
        self._report.steps.append(Step(Did.WRITTEN, path))

    @contextmanager
    def _attempt(self, path: str) -> Iterator[None]:
        try:
            yield
        except ChangedMeanwhile:
            pass
        except OpenElsewhere:
            self._report.open_files.append(path)
        except OSError as error:
            reason = f"the file cannot follow the note: {error.strerror or error}"
            self._report.fail(path, reason, Reason.FOLDER_REFUSED.name)
