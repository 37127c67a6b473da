"""Edits that insert or replace raw Markdown: append, prepend, find-replace and section edits."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown import meaning, outlines, reserved, sections
from notelith.markdown.document import BLANKS, LINE_END, Document, Splice, mismatch
from notelith.markdown.reserved import ReservedPart
from notelith.v1.edit_pb2 import FindReplace, SectionEdit
from notelith.v1.parsed_note_pb2 import Heading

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
    """Yield splices that put text on its own lines, from the fewest blank lines to the most.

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
    """Replace a range with text, adding a blank line only where it would merge with a neighbour."""
    if not text:
        return document.after(Splice(start, end))
    ways = list(spacings(document, start, end, text, blank_above=apart, blank_below=apart))
    if outlines.is_outline(document) and text.lstrip(" \t").startswith("- "):
        # A block never runs into its neighbour.
        return document.after(ways[0])
    if text[0] in " \t" and not apart:
        # An indent asks to continue what is above.
        lead = len(ways[0].text) - len(ways[0].text.lstrip("\n"))
        ways = [way for way in ways if way.text[lead] != "\n"]
    loosest = document.after(ways.pop())
    if not ways:
        return loosest
    wanted = _reading(loosest)
    closer = meaning.first(map(document.after, ways), lambda after: _reading(after) == wanted)
    return closer or loosest


def _reading(document: Document) -> tuple[meaning.Said, list[str]]:
    return meaning.said(document), reserved.summary(document)


def _insert(document: Document, at: int, text: str, *, apart: bool = False) -> Document:
    edited = _put(document, at, at, text, apart=apart)
    _check_kept(document, reserved.parts(document, at, len(document.units)), edited, at)
    return edited


def _check_kept(
    before: Document, parts: Sequence[ReservedPart], after: Document, start: int
) -> None:
    """Refuse new text at `start` that hides the parts below it, as an unclosed code fence does."""
    if not parts:
        return
    found = {part.name for part in reserved.parts(after, start, len(after.units))}
    for part in parts:
        if part.name not in found:
            what = f"the {part.name}" if part.is_trailer else f"the definition {shown(part.name)}"
            line = len(LINE_END.findall(before.units, 0, part.start)) + 1
            problem = f"the new text would hide {what} on line {line}"
            raise mismatch(f"{problem}: look for an unclosed code fence or comment")


def end_above(document: Document, *trailers: str) -> int:
    """Where the text above the first of these trailers ends, or else the note."""
    start = next((p.start for p in reserved.dividers(document) if p.name in trailers), None)
    if start is None:
        return len(document.units)
    return _text_end(document, document.body_start, start)


def _text_end(document: Document, start: int, end: int) -> int:
    """The end of a range's last line that is not blank, or else its start."""
    text = document.units[start:end].rstrip(BLANKS)
    return document.next_line(start + len(text)) if text else start


def append(document: Document, text: str) -> Document:
    """Add text at the end of the note, above any Kanban archive or settings."""
    if outlines.is_outline(document):
        text = outlines.as_blocks(text, "")
    # A timeline grows at the note's end, so only a board's trailers stay below the new text.
    return _insert(document, end_above(document, reserved.ARCHIVE, reserved.SETTINGS), text)


def prepend(document: Document, text: str) -> Document:
    """Add text at the start of the body, below the frontmatter or a Logseq page's properties."""
    start = document.broken_toml_end or outlines.page_properties_end(document)
    if outlines.is_outline(document):
        text = outlines.as_blocks(text, "")
    if start:
        start = after_blank_lines(document, start)
    return _insert(document, start, text)


def find_replace(document: Document, edit: FindReplace) -> Document:
    """Replace every occurrence of a string. Raises unless their number is the expected one."""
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
    """The position after any blank lines that begin at `start`."""
    blank = _BLANK_LINES.match(document.units, start)
    return blank.end() if blank else start


class _Section(NamedTuple):
    heading: Heading
    # The start of the heading's line.
    top: int
    # The lines under the heading, without the blank ones around them.
    start: int
    end: int
    # Where a read of the section ends: at the next heading, after any list marker before it.
    stop: int
    # The lines between the heading and `start` that stay with it: a Kanban lane's marker, or a
    # Logseq block's properties.
    fixed: str
    # Set if the heading is in a Logseq outline.
    branch: outlines.Branch | None

    def shaped(self, text: str) -> str:
        """The text as it is written in this section."""
        return outlines.as_blocks(text, self.branch.indent) if self.branch else text


