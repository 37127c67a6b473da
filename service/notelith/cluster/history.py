"""An embedded store's history, as the commits that would have made it."""

from collections import defaultdict
from collections.abc import Iterator

from notelith.cluster import commits
from notelith.cluster.commits import Draft
from notelith.store.journal import Journal, Kept, Revised
from notelith.store.snapshot import Snapshot
from notelith.store.tables import FOLDER_PREFIX, LogEntry, Source, State

_COMMIT_BYTES = 8 << 20
_ANSWERS_PER_COMMIT = 10_000


def drafts(snapshot: Snapshot) -> Iterator[Draft]:
    state, raw = snapshot.state, snapshot.raw
    journal: Journal = [Kept(t, *item) for t in ("packs", "pack_files") for item in raw.items(t)]
    journal += (Kept("meta", *item) for item in raw.items("meta") if _is_folder(item[0]))
    size, next_id = 0, 1
    for revision, entry in _entries(snapshot):
        rows = snapshot.rows(revision, entry.ids)
        journal.append(Revised(revision, entry, rows))
        size += sum(map(commits.size_of, rows)) + len(entry.ids) + 64
        next_id = max(next_id, max(entry.ids, default=0) + 1)
        if size >= _COMMIT_BYTES:
            yield commits.draft(journal, State(revision, next_id, time=entry.time))
            journal, size = [], 0
    for answered in snapshot.answers():
        journal.append(answered)
        if len(journal) >= _ANSWERS_PER_COMMIT:
            yield commits.draft(journal, state)
            journal = []
    yield commits.draft(journal, state)


def _is_folder(key: bytes) -> bool:
    return key.startswith(FOLDER_PREFIX)


def _entries(snapshot: Snapshot) -> Iterator[tuple[int, LogEntry]]:
    state = snapshot.state
    if state.oldest_revision:
        yield from _dropped(snapshot)
    yield from _kept(snapshot)


def _kept(snapshot: Snapshot) -> Iterator[tuple[int, LogEntry]]:
    for revision in range(snapshot.state.oldest_revision + 1, snapshot.state.revision + 1):
        if entry := snapshot.entry(revision):
            yield revision, entry


def _dropped(snapshot: Snapshot) -> Iterator[tuple[int, LogEntry]]:
    """Entries for what retention has left of the time before the log. A node drops them again."""
    state, ids = snapshot.state, defaultdict[int, list[int]](list)
    used = set[str]()
    for version in snapshot.every_version():
        if version.revision <= state.oldest_revision:
            ids[version.revision].append(version.id)
            used.add(version.source)
    for at, revision in enumerate(sorted(ids) or [state.oldest_revision]):
        entry = LogEntry(state.oldest_time, "", "", ids[revision])
        if at == 0:
            entry.sources = {**_early_sources(snapshot, used)}
            entry.settings, entry.tokens = snapshot.settings(), (*snapshot.tokens(),)
        yield revision, entry


def _early_sources(snapshot: Snapshot, used: set[str]) -> dict[str, Source]:
    """The sources before the log, each in the earliest form of which there is a record."""
    earliest: dict[str, Source] = {}
    for _, entry in _kept(snapshot):
        for source in filter(None, (*entry.sources.values(), *entry.deleted_sources)):
            earliest.setdefault(source.name, source)
    unchanged = {each.name: each for each in snapshot.sources() if each.name not in earliest}
    return unchanged | {name: source for name, source in earliest.items() if name in used}
