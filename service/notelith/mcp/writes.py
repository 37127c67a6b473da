"""The MCP tools that write, edit, move and delete notes."""

import json
import posixpath
from collections.abc import Sequence
from typing import Any, Literal

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.mcp.arguments import (
    IDENTIFIER,
    LARGEST,
    Formatted,
    InProject,
    InWorkspace,
    Object,
    Words,
    about,
    folder_path,
)
from notelith.mcp.project import Project
from notelith.mcp.replies import (
    Document,
    Reply,
    count,
    filled,
    finding_line,
    first_few,
    names_of,
    place,
    word,
)
from notelith.mcp.tools import Effect, tool
from notelith.v1 import note_service_pb2 as api
from notelith.v1.edit_pb2 import (
    Edit,
    Field,
    FindReplace,
    InlineFieldEdit,
    InlineFieldMatch,
    NoteFields,
    SectionEdit,
    TaskEdit,
)
from notelith.v1.finding_pb2 import Finding
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import ChangeKind, Note, UnresolvedLink

_CHECKSUM = "Refuse unless the note still has this checksum, which reads and writes give."
# The edit that each operation is when it names a section.
_IN_SECTION = {
    "append": "append_to_section",
    "prepend": "insert_after_heading",
    "replace_section": "replace_section",
    "insert_before_section": "insert_before_section",
    "insert_after_section": "insert_after_heading",
}


class WriteNote(InProject, InWorkspace, Formatted):
    """The arguments of the `write_note` tool."""

    title: str = about("It also names the file.")
    content: str = about("Markdown. Frontmatter at its top is merged in.")
    directory: str = about("A folder in the project, or / for its root.")
    tags: Words = about("A list, or names between commas.", [])
    note_type: str = about("By default the type that the note or its folder has, else note.", "")
    metadata: Object = about("More frontmatter keys.", {})
    overwrite: bool = about("Replace the body of an existing note.", False)
    expected_checksum: str = about(f"{_CHECKSUM} It allows the overwrite.", "")


@tool(Effect.CHANGES, WriteNote)
def write_note(project: Project, args: WriteNote) -> Reply:
    """Create a note, or with overwrite replace one. In the content, `- [category] text` is an
    observation, `- verb [[Title]]` is a typed relation, and any other `[[Title]]` is a link.
    """
    for key, given in (("title", args.title), ("type", args.note_type), ("tags", args.tags)):
        if given and args.metadata.get(key, given) != given:
            raise invalid("metadata", f"has another {key} than the call itself: give it once")
    project.check_exists()
    fields = NoteFields(
        title=args.title,
        folder=args.directory,
        type=args.note_type,
        tags=args.tags,
        metadata=[_field(key, value) for key, value in args.metadata.items()],
        body=args.content,
        overwrite=args.overwrite or bool(args.expected_checksum),
    )
    request = api.WriteNoteRequest(source=project.name, fields=fields)
    if args.expected_checksum:
        # Only the engine knows which path a title and a folder make.
        request.validate_only = True
        trial = project.caller.call("WriteNote", request, api.WriteNoteResponse)
        if trial.kind == ChangeKind.CHANGE_KIND_CREATED:
            message = f"{trial.note.path} does not exist, so it has no checksum to expect"
            raise NotelithError(Reason.STALE_ETAG, message, path=trial.note.path)
        request.validate_only = False
        request.etag = _etag(project, trial.note.id, args.expected_checksum)
    try:
        reply = project.caller.call("WriteNote", request, api.WriteNoteResponse)
    except NotelithError as error:
        if error.reason is Reason.NOTE_EXISTS:
            clash, path_wanted, _ = error.message.partition(": give a path")
            advice = "choose another title" if path_wanted else "use edit_note, or overwrite=true"
            error.message = f"{clash}: {advice}"
        raise
    return _written(project, reply, {})


class Editing(InProject, Formatted):
    """The arguments that describe an edit."""

    operation: Literal[
        "append",
        "prepend",
        "find_replace",
        "replace_section",
        "insert_before_section",
        "insert_after_section",
        "set_field",
        "remove_field",
        "set_task",
    ] = about(
        "insert_after_section writes directly under the heading. set_field sets an inline "
        "`key:: value` to content. For set_task, content is done, open or a marker."
    )
    content: str = about("The new text. It may be empty if only metadata is to change.")
    section: str = about(
        "A heading, or Outer#Inner. With append or prepend, the text goes in its section.", ""
    )
    find_text: str = about("For find_replace: the exact text. For set_task: part of the task.", "")
    field: str = about("The inline field's key.", "")
    line: int = about("The line of the field or task.", 0, ge=0, le=LARGEST)
    expected_replacements: int = about("How often find_text must occur.", 1, ge=1, le=LARGEST)
    replace_subsections: bool = about("For replace_section.", True)
    metadata: Object = about("Frontmatter keys to set. A null removes its key.", {})


