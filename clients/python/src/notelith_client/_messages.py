"""A message from a mapping of its fields, with errors that name the field at fault."""

import reprlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar, cast

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

Fields = Mapping[str, Any]
M = TypeVar("M", bound=Message)

_TIMESTAMP = "google.protobuf.Timestamp"
_WANTED = {
    FieldDescriptor.TYPE_STRING: "valid Unicode text",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_BOOL: "a bool",
    FieldDescriptor.TYPE_DOUBLE: "a number",
    FieldDescriptor.TYPE_FLOAT: "a number",
    FieldDescriptor.TYPE_UINT32: "an unsigned integer of 32 bits",
    FieldDescriptor.TYPE_UINT64: "an unsigned integer of 64 bits",
    FieldDescriptor.TYPE_INT32: "an integer of 32 bits",
    FieldDescriptor.TYPE_INT64: "an integer of 64 bits",
}


def message(kind: type[M], given: object, place: str) -> M:
    """A message of the class `kind`. Raises `TypeError` or `ValueError`, naming the place.

    Protobuf's constructor would not name it, would take one text for a list of letters, and would
    keep only the last of a oneof's fields.
    """
    return given if isinstance(given, kind) else cast(M, _built(kind, given, place))


def _built(kind: Any, given: object, place: str) -> Any:
    descriptor: Descriptor = kind.DESCRIPTOR
    if descriptor.full_name == _TIMESTAMP:
        if not isinstance(given, datetime):
            raise _mismatch(place, "a datetime", given)
        stamp = kind()
        stamp.FromDatetime(given)
        return stamp
    if not isinstance(given, Mapping):
        raise _mismatch(place, f"a dict or a {descriptor.name}", given)
    known, values = descriptor.fields_by_name, {}
    for name, value in given.items():
        if name not in known:
            raise TypeError(f"{place} has no field {name!r}, only {', '.join(known) or 'none'}")
        if value is not None:
            values[name] = _value(known[name], value, f"{place}.{name}")
    for oneof in descriptor.oneofs:
        if len(chosen := [field.name for field in oneof.fields if field.name in values]) > 1:
            raise ValueError(f"{place} takes only one of {' and '.join(chosen)}")
    try:
        return kind(**values)
    except (TypeError, ValueError):
        for name, value in values.items():
            _check(kind, known[name], value, f"{place}.{name}")
        raise


def _value(field: FieldDescriptor, value: object, place: str) -> object:
    if not field.is_repeated:
        return _item(field, value, place)
    if _is_map(field):
        if not isinstance(value, Mapping):
            raise _mismatch(place, "a dict", value)
        return {key: _item(_held(field), item, f"{place}.{key}") for key, item in value.items()}
    is_lone = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    items: Any = [value] if is_lone else value
    return [_item(field, item, f"{place}[{at}]") for at, item in enumerate(items)]


def _item(field: FieldDescriptor, value: object, place: str) -> object:
    if field.message_type:
        return message(GetMessageClass(field.message_type), value, place)
    if field.enum_type and isinstance(value, str):
        return _number(field.enum_type, value, place)
    return value


def _number(enum: EnumDescriptor, word: str, place: str) -> int:
    """An enum's value by its name, such as `DIRECTION_OUT`, or by the end of it: `out`."""
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    numbers = {value.name.removeprefix(prefix).lower(): value.number for value in enum.values}
    if (number := numbers.get(word.removeprefix(prefix).lower())) is None:
        raise ValueError(f"{place} is {word!r}, not one of {', '.join(map(repr, numbers))}")
    return int(number)


def _check(kind: Any, field: FieldDescriptor, value: object, place: str) -> None:
    try:
        kind(**{field.name: value})
    except (TypeError, ValueError) as error:
        wanted = _WANTED.get(_held(field).type, "the name of a value")
        if field.is_repeated:
            wanted = f"{wanted} in each item"
        wrong = _mismatch(place, wanted, value)
        raise (wrong if isinstance(error, TypeError) else ValueError(*wrong.args)) from None


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _held(field: FieldDescriptor) -> FieldDescriptor:
    """The field itself, or for a map that of its values."""
    entry: Any = field.message_type
    return entry.fields_by_name["value"] if _is_map(field) else field


def _mismatch(place: str, wanted: str, given: object) -> TypeError:
    return TypeError(f"{place} takes {wanted}, not {reprlib.repr(given)}")
