"""Taking changes back: restore, undo and purge."""

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_text, shown
from notelith.engine.change import Change
from notelith.lookup import refs
from notelith.lookup.revisions import check_readable
from notelith.lookup.source_packs import writable_source
from notelith.services.history.changelog import ChangeFilter
from notelith.services.history.versions import version_as_of
from notelith.services.note.writes import check_etag, check_unlocked, path_taken, put_note
from notelith.services.schema.validation import judge
from notelith.store.tables import LogEntry, Version
from notelith.v1.history_service_pb2 import (
    PurgeNoteRequest,
    PurgeNoteResponse,
    RestoreNoteRequest,
    RestoreNoteResponse,
    UndoRevisionRequest,
    UndoRevisionResponse,
)
from notelith.v1.note_pb2 import ChangeKind, Note

_VERSIONS_PER_UNDO_REPLY = 1_000


def _find(
    change: Change, request: RestoreNoteRequest | PurgeNoteRequest
) -> tuple[int, Note | None]:
    """The note's id, and the note if it exists now."""
    id, part = refs.find_past(change, request.source, request.ref)
    refs.check_whole(request.ref, part)
    note = change.note(id) if change.graph.source_of(id) else None
    check_etag(note.path if note else shown(request.ref), note, request.etag)
    if note:
        check_unlocked(note, ignore_lock=False)
    return id, note


def restore_note(change: Change, request: RestoreNoteRequest) -> RestoreNoteResponse:
    """Write an earlier version of a note as its newest, or bring back a deleted note."""
    id, note = _find(change, request)
    latest = change.snapshot.version(id)
    if note and not request.revision:
        raise invalid("revision", f"is missing: {note.path} exists, so name a version to restore")
    if note and request.path not in ("", note.path):
        raise invalid("path", f"is only for a deleted note, and {note.path} exists: move it")
    wanted = version_as_of(change, id, request.revision) if request.revision else latest
    if latest is None or wanted is None or (wanted.deleted and wanted != latest):
        raise refs.did_not_exist(request.ref, request.revision)
    data = change.snapshot.text(wanted)
    source = writable_source(change, latest.source)
    if note:
        _, kind, _ = put_note(change, source, note.path, data, note)
    else:
        path, kind = request.path or latest.path, ChangeKind.CHANGE_KIND_CREATED
        if change.graph.id_at(source.name, path):
            raise path_taken(path)
        change.apply([(id, change.draft(source, path, data))])
    findings = judge(change, [id])
    return RestoreNoteResponse(note=change.note(id, content=True), kind=kind, findings=findings)


def _conflict(revision: int, path: str, problem: str) -> NotelithError:
    message = f"revision {revision} cannot be undone: {path} {problem}"
    return NotelithError(Reason.UNDO_CONFLICT, message, path=path)


def _state(version: Version | None) -> tuple[str, bytes] | None:
    return None if version is None or version.deleted else (version.path, version.checksum)


def _check_in_scope(change: Change, revision: int, entry: LogEntry | None) -> None:
    """Raise unless the token reaches all of a revision.

    One error serves every cause, so that it reveals nothing about the revision.
    """

    def is_hidden(id: int) -> bool:
        made = change.snapshot.whole().version(id, revision)
        before = made.previous_revision if made else 0
        return any(change.graph.hides(id, at) for at in (revision, before or revision))

    if entry is None or entry.deleted_sources or not entry.ids or any(map(is_hidden, entry.ids)):
        message = f"revision {revision} is not a change only to notes that the token reaches"
        raise NotelithError(Reason.PERMISSION_DENIED, message)


def undo_revision(change: Change, request: UndoRevisionRequest) -> UndoRevisionResponse:
    """Reverse a revision in a new one. Raises `UNDO_CONFLICT` if its notes have changed since."""
    revision, snapshot = request.revision, change.snapshot
    if not revision:
        raise invalid("revision", "is missing: give the revision to undo")
    check_readable(snapshot, revision)
    check_readable(snapshot, revision - 1)
    entry = snapshot.entry(revision)
    if change.call.is_scoped:
        _check_in_scope(change, revision, entry)
    if entry and entry.partial:
        message = f"revision {revision} changed sources that are not on this node"
        raise NotelithError(Reason.SOURCE_NOT_HERE, message, source="")
    if entry is None or not (entry.ids or entry.deleted_sources):
        raise invalid("revision", f"{revision} changed no note, so there is nothing to undo")
    for source in entry.deleted_sources:
        if not snapshot.source(source.name):
            change.set_source(source)
    puts: list[tuple[int, _native.Draft]] = []
    deletes = []
    undone = set(entry.ids)
    for id in entry.ids:
        made, latest = snapshot.version(id, revision), snapshot.version(id)
        if made is None or latest is None:
            raise _conflict(revision, id_text(id), "has been purged")
        # Later changes that were themselves undone are no conflict.
        if _state(latest) != _state(made):
            raise _conflict(revision, latest.path, f"changed again in revision {latest.revision}")
        before = snapshot.version(id, revision - 1)
        if before and not before.deleted:
            source = writable_source(change, before.source)
            holder = change.graph.id_at(source.name, before.path)
            if holder and holder not in undone:
                raise _conflict(revision, before.path, "is now the path of another note")
            data = snapshot.text(before)
            puts.append((id, change.rules(source).draft(before.path, data, before.written)))
        elif not latest.deleted:
            deletes.append(id)
    change.apply(puts, deletes)
    for name, folder in snapshot.folders().items():
        for move in folder.moves:
            if move.revision == revision:
                change.move_attachments(name, move.new, move.old, undoes=revision)
    findings = judge(change, [id for id, _ in puts])
    described = ChangeFilter(change).change(
        change.revision, change.entry, change.entry.ids, _VERSIONS_PER_UNDO_REPLY
    )
    return UndoRevisionResponse(change=described, findings=findings)


def purge_note(change: Change, request: PurgeNoteRequest) -> PurgeNoteResponse:
    """Permanently erase a note and all its versions."""
    id, _ = _find(change, request)
    count = sum(1 for _ in change.snapshot.versions(id))
    change.purge([id])
    return PurgeNoteResponse(id=id_text(id), purged_versions=count)
