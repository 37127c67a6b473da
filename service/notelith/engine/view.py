"""What a handler reads through: one snapshot, with its sources' packs and rules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

from notelith import _native
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import DEFAULT_SOURCE, id_text, shown, source_name
from notelith.schema.bundled import base_pack
from notelith.schema.pack import Pack
from notelith.store import faults
from notelith.store.environment import Store
from notelith.store.records import MALFORMED
from notelith.store.snapshot import Snapshot
from notelith.store.tables import PageNaming, Source
from notelith.v1.note_pb2 import Note
from notelith.v1.parsed_note_pb2 import ParsedNote

# A pack's identity covers its content, so these hold for any store that the process opens.
_packs: dict[str, Pack] = {}
_MAX_PACKS = 256


def rules_under(pack: Pack, source: Source) -> _native.Rules:
    """The pack compiled for the source's options. Equal rules are the same object."""
    return _compiled(pack, source.name, *source.reading_options)


@lru_cache(maxsize=1024)
def _compiled(
    pack: Pack, source: str, date_order: int, link_order: int, dialect: int, naming: PageNaming
) -> _native.Rules:
    return pack.rules(source, date_order, link_order, dialect, naming)


def remember_pack(pack: Pack) -> Pack:
    """Intern a pack by its identity, so that its compiled rules are found in the cache."""
    if pack.identity not in _packs and len(_packs) >= _MAX_PACKS:
        _packs.clear()
    return _packs.setdefault(pack.identity, pack)


def note_bytes(note: Note) -> bytes:
    """The exact bytes of a note that was read with its content."""
    return note.data or note.content.encode()


class View:
    """A read handler's access to the store: one snapshot, limited to what the call may see."""

    def __init__(self, store: Store, snapshot: Snapshot, call: Call) -> None:
        self.store = store
        self.snapshot = snapshot
        self.call = call
        self.revision = snapshot.state.revision

    @property
    def graph(self) -> _native.Graph:
        """The native graph kernel, over this snapshot."""
        return self.snapshot.graph

    def whole(self) -> "View":
        """Return this view without the token's limits. Never show its data to the caller."""
        if not self.call.is_scoped:
            return self
        return View(self.store, self.snapshot.whole(), replace(self.call, grant=None))

    def holds(self, source: str) -> bool:
        """Return whether a source's notes are stored here. A cluster node may hold only some."""
        return not (held := self.store.held_sources) or source in held

    def check_reach(self, source: str) -> None:
        """Raise unless the token may access the source and this node holds it.

        The error is the same whether or not the source exists.
        """
        if not self.call.reaches(source):
            message = f"the token does not reach the source {shown(source)}"
            raise NotelithError(Reason.PERMISSION_DENIED, message, source=source)
        if not self.holds(source):
            held = ", ".join(filter(self.call.reaches, self.store.held_sources or ()))
            message = f"the source {shown(source)} is not on this node, which holds: {held}"
            raise NotelithError(Reason.SOURCE_NOT_HERE, message, source=source)

    def find_source(self, name: str) -> Source | None:
        """Return a source, or None. The default source exists even before its first write."""
        found = self.snapshot.source(name)
        if found is None and name == DEFAULT_SOURCE and self.call.reaches(name):
            return Source(name, remember_pack(base_pack()).identity)
        return found

    def source(self, name: str) -> Source:
        """Return the source that a request names, checking access, or raise `SOURCE_NOT_FOUND`."""
        name = source_name(name)
        if self.call.grant or self.store.held_sources:
            self.check_reach(name)
        if found := self.find_source(name):
            return found
        raise NotelithError(Reason.SOURCE_NOT_FOUND, f"no source {shown(name)}", source=name)

    def sources(self) -> list[Source]:
        """Return the sources whose notes are held here, sorted by name."""
        return [source for source in self.known_sources() if self.holds(source.name)]

    def every_source(self) -> list[Source]:
        """Like `sources`, but raise if this node lacks one, rather than answer from a subset."""
        if self.store.held_sources:
            for source in self.snapshot.sources():
                self.check_reach(source.name)
        return self.sources()

    def known_sources(self) -> list[Source]:
        """Return the sources sorted by name, including those held only by other nodes."""
        found = {source.name: source for source in self.snapshot.sources()}
        if default := self.find_source(DEFAULT_SOURCE):
            found[DEFAULT_SOURCE] = default
        return [found[name] for name in sorted(found)]

    def stored_pack(self, identity: str) -> Pack:
        """Load a pack by its identity. Raises `STORE_DAMAGED` if it is missing or unreadable."""
        if found := _packs.get(identity):
            return found
        text = self.snapshot.pack(identity)
        if text is None and identity != base_pack().identity:
            raise faults.damaged(f"the pack {identity} is missing")
        try:
            return remember_pack(Pack.from_json(text) if text else base_pack())
        except MALFORMED as error:
            raise faults.damaged(f"the pack {identity} cannot be read") from error

    def rules(self, source: Source) -> _native.Rules:
        """Return the compiled rules that the source's notes are parsed and derived with."""
        pack = self.stored_pack(source.applied_pack)
        return rules_under(pack, source)

    def note(self, id: int, *, content: bool = False) -> Note:
        """Return a note by id, with its text only if `content`. Raises `NOTE_NOT_FOUND`."""
        found = self.graph.note(id, content)
        if found is None:
            raise NotelithError(Reason.NOTE_NOT_FOUND, f"no note {id_text(id)}", ref=id_text(id))
        return Note.FromString(found)

    def parsed(self, source: Source, ids: Sequence[int]) -> list[ParsedNote]:
        """Parse notes of `source`, resolving the targets of their relations."""
        return [ParsedNote.FromString(p) for p in self.graph.parsed(self.rules(source), ids)]

    def ids(self, source: str, types: Sequence[str] = ()) -> list[int]:
        """Return the ids of a source's notes, or of those whose type is exactly one of `types`."""
        return self.graph.ids([(source, types)], b"")


class Views:
    """Opens one view after another, for work that must hold no snapshot between its steps."""

    def __init__(self, store: Store, call: Call) -> None:
        self._store = store
        self._call = call

    @contextmanager
    def open(self) -> Iterator[View]:
        """Open a view of the latest revision. Never yield a reply inside the `with`."""
        with self._store.read(self._call) as snapshot:
            yield View(self._store, snapshot, self._call)
