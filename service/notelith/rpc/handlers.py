"""The handlers of every RPC: one for each kind of method, with bytes in and bytes out."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias
from urllib.parse import unquote_to_bytes

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from notelith.engine import steps
from notelith.engine.engine import Engine
from notelith.engine.methods import METHODS, RPCS, Kind
from notelith.engine.scripts import Ask, advance
from notelith.model import limits
from notelith.model.calls import Call, TooLong
from notelith.model.errors import NotelithError, Reason, invalid
from notelith.rpc import status
from notelith.rpc.address import ACTOR_HEADER, is_local_peer
from notelith.rpc.frames import Link, Outcome
from notelith.rpc.pool import Pool
from notelith.rpc.revisions import Revisions
from notelith.rpc.writes import Writes

# The records that a read may fetch on the event loop, at about a microsecond each.
INLINE_BUDGET = 5_000
# A larger request holds a note to parse, and the budget does not count that work.
INLINE_REQUEST_BYTES = 256 << 10
# Batches read and not yet acknowledged: one being committed, one prepared, one on its way.
IMPORT_WINDOW = 3
# Of a stream of scripts, enough run at once for small requests to share a commit.
SCRIPT_WINDOW = 128
SCRIPT_WINDOW_BYTES = 4 << 20

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"
_Handler: TypeAlias = Callable[[Any, Context], Awaitable[bytes | None]]
_Work: TypeAlias = Callable[[str, Any, Context], Awaitable[bytes | None]]


class Handlers:
    def __init__(self, engine: Engine, writes: Writes, pool: Pool) -> None:
        self._engine = engine
        self._writes = writes
        self._pool = pool
        self._revisions = Revisions(engine.revision)
        self._feeds: set[asyncio.Task[None]] = set()
        self._draining = False

    def of(self, service: ServiceDescriptor) -> "dict[str, grpc.RpcMethodHandler[bytes, bytes]]":
        """gRPC answers UNIMPLEMENTED for an RPC that the engine lacks."""
        return {rpc.name: self._handler(rpc) for rpc in service.methods if rpc.name in RPCS}

    def drain(self) -> None:
        """End the streams, each at a point from which its client can go on."""
        self._draining = True
        self._revisions.look(wake_all=True)
        for feed in self._feeds:
            feed.cancel()

    def _handler(self, method: MethodDescriptor) -> "grpc.RpcMethodHandler[bytes, bytes]":
        name, kind = method.name, METHODS[method.name].kind
        if kind is Kind.STREAM:
            return grpc.unary_stream_rpc_method_handler(_answering(name, self._stream))
        if kind is Kind.SCAN:
            return grpc.unary_stream_rpc_method_handler(_answering(name, self._scan))
        if method.client_streaming:
            work = self._scripts if kind is Kind.SCRIPT else self._import
            return grpc.stream_stream_rpc_method_handler(_answering(name, work))
        return grpc.unary_unary_rpc_method_handler(_answering(name, self._unary(kind)))

    def _unary(self, kind: Kind) -> Callable[[str, bytes, Context], Awaitable[bytes]]:
        return {
            Kind.SHORT_READ: self._short_read,
            Kind.LONG_READ: self._long_read,
            Kind.WRITE: self._write,
            Kind.SCRIPT: self._script,
        }[kind]

    async def _short_read(self, method: str, request: bytes, context: Context) -> bytes:
        try:
            if len(request) <= INLINE_REQUEST_BYTES:
                return self._engine.read(method, request, _call(context, budget=INLINE_BUDGET))
        except TooLong:
            pass
        return await self._long_read(method, request, context)

    async def _long_read(self, method: str, request: bytes, context: Context) -> bytes:
        return _reply(await self._pool.read(method, request, _call(context)))

    async def _write(self, method: str, request: bytes, context: Context) -> bytes:
        outcome = await self._writes.call(method, request, _call(context, _actor(context)))
        self._revisions.look()
        return _reply(outcome)

    async def _script(
        self, method: str, request: bytes, context: Context, turns: Sequence[asyncio.Event] = ()
    ) -> bytes:
        """With `turns`, its first write waits for the first of them, and sets the second."""
        script = self._engine.script(method, request)
        outcome: object = None
        while not isinstance(step := advance(script, outcome), bytes):
            try:
                if isinstance(step, Ask):
                    if (kind := METHODS[step.method].kind) is Kind.WRITE and turns:
                        await turns[0].wait()
                        turns[1].set()
                    outcome = await self._unary(kind)(*step, context)
                else:
                    outcome = await asyncio.to_thread(step)
            except NotelithError as refusal:
                outcome = refusal
        return step

    async def _scripts(self, method: str, _: object, context: Context) -> None:
        running: asyncio.Queue[tuple[asyncio.Task[bytes], int] | None] = asyncio.Queue()
        room, held = asyncio.Event(), 0

        async def start_each() -> None:
            nonlocal held
            turn = asyncio.Event()
            turn.set()
            while isinstance(request := await context.read(), bytes):
                share = max(len(request), SCRIPT_WINDOW_BYTES // SCRIPT_WINDOW)
                held += share
                turns = turn, (turn := asyncio.Event())
                task = asyncio.create_task(self._script(method, request, context, turns))
                running.put_nowait((task, share))
                while held >= SCRIPT_WINDOW_BYTES:
                    room.clear()
                    await room.wait()

        try:
            with self._feeding(start_each(), lambda: running.put_nowait(None)):
                while started := await running.get():
                    await context.write(await started[0])
                    held -= started[1]
                    room.set()
        finally:
            left = (running.get_nowait() for _ in range(running.qsize()))
            tasks = [started[0] for started in left if started]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    @contextmanager
    def _feeding(
        self, reading: Coroutine[Any, Any, None], ended: Callable[[], None]
    ) -> Iterator[None]:
        """Read a client's stream during the `with`, until that ends or the server drains."""
        feed = asyncio.create_task(reading)
        feed.add_done_callback(lambda _: ended())
        self._feeds.add(feed)
        try:
            if self._draining:
                raise _stopping()
            yield
            if feed.cancelled():
                raise _stopping()
            feed.result()
        finally:
            self._feeds.discard(feed)
            feed.cancel()

    async def _stream(self, method: str, request: bytes, context: Context) -> None:
        # Read before the item is, so that a commit between the two cannot be slept through.
        seen = self._engine.revision()
        for item in self._engine.stream(method, request, _call(context)):
            if item is None:
                await self._revisions.wait(seen)
            else:
                # A slow client stops only this coroutine, which holds no transaction.
                await context.write(item)
            if self._draining:
                raise _stopping()
            seen = self._engine.revision()

    async def _scan(self, method: str, request: bytes, context: Context) -> None:
        cursor = b""
        while True:
            # A scan that needs a second step is long, and not worth trying within a budget.
            read = self._long_read if cursor else self._short_read
            step = await read(method, steps.join([cursor, request]), context)
            cursor, *replies = steps.split(step)
            for reply in replies:
                await context.write(reply)
            if not cursor:
                return
            if self._draining:
                raise _stopping()

    async def _import(self, method: str, _: object, context: Context) -> None:
        call = _call(context, _actor(context))
        window = asyncio.Semaphore(IMPORT_WINDOW)
        outcomes: asyncio.Queue[asyncio.Future[Outcome] | None] = asyncio.Queue()

        async def forward(link: Link) -> None:
            while await window.acquire() and isinstance(batch := await context.read(), bytes):
                outcomes.put_nowait(link.send(method, batch, call))

        async with self._writes.importing() as link:
            with self._feeding(forward(link), lambda: outcomes.put_nowait(None)):
                while outcome := await outcomes.get():
                    reply = _reply(await outcome)
                    window.release()
                    self._revisions.look()
                    await context.write(reply)


