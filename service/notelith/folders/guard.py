"""The mass-deletion guard: holds back deletions so many that they are probably an accident."""

import time
from collections.abc import Collection, Mapping
from pathlib import Path

from notelith.folders.plan import Plan
from notelith.folders.report import Report

FLAG = "--allow-deletes"
MOST_DELETES = 20
# One in this many.
LARGEST_SHARE = 4
# Deletions that follow each other within this time count as one.
_BURST_SECONDS = 60.0


def too_many(deletes: int, total: int) -> bool:
    """Whether deleting this many out of `total` needs the user's permission."""
    return deletes > MOST_DELETES and deletes * LARGEST_SHARE > total


def objection(root: Path, source: str, deletes: int, total: int, skipped: Mapping[str, str]) -> str:
    """Return the message that explains why deletions are held back. `skipped` is the plan's."""
    what = f"{deletes:,} of the {total:,} notes in the source {source}"
    cause = f"{root} has no file for them"
    if skipped:
        path, why = next(iter(skipped.items()))
        files = f"the files of {len(skipped):,} are now skipped ({path}: {why})"
        cause = files if len(skipped) == deletes else f"{files}, and {root} has none for the rest"
    return f"syncing would delete {what}, as {cause}; {FLAG} lets it"


class Guard:
    """A binding's guard, which remembers earlier passes.

    While it holds deletions, no file is changed either: the files may come back, as with another
    git branch, and would then undo what had been written.
    """

    def __init__(self, root: Path, source: str) -> None:
        self._root = root
        self._source = source
        # The paths of the notes deleted in the present burst, and when the last of them was.
        self._burst: set[str] = set()
        self._last = 0.0
        self._is_holding = False

    def apply(self, plan: Plan, files: Collection[str], report: Report, *, count: bool) -> None:
        """Take out of the plan what is to be held back. `files` are the folder's.

        Without `count`, the missing files may yet turn up, and are neither reported nor remembered.
        """
        if time.monotonic() - self._last > _BURST_SECONDS and not self._is_holding:
            self._burst.clear()
        self._burst = {path for path in self._burst if path not in files}
        missing, earlier = len(plan.missing), len(self._burst)
        total = len(plan.notes) + earlier
        was_holding = self._is_holding
        is_too_many = bool(missing) and too_many(missing + earlier, total)
        self._is_holding = is_too_many and (count or was_holding)
        if self._is_holding:
            why = objection(self._root, self._source, missing + earlier, total, plan.skipped)
            done = f" ({earlier:,} went just before, and `undo` or their files bring them back)"
            report.held.append(f"{why}{done * bool(earlier)}; until then, no file is changed")
            report.held_deletions += missing
            plan.deletes.clear()
        elif plan.deletes and count:
            self._burst.update(plan.deletes)
            self._last = time.monotonic()
        if too_many(removals := len(plan.removals), len(files)):
            report.held.append(
                f"syncing would delete {removals:,} of the {len(files):,} files in {self._root}, "
                f"as their notes were deleted; --watch with {FLAG} lets it; until then, no file "
                "is changed"
            )
            report.held_deletions += removals
        if is_too_many or report.held_deletions:
            plan.hold_outward()
