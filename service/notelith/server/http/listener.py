"""An HTTP server on the running event loop, which its owner starts and stops."""

import asyncio
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import uvicorn

from notelith.rpc import http_server
from notelith.rpc.tls import Tls
from notelith.server.http.app import App
from notelith.server.http.connect import Answer
from notelith.server.http.origins import Allowed


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave the signals to the owner, who has more to stop than this."""
        yield


class Listener:
    """Answers on sockets that are already listening, from the moment that it is made."""

    def __init__(
        self,
        answers: Mapping[str, Answer],
        sockets: list[socket.socket],
        allowed: Allowed,
        tls: Tls | None,
    ) -> None:
        self._server = _Server(http_server.config(App(answers, allowed), tls))
        self._serving = asyncio.create_task(self._server.serve(sockets))

    async def stop(self, grace: float) -> None:
        """Take no more requests, and drop the connections still open after `grace` seconds."""
        self._server.should_exit = True
        await asyncio.wait([self._serving], timeout=grace)
        for connection in [*self._server.server_state.connections]:
            connection.transport.abort()
        await self._serving
