"""`memory merge` and `memory split`."""

from notelith.cli.arguments import Args
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1 import memory_service_pb2 as api


def add_commands(parser: Parser) -> None:
    """Add `merge` and `split` to the `memory` command."""
    merge = parser.command("merge", "make several entities one", _merge)
    merge.add_argument("subject", metavar="SUBJECT", help="the entity or note that stays")
    merge.add_argument("others", metavar="OTHER", nargs="+", help="an entity that is the same")
    split = parser.command("split", "make one entity two", _split)
    split.add_argument("subject", metavar="SUBJECT", help="an entity's name, or a ref")
    split.add_argument("name", metavar="NAME", help="an alias of it, or with --event a new name")
    split.add_argument(
        "--event", metavar="ID", action="append", help="an event that means NAME; may be repeated"
    )
    for command in (merge, split):
        command.add_argument("--dry-run", action="store_true", help="report, and change nothing")


def _merge(session: Session, args: Args) -> int:
    request = api.MergeEntitiesRequest(
        source=session.source, subject=args.subject, others=args.others, validate_only=args.dry_run
    )
    return _report(session, args, session.call("MergeEntities", request, api.MergeEntitiesResponse))


def _split(session: Session, args: Args) -> int:
    request = api.SplitEntityRequest(
        source=session.source,
        subject=args.subject,
        name=args.name,
        events=args.event,
        validate_only=args.dry_run,
    )
    return _report(session, args, session.call("SplitEntity", request, api.SplitEntityResponse))


def _report(
    session: Session, args: Args, reply: api.MergeEntitiesResponse | api.SplitEntityResponse
) -> int:
    moved = f"{count(len(reply.events), 'event')} to {reply.note.path}"
    line = f"would move {moved}" if args.dry_run else f"moved {moved} (revision {reply.revision})"
    session.out.result(reply, [line])
    return 0
