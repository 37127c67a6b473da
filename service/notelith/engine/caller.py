"""The interface through which clients call RPCs, in this process or on a server."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from google.protobuf.message import Message

from notelith.v1.note_service_pb2 import ImportNotesResponse

M = TypeVar("M", bound=Message)


class Caller(Protocol):
    """The API, wherever it runs. Every refusal is a `NotelithError`."""

    def call(self, method: str, request: Message, reply: type[M]) -> M: ...

    def stream(self, method: str, request: Message, reply: type[M]) -> Iterator[M]: ...

    def call_each(self, method: str, requests: Iterable[Message], reply: type[M]) -> Iterator[M]:
        """Answer a stream of requests in order. Another thread may draw them."""

    def import_batches(self, batches: Iterable[bytes]) -> Iterator[ImportNotesResponse]:
        """Answer each serialised `ImportNotesRequest` in order. Another thread may draw them."""

    def on_behalf_of(self, token: str | None) -> "Caller":
        """A caller with the rights of this token, or of a stranger. Do not close it."""

    def close(self) -> None: ...
