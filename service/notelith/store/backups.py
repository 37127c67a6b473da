"""The backup file: every record of every table, as of one commit.

    MAGIC
    frames, each an 8-byte length and then msgpack: the `Summary`, and then `Chunk`s
    the SHA-256 of all that came before

It holds records and no pages, so it has no erased text, and suits any machine.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from notelith.model.calls import Call
from notelith.model.errors import NotelithError, Reason
from notelith.store import auditing, building, tables, upgrades
from notelith.store.environment import Store
from notelith.store.records import pack, unpack
from notelith.store.tables import number
from notelith.store.transaction import Transaction

MAGIC = b"notelith-backup-1\n"

_LENGTH_BYTES = 8
_DIGEST_BYTES = 32
_READ_BYTES = 1 << 20


class Summary(NamedTuple):
    format: int
    store_id: str
    revision: int
    note_count: int


def write(store: Store, file: IO[bytes]) -> None:
    """It holds a snapshot throughout, so `file` must not be one that waits for a client."""
    auditing.refuse_losses(store, "no backup was made")
    digest = hashlib.sha256(MAGIC)
    file.write(MAGIC)
    with store.read(Call()) as snapshot:
        summary = Summary(tables.FORMAT, store.id, snapshot.state.revision, snapshot.note_count())
        for frame in map(pack, chain([summary._asdict()], snapshot.raw.chunks())):
            for part in (number(len(frame), _LENGTH_BYTES), frame):
                digest.update(part)
                file.write(part)
    file.write(digest.digest())
    file.flush()


def verify(file: IO[bytes], name: str) -> Summary:
    file.seek(0)
    if file.read(len(MAGIC)) != MAGIC:
        raise NotelithError(Reason.INVALID_ARGUMENT, f"{name} is not a backup of a store")
    digest, left = hashlib.sha256(MAGIC), _end(file) - len(MAGIC)
    while left > 0 and (part := file.read(min(left, _READ_BYTES))):
        digest.update(part)
        left -= len(part)
    if file.read() != digest.digest():
        raise _damaged(name, "it is cut short or altered, and fails its checksum")
    with _reading(name):
        fields = next(_frames(file))
        return Summary._make(fields[field] for field in Summary._fields)


def restore(file: IO[bytes], name: str, folder: Path) -> Summary:
    """Make `folder` the store that the backup holds. It must have none, or one never written to.

    An earlier release may have backed up damaged notes. Such a backup may be the only copy of the
    others, so it is restored, and then reported. The damaged notes cannot be read.
    """
    summary = verify(file, name)
    upgrades.is_needed(summary.format, f"the backup {name}")

    def make(txn: Transaction, successor: Path) -> None:
        raw = txn.raw
        if txn.state.revision or any(raw.count(table) for table in raw.tables if table != "meta"):
            message = f"the store {folder} has data, and was left alone: name a new --store"
            raise NotelithError(Reason.INVALID_ARGUMENT, message)
        with _reading(name):
            frames = _frames(file)
            next(frames)
            building.build(successor, frames)

    with closing(Store(folder)) as store:
        store.replace(make)
        if lost := auditing.losses(store):
            restored = f"All else was restored to {folder}, where {auditing.MENDING_ADVICE}"
            raise _damaged(name, f"{lost}. {restored}")
    return summary


def _end(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size - _DIGEST_BYTES


def _frames(file: IO[bytes]) -> Iterator[Any]:
    end = _end(file)
    file.seek(len(MAGIC))
    while file.tell() < end:
        length = int.from_bytes(file.read(_LENGTH_BYTES), "big")
        if length > end - file.tell():
            raise ValueError("a frame runs past the end")
        yield unpack(file.read(length))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, StopIteration) as error:
        raise _damaged(name, "its records cannot be read") from error


def _damaged(name: str, cause: str) -> NotelithError:
    return NotelithError(Reason.STORE_DAMAGED, f"the backup {name} is damaged: {cause}")
