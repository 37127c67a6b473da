"""What the SDK uses of a gRPC channel, with no socket: callables, futures, streams and errors."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import grpc
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status

from notelith.inprocess.calls import LocalCall
from notelith.inprocess.stores import Ended, Lease
from notelith.registry import RPCS
from notelith.rpc import status

_Metadata = Iterable[tuple[str, str]]
_Codec = Callable[[Any], Any]


class _Trailer(NamedTuple):
    key: str
    value: bytes


class Failure(grpc.RpcError):
    """An error in the form of a failed call's, from which the SDK makes its own."""

    def __init__(self, cause: Exception | Status, method: str = "") -> None:
        if isinstance(cause, Status):
            self._status = cause
        elif isinstance(cause, Ended):
            self._status = Status(code=code_pb2.CANCELLED, message=cause.message)
        else:
            self._status = status.encode(status.as_refusal(cause, method))

    def code(self) -> grpc.StatusCode:
        """The status code."""
        return grpc.StatusCode[code_pb2.Code.Name(self._status.code)]

    def details(self) -> str:
        """The message."""
        return self._status.message

    def trailing_metadata(self) -> Any:
        """The whole status, with its reason and findings."""
        return (_Trailer(status.DETAILS_TRAILER, self._status.SerializeToString()),)


class Channel:
    """Makes the callable of each RPC. A codec of None passes bytes on as they are."""

    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        # Only a call's `future` starts a thread.
        self.threads = ThreadPoolExecutor(thread_name_prefix="notelith")

    def unary_unary(self, path: str, encode: _Codec | None, decode: _Codec | None) -> "_Unary":
        """An RPC with one request and one reply."""
        return _Unary(self, path, encode or bytes, decode or bytes)

    def unary_stream(self, path: str, encode: _Codec | None, decode: _Codec | None) -> "_Stream":
        """An RPC with a stream of replies."""
        return _Stream(self, path, encode or bytes, decode or bytes)

    def stream_stream(self, path: str, encode: _Codec | None, decode: _Codec | None) -> "_Exchange":
        """An RPC with a reply for each of a stream of requests."""
        return _Exchange(self, path, encode or bytes, decode or bytes)

    def close(self) -> None:
        """End every call, and close the store unless another client has it."""
        self.lease.close()
        self.threads.shutdown(wait=False)


@dataclass(slots=True)
class _Rpc:
    channel: Channel
    path: str
    encode: _Codec
    decode: _Codec

    def _begin(self, timeout: float | None, metadata: _Metadata) -> LocalCall:
        method = self.path.rpartition("/")[2]
        return LocalCall(self.channel.lease, method, dict(metadata), timeout)

    def _check_known(self, call: LocalCall) -> None:
        if call.method not in RPCS or not self.path.startswith("/notelith.v1."):
            message = f"{self.path} is not an RPC of an embedded store"
            raise Failure(Status(code=code_pb2.UNIMPLEMENTED, message=message))

    def _decoded(self, call: LocalCall, replies: Iterator[bytes]) -> Generator[Any, None, None]:
        self._check_known(call)
        try:
            yield from map(self.decode, replies)
        except Exception as error:
            raise Failure(error, call.method) from None


class _Unary(_Rpc):
    def __call__(self, request: Any, timeout: float | None, metadata: _Metadata) -> Any:
        return self._answer(self._begin(timeout, metadata), self.encode(request))

    def future(self, request: Any, timeout: float | None, metadata: _Metadata) -> "_Future":
        call, data = self._begin(timeout, metadata), self.encode(request)
        return _Future(self.channel.threads, call, lambda: self._answer(call, data))

    def _answer(self, call: LocalCall, request: bytes) -> Any:
        self._check_known(call)
        try:
            return self.decode(call.answer(request))
        except Exception as error:
            raise Failure(error, call.method) from None


class _Stream(_Rpc):
    def __call__(self, request: Any, timeout: float | None, metadata: _Metadata) -> "_Replies":
        call = self._begin(timeout, metadata)
        return _Replies(call, self._decoded(call, call.stream(self.encode(request))))


class _Exchange(_Rpc):
    def __call__(self, requests: Any, timeout: float | None, metadata: _Metadata) -> "_Replies":
        call = self._begin(timeout, metadata)
        return _Replies(call, self._decoded(call, call.exchange(map(self.encode, requests))))


class _Future:
    def __init__(
        self, threads: ThreadPoolExecutor, call: LocalCall, work: Callable[[], Any]
    ) -> None:
        self.cancel = call.cancel
        try:
            self.result: Callable[[], Any] = threads.submit(work).result
        except RuntimeError:
            # The client has just been closed, as the call will say.
            self.result = work


class _Replies(Iterator[Any]):
    def __init__(self, call: LocalCall, replies: Iterator[Any]) -> None:
        self.cancel = call.cancel
        self._replies = replies
        self._failure: Failure | None = None

    def __next__(self) -> Any:
        # A generator that has raised would go on to look like a stream that ended well.
        if self._failure:
            raise self._failure
        try:
            return next(self._replies)
        except Failure as failure:
            self._failure = failure
            raise
        except KeyboardInterrupt:
            # A notebook goes on after one, and at UNAVAILABLE a watch resumes from its revision.
            message = "the stream was interrupted"
            self._failure = Failure(Status(code=code_pb2.UNAVAILABLE, message=message))
            raise