class EditNote(Editing, InWorkspace):
    """The arguments of the `edit_note` tool."""

    identifier: str = about(IDENTIFIER)
    expected_checksum: str = about(_CHECKSUM, "")


@tool(Effect.CHANGES, EditNote)
def edit_note(project: Project, args: EditNote) -> Reply:
    """Change one part of an existing note and keep every other byte. It never creates a note."""
    request = api.EditNoteRequest(source=project.name, ref=args.identifier, edits=edits_of(args))
    if args.expected_checksum:
        request.etag = _etag(project, args.identifier, args.expected_checksum)
    reply = project.caller.call("EditNote", request, api.EditNoteResponse)
    return _written(project, reply, {"operation": args.operation, "fileCreated": False})


def edits_of(args: Editing) -> list[Edit]:
    """Convert a tool's arguments to edits."""
    return _text_edits(args) + [
        Edit(remove_field=key) if value is None else Edit(set_field=_field(key, value))
        for key, value in args.metadata.items()
    ]


def _text_edits(args: Editing) -> list[Edit]:
    replacing = args.operation == "find_replace"
    on_field, on_task = args.operation.endswith("_field"), args.operation == "set_task"
    misplaced = {
        "section": bool(args.section) and (replacing or on_field or on_task),
        "find_text": bool(args.find_text) and not (replacing or on_task),
        "field": bool(args.field) and not on_field,
        "line": bool(args.line) and not (on_field or on_task),
        "content": bool(args.content) and args.operation == "remove_field",
        "expected_replacements": args.expected_replacements != 1 and not replacing,
        "replace_subsections": not args.replace_subsections and args.operation != "replace_section",
    }
    for name, is_misplaced in misplaced.items():
        if is_misplaced:
            raise invalid(name, f"means nothing to the operation {args.operation}: leave it out")
    if on_field or on_task:
        return [_field_edit(args) if on_field else _task_edit(args)]
    if replacing:
        if not args.find_text:
            raise invalid("find_text", "is missing, and find_replace needs it")
        edit = FindReplace(
            find=args.find_text, replace=args.content, expected_count=args.expected_replacements
        )
        return [Edit(find_replace=edit)]
    if args.operation.endswith("_section") and not args.section:
        raise invalid("section", f"is missing, and {args.operation} needs it")
    if not args.content and args.operation != "replace_section":
        if not args.metadata:
            raise invalid("content", "is empty, and there is no metadata: nothing would change")
        return []
    kind: dict[str, Any] = {args.operation: args.content}
    if args.section:
        section = SectionEdit(
            heading=args.section,
            content=args.content,
            keep_subsections=not args.replace_subsections,
        )
        kind = {_IN_SECTION[args.operation]: section}
    return [Edit(**kind)]


def _field_edit(args: Editing) -> Edit:
    if not args.field:
        raise invalid("field", f"is missing, and {args.operation} needs it")
    if args.operation == "remove_field":
        return Edit(remove_inline_field=InlineFieldMatch(key=args.field, line=args.line))
    return Edit(
        set_inline_field=InlineFieldEdit(key=args.field, value=args.content, line=args.line)
    )


def _task_edit(args: Editing) -> Edit:
    if not (args.find_text or args.line):
        raise invalid("find_text", "or line must name the task")
    if not args.content:
        raise invalid("content", "is empty: give done, open or a marker")
    task = TaskEdit(text=args.find_text, line=args.line)
    if args.content.lower() in ("done", "open"):
        task.done = args.content.lower() == "done"
    else:
        task.marker = args.content
    return Edit(set_task=task)


def _field(key: str, value: Any) -> Field:
    return Field(key=key, json=json.dumps(value))


def _etag(project: Project, ref: str, checksum: str) -> str:
    """Verify a note's checksum and return its etag, with which the write detects a later change."""
    note = project.get(ref).note
    if note.checksum != checksum.lower():
        message = f"{note.path} has changed: its checksum is now {note.checksum}. Read it again"
        raise NotelithError(
            Reason.STALE_ETAG, message, path=note.path, currentChecksum=note.checksum
        )
    return note.etag


def _written(
    project: Project, reply: api.WriteNoteResponse | api.EditNoteResponse, more: Document
) -> Reply:
    note, action = reply.note, word(ChangeKind, reply.kind)
    warnings = [f"{place(note.path, each.line)}: {each.message}" for each in reply.warnings]
    warnings = first_few([*map(finding_line, reply.findings), *warnings])
    document = names_of(note) | {"checksum": note.checksum, "action": action} | more
    lines = [
        f"{action} {project.ref(note.source, note.path)}",
        f"permalink: {note.permalink}",
        f"checksum: {note.checksum}",
    ]
    return Reply(document | filled(warnings=warnings), lines + warnings)


class MoveNote(InProject, Formatted):
    """The arguments of the `move_note` tool."""

    identifier: str = about(f"{IDENTIFIER} With is_directory, a folder.")
    destination_path: str = about("The new path, which for a note ends in .md.", "")
    destination_folder: str = about("Instead, a folder to move it into.", "")
    is_directory: bool = False


