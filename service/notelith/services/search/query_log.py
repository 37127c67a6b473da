"""The files of the query log, which any number of processes may add to at once.

The log is on while a marker file exists, so every process sees a change at once, and a read pays
one `access` call when it is off. An entry is one line of JSON, added by one appending write.
"""

import json
import logging
import os
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from notelith.core import file_locks, limits
from notelith.core.names import id_number, source_name
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack

_FOLDER = "query-log"
_MARKER = "on"
_FILES = _OLDER, _NEWER = "older.jsonl", "newer.jsonl"

# A note's id, and the line of an observation or zero.
Hit = tuple[int, int]

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """One logged call, with the revision, packs and hits that it was answered with."""

    time_ns: int
    method: str
    # None if it was too large to keep.
    request: bytes | None
    revision: int
    packs: dict[str, str]
    hits: list[Hit]


def is_on(store: Path) -> bool:
    """Whether the query log is enabled for the store in this folder."""
    return os.access(f"{store}/{_FOLDER}/{_MARKER}", os.F_OK)


def turn(store: Path, on: bool) -> None:
    """Enable or disable the query log, keeping its entries."""
    folder = store / _FOLDER
    if on:
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / _MARKER).touch(mode=0o600)
    else:
        (folder / _MARKER).unlink(missing_ok=True)


def clear(store: Path) -> None:
    """Delete all logged entries."""
    # In this order, a file that is renamed meanwhile cannot escape.
    for name in (_NEWER, _OLDER):
        (store / _FOLDER / name).unlink(missing_ok=True)


def append(store: Path, entry: Entry) -> None:
    """Add an entry, and rotate the file once it reaches half of the log's size limit."""
    request = None if entry.request is None else b64encode(entry.request).decode()
    line = json.dumps(entry._asdict() | {"request": request}, separators=(",", ":"))
    path = store / _FOLDER / _NEWER
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        # The line feed comes first, so that a write that was cut short spoils no other.
        os.write(file, f"\n{line}".encode())
        status = os.fstat(file)
        if status.st_size >= limits.ALL["query_log_bytes"] // len(_FILES):
            # Another process may be renaming this file, or may have done so already.
            with suppress(FileNotFoundError):
                if file_locks.try_lock(file) and os.path.samestat(status, path.stat()):
                    path.replace(path.with_name(_OLDER))
    finally:
        os.close(file)


def lines(store: Path) -> list[bytes]:
    """The log's distinct lines, unparsed and not in time order."""
    found: list[bytes] = []
    # In this order, a file that is renamed meanwhile is read twice, and not missed.
    for name in (_NEWER, _OLDER):
        with suppress(FileNotFoundError):
            found += (store / _FOLDER / name).read_bytes().split(b"\n")
    return [line for line in dict.fromkeys(found) if line]


def parse(line: bytes) -> Entry | None:
    """Parse one line of the log, or return None if it is damaged."""
    try:
        kept = json.loads(line)
        entry = Entry(
            int(kept["time_ns"]),
            str(kept["method"]),
            None if kept["request"] is None else b64decode(kept["request"]),
            int(kept["revision"]),
            {str(source): str(pack) for source, pack in kept["packs"].items()},
            [(int(id), int(at)) for id, at in kept["hits"]],
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    sound = 0 <= entry.time_ns < 1 << 63 and 0 <= entry.revision < 1 << 63
    return entry if sound and all(0 <= n < 1 << 32 for hit in entry.hits for n in hit) else None


def record(view: View, method: str, request: Any, hits: Sequence[Any]) -> None:
    """Add an answered call to the log, if it is on. A call that another RPC makes is not added."""
    if is_on(view.store.folder):
        try:
            append(view.store.folder, entry_of(view, method, request, hits))
        except OSError as error:
            log.warning("cannot add to the query log: %s", error.strerror)


def entry_of(view: View, method: str, request: Any, hits: Sequence[Any]) -> Entry:
    """The log's entry for a call of Search, BuildContext or FindExperts."""
    by_line = getattr(request, "observations", False)
    if request.all_sources:
        sources = {source.name for source in view.sources()}
    else:
        asked = getattr(request, "sources", ()) or [request.source]
        sources = {*map(source_name, asked), *(hit.source for hit in hits)}
    fits = request.ByteSize() <= limits.ALL["logged_request_bytes"]
    return Entry(
        time.time_ns(),
        method,
        request.SerializeToString() if fits else None,
        view.revision,
        {name: active_pack(view, name, request.pack).identity for name in sorted(sources)},
        [(id_number(hit.id) or 0, hit.line if by_line else 0) for hit in hits],
    )
