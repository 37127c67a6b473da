"""An HTTP listener that passes each call on to a gRPC server, for `explore` beside one."""

import asyncio
import signal
from collections.abc import Callable
from functools import partial

import grpc
import uvloop
from google.protobuf.descriptor import MethodDescriptor

from notelith.rpc import address, descriptors, ports
from notelith.rpc.client import RemoteCaller
from notelith.server.http.connect import Answer, Exchange
from notelith.server.http.listener import Listener
from notelith.server.http.origins import Allowed

_PASSED_ON = (
    address.ACTOR_HEADER,
    address.CONSISTENCY_HEADER,
    address.REQUEST_ID_HEADER,
    *address.TRACE_HEADERS,
)
_GRACE_SECONDS = 0.5


def serve(server: RemoteCaller, listen: str, on_ready: Callable[[str], None]) -> None:
    """Listen on loopback until SIGTERM or SIGINT. Calls get their own rights, never `server`'s."""
    with ports.claim(listen) as port:

        async def run() -> None:
            stop = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            async with server.open_channel(grpc.aio) as channel:
                answers: dict[str, Answer] = {
                    method.name: partial(_pass_on, server, channel, method)
                    for service in descriptors.services()
                    for method in service.methods
                }
                listener = Listener(answers, port.listen(), Allowed().listening_on(listen), None)
                await asyncio.to_thread(on_ready, address.url(port.addresses[0], tls=False))
                await stop.wait()
                await listener.stop(_GRACE_SECONDS)

        uvloop.run(run())


async def _pass_on(
    server: RemoteCaller,
    channel: grpc.aio.Channel,
    method: MethodDescriptor,
    _: None,
    exchange: Exchange,
) -> bytes | None:
    headers = dict(exchange.invocation_metadata())
    scheme, _space, token = headers.get(address.TOKEN_HEADER, "").partition(" ")
    shown = server.credentials(token.strip() if scheme.lower() == "bearer" else None)
    passed = [(name, headers[name]) for name in _PASSED_ON if name in headers]
    metadata = (shown, *(each for each in passed if each[1].isascii() and each[1].isprintable()))
    rpc: grpc.aio.UnaryStreamMultiCallable[bytes | None, bytes]
    rpc = channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")
    call = rpc(await exchange.read(), metadata=metadata, timeout=exchange.time_remaining())
    reply = None
    try:
        async for reply in call:
            if method.server_streaming:
                await exchange.write(reply)
    except grpc.RpcError as failure:
        raise server.refusal(method.name, failure) from None
    finally:
        call.cancel()
    return None if method.server_streaming else reply
