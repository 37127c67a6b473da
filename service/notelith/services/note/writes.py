"""Writing and deleting one note.

Each write has two forms: one that only stores, which a batch calls, and the RPC's handler, which
also validates the result and returns the note's content.
"""

import hashlib
import posixpath
import re
import unicodedata
from contextlib import suppress

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_number, shown, source_name
from notelith.core.times import now_ms
from notelith.engine.change import Change, Drafts
from notelith.engine.view import View, Views, note_bytes
from notelith.lookup import refs
from notelith.lookup.source_packs import with_active_pack, writable_source
from notelith.markdown import new_notes
from notelith.markdown.document import Document, refusals_about
from notelith.markdown.link_names import bare
from notelith.services.schema.validation import judge
from notelith.store.tables import Source
from notelith.v1.edit_pb2 import NoteFields
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import ChangeKind, Note
from notelith.v1.note_service_pb2 import (
    DeleteNoteRequest,
    DeleteNoteResponse,
    WriteNoteRequest,
    WriteNoteResponse,
)
from notelith.v1.parsed_note_pb2 import Warning


def number_of(note: Note) -> int:
    """A note's id as an integer."""
    return id_number(note.id) or 0


def check_etag(path: str, note: Note | None, etag: str) -> None:
    """Raise `STALE_ETAG` if an etag is given and is not the note's current one."""
    if etag and (note is None or note.etag != etag):
        now = f"its etag is now {note.etag}" if note else "there is no such note now"
        message = f"{path} has changed since the etag {etag[:64]} was read: {now}"
        raise NotelithError(Reason.STALE_ETAG, message, path=path, etag=note.etag if note else "")


def check_unlocked(note: Note, ignore_lock: bool) -> None:
    """Raise `NOTE_LOCKED` if the note is locked, unless `ignore_lock` is set."""
    if note.locked and not ignore_lock:
        message = f"{note.path} says `locked: true`, and is changed only if the lock is ignored"
        raise NotelithError(Reason.NOTE_LOCKED, message, path=note.path)


def path_taken(path: str) -> NotelithError:
    """Build the `NOTE_EXISTS` error for a path."""
    return NotelithError(Reason.NOTE_EXISTS, f"{path} already exists", path=path)


def stored_spelling(view: View, source: str, path: str) -> str:
    """The path of the note that has this path in any Unicode normal form, or else `path` itself.

    macOS spells `é` in file names as two code points, and a keyboard as one. Nobody can tell the
    two apart, so a write must not make a second note.
    """
    if path.isascii():
        return path
    forms = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return next((form for form in forms if view.graph.id_at(source, form)), path)


def put_note(
    change: Change, source: Source, path: str, data: bytes, old: Note | None
) -> tuple[int, ChangeKind.ValueType, list[Warning]]:
    """Store bytes as the next version of `old`, which is at `path`, or as a new note."""
    draft = change.draft(source, path, data)
    warnings = [Warning(line=line, message=message) for line, message in draft.warnings]
    is_same = old and old.checksum == hashlib.sha256(data).hexdigest()
    if old and is_same and change.graph.has_text(number_of(old), data):
        return number_of(old), ChangeKind.CHANGE_KIND_UNCHANGED, warnings
    id = number_of(old) if old else change.new_id()
    change.apply([(id, draft)])
    return id, ChangeKind.CHANGE_KIND_UPDATED if old else ChangeKind.CHANGE_KIND_CREATED, warnings


def _raw(request: WriteNoteRequest) -> tuple[str, bytes]:
    return request.path.removeprefix("./"), request.data or request.content.encode()


def draft_ahead(view: View, request: WriteNoteRequest, drafts: Drafts) -> None:
    """Parse a raw write into `drafts` ahead of the lock, leaving errors to the write itself."""
    if not request.HasField("fields"):
        with suppress(NotelithError):
            stored = view.snapshot.source(source_name(request.source))
            rules = view.rules(stored or with_active_pack(view, request.source))
            path, data = _raw(request)
            drafts[rules, path, data] = rules.draft(path, data, now_ms())


def prepare(views: Views, request: WriteNoteRequest, drafts: Drafts) -> WriteNoteRequest:
    """Parse the note before the write lock is taken."""
    with views.open() as view:
        draft_ahead(view, request, drafts)
    return request


