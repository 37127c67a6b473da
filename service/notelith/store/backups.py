"""Writing, verifying, restoring and streaming backups.

A backup file holds every record of every table, as of one commit:

    MAGIC
    frames, each an 8-byte length and then msgpack: the `Summary`, and then `Chunk`s
    the SHA-256 of all that came before

It holds records and no pages, so it has no erased text, and suits any machine.

To stream one, a subprocess writes it at full speed to an unlinked temporary file, which the client
may read as slowly as it likes. So no snapshot waits for a client, this process stays free, and
nothing is left behind however either of them ends.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.store import audit, builder, crashes, faults, tables, upgrades
from notelith.store.environment import Store
from notelith.store.records import pack, unpack
from notelith.store.tables import number
from notelith.store.transaction import Transaction

MAGIC = b"notelith-backup-1\n"

_LENGTH_BYTES = 8
_DIGEST_BYTES = 32
_READ_BYTES = 1 << 20

_PIECE_BYTES = 1 << 20


class Summary(NamedTuple):
    """The first frame of a backup, which describes the store that it was made from."""

    format: int
    store_id: str
    revision: int
    note_count: int


def write(store: Store, file: IO[bytes]) -> None:
    """Write a backup of the store to `file`.

    It holds a snapshot throughout, so `file` must not be one that waits for a client.
    """
    audit.refuse_losses(store, "no backup was made")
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
    """Check a backup's header and checksum, and return its summary. `name` is for messages."""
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
    """Restore a backup into `folder`, which must hold no store, or one never written to.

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
            builder.build(successor, frames)

    with closing(Store(folder)) as store:
        store.replace(make)
        if lost := audit.losses(store):
            restored = f"All else was restored to {folder}, where {audit.MENDING_ADVICE}"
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


def pieces(store: Store) -> Generator[bytes | None, None, None]:
    """Stream a backup in pieces without blocking. None means that the next is not ready yet."""
    try:
        spool = tempfile.TemporaryFile(dir=store.temporary_folder())  # noqa: SIM115
        writer = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, store.folder],
            stdin=subprocess.DEVNULL,
            stdout=spool,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        raise _unwritable(error) from error
    try:
        sent = 0
        while True:
            status = writer.poll()
            if status:
                raise _failure(writer)
            if piece := os.pread(spool.fileno(), _PIECE_BYTES, sent):
                sent += len(piece)
            elif status == 0:
                return
            yield piece or None
    finally:
        # Freeing a large file takes a while.
        threading.Thread(target=_discard, args=(writer, spool)).start()


def _discard(writer: "subprocess.Popen[bytes]", spool: IO[bytes]) -> None:
    with spool, writer:
        writer.kill()


def _failure(writer: "subprocess.Popen[bytes]") -> NotelithError:
    said = writer.stderr.read().decode(errors="replace") if writer.stderr else ""
    reason, _, message = said.strip().rpartition("\n")[2].partition(" ")
    if reason in Reason.__members__:
        return NotelithError(Reason[reason], message)
    if crash := crashes.of_exit(writer.returncode, "the process that wrote the backup"):
        return crash
    message = f"the process that wrote the backup ended with status {writer.returncode}"
    return NotelithError(Reason.UNAVAILABLE, message)


def _unwritable(error: OSError) -> NotelithError:
    message = f"cannot write the backup's temporary file: {faults.cause_of(error)}"
    return NotelithError(Reason.UNAVAILABLE, message)


def _main(folder: Path) -> None:
    try:
        with closing(Store(folder)) as store:
            write(store, sys.stdout.buffer)
    except (NotelithError, OSError) as error:
        refusal = _unwritable(error) if isinstance(error, OSError) else error
        print(refusal.reason.name, refusal.message, file=sys.stderr, flush=True)
        # An ordinary exit would try the failed write again.
        os._exit(1)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
