"""`schema use`, `apply`, `active`, `mode`, `list`, `show`, `history`, `lint` and `validate`."""

import json
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.json_output import enum_word
from notelith.cli.output import count, finding_line, place, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import local_time, outcome
from notelith.core.errors import NotelithError, Reason
from notelith.schema.files import gather, names_a_file
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import FINDING_CODE_UNKNOWN_TYPE, SEVERITY_ERROR, Finding

_MODES = options.enum_choices(api.SchemaMode)
_PACK = "NAME|FILE"


def add_commands(parser: Parser) -> None:
    """Add the subcommands that choose, show and check packs to the `schema` command."""
    use = parser.command("use", "choose the pack of the store, or with --source of a source", _use)
    use.epilog = "Notes are derived again in one revision. No byte changes and nothing is deleted."
    use.add_argument("pack", metavar=_PACK, nargs="?", type=str, help="a name, or a manifest")
    use.add_argument("--previous", action="store_true", help="go back to the choice before")
    use.add_argument("--unset", action="store_true", help="choose nothing here")
    use.add_argument("--force", action="store_true", help="switch even if strict notes offend")
    options.add_write_options(use, etag=False)

    apply = parser.command("apply", "derive notes again under the pack that is active", _apply)
    apply.add_argument("--force", action="store_true", help="apply even if strict notes offend")
    options.add_write_options(apply, etag=False)

    options.add_pack_option(parser.command("active", "show the active pack and its tier", _active))

    mode = parser.command("mode", "show or set how strictly a source is validated", _mode)
    mode.add_argument("mode", nargs="?", choices=_MODES)
    options.add_write_options(mode, etag=False, dry_run=False)

    parser.command("list", "list the bundled packs and those in the store", _list)

    show = parser.command("show", "show a pack with its parents merged in", _show)
    show.add_argument("pack", metavar=_PACK, nargs="?", type=str, help="default: the active pack")
    show.add_argument("--manifest", action="store_true", help="print it as one JSON manifest")

    history = parser.command("history", "list the store's or a source's choices of pack", _history)
    options.add_page_options(history)

    lint = parser.command("lint", "find mistakes in a pack, and keys that have no effect", _lint)
    lint.add_argument("pack", metavar=_PACK, nargs="?", type=str, help="default: the active pack")
    lint.add_argument("--no-notes", action="store_true", help="do not compare it with the notes")

    validate = parser.command("validate", "check that a pack loads and has no errors", _validate)
    validate.add_argument(
        "pack", metavar=_PACK, nargs="?", type=str, help="default: the active pack"
    )


def choice_of(pack: str | None) -> dict[str, Any]:
    """Convert a `NAME|FILE` argument to request fields, reading any files. Empty for None."""
    if pack is None:
        return {}
    if not pack:
        raise UsageError("the pack's name is empty")
    if not names_a_file(pack):
        return {"name": pack}
    files = [api.PackFile(name=name, content=content) for name, content in gather(Path(pack))]
    return {"files": api.PackFiles(files=files)}


def _use(session: Session, args: Args) -> int:
    flags = {name: True for name in ("previous", "unset") if getattr(args, name)}
    if len(flags) + (args.pack is not None) != 1:
        raise UsageError("give a pack's name or file, or --previous, or --unset")
    return _switch(session, args, flags or choice_of(args.pack))


def _apply(session: Session, args: Args) -> int:
    return _switch(session, args, {})


def _switch(session: Session, args: Args, choice: dict[str, Any]) -> int:
    fields = choice | options.write_options(args)
    request = api.UsePackRequest(source=session.source, force=args.force, **fields)
    try:
        reply = session.call("UsePack", request, api.UsePackResponse)
    except NotelithError as error:
        if error.reason is not Reason.SCHEMA_VIOLATION:
            raise
        # A gRPC error has room for only a few findings, so fetch more with a dry run.
        if len(error.findings) < int(error.metadata["finding_count"]):
            request.validate_only, request.request_id = True, ""
            error.findings = list(session.call("UsePack", request, api.UsePackResponse).findings)
        if session.out.json:
            raise
        session.out.remarks([f"notelith: {error.message}", *_offenders(error.findings, False)])
        return 1
    session.out.remarks(map(problem_line, reply.problems))
    session.out.result(reply, _switch_lines(reply, request))
    return int(args.dry_run and not args.force and reply.finding_count > 0)


def _switch_lines(reply: api.UsePackResponse, request: api.UsePackRequest) -> Iterator[str]:
    whose = f"the source {request.source}" if request.source else "the store"
    what = f"{whose} uses {reply.pack.identity or 'no pack of its own'}"
    if not request.WhichOneof("choice"):
        what = f"applied to {count(sum(each.changed for each in reply.sources), 'source')}"
    yield outcome(what, reply.revision, dry_run=request.validate_only)
    for source in reply.sources:
        if reply.pack.identity and source.identity != reply.pack.identity:
            yield f"  {source.source}: stays with {source.identity}, from {source.origin}"
        elif source.changed:
            yield f"  {source.source}: notes derived under {source.identity}"
        for each in source.types:
            yield f"    {each.type}: {each.count_before:,} -> {each.count_after:,}"
    yield from _offenders(reply.findings, switched=not request.validate_only)
    if (unlisted := reply.finding_count - len(reply.findings)) > 0:
        yield f"and {unlisted:,} more: after the switch, `notelith validate` lists them all"


