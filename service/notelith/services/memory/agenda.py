"""What the ingested calendars have in a period."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith import _native
from notelith.core import limits, spoken_times
from notelith.core.errors import NotelithError, invalid
from notelith.core.limits import clamped
from notelith.core.names import shown
from notelith.core.times import DAY_MS, WRITABLE_MS, now_ms, spelt, to_ms, to_timestamp
from notelith.engine.view import View
from notelith.services.memory import episodes
from notelith.services.memory.episodes import Episode
from notelith.services.memory.layout import Memory
from notelith.store.environment import Store
from notelith.v1 import memory_service_pb2 as api

_ITEM = re.compile(r"^BEGIN:(?:VEVENT|VTODO)$.*", re.MULTILINE | re.DOTALL | re.IGNORECASE)
_UID = re.compile(r"^UID[;:].*", re.MULTILINE | re.IGNORECASE)
_DAYS = re.compile(
    r"^(?:DTSTART|DTEND|DUE|RECURRENCE-ID)\b.*:(\d{8})", re.MULTILINE | re.IGNORECASE
)
_OPEN_ENDED = re.compile(r"^(?:RRULE|RDATE|DURATION[;:].*\d[DW])", re.MULTILINE | re.IGNORECASE)


class _Sketch(NamedTuple):
    """What can be told of a version without parsing it, which takes a hundred times as long."""

    episode: Episode
    series: str
    # As `YYYYMMDD`. It occurs on no day outside these, give or take a time zone.
    first_day: str
    last_day: str


# By a note's id, its sketch with the etag that it was made at.
_sketches: WeakKeyDictionary[Store, dict[int, tuple[str, _Sketch]]] = WeakKeyDictionary()


def list_appointments(
    view: View, request: api.ListAppointmentsRequest
) -> api.ListAppointmentsResponse:
    """List the occurrences that overlap a period, the earliest first."""
    memory = Memory.to_read(view, request.source)
    most = clamped("limit", request.limit, limits.DEFAULT_PAGE_SIZE, "recalled_items")
    start = to_ms(request.start_time) if request.HasField("start_time") else now_ms()
    end = to_ms(request.end_time) if request.HasField("end_time") else start + 7 * DAY_MS
    if request.period:
        if request.HasField("start_time") or request.HasField("end_time"):
            raise invalid("period", "takes the place of start_time and end_time")
        if not (period := spoken_times.read(request.period[:100], start, looks_ahead=True)):
            problem = (
                f"{shown(request.period)} is not one such as `next week`, `Friday` or `May 2026`"
            )
            raise invalid("period", problem)
        start, end, _ = period
    if not WRITABLE_MS.start <= start < end < WRITABLE_MS.stop:
        raise invalid("end_time", "must be after start_time, and both in the years 1 to 9999")
    reply = api.ListAppointmentsResponse(start_time=to_timestamp(start), end_time=to_timestamp(end))
    find = on_days if request.period else appointments
    found, notices = find(memory, request.lane and memory.lane(request.lane), start, end)
    reply.appointments.extend(found[:most])
    reply.notices.extend(notices)
    reply.truncated, reply.revision = len(found) > most, view.revision
    return reply


def on_days(
    memory: Memory, lane: str, start: int, end: int
) -> tuple[list[api.Appointment], list[str]]:
    """Like `appointments`, but by each one's own clock: Sunday's dinner is always on Sunday."""

    def overlaps(one: api.Appointment) -> bool:
        offset = datetime.fromisoformat(one.when.partition("/")[0]).utcoffset() or timedelta()
        first, last = (
            to_ms(e) + offset // timedelta(milliseconds=1) for e in (one.start_time, one.end_time)
        )
        return first < end and (first >= start or (one.HasField("end_time") and last > start))

    found, notices = appointments(memory, lane, start - DAY_MS, end + DAY_MS)
    return [*filter(overlaps, found)], notices


def appointments(
    memory: Memory, lane: str, start: int, end: int, naming: frozenset[str] | None = None
) -> tuple[list[api.Appointment], list[str]]:
    """The occurrences in a period (ms), and notices of the items that could not be followed.

    With `naming`, only those of the items that have a version among these events.
    """
    early = spelt(max(start - 2 * DAY_MS, WRITABLE_MS.start))[:10].replace("-", "")
    late = spelt(min(end + 2 * DAY_MS, WRITABLE_MS.stop - 1))[:10].replace("-", "")
    found, notices = list[api.Appointment](), list[str]()
    for versions in _series(memory, lane):
        is_near = any(each.first_day <= late and each.last_day >= early for each in versions)
        if is_near and (naming is None or any(each.episode.id in naming for each in versions)):
            memory.view.call.check_deadline()
            try:
                found += _occurrences([each.episode for each in versions], start, end)
            except (ValueError, OverflowError) as error:
                notices.append(f"the event {shown(versions[-1].episode.id)} is left out: {error}")
    found.sort(key=lambda each: (to_ms(each.start_time), each.summary))
    return found, notices


def _series(memory: Memory, lane: str) -> list[list[_Sketch]]:
    """The versions and exceptions of each item, by lane."""
    view, ontology, by_uid = memory.view, memory.ontology, defaultdict(list)
    known = _sketches.get(view.store, {})
    profiles = [name for name, own in ontology.extractors.items() if own == "calendar"]
    for each in [lane] if lane else ontology.speakers:
        for id in (
            id
            for p in profiles
            for id in _native.events(view.graph, memory.source.name, each, p, "")
        ):
            etag = view.note(id).etag
            with suppress(NotelithError):
                if id not in known or known[id][0] != etag:
                    known[id] = etag, _sketch(episodes.load(memory, id))
                by_uid[each, known[id][1].series].append(known[id][1])
    _sketches[view.store] = known
    return [*by_uid.values()]


def _sketch(episode: Episode) -> _Sketch:
    item = found[0] if (found := _ITEM.search(episode.text)) else ""
    uid, days = _UID.search(item), _DAYS.findall(item)
    last = "9" if _OPEN_ENDED.search(item) else max(days, default="")
    return _Sketch(episode, uid[0].strip() if uid else episode.id, min(days, default="9"), last)


def _occurrences(versions: list[Episode], start: int, end: int) -> Iterator[api.Appointment]:
    from notelith.services.memory.extractors import calendar_items  # Slow to load.

    items = [(item, each) for each in versions for item in calendar_items.items_in(each.text)]
    items.sort(key=lambda pair: (pair[0].sequence, pair[1].time, pair[1].id))
    answers = [(item, episode) for item, episode in items if item.is_answer]
    items = [(item, episode) for item, episode in items if not item.is_answer]
    latest = {item.identity: (item, episode) for item, episode in items}
    for (uid, replaced), (item, episode) in latest.items():
        series = latest.get((uid, 0), (item,))[0]
        # A notice of cancellation may hold no more than the UID.
        told = [other for other, _ in items if other.identity[0] == uid and not other.replaces]
        timed = item if item.start else next((e for e in reversed(told) if e.start), item)
        summary = next((each.summary for each in (item, *reversed(told)) if each.summary), "")
        invited = {e.address.lower(): e for e in [*item.people()] or series.people()}
        for answer, sent in answers:
            if answer.identity == item.identity and sent.time >= episode.time:
                for each in (e for e in answer.people() if e.role == "attendee"):
                    known = invited.get(each.address.lower(), each)
                    invited[each.address.lower()] = known._replace(has_declined=each.has_declined)
        people = invited.values()
        for first, last in timed.occurrences(start, end):
            if replaced or (uid, calendar_items.to_ms(first)) not in latest:
                is_off = series.status == calendar_items.CANCELLED
                yield api.Appointment(
                    summary=summary,
                    start_time=to_timestamp(calendar_items.to_ms(first)),
                    end_time=to_timestamp(calendar_items.to_ms(last)) if last else None,
                    when="/".join(each.isoformat() for each in (first, last) if each),
                    location=item.location or series.location,
                    status=series.status if is_off else item.status,
                    repeats=" ".join(series.rules),
                    attendees=dict.fromkeys(
                        e.name or e.address for e in people if not e.has_declined
                    ),
                    declined=[each.name or each.address for each in people if each.has_declined],
                    uid=item.uid,
                    event=episode.id,
                    lane=episode.lane,
                )
