"""What a transaction added to the truth, in the form that another store can take."""

from typing import NamedTuple

from notelith.store.tables import LogEntry, Version


class Answer(NamedTuple):
    """What a request with an id was told."""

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
    """A deletion has bytes of its own only if one revision both wrote the note and deleted it."""
    return not version.deleted or version.text_revision == version.revision


class Revised(NamedTuple):
    revision: int
    entry: LogEntry
    rows: list[Row]


class Kept(NamedTuple):
    """A record that no revision carries: of `packs` or `pack_files`, or a source's folder."""

    table: str
    key: bytes
    value: bytes


class Answered(NamedTuple):
    key: bytes
    answer: Answer


class Recalled(NamedTuple):
    """A remembered answer was given again, which is only right if its commit is safe."""


Journal = list[Revised | Kept | Answered | Recalled]
