"""A server's log: one record a line on standard error, with no note text and no secret.

An exception's message often quotes its input, and so may a library's. So neither is written: a
fault is its type and its frames. Our own messages name paths, lines and reasons, never content.
Give a record fields with `extra=`.
"""

import json
import logging
import os
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from types import TracebackType

LEVELS = ("error", "warning", "info", "debug")
FORMATS = ("json", "text")
# Every process of a server reads these.
LEVEL_VARIABLE = "NOTELITH_LOG_LEVEL"
FORMAT_VARIABLE = "NOTELITH_LOG_FORMAT"

_OURS = "notelith"
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=password=)[^&\s]+")
_PLAIN = re.compile(r"[\w./:@\[\]-]+", re.ASCII)

log = logging.getLogger(_OURS)


def start(role: str) -> None:
    """Send all that this process would report, faults that nothing catches included, to the log."""
    chosen = os.environ.get(FORMAT_VARIABLE) or ("text" if os.isatty(2) else "json")
    handler = _Handler()
    handler.setFormatter(_Formatter(role, as_json=chosen == "json"))
    handler.addFilter(_is_news)
    logging.basicConfig(handlers=[handler], force=True)
    level = os.environ.get(LEVEL_VARIABLE, "")
    log.setLevel(level.upper() if level in LEVELS else logging.WARNING)
    logging.captureWarnings(True)
    sys.excepthook = _uncaught
    threading.excepthook = lambda f: _uncaught(f.exc_type, f.exc_value, f.exc_traceback)
    sys.unraisablehook = lambda f: _uncaught(f.exc_type, f.exc_value, f.exc_traceback)


def _is_news(record: logging.LogRecord) -> bool:
    """Filter out the error that gRPC logs for each client that leaves during its reply."""
    error = record.exc_info[1] if record.exc_info else None
    return not (record.name.startswith("grpc.") and type(error).__name__ == "ExecuteBatchError")


def _uncaught(_: object, error: BaseException | None, __: TracebackType | None) -> None:
    log.error("nothing caught a fault", exc_info=error)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # One write keeps the lines of several processes apart. A log that cannot be written, or a
        # record that cannot be formatted, must neither stop a call nor have its arguments dumped.
        try:
            os.write(2, f"{self.format(record)}\n".encode())
        except (OSError, TypeError, ValueError):
            return


class _Formatter(logging.Formatter):
    def __init__(self, role: str, *, as_json: bool) -> None:
        self._role = role
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields: dict[str, object] = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "process": self._role,
            "pid": record.process,
            **_said(record),
        }
        if record.exc_info and (error := record.exc_info[1]):
            fields |= {"error": type(error).__name__, "traceback": _frames(error)}
        if self._as_json:
            return json.dumps(fields)
        return " ".join(f"{name}={_as_text(value)}" for name, value in fields.items())


def _said(record: logging.LogRecord) -> dict[str, object]:
    if record.name.partition(".")[0] != _OURS:
        place = f"{record.pathname}:{record.lineno}"
        return {"message": "a library reported a problem", "library": record.name, "place": place}
    said = {"message": record.getMessage()}
    said |= {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
    return {
        name: value if isinstance(value, int | float) else _CREDENTIALS.sub("***", str(value))
        for name, value in said.items()
    }


def _frames(error: BaseException | None) -> list[str]:
    """List an error's frames, outermost first, and then those of its causes."""
    lines: list[str] = []
    seen: set[int] = set()
    while error and id(error) not in seen:
        if seen:
            lines.append(f"caused by {type(error).__name__}")
        seen.add(id(error))
        lines += [
            f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_qualname}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        error = error.__cause__ or error.__context__
    return lines


def _as_text(value: object) -> str:
    """Format a value as ASCII, so that nothing in a path can steer a terminal or start a line."""
    text = "; ".join(value) if isinstance(value, list) else str(value)
    return text if _PLAIN.fullmatch(text) else json.dumps(text)
