"""The MCP transport over standard input and output."""

import asyncio
import os
import signal
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self

import anyio
import uvloop
from mcp.server.stdio import stdio_server
from mcp.types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse

from notelith.engine.caller import Caller
from notelith.mcp.server import Workers, build

_CHUNK_BYTES = 1 << 16


def serve_stdio(caller: Caller, project: str) -> None:
    """Serve MCP until standard input ends. The client has the rights of `caller`."""
    # An exception could not wake a thread that waits for input, and a store needs no orderly end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with closing(Workers(caller)) as workers, _wire() as pipes:
        server = build(workers, project, lambda _context: caller)

        async def run() -> None:
            async with stdio_server(*pipes) as (requests, replies):
                unanswered = _Unanswered()
                requests, replies = _Requests(requests, unanswered), _Replies(replies, unanswered)
                await server.run(requests, replies, server.create_initialization_options())

        try:
            uvloop.run(run())
        except* (BrokenPipeError, ConnectionResetError):
            # The client left without waiting for its answer.
            pass


class _Unanswered:
    """The ids of the requests that have been read, and neither answered nor cancelled."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._none = asyncio.Event()
        self._none.set()

    def note(self, message: object, *, is_ours: bool) -> None:
        match message:
            case JSONRPCRequest(id=id) if not is_ours:
                self._ids.add(str(id))
            case JSONRPCResponse(id=id) | JSONRPCError(id=id) if is_ours:
                self._ids.discard(str(id))
            case JSONRPCNotification(method="notifications/cancelled", params={"requestId": id}):
                self._ids.discard(str(id))
        (self._none.clear if self._ids else self._none.set)()

    async def wait(self) -> None:
        await self._none.wait()


class _Stream:
    """Wraps one of the SDK's streams, to track which requests are unanswered."""

    def __init__(self, inner: Any, unanswered: _Unanswered) -> None:
        self._inner = inner
        self._unanswered = unanswered

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class _Requests(_Stream):
    """Delays end of input until every request is answered, or the SDK would cancel them."""

    async def receive(self) -> Any:
        try:
            item = await self._inner.receive()
        except anyio.EndOfStream:
            await self._unanswered.wait()
            raise
        self._unanswered.note(getattr(item, "message", None), is_ours=False)
        return item

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None


class _Replies(_Stream):
    async def send(self, item: Any, /) -> None:
        try:
            await self._inner.send(item)
        finally:
            self._unanswered.note(item.message, is_ours=True)


class _Pipe:
    """A non-blocking pipe with the file methods that the SDK uses.

    The SDK's own wrapper passes each read and write to a thread, which costs more than most tools
    do.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def __aiter__(self) -> AsyncIterator[str]:
        unfinished = bytearray()
        while chunk := await self._read():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                yield (unfinished + end).decode(errors="replace")
                unfinished.clear()
            unfinished += rest
        if unfinished:
            yield unfinished.decode(errors="replace")

    async def _read(self) -> bytes:
        while True:
            await anyio.wait_readable(self._descriptor)
            try:
                return os.read(self._descriptor, _CHUNK_BYTES)
            except BlockingIOError:
                continue

    async def write(self, text: str) -> None:
        unsent = memoryview(text.encode())
        while unsent:
            try:
                unsent = unsent[os.write(self._descriptor, unsent) :]
            except BlockingIOError:
                await anyio.wait_writable(self._descriptor)

    async def flush(self) -> None:
        """Nothing is buffered."""


@contextmanager
def _wire() -> Iterator[list[Any]]:
    """Yield stdin and stdout as pipes, or none for a file or terminal, which the SDK handles."""
    modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    if not all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes):
        yield []
        return
    own = [os.dup(0), os.dup(1)]
    # Redirect stdout to stderr, so that stray prints cannot corrupt the protocol.
    os.dup2(2, 1)
    try:
        for descriptor in own:
            os.set_blocking(descriptor, False)
        yield [_Pipe(descriptor) for descriptor in own]
    finally:
        os.dup2(own[1], 1)
        for descriptor in own:
            os.set_blocking(descriptor, True)
            os.close(descriptor)
