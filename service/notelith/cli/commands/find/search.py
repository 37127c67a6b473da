"""`search` and `index`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.find import lists
from notelith.cli.output import count, place
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.terminal import Progress
from notelith.core import limits
from notelith.v1 import search_service_pb2 as api
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse

_MODES = options.enum_choices(api.SearchMode)


def define_search(parser: Parser) -> None:
    """Define the arguments and handler of `notelith search`."""
    parser.epilog = 'In TEXT, "two words" is a phrase and wor* is a prefix. Any text is valid.'
    parser.add_argument(
        "words", metavar="TEXT", nargs="+", help="words or a question; - reads one query a line"
    )
    parser.add_argument(
        "--limit",
        metavar="N",
        type=options.positive,
        help=f"list at most N (default: {limits.DEFAULT_SEARCH_HITS})",
    )
    parser.add_argument(
        "--mode", choices=_MODES, help="(default: keyword, unless `index --hybrid` was given)"
    )
    parser.add_argument("--rerank", action="store_true", help="order the best hits with a model")
    parser.add_argument("--observations", action="store_true", help="find single observations")
    parser.add_argument("--no-graph", action="store_true", help="let no link affect the ranking")
    parser.add_argument("--no-wait", action="store_true", help="use the indexes as they are")
    parser.add_argument(
        "--also-source",
        dest="also",
        metavar="NAME",
        action="append",
        help="look in this source too; may be repeated",
    )
    lists.add_filter_options(parser)
    parser.runs(_search)


def _search(session: Session, args: Args) -> int:
    if args.all_sources and (session.source or args.also):
        raise UsageError("give --source or --all-sources, not both")
    request = api.SearchRequest(
        sources=[session.source, *(args.also or [])],
        all_sources=args.all_sources,
        filter=lists.note_filter(args),
        limit=args.limit,
        mode=_MODES.get(args.mode, api.SEARCH_MODE_UNSPECIFIED),
        rerank=args.rerank,
        observations=args.observations,
        ignore_graph=args.no_graph,
        allow_stale=args.no_wait,
        pack=args.pack,
    )
    several = args.words == ["-"]
    for request.query in _lines() if several else [" ".join(args.words)]:
        reply = session.call("Search", request, api.SearchResponse)
        if reply.unembedded_notes and not args.no_wait:
            session.out.tell(f"Embedding {count(reply.unembedded_notes, 'note')} first.")
            for source in _source_names(session) if args.all_sources else request.sources:
                _embed_all(session, source)
            reply = session.call("Search", request, api.SearchResponse)
        heading = [f"# {request.query}"] if several else []
        lines = _hit_lines(reply, named=bool(args.all_sources or args.also))
        session.out.result(reply, [*heading, *lines])
        session.out.remarks(_remarks(reply))
        if not (reply.hits or args.all_sources or several) and _source_names(session)[1:]:
            session.out.remarks(["--all-sources searches the other sources too."])
        session.out.flush()
    return 0


def _lines() -> Iterator[str]:
    if sys.stdin is None or sys.stdin.closed:
        raise UsageError("standard input is closed, and should hold the queries")
    for line in sys.stdin.buffer:
        yield line.decode(errors="replace").rstrip("\r\n")


def _hit_lines(reply: api.SearchResponse, named: bool) -> Iterator[str]:
    for hit in reply.hits:
        name = f"{hit.source}::{hit.path}" if named else hit.path
        yield f"{place(name, hit.line)}: {hit.snippet}"


def _remarks(reply: api.SearchResponse) -> Iterator[str]:
    for notice in reply.notices:
        yield f"Notice: {notice}"
    if not reply.hits:
        yield "Nothing was found."
    if reply.truncated:
        yield "There are more: raise --limit."
    if reply.indexed_revision < reply.revision:
        yield f"The index is at revision {reply.indexed_revision} of {reply.revision}."
    if reply.unembedded_notes:
        yield f"Not yet embedded: {count(reply.unembedded_notes, 'note')}."


def _source_names(session: Session) -> list[str]:
    reply = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse)
    return [source.name for source in reply.sources]


def _embed_all(session: Session, source: str) -> api.UpdateSearchIndexResponse:
    request = api.UpdateSearchIndexRequest(source=source, embed=True)
    reply = session.call("UpdateSearchIndex", request, api.UpdateSearchIndexResponse)
    shown = 0
    with Progress(reply.status.note_count, "notes embedded") as progress:
        while (embedded := reply.status.embedded_notes) < reply.status.note_count:
            progress.advance(embedded - shown)
            shown = embedded
            reply = session.call("UpdateSearchIndex", request, api.UpdateSearchIndexResponse)
    return reply


def define_index(parser: Parser) -> None:
    """Define the arguments and handler of `notelith index`."""
    parser.epilog = "MODEL is a name on the model hub, or a folder. An empty one is the default."
    parser.add_argument("--hybrid", action="store_true", help="make searches hybrid by default")
    parser.add_argument("--no-hybrid", action="store_true", help="make them keyword searches")
    parser.add_argument("--model", metavar="MODEL", help="embed with this model")
    parser.add_argument("--rerank-model", metavar="MODEL", help="rerank with this cross-encoder")
    parser.add_argument("--rebuild", action="store_true", help="make the keyword index afresh")
    parser.add_argument("--no-wait", action="store_true", help="only report, and index nothing")
    parser.runs(_index)


def _index(session: Session, args: Args) -> int:
    if args.hybrid and args.no_hybrid:
        raise UsageError("give --hybrid or --no-hybrid, not both")
    if args.rebuild and args.no_wait:
        raise UsageError("give --rebuild or --no-wait, not both")
    source = session.source
    settings = api.ConfigureSearchRequest(
        hybrid=args.hybrid if args.hybrid or args.no_hybrid else None,
        embedding_model=_model(args.model),
        rerank_model=_model(args.rerank_model),
    )
    if settings.ListFields():
        settings.source = source
        session.call("ConfigureSearch", settings, api.ConfigureSearchResponse)
    reply: api.GetSearchStatusResponse | api.UpdateSearchIndexResponse
    if args.no_wait:
        asked = api.GetSearchStatusRequest(source=source)
        reply = session.call("GetSearchStatus", asked, api.GetSearchStatusResponse)
    else:
        update = api.UpdateSearchIndexRequest(source=source, rebuild=args.rebuild)
        reply = session.call("UpdateSearchIndex", update, api.UpdateSearchIndexResponse)
        if reply.status.settings.hybrid:
            reply = _embed_all(session, source)
    status, chosen = reply.status, reply.status.settings
    lines = [
        f"Mode: {'hybrid' if chosen.hybrid else 'keyword'}",
        f"Keywords: at revision {status.indexed_revision} of {reply.revision}",
        f"Embedded: {status.embedded_notes:,} of {count(status.note_count, 'note')}",
        f"Embedding model: {chosen.embedding_model}",
        f"Rerank model: {chosen.rerank_model}",
    ]
    session.out.result(reply, lines)
    return 0


def _model(name: str | None) -> str | None:
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name
