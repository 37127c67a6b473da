"""`get`."""

from collections.abc import Iterator

from notelith.cli import options
from notelith.cli.parser import Args, Parser, UsageError
from notelith.cli.session import Session
from notelith.cli.statements import section, statement_lines
from notelith.cli.wording import location
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse


def define_get(parser: Parser) -> None:
    options.add_ref(parser)
    options.add_as_of_options(parser)
    parser.add_argument(
        "--details", action="store_true", help="show its statements and backlinks, not its text"
    )
    parser.add_argument(
        "--raw", action="store_true", help="print the whole note's bytes, in their own encoding"
    )
    parser.add_argument(
        "--max-backlinks", metavar="N", type=options.positive, help="return at most N backlinks"
    )
    parser.runs(_get)


def _get(session: Session, args: Args) -> int:
    if args.details and args.raw:
        raise UsageError("give --details or --raw, not both")
    request = GetNoteRequest(
        source=session.source,
        ref=args.ref,
        as_of=options.as_of(args),
        max_backlinks=args.max_backlinks,
    )
    reply = session.call("GetNote", request, GetNoteResponse)
    if session.out.json or args.details:
        session.out.result(reply, _details(reply))
        if reply.backlinks_truncated:
            session.out.tell("There are more backlinks: raise --max-backlinks.")
    elif args.raw:
        session.out.data(reply.note.data or reply.note.content.encode())
    elif reply.HasField("excerpt"):
        session.out.text(reply.excerpt.content.removesuffix("\n") + "\n")
    else:
        session.out.text(reply.note.content)
    return 0


def _details(reply: GetNoteResponse) -> Iterator[str]:
    note = reply.note
    facts = [("path", note.path), ("id", note.id), ("etag", note.etag), ("revision", note.revision)]
    yield from statement_lines(reply.parsed, facts, note.source)
    yield from section(
        "backlinks", ((location(link.note, note.source), link.type) for link in reply.backlinks)
    )
