"""Locks on open files. A lock ends when its file is closed, or its process dies."""

import fcntl


def lock(descriptor: int, *, shared: bool = False) -> None:
    """Wait for the lock, and take it."""
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    """Take the lock if it is free. Returns whether it was."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
