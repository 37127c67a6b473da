"""`mcp`."""

import os
import time
from contextlib import closing
from functools import partial

from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.commands.start.binder import Binder
from notelith.cli.commands.start.serve import add_tls_options, server_tls
from notelith.cli.commands.start.sync import add_folder_options, check_folder_options
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.names import source_name
from notelith.rpc.address import DEFAULT_HOST
from notelith.rpc.tls import Tls

_DEFAULT_LISTEN = f"{DEFAULT_HOST}:17462"
# The call that ended the binding, by deleting its project, is still answered.
_LAST_REPLY_SECONDS = 1.0


def define_mcp(parser: Parser) -> None:
    """Define the arguments and handler of `notelith mcp`."""
    parser.epilog = (
        "It speaks on standard input and output unless it is to listen. --source names the "
        "default project."
    )
    parser.add_argument(
        "dir",
        metavar="DIR",
        type=file_path,
        nargs="?",
        help="bind this folder, or join the process that has, so that notes are files in it",
    )
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        nargs="?",
        const=_DEFAULT_LISTEN,
        help=f"serve streamable HTTP at /mcp (alone: {_DEFAULT_LISTEN})",
    )
    add_tls_options(parser)
    add_folder_options(parser)
    parser.runs(_mcp)


def _mcp(session: Session, args: Args) -> int:
    project, tls = source_name(session.source), server_tls(args)
    if args.listen is None and tls:
        raise UsageError("--tls-cert, --tls-key and --tls-client-ca need --listen")
    if args.listen is not None and args.token_file:
        raise UsageError("--listen takes no --token-file: each request shows its own token")
    check_folder_options(args)
    with closing(Binder(session, args, may_join=True)) as binder:
        if args.dir:
            binder.start(on_failure=partial(_stop, session, binder))
        _serve(session, args, project, tls)
    return 0


def _stop(session: Session, binder: Binder) -> None:
    """Exit once the binding has failed, or the tools would accept writes that reach no file."""
    session.out.tell(f"notelith: {binder.failure}")
    time.sleep(_LAST_REPLY_SECONDS)
    # Nothing else wakes a thread that waits for input, and a store needs no orderly end.
    os._exit(1)


def _serve(session: Session, args: Args, project: str, tls: Tls | None) -> None:
    # The SDK takes most of a second to load, which no other command should wait for.
    from notelith.mcp import server, stdio

    server.start()
    if args.listen is None:
        stdio.serve_stdio(session.caller, project)
        return
    from notelith.mcp.http import serve_http

    def announce(url: str) -> None:
        session.out.result({"url": url}, [f"Serving MCP at {url}"])
        session.out.flush()

    serve_http(session.caller, project, args.listen, announce, tls=tls, insecure=args.insecure)
