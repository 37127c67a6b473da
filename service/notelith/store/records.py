"""The msgpack form of the records that Python writes.

Those that may gain fields are maps, so that a missing key takes its default.
"""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

import msgpack

from notelith.store.tables import (
    Folder,
    FolderMove,
    LogEntry,
    ReplacedVersion,
    Settings,
    Source,
    Token,
)


def pack(value: object) -> bytes:
    packed: bytes = msgpack.packb(value, default=asdict)
    return packed


def unpack(record: bytes | memoryview) -> Any:
    return msgpack.unpackb(record, use_list=False)


@lru_cache(maxsize=1024)
def unpack_source(record: bytes) -> Source:
    return Source(**unpack(record))


@lru_cache(maxsize=16)
def unpack_settings(record: bytes) -> Settings:
    return Settings(**unpack(record))


@lru_cache(maxsize=1024)
def unpack_token(record: bytes) -> Token:
    return Token(**unpack(record))


def unpack_folder(record: bytes) -> Folder:
    fields = unpack(record)
    fields["moves"] = tuple(map(FolderMove._make, fields["moves"]))
    fields["replaced"] = tuple(map(ReplacedVersion._make, fields["replaced"]))
    return Folder(**fields)


def pack_entry(entry: LogEntry) -> bytes:
    return pack([getattr(entry, name) for name in entry.__slots__])


def unpack_entry(record: bytes | memoryview) -> LogEntry:
    time, actor, operation, ids, sources, settings, deleted, purged, tokens, partial = unpack(
        record
    )
    sources = {name: source and Source(**source) for name, source in sources.items()}
    settings = settings and Settings(**settings)
    deleted = tuple(Source(**source) for source in deleted)
    tokens = tuple(Token(**token) for token in tokens)
    return LogEntry(
        time, actor, operation, list(ids), sources, settings, deleted, purged, tokens, partial
    )
