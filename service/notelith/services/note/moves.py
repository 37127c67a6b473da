"""Moving and retitling notes, and moving folders."""

import posixpath
from collections.abc import Iterable

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.engine.view import note_bytes
from notelith.lookup import refs
from notelith.markdown import link_names, page_names
from notelith.markdown.document import Document
from notelith.markdown.frontmatter import Setting
from notelith.services.note.link_rewrites import Move, Outcome, Relinking, identity
from notelith.services.note.writes import (
    check_etag,
    check_unlocked,
    number_of,
    path_taken,
    stored_spelling,
)
from notelith.services.schema.validation import findings_of, judge
from notelith.store.tables import Source
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import Dialect, Node, Note
from notelith.v1.note_service_pb2 import (
    MoveFolderRequest,
    MoveFolderResponse,
    MoveNoteRequest,
    MoveNoteResponse,
)
from notelith.v1.parsed_note_pb2 import ParsedNote

# The keys that can hold a permalink, in the order in which they are read.
_PERMALINK_KEYS = ("permalink", "slug")
# These tools name a page in its text and by rules of their own.
PAGE_DIALECTS = (Dialect.DIALECT_LOGSEQ, Dialect.DIALECT_NOTION)


def move(change: Change, request: MoveNoteRequest, *, content: bool) -> MoveNoteResponse:
    """Move or retitle a note without schema validation. `content` puts its text in the reply."""
    title = request.title.strip()
    if not (request.path or title):
        raise invalid("path", "is empty: give a new path or a new title")
    if title and request.path_only:
        raise invalid("title", "cannot be given with path_only, which changes no bytes")
    id = refs.find_whole(change, change.source(request.source).name, request.ref)
    note = change.note(id)
    check_etag(note.path, note, request.etag)
    source, path = change.source(note.source), _destination(note.path, request.path)
    if not _native.is_note_path(path) and "." not in posixpath.basename(path):
        message = f"{path}: end a note's path in .md, or a folder's in a slash, as in {path}/"
        raise NotelithError(Reason.INVALID_PATH, message, path=path)
    _native.check_path(path)
    # With `path_only`, a file may really have taken the other spelling of a name.
    rival = path if request.path_only else stored_spelling(change, source.name, path)
    if change.graph.id_at(source.name, rival) not in (None, id):
        raise path_taken(path)
    outcome = Outcome([], [])
    (parsed,) = change.parsed(source, [id])
    plan = _plan(change, source, note, parsed, path, title, pin=not request.path_only)
    if title not in ("", note.title) or plan.new.page_name != plan.old.page_name:
        check_unlocked(note, ignore_lock=False)
    if plan.new != plan.old:
        outcome = Relinking(
            change,
            source,
            {id: plan},
            edit_moved=not request.path_only,
            edit_others=not (request.path_only or request.keep_links),
        ).run()
    reply = MoveNoteResponse(
        note=change.note(id, content=content),
        rewritten=_nodes(change, outcome.rewritten),
        broken_links=outcome.broken,
    )
    if title and title == plan.new.title != reply.note.title:
        message = f"{path}: the title {shown(title)} would read as {shown(reply.note.title)}"
        raise NotelithError(Reason.EDIT_MISMATCH, message, path=path)
    return reply


def move_note(change: Change, request: MoveNoteRequest) -> MoveNoteResponse:
    """Move or retitle a note, rewrite the links to it, and validate it against its schema."""
    reply = move(change, request, content=True)
    ids = [number_of(reply.note)]
    if request.path_only:
        # The file has moved already, so a strict schema can only report.
        reply.findings.extend(findings_of(change, change.source(reply.note.source), ids))
    else:
        reply.findings.extend(judge(change, ids))
    return reply


