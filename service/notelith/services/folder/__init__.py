"""The RPCs of `FolderService`: the store's record of each source's folder."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_number, id_text, shown, source_name
from notelith.engine.change import Change
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.store.tables import Folder, ReplacedVersion, Version
from notelith.v1 import folder_service_pb2 as api

# Finished moves are kept for undo, and for copies of the folder that have yet to follow them.
_KEPT_MOVES = 100
_LONGEST_TEXT = 8_192
_MOST_HELD = 20
_LISTED_IDS = 10_000


def list_folders(view: View, request: api.ListFoldersRequest) -> api.ListFoldersResponse:
    """List a page of the folders that sources are bound to, with their sync state."""
    pager, folders = Pager(view, request), view.snapshot.folders()
    if request.source:
        view.check_reach(source_name(request.source))
    names = (
        name
        for name in folders
        if request.source in ("", name) and name.encode() >= pager.start and view.holds(name)
    )
    page = list(islice(names, pager.size + 1))
    following = page.pop().encode() if len(page) > pager.size else None
    return api.ListFoldersResponse(
        folders=[describe(view, name, folders[name], not request.omit_count) for name in page],
        next_page_token=pager.token(following),
        revision=view.revision,
    )


def describe(view: View, source: str, folder: Folder, count: bool = True) -> api.Folder:
    """Convert a folder record to its message. `count` adds the notes not yet written to files."""
    unwritten: tuple[int, ...] = ()
    if count:
        folder = _caught_up(view, source, folder, ())
        unwritten = folder.changed + folder.new
    return api.Folder(
        source=source,
        id=folder.id,
        path=folder.path,
        machine=folder.machine,
        unwritten_count=len(unwritten),
        unwritten_ids=map(id_text, unwritten[:_LISTED_IDS]),
        held=folder.held,
        held_deletions=folder.held_deletions,
        deletes_allowed=folder.deletes_allowed,
        moves=[
            api.FolderMove(
                revision=m.revision, folder=m.old, new_folder=m.new, done=m.done, undoes=m.undoes
            )
            for m in folder.moves
        ],
        replaced=[
            api.ReplacedVersion(id=id_text(each.id), checksum=each.checksum)
            for each in folder.replaced
        ],
    )


def update_folder(change: Change, request: api.UpdateFolderRequest) -> api.UpdateFolderResponse:
    """Bind a source to a folder, record a sync's result, or allow its held deletions."""
    source, now = source_name(request.source), change.snapshot.state.revision
    change.check_reach(source)
    old = change.snapshot.folder(source)
    if request.allow_deletes:
        if old is None or old.id != request.id:
            raise _not_its_folder(source, old)
        change.set_folder(source, replace(old, deletes_allowed=bool(old.held_deletions)))
        return api.UpdateFolderResponse()
    for field in ("id", "path", "machine"):
        if not 0 < len(getattr(request, field)) <= _LONGEST_TEXT:
            raise invalid(field, f"must have from 1 to {_LONGEST_TEXT:,} characters")
    # The second is a repeat of a call whose answer was lost.
    if (old.id if old else "") not in (request.previous_id, request.id):
        raise _not_its_folder(source, old)
    if old is None or old.id != request.id:
        old = Folder(request.id, request.path, request.machine, now)
    added = (ReplacedVersion(_id(each.id), each.checksum, now) for each in request.replaced)
    folder = replace(
        old,
        path=request.path,
        machine=request.machine,
        held=tuple(why[:_LONGEST_TEXT] for why in request.held[:_MOST_HELD]),
        held_deletions=request.held_deletions,
        deletes_allowed=False,
        replaced=tuple(each for each in (*old.replaced, *added) if _is_at_risk(change, each)),
    )
    if request.HasField("comparison"):
        folder = _compared(change, source, folder, request.comparison)
    change.set_folder(source, folder)
    return api.UpdateFolderResponse()


def _not_its_folder(source: str, folder: Folder | None) -> NotelithError:
    has = f"belongs to {folder.path}" if folder else "has no folder"
    return NotelithError(Reason.FOLDER_REFUSED, f"the source {source} now {has}", source=source)


def _id(text: str) -> int:
    if (id := id_number(text)) is None:
        raise invalid("id", f"{shown(text)} is not the id of a note")
    return id


def _is_at_risk(view: View, replaced: ReplacedVersion) -> bool:
    """Whether a replaced version still needs tracking.

    It does not once the note has been purged, or has been given those bytes again. Without a
    checksum, any bytes will do.
    """
    latest = view.snapshot.version(replaced.id)
    return latest is not None and (
        latest.deleted
        or latest.revision <= replaced.revision
        or replaced.checksum not in ("", latest.checksum.hex())
    )


def _compared(view: View, source: str, folder: Folder, found: api.FolderComparison) -> Folder:
    state = view.snapshot.state
    if found.revision > state.revision:
        raise invalid("revision", f"is {found.revision}, and the store is at {state.revision}")
    moves = [m._replace(done=m.done or m.revision <= found.moved_revision) for m in folder.moves]
    folder = replace(
        folder,
        revision=found.revision,
        imports=(),
        changed=tuple(map(_id, found.changed_ids)),
        new=tuple(map(_id, found.new_ids)),
        moves=tuple(
            m for age, m in enumerate(moves, -len(moves)) if not m.done or age >= -_KEPT_MOVES
        ),
    )
    return _caught_up(view, source, folder, set(found.own_revisions))


def _caught_up(view: View, source: str, folder: Folder, own: Collection[int]) -> Folder:
    """The folder with the store's later changes counted as unwritten, except `own` revisions."""
    snapshot = view.snapshot
    changed, new = set(folder.changed), set(folder.new)
    for id in _touched(view, source, folder.revision, own):
        latest = snapshot.version(id)
        if latest and latest.source == source and latest.revision not in own:
            before = snapshot.version(id, folder.revision)
            if _state(before) is None:
                new.add(id)
            elif _state(before) != _state(latest) and id not in new:
                changed.add(id)
    return replace(
        folder,
        revision=snapshot.state.revision,
        changed=tuple(sorted(changed - new)),
        new=tuple(sorted(id for id in new if view.graph.source_of(id))),
    )


def _touched(view: View, source: str, after: int, own: Collection[int]) -> Iterable[int]:
    """The notes that may have changed since a revision."""
    state = view.snapshot.state
    if after < state.oldest_revision:
        latest = (view.snapshot.version(id) for id in view.ids(source))
        return [version.id for version in latest if version and version.revision > after]
    return set(_logged(view, (r for r in range(after + 1, state.revision + 1) if r not in own)))


def _logged(view: View, revisions: Iterable[int]) -> Iterator[int]:
    for revision in revisions:
        if entry := view.snapshot.entry(revision):
            view.graph.spend(2 + 5 * len(entry.ids))
            yield from entry.ids


def _state(version: Version | None) -> tuple[str, bytes] | None:
    return None if version is None or version.deleted else (version.path, version.checksum)
