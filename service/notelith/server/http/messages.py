"""Messages and errors in the Connect protocol's JSON."""

import base64
import json
from typing import Any

from google.protobuf import descriptor_pool, json_format
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from notelith.core.errors import NotelithError, invalid
from notelith.rpc import status

# Connect's HTTP status for each of its codes that Notelith has.
STATUSES = {
    "invalid_argument": 400,
    "failed_precondition": 400,
    "out_of_range": 400,
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "already_exists": 409,
    "aborted": 409,
    "resource_exhausted": 429,
    "internal": 500,
    "data_loss": 500,
    "unimplemented": 501,
    "unavailable": 503,
    "deadline_exceeded": 504,
}


def dumps(value: object) -> bytes:
    """Write compact JSON in UTF-8."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def from_json(kind: Descriptor, text: bytes) -> bytes:
    """Serialise a request that came as JSON. An unknown field is refused: it may be a typo."""
    try:
        fields = json.loads(text or b"{}")
        if not isinstance(fields, dict):
            raise invalid("request", "must be a JSON object")
        return json_format.ParseDict(fields, GetMessageClass(kind)()).SerializeToString()
    except (ValueError, TypeError, RecursionError, json_format.Error) as error:
        cause = " ".join(str(error).split())
        raise invalid("request", f"is not the JSON of a {kind.name}: {cause}") from None


def to_json(kind: Descriptor, data: bytes) -> bytes:
    """Turn a serialised reply into JSON."""
    return dumps(json_format.MessageToDict(GetMessageClass(kind).FromString(data)))


def error_of(refusal: NotelithError) -> dict[str, Any]:
    """Describe an error as Connect does, with the details that gRPC's trailers would have."""
    rich = status.encode(refusal)
    details = [_detail(each.TypeName(), each.value) for each in rich.details]
    return {"code": refusal.reason.status.lower(), "message": rich.message, "details": details}


def _detail(name: str, value: bytes) -> dict[str, Any]:
    kind = descriptor_pool.Default().FindMessageTypeByName(name)
    message: Message = GetMessageClass(kind).FromString(value)
    encoded = base64.b64encode(value).decode().rstrip("=")
    return {"type": name, "value": encoded, "debug": json_format.MessageToDict(message)}
