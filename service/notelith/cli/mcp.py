"""`mcp`."""

from notelith.cli.parser import Args, Parser, UsageError
from notelith.cli.serving import add_tls_options, server_tls
from notelith.cli.session import Session
from notelith.model.names import source_name
from notelith.rpc.address import DEFAULT_HOST

_DEFAULT_LISTEN = f"{DEFAULT_HOST}:17462"


def define_mcp(parser: Parser) -> None:
    parser.epilog = (
        "It speaks on standard input and output unless it is to listen. --source names the "
        "default project."
    )
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        nargs="?",
        const=_DEFAULT_LISTEN,
        help=f"serve streamable HTTP at /mcp (alone: {_DEFAULT_LISTEN})",
    )
    add_tls_options(parser)
    parser.runs(_mcp)


def _mcp(session: Session, args: Args) -> int:
    project, tls = source_name(session.source), server_tls(args)
    if args.listen is None and tls:
        raise UsageError("--tls-cert, --tls-key and --tls-client-ca need --listen")
    if args.listen is not None and args.token_file:
        raise UsageError("--listen takes no --token-file: each request shows its own token")
    # The SDK takes most of a second to load, which no other command should wait for.
    from notelith.mcp import logs, stdio

    logs.start()
    if args.listen is None:
        stdio.serve_stdio(session.caller, project)
        return 0
    from notelith.mcp.http import serve_http

    def announce(url: str) -> None:
        session.out.result({"url": url}, [f"Serving MCP at {url}"])
        session.out.flush()

    serve_http(session.caller, project, args.listen, announce, tls=tls, insecure=args.insecure)
    return 0
