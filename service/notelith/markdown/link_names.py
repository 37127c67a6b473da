"""What a link should call its note after a move, in the style in which it was written."""

import posixpath
import re
import unicodedata
from typing import NamedTuple

from notelith import _native

_URL = "memory://"
_EXPLICIT = ("./", "../")


class Identity(NamedTuple):
    """The names of a note."""

    path: str
    title: str
    permalink: str
    aliases: tuple[str, ...]


class Shift(NamedTuple):
    """A linked note, and the folder of the note that links to it, before and after a move."""

    source: str
    old: Identity
    new: Identity
    old_folder: str
    new_folder: str


def bare(path: str) -> str:
    """The path without its extension, if it is a note's path."""
    return path.rpartition(".")[0] if _native.is_note_path(path) else path


def stem(path: str) -> str:
    """The file name without its folder or note extension."""
    return posixpath.basename(bare(path))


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
    is_url = name.startswith(_URL)
    if not is_url and (is_path or name.startswith(("/", *_EXPLICIT))):
        return list(dict.fromkeys(_paths(name, shift, is_path)))
    prefix, own, suffix = _split(name, shift)
    path = shift.new.path if _native.is_note_path(own) else bare(shift.new.path)
    # A URL holds a permalink by nature, and that stays.
    best = own if is_url and own == shift.old.permalink else _renamed(own, shift)
    names = [best, posixpath.basename(path)] if "/" not in own else [best]
    names += [path, shift.new.path, shift.new.permalink]
    if shift.old == shift.new:
        names = [own, path, shift.new.path]
    return list(dict.fromkeys(prefix + name + suffix for name in names))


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
