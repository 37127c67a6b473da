"""From the ref in a request to the note that it names."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from notelith.engine.view import View
from notelith.model import limits
from notelith.model.errors import NotelithError, Reason, invalid
from notelith.model.names import id_number, shown, source_name
from notelith.store.tables import LAST_REVISION, Version
from notelith.store.transaction import had_name
from notelith.v1.graph_service_pb2 import NoteFilter

SCHEME = "memory://"

_OBSERVATIONS = re.compile(r"/(observations(?:-[0-9]+)?/.*)", re.DOTALL)
# A note's own name may hold `#`. Only so many are tried as the start of the heading.
_MAX_SPLITS = 8
_MAX_CANDIDATES = 20


class Found(NamedTuple):
    ids: list[int]
    # What the ref names within the note: `#Heading`, `#^block`, `observations/…`, or nothing.
    part: str = ""
    # The ids are all that a wildcard matches, not rivals for one name.
    wildcard: bool = False


def split_url(view: View, source: str, url: str) -> tuple[str, str]:
    """The source that a URL or bare address is in, and the rest of it."""
    address = url.removeprefix(SCHEME)
    for separator in ("::", "/") if url.startswith(SCHEME) else ("::",):
        first, _, rest = address.partition(separator)
        if rest and 0 < len(first) <= 64 and view.find_source(first):
            return first, rest
    return source, address


def is_wildcard(ref: str) -> bool:
    return "*" in ref and ref.startswith(SCHEME)


def _matching(view: View, source: str, name: str) -> Found:
    if is_wildcard(name):
        source, pattern = split_url(view, source, name)
        wanted = NoteFilter(pattern=pattern).SerializeToString()
        return Found(view.graph.ids([(source, ())], wanted), wildcard=True)
    id = id_number(name)
    if id and view.graph.source_of(id):
        return Found([id])
    return Found(view.graph.look_up(source, name))


def _readings(ref: str) -> list[tuple[str, str]]:
    """Each way to read a ref as a note's name and a part of it, the longest name first."""
    readings = [(ref, "")]
    if ref.startswith(SCHEME) and (found := _OBSERVATIONS.search(ref)):
        # A folder may be called `observations`, so the whole is still tried as a note's name.
        readings.append((ref[: found.start()], found[1]))
    if "#" in ref:
        ends = [found.start() for found in re.finditer("#", ref)][:_MAX_SPLITS]
        readings += [(ref[:end], ref[end:]) for end in reversed(ends)]
    return readings


def search(view: View, source: str, ref: str) -> Found:
    """The notes that a ref fits best, which may be none."""
    if not ref:
        raise invalid("ref", "is empty: give a note's id, path, title, permalink or URL")
    limits.check("ref_bytes", len(ref), "the ref's length")
    spellings = [ref, unquote(ref)] if ref.startswith(SCHEME) and "%" in ref else [ref]
    for spelling in spellings:
        readings = _readings(spelling)
        for name, part in readings:
            found = _matching(view, source, name)
            if found.ids:
                if not part and len(readings) > 1 and readings[1][1].startswith("observations"):
                    # The kernel reads an observation's URL as its note's, as a link needs it to.
                    of_observation = _matching(view, source, readings[1][0])
                    part = readings[1][1] if of_observation.ids == found.ids else ""
                return found._replace(part=part) if part else found
    return Found([], wildcard=is_wildcard(ref))


def not_found(source: str, ref: str) -> NotelithError:
    message = f"no note {shown(ref)} in the source {source}"
    return NotelithError(Reason.NOTE_NOT_FOUND, message, ref=ref[:1000])


def did_not_exist(ref: str, revision: int) -> NotelithError:
    message = f"the note {shown(ref)} did not exist at revision {revision}"
    return NotelithError(Reason.NOTE_NOT_FOUND, message, ref=ref[:1000])


def _ambiguous(ref: str, paths: list[str], count: int) -> NotelithError:
    more = f" and {count - len(paths):,} more" if count > len(paths) else ""
    message = f"{shown(ref)} fits {count:,} notes: {', '.join(paths)}{more}"
    return NotelithError(Reason.AMBIGUOUS_REF, message, ref=ref[:1000], candidates="\n".join(paths))


def _only(view: View, source: str, ref: str, found: Found) -> int:
    if not found.ids:
        raise not_found(source, ref)
    if len(found.ids) > 1:
        paths = [view.note(id).path for id in found.ids[:_MAX_CANDIDATES]]
        raise _ambiguous(ref, paths, len(found.ids))
    return found.ids[0]


def find_part(view: View, source: str, ref: str) -> tuple[int, str]:
    """The one note that a ref names, and the part of it."""
    found = search(view, source, ref)
    return _only(view, source, ref, found), found.part


def find_all(view: View, source: str, ref: str) -> list[int]:
    """The one note that a ref names, or every note that its wildcard matches."""
    found = search(view, source, ref)
    return found.ids if found.wildcard else [_only(view, source, ref, found)]


def check_whole(ref: str, part: str) -> None:
    """For a write that would hit the whole note, where naming a part must be a mistake."""
    if part:
        raise invalid("ref", f"{shown(ref)} names a part of a note, and this needs the whole note")


def find_whole(view: View, source: str, ref: str) -> int:
    id, part = find_part(view, source, ref)
    check_whole(ref, part)
    return id


def find_past(view: View, source: str, ref: str, as_of: int | None = None) -> tuple[int, str]:
    """Like `find_part`, but a deleted or moved note is found by its id or former name too.

    As of a revision, the note that had the name then comes before the one that has it now.
    `source` is the request's field, and may name a source that has been deleted.
    """
    source = source_name(source)
    found = search(view, source, ref)
    if found.ids and as_of is None:
        return _only(view, source, ref, found), found.part
    at = LAST_REVISION if as_of is None else as_of
    for name, part in _readings(ref):
        if (id := id_number(name)) and view.snapshot.version(id):
            return id, part
        if named := _formerly(view, *split_url(view, source, name), at, found.ids):
            paths = sorted({version.path for version in named})
            if len(paths) > 1:
                raise _ambiguous(ref, paths[:_MAX_CANDIDATES], len(paths))
            return max(named, key=lambda version: version.revision).id, part
        if found.ids and part == found.part:
            break
    view.source(source)
    return _only(view, source, ref, found), found.part


def _formerly(view: View, source: str, name: str, at: int, present: list[int]) -> list[Version]:
    """The versions as of `at` that had the name. Of the past, only notes that existed then."""
    former = view.snapshot.formerly_named(source, name)
    view.graph.spend(8 * len(former))
    versions = (view.snapshot.version(id, at) for id in {*former, *present} if former)
    named = [v for v in versions if v and v.source == source and had_name(v, name)]
    named = [v for v in named if v.deleted == (at == LAST_REVISION)]
    return [v for v in named if name in (v.path, v.path.rpartition(".")[0])] or named
