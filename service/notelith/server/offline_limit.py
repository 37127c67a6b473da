"""The limit on how long a cluster node may accept tokens while it cannot reach the log.

A node that cannot follow its log may have missed a revocation. Each time it catches up, its lease
is renewed, and once that has run out it refuses every token. The time of renewal is kept in the
shared metrics for the fronts, and as a file's modification time for the next server, so that a
restart does not renew it.
"""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

from notelith.core.errors import NotelithError, Reason
from notelith.engine import access
from notelith.server.logs import log
from notelith.server.shared_metrics import Gauge, Unready
from notelith.store.environment import Store

# An idle node catches up once a second.
SHORTEST_SECONDS = 3.0

_FILE = "log.seen"
_POLL_SECONDS = 0.2


def start(folder: Path, seconds: float) -> None:
    """Set the limit and load the last renewal. The supervisor calls it before starting children."""
    Gauge.MAX_OFFLINE.set(seconds)
    try:
        Gauge.CAUGHT_UP_TIME.set((folder / _FILE).stat().st_mtime)
    except OSError:
        Gauge.CAUGHT_UP_TIME.set(0)


def renew(folder: Path, when: float) -> None:
    """Record that the store has every commit which the log had at that time."""
    before = Gauge.CAUGHT_UP_TIME.get() or 0
    Gauge.CAUGHT_UP_TIME.set(when)
    # At most once a second. If it fails, the next server's lease is only shorter.
    if int(when) != int(before):
        with suppress(OSError):
            (folder / _FILE).touch(0o600)
            os.utime(folder / _FILE, (when, when))


def is_needed() -> bool:
    """Whether the limit applies, which it does on a node of a cluster."""
    return bool(Gauge.MAX_OFFLINE.get())


def check() -> None:
    """Raise if the lease has run out. It is UNAVAILABLE, so that an SDK tries the next node."""
    if _has_expired():
        message = (
            f"this node has not caught up with its cluster's log for {Gauge.MAX_OFFLINE.get():g} "
            "seconds (--max-offline-time), and honours no token: it may have missed a revocation"
        )
        raise NotelithError(Reason.UNAVAILABLE, message)


async def report(store: Store) -> None:
    """Keep readiness and the server's log up to date, until cancelled."""
    while True:
        update_readiness(store)
        await asyncio.sleep(_POLL_SECONDS)


def update_readiness(store: Store) -> None:
    """Mark the node unready while its lease has run out, unless the store has no tokens."""
    offline = _has_expired() and access.is_closed(store)
    if offline != (Unready.OFFLINE in Unready.holding()):
        Unready.OFFLINE.set(offline)
        if offline:
            log.warning("the node has been without its log for too long, and honours no token")
        else:
            log.info("the node honours tokens again")


def _has_expired() -> bool:
    # A clock that is set back must not extend the lease for as long as it takes to catch up.
    age = abs(time.time() - (Gauge.CAUGHT_UP_TIME.get() or 0))
    return age > (Gauge.MAX_OFFLINE.get() or 0)
