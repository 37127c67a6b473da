"""Choosing observations by their time qualifiers."""

import math
import re
from dataclasses import dataclass

from notelith.mcp.arguments import moment
from notelith.mcp.project import Project
from notelith.model.errors import invalid
from notelith.model.names import shown
from notelith.model.times import to_ms
from notelith.v1.note_service_pb2 import ParseNoteRequest, ParseNoteResponse
from notelith.v1.parsed_note_pb2 import Observation, Period

_INTERVAL = re.compile(r"[\[(][^\[\]()\r\n]*[\])]")


@dataclass(frozen=True, slots=True)
class Window:
    """Half-open, in milliseconds. An observation with no qualifier is in none."""

    start: float
    end: float
    kind: str

    def meets(self, observation: Observation) -> bool:
        start, end = _bounds(observation.period)
        return (
            observation.HasField("period")
            and self.kind in ("", observation.period.kind)
            and start < self.end
            and self.start < end
        )


def window(project: Project, valid_at: str, valid_overlaps: str, kind: str) -> Window | None:
    if valid_at and valid_overlaps:
        raise invalid("valid_at", "and valid_overlaps cannot both be given")
    if point := moment("valid_at", valid_at):
        return Window(to_ms(point), to_ms(point) + 1, kind)
    if valid_overlaps:
        return Window(*_bounds(_interval(project, valid_overlaps.strip())), kind)
    return Window(-math.inf, math.inf, kind) if kind else None


def _interval(project: Project, text: str) -> Period:
    """The parser reads it, so that it means what it would in a note."""
    if _INTERVAL.fullmatch(text):
        request = ParseNoteRequest(source=project.name, data=f"- [a] @{text} b".encode())
        parsed = project.caller.call("ParseNote", request, ParseNoteResponse).parsed
        if parsed.observations and parsed.observations[0].HasField("period"):
            return parsed.observations[0].period
    raise invalid("valid_overlaps", f"{shown(text)} is no interval such as [2026-06-10,2026-07-27)")


def _bounds(period: Period) -> tuple[float, float]:
    return (
        to_ms(period.start_time) if period.HasField("start_time") else -math.inf,
        to_ms(period.end_time) if period.HasField("end_time") else math.inf,
    )
