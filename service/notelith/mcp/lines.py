"""A note's text as lines, numbered as the parser numbers them."""

import re

from notelith.markdown.encodings import decode
from notelith.v1.note_service_pb2 import GetNoteResponse

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split(text: str) -> list[str]:
    """Split text into lines, keeping their line endings."""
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
    """Return the leading lines that fit in `characters`: at least one, so that paging advances."""
    for at, line in enumerate(lines):
        characters -= len(line)
        if characters < 0:
            return lines[: max(at, 1)]
    return lines
