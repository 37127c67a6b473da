"""Dates, times and durations, to and from the API's ISO 8601 text."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

TemporalKind = Literal["date", "local_time", "time", "local_datetime", "datetime", "duration"]

_SECOND = 10**9
_MINUTE = 60 * _SECOND
_HOUR = 60 * _MINUTE
_DURATION = re.compile(
    r"P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?"
    r"(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?\d+)(?:\.(\d{1,9}))?S)?)?"
)
# `fromisoformat` would drop these digits in silence.
_NANOSECONDS = re.compile(r"\.\d{6}0*[1-9]")


@dataclass(frozen=True, slots=True)
class TemporalText:
    """A date or a time that `datetime` cannot hold exactly, as its ISO 8601 text.

    That is one with nanoseconds, a year before 1, or a zone that this machine reads otherwise.
    """

    kind: TemporalKind
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class CalendarDuration:
    """Months, days and clock time, kept apart because none is a fixed number of another."""

    months: int = 0
    days: int = 0
    nanoseconds: int = 0

    @classmethod
    def from_timedelta(cls, delta: timedelta) -> Self:
        """Its whole days become days, and the rest clock time, both with its sign."""
        sign, size = -1 if delta.days < 0 else 1, abs(delta)
        return cls(0, sign * size.days, sign * (size.seconds * _SECOND + size.microseconds * 1000))

    def to_timedelta(self) -> timedelta:
        """With days of 24 hours. Raises `ValueError` if it has months or part of a microsecond."""
        if self.months or self.nanoseconds % 1000:
            cause = "months" if self.months else "nanoseconds"
            raise ValueError(f"a timedelta cannot hold the {cause} of {self}")
        return timedelta(days=self.days, microseconds=self.nanoseconds // 1000)

    def __str__(self) -> str:
        """ISO 8601, with a sign on each part: `P1Y2M-3DT4H0.5S`."""
        years, months = divmod(abs(self.months), 12)
        hours, rest = divmod(abs(self.nanoseconds), _HOUR)
        minutes, rest = divmod(rest, _MINUTE)
        seconds = f"{rest // _SECOND}.{rest % _SECOND:09}".rstrip("0").rstrip(".")
        days = _parts(self.months, Y=years, M=months) + _parts(self.days, D=abs(self.days))
        clock = _parts(self.nanoseconds, H=hours, M=minutes, S=seconds if rest else 0)
        return f"P{days}" if days and not clock else f"P{days}T{clock or '0S'}"


def _parts(whole: int, **amounts: int | str) -> str:
    sign = "-" if whole < 0 else ""
    return "".join(f"{sign}{amount}{unit}" for unit, amount in amounts.items() if amount)


Temporal = date | time | datetime | CalendarDuration | TemporalText


def read(kind: TemporalKind, text: str) -> Temporal:
    """The native value, or `TemporalText` if that would lose something."""
    with suppress(ValueError, OSError, ZoneInfoNotFoundError):
        if kind == "duration":
            return _duration(text)
        if kind == "date":
            return date.fromisoformat(text)
        if not _NANOSECONDS.search(text):
            return _datetime(text) if kind.endswith("datetime") else time.fromisoformat(text)
    return TemporalText(kind, text)


def _duration(text: str) -> CalendarDuration:
    if not (found := _DURATION.fullmatch(text)):
        raise ValueError(text)
    years, months, days, hours, minutes = (int(part or 0) for part in found.groups()[:5])
    rest = int((found[6] or "0") + (found[7] or "").ljust(9, "0"))
    return CalendarDuration(12 * years + months, days, hours * _HOUR + minutes * _MINUTE + rest)


def _datetime(text: str) -> datetime:
    stamp, _, zone = text.removesuffix("]").partition("[")
    fixed = datetime.fromisoformat(stamp)
    if not zone:
        return fixed
    # The offset tells apart the two readings of the hour in which clocks go back.
    for fold in (0, 1):
        zoned = fixed.replace(tzinfo=ZoneInfo(zone), fold=fold)
        if zoned.utcoffset() == fixed.utcoffset():
            return zoned
    raise ValueError(text)


def written(value: Temporal | timedelta) -> TemporalText:
    """The kind and text that the API has for a value."""
    match value:
        case TemporalText():
            return value
        case timedelta():
            return written(CalendarDuration.from_timedelta(value))
        case CalendarDuration():
            return TemporalText("duration", str(value))
        case datetime() if value.utcoffset() is None:
            return TemporalText("local_datetime", value.isoformat())
        case datetime():
            zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
            return TemporalText("datetime", value.isoformat() + (f"[{zone}]" if zone else ""))
        case date():
            return TemporalText("date", value.isoformat())
        case time():
            if value.tzinfo and value.utcoffset() is None:
                raise ValueError(f"a time without a date has no offset in {value.tzinfo}")
            return TemporalText("time" if value.tzinfo else "local_time", value.isoformat())
