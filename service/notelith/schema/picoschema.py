"""Reading Picoschema declarations into fields."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from notelith.schema.close_matches import closest
from notelith.schema.nodes import Fault, Node, describe, line_of

WILDCARD = "(*)"


class Mode(StrEnum):
    """What a schema violation does: nothing, give a warning, or refuse the write."""

    OFF = "off"
    WARN = "warn"
    STRICT = "strict"


MODE_NAMES = {mode.value: mode for mode in Mode} | {"error": Mode.STRICT}


class FieldKind(StrEnum):
    """The type of a field's values."""

    STRING = "string"
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    ANY = "any"
    ENUM = "enum"
    OBJECT = "object"
    REFERENCE = "reference"
    # Any other lower-case word: one of the pack's vocabularies, or else unchecked text.
    WORD = "word"


@dataclass(frozen=True, slots=True)
class Field:
    """One declared field of a schema."""

    name: str
    kind: FieldKind
    required: bool = True
    many: bool = False
    # Of one value. That of the whole list is `list_description`.
    description: str = ""
    list_description: str = ""
    # The type as written, for a reference or a word.
    type_name: str = ""
    values: tuple[str, ...] = ()
    children: tuple["Field", ...] = ()


_SCALARS = {
    k.value: k
    for k in (
        FieldKind.STRING,
        FieldKind.INTEGER,
        FieldKind.NUMBER,
        FieldKind.BOOLEAN,
        FieldKind.ANY,
    )
}
_MODIFIERS = ("array", "enum", "object")
_KEY = re.compile(r"([^?(]*)(\?)?\s*(?:\(([^,]*)(?:,(.*))?\))?(\?)?", re.DOTALL)
_MEMBER = re.compile(r"""\s*(?:"([^"]*)"\s*|'([^']*)'\s*|([^,\]]*))([,\]])""")


def read_fields(declarations: Node, line: int = 0) -> tuple[Field, ...]:
    """Parse a Picoschema map into fields. Raises `Fault` if it is invalid."""
    if not isinstance(declarations, dict):
        raise Fault(line, f"expected a map of fields, not {describe(declarations)}")
    fields: dict[str, Field] = {}
    for key, value in declarations.items():
        at = line_of(declarations, key) or line
        field = _read_field(key.strip(), value, at)
        if fields.setdefault(field.name, field) is not field:
            raise Fault(at, f"the field {describe(field.name)} is declared twice")
    return tuple(fields.values())


def read_type(name: str, value: Node, line: int = 0) -> Field:
    """Parse the value of a declaration, which is what follows the key's colon."""
    if value is None:
        return Field(name, FieldKind.ANY)
    if isinstance(value, dict):
        return Field(name, FieldKind.OBJECT, children=read_fields(value, line))
    if isinstance(value, list) and len(value) == 1 and str(value[0]) in _SCALARS:
        return Field(name, _SCALARS[str(value[0])], many=True)
    if isinstance(value, list) or value.lstrip().startswith("["):
        return _read_enum(name, value, line)
    word, _, description = (part.strip() for part in value.partition(","))
    if word in _SCALARS or not word:
        return Field(name, _SCALARS.get(word, FieldKind.ANY), description=description)
    kind = FieldKind.REFERENCE if word[0].isupper() else FieldKind.WORD
    return Field(name, kind, description=description, type_name=word)


def _read_field(key: str, value: Node, line: int) -> Field:
    if key == WILDCARD:
        return replace(read_type(key, value, line), required=False)
    match = _KEY.fullmatch(key)
    if not match or not match[1].strip():
        raise Fault(line, f"{describe(key)} is not of the form `name`, `name?` or `name?(array)`")
    name, required = match[1].strip(), not (match[2] or match[5])
    description = (match[4] or "").strip()
    match None if match[3] is None else match[3].strip().lower():
        case None:
            field = read_type(name, value, line)
        case "array":
            item = read_type(name, value, line)
            return replace(item, required=required, many=True, list_description=description)
        case "enum":
            field = _read_enum(name, value, line)
        case "object" if value is None or isinstance(value, str):
            field = Field(name, FieldKind.OBJECT, description=value or "")
        case "object":
            field = Field(name, FieldKind.OBJECT, children=read_fields(value, line))
        case other:
            cause = f"the field {describe(name)} has the modifier {describe(other)}"
            raise Fault(line, f"{cause}, not array, enum or object", closest(other, _MODIFIERS))
    return replace(field, required=required, description=description or field.description)


def _read_enum(name: str, value: Node, line: int) -> Field:
    description = ""
    members: list[str] = []
    if isinstance(value, str) and value.lstrip().startswith("["):
        members, description = _read_bracketed(name, value.lstrip(), line)
    elif isinstance(value, str) and "|" in value.partition(",")[0]:
        choices, _, description = value.partition(",")
        members = choices.split("|")
    elif isinstance(value, str):
        members = value.split(",")
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, list | dict):
                raise Fault(line, f"a value of the enum {describe(name)} is {describe(item)}")
            members.append(item or "")
    values = tuple(dict.fromkeys(filter(None, map(str.strip, members))))
    if not values:
        raise Fault(line, f"the enum {describe(name)} needs values, such as [open, done]")
    return Field(name, FieldKind.ENUM, description=description.strip(), values=values)


def _read_bracketed(name: str, text: str, line: int) -> tuple[list[str], str]:
    """Parse `[a, "b, c"], a description` into the members and the description."""
    members, position = [], 1
    if "]" in text:
        while match := _MEMBER.match(text, position):
            members.append(match[1] or match[2] or match[3] or "")
            position = match.end()
            if match[4] == "]":
                return members, text[position:].lstrip(", \t")
    raise Fault(line, f"the values of the enum {describe(name)} have no closing `]`")
