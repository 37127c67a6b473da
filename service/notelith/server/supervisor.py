"""A server's first process: a front itself, and the parent of the writer and the other fronts."""

import asyncio
import json
import os
import socket
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import uvloop

from notelith.core.errors import NotelithError, invalid
from notelith.dispatch import Engine
from notelith.engine import access
from notelith.rpc import address, ports, server_lock
from notelith.rpc.address import (
    DEFAULT_CALL_SECONDS,
    DEFAULT_LISTEN,
    DEFAULT_OFFLINE_SECONDS,
    check_exposure,
)
from notelith.rpc.tls import Tls
from notelith.server import logs, offline_limit, shared_metrics
from notelith.server.children import STOP_SIGNALS, Child
from notelith.server.front import admission
from notelith.server.front.listeners import READ_GRACE_SECONDS, WRITE_GRACE_SECONDS, Front
from notelith.server.front.readiness import tell_systemd
from notelith.server.front.writer_client import Writes
from notelith.server.http.origins import Allowed
from notelith.server.logs import log
from notelith.server.processes.extra_front import Settings
from notelith.server.processes.writer import LOG_VARIABLE
from notelith.server.shared_metrics import Gauge, Unready

__all__ = ["DEFAULT_LISTEN", "MAX_WORKERS", "Bound", "serve"]

# With their workers, this many fronts leave most of the store's reader slots free.
MAX_WORKERS = shared_metrics.MAX_FRONTS
# The pauses between tries at replacing a child. When the last try fails, the server stops.
_RESTART_SECONDS = (0.5, 2.0)
# The indexer is tried for ever, after pauses that double up to this.
_LONGEST_PAUSE_SECONDS = 60.0
_STOP_SECONDS = WRITE_GRACE_SECONDS + READ_GRACE_SECONDS
# A node that is catching up says so this often, and asks systemd for the longer time.
_PROGRESS_SECONDS = 10.0
_EXTENSION = "EXTEND_TIMEOUT_USEC=900000000"


class Bound(NamedTuple):
    """Where a server listens, with the ports that the system picked."""

    address: str
    url: str | None
    metrics: str | None


def serve(
    store: Path,
    listen: str | None = DEFAULT_LISTEN,
    workers: int = 1,
    on_ready: Callable[[Bound], None] | None = None,
    *,
    tls: Tls | None = None,
    insecure: bool = False,
    metrics: str | None = None,
    call_seconds: float = DEFAULT_CALL_SECONDS,
    prepare: Callable[[], None] | None = None,
    http: str | None = None,
    allowed: Allowed | None = None,
    log_url: str | None = None,
    only_sources: Sequence[str] = (),
    offline_seconds: float = DEFAULT_OFFLINE_SECONDS,
) -> None:
    """Serve a store until SIGTERM or SIGINT, and then drain. Call it from the main thread.

    It speaks gRPC at `listen`, or with None only on its private socket, and HTTP at `http`, to the
    hosts and origins that are its own or `allowed`. Beyond loopback it needs `tls` and a store
    with tokens, unless it is `insecure`. `workers` is the number of processes that answer.

    `prepare` runs once calls are being answered, and `on_ready` after it, when the server has
    become ready. Each runs in a thread of its own, so it may call the server.

    With `log_url` the store is a node of that cluster, and catches up before it listens. It
    refuses tokens once it has not caught up for `offline_seconds`.
    """
    if not 1 <= workers <= MAX_WORKERS:
        raise invalid("workers", f"is {workers}, and must be from 1 to {MAX_WORKERS}")
    for given in (listen, http, metrics):
        if given is not None:
            address.split(given)
    places = {"listen": listen, "http": http, "metrics": metrics}
    for (one, place), (other, same) in combinations(places.items(), 2):
        if place and place == same and address.split(place)[1]:
            raise ports.refusal(place, f"`{one}` and `{other}` each need a port of their own")
    if tls and not tls.read().certificate:
        raise invalid("tls", "needs the server's certificate and its key")
    if only_sources and not log_url:
        raise invalid("only_source", "is for a node of a cluster: give --log")
    if offline_seconds < offline_limit.SHORTEST_SECONDS:
        raise invalid(
            "max_offline_time", f"must be at least {offline_limit.SHORTEST_SECONDS:g} seconds"
        )
    logs.start("front")
    admission.allow_enough_files()
    server = _Server(
        store.absolute(),
        tls,
        insecure,
        metrics,
        call_seconds,
        prepare,
        log_url,
        offline_seconds,
        only_sources,
        http,
        allowed or Allowed(),
    )
    with shared_metrics.create():
        Unready.STARTING.set(True)
        Gauge.START_TIME.set(time.time())
        Gauge.RESTARTS.set(0)
        if log_url:
            offline_limit.start(store, offline_seconds)
        uvloop.run(server.run(listen, workers, on_ready))
    log.info("stopped")


