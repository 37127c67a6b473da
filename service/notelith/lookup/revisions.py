"""Resolving a request's `as_of` to a readable revision, and describing notes' versions."""

from bisect import bisect_right

from notelith import _native
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import id_text
from notelith.core.times import to_ms, to_timestamp
from notelith.store.snapshot import Snapshot
from notelith.store.tables import LogEntry, Version
from notelith.v1 import history_service_pb2 as api
from notelith.v1.note_pb2 import AsOf, ChangeKind


def check_readable(snapshot: Snapshot, revision: int) -> int:
    """Return `revision` if history has it, or raise `REVISION_OUT_OF_RANGE`."""
    state = snapshot.state
    if revision > state.revision:
        raise _out_of_range(snapshot, f"revision {revision} does not exist yet")
    if revision < state.oldest_revision:
        raise _out_of_range(snapshot, f"revision {revision} is no longer in history")
    return revision


def _out_of_range(snapshot: Snapshot, problem: str) -> NotelithError:
    oldest, latest = snapshot.state.oldest_revision, snapshot.state.revision
    message = f"{problem}: the store has revisions {oldest} to {latest}"
    return NotelithError(
        Reason.REVISION_OUT_OF_RANGE, message, oldest_revision=oldest, revision=latest
    )


def last_revision_by(snapshot: Snapshot, time: int) -> int:
    """The last revision committed by `time`, or the oldest that is kept if that is later."""

    def commit_time(revision: int) -> int:
        entry = snapshot.entry(revision)
        return entry.time if entry else 0

    state = snapshot.state
    logged = range(state.oldest_revision + 1, state.revision + 1)
    return state.oldest_revision + bisect_right(logged, time, key=commit_time)


def revision_of(snapshot: Snapshot, as_of: AsOf) -> int | None:
    """Resolve an `AsOf` to a readable revision. Returns None, the present, if it is unset."""
    match as_of.WhichOneof("point"):
        case "revision":
            return check_readable(snapshot, as_of.revision)
        case "time":
            time = to_ms(as_of.time)
            if snapshot.state.oldest_revision and time < snapshot.state.oldest_time:
                raise _out_of_range(snapshot, "that time is no longer in history")
            return last_revision_by(snapshot, time)
    return None


def etag_of(version: Version) -> str:
    """Return a version's etag, which is empty for a deletion."""
    return "" if version.deleted else _native.etag(version.id, version.revision)


def is_told(version: Version, call: Call) -> bool:
    """Return whether the caller may see a version in history.

    A shared entity's versions are hidden from a token that is limited to some lanes, since they
    would show when another lane's events named it, and whose.
    """
    return call.has_all_lanes or not version.shared


def _kind(version: Version) -> ChangeKind.ValueType:
    if version.deleted:
        return ChangeKind.CHANGE_KIND_DELETED
    if not version.previous_revision:
        return ChangeKind.CHANGE_KIND_CREATED
    return ChangeKind.CHANGE_KIND_MOVED if version.previous_path else ChangeKind.CHANGE_KIND_UPDATED


def describe(version: Version, entry: LogEntry | None) -> api.Version:
    """Convert a stored version to the API's message.

    If retention has dropped its log entry, it has no actor, and its write time stands for the
    commit time.
    """
    return api.Version(
        id=id_text(version.id),
        source=version.source,
        path=version.path,
        previous_path=version.previous_path,
        title=version.title,
        type=version.type,
        kind=_kind(version),
        revision=version.revision,
        commit_time=to_timestamp(entry.time if entry else version.written),
        actor=entry.actor if entry else "",
        etag=etag_of(version),
        checksum="" if version.deleted else version.checksum.hex(),
        size=0 if version.deleted else version.size,
    )