def _offenders(findings: Iterable[Finding], switched: bool) -> Iterator[str]:
    fixes = []
    for finding in findings:
        yield finding_line(finding)
        if finding.code == FINDING_CODE_UNKNOWN_TYPE and finding.suggestion:
            # Alone, a path that starts with a dash would be read as an option.
            path = f"./{finding.path}" if finding.path.startswith("-") else finding.path
            edit = ["edit", path, "--source", finding.source, "--set", f"type={finding.suggestion}"]
            fixes.append(f"  notelith {shlex.join(edit)}")
    if fixes:
        yield "To retype these notes:" if switched else "Switch with --force, then retype them:"
        yield from fixes


def active_pack(session: Session, source: str, pack: str = "") -> api.GetActivePackResponse:
    """Call `GetActivePack` for a source. `pack` overrides the choice for this call."""
    request = api.GetActivePackRequest(source=source, pack=pack)
    return session.call("GetActivePack", request, api.GetActivePackResponse)


def _active(session: Session, args: Args) -> int:
    reply = active_pack(session, session.source, args.pack)
    rows = [
        ("pack:", reply.identity),
        ("tier:", f"{reply.tier}, {reply.origin}"),
        ("mode:", enum_word(reply, "mode")),
    ]
    if reply.applied_identity != reply.identity:
        rows.append(("applied:", f"{reply.applied_identity}, which types and edges still follow"))
    session.out.result(reply, table(rows))
    return 0


def _mode(session: Session, args: Args) -> int:
    if args.mode is None:
        active = active_pack(session, session.source)
        reply = api.UpdateSchemaModeResponse(mode=active.mode, revision=active.revision)
        session.out.result(reply, [enum_word(reply, "mode")])
        return 0
    fields = {"mode": _MODES[args.mode], **options.write_options(args)}
    request = api.UpdateSchemaModeRequest(source=session.source, **fields)
    reply = session.call("UpdateSchemaMode", request, api.UpdateSchemaModeResponse)
    session.out.result(reply, [outcome(f"the mode is {args.mode}", reply.revision, dry_run=False)])
    return 0


def _list(session: Session, args: Args) -> int:
    reply = session.pages("ListPacks", api.ListPacksRequest(), api.ListPacksResponse)
    rows = (
        (pack.name, pack.version, "bundled" if pack.bundled else "stored", _size(pack))
        for pack in reply.packs
    )
    session.out.result(reply, table(rows))
    return 0


def _size(pack: api.PackSummary) -> str:
    return f"{count(pack.type_count, 'type')}, {count(pack.verb_count, 'verb')}"


def _show(session: Session, args: Args) -> int:
    request = api.GetPackRequest(source=session.source, **choice_of(args.pack))
    reply = session.call("GetPack", request, api.GetPackResponse)
    if args.manifest and session.out.json:
        session.out.document(json.loads(reply.manifest))
    elif args.manifest:
        session.out.text(reply.manifest + "\n")
    else:
        session.out.result(reply, _pack_lines(reply))
    return 0


def _pack_lines(reply: api.GetPackResponse) -> Iterator[str]:
    yield f"{reply.pack.identity}: {_size(reply.pack)}"
    yield from filter(None, [" ".join(reply.pack.description.split())])
    if reply.extends:
        yield f"extends {', '.join(reply.extends)}"
    yield ""
    rows = [("TYPE", "PRIMITIVE", "PREFIXES", "ALSO FINDS", "FIELDS")]
    for type in reply.page_types:
        others = [name for name in type.closure if name != _native.snake(type.name)]
        lists = (" ".join(type.path_prefixes), " ".join(others), " ".join(type.fields))
        rows.append((type.name, type.primitive, *lists))
    yield from table(rows)
    yield ""
    verbs = [(v.name, v.inverse, "inferred" if v.inferred else "") for v in reply.link_types]
    yield from table([("VERB", "INVERSE", ""), *verbs, (reply.default_link_type, "", "default")])


def _history(session: Session, args: Args) -> int:
    request = api.ListPackHistoryRequest(source=session.source)
    paging = options.page_options(args)
    reply = session.pages("ListPackHistory", request, api.ListPackHistoryResponse, **paging)
    rows = (
        (each.revision, local_time(each.time), each.actor, each.identity or "(unset)")
        for each in reply.choices
    )
    session.out.result(reply, table(rows))
    return 0


def _lint(session: Session, args: Args) -> int:
    request = api.LintPackRequest(source=session.source, **choice_of(args.pack))
    request.against_notes = not args.no_notes
    return _report_lint(session, session.call("LintPack", request, api.LintPackResponse))


def _validate(session: Session, args: Args) -> int:
    request = api.LintPackRequest(source=session.source, **choice_of(args.pack))
    reply = session.call("LintPack", request, api.LintPackResponse)
    errors = [problem for problem in reply.problems if problem.severity == SEVERITY_ERROR]
    return _report_lint(session, api.LintPackResponse(pack=reply.pack, problems=errors))


def _report_lint(session: Session, reply: api.LintPackResponse) -> int:
    errors = sum(problem.severity == SEVERITY_ERROR for problem in reply.problems)
    warnings = len(reply.problems) + len(reply.note_problems) - errors
    verdict = f"{count(errors, 'error')}, {count(warnings, 'warning')}"
    lines = map(problem_line, [*reply.problems, *reply.ignored, *reply.note_problems])
    session.out.result(reply, [*lines, f"{reply.pack.identity}: {verdict}"])
    return int(errors > 0)


def problem_line(problem: api.PackProblem) -> str:
    """Format a lint problem as `file:line: severity: message [rule]`."""
    severity = enum_word(problem, "severity") if problem.severity else "note"
    where = place(problem.file or "notes", problem.line)
    return f"{where}: {severity}: {problem.message} [{problem.rule}]"
