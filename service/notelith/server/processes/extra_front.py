"""An additional front on the server's port. The OS shares the connections among the fronts."""

import asyncio
import sys
from pathlib import Path

import uvloop

from notelith.dispatch import Engine
from notelith.rpc.tls import Tls
from notelith.server.children import Parent
from notelith.server.front.grpc_server import Front
from notelith.server.front.writer_client import Writes


async def _serve(parent: Parent) -> None:
    number, seconds, store, writer, has_log, certificate, key, authority, *addresses = sys.argv[1:]
    tls = Tls(*(Path(file) if file else None for file in (certificate, key, authority)))
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    with Engine(Path(store)) as engine:
        writes = Writes(Path(writer), has_log=has_log == "True")
        front = Front(engine, Path(store), writes, int(number), float(seconds))
        await front.start(addresses, tls if certificate else None)
        parent.ready(on_stop=lambda: loop.call_soon_threadsafe(stop.set))
        await stop.wait()
        await front.drain()


if __name__ == "__main__":
    Parent().run(lambda parent: uvloop.run(_serve(parent)))
