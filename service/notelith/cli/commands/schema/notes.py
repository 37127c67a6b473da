"""`validate`, and `schema infer`, `diff`, `export`, `audit` and `score`, which all read notes."""

import argparse
import json
import re
from collections.abc import Iterator
from typing import Any

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, file_path, text
from notelith.cli.commands.schema.inspection import diff_packs
from notelith.cli.json_output import enum_word, to_document
from notelith.cli.output import count, finding_line, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import outcome, problem_lines
from notelith.core.errors import NotelithError, Reason
from notelith.schema.files import SUFFIXES
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR
from notelith.v1.note_service_pb2 import WriteNoteRequest, WriteNoteResponse
from notelith.v1.schema_service_pb2 import ValidateNotesRequest, ValidateNotesResponse


def add_commands(parser: Parser) -> None:
    """Add `infer`, `diff`, `export`, `audit` and `score` to the `schema` command."""
    infer = parser.command("infer", "propose a schema note from the notes of a type", _infer)
    infer.add_argument("type", metavar="TYPE")
    _add_threshold(infer, "propose the fields that this share of notes use")
    infer.add_argument(
        "--save", metavar="PATH", nargs="?", const="", help="store it (default: schemas/TYPE.md)"
    )

    diff = parser.command("diff", "compare two packs, or a type's schema with its notes", _diff)
    diff.add_argument(
        "type", metavar="TYPE|PACK", type=str, help="a file alone is compared with the active pack"
    )
    diff.add_argument("other", metavar="PACK", type=str, nargs="?", help="a name or a file")
    _add_threshold(diff, "report the undeclared fields that this share of notes use")
    options.add_pack_option(diff)

    export = parser.command("export", "print a type's schema as JSON Schema", _export)
    export.add_argument("type", metavar="TYPE", nargs="?")
    export.add_argument("--file", type=file_path, help="convert this Picoschema instead")
    export.add_argument("--frontmatter", action="store_true", help="the frontmatter's schema")
    options.add_pack_option(export)

    audit = parser.command("audit", "list the types in use that nothing declares", _audit)
    options.add_pack_option(audit)

    score = parser.command("score", "score how complete notes are, and say what they lack", _score)
    add_scope(score)
    score.add_argument("--below", metavar="SCORE", type=_share, help="only notes under this")


def _add_threshold(parser: Parser, help: str) -> None:
    parser.add_argument("--threshold", metavar="SHARE", type=_share, help=f"{help} (default: 0.25)")


def _share(value: str) -> float:
    if not re.fullmatch(r"[01]|[01]?\.[0-9]+", value) or float(value) > 1:
        raise argparse.ArgumentTypeError(f"{value!r} is not a number from 0 to 1")
    return float(value)


def _infer(session: Session, args: Args) -> int:
    request = api.InferSchemaRequest(
        source=session.source, type=args.type, threshold=args.threshold
    )
    reply = session.call("InferSchema", request, api.InferSchemaResponse)
    document = to_document(reply)
    notes = f"{count(reply.note_count, 'note')} of type {args.type}"
    if not reply.content:
        session.out.result(document)
        session.out.tell(f"notelith: there is no field to propose from {notes}")
        return 1
    remarks = [f"From {notes}."]
    if rare := [f"{each.name} ({each.share:.0%})" for each in reply.excluded[:12]]:
        remarks.append(f"Left out: {', '.join(rare)}.")
    if args.save is not None:
        saved = _save(session, args, reply)
        document["saved"] = saved
        remarks += problem_lines(saved.findings, saved.warnings, saved.note.path)
        remarks.append(outcome(f"saved {saved.note.path}", saved.revision, dry_run=False))
    if session.out.json:
        session.out.document(document)
    else:
        session.out.text(reply.content)
    session.out.remarks(remarks)
    return 0


def _save(session: Session, args: Args, proposal: api.InferSchemaResponse) -> WriteNoteResponse:
    if path := proposal.existing_path:
        message = f"{path} is already the schema for {args.type}: `notelith schema diff` compares"
        raise NotelithError(Reason.NOTE_EXISTS, message, path=path)
    name = re.sub(r"[^\w-]+", "_", _native.snake(args.type))
    request = WriteNoteRequest(
        source=session.source,
        path=args.save or f"schemas/{name}.md",
        content=proposal.content,
        create_only=True,
    )
    return session.call("WriteNote", request, WriteNoteResponse)


