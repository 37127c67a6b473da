"""The handlers of every RPC: one for each kind of method, with bytes in and bytes out."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from notelith.core import limits
from notelith.core.calls import Call, TooLong
from notelith.core.errors import NotelithError, Reason
from notelith.dispatch import Engine
from notelith.engine import methods
from notelith.engine.methods import Kind
from notelith.engine.scripts import Ask, Step, drive
from notelith.registry import METHODS
from notelith.server import tracing
from notelith.server.front import read_streams
from notelith.server.front.admission import Admission, Admitted
from notelith.server.front.authentication import Gate
from notelith.server.front.consistency import Consistency, Revisions
from notelith.server.front.interceptor import Answer, Transport, Work, intercepted
from notelith.server.front.worker_pool import Pool
from notelith.server.front.writer_client import Writes
from notelith.server.ipc import Channel, Outcome
from notelith.server.shared_metrics import Tally

# The records that a read may fetch on the event loop, at about a microsecond each.
INLINE_BUDGET = 5_000
# A larger request holds a note to parse, and the budget does not count that work.
INLINE_REQUEST_BYTES = 256 << 10
# Batches read and not yet acknowledged: one being committed, one prepared, one on its way.
IMPORT_WINDOW = 3
# Of a stream of scripts, enough run at once for small requests to share a commit.
SCRIPT_WINDOW = 128
SCRIPT_WINDOW_BYTES = 4 << 20

_Unary: TypeAlias = Callable[[str, bytes, Call], Awaitable[bytes]]


class Handlers:
    """Routes each call by its kind: to the event loop, a worker or the writer."""

    def __init__(
        self, engine: Engine, writes: Writes, pool: Pool, admission: Admission, call_seconds: float
    ) -> None:
        self._engine = engine
        self._gate = Gate(engine.store)
        self._admission = admission
        self._call_seconds = call_seconds
        self._writes = writes
        self._pool = pool
        self._revisions = Revisions(engine.revision)
        is_node = engine.store.held_sources is not None
        self._consistency = Consistency(engine.revision, writes, is_node=is_node)
        tallies = {name: Tally(admission.front, name) for name in read_streams.METHODS}
        self._readers = read_streams.Readers(
            engine, self._consistency, tallies, INLINE_BUDGET, self._read_here, self._long_read
        )
        self._feeds: set[asyncio.Task[None]] = set()
        self._draining = False
        self._spans = tracing.exporter()

    def of(self, service: ServiceDescriptor, transport: Transport) -> dict[str, Answer]:
        """Return the handlers of a service's RPCs, by name."""
        return {
            rpc.name: intercepted(rpc, self._work(rpc), self._admission, self._spans, transport)
            for rpc in service.methods
        }

    def drain(self) -> None:
        """End the streams, each at a point from which its client can go on."""
        self._draining = True
        self._revisions.look(wake_all=True)
        for feed in self._feeds:
            feed.cancel()

    def close(self) -> None:
        """Send the traces of the last calls."""
        if self._spans:
            self._spans.close()

    def _work(self, method: MethodDescriptor) -> Work:
        kind = METHODS[method.name].kind
        work: Callable[..., Awaitable[bytes | None]]
        if kind is Kind.READ_BATCHES:
            work = self._read_batches
        elif method.client_streaming:
            work = self._scripts if kind is Kind.SCRIPT else self._import
        elif method.server_streaming:
            work = self._stream if kind is Kind.STREAM else self._scan
        else:
            work = partial(self._once, self._unary(kind), kind in (Kind.WRITE, Kind.SCRIPT))
        # A script reads before it writes, and a Watch may go on from another node's revision.
        name, try_newest = method.name, kind in (Kind.SCRIPT, Kind.STREAM)
        reach = self._consistency.reach

        async def answer(context: Admitted) -> bytes | None:
            # First, since the caller's token may be among what this node has yet to apply.
            asked = context.envelope.consistency
            if (try_newest or asked != "fastest") and (
                refusal := await reach(asked, try_newest=try_newest)
            ):
                self._admit(name, context)
                raise refusal
            return await work(name, context)

        return answer

    def _admit(self, method: str, context: Admitted) -> Call:
        """Authorise one request, or one step of a scan, and cap its deadline.

        Only the store's owner, on the private socket, has no cap.
        """
        call = self._gate.admit(method, context.envelope)
        if not (call.local and context.peer.startswith("unix:")):
            latest = time.time() + self._call_seconds
            if call.deadline is None or call.deadline > latest:
                call.deadline = latest
        return call

    async def _once(self, work: _Unary, commits: bool, method: str, context: Admitted) -> bytes:
        call = self._admit(method, context)
        if commits:
            context.check_room()
        reply = await work(method, await context.request(), call)
        context.returning(reply, committed=commits)
        return reply

    def _unary(self, kind: Kind) -> _Unary:
        return {
            Kind.SHORT_READ: self._short_read,
            Kind.LONG_READ: self._long_read,
            Kind.WRITE: self._write,
            Kind.SCRIPT: self._script,
        }[kind]

    def _read_here(self, method: str, request: bytes, call: Call) -> bytes:
        """Run a read on the event loop. Raises `TooLong` if it is for a worker."""
        if len(request) > INLINE_REQUEST_BYTES:
            raise TooLong
        try:
            call.budget = INLINE_BUDGET
            return limits.reply(self._engine.read(method, request, call))
        finally:
            call.budget = None

    async def _short_read(self, method: str, request: bytes, call: Call) -> bytes:
        try:
            return self._read_here(method, request, call)
        except TooLong:
            pass
        return await self._long_read(method, request, call)

    async def _read_batches(self, method: str, context: Admitted) -> None:
        stream = read_streams.ReadStream(
            self._readers, context, partial(self._admit, method, context)
        )
        ended = asyncio.Event()
        with self._feeding(stream.serve(), ended.set):
            await ended.wait()

    async def _long_read(self, method: str, request: bytes, call: Call) -> bytes:
        return _reply(await self._pool.read(method, request, call))

    async def _write(self, method: str, request: bytes, call: Call) -> bytes:
        outcome = await self._writes.call(method, request, call)
        self._revisions.look()
        return _reply(outcome)

    async def _script(
        self, method: str, request: bytes, call: Call, turns: Sequence[asyncio.Event] = ()
    ) -> bytes:
        """Run a script.

        `turns` keeps the writes of a stream's scripts in order: this one's first write waits for
        the first event, which the script before it sets, and then sets the second.
        """

        async def perform(step: Step) -> object:
            if not isinstance(step, Ask):
                return await asyncio.to_thread(step)
            if (kind := METHODS[step.method].kind) is Kind.WRITE and turns:
                await turns[0].wait()
                turns[1].set()
            return await self._unary(kind)(step.method, step.request, call)

        return await drive(self._engine.script(method, request), perform)

    async def _scripts(self, method: str, context: Admitted) -> None:
        self._admit(method, context)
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
                call = self._admit(method, context)
                task = asyncio.create_task(self._script(method, request, call, turns))
                running.put_nowait((task, share))
                while held >= SCRIPT_WINDOW_BYTES:
                    room.clear()
                    await room.wait()

        try:
            with self._feeding(start_each(), lambda: running.put_nowait(None)):
                while started := await running.get():
                    await context.write(await started[0], committed=True)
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

    async def _stream(self, method: str, context: Admitted) -> None:
        call = self._gate.admit(method, context.envelope)
        request = await context.request()
        # Read before the item is, so that a commit between the two cannot be slept through.
        seen = self._engine.revision()
        for item in self._engine.stream(method, request, call):
            self._gate.admit(method, context.envelope)
            if item is None:
                await self._revisions.wait(seen)
            else:
                # A slow client stops only this coroutine, which holds no transaction.
                await context.write(item)
            if self._draining:
                raise _stopping()
            seen = self._engine.revision()

    async def _scan(self, method: str, context: Admitted) -> None:
        self._admit(method, context)
        request, cursor = await context.request(), b""
        while True:
            # A scan that needs a second step is long, and not worth trying within a budget.
            read = self._long_read if cursor else self._short_read
            step = await read(
                method, methods.join_parts([cursor, request]), self._admit(method, context)
            )
            cursor, *replies = methods.split_parts(step)
            for reply in replies:
                await context.write(reply)
            if not cursor:
                return
            if self._draining:
                raise _stopping()

    async def _import(self, method: str, context: Admitted) -> None:
        self._admit(method, context)
        window = asyncio.Semaphore(IMPORT_WINDOW)
        outcomes: asyncio.Queue[asyncio.Future[Outcome] | None] = asyncio.Queue()

        async def forward(link: Channel) -> None:
            while await window.acquire() and isinstance(batch := await context.read(), bytes):
                outcomes.put_nowait(link.send(method, batch, self._admit(method, context)))

        async with self._writes.importing() as link:
            with self._feeding(forward(link), lambda: outcomes.put_nowait(None)):
                while outcome := await outcomes.get():
                    reply = _reply(await outcome)
                    window.release()
                    self._revisions.look()
                    await context.write(reply, committed=True)


def _reply(outcome: Outcome) -> bytes:
    if isinstance(outcome, NotelithError):
        raise outcome
    return outcome


def _stopping() -> NotelithError:
    return NotelithError(Reason.UNAVAILABLE, "the server is stopping")
