"""Looking in a source's folder for the files that links name. The server never does this."""

import os
import posixpath
import unicodedata
from functools import cached_property
from pathlib import Path

from notelith.v1.note_pb2 import UnresolvedLink


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class LinkedFiles:
    """The files of one folder, as links find them. It opens none of them."""

    def __init__(self, root: Path, *, is_obsidian: bool) -> None:
        self._root = root
        self._is_obsidian = is_obsidian

    def has(self, link: UnresolvedLink) -> bool:
        """Whether the link's target is a file here, with or without `.md`.

        A path is tried from the link's note and then from the root. A wikilink, and in Obsidian any
        link, also finds a file whose path ends with it, in any case.
        """
        is_path = bool(link.text)
        for target in (link.target, f"{link.target}.md"):
            starts = [""] if target.startswith("/") else [posixpath.dirname(link.path), ""]
            paths = [posixpath.normpath(posixpath.join(s, target.lstrip("/"))) for s in starts]
            if any(self._exists(path, or_folder=is_path) for path in paths):
                return True
            if self._is_obsidian or not is_path:
                wanted = _folded(target)
                named = self._by_name.get(wanted.rpartition("/")[2], ())
                whole = {f"/{_folded(path)}" for path in paths}
                if any(path in whole or path.endswith(f"/{wanted}") for path in named):
                    return True
        return False

    def _exists(self, path: str, *, or_folder: bool) -> bool:
        # Unlike `Path`'s, these take a name that is too long for one that is not there.
        test = os.path.exists if or_folder else os.path.isfile
        spellings = {path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)}
        return any(test(self._root / os.fsdecode(each.encode())) for each in spellings)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The folded paths of the files outside dot-folders, each after a `/`, by file name."""
        found: dict[str, list[str]] = {}
        seen = set()
        for folder, folders, files in os.walk(self._root, followlinks=True):
            folders[:] = [name for name in folders if not name.startswith(".")]
            if (real := os.path.realpath(folder)) in seen:
                folders.clear()
            seen.add(real)
            inside = folder[len(str(self._root)) :]
            for name in files:
                path = _folded(os.fsencode(f"{inside}/{name}").decode(errors="replace"))
                found.setdefault(path.rpartition("/")[2], []).append(path)
        return found
