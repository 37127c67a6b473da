"""`status` and `doctor`."""

import shlex
from collections.abc import Iterator, Sequence

from notelith.cli.arguments import Args
from notelith.cli.commands.find.links import local_files, not_in_folder
from notelith.cli.json_output import enum_word, to_document
from notelith.cli.output import count, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import retention_line
from notelith.core.errors import NotelithError, Reason
from notelith.folders.record import is_bound_here, place_of
from notelith.v1 import pack_service_pb2 as api
from notelith.v1 import store_service_pb2 as store
from notelith.v1.finding_pb2 import SEVERITY_ERROR, SEVERITY_WARNING
from notelith.v1.folder_service_pb2 import Folder, ListFoldersRequest, ListFoldersResponse
from notelith.v1.graph_service_pb2 import (
    LINK_CHECK_ATTACHMENTS,
    LINK_CHECK_UNSPECIFIED,
    ListUnresolvedLinksRequest,
)

_COUNTED_LINKS = 10_000


def define_doctor(parser: Parser) -> None:
    """Define the arguments and handler of `notelith doctor`."""
    parser.epilog = "Looks at every source, or at --source. Exit status 1 means errors."
    parser.add_argument(
        "--thorough", action="store_true", help="rebuild and compare even a large store"
    )
    parser.runs(_doctor)


def _doctor(session: Session, args: Args) -> int:
    request = api.DiagnoseRequest(source=session.source, thorough=args.thorough)
    reply = session.call("Diagnose", request, api.DiagnoseResponse)
    if not any(each.severity == SEVERITY_ERROR for each in reply.problems):
        _look_in_folders(session, reply)
    lines = [f"{each.source or 'store'}: ok: {each.message}" for each in reply.passed]
    for each in reply.problems:
        lines += [
            f"{each.source or 'store'}: {enum_word(each, 'severity')}: {each.message}",
            f"  {each.fix}",
        ]
    session.out.result(reply, [*lines, count(len(reply.problems), "problem")])
    return int(any(each.severity == SEVERITY_ERROR for each in reply.problems))


def _look_in_folders(session: Session, reply: api.DiagnoseResponse) -> None:
    """Add the checks that need the folders on this machine, which a server never opens."""
    for source, files in local_files(session, session.source).items():
        checks = [
            (
                "attachments_exist",
                LINK_CHECK_ATTACHMENTS,
                "missing attachment",
                "links --attachments",
            )
        ]
        for at, each in enumerate(reply.problems):
            if (each.source, each.check) == (source, "links_resolve"):
                # The server also counted the links to files that are in the folder only.
                checks.insert(0, (each.check, LINK_CHECK_UNSPECIFIED, "unresolved link", "links"))
                del reply.problems[at]
                break
        for name, check, noun, command in checks:
            request = ListUnresolvedLinksRequest(source=source, check=check)
            found = not_in_folder(session, request, files, _COUNTED_LINKS)
            message = "over " * bool(found.next_page_token) + count(len(found.links), noun)
            diagnosis = api.Diagnosis(check=name, source=source, message=message)
            if found.links:
                diagnosis.severity = SEVERITY_WARNING
                diagnosis.fix = f"notelith {command} --source {shlex.quote(source)}"
            (reply.problems if found.links else reply.passed).append(diagnosis)


def define_status(parser: Parser) -> None:
    """Define the arguments and handler of `notelith status`."""
    parser.add_argument("--limits", action="store_true", help="list the limits too")
    parser.runs(_status)


def _status(session: Session, args: Args) -> int:
    reply = session.call("GetStatus", store.GetStatusRequest(), store.GetStatusResponse)
    rows: list[tuple[str, object]] = [
        ("server", session.server) if session.server else ("store", session.store),
        ("version", f"{reply.version}, store format {reply.format}"),
        ("notes", f"{reply.note_count:,}"),
        ("revision", reply.revision),
        ("history", retention_line(reply.retention, reply.oldest_revision)),
    ]
    if reply.log_id:
        held = ", ".join(reply.held_sources) or "every source"
        rows.append(("cluster", f"a node of the log {reply.log_id}, holding {held}"))
    folders = _folders(session)
    rows += (row for folder in folders for row in _folder_rows(folder))
    if args.limits:
        rows += [(name, f"{most:,}") for name, most in sorted(reply.limits.items())]
    shown = ("source", "path", "machine", "unwritten_count", "held", "held_deletions")
    document = to_document(reply) | {
        "folders": [
            {key: value for key, value in to_document(folder).items() if key in shown}
            | {"bound": is_bound_here(folder)}
            for folder in folders
        ]
    }
    session.out.result(document, table((f"{name}:", value) for name, value in rows))
    return 0


def _folders(session: Session) -> Sequence[Folder]:
    request = ListFoldersRequest(source=session.source)
    try:
        return session.pages("ListFolders", request, ListFoldersResponse).folders
    except NotelithError as error:
        # A token that is limited to some lanes is not told of folders.
        if error.reason is not Reason.PERMISSION_DENIED:
            raise
        return []


def _folder_rows(folder: Folder) -> Iterator[tuple[str, str]]:
    state = {True: ", bound now", False: ", not bound now", None: ""}[is_bound_here(folder)]
    yield "folder", f"{place_of(folder)} (source {folder.source}{state})"
    if folder.unwritten_count:
        yield "unwritten", f"{count(folder.unwritten_count, 'note')} changed in the store only"
    yield from (("held", why) for why in folder.held)
