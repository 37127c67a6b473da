"""The gRPC client through which the command line and the MCP tools call a server."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from types import ModuleType
from typing import Any, Self, TypeVar
from urllib.parse import quote

import grpc
from google.protobuf.message import Message

from notelith.core.errors import NotelithError, Reason
from notelith.rpc.address import (
    ACTOR_HEADER,
    CONSISTENCY_HEADER,
    STRANGER,
    TOKEN_HEADER,
    is_loopback,
    join,
    split,
)
from notelith.rpc.tls import Tls
from notelith.v1.note_service_pb2 import ImportNotesResponse

M = TypeVar("M", bound=Message)

# For a status that gRPC made itself, and that so has no reason of ours.
_REASON_OF_CODE = {
    grpc.StatusCode.UNAVAILABLE: Reason.UNAVAILABLE,
    grpc.StatusCode.CANCELLED: Reason.UNAVAILABLE,
    grpc.StatusCode.UNIMPLEMENTED: Reason.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED: Reason.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED: Reason.LIMIT_EXCEEDED,
}
_CAUSES = {
    "resolving": "no such host",
    "stream removed": "the connection was lost",
    "certificate_verify_failed": (
        "its certificate has expired, or is from no trusted authority (see --tls-ca)"
    ),
    "missing selected alpn": "what listens there does not speak gRPC: is it the HTTP port?",
    "verification check failed": "its certificate is for another name",
    "wrong_version_number": "it does not use TLS",
    "socket closed": "it closed the connection: does it need --tls, or a client certificate?",
    "failed parsing http/2": "what listens there does not speak gRPC",
}


class RemoteCaller:
    """A `Caller` over gRPC, at `HOST:PORT` or a `unix:` address."""

    def __init__(
        self,
        address: str,
        actor: str,
        token: str | None = None,
        tls: Tls | None = None,
        *,
        insecure: bool = False,
        consistency: str | None = None,
    ) -> None:
        """`insecure` lets a token leave this machine without TLS."""
        self._address = address
        self._common = [(ACTOR_HEADER, quote(actor, errors="backslashreplace"))]
        if consistency:
            self._common.append((CONSISTENCY_HEADER, consistency))
        target, local = address, True
        if not address.startswith("unix:"):
            host, port = split(address)
            target, local = f"dns:///{join(host, port)}", is_loopback(host)
        self._may_send_tokens = local or insecure or tls is not None
        self._headers = (*self._common, *([] if token is None else [self._bearer(token)]))
        self._target, self._tls = target, tls
        self._options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.enable_http_proxy", not local),
            # Without pings, a stream would wait for ever on a machine that has vanished.
            ("grpc.keepalive_time_ms", 30_000),
        ]
        self._channel: grpc.Channel = self.open_channel(grpc)

    def open_channel(self, library: ModuleType) -> Any:
        """Open another channel to the server, of `grpc` or of `grpc.aio`."""
        if self._tls is None:
            return library.insecure_channel(self._target, self._options)
        certificate, key, authority = self._tls.read()
        credentials = grpc.ssl_channel_credentials(authority, key, certificate)
        return library.secure_channel(self._target, credentials, self._options)

    def on_behalf_of(self, token: str | None) -> Self:
        """Return a caller on the same channel with another token, or with None, anonymous."""
        other = copy(self)
        other._headers = *self._common, self.credentials(token)
        return other

    def credentials(self, token: str | None) -> tuple[str, str]:
        """Return the header that shows a token, or for None gives up the owner's rights."""
        return (TOKEN_HEADER, STRANGER) if token is None else self._bearer(token)

    def _bearer(self, token: str) -> tuple[str, str]:
        if not (token.isascii() and token.isprintable()):
            raise NotelithError(Reason.UNAUTHENTICATED, "the token has characters that none has")
        if not self._may_send_tokens:
            message = f"a token goes to {self._address} only with --tls, or with --insecure"
            raise NotelithError(Reason.INVALID_ARGUMENT, message, field="token")
        return TOKEN_HEADER, f"Bearer {token}"

    def call(self, method: str, request: Message, reply: type[M]) -> M:
        """Call a unary RPC. A failure is raised as a `NotelithError`."""
        rpc: grpc.UnaryUnaryMultiCallable[bytes, bytes]
        rpc = self._channel.unary_unary(_path(method, type(request)))
        try:
            return reply.FromString(rpc(request.SerializeToString(), metadata=self._headers))
        except grpc.RpcError as failure:
            raise self.refusal(method, failure) from None

    def stream(self, method: str, request: Message, reply: type[M]) -> Iterator[M]:
        """Call a server-streaming RPC. Closing the iterator cancels it."""
        rpc: grpc.UnaryStreamMultiCallable[bytes, bytes]
        rpc = self._channel.unary_stream(_path(method, type(request)))
        with ExitStack() as ending:
            with _deferred_interrupt():
                replies = rpc(request.SerializeToString(), metadata=self._headers)
                ending.callback(replies.cancel)
            while True:
                try:
                    with _deferred_interrupt(replies.cancel):
                        data = next(replies, None)
                except grpc.RpcError as failure:
                    raise self.refusal(method, failure) from None
                if data is None:
                    return
                yield reply.FromString(data)

    def call_each(self, method: str, requests: Iterable[Message], reply: type[M]) -> Iterator[M]:
        """Call a bidirectional RPC, which gives one reply for each request."""
        return self._exchange(method, (request.SerializeToString() for request in requests), reply)

    def import_batches(self, batches: Iterable[bytes]) -> Iterator[ImportNotesResponse]:
        """Stream serialised `ImportNotesRequest`s, and yield the reply to each."""
        return self._exchange("ImportNotes", batches, ImportNotesResponse)

    def _exchange(self, method: str, batches: Iterable[bytes], reply: type[M]) -> Iterator[M]:
        raised: list[Exception] = []

        def requests() -> Iterator[bytes]:
            # gRPC runs this in a thread of its own, where it would log an error and lose it.
            try:
                yield from batches
            except Exception as error:
                raised.append(error)

        rpc: grpc.StreamStreamMultiCallable[bytes, bytes]
        rpc = self._channel.stream_stream(_path(method, reply))
        replies = rpc(requests(), metadata=self._headers)
        try:
            yield from map(reply.FromString, replies)
        except grpc.RpcError as failure:
            raise self.refusal(method, failure) from None
        finally:
            replies.cancel()
        if raised:
            raise raised[0]

    def close(self) -> None:
        """Close the channel, also for the callers that `on_behalf_of` made."""
        self._channel.close()

    def refusal(self, method: str, failure: grpc.RpcError) -> NotelithError:
        """Turn a failed call into the error that the server sent, or one that names the cause."""
        # Imported here so that a call that succeeds does not wait for it.
        from notelith.rpc import status

        trailers: Any = failure.trailing_metadata() or ()
        for name, value in trailers:
            if name == status.DETAILS_TRAILER and (error := status.decode(value)):
                return error
        code, server = failure.code(), f"the server at {self._address}"
        details = " ".join((failure.details() or code.name).split())
        reason = _REASON_OF_CODE.get(code, Reason.INTERNAL)
        if reason is Reason.LIMIT_EXCEEDED:
            message = f"the request is over the limit message_bytes of {server}: {details}"
            return NotelithError(reason, message, limit="message_bytes")
        if code is grpc.StatusCode.UNIMPLEMENTED:
            message = f"{server} has no {method}: it is older, or not Notelith"
            return NotelithError(reason, message, unimplemented=method)
        if reason is Reason.UNAVAILABLE:
            return NotelithError(reason, f"cannot reach {server}: {_cause(details)}")
        return NotelithError(reason, f"{method} failed on {server}: {details}")


def _path(method: str, message: type[Message]) -> str:
    """Return an RPC's gRPC path, given one of its message types.

    An RPC's messages are declared in its service's file, so no other need be loaded.
    """
    services = message.DESCRIPTOR.file.services_by_name.values()
    (service,) = (service for service in services if method in service.methods_by_name)
    return f"/{service.full_name}/{method}"


def _cause(details: str) -> str:
    """Reduce gRPC's layered message about a failed connection to its root cause."""
    cause = details.lower()
    for sign, plain in _CAUSES.items():
        if sign in cause:
            return plain
    return cause.rpartition(": ")[2]


@contextmanager
def _deferred_interrupt(cancel: Callable[[], object] = lambda: None) -> Iterator[None]:
    """On Ctrl-C, have another thread `cancel`, and raise only when the `with` ends.

    Raised inside gRPC, it can leave a lock held, and every later call of the shell would hang.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        threading.Thread(target=cancel, daemon=True).start()

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupts:
            raise KeyboardInterrupt
