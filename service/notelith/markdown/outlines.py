"""Logseq's outlines, in which every `- ` starts a block and its indent says whose child it is."""

import re
from typing import NamedTuple

from notelith.markdown.document import LINE_END, Document
from notelith.v1.note_pb2 import Dialect

_BULLET = re.compile(r"(?<![^\r\n])([ \t]*+)-(?![^ \t\r\n])")
_PROPERTY = r"[^ \t\r\n:`\[(]++::(?:[ \t][^\r\n]*+)?(?:\r\n?|\n|\Z)"
_PROPERTIES = re.compile(rf"(?:[ \t]*+{_PROPERTY})*+")
_PAGE_PROPERTIES = re.compile(rf"[ \t\r\n]*+(?:-[ \t]++)?{_PROPERTY}(?:[ \t]*+{_PROPERTY})*+")
_FENCE = re.compile(r"[ \t]*+(?:- )?(?:```|~~~)")


class Branch(NamedTuple):
    """What belongs to a heading in an outline. Positions are line starts, or the note's end."""

    # The indent of the heading's block, and of the blocks in its section.
    own_indent: str
    indent: str
    # Below the heading's own properties, such as the `id::` that references need.
    start: int
    first_block: int
    end: int


def is_outline(document: Document) -> bool:
    """Whether the note is a Logseq page with at least one block."""
    is_logseq = document.dialect == Dialect.DIALECT_LOGSEQ
    return is_logseq and bool(_BULLET.search(document.units, document.body_start))


def page_properties_end(document: Document) -> int:
    """The position below a Logseq page's properties, or else the start of the body."""
    found = _PAGE_PROPERTIES.match(document.units, document.body_start)
    is_logseq = document.dialect == Dialect.DIALECT_LOGSEQ
    return found.end() if found and is_logseq else document.body_start


def properties_end(document: Document, start: int) -> int:
    """The position below the property lines that begin at `start`."""
    found = _PROPERTIES.match(document.units, start)
    return found.end() if found else start


def branch(document: Document, top: int, end: int) -> Branch | None:
    """The section of the heading on the line at `top`, or None if that is not in an outline.

    It is the heading's children, or without any its later siblings, and stops at `end` at most.
    """
    if document.dialect != Dialect.DIALECT_LOGSEQ:
        return None
    units, start = document.units, min(properties_end(document, document.next_line(top)), end)
    own, blocks = _BULLET.match(units, top), list(_BULLET.finditer(units, start, end))
    if not own and (not blocks or units[start : blocks[0].start()].strip()):
        return None
    own_indent = own[1] if own else ""
    if not blocks or len(blocks[0][1]) < len(own_indent):
        end = blocks[0].start() if blocks else end
        return Branch(own_indent, own_indent + _step(document), start, end, end)
    indent = blocks[0][1]
    least = min(len(indent), len(own_indent) + 1)
    end = next((block.start() for block in blocks if len(block[1]) < least), end)
    return Branch(own_indent, indent, start, blocks[0].start(), end)


def _step(document: Document) -> str:
    """One level of the page's indentation."""
    indents = (block[1] for block in _BULLET.finditer(document.units, document.body_start))
    return min(filter(None, indents), key=len, default="\t")


def as_blocks(text: str, indent: str) -> str:
    """Write text as blocks at an indent. A list keeps its shape, and a paragraph becomes a block.

    Text that starts indented is already placed, and stays as it is.
    """
    text = LINE_END.sub("\n", text).strip("\n")
    if not text or text[0] in " \t":
        return text
    lines: list[str] = []
    starts_block, in_code, hang = True, False, ""
    for line in text.split("\n"):
        if not (in_code or line.strip()):
            starts_block = True
            continue
        if not in_code and _BULLET.match(line):
            lines.append(indent + line)
            hang = ""
        elif starts_block and not in_code and line[0] not in " \t":
            lines.append(f"{indent}- {line}")
            hang = "  "
        else:
            lines.append(indent + (hang or "  " * (line[:1] not in " \t")) + line)
        starts_block, in_code = False, in_code != bool(_FENCE.match(line))
    return "\n".join(lines)
