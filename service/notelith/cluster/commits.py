"""Encoding and decoding of commits: one node's transaction, as the shared log keeps it."""

from typing import NamedTuple

from notelith.core.limits import REQUEST_ID_LIFETIME_MS
from notelith.store.journal import Answer, Answered, Journal, Kept, Revised, Row
from notelith.store.records import pack, pack_entry, unpack, unpack_entry
from notelith.store.tables import LogEntry, State

# About what a row costs beyond its bytes.
_ROW_BYTES = 256


class PendingCommit(NamedTuple):
    """A commit that is yet to be appended."""

    state: State
    body: bytes
    # Replies can quote notes, so they are kept apart from the body, where a purge can blank them.
    replies: bytes | None
    rows: list[Row]
    purged: list[int]
    # History before this revision has just been dropped. Zero is none.
    horizon: int

    @property
    def size(self) -> int:
        """The approximate size in bytes, rows included."""
        return len(self.body) + sum(map(size_of, self.rows))


class Commit(NamedTuple):
    """A commit as it is read from the log. Its revisions' rows are fetched separately."""

    position: int
    mark: bytes
    revision: int
    size: int
    body: bytes
    replies: bytes | None


class Contents(NamedTuple):
    """The decoded body of a commit."""

    state: State
    kept: list[Kept]
    entries: list[tuple[int, LogEntry]]
    answers: list[Answered]


def size_of(row: Row) -> int:
    """Estimate the bytes that a row takes in the log."""
    return _ROW_BYTES + len(row.data or b"")


def draft(journal: Journal, state: State, horizon: int = 0) -> PendingCommit:
    """Encode a transaction's journal, and the state that it left, as a commit."""
    kept, entries, answers = [], [], []
    replies: list[bytes] = []
    rows: list[Row] = []
    purged: list[int] = []
    for item in journal:
        match item:
            case Kept():
                kept.append(item)
            case Answered(key, answer):
                answers.append((key, answer.time, answer.request_hash))
                replies.append(answer.reply)
            case Revised(revision, entry, own):
                entries.append((revision, pack_entry(entry)))
                rows += own
                if entry.purged:
                    purged += (id for id, *_ in entry.purged)
                    replies = [b""] * len(replies)
    body = pack({"state": state, "kept": kept, "entries": entries, "answers": answers})
    return PendingCommit(
        state, body, pack(replies) if any(replies) else None, rows, purged, horizon
    )


def contents(commit: Commit, now: int) -> Contents:
    """Decode a commit, without the remembered replies that have expired by `now`."""
    body = unpack(commit.body)
    replies = unpack(commit.replies) if commit.replies else [b""] * len(body["answers"])
    return Contents(
        State(*body["state"]),
        [Kept(*record) for record in body["kept"]],
        [(revision, unpack_entry(entry)) for revision, entry in body["entries"]],
        [
            Answered(key, Answer(time, request_hash, reply))
            for (key, time, request_hash), reply in zip(body["answers"], replies, strict=True)
            if now - time < REQUEST_ID_LIFETIME_MS
        ],
    )
