"""The log's tables in PostgreSQL, and every statement on them.

A commit's position comes from the one row of `notelith_log`, which its transaction updates. So
commits become visible in the order of their positions, which a sequence does not promise, and the
update's condition is what refuses a node that has not seen the last commit.

A commit is visible on the primary before a synchronous standby has it if its wait was cancelled, or
the primary restarted. So a node applies another's commit only after `confirm`.

The records inside are those of the store's format, or of an earlier one. The log keeps the number
of the latest, and a node that does not know that format stops. Format 1 nodes look at the number
only as they start, but always compare marks. So the commit that raises the format also lengthens
every earlier mark, and later nodes compare only a mark's first 8 bytes.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import psycopg

from notelith.cluster import commits
from notelith.cluster.commits import Commit, PendingCommit
from notelith.cluster.connection import Connection
from notelith.core.errors import NotelithError, Reason
from notelith.core.limits import REQUEST_ID_LIFETIME_MS
from notelith.store.journal import Row
from notelith.store.tables import FORMAT, State

# How many commits are read at once.
PAGE = 1_000

_TABLES = """
CREATE TABLE notelith_log (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format integer NOT NULL,
    id text NOT NULL,
    store_id text NOT NULL,
    -- The last of the commits that the log was made with.
    base bigint NOT NULL,
    -- Those of the last commit.
    position bigint NOT NULL,
    mark bytea NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE notelith_commits (
    position bigint PRIMARY KEY,
    -- Random. It tells a commit from its namesake in another history.
    mark bytea NOT NULL,
    revision bigint NOT NULL,
    time bigint NOT NULL,
    size bigint NOT NULL,
    body bytea NOT NULL,
    replies bytea
);
CREATE INDEX ON notelith_commits (time) WHERE replies IS NOT NULL;
CREATE TABLE notelith_versions (
    revision bigint NOT NULL,
    id bigint NOT NULL,
    source text NOT NULL,
    deleted boolean NOT NULL,
    record bytea NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (id, revision)
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON notelith_versions (revision);
ALTER TABLE notelith_versions ALTER data SET STORAGE EXTERNAL;
"""
# Nodes that find a database empty at the same moment take turns.
_CREATING = "SELECT pg_advisory_xact_lock(hashtext('notelith_log'))"
_APPEND = """
WITH moved AS (
    UPDATE notelith_log
    SET position = position + 1, mark = %(mark)s, revision = %(revision)s, format = %(new_format)s
    WHERE position = %(after)s AND mark = %(after_mark)s AND format = %(format)s RETURNING position
), committed AS (
    INSERT INTO notelith_commits
    SELECT position, %(mark)s, %(revision)s, %(time)s, %(size)s, %(body)s, %(replies)s FROM moved
), versions AS (
    INSERT INTO notelith_versions
    SELECT given.* FROM moved, unnest(
        %(0)b::bigint[], %(1)b::bigint[], %(2)b::text[], %(3)b::boolean[], %(4)b::bytea[],
        %(5)b::bytea[]
    ) AS given
)
SELECT pg_notify('notelith', position::text) FROM moved
"""
_COPY = "COPY notelith_versions FROM STDIN (FORMAT BINARY)"
_ROW_TYPES = "bigint", "bigint", "text", "boolean", "bytea", "bytea"
# A name is compared as UTF-8, because the database's encoding may be unable to hold it.
_ROWS = """
SELECT revision, id, source, deleted, CASE WHEN held THEN record END, CASE WHEN held THEN data END
FROM notelith_versions,
    LATERAL (
        SELECT %(all)s OR convert_to(source, 'UTF8') = ANY(%(sources)b::bytea[]) AS held
    ) AS node
WHERE revision > %(after)s AND revision <= %(last)s
"""
_COMMITS = """
SELECT position, substring(mark FOR 8), revision, size, body, replies,
    (SELECT format FROM notelith_log),
    current_setting('synchronous_standby_names') <> '' AND NOT pg_is_in_recovery()
FROM notelith_commits
WHERE position BETWEEN %s AND %s ORDER BY position
"""
# Locking a row writes to the WAL, so this commits only once the standby has all the WAL before it.
# A backend that waits for a standby outlives its client. The advisory lock lets only one do so in
# each queue, and `lock_timeout` ends the others.
_CONFIRM = """
SELECT pg_advisory_xact_lock(tableoid::integer, %s::integer) FROM notelith_commits
WHERE position = %s AND substring(mark FOR 8) = %s FOR KEY SHARE
"""
# What a store's `drop_history` drops, for the sources that the node does not hold too.
_TRIM = """
DELETE FROM notelith_versions AS old WHERE revision <= %(horizon)s AND (deleted OR EXISTS (
    SELECT FROM notelith_versions AS new
    WHERE new.id = old.id AND new.revision > old.revision AND new.revision <= %(horizon)s
))
"""
_LENGTHEN_MARKS = "UPDATE notelith_commits SET mark = mark || %s WHERE position <= %s"
_BLANK = "UPDATE notelith_commits SET replies = NULL WHERE replies IS NOT NULL AND "

# Up to these, a commit is one statement. A larger one's rows are streamed.
_INLINE_ROWS = 200
_INLINE_BYTES = 1 << 20
_SLOWEST_BYTES_PER_SECOND = 2 << 20
_SWEEP_SECONDS = 600.0
_COMMITS_PER_EXPIRY = 1_000
_POOLED_POLL_SECONDS = 0.05
# The database encodings that can hold any source's name. In the others it is percent-encoded.
_WHOLE_ENCODINGS = "UTF8", "SQL_ASCII"
_UNCONFIRMED = ", or its synchronous standby is"
_UNSURE = ", and the write may have committed (retry it with the same request id)"


class Head(NamedTuple):
    """The one row of `notelith_log`: the log's identity and its last commit."""

    format: int
    id: str
    store_id: str
    base: int
    position: int
    mark: bytes
    revision: int


class Log:
    """The shared log in PostgreSQL. For one thread at a time. Every failure is UNAVAILABLE."""

    def __init__(self, url: str) -> None:
        self._connection = Connection(url)
        # `confirm` must commit, also while the first connection holds the log's lock.
        self._confirming = Connection(url)
        # Whether the server had a synchronous standby configured when commits were last read.
        self._has_standby = True
        # The log's format when commits were last read. An append fails if it has another.
        self.format = FORMAT

    def close(self) -> None:
        """Close both connections."""
        self._connection.close()
        self._confirming.close()

    def head(self) -> Head | None:
        """Read the log's head. None if the database has no log."""
        with self._connection.use():
            return self._head()

    def create(self, id: str, store_id: str, drafts: Iterable[PendingCommit] = ()) -> Head:
        """Atomically create the log with these commits, unless it exists. Returns its head."""
        with self._connection.use(None) as database:
            while not self._take_turn_to_create(database):
                pass
            if not (head := self._head()):
                head = self._fill(database, id, store_id, drafts)
        with self._connection.use(outcome=_UNCONFIRMED):
            self._connection.commit()
        return head

    def commits_from(self, position: int) -> list[Commit]:
        """Read the commit at `position`, and up to `PAGE` after it."""
        with self._connection.use():
            try:
                found = self._connection.execute(_COMMITS, [position, position + PAGE]).fetchall()
            except psycopg.errors.UndefinedTable:
                # This is some other database, which `head` will say.
                self._connection.close()
                return []
        if found:
            self.format, self._has_standby = found[0][-2:]
        return [Commit(*record[:-2]) for record in found]

    def rows(self, after: int, last: int, sources: Sequence[str], size: int) -> list[Row]:
        """Read the versions of the revisions after `after` and up to `last`, in no order."""
        names = [spelling.encode() for name in sources for spelling in (name, quote(name))]
        asked = {"after": after, "last": last, "all": not sources, "sources": names}
        with self._connection.use(size / _SLOWEST_BYTES_PER_SECOND):
            rows = map(Row._make, self._connection.execute(_ROWS, asked).fetchall())
        # No source has `%` in its name.
        return [
            row._replace(source=unquote(row.source)) if "%" in row.source else row for row in rows
        ]

    def confirm(self, commit: Commit) -> None:
        """Wait until any synchronous standby has this commit, and all that was read since it."""
        if not self._has_standby:
            return
        # The holder of the log's lock has a queue of its own, so that followers delay no write.
        given = [int(self._connection.in_transaction), commit.position, commit.mark]
        with self._confirming.use(outcome=_UNCONFIRMED):
            found = self._confirming.execute(_CONFIRM, given).rowcount
        if not found:
            message = "the cluster's log is unavailable: another server has become its primary"
            self.close()
            raise NotelithError(Reason.UNAVAILABLE, message)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other nodes from appending until this one has, or the `with` ends."""
        with self._connection.use():
            self._connection.begin("SELECT FROM notelith_log FOR UPDATE")
        try:
            yield
        finally:
            if self._connection.in_transaction:
                with suppress(NotelithError), self._connection.use() as database:
                    database.execute("ROLLBACK", prepare=False)

    def is_at(self, position: int, mark: bytes) -> bool:
        """Whether the log's last commit has this position and mark."""
        query = "SELECT FROM notelith_log WHERE position = %s AND mark = %s AND format = %s"
        with self._connection.use():
            return bool(self._connection.execute(query, [position, mark, FORMAT]).rowcount)

    def append(self, position: int, mark: bytes, draft: PendingCommit) -> bytes | None:
        """Append a commit if the last one has this position and mark, and raise the log's format.

        Returns the new commit's mark, or None if another node got in first.
        """
        upgrades = self.format < FORMAT
        size, sweeps = draft.size, bool(draft.purged or draft.horizon or upgrades)
        expires = position % _COMMITS_PER_EXPIRY == 0
        inline = len(draft.rows) <= _INLINE_ROWS and size <= _INLINE_BYTES
        seconds = size / _SLOWEST_BYTES_PER_SECOND + _SWEEP_SECONDS * sweeps
        with self._connection.use(seconds, _UNSURE) as database:
            if sweeps or expires or not inline:
                self._connection.begin()
            if new_mark := self._append(database, position, mark, draft, inline=inline):
                if upgrades:
                    database.execute(_LENGTHEN_MARKS, [bytes([FORMAT]), position], prepare=False)
                if draft.purged:
                    erase = "DELETE FROM notelith_versions WHERE id = ANY(%b::bigint[])"
                    database.execute(erase, [draft.purged])
                    database.execute(f"{_BLANK} position <= %s", [position])
                if draft.horizon:
                    database.execute(_TRIM, {"horizon": draft.horizon}, prepare=False)
                if expires:
                    too_old = draft.state.time - REQUEST_ID_LIFETIME_MS
                    database.execute(f"{_BLANK} time < %s", [too_old])
            self._connection.commit()
        if new_mark:
            self.format = FORMAT
        return new_mark

    def positions(self, seconds: float) -> Iterator[int | None]:
        """Each commit's position as it is made, and None every so many seconds, for ever.

        PostgreSQL may drop a notice, so they only say when it is worth looking.
        """
        with self._connection.use(None) as database:
            if not self._connection.is_pooled:
                database.execute("LISTEN notelith", prepare=False)
                while True:
                    yield None
                    for notice in database.notifies(timeout=seconds):
                        yield int(notice.payload) if notice.payload.isdecimal() else None
        yield from self._polled_positions(seconds)

    def _polled_positions(self, seconds: float) -> Iterator[int | None]:
        """Poll for new commits, in place of LISTEN.

        A pooler would deliver notices to whichever client has the listening backend.
        """
        last = None
        while True:
            yield None
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                time.sleep(_POOLED_POLL_SECONDS)
                with self._connection.use():
                    found = self._connection.execute("SELECT position FROM notelith_log").fetchone()
                if found and found[0] != last:
                    yield (last := found[0])

    def _take_turn_to_create(self, database: psycopg.Connection[Any]) -> bool:
        """Take the lock for creating the log. False if another node still holds it.

        A node that moves a large store in may hold it for long.
        """
        try:
            self._connection.begin(_CREATING)
        except psycopg.errors.LockNotAvailable:
            database.execute("ROLLBACK", prepare=False)
            return False
        return True

    def _fill(
        self,
        database: psycopg.Connection[Any],
        id: str,
        store_id: str,
        drafts: Iterable[PendingCommit],
    ) -> Head:
        database.execute(_TABLES, prepare=False)
        # The first commit has no position before it, and nobody applies it.
        position, mark, self.format = -1, b"", FORMAT
        first = "INSERT INTO notelith_log VALUES (true, %s, %s, %s, 0, %s, %s, 0)"
        database.execute(first, [FORMAT, id, store_id, position, mark])
        for parts in ([commits.draft([], State())], drafts):
            for draft in parts:
                mark = self._append(database, position, mark, draft, inline=False) or b""
                position += 1
        database.execute("UPDATE notelith_log SET base = position")
        head = self._head()
        assert head
        return head

    def _head(self) -> Head | None:
        # Not `to_regclass`, which may answer from a cache that is older than the lock just taken.
        exists = """SELECT FROM pg_tables
            WHERE tablename = 'notelith_log' AND schemaname = ANY(current_schemas(false))"""
        if not self._connection.execute(exists).rowcount:
            return None
        query = f"SELECT {', '.join(Head._fields)} FROM notelith_log"
        record = self._connection.execute(query).fetchone()
        return Head(*record) if record else None

    def _append(
        self,
        database: psycopg.Connection[Any],
        position: int,
        mark: bytes,
        draft: PendingCommit,
        *,
        inline: bool,
    ) -> bytes | None:
        new_mark, rows = os.urandom(8), draft.rows
        if database.info.parameter_status("server_encoding") not in _WHOLE_ENCODINGS:
            rows = [row._replace(source=quote(row.source)) for row in rows]
        given: dict[str, object] = {
            str(at): [row[at] for row in rows] if inline else [] for at in range(len(Row._fields))
        }
        given |= {"after": position, "after_mark": mark, "mark": new_mark, "size": draft.size}
        given |= {"revision": draft.state.revision, "time": draft.state.time}
        given |= {"body": draft.body, "replies": draft.replies}
        given |= {"format": min(self.format, FORMAT), "new_format": FORMAT}
        if not self._connection.execute(_APPEND, given).rowcount:
            return None
        if rows and not inline:
            with database.cursor().copy(_COPY) as copy:
                copy.set_types(_ROW_TYPES)
                for row in rows:
                    copy.write_row(row)
        return new_mark
