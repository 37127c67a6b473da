"""Write transactions: every change to the records that Python owns."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from notelith import _native
from notelith.core.calls import Call, Grant
from notelith.core.limits import REQUEST_ID_LIFETIME_MS
from notelith.core.times import now_ms
from notelith.store.journal import (
    Answer,
    Answered,
    Journal,
    Kept,
    Recalled,
    Revised,
    Row,
    carries_text,
)
from notelith.store.projections import kernel_scope
from notelith.store.records import pack, pack_entry, unpack
from notelith.store.snapshot import Handles, Snapshot, name_hash
from notelith.store.tables import (
    FOLDER_PREFIX,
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

# Each remembered request forgets a few expired ones, so none waits for a long sweep.
_EXPIRED_PER_REQUEST = 4
# The start of a msgpack array of 16 items.
_VERSION_HEADER_BYTES = 3
# What may be a note's id as a field of a serialised reply, with its length before it.
_ID_FIELD = re.compile(rb"([\x04-\x0d])id:([0-9]{1,10})")

PURGED = b"purged"


def _request_key(request_id: str) -> bytes:
    return hashlib.sha256(request_id.encode()).digest()[:16]


def _ids_in(reply: bytes) -> set[int]:
    # The byte after the field may be a digit too.
    return {int(digits[: length[0] - 3]) for length, digits in _ID_FIELD.findall(reply)}


def names_of(version: Version) -> set[str]:
    """Return a version's names that need no parsing: path, bare path, stem and title."""
    bare = version.path.rpartition(".")[0]
    return {version.path, bare, bare.rpartition("/")[2], version.title}


