"""What the descriptors say of an RPC: whether it may be repeated, and what its request lacks."""

import uuid
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from notelith_client._messages import Fields, message


@cache
def _find(path: str) -> MethodDescriptor | None:
    try:
        return descriptor_pool.Default().FindMethodByName(path[1:].replace("/", "."))
    except KeyError:
        return None


def request_of(path: str, request: object, fields: Fields) -> Any:
    """An RPC's request, from its message or a mapping, or from keywords."""
    if (rpc := _find(path)) is None:
        if fields:
            raise TypeError(f"{path} has no descriptor, so it cannot take {', '.join(fields)}")
        return request
    kind = rpc.input_type
    if request is None or isinstance(request, Mapping):
        return message(GetMessageClass(kind), {**(request or {}), **fields}, kind.name)
    # The server would read another message's bytes as this RPC's request.
    if getattr(request, "DESCRIPTOR", None) is not kind:
        raise TypeError(f"{rpc.name} takes a {kind.name}, not {type(request).__name__}")
    if fields:
        raise TypeError(
            f"{rpc.name} takes a {kind.name} or keywords, not both: {', '.join(fields)}"
        )
    return request


@cache
def is_repeatable(path: str) -> bool:
    rpc = _find(path)
    if rpc is None or rpc.client_streaming:
        return False
    return bool(rpc.GetOptions().idempotency_level) or _has_text(rpc.input_type, "request_id")


def completed(request: Any, source: str) -> Any:
    """The request with its source and an id: a copy, if it lacks either."""
    lacks_id = _has_text(request.DESCRIPTOR, "request_id") and not request.request_id
    if not lacks_id and not (source and any(True for _ in _sourceless(request))):
        return request
    copy = copy_of(request)
    if lacks_id:
        copy.request_id = uuid.uuid4().hex
    for part in _sourceless(copy) if source else ():
        part.source = source
    return copy


def copy_of(message: Any) -> Any:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def revision_of(reply: Any) -> int:
    revision = getattr(reply, "revision", 0)
    return revision if isinstance(revision, int) else 0


def _sourceless(message: Any) -> Iterator[Any]:
    """The requests without a source, among a message and those in it, as in a batch."""
    if _takes_source(message.DESCRIPTOR) and not message.source:
        yield message
    for field in _fields_with_requests(message.DESCRIPTOR):
        if field.is_repeated:
            for item in getattr(message, field.name):
                yield from _sourceless(item)
        elif message.HasField(field.name):
            yield from _sourceless(getattr(message, field.name))


@cache
def _has_text(message: Descriptor, name: str) -> bool:
    field = message.fields_by_name.get(name)
    return field is not None and field.type == field.TYPE_STRING and not field.is_repeated


@cache
def _takes_source(message: Descriptor) -> bool:
    return message.name.endswith("Request") and _has_text(message, "source")


@cache
def _fields_with_requests(
    message: Descriptor, above: tuple[Descriptor, ...] = ()
) -> list[FieldDescriptor]:
    return [
        field
        for field in message.fields
        if (inner := field.message_type)
        and inner not in above
        and not inner.GetOptions().map_entry
        and (_takes_source(inner) or _fields_with_requests(inner, (*above, message)))
    ]
