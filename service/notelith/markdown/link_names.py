"""What a link should call its note after a move, in the style in which it was written."""

import posixpath
import re
import unicodedata
from typing import NamedTuple

from notelith import _native
from notelith.v1.note_pb2 import Dialect

_URL = "memory://"
_EXPLICIT = ("./", "../")
_INDEX_STEMS = ("index", "_index", "readme")


class Identity(NamedTuple):
    """The names of a note."""

    path: str
    title: str
    permalink: str
    aliases: tuple[str, ...]
    # What Logseq or Notion calls the page for its file's name.
    file_names: tuple[str, ...] = ()
    # The name that its text gives the page: Logseq's `title::`, or else its top heading.
    page_name: str = ""


class Shift(NamedTuple):
    """A linked note, and the folder of the note that links to it, before and after a move."""

    source: str
    old: Identity
    new: Identity
    old_folder: str
    new_folder: str
    dialect: int = Dialect.DIALECT_PLAIN


def bare(path: str) -> str:
    """The path without its extension, if it is a note's path."""
    return path.rpartition(".")[0] if _native.is_note_path(path) else path


def stem(path: str) -> str:
    """The file name without its folder or note extension."""
    return posixpath.basename(bare(path))


def indexed_folder(path: str) -> str:
    """The folder whose index the note is, or else nothing."""
    return posixpath.dirname(path) if stem(path).lower() in _INDEX_STEMS else ""


def is_relative(name: str) -> bool:
    """Whether the name starts with `./` or `../`."""
    return name.startswith(_EXPLICIT)


def joined(folder: str, name: str) -> str:
    """Join a name to a folder and normalise the result."""
    return posixpath.normpath(posixpath.join(folder, name))


def relative(path: str, folder: str, *, dotted: bool) -> str:
    """The relative path from a folder. `dotted` adds `./` unless it starts with `../`."""
    names, folders = path.split("/"), folder.split("/") if folder else []
    shared = len(posixpath.commonprefix([names[:-1], folders]))
    way = "/".join([".."] * (len(folders) - shared) + names[shared:])
    return f"./{way}" if dotted and not way.startswith("../") else way


