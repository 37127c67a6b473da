"""The ledger: each file's state at the last sync, kept in a file outside the folder.

It only says which side changed. Without it, what differs is a clash, and both versions are kept.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from notelith.folders.files import sync_folder

LEDGERS = "folders"

_FORMAT = b"notelith-ledger-1"


class Agreed(NamedTuple):
    """A path's note and checksum when the file and the note were last the same."""

    id: str
    checksum: str
    # The file's stamps when it had these bytes. Zero is unknown.
    signature: int = 0
    identity: int = 0


class RefusedFile(NamedTuple):
    """A file that cannot be a note, and need not be read again until its signature changes."""

    signature: int
    reason: str
    error_reason: str


@dataclass(slots=True)
class Ledger:
    """The common base against which a sync compares the folder and the source."""

    agreed: dict[str, Agreed] = field(default_factory=dict)
    refused: dict[str, RefusedFile] = field(default_factory=dict)
    # The folder's device and inode, and the subfolders that are mount points.
    root: list[int] = field(default_factory=list)
    mounts: list[str] = field(default_factory=list)
    # The revision that the last pass read, and the last one that it wrote.
    read_revision: int = 0
    revision: int = 0
    # A revision since then and its time, which a store with another history would not have.
    landmark: list[int] = field(default_factory=list)
    # The id and checksum of each purged note, under a hash of its path.
    hidden: dict[str, list[str]] = field(default_factory=dict)
    # The id of the source's folder that this is a ledger of. Empty if the store had none.
    folder_id: str = ""
    # The attachments of every folder move up to this revision have moved.
    moved_revision: int = 0
    # For the latest moves, by revision: a key for each attachment (see `attachments.py`).
    attachments: dict[str, list[str]] = field(default_factory=dict)

    def copy(self) -> "Ledger":
        """Return a copy whose `agreed` and `refused` can be changed independently."""
        return replace(self, agreed=self.agreed.copy(), refused=self.refused.copy())

    def hide(self, paths: Iterable[str]) -> None:
        """Replace the entries of purged notes with ones under hashed paths.

        Without any entry, a binding would take a purged note's file for a new note.
        """
        self.hidden = self.hidden.copy()
        for path in paths:
            self.hidden[path_hash(path)] = list(self.agreed.pop(path)[:2])
            self.refused.pop(path, None)

    def reveal(self, paths: Iterable[str]) -> None:
        """Restore the hidden entries whose files exist, given the paths of all the files."""
        if self.hidden:
            self.hidden = self.hidden.copy()
            for path in paths:
                if entry := self.hidden.pop(path_hash(path), None):
                    self.agreed.setdefault(path, Agreed(entry[0], entry[1]))


class LedgerFile:
    """A ledger's file on the disk, with a checksum that detects damage."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.temporary = path.with_suffix(".new")
        self._saved: Ledger | None = None

    @classmethod
    def of(cls, home: Path, store_id: str, source: str, root: Path) -> Self:
        """Return the ledger file in `home` for this store, source and folder."""
        key = b"\0".join([store_id.encode(), source.encode(), os.fsencode(root)])
        return cls(home / f"{hashlib.sha256(key).hexdigest()[:32]}.ledger")

    def load(self) -> Ledger | None:
        """Read the ledger. None if there is no file, and an empty ledger if it is damaged."""
        try:
            header, _, body = self.path.read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        if header != _header(body):
            return Ledger()
        agreed, refused, *rest = json.loads(body)
        self._saved = Ledger(
            {path: Agreed._make(entry) for path, entry in agreed.items()},
            {path: RefusedFile._make(entry) for path, entry in refused.items()},
            *rest,
        )
        return self._saved.copy()

    def save(self, ledger: Ledger) -> None:
        """Write the ledger atomically and durably, if it has changed.

        The caller holds the lock, so one temporary name is enough.
        """
        if ledger == self._saved:
            return
        values = [getattr(ledger, name) for name in Ledger.__match_args__]
        body = json.dumps(values, separators=(",", ":"), check_circular=False).encode()
        with self.temporary.open("wb") as stream:
            stream.writelines([_header(body), b"\n", body])
            stream.flush()
            os.fsync(stream.fileno())
        self.temporary.replace(self.path)
        sync_folder(self.path.parent)
        self._saved = ledger.copy()


def path_hash(path: str) -> str:
    """Hash a path, so that a ledger can refer to a file without naming it."""
    return hashlib.sha256(path.encode(errors="surrogateescape")).hexdigest()[:32]


def _header(body: bytes) -> bytes:
    return b"%s %s" % (_FORMAT, hashlib.sha256(body).hexdigest().encode())
