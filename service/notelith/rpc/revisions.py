"""Waking the streams that wait for the next revision."""

import asyncio
from collections.abc import Callable

# A commit through this front wakes its streams at once. This bounds the delay for any other.
_POLL_SECONDS = 0.02
_IDLE_SECONDS = 1.0


class Revisions:
    """One timer serves every waiter, and runs only while there is one."""

    def __init__(self, current: Callable[[], int]) -> None:
        self.current = current
        self._waiters: dict[asyncio.Future[None], tuple[int, float]] = {}
        self._polling = False
        self._loop = asyncio.get_running_loop()

    async def wait(self, seen: int) -> None:
        """Return when the revision is no longer `seen`, or after a second."""
        if self.current() != seen:
            return await asyncio.sleep(0)
        woken: asyncio.Future[None] = self._loop.create_future()
        self._waiters[woken] = seen, self._loop.time() + _IDLE_SECONDS
        if not self._polling:
            self._poll()
        try:
            return await woken
        finally:
            del self._waiters[woken]

    def look(self, wake_all: bool = False) -> None:
        if not self._waiters:
            return
        revision, now = self.current(), self._loop.time()
        for woken, (seen, until) in self._waiters.items():
            if not woken.done() and (wake_all or revision != seen or now >= until):
                woken.set_result(None)

    def _poll(self) -> None:
        self._polling = bool(self._waiters)
        if self._polling:
            self._loop.call_later(_POLL_SECONDS, self._poll)
            self.look()