@tool(Effect.CHANGES, MoveNote)
def move_note(project: Project, args: MoveNote) -> Reply:
    """Move a note, or a folder with all its notes. Links to what moved are rewritten."""
    if bool(args.destination_path) == bool(args.destination_folder):
        raise invalid("destination_path", "or destination_folder must be given, and not both")
    reply: api.MoveFolderResponse | api.MoveNoteResponse
    if args.is_directory:
        old = _named_folder(args.identifier)
        new = _destination(args, old)
        folders = api.MoveFolderRequest(source=project.name, folder=old, new_folder=new)
        reply = project.caller.call("MoveFolder", folders, api.MoveFolderResponse)
        moved = len(reply.moved)
        document: Document = {"total_files": moved, "successful_moves": moved, "failed_moves": 0}
        said = f"moved {count(moved, 'note')} from {old}/ to {new}/"
    else:
        note = project.get(args.identifier).note
        old, new = note.path, _destination(args, note.path)
        if args.destination_path.endswith("/"):
            new += "/"
        request = api.MoveNoteRequest(source=project.name, ref=args.identifier, path=new)
        reply = project.caller.call("MoveNote", request, api.MoveNoteResponse)
        document, new = names_of(reply.note), reply.note.path
        said = f"moved {old} to {new}"
    rewritten = first_few([node.path for node in reply.rewritten])
    warnings = _breakage(project, reply.broken_links, 0, reply.findings)
    document |= {"moved": True, "source": old, "destination": new}
    lines = [said, *[f"links rewritten in: {', '.join(rewritten)}"] * bool(rewritten), *warnings]
    return Reply(document | filled(rewritten=rewritten, warnings=warnings), lines)


def _destination(args: MoveNote, old: str) -> str:
    into = f"{args.destination_folder}/{posixpath.basename(old)}"
    new = folder_path(args.destination_path or into)
    # The API reads a note's empty path as "stay".
    return new if new or args.is_directory else posixpath.basename(old)


def _named_folder(identifier: str) -> str:
    if identifier.startswith("memory://"):
        raise invalid("identifier", "is a URL, and a folder is named by its path in the project")
    if not (folder := folder_path(identifier)):
        raise invalid("identifier", "names the whole project, and must name a folder in it")
    return folder


def _breakage(
    project: Project, links: Sequence[UnresolvedLink], total: int, findings: Sequence[Finding]
) -> list[str]:
    broken = [
        f"{place(project.ref(link.source, link.path), link.line)}: "
        f"the link to {shown(link.target)} is now broken"
        for link in links
    ]
    return first_few(broken, total) + first_few([*map(finding_line, findings)])


class DeleteNote(InProject, Formatted):
    """The arguments of the `delete_note` tool."""

    identifier: str = about(f"{IDENTIFIER} With is_directory, a folder.")
    is_directory: bool = about("Delete every note under the folder, or none.", False)


@tool(Effect.CHANGES, DeleteNote)
def delete_note(project: Project, args: DeleteNote) -> Reply:
    """Delete a note or a folder of notes, and list the links that this breaks. History keeps what
    was deleted.
    """
    if args.is_directory:
        return _delete_folder(project, _named_folder(args.identifier))
    request = api.DeleteNoteRequest(source=project.name, ref=args.identifier)
    reply = project.caller.call("DeleteNote", request, api.DeleteNoteResponse)
    warnings = _breakage(project, reply.broken_links, reply.broken_link_count, ())
    document = {"deleted": True, "revision": reply.revision} | names_of(reply.note)
    said = f"deleted {project.ref(reply.note.source, reply.note.path)} (revision {reply.revision})"
    return Reply(document | filled(warnings=warnings), [said, *warnings])


def _delete_folder(project: Project, folder: str) -> Reply:
    notes: list[Note] = list(project.notes(NoteFilter(folder=folder)))
    if not notes:
        hint = ": that is a note's path" if _native.is_note_path(folder) else ""
        message = f"no folder {shown(folder)} in the project {project.name}{hint}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message)
    limits.check("batch_operations", len(notes), "the number of notes in the folder")
    request = api.BatchWriteRequest(
        operations=(
            api.Operation(delete=api.DeleteNoteRequest(source=n.source, ref=n.id, etag=n.etag))
            for n in notes
        )
    )
    reply = project.caller.call("BatchWrite", request, api.BatchWriteResponse)
    gone, results = {note.id for note in notes}, [each.delete for each in reply.results]
    broken = [link for each in results for link in each.broken_links if link.id not in gone]
    unlisted = sum(each.broken_link_count - len(each.broken_links) for each in results)
    warnings = _breakage(project, broken, len(broken) + unlisted, ())
    document = {"deleted": True, "revision": reply.revision, "total_files": len(notes)}
    said = f"deleted {count(len(notes), 'note')} under {folder}/ (revision {reply.revision})"
    return Reply(document | filled(warnings=warnings), [said, *warnings])
