"""Reading other tools' exports: JSON files, and zip files that may hold zip files."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from notelith.core.errors import NotelithError, Reason

# Text shrinks about tenfold. An archive that claims far more is made to fill a disk.
_MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 256 << 20


def unreadable(path: object, cause: str) -> NotelithError:
    """Build the error for a file that cannot be used at all."""
    return NotelithError(Reason.UNREADABLE_NOTE, f"{path}: {cause}", path=str(path))


def load_json(name: object, data: bytes) -> Any:
    """Parse a whole file, or raise an error with the place."""
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise unreadable(
            f"{name}:{error.lineno}", f"it is not JSON: {error.msg}, at column {error.colno}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise unreadable(name, f"it is not JSON: {error}") from None


def members(path: Path) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    """Yield a zip file's files, opened. A zip file at its top gives its own files instead."""
    room = max(_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION * path.stat().st_size)

    def walk(file: IO[bytes], is_outer: bool) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
        nonlocal room
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            has_parts = is_outer and all(e.filename.lower().endswith(".zip") for e in entries)
            for entry in entries:
                name = PurePosixPath(entry.filename.replace("\\", "/"))
                if name.is_absolute() or ".." in name.parts:
                    raise unreadable(path, f"its file {entry.filename} is outside its folder")
                if (room := room - entry.file_size) < 0:
                    raise unreadable(path, f"it unpacks to over {_MOST_EXPANSION} times its size")
                with archive.open(entry) as member:
                    if has_parts:
                        with tempfile.TemporaryFile() as part:
                            shutil.copyfileobj(member, part)
                            yield from walk(part, False)
                    else:
                        yield name, member

    with path.open("rb") as file:
        yield from walk(file, True)


@contextmanager
def zip_errors(path: Path) -> Iterator[None]:
    """Turn what reading a damaged or encrypted zip file raises into an error that names it."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise unreadable(path, f"it cannot be unzipped: {error}") from None
