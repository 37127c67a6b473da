"""`cluster join` and `leave`."""

import os

from notelith.cli.arguments import Args, UsageError
from notelith.cli.configuration import configured_log
from notelith.cli.parser import Parser
from notelith.cli.session import Session


def define_cluster(parser: Parser) -> None:
    """Define the subcommands of `notelith cluster`."""
    parser.epilog = "Both work on --store, which no server may be holding."
    join = parser.command("join", "move the store and its history into an empty database", _join)
    leave = parser.command("leave", "make the store an embedded copy of the cluster", _leave)
    leave.epilog = "The store may be a node's, or a new one. The log is left as it is."
    for command in (join, leave):
        command.add_argument(
            "--log", metavar="URL", help="such as postgresql://host/db (default: as for serve)"
        )
    leave.add_argument(
        "--offline", action="store_true", help="keep what the node has, without asking the log"
    )


def _url(args: Args) -> str:
    if not (url := args.log or os.environ.get("NOTELITH_LOG", "").strip() or configured_log()):
        raise UsageError("give --log URL, or set NOTELITH_LOG, which other users cannot see")
    return url


def _check_local(args: Args) -> None:
    if args.server:
        raise UsageError("cluster works on a store's folder: give --store, not --server")


def _join(session: Session, args: Args) -> int:
    _check_local(args)
    url = _url(args)
    from notelith.cluster import membership
    from notelith.rpc import server_lock

    with server_lock.hold(session.store):
        revision = membership.move_in(session.store, url, session.actor)
    line = f"moved {session.store} into the log, up to revision {revision}: serve it with --log"
    session.out.result({"store": str(session.store), "revision": revision}, [line])
    return 0


def _leave(session: Session, args: Args) -> int:
    _check_local(args)
    if args.offline and args.log:
        raise UsageError("give --log or --offline, not both")
    url = None if args.offline else _url(args)
    from notelith.cluster import membership
    from notelith.rpc import server_lock

    with server_lock.hold(session.store):
        revision = membership.move_out(session.store, url, lambda _: None)
    line = f"{session.store} is an embedded store, at revision {revision}"
    session.out.result({"store": str(session.store), "revision": revision}, [line])
    return 0
