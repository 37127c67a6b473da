"""The links of a note that give a file's path, and their new paths after a move.

The store holds no attachments, so these links are followed by their spelling alone.
"""

import html
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from notelith import _native
from notelith.markdown import link_names
from notelith.markdown.document import Document, Splice, is_within
from notelith.markdown.link_text import PATH_FORMS, Renamer
from notelith.v1.note_pb2 import Dialect
from notelith.v1.parsed_note_pb2 import LinkForm

_ATTRIBUTE = r"""([^\s"'<>/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"'<>]++)))?"""
_ATTRIBUTES = re.compile(_ATTRIBUTE, re.ASCII)
_TAG = re.compile(
    rf"<!--.*?(?:-->|\Z)|<[a-zA-Z][a-zA-Z0-9-]*+(?P<attributes>(?:\s*+{_ATTRIBUTE})*+)",
    re.ASCII | re.DOTALL,
)
_URL_ATTRIBUTES = ("src", "href", "poster", "data")
_HTML_PATH = re.compile(r"\s*+([^?#]*+)", re.ASCII)
_SRCSET_PATH = re.compile(r"[\s,]*+([^\s?#,]*+)(?:\S*,(?!\S)|\S*+[^,]*+)", re.ASCII)
# Logseq writes spaces in a path, where CommonMark sees no link.
_SPACED_PATH = re.compile(r"\]\((\.\.?/[^ ()\[\r\n]*+ [^()\[\r\n\"']*+)\)")
_OUTLINE_PATH = re.compile(r"\]\((\.\.?/[^()\[\r\n\"']*+)\)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
# A URL, a path in a home folder, or a template's placeholder.
_NOT_A_PATH = re.compile(r"^(?:[a-zA-Z][a-zA-Z0-9+.-]*:|//|www\.|~/)|\{[{%]|<%|\$\{|^\[\[")
_EXTENSION = re.compile(r"\.(?![0-9]+$|(?:com|org|net)$)[a-zA-Z0-9]{1,10}$")
_WIKILINKS = (LinkForm.LINK_FORM_WIKILINK, LinkForm.LINK_FORM_EMBED, LinkForm.LINK_FORM_FRONTMATTER)


class FileLink(NamedTuple):
    """A link that gives a file's path, with that path's position in `Document.units`."""

    # A link in HTML has the Markdown form, as both hold URLs.
    form: LinkForm.ValueType
    # With its escapes decoded.
    path: str
    start: int
    end: int
    # False for a link that may mean a note, written or not.
    is_attachment: bool


class Relocation(NamedTuple):
    """What one move does to the paths of a source."""

    # The new path of each note that moves, by its old one.
    notes: Mapping[str, str]
    # The old and new name of a folder that moves whole. Each ends in `/`, or is empty.
    folder: tuple[str, str] | None
    # Whether that folder's attachments move with it.
    takes_attachments: bool
    # Whether a note is at a path, and whether any is under a folder, before the move.
    has_note: Callable[[str], bool]
    has_folder: Callable[[str], bool]
    # Whether a URL without `./` or `../` finds its file by name, as in Obsidian.
    urls_are_names: bool = False

    def after(self, path: str, *, is_attachment: bool) -> str:
        """The path that a file has after the move."""
        if path in self.notes:
            return self.notes[path]
        if self.folder and (self.takes_attachments or not is_attachment):
            old, new = self.folder
            depth, names = old.count("/"), path.split("/")
            if _nfc("/".join(names[:depth]) + "/") == _nfc(old):
                return posixpath.normpath(new + "/".join(names[depth:]))
        return path


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def mentions(folder: str) -> Callable[[str], bool]:
    """Return a quick text filter that passes every outside note which links into the folder."""
    name = _nfc(folder.rstrip("/").rpartition("/")[2])
    # No writer escapes ASCII letters and digits.
    word = max(re.findall("[a-zA-Z0-9]*", name), key=len).lower()
    wanted = name.casefold()

    def test(text: str) -> bool:
        return word in text.lower() and any(
            wanted in _nfc(spelling).casefold() for spelling in (text, _decoded(text))
        )

    return test


def _decoded(url: str) -> str:
    return unquote(_ESCAPE.sub(lambda found: found[1] or html.unescape(found[0]), url))


def find(document: Document) -> Iterator[FileLink]:
    """Yield every link that gives a path, except those that resolve to a note."""
    relations = document.parsed.relations
    bound = [r for r in relations if r.target_note.id]
    taken = {document.position(r.target_span.start) for r in bound}
    taken |= {document.position(r.defined_span.start) for r in bound if r.defined_path}
    for is_embed, start, end in _urls(document):
        path = _decoded(document.text(start, end))
        if path and start not in taken and not _NOT_A_PATH.search(path):
            taken.add(start)
            is_file = is_embed or _is_folder(path) or bool(_EXTENSION.search(path))
            is_file = is_file and not _native.is_note_path(path)
            yield FileLink(LinkForm.LINK_FORM_MARKDOWN, path, start, end, is_file)
    for r in relations:
        start, end = document.range(r.target_span)
        # A wikilink without a folder finds its file by name, wherever that is.
        if r.form in _WIKILINKS and "/" in r.target and start not in taken:
            taken.add(start)
            is_file = bool(_EXTENSION.search(r.target)) and not _native.is_note_path(r.target)
            yield FileLink(r.form, r.target, start, end, is_file)


def _is_folder(path: str) -> bool:
    return path.rpartition("/")[2] in ("", ".", "..")


def _urls(document: Document) -> Iterator[tuple[bool, int, int]]:
    """Whether each URL is embedded, and where its path is."""
    units, layout = document.units, document.layout
    # These include paths in properties, and those that CommonMark cuts short.
    for r in document.parsed.relations:
        if r.form in PATH_FORMS:
            yield False, *document.range(r.target_span)
    for is_image, span in layout.destinations:
        yield is_image, *document.positions(span)
    for span in layout.html:
        for tag in _TAG.finditer(units, *document.positions(span)):
            if tag["attributes"]:
                yield from _attribute_urls(units, *tag.span("attributes"))
    code = [document.positions(span) for span in layout.code]
    paths = _SPACED_PATH
    if document.dialect == Dialect.DIALECT_LOGSEQ:
        # What CommonMark takes for indented code is blocks there.
        paths, code = _OUTLINE_PATH, [(start, end) for start, end in code if units[start] in "`~"]
    for found in paths.finditer(units, document.body_start):
        if not is_within(code, found.start()):
            yield False, *found.span(1)


def _attribute_urls(units: str, start: int, end: int) -> Iterator[tuple[bool, int, int]]:
    for attribute in _ATTRIBUTES.finditer(units, start, end):
        name, value = attribute[1].lower(), attribute.lastindex or 1
        if value == 1:
            continue
        if name == "srcset":
            for found in _SRCSET_PATH.finditer(units, *attribute.span(value)):
                yield True, *found.span(1)
        elif name in _URL_ATTRIBUTES and (url := _HTML_PATH.match(units, *attribute.span(value))):
            yield name == "src", *url.span(1)


def new_path(link: FileLink, old_folder: str, new_folder: str, relocation: Relocation) -> str:
    """The path that a link needs to reach the same file once its note is in `new_folder`."""
    path, is_url = link.path, link.form == LinkForm.LINK_FORM_MARKDOWN
    is_explicit = link_names.is_relative(f"{path}/")
    slash = "/" * _is_folder(path)

    def after(target: str) -> str:
        return relocation.after(target, is_attachment=link.is_attachment)

    if relocation.urls_are_names and not is_explicit:
        # It is found wherever its note goes, unless a folder that it names from there moves away.
        beside = link_names.joined(old_folder, path)
        is_url = is_url and old_folder == new_folder and after(beside) != beside
    if path.startswith("/") or not (is_explicit or is_url):
        target = posixpath.normpath(path.lstrip("/"))
        may_move = link.is_attachment or target in relocation.notes
        if not may_move or after(target) == target:
            return path
        return "/" * path.startswith("/") + after(target) + slash

    target = link_names.joined(old_folder, path)
    if not (is_explicit or link.is_attachment):
        # It may be a name, unless a note is at that path.
        if not relocation.has_note(target):
            return path
    elif not is_explicit and _is_from_root(path, old_folder, relocation):
        target = posixpath.normpath(path)
        if after(target) == target and _shares_top_folder(path, new_folder):
            return path
    if old_folder == new_folder and after(target) == target:
        return path
    target = after(target)
    if target == link_names.joined(new_folder, path):
        way = path
    else:
        way = link_names.relative(target, new_folder, dotted=is_explicit)
        way = way.removesuffix("/.") + slash
    # Without the `./`, the next move would read it from the root.
    return f"./{way}" if _shares_top_folder(way, new_folder) else way


def _shares_top_folder(path: str, folder: str) -> bool:
    return bool(folder) and _nfc(path).startswith(_nfc(folder).partition("/")[0] + "/")


def _is_from_root(path: str, folder: str, relocation: Relocation) -> bool:
    """Whether a URL such as `trip/map.png` starts at the source's root, as Obsidian's may.

    That is assumed if it starts with its note's top folder or with the folder that moves, and no
    folder of notes with that name is beside the note.
    """
    enters_moved = bool(relocation.folder and _nfc(path).startswith(_nfc(relocation.folder[0])))
    if not (folder and (enters_moved or _shares_top_folder(path, folder))):
        return False
    return not relocation.has_folder(f"{folder}/{path.partition('/')[0]}")


def respelt(renamer: Renamer, link: FileLink, path: str) -> Splice | None:
    """A splice that gives the link a new path, or None if the link's syntax cannot hold it.

    Trailing path segments that do not change keep their bytes.
    """
    written = renamer.document.units[link.start : link.end].split("/")
    old, new = link.path.split("/"), path.split("/")
    kept = 0
    if len(written) == len(old):
        kept = len(posixpath.commonprefix([old[::-1], new[::-1]]))
    head = "/".join(new[: len(new) - kept] + [""] * bool(kept))
    if "#" in head and link.form != LinkForm.LINK_FORM_MARKDOWN:
        return None
    end = link.end - len("/".join(written[len(written) - kept :]))
    return renamer.splice(link.form, link.start, end, head)
