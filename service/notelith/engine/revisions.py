"""Which past revisions can be read."""

from bisect import bisect_right

from notelith.model.errors import NotelithError, Reason
from notelith.model.times import to_ms
from notelith.store.snapshot import Snapshot
from notelith.v1.note_pb2 import AsOf


def check_readable(snapshot: Snapshot, revision: int) -> int:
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
    """None is the present."""
    match as_of.WhichOneof("point"):
        case "revision":
            return check_readable(snapshot, as_of.revision)
        case "time":
            time = to_ms(as_of.time)
            if snapshot.state.oldest_revision and time < snapshot.state.oldest_time:
                raise _out_of_range(snapshot, "that time is no longer in history")
            return last_revision_by(snapshot, time)
    return None
