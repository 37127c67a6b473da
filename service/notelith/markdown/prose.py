"""Edits whose text is Markdown, and means what it says."""

import re
from collections.abc import Iterator
from itertools import product

from notelith.markdown import proof, sections
from notelith.markdown.document import BLANKS, LINE_END, Document, Splice, mismatch
from notelith.model import limits
from notelith.model.errors import invalid
from notelith.model.names import shown
from notelith.v1.edit_pb2 import FindReplace, SectionEdit

_BLANK_LINES = re.compile(r"(?:[ \t]*+(?:\r\n?|\n))*+")
_ANY_LINE_END = r"(?:\r\n?+|\n)"


def spacings(
    document: Document,
    start: int,
    end: int,
    text: str,
    *,
    blank_above: bool = False,
    blank_below: bool = False,
) -> Iterator[Splice]:
    """Each way to put text on lines of its own, from the closest to a blank line on each side.

    `start` and `end` are the starts of lines, or the note's end.
    """
    units, text = document.units, LINE_END.sub("\n", text)
    is_open = start > 0 and units[start - 1] not in "\r\n"
    # A note without a final line end stays without.
    stays_open = end == len(units) > document.body_start and units[-1] not in "\r\n"
    if not text.endswith("\n") and not stays_open:
        text += "\n"
    stop = start if is_open else start - 1 - units.endswith("\r\n", 0, start)
    touches_above = start > document.body_start and _has_text(document, stop) and text[0] != "\n"
    touches_below = _has_text(document, end) and end < len(units) and not text.endswith("\n\n")
    above = [""] if not touches_above else ["\n"] if blank_above else ["", "\n"]
    below = [""] if not touches_below else ["\n"] if blank_below else ["", "\n"]
    for before, after in product(above, below):
        yield Splice(start, end, "\n" * is_open + before + text + after)


def _has_text(document: Document, at: int) -> bool:
    return bool(document.units[document.line_start(at) : document.line_stop(at)].strip(BLANKS))


def _put(document: Document, start: int, end: int, text: str, *, apart: bool = False) -> Document:
    """Adds a blank line only where the text would otherwise run into what stands beside it."""
    if not text:
        return document.after(Splice(start, end))
    ways = list(spacings(document, start, end, text, blank_above=apart, blank_below=apart))
    if text[0] in " \t" and not apart:
        # An indent asks to continue what is above.
        lead = len(ways[0].text) - len(ways[0].text.lstrip("\n"))
        ways = [way for way in ways if way.text[lead] != "\n"]
    loosest = document.after(ways.pop())
    if not ways:
        return loosest
    wanted = proof.said(loosest)
    closer = proof.first(map(document.after, ways), lambda after: proof.said(after) == wanted)
    return closer or loosest


def append(document: Document, text: str) -> Document:
    return _put(document, len(document.units), len(document.units), text)


def prepend(document: Document, text: str) -> Document:
    start = document.body_start
    if start:
        start = after_blank_lines(document, start)
    return _put(document, start, start, text)


def find_replace(document: Document, edit: FindReplace) -> Document:
    if not edit.find:
        raise invalid("find", "is empty")
    # Whoever spells out a carriage return means the line ends exactly as given.
    verbatim = "\r" in edit.find
    found = []
    if document.holds(edit.find):
        lines = document.units_of(edit.find).split("\n")
        pattern = ("\n" if verbatim else _ANY_LINE_END).join(map(re.escape, lines))
        found = [match.span() for match in re.finditer(pattern, document.units)]
    expected = edit.expected_count or 1
    if len(found) != expected:
        times = {0: "does not occur", 1: "occurs once"}.get(len(found))
        problem = f"{shown(edit.find)} {times or f'occurs {len(found):,} times'}"
        raise mismatch(f"{problem}, and the expected count is {expected:,}" if found else problem)
    limits.check("note_bytes", len(found) * len(edit.replace), "the size of the replacements")
    splices = (Splice(start, end, edit.replace) for start, end in found)
    return document.with_data(document.spliced(splices, verbatim=verbatim))


def after_blank_lines(document: Document, start: int) -> int:
    blank = _BLANK_LINES.match(document.units, start)
    return blank.end() if blank else start


def _section(document: Document, edit: SectionEdit) -> tuple[int, int, int]:
    """Where the heading's line starts, and the lines under it without the blank ones around."""
    headings = document.parsed.headings
    at = sections.only_heading(headings, edit.heading)
    size = len(document.data)
    end = sections.section_end(headings, at, size, nested=not edit.keep_subsections)
    end = len(document.units) if end == size else document.line_start(document.position(end))
    top, under = document.range(headings[at].span)
    top, under = document.line_start(top), document.next_line(under)
    text = document.units[under:end].rstrip(BLANKS)
    if not text:
        return top, under, under
    return top, after_blank_lines(document, under), document.next_line(under + len(text))


def replace_section(document: Document, edit: SectionEdit) -> Document:
    _, start, end = _section(document, edit)
    headings, text = document.parsed.headings, edit.content
    heading = headings[sections.only_heading(headings, edit.heading)]
    first, *rest = LINE_END.split(text.lstrip("\r\n"), maxsplit=1)
    if first.startswith("#") and first != heading.text and sections.is_named(heading, first):
        text = "".join(rest).lstrip("\r\n")
    return _put(document, start, end, text)


def insert_before_section(document: Document, edit: SectionEdit) -> Document:
    top, _, _ = _section(document, edit)
    return _put(document, top, top, edit.content, apart=True)


def insert_after_heading(document: Document, edit: SectionEdit) -> Document:
    _, start, _ = _section(document, edit)
    return _put(document, start, start, edit.content)


def append_to_section(document: Document, edit: SectionEdit) -> Document:
    _, _, end = _section(document, edit)
    return _put(document, end, end, edit.content)
