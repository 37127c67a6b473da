"""Reading the log: recent activity, and Watch."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from notelith import _native
from notelith.core import limits
from notelith.core.names import id_text, source_name
from notelith.core.times import now_ms, to_ms, to_timestamp
from notelith.engine.pagination import Pager
from notelith.engine.view import View, Views
from notelith.lookup.revisions import check_readable, describe, is_told, last_revision_by
from notelith.lookup.source_packs import Closure
from notelith.store.tables import LogEntry, Version
from notelith.v1 import history_service_pb2 as api
from notelith.v1.note_pb2 import ChangeKind, TypeMatch

_VERSIONS_PER_LISTED_CHANGE = 100
# Watch does about this much work, counted in versions, before it lets go of its snapshot.
_VERSIONS_PER_STEP = 500
_CHECKPOINT_MS = 5_000
_IMPORTS = ("ImportNotes", "ImportBatch")


class ChangeFilter:
    """Picks, from the log's entries, what a caller asked to see."""

    def __init__(
        self,
        view: View,
        sources: Sequence[str] = (),
        types: Sequence[str] = (),
        match: TypeMatch.ValueType = TypeMatch.TYPE_MATCH_UNSPECIFIED,
    ) -> None:
        limits.check("filter_terms", len(sources), "the number of sources")
        self._view = view
        self._sources = {source_name(name) for name in sources}
        self._types = types
        self._match = match
        self._closures: dict[str, set[str]] = {}
        self._is_open = not (sources or types or view.call.is_scoped)

    def _has_source(self, name: str) -> bool:
        return (not self._sources or name in self._sources) and self._view.call.reaches(name)

    def _was_in_scope(self, entry: LogEntry, id: int) -> bool:
        """Whether the entry purged the note from a place that the token reaches."""
        call, at = self._view.call, bisect_left(entry.purged, (id,))
        return any(
            purged == id and call.reaches(source) and call.has_lane(lane)
            for purged, source, lane in entry.purged[at : at + 1]
        )

    def _passes(self, version: Version) -> bool:
        source = version.source
        if not (self._has_source(source) and is_told(version, self._view.call)):
            return False
        if not self._types:
            return True
        if source not in self._closures:
            closure = Closure(self._view, [source], self._types, self._match)
            self._closures[source] = set(map(_native.snake, closure.types))
        own = (version.type, version.previous_type or version.type)
        return not self._closures[source].isdisjoint(map(_native.snake, own))

    def _verdict_on_import(self, revision: int, entry: LogEntry, ids: Sequence[int]) -> bool | None:
        """Whether all of a batch's notes pass, or none. None if each must be read to know.

        A batch is of one source, and may have tens of thousands of notes.
        """
        if self._types or self._view.call.is_scoped or entry.operation not in _IMPORTS or not ids:
            return None
        first = self._view.snapshot.version(ids[0], revision)
        return self._has_source(first.source) if first and first.revision == revision else None

    def change(self, revision: int, entry: LogEntry, ids: Sequence[int], most: int) -> api.Change:
        """Describe a log entry, counting the `ids` that pass and listing the first `most`."""
        change = api.Change(
            revision=revision,
            commit_time=to_timestamp(entry.time),
            actor=entry.actor,
            operation=entry.operation,
            sources=filter(self._has_source, entry.sources),
        )
        passing = self._is_open or self._verdict_on_import(revision, entry, ids)
        if passing:
            change.version_count, ids = max(len(ids) - most, 0), ids[:most]
        elif passing is False:
            ids = ()
        self._view.graph.spend(2 + 5 * len(ids))
        for id in ids:
            version = self._view.snapshot.version(id, revision)
            if version is None or version.revision != revision:
                # A purged note's source and type are no longer known, so every filter passes it.
                if self._view.call.is_scoped and not self._was_in_scope(entry, id):
                    continue
                found = api.Version(
                    id=id_text(id), revision=revision, kind=ChangeKind.CHANGE_KIND_PURGED
                )
            elif self._passes(version):
                found = describe(version, entry)
            else:
                continue
            change.version_count += 1
            if len(change.versions) < most:
                change.versions.append(found)
        return change

    def shows(self, change: api.Change) -> bool:
        """Whether a filtered change should be sent to the caller."""
        return bool(change.version_count or change.sources or self._is_open)


