"""The MCP tools' conditions on fields, as filters, and on observations' periods."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.core.times import to_ms
from notelith.mcp.arguments import moment
from notelith.mcp.project import Project
from notelith.v1 import graph_service_pb2 as api
from notelith.v1.graph_service_pb2 import FieldFilter, NoteFilter
from notelith.v1.note_service_pb2 import ParseNoteRequest, ParseNoteResponse
from notelith.v1.parsed_note_pb2 import Observation, Period

_ORDERS = {
    "$gt": api.FIELD_OPERATOR_GREATER,
    "$gte": api.FIELD_OPERATOR_GREATER_OR_EQUAL,
    "$lt": api.FIELD_OPERATOR_LESS,
    "$lte": api.FIELD_OPERATOR_LESS_OR_EQUAL,
    "$ne": api.FIELD_OPERATOR_NOT_EQUAL,
}
OPERATORS = ", ".join(["$in", *_ORDERS, "$between", "$contains", "$exists"])
_SIGNS = {">": "$gt", ">=": "$gte", "<": "$lt", "<=": "$lte", "!=": "$ne"}
_PREDICATE = re.compile(r"\s*([^\s<>=!]+)(?:\s*([<>!]?=|<|>)|\s+(in|has|between)\s)(.*)", re.DOTALL)

_INTERVAL = re.compile(r"[\[(][^\[\]()\r\n]*[\])]")


class Conditions:
    """Adds conditions on fields to the filter `wanted`."""

    def __init__(self, parameter: str, wanted: NoteFilter) -> None:
        self._parameter, self._wanted = parameter, wanted

    def add(self, key: str, condition: Any) -> None:
        """Add a condition on a key: a value, None for absent, or operators like `{"$gt": 5}`."""
        if condition is None:
            condition = {"$exists": False}
        elif not isinstance(condition, dict):
            condition = {"$contains": condition}
        if not condition:
            raise invalid(self._parameter, f"has no operator for {shown(key)}: use {OPERATORS}")
        for name, operand in condition.items():
            self._add(key, name, operand)

    def add_predicate(self, text: str) -> None:
        """Add a condition written as text, such as `status=open`, `cost>5` or `size in s,m`."""
        if not (found := _PREDICATE.fullmatch(text)) or not found[4].strip():
            forms = "KEY=VALUE, KEY>VALUE, KEY in A,B, KEY has A,B or KEY between A,B"
            raise invalid(self._parameter, f"has {shown(text)}, which is none of {forms}")
        key, sign, verb, rest = found.groups()
        if verb:
            name = "$contains" if verb == "has" else f"${verb}"
            self.add(key, {name: [_literal(part) for part in rest.split(",")]})
        else:
            self.add(key, _literal(rest) if sign == "=" else {_SIGNS[sign]: _literal(rest)})

    def _add(self, key: str, name: str, operand: Any) -> None:
        fields = self._wanted.fields
        if name == "$exists" and isinstance(operand, bool):
            fields.add(key=key, operator=None if operand else api.FIELD_OPERATOR_ABSENT)
            return
        operands = _items(operand)
        is_plain = all(isinstance(each, str | int | float) for each in operands)
        counts = {"$in": len(operands), "$contains": len(operands), "$between": 2}
        if name not in counts and name not in _ORDERS and name != "$exists":
            raise invalid(self._parameter, f"has {shown(name)}, which is none of {OPERATORS}")
        if name == "$exists" or not (is_plain and 0 < len(operands) == counts.get(name, 1)):
            raise invalid(self._parameter, f"gives {name} of {shown(key)} a value that cannot fit")
        texts = [each if isinstance(each, str) else json.dumps(each) for each in operands]
        if name == "$contains" and key == "tags":
            self._wanted.tags.extend(texts)
        elif name == "$contains":
            fields.extend(FieldFilter(key=key, value=each) for each in texts)
        elif name == "$in":
            fields.add(key=key, operator=api.FIELD_OPERATOR_IN, values=texts)
        elif name == "$between":
            fields.add(key=key, operator=api.FIELD_OPERATOR_BETWEEN, values=texts)
        else:
            fields.add(key=key, operator=_ORDERS[name], value=texts[0])


def value_at(fields: Any, key: str) -> Any:
    """Look up a frontmatter key. `a.b` is the key of that name, or else `b` inside `a`."""
    if not isinstance(fields, dict):
        return None
    outer, dot, inner = key.partition(".")
    return value_at(fields.get(outer), inner) if dot and key not in fields else fields.get(key)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _literal(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if not isinstance(value := json.loads(text), list | dict):
            return value
    return text.strip()


@dataclass(frozen=True, slots=True)
class Window:
    """A half-open interval in milliseconds, with a kind of period. An empty kind matches any."""

    start: float
    end: float
    kind: str

    def meets(self, observation: Observation) -> bool:
        """Return whether an observation has a period of this kind that overlaps the window."""
        start, end = _bounds(observation.period)
        return (
            observation.HasField("period")
            and self.kind in ("", observation.period.kind)
            and start < self.end
            and self.start < end
        )


def window(project: Project, valid_at: str, valid_overlaps: str, kind: str) -> Window | None:
    """Build the window that a search's time arguments describe, or None if none is given."""
    if valid_at and valid_overlaps:
        raise invalid("valid_at", "and valid_overlaps cannot both be given")
    if point := moment("valid_at", valid_at):
        return Window(to_ms(point), to_ms(point) + 1, kind)
    if valid_overlaps:
        return Window(*_bounds(_interval(project, valid_overlaps.strip())), kind)
    return Window(-math.inf, math.inf, kind) if kind else None


def _interval(project: Project, text: str) -> Period:
    """Parse an interval with the note parser, so that it means what it would in a note."""
    if _INTERVAL.fullmatch(text):
        request = ParseNoteRequest(source=project.name, data=f"- [a] @{text} b".encode())
        parsed = project.caller.call("ParseNote", request, ParseNoteResponse).parsed
        if parsed.observations and parsed.observations[0].HasField("period"):
            return parsed.observations[0].period
    raise invalid("valid_overlaps", f"{shown(text)} is no interval such as [2026-06-10,2026-07-27)")


def _bounds(period: Period) -> tuple[float, float]:
    return (
        to_ms(period.start_time) if period.HasField("start_time") else -math.inf,
        to_ms(period.end_time) if period.HasField("end_time") else math.inf,
    )
