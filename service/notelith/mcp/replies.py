"""What a tool answers: a JSON document, and the same in lines of text."""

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

# Of a list that comes beside the answer, such as a write's warnings.
ASIDES = 20

_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Verbatim(str):
    """A note's own text. Every other line of a reply stays one line, whatever it holds."""


@dataclass(frozen=True, slots=True)
class Reply:
    document: Document
    lines: Iterable[str]

    def render(self, as_json: bool) -> str:
        if as_json:
            return json.dumps(self.document, ensure_ascii=False, separators=(",", ":"))
        return "\n".join(
            line if isinstance(line, Verbatim) else _BREAKS.sub(lambda c: ascii(c[0])[1:-1], line)
            for line in self.lines
        )


class Page(Generic[T]):
    """Draws no more of `items` than the page needs."""

    def __init__(self, items: Iterable[T], args: Paged) -> None:
        drawn = list(islice(items, args.reach))
        self.items = drawn[args.reach - 1 - args.page_size : args.reach - 1]
        self.has_more = len(drawn) == args.reach
        # At least so many, unless it is exact.
        self.total = len(items) if isinstance(items, Sequence) else len(drawn)
        self.is_exact = isinstance(items, Sequence) or not self.has_more
        self._args = args

    def document(self, number_key: str = "page") -> Document:
        return {
            number_key: self._args.page,
            "page_size": self._args.page_size,
            "total": self.total,
            "total_is_exact": self.is_exact,
            "has_more": self.has_more,
        }

    def closing(self, nothing: str) -> list[str]:
        if self.has_more:
            total = f" ({self.total:,} in all)" if self.is_exact else ""
            return [f"There are more{total}: ask for page={self._args.page + 1}."]
        if self.items:
            return []
        return [f"That page is past the last of {self.total:,}." if self.total else nothing]


def filled(**fields: Any) -> Document:
    """Without the fields that say nothing."""
    return {name: value for name, value in fields.items() if value}


def word(enum: Any, number: int) -> str:
    """Such as `invalid_enum` for `FINDING_CODE_INVALID_ENUM`."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return str(enum.Name(number).removeprefix(prefix).lower())


def when(stamp: Timestamp) -> str:
    """Empty for a time that no date can spell."""
    ms = to_ms(stamp)
    return spelt(ms - ms % 1000) if ms in WRITABLE_MS else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(items: Sequence[str], total: int = 0) -> list[str]:
    """The last item says how many are left out."""
    left = max(total, len(items)) - min(len(items), ASIDES)
    return [*items[:ASIDES], *[f"and {left:,} more"] * bool(left)]


def names_of(note: Note | SearchHit) -> Document:
    return {"title": note.title, "permalink": note.permalink, "file_path": note.path}


def place(path: str, line: int) -> str:
    return f"{path}:{line}" if line else path


def finding_line(finding: Finding) -> str:
    unsaid = finding.suggestion and finding.suggestion not in finding.message
    hint = f" (did you mean {finding.suggestion}?)" if unsaid else ""
    severity, code = word(Severity, finding.severity), word(FindingCode, finding.code)
    return f"{place(finding.path, finding.line)}: {severity}: {finding.message}{hint} [{code}]"


def observation_line(observation: Observation) -> str:
    category = f"[{observation.category}] " if observation.category else ""
    context = f" ({observation.context})" if observation.context else ""
    return f"{category}{observation.content}{context}"
