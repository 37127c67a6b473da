"""Finding a period of time in English prose: "last Tuesday", "in March", "two years ago".

Days are those of UTC, and a week starts on Monday.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

_MONTHS = "january february march april may june july august september october november december"
_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNTS += ["eleven", "twelve"]
_ROUGH_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "several": 3}
_ROUGH_COUNTS |= {"few": 3, "fifteen": 15, "twenty": 20, "thirty": 30}
# The month that each starts in, in the northern hemisphere.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_NEAR_DAYS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0}
_NEAR_DAYS |= {"tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0}
_NEAR_DAYS |= {"the day after tomorrow": 2, "tomorrow": 1}
_STEPS = {"last": -1, "this past": -1, "this": 0, "this coming": 1, "next": 1}

_MONTH = rf"(?:{_MONTHS.replace(' ', '|')}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_COUNT = rf"(\d{{1,3}}|{'|'.join(sorted([*_COUNTS, *_ROUGH_COUNTS], key=len, reverse=True))})"
_ROUGHLY = r"(?:(?:about|around|almost|nearly|over|roughly|like|just over) )?"
_UNIT = r"(day|week|month|year)s?"
_STEP = rf"({'|'.join(sorted(_STEPS, key=len, reverse=True))})"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)"


class Period(NamedTuple):
    """A stretch of time (ms, without its end), and where the text names it."""

    start: int
    end: int
    span: tuple[int, int]


class _Clock(NamedTuple):
    today: datetime
    # Which is meant of a date that comes round: the last one, or the next.
    looks_ahead: bool

    def nearest(self, start: datetime, length: relativedelta, cycle: relativedelta) -> "_Stretch":
        if self.looks_ahead and start + length <= self.today:
            start += cycle
        elif not self.looks_ahead and start > self.today:
            start -= cycle
        return start, start + length


_Stretch = tuple[datetime, datetime]
_ONE = {"day": relativedelta(days=1), "week": relativedelta(weeks=1)}
_ONE |= {"month": relativedelta(months=1), "year": relativedelta(years=1)}


def _month(name: str) -> int:
    return [each[:3] for each in _MONTHS.split()].index(name[:3]) + 1


def _count(word: str) -> int:
    return int(word) if word.isdigit() else _ROUGH_COUNTS.get(word) or _COUNTS.index(word) + 1


def _whole(day: datetime, unit: str) -> _Stretch:
    starts = {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
    start = starts.get(unit) or day.replace(month=1, day=1)
    return start, start + _ONE[unit]


def _date(clock: _Clock, year: str | None, month: int, day: str | None) -> _Stretch:
    start = datetime(int(year or clock.today.year), month, int(day or 1), tzinfo=UTC)
    length = _ONE["day" if day else "month"]
    return (start, start + length) if year else clock.nearest(start, length, _ONE["year"])


def _recurring(
    clock: _Clock, step: str | None, start: datetime, length: relativedelta, cycle: str
) -> _Stretch:
    """A weekday, month or season. `start` is that of the one in this week or year."""
    if step == "this":
        return start, start + length
    if not step:
        return clock.nearest(start, length, _ONE[cycle])
    # "Last Tuesday" is over, and "next Tuesday" has not begun.
    around = [start + _ONE[cycle] * turn for turn in range(-2, 2)]
    past = max(each for each in around if each + length <= clock.today)
    start = past if _STEPS[step] < 0 else min(each for each in around if each > clock.today)
    return start, start + length


def _weekday(clock: _Clock, step: str | None, name: str) -> _Stretch:
    start = _whole(clock.today, "week")[0] + timedelta(_DAYS.index(name) if name in _DAYS else 5)
    return _recurring(clock, step, start, relativedelta(days=1 + (name not in _DAYS)), "week")


def _part_of_year(clock: _Clock, step: str | None, name: str, year: str | None = None) -> _Stretch:
    start = clock.today.replace(month=_SEASONS.get(name) or _month(name), day=1)
    length = relativedelta(months=3 if name in _SEASONS else 1)
    if year:
        return start.replace(year=int(year)), start.replace(year=int(year)) + length
    return _recurring(clock, step, start, length, "year")


def _near(clock: _Clock, unit: str, count: int) -> _Stretch:
    start = clock.today + _ONE[unit] * count
    return start, start + _ONE[unit if unit != "year" else "month"]


def _until_today(clock: _Clock, count: str | None, unit: str) -> _Stretch:
    return clock.today - _ONE[unit] * _count(count or "1"), clock.today + _ONE["day"]


def _from_today(clock: _Clock, count: str | None, unit: str) -> _Stretch:
    return clock.today, clock.today + _ONE[unit] * _count(count or "1") + _ONE["day"]


_SEASON = "|".join(_SEASONS)
# Each form, with what its groups mean. Of two that fit at one place, the first counts.
_FORMS: list[tuple[str, Callable[..., _Stretch]]] = [
    (rf"{_YEAR}-(\d\d)(?:-(\d\d))?", lambda c, y, m, d: _date(c, y, int(m), d)),
    (
        rf"(?:the )?{_DAY} (?:of )?({_MONTH})(?:,? ?{_YEAR})?",
        lambda c, d, m, y: _date(c, y, _month(m), d),
    ),
    (
        rf"({_MONTH}) (?:the )?{_DAY}(?:, ?{_YEAR}| {_YEAR})?",
        lambda c, m, d, y, z: _date(c, y or z, _month(m), d),
    ),
    (rf"({_MONTH}|{_SEASON}),? (?:of )?{_YEAR}", lambda c, m, y: _part_of_year(c, None, m, y)),
    (
        rf"({_MONTH}) (?:of )?{_STEP} year",
        lambda c, m, s: _date(c, str(c.today.year + _STEPS[s]), _month(m), None),
    ),
    (rf"({'|'.join(_NEAR_DAYS)})", lambda c, day: _near(c, "day", _NEAR_DAYS[day])),
    (rf"{_ROUGHLY}{_COUNT} {_UNIT} (?:ago|back)", lambda c, n, unit: _near(c, unit, -_count(n))),
    (rf"in {_COUNT} {_UNIT}", lambda c, n, unit: _near(c, unit, _count(n))),
    (rf"for {_ROUGHLY}{_COUNT} {_UNIT}", _until_today),
    (rf"the (?:last|past) (?:{_COUNT} )?{_UNIT}(?! of)", _until_today),
    (rf"the (?:next|coming) (?:{_COUNT} )?{_UNIT}", _from_today),
    (
        rf"{_STEP} (week|month|year)(?! of)",
        lambda c, s, unit: _whole(c.today + _ONE[unit] * _STEPS[s], unit),
    ),
    (rf"(?:{_STEP} |the (?=weekend))?({'|'.join(_DAYS)}|weekend)", _weekday),
    (rf"{_STEP} ({_MONTH}|{_SEASON})", _part_of_year),
    (
        rf"(?:in|since|during|of|from|until|early|late|mid)[ -](?:the )?({_MONTH}|{_SEASON})"
        rf"(?!,? (?:of )?(?:\d|{_STEP} year))",
        lambda c, m, _: _part_of_year(c, None, m),
    ),
    (
        rf"(?:in|since|during|of|from|until) {_YEAR}(?!-\d)",
        lambda c, y: _whole(c.today.replace(int(y), 1, 1), "year"),
    ),
]
# Every form has one of these, so most text needs none of them compiled.
_HINT = re.compile(
    r"\d|day\b|days|week|month|year|night|morning|evening|afternoon|tomorrow|spring|summer|autumn|fall"
    r"|winter|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)


@cache
def _compiled() -> list[tuple[re.Pattern[str], Callable[..., _Stretch]]]:
    return [(re.compile(rf"\b{form}(?![^\W_])", re.IGNORECASE), read) for form, read in _FORMS]


def find(text: str, now: int, *, looks_ahead: bool = False) -> Period | None:
    """The first period that the text names, counted from `now` (ms).

    A weekday or month alone is the last one that has begun, or with `looks_ahead` the next.
    """
    if not _HINT.search(text):
        return None
    found = ((match, read) for form, read in _compiled() if (match := form.search(text)))
    for match, read in sorted(found, key=lambda each: each[0].start()):
        try:
            today = datetime.fromtimestamp(now // 86_400_000 * 86_400, UTC)
            words = (word and word.lower() for word in match.groups())
            start, end = read(_Clock(today, looks_ahead), *words)
        except (ValueError, OverflowError):
            # Such as 31 June.
            continue
        return Period(int(start.timestamp()) * 1000, int(end.timestamp()) * 1000, match.span())
    return None


def find_range(text: str, now: int, *, looks_ahead: bool = False) -> Period | None:
    """Like `find`, but with what "before", "after", "since" or "between" makes of the period."""
    if not (found := find(text, now, looks_ahead=looks_ahead)):
        return None
    (start, end, (first, last)), words = found, text[: found.span[0] + len("since ")].lower()
    if other := re.search(r"\b(?:between|from) (.{3,20}) (?:and|to) $", words[:first]):
        earlier = read(other[1], start)
        return Period(earlier.start, end, (other.start(), last)) if earlier else found
    joiner = re.match(" (?:and|to|until) ", text[last:])
    later = joiner and find(f"in {text[last + joiner.end() :]}", start, looks_ahead=True)
    if later and later.span[0] <= len("in "):
        return Period(start, max(end, later.end), (first, last))
    if words[:first].endswith("before "):
        return Period(min(start - 1, 0), start, (first, last))
    if words[:first].endswith(("after ", "since ")) or words[first:].startswith("since "):
        return Period(
            end if words[:first].endswith("after ") else start, max(now, end) + 1, (first, last)
        )
    return found


def read(text: str, now: int, *, looks_ahead: bool = False) -> Period | None:
    """The period that the whole text names, or None."""
    for whole in (text.strip(), f"in {text.strip()}", f"the {text.strip()}"):
        found = find(whole, now, looks_ahead=looks_ahead)
        if (
            found
            and whole[: found.span[0]].lower() in ("", "in ", "on ")
            and found.span[1] == len(whole)
        ):
            return found
    return None
