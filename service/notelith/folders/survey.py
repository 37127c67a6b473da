"""The folder's side of a sync: which files are there, and which places could not be read."""

import os
from collections.abc import Iterable
from pathlib import Path

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.folders import inspection
from notelith.folders.ledger import Ledger
from notelith.v1.note_service_pb2 import InspectFolderResponse

_UNMOUNTED = "its disk is not mounted (removing the folder deletes its notes)"


def real_folder(folder: Path) -> Path:
    """Resolve a folder's symbolic links, or raise FOLDER_REFUSED if it is not a folder."""
    try:
        root = folder.resolve(strict=True)
        if root.is_dir():
            return root
        cause = "not a folder"
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "a symbolic link makes a loop"
    raise NotelithError(Reason.FOLDER_REFUSED, f"cannot read {folder}: {cause}", path=folder)


class Survey:
    """One scan of a folder: each file's stamps, and checksums that are read on demand."""

    def __init__(self, root: Path, ledger: Ledger, inspected: InspectFolderResponse) -> None:
        status = real_folder(root).stat()
        self.root = [status.st_dev, status.st_ino]
        self._folder = root
        self._inspected = inspected
        self.scan = self.rescan()
        self.marks = inspection.marks_of(inspected, self.scan)
        # A settings file or an ignore file is broken, so what is skipped may be wrong.
        self.is_in_doubt = bool(inspected.failed) or self.scan.has_broken_ignore_file
        # Each file's signature and identity.
        self.stamps = dict(self.scan.stamps())
        self.folders = self.scan.folders
        self.checksums: dict[str, str] = {}
        self._ledger = ledger
        mounted = {
            path for path, device in self.folders.items() if device != self.folders[_parent(path)]
        }
        unmounted = [path for path in ledger.mounts if path not in mounted and self._is_bare(path)]
        # Whatever lies under a mount point while its disk is away is not part of the folder.
        for path in [path for path in self.stamps if path.startswith(tuple(unmounted))]:
            del self.stamps[path]
        self.mounts = sorted({*mounted, *unmounted})
        # Places whose notes may well still exist, with the reason why they cannot be seen.
        self._hidden = (
            dict.fromkeys(self.scan.broken_links, "a symbolic link leads nowhere")
            | {path[:-1]: _UNMOUNTED for path in unmounted}
            | dict(self.scan.failed)
        )

    def rescan(self) -> _native.Scan:
        """Scan the folder again, without changing this survey."""
        return inspection.scan(self._folder, self._inspected)

    def use(self, ledger: Ledger) -> None:
        """Go on with another ledger, whose stamps spare the reading of unchanged files."""
        self._ledger = ledger

    def read(self, paths: Iterable[str]) -> None:
        """Fill in `checksums`, except for the files that cannot be read."""
        unread = []
        for path in paths:
            if path not in self.checksums:
                agreed = self._ledger.agreed.get(path)
                if agreed and agreed.signature and agreed.signature == self.stamps[path][0]:
                    self.checksums[path] = agreed.checksum
                else:
                    unread.append(path)
        self.checksums.update(self.scan.checksums(unread))

    def why_skipped(self, path: str) -> str | None:
        """Why the file at this path is skipped. None if it is not, or if there is no such file."""
        why = None if path in self.stamps else self.scan.why_skipped(path)
        return why if why and os.path.lexists(self._folder / os.fsdecode(path.encode())) else None

    def obstacle(self, path: str) -> tuple[str, str] | None:
        """The place at or above this path that could not be seen, and why."""
        while self._hidden and path:
            if path in self._hidden:
                return path, self._hidden[path]
            path = path.rpartition("/")[0]
        return None

    def _is_bare(self, folder: str) -> bool:
        """Whether a former mount point is still there, without most of the files that it had."""
        had = [path for path in self._ledger.agreed if path.startswith(folder)]
        if folder not in self.folders:
            return False
        if had:
            return not is_most(sum(path in self.stamps for path in had), len(had))
        return not any(path.startswith(folder) for path in self.stamps)


def is_most(part: int, whole: int) -> bool:
    """Whether `part` is more than half of `whole`."""
    return 2 * part > whole


def _parent(folder: str) -> str:
    return folder[: folder.rfind("/", 0, -1) + 1]
