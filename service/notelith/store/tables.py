"""Every table of a store, with its keys and values.

Numbers in keys are big-endian: an id has 4 bytes, and a revision, time or hash has 8. `~revision`
is the complement, which sorts the latest first. Names and paths appear in keys only as hashes, so
they may have any length. Records are msgpack.

The primary records, from which all else can be derived:

    meta           b"format"              FORMAT
                   b"id"                  the store's random id
                   b"state"               State
                   b"settings"            Settings
                   b"membership"          Membership, on a node of a cluster
                   b"purged"              [revision, time] of a purge that awaits a compaction
                   b"retired"             the State of a file that has a successor (`files.py`)
                   b"folder " + a source  Folder, or nothing once the source has none
    sources        name                   Source
    packs          identity               a merged pack, as JSON
    pack_files     identity               the (name, content) of the files that it was made from
    tokens         name                   Token
    log            revision               LogEntry
    versions     * id, ~revision          Version
    texts        * id, ~revision          a note's bytes, stored once however often it moves; those
                                          of a large earlier version are compressed (`deltas.rs`)
    requests       hash of a request id   [time, hash of the request, reply]
    request_times  time, the same hash    nothing; the order in which requests expire

The present graph. `notelith check` compares it with a rebuild:

    heads        * id                     the note's summary
    footprints   * id                     its outline, and what it put into the sets below
    verbs        * number                 the verb
    edges_out    + from, to, verb, asserter -> links that state it, revision that bound it
    edges_in     + to, from, verb, asserter -> the same
    names        + bucket of a name, id
    mentions     + bucket of a name, id, ordinal of a link that tries the name
    unresolved   + id, ordinal of a link
    postings     + hash of a source, type, tag, category, folder or memory id, id
    claims       + hash of a subject, category and lane, ~valid time, id of the note with the line
    staged_*     + records that a large import has not yet merged into the set of that name
    drains       * a set's name           the staged key from which merging goes on

The past, which reads of the present never touch:

    ended_out    * from, to, verb, asserter, revision that bound it -> revision that ended it
    ended_in     * to, from, verb, asserter, revision that bound it -> the same
    former_names   hash of a source and name, id -> nothing; finds deleted and moved notes

The kernel (`rust_graph`) writes the tables marked `*` or `+`. Those marked `+` are sorted sets of
fixed-width records, packed into one-page blocks, each under the highest key that it may hold.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from notelith import _native
from notelith.v1.note_pb2 import DIALECT_LOGSEQ

# Raise it when a store that this code writes would be misread by the code before it.
FORMAT = 2
# Raise it when the same primary records give other derived ones. A store that has a lower one is
# derived afresh when it is opened, and one that has a higher is refused.
DERIVATION = 2

TABLES = (
    *_native.TABLES,
    *("meta", "sources", "packs", "pack_files", "tokens", "log"),
    *("requests", "request_times", "former_names"),
)

# An upgrade empties these, and fills them again. Past edges need `verbs`, so it is not among them.
DERIVED_TABLES = tuple(
    table
    for table in _native.TABLES
    if table not in ("versions", "texts", "verbs", "ended_out", "ended_in")
)

LAST_REVISION = (1 << 64) - 1


class State(NamedTuple):
    """The store's counters, which every transaction reads first. Times are in milliseconds."""

    revision: int = 0
    next_id: int = 1
    # The earliest revision that can still be read. The log holds every one after it.
    oldest_revision: int = 0
    oldest_time: int = 0
    # Of the last commit. Commit times never go back, so the log can be searched by time.
    time: int = 0
    derivation: int = DERIVATION


class Membership(NamedTuple):
    """A store's place in a cluster: the log that it follows, and how far it has got."""

    log_id: str
    # The last commit that it has applied, and that commit's random mark. The position is -1 while
    # the store is being moved into the log.
    position: int
    mark: bytes
    # The sources whose notes it holds. Empty is all.
    sources: tuple[str, ...] = ()
    # It shows a state that the cluster has had, and is not partway through catching up.
    level: bool = False


class PackChoice(NamedTuple):
    """One choice of a pack, for a source or for the store."""

    revision: int
    time: int
    actor: str
    # Empty for a choice of none.
    identity: str


# The latest choices, the one in force last.
PackChoices = tuple[PackChoice, ...]


@dataclass(frozen=True, slots=True)
class Settings:
    """The settings of the whole store."""

    retention_days: int = 0
    retention_revisions: int = 0
    pack_choices: PackChoices = ()
    # The name and identity of each pack that can be chosen by name.
    named_packs: tuple[tuple[str, str], ...] = ()


class PageNaming(NamedTuple):
    """The settings of a Logseq graph that decide what its pages are called, as in the API."""

    journal_title_format: str = ""
    journal_file_format: str = ""
    legacy_file_names: bool = False


_DEFAULT_NAMING = PageNaming()


