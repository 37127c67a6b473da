"""The MCP tools that list folders. A folder is only a common prefix of notes' paths."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.core.times import to_ms
from notelith.markdown import meaning
from notelith.mcp.arguments import Formatted, InProject, Paged, Words, about, folder_path
from notelith.mcp.conditions import Conditions, value_at
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Page, Reply, count, names_of, when
from notelith.mcp.tools import Effect, tool
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import Note

_GLOB = "A pattern for the last name of a path, such as *plan*, in any case."
_DEEPEST = 100


class ListDirectory(InProject, Formatted, Paged):
    """The arguments of the `list_directory` tool."""

    dir_name: str = about("A folder in the project.", "/")
    depth: int = about("How many levels to list.", 1, ge=1, le=_DEEPEST)
    file_name_glob: str = about(_GLOB, "")
    sort: Literal["title_asc", "title_desc", "updated_asc", "updated_desc"] | None = about(
        "By default, by path. Folders come first.", None
    )


@dataclass(slots=True)
class _Entry:
    path: str
    # For a folder, the note under it that was updated last.
    note: Note
    # Zero for a note.
    notes_under: int = 0

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def document(self) -> Document:
        if self.notes_under:
            own = {"type": "directory", "directory_path": self.path, "notes": self.notes_under}
        else:
            own = {"type": "file", "note_type": self.note.type} | names_of(self.note)
        return {"name": self.name} | own | {"updated_at": when(self.note.update_time)}

    def line(self) -> str:
        if self.notes_under:
            return f"{self.path}/ ({count(self.notes_under, 'note')})"
        note = self.note
        return f"{self.path} | {note.title} ({note.type}) {when(note.update_time)[:10]}"


@tool(Effect.READS, ListDirectory)
def list_directory(project: Project, args: ListDirectory) -> Reply:
    """List the folders and notes in a folder."""
    return _listing(project, args, "")


def _listing(project: Project, args: ListDirectory, prefix: str) -> Reply:
    folder = _existing(project, args.dir_name)
    entries = _entries(project.notes(NoteFilter(folder=folder)), folder, args.depth)
    entries = [entry for entry in entries if _is_named(entry.name, args.file_name_glob)]
    by, _, direction = (args.sort or "").partition("_")
    if by == "title":
        entries.sort(key=lambda e: (e.name if e.notes_under else e.note.title).casefold())
    elif by:
        entries.sort(key=lambda entry: to_ms(entry.note.update_time))
    if direction == "desc":
        entries.reverse()
    entries.sort(key=lambda entry: not entry.notes_under)
    page = Page(entries, args)
    document = {"nodes": [entry.document() for entry in page.items]} | page.document()
    said = [prefix + entry.line() for entry in page.items]
    return Reply(document, [*said, *page.closing("Nothing was found.")])


def _existing(project: Project, name: str) -> str:
    folder = folder_path(name)
    if folder and not next(project.notes(NoteFilter(folder=folder), likely=1), None):
        message = f"no folder {shown(folder)} in the project {project.name}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message)
    return folder


def _entries(notes: Iterable[Note], folder: str, depth: int) -> list[_Entry]:
    above = folder.count("/") + bool(folder)
    entries: dict[str, _Entry] = {}
    for note in notes:
        names = note.path.split("/")
        for level in range(above + 1, min(len(names), above + depth + 1)):
            path = "/".join(names[:level])
            entry = entries.setdefault(f"{path}/", _Entry(path, note))
            entry.notes_under += 1
            if note.update_time.seconds > entry.note.update_time.seconds:
                entry.note = note
        if len(names) <= above + depth:
            entries[note.path] = _Entry(note.path, note)
    return list(entries.values())


def _is_named(name: str, glob: str) -> bool:
    return not glob or fnmatchcase(name.casefold(), glob.casefold())


class Ls(InProject, Paged):
    """The arguments of the `ls` tool."""

    path: str = about("A folder. Unless project is given, it may start with a project.", "/")


@tool(Effect.READS, Ls)
def ls(project: Project, args: Ls) -> Reply:
    """List one folder. The root lists the projects, unless one is given."""
    if folder_path(args.path) or args.project or args.project_id:
        project, folder, prefix = _mounted(project, args)
        wanted = ListDirectory(dir_name=folder, page=args.page, page_size=args.page_size)
        return _listing(project, wanted, prefix)
    page = Page(project.sources(), args)
    said = [f"{source.name}/ ({count(source.note_count, 'note')})" for source in page.items]
    return Reply({}, [*said, *page.closing("There are no projects.")])


def _mounted(project: Project, args: Ls) -> tuple[Project, str, str]:
    """The project and folder that a path names, and what the paths in a reply start with."""
    first, _, rest = folder_path(args.path).partition("/")
    is_open = first and not (args.project or args.project_id)
    if is_open and any(source.name == first for source in project.sources()):
        return project.other(first), rest, f"{first}/"
    return project, args.path, ""


class Find(Ls):
    """The arguments of the `find` tool."""

    name: str = about(_GLOB, "")
    depth: int = about("How many levels to look through.", 10, ge=1, le=_DEEPEST)
    meta: list[str] = about(
        "Conditions on fields: status=open, owner=null, cost>=5, size in s,m, tags has a,b, "
        "n between 1,9.",
        [],
    )
    fields: Words = about("Frontmatter keys to give with each note.", [])


@tool(Effect.READS, Find)
def find(project: Project, args: Find) -> Reply:
    """List the notes under a folder that fit a name, or conditions on their fields."""
    project, name, prefix = _mounted(project, args)
    folder = _existing(project, name)
    wanted = NoteFilter(folder=folder)
    conditions = Conditions("meta", wanted)
    for predicate in args.meta:
        conditions.add_predicate(predicate)
    deepest, too_deep = folder.count("/") + bool(folder) + args.depth, list[Note]()
    notices: list[str] = []

    def passing() -> Iterator[Note]:
        for note in project.notes(wanted, notices=notices):
            if not _is_named(note.path.rpartition("/")[2], args.name):
                continue
            if note.path.count("/") < deepest:
                yield note
            else:
                too_deep.append(note)

    page, said = Page(passing(), args), []
    for note in page.items:
        said.append(prefix + _Entry(note.path, note).line())
        if args.fields and (got := project.get_listed(note)):
            values = {key: value_at(meaning.fields(got.parsed), key) for key in args.fields}
            said.append(f"  {json.dumps(values, ensure_ascii=False)}")
    said += page.closing("Nothing was found.") + notices
    return Reply({}, said + ["Some notes that fit lie deeper than depth."] * bool(too_deep))
