"""What a call raises: a class for each status code, and under it one for each common reason."""

from collections.abc import Iterable, Mapping

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

from notelith_client.v1.finding_pb2 import Finding

_DOMAIN = "notelith.dev"


class NotelithError(Exception):
    """A failed call.

    `reason` is an `ErrorReason` without its prefix, such as `NOTE_NOT_FOUND`. It is empty when the
    failure is gRPC's own, as with a server that cannot be reached.
    """

    def __init__(
        self,
        message: str,
        code: grpc.StatusCode = grpc.StatusCode.UNKNOWN,
        reason: str = "",
        metadata: Mapping[str, str] | None = None,
        findings: Iterable[Finding] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.reason = reason
        self.metadata = dict(metadata or {})
        self.findings = list(findings)


class InvalidArgument(NotelithError):
    """The request is wrong whatever the store holds."""


class NotFound(NotelithError):
    """There is no such note, source, pack or schema."""


class NoteNotFound(NotFound):
    """The ref fits no note."""


class SourceNotFound(NotFound):
    """No source has that name."""


class AlreadyExists(NotelithError):
    """The path or the name is taken."""


class Aborted(NotelithError):
    """Another write came first. Read again, then retry."""


class StaleEtag(Aborted):
    """The note has changed since the etag was read."""


class FailedPrecondition(NotelithError):
    """The store is not in a state that allows the call."""


class AmbiguousRef(FailedPrecondition):
    """The ref fits several notes."""

    @property
    def candidates(self) -> list[str]:
        return self.metadata.get("candidates", "").splitlines()


class SchemaViolation(FailedPrecondition):
    """A strict schema refuses the note, for the causes in `findings`."""


class OutOfRange(NotelithError):
    """The revision is in the future, or its history is gone."""


class Unauthenticated(NotelithError):
    """The token is missing, unknown, expired or revoked."""


class PermissionDenied(NotelithError):
    """This caller may not do that."""


class ResourceExhausted(NotelithError):
    """The disk is full, the server is overloaded, or the message is too large."""


class DeadlineExceeded(NotelithError):
    """Time ran out. A write may have committed: retry it with the same `request_id`."""


class Unavailable(NotelithError):
    """The server cannot be reached, or is stopping. A write may have committed."""


_BY_REASON: dict[str, type[NotelithError]] = {
    "NOTE_NOT_FOUND": NoteNotFound,
    "SOURCE_NOT_FOUND": SourceNotFound,
    "STALE_ETAG": StaleEtag,
    "AMBIGUOUS_REF": AmbiguousRef,
    "SCHEMA_VIOLATION": SchemaViolation,
}
_BY_CODE: dict[grpc.StatusCode, type[NotelithError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgument,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.ALREADY_EXISTS: AlreadyExists,
    grpc.StatusCode.ABORTED: Aborted,
    grpc.StatusCode.FAILED_PRECONDITION: FailedPrecondition,
    grpc.StatusCode.OUT_OF_RANGE: OutOfRange,
    grpc.StatusCode.UNAUTHENTICATED: Unauthenticated,
    grpc.StatusCode.PERMISSION_DENIED: PermissionDenied,
    grpc.StatusCode.RESOURCE_EXHAUSTED: ResourceExhausted,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceeded,
    grpc.StatusCode.UNAVAILABLE: Unavailable,
}


def from_rpc_error(failure: grpc.RpcError) -> NotelithError:
    """The typed form of a failure, for those who call the generated stubs on their own channel."""
    info, findings = ErrorInfo(), []
    for trailer in failure.trailing_metadata() or ():
        if trailer.key == "grpc-status-details-bin":
            for detail in Status.FromString(trailer.value).details:
                if detail.TypeName() == Finding.DESCRIPTOR.full_name:
                    findings.append(Finding.FromString(detail.value))
                elif detail.TypeName() == ErrorInfo.DESCRIPTOR.full_name:
                    info.ParseFromString(detail.value)
    code, reason = failure.code(), info.reason if info.domain == _DOMAIN else ""
    kind = _BY_REASON.get(reason) or _BY_CODE.get(code, NotelithError)
    return kind(failure.details() or code.name, code, reason, info.metadata, findings)
