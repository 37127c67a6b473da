"""A statement's rows as a pandas frame. Only `to_pandas` imports this."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, date, datetime
from typing import Any

import pandas

from notelith_client._temporal import CalendarDuration
from notelith_client._values import GraphNote, GraphRelationship

_Column = tuple[str, list[Any]]

_EXACT_IN_A_FLOAT = 2**53


def frame(names: Sequence[str], rows: Sequence[Sequence[Any]], expand: bool) -> pandas.DataFrame:
    columns = [(name, [row[at] for row in rows]) for at, name in enumerate(names)]
    if expand:
        columns = list(_expanded(columns))
    # By place, so that two columns of one name both stay.
    made = pandas.DataFrame(
        {at: _series(values) for at, (_, values) in enumerate(columns)},
        index=pandas.RangeIndex(len(rows)),
    )
    made.columns = pandas.Index([name for name, _ in columns])
    return made


def _expanded(columns: list[_Column]) -> Iterator[_Column]:
    returned = dict(columns)
    for name, values in columns:
        kinds = _kinds(values)
        is_compound = kinds in ({GraphNote}, {GraphRelationship}, {dict})
        parts = [_parts(value) for value in values] if is_compound else []
        keys = dict.fromkeys(key for part in parts for key in part)
        if not keys:
            yield name, values
        for key in keys:
            column = f"{name}.{key}", [part.get(key) for part in parts]
            # `RETURN n, n.title` has that column already.
            if returned.get(column[0]) != column[1]:
                yield column


def _parts(value: GraphNote | GraphRelationship | dict[str, Any] | None) -> dict[str, Any]:
    if value is None or isinstance(value, dict):
        return value or {}
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    for key, item in parts.pop("properties", {}).items():
        parts[f"properties.{key}" if key in parts else key] = item
    return parts


def _kinds(values: list[Any]) -> set[type]:
    return {type(value) for value in values if value is not None}


def _series(values: list[Any]) -> "pandas.Series[Any]":
    """A column of one type gets its dtype. Any other keeps its objects, so that nothing is lost."""
    # A date or a duration may be out of pandas's range.
    with suppress(ValueError, OverflowError):
        if (typed := _typed(values)) is not None:
            return typed
    return pandas.Series(values, dtype=object)


def _typed(values: list[Any]) -> "pandas.Series[Any] | None":
    kinds, has_null = _kinds(values), any(value is None for value in values)
    if kinds == {bool}:
        return pandas.Series(values, dtype="boolean" if has_null else "bool")
    if kinds == {int}:
        return pandas.Series(values, dtype="Int64" if has_null else "int64")
    if kinds in ({float}, {int, float}):
        fits = all(abs(value) <= _EXACT_IN_A_FLOAT for value in values if isinstance(value, int))
        return pandas.Series(values, dtype="float64") if fits else None
    if kinds == {str}:
        return pandas.Series(values)
    if kinds == {date}:
        return pandas.Series(values, dtype="datetime64[us]")
    if kinds == {datetime}:
        return _times(values)
    if kinds == {CalendarDuration}:
        deltas = [value and value.to_timedelta() for value in values]
        return pandas.Series(deltas, dtype="timedelta64[us]")
    return None


def _times(values: list[Any]) -> "pandas.Series[Any] | None":
    zones = {value.tzinfo for value in values if value}
    if zones == {None}:
        return pandas.Series(values, dtype="datetime64[us]")
    if None in zones:
        return None
    in_utc = [value and value.astimezone(UTC).replace(tzinfo=None) for value in values]
    times: Any = pandas.Series(in_utc, dtype="datetime64[us]")
    zone = zones.pop() if len(zones) == 1 else UTC
    zoned: pandas.Series[Any] = times.dt.tz_localize(UTC).dt.tz_convert(zone)
    return zoned
