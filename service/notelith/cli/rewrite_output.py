"""The report of a change to many notes."""

from collections.abc import Iterable, Iterator
from typing import Any

from notelith.cli.arguments import Args
from notelith.cli.json_output import to_document
from notelith.cli.session import Session
from notelith.cli.text_output import outcome, problem_lines
from notelith.v1 import note_service_pb2 as api


def report(session: Session, args: Args, reply: Any, what: str, more: Iterable[str] = ()) -> int:
    """Print a reply that has a `rewrite`, and return the exit status. `what` says what was done."""
    out, rewrite = session.out, reply.rewrite
    if out.json:
        document = to_document(reply)
        out.document(document.pop("rewrite") | document)
    else:
        out.text(rewrite.diff)
        out.remarks(_remarks(rewrite))
        out.lines([outcome(what, reply.revision, dry_run=args.dry_run), *more])
    return 1 if rewrite.skipped_count else 0


def _remarks(rewrite: api.Rewrite) -> Iterator[str]:
    if rewrite.diff_truncated:
        yield "The diff is too long, and shows only the first notes."
    yield from problem_lines(rewrite.findings)
    yield from (f"{file.path}: skipped: {file.reason}" for file in rewrite.skipped)
    if more := rewrite.skipped_count - len(rewrite.skipped):
        yield f"and {more:,} more were skipped"
    yield from (f"Notice: {notice}" for notice in rewrite.notices)
