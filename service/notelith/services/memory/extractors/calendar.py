"""iCalendar files: each version of an item is an episode, and each UID an entity."""

import re
from collections.abc import Iterator
from datetime import date

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.extractors import RawEvent, calendar_items, party
from notelith.services.memory.extractors.calendar_items import CANCELLED, Item
from notelith.services.memory.layout import Memory, version_mark
from notelith.services.memory.sanitiser import END

_BREAK = re.compile(r"\r\n?|\n")
_FOLD = re.compile(r"\r?\n[ \t]")


def read(data: bytes) -> Iterator[RawEvent]:
    """Split an iCalendar file into one event per VEVENT or VTODO. Raises `UNREADABLE_NOTE`."""
    try:
        # A line may be folded inside a character.
        text = _native.readable(re.sub(rb"(?:\r\n?|\n)[ \t]", b"", data))
        calendars = calendar_items.parse("\n".join(e.rstrip(" \t") for e in _BREAK.split(text)))
        if not any(calendar.name == "VCALENDAR" for calendar in calendars):
            raise ValueError("it has no whole VCALENDAR")
    except ValueError as error:
        raise NotelithError(Reason.UNREADABLE_NOTE, f"it is not a calendar: {error}") from None
    for calendar in calendars:
        zones = [zone.to_ical().decode() for zone in calendar.walk("VTIMEZONE")]
        method = str(calendar.get("METHOD", "")).upper()
        # The others only publish the item, and would make one version look like two.
        method = f"METHOD:{method}\r\n" * (method in ("CANCEL", *calendar_items.ANSWERS))
        for part in (each for each in calendar.walk() if each.name in calendar_items.KINDS):
            own = part.to_ical().decode()
            used = "".join(zones) * ("TZID=" in own)
            text = _FOLD.sub("", f"BEGIN:VCALENDAR\r\n{method}{used}{own}END:VCALENDAR\r\n")
            text = text.replace("\r\n", "\n")
            stamps = (
                calendar_items.moment(part, k) for k in ("LAST-MODIFIED", "DTSTAMP", "CREATED")
            )
            time = next((calendar_items.to_ms(stamp) for stamp in stamps if stamp), None)
            yield RawEvent(text, f"{str(part.get('UID', 'item'))[:200]}{version_mark(text)}", time)


def extract(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    """Yield candidates for each item's name, time, place, organiser and attendees."""
    for item in calendar_items.items_in(episode.text):
        yield from _of_item(memory, item, episode.text)


def _when(item: Item, start: date) -> str:
    """An item's time in words and ISO 8601, with all that bears on whether it takes place."""

    def listed(what: str, dates: list[date]) -> str:
        return f"{what} {' '.join(each.isoformat() for each in dates)}" * bool(dates)

    parts = [start.isoformat() + (f"/{item.end.isoformat()}" if item.end else "")]
    parts.append(listed("due", [item.due] if item.due else []))
    zone = getattr(item.part.get("DTSTART"), "params", {}).get("TZID")
    parts += (f"repeating {rule}" + (f" in {zone}" if zone else "") for rule in item.rules)
    parts += (listed("also", item.extra), listed("except", item.skipped))
    if item.replaces and item.status != CANCELLED:
        parts += (listed("in place of", [item.replaces]), item.location and f"at {item.location}")
    return ", ".join(filter(None, (*parts, item.status)))


def _of_item(memory: Memory, item: Item, text: str) -> Iterator[Candidate]:
    # A time zone has starts and rules too.
    roles, own = memory.ontology.calendar, _FOLD.sub("", item.part.to_ical().decode())

    def quoted(*keys: str) -> str:
        lines = (re.search(rf"(?im)^{key}[;:][^\r\n]*", own) for key in keys)
        return next((line[0] for line in lines if line and line[0] in text), "")

    name = item.summary or "Untitled"
    name += f" {item.start.isoformat()[:10]}" if item.start else ""

    def it(role: str) -> Candidate:
        return {role: name, f"{role}_key": f"item {item.identity[0]}", "of_item": "yes"}

    titling = {"retitles": "yes"} if item.summary and not (item.replaces or item.is_answer) else {}
    yield it("entity") | titling | {"kind": roles["item"], "quote": quoted("SUMMARY", "UID")}
    if item.start and not item.is_answer:
        quote = quoted("DTSTART", "DUE", "RECURRENCE-ID")
        yield it("subject") | {
            "slot": roles["when"],
            "value": _when(item, item.start),
            "quote": quote,
        }
    # An exception says nothing of its series' place and people, and what is cancelled has none.
    stands = not (item.replaces or item.is_answer) and item.status != CANCELLED
    if item.location:
        quote = quoted("LOCATION")
        yield {"entity": item.location, "kind": roles["place"], "quote": quote}
        if stands:
            yield it("subject") | {
                "relation": roles["location"],
                "object": item.location,
                "quote": quote,
            }
    for role, given, address, has_declined in item.people():
        quote = address if address in text else ""
        who, known = party(memory.ontology, given, address, quote)
        yield from known
        ends = ("subject", "object") if role == "organizer" else ("object", "subject")
        taking_part = it(ends[0]) | who.fields(ends[1]) | {"relation": roles[role], "quote": quote}
        if item.is_answer and not item.replaces and role == "attendee":
            yield taking_part | ({"action": END} if has_declined else {})
        elif stands and not has_declined:
            yield taking_part