def write(change: Change, request: WriteNoteRequest, *, content: bool) -> WriteNoteResponse:
    """Store a note without schema validation. `content` puts its text in the reply."""
    if request.WhichOneof("body") is None:
        raise invalid("body", "is missing: give content, data or fields")
    path, data = _raw(request)
    source = writable_source(change, request.source)
    fields = request.fields if request.HasField("fields") else None
    if fields is not None and not path:
        path = path_for(change, source.name, fields)
    _native.check_path(path)
    path = stored_spelling(change, source.name, path)
    id = change.graph.id_at(source.name, path)
    old = change.note(id, content=fields is not None) if id else None
    check_etag(path, old, request.etag)
    if old:
        if request.create_only or (fields is not None and not fields.overwrite):
            raise path_taken(path)
        check_unlocked(old, request.ignore_lock)
    if fields is not None:
        data = bytes_for(change, source, path, fields, old)
    id, kind, warnings = put_note(change, source, path, data, old)
    return WriteNoteResponse(note=change.note(id, content=content), kind=kind, warnings=warnings)


def write_note(change: Change, request: WriteNoteRequest) -> WriteNoteResponse:
    """Create or overwrite a note, and validate it against its schema."""
    reply = write(change, request, content=True)
    reply.findings.extend(judge(change, [number_of(reply.note)]))
    return reply


def delete_note(change: Change, request: DeleteNoteRequest) -> DeleteNoteResponse:
    """Delete a note, keeping its history, and report the links that this breaks."""
    id = refs.find_whole(change, change.source(request.source).name, request.ref)
    note = change.note(id)
    check_etag(note.path, note, request.etag)
    check_unlocked(note, request.ignore_lock)
    broken = change.apply(deletes=[id])
    return DeleteNoteResponse(note=note, broken_links=broken.links, broken_link_count=broken.count)


def path_for(view: View, source: str, fields: NoteFields) -> str:
    """Derive a path from a title and folder. Raises if it is too like another note's path."""
    title = fields.title.strip()
    if not title:
        raise invalid("title", "is empty: give a title or a path")
    name = new_notes.file_stem(title)
    path = posixpath.join(_folder(view, source, fields.folder), f"{name}.md")
    if id := view.graph.id_at(source, path):
        holder = view.note(id)
        if name != title and holder.title not in (title, name):
            raise _too_close(title, holder)
        return path
    for id in view.graph.look_up(source, bare(path), path):
        if _letters(bare((rival := view.note(id)).path)) == _letters(bare(path)):
            raise _too_close(title, rival)
    return path


def bytes_for(
    change: Change, source: Source, path: str, fields: NoteFields, old: Note | None
) -> bytes:
    """Compose a note's bytes from its fields, on top of `old` when overwriting."""
    data = note_bytes(old) if old else b""
    with refusals_about(path):
        document = Document(change.rules(source), path, data, change.time, dialect=source.dialect)
        return new_notes.compose(fields, document, is_new=old is None)


def _letters(path: str) -> str:
    return re.sub(r"[ _-]+", "-", path.casefold())


def _too_close(title: str, note: Note) -> NotelithError:
    message = (
        f"{note.path} already exists with the title {shown(note.title)}, "
        f"which is too like {shown(title)}: give a path"
    )
    return NotelithError(Reason.NOTE_EXISTS, message, path=note.path)


def _stored_folder(view: View, source: str, parents: list[str], name: str) -> str:
    """How the source spells a folder's name, which is as given if a note has it so. Or nothing."""
    if not name.strip("."):
        return ""

    def ids(names: list[str], limit: int | None = None) -> list[int]:
        wanted = NoteFilter(folder="/".join(names)).SerializeToString()
        return view.graph.ids([(source, ())], wanted, limit=limit)

    if ids([*parents, name], 1):
        return name
    # No index lists folders, so one note of each is read.
    seen: set[int] = set()
    for id in ids(parents):
        if id not in seen:
            own, *below = view.note(id).path.split("/")[len(parents) :]
            if below and own.casefold() == name.casefold():
                return own
            seen.update(ids([*parents, own]) if below else ())
    return ""


def _folder(view: View, source: str, given: str) -> str:
    """Clean up a folder's path.

    One that already holds notes keeps its name, punctuation and all, and is found in any case.
    """
    names: list[str] = []
    for name in re.split(r"[/\\]", given):
        if name in ("", "."):
            continue
        plain = new_notes.folder_name(name)
        known = (_stored_folder(view, source, names, own) for own in dict.fromkeys([name, plain]))
        if not (name := next(filter(None, known), plain)):
            raise invalid("folder", f"{shown(given)} has a name with no letter or digit")
        names.append(name)
    return "/".join(names)
