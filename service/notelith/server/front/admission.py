"""Admission control: past any limit a front answers OVERLOADED, so its memory is bounded.

Small messages are bounded by the number of calls. Large ones are counted by size, for as long as
they are in hand, and no one connection may take all the room.
"""

import asyncio
import resource
import sys
from collections import Counter, deque
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.server.front.authentication import Context, Envelope
from notelith.server.shared_metrics import Load

_MAX_CALLS = limits.ALL["concurrent_calls"]
_MAX_STREAMS = limits.ALL["open_streams"]
_MAX_HELD = limits.ALL["held_bytes"]
_MAX_HELD_BY_PEER = _MAX_HELD * 3 // 4
_SMALL_BYTES = 32 << 10
# gRPC tells a message's size only once it has all of it. So while the front is larger than this,
# only a few messages may be on their way in for longer than a sweep.
_CROWDED_BYTES = 512 << 20
_SLOW_ARRIVALS = 2
_SWEEP_SECONDS = 0.02
_OWN_FILES = 1_024
_NO_LOCK = nullcontext()
_STATM = Path("/proc/self/statm")

OPTIONS = [
    ("grpc.max_receive_message_length", limits.ALL["message_bytes"]),
    ("grpc.max_concurrent_streams", limits.ALL["connection_calls"]),
    ("grpc.max_allowed_incoming_connections", limits.ALL["connections"]),
    # A burst waits here for its turn to be admitted or refused. Past this, gRPC cancels calls.
    ("grpc.server.max_pending_requests", 4 * _MAX_CALLS),
    ("grpc.server.max_pending_requests_hard_limit", 4 * _MAX_CALLS),
    # Left to itself, gRPC lets every call send megabytes before anything asks for them.
    ("grpc.http2.bdp_probe", 0),
    # A client that has frozen or vanished gives up what it holds.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_timeout_ms", 60_000),
]


def allow_enough_files() -> None:
    """Raise the limit on open files to cover the most connections allowed.

    The usual soft limit of 1,024 would let connections take the files that the store needs.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # gRPC and HTTP may each have that many.
    wanted = 2 * limits.ALL["connections"] + _OWN_FILES
    if 0 <= soft < wanted:
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


class Admission:
    """One front's accounts of calls, streams and message bytes, in all and by connection."""

    def __init__(self, front: int) -> None:
        self.front = front
        self.load = Load.of(front)
        self.load[Load.CALLS] = self.load[Load.STREAMS] = self.load[Load.BYTES] = 0
        self._held: Counter[str] = Counter()
        # The tasks that wait for a message, oldest first, each with the sweep that it began in.
        self._arriving: dict[asyncio.Task[Any], int] = {}
        self._sweeps = 0
        self._sweeping = False
        self._loop = asyncio.get_running_loop()

    def check_room(self, peer: str) -> None:
        """Raise OVERLOADED if the front, or this connection, holds too many bytes."""
        if self.load[Load.BYTES] >= _MAX_HELD:
            raise _overloaded("too many large requests and replies are in hand", "held_bytes")
        self.check_share(peer)

    def check_share(self, peer: str) -> None:
        """Raise OVERLOADED if this connection holds more than its share of bytes."""
        if self._held.get(peer, 0) >= _MAX_HELD_BY_PEER:
            raise _overloaded("this connection has too many large messages in hand", "held_bytes")

    def hold(self, peer: str, size: int) -> None:
        """Count bytes as held by a connection. A negative size releases them."""
        self.load[Load.BYTES] += size
        self._held[peer] += size
        if not self._held[peer]:
            del self._held[peer]

    async def receive(self, context: Context) -> object:
        """Read a call's next message. If memory is short, a slow one may get OVERLOADED."""
        task = asyncio.current_task(self._loop)
        assert task
        self._arriving[task] = self._sweeps
        if not self._sweeping:
            self._sweeping = True
            self._loop.call_later(_SWEEP_SECONDS, self._sweep)
        try:
            return await context.read()
        except asyncio.CancelledError:
            if task in self._arriving or task.uncancel():
                raise
            raise _overloaded("too many large requests are arriving", "held_bytes") from None
        finally:
            self._arriving.pop(task, None)

    def _sweep(self) -> None:
        slow = [task for task, began in self._arriving.items() if began < self._sweeps]
        if len(slow) > _SLOW_ARRIVALS and _own_memory() > _CROWDED_BYTES:
            for task in slow[_SLOW_ARRIVALS:]:
                del self._arriving[task]
                task.cancel()
        self._sweeps += 1
        self._sweeping = bool(self._arriving)
        if self._sweeping:
            self._loop.call_later(_SWEEP_SECONDS, self._sweep)


