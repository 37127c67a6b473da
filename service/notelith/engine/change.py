"""The one write path. Whatever a handler changes through a `Change` becomes one revision."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from notelith import _native
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import DEFAULT_LANE
from notelith.core.times import now_ms
from notelith.engine.view import View, remember_pack
from notelith.schema.pack import Pack
from notelith.store.environment import Store
from notelith.store.tables import Folder, FolderMove, LogEntry, Settings, Source, Token
from notelith.store.transaction import Transaction
from notelith.v1.note_pb2 import Note, UnresolvedLink

# Notes are deleted or copied this many at a time, which bounds the memory that it takes.
REDERIVE_NOTES = 20_000
MAX_BROKEN_LINKS = 1_000

# Drafts made before the write lock was taken, by their rules, path and bytes.
Drafts = dict[tuple[_native.Rules, str, bytes], _native.Draft]


@dataclass(slots=True)
class Broken:
    """Links in other notes that resolved before a write and do not after it.

    `count` is the total, and `links` holds at most `MAX_BROKEN_LINKS`.
    """

    links: list[UnresolvedLink]
    count: int


class Change(View):
    """A writable view. It sees its own writes, and `revision` is the one that they will have."""

    def __init__(
        self, store: Store, txn: Transaction, call: Call, operation: str, drafts: Drafts
    ) -> None:
        super().__init__(store, txn, call)
        self.txn = txn
        self.revision += 1
        self.time = max(now_ms(), txn.state.time)
        self.entry = LogEntry(self.time, call.actor, operation)
        self._next_id = txn.state.next_id
        self._drafts = drafts

    def draft(self, source: Source, path: str, data: bytes) -> _native.Draft:
        """Parse a note for writing, or reuse the draft made before the write lock was taken."""
        self.call.check_deadline()
        rules = self.rules(source)
        return self._drafts.get((rules, path, data)) or rules.draft(path, data, self.time)

    def new_id(self) -> int:
        """Allocate an id for a new note."""
        self._next_id += 1
        return self._next_id - 1

    def apply(
        self, puts: Sequence[tuple[int, _native.Draft]] = (), deletes: Sequence[int] = ()
    ) -> Broken:
        """Write and delete notes, each id once. The caller sees to it that paths stay unique."""
        self.call.check_deadline()
        ids = [*(id for id, _ in puts), *deletes]
        ended = {id: self.note(id) for id in deletes}
        broken = self.graph.apply(self.revision, puts, deletes)
        self.entry.ids += ids
        self.keep_former_names(ids, ended)
        described = self.graph.describe_unresolved(broken[:MAX_BROKEN_LINKS]) if broken else []
        return Broken([UnresolvedLink.FromString(link) for link in described], len(broken))

    def keep_former_names(self, ids: Sequence[int], ended: Mapping[int, Note]) -> None:
        """Index the old names of notes just moved or deleted, so that history can find them.

        `ended` holds the deleted notes as they were before.
        """
        whole = self.txn.whole()
        for id in (id for id in ids if id < self.txn.state.next_id):
            latest = whole.version(id)
            if latest and (latest.deleted or latest.previous_path):
                before = whole.version(id, self.revision - 1) or latest
                # A move keeps the aliases, and any permalink that was not made from the path.
                names = [_native.permalink(before.path)]
                if note := ended.get(id):
                    names += [note.permalink, *note.aliases]
                self.txn.add_former_names(before, names)

    def pack_replaced(self, ids: Sequence[int]) -> None:
        """Compress the earlier texts of notes that this change has finished writing."""
        first_new = self.txn.state.next_id
        if existed := [id for id in ids if id < first_new]:
            self.graph.pack_replaced(existed, self.revision)

    def store_batch(self, batch: _native.Batch, leave_out: Sequence[str]) -> _native.Imported:
        """Import a batch, without the files at these paths."""
        stored = self.graph.store_batch(batch, self.revision, self._next_id, leave_out)
        self._next_id = stored.next_id
        self.entry.ids += stored.ids
        return stored

    def purge(self, ids: Sequence[int]) -> None:
        """Erase notes from the present and from history."""
        self.apply(deletes=[id for id in ids if self.graph.source_of(id)])
        last = filter(None, map(self.txn.version, ids))
        places = ((v.id, v.source, "" if v.shared else v.lane or DEFAULT_LANE) for v in last)
        self.entry.purged = tuple(sorted([*self.entry.purged, *places]))
        self.txn.purge(set(ids))
        # A finished move names folders that a purged note may have been in, and `held` its path.
        for source, folder in self.txn.folders().items():
            pending = tuple(move for move in folder.moves if not move.done)
            if self.holds(source):
                self.set_folder(source, replace(folder, moves=pending, held=()))
        self.entry.ids += ids

    def add_pack(self, pack: Pack) -> str:
        """Keep a pack's content in the store, and return the identity that finds it."""
        self.txn.add_pack(pack.identity, remember_pack(pack).to_json())
        return pack.identity

    def set_source(self, source: Source) -> int:
        """Create or change a source. Returns how many of its notes now read differently."""
        self.check_reach(source.name)
        old = self.txn.source(source.name)
        if old == source:
            return 0
        self.txn.set_source(source.name, source)
        self.entry.sources[source.name] = source
        if old is None or self.rules(old) is self.rules(source):
            return 0
        return self.rederive(self.ids(source.name), [source])

    def delete_source(self, source: Source) -> None:
        """Remove a source's record and its folder's. It does not delete notes."""
        self.txn.set_source(source.name, None)
        self.entry.sources[source.name] = None
        self.entry.deleted_sources += (source,)
        self.set_folder(source.name, None)

    def set_folder(self, source: str, folder: Folder | None) -> None:
        """Record which folder a source has, and how far behind it is. This takes no revision."""
        self.check_reach(source)
        if folder != self.txn.folder(source):
            self.txn.set_folder(source, folder)

    def move_attachments(self, source: str, old: str, new: str, *, undoes: int = 0) -> None:
        """Queue a move of the non-note files under `old` in the source's folder, if any."""
        if folder := self.txn.folder(source):
            move = FolderMove(self.revision, old, new, undoes=undoes)
            self.set_folder(source, replace(folder, moves=(*folder.moves, move)))

    def set_settings(self, settings: Settings) -> None:
        """Replace the store's settings. A token limited to sources or lanes may not."""
        if settings != self.txn.settings():
            if self.call.is_scoped:
                message = "this changes the whole store, and the token reaches only a part of it"
                raise NotelithError(Reason.PERMISSION_DENIED, message)
            self.txn.set_settings(settings)
            self.entry.settings = settings

    def set_token(self, token: Token) -> None:
        """Store a new or changed token."""
        self.txn.set_token(token)
        self.entry.tokens += (token,)

    def rederive(self, ids: Sequence[int], sources: Sequence[Source]) -> int:
        """Recompute notes' derived data under their sources' rules. Returns how many changed."""
        rules = [self.rules(source) for source in sources]
        return self.graph.rederive(self.graph, ids, rules, self.revision)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Undo what is changed inside the `with` if it ends in an exception."""
        entry = replace(self.entry, ids=self.entry.ids[:], sources=self.entry.sources.copy())
        next_id = self._next_id
        try:
            with self.txn.nested(self.call):
                yield
        except BaseException:
            self.entry, self._next_id = entry, next_id
            raise

    def finish(self) -> None:
        """Log the change and advance the revision, unless nothing changed."""
        # A handler that reports failures per item may have caught the deadline error as one.
        self.call.check_deadline()
        entry = self.entry
        if entry.ids or entry.sources or entry.settings or entry.tokens:
            entry.ids = list(dict.fromkeys(entry.ids))
            self.txn.add_entry(self.revision, entry)
            self.pack_replaced(entry.ids)
            state = self.txn.state
            self.txn.set_state(
                state._replace(revision=self.revision, next_id=self._next_id, time=self.time)
            )
