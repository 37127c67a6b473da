"""`schema graph` and `explain`, and `schema diff` of packs."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

from notelith.cli.arguments import Args
from notelith.cli.commands.find.diagrams import mermaid_text
from notelith.cli.commands.schema.packs import choice_of
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1 import pack_service_pb2 as api

_ANY = "*"


def add_commands(parser: Parser) -> None:
    """Add `graph` and `explain` to the `schema` command."""
    graph = parser.command("graph", "draw a pack's types, and the verbs between them", _graph)
    graph.add_argument(
        "pack", metavar="NAME|FILE", nargs="?", type=str, help="default: the active pack"
    )
    graph.add_argument(
        "--format", choices=("ascii", "mermaid"), default="ascii", help="(default: ascii)"
    )
    graph.add_argument("--used", action="store_true", help="only the types that notes have")

    explain = parser.command("explain", "describe a type in plain English", _explain)
    explain.add_argument("type", metavar="TYPE")
    explain.add_argument("--pack", metavar="NAME|FILE", type=str, help="default: the active pack")


def ref_to(pack: str | None) -> api.PackRef:
    """Convert a `NAME|FILE` argument to a `PackRef`. None means the active pack."""
    return api.PackRef(**choice_of(pack))


def _graph(session: Session, args: Args) -> int:
    request = api.GetTypeGraphRequest(source=session.source, pack=ref_to(args.pack))
    reply = session.call("GetTypeGraph", request, api.GetTypeGraphResponse)
    if args.used:
        types = [type for type in reply.types if type.note_count]
        names = {_ANY, *(type.name for type in types)}
        edges = [edge for edge in reply.edges if {edge.from_type, edge.to_type} <= names]
        reply = api.GetTypeGraphResponse(
            pack=reply.pack, types=types, edges=edges, revision=reply.revision
        )
    session.out.result(reply, _mermaid(reply) if args.format == "mermaid" else _ascii(reply))
    return 0


def _by_primitive(reply: api.GetTypeGraphResponse) -> Iterator[tuple[str, list[api.TypeNode]]]:
    ordered = sorted(reply.types, key=lambda type: (not type.primitive, type.primitive, type.name))
    for primitive, types in groupby(ordered, lambda type: type.primitive):
        yield primitive or "undeclared", list(types)


def _label(type: api.TypeNode) -> str:
    return f"{type.name} ({type.note_count:,})" if type.note_count else type.name


def _verb(edge: api.TypeEdge) -> str:
    return f"{edge.verb} x{edge.link_count:,}" if edge.link_count else edge.verb


def _ascii(reply: api.GetTypeGraphResponse) -> Iterator[str]:
    yield f"{reply.pack.identity}: {count(len(reply.types), 'type')}; * is any type"
    for primitive, types in _by_primitive(reply):
        yield ""
        yield f"[{primitive}]"
        for type in types:
            last = type is types[-1]
            yield f"{'`' if last else '|'}-- {_label(type)}"
            for edge in reply.edges:
                start = f"{' ' if last else '|'}     "
                if edge.from_type == type.name:
                    arrow = f"--{_verb(edge)}-->" if edge.verb else "==alias==>"
                    yield f"{start}{arrow} {edge.to_type}"
                elif (edge.from_type, edge.to_type) == (_ANY, type.name):
                    yield f"{start}<--{_verb(edge)}-- {_ANY}"
    if general := [e.verb for e in reply.edges if e.from_type == e.to_type == _ANY]:
        yield ""
        yield from (f"{_ANY} --{verb}--> {_ANY}" for verb in general)


def _mermaid(reply: api.GetTypeGraphResponse) -> Iterator[str]:
    names = {type.name: f"t{at}" for at, type in enumerate(reply.types)}
    yield "flowchart LR"
    for at, (primitive, types) in enumerate(_by_primitive(reply)):
        yield f"  subgraph p{at} [{mermaid_text(primitive)}]"
        yield from (f"    {names[type.name]}[{mermaid_text(_label(type))}]" for type in types)
        yield "  end"
    for edge in reply.edges:
        for end in (edge.from_type, edge.to_type):
            if end not in names:
                names[end] = f"t{len(names)}"
                yield f"  {names[end]}([{mermaid_text('any type' if end == _ANY else end)}])"
        arrow = f"-->|{mermaid_text(_verb(edge))}|" if edge.verb else "-.->|alias|"
        yield f"  {names[edge.from_type]} {arrow} {names[edge.to_type]}"


def _explain(session: Session, args: Args) -> int:
    request = api.ExplainTypeRequest(source=session.source, type=args.type, pack=ref_to(args.pack))
    reply = session.call("ExplainType", request, api.ExplainTypeResponse)
    wrapped = (
        textwrap.wrap(each, 100, break_on_hyphens=False, subsequent_indent="  ")
        for each in reply.sentences
    )
    session.out.result(reply, (line for lines in wrapped for line in lines))
    return 0


def diff_packs(session: Session, before: str | None, after: str) -> int:
    """Print the differences between two packs. A `before` of None is the active pack."""
    request = api.DiffPacksRequest(
        source=session.source, before=ref_to(before), after=ref_to(after)
    )
    reply = session.call("DiffPacks", request, api.DiffPacksResponse)
    lines = [
        f"~ {d.path}: {d.before} -> {d.after}"
        if d.before and d.after
        else f"{'+' if d.after else '-'} {d.path}: {d.after or d.before}"
        for d in reply.differences
    ]
    verdict = (
        f"{reply.before.identity} to {reply.after.identity}: {count(len(lines), 'difference')}"
    )
    session.out.result(reply, [*lines, verdict])
    return 0
