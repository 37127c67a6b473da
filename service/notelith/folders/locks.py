"""One process at a time. The kernel drops these locks however their holder dies."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from notelith.folders.survey import real_folder
from notelith.model.errors import NotelithError, Reason

# Long enough for a process that is stopping to finish its last pass.
_PATIENCE_SECONDS = 2.0
_RETRY_SECONDS = 0.05


class Taken(NotelithError):
    """Another process has the folder."""

    def __init__(self, root: Path) -> None:
        message = f"another process is already keeping {root} in sync"
        super().__init__(Reason.FOLDER_REFUSED, message, path=root)


class Locks:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._held: dict[Path, int] = {}

    def hold_ledger(self, ledger: Path) -> None:
        ledger.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = ledger.with_suffix(".lock")
        self._take(path, os.open(path, os.O_RDWR | os.O_CREAT, 0o600))

    def hold_folder(self) -> None:
        """Lock the folder itself, against bindings to any store, unless this very one is held."""
        held = self._held.get(self._root)
        if held is None or not os.path.samestat(os.fstat(held), real_folder(self._root).stat()):
            self._take(self._root, os.open(self._root, os.O_RDONLY))

    def release(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])

    def _take(self, path: Path, descriptor: int) -> None:
        if path in self._held:
            os.close(self._held[path])
        self._held[path] = descriptor
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not _try_lock(descriptor):
            if time.monotonic() > give_up:
                raise Taken(self._root)
            time.sleep(_RETRY_SECONDS)


def _try_lock(descriptor: int) -> bool:
    # Some network file systems have no locks, or none on folders. Etags and checksums still hold.
    with suppress(OSError):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
