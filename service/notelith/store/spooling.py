"""A backup that its reader may take as slowly as it likes.

Another process writes it at full speed to a file that has no name. So no snapshot waits for a
client, this process stays free, and nothing is left behind however either of them ends.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import IO

from notelith.model.errors import NotelithError, Reason
from notelith.store import backups, crashes, faults
from notelith.store.environment import Store

_PIECE_BYTES = 1 << 20


def pieces(store: Store) -> Generator[bytes | None, None, None]:
    """None means that the next piece is not ready. No step waits."""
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
            backups.write(store, sys.stdout.buffer)
    except (NotelithError, OSError) as error:
        refusal = _unwritable(error) if isinstance(error, OSError) else error
        print(refusal.reason.name, refusal.message, file=sys.stderr, flush=True)
        # An ordinary exit would try the failed write again.
        os._exit(1)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
