"""A scan is a stream made of separate reads, so that any process can run any of its steps.

A step's request is `join([cursor, request])`, and its reply is `join([cursor, *replies])`. The
cursor is empty before the first step and after the last.
"""

from collections.abc import Iterable

_SIZE_BYTES = 8


def join(parts: Iterable[bytes]) -> bytes:
    return b"".join(
        piece for part in parts for piece in (len(part).to_bytes(_SIZE_BYTES, "big"), part)
    )


def split(data: bytes) -> list[bytes]:
    parts, end = [], 0
    while end < len(data):
        start = end + _SIZE_BYTES
        end = start + int.from_bytes(data[end:start], "big")
        parts.append(data[start:end])
    return parts
