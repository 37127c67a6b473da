"""`serve`."""

import os
import signal
from contextlib import closing

from notelith.cli import options
from notelith.cli.binder import Binder
from notelith.cli.parser import Args, Parser, UsageError, file_path
from notelith.cli.session import Session
from notelith.cli.syncing import add_allow_deletes
from notelith.folders.survey import real_folder
from notelith.rpc.address import DEFAULT_LISTEN


def define_serve(parser: Parser) -> None:
    parser.epilog = "It runs until Ctrl-C or SIGTERM, and then finishes the calls in progress."
    parser.add_argument(
        "dir", metavar="DIR", type=file_path, nargs="?", help="bind this folder, as `sync --watch`"
    )
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        default=DEFAULT_LISTEN,
        help=f"port 0 picks a free one (default: {DEFAULT_LISTEN})",
    )
    parser.add_argument(
        "--workers",
        metavar="N",
        type=options.positive,
        default=1,
        help="how many processes answer calls (default: 1)",
    )
    add_allow_deletes(parser)
    parser.runs(_serve)


def _serve(session: Session, args: Args) -> int:
    if args.server:
        raise UsageError("serve takes --listen, not --server")
    if args.dir:
        real_folder(args.dir)
    elif args.allow_deletes:
        raise UsageError("--allow-deletes needs a DIR")
    from notelith.rpc.server import serve

    binder = Binder(session, args)

    def announce(address: str) -> None:
        if args.dir:
            # A server that went on without its binding would take writes that reach no file.
            binder.start(on_failure=lambda: os.kill(os.getpid(), signal.SIGTERM))
        store = str(session.store)
        session.out.result({"address": address, "store": store}, [f"Serving {store} on {address}"])
        session.out.flush()

    with closing(binder):
        serve(session.store, args.listen, args.workers, announce)
    return 0
