"""Reading event files. JSON Lines is parsed here; mail, calendars and Markdown by the store."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from notelith import _native
from notelith.cli.arguments import UsageError
from notelith.core import limits
from notelith.core.times import now_ms
from notelith.v1 import memory_service_pb2 as api

FORMATS = {
    "jsonl": api.EVENT_FORMAT_UNSPECIFIED,
    "eml": api.EVENT_FORMAT_EMAIL,
    "mbox": api.EVENT_FORMAT_EMAIL,
    "ics": api.EVENT_FORMAT_CALENDAR,
    "md": api.EVENT_FORMAT_MARKDOWN,
}
_OTHER_SUFFIXES = {
    "json": "jsonl",
    "ndjson": "jsonl",
    "markdown": "md",
    "ical": "ics",
    "mbx": "mbox",
}
_EVENT_KEYS = frozenset(("id", "profile", "lane", "text", "speaker", "note"))
_CANDIDATE_KEYS = frozenset(api.Candidate.DESCRIPTOR.fields_by_name) - {"extra"}
# Rejected without `time`: if kept only as extra data, the event would silently be dated today.
_OTHER_TIME_KEYS = frozenset(("Time", "timestamp", "date", "datetime", "created_at", "createdAt"))
# As Protobuf's JSON spells a candidate's keys.
_RESPELT = {
    field.json_name: field.name
    for field in api.Candidate.DESCRIPTOR.fields
    if field.json_name != field.name
}


class _Number(str):
    """A JSON number, kept as its original text."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)


class FileEvent(NamedTuple):
    """An event as it was read from a file."""

    # The file, with the line or the message's number.
    place: str
    # About how many bytes it has.
    size: int
    # An `api.Event`'s fields, or why there are none.
    fields: dict[str, Any] | str


def format_of(path: Path) -> str | None:
    """Return the key in `FORMATS` for a file's extension, or None if it is unknown."""
    suffix = path.suffix.lower().lstrip(".")
    return suffix if suffix in FORMATS else _OTHER_SUFFIXES.get(suffix)


def read(path: Path, format: str | None) -> Iterator[FileEvent]:
    """Yield the events in a file, or standard input for `-`. The default format is JSON Lines."""
    format, name = format or format_of(path) or "jsonl", str(path)
    if format == "mbox" and name != "-":
        yield from _mailbox(path)
        return
    if name == "-" and (sys.stdin is None or sys.stdin.closed):
        raise UsageError("standard input is closed, and should hold the events")
    with _opened(path) as file:
        if format == "jsonl":
            yield from _json_lines(name, file)
        else:
            data = file.read(limits.ALL["message_bytes"])
            yield _whole(name, data, format, "" if name == "-" else path.name)


def _opened(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")


def _whole(place: str, data: bytes, format: str, name: str) -> FileEvent:
    if len(data) > limits.ALL["message_bytes"] // 2:
        return FileEvent(place, 0, f"it is over {limits.ALL['message_bytes'] // 2:,} bytes")
    name = name.encode(errors="replace").decode()
    return FileEvent(place, len(data), {"data": data, "format": FORMATS[format], "file_name": name})


def _mailbox(path: Path) -> Iterator[FileEvent]:
    from notelith.services.memory.extractors.email import messages

    with path.open("rb") as file:
        if (start := file.read(5)) and start != b"From ":
            yield FileEvent(str(path), 0, "it is not an mbox: it does not start with `From `")
            return
    for number, data in enumerate(messages(str(path)), 1):
        yield _whole(f"{path}, message {number}", data, "mbox", "")


def _json_lines(name: str, file: BinaryIO) -> Iterator[FileEvent]:
    reader = file if isinstance(file, io.BufferedReader) else io.BufferedReader(file)  # type: ignore[type-var]
    is_wide = reader.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if is_wide else "utf-8-sig"
    lines = io.TextIOWrapper(reader, encoding, "replace" if is_wide else "surrogateescape")
    try:
        for number, line in enumerate(lines, 1):
            # Files that were joined may each have brought a byte order mark.
            if text := line.strip().lstrip("\ufeff"):
                try:
                    yield FileEvent(f"{name}:{number}", len(text), _event(text))
                except (ValueError, RecursionError) as error:
                    yield FileEvent(f"{name}:{number}", 0, _problem(error))
    finally:
        lines.detach()


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not one JSON object on a line: {error.msg}, at column {error.colno}"
    if isinstance(error, UnicodeError):
        return "it holds half of a surrogate pair"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)


def _event(text: str) -> dict[str, Any]:
    if len(text) > limits.ALL["note_bytes"]:
        raise ValueError(f"it is over the limit note_bytes of {limits.ALL['note_bytes']:,}")
    if not text.isascii():
        # As a note is: bytes that are not UTF-8 are Windows-1252.
        text = _native.readable(text.encode(errors="surrogateescape"))
    if not isinstance(item := _DECODER.decode(text), dict):
        raise ValueError("it is not a JSON object")
    if "\\ud" in text or "\\uD" in text:
        json.dumps(item, ensure_ascii=False).encode()
    time, candidates = item.pop("time", None), item.pop("candidates", None) or []
    if time is None and (others := _OTHER_TIME_KEYS.intersection(item)):
        raise ValueError(f"it has `{min(others)}` and no `time`: rename that key, or add `time`")
    if not isinstance(candidates, list):
        raise ValueError("candidates must be an array")
    for key in _EVENT_KEYS.intersection(item):
        if not isinstance(item[key], str | None):
            raise ValueError(f"{key} must be text")
    event = _fields(item, _EVENT_KEYS)
    event["candidates"] = [
        _fields(each if isinstance(each, dict) else {"candidate": each}, _CANDIDATE_KEYS)
        for each in candidates
    ]
    if time is not None:
        try:
            ms = _native.parse_date(str(time), now_ms())
        except ValueError as error:
            raise ValueError(f"time cannot be read: {error}") from None
        event["time"] = {"seconds": ms // 1000, "nanos": ms % 1000 * 1_000_000}
    return event


def _fields(item: dict[str, Any], known: frozenset[str]) -> dict[str, Any]:
    """Convert a JSON object to message fields. Unknown keys and structured values go in `extra`."""
    if known.issuperset(item) and all(type(value) is str for value in item.values()):
        return item
    fields: dict[str, Any] = {"extra": {}}
    for key, value in item.items():
        text = str(value) if isinstance(value, str) else _as_json(value)
        if _RESPELT.get(key) in known and _RESPELT[key] not in item:
            key = _RESPELT[key]
        if key in known and isinstance(value, str | bool):
            fields[key] = text
        elif value is not None:
            fields["extra"][key] = text
    return fields


def _as_json(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_json(k)}: {_as_json(v)}' for k, v in value.items())}}}"
    return str(value) if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
