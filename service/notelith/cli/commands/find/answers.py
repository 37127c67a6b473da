"""Running a statement, and printing its answer as a table, CSV or JSON, or its error."""

import sys
from collections.abc import Iterator, Sequence
from typing import Literal

from notelith._native import display_width
from notelith.cli.json_output import to_document
from notelith.cli.output import Output, is_terminal, printable, table
from notelith.cli.query_values import to_cell, to_plain, to_text
from notelith.cli.session import Session
from notelith.core.errors import NotelithError
from notelith.core.statement_text import Split
from notelith.v1 import query_service_pb2 as api

Format = Literal["table", "csv", "json"]

# The characters shown on each side of an error's place. A line that wraps would mislead.
_BEFORE, _AFTER = 50, 25


def fetch(session: Session, request: api.RunQueryRequest) -> api.RunQueryResponse:
    """Run a statement, and merge its replies into one."""
    answer, *rest = session.caller.stream("RunQuery", request, api.RunQueryResponse)
    for reply in rest:
        answer.rows.extend(reply.rows)
    return answer


def show(out: Output, answer: api.RunQueryResponse, format: Format) -> None:
    """Print an answer. Except in JSON, its notices and any cut are told on standard error."""
    rows = [row.values for row in answer.rows]
    if format == "json":
        head = api.RunQueryResponse(
            columns=answer.columns,
            notices=answer.notices,
            plan=answer.plan,
            truncated=answer.truncated,
            revision=answer.revision,
        )
        out.document(to_document(head) | {"rows": [[*map(to_plain, row)] for row in rows]})
        return
    told = [*map(_notice_line, answer.notices)]
    if format == "csv":
        from notelith.core.csv_cells import csv_text

        out.text(csv_text([answer.columns, *(map(to_cell, row) for row in rows)]))
        told[:0] = _plan_lines(answer.plan)
    else:
        if rows or not answer.plan:
            out.lines(table([answer.columns, *([*map(to_text, row)] for row in rows)]))
        out.lines([""] * bool(rows and answer.plan) + [*_plan_lines(answer.plan)])
    if answer.truncated:
        told.append(f"There are more rows than these {len(rows):,}.")
    for line in told:
        out.tell(line)


def show_error(out: Output, error: NotelithError, place: Split | None) -> None:
    """Report a refusal. For a reader who is no program, add the line with a caret at `place`."""
    out.fail(error.reason.name, error.message, error.metadata, error.findings)
    if place and (not out.json or is_terminal(sys.stderr)):
        before, after = (part.replace("\t", " ") for part in place)
        before = printable(before if len(before) <= _BEFORE else f"...{before[3 - _BEFORE :]}")
        after = after if len(after) <= _AFTER else f"{after[: _AFTER - 3]}..."
        out.tell(f"  {before}{after}")
        out.tell(f"  {' ' * display_width(before)}^")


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
