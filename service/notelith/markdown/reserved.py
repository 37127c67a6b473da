"""The parts of a note that lie in a section but belong to the whole note.

They are footnote and link definitions, and trailers: a Kanban board's archive and settings, and
gbrain's timeline. Section edits leave them in the note.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notelith.markdown.document import BLANKS, LINE_END, Document, is_within

ARCHIVE, SETTINGS, TIMELINE = "Kanban archive", "Kanban settings", "timeline"

_LINE_START = r"(?<![^\r\n])"
_LINE_STOP = r"[ \t]*+(?![^\r\n])"
_TIMELINE_HEADING = rf"##[ \t]++(?i:timeline|history){_LINE_STOP}"
_DIVIDER = re.compile(
    rf"{_LINE_START}(?:(?P<settings>%%[ \t]*+kanban:settings)"
    rf"|(?P<archive>\*\*\*(?=[ \t]*+[\r\n][ \t\r\n]*+##[ \t]))"
    rf"|(?P<rule>---(?=[ \t]*+[\r\n][ \t\r\n]*+{_TIMELINE_HEADING}))"
    rf"|(?P<heading>{_TIMELINE_HEADING})"
    rf"|(?i:<!--[ \t]*+timeline[ \t]*+-->|---[ \t]++timeline[ \t]++---)){_LINE_STOP}"
)
# Searching for these is far quicker than searching for the dividers.
_DIVIDER_WORDS = ("kanban", "timeline", "history")
_DATED_BULLET = re.compile(r"[-*+][ \t]++(?:\*\*)?[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LANE_MARKER = re.compile(rf"\*\*[^*\r\n]++\*\*{_LINE_STOP}")
_UNINDENTED = re.compile(rf"{_LINE_START}[^ \t\r\n]")


class ReservedPart(NamedTuple):
    """A definition or a trailer. `start` and `end` are line starts, or the note's end."""

    # A definition's label in brackets, as labels are compared, or the kind of a trailer.
    name: str
    start: int
    end: int

    @property
    def is_trailer(self) -> bool:
        """Whether this is a trailer, as opposed to a footnote or link definition."""
        return not self.name.startswith("[")


def definitions(document: Document) -> list[ReservedPart]:
    """The note's footnote and link definitions, in order."""
    if "]:" not in document.units:
        return []
    found: list[ReservedPart] = []
    for label, span in document.layout.definitions:
        start, end = document.positions(span)
        # One that is nested in a footnote is a part of that footnote.
        if not found or start >= found[-1].end:
            name = f"[{' '.join(label.casefold().split())}]"
            found.append(ReservedPart(name, document.line_start(start), document.next_line(end)))
    return found


def dividers(document: Document) -> list[ReservedPart]:
    """The first line of each trailer."""
    lower = document.units.lower()
    if not any(word in lower for word in _DIVIDER_WORDS):
        return []
    lines = list(_DIVIDER.finditer(document.units, document.body_start))
    if not lines:
        return []
    code = [document.positions(span) for span in document.layout.code]
    lines = [line for line in lines if not is_within(code, line.start())]
    headings = [document.range(heading.span) for heading in document.parsed.headings]
    is_board = any(line["settings"] for line in lines) or any(
        entry.key == "kanban-plugin" for entry in document.parsed.frontmatter
    )
    found: list[ReservedPart] = []
    for line in lines:
        if line["settings"]:
            name = SETTINGS
        elif line["archive"]:
            name = ARCHIVE if is_board else ""
        elif line["rule"]:
            # Directly under a paragraph, it is the underline of a heading.
            name = "" if is_within(headings, line.start()) else TIMELINE
        elif line["heading"]:
            is_undivided = line is lines[-1] and not (found and found[-1].name == TIMELINE)
            name = TIMELINE if is_undivided and _has_only_entries(document, line.end()) else ""
        else:
            name = TIMELINE
        if name:
            found.append(ReservedPart(name, line.start(), document.next_line(line.end())))
    return found


def lane_marker_end(document: Document, start: int) -> int:
    """The end of a Kanban lane's `**Complete**` line at `start`, or zero if there is none.

    The plugin translates the word, so any line that is all bold counts.
    """
    found = _LANE_MARKER.match(document.units, start)
    is_board = found and (
        any(entry.key == "kanban-plugin" for entry in document.parsed.frontmatter)
        or any(part.name == SETTINGS for part in dividers(document))
    )
    return document.next_line(start) if is_board else 0


def _has_only_entries(document: Document, start: int) -> bool:
    """Whether dated bullets, and nothing else but definitions, fill the rest of the note."""
    defined = [(part.start, part.end) for part in definitions(document)]
    lines = (line.start() for line in _UNINDENTED.finditer(document.units, start))
    entries = [
        _DATED_BULLET.match(document.units, at) for at in lines if not is_within(defined, at)
    ]
    return bool(entries) and all(entries)


def parts(document: Document, start: int, end: int) -> list[ReservedPart]:
    """The reserved parts that start in a range, in order.

    A trailer runs to the next one or to the range's end.
    """
    lines = [part for part in dividers(document) if start <= part.start < end]
    stops = [*(part.start for part in lines), end][1:]
    trailers = [part._replace(end=stop) for part, stop in zip(lines, stops, strict=True)]
    inside = (part for part in definitions(document) if start <= part.start < end)
    return sorted([*trailers, *inside], key=lambda part: part.start)


def outermost(found: Sequence[ReservedPart]) -> Iterator[ReservedPart]:
    """Yield the parts, without the definitions that are inside a trailer."""
    done = 0
    for part in found:
        if part.start >= done:
            done = part.end
            yield part


def closing_run(document: Document, found: Sequence[ReservedPart], end: int) -> int:
    """The start of the run of parts that reaches `end` with only blank lines between them."""
    for part in reversed([*outermost(found)]):
        if document.units[part.end : end].strip(BLANKS):
            break
        end = part.start
    return end


def text_of(document: Document, part: ReservedPart) -> str:
    """A part's text without any list indent, so that it can stand alone."""
    lines = LINE_END.split(document.text(part.start, part.end).rstrip(BLANKS))
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))]
    return "\n".join(line.removeprefix(indent) for line in lines)


def gathered(document: Document, found: Sequence[ReservedPart]) -> str:
    """Join the parts' texts, with a blank line between those that were not adjacent."""
    texts, done = [], None
    for part in outermost(found):
        texts += [""] * (done not in (None, part.start)) + [text_of(document, part)]
        done = part.end
    return "\n".join(texts)


def summary(document: Document) -> list[str]:
    """The definitions' texts and trailers' names, which an edit may move but must not change."""
    defined = (text_of(document, part) for part in definitions(document))
    return [*defined, *(part.name for part in dividers(document))]
