"""Converting Picoschema to JSON Schema, and reading the subset of JSON Schema that fits fields."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from notelith.schema.nodes import Node
from notelith.schema.picoschema import WILDCARD, Field, FieldKind, read_type

Json = dict[str, Any]
# The schema that a type's name stands for, if any.
Named = Callable[[str], Mapping[str, Any] | None]

_JSON_TYPES = ("string", "integer", "number", "boolean", "null", "object", "array")
_TEXT_KEYWORDS = ("type", "description", "title", "pattern", "format", "required")


def to_json_schema(declaration: Node, named: Named) -> Json:
    """Convert a whole Picoschema document. One that is JSON Schema already passes through."""
    if isinstance(declaration, dict):
        if isinstance(declaration.get("properties"), dict):
            return {"type": "object", **_typed(declaration)}
        if declaration.get("type") in _JSON_TYPES:
            return dict(_typed(declaration))
    return _field_schema(read_type("", declaration), named)


def object_schema(fields: Iterable[Field], named: Named) -> Json:
    """Convert fields to the JSON Schema of an object."""
    schema: Json = {"type": "object", "properties": {}, "additionalProperties": False}
    for field in fields:
        if field.name == WILDCARD:
            schema["additionalProperties"] = _field_schema(replace(field, required=True), named)
            continue
        schema["properties"][field.name] = _field_schema(field, named)
        if field.required:
            schema.setdefault("required", []).append(field.name)
    return schema


def read_json_schema(declaration: Node, line: int) -> tuple[Field, ...]:
    """The fields of a JSON Schema object, or none if this is not one."""
    if not isinstance(declaration, dict) or declaration.get("type", "object") != "object":
        return ()
    properties, required = declaration.get("properties"), declaration.get("required")
    if not isinstance(properties, dict):
        return ()
    fields = []
    for name, schema in properties.items():
        if not isinstance(schema, dict):
            return ()
        items = schema.get("items")
        one = items if isinstance(items, dict) else schema
        if children := read_json_schema(one, line):
            field = Field(name, FieldKind.OBJECT, children=children)
        else:
            word = one.get("type") if one.get("type") in _JSON_TYPES[:4] else None
            field = read_type(name, one.get("enum") or word, line)
        many = schema.get("type") == "array"
        needed = isinstance(required, list) and name in required
        fields.append(replace(field, many=many, required=needed))
    return tuple(fields)


def _field_schema(field: Field, named: Named) -> Json:
    schema = _value_schema(field, named)
    if field.description:
        schema["description"] = field.description
    if field.many:
        schema = {"type": "array", "items": schema}
        if field.list_description:
            schema["description"] = field.list_description
    if not field.required and "enum" in schema:
        schema["enum"] = [*schema["enum"], None]
    if not field.required and isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]
    return schema


def _value_schema(field: Field, named: Named) -> Json:
    match field.kind:
        case FieldKind.ANY:
            return {}
        case FieldKind.ENUM:
            return {"enum": list(field.values)}
        case FieldKind.OBJECT:
            return object_schema(field.children, named)
        case FieldKind.REFERENCE | FieldKind.WORD if (known := named(field.type_name)) is not None:
            return dict(known)
        case FieldKind.REFERENCE:
            return {"type": "string", "x-links-to": field.type_name}
        case FieldKind.WORD:
            return {"type": "string"}
    return {"type": field.kind.value}


def _typed(node: Node, key: str = "") -> Any:
    """Our YAML keeps scalars as text, and JSON Schema needs `false` and `3` to be what they are."""
    if isinstance(node, dict):
        return {name: _typed(value, name) for name, value in node.items()}
    if isinstance(node, list):
        return [_typed(item, key) for item in node]
    if node is not None and key not in _TEXT_KEYWORDS:
        with suppress(ValueError):
            if isinstance(value := json.loads(node, parse_constant=str), int | float):
                return value
    return node
