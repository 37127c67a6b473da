"""RPCs as blocking callables, with the client's defaults, retries and errors."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

import grpc

from notelith_client import _rpcs
from notelith_client._gatherer import NotGatheredError
from notelith_client._messages import Fields
from notelith_client._session import Attempts, Metadata, Method, Session
from notelith_client.errors import NotelithError, from_rpc_error

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class Rpc:
    def __init__(self, session: Session, method: Method) -> None:
        self._session = session
        self._method = method

    def _attempts(self, timeout: float | None, metadata: Metadata) -> Attempts:
        # A stream lasts as long as its work does, so it gets no default deadline.
        if timeout is None and self._method.kind == "unary_unary":
            timeout = self._session.settings.timeout
        repeatable = _rpcs.is_repeatable(self._method.path)
        return Attempts(
            self._session, self._method, timeout=timeout, metadata=metadata, repeatable=repeatable
        )

    def _completed(self, request: Any, fields: Fields) -> Any:
        if self._method.serializer is None:
            if fields:
                raise TypeError(f"{self._method.path} takes bytes, not {', '.join(fields)}")
            return request
        request = _rpcs.request_of(self._method.path, request, fields)
        return _rpcs.completed(request, self._session.settings.source)


class Unary(Rpc, Generic[Request, Reply]):
    def __call__(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> Reply:
        attempts, request = self._attempts(timeout, metadata), self._completed(request, fields)
        reply: Reply = _answer(attempts, request)
        return reply

    def future(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> "Pending[Reply]":
        """Send the request, and return without waiting for the reply."""
        return Pending(self._attempts(timeout, metadata), self._completed(request, fields))


class Paged(Unary[Request, Reply]):
    def pages(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> Iterator[Reply]:
        """Each page's reply, fetched when it is asked for. Each has the whole `timeout`."""
        following = _rpcs.copy_of(_rpcs.request_of(self._method.path, request, fields))
        while True:
            page: Any = self(following, timeout=timeout, metadata=metadata)
            following.page_token = page.next_page_token
            yield page
            if not following.page_token:
                return


class Pending(Generic[Reply]):
    """A call that has been sent. Any retries are made while `result` waits."""

    def __init__(self, attempts: Attempts, request: Any) -> None:
        self._attempts, self._request = attempts, request
        self._first = attempts.start(request)
        self._outcome: Reply | NotelithError | None = None

    def result(self) -> Reply:
        if self._outcome is None:
            try:
                self._outcome = _answer(self._attempts, self._request, self._first)
            except NotelithError as error:
                self._outcome = error
        if isinstance(self._outcome, NotelithError):
            raise self._outcome
        assert self._outcome is not None
        return self._outcome

    def cancel(self) -> None:
        self._attempts.cancel()


def _answer(attempts: Attempts, request: Any, future: Any = None) -> Any:
    """Given the future of a first attempt, the others are futures too, and can be cancelled."""
    while True:
        try:
            return attempts.received(attempts.run(request) if future is None else future.result())
        except grpc.FutureCancelledError:
            raise attempts.cancellation() from None
        except NotGatheredError:
            attempts.gathers = False
        except grpc.RpcError as failure:
            attempts.wait_after(from_rpc_error(failure))
        if future is not None:
            future = attempts.start(request)


class Stream(Iterator[Reply]):
    """A call's replies. Leaving its `with`, or dropping it, cancels the call."""

    def __init__(self, attempts: Attempts, argument: Any, raised: list[Exception]) -> None:
        self._attempts, self._argument, self._raised = attempts, argument, raised
        self._replies = attempts.start(argument)

    def __next__(self) -> Reply:
        while True:
            try:
                reply: Reply = next(self._replies)
            except StopIteration:
                if self._raised:
                    raise self._raised.pop() from None
                raise
            except grpc.RpcError as failure:
                self._attempts.wait_after(from_rpc_error(failure))
                self._replies = self._attempts.start(self._argument)
            else:
                # From here on, another attempt would repeat what the caller has been given.
                self._attempts.patience = 0
                return self._attempts.received(reply)

    def cancel(self) -> None:
        self._attempts.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


class ServerStream(Rpc, Generic[Request, Reply]):
    def __call__(
        self,
        request: Request | Fields | None = None,
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
        **fields: Any,
    ) -> Stream[Reply]:
        return Stream(self._attempts(timeout, metadata), self._completed(request, fields), [])


class Exchange(Rpc, Generic[Request, Reply]):
    def __call__(
        self,
        requests: Iterable[Request | Fields],
        *,
        timeout: float | None = None,
        metadata: Metadata = None,
    ) -> Stream[Reply]:
        """Another thread reads `requests`. If that raises, the error follows the last reply."""
        raised: list[Exception] = []

        def guarded() -> Iterator[Any]:
            # gRPC would log the error and lose it.
            try:
                yield from (self._completed(request, {}) for request in requests)
            except Exception as error:
                raised.append(error)

        return Stream(self._attempts(timeout, metadata), guarded(), raised)


class Channel:
    """What a stub that gRPC generated needs of a channel, such as that of the health service."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def unary_unary(self, *method: Any, **how: Any) -> Unary[Any, Any]:
        return Unary(self._session, _method("unary_unary", *method, **how))

    def unary_stream(self, *method: Any, **how: Any) -> ServerStream[Any, Any]:
        return ServerStream(self._session, _method("unary_stream", *method, **how))

    def stream_stream(self, *method: Any, **how: Any) -> Exchange[Any, Any]:
        return Exchange(self._session, _method("stream_stream", *method, **how))


def _method(
    kind: str,
    method: str,
    request_serializer: Any = None,
    response_deserializer: Any = None,
    _registered_method: bool = False,
) -> Method:
    return Method(kind, method, request_serializer, response_deserializer)
