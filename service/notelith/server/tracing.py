"""A call's request id and W3C trace context, and the export of its span by OpenTelemetry."""

import os
import re
import secrets
from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING

from notelith.core.calls import Trace
from notelith.rpc.address import REQUEST_ID_HEADER, TRACE_HEADERS
from notelith.server.logs import log

if TYPE_CHECKING:
    from notelith.server.spans import Spans

_ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
_REQUEST_ID = re.compile(r"[!-~]{1,128}")
# A version after 00 may add fields. An id of only zeros is invalid.
_TRACEPARENT = re.compile(
    r"(?:(00)|(?!00|ff)[0-9a-f]{2})-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}"
    r"(?(1)|(?:-.*)?)"
)
_PROCESS, _CALLS = secrets.token_hex(6), count(1)


def request_id(headers: Mapping[str, str]) -> str:
    """Return the caller's request id, or a new one if it sent none that is fit for a log."""
    if (given := headers.get(REQUEST_ID_HEADER)) and _REQUEST_ID.fullmatch(given):
        return given
    return f"{_PROCESS}-{next(_CALLS)}"


def read(headers: Mapping[str, str]) -> Trace:
    """Read a call's ids. A malformed `traceparent` is ignored, as its standard requires."""
    if (parent := headers.get(TRACE_HEADERS[0])) and (ids := _TRACEPARENT.fullmatch(parent)):
        return Trace(request_id(headers), ids[2], ids[3])
    return Trace(request_id(headers))


def exporter() -> "Spans | None":
    """Start exporting spans, if OpenTelemetry's variables name a collector."""
    if not any(map(os.environ.get, _ENDPOINT_VARIABLES)):
        return None
    try:
        from notelith.server.spans import Spans
    except ImportError:
        # The variables may be meant for other programs on this machine.
        log.warning("no traces are exported: install notelith with the extra `tracing`")
        return None
    return Spans()
