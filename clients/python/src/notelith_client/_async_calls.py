"""The same RPCs for asyncio, on the same connection.

They do not use `grpc.aio`, which reports INTERNAL in place of a call's status when a stream ends
during a send. An import could then not tell a break from a refusal.
"""

import asyncio
import concurrent.futures
import threading
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
)
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

import grpc

from notelith_client import _rpcs
from notelith_client._calls import Exchange, Reply, Request, Rpc, ServerStream
from notelith_client._gatherer import NotGatheredError, Read
from notelith_client._messages import Fields
from notelith_client._session import Metadata
from notelith_client.errors import from_rpc_error

T = TypeVar("T")


def in_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    """A stream may wait for ever, which would use up a pool's threads and hold up the exit."""
    outcome: concurrent.futures.Future[T] = concurrent.futures.Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="notelith-client", daemon=True).start()
    return asyncio.wrap_future(outcome)


class LoopCaller:
    """Lets another thread wait for work that must be done on the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._closed = False
        self._waiting: concurrent.futures.Future[Any] | None = None

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        async def awaited() -> T:
            return await work()

        if self._closed:
            raise concurrent.futures.CancelledError
        self._waiting = waiting = asyncio.run_coroutine_threadsafe(awaited(), self._loop)
        if self._closed:
            waiting.cancel()
        return waiting.result()

    def iterate(self, items: AsyncIterable[T]) -> Iterator[T]:
        iterator = aiter(items)
        with suppress(StopAsyncIteration):
            while True:
                yield self.run(iterator.__anext__)

    def close(self) -> None:
        self._closed = True
        if self._waiting:
            self._waiting.cancel()


async def asynchronous(items: Iterable[T] | AsyncIterable[T]) -> AsyncIterator[T]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item


class AsyncStream(AsyncIterator[Reply]):
    """A call's replies. Leaving its `async with`, or dropping it, cancels the call.

    A read that is cancelled, as by `asyncio.timeout`, loses nothing: the next takes its place.
    """

    def __init__(self, replies: Iterator[Reply], *cancels: Callable[[], None]) -> None:
        self._replies, self._cancels = replies, cancels
        self._reading: asyncio.Future[Reply | None] | None = None

    async def __anext__(self) -> Reply:
        replies = self._replies
        self._reading = reading = self._reading or in_thread(lambda: next(replies, None))
        await asyncio.wait([reading])
        self._reading = None
        if reading.cancelled() or (reply := reading.result()) is None:
            raise StopAsyncIteration
        return reply

    def cancel(self) -> None:
        for cancel in self._cancels:
            cancel()
        if self._reading and not self._reading.get_loop().is_closed():
            self._reading.cancel()

    __del__ = cancel

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.cancel()


class AsyncUnary(Rpc, Generic[Request, Reply]):
    async def __call__(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> Reply:
        attempts, request = self._attempts(timeout, metadata), self._completed(request, fields)
        try:
            while True:
                try:
                    reply: Reply = await _result(attempts.start(request))
                    return attempts.received(reply)
                except NotGatheredError:
                    attempts.gathers = False
                except grpc.RpcError as failure:
                    await asyncio.sleep(attempts.pause_after(from_rpc_error(failure)))
        finally:
            attempts.cancel()


async def _result(future: Any) -> Any:
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        # The loop may have closed since the call was cancelled.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(done.set)

    future.add_done_callback(wake)
    left = future.time_remaining() if isinstance(future, Read) else None
    with suppress(TimeoutError):
        async with asyncio.timeout(left):
            await done.wait()
    return future.result()


class AsyncPaged(AsyncUnary[Request, Reply]):
    async def pages(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> AsyncIterator[Reply]:
        """Each page's reply, fetched when it is asked for. Each has the whole `timeout`."""
        following = _rpcs.copy_of(_rpcs.request_of(self._method.path, request, fields))
        while True:
            page: Any = await self(following, timeout=timeout, metadata=metadata)
            following.page_token = page.next_page_token
            yield page
            if not following.page_token:
                return


class AsyncServerStream(Rpc, Generic[Request, Reply]):
    def __call__(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> AsyncStream[Reply]:
        rpc = ServerStream[Request, Reply](self._session, self._method)
        replies = rpc(request, timeout=timeout, metadata=metadata, **fields)
        return AsyncStream(replies, replies.cancel)


class AsyncExchange(Rpc, Generic[Request, Reply]):
    def __call__(
        self,
        requests: Iterable[Request | Fields] | AsyncIterable[Request | Fields],
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
    ) -> AsyncStream[Reply]:
        """If `requests` raises, the error follows the last reply."""
        loop = LoopCaller()
        rpc = Exchange[Request, Reply](self._session, self._method)
        replies = rpc(loop.iterate(asynchronous(requests)), timeout=timeout, metadata=metadata)
        return AsyncStream(replies, replies.cancel, loop.close)