def _nfc(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _fold(name: str) -> str:
    return _nfc(name).casefold()


def names_to_try(name: str, shift: Shift, *, is_path: bool) -> list[str]:
    """List a link's possible new names: the best, then longer ones in case it binds wrongly.

    The name as written is first if it still names the note. `is_path` is for a Markdown link.
    """
    if name.startswith(_URL):
        return _names(name, shift)
    if shift.dialect == Dialect.DIALECT_OBSIDIAN:
        shift = _by_file_alone(shift)
    if is_path or name.startswith(("/", *_EXPLICIT)):
        names = [*_folder_paths(name, shift, is_path), *_paths(name, shift, is_path)]
    else:
        names = [*_page_names(name, shift), *_folder_names(name, shift), *_names(name, shift)]
    return list(dict.fromkeys(filter(None, names)))


def defined_path(path: str, shift: Shift) -> str:
    """The path that a wikilink's definition needs after a move."""
    if (shift.old.path, shift.old_folder) == (shift.new.path, shift.new_folder):
        return path
    new = shift.new.path if _native.is_note_path(path) else bare(shift.new.path)
    if path.startswith("/"):
        return f"/{new}"
    if joined(shift.new_folder, path) == new:
        return path
    return relative(new, shift.new_folder, dotted=path.startswith("./"))


def _by_file_alone(shift: Shift) -> Shift:
    """Leave a note only the names that Obsidian follows. An old title gives way to the file's."""
    old, new = (note._replace(permalink="", aliases=()) for note in (shift.old, shift.new))
    if new.title != old.title:
        new = new._replace(title=stem(new.path))
    return shift._replace(old=old, new=new)


def _page_names(name: str, shift: Shift) -> list[str]:
    """The name that Logseq or Notion would now use for the page, if it is a page's name."""
    old, new = shift.old, shift.new
    is_logseq = shift.dialect == Dialect.DIALECT_LOGSEQ
    if not (is_logseq or shift.dialect == Dialect.DIALECT_NOTION):
        return []
    wanted, file_names = _fold(name), [*map(_fold, old.file_names)]
    if wanted == _fold(old.page_name):
        return [name if new.page_name == old.page_name else new.page_name]
    if wanted in map(_fold, old.aliases):
        return [name]
    if wanted not in file_names and not (is_logseq and wanted == _fold(stem(old.path))):
        return []
    if is_logseq and new.page_name != old.page_name:
        return [new.page_name]
    if stem(old.path) == stem(new.path):
        return [name]
    # A journal has a name in each date format, and a link keeps its format.
    is_alike = wanted in file_names and len(new.file_names) == len(file_names)
    return [(*new.file_names, stem(new.path))[file_names.index(wanted) if is_alike else 0]]


def _folder_names(name: str, shift: Shift) -> list[str]:
    """The new name of a wikilink that reaches an index by its folder's name."""
    old, new, own = indexed_folder(shift.old.path), indexed_folder(shift.new.path), name.rstrip("/")
    if not (old and f"/{_fold(old)}".endswith(f"/{_fold(own)}")):
        return []
    if old == new or _fold(name) == _fold(shift.new.title):
        return [name]
    if shift.dialect == Dialect.DIALECT_OBSIDIAN or not new:
        return []
    tail = "/".join(new.split("/")[-own.count("/") - 1 :])
    return [folder + name[len(own) :] for folder in (tail, new)]


def _folder_paths(name: str, shift: Shift, is_path: bool) -> list[str]:
    """The new path of a link that reaches an index by its folder's path."""
    old, new = indexed_folder(shift.old.path), indexed_folder(shift.new.path)
    slash, is_rooted = "/" * name.endswith("/"), name.startswith("/")
    before, after = ("", "") if is_rooted else (shift.old_folder, shift.new_folder)
    if not (old and new and _fold(joined(before, name.lstrip("/"))) == _fold(old)):
        return []
    if _fold(joined(after, name.lstrip("/"))) == _fold(new):
        return [name]
    if shift.dialect == Dialect.DIALECT_OBSIDIAN:
        return []
    way = relative(f"{new}/", after, dotted=name.startswith("./") or not is_path).rstrip("/")
    return [(f"/{new}" if is_rooted else way or ".") + slash]


def _names(name: str, shift: Shift) -> list[str]:
    is_url = name.startswith(_URL)
    prefix, own, suffix = _split(name, shift)
    path = shift.new.path if _native.is_note_path(own) else bare(shift.new.path)
    # A URL holds a permalink by nature, and that stays.
    best = own if is_url and own == shift.old.permalink else _renamed(own, shift)
    names = [best, posixpath.basename(path)] if "/" not in own else [best]
    names += [path, shift.new.path, shift.new.permalink]
    if shift.old == shift.new:
        names = [own, path, shift.new.path]
    return list(dict.fromkeys(prefix + name + suffix for name in names if name))


def _split(name: str, shift: Shift) -> tuple[str, str, str]:
    """Split a link name into its scheme and source, the note's name, and any observation suffix."""
    old = shift.old
    known = {_fold(n) for n in (old.path, bare(old.path), old.title, old.permalink, *old.aliases)}
    scheme = _URL if name.startswith(_URL) else ""
    rest, suffix = name.removeprefix(scheme), ""
    source = re.match(rf"{re.escape(shift.source)}(?: *:: *|/|:(?! ))", rest)
    prefix = source[0] if source and _fold(rest) not in known else ""
    rest = rest.removeprefix(prefix)
    if scheme and _fold(rest) not in known and (at := rest.rfind("/observations")) > 0:
        rest, suffix = rest[:at], rest[at:]
    return scheme + prefix, rest, suffix


def _renamed(name: str, shift: Shift) -> str:
    old, new = shift.old, shift.new
    if _nfc(name) in map(_nfc, old.aliases):
        return name
    depth = name.count("/") + 1
    with_extension = _native.is_note_path(name)
    was, now = (note.path if with_extension else bare(note.path) for note in (old, new))
    is_whole = depth > 1 and depth == was.count("/") + 1
    was = "/".join(was.split("/")[-depth:])
    now = now if is_whole else "/".join(now.split("/")[-depth:])
    pairs = [(was, now), (old.title, new.title)]
    for form in (_nfc, _fold):
        if fitting := [(was, now) for was, now in pairs if form(was) == form(name)]:
            return next((now for was, now in fitting if form(was) != form(now)), name)
        if form(name) == form(old.permalink):
            break
    return name


def _paths(name: str, shift: Shift, is_path: bool) -> list[str]:
    old, new = shift.old.path, shift.new.path
    path = new if _native.is_note_path(name) else bare(new)

    def leads(folder: str, target: str) -> bool:
        return _fold(joined(folder, name.lstrip("/"))) in (_fold(target), _fold(bare(target)))

    dotted = name.startswith("./") or not is_path
    from_here = relative(path, shift.new_folder, dotted=dotted)
    if name.startswith("/"):
        best = name if leads("", new) else f"/{path}"
    elif leads(shift.old_folder, old):
        best = name if leads(shift.new_folder, new) else from_here
    elif leads("", old):
        best = name if leads("", new) else path
    else:
        best = _renamed(name, shift)
    return [best, from_here, f"/{new}"]
