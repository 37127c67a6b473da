"""The journal: the primary records that a transaction wrote, for a cluster to replicate."""

from typing import NamedTuple

from notelith.store.tables import LogEntry, Version


class Answer(NamedTuple):
    """The remembered reply to a request that had a request id."""

    time: int
    request_hash: bytes
    reply: bytes


class Row(NamedTuple):
    """One version of a note. It has its own bytes, since an earlier version may be erased."""

    revision: int
    id: int
    source: str
    deleted: bool
    # A packed `Version`. It and the bytes are None for a node that does not hold the source.
    record: bytes | None
    data: bytes | None


def carries_text(version: Version) -> bool:
    """Whether a version's row includes the note's bytes.

    A deletion has bytes of its own only if one revision both wrote the note and deleted it.
    """
    return not version.deleted or version.text_revision == version.revision


class Revised(NamedTuple):
    """A journal item for one revision: its log entry and its notes' versions."""

    revision: int
    entry: LogEntry
    rows: list[Row]


class Kept(NamedTuple):
    """A journal item for a record outside any revision: a pack, its files or a source's folder."""

    table: str
    key: bytes
    value: bytes


class Answered(NamedTuple):
    """A journal item for a remembered reply, under the hash of its request id."""

    key: bytes
    answer: Answer


class Recalled(NamedTuple):
    """A journal item for a replayed reply, which is right only if its commit is durable."""


Journal = list[Revised | Kept | Answered | Recalled]
