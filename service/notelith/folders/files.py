"""Changing the user's files: atomically, only if their checksum matches, and inside the folder.

A file that is replaced or removed is first moved aside in one step, and examined there. So if
another program saved it in the last instant, that version is kept as a conflict copy.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.folders.open_files import UnlinkedFiles, end_lease, take_lease

# Leaves room for the mark and the extension in a name of 255 bytes.
_STEM_BYTES = 220
# What a file is named after if a kill left it set aside.
_RECOVERED = "Recovered.md"
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class ChangedMeanwhile(Exception):
    """The file is not as the plan found it. It was left alone, and the next pass sees to it."""


class _OldFile(NamedTuple):
    """A file that is about to be replaced or removed."""

    path: str
    stream: IO[bytes]
    status: os.stat_result
    checksum: str
    has_lease: bool


def conflict_path(path: str, data: bytes) -> str:
    """Return the path for a conflict copy of `data`.

    It is named after the bytes, so that a pass repeated after a crash makes no second copy.
    """
    folder, slash, name = path.rpartition("/")
    stem, _, extension = name.rpartition(".")
    stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
    return f"{folder}{slash}{stem} (conflict {checksum_of(data)[:8]}).{extension}"


class Files:
    """Creates, replaces, moves and removes the files of one folder.

    A change that cannot be made raises `ChangedMeanwhile`, `OpenElsewhere` or `OSError`.

    `identity` is the device and inode that the root must keep. Without `unlinked`, a file that has
    been replaced or removed is not looked at again.
    """

    def __init__(
        self, root: Path, identity: list[int] | None = None, unlinked: UnlinkedFiles | None = None
    ) -> None:
        self._root = root
        self._identity = identity
        self._unlinked = unlinked
        self._touched: set[Path] = set()
        # One process binds a folder, so one name of each is enough, and the next knows what to
        # clear. A temporary file may be partly written. One that is set aside is always whole.
        mark = checksum_of(os.fsencode(root))[:16]
        self._temporary_name = f".notelith-{mark}.tmp"
        self._aside_name = f".notelith-{mark}.old.tmp"
        # (path, its conflict copy) for each copy made, and the paths whose hard links were split.
        self.copies: list[tuple[str, str]] = []
        self.split_links: list[str] = []

    def clear_temporaries(self, folders: Iterable[str], safe: Collection[str]) -> None:
        """Clear up after a process that was killed. `safe` has checksums that the store knows."""
        for folder in folders:
            place = self._root / os.fsdecode(folder.encode())
            with suppress(OSError):
                (place / self._temporary_name).unlink()
            with suppress(FileNotFoundError):
                aside = place / self._aside_name
                if checksum_of(aside.read_bytes()) in safe:
                    aside.unlink()
                else:
                    self._rescue(aside, folder + _RECOVERED)

    def create(self, path: str, data: bytes) -> None:
        """Create a note's file and its folders. Raises `OSError` if the path is taken."""
        self._create_at(self._note_place(path), data)

    def replace(self, path: str, data: bytes, checksum: str) -> None:
        """Replace a note's file, if it still has this checksum."""
        self._note_place(path)
        self.replace_any(path, data, checksum)

    def replace_any(self, path: str, data: bytes, checksum: str) -> None:
        """Replace a file that need not be a note."""
        target = self._inside(self.place(path))
        aside = target.with_name(self._aside_name)
        with (
            self._in_root(),
            _expecting(),
            self._temporary(target.parent, data, target) as temporary,
            self._old(path, target, checksum) as old,
        ):
            self._free(aside, path)
            temporary.rename(aside)
            try:
                is_exchanged = _native.exchange_files(aside, target)
                if not is_exchanged:
                    aside.replace(target)
            except OSError:
                aside.unlink(missing_ok=True)
                raise
            self._discard(old, aside if is_exchanged else None)
            if old.status.st_nlink > 1:
                self.split_links.append(path)

    def remove(self, path: str, checksum: str) -> None:
        """Remove a note's file if it still has this checksum, and any folders left empty."""
        target = self._note_place(path)
        with self._in_root(), _expecting(), self._old(path, target, checksum) as old:
            if target.is_symlink():
                target.unlink()
            else:
                aside = target.with_name(self._aside_name)
                self._free(aside, path)
                target.rename(aside)
                self._discard(old, aside)
        self.prune(target.parent)

    def rename(self, path: str, new_path: str) -> None:
        """Move a note's file to a free path. A symbolic link is refused."""
        old, new = self._note_place(path), self._note_place(new_path)
        if old.is_symlink():
            raise OSError("the file is a symbolic link, which moving could break")
        self.move_any(old, new)

    def move_any(self, old: Path, new: Path) -> None:
        """Move a file that need not be a note, between two results of `place`."""
        with self._in_root(), _expecting():
            self._make_folders(new.parent)
            # A file system that ignores case finds the old file under the new name.
            if str(old).casefold() == str(new).casefold() and new.exists() and new.samefile(old):
                old.rename(new)
            else:
                _move_to_new(old, new, f"something else is at {new.relative_to(self._root)}")
        self._touched.add(new.parent)
        self.prune(old.parent)

    def keep_beside(self, path: str, data: bytes) -> str:
        """Write a conflict copy, and return its path. The next pass finds it as a new file."""
        copy = self._copy_path(path, data)
        if not os.path.lexists(self.place(copy)):
            self._create_at(self.place(copy), data)
        self.copies.append((path, copy))
        return copy

    def keep_late_writes(self) -> None:
        """Make conflict copies of what has been written to files since they were replaced."""
        for file, data in self._unlinked.changed() if self._unlinked else ():
            earlier, file.copy = file.copy, self.keep_beside(file.path, data)
            # A program that goes on appending leaves one copy, not one for each look.
            with suppress(OSError):
                if earlier not in ("", file.copy) and data.startswith(
                    self.place(earlier).read_bytes()
                ):
                    self.place(earlier).unlink()

    def flush(self) -> None:
        """Make the changes durable. A ledger must never list a file that a power cut could undo."""
        while self._touched:
            sync_folder(self._touched.pop())

    def check_root(self) -> None:
        """Refuse to go on if the folder's disk has gone, and left another folder at its path."""
        with suppress(OSError):
            status = self._root.stat()
            if self._identity in (None, [status.st_dev, status.st_ino]):
                return
        message = f"{self._root} went away, or was replaced, while it was being synced"
        raise NotelithError(Reason.FOLDER_REFUSED, message, path=self._root)

    def place(self, path: str) -> Path:
        """Where a path is on the disk, which must be inside the folder."""
        # Names go to disk as UTF-8, which is how a scan reads them, whatever the locale.
        target = self._root / os.fsdecode(path.encode(errors="surrogateescape"))
        return self._inside(target.parent) / target.name

    def prune(self, folder: Path) -> None:
        """Remove the folders that have just been left empty."""
        with suppress(OSError):
            while folder != self._root:
                folder.rmdir()
                folder = folder.parent
        self._touched.add(folder)

    def _create_at(self, target: Path, data: bytes) -> None:
        with self._in_root():
            self._make_folders(target.parent)
            with self._temporary(target.parent, data, None) as temporary:
                _move_to_new(temporary, target)

    @contextmanager
    def _in_root(self) -> Iterator[None]:
        """Check the root before and after a change, so one to a bare mount point never counts."""
        self.check_root()
        try:
            yield
        finally:
            self.check_root()

    @contextmanager
    def _old(self, path: str, target: Path, checksum: str) -> Iterator[_OldFile]:
        with target.open("rb", buffering=0) as stream:
            status = os.fstat(stream.fileno())
            if not status.st_mode & _WRITE_BITS:
                raise OSError("the file is read-only")
            has_lease = take_lease(stream.fileno(), target)
            if checksum_of(stream.read()) != checksum or not os.path.samestat(
                status, target.stat()
            ):
                raise ChangedMeanwhile
            yield _OldFile(path, stream, status, checksum, has_lease)

    def _discard(self, old: _OldFile, aside: Path | None) -> None:
        """Delete the file that was set aside, unless it is not the one that was checked."""
        is_being_opened = old.has_lease and end_lease(old.stream.fileno())
        if aside:
            is_same = os.path.samestat(old.status, aside.lstat())
            if is_same and not is_being_opened and checksum_of(aside.read_bytes()) == old.checksum:
                aside.unlink()
            else:
                self._rescue(aside, old.path)
                if is_same:
                    return
        if self._unlinked:
            self._unlinked.add(old.path, old.stream.fileno(), old.checksum, had_lease=old.has_lease)
            if self._unlinked.is_full:
                self.keep_late_writes()

    def _free(self, aside: Path, path: str) -> None:
        """Rescue any file that an earlier failure left set aside: it may be the only copy."""
        if os.path.lexists(aside):
            self._rescue(aside, path[: path.rfind("/") + 1] + _RECOVERED)

    def _rescue(self, aside: Path, path: str) -> None:
        """Rename the file to a conflict copy, so that a program which has it open can write on."""
        copy = conflict_path(path, aside.read_bytes())
        while os.path.lexists(self.place(copy)):
            copy = conflict_path(path, copy.encode())
        _move_to_new(aside, self.place(copy))
        self._touched.add(aside.parent)
        self.copies.append((path, copy))

    def _copy_path(self, path: str, data: bytes) -> str:
        """A path that is free, or that has these very bytes."""
        copy = conflict_path(path, data)
        while os.path.lexists(place := self.place(copy)) and not (
            place.is_file() and place.read_bytes() == data
        ):
            copy = conflict_path(copy, copy.encode())
        return copy

    def _note_place(self, path: str) -> Path:
        try:
            _native.check_path(path)
        except NotelithError:
            raise OSError("not the path of a note inside the folder") from None
        return self.place(path)

    def _inside(self, path: Path) -> Path:
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._root):
            raise OSError("a symbolic link leads out of the folder")
        return real

    def _make_folders(self, folder: Path) -> None:
        """The root is never made: if it is missing, so is the disk that it was on."""
        if folder != self._root and not folder.is_dir():
            self._make_folders(folder.parent)
            folder.mkdir(exist_ok=True)
            self._touched.add(folder.parent)

    @contextmanager
    def _temporary(self, folder: Path, data: bytes, like: Path | None) -> Iterator[Path]:
        temporary = folder / self._temporary_name
        try:
            temporary.unlink(missing_ok=True)
            with temporary.open("xb") as stream:
                if like:
                    _copy_attributes(like, temporary)
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            yield temporary
            self._touched.add(folder)
        finally:
            with suppress(OSError):
                temporary.unlink()


def _copy_attributes(old: Path, new: Path) -> None:
    """Copy the owner, the mode and the extended attributes, which hold access lists and tags."""
    status = old.stat()
    # Only a privileged user may give a file away, and some disks have no modes.
    with suppress(OSError):
        os.chown(new, status.st_uid, status.st_gid)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)


def sync_folder(folder: Path) -> None:
    """Flush a folder's entries to the disk, where that is possible."""
    # It may be gone by now, and not every file system can do this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _move_to_new(old: Path, new: Path, if_taken: str = "something else is at this path") -> None:
    """Rename a file without overwriting, even if another program has just made `new`."""
    try:
        if _native.rename_to_new(old, new):
            return
        try:
            os.link(old, new, follow_symlinks=False)
        except OSError:
            if os.path.lexists(new):
                raise FileExistsError from None
            old.rename(new)
        else:
            old.unlink()
    except FileExistsError:
        raise OSError(if_taken) from None


@contextmanager
def _expecting() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ChangedMeanwhile from None


def checksum_of(data: bytes) -> str:
    """Return the SHA-256 in hex, as the API gives a note's checksum."""
    return hashlib.sha256(data).hexdigest()
