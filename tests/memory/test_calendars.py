"""Calendar items by their UID and sequence, and what is on in a period."""

from itertools import permutations

import pytest

from support.api import refused
from support.memory import at, said

WEEKLY = "SUMMARY:Standup|DTSTART;TZID=Europe/Oslo:20260302T090000|DURATION:PT15M|RRULE:FREQ=WEEKLY"


def ingest(api, *items, head="", uid="u1", kind="VEVENT"):
    """Each item is its lines, with `|` between them."""
    parts = "".join(f"BEGIN:{kind}|UID:{uid}|{item}|END:{kind}|" for item in items)
    data = f"BEGIN:VCALENDAR|{head}{parts}END:VCALENDAR|".replace("|", "\r\n").encode()
    reply = api.Ingest(events=[{"data": data, "format": "EVENT_FORMAT_CALENDAR"}])
    assert ([*reply.failed], [*reply.rejected]) == ([], [])
    return reply


def on(api, start="2026-03-01", end="2026-04-07"):
    found = api.ListAppointments(start_time=at(start), end_time=at(end)).appointments
    return [" ".join(filter(None, (e.when[5:22], e.summary, e.location, e.status))) for e in found]


VERSIONS = [
    "DTSTAMP:20260101T000000Z|SUMMARY:Dentist|DTSTART:20260310T090000Z|LOCATION:Shed",
    "DTSTAMP:20260101T000000Z|SUMMARY:Dentist|DTSTART:20260312T090000Z|LOCATION:Loft|SEQUENCE:1",
    "DTSTAMP:20260103T000000Z|SUMMARY:Dentist|DTSTART:20260314T090000Z|LOCATION:Barn|SEQUENCE:2",
]


@pytest.mark.parametrize("order", [*permutations(VERSIONS)], ids=range(6))
@pytest.mark.parametrize("together", [True, False])
def test_the_highest_sequence_holds_in_any_order(api, order, together):
    for items in [order] if together else [[each] for each in order]:
        ingest(api, *items)
    (item,) = api.QueryNotes(filter={"types": ["calendar_item"]}).notes
    now = [("important_event", "2026-03-14T09:00:00+00:00"), ("located_in", "Barn")]
    assert (item.title, said(api, "Dentist 2026-03-10")) == ("Dentist 2026-03-14", now)
    assert ("located_in", "Loft") in said(api, item.path, valid_at=at("2026-01-02"))
    assert on(api) == ["03-14T09:00:00+00 Dentist Barn"]
    assert api.DeriveEvents().changed == 0


def test_another_export_of_an_item_is_no_new_event(api):
    assert ingest(api, VERSIONS[0], head="METHOD:PUBLISH|").created == 1
    assert ingest(api, VERSIONS[0].replace("20260101", "20260202")).unchanged == 1


def test_a_cancellation_needs_only_its_uid(either_api):
    api = either_api
    ingest(api, f"{VERSIONS[0]}|ATTENDEE;CN=Ines:mailto:i@h.test")
    ingest(api, "DTSTAMP:20260105T000000Z|SEQUENCE:1", head="METHOD:CANCEL|")
    assert on(api) == ["03-10T09:00:00+00 Dentist cancelled"]
    assert said(api, "Ines") == [("email", "i@h.test")]
    reply = api.Recall(query="Is the dentist on?", valid_at=at("2026-03-01"))
    assert '"Dentist" (cancelled)' in reply.markdown


def test_a_series_has_its_exceptions_and_keeps_its_hour_over_a_change_of_clocks(api):
    zone = "TZID=Europe/Oslo"
    ingest(
        api,
        f"{WEEKLY};UNTIL=20260330|EXDATE;{zone}:20260309T090000|RDATE;{zone}:20260304T090000",
        f"RECURRENCE-ID;{zone}:20260316T090000|DTSTART;{zone}:20260317T100000|LOCATION:Barn",
        f"RECURRENCE-ID;{zone}:20260323T090000|STATUS:CANCELLED",
    )
    assert on(api) == [
        "03-02T09:00:00+01 Standup",
        "03-04T09:00:00+01 Standup",
        "03-17T10:00:00+01 Standup Barn",
        "03-23T09:00:00+01 Standup cancelled",
        "03-30T09:00:00+02 Standup",
    ]
    assert len(api.found(types=["calendar_item"])) == 1
    reply = api.Recall(query="What is on next week?", valid_at=at("2026-03-11"))
    assert [each.when[:13] for each in reply.appointments] == ["2026-03-17T10"]


