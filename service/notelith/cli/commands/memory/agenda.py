"""`agenda`."""

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.times import spelt, to_ms
from notelith.v1 import memory_service_pb2 as api


def define_agenda(parser: Parser) -> None:
    """Define the arguments and handler of `notelith agenda`."""
    parser.add_argument(
        "period",
        metavar="PERIOD",
        nargs="*",
        help="such as `next week` (default: seven days from now)",
    )
    parser.add_argument(
        "--from", dest="start", metavar="TIME", type=options.moment, help="or from then"
    )
    parser.add_argument("--to", dest="end", metavar="TIME", type=options.moment, help="up to then")
    parser.add_argument("--lane", default="", help="only this lane")
    parser.add_argument(
        "--limit", metavar="N", type=options.positive, help="at most N (default: 100)"
    )
    parser.runs(_agenda)


def _agenda(session: Session, args: Args) -> int:
    request = api.ListAppointmentsRequest(
        source=session.source,
        period=" ".join(args.period),
        start_time=args.start,
        end_time=args.end,
        lane=args.lane,
        limit=args.limit,
    )
    reply = session.call("ListAppointments", request, api.ListAppointmentsResponse)
    lines = [
        "  ".join(
            filter(
                None,
                (
                    each.when,
                    each.summary,
                    each.location and f"at {each.location}",
                    each.status and f"({each.status})",
                ),
            )
        )
        for each in reply.appointments
    ]
    session.out.result(reply, lines)
    period = f"from {spelt(to_ms(reply.start_time))} to {spelt(to_ms(reply.end_time))}"
    session.out.remarks([f"Nothing is on {period}."] * (not lines))
    session.out.remarks([*reply.notices, *["There is more: raise --limit."] * reply.truncated])
    return 0
