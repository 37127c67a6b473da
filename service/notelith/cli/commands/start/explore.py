"""`explore`: from a folder to a page in the browser."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import quote

from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.commands.start.binder import Binder
from notelith.cli.commands.start.init import source_for
from notelith.cli.commands.start.serve import host_and_port
from notelith.cli.commands.start.sync import add_folder_options, check_folder_options
from notelith.cli.configuration import exported
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import source_name
from notelith.folders.record import local_path
from notelith.rpc import address, ports
from notelith.server import logs
from notelith.v1.folder_service_pb2 import ListFoldersRequest, ListFoldersResponse
from notelith.v1.query_service_pb2 import RunQueryRequest, RunQueryResponse
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse


def define_explore(parser: Parser) -> None:
    """Define the arguments and handler of `notelith explore`."""
    parser.epilog = (
        "It runs until Ctrl-C, and only this machine can reach the page. Use `serve --http` to "
        "share it."
    )
    parser.add_argument(
        "dir",
        metavar="DIR",
        type=file_path,
        nargs="?",
        help="bind this folder, so that its files and the page follow each other",
    )
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        type=host_and_port,
        help=f"on loopback (default: {address.DEFAULT_HTTP}, or else a free port)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    add_folder_options(parser)
    parser.runs(_explore)


def _explore(session: Session, args: Args) -> int:
    from notelith.server.http import explorer

    if not explorer.is_built():
        raise NotelithError(Reason.UNAVAILABLE, explorer.MISSING)
    if args.listen and not address.is_loopback(address.split(args.listen)[0]):
        raise UsageError("explore listens on loopback: `serve --http` can listen elsewhere")
    check_folder_options(args)
    if args.dir and not session.source and not args.adopt:
        session.source = _choose_source(session, args)

    def announce(root: str) -> None:
        url = f"{root}#/?source={quote(session.source)}" if session.source else root
        what = args.dir or session.server or session.store
        session.out.result({"url": url}, [f"Exploring {what} at {url}", "Ctrl-C stops it."])
        session.out.flush()
        if not args.no_browser:
            _open_browser(url)

    with (
        exported({logs.FORMAT_VARIABLE: "text"}),
        closing(Binder(session, args, may_join=True)) as binder,
    ):
        if args.dir:
            session.out.tell(f"Reading {args.dir}…")
            binder.start(on_failure=lambda: os.kill(os.getpid(), signal.SIGTERM))
        _pack_graph(session)
        _serve(session, args.listen or _free_address(), announce)
    return 0


def _choose_source(session: Session, args: Args) -> str:
    """Return the folder's own source, else the default one if it is unused, else a new one.

    Looking at a folder must never write another's notes into it.
    """
    folders = session.pages("ListFolders", ListFoldersRequest(omit_count=True), ListFoldersResponse)
    sources = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse).sources
    own = [each.source for each in folders.folders if local_path(each) == args.dir.resolve()]
    used = {each.source for each in folders.folders} | {s.name for s in sources if s.note_count}
    if not own and source_name("") not in used:
        return ""
    name = source_for(session, args.dir)
    if not own:
        session.out.tell(f"The source {source_name('')} has other notes. Using --source {name}.")
    return name


def _pack_graph(session: Session) -> None:
    """Run a statement, since a source's first is slow and the page begins with several."""
    request = RunQueryRequest(statement="MATCH (n) RETURN count(n)", sources=[session.source])
    try:
        [*session.caller.stream("RunQuery", request, RunQueryResponse)]
    except NotelithError as error:
        # The page will ask for a token.
        if error.reason is not Reason.UNAUTHENTICATED:
            raise


def _free_address() -> str:
    """The usual address, under which bookmarks and drafts are kept, unless it is taken."""
    with suppress(NotelithError), ports.claim(address.DEFAULT_HTTP):
        return address.DEFAULT_HTTP
    return f"{address.DEFAULT_HOST}:0"


def _serve(session: Session, listen: str, announce: Callable[[str], None]) -> None:
    from notelith.rpc.client import RemoteCaller
    from notelith.server import supervisor
    from notelith.server.http import proxy

    if isinstance(caller := session.caller, RemoteCaller):
        proxy.serve(caller, listen, announce)
    else:
        session.close()
        supervisor.serve(session.store, None, 1, lambda at: announce(at.url or ""), http=listen)


def _open_browser(url: str) -> None:
    import webbrowser

    # Without a desktop, Python would start a text browser in this terminal.
    has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_desktop and sys.stdout.isatty():
        webbrowser.open(url)
