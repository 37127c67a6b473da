"""Inferring a schema from the notes of a type, and measuring their drift from an existing one."""

import json
import re
from collections.abc import Iterator, Sequence

from notelith.schema.catalog import Compiled
from notelith.schema.nodes import describe
from notelith.schema.pack import DEFAULT_TYPE, SCHEMA_TYPE
from notelith.schema.picoschema import WILDCARD, Field, FieldKind
from notelith.schema.usage import Place, Usage, Use
from notelith.v1 import schema_service_pb2 as api

# The share of notes from which a field is proposed, and under which a declared one is unused.
DEFAULT_THRESHOLD = 0.25
_UNUSED = 0.10
# The share from which something is the rule, and the rest are outliers.
_RULE = 0.95
_MOST_ENUM_VALUES = 8
_PLAIN = re.compile(r"[A-Za-z][\w -]*(?<! )(\??)(\((array|enum)\))?")
# Words that another YAML reader would not keep as text.
_SPECIAL = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}


def propose(
    type: str, usage: Usage, threshold: float, *, optional: bool = False
) -> api.InferSchemaResponse:
    """Propose a schema note with the fields that at least `threshold` of the notes use."""
    reply = api.InferSchemaResponse(note_count=usage.notes)
    lines: dict[bool, dict[str, str]] = {False: {}, True: {}}
    for place, name, use in usage.candidates():
        block = lines[place == api.FIELD_PLACE_FRONTMATTER]
        unsayable = name in block or name != name.strip() or not name or re.search(r"[?(]", name)
        described = usage.describe(place, name)
        if described.share < threshold or unsayable:
            reply.excluded.append(described)
            continue
        required = described.share >= _RULE and not optional
        described.declaration = block[name] = _declare(place, name, use, required)
        reply.fields.append(described)
    if reply.fields:
        entity = _scalar(type)
        text = ["---", f"title: {_scalar(f'{type} schema')}", f"type: {SCHEMA_TYPE}"]
        text += [f"entity: {entity}", "version: 1", "schema:" if lines[False] else "schema: {}"]
        text += [f"  {line}" for line in lines[False].values()]
        text += ["settings:", "  validation: warn", *["  frontmatter:"] * bool(lines[True])]
        text += [f"    {line}" for line in lines[True].values()]
        reply.content = "\n".join([*text, "---", ""])
    return reply


def drift(compiled: Compiled, usage: Usage, threshold: float) -> Iterator[api.Drift]:
    """Yield the differences between a schema and how its notes really use fields."""
    definition = compiled.definition
    keys = {field.name for field in definition.frontmatter}
    for place, name, use in usage.candidates():
        is_key = place == api.FIELD_PLACE_FRONTMATTER
        known = name in keys if is_key else name in compiled.checker.declared
        known = known or (name in keys and name in usage.link_keys)
        described = usage.describe(place, name)
        if not known and described.share >= threshold:
            described.declaration = _declare(place, name, use, required=False)
            message = f"{described.share:.0%} of notes use {_named(place, name)}"
            if is_key and name in compiled.checker.declared:
                message += ", which is declared only for the body"
            elif name in keys:
                message += " in the body, and it is declared only for the frontmatter"
            else:
                message += ", which is not declared"
            yield api.Drift(kind=api.DRIFT_KIND_NEW_FIELD, field=described, message=message)
    if usage.notes:
        for field in definition.fields:
            is_link = field.kind is FieldKind.REFERENCE
            place = api.FIELD_PLACE_RELATION if is_link else api.FIELD_PLACE_OBSERVATION
            yield from _field_drift(field, place, usage)
        for field in definition.frontmatter:
            # `key?: any` is how a primitive suggests a key, and no note need take that up.
            if field.required or field.kind is not FieldKind.ANY:
                yield from _field_drift(field, api.FIELD_PLACE_FRONTMATTER, usage)


