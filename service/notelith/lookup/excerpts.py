"""The part of a note that a ref names: a section, a block, or observations."""

import re
from fnmatch import translate

from notelith.engine.view import note_bytes
from notelith.markdown.encodings import decode
from notelith.markdown.sections import linked_section
from notelith.v1.note_pb2 import Note
from notelith.v1.note_service_pb2 import Excerpt
from notelith.v1.parsed_note_pb2 import ParsedNote

# A line, and where it starts and ends in the note's bytes.
_Place = tuple[int, int, int]


def excerpt(note: Note, parsed: ParsedNote, part: str) -> Excerpt | None:
    """Return the text and first line number of a part of a note, or None if there is none."""
    data = note_bytes(note)
    found = places(parsed, part, len(data))
    if not found:
        return None
    texts = (decode(data[start:end], parsed.encoding) for _, start, end in found)
    return Excerpt(content="\n".join(texts), line=found[0][0])


def places(parsed: ParsedNote, part: str, size: int) -> list[_Place]:
    """Locate `#Heading`, `#^block` or `observations/…` in a note of `size` bytes.

    Returns the line, start offset and end offset of each match.
    """
    if part.startswith("#^"):
        blocks = [block for block in parsed.blocks if block.id == part[2:]]
        return [(b.line, b.span.start, b.span.end) for b in blocks[:1]]
    if part.startswith("#"):
        found = linked_section(parsed.headings, part[1:], size)
        return [(found[0].line, found[0].span.start, found[1])] if found else []
    return _observations(parsed, part)


def _observations(parsed: ParsedNote, address: str) -> list[_Place]:
    pattern = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", address.casefold())))
    found = []
    for observation in parsed.observations:
        own = observation.url.partition(f"/{parsed.permalink}/")[2]
        if "*" in address:
            own = re.sub(r"^observations-[0-9]+", "observations", own)
        if pattern.match(own):
            found.append((observation.line, observation.span.start, observation.span.end))
    return found
