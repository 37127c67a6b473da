"""The comparisons of `query`, as the API's filters."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from notelith_client.v1 import graph_service_pb2 as graph

Operand = str | int | float | bool | date
Condition = (
    tuple[str, Literal["=", "!=", "<", "<=", ">", ">="], Operand]
    | tuple[str, Literal["in", "between"], Iterable[Operand]]
    | tuple[str, Literal["absent"]]
)

_OPERATORS = {
    "=": graph.FIELD_OPERATOR_UNSPECIFIED,
    "!=": graph.FIELD_OPERATOR_NOT_EQUAL,
    "<": graph.FIELD_OPERATOR_LESS,
    "<=": graph.FIELD_OPERATOR_LESS_OR_EQUAL,
    ">": graph.FIELD_OPERATOR_GREATER,
    ">=": graph.FIELD_OPERATOR_GREATER_OR_EQUAL,
    "in": graph.FIELD_OPERATOR_IN,
    "between": graph.FIELD_OPERATOR_BETWEEN,
    "absent": graph.FIELD_OPERATOR_ABSENT,
}


def field_filter(condition: Condition) -> graph.FieldFilter:
    """Raises `TypeError` or `ValueError` if the condition has another form."""
    if not isinstance(condition, tuple | list) or len(condition) < 2:
        raise TypeError(f"`where` is a list such as [('rating', '>', 6)], and has {condition!r}")
    key, word, operands = condition[0], condition[1], condition[2:]
    if word not in _OPERATORS:
        raise ValueError(f"{word!r} is not one of {', '.join(map(repr, _OPERATORS))}")
    if len(operands) != (word != "absent"):
        wanted = "nothing" if word == "absent" else "one item"
        raise ValueError(f"{condition!r} must have {wanted} after {word!r}")
    made = graph.FieldFilter(key=key, operator=_OPERATORS[word])
    for operand in operands:
        if word not in ("in", "between"):
            made.value = _text(key, operand)
        elif isinstance(operand, str | bytes) or not isinstance(operand, Iterable):
            raise TypeError(f"{key!r} {word} needs a list of values, not {operand!r}")
        else:
            made.values.extend(_text(key, item) for item in operand)
    return made


def _text(key: str, operand: object) -> str:
    """The value as a note would give it."""
    if isinstance(operand, bool):
        return "true" if operand else "false"
    if isinstance(operand, date):
        return operand.isoformat()
    if isinstance(operand, str):
        return operand
    if isinstance(operand, int | float):
        return str(operand)
    raise TypeError(f"{key!r} cannot be compared with a value of type {type(operand).__name__}")
