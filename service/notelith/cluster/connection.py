"""A connection to PostgreSQL that is made when needed, and never waits for ever."""

import os
import select
import socket
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from psycopg import conninfo
from psycopg.abc import Params

from notelith.core.errors import NotelithError, Reason, invalid

PATIENCE_SECONDS = 10.0
# Of that time, how much a statement may wait for a lock. The server must give up first.
_LOCK_SHARE = 0.8

# The URL may change each of these.
_DEFAULTS = {
    "application_name": "notelith",
    "connect_timeout": "3",
    # Of several hosts, the primary. A standby may lag, and would pass for a log with less history.
    "target_session_attrs": "read-write",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
}
# Otherwise text is in the database's encoding, and under SQL_ASCII it comes back as bytes.
_FIXED = {"client_encoding": "utf8"}
_UNREPLICATED = "the wait for a synchronous standby was cancelled"
_LOCKED = "an earlier commit still has its lock, and may be waiting for a synchronous standby"
_WATCH_SECONDS = 0.5

# `remote_apply` is the only level that waits for more than `on` does.
_DURABLE = """SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, {local})"""
# PostgreSQL 14 and 17, as libpq numbers them.
_HAS_IDLE_SESSION_TIMEOUT = 140_000
_HAS_TRANSACTION_TIMEOUT = 170_000


def of_session(version: int, lock_seconds: float) -> list[str]:
    """The statements that set up a direct connection."""
    settings = _common(version, lock_seconds) | {
        "default_transaction_isolation": "'read committed'",
        "tcp_keepalives_idle": "5",
        "tcp_keepalives_interval": "2",
        "tcp_keepalives_count": "3",
    }
    if version >= _HAS_IDLE_SESSION_TIMEOUT:
        settings["idle_session_timeout"] = "0"
    statements = [f"SET {name} = {value}" for name, value in settings.items()]
    return [*statements, _DURABLE.format(local="false")]


def of_transaction(version: int, lock_seconds: float) -> list[str]:
    """The statements that begin a transaction through a pooler, and leave its session as it was."""
    settings = _common(version, lock_seconds)
    statements = [f"SET LOCAL {name} = {value}" for name, value in settings.items()]
    return ["BEGIN ISOLATION LEVEL READ COMMITTED", *statements, _DURABLE.format(local="true")]


def _common(version: int, lock_seconds: float) -> dict[str, str]:
    settings = {
        # A warning is the only sign that a commit did not wait for its standby.
        "client_min_messages": "warning",
        # A backend that waits for a lock does not notice that its client has gone.
        "lock_timeout": str(round(lock_seconds * 1000)),
        # A node that hangs or vanishes while it has the log's lock must lose it.
        "idle_in_transaction_session_timeout": "'120s'",
        # The node keeps time itself, and allows a large commit longer than a small one.
        "statement_timeout": "0",
    }
    if version >= _HAS_TRANSACTION_TIMEOUT:
        settings["transaction_timeout"] = "0"
    return settings


def parameters(url: str) -> dict[str, Any]:
    """Parse a PostgreSQL URL into connection parameters, with our defaults."""
    try:
        if url.startswith(("postgresql://", "postgres://")):
            return _DEFAULTS | conninfo.conninfo_to_dict(url) | _FIXED
    except psycopg.Error:
        pass
    # The URL may hold a password, so neither it nor libpq's complaint is repeated.
    raise invalid("log", "must be a URL such as postgresql://user@host:5432/database")


