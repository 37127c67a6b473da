"""`traverse` and `path`."""

from collections.abc import Iterator

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.find import diagrams
from notelith.cli.commands.find.diagrams import caption, glyphs, tree_lines
from notelith.cli.json_output import to_document
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core import limits
from notelith.v1 import graph_service_pb2 as api

DIRECTIONS = options.enum_choices(api.Direction)
_DIAGRAMS = {"mermaid": diagrams.mermaid, "dot": diagrams.dot}


def add_walk_options(parser: Parser) -> None:
    """Add `--direction`, `--relation` and `--pack`, for a command that follows links."""
    parser.add_argument(
        "--direction",
        choices=DIRECTIONS,
        default="both",
        help="which way to follow links (default: both)",
    )
    parser.add_argument(
        "--relation",
        dest="relations",
        metavar="VERB",
        action="append",
        help="follow only this verb; may be repeated",
    )
    options.add_pack_option(parser)


def define_traverse(parser: Parser) -> None:
    """Define the arguments and handler of `notelith traverse`."""
    options.add_ref(parser)
    parser.add_argument("--depth", metavar="N", type=options.positive, help="hops (default: 1)")
    add_walk_options(parser)
    options.add_type_options(parser, "walk only through notes of this type; may be repeated")
    parser.add_argument(
        "--max-nodes",
        metavar="N",
        type=options.positive,
        help=f"stop after N notes (default: {limits.DEFAULT_MAX_NODES})",
    )
    parser.add_argument(
        "--max-edges",
        metavar="N",
        type=options.positive,
        help=f"report at most N edges (default: {limits.DEFAULT_EDGES_PER_NODE} times --max-nodes)",
    )
    options.add_as_of_options(parser)
    options.add_known_at(parser)
    options.add_field_option(parser)
    options.add_valid_at(parser)
    parser.add_argument(
        "--format", choices=["tree", *_DIAGRAMS], default="tree", help="(default: tree)"
    )
    parser.runs(_traverse)


def _traverse(session: Session, args: Args) -> int:
    if args.known_at and options.as_of(args):
        raise UsageError("--known-at is another way to give --revision or --at")
    request = api.TraverseRequest(
        source=session.source,
        ref=args.ref,
        depth=args.depth,
        direction=DIRECTIONS[args.direction],
        relations=args.relations,
        types=args.types,
        type_match=options.type_match(args),
        max_nodes=args.max_nodes,
        max_edges=args.max_edges,
        as_of=options.as_of(args) or args.known_at,
        valid_at=args.valid_at,
        pack=args.pack,
        fields=args.chosen,
    )
    reply = session.call("Traverse", request, api.TraverseResponse)
    if args.format in _DIAGRAMS:
        diagram = "".join(f"{line}\n" for line in _DIAGRAMS[args.format](reply))
        if session.out.json:
            session.out.document(to_document(reply) | {"diagram": diagram})
        else:
            session.out.text(diagram)
    else:
        session.out.result(reply, tree_lines(reply, request.direction))
    session.out.remarks(f"Notice: {notice}" for notice in reply.notices)
    if reply.truncated:
        session.out.tell("The walk was cut off: raise --max-nodes or --max-edges.")
    return 0


def define_path(parser: Parser) -> None:
    """Define the arguments and handler of `notelith path`."""
    options.add_ref(parser, "start")
    options.add_ref(parser, "end")
    parser.add_argument("--depth", metavar="N", type=options.positive, help="try at most N hops")
    add_walk_options(parser)
    options.add_valid_at(parser)
    parser.runs(_path)


def _path(session: Session, args: Args) -> int:
    request = api.FindPathRequest(
        source=session.source,
        from_ref=args.start,
        to_ref=args.end,
        direction=DIRECTIONS[args.direction],
        relations=args.relations,
        max_depth=args.depth,
        valid_at=args.valid_at,
        pack=args.pack,
    )
    reply = session.call("FindPath", request, api.FindPathResponse)
    session.out.result(reply, _path_lines(reply, args))
    if reply.truncated:
        session.out.tell("The search stopped at its depth: a longer path may exist.")
    return 0


def _path_lines(reply: api.FindPathResponse, args: Args) -> Iterator[str]:
    if not reply.found:
        yield f"no path from {args.start} to {args.end}"
        return
    start, *rest = reply.nodes
    yield caption(start, start.source)
    marks = glyphs()
    for edge, node in zip(reply.edges, rest, strict=True):
        arrow = marks.outwards if edge.to_id == node.id else marks.inwards
        yield f"  {edge.type} {arrow} {caption(node, start.source)}"
