"""`query STATEMENT`."""

import argparse
import json
from collections.abc import Iterator, Sequence

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, text
from notelith.cli.json_output import to_document
from notelith.cli.output import table
from notelith.cli.parser import Parser
from notelith.cli.query_values import to_message, to_plain, to_text
from notelith.cli.session import Session
from notelith.v1 import query_service_pb2 as api
from notelith.v1.note_pb2 import QueryValue


def add_statement_options(parser: Parser) -> None:
    """Add the statement, and the options that only it takes."""
    parser.add_argument(
        "statement",
        metavar="STATEMENT",
        nargs="?",
        type=text,
        help="such as 'MATCH (b:book) WHERE b.rating > 6 RETURN b.title'",
    )
    parser.add_argument(
        "--param",
        dest="parameters",
        metavar="NAME=VALUE",
        type=_parameter,
        action="append",
        default=[],
        help="the value of $NAME, as JSON or else as a field gives it; may be repeated",
    )
    options.add_as_of_options(parser)
    options.add_valid_at(parser)
    parser.add_argument(
        "--max-time",
        metavar="DURATION",
        type=options.duration,
        help="for a statement (default: 30s)",
    )


def has_statement_options(args: Args) -> bool:
    """Whether an option was given that means nothing without a statement."""
    given = args.revision, args.at, args.valid_at, args.max_time
    return bool(args.parameters) or any(option is not None for option in given)


def _parameter(argument: str) -> tuple[str, QueryValue]:
    name, written = options.assignment(argument)
    try:
        return name, to_message(json.loads(written))
    except json.JSONDecodeError:
        return name, QueryValue.FromString(_native.typed_text(written))
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"cannot use the value of {name}: {error}") from None


def run_statement(session: Session, args: Args) -> int:
    """Run a statement, and print its rows and any plan."""
    if args.all or args.page_token or args.pack or args.order != "stored":
        raise UsageError("a statement takes no --all, --page-token, --pack or --order")
    request = api.RunQueryRequest(
        statement=args.statement,
        parameters=dict(args.parameters),
        sources=[session.source] if session.source else [],
        all_sources=args.all_sources,
        type_match=options.type_match(args),
        as_of=options.as_of(args),
        valid_at=args.valid_at,
        max_rows=args.limit,
        max_seconds=args.max_time,
    )
    first, *rest = session.caller.stream("RunQuery", request, api.RunQueryResponse)
    rows = [row.values for reply in (first, *rest) for row in reply.rows]
    if session.out.json:
        plain = [[*map(to_plain, row)] for row in rows]
        del first.rows[:]
        session.out.document(to_document(first) | {"rows": plain})
        return 0
    if rows or not first.plan:
        session.out.lines(table([first.columns, *([*map(to_text, row)] for row in rows)]))
    session.out.lines([""] * bool(rows and first.plan) + [*_plan_lines(first.plan)])
    session.out.remarks(map(_notice_line, first.notices))
    if first.truncated:
        session.out.tell(f"There are more rows than these {len(rows):,}.")
    return 0


def _notice_line(notice: api.QueryNotice) -> str:
    place = f"line {notice.line}, column {notice.column}: " if notice.line else ""
    return f"Notice: {place}{notice.message}"


def _plan_lines(plan: Sequence[api.QueryPlanStep]) -> Iterator[str]:
    measured = any(step.HasField("rows") for step in plan)
    lines = [["step", "estimate", *["rows", "ms"] * measured, ""]] if plan else []
    for step in plan:
        estimate = f"{step.estimated_rows:,.0f}" if step.HasField("estimated_rows") else ""
        figures = [f"{step.rows:,}", f"{step.seconds * 1000:.2f}"] * measured
        lines.append(["  " * step.depth + step.operator, estimate, *figures, step.detail])
    return table(lines)
