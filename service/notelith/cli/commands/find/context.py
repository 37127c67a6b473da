"""`context` and `experts`."""

from collections.abc import Iterator

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.find.walks import DIRECTIONS, add_walk_options
from notelith.cli.output import count, place
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core import limits
from notelith.v1 import context_service_pb2 as api
from notelith.v1.search_service_pb2 import SEARCH_MODE_UNSPECIFIED, SearchMode

_KINDS = options.enum_choices(api.QueryKind)
_MODES = options.enum_choices(SearchMode)


def _add_search_options(parser: Parser) -> None:
    parser.add_argument("--all-sources", action="store_true", help="search every source")
    parser.add_argument("--mode", choices=_MODES, help="how to search (default: as the source is)")


def _check_sources(session: Session, args: Args) -> None:
    if args.all_sources and session.source:
        raise UsageError("give --source or --all-sources, not both")


def define_context(parser: Parser) -> None:
    """Define the arguments and handler of `notelith context`."""
    parser.add_argument("query", metavar="QUERY", nargs="+", help="a ref or URL, or a question")
    parser.add_argument(
        "--as",
        dest="kind",
        choices=_KINDS,
        help="how to read QUERY (default: as a ref if it names one note)",
    )
    parser.add_argument(
        "--depth", metavar="N", type=options.whole_number(0, 2**31 - 1), help="hops (default: 1)"
    )
    parser.add_argument(
        "--max-tokens",
        metavar="N",
        type=options.positive,
        help=f"the budget (default: {limits.DEFAULT_CONTEXT_TOKENS})",
    )
    parser.add_argument(
        "--max-notes",
        metavar="N",
        type=options.positive,
        help=f"take at most N notes (default: {limits.DEFAULT_CONTEXT_NOTES})",
    )
    for bound, meaning in (("since", "at or after"), ("until", "before")):
        parser.add_argument(
            f"--{bound}",
            metavar="TIME",
            type=options.moment,
            help=f"only notes updated {meaning} this time",
        )
    options.add_type_options(parser, "only notes of this type; may be repeated")
    add_walk_options(parser)
    _add_search_options(parser)
    parser.add_argument("--rerank", action="store_true", help="order hits with a cross-encoder")
    parser.runs(_context)


def _context(session: Session, args: Args) -> int:
    _check_sources(session, args)
    request = api.BuildContextRequest(
        source=session.source,
        query=" ".join(args.query),
        kind=_KINDS.get(args.kind, api.QUERY_KIND_UNSPECIFIED),
        depth=args.depth,
        max_tokens=args.max_tokens,
        max_notes=args.max_notes,
        since=args.since,
        until=args.until,
        types=args.types,
        type_match=options.type_match(args),
        direction=DIRECTIONS[args.direction],
        relations=args.relations,
        all_sources=args.all_sources,
        mode=_MODES.get(args.mode, SEARCH_MODE_UNSPECIFIED),
        rerank=args.rerank,
        pack=args.pack,
    )
    reply = session.call("BuildContext", request, api.BuildContextResponse)
    if session.out.json:
        session.out.document(reply)
    else:
        session.out.text(reply.markdown)
    session.out.remarks(reply.notices)
    return 0


def define_experts(parser: Parser) -> None:
    """Define the arguments and handler of `notelith experts`."""
    parser.add_argument("topic", metavar="TOPIC", nargs="+", help="any text")
    parser.add_argument(
        "--limit",
        metavar="N",
        type=options.positive,
        help=f"list at most N (default: {limits.DEFAULT_EXPERTS})",
    )
    options.add_type_options(parser, "rank this type, not the pack's experts; may be repeated")
    options.add_pack_option(parser)
    _add_search_options(parser)
    parser.runs(_experts)


def _experts(session: Session, args: Args) -> int:
    _check_sources(session, args)
    request = api.FindExpertsRequest(
        source=session.source,
        topic=" ".join(args.topic),
        all_sources=args.all_sources,
        limit=args.limit,
        types=args.types,
        type_match=options.type_match(args),
        mode=_MODES.get(args.mode, SEARCH_MODE_UNSPECIFIED),
        pack=args.pack,
    )
    reply = session.call("FindExperts", request, api.FindExpertsResponse)
    lines = (line for expert in reply.experts for line in _expert_lines(expert, args.all_sources))
    session.out.result(reply, lines)
    session.out.remarks(reply.notices)
    if reply.truncated:
        session.out.remarks(["There are more: raise --limit."])
    return 0


def _expert_lines(expert: api.Expert, with_source: bool) -> Iterator[str]:
    path = f"{expert.source}::{expert.path}" if with_source else expert.path
    yield f"{expert.score:.2f}  {expert.title} ({expert.type})  {path}"
    if expert.own_score:
        yield f"  {expert.own_score:.2f}  {place(expert.path, expert.line)}  {expert.snippet}"
    for each in expert.evidence:
        verbs = ", ".join(dict.fromkeys(edge.type for edge in each.edges))
        yield f"  {each.score:.2f}  {place(each.note.path, each.line)} ({verbs})  {each.snippet}"
    if more := expert.evidence_count - len(expert.evidence):
        rest = max(expert.linked_score - sum(each.score for each in expert.evidence), 0)
        yield f"  {rest:.2f}  {count(more, 'more linked note')}"