class Admitted:
    """A call's context, which counts the call and its messages during a `with`."""

    __slots__ = (
        "_admission",
        "_context",
        "_first_write",
        "_is_stream",
        "_requests",
        "_writing",
        "envelope",
        "peer",
    )

    def __init__(self, admission: Admission, context: Context, is_stream: bool) -> None:
        self._admission = admission
        self._is_stream = is_stream
        # What is held for each request that has not been answered.
        self._requests: deque[int] = deque()
        # gRPC takes one message at a time.
        self._writing = asyncio.Lock() if is_stream else _NO_LOCK
        self._first_write: asyncio.Future[None] | None = None
        self._context = context
        self.envelope = Envelope.of(context)
        self.peer = self.envelope.peer

    def __enter__(self) -> Self:
        load = self._admission.load
        if load[Load.CALLS] >= _MAX_CALLS:
            raise _overloaded("too many calls are in progress", "concurrent_calls")
        if self._is_stream:
            if load[Load.STREAMS] >= _MAX_STREAMS:
                raise _overloaded("too many streams are open", "open_streams")
            load[Load.STREAMS] += 1
        load[Load.CALLS] += 1
        return self

    def __exit__(self, *_: object) -> None:
        load = self._admission.load
        load[Load.CALLS] -= 1
        if self._is_stream:
            load[Load.STREAMS] -= 1
        if held := sum(self._requests):
            self._admission.hold(self.peer, -held)

    async def read(self) -> bytes | None:
        """The next request, which is held until it is answered. None if there are no more."""
        request = await self._admission.receive(self._context)
        if not isinstance(request, bytes):
            return None
        self._requests.append(self._take(len(request), may_refuse=True))
        return request

    async def request(self) -> bytes:
        """Read the call's one request, or raise if the client sent none."""
        if (request := await self.read()) is None:
            raise invalid("request", "is missing")
        return request

    def check_room(self) -> None:
        """Check the connection's share before a write, whose reply cannot be refused."""
        self._admission.check_share(self.peer)

    def check_room_for(self, reply: bytes) -> None:
        """Raise OVERLOADED if `write` would."""
        if len(reply) > _SMALL_BYTES:
            self._admission.check_room(self.peer)

    def answered(self) -> None:
        """Release the oldest request, which needs no further reply."""
        if held := self._requests.popleft():
            self._admission.hold(self.peer, -held)

    async def write(self, reply: bytes, *, committed: bool = False) -> None:
        """Send one reply of a stream. A reply that reports a commit is never refused."""
        held = self._take(len(reply), may_refuse=not committed)
        held += self._requests.popleft() if committed else 0
        try:
            async with self._writing:
                if self._first_write is None:
                    self._first_write = asyncio.ensure_future(self._context.write(reply))
                    # Whoever waits may have gone by the time that it fails.
                    self._first_write.add_done_callback(lambda w: w.cancelled() or w.exception())
                    await asyncio.shield(self._first_write)
                else:
                    await self._context.write(reply)
        finally:
            if held:
                self._admission.hold(self.peer, -held)

    async def settle(self) -> None:
        """Wait for a first reply that is still on its way, before the call is ended with an error.

        gRPC notes that it has sent the headers only once that write ends. Until then it would send
        them again with the error, which fails, and the client would get no status at all.
        """
        if self._first_write and not self._first_write.done():
            await asyncio.wait([self._first_write])

    def returning(self, reply: bytes, *, committed: bool) -> None:
        """Hold a handler's one reply until it has been sent, which waits for the client."""
        if held := self._take(len(reply), may_refuse=not committed):
            admission, peer = self._admission, self.peer
            self._context.add_done_callback(lambda _: admission.hold(peer, -held))

    def _take(self, size: int, *, may_refuse: bool) -> int:
        if size <= _SMALL_BYTES:
            return 0
        if may_refuse:
            self._admission.check_room(self.peer)
        self._admission.hold(self.peer, size)
        return size


def _overloaded(what: str, limit: str) -> NotelithError:
    return NotelithError(Reason.OVERLOADED, f"{what}: try again later", limit=limit)


def _own_memory() -> int:
    """Resident bytes that no file backs. Without /proc, the most that was ever resident."""
    try:
        _, resident, shared, *_ = map(int, _STATM.read_bytes().split())
    except OSError:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak if sys.platform == "darwin" else peak << 10
    return (resident - shared) * resource.getpagesize()
