"""Read transactions: a consistent view of the store at one commit."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

from notelith import _native
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import id_number
from notelith.store import faults
from notelith.store.journal import Answer, Answered, Row, carries_text
from notelith.store.projections import kernel_scope, projected
from notelith.store.raw import Raw
from notelith.store.records import (
    unpack,
    unpack_entry,
    unpack_folder,
    unpack_settings,
    unpack_source,
    unpack_token,
    unpack_version,
)
from notelith.store.tables import (
    FOLDER_PREFIX,
    LAST_REVISION,
    Folder,
    LogEntry,
    Membership,
    Settings,
    Source,
    State,
    Token,
    Version,
    number,
    version_key,
)
from notelith.v1.note_pb2 import Note


class Handles(NamedTuple):
    """LMDB's table handles, by name and in the order that the kernel expects."""

    by_name: dict[str, Any]
    for_kernel: tuple[Any, ...]
    # Where the kernel has found records in this environment's map.
    directory: _native.PageDirectory

    @classmethod
    def of(cls, by_name: dict[str, Any]) -> Self:
        """Add the kernel's order to the handles by name."""
        return cls(
            by_name, tuple(by_name[name] for name in _native.TABLES), _native.PageDirectory()
        )


def name_hash(source: str, name: str) -> bytes:
    """Hash a source and a case-folded name, for a key of `former_names`."""
    folded = unicodedata.normalize("NFC", name).casefold()
    return hashlib.blake2b(f"{source}\0{folded}".encode(), digest_size=8).digest()


