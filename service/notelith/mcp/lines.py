"""A note's text as lines, numbered as the parser numbers them."""

import re

from notelith.markdown.encodings import decode
from notelith.v1.note_service_pb2 import GetNoteResponse

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split(text: str) -> list[str]:
    """Each with its line end."""
    return _LINE.findall(text)


def first_of_body(got: GetNoteResponse, lines: list[str]) -> int:
    """The number of the first line after the frontmatter and the blank lines under it."""
    if not (end := got.parsed.frontmatter_span.end):
        return 1
    data = got.note.data or got.note.content.encode()
    skipped = len(split(decode(data[:end], got.parsed.encoding)))
    while skipped < len(lines) and not lines[skipped].strip():
        skipped += 1
    return skipped + 1


def fitting(lines: list[str], characters: int) -> list[str]:
    """The first lines that fit. One always does, so that a reader can get past any line."""
    for at, line in enumerate(lines):
        characters -= len(line)
        if characters < 0:
            return lines[: max(at, 1)]
    return lines
