"""Cutting files into the requests of an import."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field

from notelith_client.v1.note_service_pb2 import FailedFile, File, ImportNotesRequest

# A commit costs every page of the indexes that it touches, so small batches are much slower.
BATCH_BYTES = 16 << 20
BATCH_FILES = 20_000
# The server's limit. A larger file is not sent, since it might end the whole stream.
NOTE_BYTES = 16 << 20

Item = tuple[str, str | bytes] | File


@dataclass
class Batch:
    request: ImportNotesRequest = field(default_factory=ImportNotesRequest)
    unsent: list[FailedFile] = field(default_factory=list)


class Batcher:
    """Each way to add a file returns the batch that it did not fit in, if there is one."""

    def __init__(self, most_files: int) -> None:
        if most_files < 1:
            raise ValueError(f"batch_files is {most_files}, and must be at least 1")
        self._most_files = most_files
        self._begin()

    def _begin(self) -> None:
        self.batch = Batch()
        self._files = self.batch.request.files
        self._count = self._bytes = 0

    def _make_room(self, size: int) -> Batch | None:
        full = None
        if self._count == self._most_files or (self._count and self._bytes + size > BATCH_BYTES):
            full = self.batch
            self._begin()
        self._count += 1
        self._bytes += size
        return full

    def add_read(self, path: str, data: bytes, time_ns: int) -> Batch | None:
        full = self._make_room(len(path) + len(data))
        time = self._files.add(path=path, data=data).write_time
        time.seconds, time.nanos = divmod(time_ns, 1_000_000_000)
        return full

    def add(self, item: Item) -> Batch | None:
        file = item if isinstance(item, File) else _file(item)
        if isinstance(file, FailedFile):
            self.batch.unsent.append(file)
        elif (size := len(file.data)) > NOTE_BYTES:
            self.batch.unsent.append(too_large(file.path, size))
        else:
            full = self._make_room(len(file.path) + size)
            self._files.append(file)
            return full
        return None


def _file(item: tuple[str, str | bytes]) -> File | FailedFile:
    if isinstance(item, str):
        raise TypeError(f"a file is a (path, content) pair or a File, not the text {item[:80]!r}")
    path, content = item
    try:
        return File(path=path, data=content.encode() if isinstance(content, str) else content)
    except UnicodeError:
        return unreadable(path, "the name or the text is not valid Unicode")


def too_large(path: str, size: int) -> FailedFile:
    reason = f"the note is {size:,} bytes, over the limit note_bytes of {NOTE_BYTES:,}"
    return FailedFile(path=path, reason=reason, error_reason="LIMIT_EXCEEDED")


def unreadable(path: str, reason: str | None) -> FailedFile:
    printable = "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in path)
    return FailedFile(path=printable, reason=reason or "", error_reason="UNREADABLE_NOTE")


def of_files(items: Iterable[Item], batcher: Batcher) -> Iterator[Batch]:
    """At least one batch, since even an empty import makes its source.

    If `items` raises, what it gave before is still sent.
    """
    try:
        for item in items:
            if full := batcher.add(item):
                yield full
    except Exception:
        yield batcher.batch
        raise
    yield batcher.batch


async def of_async_files(items: AsyncIterable[Item], batcher: Batcher) -> AsyncIterator[Batch]:
    try:
        async for item in items:
            if full := batcher.add(item):
                yield full
    except Exception:
        yield batcher.batch
        raise
    yield batcher.batch
