"""Getting a process id that no other user of a store has.

A reader locks the byte of `lock.mdb` at its process id (`mdb_reader_pid`). Two containers number
their processes alike, so the second one's first process could not open a store that they share.
"""

import fcntl
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

# Containers count from 1. A clash between higher ids is too rare to check for at every start.
_LOW_IDS = 1024
_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def may_clash() -> bool:
    """Whether this process's id is low enough that another container may use it too."""
    return os.getpid() < _LOW_IDS


def avoid_clash(folder: Path) -> None:
    """Go on in a child process if this one's id is taken.

    Call it before any thread starts, and before the store is opened: closing the lock file drops
    all of this process's locks on it.
    """
    while _is_taken(folder / "lock.mdb"):
        if child := os.fork():
            _end_with(child)


def _is_taken(path: Path) -> bool:
    # Opening the store reports a lock file that cannot be opened.
    with suppress(OSError), path.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, os.getpid())
        except (BlockingIOError, PermissionError):
            return True
    return False


def _end_with(child: int) -> NoReturn:
    for number in _FORWARDED:
        signal.signal(number, lambda received, _: os.kill(child, received))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(status if status >= 0 else 128 - status)
