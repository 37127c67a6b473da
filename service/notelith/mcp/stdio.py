"""The tools on standard input and output."""

import os
import signal
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from typing import Any

import anyio
import uvloop
from mcp.server.stdio import stdio_server

from notelith.engine.caller import Caller
from notelith.mcp.server import Workers, build

_CHUNK_BYTES = 1 << 16


def serve_stdio(caller: Caller, project: str) -> None:
    """Until standard input ends. Whoever started the process has the rights of `caller`."""
    # An exception could not wake a thread that waits for input, and a store needs no orderly end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with closing(Workers(caller)) as workers, _wire() as pipes:
        server = build(workers, project, lambda _context: caller)

        async def run() -> None:
            async with stdio_server(*pipes) as (requests, replies):
                await server.run(requests, replies, server.create_initialization_options())

        try:
            uvloop.run(run())
        except* (BrokenPipeError, ConnectionResetError):
            # The client left without waiting for its answer.
            pass


class _Pipe:
    """As much of a file as the SDK uses. Its own passes each read and write to a thread, which
    costs more than most tools do.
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
    """Input and output, or nothing if one is a file or a terminal, which the SDK handles."""
    modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    if not all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes):
        yield []
        return
    own = [os.dup(0), os.dup(1)]
    # Whatever else a library prints must miss the client.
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
