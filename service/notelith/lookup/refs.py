"""Resolving a ref (id, path, title, permalink, alias or URL) to the note that it names.

It also marks the links whose targets are in a source that only another cluster node holds.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_number, shown, source_name
from notelith.engine.view import View, rules_under
from notelith.schema.bundled import base_pack
from notelith.store.snapshot import name_hash
from notelith.store.tables import LAST_REVISION, Source, Version
from notelith.store.transaction import names_of
from notelith.v1.graph_service_pb2 import NoteFilter, TraverseResponse
from notelith.v1.note_pb2 import UnresolvedLink
from notelith.v1.note_service_pb2 import GetNoteResponse
from notelith.v1.parsed_note_pb2 import ParsedNote

SCHEME = "memory://"

_OBSERVATIONS = re.compile(r"/(observations(?:-[0-9]+)?/.*)", re.DOTALL)
# A note's own name may hold `#`. Only so many are tried as the start of the heading.
_MAX_SPLITS = 8
_MAX_CANDIDATES = 20
# Parsing this many bytes costs about as much as reading one record.
_BYTES_PER_READ = 64

# The forms in which the kernel reads a source before a name.
_SOURCE = re.compile(r"memory://([^/: ]+)(?:/|::).|([^/: ]+)(?: *::.|:[^ :])")


class Found(NamedTuple):
    """The notes that a ref matches."""

    ids: list[int]
    # What the ref names within the note: `#Heading`, `#^block`, `observations/…`, or nothing.
    part: str = ""
    # True if the ids are a wildcard's matches, rather than candidates for one name.
    wildcard: bool = False


def split_url(view: View, source: str, url: str) -> tuple[str, str]:
    """The source that a URL or bare address is in, and the rest of it."""
    address = url.removeprefix(SCHEME)
    for separator in ("::", "/") if url.startswith(SCHEME) else ("::",):
        first, _, rest = address.partition(separator)
        if rest and 0 < len(first) <= 64 and view.find_source(first):
            return first, rest
    return source, address


def is_address(ref: str) -> bool:
    """Return whether a ref is an id or a `memory://` URL, rather than a name."""
    return ref.startswith(SCHEME) or id_number(ref) is not None


def is_wildcard(ref: str) -> bool:
    """Return whether a ref is a `memory://` URL that contains `*`."""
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
    if elsewhere := source_in(view, ref):
        view.check_reach(elsewhere)
    return Found([], wildcard=is_wildcard(ref))


def not_found(source: str, ref: str) -> NotelithError:
    """Build the `NOTE_NOT_FOUND` error for a ref that matches nothing."""
    message = f"no note {shown(ref)} in the source {source}"
    return NotelithError(Reason.NOTE_NOT_FOUND, message, ref=ref[:1000])


def did_not_exist(ref: str, revision: int) -> NotelithError:
    """Build the `NOTE_NOT_FOUND` error for a note that was absent at a past revision."""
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
    """Return the id and part that a ref names. Raises `NOTE_NOT_FOUND` or `AMBIGUOUS_REF`."""
    found = search(view, source, ref)
    return _only(view, source, ref, found), found.part


def find_all(view: View, source: str, ref: str) -> list[int]:
    """The one note that a ref names, or every note that its wildcard matches."""
    found = search(view, source, ref)
    return found.ids if found.wildcard else [_only(view, source, ref, found)]


def wildcard_scope(view: View, source: str, ref: str) -> tuple[str, bytes] | None:
    """The source and the serialised `NoteFilter` of a wildcard that matches whole notes."""
    if is_wildcard(ref):
        limits.check("ref_bytes", len(ref), "the ref's length")
        for spelling in (ref, unquote(ref)):
            named, pattern = split_url(view, source, spelling)
            wanted = NoteFilter(pattern=pattern).SerializeToString()
            if view.graph.ids([(named, ())], wanted, limit=1):
                return named, wanted
    return None


def check_whole(ref: str, part: str) -> None:
    """Reject a ref that names a part of a note, for a write that affects the whole note."""
    if part:
        raise invalid("ref", f"{shown(ref)} names a part of a note, and this needs the whole note")


def find_whole(view: View, source: str, ref: str) -> int:
    """Return the id of the one note that a ref names, rejecting a ref to a part of it."""
    id, part = find_part(view, source, ref)
    check_whole(ref, part)
    if "/" in ref or _native.is_note_path(ref):
        _check_not_gone(view, source, ref, id)
    return id


def _check_not_gone(view: View, source: str, path: str, found: int) -> None:
    """Refuse the path of a note that has gone, where it now fits another note loosely.

    Otherwise deleting `orders/7.md` twice would also delete `archive/orders/7.md`.
    """

    def has_path(version: Version) -> bool:
        return version.source == source and path in (version.path, version.path.rpartition(".")[0])

    former = view.snapshot.formerly_named(source, path)
    now = view.snapshot.version(found) if former else None
    if now is None or has_path(now):
        return
    holders = [id for id in former if any(map(has_path, view.snapshot.versions(id)))]
    if holders and found not in holders:
        message = f"the note {shown(path)} was deleted or moved: if {now.path} is meant, name that"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=path[:1000])


def find_past(
    view: View, source: str, ref: str, as_of: int | None = None, *, moved: bool = False
) -> tuple[int, str]:
    """Like `find_part`, but a deleted note is found by its id or its last names too.

    As of a revision, the note that had the name then comes before the one that has it now.
    With `moved`, which is not for writes, a name that a note left by moving still finds it.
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
        address = split_url(view, source, name)
        named = _formerly(view, *address, at, found.ids)
        if named := named or (_moved_from(view, *address) if moved else []):
            paths = sorted({version.path for version in named})
            if len(paths) > 1:
                raise _ambiguous(ref, paths[:_MAX_CANDIDATES], len(paths))
            return max(named, key=lambda version: version.revision).id, part
        if found.ids and part == found.part:
            break
    view.source(source)
    return _only(view, source, ref, found), found.part