def _check_held(view: View, sources: Sequence[str]) -> None:
    """Raise if this node lacks a requested source, which would otherwise seem unchanged."""
    for name in map(source_name, sources):
        if not view.holds(name):
            view.check_reach(name)
    if not sources:
        view.every_source()


def list_changes(view: View, request: api.ListChangesRequest) -> api.ListChangesResponse:
    """List a page of the change log, newest first."""
    pager = Pager(view, request)
    wanted = ChangeFilter(view, request.sources, request.types, request.type_match)
    _check_held(view, request.sources)
    floor = view.snapshot.state.oldest_revision
    if request.HasField("since"):
        floor = last_revision_by(view.snapshot, to_ms(request.since) - 1)
    reply = api.ListChangesResponse(revision=view.revision)
    size = 0
    for revision in range(pager.numbers(1)[0] or view.revision, floor, -1):
        if entry := view.snapshot.entry(revision):
            change = wanted.change(revision, entry, entry.ids, _VERSIONS_PER_LISTED_CHANGE)
            if not wanted.shows(change):
                continue
            if len(reply.changes) == pager.size or size > limits.REPLY_BYTES:
                reply.next_page_token = pager.number_token(revision)
                break
            reply.changes.append(change)
            size += change.ByteSize()
    return reply


def watch(views: Views, request: api.WatchRequest) -> Iterator[api.WatchResponse | None]:
    """Stream the changes after a revision, with periodic checkpoints. Yields None while idle."""
    with views.open() as view:
        ChangeFilter(view, request.sources)
        _check_held(view, request.sources)
        asked = request.after_revision if request.HasField("after_revision") else view.revision
        follower = _Follower(request, check_readable(view.snapshot, asked))
    yield api.WatchResponse(revision=asked)
    last_sent = now_ms()
    while True:
        with views.open() as view:
            replies = follower.step(view)
            idle = follower.done == view.revision
        # A checkpoint also lets the caller's other work in while a filter hides a long stretch.
        if not replies and (not idle or now_ms() - last_sent >= _CHECKPOINT_MS):
            replies = [api.WatchResponse(revision=follower.done)]
        if replies:
            yield from replies
            last_sent = now_ms()
        else:
            yield None


class _Follower:
    def __init__(self, request: api.WatchRequest, done: int) -> None:
        self._request = request
        # Every revision up to this one has been handed out whole.
        self.done = done
        # The next revision as far as it has been read, and how many of its ids that is.
        self._versions: list[api.Version] = []
        self._read = 0

    def step(self, view: View) -> list[api.WatchResponse]:
        check_readable(view.snapshot, self.done)
        request = self._request
        wanted = ChangeFilter(view, request.sources, request.types, request.type_match)
        replies: list[api.WatchResponse] = []
        room = _VERSIONS_PER_STEP
        while room > 0 and (entry := view.snapshot.entry(self.done + 1)):
            ids = entry.ids[self._read : self._read + room]
            change = wanted.change(self.done + 1, entry, ids, len(ids))
            self._versions += change.versions
            self._read += len(ids)
            room -= len(ids) + 1
            if self._read == len(entry.ids):
                change.version_count = len(self._versions)
                if wanted.shows(change):
                    replies += _in_parts(change, self._versions)
                self.done, self._versions, self._read = self.done + 1, [], 0
        return replies


def _in_parts(change: api.Change, versions: list[api.Version]) -> list[api.WatchResponse]:
    change.ClearField("versions")
    parts, size = [api.WatchResponse(change=change)], 0
    for version in versions:
        size += version.ByteSize()
        if size > limits.REPLY_BYTES and parts[-1].change.versions:
            parts[-1].partial, parts[-1].revision = True, change.revision - 1
            parts.append(api.WatchResponse(change=change))
            size = version.ByteSize()
        parts[-1].change.versions.append(version)
    parts[-1].revision = change.revision
    return parts
