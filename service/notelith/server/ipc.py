"""How a server's processes call each other over unix sockets.

A frame is a header and then a serialised message, which is never decoded on the way, nor copied if
it is large. The calling end, `Channel`, is asynchronous; the answering end blocks.
"""

import asyncio
import marshal
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, cast

from notelith.core.calls import Call, Grant, Trace
from notelith.core.errors import NotelithError, Reason
from notelith.rpc import status

# The lengths of the marshalled number, method and call, and then of the body.
_REQUEST = struct.Struct("<IQ")
# Number, refused, length. A refusal's body is a `google.rpc.Status`.
_REPLY = struct.Struct("<Q?Q")
# Copying this much costs less than a second system call.
_JOIN_BYTES = 1 << 16

# Not a call, and never answered: nobody waits any more for the call with this number.
CANCEL = "Cancel"
# Answered once the writer has applied all that the cluster's log had when it was asked.
FOLLOW = "Follow"

Outcome = bytes | NotelithError


class Request(NamedTuple):
    """A call from another process. Its reply carries the same number."""

    number: int
    method: str
    body: bytes
    call: Call


def requests(connection: socket.socket) -> Iterator[Request]:
    """Each whole request, until the other end closes."""
    with suppress(EOFError, OSError):
        while True:
            about, length = _REQUEST.unpack(_receive(connection, _REQUEST.size))
            if length <= _JOIN_BYTES:
                both = _receive(connection, about + length)
                header, body = both[:about], both[about:]
            else:
                header, body = _receive(connection, about), _receive(connection, length)
            number, method, actor, local, deadline, grant, trace = marshal.loads(header)
            call = Call(actor, local, deadline, None, grant and Grant(*grant), Trace(*trace))
            yield Request(number, method, body, call)


def _receive(connection: socket.socket, length: int) -> bytes:
    # With MSG_WAITALL, a message of any size costs one copy and one wait for the GIL.
    data = b""
    while len(data) < length:
        if not (more := connection.recv(length - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data


def answer(connection: socket.socket, outcomes: list[tuple[int, Outcome]]) -> None:
    """Send the outcomes of the requests with these numbers, if the caller is still there."""
    small: list[bytes] = []
    with suppress(OSError):
        for number, outcome in outcomes:
            refused = isinstance(outcome, NotelithError)
            if isinstance(outcome, NotelithError):
                outcome = status.encode(outcome).SerializeToString()
            small.append(_REPLY.pack(number, refused, len(outcome)))
            if len(outcome) <= _JOIN_BYTES:
                small.append(outcome)
            else:
                connection.sendall(b"".join(small))
                connection.sendall(outcome)
                small.clear()
        connection.sendall(b"".join(small))


class Channel(asyncio.Protocol):
    """The calling end of a connection. Its calls get UNAVAILABLE if the other process dies."""

    def __init__(self, lost: str) -> None:
        self._lost = lost
        self.last_number = -1
        self._pending: dict[int, tuple[asyncio.Future[Outcome], int]] = {}
        self._buffer = bytearray()
        self._loop = asyncio.get_running_loop()
        self.closed: asyncio.Future[None] = self._loop.create_future()
        self.pending_bytes = 0

    @classmethod
    async def over(cls, connection: socket.socket, lost: str) -> "Channel":
        """Make a channel on a connected socket. `lost` is the error message if it breaks."""
        link = cls(lost)
        await link._loop.create_unix_connection(lambda: link, sock=connection)
        return link

    @property
    def pending_calls(self) -> int:
        """The number of unanswered calls, whether or not anybody still waits for them."""
        return len(self._pending)

    def send(self, method: str, body: bytes, call: Call) -> asyncio.Future[Outcome]:
        """Send a call, and return a future of its reply or error. It gets `last_number`."""
        outcome: asyncio.Future[Outcome] = self._loop.create_future()
        if self._transport.is_closing():
            outcome.set_result(NotelithError(Reason.UNAVAILABLE, self._lost))
            return outcome
        number = self.last_number = self.last_number + 1
        self._pending[number] = outcome, len(body)
        self.pending_bytes += len(body)
        grant = call.grant and (*call.grant,)
        about = number, method, call.actor, call.local, call.deadline, grant, (*call.trace,)
        header = marshal.dumps(about)
        self._transport.writelines((_REQUEST.pack(len(header), len(body)), header, body))
        return outcome

    def cancel(self, number: int) -> None:
        """Tell the other process that nobody waits for this call any more."""
        if number in self._pending and not self._transport.is_closing():
            header = marshal.dumps((number, CANCEL, "", False, None, None, ()))
            self._transport.writelines((_REQUEST.pack(len(header), 0), header))

    def close(self) -> None:
        """Drop the connection, which fails the pending calls."""
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        """Keep the transport. asyncio calls this."""
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        """Buffer the bytes, and resolve the call of each complete reply."""
        buffer = self._buffer
        buffer += data
        while len(buffer) >= _REPLY.size:
            number, refused, length = _REPLY.unpack_from(buffer)
            end = _REPLY.size + length
            if len(buffer) < end:
                return
            body = bytes(memoryview(buffer)[_REPLY.size : end])
            del buffer[:end]
            self._settle(number, status.Relayed(body) if refused else body)

    def connection_lost(self, exc: Exception | None) -> None:
        """Fail every pending call, and resolve `closed`."""
        for number in list(self._pending):
            self._settle(number, NotelithError(Reason.UNAVAILABLE, self._lost))
        self.closed.set_result(None)

    def _settle(self, number: int, result: Outcome) -> None:
        outcome, size = self._pending.pop(number)
        self.pending_bytes -= size
        if not outcome.cancelled():
            outcome.set_result(result)