def _formerly(view: View, source: str, name: str, at: int, present: list[int]) -> list[Version]:
    """Find the versions as of `at` that had the name: deleted ones only if `at` is the present."""
    former = view.snapshot.formerly_named(source, name)
    view.graph.spend(8 * len(former))
    versions = (view.snapshot.version(id, at) for id in {*former, *present} if former)
    ended = at == LAST_REVISION
    return _named(view, [v for v in versions if v and v.deleted == ended], source, name)


def _moved_from(view: View, source: str, name: str) -> list[Version]:
    """The versions that had the name until a move ended them."""
    left = []
    for id in view.snapshot.formerly_named(source, name):
        for later, earlier in pairwise(view.snapshot.versions(id)):
            view.graph.spend(8)
            if later.previous_path and not later.deleted:
                left.append(earlier)
    return _named(view, left, source, name)


def _named(view: View, versions: list[Version], source: str, name: str) -> list[Version]:
    """Keep the versions that best match a name: by path, title or stem, or permalink or alias."""

    def fits(names: Iterable[str]) -> bool:
        return name_hash("", name) in {name_hash("", own) for own in names}

    versions = [v for v in versions if v.source == source]
    return (
        [v for v in versions if name in (v.path, v.path.rpartition(".")[0])]
        or [v for v in versions if fits(names_of(v))]
        or [v for v in versions if fits(_written_names(view, v))]
    )


def _written_names(view: View, version: Version) -> list[str]:
    view.graph.spend(version.size // _BYTES_PER_READ)
    # The source may be gone, and neither its pack nor its options bear on these names.
    rules = rules_under(base_pack(), Source(version.source, ""))
    parsed = ParsedNote.FromString(
        rules.parse(version.path, view.snapshot.text(version), version.written)
    )
    return [parsed.permalink, *parsed.aliases]


def source_in(view: View, name: str) -> str:
    """Return the source that prefixes a name if only another node holds it, else ""."""
    if view.store.held_sources and (found := _SOURCE.match(name)):
        source = found[1] or found[2]
        if len(source) <= 64 and not view.holds(source) and view.find_source(source):
            return source
    return ""


def marked(view: View, links: list[UnresolvedLink]) -> list[UnresolvedLink]:
    """Set `remote_source` on the links that point into another node's source, and return all."""
    for link in links if view.store.held_sources else ():
        link.remote_source = source_in(view, link.target)
    return links


def marked_walk(view: View, serialised: bytes) -> bytes:
    """Set `remote_source` on the unresolved links of a serialised `TraverseResponse`."""
    if not view.store.held_sources:
        return serialised
    reply = TraverseResponse.FromString(serialised)
    marked(view, [*reply.unresolved])
    return reply.SerializeToString()


def marked_note(view: View, serialised: bytes) -> bytes:
    """Set `remote_source` on the unresolved relations of a serialised `GetNoteResponse`."""
    if not view.store.held_sources:
        return serialised
    reply = GetNoteResponse.FromString(serialised)
    for relation in reply.parsed.relations:
        if not relation.HasField("target_note"):
            relation.remote_source = source_in(view, relation.target)
    return reply.SerializeToString()
