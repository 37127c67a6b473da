"""Spelling a new name in the place of a link's old one."""

import re
from bisect import bisect_left
from functools import cached_property
from urllib.parse import quote

from notelith.markdown import yaml_text
from notelith.markdown.document import Document, Splice
from notelith.v1.parsed_note_pb2 import LinkForm, Relation, Span

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_QUOTED_HERE = re.compile(_QUOTED, re.DOTALL)
# A quote opens a YAML string only where a key or value starts.
_QUOTED_SCALAR = re.compile(rf"(?:^|(?<=[:,\[{{-]))[ \t\r\n]*+({_QUOTED})", re.DOTALL)
_NOT_IN_WIKILINKS = re.compile(r"[|\r\n]|\[\[|\]\]|^\s|[\s\\]$")
_NOT_IN_URLS = re.compile(r"""[\x00-\x20\x7f"#$%&()*<>?\[\\\]`|]|:""")
_NOT_IN_POINTED_URLS = re.compile(r"""[\x00-\x1f\x7f#%&<>?\\`|]|:""")
_ESCAPED_NON_ASCII = re.compile(r"%[89a-fA-F][0-9a-fA-F]")
_URL = re.compile(r"memory://(?:[^/:]*::)?")


class Renamer:
    """Spells names for the links of one note."""

    def __init__(self, document: Document) -> None:
        self.document = document

    def splice(self, form: LinkForm.ValueType, span: Span, name: str) -> Splice | None:
        """None if a link of this form cannot hold the name."""
        start, end = self.document.range(span)
        if form == LinkForm.LINK_FORM_MARKDOWN:
            return Splice(start, end, _as_url(self.document, start, end, name))
        if not self.document.holds(name):
            return None
        if form == LinkForm.LINK_FORM_FRONTMATTER_NAME:
            return self._as_value(start, end, name)
        if _NOT_IN_WIKILINKS.search(name):
            return None
        if form == LinkForm.LINK_FORM_FRONTMATTER:
            name = _escaped(name, self._quote_around(start))
        return Splice(start, end, name)

    @cached_property
    def _strings(self) -> list[tuple[int, int]]:
        """Where the frontmatter's quoted strings are, in order."""
        strings = []
        for entry in self.document.parsed.frontmatter:
            start, end = self.document.range(entry.span)
            for found in _QUOTED_SCALAR.finditer(self.document.units[start:end]):
                strings.append((start + found.start(1), start + found.end(1)))
        return sorted(strings)

    def _quote_around(self, at: int) -> str:
        before = bisect_left(self._strings, (at, 0))
        start, end = self._strings[before - 1] if before else (0, 0)
        return self.document.units[start] if at < end else ""

    def _as_value(self, start: int, end: int, name: str) -> Splice | None:
        if start == end:
            # The name is spelt with escapes, and its span only says where its string starts.
            string = _QUOTED_HERE.match(self.document.units, start)
            return string and Splice(start + 1, string.end() - 1, _escaped(name, string[0][0]))
        mark = self._quote_around(start)
        return Splice(start, end, _escaped(name, mark) if mark else yaml_text.scalar(name))


def images(document: Document) -> list[Relation]:
    """The note's Markdown images, read as the links that they would be without their `!`."""
    marks = [found.start() for found in re.finditer(r"!\[(?!\[)", document.units)]
    if not marks:
        return []
    links = document.after(*(Splice(at, at + 1, "?") for at in marks)).parsed.relations
    starts = {at + 1 for at in marks}
    return [link for link in links if document.position(link.span.start) in starts]


def _as_url(document: Document, start: int, end: int, name: str) -> str:
    scheme = found[0] if (found := _URL.match(name)) else ""
    unsafe = _NOT_IN_POINTED_URLS if document.units[start - 1] == "<" else _NOT_IN_URLS
    url = unsafe.sub(lambda found: quote(found[0], safe=""), name.removeprefix(scheme))
    if _ESCAPED_NON_ASCII.search(document.units, start, end) or not document.holds(url):
        url = re.sub(r"[^\x00-\x7f]+", lambda found: quote(found[0]), url)
    return scheme + url


def _escaped(name: str, mark: str) -> str:
    if mark == '"':
        return yaml_text.quoted(name)[1:-1]
    return name.replace("'", "''") if mark == "'" else name
