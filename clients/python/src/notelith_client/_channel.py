"""A channel on which every call has the actor's name, a deadline and typed errors."""

import ipaddress
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self
from urllib.parse import quote

import grpc

from notelith_client.errors import from_rpc_error


def open_channel(address: str, actor: str, timeout: float | None) -> grpc.Channel:
    options = [
        ("grpc.max_receive_message_length", -1),
        ("grpc.enable_http_proxy", not _is_local(address)),
        # Without pings, a stream would wait for ever on a machine that has vanished.
        ("grpc.keepalive_time_ms", 30_000),
        # A server that is back after a long absence is found within seconds, not minutes.
        ("grpc.max_reconnect_backoff_ms", 5_000),
    ]
    return grpc.intercept_channel(grpc.insecure_channel(address, options), _Manners(actor, timeout))


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost" or address.startswith("unix:")


class _Details(NamedTuple):
    method: str
    timeout: float | None
    metadata: Any
    credentials: Any
    wait_for_ready: Any
    compression: Any


class _Manners(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    def __init__(self, actor: str, timeout: float | None) -> None:
        self._headers = [("notelith-actor", quote(actor))] if actor else []
        self._timeout = timeout

    def intercept_unary_unary(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        return _Typed(continuation(self._amend(client_call_details, self._timeout), request))

    # A stream lasts as long as its work does, so it gets no default deadline.
    def intercept_unary_stream(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        return _Typed(continuation(self._amend(client_call_details, None), request))

    def intercept_stream_stream(
        self, continuation: Callable[..., Any], client_call_details: Any, request_iterator: Any
    ) -> Any:
        return _Typed(continuation(self._amend(client_call_details, None), request_iterator))

    def _amend(self, details: Any, timeout: float | None) -> _Details:
        return _Details(
            details.method,
            timeout if details.timeout is None else details.timeout,
            [*(details.metadata or ()), *self._headers],
            details.credentials,
            details.wait_for_ready,
            details.compression,
        )


class _Typed(Iterator[Any]):
    """A gRPC call, future or stream that raises our errors in place of `RpcError`."""

    def __init__(self, call: Any) -> None:
        self._call = call

    def result(self, timeout: float | None = None) -> Any:
        try:
            return self._call.result(timeout)
        except grpc.RpcError as failure:
            raise from_rpc_error(failure) from None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            return next(self._call)
        except grpc.RpcError as failure:
            raise from_rpc_error(failure) from None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._call, name)
