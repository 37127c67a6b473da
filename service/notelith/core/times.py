"""Time conversions. The store keeps times as milliseconds since the Unix epoch."""

import time
from datetime import datetime, timedelta
from functools import lru_cache

from google.protobuf.timestamp_pb2 import Timestamp

DAY_MS = 24 * 3600 * 1000
# The years 1 to 9999, which are all that a `Timestamp` may hold.
WRITABLE_MS = range(-62_135_596_800_000, 253_402_300_800_000)

_EPOCH = datetime(1970, 1, 1)


def now_ms() -> int:
    """Return the current time in milliseconds since the epoch."""
    return time.time_ns() // 1_000_000


def to_ms(moment: Timestamp) -> int:
    """Convert a `Timestamp` to milliseconds since the epoch, rounding down."""
    return moment.seconds * 1000 + moment.nanos // 1_000_000


def to_timestamp(ms: int) -> Timestamp:
    """Convert milliseconds since the epoch to a `Timestamp`."""
    return Timestamp(seconds=ms // 1000, nanos=ms % 1000 * 1_000_000)


@lru_cache(maxsize=16)
def spelt(ms: int) -> str:
    """Format a time as ISO 8601 in UTC, omitting a zero time of day or fraction."""
    moment = _EPOCH + timedelta(milliseconds=ms)
    if ms % DAY_MS == 0:
        return moment.date().isoformat()
    return moment.isoformat(timespec="milliseconds" if ms % 1000 else "seconds") + "Z"
