"""`history`, `diff`, `restore`, `undo` and `purge`."""

import sys
from pathlib import Path

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.commands.admin import backups
from notelith.cli.commands.history.changes import version_line, version_lines
from notelith.cli.output import count, is_terminal, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import local_time, outcome, problem_lines
from notelith.core.names import source_name
from notelith.folders.record import FolderRecord, place_of
from notelith.v1 import history_service_pb2 as api
from notelith.v1.note_pb2 import CHANGE_KIND_UNCHANGED


def define_history(parser: Parser) -> None:
    """Define the arguments and handler of `notelith history`."""
    options.add_ref(parser)
    options.add_page_options(parser)
    parser.runs(_history)


def _history(session: Session, args: Args) -> int:
    request = api.ListVersionsRequest(source=session.source, ref=args.ref)
    reply = session.pages(
        "ListVersions", request, api.ListVersionsResponse, **options.page_options(args)
    )
    rows = (
        (each.revision, local_time(each.commit_time), each.actor, version_line(each, each.source))
        for each in reply.versions
    )
    session.out.result(reply, table(rows))
    return 0


def define_diff(parser: Parser) -> None:
    """Define the arguments and handler of `notelith diff`."""
    options.add_ref(parser)
    parser.add_argument(
        "--from",
        dest="old",
        metavar="N",
        type=options.written_revision,
        help="the note as of this revision (default: the version before the other)",
    )
    parser.add_argument(
        "--to",
        dest="new",
        metavar="N",
        type=options.written_revision,
        help="the note as of this revision (default: the latest)",
    )
    parser.runs(_diff)


def _diff(session: Session, args: Args) -> int:
    request = api.DiffVersionsRequest(
        source=session.source, ref=args.ref, from_revision=args.old, to_revision=args.new
    )
    reply = session.call("DiffVersions", request, api.DiffVersionsResponse)
    if session.out.json:
        session.out.document(reply)
    else:
        session.out.text(reply.diff)
    return 0


def define_restore(parser: Parser) -> None:
    """Define the arguments and handler of `notelith restore`."""
    parser.epilog = (
        "If REF is a file on this machine, other than a Markdown file, it is read as a backup and "
        "becomes the store that --store names, which must be new or empty. "
        "A note whose name is also such a file is reached by its path or id."
    )
    options.add_ref(parser)
    parser.add_argument(
        "--revision",
        metavar="N",
        type=options.written_revision,
        help="the note as of this revision (default: a deleted note's last bytes)",
    )
    parser.add_argument("--path", help="where a deleted note comes back (default: where it was)")
    options.add_write_options(parser)
    parser.runs(_restore)


def _restore(session: Session, args: Args) -> int:
    if backups.names_backup(args.ref):
        return backups.restore_backup(session, args)
    if not session.server and not session.store.exists():
        message = f"there is no backup {args.ref}, and no store in {session.store}"
        session.out.fail("file_error", message)
        return 1
    request = api.RestoreNoteRequest(
        source=session.source,
        ref=args.ref,
        revision=args.revision,
        path=args.path,
        **options.write_options(args),
    )
    reply = session.call("RestoreNote", request, api.RestoreNoteResponse)
    what = f"{'unchanged' if reply.kind == CHANGE_KIND_UNCHANGED else 'restored'} {reply.note.path}"
    session.out.remarks(problem_lines(reply.findings))
    session.out.result(reply, [outcome(what, reply.revision, dry_run=args.dry_run)])
    return 0


def define_undo(parser: Parser) -> None:
    """Define the arguments and handler of `notelith undo`."""
    parser.add_argument(
        "revision", metavar="REVISION", type=options.written_revision, help="as `activity` lists it"
    )
    options.add_write_options(parser, etag=False)
    parser.runs(_undo)


def _undo(session: Session, args: Args) -> int:
    request = api.UndoRevisionRequest(revision=args.revision, **options.write_options(args))
    reply = session.call("UndoRevision", request, api.UndoRevisionResponse)
    summary = outcome(f"undid revision {args.revision}", reply.revision, dry_run=args.dry_run)
    session.out.remarks(problem_lines(reply.findings))
    session.out.result(reply, [summary, *version_lines(reply.change, session.source)])
    return 0


def define_purge(parser: Parser) -> None:
    """Define the arguments and handler of `notelith purge`."""
    options.add_ref(parser)
    parser.add_argument("--yes", action="store_true", help="do not ask first")
    options.add_write_options(parser)
    parser.runs(_purge)


def _purge(session: Session, args: Args) -> int:
    ref = args.ref
    if not (args.yes or args.dry_run):
        trial = api.PurgeNoteRequest(
            source=session.source, ref=ref, etag=args.etag, validate_only=True
        )
        doomed = session.call("PurgeNote", trial, api.PurgeNoteResponse)
        loss = f"{args.ref} ({doomed.id}) and its {count(doomed.purged_versions, 'version')}"
        if folder := FolderRecord(session.caller, source_name(session.source), Path()).read():
            session.out.tell(f"A binding will then remove its file from {place_of(folder)}.")
        if not _confirmed(session, f"Erase {loss} for good? [y/N]"):
            session.out.fail("not_confirmed", f"nothing was erased; --yes erases {loss} for good")
            return 1
        # The name may have passed to another note while the question waited.
        ref = doomed.id
    request = api.PurgeNoteRequest(source=session.source, ref=ref, **options.write_options(args))
    reply = session.call("PurgeNote", request, api.PurgeNoteResponse)
    if not args.dry_run:
        _erase_from_indexes(session)
    what = f"erased {args.ref} and its {count(reply.purged_versions, 'version')}"
    session.out.result(reply, [outcome(what, reply.revision, dry_run=args.dry_run)])
    return 0


def _erase_from_indexes(session: Session) -> None:
    """Update the search indexes, which without a server keep purged words until a search."""
    from notelith.services.search.index_state import FOLDER
    from notelith.v1 import search_service_pb2 as search

    if not session.server and (session.store / FOLDER).is_dir():
        request = search.UpdateSearchIndexRequest()
        session.call("UpdateSearchIndex", request, search.UpdateSearchIndexResponse)


def _confirmed(session: Session, question: str) -> bool:
    if not is_terminal(sys.stdin):
        return False
    session.out.tell(question)
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")