@dataclass(frozen=True, slots=True)
class Source:
    """A namespace of notes, with its options and its choice of pack."""

    name: str
    # The identity of the pack that its notes are derived under.
    applied_pack: str
    # `DateOrder` and `LinkOrder`.
    date_order: int = 0
    link_order: int = 0
    pack_choices: PackChoices = ()
    # `SchemaMode`.
    schema_mode: int = 0
    # `SearchSettings`. An empty model is the default.
    hybrid_search: bool = False
    embedding_model: str = ""
    rerank_model: str = ""
    # Undeclared types that nobody wants to be asked about.
    dismissed_types: tuple[str, ...] = ()
    # `Dialect`.
    dialect: int = 0
    page_naming: PageNaming = _DEFAULT_NAMING
    # The dialect that its folder showed while it had notes and none was chosen.
    folder_dialect: int = 0

    @property
    def reading_options(self) -> tuple[int, int, int, PageNaming]:
        """The options that decide how its notes are read, in the order of `Pack.rules`."""
        # A source remembers its folder's naming before it has the dialect, and must not be derived
        # again for that.
        naming = self.page_naming if self.dialect == DIALECT_LOGSEQ else _DEFAULT_NAMING
        return self.date_order, self.link_order, self.dialect, naming


class FolderMove(NamedTuple):
    """A `MoveFolder` in a source that has a folder, whose attachments go along on the disk."""

    revision: int
    # Each ends in a slash. The new one is empty for the root.
    old: str
    new: str
    # Whether the attachments have moved. It is then kept only so that an undo moves them back.
    done: bool = False
    # The revision of the move that this one undoes.
    undoes: int = 0


class ReplacedVersion(NamedTuple):
    """A version that a copy of a source's folder replaced without ever having had it."""

    id: int
    checksum: str
    # The store's revision just before that.
    revision: int


@dataclass(frozen=True, slots=True)
class Folder:
    """The folder that a source's notes are files in, as its last sync reported it.

    It is not part of history: changing it takes no revision.
    """

    id: str
    path: str
    machine: str
    # The revision that the folder was last compared with.
    revision: int = 0
    # The notes that had not reached the folder then: those that had a file, and those without.
    changed: tuple[int, ...] = ()
    new: tuple[int, ...] = ()
    # The later revisions that imported files from elsewhere.
    imports: tuple[int, ...] = ()
    # Why changes are being held back, in sentences.
    held: tuple[str, ...] = ()
    held_deletions: int = 0
    deletes_allowed: bool = False
    moves: tuple[FolderMove, ...] = ()
    replaced: tuple[ReplacedVersion, ...] = ()


FOLDER_PREFIX = b"folder "


@dataclass(frozen=True, slots=True)
class Token:
    """An access token. It is never deleted, so a store that has had one always requires one."""

    name: str
    # SHA-256 of the secret, which is random and so needs no salt or slow hash.
    digest: bytes
    # `Role`.
    role: int
    sources: tuple[str, ...]
    lanes: tuple[str, ...]
    created: int
    # Zero is never.
    expires: int = 0
    revoked: int = 0


@dataclass(slots=True)
class LogEntry:
    """The log's record of one revision. It holds results, never requests.

    Each note's version is in `versions`, under its id and the revision.
    """

    time: int
    actor: str
    operation: str
    ids: list[int] = field(default_factory=list)
    # What sources became. None is a deletion.
    sources: dict[str, Source | None] = field(default_factory=dict)
    settings: Settings | None = None
    # What the deleted ones were, for undo.
    deleted_sources: tuple[Source, ...] = ()
    # Those of `ids` that were erased from history, which followers must erase too. Each has the
    # source and lane that it was in, which decide who is told. They are sorted.
    purged: tuple[tuple[int, str, str], ...] = ()
    tokens: tuple[Token, ...] = ()
    # It also changed notes that this node of a cluster does not hold, and `ids` lacks those.
    partial: bool = False


class Version(NamedTuple):
    """A version of a note: its id, then the record of `rust_graph/src/storage/records.rs`."""

    id: int
    source: str
    path: str
    title: str
    type: str
    # A deletion repeats the fields of the version that it ends.
    deleted: bool
    revision: int
    text_revision: int
    written: int
    first_written: int
    size: int
    checksum: bytes
    # Zero if the note did not exist just before.
    previous_revision: int
    # Each is empty unless this version changed it.
    previous_path: str
    previous_type: str
    # Empty is the default lane.
    lane: str
    # An ingested entity, which belongs to the lanes of the events that name it.
    shared: bool


def number(value: int, size: int = 8) -> bytes:
    """Encode a number for a key, big-endian so that keys sort by value."""
    return value.to_bytes(size, "big")


def version_key(id: int, revision: int) -> bytes:
    """Return the key of `versions` and `texts`, which sorts a note's latest version first."""
    return number(id << 64 | LAST_REVISION - revision, 12)
