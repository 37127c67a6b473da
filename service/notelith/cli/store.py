"""`status`, `check`, `compact` and `retention`."""

from collections.abc import Iterator, Sequence

from notelith.cli import options
from notelith.cli.documents import to_document
from notelith.cli.output import count, table
from notelith.cli.parser import Args, Parser
from notelith.cli.session import Session
from notelith.cli.wording import outcome
from notelith.folders.record import is_bound_here, place_of
from notelith.model.errors import NotelithError, Reason
from notelith.v1 import store_service_pb2 as api
from notelith.v1.folder_service_pb2 import Folder, ListFoldersRequest, ListFoldersResponse


def define_status(parser: Parser) -> None:
    parser.add_argument("--limits", action="store_true", help="list the limits too")
    parser.runs(_status)


def _status(session: Session, args: Args) -> int:
    reply = _get_status(session)
    rows: list[tuple[str, object]] = [
        ("server", session.server) if session.server else ("store", session.store),
        ("version", f"{reply.version}, store format {reply.format}"),
        ("notes", f"{reply.note_count:,}"),
        ("revision", reply.revision),
        ("history", _kept(reply.retention, reply.oldest_revision)),
    ]
    if reply.log_id:
        held = ", ".join(reply.held_sources) or "every source"
        rows.append(("cluster", f"a node of the log {reply.log_id}, holding {held}"))
    folders = _folders(session)
    rows += (row for folder in folders for row in _folder_rows(folder))
    if args.limits:
        rows += [(name, f"{most:,}") for name, most in sorted(reply.limits.items())]
    shown = ("source", "path", "host", "unwritten_count", "held", "held_deletions")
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


def _get_status(session: Session) -> api.GetStatusResponse:
    return session.call("GetStatus", api.GetStatusRequest(), api.GetStatusResponse)


def define_check(parser: Parser) -> None:
    parser.add_argument(
        "--repair",
        action="store_true",
        help="derive the graph afresh from the notes' bytes if there are problems",
    )
    parser.runs(_check)


def _check(session: Session, args: Args) -> int:
    if not args.repair:
        check = session.call("CheckStore", api.CheckStoreRequest(), api.CheckStoreResponse)
        verdict = _verdict(check, "the store differs from a rebuild; --repair mends what it can")
        session.out.result(check, [*check.problems, verdict])
        return 0 if check.ok else 1
    reply = session.call("RepairStore", api.RepairStoreRequest(), api.RepairStoreResponse)
    lines = [f"mended {problem}" for problem in reply.mended]
    lines += [f"cannot mend {problem}" for problem in reply.check.problems]
    verdict = _verdict(reply.check, "only a backup has what is lost")
    session.out.result(reply, [*lines, verdict])
    return 0 if reply.check.ok else 1


def _verdict(check: api.CheckStoreResponse, if_faulty: str) -> str:
    if not check.repairable:
        return (
            "no repair is possible while these stand: import each damaged note's file again, or "
            f"restore a backup, or `purge` the note and write it again (revision {check.revision})"
        )
    size = f"{count(check.note_count, 'note')}, {count(check.edge_count, 'edge')}"
    return f"{'ok' if check.ok else if_faulty}: {size} (revision {check.revision})"


def define_compact(parser: Parser) -> None:
    parser.epilog = (
        "Reads go on, and writes wait. It needs room for a copy of the data. After a purge or a "
        "forget it also clears the query log and makes the keyword index again."
    )
    parser.runs(_compact)


def _compact(session: Session, args: Args) -> int:
    reply = session.call("CompactStore", api.CompactStoreRequest(), api.CompactStoreResponse)
    before, after = (f"{size / 2**20:,.1f}" for size in (reply.bytes_before, reply.bytes_after))
    lines = [f"compacted from {before} to {after} MiB (revision {reply.revision})"]
    if reply.after_purge and not reply.unfinished:
        lines.append("erased what purges had left, and cleared the query log")
    session.out.result(reply, [*lines, *reply.unfinished])
    return 1 if reply.unfinished else 0


def define_retention(parser: Parser) -> None:
    parser.epilog = (
        "A revision is dropped for good once it is beyond every bound that is set. "
        "0 removes a bound, and a bound that is not named stays. Current versions are always kept."
    )
    parser.add_argument(
        "--days", metavar="N", type=options.whole_number(0, 2**32 - 1), help="keep N days"
    )
    parser.add_argument("--revisions", metavar="N", type=options.revision, help="keep N revisions")
    options.add_write_options(parser, etag=False)
    parser.runs(_retention)


def _retention(session: Session, args: Args) -> int:
    status = _get_status(session)
    if args.days is None and args.revisions is None:
        reply = api.UpdateRetentionResponse(
            retention=status.retention,
            revision=status.revision,
            oldest_revision=status.oldest_revision,
        )
        session.out.result(reply, [_kept(reply.retention, reply.oldest_revision)])
        return 0
    retention = api.Retention(
        days=status.retention.days if args.days is None else args.days,
        revisions=status.retention.revisions if args.revisions is None else args.revisions,
    )
    request = api.UpdateRetentionRequest(retention=retention, **options.write_options(args))
    reply = session.call("UpdateRetention", request, api.UpdateRetentionResponse)
    kept = _kept(reply.retention, reply.oldest_revision)
    session.out.result(reply, [outcome(kept, reply.revision, dry_run=args.dry_run)])
    return 0


def _kept(retention: api.Retention, oldest_revision: int) -> str:
    bounds = ((retention.days, "day"), (retention.revisions, "revision"))
    span = " and ".join(count(number, unit) for number, unit in bounds if number)
    policy = f"keeping at least {span}" if span else "keeping everything"
    return f"{policy}, from revision {oldest_revision}"
