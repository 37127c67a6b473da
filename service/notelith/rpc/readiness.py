"""Telling others whether the server is ready: gRPC's health service, and systemd."""

import asyncio
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from notelith.rpc.board import Unready

_POLL_SECONDS = 0.2


class Health(health.aio.HealthServicer):
    """Every service is `SERVING` while no `Unready` holds."""

    def __init__(self, services: Sequence[str]) -> None:
        super().__init__()
        self._services = [health.OVERALL_HEALTH, *services]
        self._ready: bool | None = None

    async def Check(self, request: Any, context: Any) -> Any:
        await self.refresh()
        return await super().Check(request, context)

    async def Watch(self, request: Any, context: Any) -> Any:
        await self.refresh()
        return await super().Watch(request, context)

    async def follow(self) -> None:
        """Keep the watchers up to date, until cancelled."""
        while True:
            await self.refresh()
            await asyncio.sleep(_POLL_SECONDS)

    async def refresh(self) -> None:
        if (ready := not Unready.holding()) != self._ready:
            self._ready = ready
            status = HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
            for service in self._services:
                await self.set(service, status)


def tell_systemd(state: str) -> None:
    """As sd_notify(3) does, for a unit of `Type=notify`."""
    if (address := os.environ.get("NOTIFY_SOCKET", "")).startswith(("/", "@")):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.setblocking(False)
            manager.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
