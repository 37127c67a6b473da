"""Holding a call back until the store is as new as its caller asks."""

import asyncio
from collections.abc import Callable

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.rpc.address import NEWEST, unreached, wanted_revision
from notelith.server import ipc
from notelith.server.front.writer_client import Writes

# A commit through this front wakes its streams at once. This bounds the delay for any other.
_POLL_SECONDS = 0.02
_IDLE_SECONDS = 1.0


class Consistency:
    """Delays a call until the store has the revision that its consistency header asks for.

    On a node of a cluster, the writer is what follows the log.
    """

    def __init__(self, revision: Callable[[], int], writes: Writes, *, is_node: bool) -> None:
        self._revision = revision
        self._writes = writes if writes.has_log else None
        self._lacks_log = is_node and not writes.has_log
        self._reached = 0
        # The catch-up that is under way, and the one that later callers will share.
        self._looking: asyncio.Task[NotelithError | None] | None = None
        self._next: asyncio.Task[NotelithError | None] | None = None

    async def reach(self, asked: str, *, try_newest: bool) -> NotelithError | None:
        """Wait for the revision that a header's value asks for, and return the error if that fails.

        It is returned and not raised, because only an authorised caller may be told.
        """
        try:
            wanted = wanted_revision(asked)
        except NotelithError as refusal:
            return refusal
        if wanted is NEWEST and self._lacks_log:
            message = "this node of a cluster was started without --log, and may be behind"
            return NotelithError(Reason.UNAVAILABLE, message)
        failure = None
        if self._writes and (try_newest or wanted is NEWEST or not self._has(wanted)):
            failure = await self._follow(self._writes)
        if wanted is NEWEST:
            return failure
        if self._has(wanted):
            return None
        return failure or unreached(wanted, self._reached)

    def _has(self, revision: int) -> bool:
        if revision > self._reached:
            self._reached = self._revision()
        return revision <= self._reached

    async def _follow(self, writes: Writes) -> NotelithError | None:
        """Have the writer catch up with the log. Concurrent callers share one request.

        A request that has begun may miss a commit that the caller knows of, so it waits for the
        next.
        """

        async def look() -> NotelithError | None:
            if self._looking:
                await asyncio.wait([self._looking])
            self._looking, self._next = self._next, None
            try:
                outcome = await writes.call(ipc.FOLLOW, b"", Call())
            except NotelithError as refusal:
                return refusal
            return outcome if isinstance(outcome, NotelithError) else None

        if self._next is None:
            self._next = asyncio.create_task(look())
        return await asyncio.shield(self._next)


class Revisions:
    """Lets streams wait for a new revision. One timer polls for all, while any is waiting."""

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
        """Wake the waiters whose revision has changed or whose time is up, or else all."""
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
