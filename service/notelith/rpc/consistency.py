"""Holding a call back until the store is as new as its caller asks."""

import asyncio
from collections.abc import Callable

from notelith.model.calls import Call
from notelith.model.errors import NotelithError, Reason
from notelith.rpc import frames
from notelith.rpc.address import CONSISTENCY_HEADER, NEWEST, wanted_revision
from notelith.rpc.gate import Context
from notelith.rpc.writes import Writes


class Consistency:
    """`writes` is given on a node of a cluster, whose writer is what follows the log."""

    def __init__(self, revision: Callable[[], int], writes: Writes | None) -> None:
        self._revision = revision
        self._writes = writes
        self._reached = 0
        # The look at the log that is under way, and the one that later callers will share.
        self._looking: asyncio.Task[NotelithError | None] | None = None
        self._next: asyncio.Task[NotelithError | None] | None = None

    async def reach(self, context: Context, *, try_newest: bool) -> NotelithError | None:
        """Returns the refusal, which only a caller who is admitted may be told."""
        wanted: int | None = 0
        for key, value in context.invocation_metadata() or ():
            if key == CONSISTENCY_HEADER:
                try:
                    wanted = wanted_revision(str(value))
                except NotelithError as refusal:
                    return refusal
        failure = None
        if self._writes and (try_newest or wanted is NEWEST or not self._has(wanted)):
            failure = await self._follow(self._writes)
        if wanted is NEWEST:
            return failure
        if self._has(wanted):
            return None
        message = (
            f"the caller has seen revision {wanted}, and the latest is {self._reached}: "
            "this is another store, or it was restored from a backup"
        )
        return failure or NotelithError(
            Reason.REVISION_OUT_OF_RANGE, message, revision=self._reached
        )

    def _has(self, revision: int) -> bool:
        if revision > self._reached:
            self._reached = self._revision()
        return revision <= self._reached

    async def _follow(self, writes: Writes) -> NotelithError | None:
        """A look that has begun may miss what the caller knows of, so it waits for the next."""

        async def look() -> NotelithError | None:
            if self._looking:
                await asyncio.wait([self._looking])
            self._looking, self._next = self._next, None
            try:
                outcome = await writes.call(frames.FOLLOW, b"", Call())
            except NotelithError as refusal:
                return refusal
            return outcome if isinstance(outcome, NotelithError) else None

        if self._next is None:
            self._next = asyncio.create_task(look())
        return await asyncio.shield(self._next)
