"""Changing the user's files: atomically, behind a checksum, and only inside the folder."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from notelith import _native
from notelith.model.errors import NotelithError


class ChangedMeanwhile(Exception):
    """The file is not as the plan found it. It was left alone, and the next pass sees to it."""


class Files:
    """Whatever else keeps a change from being made is an `OSError`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._touched: set[Path] = set()
        # One process binds a folder, so one name is enough, and the next knows what to clear.
        self._temporary_name = f".notelith-{_checksum(os.fsencode(root))[:16]}.tmp"

    def clear_temporaries(self, folders: Iterable[str]) -> None:
        """Those of a process that was killed."""
        for folder in folders:
            with suppress(OSError):
                (self._root / os.fsdecode(folder.encode()) / self._temporary_name).unlink()

    def create(self, path: str, data: bytes) -> None:
        target = self._place(path)
        self._make_folders(target.parent)
        with self._temporary(target.parent, data, None) as temporary:
            _link_new(temporary, target)

    def replace(self, path: str, data: bytes, checksum: str) -> bytes | None:
        """Returns any bytes that another program wrote into the old file as it was replaced."""
        target = self._inside(self._place(path))
        with _expecting(), target.open("rb") as old:
            status = os.fstat(old.fileno())
            with self._temporary(target.parent, data, status) as temporary:
                if _checksum(old.read()) != checksum or not os.path.samestat(status, target.stat()):
                    raise ChangedMeanwhile
                temporary.replace(target)
            old.seek(0)
            late = old.read()
        return None if _checksum(late) == checksum else late

    def rename(self, path: str, new_path: str) -> None:
        old, new = self._place(path), self._place(new_path)
        if old.is_symlink():
            raise OSError("the file is a symbolic link, which moving could break")
        self._make_folders(new.parent)
        with _expecting():
            # A file system that ignores case finds the old file under the new name.
            respelt = path.casefold() == new_path.casefold()
            if os.path.lexists(new) and not (respelt and new.samefile(old)):
                raise OSError(f"something else is at {new_path}")
            old.rename(new)
        self._touched.add(new.parent)
        self._prune(old.parent)

    def remove(self, path: str, checksum: str) -> None:
        target = self._place(path)
        with _expecting():
            if _checksum(target.read_bytes()) != checksum:
                raise ChangedMeanwhile
            target.unlink()
        self._prune(target.parent)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._place(path))

    def holds(self, path: str, data: bytes) -> bool:
        target = self._place(path)
        return target.is_file() and target.read_bytes() == data

    def flush(self) -> None:
        """Make the changes durable. A ledger must never list a file that a power cut could undo."""
        while self._touched:
            sync_folder(self._touched.pop())

    def _place(self, path: str) -> Path:
        try:
            _native.check_path(path)
        except NotelithError:
            raise OSError("not the path of a note inside the folder") from None
        # Names go to disk as UTF-8, which is how a scan reads them, whatever the locale.
        target = self._root / os.fsdecode(path.encode())
        return self._inside(target.parent) / target.name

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

    def _prune(self, folder: Path) -> None:
        """Remove the folders that have just been left empty."""
        with suppress(OSError):
            while folder != self._root:
                folder.rmdir()
                folder = folder.parent
        self._touched.add(folder)

    @contextmanager
    def _temporary(self, folder: Path, data: bytes, like: os.stat_result | None) -> Iterator[Path]:
        temporary = folder / self._temporary_name
        try:
            temporary.unlink(missing_ok=True)
            with temporary.open("xb") as stream:
                if like:
                    # Only a privileged user may give a file away, and some disks have no modes.
                    with suppress(OSError):
                        os.fchown(stream.fileno(), like.st_uid, like.st_gid)
                    with suppress(OSError):
                        os.fchmod(stream.fileno(), stat.S_IMODE(like.st_mode))
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            yield temporary
            self._touched.add(folder)
        finally:
            with suppress(OSError):
                temporary.unlink()


def sync_folder(folder: Path) -> None:
    # It may be gone by now, and not every file system can do this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _link_new(temporary: Path, target: Path) -> None:
    """Unlike a rename, a hard link fails if another program has just made the target."""
    try:
        os.link(temporary, target)
    except OSError:
        if os.path.lexists(target):
            raise OSError("something else is at this path") from None
        temporary.rename(target)


@contextmanager
def _expecting() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ChangedMeanwhile from None


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
