"""Small reads, sent together on one `ReadStream`, at a fraction of the cost of a call for each."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from typing import Any, NamedTuple

import grpc
from google.rpc.status_pb2 import Status

from notelith_client.v1.read_service_pb2 import ReadResult, ReadStreamRequest, ReadStreamResponse

SMALL_READS = frozenset(
    f"/notelith.v1.{name}"
    for name in (
        "NoteService/GetNote",
        "GraphService/Traverse",
        "GraphService/FindPath",
        "GraphService/QueryNotes",
        "MemoryService/ListFacts",
        "HistoryService/ListVersions",
    )
)

_BATCH_READS = 1_000
_BATCH_BYTES = 64 << 10
# A larger request is a plain call.
_SMALL_BYTES = 16 << 10
# A read that comes longer than this after the last is a plain call, and an idle stream closes.
_IDLE_SECONDS = 1.0
# For how long reads are plain calls once a server has refused the stream, or has not known it.
_REFUSED_SECONDS = 1.0
_UNKNOWN_SECONDS = 60.0
_CODES = {code.value[0]: code for code in grpc.StatusCode}


class NotGatheredError(Exception):
    """The stream has ended without this read's result, so it must be a plain call."""


class _Trailer(NamedTuple):
    key: str
    value: bytes


class _ReadError(grpc.RpcError):
    """A read's failure, in the form of a failed call's."""

    def __init__(self, status: Status) -> None:
        self._status = status

    def code(self) -> grpc.StatusCode:
        return _CODES.get(self._status.code, grpc.StatusCode.UNKNOWN)

    def details(self) -> str:
        return self._status.message

    def trailing_metadata(self) -> Any:
        return (_Trailer("grpc-status-details-bin", self._status.SerializeToString()),)


class Read:
    """One attempt at a read. It is used as the future of a gRPC call is."""

    def __init__(
        self, path: str, request: bytes, decode: Callable[[bytes], Any], deadline: float | None
    ) -> None:
        self.method, self.request = path.rpartition("/")[2], request
        self.id = 0
        self.stream: _Stream | None = None
        self._decode, self._deadline = decode, deadline
        self._outcome: Future[ReadResult | Exception] = Future()

    def time_remaining(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def settle(self, outcome: ReadResult | Exception) -> None:
        with suppress(InvalidStateError):
            self._outcome.set_result(outcome)

    def add_done_callback(self, callback: Callable[[object], None]) -> None:
        """It is not called when the deadline passes, which only `result` notices."""
        self._outcome.add_done_callback(callback)

    def cancel(self) -> None:
        if self._outcome.cancel() and self.stream:
            self.stream.withdraw(self)

    def result(self) -> Any:
        try:
            outcome = self._outcome.result(self.time_remaining())
        except CancelledError:
            raise grpc.FutureCancelledError from None
        except TimeoutError:
            late = grpc.StatusCode.DEADLINE_EXCEEDED.value[0]
            raise _ReadError(Status(code=late, message="Deadline Exceeded")) from None
        finally:
            self.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        if outcome.HasField("response"):
            return self._decode(outcome.response)
        raise _ReadError(Status.FromString(outcome.status))


class Gatherer:
    """Gathers the small reads for one server, on a stream that is open while there are any."""

    def __init__(
        self, channel: grpc.Channel, headers: Callable[[], Any], consistency: Callable[[], str]
    ) -> None:
        self._open = channel.stream_stream(
            "/notelith.v1.ReadService/ReadStream",
            ReadStreamRequest.SerializeToString,
            ReadStreamResponse.FromString,
        )
        self._headers, self._consistency = headers, consistency
        self._lock = threading.Lock()
        self._stream: _Stream | None = None
        self._last_read = -math.inf

    def add(self, read: Read) -> bool:
        """Queue a read, or return False if it should be a plain call."""
        if len(read.request) > _SMALL_BYTES:
            return False
        with self._lock:
            now, last, stream = time.monotonic(), self._last_read, self._stream
            self._last_read = now
            if stream and stream.add(read):
                return True
            if now - last > _IDLE_SECONDS or (stream and now < stream.plain_until):
                return False
            self._stream = stream = _Stream(self._consistency)
            stream.add(read)
            try:
                replies = self._open(stream.batches(), metadata=self._headers())
            except ValueError:
                self._stream = None
                raise
            threading.Thread(
                target=stream.receive, args=[replies], name="notelith-reads", daemon=True
            ).start()
            return True


class _Stream:
    """One `ReadStream` call. gRPC's thread sends its batches, and another receives."""

    def __init__(self, consistency: Callable[[], str]) -> None:
        self.plain_until = 0.0
        self._consistency = consistency
        self._changed = threading.Condition(threading.Lock())
        self._ids = itertools.count(1)
        self._unsent: dict[int, Read] = {}
        self._sent: dict[int, Read] = {}
        self._cancelled: list[int] = []
        self._closed = False

    def add(self, read: Read) -> bool:
        with self._changed:
            if self._closed:
                return False
            read.id, read.stream = next(self._ids), self
            self._unsent[read.id] = read
            self._changed.notify()
            return True

    def withdraw(self, read: Read) -> None:
        with self._changed:
            self._unsent.pop(read.id, None)
            if self._sent.pop(read.id, None):
                self._cancelled.append(read.id)
                self._changed.notify()

    def batches(self) -> Iterator[ReadStreamRequest]:
        """Each holds whatever was queued while the one before was being sent."""
        while True:
            with self._changed:
                while not (self._unsent or self._cancelled or self._closed):
                    was_woken = self._changed.wait(_IDLE_SECONDS)
                    self._closed |= not (was_woken or self._unsent or self._sent)
                if self._closed:
                    return
                batch = self._take()
            yield batch

    def _take(self) -> ReadStreamRequest:
        # The client's revision only grows, so its present one serves every read that is queued.
        batch = ReadStreamRequest(consistency=self._consistency(), cancelled_ids=self._cancelled)
        self._cancelled, size = [], 0
        for read in list(itertools.islice(self._unsent.values(), _BATCH_READS)):
            size += len(read.request)
            if size > _BATCH_BYTES:
                break
            left = read.time_remaining()
            wait = 0 if left is None else int(min(left * 1000 + 1, 0xFFFFFFFF))
            batch.reads.add(id=read.id, method=read.method, request=read.request, timeout_ms=wait)
            self._sent[read.id] = self._unsent.pop(read.id)
        return batch

    def receive(self, replies: Iterator[ReadStreamResponse]) -> None:
        """Hand out results until the call ends. A break is every unanswered read's failure.

        After any other ending they become plain calls, so that each gets its own answer or error.
        """
        failure, pause = None, 0.0
        try:
            for reply in replies:
                with self._changed:
                    answered = [(self._sent.pop(each.id, None), each) for each in reply.results]
                for read, result in answered:
                    if read:
                        read.settle(result)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                failure = error
            else:
                is_unknown = error.code() == grpc.StatusCode.UNIMPLEMENTED
                pause = _UNKNOWN_SECONDS if is_unknown else _REFUSED_SECONDS
        finally:
            with self._changed:
                self._closed, self.plain_until = True, time.monotonic() + pause
                unanswered = [*self._sent.values(), *self._unsent.values()]
                self._changed.notify()
            for read in unanswered:
                read.settle(failure or NotGatheredError())
