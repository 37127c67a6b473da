import pickle
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from notelith_client import CalendarDuration, GraphNote, Row, TemporalText, _requests, to_native

CYCLE = []
CYCLE.append(CYCLE)


def echo(value):
    return to_native(_requests.execute("", {"p": value}).parameters["p"])


@pytest.mark.parametrize(
    ("given", "back"),
    [
        ((1, {"a"}, range(2)), [1, ["a"], [0, 1]]),
        (timedelta(hours=36), CalendarDuration(0, 1, 12 * 3600 * 10**9)),
        (timedelta(microseconds=-1), CalendarDuration(0, 0, -1000)),
        (timedelta(days=-2, hours=-1), CalendarDuration(0, -2, -3600 * 10**9)),
    ],
)
def test_parameters_may_have_other_python_types(given, back):
    assert echo(given) == back


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe/Oslo", "Europe"])
def test_a_zone_that_this_machine_lacks_or_reads_otherwise_stays_text(zone):
    text = TemporalText("datetime", f"2026-07-20T14:30+05:00[{zone}]")
    assert echo(text) == text


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        (b"a", TypeError, "type bytes"),
        (Decimal(1), TypeError, "type Decimal"),
        ({1: 1}, TypeError, "key 1"),
        (GraphNote("id:1", "", "", "", ""), TypeError, "note's id"),
        (2**63, ValueError, "64 bits"),
        ("\ud800", ValueError, "Unicode"),
        (time(9, tzinfo=ZoneInfo("Europe/Oslo")), ValueError, "no offset"),
        (TemporalText("text", ""), ValueError, "no date or time"),
        (CYCLE, ValueError, "contains itself"),
    ],
)
def test_what_cannot_be_sent_is_refused_with_its_place(value, error, words):
    with pytest.raises(error, match=re.escape("parameters.p.k[1]") + f".*{words}"):
        echo({"k": [0, value]})


def test_the_past_is_a_revision_or_a_time():
    with pytest.raises(ValueError, match="not both"):
        _requests.execute("", revision=1, at=datetime(2026, 7, 20))


def test_a_duration_becomes_a_timedelta_only_without_loss():
    assert CalendarDuration(0, 1, -1000).to_timedelta() == timedelta(days=1, microseconds=-1)
    with pytest.raises(ValueError, match="months of P1M"):
        CalendarDuration(months=1).to_timedelta()
    with pytest.raises(ValueError, match="nanoseconds"):
        CalendarDuration(nanoseconds=1).to_timedelta()


def test_a_row_is_read_by_position_or_by_name():
    row = Row({"b.title": 0, "n": 1}, ("Emma", 7))
    assert (row[0], row[-1], row["n"], row[:1], len(row)) == ("Emma", 7, 7, ("Emma",), 2)
    assert row == ("Emma", 7) == pickle.loads(pickle.dumps(row))
    assert dict(row) == {"b.title": "Emma", "n": 7}
    with pytest.raises(KeyError, match="no column 'title'"):
        row["title"]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (("rating", ">", 6), "a list such as"),
        ([("rating", "~", 6)], "not one of"),
        ([("rating", ">")], "one item"),
        ([("rating", "absent", 6)], "nothing"),
        ([("status", "in", "open")], "a list of values"),
        ([("due", "between", [date(2026, 7, 20), None])], "NoneType"),
    ],
)
def test_a_malformed_comparison_is_refused(where, words):
    with pytest.raises((TypeError, ValueError), match=words):
        _requests.query(where=where)
