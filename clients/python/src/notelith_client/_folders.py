"""Reading the notes of a folder, as `notelith import` does."""

import errno
import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from notelith_client._batches import NOTE_BYTES, Batch, Batcher, too_large, unreadable
from notelith_client._ignores import Rule, read_rules, verdict
from notelith_client._options import FilePath
from notelith_client._settings import compile_rules
from notelith_client.v1.note_service_pb2 import InspectFolderResponse

_SUFFIXES = (".md", ".markdown", ".mdx")
# A file may have become a pipe since it was listed, and opening that must not wait.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class _Ignores(NamedTuple):
    """The rules of the ignore files that hold in a folder, the strongest first."""

    git: list[Rule]
    own: list[Rule]
    # A `!` of ours names this folder or one above it, so no dialect's rule holds here.
    is_brought_back: bool = False


class _Folder(NamedTuple):
    # Its path in the source, which is empty or ends in a slash.
    prefix: str
    # Its real path, after those of the folders above it.
    real_paths: tuple[Path, ...]
    rules: _Ignores


class Walk:
    """Enters each real folder once, however many links lead to it."""

    def __init__(self, root: FilePath, batcher: Batcher) -> None:
        # A folder that is missing or closed fails before anything is sent.
        os.scandir(root).close()
        self.root = Path(root).resolve()
        # The root's path as the store has it, which is valid Unicode whatever the name's bytes.
        self.folder = os.fsencode(self.root).decode(errors="backslashreplace")
        self._batcher = batcher
        self._skipped: list[re.Pattern[str]] = []
        self._entered: set[Path] = set()
        # Links wait, so that a folder goes by its own name if it has one here.
        self._links: deque[tuple[os.DirEntry[str], _Folder]] = deque()

    def follow(self, inspected: InspectFolderResponse) -> None:
        """Take on the server's skip rules. One that cannot be used joins its warnings."""
        self._skipped, warnings = compile_rules(inspected.skip_rules)
        for message in warnings:
            inspected.warnings.add(message=message)
        self._batcher.batch.unsent += inspected.failed

    def batches(self) -> Iterator[Batch]:
        yield from self._enter(_Folder("", (self.root,), _Ignores([], [])))
        while self._links:
            link, parent = self._links.popleft()
            path, real = parent.prefix + link.name, Path(os.path.realpath(link))
            if any(above.is_relative_to(real) for above in parent.real_paths):
                self._fail(path, "a symbolic link makes a loop")
            else:
                yield from self._enter(
                    _Folder(f"{path}/", (*parent.real_paths, real), parent.rules)
                )
        yield self._batcher.batch

    def _fail(self, path: str, reason: str | None) -> None:
        self._batcher.batch.unsent.append(unreadable(path, reason))

    def _enter(self, top: _Folder) -> Iterator[Batch]:
        waiting = [top]
        while waiting:
            folder = waiting.pop()
            if folder.real_paths[-1] not in self._entered:
                self._entered.add(folder.real_paths[-1])
                inner: list[_Folder] = []
                yield from self._read_folder(folder, inner)
                waiting += reversed(inner)

    def _read_folder(self, folder: _Folder, inner: list[_Folder]) -> Iterator[Batch]:
        prefix, real_paths, _ = folder
        try:
            with os.scandir(real_paths[-1]) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError as error:
            self._fail(prefix.rstrip("/") or ".", error.strerror)
            return
        outer = folder.rules
        rules = _Ignores(
            self._read_rules(folder, ".gitignore") + outer.git,
            self._read_rules(folder, ".notelithignore") + outer.own,
            outer.is_brought_back or verdict(prefix[:-1], True, outer.own) is False,
        )
        has_rules = bool(rules.git or rules.own or self._skipped)
        for entry in entries:
            name = entry.name
            path = prefix + name
            try:
                is_folder = entry.is_dir()
            except OSError as error:
                # A link that loops, or that may not be followed, could be a folder of notes.
                hidden = name.startswith(".") and not _is_note(name)
                if not hidden and not self._skips(path, False, rules):
                    self._fail(path, error.strerror)
                continue
            wanted = not name.startswith(".") if is_folder else _is_note(name)
            if not wanted or (has_rules and self._skips(path, is_folder, rules)):
                continue
            if not name.isascii() and not _is_unicode(name):
                self._fail(path, "the name is not valid UTF-8")
            elif not is_folder:
                if full := self._read_file(entry, path):
                    yield full
            elif entry.is_symlink():
                self._links.append((entry, _Folder(prefix, real_paths, rules)))
            else:
                inner.append(_Folder(f"{path}/", (*real_paths, real_paths[-1] / name), rules))

    def _skips(self, path: str, is_folder: bool, rules: _Ignores) -> bool:
        if (is_ignored := verdict(path, is_folder, rules.own)) is not None:
            return is_ignored
        if verdict(path, is_folder, rules.git):
            return True
        is_judged = not (is_folder or rules.is_brought_back)
        return is_judged and any(pattern.search(path) for pattern in self._skipped)

    def _read_rules(self, folder: _Folder, name: str) -> list[Rule]:
        file = folder.real_paths[-1] / name
        try:
            data = file.read_bytes() if file.is_file() else b""
        except OSError as error:
            self._fail(folder.prefix + name, error.strerror)
            return []
        encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return read_rules(data.decode(encoding, "replace"), folder.prefix)

    def _read_file(self, entry: os.DirEntry[str], path: str) -> Batch | None:
        """An import spends its time here, so it makes as few system calls as it can."""
        try:
            if not entry.is_file() and not stat.S_ISREG(entry.stat().st_mode):
                raise OSError(errno.EINVAL, "not a regular file")
            descriptor = os.open(entry.path, _READING)
            try:
                found = os.fstat(descriptor)
                size = found.st_size
                data = os.read(descriptor, size + 1) if size <= NOTE_BYTES else b""
                if size <= NOTE_BYTES and len(data) != size:
                    # It is being written, or its file system gives short reads.
                    with open(descriptor, "rb", closefd=False) as rest:
                        data += rest.read(NOTE_BYTES + 1)
                    size = len(data)
            finally:
                os.close(descriptor)
        except OSError as error:
            self._fail(path, error.strerror)
            return None
        if size > NOTE_BYTES:
            self._batcher.batch.unsent.append(too_large(path, size))
            return None
        return self._batcher.add_read(path, data, found.st_mtime_ns)


def _is_note(name: str) -> bool:
    if not name.lower().endswith(_SUFFIXES):
        return False
    # macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
    return name[0] != "." or not (name.startswith(("._", ".#")) or name.lower() in _SUFFIXES)


def _is_unicode(name: str) -> bool:
    try:
        name.encode()
    except UnicodeError:
        return False
    return True
