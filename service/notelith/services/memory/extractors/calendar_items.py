"""The items of an iCalendar text, and when each occurs."""

import re
import threading
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from dateutil.rrule import rrulestr
from icalendar import Calendar
from icalendar.timezone import tzp

from notelith.services.memory.layout import tidy

KINDS = ("VEVENT", "VTODO")
CANCELLED = "cancelled"
# The methods by which an attendee answers. What they send is no version of the item.
ANSWERS = ("REPLY", "COUNTER", "REFRESH", "DECLINECOUNTER")
_NAME_CHARACTERS = 200
# Attendees that are booked, and are no people.
_THINGS = ("ROOM", "RESOURCE")
_MOST_REPETITIONS = 50_000
_ZONES = threading.Lock()


def parse(text: str) -> list[Any]:
    """Parse the text's calendars. Raises ValueError."""
    try:
        # The library keeps the first zone of each name, and Outlook gives many zones one name.
        with _ZONES:
            tzp.use_default()
            # As bytes, since it takes a text of one line for a file's name.
            return list(Calendar.from_ical(text.encode(), multiple=True))
    except Exception as error:
        # It lets several kinds of error out of a damaged file.
        raise ValueError(str(error).partition("\n")[0][:200]) from None


def moment(part: Any, key: str) -> date | None:
    """A property's day or time, if it has one."""
    try:
        found = part[key].dt
    except (KeyError, AttributeError, ValueError):
        return None
    return found if isinstance(found, date) else None


def to_ms(when: date) -> int:
    """A day, or a time without a zone, is taken as UTC."""
    if not isinstance(when, datetime):
        when = datetime(when.year, when.month, when.day)
    return round((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp() * 1000)


def _every(part: Any, key: str) -> list[Any]:
    found = part.get(key, [])
    return found if isinstance(found, list) else [found]


def _dates(part: Any, key: str) -> list[date]:
    given = (each.dt for line in _every(part, key) for each in getattr(line, "dts", ()))
    starts = (each[0] if isinstance(each, tuple) else each for each in given)
    return [each for each in starts if isinstance(each, date)]


def _later(start: date, length: timedelta) -> date:
    """Days are those of the calendar, and hours are exact, over a change of the clocks too."""
    start += timedelta(length.days)
    rest = length - timedelta(length.days)
    if isinstance(start, datetime) and start.tzinfo:
        return (start.astimezone(UTC) + rest).astimezone(start.tzinfo)
    return start + rest


class Person(NamedTuple):
    """An organiser or attendee."""

    role: str
    name: str
    address: str
    has_declined: bool


class Item:
    """One version of an appointment or task, or of one exception to a series."""

    def __init__(self, part: Any, method: str) -> None:
        self.part, self.is_answer = part, method in ANSWERS
        self.uid = str(part.get("UID", ""))[:_NAME_CHARACTERS]
        self.summary = tidy(str(part.get("SUMMARY", "")))[:_NAME_CHARACTERS]
        self.location = tidy(str(part.get("LOCATION", "")))[:_NAME_CHARACTERS]
        # The occurrence of its series that it stands for.
        self.replaces = moment(part, "RECURRENCE-ID")
        self.due = moment(part, "DUE")
        self.start = moment(part, "DTSTART") or self.due or self.replaces
        self.status = CANCELLED if method == "CANCEL" else str(part.get("STATUS", "")).lower()
        self.status *= self.status in (CANCELLED, "tentative", "completed")
        sequence = str(part.get("SEQUENCE", ""))
        self.sequence = int(sequence) if sequence.isdecimal() else 0
        self.rules = [
            rule.to_ical().decode() for rule in _every(part, "RRULE") if hasattr(rule, "to_ical")
        ]
        self.extra, self.skipped = _dates(part, "RDATE"), _dates(part, "EXDATE")
        self.end = moment(part, "DTEND") or self._after_duration()

    def _after_duration(self) -> date | None:
        try:
            length = self.part["DURATION"].dt
            return (
                _later(self.start, length) if self.start and isinstance(length, timedelta) else None
            )
        except (KeyError, AttributeError, ValueError, OverflowError):
            return None

    @property
    def identity(self) -> tuple[str, int]:
        """What its versions share: the UID, and for an exception its occurrence's time."""
        uid = self.uid or f"{self.summary} {self.start}"
        return uid, to_ms(self.replaces) if self.replaces else 0

    def people(self) -> Iterator[Person]:
        """Its organiser and attendees, without rooms and equipment."""
        for key in ("ORGANIZER", "ATTENDEE"):
            for each in _every(self.part, key):
                address, given = re.sub("(?i)^mailto:", "", str(each)), getattr(each, "params", {})
                if "@" in address and str(given.get("CUTYPE", "")).upper() not in _THINGS:
                    declined = str(given.get("PARTSTAT", "")).upper() == "DECLINED"
                    yield Person(key.lower(), str(given.get("CN", "")), address, declined)

    def occurrences(self, start: int, end: int) -> Iterator[tuple[date, date | None]]:
        """The start and end of each occurrence that overlaps a period (ms).

        Raises ValueError if its rule cannot be followed that far.
        """
        if self.start is None:
            return
        shift = timedelta(milliseconds=to_ms(self.due or self.start) - to_ms(self.start))
        length = timedelta(milliseconds=to_ms(self.end) - to_ms(self.start)) if self.end else None
        skipped = {*map(to_ms, self.skipped)}
        days = {each for each in self.skipped if not isinstance(each, datetime)}
        for first in {to_ms(each): each for each in self._starts(self.start, end)}.values():
            if to_ms(first) not in skipped and date(first.year, first.month, first.day) not in days:
                first = _later(first, shift)
                last = None if length is None else _later(first, length)
                lasts = 1 if isinstance(first, datetime) else 86_400_000
                if to_ms(first) < end and max(to_ms(last or first), to_ms(first) + lasts) > start:
                    yield first, last

    def _starts(self, first: date, before: int) -> Iterator[date]:
        yield from (first, *self.extra)
        is_timed = isinstance(first, datetime)
        local = (
            first if isinstance(first, datetime) else datetime(first.year, first.month, first.day)
        )
        for rule in self.rules if not self.replaces else ():
            if re.search("FREQ=(SECONDLY|MINUTELY)", rule):
                raise ValueError("it repeats more often than hourly")
            # The library wants UNTIL in the form of the start, and calendars mix them.
            until = re.search(r"UNTIL=(\d{8})(T\d{6})?(Z?)", rule)
            last = until and datetime.fromisoformat(until[1] + (until[2] or "T235959") + until[3])
            stop = (
                to_ms(last if last.tzinfo else last.replace(tzinfo=local.tzinfo)) + 1
                if last
                else before
            )
            endless = re.sub(r";?UNTIL=\w*", "", rule).lstrip(";")
            repeated = iter(rrulestr(endless, dtstart=local))
            for each in islice(repeated, _MOST_REPETITIONS):
                if to_ms(each) >= min(stop, before):
                    break
                yield each if is_timed else each.date()
            else:
                if next(repeated, None):
                    raise ValueError(f"it repeats over {_MOST_REPETITIONS:,} times before then")


@lru_cache(maxsize=4096)
def items_in(text: str) -> list[Item]:
    """The items of an event's text. It has none if it is prose about a calendar."""
    try:
        calendars = parse(text)
    except ValueError:
        return []
    return [
        Item(part, str(calendar.get("METHOD", "")).upper())
        for calendar in calendars
        for part in calendar.walk()
        if part.name in KINDS
    ]