def _named(place: Place, name: str) -> str:
    """Name a field in a message. A frontmatter key and a category may have the same name."""
    return "the frontmatter key " * (place == api.FIELD_PLACE_FRONTMATTER) + describe(name)


def _field_drift(field: Field, place: Place, usage: Usage) -> Iterator[api.Drift]:
    if field.name == WILDCARD or (field.children and place != api.FIELD_PLACE_FRONTMATTER):
        return
    described, use = usage.describe(place, field.name), usage.uses.get((place, field.name), Use())

    def found(kind: api.DriftKind.ValueType, what: str, values: Sequence[str] = ()) -> api.Drift:
        message = f"{_named(place, field.name)} {what}"
        return api.Drift(kind=kind, field=described, message=message, values=values)

    share = f"{described.share:.0%} of notes"
    is_also_key = place != api.FIELD_PLACE_FRONTMATTER and (
        (api.FIELD_PLACE_FRONTMATTER, field.name) in usage.uses
    )
    where = " in the body" * is_also_key
    if described.share < _UNUSED:
        yield found(api.DRIFT_KIND_UNUSED_FIELD, f"is declared, and {share} use it{where}")
        return
    if field.required and described.share < _RULE:
        yield found(api.DRIFT_KIND_OFTEN_MISSING, f"is required, and only {share} have it{where}")
    if not field.many and _is_list(use):
        yield found(api.DRIFT_KIND_CARDINALITY, f"takes one value, and {use.repeats} have several")
    elif field.many and not use.repeats and not use.nested:
        yield found(api.DRIFT_KIND_CARDINALITY, "is an array, and no note has several values")
    if field.kind is FieldKind.ENUM:
        if new := [value for value, _ in use.values.most_common() if value not in field.values]:
            shown = ", ".join(map(describe, new[:12]))
            yield found(
                api.DRIFT_KIND_NEW_VALUES, f"has values that it does not list: {shown}", new
            )
        if not use.overflowed and (idle := [v for v in field.values if v not in use.values]):
            shown = ", ".join(map(describe, idle[:12]))
            yield found(
                api.DRIFT_KIND_UNUSED_VALUES, f"lists values that no note has: {shown}", idle
            )


def _is_list(use: Use) -> bool:
    return use.notes - use.repeats < _RULE * use.notes


def _declare(place: Place, name: str, use: Use, required: bool) -> str:
    modifier = "(array)" if _is_list(use) else ""
    if place == api.FIELD_PLACE_RELATION:
        value = _scalar(_target_type(use))
    elif use.nested or not use.values:
        value, modifier = FieldKind.ANY.value, ""
    elif use.kinds:
        value = use.kinds[0].value
    elif _is_enum(use):
        value = f"[{', '.join(map(_scalar, sorted(use.values)))}]"
        modifier = modifier or "(enum)"
    else:
        value = FieldKind.STRING.value
    return f"{_scalar(name + '?' * (not required) + modifier)}: {value}"


def _is_enum(use: Use) -> bool:
    """A few short labels, which come up again and again."""
    labels = all(0 < len(v) <= 30 and v.count(" ") < 3 and not v[:1].isdigit() for v in use.values)
    distinct = len(use.values)
    return labels and 2 <= distinct <= _MOST_ENUM_VALUES and use.values.total() >= 2 * distinct


def _target_type(use: Use) -> str:
    bound = [(type, count) for type, count in use.values.most_common() if type]
    usual = bool(bound) and bound[0][1] >= _RULE * sum(count for _, count in bound)
    name = bound[0][0] if usual else DEFAULT_TYPE
    capitalised = name[:1].upper() + name[1:]
    # Only a capital makes a reference, and a comma starts a description.
    return capitalised if capitalised[0].isupper() and "," not in name else DEFAULT_TYPE.title()


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _SPECIAL:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    # A value is data, so it must not become a link of the schema note.
    quoted = quoted.replace("[[", r"[\u005b").replace("](", r"]\u0028")
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff]", lambda m: f"\\u{ord(m[0]):04x}", quoted)
