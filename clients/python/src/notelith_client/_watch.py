"""A stream of changes that outlives its connection."""

import math
from collections.abc import Iterator
from typing import Any, Self

import grpc

from notelith_client import _rpcs
from notelith_client._session import Attempts, Session, method
from notelith_client.errors import NotelithError, Unavailable, from_rpc_error
from notelith_client.v1.history_service_pb2 import Change, WatchRequest, WatchResponse


class Watch(Iterator[Change]):
    """Each revision that passes the filters, whole, once and in order.

    When the connection breaks it waits for a server and goes on from `revision`. Iteration ends
    after `close`, which any thread may call, and when the client is closed.
    """

    def __init__(self, session: Session, request: WatchRequest) -> None:
        self._attempts = Attempts(session, method("HistoryService.Watch"))
        self._request: WatchRequest = _rpcs.copy_of(request)
        self._replies: Any = None

    @property
    def revision(self) -> int:
        """Everything up to this has been delivered. Keep it to go on in another run."""
        return self._request.after_revision

    def _open(self) -> Self:
        """The first checkpoint fixes what "from now" means, and a wrong revision fails here."""
        while (checkpoint := self._receive()) is None:
            pass
        self._request.after_revision = checkpoint.revision
        self._attempts.patience = math.inf
        return self

    def __next__(self) -> Change:
        try:
            return self._read()
        except NotelithError:
            if self._attempts.cancelled:
                raise StopIteration from None
            raise

    def close(self) -> None:
        self._attempts.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> Change:
        whole: Change | None = None
        while True:
            reply = self._receive()
            if reply is None:
                # The parts of an unfinished change are all sent again.
                whole = None
                continue
            if whole is not None:
                whole.versions.extend(reply.change.versions)
            elif reply.HasField("change"):
                whole = reply.change
            if not reply.partial:
                self._request.after_revision = reply.revision
                if whole is not None:
                    return whole

    def _receive(self) -> WatchResponse | None:
        """The next reply, or None after a break."""
        if self._replies is None:
            self._replies = self._attempts.start(self._request)
        try:
            reply: WatchResponse = next(self._replies)
            return self._attempts.received(reply)
        except grpc.RpcError as failure:
            error = from_rpc_error(failure)
        except StopIteration:
            error = Unavailable("the server ended the watch", grpc.StatusCode.UNAVAILABLE)
        self._replies = None
        self._attempts.wait_after(error)
        return None
