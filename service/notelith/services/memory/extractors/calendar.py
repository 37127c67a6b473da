"""iCalendar files: each item is an episode, and an entity with its time, place and people."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any

from icalendar import Calendar

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.extractors import RawEvent, party
from notelith.services.memory.layout import Memory, digest, tidy

_ITEMS = ("VEVENT", "VTODO")
_FOLD = re.compile(r"\r?\n[ \t]")
_NAME_CHARACTERS = 200
# Attendees that are booked, and are no people.
_THINGS = ("ROOM", "RESOURCE")


def _calendars(text: str) -> list[Any]:
    """Parse the text's calendars. Raises ValueError."""
    try:
        # As bytes, since the library takes a text of one line for a file's name.
        return list(Calendar.from_ical(text.encode(), multiple=True))
    except Exception as error:
        # It lets several kinds of error out of a damaged file.
        raise ValueError(str(error).partition("\n")[0][:200]) from None


def _items(calendar: Any) -> list[Any]:
    return [part for part in calendar.walk() if part.name in _ITEMS]


def _moment(item: Any, key: str) -> date | None:
    try:
        found = item[key].dt
    except (KeyError, AttributeError, ValueError):
        return None
    return found if isinstance(found, date) else None


def _end(item: Any, start: date) -> date | None:
    try:
        length = item["DURATION"].dt
        return start + length if isinstance(length, timedelta) else None
    except (KeyError, AttributeError, ValueError, OverflowError):
        return None


def _ms(moment: date) -> int:
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def read(data: bytes) -> Iterator[RawEvent]:
    """Split an iCalendar file into one event per VEVENT or VTODO. Raises `UNREADABLE_NOTE`."""
    try:
        # A line may be folded inside a character.
        calendars = _calendars(_native.readable(re.sub(rb"\r?\n[ \t]", b"", data)))
        if not any(calendar.name == "VCALENDAR" for calendar in calendars):
            raise ValueError("it has no whole VCALENDAR")
    except ValueError as error:
        raise NotelithError(Reason.UNREADABLE_NOTE, f"it is not a calendar: {error}") from None
    for calendar in calendars:
        zones = [zone.to_ical().decode() for zone in calendar.walk("VTIMEZONE")]
        for item in _items(calendar):
            own = item.to_ical().decode()
            used = [zone for zone in zones if "TZID=" in own]
            text = _FOLD.sub("", f"BEGIN:VCALENDAR\r\n{''.join(used)}{own}END:VCALENDAR\r\n")
            text = text.replace("\r\n", "\n")
            stamps = (_moment(item, key) for key in ("LAST-MODIFIED", "DTSTAMP", "DTSTART"))
            time = next((_ms(stamp) for stamp in stamps if stamp), None)
            # Each version of an item is an event of its own.
            yield RawEvent(text, f"{str(item.get('UID', 'item'))[:200]}/{digest(text)}", time)


def extract(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    """Yield candidates for each item's name, time, place, organiser and attendees."""
    try:
        items = [item for calendar in _calendars(episode.text) for item in _items(calendar)]
    except ValueError:
        # Such an event may be prose about a calendar, with its caller's candidates.
        return
    for item in items:
        yield from _of_item(memory, item, episode.text)


def _of_item(memory: Memory, item: Any, text: str) -> Iterator[Candidate]:
    # A time zone has starts and rules too.
    roles, own = memory.ontology.calendar, _FOLD.sub("", item.to_ical().decode())

    def line(key: str) -> str:
        found = re.search(rf"^{key}[;:][^\r\n]*", own, re.MULTILINE | re.IGNORECASE)
        return found[0] if found else ""

    def quoted(*keys: str) -> str:
        return next((each for each in map(line, keys) if each and each in text), "")

    start = _moment(item, "DTSTART") or _moment(item, "DUE")
    summary = tidy(str(item.get("SUMMARY", "")))[:_NAME_CHARACTERS] or "Untitled"
    name = f"{summary} {start.isoformat()[:10]}" if start else summary
    yield {"entity": name, "kind": roles["item"], "quote": quoted("SUMMARY", "UID")}
    if start:
        end, rule = _moment(item, "DTEND") or _end(item, start), line("RRULE").partition(":")[2]
        when = start.isoformat() + (f"/{end.isoformat()}" if end else "")
        when += f", repeating {rule}" * bool(rule)
        when += ", cancelled" * (str(item.get("STATUS", "")).upper() == "CANCELLED")
        quote = quoted("DTSTART", "DUE")
        yield {"subject": name, "slot": roles["when"], "value": when, "quote": quote}
    if place := tidy(str(item.get("LOCATION", "")))[:_NAME_CHARACTERS]:
        quote = quoted("LOCATION")
        yield {"entity": place, "kind": roles["place"], "quote": quote}
        yield {"subject": name, "relation": roles["location"], "object": place, "quote": quote}
    for key in ("ORGANIZER", "ATTENDEE"):
        people = item.get(key, [])
        for person in people if isinstance(people, list) else [people]:
            address = re.sub("(?i)^mailto:", "", str(person))
            if "@" in address and str(person.params.get("CUTYPE", "")).upper() not in _THINGS:
                quote = address if address in text else ""
                who, known = party(
                    memory.ontology, str(person.params.get("CN", "")), address, quote
                )
                yield from known
                ends = (name, who) if key == "ORGANIZER" else (who, name)
                yield {
                    "subject": ends[0],
                    "relation": roles[key.lower()],
                    "object": ends[1],
                    "quote": quote,
                }
