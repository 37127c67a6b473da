"""The MCP tools that follow links from a note."""

from collections.abc import Iterable, Iterator
from typing import Literal

from google.protobuf.timestamp_pb2 import Timestamp
from pydantic import Field

from notelith.core import limits
from notelith.core.times import to_ms
from notelith.mcp import lines
from notelith.mcp.arguments import IDENTIFIER, Formatted, InProject, Paged, Words, about, moment
from notelith.mcp.project import Project
from notelith.mcp.replies import (
    Document,
    Page,
    Reply,
    count,
    filled,
    first_few,
    names_of,
    observation_line,
    when,
)
from notelith.mcp.tools import Effect, tool
from notelith.v1 import graph_service_pb2 as api
from notelith.v1.note_pb2 import Node
from notelith.v1.note_service_pb2 import GetNoteResponse

_SCHEME = "memory://"
_MOST_NODES = limits.ALL["traversal_nodes"]
_BODY_CHARACTERS = 4_000
_OBSERVATIONS = 50
_DIRECTIONS = {"out": api.DIRECTION_OUT, "in": api.DIRECTION_IN, "both": api.DIRECTION_BOTH}


class BuildContext(InProject, Paged):
    """The arguments of the `build_context` tool."""

    url: str = about(f"{IDENTIFIER} A * matches many notes, as in memory://plans/*.")
    depth: int = about("How many links to follow from each.", 1, ge=0, le=10)
    timeframe: str = about("Give only related notes updated since then, such as 7d.", "")
    max_related: int = about("Related notes for each, the nearest first.", 10, ge=0, le=100)
    compact: bool = about("Leave out the text and the observations.", False)
    page_size: int = Field(10, ge=1, le=50)
    output_format: Literal["text", "json"] = "json"


@tool(Effect.READS, BuildContext)
def build_context(project: Project, args: BuildContext) -> Reply:
    """Pick up a topic: give a note with its observations, and the notes and relations around it."""
    since = moment("timeframe", args.timeframe)
    page = Page(_primaries(project, args), args)
    results: list[Document] = []
    said: list[str] = []
    for ref in page.items:
        got = project.get(ref)
        related = Related(project, got.note.id, args.depth, args.max_related, since)
        own = _own(project, got, args.compact)
        results.append(own | related.document())
        if args.output_format == "text":
            said += [*_own_lines(project, got, own), *related.lines(), ""]
    metadata = filled(uri=args.url, depth=args.depth, timeframe=since and when(since))
    document = {"results": results, "metadata": metadata} | page.document()
    return Reply(document, [*said, *page.closing("No note fits the URL.")])


def _primaries(project: Project, args: BuildContext) -> Iterator[str]:
    if "*" not in args.url:
        return iter([args.url])
    url = _SCHEME + args.url.removeprefix(_SCHEME)
    request = api.TraverseRequest(
        source=project.name, ref=url, max_nodes=min(args.reach, _MOST_NODES), max_edges=1
    )
    starts = project.caller.call("Traverse", request, api.TraverseResponse).starts
    # The URL may name a part of its one note, which the id would lose.
    return iter([url] if len(starts) == 1 else [node.id for node in starts])


def _own(project: Project, got: GetNoteResponse, compact: bool) -> Document:
    note = got.note
    primary = {"type": "entity", "note_type": note.type} | names_of(note)
    primary |= filled(
        project=note.source != project.name and note.source, updated_at=when(note.update_time)
    )
    if compact:
        return {"primary_result": primary}
    text, observations = got.excerpt.content, list(got.parsed.observations)
    if got.HasField("excerpt"):
        observations = [each for each in observations if each.content in text]
    else:
        every = lines.split(note.content)
        text = "".join(every[lines.first_of_body(got, every) - 1 :])
    primary |= {"content": text[:_BODY_CHARACTERS]}
    primary |= filled(content_truncated=len(text) > _BODY_CHARACTERS)
    listed = [
        filled(category=each.category, content=each.content, context=each.context)
        for each in observations[:_OBSERVATIONS]
    ]
    left_out = filled(observations_left_out=len(observations) - len(listed))
    return {"primary_result": primary, "observations": listed} | left_out


def _own_lines(project: Project, got: GetNoteResponse, own: Document) -> Iterator[str]:
    note, primary = got.note, own["primary_result"]
    yield f"{project.ref(note.source, note.path)} | {note.title} ({note.type})"
    yield from (f"> {line.rstrip()}" for line in lines.split(primary.get("content", "")))
    if primary.get("content_truncated"):
        yield "That is only its start: read_note gives the rest. It observes:"
        yield from first_few([f"- {observation_line(each)}" for each in got.parsed.observations])


