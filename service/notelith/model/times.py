"""The store keeps times as milliseconds since the Unix epoch."""

import time

from google.protobuf.timestamp_pb2 import Timestamp

DAY_MS = 24 * 3600 * 1000


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: Timestamp) -> int:
    return moment.seconds * 1000 + moment.nanos // 1_000_000


def to_timestamp(ms: int) -> Timestamp:
    return Timestamp(seconds=ms // 1000, nanos=ms % 1000 * 1_000_000)
