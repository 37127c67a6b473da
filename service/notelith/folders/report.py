"""The report of what one sync pass did, or would do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from notelith.v1.finding_pb2 import Finding
from notelith.v1.note_pb2 import DIALECT_UNSPECIFIED, Dialect
from notelith.v1.note_service_pb2 import FailedFile
from notelith.v1.parsed_note_pb2 import Warning


class Did(StrEnum):
    """The kinds of change that a pass makes."""

    # To a note.
    CREATED = "created"
    UPDATED = "updated"
    MOVED = "moved"
    DELETED = "deleted"
    # To a file.
    WRITTEN = "written"
    RENAMED = "renamed"
    REMOVED = "removed"
    CONFLICTED = "conflicted"


class Step(NamedTuple):
    """One change to a note or a file."""

    kind: Did
    path: str
    # Where it moved from, or the file that it is a conflict copy of.
    origin: str = ""


class Skipped(NamedTuple):
    """What a scan passed over."""

    # A folder counts once, whatever it holds.
    number: int = 0
    # The path and the reason of each folder and note file among them.
    places: Sequence[tuple[str, str]] = ()


@dataclass(slots=True)
class Report:
    """The changes, failures and warnings of one pass."""

    revision: int = 0
    steps: list[Step] = field(default_factory=list)
    unchanged: int = 0
    skipped: int = 0
    # As `Skipped.places`.
    skipped_places: Sequence[tuple[str, str]] = ()
    # The notes that were deleted only because their files are now skipped, each with the reason.
    left_source: dict[str, str] = field(default_factory=dict)
    # Notes whose version in the store is in no file, and stays.
    kept: list[str] = field(default_factory=list)
    failed: dict[str, FailedFile] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    warnings: list[Warning] = field(default_factory=list)
    # What is being held back, and why.
    held: list[str] = field(default_factory=list)
    held_deletions: int = 0
    # Files that were left alone because another program has them open for writing.
    open_files: list[str] = field(default_factory=list)
    # As in `ImportNotesResponse`.
    unknown_types: Counter[str] = field(default_factory=Counter)
    new_dialect: Dialect.ValueType = DIALECT_UNSPECIFIED
    suggested_dialect: Dialect.ValueType = DIALECT_UNSPECIFIED

    def fail(self, path: str, reason: str, error_reason: str) -> None:
        """Record that a path was not synced. `error_reason` is the name of a `Reason`."""
        self.failed[path] = FailedFile(path=path, reason=reason, error_reason=error_reason)

    def warn(self, path: str, message: str) -> None:
        """Add a warning about a path."""
        self.warnings.append(Warning(path=path, message=message))

    def counts(self) -> Counter[Did]:
        """Count the steps of each kind."""
        return Counter(step.kind for step in self.steps)
