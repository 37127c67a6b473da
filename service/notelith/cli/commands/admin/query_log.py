"""`query-log` and `replay`."""

from collections.abc import Iterator

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.output import place
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.names import shown
from notelith.v1 import context_service_pb2 as api

_SWITCH = {"on": True, "off": False}


def define_query_log(parser: Parser) -> None:
    """Define the arguments and handler of `notelith query-log`."""
    parser.add_argument("switch", nargs="?", choices=_SWITCH, help="start or stop recording")
    parser.add_argument("--clear", action="store_true", help="erase what has been recorded")
    parser.runs(_query_log)


def _queries(number: int) -> str:
    return f"{number:,} {'query' if number == 1 else 'queries'}"


def _query_log(session: Session, args: Args) -> int:
    request = api.ConfigureQueryLogRequest(enabled=_SWITCH.get(args.switch), clear=args.clear)
    reply = session.call("ConfigureQueryLog", request, api.ConfigureQueryLogResponse)
    state = "on" if reply.enabled else "off"
    session.out.result(reply, [f"The query log is {state}, with {_queries(reply.query_count)}."])
    return 0


def define_replay(parser: Parser) -> None:
    """Define the arguments and handler of `notelith replay`."""
    parser.add_argument("--check", action="store_true", help="exit with 1 if any answer changed")
    options.add_pack_option(parser)
    options.add_page_options(parser)
    parser.runs(_replay)


def _replay(session: Session, args: Args) -> int:
    request = api.ReplayQueriesRequest(pack=args.pack)
    reply = session.pages(
        "ReplayQueries", request, api.ReplayQueriesResponse, **options.page_options(args)
    )
    session.out.result(reply, _replay_lines(reply))
    if not reply.queries and not args.page_token:
        session.out.remarks(["The query log is empty: `notelith query-log on` starts it."])
    if reply.damaged_lines:
        session.out.remarks([f"Damaged lines skipped: {reply.damaged_lines:,}."])
    return int(args.check and any(query.changed for query in reply.queries))


def _replay_lines(reply: api.ReplayQueriesResponse) -> Iterator[str]:
    for query in reply.queries:
        if query.changed or query.error:
            yield from _query_lines(query)
    changed = sum(query.changed for query in reply.queries)
    yield f"Replayed {_queries(len(reply.queries))}: {changed:,} changed."


def _query_lines(query: api.ReplayedQuery) -> Iterator[str]:
    then, now = query.then, query.now
    yield f"{query.method} {shown(query.query)}: revision {then.revision}, now {now.revision}"
    for source, pack in sorted(then.packs.items()):
        present = now.packs.get(source, pack)
        yield f"  pack of {source}: {pack}{'' if present == pack else f', now {present}'}"
    if query.error:
        yield f"  not run: {query.error}"
    for hit in query.gained:
        yield f"  gained  {_name(hit)} at {hit.rank_now}"
    for hit in query.lost:
        yield f"  lost    {_name(hit)} from {hit.rank_then}"
    for hit in query.reordered:
        yield f"  moved   {_name(hit)} from {hit.rank_then} to {hit.rank_now}"


def _name(hit: api.HitChange) -> str:
    return place(hit.path, hit.line) if hit.path else f"{hit.id} (gone)"
