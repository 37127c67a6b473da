"""The kinds of RPC handler, each with the signature that its functions must have.

`notelith/registry.py` declares every RPC with the functions here.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

from google.protobuf.message import Message

from notelith import _native
from notelith.core import lazy_imports
from notelith.engine.access import Need
from notelith.engine.change import Change, Drafts
from notelith.engine.scripts import Script, method_name
from notelith.engine.view import View, Views

R = TypeVar("R")

_SIZE_BYTES = 8


class Kind(Enum):
    """How a handler is run. The function of the same name, below, describes each."""

    SHORT_READ = auto()
    LONG_READ = auto()
    WRITE = auto()
    STREAM = auto()
    SCAN = auto()
    SCRIPT = auto()
    READ_BATCHES = auto()


@dataclass
class Method:
    """An RPC, or a step of a script. Its functions are imported on first use."""

    kind: Kind
    handler_reference: Callable[..., Any]
    # None for a step, which no caller can reach.
    need: Need | None
    prepare_reference: Callable[..., Any] | None = None
    # For a step: the RPC whose request it takes. Empty if it takes an earlier step's result.
    request_of: str | None = None

    @cached_property
    def name(self) -> str:
        """The name in the registry: the handler's, in CamelCase."""
        return method_name(lazy_imports.name_of(self.handler_reference).rpartition(".")[2])

    @property
    def messages(self) -> Any:
        """The generated module that has the messages of its service."""
        service = lazy_imports.name_of(self.handler_reference).split(".")[2]
        return import_module(f"notelith.v1.{service}_service_pb2")

    @cached_property
    def decode(self) -> Callable[[bytes], Any]:
        """The function that turns a serialised request into the handler's argument."""
        if self.request_of == "":
            return pickle.loads
        # A batch stays in Rust, which makes no Python object of its files.
        if self.name in ("ImportNotes", "ImportBatch"):
            return _native.Batch
        request = getattr(self.messages, f"{self.request_of or self.name}Request")
        decode: Callable[[bytes], Any] = request.FromString
        return decode

    @cached_property
    def handler(self) -> Callable[..., Any]:
        """The function that implements the method."""
        return lazy_imports.load(self.handler_reference)

    @cached_property
    def prepare(self) -> Callable[[Views, Any, Drafts], Any] | None:
        """The function that a write runs before the write lock is taken, if it has one."""
        return self.prepare_reference and lazy_imports.load(self.prepare_reference)


def short_read(handler: Callable[[View, Any], Message | bytes], need: Need | None = None) -> Method:
    """Declare a read that is usually quick. A server tries it on its event loop, with a budget."""
    return Method(Kind.SHORT_READ, handler, need)


def long_read(handler: Callable[[View, Any], Message | bytes], need: Need | None = None) -> Method:
    """Declare a read that a server always gives to a worker process."""
    return Method(Kind.LONG_READ, handler, need)


def write(
    handler: Callable[[Change, R], Message],
    need: Need | None = None,
    prepare: Callable[[Views, Any, Drafts], R] | None = None,
) -> Method:
    """Declare a write, which becomes at most one revision.

    The engine sets the reply's `revision`, and honours the request's `request_id` and
    `validate_only` if it has them. `prepare` runs before the write lock is taken, and returns what
    the handler gets as its request.
    """
    return Method(Kind.WRITE, handler, need, prepare)


def stream(handler: Callable[[Views, Any], Iterator[Message | None]], need: Need) -> Method:
    """Declare a streaming read. Its handler yields None to wait for a new revision."""
    return Method(Kind.STREAM, handler, need)


def scan(
    handler: Callable[[View, Any, bytes], tuple[bytes, Sequence[Message | bytes]]], need: Need
) -> Method:
    """Declare a stream that is made of separate reads, so that any process can run any of them.

    The handler takes a cursor, and returns the next with some replies. The cursor is empty before
    the first read and after the last. Between processes, a read's request is `join_parts([cursor,
    request])`, and its reply is `join_parts([cursor, *replies])`.
    """
    return Method(Kind.SCAN, handler, need)


def script(handler: Callable[[Any], Script[Message]], need: Need) -> Method:
    """Declare an RPC made of other calls: see `scripts.py`. A stream runs it for each request."""
    return Method(Kind.SCRIPT, handler, need)


def read_batches(
    handler: Callable[[View, _native.ReadBatch, int], _native.ReadStep], need: Need
) -> Method:
    """Declare the stream that carries other reads. Only a server has it."""
    return Method(Kind.READ_BATCHES, handler, need)


def step(method: Method, *, request_of: str = "") -> Method:
    """Mark a read or a write as internal, so that only a script may call it."""
    return replace(method, request_of=request_of)


def join_parts(parts: Iterable[bytes]) -> bytes:
    """Concatenate byte strings, each prefixed with its length."""
    return b"".join(
        piece for part in parts for piece in (len(part).to_bytes(_SIZE_BYTES, "big"), part)
    )


def split_parts(data: bytes) -> list[bytes]:
    """Split the output of `join_parts` back into its byte strings."""
    parts, end = [], 0
    while end < len(data):
        start = end + _SIZE_BYTES
        end = start + int.from_bytes(data[end:start], "big")
        parts.append(data[start:end])
    return parts
