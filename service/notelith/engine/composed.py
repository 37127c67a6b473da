"""The path and bytes of a note that is written from fields."""

import posixpath
import re

from notelith.engine.change import Change
from notelith.engine.view import View, note_bytes
from notelith.markdown import composing
from notelith.markdown.document import Document, refusals_about
from notelith.markdown.link_names import bare
from notelith.model.errors import NotelithError, Reason, invalid
from notelith.model.names import shown
from notelith.store.tables import Source
from notelith.v1.edit_pb2 import NoteFields
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import Note


def path_for(view: View, source: str, fields: NoteFields) -> str:
    """Refuses a path that would touch, or be mistaken for, a note of another title."""
    title = fields.title.strip()
    if not title:
        raise invalid("title", "is empty: give a title or a path")
    name = composing.file_stem(title)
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
    data = note_bytes(old) if old else b""
    with refusals_about(path):
        document = Document(change.rules(source), path, data, change.time)
        return composing.compose(fields, document, is_new=old is None)


def _letters(path: str) -> str:
    return re.sub(r"[ _-]+", "-", path.casefold())


def _too_close(title: str, note: Note) -> NotelithError:
    message = (
        f"{note.path} already exists with the title {shown(note.title)}, "
        f"which is too like {shown(title)}: give a path"
    )
    return NotelithError(Reason.NOTE_EXISTS, message, path=note.path)


def _folder(view: View, source: str, given: str) -> str:
    """A folder that already holds notes keeps its name, whatever signs are in it."""
    names: list[str] = []
    for name in re.split(r"[/\\]", given):
        if name in ("", "."):
            continue
        if (plain := composing.folder_name(name)) != name:
            wanted = NoteFilter(folder="/".join([*names, name])).SerializeToString()
            name = name if view.graph.ids([(source, ())], wanted, limit=1) else plain
        if not name:
            raise invalid("folder", f"{shown(given)} has a name with no letter or digit")
        names.append(name)
    return "/".join(names)
