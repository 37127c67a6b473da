"""`validate`."""

from collections.abc import Iterator
from typing import Any

from notelith.cli import options
from notelith.cli.output import count, finding_line
from notelith.cli.parser import Args, Parser, UsageError
from notelith.cli.session import Session
from notelith.v1.finding_pb2 import SEVERITY_ERROR
from notelith.v1.schema_service_pb2 import ValidateNotesRequest, ValidateNotesResponse


def define_validate(parser: Parser) -> None:
    parser.epilog = "With neither REF nor --type, every note. Exit status 1 means errors."
    add_scope(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 for warnings too")
    parser.runs(_validate)


def add_scope(parser: Parser) -> None:
    """`scope` turns these into a request's fields."""
    parser.add_argument("ref", metavar="REF", nargs="?", help="one note, or a memory:// URL with *")
    options.add_type_options(parser, "the notes of this type")
    options.add_pack_option(parser)


def scope(args: Args) -> dict[str, Any]:
    # An unset shell variable must not come to mean every note.
    if "" in (args.ref, *args.types):
        raise UsageError("the note or type is empty")
    if len(args.types) + bool(args.ref) > 1:
        raise UsageError("give one REF or one --type")
    type = args.types[0] if args.types else None
    return {
        "ref": args.ref,
        "type": type,
        "type_match": options.type_match(args),
        "pack": args.pack,
    }


def _validate(session: Session, args: Args) -> int:
    request = ValidateNotesRequest(source=session.source, **scope(args))
    whole, errors, warnings = ValidateNotesResponse(), 0, 0
    for reply in session.caller.stream("ValidateNotes", request, ValidateNotesResponse):
        new_errors = sum(finding.severity == SEVERITY_ERROR for finding in reply.findings)
        errors, warnings = errors + new_errors, warnings + len(reply.findings) - new_errors
        if not session.out.json:
            session.out.lines(map(finding_line, reply.findings))
            reply.ClearField("findings")
        reply.note_count += whole.note_count
        whole.MergeFrom(reply)
    one = bool(args.ref) and "*" not in args.ref
    session.out.result(whole, _summary(whole, errors, warnings, one))
    return int(bool(errors or (warnings and args.strict)))


def _summary(whole: ValidateNotesResponse, errors: int, warnings: int, one: bool) -> Iterator[str]:
    if whole.undeclared:
        yield f"not in the schema: {', '.join(whole.undeclared)}"
    subject = count(whole.note_count, "note")
    if one:
        subject += f" against {whole.schema}" if whole.schema else " with no schema"
    yield f"{subject}: {count(errors, 'error')}, {count(warnings, 'warning')}"
