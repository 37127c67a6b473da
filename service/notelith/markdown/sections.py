"""Finding a heading, and the section under it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeAlias

from notelith import _native
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown.document import mismatch
from notelith.v1.parsed_note_pb2 import Heading

_MARKED = re.compile(r"(#{1,6})[ \t]+(.*)", re.DOTALL)
_MAX_LISTED = 10
_SEPARATOR = re.compile("#(?=.)", re.DOTALL)
# Only so many `#` are tried as the end of a path's first step.
_MAX_SPLITS = 8
# What a rendered heading does not show: link destinations, HTML tags and `_` for emphasis.
_UNSHOWN = re.compile(
    r"(?<=\])\([^()]*\)|</?[a-zA-Z][^<>]*>|(?<![\w`])_++(?=\w)|(?<=[^\W_])_++(?![\w`])"
)

_Form: TypeAlias = Callable[[str], str]


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


# The forms in which a name and a heading are compared, the strictest first.
_FORMS: tuple[_Form, ...] = (_nfc, str.casefold, _native.slug)


def section_end(headings: Sequence[Heading], at: int, end: int, *, nested: bool = True) -> int:
    """The byte at which the section of `headings[at]` ends, with or without its subsections."""
    level = headings[at].level
    later = (h.span.start for h in headings[at + 1 :] if h.level <= level or not nested)
    return next(later, end)


def linked_section(headings: Sequence[Heading], name: str, end: int) -> tuple[Heading, int] | None:
    """The first heading that a link's `#name` means, and the byte at which its section ends."""
    fits = _resolve(headings, name, near=True)
    return (headings[fits[0]], section_end(headings, fits[0], end)) if fits else None


def _anchor(heading: Heading) -> str:
    text = _UNSHOWN.sub("", _nfc(heading.text)).lower()
    kept = (c for c in text if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def by_anchor(headings: Sequence[Heading], name: str) -> list[int]:
    """The indexes of the headings that GitHub's anchor names, such as `cone-65-test`.

    Repeats are numbered from `-1`. An anchor without a number gives them all, its own first.
    """
    wanted, anchors = _nfc(name.strip()).removeprefix("#"), [_anchor(h) for h in headings]
    repeats, taken = Counter[str](), set[str]()
    for at, base in enumerate(anchors):
        anchor = base
        while anchor in taken:
            repeats[base] += 1
            anchor = f"{base}-{repeats[base]}"
        taken.add(anchor)
        if wanted and anchor == wanted:
            return [at] if anchor != base else [n for n, a in enumerate(anchors) if a == base]
    return []


def _resolve(headings: Sequence[Heading], name: str, *, near: bool) -> list[int]:
    """The indexes of the headings that a name, or a path such as `Tue#Notes`, matches best.

    A heading's own text may hold `#`, so what is left of a path is tried whole before it is split.
    The steps of a path may be near matches. A lone name may be one only with `near`, but may
    always be GitHub's anchor.
    """
    scope: Sequence[int] = range(len(headings))
    fallback = by_anchor(headings, name)
    if not near and _fits(headings, fallback, name, _FORMS[1:2]):
        # This is a heading in the wrong case. As an anchor, it starts with `#`.
        fallback = []
    while scope:
        if exact := _fits(headings, scope, name, _FORMS[:1]):
            return exact
        if near:
            if recased := _fits(headings, scope, name, _FORMS[1:2]):
                return recased
            fallback = fallback or _fits(headings, scope, name, _FORMS[2:])
        outer, name = _first_step(headings, scope, name)
        scope, near = _under(headings, outer), True
    return fallback


def _fits(
    headings: Sequence[Heading], scope: Sequence[int], name: str, forms: Sequence[_Form]
) -> list[int]:
    """The headings that equal the name in the first form in which any does."""
    for form in forms:
        if form is _nfc:
            fits = [at for at in scope if is_named(headings[at], name)]
        else:
            wanted = form(_nfc(name.strip()))
            fits = [at for at in scope if wanted and form(_nfc(headings[at].text)) == wanted]
        if fits and name.strip():
            return fits
    return []


def _first_step(
    headings: Sequence[Heading], scope: Sequence[int], path: str
) -> tuple[list[int], str]:
    """The headings that the longest start of a path names, and the rest of the path."""
    marks = [found.start() for found in islice(_SEPARATOR.finditer(path), _MAX_SPLITS)]
    for form in _FORMS:
        for at in reversed(marks):
            if fits := _fits(headings, scope, path[:at], [form]):
                return fits, path[at + 1 :]
    return [], ""


def _under(headings: Sequence[Heading], outer: Sequence[int]) -> list[int]:
    """The indexes of the headings nested under those in `outer`."""
    found: list[int] = []
    for top in outer:
        if found and top <= found[-1]:
            continue
        at = top + 1
        while at < len(headings) and headings[at].level > headings[top].level:
            found.append(at)
            at += 1
    return found


def is_named(heading: Heading, name: str) -> bool:
    """Whether this is the heading's text, with or without the `#` markers of its level."""
    name, text = _nfc(name.strip()), _nfc(heading.text)
    if marked := _MARKED.fullmatch(name):
        return len(marked[1]) == heading.level and marked[2] == text
    return name == text


def only_heading(headings: Sequence[Heading], name: str) -> int:
    """The index of the heading that an edit names. Raises unless exactly one matches."""
    if not name.strip():
        raise invalid("heading", "is empty")
    fits = _resolve(headings, name, near=False)
    if not fits:
        raise mismatch(f"there is no heading {shown(name)}")
    if len(fits) > 1:
        lines = listed_lines([headings[at].line for at in fits])
        problem = f"{len(fits):,} headings are {shown(name)}, on lines {lines}"
        raise mismatch(f"{problem}: name one by a heading above it, as in Outer#Inner")
    return fits[0]


def listed_lines(lines: Sequence[int]) -> str:
    """Format the first few line numbers for an error message."""
    return ", ".join(map(str, lines[:_MAX_LISTED])) + (", ..." if lines[_MAX_LISTED:] else "")