class Related:
    """The nearest notes, with the edges among them and the start."""

    def __init__(
        self, project: Project, id: str, depth: int, most: int, since: Timestamp | None = None
    ) -> None:
        self._project = project
        walk = api.TraverseResponse()
        if depth:
            room = limits.DEFAULT_MAX_NODES if since else max(most, 1)
            request = api.TraverseRequest(source=project.name, ref=id, depth=depth, max_nodes=room)
            walk = project.caller.call("Traverse", request, api.TraverseResponse)
        self.nodes: list[Node] = []
        self.is_cut, self._too_old = walk.truncated, 0
        for node in walk.nodes:
            if len(self.nodes) == most:
                self.is_cut = True
                break
            got = project.get_listed(node) if since else None
            if since and got and to_ms(got.note.update_time) < to_ms(since):
                self._too_old += 1
            else:
                self.nodes.append(node)
        titles = {node.id: node.title for node in (*walk.starts, *self.nodes)}
        self._edges = [
            (titles[edge.from_id], edge.type, titles[edge.to_id])
            for edge in walk.edges
            if edge.from_id in titles and edge.to_id in titles
        ]
        loose = dict.fromkeys(
            (titles[link.id], link.type, link.target, link.candidate_count)
            for link in walk.unresolved
            if link.id in titles
        )
        self.is_cut |= len(loose) > most or len(self._edges) > limits.DEFAULT_EDGES_PER_NODE * most
        self._loose = list(loose)[:most]
        del self._edges[limits.DEFAULT_EDGES_PER_NODE * most :]

    def document(self) -> Document:
        """Return the related notes and relations as JSON fields."""
        found = [{"type": "entity"} | _node(self._project, node) for node in self.nodes]
        found += (
            {"type": "relation", "relation_type": verb, "from_entity": start, "to_entity": end}
            for start, verb, end in self._edges
        )
        found += (
            {"type": "relation", "relation_type": verb, "from_entity": start, "to_name": name}
            for start, verb, name, _ in self._loose
        )
        return {"related_results": found} | filled(
            related_truncated=self.is_cut, related_older_than_timeframe=self._too_old
        )

    def lines(self) -> Iterator[str]:
        """Yield the related notes and relations as lines of text."""
        yield from (f"related: {_node_line(self._project, node)}" for node in self.nodes)
        yield from (f"{start} -{verb}-> {end}" for start, verb, end in self._edges)
        yield from (_loose_line(*link) for link in self._loose)
        if self._too_old:
            yield f"Left out as older than the timeframe: {count(self._too_old, 'note')}."
        if self.is_cut:
            yield "More is related than max_related allows."


def _node(project: Project, node: Node) -> Document:
    fields = {"title": node.title, "file_path": node.path, "note_type": node.type}
    return fields | filled(project=node.source != project.name and node.source, depth=node.depth)


def _node_line(project: Project, node: Node) -> str:
    return f"{project.ref(node.source, node.path)} | {node.title} ({node.type})"


def _loose_line(start: str, verb: str, name: str, candidates: int) -> str:
    why = f"fits {candidates:,} notes" if candidates else "no such note"
    return f"{start} -{verb}-> [[{name}]] ({why})"


class Traverse(InProject, Formatted, Paged):
    """The arguments of the `traverse` tool."""

    identifier: str = about(f"{IDENTIFIER} A URL with * starts from many.")
    depth: int = Field(1, ge=1, le=limits.ALL["traversal_depth"])
    direction: Literal["out", "in", "both"] = "both"
    relations: Words = about("Follow only these verbs.", [])
    note_types: Words = about("Walk only to and through notes of these types.", [])
    valid_at: str = about("In a project with memory, follow the relations that held then.", "")
    page_size: int = Field(50, ge=1, le=1_000)


@tool(Effect.READS, Traverse)
def traverse(project: Project, args: Traverse) -> Reply:
    """Walk the graph from a note. It lists the notes reached, the nearest first, each with the
    relations that join it to those before it.
    """
    nodes = min(max(args.reach, limits.DEFAULT_MAX_NODES), _MOST_NODES)
    request = api.TraverseRequest(
        source=project.name,
        ref=args.identifier,
        depth=args.depth,
        direction=_DIRECTIONS[args.direction],
        relations=args.relations,
        types=args.note_types,
        max_nodes=nodes,
        valid_at=moment("valid_at", args.valid_at),
    )
    walk = project.caller.call("Traverse", request, api.TraverseResponse)
    reached = [*walk.starts, *walk.nodes]
    page = Page(iter(reached) if walk.truncated else reached, args)
    joins = _joins(project, walk, reached, page.items)
    results, said = [], list[str]()
    for node in page.items:
        relations = first_few(joins[node.id])
        results.append(_node(project, node) | {"depth": node.depth} | filled(relations=relations))
        said += [f"{node.depth} {_node_line(project, node)}", *(f"  {r}" for r in relations)]
    said += page.closing("No note fits the URL.")
    said += [f"The walk stopped at {nodes:,} notes, or at its limit of edges."] * walk.truncated
    return Reply({"nodes": results} | page.document() | filled(truncated=walk.truncated), said)


def _joins(
    project: Project, walk: api.TraverseResponse, reached: list[Node], wanted: Iterable[Node]
) -> dict[str, list[str]]:
    """Group edge lines by note: each edge under the end reached later, plus unresolved links."""
    order = {node.id: at for at, node in enumerate(reached)}
    joins: dict[str, list[str]] = {node.id: [] for node in wanted}
    for edge in walk.edges:
        if edge.from_id not in order or edge.to_id not in order:
            continue
        other, later = sorted((order[edge.from_id], order[edge.to_id]))
        if (own := reached[later].id) in joins:
            arrow = f"-{edge.type}->" if own == edge.from_id else f"<-{edge.type}-"
            joins[own].append(f"{arrow} {project.ref(reached[other].source, reached[other].path)}")
    for link in walk.unresolved:
        if link.id in joins:
            line = _loose_line("", link.type, link.target, link.candidate_count)
            joins[link.id].append(line.lstrip())
    return joins
