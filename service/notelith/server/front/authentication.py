"""Authentication: identifying a caller from a call's headers and peer address."""

import time
from typing import Any, NamedTuple, Protocol, Self

from notelith.core.calls import NO_TRACE, Call, Grant, Trace
from notelith.core.errors import NotelithError, Reason
from notelith.engine import access
from notelith.registry import NEEDS
from notelith.rpc.address import (
    ACTOR_HEADER,
    CONSISTENCY_HEADER,
    STRANGER,
    TOKEN_HEADER,
    decoded_actor,
    is_local_peer,
)
from notelith.server import offline_limit, tracing
from notelith.store.environment import Store

_BEARER = "bearer "


class Context(Protocol):
    """A call as its transport presents it. gRPC's context is one, and so is an HTTP exchange."""

    def peer(self) -> str:
        """The caller's address, with its kind before a colon."""

    def invocation_metadata(self) -> Any:
        """The headers, as pairs of a lower-case name and a value."""

    def time_remaining(self) -> float | None:
        """The seconds until the caller's deadline, if it has one."""

    async def read(self) -> object:
        """The next request's bytes, or anything else if there are no more."""

    async def write(self, message: bytes, /) -> None:
        """Send one reply of a stream."""

    def add_done_callback(self, callback: Any, /) -> None:
        """Have `callback` called, with one argument, once the last reply has been sent."""


class Envelope(NamedTuple):
    """What a call says besides its messages. It is read from gRPC once, which is slow to ask."""

    peer: str
    authorization: str | None = None
    actor: str = ""
    consistency: str = "fastest"
    # By `time.time()`.
    deadline: float | None = None
    trace: Trace = NO_TRACE

    @classmethod
    def of(cls, context: Context) -> Self:
        """Read a call's address, headers and deadline."""
        headers: dict[str, Any] = dict(context.invocation_metadata() or ())
        remaining = context.time_remaining()
        return cls(
            context.peer(),
            headers.get(TOKEN_HEADER),
            headers.get(ACTOR_HEADER, ""),
            headers.get(CONSISTENCY_HEADER, "fastest"),
            None if remaining is None else time.time() + remaining,
            tracing.read(headers),
        )


class Gate:
    """Authenticates and authorises calls against the store's tokens."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._is_node = offline_limit.is_needed()

    def admit(self, rpc: str, envelope: Envelope) -> Call:
        """Check that the caller may use this RPC, and return its `Call`.

        A stream asks again before each message, so that revocation or a lapsed lease ends it.
        """
        grant, local = self._identify(envelope)
        access.authorise(grant, rpc, NEEDS.get(rpc))
        actor = envelope.actor and decoded_actor(envelope.actor)
        actor = access.actor_of(grant, actor)
        return Call(actor, local, envelope.deadline, None, grant, envelope.trace)

    def authenticate(self, context: Context) -> None:
        """Check the token alone, for services that any token may use."""
        self._identify(Envelope.of(context))

    def _identify(self, envelope: Envelope) -> tuple[Grant | None, bool]:
        """The grant, and whether the caller is the owner on this machine."""
        if (authorization := envelope.authorization) is None:
            # Only the store's owner can reach the private socket.
            if envelope.peer.startswith("unix:"):
                return None, True
            return access.authenticate(self._store, None), is_local_peer(envelope.peer)
        if authorization == STRANGER:
            return access.authenticate(self._store, None), False
        if authorization[: len(_BEARER)].lower() != _BEARER:
            message = f"the {TOKEN_HEADER} header must be `Bearer SECRET`"
            raise NotelithError(Reason.UNAUTHENTICATED, message)
        if self._is_node:
            offline_limit.check()
        return access.authenticate(self._store, authorization[len(_BEARER) :].strip()), False
