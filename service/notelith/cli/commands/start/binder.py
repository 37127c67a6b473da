"""The child process that syncs the folder of `serve DIR` or `mcp DIR`, so scans delay no call.

For `serve` it opens the store itself, and so can write the last changes out after the server has
drained. On a node of a cluster it must go through the server, and leaves those to the next binding.
For `mcp` it stands by while another process has bound the same folder and source, and takes over
when that one ends.

It stops when its standard input closes, which it also does if its parent dies. On standard output
it writes one empty line once the folder is bound, and the refusal that ends it, if any.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from notelith.cli.arguments import GLOBAL_DEFAULTS, Args
from notelith.cli.commands.start.notices import dialect_lines
from notelith.cli.commands.start.sync import open_pairing
from notelith.cli.json_output import enum_word
from notelith.cli.output import Output, describe_os_error
from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import source_name
from notelith.embedded import EmbeddedCaller
from notelith.engine.caller import Caller
from notelith.folders.binding import Binding
from notelith.folders.locks import PATIENCE_SECONDS, Taken, is_bound
from notelith.folders.record import FolderRecord
from notelith.folders.report import Did, Report
from notelith.folders.survey import real_folder
from notelith.rpc.server_lock import running_server
from notelith.server import logs
from notelith.server.logs import log

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# The most problems of each kind that one pass logs.
_MOST_LOGGED = 100
_PATH_OPTIONS = ("dir", "store", "token_file", "tls_ca", "client_cert", "client_key")
_STANDBY_SECONDS = 0.1
# How long another process may have the folder before it has told the store so.
_JOIN_SECONDS = 2.0
_HANDOVER_SECONDS = 3.0


class Binder:
    """The parent's handle on the child process. `mcp` sets `may_join`, to allow standing by."""

    def __init__(self, session: Session, args: Args, *, may_join: bool = False) -> None:
        self._folder: Path = args.dir
        own = {"dir": args.dir, "allow_deletes": args.allow_deletes, "adopt": args.adopt}
        self._settings = {name: getattr(args, name) for name in GLOBAL_DEFAULTS} | own
        self._settings |= {"source": session.source, "may_join": may_join}
        if not may_join:
            self._settings |= {"store": session.store, "is_node": bool(args.log)}
        self._process: subprocess.Popen[bytes] | None = None
        self._monitor: threading.Thread | None = None
        self._stopping = False
        self.failure: NotelithError | None = None

    def start(self, on_failure: Callable[[], None]) -> None:
        """Start the child and wait until the folder is bound, or raise its error.

        If the child fails later, another thread calls `on_failure`.
        """
        # A terminal signals the whole group, and the child must outlast the server's last write.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, json.dumps(self._settings, default=str)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        assert process.stdout
        output = process.stdout
        if (first := output.readline()) != b"\n":
            raise self._refusal(first, process.wait())

        def monitor() -> None:
            last = output.read()
            if (status := process.wait()) or not self._stopping:
                self.failure = self._refusal(last, status)
                if not self._stopping:
                    on_failure()

        self._monitor = threading.Thread(target=monitor, daemon=True)
        self._monitor.start()

    def close(self) -> None:
        """Let the process finish, and raise what ended it if it failed."""
        self._stopping = True
        if self._process and self._process.stdin and self._process.stdout:
            self._process.stdin.close()
            if self._monitor:
                self._monitor.join()
            self._process.wait()
            self._process.stdout.close()
        if self.failure:
            raise self.failure

    def _refusal(self, line: bytes, status: int) -> NotelithError:
        with suppress(ValueError):
            reason, message = json.loads(line)
            return NotelithError(Reason[reason], message, path=self._folder)
        message = f"{self._folder} is no longer bound: its process ended with status {status}"
        return NotelithError(Reason.INTERNAL, message, path=self._folder)


