"""The interface through which clients call RPCs, in this process or on a server."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from google.protobuf.message import Message

from notelith.v1.note_service_pb2 import ImportNotesResponse

M = TypeVar("M", bound=Message)


class Caller(Protocol):
    """An RPC client, embedded or remote. A failed call raises `NotelithError`."""

    def call(self, method: str, request: Message, reply: type[M]) -> M:
        """Call a unary RPC by name, such as `GetNote`. `reply` is the response's class."""
        ...

    def stream(self, method: str, request: Message, reply: type[M]) -> Iterator[M]:
        """Call a server-streaming RPC and yield its replies."""
        ...

    def call_each(self, method: str, requests: Iterable[Message], reply: type[M]) -> Iterator[M]:
        """Send a stream of requests and yield replies in order. Another thread may iterate it."""

    def import_batches(self, batches: Iterable[bytes]) -> Iterator[ImportNotesResponse]:
        """Like `call_each`, for `ImportNotesRequest` messages that are already serialised."""

    def on_behalf_of(self, token: str | None) -> "Caller":
        """Return a caller with only a token's rights, or anonymous for None. Do not close it."""

    def close(self) -> None:
        """Release the store or the connection."""
        ...
