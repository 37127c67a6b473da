"""The OpenAPI description of the API over HTTP, made from the protobuf descriptors."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor

from notelith import _native, v1
from notelith.core.errors import Reason
from notelith.rpc import address
from notelith.server.http import connect, messages

Schema: TypeAlias = dict[str, Any]

_F = FieldDescriptor
# Protobuf's JSON writes a 64-bit integer as a string, and reads it as either.
_LONG = {"type": ["string", "integer"]}
# It also writes the floats that JSON lacks as strings.
_REAL = {"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]}
_SCALARS: dict[int, Schema] = {
    _F.TYPE_BOOL: {"type": "boolean"},
    _F.TYPE_STRING: {"type": "string"},
    _F.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    _F.TYPE_INT32: {"type": "integer", "format": "int32"},
    _F.TYPE_UINT32: {"type": "integer", "format": "uint32", "minimum": 0},
    _F.TYPE_INT64: _LONG | {"format": "int64"},
    _F.TYPE_SINT64: _LONG | {"format": "int64"},
    _F.TYPE_UINT64: _LONG | {"format": "uint64"},
    _F.TYPE_FLOAT: _REAL,
    _F.TYPE_DOUBLE: _REAL,
}
_HEADERS = {
    address.ACTOR_HEADER: "The caller's name for history, as percent-encoded UTF-8.",
    address.CONSISTENCY_HEADER: "In a cluster: `fastest`, `newest` or a revision.",
    address.REQUEST_ID_HEADER: "Names the call in the server's log. The response repeats it.",
    connect.TIMEOUT_HEADER: "The call's deadline, in milliseconds from now.",
}
_STREAM = (
    'One message a line. An error after the first is a last line `{"error": …}`. With the content '
    "type `application/connect+json` or `application/connect+proto`, it is a Connect stream."
)
_DETAIL: Schema = {
    "type": "object",
    "properties": {
        "type": {"type": "string"},
        "value": {"type": "string", "description": "The detail as protobuf, in base64."},
        "debug": {
            "type": "object",
            "description": "The detail as JSON. The first is a `google.rpc.ErrorInfo`.",
            "properties": {"reason": {"enum": [reason.name for reason in Reason]}},
        },
    },
}
_ERROR: Schema = {
    "type": "object",
    "required": ["code", "message"],
    "properties": {
        "code": {"enum": [*messages.STATUSES]},
        "message": {"type": "string"},
        "details": {"type": "array", "items": _DETAIL},
    },
}


def describe(methods: Mapping[str, MethodDescriptor]) -> Schema:
    """Describe the RPCs, given by their paths, in OpenAPI 3.1."""
    schemas = _Schemas()
    callable_here = {path: rpc for path, rpc in methods.items() if not rpc.client_streaming}
    services = {rpc.containing_service for rpc in callable_here.values()}
    paths = {path: {"post": _operation(rpc, schemas)} for path, rpc in callable_here.items()}
    headers = {
        name: {"name": name, "in": "header", "description": said, "schema": {"type": "string"}}
        for name, said in _HEADERS.items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Notelith", "version": _native.VERSION},
        "tags": [
            {"name": service.name, **schemas.comment(service.full_name)}
            for service in sorted(services, key=lambda service: service.name)
        ],
        # A store that has no token needs none.
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "schemas": dict(sorted(schemas.named.items())),
            "parameters": headers,
            "responses": {"Error": {"description": "A refusal.", "content": _json(_ERROR)}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


class _Schemas:
    """The JSON Schemas of the messages and enums met so far."""

    def __init__(self) -> None:
        self.named: dict[str, Schema] = {}
        # Descriptors are compiled without their comments, so `make stubs` writes those apart.
        self._comments: dict[str, str] = json.loads((files(v1) / "comments.json").read_bytes())

    def comment(self, full_name: str) -> Schema:
        return {"description": said} if (said := self._comments.get(full_name)) else {}

    def of_message(self, message: Descriptor) -> Schema:
        if message.full_name == "google.protobuf.Timestamp":
            return {"type": "string", "format": "date-time"}
        if (name := _name(message.full_name)) not in self.named:
            # First, since a message may contain itself.
            schema = self.named[name] = {"type": "object", **self.comment(message.full_name)}
            schema["properties"] = {
                field.json_name: self._of_field(field) | self.comment(field.full_name)
                for field in message.fields
            }
        return {"$ref": f"#/components/schemas/{name}"}

    def _of_field(self, field: FieldDescriptor) -> Schema:
        if (entry := field.message_type) and entry.GetOptions().map_entry:
            values = self._of_value(entry.fields_by_name["value"])
            return {"type": "object", "additionalProperties": values}
        one = self._of_value(field)
        return {"type": "array", "items": one} if field.is_repeated else one

    def _of_value(self, field: FieldDescriptor) -> Schema:
        if field.message_type:
            return self.of_message(field.message_type)
        if not (enum := field.enum_type):
            return _SCALARS[field.type]
        name, values = _name(enum.full_name), [value.name for value in enum.values]
        self.named[name] = {"type": "string", "enum": values, **self.comment(enum.full_name)}
        return {"$ref": f"#/components/schemas/{name}"}


def _operation(rpc: MethodDescriptor, schemas: _Schemas) -> Schema:
    reply = schemas.of_message(rpc.output_type)
    success = {"description": "The reply.", "content": _json(reply)}
    if rpc.server_streaming:
        success = {"description": _STREAM, "content": {"application/jsonl": {"schema": reply}}}
    return {
        "operationId": rpc.name,
        "tags": [rpc.containing_service.name],
        **schemas.comment(rpc.full_name),
        "parameters": [{"$ref": f"#/components/parameters/{name}"} for name in _HEADERS],
        "requestBody": {"required": True, "content": _json(schemas.of_message(rpc.input_type))},
        "responses": {"200": success, "default": {"$ref": "#/components/responses/Error"}},
    }


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _name(full_name: str) -> str:
    return full_name.removeprefix("notelith.v1.")
