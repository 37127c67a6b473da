"""`doctor`: whether each source's pack loads, is applied, and fits its notes."""

from collections.abc import Iterator

from notelith.cli.output import count
from notelith.cli.parser import Args, Parser
from notelith.cli.schema_notes import unknown_types
from notelith.cli.schema_packs import active_pack
from notelith.cli.session import Session
from notelith.model.errors import NotelithError, Reason
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse


def define_doctor(parser: Parser) -> None:
    parser.epilog = "Looks at every source, or at --source. Exit status 1 means errors."
    parser.runs(_doctor)


def _doctor(session: Session, args: Args) -> int:
    sources = [session.source]
    if not session.source:
        listed = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse)
        sources = [source.name for source in listed.sources]
    keys = ("source", "check", "severity", "message", "fix")
    problems = [
        dict(zip(keys, (source, *problem), strict=True))
        for source in sources
        for problem in _examine(session, source)
    ]
    lines = ["{source}: {severity}: {message}; see `{fix}`".format(**each) for each in problems]
    verdict = f"{count(len(sources), 'source')}: {count(len(problems), 'problem')}"
    session.out.result({"problems": problems}, [*lines, verdict])
    return int(any(problem["severity"] == "error" for problem in problems))


def _examine(session: Session, source: str) -> Iterator[tuple[str, str, str, str]]:
    def command(name: str) -> str:
        return f"notelith schema {name} --source {source}"

    try:
        active = active_pack(session, source)
    except NotelithError as error:
        if error.reason not in (Reason.INVALID_PACK, Reason.PACK_NOT_FOUND):
            raise
        yield "pack_loads", "error", error.message, "notelith schema list"
        return
    if active.identity != active.applied_identity:
        message = (
            f"the active pack is {active.identity}, from {active.origin}, "
            f"but types and edges follow {active.applied_identity}"
        )
        yield "pack_applied", "warning", message, command("apply")
    if unknown := unknown_types(session, source).types:
        notes = count(sum(each.note_count for each in unknown), "note")
        message = f"{count(len(unknown), 'undeclared type')} in {notes}"
        yield "types_declared", "warning", message, command("audit")