def move_folder(change: Change, request: MoveFolderRequest) -> MoveFolderResponse:
    """Move every note under a folder in one revision, and rewrite the links to them."""
    source = change.source(request.source)
    old, new = _folder(request.folder), _folder(request.new_folder)
    if not old:
        raise invalid("folder", "is empty: give the folder to move")
    ids = change.graph.ids([(source.name, ())], NoteFilter(folder=old).SerializeToString())
    notes = {id: note for id in ids if (note := change.note(id)).path.startswith(old)}
    if not notes:
        message = f"no note is under the folder {shown(old)} in the source {source.name}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=request.folder[:1000])
    if old == new:
        return MoveFolderResponse()
    moves = {}
    for (id, note), parsed in zip(notes.items(), change.parsed(source, [*notes]), strict=True):
        path = new + note.path.removeprefix(old)
        _native.check_path(path)
        holder = change.graph.id_at(source.name, stored_spelling(change, source.name, path))
        if holder and holder not in notes:
            raise path_taken(path)
        moves[id] = _plan(change, source, note, parsed, path, "", pin=True)
    # A token that is limited to lanes moves only some of the notes, and cannot rewrite the others.
    takes_attachments = change.call.has_all_lanes and bool(change.snapshot.folder(source.name))
    outcome = Relinking(
        change,
        source,
        moves,
        edit_moved=True,
        edit_others=not request.keep_links,
        folder=(old, new),
        takes_attachments=takes_attachments,
    ).run()
    if takes_attachments:
        change.move_attachments(source.name, old, new)
    return MoveFolderResponse(
        moved=_nodes(change, moves),
        rewritten=_nodes(change, outcome.rewritten),
        broken_links=outcome.broken,
        findings=judge(change, [*moves]),
    )


def _destination(path: str, given: str) -> str:
    if given in ("/", ".", "./"):
        return posixpath.basename(path)
    given = given.removeprefix("./")
    return given + posixpath.basename(path) if given.endswith("/") else given or path


def _folder(given: str) -> str:
    """Normalise a folder's name to end in `/`, or to be empty for the root."""
    name = given.removeprefix("./").rstrip("/")
    return "" if name in ("", ".") else f"{name}/"


def _plan(
    change: Change,
    source: Source,
    note: Note,
    parsed: ParsedNote,
    path: str,
    title: str,
    *,
    pin: bool,
) -> Move:
    """Work out a note's new names.

    `pin` writes a generated permalink into the note, where the new path would change it. It
    makes no frontmatter for that in another tool's source, nor above a `+++` block.
    """
    old, settings = identity(note), []
    has_block = parsed.HasField("frontmatter_span")
    has_pages = source.dialect in PAGE_DIALECTS
    if has_pages or not has_block:
        data = note_bytes(change.note(number_of(note), content=True))
        rules, dialect = change.rules(source), source.dialect
        document = Document(rules, note.path, data, change.time, parsed, dialect=dialect)
        is_plain = dialect in (Dialect.DIALECT_UNSPECIFIED, Dialect.DIALECT_PLAIN)
        pin = pin and (has_block or (is_plain and not document.broken_toml_end))
        if has_pages:
            file_names = page_names.of_file(rules, note.path)
            old = old._replace(file_names=file_names, page_name=page_names.of_text(document))
    filled = {e.key for e in parsed.frontmatter if e.value.WhichOneof("kind") not in (None, "text")}
    filled |= {e.key for e in parsed.frontmatter if e.value.text.strip()}
    follows_path = "title" not in filled and old.title == link_names.stem(old.path)
    new = old._replace(path=path, title=link_names.stem(path) if follows_path else old.title)
    if has_pages:
        new = new._replace(file_names=page_names.of_file(change.rules(source), path))
    if title and has_pages and "title" not in filled:
        if title != (old.page_name or new.title):
            new = new._replace(page_name=title)
    elif title and title != new.title:
        new = new._replace(title=title)
        settings.append(Setting("title", title))
    if parsed.permalink_generated and _native.permalink(path) != old.permalink:
        # A value that cannot be read, such as a template's placeholder, is still the user's.
        free = [key for key in _PERMALINK_KEYS if key not in filled]
        if pin and free:
            settings.append(Setting(free[0], old.permalink))
        else:
            new = new._replace(permalink=_native.permalink(path))
    return Move(old, new, settings, tuple(filter(None, (*parsed.names, parsed.top_heading))))


def _nodes(change: Change, ids: Iterable[int]) -> list[Node]:
    notes = (change.note(id) for id in ids)
    return [Node(id=n.id, source=n.source, path=n.path, title=n.title, type=n.type) for n in notes]