class _Log:
    """Logs what a binding does. A finding's message quotes the note, so only its code is logged."""

    def __init__(self, source: str, on_bound: Callable[[], None]) -> None:
        self._source = source
        self._on_bound = on_bound
        self._told: set[tuple[str, ...]] | None = None

    def passed(self, report: Report) -> None:
        for line in dialect_lines(report.new_dialect, report.suggested_dialect, self._source):
            log.info("%s", line)
        for path, why in [*report.left_source.items()][:_MOST_LOGGED]:
            message = "a note left the source, as its file is now skipped"
            log.warning(message, extra={"path": path, "reason": why})
        for finding in report.findings[:_MOST_LOGGED]:
            place = {"path": finding.path, "line": finding.line}
            log.warning("a note has a finding", extra=place | {"code": enum_word(finding, "code")})
        for warning in report.warnings[:_MOST_LOGGED]:
            log.warning("a note has a warning", extra={"path": warning.path, "line": warning.line})
        for step in report.steps:
            if step.kind is Did.CONFLICTED:
                log.warning(
                    "a clash kept two versions", extra={"path": step.origin, "copy": step.path}
                )
        # What stays wrong from pass to pass is logged once.
        standing = {
            *(("a file failed", path, file.error_reason) for path, file in report.failed.items()),
            *(("the store's version is in no file", path) for path in report.kept),
            *((why,) for why in report.held),
        }
        for message, *values in sorted(standing - (self._told or set()))[:_MOST_LOGGED]:
            log.warning("%s", message, extra=dict(zip(("path", "reason"), values, strict=False)))
        if self._told is None or report.steps:
            counts = {f"{kind}_count": count for kind, count in report.counts().items()}
            problems = {"findings": len(report.findings), "warnings": len(report.warnings)}
            log.info(
                "synced",
                extra={
                    "revision": report.revision,
                    "failed": len(report.failed),
                    **counts,
                    **problems,
                },
            )
        self._on_bound()
        self._told = standing

    def troubled(self, message: str) -> None:
        log.warning("%s", message)
        self._on_bound()


class _Child:
    """The main loop of the child process."""

    def __init__(self, session: Session, args: Args) -> None:
        self._session = session
        self._args = args
        self._root = real_folder(args.dir)
        self._record = FolderRecord(session.caller, source_name(session.source), self._root)
        self._stop = threading.Event()
        self._is_announced = False

    def run(self) -> None:
        threading.Thread(target=self._await_stop, daemon=True).start()
        while not self._stop.is_set():
            try:
                self._bind()
                return
            except Taken:
                if not (self._args.may_join and self._stand_by()):
                    raise
        # What this agent wrote last must not be left to a binding that is ending too.
        give_up = time.monotonic() + _HANDOVER_SECONDS
        while self._has_unwritten() and time.monotonic() < give_up:
            with suppress(Taken):
                self._bind()
                return
            time.sleep(_STANDBY_SECONDS)

    def _await_stop(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._stop.set()

    def _announce(self) -> None:
        if not self._is_announced:
            self._is_announced = True
            _answer("")

    def _bind(self) -> None:
        args = self._args
        # The two flags are for the start, and must not act at some later takeover.
        adopt, allow_deletes = (
            f and not self._is_announced for f in (args.adopt, args.allow_deletes)
        )
        patience = _STANDBY_SECONDS if args.may_join else PATIENCE_SECONDS
        with open_pairing(self._session, args.dir, adopt=adopt, patience=patience) as pairing:
            Binding(pairing, _Log(pairing.mirror.source, self._announce)).run(
                self._stop.is_set, allow_deletes=allow_deletes
            )

    def _stand_by(self) -> bool:
        """Wait until the folder is free. False if it is bound to another source or store."""
        give_up = time.monotonic() + _JOIN_SECONDS
        while not self._stop.wait(_STANDBY_SECONDS) and is_bound(self._root):
            if not self._is_announced:
                self._record.read()
                if self._record.names_this_place or not self._record.is_available:
                    self._announce()
                elif time.monotonic() > give_up and not self._pair_is_taken():
                    return False
        return True

    def _pair_is_taken(self) -> bool:
        """Whether the other process has this store and source, and is still at its first pass."""
        try:
            with open_pairing(self._session, self._args.dir, patience=0):
                return False
        except Taken:
            return True

    def _has_unwritten(self) -> bool:
        folder = self._record.read(count=True)
        return folder is not None and folder.unwritten_count > 0 and not folder.held


class _Session(Session):
    def _connect(self) -> Caller:
        if self._args.may_join:
            return super()._connect()
        if self._args.is_node and (address := running_server(self.store)):
            from notelith.rpc.client import RemoteCaller

            return RemoteCaller(address, self.actor)
        return EmbeddedCaller(self.store, self.actor)


def _answer(line: str) -> None:
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _main() -> int:
    args = Args(**json.loads(sys.argv[1]))
    for name in _PATH_OPTIONS:
        setattr(args, name, Path(value) if (value := getattr(args, name)) else None)
    logs.start("binder")
    try:
        with closing(_Session(args, Output(json=False))) as session:
            _Child(session, args).run()
    except NotelithError as error:
        reason, message = error.reason, error.message
    except OSError as error:
        reason, message = Reason.FOLDER_REFUSED, describe_os_error(error)
    except Exception as error:
        log.exception("the binding failed")
        cause = f"internal error: {type(error).__name__}"
        reason, message = Reason.INTERNAL, f"{args.dir} is no longer bound: {cause}"
    else:
        return 0
    _answer(json.dumps([reason.name, message]))
    return 1


if __name__ == "__main__":
    sys.exit(_main())
