"""Replacing a link's target, with the quoting and escaping that its place needs."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from notelith.markdown import yaml_text
from notelith.markdown.document import Document, Splice, is_within
from notelith.v1.note_pb2 import Dialect
from notelith.v1.parsed_note_pb2 import LinkForm, Relation

# The forms whose target is a URL's path.
PATH_FORMS = (
    LinkForm.LINK_FORM_MARKDOWN,
    LinkForm.LINK_FORM_MARKDOWN_EMBED,
    LinkForm.LINK_FORM_FRONTMATTER_MARKDOWN,
)

_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'""", re.DOTALL)
# The anchor and the tag that may come before a value.
_PROPERTIES = re.compile(r"(?:[&!][^ \t\r\n]*+(?:[ \t\r\n]++(?:#[^\r\n]*+)?)++)++")
_LONE_LINK = re.compile(r"\[\[[^\[\]\r\n]*+\]\]")
# What ends a plain scalar, and what cannot start one.
_ENDS_PLAIN = re.compile(r":[ \t\r\n]|[ \t\r\n]#")
_INDICATOR = re.compile(r"""[\[\]{},#&*!|>'"%@`]|[-?:][ \t\r\n]""")
_NOT_IN_WIKILINKS = re.compile(r"[|\r\n]|\[\[|\]\]|^\s|[\s\\]$")
_NOT_IN_URLS = re.compile(r"""[\x00-\x20\x7f"#$%&()*<>?\[\\\]`|]|:""")
_NOT_IN_POINTED_URLS = re.compile(r"""[\x00-\x1f\x7f#%&<>?\\`|]|:""")
_NOT_IN_ATTRIBUTES = re.compile(r"[',=]")
_NOT_IN_VALUES = re.compile(r"""['",{}\[\]]""")
_TAG_NAME = re.compile(r"(?=.*[^\W\d])\w(?:[\w./-]*\w)?")
_ESCAPED_NON_ASCII = re.compile(r"%[89a-fA-F][0-9a-fA-F]")
_URL = re.compile(r"memory://(?:[^/:]*::)?")


class _Style(Enum):
    """How a frontmatter value is written."""

    DOUBLE_QUOTED = auto()
    SINGLE_QUOTED = auto()
    # TOML's single quotes, which cannot hold one.
    LITERAL = auto()
    PLAIN = auto()
    # An unquoted `[[link]]`, which to other readers of YAML is a list in a list.
    LONE_LINK = auto()
    # A block scalar, or a value that is not YAML. Neither has escapes.
    VERBATIM = auto()


class _Scalar(NamedTuple):
    start: int
    end: int
    style: _Style


