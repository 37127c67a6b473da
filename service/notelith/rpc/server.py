"""A server's first process: a front itself, and the parent of the writer and the other fronts."""

import asyncio
import os
import socket
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop

from notelith.engine import access
from notelith.engine.engine import Engine
from notelith.model.errors import NotelithError, invalid
from notelith.rpc import address, local, ports
from notelith.rpc.address import DEFAULT_LISTEN, check_exposure
from notelith.rpc.children import STOP_SIGNALS, Child, start_logging
from notelith.rpc.front import READ_GRACE_SECONDS, WRITE_GRACE_SECONDS, Front
from notelith.rpc.status import log
from notelith.rpc.tls import Tls

__all__ = ["DEFAULT_LISTEN", "MAX_WORKERS", "serve"]

# With their workers, this many fronts leave most of the store's reader slots free.
MAX_WORKERS = 64
# The pauses between tries at replacing a child. When the last try fails, the server stops.
_RESTART_SECONDS = (0.5, 2.0)
_STOP_SECONDS = WRITE_GRACE_SECONDS + READ_GRACE_SECONDS


def serve(
    store: Path,
    listen: str = DEFAULT_LISTEN,
    workers: int = 1,
    on_ready: Callable[[str], None] | None = None,
    *,
    tls: Tls | None = None,
    insecure: bool = False,
) -> None:
    """Serve a store until SIGTERM or SIGINT, and then drain. Call it from the main thread.

    `workers` is the number of processes that answer on the port. `on_ready` gets the bound address
    once calls are being answered; it runs in a thread of its own, so it may call the server.
    Beyond loopback it needs `tls` and a store with tokens, unless it is `insecure`.
    """
    if not 1 <= workers <= MAX_WORKERS:
        raise invalid("workers", f"is {workers}, and must be from 1 to {MAX_WORKERS}")
    address.split(listen)
    if tls and not tls.read().certificate:
        raise invalid("tls", "needs the server's certificate and its key")
    start_logging()
    uvloop.run(_Server(store.absolute(), tls, insecure).run(listen, workers, on_ready))


class _Kept:
    """A child that is replaced when it dies."""

    def __init__(self, role: str, arguments: Sequence[object], fds: Sequence[int] = ()) -> None:
        self._role, self._arguments, self._fds = role, arguments, fds
        self._child: Child | None = None

    async def start(self) -> None:
        self._child = await Child.start(self._role, self._arguments, self._fds)

    async def keep(self) -> None:
        while self._child:
            code = await self._child.exited()
            log.warning("the %s process ended with status %d; replacing it", self._role, code)
            await self._replace()

    async def stop(self) -> None:
        if self._child:
            await self._child.stop(_STOP_SECONDS)

    async def _replace(self) -> None:
        for pause in _RESTART_SECONDS:
            try:
                return await self.start()
            except NotelithError:
                await asyncio.sleep(pause)
        return await self.start()


class _Server:
    def __init__(self, store: Path, tls: Tls | None, insecure: bool) -> None:
        self._store = store
        self._tls = tls
        self._insecure = insecure
        self._undo = AsyncExitStack()

    async def run(self, listen: str, workers: int, on_ready: Callable[[str], None] | None) -> None:
        stop = asyncio.Event()
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with self._undo:
            await _first(stop.wait(), self._serve(listen, workers, on_ready))

    async def _serve(
        self, listen: str, workers: int, on_ready: Callable[[str], None] | None
    ) -> None:
        """Start everything, and run until cancelled. What was started is undone in reverse."""
        sockets = self._undo.enter_context(local.hold(self._store))
        with ports.claim(listen) as addresses:
            engine = self._undo.enter_context(Engine(self._store))
            if not self._insecure:
                check_exposure(
                    addresses, tls=bool(self._tls), tokens=access.is_closed(engine.store)
                )
            writer = await self._start_writer(sockets.writer)
            front = Front(engine, self._store, sockets.writer)
            await front.start([*addresses, sockets.address], self._tls)
        files = [file or "" for file in self._tls or Tls()]
        arguments = [self._store, sockets.writer, *files, *addresses]
        readers = [_Kept("reader", arguments) for _ in range(workers - 1)]

        async def drain() -> None:
            await asyncio.gather(front.drain(), *(reader.stop() for reader in readers))

        self._undo.push_async_callback(drain)
        sockets.server.chmod(0o600)
        for reader in readers:
            await reader.start()
        if on_ready:
            await asyncio.to_thread(on_ready, addresses[0])
        await _first(self._keep_indexer(), *(child.keep() for child in [writer, *readers]))

    async def _keep_indexer(self) -> None:
        """A search brings the indexes up to date itself, so the server can do without this."""
        indexer = _Kept("indexer", [self._store])
        self._undo.push_async_callback(indexer.stop)
        try:
            await indexer.start()
            await indexer.keep()
        except NotelithError as error:
            log.warning("nothing indexes in the background: %s", error.message)
        await asyncio.Event().wait()

    async def _start_writer(self, path: Path) -> _Kept:
        listener = self._undo.enter_context(socket.socket(socket.AF_UNIX))
        try:
            listener.bind(os.fsencode(path))
            path.chmod(0o600)
        except OSError as error:
            raise ports.refusal(str(path), str(error.strerror)) from None
        listener.listen(socket.SOMAXCONN)
        writer = _Kept("writer", [self._store, listener.fileno()], [listener.fileno()])
        self._undo.push_async_callback(writer.stop)
        await writer.start()
        return writer


async def _first(*coroutines: Coroutine[None, None, object]) -> None:
    """Run these until one ends, cancel the others, and raise what any of them raised."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
