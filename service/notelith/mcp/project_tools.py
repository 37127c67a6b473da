"""The MCP tools that list, create and delete projects."""

from pydantic import Field

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.mcp.arguments import Formatted, InWorkspace, Paged, about
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Page, Reply, count
from notelith.mcp.tools import Effect, tool
from notelith.v1 import store_service_pb2 as api


class ListProjects(Formatted, Paged):
    """The arguments of the `list_memory_projects` tool."""

    page_size: int = Field(100, ge=1, le=1_000)


@tool(Effect.READS, ListProjects)
def list_memory_projects(project: Project, args: ListProjects) -> Reply:
    """List the projects, and say which is the default."""
    page = Page(project.sources(), args)
    projects = [_describe(project, source) for source in page.items]
    said = [
        f"{each['name']}: {count(each['notes'], 'note')}, pack {each['pack']}"
        + " (default)" * each["is_default"]
        for each in projects
    ]
    document = {"projects": projects, "default_project": project.default} | page.document()
    return Reply(document, [*said, *page.closing("There are no projects.")])


def _describe(project: Project, source: api.Source) -> Document:
    return {
        "name": source.name,
        "external_id": source.name,
        "notes": source.note_count,
        "pack": source.applied_pack,
        "is_default": source.name == project.default,
    }


class CreateProject(InWorkspace, Formatted):
    """The arguments of the `create_memory_project` tool."""

    project_name: str = about("Up to 64 letters, digits, -, _ and dots.")
    project_path: str = about("Refused: a project's notes are kept in the store.", "")
    set_default: bool = about("Refused: the server's --source chooses the default.", False)


@tool(Effect.ADDS, CreateProject)
def create_memory_project(project: Project, args: CreateProject) -> Reply:
    """Create an empty project."""
    if args.project_path:
        problem = (
            "cannot be given, since no tool reaches the server's disk: leave it out. "
            "The store's owner can bind a folder with `notelith --source NAME sync DIR --watch`"
        )
        raise invalid("project_path", problem)
    if args.set_default:
        problem = "cannot be true: the default is the --source that `notelith mcp` started with"
        raise invalid("set_default", problem)
    request = api.CreateSourceRequest(source=api.Source(name=args.project_name))
    source = project.caller.call("CreateSource", request, api.CreateSourceResponse).source
    return Reply(_describe(project, source), [f"created the project {source.name}"])


class DeleteProject(InWorkspace):
    """The arguments of the `delete_project` tool."""

    project_name: str
    delete_notes: bool = about("Without it, a project that has notes is refused.", False)
    purge: bool = about("Also erase its history. This cannot be undone.", False)


@tool(Effect.CHANGES, DeleteProject)
def delete_project(project: Project, args: DeleteProject) -> Reply:
    """Delete a project. History keeps its notes, unless it is purged."""
    request = api.DeleteSourceRequest(
        name=args.project_name, force=args.delete_notes, purge=args.purge
    )
    try:
        reply = project.caller.call("DeleteSource", request, api.DeleteSourceResponse)
    except NotelithError as error:
        if error.reason is Reason.SOURCE_NOT_EMPTY:
            error.message += " (delete_notes=true). The store may hold their only copy"
        raise
    notes = count(reply.deleted_notes, "note")
    if args.purge:
        notes = f"the history of {count(reply.purged_notes, 'note')}"
    return Reply({}, [f"deleted {args.project_name} and {notes} (revision {reply.revision})"])
