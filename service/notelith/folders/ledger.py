"""What a folder and a source last agreed on, kept in a file outside the folder.

It only says which side changed. Without it, what differs is a clash, and both versions are kept.
"""

import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from notelith.folders.files import sync_folder

_FORMAT = b"notelith-ledger-1"


class Agreed(NamedTuple):
    id: str
    checksum: str
    # The file's stamps when it had these bytes. Zero is unknown.
    signature: int = 0
    identity: int = 0


class Refused(NamedTuple):
    """A file that cannot be a note, and need not be read again until its signature changes."""

    signature: int
    reason: str
    error_reason: str


@dataclass(slots=True)
class Ledger:
    agreed: dict[str, Agreed] = field(default_factory=dict)
    refused: dict[str, Refused] = field(default_factory=dict)
    # The folder's device and inode, and the subfolders that are mount points.
    root: list[int] = field(default_factory=list)
    mounts: list[str] = field(default_factory=list)
    # The revision that the last pass read, and the last one that it wrote.
    read_revision: int = 0
    revision: int = 0
    # A revision since then and its time, which a store with another history would not have.
    landmark: list[int] = field(default_factory=list)

    def copy(self) -> "Ledger":
        return replace(self, agreed=self.agreed.copy(), refused=self.refused.copy())


class LedgerFile:
    def __init__(self, home: Path, store_id: str, source: str, root: Path) -> None:
        key = b"\0".join([store_id.encode(), source.encode(), os.fsencode(root)])
        self.path = home / f"{hashlib.sha256(key).hexdigest()[:32]}.ledger"
        self._saved: Ledger | None = None

    def load(self) -> Ledger | None:
        """None if there is no file. A damaged one is an empty ledger."""
        try:
            header, _, body = self.path.read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        if header != _header(body):
            return Ledger()
        agreed, refused, *rest = json.loads(body)
        self._saved = Ledger(
            {path: Agreed._make(entry) for path, entry in agreed.items()},
            {path: Refused._make(entry) for path, entry in refused.items()},
            *rest,
        )
        return self._saved.copy()

    def save(self, ledger: Ledger) -> None:
        """The caller holds the lock, so one temporary name is enough."""
        if ledger == self._saved:
            return
        values = [getattr(ledger, name) for name in Ledger.__match_args__]
        body = json.dumps(values, separators=(",", ":"), check_circular=False).encode()
        temporary = self.path.with_suffix(".new")
        with temporary.open("wb") as stream:
            stream.writelines([_header(body), b"\n", body])
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(self.path)
        sync_folder(self.path.parent)
        self._saved = ledger.copy()


def _header(body: bytes) -> bytes:
    return b"%s %s" % (_FORMAT, hashlib.sha256(body).hexdigest().encode())