class Renamer:
    """Builds and applies the splices that rename the links of one note."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._scalars: dict[int, _Scalar] = {}

    def splice(self, form: LinkForm.ValueType, start: int, end: int, name: str) -> Splice | None:
        """A splice for `spliced` that writes the name, or None if this link form cannot hold it."""
        if form in PATH_FORMS:
            return Splice(start, end, self._as_url(start, end, name))
        is_value = form == LinkForm.LINK_FORM_FRONTMATTER_NAME
        if not self.document.holds(name) or (not is_value and _NOT_IN_WIKILINKS.search(name)):
            return None
        scalar = self._scalar_at(start)
        if scalar is None:
            return Splice(start, end, name)
        if is_value and scalar.style is _Style.PLAIN:
            return Splice(scalar.start, scalar.end, yaml_text.scalar(name))
        if is_value and start == end:
            # The name is spelt with escapes, and its span only says where its value starts.
            if scalar.style is _Style.VERBATIM:
                return None
            start, end = scalar.start + 1, scalar.end - 1
        if scalar.style is _Style.DOUBLE_QUOTED:
            return Splice(start, end, _escaped(name))
        if scalar.style in (_Style.SINGLE_QUOTED, _Style.VERBATIM) and yaml_text.has_controls(name):
            return None
        is_single = scalar.style is _Style.SINGLE_QUOTED
        return Splice(start, end, name.replace("'", "''") if is_single else name)

    def tag_splice(self, tag: Relation, name: str) -> Splice | None:
        """A splice that makes a tag or mention name another page, or None if it cannot."""
        document = self.document
        start, end = document.range(tag.target_span)
        if document.dialect != Dialect.DIALECT_LOGSEQ:
            # In Dendron the sign stands for `tags.` or `user.`.
            prefix = tag.target.removesuffix(document.text(start, end))
            own = name.removeprefix(prefix)
            fits = name.startswith(prefix) and _TAG_NAME.fullmatch(own) and document.holds(own)
            return Splice(start, end, own) if fits else None
        if not document.holds(name) or _NOT_IN_WIKILINKS.search(name):
            return None
        if tag.span == tag.target_span:
            # An item of `tags::`.
            is_bare = not re.search(r"[,\uff0c#\[]", name)
        else:
            is_bare = bool(_TAG_NAME.fullmatch(name)) and "." not in name
        return Splice(start, end, name if is_bare else f"[[{name}]]")

    def label_splice(self, link: Relation, name: str) -> Splice | None:
        """A splice that renames the definition of a wikilink along with it."""
        document = self.document
        path = document.position(link.defined_span.start)
        before = bisect_right(self._definitions, path)
        written = document.units[slice(*document.range(link.target_span))]
        pattern = re.compile(re.escape(written), re.IGNORECASE)
        found = before and pattern.search(document.units, self._definitions[before - 1], path)
        return Splice(*found.span(), name) if found else None

    @cached_property
    def _definitions(self) -> list[int]:
        return [self.document.position(start) for _, (start, _) in self.document.layout.definitions]

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """Apply splices and return the bytes, quoting frontmatter values that now need it."""
        by_scalar: defaultdict[_Scalar | None, list[Splice]] = defaultdict(list)
        for splice in splices:
            by_scalar[self._scalar_at(splice.start)].append(splice)
        done: list[Splice] = []
        for scalar, inside in by_scalar.items():
            if scalar and any(_needs_quotes(scalar, splice) for splice in inside):
                done += self._quoted(scalar, sorted(inside))
            else:
                done += inside
        return self.document.spliced(done)

    def _quoted(self, scalar: _Scalar, splices: list[Splice]) -> Iterator[Splice]:
        """Double-quote a plain or literal value. Lines fold alike, so only escapes are added."""
        quote = int(scalar.style is _Style.LITERAL)
        done, last = scalar.start + quote, scalar.end - quote
        yield Splice(scalar.start, done, '"')
        for start, end, text in [*splices, Splice(last, last)]:
            for at in range(done, start):
                if (unit := self.document.units[at]) in '"\\':
                    yield Splice(at, at + 1, f"\\{unit}")
            yield Splice(start, end, _escaped(text))
            done = end
        yield Splice(last, scalar.end, '"')

    @cached_property
    def _values(self) -> list[tuple[int, int]]:
        return [self.document.positions(span) for span in self.document.layout.scalars]

    def _scalar_at(self, at: int) -> _Scalar | None:
        if at >= self.document.body_start:
            return None
        before = bisect_right(self._values, at, key=lambda bounds: bounds[0])
        start, end = self._values[before - 1] if before else (0, 0)
        if at >= end:
            return None
        if start not in self._scalars:
            properties = _PROPERTIES.match(self.document.units, start, end)
            first = properties.end() if properties else start
            self._scalars[start] = _Scalar(first, end, self._style(first, end))
        return self._scalars[start]

    def _style(self, start: int, end: int) -> _Style:
        units = self.document.units
        if self.document.parsed.toml_frontmatter:
            if units.startswith("'''", start):
                return _Style.VERBATIM
            return {'"': _Style.DOUBLE_QUOTED, "'": _Style.LITERAL}.get(
                units[start], _Style.VERBATIM
            )
        if _QUOTED.fullmatch(units, start, end):
            return _Style.DOUBLE_QUOTED if units[start] == '"' else _Style.SINGLE_QUOTED
        if _LONE_LINK.fullmatch(units, start, end):
            return _Style.LONE_LINK
        is_yaml = not (_INDICATOR.match(units, start, end) or _ENDS_PLAIN.search(units, start, end))
        return _Style.PLAIN if is_yaml else _Style.VERBATIM

    @cached_property
    def _html(self) -> list[tuple[int, int]]:
        return [self.document.positions(span) for span in self.document.layout.html]

    def _as_url(self, start: int, end: int, name: str) -> str:
        document = self.document
        scheme = found[0] if (found := _URL.match(name)) else ""
        unsafe = _NOT_IN_POINTED_URLS if document.units[start - 1] == "<" else _NOT_IN_URLS
        url = unsafe.sub(_percent_encoded, name.removeprefix(scheme))
        if _NOT_IN_ATTRIBUTES.search(url) and is_within(self._html, start):
            url = _NOT_IN_ATTRIBUTES.sub(_percent_encoded, url)
        if start < document.body_start:
            url = _NOT_IN_VALUES.sub(_percent_encoded, url)
        if _ESCAPED_NON_ASCII.search(document.units, start, end) or not document.holds(url):
            url = re.sub(r"[^\x00-\x7f]+", _percent_encoded, url)
        return scheme + url


def _needs_quotes(scalar: _Scalar, splice: Splice) -> bool:
    if scalar.style is _Style.LITERAL:
        return "'" in splice.text or yaml_text.has_controls(splice.text)
    if scalar.style is _Style.LONE_LINK:
        return bool(splice.text) and yaml_text.scalar(splice.text) != splice.text
    # A splice of the whole value has brought its own quotes.
    if scalar.style is not _Style.PLAIN or splice.start == scalar.start:
        return False
    return bool(_ENDS_PLAIN.search(f" {splice.text} ")) or yaml_text.has_controls(splice.text)


def _percent_encoded(found: re.Match[str]) -> str:
    return quote(found[0], safe="")


def _escaped(name: str) -> str:
    return yaml_text.quoted(name)[1:-1]
