"""What the blocking client and the asyncio one have in common."""

import functools
import inspect
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import grpc

from notelith_client import _requests
from notelith_client._options import Addresses, Options, Settings
from notelith_client._session import Session
from notelith_client._watch import Watch
from notelith_client.v1.query_service_pb2 import RunQueryRequest

P = ParamSpec("P")
C = TypeVar("C")
Request = TypeVar("Request")
Result = TypeVar("Result")


class BaseClient:
    def __init__(
        self, address: Addresses, options: Options, channel: grpc.Channel | None = None
    ) -> None:
        self._session = Session(Settings(address, options, in_process=bool(channel)), channel)

    @property
    def source(self) -> str:
        return self._session.settings.source

    @property
    def revision(self) -> int:
        """The highest revision of any reply so far. Reads see at least this, on any node."""
        return self._session.revision

    def observe_revision(self, revision: int) -> None:
        """Take in another client's `revision`, so that reads here see its writes too."""
        self._session.reach(revision)

    def _with_source(self, request: RunQueryRequest) -> RunQueryRequest:
        if self.source and not request.sources and not request.all_sources:
            request.sources.append(self.source)
        return request

    def _watch(
        self,
        after_revision: int | None,
        types: _requests.Names,
        match: _requests.Match,
        sources: _requests.Names | None,
    ) -> Watch:
        sources = [self.source or "main"] if sources is None else sources
        return Watch(self._session, _requests.watch(after_revision, types, match, sources))


def taking(
    build: Callable[P, Request],
) -> Callable[[Callable[[C, Request], Result]], Callable[Concatenate[C, P], Result]]:
    """Give a method of one request the parameters and docstring of the function that makes it."""

    def decorate(send: Callable[[C, Request], Result]) -> Callable[Concatenate[C, P], Result]:
        @functools.wraps(send)
        def method(self: C, /, *args: P.args, **kwargs: P.kwargs) -> Result:
            return send(self, build(*args, **kwargs))

        signature = inspect.signature(send)
        parameters = [signature.parameters["self"], *inspect.signature(build).parameters.values()]
        method.__doc__ = build.__doc__
        vars(method)["__signature__"] = signature.replace(parameters=parameters)
        return method

    return decorate
