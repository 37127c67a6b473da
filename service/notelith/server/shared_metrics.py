"""Numbers that a server's processes share in memory: readiness, gauges and counts of calls.

Each cell has one writer, so nothing is locked, and a process that is replaced carries on from its
predecessor's counts. To add a gauge or a reason not to be ready, add a member below, and call its
`set` from any process of the server.
"""

import math
import mmap
import os
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

from notelith.registry import RPCS

# The descriptor of the shared memory, which a child inherits.
VARIABLE = "_NOTELITH_BOARD"
MAX_FRONTS = 64
# The upper bounds of the latency buckets, in seconds. A last bucket has none.
BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0)
# How many gRPC status codes there are.
_CODES = 17


class Unready(Enum):
    """The reasons why a server may not be ready. It is ready while none holds."""

    STARTING = "starting"
    NO_WRITER = "no_writer"
    OFFLINE = "offline"
    STOPPING = "stopping"

    def set(self, holds: bool) -> None:
        """Set or clear this reason, for every process of the server."""
        _cells[_PLACES[self]] = holds

    @classmethod
    def holding(cls) -> "list[Unready]":
        """Return the reasons that hold now."""
        return [reason for reason in cls if _cells[_PLACES[reason]]]


class Gauge(Enum):
    """A metric's name after `notelith_`, and its help. It is shown once it has been set.

    A name that ends in `_total` is shown as a counter.
    """

    START_TIME = "start_time_seconds", "When the server started, in seconds since the epoch."
    RESTARTS = "restarts_total", "Processes that were replaced after they died."
    LOG_REACHABLE = "log_reachable", "1 while a node of a cluster reaches its log."
    LOG_REVISION = "log_revision", "The latest revision that a node has seen in its log."
    CAUGHT_UP_TIME = "caught_up_time_seconds", "When a node last had all of its log."
    MAX_OFFLINE = "max_offline_seconds", "For how long after that a node honours tokens."

    def set(self, value: float) -> None:
        """Set the value, for every process of the server."""
        _cells[_PLACES[self]] = value

    def get(self) -> float | None:
        """Return the value, or None if it has not been set."""
        return None if math.isnan(value := _cells[_PLACES[self]]) else value


_PLACES: dict[Enum, int] = {member: at for at, member in enumerate([*Unready, *Gauge])}
# A front has its `Load`, and then for each RPC its buckets, their sum, and a count for each code.
_LOAD_CELLS = 3
_SUM = len(BOUNDS) + 1
_RPC_CELLS = _SUM + 1 + _CODES
_FRONT_CELLS = _LOAD_CELLS + len(RPCS) * _RPC_CELLS
_RPC_PLACES = {name: _LOAD_CELLS + at * _RPC_CELLS for at, name in enumerate(RPCS)}
_BYTES = 8 * (len(_PLACES) + MAX_FRONTS * _FRONT_CELLS)

# Private to this process until `create` or `attach`.
_cells = memoryview(mmap.mmap(-1, _BYTES)).cast("d")


class Load:
    """The indexes of a front's counts of calls in progress, open streams and held bytes."""

    CALLS, STREAMS, BYTES = range(_LOAD_CELLS)

    @staticmethod
    def of(front: int) -> "memoryview[float]":
        """Return a front's counts, as a writable view of the shared memory."""
        return _front(front)[:_LOAD_CELLS]


class Tally:
    """The latency histogram and status counts of one RPC on one front."""

    def __init__(self, front: int, rpc: str) -> None:
        self._cells = _front(front)[_RPC_PLACES[rpc] :][:_RPC_CELLS]

    def add(self, code: int, seconds: float, calls: int = 1) -> None:
        """Count finished calls, with the gRPC status code and the duration of each."""
        cells = self._cells
        cells[bisect_left(BOUNDS, seconds)] += calls
        cells[_SUM] += seconds * calls
        cells[_SUM + 1 + code] += calls

    @classmethod
    def total(cls, fronts: int, rpc: str) -> tuple[list[float], float, list[float]]:
        """Over all fronts: the calls in each bucket, their seconds, and the calls by code."""
        each = [cls(front, rpc)._cells.tolist() for front in range(fronts)]
        sums: list[float] = [sum(column) for column in zip(*each, strict=True)]
        return sums[:_SUM], sums[_SUM], sums[_SUM + 1 :]


@contextmanager
def create() -> Iterator[None]:
    """Create the shared memory for the length of the `with`. The supervisor calls it."""
    if hasattr(os, "memfd_create"):
        # In memory, so that a full disk cannot fault a write to a cell.
        descriptor = os.memfd_create("notelith-board")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    os.environ[VARIABLE] = str(descriptor)
    try:
        os.ftruncate(descriptor, _BYTES)
        attach()
        for gauge in Gauge:
            gauge.set(math.nan)
        yield
    finally:
        del os.environ[VARIABLE]
        os.close(descriptor)


def attach() -> None:
    """Map the shared memory that the environment names, if it names any."""
    global _cells
    for descriptor in descriptors():
        _cells = memoryview(mmap.mmap(descriptor, _BYTES)).cast("d")


def descriptors() -> list[int]:
    """Return the file descriptors that a child must inherit to `attach`."""
    return [int(number)] if (number := os.environ.get(VARIABLE)) else []


def _front(front: int) -> "memoryview[float]":
    return _cells[len(_PLACES) + front * _FRONT_CELLS :][:_FRONT_CELLS]
