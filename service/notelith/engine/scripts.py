"""RPCs that are made of other calls.

A script is a generator that yields what it wants done and is sent the result, or has the refusal
thrown into it. It holds no transaction between steps, so it may wait on a model. A server drives
it on the event loop, where it must do next to no work of its own.
"""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from google.protobuf.message import Message

from notelith.model.errors import NotelithError

M = TypeVar("M", bound=Message)
T = TypeVar("T")


class Ask(NamedTuple):
    """A call of a method that is no script. The result is its serialised reply."""

    method: str
    request: bytes


Step: TypeAlias = Ask | Callable[[], Any]
Script: TypeAlias = Generator[Step, Any, T]


def ask(method: str, request: Message, reply: type[M]) -> Script[M]:
    return reply.FromString((yield Ask(method, request.SerializeToString())))


def wait(work: Callable[[], T]) -> Script[T]:
    """For work that waits on the outside world, and so gets a thread."""
    result: T = yield work
    return result


def advance(script: Script[Message], outcome: object) -> Step | bytes:
    """Give a script the outcome of its last step. Returns its next one, or its reply."""
    try:
        return script.throw(outcome) if isinstance(outcome, NotelithError) else script.send(outcome)
    except StopIteration as end:
        reply: bytes = end.value.SerializeToString()
        return reply
