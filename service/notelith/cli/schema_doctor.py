"""`doctor`."""

from notelith.cli.documents import enum_word
from notelith.cli.output import count
from notelith.cli.parser import Args, Parser
from notelith.cli.session import Session
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR


def define_doctor(parser: Parser) -> None:
    parser.epilog = "Looks at every source, or at --source. Exit status 1 means errors."
    parser.add_argument(
        "--thorough", action="store_true", help="rebuild and compare even a large store"
    )
    parser.runs(_doctor)


def _doctor(session: Session, args: Args) -> int:
    request = api.DiagnoseRequest(source=session.source, thorough=args.thorough)
    reply = session.call("Diagnose", request, api.DiagnoseResponse)
    lines = [f"{each.source or 'store'}: ok: {each.message}" for each in reply.passed]
    for each in reply.problems:
        lines += [
            f"{each.source or 'store'}: {enum_word(each, 'severity')}: {each.message}",
            f"  {each.fix}",
        ]
    session.out.result(reply, [*lines, count(len(reply.problems), "problem")])
    return int(any(each.severity == SEVERITY_ERROR for each in reply.problems))