class Snapshot:
    """A read transaction. Everything that it returns is a copy, and outlives it.

    It has only the sources, notes and versions that its call's token reaches. The log is whole.
    """

    # Called as the `with` ends.
    on_exit: Callable[[], None] | None = None

    def __init__(
        self, txn: Any, handles: Handles, call: Call, map_number: int | None = None
    ) -> None:
        """`map_number` counts the replacements of the map. Only a transaction that reads has it."""
        self._txn = txn
        self._tables = handles.by_name
        self._handles = handles
        self._call = call
        scope = call.grant and kernel_scope(call, txn, self._tables)
        pages = None if map_number is None else (handles.directory, (map_number, txn.id()))
        self.graph = _native.Graph(
            txn, handles.for_kernel, call.budget, call.deadline, scope, pages
        )
        self.state = State._make(unpack(txn.get(b"state", None, self._tables["meta"])))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if error is None:
                return
            if isinstance(error, faults.DAMAGE):
                raise faults.damaged(faults.cause_of(error)) from error
            if isinstance(error, NotelithError) and (shown := self.screened(error)) is not error:
                raise shown from None
        finally:
            self._txn.abort()
            # An ended transaction keeps its reader slot until it is freed, and a stream may refer
            # to its last snapshot for days.
            del self._txn, self.graph
            if self.on_exit:
                self.on_exit()

    def screened(self, error: NotelithError) -> NotelithError:
        """Return the error, or a vaguer one if it names a damaged note hidden from the token."""
        if error.reason is Reason.STORE_DAMAGED and self._call.is_scoped:
            id = id_number(error.metadata.get("id", ""))
            if id and self.version(id) is None:
                return faults.damaged("a note's bytes fail their checksum")
        return error

    @property
    def raw(self) -> Raw:
        """The tables as plain keys and values, without the token's limits."""
        return Raw(self._txn, self._tables)

    def whole(self) -> "Snapshot":
        """Return this snapshot without the token's limits. Nothing of it may reach the caller."""
        if not self._call.is_scoped:
            return self
        return self.under(replace(self._call, grant=None))

    def under(self, call: Call) -> "Snapshot":
        """Return this snapshot with another call's scope, budget and deadline."""
        return Snapshot(self._txn, self._handles, call)

    def _get(self, table: str, key: bytes) -> bytes | None:
        found = self._txn.get(key, None, self._tables[table])
        return None if found is None else bytes(found)

    def _entries(self, table: str, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """The entries from `start` on. The table may be written to between two of them."""
        cursor = self._txn.cursor(self._tables[table])
        while cursor.set_range(start or b"\0"):
            key, value = map(bytes, cursor.item())
            if key < start:
                raise faults.corrupted(f"the records of {table} are out of order")
            yield key, value
            start = key + b"\0"

    def _under(
        self, table: str, prefix: bytes, start: bytes = b""
    ) -> Iterator[tuple[bytes, bytes]]:
        for key, value in self._entries(table, start or prefix):
            if not key.startswith(prefix):
                return
            yield key, value

    def settings(self) -> Settings:
        """Return the settings of the whole store."""
        return unpack_settings(self._get("meta", b"settings"))

    def membership(self) -> Membership | None:
        """Return the store's place in a cluster, or None if it is in none."""
        record = self._get("meta", b"membership")
        return Membership(*unpack(record)) if record else None

    def source(self, name: str) -> Source | None:
        """Return a source, or None if it does not exist or the token does not reach it."""
        record = self._get("sources", name.encode())
        return unpack_source(record) if record and self._call.reaches(name) else None

    def sources(self) -> list[Source]:
        """Return the sources that the token reaches, in order of name."""
        every = (unpack_source(record) for _, record in self._entries("sources"))
        return [source for source in every if self._call.reaches(source.name)]

    def folder(self, source: str) -> Folder | None:
        """Return the record of a source's synced folder, or None if there is none to show."""
        record = self._get("meta", FOLDER_PREFIX + source.encode())
        return unpack_folder(record) if record and self._call.reaches(source) else None

    def folders(self) -> dict[str, Folder]:
        """Return the synced folders by source. A source may have one before its first note."""
        keys = (key for key, _ in self._under("meta", FOLDER_PREFIX))
        names = (key.removeprefix(FOLDER_PREFIX).decode() for key in keys)
        return {name: folder for name in names if (folder := self.folder(name))}

    def token(self, name: str) -> Token | None:
        """Return the token of that name, even if it is revoked, or None."""
        record = self._get("tokens", name.encode())
        return unpack_token(record) if record else None

    def tokens(self, start: bytes = b"") -> Iterator[Token]:
        """Iterate over the tokens in order of name, from `start` on."""
        return (unpack_token(record) for _, record in self._entries("tokens", start))

    def has_tokens(self) -> bool:
        """Whether a token has ever been created."""
        return bool(self._txn.cursor(self._tables["tokens"]).first())

    def pack(self, identity: str) -> str | None:
        """Return a merged pack as JSON, or None if it is not stored."""
        record = self._get("packs", identity.encode())
        try:
            return None if record is None else record.decode()
        except UnicodeDecodeError as error:
            raise faults.corrupted(f"the pack {identity} cannot be read") from error

    def pack_files(self, identity: str) -> list[tuple[str, str]]:
        """Return the (name, content) of the files that a pack was made from, if they are kept."""
        record = self._get("pack_files", identity.encode())
        return list(unpack(record)) if record else []

    def note_count(self) -> int:
        """Count the current notes that the token reaches."""
        if self._call.is_scoped:
            return len(self.graph.ids([(source.name, ()) for source in self.sources()], b""))
        return int(self._txn.stat(self._tables["heads"])["entries"])

    def entry(self, revision: int) -> LogEntry | None:
        """Return a revision's log entry, or None if the log does not hold it."""
        record = self._get("log", number(revision))
        return unpack_entry(record) if record else None

    def version(self, id: int, as_of: int = LAST_REVISION) -> Version | None:
        """The note's latest version at or before a revision. It may be a deletion."""
        return None if self.graph.hides(id, as_of) else next(self.versions(id, as_of), None)

    def versions(self, id: int, as_of: int = LAST_REVISION) -> Iterator[Version]:
        """Iterate over a note's versions up to a revision, the latest first."""
        for _, record in self._under("versions", number(id, 4), version_key(id, as_of)):
            yield from self._shown(unpack_version(id, record))

    def every_version(self) -> Iterator[Version]:
        """Iterate over the versions of all notes, by id and then the latest first."""
        for key, record in self._entries("versions"):
            yield from self._shown(unpack_version(int.from_bytes(key[:4], "big"), record))

    def _shown(self, version: Version) -> tuple[Version, ...]:
        if not self._call.is_scoped:
            return (version,)
        if self.graph.hides(version.id, version.revision):
            return ()
        if note := self._projection(version):
            version = projected(version, note)
        if self.graph.hides(version.id, version.previous_revision):
            return (version._replace(previous_revision=0, previous_path="", previous_type=""),)
        return (version,)

    def _projection(self, version: Version) -> Note | None:
        """The note that the caller reads in place of the version, if it is a shared entity's."""
        if not version.shared or self._call.has_all_lanes:
            return None
        latest = self.whole().version(version.id)
        found = self.graph.note(version.id, True) if latest and latest.shared else None
        return Note.FromString(found) if found else None

    def text(self, version: Version) -> bytes:
        """The version's bytes, or `STORE_DAMAGED` if they fail their checksum."""
        if note := self._projection(version):
            return note.content.encode()
        return self.graph.text(version.id, version.revision)

    def rows(self, revision: int, ids: Iterable[int]) -> list[Row]:
        """The versions that a revision gave these notes, apart from any that have been erased."""
        get, versions, texts = self._txn.get, self._tables["versions"], self._tables["texts"]
        rows = []
        for id in ids:
            if found := get(key := version_key(id, revision), None, versions):
                version = unpack_version(id, record := bytes(found))
                if not carries_text(version):
                    data = b""
                elif version.text_revision > self.state.revision:
                    # This transaction has just hashed and stored them.
                    data = bytes(get(key, b"", texts))
                else:
                    data = self.text(version)
                rows.append(Row(revision, id, version.source, version.deleted, record, data))
        return rows

    def answers(self) -> Iterator[Answered]:
        """Iterate over the remembered replies to requests that had ids."""
        return (Answered(k, Answer(*unpack(v))) for k, v in self._entries("requests"))

    def formerly_named(self, source: str, name: str) -> list[int]:
        """The notes that may have had this name when they were deleted or moved."""
        entries = self._under("former_names", name_hash(source, name))
        return [int.from_bytes(key[8:], "big") for key, _ in entries]

    def verbs(self) -> list[tuple[bytes, bytes]]:
        """Return the records of `verbs`, as (number, name)."""
        return list(self._entries("verbs"))
