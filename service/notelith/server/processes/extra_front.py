"""An additional front on the server's port. The OS shares the connections among the fronts."""

import asyncio
import json
import socket
import sys
from pathlib import Path
from typing import NamedTuple

import uvloop

from notelith.dispatch import Engine
from notelith.rpc.tls import Tls
from notelith.server.children import Parent
from notelith.server.front.listeners import Front
from notelith.server.front.writer_client import Writes
from notelith.server.http.origins import Allowed


class Settings(NamedTuple):
    """What the first front tells the others, as JSON."""

    store: str
    writer: str
    has_log: bool
    call_seconds: float
    addresses: list[str]
    # The files of a `Tls`, or none.
    tls: list[str | None]
    # The inherited HTTP sockets, and the names that their requests may give.
    http_fds: list[int]
    hosts: list[str]
    origins: list[str]


async def _serve(parent: Parent) -> None:
    number, settings = int(sys.argv[1]), Settings(*json.loads(sys.argv[2]))
    tls = Tls(*(Path(file) if file else None for file in settings.tls)) if settings.tls else None
    store, loop, stop = Path(settings.store), asyncio.get_running_loop(), asyncio.Event()
    with Engine(store) as engine:
        writes = Writes(Path(settings.writer), has_log=settings.has_log)
        front = Front(engine, store, writes, number, settings.call_seconds)
        await front.start(settings.addresses, tls)
        if sockets := [socket.socket(fileno=fd) for fd in settings.http_fds]:
            front.start_http(sockets, Allowed(settings.hosts, settings.origins), tls)
        parent.ready(on_stop=lambda: loop.call_soon_threadsafe(stop.set))
        await stop.wait()
        await front.drain()


if __name__ == "__main__":
    Parent().run(lambda parent: uvloop.run(_serve(parent)))
