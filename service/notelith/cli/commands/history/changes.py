"""`activity`, `watch` and `retention`."""

from collections.abc import Iterator
from contextlib import suppress

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.json_output import enum_word
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import local_time, location, outcome, retention_line
from notelith.v1 import history_service_pb2 as api
from notelith.v1 import store_service_pb2 as store
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse

_TYPE_HELP = "only notes that have or just had this type; may be repeated"
_EVERY_SOURCE = "Without --source, it covers every source."
_VERSIONS_SHOWN = 10


def define_activity(parser: Parser) -> None:
    """Define the arguments and handler of `notelith activity`."""
    parser.epilog = _EVERY_SOURCE
    parser.add_argument("--since", metavar="TIME", type=options.moment, help="such as `2 days ago`")
    options.add_type_options(parser, _TYPE_HELP)
    options.add_page_options(parser)
    parser.runs(_activity)


def _activity(session: Session, args: Args) -> int:
    request = api.ListChangesRequest(
        sources=_sources(session),
        types=args.types,
        type_match=options.type_match(args),
        since=args.since,
    )
    reply = session.pages(
        "ListChanges", request, api.ListChangesResponse, **options.page_options(args)
    )
    lines = (
        line
        for change in reply.changes
        for line in (_headline(change), *version_lines(change, session.source, _VERSIONS_SHOWN))
    )
    session.out.result(reply, lines)
    return 0


def define_watch(parser: Parser) -> None:
    """Define the arguments and handler of `notelith watch`."""
    parser.epilog = (
        f"{_EVERY_SOURCE} With --json, each line is one message of the stream: pass the last "
        "`revision` to --after to go on without a gap or a repeat."
    )
    parser.add_argument(
        "--after",
        metavar="N",
        type=options.revision,
        help="start after this revision; 0 is the beginning (default: now)",
    )
    options.add_type_options(parser, _TYPE_HELP)
    parser.add_argument("--no-wait", action="store_true", help="stop on reaching the present")
    parser.runs(_watch)


def _watch(session: Session, args: Args) -> int:
    request = api.WatchRequest(
        after_revision=args.after,
        sources=_sources(session),
        types=args.types,
        type_match=options.type_match(args),
    )
    last = None
    if args.no_wait:
        last = session.call("GetStatus", GetStatusRequest(), GetStatusResponse).revision
    reached, continued = None, False
    # Ctrl-C is how a watch is meant to end.
    with suppress(KeyboardInterrupt):
        for reply in session.caller.stream("Watch", request, api.WatchResponse):
            if reply.HasField("change"):
                heading = [] if continued else [_headline(reply.change)]
                versions = [f"  {version_line(v, session.source)}" for v in reply.change.versions]
                session.out.result(reply, heading + versions)
            elif reply.revision != reached:
                session.out.result(reply)
            session.out.flush()
            reached, continued = reply.revision, reply.partial
            if last is not None and reached >= last and not continued:
                break
    return 0


def _sources(session: Session) -> list[str]:
    return [session.source] if session.source else []


def _headline(change: api.Change) -> str:
    parts = [str(change.revision), local_time(change.commit_time), change.actor, change.operation]
    return "  ".join(filter(None, [*parts, ", ".join(change.sources)]))


def version_lines(change: api.Change, home: str, most: int | None = None) -> Iterator[str]:
    """Yield a line for each of a change's first `most` versions, and a count of the rest."""
    shown = change.versions[:most]
    yield from (f"  {version_line(version, home)}" for version in shown)
    if change.version_count > len(shown):
        yield f"  and {change.version_count - len(shown):,} more"


def version_line(version: api.Version, home: str) -> str:
    """Format what happened to a note in one version, such as `moved b.md (from a.md)`."""
    # A purged version has only its id.
    name = location(version, home) if version.path else version.id
    origin = version.previous_path and f" (from {version.previous_path})"
    return f"{enum_word(version, 'kind')} {name}{origin}"


def define_retention(parser: Parser) -> None:
    """Define the arguments and handler of `notelith retention`."""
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
    status = session.call("GetStatus", store.GetStatusRequest(), store.GetStatusResponse)
    if args.days is None and args.revisions is None:
        reply = store.UpdateRetentionResponse(
            retention=status.retention,
            revision=status.revision,
            oldest_revision=status.oldest_revision,
        )
        session.out.result(reply, [retention_line(reply.retention, reply.oldest_revision)])
        return 0
    retention = store.Retention(
        days=status.retention.days if args.days is None else args.days,
        revisions=status.retention.revisions if args.revisions is None else args.revisions,
    )
    request = store.UpdateRetentionRequest(retention=retention, **options.write_options(args))
    reply = session.call("UpdateRetention", request, store.UpdateRetentionResponse)
    kept = retention_line(reply.retention, reply.oldest_revision)
    session.out.result(reply, [outcome(kept, reply.revision, dry_run=args.dry_run)])
    return 0
