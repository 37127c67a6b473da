"""The part of a note that a ref names: a section, a block, or observations."""

import re
from fnmatch import translate

from notelith import _native
from notelith.engine.view import note_bytes
from notelith.v1.note_pb2 import Note
from notelith.v1.note_service_pb2 import Excerpt
from notelith.v1.parsed_note_pb2 import Encoding, Heading, ParsedNote

_CODECS = {
    Encoding.ENCODING_UTF16_LE: "utf-16-le",
    Encoding.ENCODING_UTF16_BE: "utf-16-be",
    Encoding.ENCODING_WINDOWS_1252: "cp1252",
}

# A line, and where it starts and ends in the note's bytes.
_Place = tuple[int, int, int]


def excerpt(note: Note, parsed: ParsedNote, part: str) -> Excerpt | None:
    data = note_bytes(note)
    if part.startswith("#^"):
        blocks = [block for block in parsed.blocks if block.id == part[2:]]
        places = [(b.line, b.span.start, b.span.end) for b in blocks[:1]]
    elif part.startswith("#"):
        places = _section(list(parsed.headings), part[1:], len(data))
    else:
        places = _observations(parsed, part)
    if not places:
        return None
    codec = _CODECS.get(parsed.encoding, "utf-8")
    texts = (data[start:end].decode(codec, "replace") for _, start, end in places)
    return Excerpt(content="\n".join(texts), line=places[0][0])


def _section(headings: list[Heading], name: str, end: int) -> list[_Place]:
    """The first heading of that text; else in any case; else by slug. `A#B` is B under A."""
    for form in (str, str.casefold, _native.slug):
        wanted = form(name.strip())
        for at, heading in enumerate(headings):
            if wanted and form(heading.text) == wanted:
                return [(heading.line, heading.span.start, _end(headings, at, end))]
    outer, _, inner = name.partition("#")
    if inner and outer:
        for _, start, stop in _section(headings, outer, end):
            return _section([h for h in headings if start < h.span.start < stop], inner, stop)
    return []


def _end(headings: list[Heading], at: int, end: int) -> int:
    later = (h.span.start for h in headings[at + 1 :] if h.level <= headings[at].level)
    return next(later, end)


def _observations(parsed: ParsedNote, address: str) -> list[_Place]:
    pattern = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", address.casefold())))
    places = []
    for observation in parsed.observations:
        own = observation.url.partition(f"/{parsed.permalink}/")[2]
        if "*" in address:
            own = re.sub(r"^observations-[0-9]+", "observations", own)
        if pattern.match(own):
            places.append((observation.line, observation.span.start, observation.span.end))
    return places
