"""Messages as the JSON that `--json` prints.

Unlike protobuf's own JSON, keys are snake_case, empty lists and zeros are present, 64-bit numbers
are numbers, enums are lower-case words, and a YAML value is a plain value.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

Document = dict[str, Any]


def to_document(message: Message) -> Document:
    """Convert a protobuf message to a dict of plain JSON values."""
    document: Document = _converter(message.DESCRIPTOR)(message)
    return document


def enum_word(message: Message, field: str) -> str:
    """The value of an enum field, such as `invalid_enum`."""
    descriptor: Any = message.DESCRIPTOR
    number = getattr(message, field)
    return enum_words(descriptor.fields_by_name[field].enum_type).get(number, str(number))


@cache
def enum_words(enum: Any) -> dict[int, str]:
    """The word for each number of an enum's descriptor."""
    prefix = re.sub(r"(?<!^)(?=[A-Z])", "_", enum.name).upper() + "_"
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values}


@cache
def _converter(descriptor: Any) -> Callable[[Any], Any]:
    match descriptor.full_name:
        case "google.protobuf.Timestamp":
            return _timestamp
        case "notelith.v1.Value":
            return plain_value
        case "notelith.v1.QueryValue":
            from notelith.cli.query_values import to_plain

            return to_plain
    fields = [
        (field.name, field.has_presence, _is_only_if_given(field), _field_converter(field))
        for field in descriptor.fields
    ]
    is_note = descriptor.full_name == "notelith.v1.Note"

    def convert(message: Any) -> Document:
        document = {}
        for name, optional, only_if_given, convert_field in fields:
            if optional and not message.HasField(name):
                continue
            value = getattr(message, name)
            if value or not only_if_given:
                document[name] = convert_field(value) if convert_field else value
        # Lists leave the content out, which must not look like an empty note.
        if is_note and message.size and not (message.content or message.data):
            del document["content"]
        return document

    return convert


def _is_only_if_given(field: Any) -> bool:
    """Exact bytes are sent only where they differ from the text, and fields only if asked for."""
    is_chosen = field.full_name in ("notelith.v1.Note.fields", "notelith.v1.Node.fields")
    return bool(is_chosen or field.type == field.TYPE_BYTES)


def _field_converter(field: Any) -> Callable[[Any], Any] | None:
    if field.message_type and field.message_type.GetOptions().map_entry:
        entry = _item_converter(field.message_type.fields_by_name["value"])
        return lambda items: {k: entry(v) if entry else v for k, v in sorted(items.items())}
    item = _item_converter(field)
    if not field.is_repeated:
        return item
    return (lambda items: [item(each) for each in items]) if item else list


def _item_converter(field: Any) -> Callable[[Any], Any] | None:
    match field.type:
        case FieldDescriptor.TYPE_MESSAGE:
            # Looked up late, because a message may contain itself.
            descriptor = field.message_type
            return lambda message: _converter(descriptor)(message)
        case FieldDescriptor.TYPE_ENUM:
            words = enum_words(field.enum_type)
            return lambda number: words.get(number, number)
        case FieldDescriptor.TYPE_BYTES:
            return _base64
    return None


def plain_value(value: Any) -> Any:
    """A `Value` as text, a list, a dict or None."""
    match value.WhichOneof("kind"):
        case "text":
            return value.text
        case "list":
            return [plain_value(item) for item in value.list.values]
        case "map":
            return {entry.key: plain_value(entry.value) for entry in value.map.entries}
    return None


def _timestamp(stamp: Any) -> str | None:
    try:
        return str(stamp.ToJsonString())
    except (ValueError, OverflowError):
        # RFC 3339 ends with the year 9999, and a period that runs to its end does not.
        return None


def _base64(data: bytes) -> str:
    import base64

    return base64.b64encode(data).decode()
