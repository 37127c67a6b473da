"""Moving the files that are not notes when their folder is moved in the store.

The ledger lists a move's files before any is touched, each by a hash of its path inside the moved
folder and by its inode. So a move that was killed is finished exactly, an undo moves back only what
moved, and the ledger names no file.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from notelith import _native
from notelith.folders.files import ChangedMeanwhile, Files, checksum_of
from notelith.folders.ledger import Ledger, path_hash
from notelith.folders.open_files import OpenElsewhere
from notelith.folders.report import Did, Report, Step
from notelith.folders.survey import Survey
from notelith.v1.folder_service_pb2 import FolderMove

# These decide what is tracked or ignored where they are. Notes that are skipped stay with them.
_STAYING = {".git", ".gitignore", ".hg", ".svn"}
_REMEMBERED_MOVES = 20
# A file node of a JSON Canvas, which names its file by the path from the vault's root.
_CANVAS_FILE = re.compile(rb'((?<!\\)"file"\s*:\s*)("(?:[^"\\]|\\.)*")')


class Attachments:
    """Moves a folder's attachments after its notes, and updates the canvases that name them."""

    def __init__(self, files: Files, survey: Survey, ledger: Ledger, report: Report) -> None:
        self._files = files
        self._survey = survey
        self._ledger = ledger
        self._report = report

    def move(self, moves: Iterable[FolderMove], save: Callable[[], None]) -> None:
        """Carry out those of the moves that are still to be made. `save` writes the ledger."""
        ledger = self._ledger
        for move in moves:
            if move.revision <= ledger.moved_revision:
                continue
            found = self._find(move)
            if str(move.revision) not in ledger.attachments:
                latest = list(ledger.attachments.items())[1 - _REMEMBERED_MOVES :]
                ledger.attachments = dict([*latest, (str(move.revision), self._keys(move, found))])
                save()
            listed = set(ledger.attachments[str(move.revision)])
            paths = [path for path, key in found.items() if key in listed]
            # A folder that moves into itself frees its deeper paths first, and one that moves
            # up its shallower ones.
            paths.sort(key=len, reverse=len(move.new_folder) > len(move.folder))
            moved = {
                move.folder + path: move.new_folder + path
                for path in paths
                if self._move_one(move.folder + path, move.new_folder + path)
            }
            self._files.flush()
            ledger.moved_revision = move.revision
            self.update_canvases(moved)

    def update_canvases(self, moved: Mapping[str, str]) -> None:
        """Give the cards of Obsidian's canvases the new paths of files that have moved."""

        def renamed(card: re.Match[bytes]) -> bytes:
            with suppress(ValueError):
                if path := moved.get(json.loads(card[2])):
                    return card[1] + json.dumps(path, ensure_ascii=False).encode()
            return card[0]

        for path in self._walk("") if moved else ():
            if path.endswith(".canvas"):
                try:
                    old = self._files.place(path).read_bytes()
                    if (new := _CANVAS_FILE.sub(renamed, old)) != old:
                        self._files.replace_any(path, new, checksum_of(old))
                        self._report.steps.append(Step(Did.WRITTEN, _shown(path)))
                except (OSError, ChangedMeanwhile, OpenElsewhere):
                    self._warn(path, "this canvas could not be given the paths of moved files")

    def warn_of_cards(self, removed: Collection[str]) -> None:
        """Name the canvases that have a card for one of these files, which are gone."""
        for path in self._walk("") if removed else ():
            if path.endswith(".canvas"):
                with suppress(OSError, ValueError):
                    cards = _CANVAS_FILE.findall(self._files.place(path).read_bytes())
                    for file in sorted({json.loads(card[1]) for card in cards} & {*removed}):
                        self._warn(path, f"this canvas has a card for {file}, which is gone")

    def _find(self, move: FolderMove) -> dict[str, str]:
        """The attachments under the old folder, by their paths inside it, with their keys."""
        found = {}
        # Where the notes' files do not follow, as into an ignored folder, the others stay too.
        if not self._survey.scan.skips(f"{move.new_folder}note.md"):
            for path in self._walk(move.folder):
                with suppress(OSError):
                    inside = path.removeprefix(move.folder)
                    found[inside] = (
                        f"{path_hash(inside)[:16]}:{self._files.place(path).lstat().st_ino}"
                    )
        return found

    def _keys(self, move: FolderMove, found: dict[str, str]) -> list[str]:
        if not move.undoes:
            return list(found.values())
        moved = {
            key.partition(":")[0] for key in self._ledger.attachments.get(str(move.undoes), ())
        }
        return [key for key in found.values() if key.partition(":")[0] in moved]

    def _walk(self, folder: str) -> Iterator[str]:
        """The files under a folder that are no notes. A link to a folder counts as a file."""
        try:
            entries = list(os.scandir(self._files.place(f"{folder}note.md").parent))
        except OSError:
            return
        for entry in entries:
            path = folder + os.fsencode(entry.name).decode(errors="surrogateescape")
            if entry.name in _STAYING or entry.name.startswith(".notelith-"):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(f"{path}/")
            elif not _native.is_note_path(_shown(path)) and f"{path}/" not in self._survey.folders:
                yield path

    def _move_one(self, path: str, new_path: str) -> bool:
        try:
            old, new = self._files.place(path), self._files.place(new_path)
            if old.is_symlink() and not old.readlink().is_absolute():
                raise OSError("it is a relative symbolic link, which moving could break")
            self._files.move_any(old, new)
        except ChangedMeanwhile:
            return False
        except OSError as error:
            self._warn(
                path, f"this attachment did not move with its folder: {error.strerror or error}"
            )
            return False
        self._report.steps.append(Step(Did.RENAMED, _shown(new_path), _shown(path)))
        return True

    def _warn(self, path: str, message: str) -> None:
        self._report.warn(_shown(path), message)


def _shown(path: str | Path) -> str:
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")
