"""Finding note files, and cutting them into batches."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from notelith_client.v1.note_service_pb2 import FailedFile, File

_BATCH_BYTES = 2 << 20
_BATCH_FILES = 5_000
_SUFFIXES = (".md", ".markdown")

# Each `.gitignore` above a folder, outermost first, with the folder that its patterns start from.
_Rules = tuple[tuple[str, GitIgnoreSpec], ...]


def batches(files: Iterable[File]) -> Iterator[list[File]]:
    """At least one batch, since even an empty import makes its source."""
    batch: list[File] = []
    size = 0
    for file in files:
        if batch and (size + file.ByteSize() > _BATCH_BYTES or len(batch) == _BATCH_FILES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.ByteSize()
    yield batch


def too_large(path: str, size: int, limit: int) -> FailedFile:
    reason = f"the note is {size:,} bytes, over the limit note_bytes of {limit:,}"
    return FailedFile(path=path, reason=reason, error_reason="LIMIT_EXCEEDED")


def read_folder(root: Path, limit: int) -> Iterator[File | FailedFile]:
    """The notes under a folder, apart from dot-folders and what `.gitignore` names."""
    return _walk(root, "", (), (), limit)


def _walk(
    folder: Path, prefix: str, rules: _Rules, above: tuple[Path, ...], limit: int
) -> Iterator[File | FailedFile]:
    place = folder.resolve()
    if any(ancestor.is_relative_to(place) for ancestor in above):
        yield _unreadable(prefix.rstrip("/"), "a symbolic link makes a loop")
        return
    above += (place,)
    try:
        entries = sorted(folder.iterdir())
        if (ignore := folder / ".gitignore").is_file():
            lines = ignore.read_text("utf-8-sig", errors="replace").splitlines()
            rules += ((prefix, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),)
    except OSError as error:
        yield _unreadable(prefix.rstrip("/") or ".", error.strerror)
        return
    for entry in entries:
        path = prefix + entry.name
        if not os.path.isdir(entry):  # noqa: PTH112 (`Path.is_dir` raises where access is denied)
            if _is_note(entry.name) and not _is_ignored(path, rules):
                yield _read(entry, path, limit)
        elif entry.name.startswith(".") or _is_ignored(f"{path}/", rules):
            continue
        else:
            yield from _walk(entry, f"{path}/", rules, above, limit)


def _is_note(name: str) -> bool:
    # macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
    return name.lower().endswith(_SUFFIXES) and not name.startswith(("._", ".#"))


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot read."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _is_ignored(path: str, rules: _Rules) -> bool:
    for base, patterns in reversed(rules):
        if (verdict := patterns.check_file(path.removeprefix(base)).include) is not None:
            return verdict
    return False


def _read(place: Path, path: str, limit: int) -> File | FailedFile:
    if path != _printable(path):
        return _unreadable(path, "the name is not UTF-8")
    try:
        found = place.stat()
        if not place.is_file():
            return _unreadable(path, "not a regular file")
        if found.st_size > limit:
            return too_large(path, found.st_size, limit)
        file = File(path=path, data=place.read_bytes())
    except OSError as error:
        return _unreadable(path, error.strerror)
    file.write_time.FromNanoseconds(found.st_mtime_ns)
    return file


def _unreadable(path: str, reason: str | None) -> FailedFile:
    return FailedFile(path=_printable(path), reason=reason or "", error_reason="UNREADABLE_NOTE")


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
