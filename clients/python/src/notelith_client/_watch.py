"""A stream of changes that outlives its connection."""

import threading
from collections.abc import Iterator
from typing import Self

from notelith_client.errors import NotelithError, Unavailable
from notelith_client.v1.history_service_pb2 import Change, WatchRequest
from notelith_client.v1.history_service_pb2_grpc import HistoryServiceStub

_PAUSE_SECONDS = 0.25


class Watch(Iterator[Change]):
    """Each revision that passes the filters, whole, once and in order.

    When the connection breaks it waits for the server and goes on from `revision`. Iteration ends
    after `close`, which any thread may call.
    """

    def __init__(self, history: HistoryServiceStub, request: WatchRequest) -> None:
        self._history = history
        self._request = request
        self._closed = threading.Event()
        self._replies = history.Watch(request)
        # The first reply is a checkpoint. Waiting for it fixes what "from now" means, and lets a
        # wrong address or revision fail here.
        request.after_revision = next(self._replies).revision

    @property
    def revision(self) -> int:
        """Everything up to this has been delivered. Keep it to go on in another run."""
        return self._request.after_revision

    def __next__(self) -> Change:
        while not self._closed.is_set():
            try:
                return self._read()
            except (Unavailable, StopIteration):
                self._reconnect()
            except NotelithError:
                if not self._closed.is_set():
                    raise
        raise StopIteration

    def close(self) -> None:
        self._closed.set()
        self._replies.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> Change:
        """Join the parts of the next change. If the stream breaks, they are all sent again."""
        whole: Change | None = None
        while True:
            reply = next(self._replies)
            if whole is not None:
                whole.versions.extend(reply.change.versions)
            elif reply.HasField("change"):
                whole = reply.change
            if not reply.partial:
                self._request.after_revision = reply.revision
                if whole is not None:
                    return whole

    def _reconnect(self) -> None:
        if not self._closed.wait(_PAUSE_SECONDS):
            self._replies = self._history.Watch(self._request, wait_for_ready=True)
            if self._closed.is_set():
                self._replies.cancel()
