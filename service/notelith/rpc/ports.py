"""Claiming a TCP port for one server alone.

The port is bound at once, so that a conflict is reported before any work is done. Nothing listens
until the socket that will serve does: a connection that a placeholder accepted would be reset.
"""

import errno
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from notelith.core.errors import NotelithError, Reason
from notelith.rpc import address

# A name such as `localhost` may stand for an address that this machine does not have.
_ABSENT = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


def refusal(listen: str, cause: str) -> NotelithError:
    """Build the error for an address that cannot be listened on."""
    return NotelithError(Reason.UNAVAILABLE, f"cannot listen on {listen}: {cause}")


class Claim:
    """A port that is bound on each of `addresses`. It refuses connections, and other servers."""

    def __init__(self, listen: str, sockets: list[socket.socket]) -> None:
        self._listen, self._sockets = listen, sockets
        self.addresses = [address.join(*each.getsockname()[:2]) for each in sockets]

    def listen(self) -> list[socket.socket]:
        """Start listening, and return the sockets. They are closed when the claim ends."""
        for each in self._sockets:
            # Connections inherit this, and those that linger then do not keep out the next server.
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                each.listen(socket.SOMAXCONN)
            except OSError as error:
                raise refusal(self._listen, _cause(error)) from None
        return self._sockets

    def hand_over(self, *, shared: bool) -> None:
        """Let gRPC bind sockets of its own to the port. Call it just before that.

        One front binds exclusively, and fails if another server has got in first. Several share
        the port by SO_REUSEPORT and would not notice, so the claim stays, and admits only sockets
        with that option, which another claim does not have.
        """
        for each in self._sockets:
            if shared:
                each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            else:
                each.close()


@contextmanager
def claim(listen: str, *, dual_stack: bool = True) -> Iterator[Claim]:
    """Hold one port on each address that `listen` names.

    With `dual_stack`, `[::]` takes IPv4 too where that is the system's default.
    """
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
                if family == socket.AF_INET6 and not dual_stack:
                    guard.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
                _bind(guard, number, port)
            except OSError as error:
                if error.errno in _ABSENT:
                    continue
                raise refusal(listen, _cause(error)) from None
            port = guard.getsockname()[1]
            claimed.append(guard)
        if not claimed:
            raise refusal(listen, "that is not an address of this machine")
        yield Claim(listen, claimed)


def _bind(guard: socket.socket, host: str, port: int) -> None:
    """Bind a socket exclusively.

    Sockets with SO_REUSEADDR may share a port while none listens, so it is not left set.
    """
    try:
        guard.bind((host, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        # It may be only the last server's connections, in TIME_WAIT.
        guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        guard.bind((host, port))
        guard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)


def _cause(error: OSError) -> str:
    return "the port is in use" if error.errno == errno.EADDRINUSE else str(error.strerror).lower()
