"""RPCs that are made of other calls.

A script is a generator that yields what it wants done and is sent the result, or has the refusal
thrown into it. It holds no transaction between steps, so it may wait on a model. A server drives
it on the event loop, where it must do next to no work of its own.
"""

from collections.abc import Awaitable, Callable, Generator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from google.protobuf.message import Message

from notelith.core.errors import NotelithError

M = TypeVar("M", bound=Message)
T = TypeVar("T")


class Ask(NamedTuple):
    """A script's request to call a handler that is not a script. It gets the serialised reply."""

    handler: Callable[..., object]
    request: bytes

    @property
    def method(self) -> str:
        """The handler's name in the registry."""
        return method_name(self.handler.__name__)


Step: TypeAlias = Ask | Callable[[], Any]
Script: TypeAlias = Generator[Step, Any, T]


def method_name(function: str) -> str:
    """The name of the RPC or step that a handler answers: `GetNote` for `get_note`."""
    return function.title().replace("_", "")


def ask(handler: Callable[..., M], request: Message, reply: type[M]) -> Script[M]:
    """Call a handler from a script, in a transaction of its own. Use with `yield from`."""
    return reply.FromString((yield Ask(handler, request.SerializeToString())))


def wait(work: Callable[[], T]) -> Script[T]:
    """Run blocking I/O from a script, which a server does in a thread. Use with `yield from`."""
    result: T = yield work
    return result


async def drive(script: Script[Message], perform: Callable[[Step], Awaitable[object]]) -> bytes:
    """Run a script to its end, with `perform` doing each step. Returns the serialised reply."""
    try:
        step = next(script)
        while True:
            try:
                outcome = await perform(step)
            except NotelithError as refusal:
                step = script.throw(refusal)
            else:
                step = script.send(outcome)
    except StopIteration as end:
        reply: bytes = end.value.SerializeToString()
        return reply


def drive_blocking(script: Script[Message], perform: Callable[[Step], object]) -> bytes:
    """`drive` for a caller that has no event loop."""

    async def perform_now(step: Step) -> object:
        return perform(step)

    try:
        drive(script, perform_now).send(None)
    except StopIteration as end:
        reply: bytes = end.value
        return reply
    raise AssertionError("no step waits, so the script ends at its first turn")
