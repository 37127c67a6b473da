"""Tool replies, as JSON and as text, with helpers for paging and formatting."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from notelith.core.times import WRITABLE_MS, spelt, to_ms
from notelith.mcp.arguments import Paged
from notelith.v1.finding_pb2 import Finding, FindingCode, Severity
from notelith.v1.note_pb2 import Note
from notelith.v1.parsed_note_pb2 import Observation
from notelith.v1.search_service_pb2 import SearchHit

T = TypeVar("T")
Document = dict[str, Any]

# The most items shown of a secondary list, such as a write's warnings.
ASIDES = 20

_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Verbatim(str):
    """Text to output unescaped, such as a note's. Other lines have control characters escaped."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A tool's result in both forms: a JSON document, and lines of text."""

    document: Document
    lines: Iterable[str]

    def render(self, as_json: bool) -> str:
        """Return the reply as compact JSON, or as text."""
        if as_json:
            return json.dumps(self.document, ensure_ascii=False, separators=(",", ":"))
        return "\n".join(
            line if isinstance(line, Verbatim) else _BREAKS.sub(lambda c: ascii(c[0])[1:-1], line)
            for line in self.lines
        )


class Page(Generic[T]):
    """One page of results. It consumes no more of `items` than it needs."""

    def __init__(self, items: Iterable[T], args: Paged) -> None:
        drawn = list(islice(items, args.reach))
        self.items = drawn[args.reach - 1 - args.page_size : args.reach - 1]
        self.has_more = len(drawn) == args.reach
        # A lower bound, unless `is_exact`.
        self.total = len(items) if isinstance(items, Sequence) else len(drawn)
        self.is_exact = isinstance(items, Sequence) or not self.has_more
        self._args = args

    def document(self, number_key: str = "page") -> Document:
        """Return the paging fields of a JSON reply."""
        return {
            number_key: self._args.page,
            "page_size": self._args.page_size,
            "total": self.total,
            "total_is_exact": self.is_exact,
            "has_more": self.has_more,
        }

    def closing(self, nothing: str) -> list[str]:
        """Return the text footer, if any. `nothing` is the message for no results at all."""
        if self.has_more:
            total = f" ({self.total:,} in all)" if self.is_exact else ""
            return [f"There are more{total}: ask for page={self._args.page + 1}."]
        if self.items:
            return []
        return [f"That page is past the last of {self.total:,}." if self.total else nothing]


def filled(**fields: Any) -> Document:
    """Return the fields whose values are not empty, zero or false."""
    return {name: value for name, value in fields.items() if value}


def word(enum: Any, number: int) -> str:
    """Return an enum value's short name, such as `invalid_enum`."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return str(enum.Name(number).removeprefix(prefix).lower())


def when(stamp: Timestamp) -> str:
    """Format a time as ISO 8601 to the second, or as "" outside the years 1 to 9999."""
    ms = to_ms(stamp)
    return spelt(ms - ms % 1000) if ms in WRITABLE_MS else ""


def count(number: int, noun: str) -> str:
    """Format a number with its noun, such as `1 note` or `2 notes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(items: Sequence[str], total: int = 0) -> list[str]:
    """Truncate a list to `ASIDES` items, adding one that says how many were left out."""
    left = max(total, len(items)) - min(len(items), ASIDES)
    return [*items[:ASIDES], *[f"and {left:,} more"] * bool(left)]


def names_of(note: Note | SearchHit) -> Document:
    """Return a note's title, permalink and path as JSON fields."""
    return {"title": note.title, "permalink": note.permalink, "file_path": note.path}


def place(path: str, line: int) -> str:
    """Format `path:line`, or only the path if `line` is zero."""
    return f"{path}:{line}" if line else path


def finding_line(finding: Finding) -> str:
    """Format a validation finding as `path:line: severity: message [code]`."""
    unsaid = finding.suggestion and finding.suggestion not in finding.message
    hint = f" (did you mean {finding.suggestion}?)" if unsaid else ""
    severity, code = word(Severity, finding.severity), word(FindingCode, finding.code)
    return f"{place(finding.path, finding.line)}: {severity}: {finding.message}{hint} [{code}]"


def observation_line(observation: Observation) -> str:
    """Format an observation as `[category] content (context)`."""
    category = f"[{observation.category}] " if observation.category else ""
    context = f" ({observation.context})" if observation.context else ""
    return f"{category}{observation.content}{context}"
