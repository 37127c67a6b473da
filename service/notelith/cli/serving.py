"""`serve`."""

from notelith.cli import options
from notelith.cli.parser import Args, Parser, UsageError
from notelith.cli.session import Session
from notelith.rpc.address import DEFAULT_LISTEN


def define_serve(parser: Parser) -> None:
    parser.epilog = "It runs until Ctrl-C or SIGTERM, and then finishes the calls in progress."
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
    parser.runs(_serve)


def _serve(session: Session, args: Args) -> int:
    if args.server:
        raise UsageError("serve takes --listen, not --server")
    from notelith.rpc.server import serve

    def announce(address: str) -> None:
        store = str(session.store)
        session.out.result({"address": address, "store": store}, [f"Serving {store} on {address}"])
        session.out.flush()

    serve(session.store, args.listen, args.workers, announce)
    return 0
