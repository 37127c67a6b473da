"""Telling others whether the server is ready: gRPC's health service, and systemd."""

import asyncio
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import grpc
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from notelith.core import limits
from notelith.server.shared_metrics import Unready

_POLL_SECONDS = 0.2
# They need no token, and so are counted apart from the API's streams.
_MAX_WATCHERS = limits.ALL["open_streams"]


class Health(health.aio.HealthServicer):
    """gRPC's health service. Every service is `SERVING` while no `Unready` holds."""

    def __init__(self, services: Sequence[str]) -> None:
        super().__init__()
        self._services = [health.OVERALL_HEALTH, *services]
        self._ready: bool | None = None
        self._watchers = 0

    async def Check(self, request: Any, context: Any) -> Any:
        """Report a service's current status."""
        await self.refresh()
        return await super().Check(request, context)

    async def Watch(self, request: Any, context: Any) -> Any:
        """Stream a service's status as it changes, unless too many clients are watching."""
        if self._watchers >= _MAX_WATCHERS:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "too many are watching")
        self._watchers += 1
        try:
            await self.refresh()
            return await super().Watch(request, context)
        finally:
            self._watchers -= 1

    async def follow(self) -> None:
        """Keep the watchers up to date, until cancelled."""
        while True:
            await self.refresh()
            await asyncio.sleep(_POLL_SECONDS)

    async def refresh(self) -> None:
        """Set every service's status from the server's readiness."""
        if (ready := not Unready.holding()) != self._ready:
            self._ready = ready
            status = HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
            for service in self._services:
                await self.set(service, status)


def tell_systemd(state: str) -> None:
    """Send a state to systemd as sd_notify(3) does, for a unit of `Type=notify`."""
    if (address := os.environ.get("NOTIFY_SOCKET", "")).startswith(("/", "@")):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.setblocking(False)
            manager.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
