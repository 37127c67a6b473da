"""Hearing that a folder has changed. What changed is for a scan to say."""

import os
import sys
from collections.abc import Collection, Generator
from pathlib import Path
from typing import Any

from notelith import _native

_WAIT_MS = 50
# Linux watches folder by folder in any case. Naming them keeps the watcher out of what the scan
# skips, and out of any maze of links.
_BY_FOLDER = sys.platform == "linux"


def may_be_deaf() -> bool:
    """Whether events may never come: under WSL, or where the user has asked for polling."""
    if asked := os.environ.get("WATCHFILES_FORCE_POLLING"):
        return asked.lower() not in ("false", "disable", "disabled")
    return "microsoft" in os.uname().release.lower()


class Watcher:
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
        if self._events is not None:
            self._events.close()
            self._events = None

    def _matters(self, place: str) -> bool:
        path = Path(place)
        if _native.is_note_path(path.name) or path.name == ".gitignore" or place in self._folders:
            return True
        return not path.name.startswith(".") and os.path.isdir(place)  # noqa: PTH112
