"""A front's connections to the writer process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from notelith.core import limits
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.server.ipc import Channel, Outcome

MAX_WAITING_WRITES = 4_096
MAX_WAITING_BYTES = 4 * limits.ALL["message_bytes"]
MAX_IMPORTS = 32

_LOST = "the writer stopped: the write may have committed, so retry it with the same request id"


class Writes:
    """A front's client of the writer process.

    The parent keeps the writer's socket open, so a write waits while a writer is replaced.
    """

    def __init__(self, path: Path, *, has_log: bool) -> None:
        self._path = path
        # Whether the writer follows a cluster's log.
        self.has_log = has_log
        self._shared: Channel | None = None
        self._connecting = asyncio.Lock()
        self._imports = 0

    @property
    def busy(self) -> bool:
        """Whether any write or import is in progress."""
        return bool(self._imports or (self._shared and self._shared.pending_calls))

    async def call(self, method: str, request: bytes, call: Call) -> Outcome:
        """Send a write and wait for its outcome. Raises OVERLOADED if too many are waiting."""
        link = self._shared
        if link is None or link.closed.done():
            link = await self._reconnect()
        if link.pending_calls >= MAX_WAITING_WRITES or link.pending_bytes >= MAX_WAITING_BYTES:
            raise NotelithError(Reason.OVERLOADED, "too many writes are waiting: try again later")
        outcome, number = link.send(method, request, call), link.last_number
        try:
            return await outcome
        except asyncio.CancelledError:
            link.cancel(number)
            raise

    @asynccontextmanager
    async def importing(self) -> AsyncIterator[Channel]:
        """A link for one import, so that no other write waits behind its bytes."""
        if self._imports >= MAX_IMPORTS:
            raise NotelithError(Reason.OVERLOADED, "too many imports are running: try again later")
        self._imports += 1
        try:
            link = await self._connect()
            try:
                yield link
            finally:
                link.close()
        finally:
            self._imports -= 1

    def close(self) -> None:
        """Close the connection that ordinary writes share."""
        if self._shared:
            self._shared.close()

    async def _reconnect(self) -> Channel:
        async with self._connecting:
            if self._shared is None or self._shared.closed.done():
                self._shared = await self._connect()
            return self._shared

    async def _connect(self) -> Channel:
        link = Channel(_LOST)
        try:
            await asyncio.get_running_loop().create_unix_connection(lambda: link, str(self._path))
        except OSError as error:
            message = f"cannot reach the writer at {self._path}: {error.strerror}"
            raise NotelithError(Reason.UNAVAILABLE, message) from None
        return link
