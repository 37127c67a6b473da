"""Growing LMDB's memory map.

Replacing the map invalidates every transaction of the process, and the kernel reads values in
place. So the map changes only while no thread has a transaction.
"""

import mmap
import threading
import time
from pathlib import Path
from typing import Any

import lmdb

from notelith.core.errors import NotelithError, Reason
from notelith.store import faults, files

_WAIT_SECONDS = 30.0
_POLL_SECONDS = 0.001
_LEAST_HEADROOM_BYTES = 16 << 20


def double(env: Any, folder: Path) -> None:
    """Double the map, after a write has filled it."""
    try:
        _resize(env, 2 * env.info()["map_size"])
    except (OSError, lmdb.Error) as error:
        raise faults.full(folder, f"its map cannot grow ({faults.cause_of(error)})") from error


def cover_file(env: Any, folder: Path) -> None:
    """Grow the map to cover a file that another process has grown.

    That process's own size, which LMDB would adopt, may be more than this one is allowed.
    """
    used = files.bytes_mapped(env)
    try:
        _resize(env, used + max(used // 8, _LEAST_HEADROOM_BYTES))
    except (OSError, lmdb.Error) as error:
        raise faults.unmappable(folder) from error


def _resize(env: Any, size: int) -> None:
    size += -size % mmap.PAGESIZE
    if (more := size - env.info()["map_size"]) > 0:
        # LMDB unmaps the old map first, and is left with none if the new one is refused.
        mmap.mmap(-1, more, flags=mmap.MAP_PRIVATE, prot=0).close()
        env.set_mapsize(size)


class MapLock:
    """A readers-writer lock on the map: transactions share it, and `with` takes it alone.

    Sharing is on the path of every read, so it takes no mutex. A transaction registers and then
    looks at `_closing`; a resize sets `_closing` and then looks at who is registered.
    """

    def __init__(self) -> None:
        # The thread of each open transaction.
        self._holders: list[int] = []
        # It takes what `share` returned.
        self.release = self._holders.remove
        # It rises whenever the map may have been replaced.
        self.number = 1
        self._closing = False
        self._alone = threading.Lock()

    def share(self) -> int:
        """Take a shared hold on the map, and return the value to pass to `release`."""
        thread = threading.get_ident()
        while True:
            self._holders.append(thread)
            # A resize is waiting for this thread's outer transaction, so an inner one must go on.
            if not self._closing or self._holders.count(thread) > 1:
                return thread
            self._holders.remove(thread)
            with self._alone:
                pass

    def __enter__(self) -> None:
        if threading.get_ident() in self._holders:
            raise _in_use()
        self._alone.acquire()
        self._closing, give_up = True, time.monotonic() + _WAIT_SECONDS
        try:
            while self._holders:
                if time.monotonic() > give_up:
                    raise _in_use()
                time.sleep(_POLL_SECONDS)
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self.number += 1
        self._closing = False
        self._alone.release()


def _in_use() -> NotelithError:
    message = "the store outgrew its memory map while a read was using it: try again"
    return NotelithError(Reason.UNAVAILABLE, message)
