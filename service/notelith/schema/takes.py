"""gbrain's table of claims, which sits between two comments in a note's body."""

import re
from collections.abc import Iterator, Sequence

from notelith.schema.fields import SCALAR_TESTS, Flaw, not_among
from notelith.schema.nodes import describe
from notelith.schema.picoschema import Kind
from notelith.v1.finding_pb2 import FINDING_CODE_WRONG_TYPE

# Every note with a table holds this, so the others need not be read.
MARK = "gbrain:takes:begin"

_COLUMNS = ("#", "claim", "kind", "who", "weight", "since", "source")
_MARKER = re.compile(r"<!---? ?gbrain:takes:(begin|end) ?-?-->")
_FENCE = re.compile(r"`{3,}|~{3,}")
_BAR = re.compile(r"(?<!\\)\|")


def check_takes(text: str, kinds: Sequence[str]) -> Iterator[Flaw]:
    for line, take in _rows(text):
        if (kind := take.get("kind", "")).lower() not in map(str.lower, kinds):
            yield not_among("takes.kind", kind, kinds, line)
        weight = take.get("weight")
        if weight and not (SCALAR_TESTS[Kind.NUMBER](weight) and 0 <= float(weight) <= 1):
            message = f"`takes.weight` must be a number from 0 to 1, not {describe(weight)}"
            yield Flaw(FINDING_CODE_WRONG_TYPE, "takes.weight", line, message)


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    columns: Sequence[str] = ()
    fence = ""
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opened := _FENCE.match(line):
            fence = opened[0]
        elif marker := _MARKER.fullmatch(line):
            columns = _COLUMNS if marker[1] == "begin" else ()
        elif columns and "|" in line and line.strip("|-: \t"):
            cells = [cell.strip(" \t~*`") for cell in _BAR.split(line.removeprefix("|"))]
            if {"claim", "kind"} <= set(names := [cell.lower() for cell in cells]):
                columns = names
            else:
                yield number, dict(zip(columns, cells, strict=False))
