"""The one error type that crosses layers, and its reasons."""

from collections.abc import Iterable
from enum import Enum

from notelith.v1.finding_pb2 import Finding

DOMAIN = "notelith.dev"


class Reason(Enum):
    """`ErrorReason` in the proto, each with the name of its gRPC status code."""

    INVALID_ARGUMENT = 1, "INVALID_ARGUMENT"
    INVALID_PATH = 2, "INVALID_ARGUMENT"
    UNREADABLE_NOTE = 3, "INVALID_ARGUMENT"
    LIMIT_EXCEEDED = 4, "INVALID_ARGUMENT"
    INVALID_PAGE_TOKEN = 5, "INVALID_ARGUMENT"
    NOTE_NOT_FOUND = 6, "NOT_FOUND"
    SOURCE_NOT_FOUND = 7, "NOT_FOUND"
    AMBIGUOUS_REF = 8, "FAILED_PRECONDITION"
    NOTE_EXISTS = 9, "ALREADY_EXISTS"
    SOURCE_EXISTS = 10, "ALREADY_EXISTS"
    STALE_ETAG = 11, "ABORTED"
    SCHEMA_VIOLATION = 12, "FAILED_PRECONDITION"
    EDIT_MISMATCH = 13, "FAILED_PRECONDITION"
    NOTE_LOCKED = 14, "FAILED_PRECONDITION"
    SOURCE_NOT_EMPTY = 15, "FAILED_PRECONDITION"
    REVISION_OUT_OF_RANGE = 16, "OUT_OF_RANGE"
    UNDO_CONFLICT = 17, "ABORTED"
    REQUEST_ID_REUSED = 18, "INVALID_ARGUMENT"
    INVALID_PACK = 19, "INVALID_ARGUMENT"
    PACK_NOT_FOUND = 20, "NOT_FOUND"
    SCHEMA_NOT_FOUND = 21, "NOT_FOUND"
    PERMISSION_DENIED = 22, "PERMISSION_DENIED"
    STORE_TOO_NEW = 23, "FAILED_PRECONDITION"
    UNAVAILABLE = 24, "UNAVAILABLE"
    STORE_FULL = 25, "RESOURCE_EXHAUSTED"
    DEADLINE_EXCEEDED = 26, "DEADLINE_EXCEEDED"
    FOLDER_REFUSED = 27, "FAILED_PRECONDITION"
    INTERNAL = 28, "INTERNAL"
    OVERLOADED = 29, "RESOURCE_EXHAUSTED"
    MODEL_UNAVAILABLE = 30, "FAILED_PRECONDITION"
    NO_MEMORY_PACK = 31, "FAILED_PRECONDITION"
    FACT_NOT_FOUND = 32, "NOT_FOUND"
    UNAUTHENTICATED = 33, "UNAUTHENTICATED"
    TOKEN_NOT_FOUND = 34, "NOT_FOUND"
    TOKEN_EXISTS = 35, "ALREADY_EXISTS"
    STORE_DAMAGED = 36, "DATA_LOSS"
    SOURCE_NOT_HERE = 37, "FAILED_PRECONDITION"
    STORE_IN_CLUSTER = 38, "FAILED_PRECONDITION"
    WRONG_LOG = 39, "FAILED_PRECONDITION"

    @property
    def status(self) -> str:
        """The name of the gRPC status code."""
        return self.value[1]


class NotelithError(Exception):
    """An error for the caller, with a one-line message that names the cause and the place."""

    def __init__(
        self, reason: Reason, message: str, findings: Iterable[Finding] = (), /, **metadata: object
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.findings = list(findings)
        self.metadata = {key: str(value) for key, value in metadata.items()}


def invalid(field: str, problem: str) -> NotelithError:
    """Build an `INVALID_ARGUMENT` error whose message is the field's name and then `problem`."""
    return NotelithError(Reason.INVALID_ARGUMENT, f"{field} {problem}", field=field)
