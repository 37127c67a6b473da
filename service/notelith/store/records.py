"""The msgpack form of the records that Python writes.

Those that may gain fields are maps, so that a missing key takes its default.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import msgpack

from notelith.store import faults
from notelith.store.tables import (
    Folder,
    FolderMove,
    LogEntry,
    PackChoice,
    PageNaming,
    ReplacedVersion,
    Settings,
    Source,
    Token,
    Version,
)

P = ParamSpec("P")
T = TypeVar("T")

# What reading a record of the wrong shape raises.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError)


def pack(value: object) -> bytes:
    """Encode a value as msgpack, with dataclasses as maps."""
    packed: bytes = msgpack.packb(value, default=asdict)
    return packed


def unpack(record: bytes | memoryview) -> Any:
    """Decode msgpack, with arrays as tuples."""
    return msgpack.unpackb(record, use_list=False)


def _record_of(table: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Makes a decoder report a record that it cannot read as damage to this table."""

    def decorate(decode: Callable[P, T]) -> Callable[P, T]:
        @wraps(decode)
        def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                return decode(*arguments, **keywords)
            except MALFORMED as error:
                raise faults.corrupted(f"a record of {table} cannot be read") from error

        return checked

    return decorate


def _with_choices(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"pack_choices": tuple(map(PackChoice._make, fields.get("pack_choices", ())))}


def _source(fields: dict[str, Any]) -> Source:
    fields["page_naming"] = PageNaming(*fields.get("page_naming", ()))
    return Source(**_with_choices(fields))


def unpack_version(id: int, record: bytes) -> Version:
    """Decode a record of `versions`. The note's id comes from its key."""
    # Every write and export calls it for each note, so it does without the decorator's call.
    try:
        return Version(id, *unpack(record))
    except MALFORMED as error:
        raise faults.corrupted("a record of versions cannot be read") from error


@lru_cache(maxsize=1024)
@_record_of("sources")
def unpack_source(record: bytes) -> Source:
    """Decode a record of `sources`."""
    return _source(unpack(record))


@lru_cache(maxsize=16)
@_record_of("meta")
def unpack_settings(record: bytes) -> Settings:
    """Decode the store's settings."""
    return Settings(**_with_choices(unpack(record)))


@lru_cache(maxsize=1024)
@_record_of("tokens")
def unpack_token(record: bytes) -> Token:
    """Decode a record of `tokens`."""
    return Token(**unpack(record))


@_record_of("meta")
def unpack_folder(record: bytes) -> Folder:
    """Decode the record of a source's folder."""
    fields = unpack(record)
    fields["moves"] = tuple(map(FolderMove._make, fields["moves"]))
    fields["replaced"] = tuple(map(ReplacedVersion._make, fields["replaced"]))
    return Folder(**fields)


def pack_entry(entry: LogEntry) -> bytes:
    """Encode a log entry as an array of its fields."""
    return pack([getattr(entry, name) for name in entry.__slots__])


@_record_of("log")
def unpack_entry(record: bytes | memoryview) -> LogEntry:
    """Decode a record of `log`."""
    time, actor, operation, ids, sources, settings, deleted, purged, tokens, partial = unpack(
        record
    )
    sources = {name: source and _source(source) for name, source in sources.items()}
    settings = settings and Settings(**_with_choices(settings))
    deleted = tuple(_source(source) for source in deleted)
    tokens = tuple(Token(**token) for token in tokens)
    return LogEntry(
        time, actor, operation, list(ids), sources, settings, deleted, purged, tokens, partial
    )
