"""The link reports that need a note's text: missing headings, and links to attachments."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from urllib.parse import unquote

from notelith import _native
from notelith.core.names import id_number, id_text
from notelith.engine.view import View, note_bytes
from notelith.markdown import file_links
from notelith.markdown.document import LINE_END, Document, is_within
from notelith.markdown.sections import linked_section
from notelith.store.tables import Source
from notelith.v1 import parsed_note_pb2 as parsed_api
from notelith.v1.graph_service_pb2 import LINK_CHECK_HEADINGS, LinkCheck
from notelith.v1.note_pb2 import UnresolvedLink
from notelith.v1.parsed_note_pb2 import ParsedNote, Relation

_NOTES_AT_ONCE = 500
_TARGETS_KEPT = 512
_LONGEST_TEXT = 300
# Reading this many bytes costs about as much as reading one record.
_BYTES_PER_READ = 16
_PATH_FORMS = (
    parsed_api.LINK_FORM_MARKDOWN,
    parsed_api.LINK_FORM_MARKDOWN_EMBED,
    parsed_api.LINK_FORM_FRONTMATTER_MARKDOWN,
)
_FRAGMENT_LINK = re.compile(r"""(?<!\\)\[[^\[\]]*+\]\(#([^\s()]++)(?: "[^"\n]*+")?\)""", re.ASCII)
_WEB_ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://|mailto:|www\.")
# An anchor that is not a heading's text: `<a id="x">`, or `{#x}` as in Pandoc and Hugo.
_ANCHOR = re.compile(r"""\s(?:id|name)=["']([^"'\n]+)["']|\{#([^\s{}]+)""")
# Dendron embeds a range as `#first,1:#last`, where the number skips lines.
_RANGE_MARK = re.compile(r"(?:,\d+)?(?::#|$)")
# The start of a web page, and Dendron's names for the ends of a note and for the next heading.
_ALWAYS_THERE = ("", "top", "^", "^begin", "^end", "*")

# A note's id, and a link's place among those that the check finds in it.
Position = tuple[int, int]


def page(
    view: View, source: Source, check: LinkCheck.ValueType, start: Position, size: int
) -> tuple[list[UnresolvedLink], Position | None]:
    """Return up to `size` links that a check finds from `start` on, and where the next is."""
    anchors = lru_cache(_TARGETS_KEPT)(partial(_Anchors, view))
    links: list[UnresolvedLink] = []
    first = start[0]
    while ids := view.graph.ids([(source.name, ())], b"", first, _NOTES_AT_ONCE):
        for id in ids:
            document = _document(view, id)
            is_headings = check == LINK_CHECK_HEADINGS
            found = _missing_headings(id, document, anchors) if is_headings else _files(document)
            for at, link in enumerate(found):
                if (id, at) < start:
                    continue
                if len(links) == size:
                    return links, (id, at)
                link.id, link.source, link.path = id_text(id), source.name, document.path
                links.append(link)
        first = ids[-1] + 1
    return links, None


def add_texts(view: View, links: list[UnresolvedLink]) -> None:
    """Set `text` on those of the kernel's unresolved links that are Markdown links."""
    for id, own in groupby(links, lambda link: link.id):
        number = id_number(id) or 0
        text = view.note(number, content=True).content
        if "](" not in text and "]:" not in text:
            continue
        document = _document(view, number)
        unbound: dict[tuple[int, str], list[Relation]] = {}
        for relation in reversed(document.parsed.relations):
            if not relation.target_note.id:
                unbound.setdefault((relation.line, relation.target), []).append(relation)
        for link in own:
            if relations := unbound.get((link.line, link.target)):
                link.text = _text(document, relations.pop())


def _document(view: View, id: int) -> Document:
    note = view.note(id, content=True)
    view.graph.spend(1 + note.size // _BYTES_PER_READ)
    source = view.source(note.source)
    (parsed,) = view.parsed(source, [id])
    return Document(view.rules(source), note.path, note_bytes(note), 0, parsed)


def _cut(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 1]}…"


def _text(document: Document, relation: Relation) -> str:
    is_path = relation.form in _PATH_FORMS
    return _cut(document.text(*document.range(relation.span))) if is_path else ""


class _Anchors:
    """The places in one note that a link can name after `#`."""

    def __init__(self, view: View, id: int) -> None:
        document = _document(view, id)
        self._view = view
        self._parsed: ParsedNote = document.parsed
        self._names = {f"^{block.id}".casefold() for block in self._parsed.blocks}
        # Dendron embeds a frontmatter value as `#>key`.
        self._names |= {f">{entry.key}".casefold() for entry in self._parsed.frontmatter}
        text = _native.readable(document.data)
        self._names |= {(found[1] or found[2]).casefold() for found in _ANCHOR.finditer(text)}

    def has(self, name: str) -> bool:
        """Whether the note has the heading, block or anchor, or both ends of the range."""
        return self._has_one(name) or all(map(self._has_one, _RANGE_MARK.split(name, 2)))

    def _has_one(self, name: str) -> bool:
        block = name[name.rfind("#^") + 1 :]
        if name in _ALWAYS_THERE or block.casefold() in self._names:
            return True
        self._view.graph.spend(len(self._parsed.headings))
        return linked_section(self._parsed.headings, name, 0) is not None


def _missing_headings(
    id: int, document: Document, anchors: Callable[[int], _Anchors]
) -> list[UnresolvedLink]:
    """The note's links whose heading or block is missing, in the order of its text."""
    found: dict[int, UnresolvedLink] = {}
    for relation in document.parsed.relations:
        if not relation.heading or relation.whole_name:
            continue
        if relation.target and not relation.target_note.id:
            continue
        target = id_number(relation.target_note.id) or id
        if not anchors(target).has(relation.heading):
            found[document.position(relation.span.start)] = UnresolvedLink(
                line=relation.line,
                type=relation.type,
                target=relation.target,
                heading=relation.heading,
                text=_text(document, relation),
            )
    for start, link in _fragment_links(document):
        if start not in found and not anchors(id).has(link.heading):
            found[start] = link
    return [found[start] for start in sorted(found)]


def _fragment_links(document: Document) -> Iterator[tuple[int, UnresolvedLink]]:
    """Each `[label](#heading)` with its position. These make no relation."""
    if "](#" not in document.units:
        return
    code, line_of = [document.positions(span) for span in document.layout.code], _lines(document)
    for found in _FRAGMENT_LINK.finditer(document.units, document.body_start):
        if not is_within(code, found.start(1)):
            heading, text = unquote(document.text(*found.span(1))), document.text(*found.span())
            link = UnresolvedLink(line=line_of(found.start()), heading=heading, text=_cut(text))
            yield found.start(), link


def _lines(document: Document) -> Callable[[int], int]:
    """Return a function from a position in the document to its line number."""
    starts = [0, *(end.end() for end in LINE_END.finditer(document.units))]
    return partial(bisect_right, starts)


def _files(document: Document) -> list[UnresolvedLink]:
    """The note's links to attachments, in the order of its text."""
    found: dict[int, UnresolvedLink] = {}
    for relation in document.parsed.relations:
        is_file = relation.attachment and not relation.target_note.id
        if is_file and not _WEB_ADDRESS.match(relation.target):
            found[document.position(relation.target_span.start)] = UnresolvedLink(
                line=relation.line,
                type=relation.type,
                target=relation.target,
                text=_text(document, relation),
            )
    # Images and HTML make no relation. A link that makes one is a note's, or is found above.
    taken = {document.position(each.target_span.start) for each in document.parsed.relations}
    others = [
        link
        for link in file_links.find(document)
        if link.is_attachment and link.start not in taken and not link.path.endswith("/")
    ]
    line_of = _lines(document)
    for link in others:
        found[link.start] = UnresolvedLink(
            line=line_of(link.start),
            target=link.path,
            text=_cut(document.text(link.start, link.end)),
        )
    return [found[start] for start in sorted(found)]
