"""Messages and errors in the Connect protocol's JSON."""

import base64
import json
import re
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
# Either alphabet, and the line ends that the `base64` command writes.
_BASE64 = re.compile(r"[A-Za-z0-9+/_\r\n-]*={0,2}\s*")


def dumps(value: object) -> bytes:
    """Write compact JSON in UTF-8."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def from_json(kind: Descriptor, text: bytes) -> bytes:
    """Serialise a request that came as JSON. An unknown field is refused: it may be a typo."""
    try:
        fields = json.loads(text or b"{}")
        if not isinstance(fields, dict):
            raise invalid("request", "must be a JSON object")
        request = json_format.ParseDict(fields, GetMessageClass(kind)())
        _check_bytes(kind, fields)
        return request.SerializeToString()
    except (ValueError, TypeError, RecursionError, json_format.Error) as error:
        cause = " ".join(str(error).split())
        raise invalid("request", f"is not the JSON of a {kind.name}: {cause}") from None


def _check_bytes(kind: Descriptor, fields: dict[str, Any]) -> None:
    """Refuse a bytes field that is not base64, where protobuf would skip the bad characters."""
    for name, value in fields.items():
        field = kind.fields_by_camelcase_name.get(name) or kind.fields_by_name[name]
        inner = field.message_type
        for each in value if isinstance(value, list) else [value]:
            if field.type == field.TYPE_BYTES and each and not _BASE64.fullmatch(each):
                raise ValueError(f"`{name}` takes bytes in base64")
            # No map has bytes in it.
            if inner and isinstance(each, dict) and not inner.GetOptions().map_entry:
                _check_bytes(inner, each)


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