class _Kept:
    """A child process that is restarted when it dies. While it is down, `needed` is set."""

    def __init__(
        self,
        role: str,
        arguments: Sequence[object],
        fds: Sequence[int] = (),
        needed: Unready | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._role, self._needed = role, needed
        self._start = partial(Child.start, role, arguments, fds, variables)
        self._child: Child | None = None

    async def start(self) -> None:
        self._child = await self._start()
        if self._needed:
            self._needed.set(False)

    async def keep(self) -> None:
        while self._child:
            code = await self._child.exited()
            if self._needed:
                self._needed.set(True)
            log.warning("the %s process ended; replacing it", self._role, extra={"status": code})
            Gauge.RESTARTS.set((Gauge.RESTARTS.get() or 0) + 1)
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


@dataclass
class _Server:
    _store: Path
    _tls: Tls | None
    _insecure: bool
    _metrics: str | None
    _call_seconds: float
    _prepare: Callable[[], None] | None
    _log_url: str | None
    _offline_seconds: float
    _only_sources: Sequence[str]
    _http: str | None
    _allowed: Allowed
    _undo: AsyncExitStack = field(default_factory=AsyncExitStack)

    async def run(
        self, listen: str | None, workers: int, on_ready: Callable[[Bound], None] | None
    ) -> None:
        stop = asyncio.Event()
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with self._undo:
            await _first(stop.wait(), self._serve(listen, workers, on_ready))

    async def _serve(
        self, listen: str | None, workers: int, on_ready: Callable[[Bound], None] | None
    ) -> None:
        """Start everything, and run until cancelled. What was started is undone in reverse."""
        sockets = self._undo.enter_context(server_lock.hold(self._store))
        web = self._undo.enter_context(ports.claim(self._http)) if self._http else None
        with ports.claim(listen) if listen else nullcontext() as port:
            addresses = port.addresses if port else []
            if self._log_url:
                await self._become_node(self._log_url)
            engine = self._undo.enter_context(Engine(self._store))
            if (is_node := engine.store.held_sources is not None) and not self._log_url:
                log.warning("this is a node of a cluster, and without --log it follows no change")
                offline_limit.start(self._store, self._offline_seconds)
            if not self._insecure:
                exposed = [*addresses, *(web.addresses if web else ())]
                check_exposure(exposed, tls=bool(self._tls), tokens=access.is_closed(engine.store))
            monitors, metrics = await self._start_monitor(workers)
            writer = await self._start_writer(sockets.writer)
            writes = Writes(sockets.writer, has_log=bool(self._log_url))
            shared = workers > 1
            front = Front(engine, self._store, writes, 0, self._call_seconds, shared=shared)
            if port:
                port.hand_over(shared=shared)
            await front.start([*addresses, sockets.address], self._tls)
        readers: list[_Kept] = []

        async def drain() -> None:
            Unready.STOPPING.set(True)
            tell_systemd("STOPPING=1")
            log.info("draining")
            await asyncio.gather(front.drain(), *(reader.stop() for reader in readers))

        self._undo.push_async_callback(drain)
        sockets.server.chmod(0o600)
        listeners, allowed = web.listen() if web else [], self._allowed.listening_on(self._http)
        if listeners:
            front.start_http(listeners, allowed, self._tls)
        settings = Settings(
            str(self._store),
            str(sockets.writer),
            writes.has_log,
            self._call_seconds,
            addresses,
            [str(file) if file else None for file in self._tls or ()],
            [listener.fileno() for listener in listeners],
            [*allowed.hosts],
            [*allowed.origins],
        )
        for number in range(1, workers):
            readers.append(_Kept("extra_front", [number, json.dumps(settings)], settings.http_fds))
            await readers[-1].start()
        if self._prepare:
            await asyncio.to_thread(self._prepare)
        if is_node:
            offline_limit.update_readiness(engine.store)
        Unready.STARTING.set(False)
        url = address.url(web.addresses[0], tls=bool(self._tls)) if web else None
        bound = Bound([*addresses, sockets.address][0], url, metrics)
        if on_ready:
            await asyncio.to_thread(on_ready, bound)
        tell_systemd("READY=1")
        about = {name: place for name, place in bound._asdict().items() if place}
        log.info("serving", extra=about | {"store": self._store, "revision": engine.revision()})
        children = [writer, *readers, *monitors]
        reports = [offline_limit.report(engine.store)] if is_node else []
        await _first(self._keep_indexer(), *(child.keep() for child in children), *reports)

    async def _become_node(self, url: str) -> None:
        from notelith.cluster.membership import become_node

        stopped, told = threading.Event(), time.monotonic()

        def progress(revision: int) -> None:
            nonlocal told
            if stopped.is_set():
                raise InterruptedError
            if time.monotonic() - told > _PROGRESS_SECONDS:
                told = time.monotonic()
                log.info("catching up", extra={"revision": revision})
                tell_systemd(_EXTENSION)

        catching_up = asyncio.create_task(
            asyncio.to_thread(become_node, self._store, url, self._only_sources, progress)
        )
        try:
            await asyncio.shield(catching_up)
        except asyncio.CancelledError:
            # The store stays held until the thread has left it.
            stopped.set()
            with suppress(InterruptedError):
                await catching_up
            raise

    async def _start_monitor(self, fronts: int) -> tuple[list[_Kept], str | None]:
        """Start the metrics process, if asked for. It stops last, so it can report the drain."""
        if self._metrics is None:
            return [], None
        port = self._undo.enter_context(ports.claim(self._metrics))
        # A connection waits in the backlog until the monitor, or its replacement, takes it.
        listeners = port.listen()
        fds = [listener.fileno() for listener in listeners]
        monitor = _Kept("monitor", [self._store, fronts, *fds], fds)
        self._undo.push_async_callback(monitor.stop)
        await monitor.start()
        return [monitor], port.addresses[0]

    async def _keep_indexer(self) -> None:
        """Run the indexer, and restart it for ever without failing the server.

        A search brings the indexes up to date itself, so the server can do without this.
        """
        indexer = _Kept("indexer", [self._store])
        self._undo.push_async_callback(indexer.stop)
        pause = _RESTART_SECONDS[0]
        while True:
            try:
                await indexer.start()
                pause = _RESTART_SECONDS[0]
                await indexer.keep()
            except NotelithError as error:
                log.warning("the indexer will be started again: %s", error.message)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _start_writer(self, path: Path) -> _Kept:
        listener = self._undo.enter_context(socket.socket(socket.AF_UNIX))
        try:
            listener.bind(os.fsencode(path))
            path.chmod(0o600)
        except OSError as error:
            raise ports.refusal(str(path), str(error.strerror)) from None
        listener.listen(socket.SOMAXCONN)
        fd = listener.fileno()
        variables = {LOG_VARIABLE: self._log_url or ""}
        writer = _Kept("writer", [self._store, fd], [fd], Unready.NO_WRITER, variables)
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