def _answering(method: str, work: _Work) -> _Handler:
    async def answer(request: object, context: Context) -> bytes | None:
        try:
            return await work(method, request, context)
        except grpc.aio.BaseError:
            # The client has gone, and there is nobody to tell.
            return None
        except Exception as error:
            refusal = status.as_refusal(error, method)
        rich = status.encode(refusal)
        trailers = ((status.DETAILS_TRAILER, rich.SerializeToString()),)
        return await context.abort(grpc.StatusCode[refusal.reason.status], rich.message, trailers)

    return answer


def _call(context: Context, actor: str = "", budget: int | None = None) -> Call:
    remaining = context.time_remaining()
    deadline = None if remaining is None else time.time() + remaining
    return Call(actor, is_local_peer(context.peer()), deadline, budget)


def _actor(context: Context) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == ACTOR_HEADER:
            name = unquote_to_bytes(value)
            limits.check("actor_bytes", len(name), f"the length of the {ACTOR_HEADER} header")
            try:
                actor = name.decode()
            except UnicodeDecodeError:
                raise invalid(ACTOR_HEADER, "is not percent-encoded UTF-8") from None
            if min(name, default=0x20) < 0x20:
                raise invalid(ACTOR_HEADER, "holds a control character")
            return actor
    return ""


def _reply(outcome: Outcome) -> bytes:
    if isinstance(outcome, NotelithError):
        raise outcome
    return outcome


def _stopping() -> NotelithError:
    return NotelithError(Reason.UNAVAILABLE, "the server is stopping")
