"""How complete a note is, by the rubric that its pack gives its type."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from notelith import _native
from notelith.schema.fields import is_own
from notelith.schema.pack import Pack
from notelith.schema.shapes import listed
from notelith.v1.parsed_note_pb2 import ParsedNote
from notelith.v1.schema_service_pb2 import Score, ScorePart

# The rubric of a type that the pack does not declare.
_FALLBACK = "default"
_DAY_MS = 86_400_000
_FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n.*?^---[ \t]*$", re.DOTALL | re.MULTILINE)
_URL = re.compile(r"https?://[^\s<>()\[\]\"']+")
_CITATION = re.compile(r"\[Source:|\]\(https?://", re.IGNORECASE)
_BULLET = re.compile(r"^[ \t]*([-*+]|\d+[.)])[ \t]+\S", re.MULTILINE)
_TIMELINE = re.compile(
    r"^(<!-- ?timeline ?-->|--- timeline ---|#{1,6} (timeline|history))[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class _Page:
    note: ParsedNote
    text: str
    body: str
    updated_ms: int
    now_ms: int


def score(pack: Pack, note: ParsedNote, text: str, updated_ms: int, now_ms: int) -> Score:
    """Score a note's completeness from 0 to 1, with what it lacks for each check."""
    text = re.sub(r"\r\n?", "\n", text)
    body = _FRONTMATTER.sub("", text, 1) if note.HasField("frontmatter_span") else text
    page = _Page(note, text, body, updated_ms, now_ms)
    type = pack.types.get(_native.snake(note.type))
    result = Score(rubric=(type and type.rubric) or _FALLBACK)
    checks = pack.rubrics[result.rubric]
    total = sum(check["weight"] for check in checks) or 1
    for check in checks:
        keys = check.get("keys", ())
        measure, advice = CHECKS[check["check"]]
        part = ScorePart(check=check["check"], weight=check["weight"] / total)
        part.score = round(min(1, measure(page, keys)), 3)
        if part.score < 1:
            part.missing = advice.format(keys=listed([f"`{key}`" for key in keys] or ["a key"]))
        result.parts.append(part)
    result.score = round(sum(part.weight * part.score for part in result.parts), 3)
    return result


def _frontmatter(page: _Page, keys: Sequence[str]) -> float:
    values = (entry.value for entry in page.note.frontmatter if entry.key in keys)
    return any(value.text.strip() or value.list.values or value.map.entries for value in values)


def _fields(page: _Page, keys: Sequence[str]) -> float:
    observed = any(each.category in keys and not each.subject for each in page.note.observations)
    return observed or any(each.type in keys and is_own(each) for each in page.note.relations)


def _title(page: _Page, keys: Sequence[str]) -> float:
    return _frontmatter(page, ["title"]) or any(each.level == 1 for each in page.note.headings)


def _body(page: _Page, keys: Sequence[str]) -> float:
    return any(line.strip() and not line.startswith("#") for line in page.body.split("\n"))


def _urls(page: _Page, keys: Sequence[str]) -> float:
    return (0, 0.6, 1)[min(2, len(set(_URL.findall(page.text))))]


def _links(page: _Page, keys: Sequence[str]) -> float:
    return len({each.target for each in page.note.relations if not each.attachment} - {""}) / 3


def _timeline(page: _Page, keys: Sequence[str]) -> float:
    divider = _TIMELINE.search(page.body)
    below = _TIMELINE.sub("", page.body[divider.end() :]) if divider else ""
    return 1 if _BULLET.search(below) else 0.5 if below.strip() else 0


def _freshness(page: _Page, keys: Sequence[str]) -> float:
    checked_ms = page.updated_ms
    for entry in page.note.frontmatter:
        if entry.key in keys:
            with suppress(ValueError):
                checked_ms = _native.parse_date(entry.value.text, page.updated_ms)
    days = (page.now_ms - checked_ms) / _DAY_MS
    return 1 if days <= 90 else 0.7 if days <= 180 else 0.4 if days <= 365 else 0.1


def _variety(page: _Page, keys: Sequence[str]) -> float:
    lines = [line for line in map(str.strip, page.body.split("\n")) if line]
    return len(set(lines)) / len(lines) if len(page.body.strip()) >= 200 else 0.5


# Each check's measure, of which 1 is full marks, and what a note that falls short lacks.
CHECKS: dict[str, tuple[Callable[[_Page, Sequence[str]], float], str]] = {
    "frontmatter": (_frontmatter, "{keys} in the frontmatter"),
    "fields": (_fields, "{keys} as an observation or a relation"),
    "title": (_title, "a `title` or a top heading"),
    "body": (_body, "some text"),
    "bullets": (lambda page, keys: len(_BULLET.findall(page.body)) / 2, "two list items"),
    "urls": (_urls, "two web addresses"),
    "citations": (
        lambda page, keys: len(_CITATION.findall(page.body)) / 3,
        "three citations, as `[Source: …]` or web links",
    ),
    "links": (_links, "links to three notes"),
    "timeline": (_timeline, "list items under a Timeline heading"),
    "freshness": (_freshness, "an update or a check within 90 days"),
    "variety": (_variety, "200 characters with no repeated line"),
}
