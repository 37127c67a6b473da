"""Claiming a TCP port for one server alone.

Readers share a port through SO_REUSEPORT, which would let a second server in as well. So the port
is first taken without that option, which fails if anybody listens there, and held until gRPC
listens on it too. At no moment can another server take it in the same way.
"""

import errno
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from notelith.model.errors import NotelithError, Reason
from notelith.rpc import address

# A name such as `localhost` may stand for an address that this machine does not have.
_ABSENT = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


def refusal(listen: str, cause: str) -> NotelithError:
    return NotelithError(Reason.UNAVAILABLE, f"cannot listen on {listen}: {cause}")


@contextmanager
def claim(listen: str) -> Iterator[list[str]]:
    """Hold the port on each address that `listen` names, and yield those addresses as numbers."""
    with listening(listen) as guards:
        for guard in guards:
            guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        yield [address_of(guard) for guard in guards]


def address_of(listener: socket.socket) -> str:
    return address.join(*listener.getsockname()[:2])


@contextmanager
def listening(listen: str) -> Iterator[list[socket.socket]]:
    """A socket on each address that `listen` names, all with one port."""
    host, port = address.split(listen)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise refusal(listen, "no such host") from None
    claimed = []
    with ExitStack() as held:
        for family, number in sorted({(family, str(place[0])) for family, *_, place in found}):
            try:
                guard = held.enter_context(socket.socket(family))
                guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                guard.bind((number, port))
                guard.listen()
            except OSError as error:
                if error.errno in _ABSENT:
                    continue
                in_use = error.errno == errno.EADDRINUSE
                cause = "the port is in use" if in_use else str(error.strerror).lower()
                raise refusal(listen, cause) from None
            port = guard.getsockname()[1]
            claimed.append(guard)
        if not claimed:
            raise refusal(listen, "that is not an address of this machine")
        yield claimed