def _section(document: Document, edit: SectionEdit) -> _Section:
    headings = document.parsed.headings
    at = sections.only_heading(headings, edit.heading)
    size = len(document.data)
    end = sections.section_end(headings, at, size, nested=not edit.keep_subsections)
    stop = len(document.units) if end == size else document.position(end)
    end = stop if end == size else document.line_start(stop)
    top, under = document.range(headings[at].span)
    top, under = document.line_start(top), document.next_line(under)
    if headings[at].text.casefold() == reserved.TIMELINE:
        # A divider directly under this heading opens the section, and does not end it.
        first = after_blank_lines(document, under)
        under = next((p.end for p in reserved.dividers(document) if p.start == first), under)
    first = after_blank_lines(document, under)
    if branch := outlines.branch(document, top, end):
        under, end = branch.start, branch.end
    else:
        under = reserved.lane_marker_end(document, first) or under
    fixed = LINE_END.sub("\n", document.text(first, max(first, under))).rstrip("\n")
    end = _text_end(document, under, end)
    start = min(after_blank_lines(document, under), end)
    return _Section(headings[at], top, start, end, stop, fixed, branch)


def _own_end(document: Document, section: _Section, parts: Sequence[ReservedPart]) -> int:
    """Where the section's text ends, above the reserved parts that close it."""
    return _text_end(document, section.start, reserved.closing_run(document, parts, section.end))


def _without_heading(document: Document, section: _Section, text: str) -> str:
    """Drops a copy of the heading from the top, where a section that was read has it."""
    heading, lines = section.heading, LINE_END.split(text.lstrip("\r\n"))
    written = LINE_END.split(document.text(*document.range(heading.span)))
    if [line.strip() for line in lines[: len(written)]] == [line.strip() for line in written]:
        return "\n".join(lines[len(written) :]).lstrip("\n")
    first = lines[0]
    if first.startswith("#") and first != heading.text and sections.is_named(heading, first):
        return "\n".join(lines[1:]).lstrip("\n")
    return text


def replace_section(document: Document, edit: SectionEdit) -> Document:
    """Replace a section's text, keeping the reserved parts that the new text does not redefine."""
    section = _section(document, edit)
    start, text = section.start, _without_heading(document, section, edit.content)
    if text != edit.content:
        # The section was read whole, with the lines below it that stay in the note anyway.
        gap = LINE_END.sub("\n", document.text(section.end, section.stop))
        text = f"\n{text}".removesuffix(f"\n{gap}").strip("\n")
    if section.fixed and f"{text}\n".startswith(f"{section.fixed}\n"):
        text = text.removeprefix(section.fixed).lstrip("\n")
    if section.branch:
        if text == LINE_END.sub("\n", document.text(start, section.end)).rstrip("\n"):
            return document
        text = section.shaped(text)
    below = reserved.parts(document, section.end, len(document.units))
    edited = _put(document, start, section.end, text)
    kept = reserved.parts(document, start, section.end)
    if kept:
        new_end = section.end + len(edited.units) - len(document.units)
        brought = {part.name for part in reserved.parts(edited, start, new_end)}
        replaced = [part for part in kept if part.name in brought]
        if kept := [part for part in kept if part.name not in brought]:
            edited = _replace_around(document, section, text, kept, replaced)
    _check_kept(document, [*kept, *below], edited, start)
    return edited


def _replace_around(
    document: Document,
    section: _Section,
    text: str,
    kept: list[ReservedPart],
    replaced: list[ReservedPart],
) -> Document:
    """Replace a section's text. Reserved parts at its end stay; others move below the new text."""
    start, end = section.start, _own_end(document, section, kept)
    lifted = reserved.gathered(document, [part for part in kept if part.start < end])
    # A trailer that stays may hold a definition that the new text replaces.
    if stale := [Splice(p.start, p.end) for p in replaced if p.start >= end]:
        document = document.after(*stale)
    edited = _put(document, start, end, text)
    new_end = end + len(edited.units) - len(document.units)
    trailers = (p.start for p in reserved.parts(edited, start, new_end) if p.is_trailer)
    at = _text_end(edited, start, next(trailers, new_end))
    return _put(edited, at, at, lifted, apart=True) if lifted else edited


def insert_before_section(document: Document, edit: SectionEdit) -> Document:
    """Insert text above a section's heading."""
    section = _section(document, edit)
    top = section.top
    if section.branch:
        return _insert(document, top, outlines.as_blocks(edit.content, section.branch.own_indent))
    # The divider of a timeline or an archive stays with its heading.
    for divider in reserved.dividers(document):
        if divider.name != reserved.SETTINGS and after_blank_lines(document, divider.end) == top:
            return _insert(document, divider.start, edit.content, apart=True)
    return _insert(document, top, edit.content, apart=True)


def insert_after_heading(document: Document, edit: SectionEdit) -> Document:
    """Insert text at the top of a section, under its heading."""
    section = _section(document, edit)
    at = min(section.branch.first_block, section.end) if section.branch else section.start
    return _insert(document, at, section.shaped(edit.content))


def append_to_section(document: Document, edit: SectionEdit) -> Document:
    """Add text at the end of a section, above the reserved parts that close it."""
    section = _section(document, edit)
    parts = reserved.parts(document, section.start, section.end)
    return _insert(document, _own_end(document, section, parts), section.shaped(edit.content))
