"""Errors as `google.rpc.Status`, on the wire and between a server's processes."""

import logging
from bisect import bisect_right

from google.protobuf.message import DecodeError, Message
from google.rpc import code_pb2
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo
from google.rpc.status_pb2 import Status

from notelith.core.calls import NO_TRACE, Trace
from notelith.core.errors import DOMAIN, NotelithError, Reason
from notelith.v1.finding_pb2 import Finding

DETAILS_TRAILER = "grpc-status-details-bin"

# Clients drop a call whose trailers pass 8 KiB. Those hold the message, percent-encoded, and the
# whole status, which may be in base64: 1,700 + 4,400 * 4 / 3, and some room for names.
_STATUS_BYTES = 4_400
_MESSAGE_BYTES = 1_600
_METADATA_BYTES = 1_600
_VIOLATION_BYTES = 200
_VIOLATIONS = 3
_CUT = "..."
_FIELD_AT_FAULT = {
    Reason.INVALID_PATH: "path",
    Reason.UNREADABLE_NOTE: "data",
    Reason.INVALID_PAGE_TOKEN: "page_token",
    Reason.REQUEST_ID_REUSED: "request_id",
}

log = logging.getLogger("notelith")


class Relayed(NotelithError):
    """A refusal that another process of this server has encoded, and that must not be cut twice."""

    def __init__(self, data: bytes) -> None:
        self.status = Status.FromString(data)
        info = ErrorInfo.FromString(self.status.details[0].value)
        super().__init__(Reason[info.reason], self.status.message, **info.metadata)


def as_refusal(error: Exception, method: str, trace: Trace = NO_TRACE) -> NotelithError:
    """Return the error to send a caller. An unexpected one is logged, and sent as INTERNAL."""
    if isinstance(error, NotelithError):
        return error
    log.error("%s failed", method, exc_info=error, extra=trace.fields())
    message = f"{method} failed with an internal {type(error).__name__}; see the server's log"
    return NotelithError(Reason.INTERNAL, message)


def encode(error: NotelithError) -> Status:
    """The error, cut where it must be to fit in gRPC's trailers. It says what was cut."""
    if isinstance(error, Relayed):
        return error.status
    message = _clip(error.message, _MESSAGE_BYTES)
    metadata = _fit(error.metadata)

    def with_findings(count: int) -> Status:
        total = len(error.findings)
        if count == total:
            return _status(error, message, metadata, count)
        told = f"{message} ({count:,} of {total:,} findings sent)"
        return _status(error, told, metadata | {"finding_count": str(total)}, count)

    # No finding packs into fewer than 40 bytes.
    counts = range(1, min(len(error.findings), _STATUS_BYTES // 40) + 1)
    return with_findings(
        bisect_right(counts, _STATUS_BYTES, key=lambda count: with_findings(count).ByteSize())
    )


def decode(data: bytes) -> NotelithError | None:
    """The error in a serialised status, or None if it is not one of ours."""
    info, findings = ErrorInfo(), []
    try:
        status = Status.FromString(data)
        for detail in status.details:
            if detail.TypeName() == Finding.DESCRIPTOR.full_name:
                findings.append(Finding.FromString(detail.value))
            elif detail.TypeName() == ErrorInfo.DESCRIPTOR.full_name:
                info.ParseFromString(detail.value)
    except DecodeError:
        return None
    if info.domain != DOMAIN:
        return None
    # A newer server may have reasons that we lack.
    reason = Reason.__members__.get(info.reason, Reason.INTERNAL)
    return NotelithError(reason, status.message, findings, **info.metadata)


def _status(error: NotelithError, message: str, metadata: dict[str, str], findings: int) -> Status:
    sent = error.findings[:findings]
    violations = [(f.field, f"{f.path}:{f.line}: {f.message}") for f in sent[:_VIOLATIONS]]
    if field := metadata.get("field", _FIELD_AT_FAULT.get(error.reason)):
        violations = [(field, message)]
    details: list[Message] = [ErrorInfo(reason=error.reason.name, domain=DOMAIN, metadata=metadata)]
    if violations:
        request = BadRequest()
        for field, problem in violations:
            request.field_violations.add(
                field=_clip(field, _VIOLATION_BYTES), description=_clip(problem, _VIOLATION_BYTES)
            )
        details.append(request)
    status = Status(code=code_pb2.Code.Value(error.reason.status), message=message)
    for detail in [*details, *sent]:
        status.details.add().Pack(detail)
    return status


def _fit(metadata: dict[str, str]) -> dict[str, str]:
    """Share the room among the values, shortest first. A list is cut between its lines."""
    fitted, cut, room = {}, [], _METADATA_BYTES
    items = sorted(metadata.items(), key=lambda item: len(item[1]))
    for done, (key, value) in enumerate(items):
        share = room // (len(items) - done)
        data = _utf8(value)
        if len(data) > share:
            data = data[: share + 1].rpartition(b"\n")[0] or data[:share]
            cut.append(key)
        fitted[key] = data.decode(errors="ignore")
        room -= len(data)
    return fitted | {"truncated": ",".join(cut)} if cut else fitted


def _clip(text: str, room: int) -> str:
    """Cut out the middle until the text fits when percent-encoded: the cause is often last."""
    text = _utf8(text).decode()
    keep, clipped = min(len(text), room) // 2, text
    while len(clipped) > room or _encoded_size(clipped) > room:
        keep = keep * 9 // 10
        clipped = f"{text[:keep]}{_CUT}{text[-keep:]}"
    return clipped


def _encoded_size(text: str) -> int:
    return sum(1 if 0x20 <= byte <= 0x7E and byte != ord("%") else 3 for byte in text.encode())


def _utf8(text: str) -> bytes:
    # A file's name may hold lone surrogates, which protobuf refuses.
    return text.encode(errors="backslashreplace")
