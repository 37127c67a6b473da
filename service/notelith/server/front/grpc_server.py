"""A process's gRPC server: the API, health and reflection, and how it drains."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from notelith.core.errors import NotelithError
from notelith.dispatch import Engine
from notelith.rpc import descriptors, ports
from notelith.rpc.tls import Tls
from notelith.server.front import admission, interceptor
from notelith.server.front.admission import Admission
from notelith.server.front.authentication import Gate
from notelith.server.front.handlers import Handlers
from notelith.server.front.readiness import Health
from notelith.server.front.worker_pool import Pool
from notelith.server.front.writer_client import Writes

# How long a drain waits for writes, and after them for reads and for clients that do not listen.
WRITE_GRACE_SECONDS = 30.0
READ_GRACE_SECONDS = 2.0

# The two versions have the same messages, and clients ask for either.
_REFLECTION = ("grpc.reflection.v1.ServerReflection", reflection.SERVICE_NAME)


class Front:
    """The gRPC server of one process, with its workers and its connection to the writer."""

    def __init__(
        self,
        engine: Engine,
        store: Path,
        writes: Writes,
        number: int,
        call_seconds: float,
        *,
        shared: bool = True,
    ) -> None:
        """`shared` is whether other fronts listen on the same port."""
        self._gate = Gate(engine.store)
        self._writes = writes
        self._pool = Pool(store)
        self._handlers = Handlers(engine, self._writes, self._pool, Admission(number), call_seconds)
        self._health = Health([service.full_name for service in descriptors.services()])
        self._server = grpc.aio.server(
            options=[
                *admission.OPTIONS,
                ("grpc.so_reuseport", int(shared)),
                # A long Watch is quiet, and its client may ping to learn that we are still here.
                ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
            ]
        )

    async def start(self, addresses: Sequence[str], tls: Tls | None) -> None:
        """Register the services and listen. `tls` is for every address but the private socket."""
        names = []
        for service in descriptors.services():
            names.append(service.full_name)
            self._add(service.full_name, self._handlers.of(service))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self._add_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME])
        for address in addresses:
            try:
                if tls and not address.startswith("unix:"):
                    self._server.add_secure_port(address, _credentials(tls))
                else:
                    self._server.add_insecure_port(address)
            except RuntimeError:
                raise ports.refusal(address, "it cannot be bound") from None
        await self._server.start()
        self._following = asyncio.create_task(self._health.follow())

    async def drain(self) -> None:
        """Shut down gracefully: take no new calls, and let writes and then reads finish."""
        self._following.cancel()
        await self._health.enter_graceful_shutdown()
        self._handlers.drain()
        stopping = asyncio.create_task(self._server.stop(WRITE_GRACE_SECONDS))
        while not stopping.done() and self._writes.busy:
            await asyncio.wait([stopping], timeout=0.05)
        await self._server.stop(READ_GRACE_SECONDS)
        await stopping
        await self._pool.close()
        self._writes.close()

    def _add(self, service: str, handlers: "dict[str, grpc.RpcMethodHandler[Any, Any]]") -> None:
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service, handlers)]
        )

    def _add_reflection(self, services: list[str]) -> None:
        describe: Any = reflection.aio.ReflectionServicer(services).ServerReflectionInfo

        async def answer(requests: Any, context: Any) -> None:
            try:
                self._gate.authenticate(context)
            except NotelithError as refusal:
                await interceptor.refuse(context, refusal)
            async for reply in describe(requests, context):
                await context.write(reply)

        handler: grpc.RpcMethodHandler[Any, Any] = grpc.stream_stream_rpc_method_handler(
            answer,
            reflection_pb2.ServerReflectionRequest.FromString,
            reflection_pb2.ServerReflectionResponse.SerializeToString,
        )
        for name in _REFLECTION:
            self._add(name, {"ServerReflectionInfo": handler})


def _credentials(tls: Tls) -> grpc.ServerCredentials:
    certificate, key, authority = tls.read()
    pairs = [(key, certificate)] if key and certificate else []
    return grpc.ssl_server_credentials(pairs, authority, require_client_auth=bool(authority))
