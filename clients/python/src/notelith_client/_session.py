"""What a client's calls share, and the attempts of one call."""

import random
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from notelith_client import _rpcs
from notelith_client._gatherer import SMALL_READS, Gatherer, Read
from notelith_client._options import Settings, is_local
from notelith_client.errors import NotelithError, Unavailable

T = TypeVar("T")
Metadata = Iterable[tuple[str, str | bytes]] | None

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # Without pings, a stream would wait for ever on a machine that has vanished.
    ("grpc.keepalive_time_ms", 30_000),
    # A server that is back after a long absence is found within seconds, not minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # A new client must not inherit the backoff of another.
    ("grpc.use_local_subchannel_pool", 1),
]


class Method(NamedTuple):
    # The name of the channel's factory, such as `unary_stream`.
    kind: str
    path: str
    serializer: Callable[[Any], bytes] | None
    deserializer: Callable[[bytes], Any] | None

    @classmethod
    def of(cls, rpc: MethodDescriptor) -> "Method":
        sides = [
            "stream" if many else "unary" for many in (rpc.client_streaming, rpc.server_streaming)
        ]
        return cls(
            "_".join(sides),
            f"/{rpc.containing_service.full_name}/{rpc.name}",
            GetMessageClass(rpc.input_type).SerializeToString,
            GetMessageClass(rpc.output_type).FromString,
        )


def method(name: str) -> Method:
    """The RPC with a name such as `NoteService.GetNote`, whose module has been imported."""
    return Method.of(descriptor_pool.Default().FindMethodByName(f"notelith.v1.{name}"))


class Session:
    """The ring of addresses, the one in use, and the highest revision seen.

    A `channel` takes the place of the addresses. `notelith.open` gives one that has no socket.
    """

    def __init__(self, settings: Settings, channel: grpc.Channel | None = None) -> None:
        self.settings = settings
        self.revision = 0
        self.place = 0
        self.closed = False
        opened = [_open(address, settings.credentials) for address in settings.addresses]
        self.channels = [channel] if channel else opened
        self.gatherers = [
            Gatherer(each, lambda: self.headers(None), self.consistency) for each in opened
        ]
        self._lock = threading.Lock()

    def close(self) -> None:
        self.closed = True
        for channel in self.channels:
            channel.close()

    def leave(self, place: int) -> None:
        """Many calls fail together, and must move the client only one step."""
        with self._lock:
            if self.place == place:
                self.place = (place + 1) % len(self.channels)

    def reach(self, revision: int) -> None:
        with self._lock:
            self.revision = max(self.revision, revision)

    def consistency(self) -> str:
        return self.settings.consistency or str(self.revision)

    def headers(self, own: Metadata) -> tuple[tuple[str, str | bytes], ...]:
        ours = self.settings.headers | {"notelith-consistency": self.consistency()}
        theirs = tuple(own or ())
        for name, _ in theirs:
            ours.pop(name, None)
        return (*ours.items(), *theirs)


def _open(address: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", not is_local(address))]
    if credentials:
        return grpc.secure_channel(address, credentials, options)
    return grpc.insecure_channel(address, options)


class Attempts:
    """One call, over as many attempts as its deadline and `patience` allow.

    One thread makes the attempts, and any may `cancel`.
    """

    def __init__(
        self,
        session: Session,
        method: Method,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        repeatable: bool = True,
    ) -> None:
        self.session = session
        # For how many seconds failures in a row are retried.
        self.patience = session.settings.retry_for if repeatable else 0.0
        self._method = method
        self._metadata = tuple(metadata or ())
        # A batch cannot carry a call's own headers.
        self.gathers = (
            session.settings.gather_reads and method.path in SMALL_READS and not self._metadata
        )
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._cancelled = threading.Event()
        self._call: Any = None
        self._place = 0
        self._failing_since: float | None = None
        self._pause = _FIRST_PAUSE_SECONDS

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set() or self.session.closed

    def cancel(self) -> None:
        self._cancelled.set()
        if self._call is not None:
            self._call.cancel()

    def start(self, argument: Any) -> Any:
        """Begin an attempt, and return gRPC's future or stream."""
        self._call = call = self._invoke(argument, blocking=False)
        if self._cancelled.is_set():
            call.cancel()
        return call

    def run(self, request: Any) -> Any:
        """Make a whole unary attempt, without the thread that a future costs."""
        return self._invoke(request, blocking=True)

    def _invoke(self, argument: Any, blocking: bool) -> Any:
        if self.cancelled:
            raise self.cancellation()
        self._place = self.session.place
        kind, *how = self._method
        left = None if self._deadline is None else self._deadline - time.monotonic()
        try:
            if self.gathers and (read := self._gather(argument)):
                return read.result() if blocking else read
            rpc = getattr(self.session.channels[self._place], kind)(*how)
            rpc = rpc.future if kind == "unary_unary" and not blocking else rpc
            return rpc(argument, timeout=left, metadata=self.session.headers(self._metadata))
        except ValueError:
            if self.session.closed:
                raise self.cancellation() from None
            raise

    def _gather(self, request: Any) -> Read | None:
        _, path, serializer, deserializer = self._method
        if not (serializer and deserializer):
            return None
        read = Read(path, serializer(request), deserializer, self._deadline)
        return read if self.session.gatherers[self._place].add(read) else None

    def received(self, reply: T) -> T:
        self._failing_since, self._pause = None, _FIRST_PAUSE_SECONDS
        self.session.reach(_rpcs.revision_of(reply))
        return reply

    def pause_after(self, error: NotelithError) -> float:
        """The seconds until the next attempt. If there is to be none, the error is raised."""
        if self.cancelled:
            raise self.cancellation() from None
        if isinstance(error, Unavailable):
            self.session.leave(self._place)
        elif error.reason != "OVERLOADED":
            raise error from None
        now = time.monotonic()
        if self._failing_since is None:
            self._failing_since = now
        pause = self._pause * random.uniform(0.5, 1)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        too_late = self._deadline is not None and now + pause >= self._deadline
        if too_late or now + pause >= self._failing_since + self.patience:
            raise error from None
        return pause

    def wait_after(self, error: NotelithError) -> None:
        self._cancelled.wait(self.pause_after(error))

    def cancellation(self) -> NotelithError:
        message = "the client is closed" if self.session.closed else "the call was cancelled"
        return NotelithError(message, grpc.StatusCode.CANCELLED)
