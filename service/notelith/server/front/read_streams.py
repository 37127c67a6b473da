"""One `ReadStream` call: batches of small reads in, and their results out."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from google.rpc import code_pb2

from notelith._native import ReadBatch
from notelith.core import limits
from notelith.core.calls import Call, TooLong
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.dispatch import Engine
from notelith.engine import access
from notelith.registry import NEEDS, SMALL_READS
from notelith.rpc import status
from notelith.server.front.admission import Admitted
from notelith.server.front.consistency import Consistency
from notelith.server.shared_metrics import Tally
from notelith.v1.read_service_pb2 import ReadResult, ReadStreamResponse

METHODS = SMALL_READS

# The reads of one stream that may be with workers at once. Further batches wait.
_MOST_SLOW_READS = 256
# A stream gives other callers their turn this often, and sends its results so far.
_TURN_SECONDS = 0.01
_TURN_BYTES = 1 << 20


class Readers(NamedTuple):
    """What the streams of one front share."""

    engine: Engine
    consistency: Consistency
    tallies: Mapping[str, Tally]
    # The records that one read may fetch on the event loop.
    budget: int
    # Each takes a method, a request and a call. The first raises `TooLong` past the budget.
    read_here: Callable[[str, bytes, Call], bytes]
    read_in_worker: Callable[[str, bytes, Call], Awaitable[bytes]]


class ReadStream:
    """Answers a stream's batches. `admit` checks its token anew, and gives a call."""

    def __init__(self, readers: Readers, context: Admitted, admit: Callable[[], Call]) -> None:
        self._readers, self._context, self._admit = readers, context, admit
        self._slow: dict[asyncio.Task[None], int | None] = {}

    async def serve(self) -> None:
        """Answer until the client has no more to send, and every read has its result."""
        self._admit()
        try:
            while (request := await self._context.read()) is not None:
                await self._answer(ReadBatch(request, limits.ALL["batch_reads"]))
                self._context.answered()
            await asyncio.gather(*self._slow, return_exceptions=True)
        finally:
            for task in self._slow:
                task.cancel()

    async def _answer(self, batch: ReadBatch) -> None:
        arrived, readers = time.time(), self._readers
        limits.check("batch_reads", len(batch), "the number of reads")
        if cancelled := set(batch.cancelled_ids):
            for task in (task for task, id in self._slow.items() if id in cancelled):
                task.cancel()
        refusal = None
        if wanted := batch.consistency:
            refusal = await readers.consistency.reach(wanted, try_newest=False)
        call = self._admit()
        if refusal:
            reads = batch.take_all()
            await self._send([self._result(*own[:2], refusal, arrived) for own in reads])
        while batch:
            call.budget = readers.budget
            step = readers.engine.read_some(batch, call, int((time.time() - arrived) * 1000))
            call.budget, seconds = None, time.time() - arrived
            for method, count in (("GetNote", step.gets), ("Traverse", step.walks)):
                if count:
                    readers.tallies[method].add(code_pb2.OK, seconds, count)
            if reply := step.reply:
                await self._context.write(reply)
            if left := step.left:
                await self._answer_each(left, call, arrived)

    async def _answer_each(
        self, reads: list[tuple[int, str, bytes, int]], shared: Call, arrived: float
    ) -> None:
        """Give reads to their own handlers, as a call for each would."""
        results: list[ReadResult] = []
        began, size = time.time(), 0
        for id, method, request, timeout_ms in reads:
            ends = shared.deadline, arrived + timeout_ms / 1000 if timeout_ms else None
            call = replace(shared, deadline=min(filter(None, ends), default=None))
            outcome: bytes | Exception
            try:
                if method not in METHODS:
                    raise invalid("method", f"{shown(method)} is none of {', '.join(METHODS)}")
                access.authorise(call.grant, method, NEEDS[method])
                call.check_deadline()
                outcome = self._readers.read_here(method, request, call)
                size += len(outcome)
            except TooLong:
                await self._start_slow(id, method, request, call, arrived)
                continue
            except Exception as error:
                outcome = error
            results.append(self._result(id, method, outcome, arrived))
            if size > _TURN_BYTES or time.time() - began > _TURN_SECONDS:
                await self._send(results)
                results, began, size = [], time.time(), 0
        await self._send(results)

    async def _start_slow(
        self, id: int, method: str, request: bytes, call: Call, arrived: float
    ) -> None:
        async def read() -> None:
            try:
                reply = await self._readers.read_in_worker(method, request, call)
                self._context.check_room_for(reply)
                result = self._result(id, method, reply, arrived)
            except Exception as error:
                result = self._result(id, method, error, arrived)
            # A write that has begun must end, so it can no longer be cancelled by its id.
            self._slow[task] = None
            await self._send([result])

        def ended(task: asyncio.Task[None]) -> None:
            del self._slow[task]
            if task.cancelled():
                self._readers.tallies[method].add(code_pb2.CANCELLED, time.time() - arrived)
            else:
                # It fails only if the stream has, which its reader finds out.
                task.exception()

        await asyncio.sleep(0)
        if len(self._slow) >= _MOST_SLOW_READS:
            await asyncio.wait(self._slow, return_when=asyncio.FIRST_COMPLETED)
        task = asyncio.create_task(read())
        self._slow[task] = id
        task.add_done_callback(ended)

    def _result(
        self, id: int, method: str, outcome: bytes | Exception, arrived: float
    ) -> ReadResult:
        if isinstance(outcome, bytes):
            result, code = ReadResult(id=id, response=outcome), int(code_pb2.OK)
        else:
            trace = self._context.envelope.trace
            failure = status.encode(status.as_refusal(outcome, method, trace))
            result, code = ReadResult(id=id, status=failure.SerializeToString()), failure.code
        if tally := self._readers.tallies.get(method):
            tally.add(code, time.time() - arrived)
        return result

    async def _send(self, results: list[ReadResult]) -> None:
        if results:
            await self._context.write(ReadStreamResponse(results=results).SerializeToString())
