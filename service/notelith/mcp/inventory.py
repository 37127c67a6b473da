"""The MCP tool that tells an agent what a statement can name: labels, verbs, fields and tags."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from notelith.core.statement_text import BUILT_IN_PROPERTIES, written
from notelith.mcp.arguments import about
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Reply, count, filled
from notelith.mcp.statements import InGraph, cell_text, clipped, fetch, plain, request_of
from notelith.mcp.tools import Effect, tool
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT
from notelith.v1.query_service_pb2 import RunQueryRequest

_GUIDE = [
    "A note is a node, and its type is its label. A link is a relationship, named by its verb.",
    "A field (frontmatter key, observation category or inline field) is a property. Names match "
    "in snake form, so n.due_date finds `Due Date`.",
    "Several values are a list: `'x' IN n.field` takes one or several. A field of the type node is "
    "the note that it links to. Compare a date with date('2026-07-12'), not with text.",
    f"Every note also has: {', '.join(BUILT_IN_PROPERTIES)}.",
    "n.tasks lists checkboxes as {status: open|done|other, text, due, tags, fields, line}, and "
    "n.observations as {category, content, value, tags, line}: UNWIND them.",
    "Null sorts first with DESC, so filter with IS NOT NULL. =~ must match the whole text.",
    "CALL notes.search(text), notes.similar(n) and notes.unlinkedMentions(n) YIELD node, score, "
    "snippet. CALL graph.pageRank() YIELD node, score; graph.communities() YIELD node, community.",
]
_NAME_CHARACTERS = 80
_EXAMPLE_CHARACTERS = 60
# The most types at one end of a verb, and fields of one label.
_MOST_ENDS, _MOST_OWN_FIELDS = 5, 12
# What each of the four lists may take, so that a reply stays under about 10,000 tokens.
_LIST_CHARACTERS = 9_000


class DescribeGraph(InGraph):
    """The arguments of the `describe_graph` tool."""

    label: str = about("Give only the verbs, fields and tags of the notes with this label.", "")
    max_items: int = about("The most of each kind, the commonest first.", 30, ge=1, le=200)


class _Listing(NamedTuple):
    """The commonest items of one kind, each also as a line, and how many there are in all."""

    items: list[Document]
    lines: list[str]
    total: int


@tool(Effect.READS, DescribeGraph)
def describe_graph(project: Project, args: DescribeGraph) -> Reply:
    """List what a query_graph statement can name, with counts: labels, verbs with the types that
    they join, fields with their types and an example, and tags. Read it before writing a statement.
    """
    reader = _Reader(project, request_of(project, args), args)
    listings = {"verbs": reader.verbs(), "fields": reader.fields(), "tags": reader.tags()}
    if not args.label:
        listings = {"labels": reader.labels()} | listings
    notes = reader.notes()
    document = filled(label=args.label) | {"notes": notes, "revision": reader.revision}
    labelled = f" with the label {_name(args.label)}" * bool(args.label)
    lines = [f"{count(notes, 'note')}{labelled}, at revision {reader.revision}."]
    for kind, listing in listings.items():
        document |= {kind: listing.items, f"total_{kind}": listing.total}
        lines += _section(kind, listing)
    is_cut = any(len(listing.items) < listing.total for listing in listings.values())
    more = ["For the rest, give a label, raise max_items, or CALL notes.fields() and its kin."]
    guide = [] if args.label else _GUIDE
    document |= {"truncated": is_cut} | filled(guide=guide)
    return Reply(document, [*lines, *more * is_cut, *["How to ask:"] * bool(guide), *guide])


class _Reader:
    """Runs the statements of one inventory."""

    def __init__(self, project: Project, request: RunQueryRequest, args: DescribeGraph) -> None:
        self._project, self._request, self._most = project, request, args.max_items
        self._notes = f"(n:{written(args.label)})" if args.label else "(n)"
        self.revision = 0
        request.parameters["most"].integer = args.max_items
        label = request.parameters["label"]
        if args.label:
            label.text = args.label

    def notes(self) -> int:
        return int(self._rows(f"MATCH {self._notes} RETURN count(n)")[0][0])

    def labels(self) -> _Listing:
        # So that each label has the fields of its own notes, as it has their count.
        self._request.type_match, before = TYPE_MATCH_EXACT, self._request.type_match
        rows = self._rows(
            "CALL notes.labels() YIELD label WITH label LIMIT $most "
            "CALL notes.fields(label) YIELD field "
            f"RETURN label, collect(field)[..{_MOST_OWN_FIELDS + 1}]"
        )
        self._request.type_match, own = before, dict[str, list[str]](rows)

        def item(label: str, number: int) -> tuple[Document, str]:
            fields = _few(own.get(label, []), _MOST_OWN_FIELDS)
            line = f"{_name(label)} {number}" + f": {', '.join(fields)}" * bool(fields)
            return {"label": _name(label), "count": number, "fields": fields}, line

        return self._listing("CALL notes.labels() YIELD label, count", "label, count", item)

    def verbs(self) -> _Listing:
        def item(verb: str, number: int, *ends: list[str]) -> tuple[Document, str]:
            start, end = (_few(types, _MOST_ENDS) for types in ends)
            line = f"(:{'|'.join(start)})-[:{_name(verb)}]->(:{'|'.join(end)}) {number}"
            return {"verb": _name(verb), "count": number, "from": start, "to": end}, line

        columns = "verb, count, fromTypes, toTypes"
        return self._listing(f"CALL notes.verbs($label) YIELD {columns}", columns, item)

    def fields(self) -> _Listing:
        def item(field: str, number: int, types: list[str], example: Any) -> tuple[Document, str]:
            text = clipped(cell_text(example), _EXAMPLE_CHARACTERS)
            example = example if text == cell_text(example) else text
            line = f"{_name(field)} {number} {'|'.join(types)}, such as {text}"
            return {
                "field": _name(field),
                "count": number,
                "types": types,
                "example": example,
            }, line

        columns = "field, count, types, example"
        return self._listing(f"CALL notes.fields($label) YIELD {columns}", columns, item)

    def tags(self) -> _Listing:
        def item(tag: str, number: int) -> tuple[Document, str]:
            tag = clipped(tag, _NAME_CHARACTERS)
            return {"tag": tag, "count": number}, f"{cell_text(tag)} {number}"

        start = "CALL notes.tags() YIELD tag, count AS notes"
        if self._request.parameters["label"].text:
            start = (
                f"MATCH {self._notes} UNWIND n.tags AS tag "
                "WITH tag, count(*) AS notes ORDER BY notes DESC, tag"
            )
        return self._listing(start, "tag, notes", item)

    def _listing(
        self, start: str, columns: str, item: Callable[..., tuple[Document, str]]
    ) -> _Listing:
        """List the first rows that the clauses in `start` give. `item` takes a row's `columns`."""
        ((total, rows),) = self._rows(f"{start} RETURN count(*), collect([{columns}])[..$most]")
        listing, room = _Listing([], [], total), _LIST_CHARACTERS
        for document, line in (item(*row) for row in rows):
            if (room := room - len(cell_text(document))) < 0:
                break
            listing.items.append(document)
            listing.lines.append(line)
        return listing

    def _rows(self, statement: str) -> list[Any]:
        self._request.statement = statement
        answer = fetch(self._project, self._request)
        self.revision = answer.revision
        return [
            [plain(self._project, value, brief=True) for value in row.values] for row in answer.rows
        ]


def _name(name: str) -> str:
    return written(clipped(name, _NAME_CHARACTERS))


def _few(names: list[str], most: int) -> list[str]:
    return [*map(_name, names[:most]), *["…"] * (len(names) > most)]


def _section(kind: str, listing: _Listing) -> Iterator[str]:
    shown = len(listing.items)
    part = f" ({shown:,} of {listing.total:,})" * (shown < listing.total)
    heading = f"{kind.capitalize()}{part}:"
    if kind == "tags" or not shown:
        yield f"{heading} {', '.join(listing.lines) or 'none'}"
    else:
        yield heading
        yield from (f"  {line}" for line in listing.lines)