def test_hours_are_exact_a_task_is_due_and_who_declined_is_told_apart(api):
    people = "ATTENDEE;CN=Al;PARTSTAT=DECLINED:mailto:al@h.test|ATTENDEE;CN=Bo:mailto:bo@h.test"
    ingest(api, f"SUMMARY:Night|DTSTART;TZID=Europe/Oslo:20260328T220000|DURATION:PT8H|{people}")
    task = "SUMMARY:Tax|DTSTART;VALUE=DATE:20260101|DUE;VALUE=DATE:20260331|STATUS:COMPLETED"
    ingest(api, task, uid="u2", kind="VTODO")
    night, tax = api.ListAppointments(period="March 2026").appointments
    assert night.when.endswith("/2026-03-29T07:00:00+02:00")
    assert (night.attendees, night.declined, tax.when, tax.status) == (
        ["Bo"],
        ["Al"],
        "2026-03-31",
        "completed",
    )
    assert [slot for slot, _ in said(api, "Al")] == ["email"]
    assert said(api, "Tax 2026-01-01") == [
        ("important_event", "2026-01-01, due 2026-03-31, completed")
    ]


def test_two_zones_of_one_name_stay_two(api):
    for uid, offset in (("a", "+0900"), ("b", "-0500")):
        zone = "BEGIN:VTIMEZONE|TZID:Custom|BEGIN:STANDARD|DTSTART:16010101T000000|"
        zone += f"TZOFFSETFROM:{offset}|TZOFFSETTO:{offset}|END:STANDARD|END:VTIMEZONE|"
        ingest(api, f"SUMMARY:{uid}|DTSTART;TZID=Custom:20260310T090000", head=zone, uid=uid)
    assert on(api) == ["03-10T09:00:00+09 a", "03-10T09:00:00-05 b"]


def test_what_cannot_be_listed_is_said(api):
    ingest(api, "SUMMARY:Tick|DTSTART:20200101T000000Z|RRULE:FREQ=SECONDLY")
    assert "hourly" in api.ListAppointments().notices[0]
    with refused("INVALID_ARGUMENT", "next week"):
        api.ListAppointments(period="soon")


GUESTS = "ATTENDEE;CN=Rob Vance:mailto:rob@v.test|ATTENDEE;CN=Bo:mailto:bo@h.test"


def test_a_reply_changes_only_its_attendee(api):
    ingest(api, f"{VERSIONS[0]}|{GUESTS}")
    declining = (
        "DTSTAMP:20260202T000000Z|SUMMARY:Declined|ATTENDEE;PARTSTAT=DECLINED:mailto:rob@v.test"
    )
    ingest(api, declining, head="METHOD:REPLY|")
    (one,) = api.ListAppointments(period="March 2026").appointments
    assert (one.summary, one.location, one.attendees, one.declined) == (
        "Dentist",
        "Shed",
        ["Bo"],
        ["Rob Vance"],
    )
    assert said(api, "Rob Vance") == [("email", "rob@v.test")]


def test_a_meeting_outlasts_a_forgotten_guest_and_another_import(api):
    versions = [f"{each}|{GUESTS}" for each in VERSIONS]
    ingest(api, *versions)
    api.Forget(subject="Rob Vance")
    assert ingest(api, *versions).unchanged == 3
    assert on(api) == ["03-14T09:00:00+00 Dentist Barn"]
    assert len(said(api, "Dentist 2026-03-14")) == 2
    assert not [path for path, data in api.files().items() if b"rob" in data.lower()]


def test_an_invitation_in_mail_is_on_its_own_day(api):
    item = "BEGIN:VCALENDAR|BEGIN:VEVENT|UID:d|SUMMARY:Dinner|DTSTART;TZID=America/Los_Angeles:"
    item += "20270110T180000|END:VEVENT|END:VCALENDAR|"
    mail = f"From: a@x.test|Content-Type: text/calendar; method=REQUEST||{item}".replace("|", "\n")
    api.Ingest(events=[{"data": mail.encode(), "format": "EVENT_FORMAT_EMAIL"}])
    days = [api.ListAppointments(period=f"{day} January 2027").appointments for day in (10, 11)]
    assert [[each.summary for each in found] for found in days] == [["Dinner"], []]


@pytest.mark.parametrize("end", ["\r", "\n", " \t\r\n"])
def test_lines_may_end_as_editors_leave_them(api, end):
    lines = f"BEGIN:VCALENDAR|BEGIN:VEVENT|UID:u1|{VERSIONS[0]}|END:VEVENT|END:VCALENDAR|"
    data = lines.replace("|", end).encode()
    assert not api.Ingest(events=[{"data": data, "format": "EVENT_FORMAT_CALENDAR"}]).failed
    assert on(api) == ["03-10T09:00:00+00 Dentist Shed"]
