"""Joining and leaving a cluster. A store joins as the commits that would have made it."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from notelith.cluster import commits
from notelith.cluster.commits import PendingCommit
from notelith.cluster.node import Node, check_format, wrong_log
from notelith.cluster.postgres import Log
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import source_name
from notelith.dispatch import Engine
from notelith.engine.change import Change
from notelith.lookup import source_packs
from notelith.schema.bundled import base_pack
from notelith.store import audit
from notelith.store.environment import Store
from notelith.store.journal import Journal, Kept, Revised
from notelith.store.snapshot import Snapshot
from notelith.store.tables import (
    FOLDER_PREFIX,
    LogEntry,
    Membership,
    PackChoice,
    Source,
    State,
)
from notelith.store.transaction import Transaction

Progress = Callable[[int], None]

_MOVING_IN = -1

logger = logging.getLogger(__name__)


_COMMIT_BYTES = 8 << 20
_ANSWERS_PER_COMMIT = 10_000


def become_node(folder: Path, url: str, sources: Sequence[str], progress: Progress) -> None:
    """Make a new store a node of the log's cluster, or bring a node's store up to date.

    An empty database gets an empty log, and a log of an earlier format is upgraded. A node that has
    once caught up may start without its database.
    """
    held = tuple(sorted({source_name(name) for name in sources}))
    with closing(Log(url)) as log:
        if not (own := _membership(folder)):
            own = _enrol(folder, log, held, create=True)
        with Engine(folder) as engine:
            if own.sources != held:
                listed = ", ".join(own.sources) or "every source"
                problem = f"differs from what this store holds ({listed}): start with a new store"
                raise invalid("only_source", problem)
            try:
                _catch_up(engine.store, log, own, progress).upgrade_log(engine.store)
            except NotelithError as error:
                if error.reason is not Reason.UNAVAILABLE or not _is_level(engine.store):
                    raise
                logger.warning("starting with what the store has: %s", error.message)


def move_in(folder: Path, url: str, actor: str) -> int:
    """Make a log of a store and its history, in an empty database. Returns the revision.

    The store is closed to direct writes first, so that a crash leaves no second history, and
    running this again finishes the move.
    """
    with closing(Log(url)) as log, Engine(folder) as engine:
        store, head = engine.store, log.head()

        def close_store(txn: Transaction) -> Membership:
            own = txn.membership()
            if own and own.position != _MOVING_IN:
                message = f"the store {folder} already belongs to a cluster"
                raise NotelithError(Reason.STORE_IN_CLUSTER, message)
            if head and not (own and own.log_id == head.id):
                raise wrong_log(store, "the database already holds one, and must be empty")
            if own is None:
                _pin_packs(Change(store, txn, Call(actor, local=True), "JoinCluster", {}))
                txn.set_membership(own := Membership(os.urandom(8).hex(), _MOVING_IN, b""))
            return own

        audit.refuse_losses(store, "it was not moved into the log")
        own = store.write(close_store)
        with store.read(Call()) as snapshot:
            head = log.create(own.log_id, store.id, drafts(snapshot))
        if head.id != own.log_id:
            store.write(lambda txn: txn.set_membership(None))
            raise wrong_log(store, "the database already holds one, and must be empty")
        joined = own._replace(position=head.base, mark=_confirmed_mark(log, head.base))
        store.write(lambda txn: txn.set_membership(joined._replace(level=True)))
        return engine.revision()


def move_out(folder: Path, url: str | None, progress: Progress) -> int:
    """Make a node's store, or a new one, an embedded copy of the cluster. Returns the revision.

    Without a URL, the store keeps what it has. The log is left as it is.
    """
    own = _membership(folder)
    if own and own.sources:
        raise invalid("store", "holds only some sources: leave into a new --store, with --log")
    if url:
        with closing(Log(url)) as log:
            own = own or _enrol(folder, log, (), create=False)
            with Engine(folder) as engine:
                _catch_up(engine.store, log, own, progress)
    elif own is None:
        raise invalid("store", f"{folder} belongs to no cluster")
    elif not own.level and own.position != _MOVING_IN:
        raise invalid("store", "has not finished catching up: give --log")
    with Engine(folder) as engine:
        engine.store.write(lambda txn: txn.set_membership(None))
        return engine.revision()


def _membership(folder: Path) -> Membership | None:
    with closing(Store(folder)) as store, store.read(Call()) as snapshot:
        return snapshot.membership()


def _is_level(store: Store) -> bool:
    with store.read(Call()) as snapshot:
        own = snapshot.membership()
    return bool(own and own.level)


def _enrol(folder: Path, log: Log, sources: tuple[str, ...], *, create: bool) -> Membership:
    with closing(Store(folder)) as store:

        def enrol(txn: Transaction) -> Membership:
            if txn.state.revision:
                raise wrong_log(
                    store,
                    "it has a history of its own. `notelith cluster join` moves it into an empty "
                    "database, and a further node starts from a new store",
                )
            head = log.head() or (log.create(os.urandom(8).hex(), store.id) if create else None)
            if head is None:
                raise wrong_log(store, "the database holds no log")
            check_format(store, head.format)
            # Page tokens and search indexes name the store, and must hold on every node.
            txn.set_id(head.store_id)
            txn.set_membership(own := Membership(head.id, 0, _confirmed_mark(log, 0), sources))
            return own

        return store.write(enrol)


def _confirmed_mark(log: Log, position: int) -> bytes:
    commit = log.commits_from(position)[0]
    log.confirm(commit)
    return commit.mark


def _catch_up(store: Store, log: Log, own: Membership, progress: Progress) -> Node:
    if own.position == _MOVING_IN:
        raise wrong_log(
            store, "its move into a log was cut short: run `notelith cluster join` again"
        )
    node = Node(log)
    node.catch_up(store, progress)
    return node


def _pin_packs(change: Change) -> None:
    """Record each source's active pack as a stored choice.

    A cluster ignores packs named by a machine's variables and files, so store those choices.
    """
    default = source_packs.chosen(change.snapshot.settings().pack_choices) or base_pack().identity
    for source in change.snapshot.sources():
        active = source_packs.active_pack(change, source.name)
        if active.identity != (source_packs.chosen(source.pack_choices) or default):
            choice = PackChoice(
                change.revision, change.time, change.call.actor, change.add_pack(active)
            )
            change.set_source(replace(source, pack_choices=(*source.pack_choices, choice)))
    change.finish()


def drafts(snapshot: Snapshot) -> Iterator[PendingCommit]:
    """Yield the commits that would rebuild a store with its history."""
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
    """Make up log entries for the versions that are older than the retained log.

    A node drops these entries again once it has applied them.
    """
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