def _diff(session: Session, args: Args) -> int:
    if args.other is not None:
        return diff_packs(session, args.type, args.other)
    if args.type.lower().endswith(SUFFIXES):
        return diff_packs(session, None, args.type)
    args.type = text(args.type)
    request = api.DiffSchemaRequest(
        source=session.source, type=args.type, threshold=args.threshold, pack=args.pack
    )
    reply = session.call("DiffSchema", request, api.DiffSchemaResponse)
    lines = []
    for each in reply.drift:
        place, add = enum_word(each.field, "place"), each.field.declaration
        lines.append(f"{place}: {each.message}" + (f"; add `{add}`" if add else ""))
    verdict = count(len(reply.drift), "difference")
    lines.append(f"{count(reply.note_count, 'note')} against {reply.schema}: {verdict}")
    session.out.result(reply, lines)
    return 0


def _export(session: Session, args: Args) -> int:
    if (args.type is None) == (args.file is None):
        raise UsageError("give a TYPE or --file")
    request = api.ExportSchemaRequest(source=session.source, type=args.type, pack=args.pack)
    if args.file:
        request.picoschema = _native.readable(args.file.read_bytes())
    reply = session.call("ExportSchema", request, api.ExportSchemaResponse)
    schema = (reply.frontmatter_json_schema or "{}") if args.frontmatter else reply.json_schema
    if session.out.json:
        session.out.document(json.loads(schema))
    else:
        session.out.text(schema + "\n")
    return 0


def unknown_types(session: Session, source: str, pack: str = "") -> api.AuditTypesResponse:
    """List every type that a source's notes use and nothing declares."""
    request = api.AuditTypesRequest(source=source, pack=pack)
    return session.pages("AuditTypes", request, api.AuditTypesResponse)


def _audit(session: Session, args: Args) -> int:
    reply = unknown_types(session, session.source, args.pack)
    rows = [
        (
            each.type,
            count(each.note_count, "note"),
            f"such as {each.paths[0]}",
            each.suggestion and f"did you mean {each.suggestion}?",
        )
        for each in sorted(reply.types, key=lambda each: -each.note_count)
    ]
    session.out.result(reply, table(rows) if rows else ["Every type in use is declared."])
    return 0


def _score(session: Session, args: Args) -> int:
    request = api.ScoreNotesRequest(source=session.source, **scope(args))
    whole = api.ScoreNotesResponse()
    for reply in session.caller.stream("ScoreNotes", request, api.ScoreNotesResponse):
        scores = [each for each in reply.scores if args.below is None or each.score < args.below]
        if session.out.json:
            whole.MergeFrom(api.ScoreNotesResponse(scores=scores, revision=reply.revision))
        else:
            session.out.lines(line for score in scores for line in _score_lines(score))
    session.out.result(whole)
    return 0


def _score_lines(score: api.Score) -> Iterator[str]:
    yield f"{score.score:.3f}  {score.path} ({score.rubric})"
    for part in sorted(score.parts, key=lambda part: part.weight * (part.score - 1)):
        if part.missing:
            yield f"       +{part.weight * (1 - part.score):.2f} for {part.missing}"


def define_validate(parser: Parser) -> None:
    """Define the arguments and handler of `notelith validate`."""
    parser.epilog = "With neither REF nor --type, every note. Exit status 1 means errors."
    add_scope(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 for warnings too")
    parser.runs(_validate)


def add_scope(parser: Parser) -> None:
    """Add the arguments that select notes by ref or type, which `scope` reads."""
    parser.add_argument("ref", metavar="REF", nargs="?", help="one note, or a memory:// URL with *")
    options.add_type_options(parser, "the notes of this type")
    options.add_pack_option(parser)


def scope(args: Args) -> dict[str, Any]:
    """Return the request fields for the arguments of `add_scope`."""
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
    if whole.notice:
        session.out.tell(whole.notice)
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