class Transaction(Snapshot):
    """A write transaction. It sees its own writes, and belongs to the thread that began it."""

    def __init__(self, env: Any, txn: Any, handles: Handles, call: Call) -> None:
        super().__init__(txn, handles, call)
        self._env = env
        # Kept only where a cluster's log needs it.
        self.journal: Journal | None = None

    @contextmanager
    def nested(self, call: Call) -> Iterator[None]:
        """Undo what is written inside the `with` if it ends in an exception."""
        outer, graph, state, outer_call = self._txn, self.graph, self.state, self._call
        noted = len(self.journal or ())
        self._txn = self._env.begin(write=True, parent=outer, buffers=True)
        self._call, scope = call, call.grant and kernel_scope(call, self._txn, self._tables)
        self.graph = _native.Graph(self._txn, self._handles.for_kernel, None, call.deadline, scope)
        try:
            yield
            self._txn.commit()
        except BaseException:
            self._txn.abort()
            self.state = state
            del (self.journal or [])[noted:]
            raise
        finally:
            self._txn, self.graph, self._call = outer, graph, outer_call

    def in_lane(self, lane: str) -> tuple[Snapshot, Call]:
        """Return this transaction as a token for that lane sees it, with that token's call."""
        grant = self._call.grant or Grant("", 0, (), ())
        call = replace(self._call, grant=grant._replace(lanes=(lane,)))
        return Snapshot(self._txn, self._handles, call), call

    def _put(self, table: str, key: bytes, value: bytes) -> None:
        self._txn.put(key, value, db=self._tables[table])

    def _delete(self, table: str, key: bytes) -> None:
        self._txn.delete(key, db=self._tables[table])

    def set_state(self, state: State) -> None:
        """Store the counters, and update `state`."""
        self.state = state
        self._put("meta", b"state", pack(state))

    def set_settings(self, settings: Settings) -> None:
        """Replace the settings of the whole store."""
        self._put("meta", b"settings", pack(settings))

    def set_source(self, name: str, source: Source | None) -> None:
        """Store a source's record, or delete it if `source` is None."""
        if source is None:
            self._delete("sources", name.encode())
        else:
            self._put("sources", name.encode(), pack(source))

    def set_folder(self, source: str, folder: Folder | None) -> None:
        """Store the record of a source's synced folder, or clear it if `folder` is None."""
        self.keep(Kept("meta", FOLDER_PREFIX + source.encode(), pack(folder) if folder else b""))

    def set_token(self, token: Token) -> None:
        """Store a token under its name."""
        self._put("tokens", token.name.encode(), pack(token))

    def add_pack(self, identity: str, text: str) -> None:
        """Store a merged pack's JSON, unless its identity is stored already."""
        if self._txn.get(identity.encode(), None, self._tables["packs"]) is None:
            self.keep(Kept("packs", identity.encode(), text.encode()))

    def set_pack_files(self, identity: str, files: Iterable[tuple[str, str]]) -> None:
        """Store the (name, content) of the files that a pack was made from."""
        self.keep(Kept("pack_files", identity.encode(), pack(list(files))))

    def keep(self, record: Kept) -> None:
        """Store and journal a record that belongs to no revision, if it has changed."""
        if self._get(record.table, record.key) != record.value:
            self._put(*record)
            if self.journal is not None:
                self.journal.append(record)

    def set_membership(self, membership: Membership | None) -> None:
        """Store the place in a cluster, or leave the cluster if `membership` is None."""
        if membership is None:
            self._delete("meta", b"membership")
        else:
            self._put("meta", b"membership", pack(membership))

    def set_id(self, store_id: str) -> None:
        """Replace the store's id, as a node does with its cluster's."""
        self._put("meta", b"id", pack(store_id))

    def add_entry(self, revision: int, entry: LogEntry) -> None:
        """Append a revision to the log, and to the journal if one is kept."""
        self._put("log", number(revision), pack_entry(entry))
        # Only a purge deletes a source and keeps nothing of it for undo. This is where every node
        # of a cluster learns of it.
        if entry.sources and None in entry.sources.values() and not entry.deleted_sources:
            self._mark_purge()
            # A reply that names no note's id may still quote the source's notes.
            self._blank_replies(lambda named: not named)
        if self.journal is not None:
            self.journal.append(Revised(revision, entry, self.rows(revision, entry.ids)))

    def add_rows(self, rows: Iterable[Row]) -> None:
        """Store another node's versions, and derive nothing."""
        put, versions, texts = self._txn.put, self._tables["versions"], self._tables["texts"]
        for row in rows:
            version = Version(row.id, *unpack(row.record or b""))
            records = [(versions, version_key(row.id, row.revision), row.record)]
            if carries_text(version):
                records.append((texts, version_key(row.id, version.text_revision), row.data))
            for table, key, value in records:
                # An append leaves full pages behind it, and fails unless the key is the highest.
                if not put(key, value, append=True, db=table):
                    is_new = put(key, value, overwrite=False, db=table)
                    # The log's bytes replace a copy that was damaged here.
                    if not is_new and table is texts and self._get("texts", key) != value:
                        put(key, value, db=table)

    def add_verbs(self, verbs: Iterable[tuple[bytes, bytes]]) -> None:
        """Store records of `verbs`, as `Snapshot.verbs` returns them."""
        for key, verb in verbs:
            self._put("verbs", key, verb)

    def add_former_names(self, version: Version, others: Iterable[str]) -> None:
        """Index the names that a note had, so that it can be found once moved or deleted."""
        for name in {*names_of(version), *others}:
            self._put("former_names", name_hash(version.source, name) + number(version.id, 4), b"")

    def _forget_names(self, ids: set[int]) -> None:
        for key, _ in self._entries("former_names") if ids else ():
            if int.from_bytes(key[8:], "big") in ids:
                self._delete("former_names", key)

    def answer(self, request_id: str, now: int) -> Answer | None:
        """Return the remembered reply for a request id, or None if it is unknown or expired."""
        record = self._get("requests", _request_key(request_id))
        answer = Answer(*unpack(record)) if record else None
        if answer is None or now - answer.time >= REQUEST_ID_LIFETIME_MS:
            return None
        if self.journal is not None:
            self.journal.append(Recalled())
        return answer

    def add_answer(self, request_id: str, answer: Answer) -> None:
        """Remember the reply for a request id, so that a retry gets it again."""
        self.remember(Answered(_request_key(request_id), answer))

    def remember(self, answered: Answered) -> None:
        """Store and journal a reply under its hashed request id, and drop a few expired ones."""
        answer = answered.answer
        for key, _ in islice(self._entries("request_times"), _EXPIRED_PER_REQUEST):
            time = int.from_bytes(key[:8], "big")
            if answer.time - time < REQUEST_ID_LIFETIME_MS:
                break
            self._delete("request_times", key)
            # The id may have been used again since it expired.
            if (record := self._get("requests", key[8:])) and unpack(record)[0] == time:
                self._delete("requests", key[8:])
        self._put("requests", answered.key, pack(answer))
        self._put("request_times", number(answer.time) + answered.key, b"")
        if self.journal is not None:
            self.journal.append(answered)

    def drop_history(self, oldest_revision: int) -> None:
        """Keep only what reads as of `oldest_revision` and later need."""
        time, ids = self.state.oldest_time, set[int]()
        for revision in range(self.state.oldest_revision + 1, oldest_revision + 1):
            if entry := self.entry(revision):
                time = entry.time
                ids.update(entry.ids)
            self._delete("log", number(revision))
        for id in sorted(ids):
            self._drop_versions(id, oldest_revision)
        # A note with no past left needs no former names, so the sweep costs only what is kept.
        self._forget_names({id for id in ids if not any(islice(self.versions(id), 1, 2))})
        for table in ("ended_out", "ended_in"):
            for key, ended in self._entries(table):
                if ended <= number(oldest_revision):
                    self._delete(table, key)
        self.set_state(self.state._replace(oldest_revision=oldest_revision, oldest_time=time))

    def _drop_versions(self, id: int, revision: int) -> None:
        """Drop the versions that had been replaced by `revision`, and a deletion with them."""
        versions = list(self.versions(id))
        count = sum(version.revision > revision for version in versions)
        if count < len(versions) and not versions[count].deleted:
            count += 1
        self._erase(versions[count:], kept=versions[:count])

    def _erase(self, versions: list[Version], kept: list[Version]) -> None:
        needed = {version.text_revision for version in kept}
        for version in versions:
            self._delete("versions", version_key(version.id, version.revision))
            if version.text_revision not in needed:
                self._delete("texts", version_key(version.id, version.text_revision))

    def ids_ever_in(self, source: str) -> list[int]:
        """The source's notes that have a version, deleted ones too."""
        # A version's record is an array whose first item is its source, so none need be unpacked.
        packed, ids = pack(source), dict[int, None]()
        field = slice(_VERSION_HEADER_BYTES, _VERSION_HEADER_BYTES + len(packed))
        for key, record in self._txn.cursor(self._tables["versions"]):
            if record[field] == packed:
                ids[int.from_bytes(key[:4], "big")] = None
        return list(ids)

    def erase_versions(self, ids: Iterable[int]) -> None:
        """Delete every version of these notes, with its bytes."""
        for id in ids:
            self._erase(list(self.versions(id)), kept=[])

    def purge(self, ids: set[int]) -> None:
        """Erase deleted notes' versions, past edges and remembered replies. Their ids stay."""
        if ids:
            self._mark_purge()
        self.erase_versions(ids)
        self._forget_names(ids)
        packed = {number(id, 4) for id in ids}
        for table in ("ended_out", "ended_in"):
            for key, _ in self._entries(table):
                if not packed.isdisjoint((key[:4], key[4:8], key[12:16])):
                    self._delete(table, key)
        self._blank_replies(lambda named: not named.isdisjoint(ids))

    def _mark_purge(self) -> None:
        self._put("meta", PURGED, pack((self.state.revision, max(now_ms(), self.state.time))))

    def _blank_replies(self, applies: Callable[[set[int]], bool]) -> None:
        """Empty the remembered replies for whose note ids `applies` is true.

        The request still takes effect only once.
        """
        for key, record in self._entries("requests"):
            answer = Answer(*unpack(record))
            if answer.reply and applies(_ids_in(answer.reply)):
                self._put("requests", key, pack(answer._replace(reply=b"")))
