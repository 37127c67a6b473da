"""The MCP tool that runs a statement, with a reply that is bounded in rows and in size."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from notelith.core.errors import NotelithError, invalid
from notelith.core.names import shown
from notelith.core.statement_text import split_at
from notelith.mcp.arguments import Formatted, InProject, Object, Words, about, moment
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Reply, count, filled, first_few
from notelith.mcp.tools import Effect, tool
from notelith.v1 import query_service_pb2 as api
from notelith.v1.note_pb2 import (
    TYPE_MATCH_EXACT,
    TYPE_MATCH_UNSPECIFIED,
    AsOf,
    QueryMap,
    QueryValue,
)

# About 10,000 tokens, as for a read.
_REPLY_CHARACTERS = 40_000
# What a value may have of them even among many rows.
_CELL_CHARACTERS = 1_000
_EXCERPT_CHARACTERS = 40
_DEEPEST_PARAMETER = 30
# Text that would be read as another value, or as several cells, if it had no quotes.
_AMBIGUOUS = re.compile(r'\A(?:[\s"\[{]|(?:null|true|false|-?\d[.\d]*(?:e\S+)?|)\Z)|\s\Z|[|\n\r]')


class InGraph(InProject, Formatted):
    """The arguments that choose whose notes are the graph, and at what time."""

    projects: Words = about("Read these projects together instead.", [])
    all_projects: bool = False
    exact: bool = about("Do not widen a label by the pack's aliases of that type.", False)
    revision: int | None = about("The notes as of this revision.", None, ge=0, le=2**63 - 1)
    at: str = about("The notes as of this time, such as 2026-07-12, or 7d for a week ago.", "")
    valid_at: str = about("In a project with memory, the facts that held at this date.", "")


def request_of(project: Project, args: InGraph) -> api.RunQueryRequest:
    """Build the request that the arguments describe, with no statement yet."""
    if sum(map(bool, (args.project or args.project_id, args.projects, args.all_projects))) > 1:
        raise invalid("project", "and projects and all_projects exclude each other")
    if args.revision is not None and args.at:
        raise invalid("revision", "and at exclude each other")
    as_of = None if args.revision is None else AsOf(revision=args.revision)
    return api.RunQueryRequest(
        sources=[] if args.all_projects else args.projects or [project.name],
        all_sources=args.all_projects,
        type_match=TYPE_MATCH_EXACT if args.exact else TYPE_MATCH_UNSPECIFIED,
        as_of=AsOf(time=moment("at", args.at)) if args.at else as_of,
        valid_at=moment("valid_at", args.valid_at),
    )


def fetch(project: Project, request: api.RunQueryRequest) -> api.RunQueryResponse:
    """Run a statement, and merge its replies into one."""
    answer, *rest = project.caller.stream("RunQuery", request, api.RunQueryResponse)
    for reply in rest:
        answer.rows.extend(reply.rows)
    return answer


def plain(project: Project, value: QueryValue, *, brief: bool) -> Any:
    """Convert to what JSON can hold. With `brief`, a note is only its identifier."""

    def note(own: Any) -> Any:
        if brief:
            return project.ref(own.source, own.path)
        names = {"title": own.title, "file_path": own.path, "note_type": own.type}
        return names | filled(project=own.source != project.name and own.source)

    def entries(own: QueryMap) -> Document:
        return {entry.key: plain(project, entry.value, brief=brief) for entry in own.entries}

    match kind := value.WhichOneof("kind"):
        case None:
            return None
        case "real" if not math.isfinite(value.real):
            return json.dumps(value.real)
        case "list":
            return [plain(project, item, brief=brief) for item in value.list.values]
        case "map":
            return entries(value.map)
        case "note":
            return note(value.note)
        case "relationship":
            return {
                "type": value.relationship.type,
                "properties": entries(value.relationship.properties),
            }
        case "path":
            notes = value.path.notes
            steps = [note(notes[0])]
            for at, own in enumerate(value.path.relationships):
                arrow = f"-{own.type}->" if own.from_id == notes[at].id else f"<-{own.type}-"
                steps += [arrow, note(notes[at + 1])]
            return steps
    return getattr(value, kind)


def cell_text(value: Any) -> str:
    """Format a plain value as JSON, but leave a text bare where that cannot mislead."""
    if isinstance(value, str) and not _AMBIGUOUS.search(value):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def clipped(text: str, most: int) -> str:
    """Shorten a text to `most` characters, the last of them an ellipsis."""
    return text if len(text) <= most else f"{text[: max(most - 1, 0)]}…"


class QueryGraph(InGraph):
    """The arguments of the `query_graph` tool."""

    statement: str = about(
        "Such as: MATCH (b:book)-[:author]->(a) WHERE b.rating > $least "
        "RETURN b, b.rating, a.title ORDER BY b.rating DESC"
    )
    parameters: Object = about("The value of each $name. For a date, write date($name).", {})
    max_rows: int = Field(50, ge=1, le=1_000)


@tool(Effect.READS, QueryGraph)
def query_graph(project: Project, args: QueryGraph) -> Reply:
    """Filter, join, count or rank notes with one read-only Cypher statement. Notes are nodes, their
    types are labels, their links are relationships and their fields are properties. Call
    describe_graph first for the names. A note that is returned serves as an identifier.
    """
    request = request_of(project, args)
    request.statement, request.max_rows = args.statement, args.max_rows
    for name, value in args.parameters.items():
        try:
            _fill(request.parameters[name], value, _DEEPEST_PARAMETER)
        except ValueError as error:
            raise invalid("parameters", f"cannot have that {shown(name)}: {error}") from None
    try:
        answer = fetch(project, request)
    except NotelithError as error:
        raise _with_excerpt(error, args.statement) from None
    table = _Table(project, answer, brief=args.output_format == "text")
    notices = first_few([*map(_notice, answer.notices)]) + table.cuts()
    plan = _plan_lines(answer.plan)
    document = {"columns": table.columns, "rows": table.rows, "truncated": table.is_cut}
    document |= {"revision": answer.revision} | filled(notices=notices, plan=plan)
    lines = table.lines() if table.rows or not plan else []
    return Reply(document, [*lines, *plan, *(f"Notice: {notice}" for notice in notices)])


class _Table:
    """As many of an answer's rows as fit a reply, with any value that is too long shortened."""

    def __init__(self, project: Project, answer: api.RunQueryResponse, *, brief: bool) -> None:
        self._answer = answer
        self._shortened = 0
        share = _REPLY_CHARACTERS // max(len(answer.columns), 1)
        self._widest = min(share, max(_CELL_CHARACTERS, share // max(len(answer.rows), 1)))
        self.columns = list(answer.columns)
        self.rows: list[list[Any]] = []
        room = _REPLY_CHARACTERS
        for row in answer.rows:
            values = [plain(project, value, brief=brief) for value in row.values]
            texts = [*map(cell_text, values)]
            room -= sum(min(len(text), self._widest) + 3 for text in texts)
            if room < 0 and self.rows:
                break
            self.rows.append([*map(self._fitted, values, texts)])
        self.is_cut = answer.truncated or len(self.rows) < len(answer.rows)

    def _fitted(self, value: Any, text: str) -> Any:
        if len(text) <= self._widest:
            return value
        self._shortened += 1
        return clipped(value if isinstance(value, str) else text, self._widest)

    def lines(self) -> Iterator[str]:
        for row in (self.columns, *self.rows):
            yield " | ".join(map(cell_text, row))
        if not self.rows:
            yield "No rows."

    def cuts(self) -> list[str]:
        said = []
        if self.is_cut:
            is_full = len(self.rows) < len(self._answer.rows)
            advice = "no more fit a reply, so return less" if is_full else "raise max_rows"
            said.append(
                f"there are more rows than these {len(self.rows):,}: "
                f"{advice}, aggregate, or go on with ORDER BY and SKIP"
            )
        if self._shortened:
            said.append(
                f"{count(self._shortened, 'value')} of over {self._widest:,} characters became "
                "shortened text, ending in …: return a part, or UNWIND a list"
            )
        return said


def _fill(message: QueryValue, value: Any, depth: int) -> None:
    """Set a message to a JSON value. Raises `ValueError` if the value is too large or too deep."""
    if depth < 0:
        raise ValueError(f"it nests more than {_DEEPEST_PARAMETER} levels deep")
    match value:
        case bool():
            message.boolean = value
        case int():
            message.integer = value
        case float():
            message.real = value
        case str():
            message.text = value
        case list():
            message.list.SetInParent()
            for item in value:
                _fill(message.list.values.add(), item, depth - 1)
        case dict():
            message.map.SetInParent()
            for key, item in value.items():
                _fill(message.map.entries.add(key=key).value, item, depth - 1)


def _with_excerpt(error: NotelithError, statement: str) -> NotelithError:
    """Add the words around the error's place, since a model cannot count columns."""
    if not (place := split_at(error, statement)):
        return error
    excerpt = f"{place.before[-_EXCERPT_CHARACTERS:]}<HERE>{place.after[:_EXCERPT_CHARACTERS]}"
    return NotelithError(error.reason, f"{error.message} (at: {excerpt})", **error.metadata)


def _notice(notice: api.QueryNotice) -> str:
    place = f"line {notice.line}, column {notice.column}: " if notice.line else ""
    return place + clipped(notice.message, _CELL_CHARACTERS)


def _plan_lines(plan: Sequence[api.QueryPlanStep]) -> list[str]:
    lines, room = [], _REPLY_CHARACTERS // 4
    for step in plan:
        figures = [f"about {step.estimated_rows:,.0f} rows"] * step.HasField("estimated_rows")
        figures += [f"gave {step.rows:,} in {step.seconds * 1000:.2f} ms"] * step.HasField("rows")
        line = f"{'  ' * step.depth}{step.operator} {clipped(step.detail, _CELL_CHARACTERS)}"
        lines.append(line.rstrip() + (f" ({'; '.join(figures)})" if figures else ""))
        if (room := room - len(lines[-1])) < 0 and len(lines) < len(plan):
            return [*lines, f"and {count(len(plan) - len(lines), 'more step')}"]
    return lines
