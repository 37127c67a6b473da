"""Integrity checks of what a rebuild cannot verify: bytes, versions, the log and past edges."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import id_text
from notelith.store import edge_records, faults
from notelith.store.environment import Store
from notelith.store.records import MALFORMED, unpack_entry, unpack_version
from notelith.store.snapshot import Snapshot
from notelith.store.tables import LAST_REVISION, version_key

UNREADABLE = (*MALFORMED, *faults.DAMAGE)

MENDING_ADVICE = (
    "`notelith check` lists the damage. Importing a note's file again mends its present bytes. An "
    "earlier version comes back with a backup, or goes when `retention` drops its revision"
)

_FAULTS_PER_TABLE = 20
_LOSSES_NAMED = 3


class Harm(Enum):
    """How much a defect has cost: nothing, some history, or the present state."""

    # It can be repaired from other records.
    MENDABLE = auto()
    # Some of the past is lost.
    HISTORY = auto()
    # Records that the current graph is derived from are lost, so a rebuild would lose more.
    PRESENT = auto()


class Defect(NamedTuple):
    """One piece of damage, with the table that it is in."""

    table: str
    problem: str
    harm: Harm

    def __str__(self) -> str:
        return f"{self.table}: {self.problem}"


def audit(store: Store, call: Call) -> list[Defect]:
    """Check the primary records, and return the first few defects of each table and harm."""
    parts: list[tuple[str, Callable[[Snapshot], Iterator[Defect]], Harm]] = [
        ("meta", _settings, Harm.PRESENT),
        ("sources", _sources, Harm.PRESENT),
        ("packs", _packs, Harm.PRESENT),
        ("versions", _versions, Harm.PRESENT),
        ("log", _log, Harm.HISTORY),
        ("ended_out", _ended_edges, Harm.MENDABLE),
    ]
    found, counts = [], Counter[tuple[str, Harm]]()
    for table, part, harm in parts:
        # LMDB gives up on a transaction that has met a damaged page, so each part has its own.
        with store.read(call) as snapshot:
            try:
                for fault in part(snapshot):
                    counts[fault.table, fault.harm] += 1
                    if counts[fault.table, fault.harm] <= _FAULTS_PER_TABLE:
                        found.append(fault)
            except (*UNREADABLE, NotelithError) as error:
                if isinstance(error, NotelithError) and error.reason is not Reason.STORE_DAMAGED:
                    raise
                found.append(Defect(table, "a record cannot be read", harm))
    return found


def losses(store: Store) -> str:
    """Describe in a phrase the damage that no repair can undo. Empty if there is none."""
    lost = [fault.problem for fault in audit(store, Call()) if fault.harm is not Harm.MENDABLE]
    return "; ".join(lost[:_LOSSES_NAMED]) + "; and more" * (len(lost) > _LOSSES_NAMED)


def refuse_losses(store: Store, outcome: str) -> None:
    """Raise STORE_DAMAGED if the store has lost data.

    Call it before a store is copied, so that the copy cannot pass for a whole one.
    """
    if lost := losses(store):
        message = f"the store is damaged ({lost}), so {outcome}: {MENDING_ADVICE}"
        raise NotelithError(Reason.STORE_DAMAGED, message)


def _settings(snapshot: Snapshot) -> Iterator[Defect]:
    for name, identity in snapshot.settings().named_packs:
        if snapshot.pack(identity) is None:
            yield Defect("packs", f"the pack {name} is missing", Harm.HISTORY)


def _sources(snapshot: Snapshot) -> Iterator[Defect]:
    for source in snapshot.sources():
        if snapshot.pack(source.applied_pack) is None:
            yield Defect("packs", f"the pack {source.applied_pack} is missing", Harm.PRESENT)


def _packs(snapshot: Snapshot) -> Iterator[Defect]:
    applied = {source.applied_pack.encode() for source in snapshot.sources()}
    for identity, text in snapshot.raw.items("packs"):
        try:
            json.loads(text)
        except ValueError:
            harm = Harm.PRESENT if identity in applied else Harm.HISTORY
            yield Defect("packs", f"the pack {identity.decode()} cannot be read", harm)


def _versions(snapshot: Snapshot) -> Iterator[Defect]:
    raw, sources = snapshot.raw, {source.name for source in snapshot.sources()}
    texts, last_id, last_text = 0, 0, b""
    # Only the kernel can read a compressed text, and it reads all of a note's in one pass.
    failing = lru_cache(maxsize=1)(snapshot.graph.failing_texts)
    for key, record in raw.items("versions"):
        snapshot.graph.spend(1)
        version = unpack_version(int.from_bytes(key[:4], "big"), record)
        is_current, last_id = version.id != last_id and not version.deleted, version.id
        if version.id >= snapshot.state.next_id or key != version_key(last_id, version.revision):
            yield Defect("versions", f"a version of {id_text(last_id)} is misplaced", Harm.PRESENT)
        if is_current and version.source not in sources:
            sources.add(version.source)
            yield Defect("sources", f"the source {version.source} is missing", Harm.PRESENT)
        # The versions that share bytes are next to each other.
        if (text := version_key(version.id, version.text_revision)) != last_text:
            data, last_text = raw.get("texts", text), text
            texts += data is not None
            is_whole = data is not None and hashlib.sha256(data).digest() == version.checksum
            if not is_whole and (is_current or version.text_revision in failing(version.id)):
                when = "" if is_current else f"in revision {version.text_revision}, "
                how = "are missing" if data is None else "fail their checksum"
                problem = f"{when}the bytes of {version.path} {how} ({id_text(version.id)})"
                yield Defect("texts", problem, Harm.PRESENT if is_current else Harm.HISTORY)
    if texts != raw.count("texts"):
        for key in raw.keys("texts"):
            id, revision = int.from_bytes(key[:4], "big"), int.from_bytes(key[4:], "big")
            revision = LAST_REVISION - revision
            if all(version.text_revision != revision for version in snapshot.versions(id)):
                yield _lost_version(snapshot, id, revision)


def _lost_version(snapshot: Snapshot, id: int, revision: int) -> Defect:
    latest = snapshot.version(id)
    harm = Harm.HISTORY if latest and latest.revision > revision else Harm.PRESENT
    return Defect("versions", f"revision {revision} of {id_text(id)} is missing", harm)


def _log(snapshot: Snapshot) -> Iterator[Defect]:
    raw, state = snapshot.raw, snapshot.state
    purged: set[int] = set()
    is_whole = True
    for revision in range(state.revision, state.oldest_revision, -1):
        if (record := raw.get("log", revision.to_bytes(8, "big"))) is None:
            is_whole = False
            yield Defect("log", f"revision {revision} is missing", Harm.HISTORY)
            continue
        entry = unpack_entry(record)
        snapshot.graph.spend(1 + len(entry.ids))
        purged.update(id for id, *_ in entry.purged)
        for id in entry.ids:
            is_lost = id not in purged and raw.get("versions", version_key(id, revision)) is None
            # A missing entry may have been the note's purge.
            if is_lost and (is_whole or snapshot.version(id)):
                yield _lost_version(snapshot, id, revision)


def _ended_edges(snapshot: Snapshot) -> Iterator[Defect]:
    raw, verbs = snapshot.raw, set[int]()
    for table, twin in (("ended_out", "ended_in"), ("ended_in", "ended_out")):
        for key in raw.keys(table):
            snapshot.graph.spend(1)
            verbs.add(edge_records.verb_of(key))
            if raw.get(twin, edge_records.reverse(key)) is None:
                problem = f"a past edge of {id_text(edge_records.notes_of(key)[2])} is missing"
                yield Defect(twin, problem, Harm.MENDABLE)
    for verb in sorted(verbs):
        if not raw.get("verbs", verb.to_bytes(4, "big")):
            yield Defect("verbs", f"the verb {verb} of a past edge is missing", Harm.HISTORY)
