"""`query STATEMENT`, and `query -` for one statement a line."""

import codecs
import sys
from collections.abc import Iterator

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, text
from notelith.cli.commands.find import answers
from notelith.cli.output import is_terminal
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.statement_text import split_at
from notelith.v1 import query_service_pb2 as api


def add_statement_options(parser: Parser) -> None:
    """Add the statement, and the options that only it takes."""
    parser.add_argument(
        "statement",
        metavar="STATEMENT",
        nargs="?",
        type=text,
        help="such as 'MATCH (b:book) WHERE b.rating > 6 RETURN b.title'; - reads one a line",
    )
    add_run_options(parser)


def add_run_options(parser: Parser) -> None:
    """Add the options that say how a statement is run and printed."""
    options.add_parameters(parser)
    options.add_as_of_options(parser)
    options.add_valid_at(parser)
    parser.add_argument(
        "--max-time",
        metavar="DURATION",
        type=options.duration,
        help="for a statement (default: 30s)",
    )
    parser.add_argument("--csv", action="store_true", help="print a statement's rows as CSV")


def has_statement_options(args: Args) -> bool:
    """Whether an option was given that means nothing without a statement."""
    given = args.revision, args.at, args.valid_at, args.max_time
    return bool(args.parameters or args.csv) or any(option is not None for option in given)


def request_of(session: Session, args: Args) -> api.RunQueryRequest:
    """Build the request that the options describe, with no statement yet."""
    return api.RunQueryRequest(
        parameters=dict(args.parameters),
        sources=[session.source] if session.source else [],
        all_sources=args.all_sources,
        type_match=options.type_match(args),
        as_of=options.as_of(args),
        valid_at=args.valid_at,
        max_rows=args.limit,
        max_seconds=args.max_time,
    )


def format_of(args: Args) -> answers.Format:
    """Return the format that `--csv` or `--json` selects."""
    if args.csv and args.json:
        raise UsageError("give --csv or --json, not both")
    return "csv" if args.csv else "json" if args.json else "table"


def run_statement(session: Session, args: Args) -> int:
    """Run a statement, or each line of standard input, and print the rows and any plan."""
    if args.all or args.page_token or args.pack or args.order != "stored":
        raise UsageError("a statement takes no --all, --page-token, --pack or --order")
    request, format = request_of(session, args), format_of(args)
    if args.statement == "-":
        return _run_lines(session, request, format)
    request.statement = args.statement
    try:
        answer = answers.fetch(session, request)
    except NotelithError as error:
        answers.show_error(session.out, error, split_at(error, request.statement))
        return 1
    answers.show(session.out, answer, format)
    return 0


def _run_lines(session: Session, request: api.RunQueryRequest, format: answers.Format) -> int:
    """Answer each line before reading the next. Places are those in the input."""
    if sys.stdin is None or sys.stdin.closed:
        raise UsageError("standard input is closed, and should hold the statements")
    if is_terminal(sys.stdin):
        session.out.tell("Type one statement a line, then Ctrl-D.")
    status, gap = 0, ""
    for number, line in enumerate(_input_lines(), 1):
        try:
            request.statement = _decoded(line)
            if not request.statement.strip():
                continue
            answer = answers.fetch(session, request)
        except NotelithError as error:
            place = split_at(error, request.statement)
            answers.show_error(session.out, _on_line(error, number), place)
            status = 1
        else:
            for notice in answer.notices:
                notice.line = notice.line and number
            session.out.text(gap)
            answers.show(session.out, answer, format)
            gap = {"table": "\n", "csv": "\r\n", "json": ""}[format]
        session.out.flush()
    return status


def _input_lines() -> Iterator[bytes]:
    """The lines without their ends. Of a huge one, only enough is kept to have it refused."""
    most = limits.ALL["message_bytes"]
    while line := sys.stdin.buffer.readline(most):
        rest = line
        while len(rest) == most and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(most)
        # Files that were joined have a byte order mark each.
        yield line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")


def _decoded(line: bytes) -> str:
    limits.check("query_bytes", len(line), "the line's size so far")
    try:
        return line.decode()
    except UnicodeDecodeError as error:
        message = f"byte {error.start + 1:,} is not valid UTF-8"
        raise NotelithError(Reason.INVALID_ARGUMENT, message) from None


def _on_line(error: NotelithError, number: int) -> NotelithError:
    """The error of a one-line statement, with the line that it has in the input."""
    cause = error.message.removeprefix("line 1, ")
    message = f"line {number}{':' if cause == error.message else ','} {cause}"
    return NotelithError(error.reason, message, error.findings, **error.metadata | {"line": number})
