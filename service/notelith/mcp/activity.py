"""The MCP tools that list recently updated notes."""

from collections.abc import Iterator

from pydantic import Field

from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.mcp.arguments import Formatted, InProject, Paged, Words, about, moment
from notelith.mcp.graph import Related
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Page, Reply, filled, names_of, observation_line, when
from notelith.mcp.tools import Effect, tool
from notelith.v1.graph_service_pb2 import NOTE_ORDER_RECENT, NoteFilter
from notelith.v1.note_pb2 import Note

_KINDS = ("entity", "observation", "relation")
_RELATED = 10


class Recent(InProject):
    """The arguments that `recent_activity` and `tail` share."""

    timeframe: str = about("A span such as 24h or 2w, or a date such as yesterday.", "7d")


class RecentActivity(Recent, Formatted, Paged):
    """The arguments of the `recent_activity` tool."""

    type: Words = about("Any of entity (the notes, by default), observation and relation.", [])
    depth: int = about("Over 1, add the notes within so many links of each.", 1, ge=0, le=10)


@tool(Effect.READS, RecentActivity)
def recent_activity(project: Project, args: RecentActivity) -> Reply:
    """List the notes updated lately, the latest first, or their observations and relations."""
    kinds = {kind.lower() for kind in args.type} or {"entity"}
    if strange := kinds.difference(_KINDS):
        problem = f"has {shown(min(strange))}, which is none of {', '.join(_KINDS)}"
        raise invalid("type", f"{problem}: search_notes filters by a note's type")
    since = moment("timeframe", args.timeframe)
    notes = project.notes(NoteFilter(updated_after=since), NOTE_ORDER_RECENT, args.reach)
    page = Page((item for note in notes for item in _items(project, note, kinds)), args)
    results: list[Document] = []
    said: list[str] = []
    for note, kind, text in page.items:
        times = {"created_at": when(note.create_time), "updated_at": when(note.update_time)}
        results.append({"type": kind} | names_of(note) | times | filled(content=text))
        said.append(f"{times['updated_at']} {note.path} | {text or f'{note.title} ({note.type})'}")
        if args.depth > 1:
            related = Related(project, note.id, args.depth, _RELATED)
            near = [project.ref(node.source, node.path) for node in related.nodes]
            results[-1] |= filled(related=near, related_truncated=related.is_cut)
            said += [f"  related: {', '.join(near)}{' and more' * related.is_cut}"] * bool(near)
    start = when(since) if since else ""
    nothing = f"Nothing in {project.name} was updated{f' since {start}' if start else ''}."
    document = {"results": results} | filled(since=start) | page.document()
    return Reply(document, [*said, *page.closing(nothing)])


def _items(project: Project, note: Note, kinds: set[str]) -> Iterator[tuple[Note, str, str]]:
    if "entity" in kinds:
        yield note, "entity", ""
    if kinds != {"entity"} and (got := project.get_listed(note)):
        if "observation" in kinds:
            yield from ((note, "observation", observation_line(o)) for o in got.parsed.observations)
        if "relation" in kinds:
            links = (each for each in got.parsed.relations if each.target)
            yield from ((note, "relation", f"{each.type} [[{each.target}]]") for each in links)


class Tail(Recent):
    """The arguments of the `tail` tool."""

    lines: int = Field(10, ge=1, le=1_000)


@tool(Effect.READS, Tail)
def tail(project: Project, args: Tail) -> Reply:
    """List the last notes that were updated."""
    reply = recent_activity.handler(
        project, RecentActivity(timeframe=args.timeframe, page=1, page_size=args.lines)
    )
    said = list(reply.lines)
    if reply.document["has_more"]:
        said[-1] = "There are more: ask for more lines."
    return Reply({}, said)
