"""Following a cluster's log: how a node's writer process applies other nodes' commits."""

import threading
import time
from collections.abc import Callable

from notelith.cluster.node import Node
from notelith.cluster.postgres import Log
from notelith.core.errors import NotelithError, Reason
from notelith.rpc import status
from notelith.server import offline_limit
from notelith.server.logs import log
from notelith.server.shared_metrics import Gauge
from notelith.store.environment import Store

# Without a notice for this long, the log is read anyway.
_POLL_SECONDS = 1.0
_RETRY_SECONDS = 0.5


class Follower:
    """Keeps a node caught up. Use it only from the thread that commits."""

    def __init__(self, url: str) -> None:
        self._url = url
        self.node = Node(Log(url))
        self._trouble = ""

    def listen(self, on_commit: Callable[[int | None], None]) -> None:
        """Start a thread that reports each commit's position, or None if there may be one."""

        def run() -> None:
            notices = Log(self._url)
            while True:
                try:
                    for position in notices.positions(_POLL_SECONDS):
                        on_commit(position)
                except NotelithError:
                    Gauge.LOG_REACHABLE.set(0)
                    time.sleep(_RETRY_SECONDS)
                    on_commit(None)

        threading.Thread(target=run, daemon=True).start()

    def lacks(self, position: int | None) -> bool:
        """Whether the store may not have the commit at this position yet."""
        return position is None or position > self.node.position

    def follow(self, store: Store) -> NotelithError | None:
        """Catch up with the log, and return the error if that failed. WRONG_LOG is raised."""
        failure, began = None, time.time()
        try:
            self.node.catch_up(store)
            self.node.upgrade_log(store)
        except Exception as error:
            failure = status.as_refusal(error, "Follow")
            if failure.reason is Reason.WRONG_LOG:
                raise failure from None
        else:
            offline_limit.renew(store.folder, began)
        trouble = failure.reason.name if failure else ""
        if failure and trouble != self._trouble:
            log.warning("the node cannot follow its log: %s", failure.message)
        elif self._trouble and not failure:
            log.info("the node follows its log again")
        self._trouble = trouble
        Gauge.LOG_REACHABLE.set(not failure or failure.reason is not Reason.UNAVAILABLE)
        Gauge.LOG_REVISION.set(self.node.log_revision)
        return failure
