"""Finding the packed graph for a call: in this process, in a file, or by building it.

A graph is of one set of sources and one token scope. So nothing that a token may not read is in
the graph that its statements run on, nor in that graph's statistics and names.
"""

import hashlib
from collections.abc import Hashable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith import _native
from notelith._native import PackedGraph
from notelith.core.calls import TooLong
from notelith.core.times import now_ms
from notelith.engine.view import View
from notelith.lookup import log_marks
from notelith.lookup.log_marks import Mark
from notelith.lookup.source_packs import active_pack
from notelith.services.graph import packed_files
from notelith.services.graph.packed_sources import prepare
from notelith.store.environment import Store
from notelith.store.tables import DERIVATION, Source

VERSION = f"{_native.PACKED_FORMAT}.{DERIVATION}"

_MOST_KEPT = 8


class Ready(NamedTuple):
    """A graph, with what a statement needs besides."""

    graph: PackedGraph
    sources: list[_native.QuerySource]
    # The state of the store that it was made for, and the active packs then.
    mark: Mark
    packs: list[str]


_kept: WeakKeyDictionary[Store, dict[Hashable, Ready]] = WeakKeyDictionary()


def graph_of(
    view: View, sources: Sequence[Source], as_of: int | None = None, valid_at: int | None = None
) -> Ready:
    """A graph with every write that `view` has, or as of a revision. `valid_at` None is now.

    Within a budget it raises `TooLong` if the graph has to be built.
    """
    sources = sorted(sources, key=lambda source: source.name)
    scope = view.call.grant.scope if view.call.grant else None
    key = tuple(source.name for source in sources), scope, as_of, valid_at is None
    kept, time = _kept.setdefault(view.store, {}), now_ms() if valid_at is None else valid_at
    packs = [active_pack(view, source.name).identity for source in sources]
    ready, mark = kept.get(key), Mark.of(view, VERSION)
    if ready and (ready.mark, ready.packs) == (mark, packs) and ready.graph.holds_at(time):
        return ready

    maker = _Maker(view, sources, time)
    if as_of is not None:
        graph = maker.build(as_of)
    elif followed := maker.follow(ready.graph if ready else None):
        graph = followed
    else:
        graph = maker.load_or_build(saves=valid_at is None)
    # Another thread may be here too. The worst outcome is that a graph is followed twice.
    kept.pop(key, None)
    for oldest in list(kept)[: 1 - _MOST_KEPT]:
        kept.pop(oldest, None)
    ready = kept[key] = Ready(graph, maker.natives, mark, packs)
    return ready


class _Maker:
    """Makes the graph of some sources for one view."""

    def __init__(self, view: View, sources: Sequence[Source], valid_at: int) -> None:
        self._view, self._valid_at = view, valid_at
        self._names = [source.name for source in sources]
        prepared = [prepare(view, source) for source in sources]
        self.natives = [source.native for source in prepared]
        self._scope = ascii(view.call.grant.scope if view.call.grant else None)
        parts = _native.PACKED_FORMAT, _native.VERSION, view.snapshot.state.derivation, self._scope
        self._recipe = " ".join([*map(str, parts), *(source.digest for source in prepared)])
        self._mark = Mark.of(view, VERSION)

    def follow(self, graph: PackedGraph | None) -> PackedGraph | None:
        """The graph, brought up to date. None if it cannot be, or is better built anew."""
        view = self._view
        if graph is None or graph.recipe != self._recipe or not graph.holds_at(self._valid_at):
            return None
        mark = Mark.parse(graph.mark)
        if mark and mark.revision > view.revision:
            # Another call has passed this one's snapshot. Its graph has every earlier write too.
            with log_marks.latest(view) as now:
                return graph if log_marks.leads_to(mark, now, VERSION) else None
        if mark is None or not log_marks.leads_to(mark, view, VERSION):
            return None
        view.graph.spend(8 * (view.revision - mark.revision))
        ids, purged = log_marks.changed_since(mark, view)
        if purged:
            return None
        return graph.follow(view.graph, self.natives, ids, self._valid_at, str(self._mark))

    def load_or_build(self, *, saves: bool) -> PackedGraph:
        """The saved graph if that can be followed, and else a new one."""
        view = self._view
        name = hashlib.sha256(f"{self._names} {self._scope}".encode()).hexdigest()[:32]
        packed_files.erase_purged(view)
        if graph := self.follow(packed_files.load(view, name)):
            return graph
        if view.call.budget is not None or not saves:
            return self.build(None)
        # One process builds it, and the others that need it wait and read its file.
        with packed_files.locked(view, name):
            if graph := self.follow(packed_files.load(view, name)):
                return graph
            graph = self.build(None)
            packed_files.save(view, name, graph)
        # The file's pages are shared between processes, and the built graph's are not.
        return self.follow(packed_files.load(view, name)) or graph

    def build(self, as_of: int | None) -> PackedGraph:
        """Parse every note of the sources, as it is or as it was."""
        view = self._view
        if view.call.budget is not None:
            raise TooLong
        ids: Sequence[int] = range(1, view.snapshot.state.next_id)
        if as_of is None:
            ids = view.graph.ids([(name, ()) for name in self._names], b"")
        mark = self._mark if as_of is None else self._mark._replace(revision=as_of)
        times = as_of, self._valid_at
        return PackedGraph.build(view.graph, self.natives, ids, times, self._recipe, str(mark))
