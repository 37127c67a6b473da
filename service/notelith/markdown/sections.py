"""Finding a heading, and the section under it."""

import re
import unicodedata
from collections.abc import Sequence

from notelith import _native
from notelith.markdown.document import mismatch
from notelith.model.errors import invalid
from notelith.model.names import shown
from notelith.v1.parsed_note_pb2 import Heading

_MARKED = re.compile(r"(#{1,6})[ \t]+(.*)", re.DOTALL)
_MAX_LISTED = 10


def section_end(headings: Sequence[Heading], at: int, end: int, *, nested: bool = True) -> int:
    """The byte at which the section of `headings[at]` ends, with or without its subsections."""
    level = headings[at].level
    later = (h.span.start for h in headings[at + 1 :] if h.level <= level or not nested)
    return next(later, end)


def linked_section(headings: Sequence[Heading], name: str, end: int) -> tuple[Heading, int] | None:
    """The heading that a link's `#name` means, and the byte at which its section ends.

    It is the first of that text; else in any case; else by slug. `A#B` is B under A.
    """
    for form in (str, str.casefold, _native.slug):
        wanted = form(name.strip())
        for at, heading in enumerate(headings):
            if wanted and form(heading.text) == wanted:
                return heading, section_end(headings, at, end)
    outer, _, inner = name.partition("#")
    if inner and outer and (found := linked_section(headings, outer, end)):
        start, stop = found[0].span.start, found[1]
        return linked_section([h for h in headings if start < h.span.start < stop], inner, stop)
    return None


def is_named(heading: Heading, name: str) -> bool:
    """Whether this is the heading's text, with or without the `#` markers of its level."""
    name = unicodedata.normalize("NFC", name.strip())
    text = unicodedata.normalize("NFC", heading.text)
    if marked := _MARKED.fullmatch(name):
        return len(marked[1]) == heading.level and marked[2] == text
    return name == text


def only_heading(headings: Sequence[Heading], name: str) -> int:
    """The place of the one heading that an edit names. A near match is no match."""
    if not name.strip():
        raise invalid("heading", "is empty")
    fits = [at for at, heading in enumerate(headings) if is_named(heading, name)]
    if not fits:
        raise mismatch(f"there is no heading {shown(name)}")
    if len(fits) > 1:
        lines = listed_lines([headings[at].line for at in fits])
        raise mismatch(f"{len(fits):,} headings are {shown(name)}, on lines {lines}")
    return fits[0]


def listed_lines(lines: Sequence[int]) -> str:
    return ", ".join(map(str, lines[:_MAX_LISTED])) + (", ..." if lines[_MAX_LISTED:] else "")
