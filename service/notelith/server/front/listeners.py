"""A process's listeners: the API by gRPC and by HTTP, health, reflection, and how they drain."""

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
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
from notelith.server.http.origins import Allowed

if TYPE_CHECKING:
    from notelith.server.http.listener import Listener

# How long a drain waits for writes, and after them for reads and for clients that do not listen.
WRITE_GRACE_SECONDS = 30.0
READ_GRACE_SECONDS = 2.0

# The two versions have the same messages, and clients ask for either.
_REFLECTION = ("grpc.reflection.v1.ServerReflection", reflection.SERVICE_NAME)


class Front:
    """The servers of one process, with its workers and its connection to the writer."""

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
        self._http: Listener | None = None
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
            answers = self._handlers.of(service, interceptor.GRPC)
            handlers = {rpc.name: _grpc_handler(rpc, answers[rpc.name]) for rpc in service.methods}
            self._add(service.full_name, handlers)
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

    def start_http(self, sockets: list[socket.socket], allowed: Allowed, tls: Tls | None) -> None:
        """Answer HTTP on these listening sockets too, which other fronts may share."""
        from notelith.server.http.listener import Listener

        answers: dict[str, interceptor.Answer] = {}
        for service in descriptors.services():
            answers |= self._handlers.of(service, interceptor.CONNECT)
        self._http = Listener(answers, sockets, allowed, tls)

    async def drain(self) -> None:
        """Shut down gracefully: take no new calls, and let writes and then reads finish."""
        self._following.cancel()
        await self._health.enter_graceful_shutdown()
        self._handlers.drain()
        stopping = asyncio.create_task(self._stop(WRITE_GRACE_SECONDS))
        while not stopping.done() and self._writes.busy:
            await asyncio.wait([stopping], timeout=0.05)
        await self._stop(READ_GRACE_SECONDS)
        await stopping
        await self._pool.close()
        self._writes.close()
        self._handlers.close()

    async def _stop(self, grace: float) -> None:
        http = [self._http.stop(grace)] if self._http else []
        await asyncio.gather(self._server.stop(grace), *http)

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
                await interceptor.abort(context, refusal)
            async for reply in describe(requests, context):
                await context.write(reply)

        handler: grpc.RpcMethodHandler[Any, Any] = grpc.stream_stream_rpc_method_handler(
            answer,
            reflection_pb2.ServerReflectionRequest.FromString,
            reflection_pb2.ServerReflectionResponse.SerializeToString,
        )
        for name in _REFLECTION:
            self._add(name, {"ServerReflectionInfo": handler})


def _grpc_handler(
    method: MethodDescriptor, answer: interceptor.Answer
) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """Declare every request to gRPC as a stream, which is the same on the wire.

    So it reads none until the handler asks, and a call that is refused for its token or for
    overload costs no memory.
    """
    kind: Any = grpc.stream_unary_rpc_method_handler
    if method.server_streaming:
        kind = grpc.stream_stream_rpc_method_handler
    made: grpc.RpcMethodHandler[bytes, bytes] = kind(answer)
    return made


def _credentials(tls: Tls) -> grpc.ServerCredentials:
    certificate, key, authority = tls.read()
    pairs = [(key, certificate)] if key and certificate else []
    return grpc.ssl_server_credentials(pairs, authority, require_client_auth=bool(authority))
