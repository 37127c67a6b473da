"""A connection to PostgreSQL that is made when needed, and never waits for ever."""

import os
import select
import socket
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import conninfo

from notelith.model.errors import NotelithError, Reason, invalid

PATIENCE_SECONDS = 10.0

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
# A node that hangs or vanishes while it has the log's lock must lose it. A statement's timeout
# could cut short the wait for a standby, after which PostgreSQL still reports success.
_SESSION = """
    SET idle_in_transaction_session_timeout = '120s';
    SET statement_timeout = 0;
    SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_WATCH_SECONDS = 0.5


def parameters(url: str) -> dict[str, Any]:
    try:
        if url.startswith(("postgresql://", "postgres://")):
            return _DEFAULTS | conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        pass
    # The URL may hold a password, so neither it nor libpq's complaint is repeated.
    raise invalid("log", "must be a URL such as postgresql://user@host:5432/database")


class Connection:
    """For one thread at a time."""

    def __init__(self, url: str) -> None:
        self._parameters = parameters(url)
        self._open: psycopg.Connection[Any] | None = None
        # While a statement runs: when to give up, and the socket to shut then.
        self._watched: tuple[float, int] | None = None
        self._watching = threading.Lock()
        threading.Thread(target=_watch, args=[weakref.ref(self)], daemon=True).start()

    def close(self) -> None:
        if self._open:
            self._open.close()
        self._open = None

    @property
    def in_transaction(self) -> bool:
        idle = psycopg.pq.TransactionStatus.IDLE
        return bool(self._open and self._open.pgconn.transaction_status != idle)

    @contextmanager
    def use(
        self, seconds: float | None = PATIENCE_SECONDS, outcome: str = ""
    ) -> Iterator[psycopg.Connection[Any]]:
        """Any failure is UNAVAILABLE. One after connecting has `outcome` in its message."""
        told = ""
        try:
            database = self._connected()
            told = outcome
            with self._within(seconds, database):
                yield database
        except psycopg.Error as error:
            self.close()
            cause = " ".join(str(error).splitlines()[0].split()) if str(error) else "no answer"
            message = f"the cluster's log is unavailable{told}: {cause}"
            raise NotelithError(Reason.UNAVAILABLE, message) from None

    def _connected(self) -> psycopg.Connection[Any]:
        # An idle connection has something to read only if the server has ended it.
        if self._open and not self.in_transaction and _is_readable(self._open.fileno()):
            self.close()
        if self._open is None:
            self._open = psycopg.connect(**self._parameters, autocommit=True, prepare_threshold=0)
            with self._within(PATIENCE_SECONDS, self._open):
                self._open.execute(_SESSION, prepare=False)
        return self._open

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


def _is_readable(descriptor: int) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))


def _watch(reference: "weakref.ref[Connection]") -> None:
    while connection := reference():
        connection._cut_if_late()
        del connection
        time.sleep(_WATCH_SECONDS)