class Connection:
    """A lazy connection with time limits, for one thread at a time.

    `begin`, `execute` and `commit` are for use inside `use`.

    Through a pooler, each transaction may run on another backend, which other clients share. So
    nothing is then prepared or set for the session, and every transaction carries its settings.
    """

    def __init__(self, url: str) -> None:
        self._parameters = parameters(url)
        self._open: psycopg.Connection[Any] | None = None
        self.is_pooled = False
        self._beginning = ["BEGIN"]
        # Set when the server reports a commit as done without having waited for its standby.
        self._unreplicated = threading.Event()
        # While a statement runs: when to give up, and the socket to shut then.
        self._watched: tuple[float, int] | None = None
        self._watching = threading.Lock()
        threading.Thread(target=_watch, args=[weakref.ref(self)], daemon=True).start()

    def close(self) -> None:
        """Disconnect, which rolls back any transaction. The next `use` connects again."""
        if self._open:
            self._open.close()
        self._open = None

    @property
    def in_transaction(self) -> bool:
        """Whether a transaction is open."""
        idle = psycopg.pq.TransactionStatus.IDLE
        return bool(self._open and self._open.pgconn.transaction_status != idle)

    @contextmanager
    def use(
        self, extra_seconds: float | None = 0.0, outcome: str = ""
    ) -> Iterator[psycopg.Connection[Any]]:
        """Connect if need be, and limit the time of the statements inside the `with`.

        The limit is `PATIENCE_SECONDS` plus `extra_seconds`, or none if that is None.

        Any failure is UNAVAILABLE, and so is a commit that a synchronous standby may lack. A
        failure after connecting has `outcome` in its message.
        """
        told, seconds = "", None if extra_seconds is None else PATIENCE_SECONDS + extra_seconds
        try:
            database = self._connected()
            told = outcome
            self._unreplicated.clear()
            with self._within(seconds, database):
                yield database
        except psycopg.Error as error:
            self.close()
            raise _unavailable(told, _cause(error)) from None
        except BaseException:
            # Closing rolls back, so that no later statement commits half of this work.
            self.close()
            raise
        if self._unreplicated.is_set():
            raise _unavailable(told, _UNREPLICATED)

    def begin(self, *statements: str) -> None:
        """Start a transaction with these statements, in one round trip, unless one is open."""
        if not self.in_transaction:
            self._database.execute("; ".join([*self._beginning, *statements]), prepare=False)

    def commit(self) -> None:
        """Commit the open transaction, if there is one."""
        if self.in_transaction:
            self._database.execute("COMMIT", prepare=False)

    def execute(self, query: str, given: Params | None = None) -> psycopg.Cursor[Any]:
        """Run a statement in one round trip. Outside a transaction, it is committed."""
        database = self._database
        if not self.is_pooled or self.in_transaction:
            return database.execute(query, given, binary=True)
        with database.pipeline():
            for statement in self._beginning:
                database.execute(statement)
            cursor = database.execute(query, given, binary=True)
            database.execute("COMMIT")
        return cursor

    @property
    def _database(self) -> psycopg.Connection[Any]:
        assert self._open
        return self._open

    def _connected(self) -> psycopg.Connection[Any]:
        # An idle connection has something to read only if the server has ended it.
        if self._open and not self.in_transaction and _is_readable(self._open.fileno()):
            self.close()
        if self._open is None:
            self._open = psycopg.connect(
                **self._parameters, autocommit=True, prepare_threshold=None
            )
            self._open.add_notice_handler(partial(_note_warning, self._unreplicated))
            with self._within(PATIENCE_SECONDS, self._open):
                self._set_up(self._open)
        return self._open

    def _set_up(self, database: psycopg.Connection[Any]) -> None:
        version, lock_seconds = database.info.server_version, PATIENCE_SECONDS * _LOCK_SHARE
        # A pooler makes up the process id that it gives a new client.
        backend = database.execute("SELECT pg_backend_pid()").fetchone()
        self.is_pooled = backend != (database.info.backend_pid,)
        if self.is_pooled:
            self._beginning = of_transaction(version, lock_seconds)
            # A pooler in statement mode refuses this, and says why.
            self.begin()
            self.commit()
        else:
            self._beginning = ["BEGIN"]
            database.execute("; ".join(of_session(version, lock_seconds)))
            database.prepare_threshold = 0

    @contextmanager
    def _within(self, seconds: float | None, database: psycopg.Connection[Any]) -> Iterator[None]:
        if seconds is None:
            yield
            return
        # A copy, because libpq closes its own on a failure, and the number could be used again.
        descriptor = os.dup(database.fileno())
        self._watched = time.monotonic() + seconds, descriptor
        try:
            yield
        finally:
            with self._watching:
                self._watched = None
                os.close(descriptor)

    def _cut_if_late(self) -> None:
        with self._watching:
            if self._watched and time.monotonic() > self._watched[0]:
                with suppress(OSError), socket.socket(fileno=os.dup(self._watched[1])) as line:
                    line.shutdown(socket.SHUT_RDWR)


def _note_warning(unreplicated: threading.Event, notice: psycopg.errors.Diagnostic) -> None:
    """Set `unreplicated` if a notice says that a commit did not wait for its standby.

    The warning has no code of its own and its text is translated, so it is known by its source.

    Other warnings, such as that of transaction id wraparound, must not fail every write.
    """
    source = notice.source_function
    if notice.severity_nonlocalized == "WARNING" and (not source or source.startswith("SyncRep")):
        unreplicated.set()


def _cause(error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return _LOCKED
    return " ".join(str(error).splitlines()[0].split()) if str(error) else "no answer"


def _unavailable(outcome: str, cause: str) -> NotelithError:
    return NotelithError(Reason.UNAVAILABLE, f"the cluster's log is unavailable{outcome}: {cause}")


def _is_readable(descriptor: int) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))


def _watch(reference: "weakref.ref[Connection]") -> None:
    while connection := reference():
        connection._cut_if_late()
        del connection
        time.sleep(_WATCH_SECONDS)
