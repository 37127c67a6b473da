"""The process that keeps the folder of `serve DIR` bound, so that a scan holds up no call.

It opens the store itself, and so can write the last changes out after the server has drained. On a
node of a cluster it must go through the server, and leaves those to the next binding. It stops
when its standard input closes, which it also does if the server dies. On standard output it writes
one empty line once the folder is bound, and the refusal that ends it, if any.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from notelith.cli.documents import enum_word
from notelith.cli.output import describe_os_error
from notelith.cli.parser import Args
from notelith.cli.session import Session
from notelith.engine.caller import Caller, EmbeddedCaller
from notelith.folders.binding import Binding
from notelith.folders.ledger import LEDGERS
from notelith.folders.pairing import Pairing
from notelith.folders.report import Did, Report
from notelith.model.errors import NotelithError, Reason
from notelith.rpc import logs
from notelith.rpc.local import running_server
from notelith.rpc.logs import log

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Of each kind, for one pass.
_MOST_LOGGED = 100


class Binder:
    """The server's hold on that process."""

    def __init__(self, session: Session, args: Args) -> None:
        self._folder: Path = args.dir
        self._settings = {
            "dir": str(args.dir),
            "store": str(session.store),
            "source": session.source,
            "actor": session.actor,
            "allow_deletes": args.allow_deletes,
            "is_node": bool(args.log),
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._monitor: threading.Thread | None = None
        self._stopping = False
        self._failure: NotelithError | None = None

    def start(self, on_failure: Callable[[], None]) -> None:
        """Return once the folder is bound, or raise why not. Another thread calls `on_failure`."""
        # A terminal signals the whole group, and the child must outlast the server's last write.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, json.dumps(self._settings)],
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
                self._failure = self._refusal(last, status)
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
        if self._failure:
            raise self._failure

    def _refusal(self, line: bytes, status: int) -> NotelithError:
        with suppress(ValueError):
            reason, message = json.loads(line)
            return NotelithError(Reason[reason], message, path=self._folder)
        message = f"{self._folder} is no longer bound: its process ended with status {status}"
        return NotelithError(Reason.INTERNAL, message, path=self._folder)


class _Log:
    """Logs what a binding does. A finding's message quotes the note, so only its code is logged."""

    def __init__(self, on_bound: Callable[[], None]) -> None:
        self._on_bound = on_bound
        self._told: set[tuple[str, ...]] | None = None

    def passed(self, report: Report) -> None:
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
        if self._told is None:
            self._on_bound()
        self._told = standing

    def troubled(self, message: str) -> None:
        log.warning("%s", message)


def _bind(args: Args) -> None:
    stop = threading.Event()

    def await_stop() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=await_stop, daemon=True).start()
    store = Path(args.store)
    with (
        closing(_caller(store, args)) as caller,
        Pairing(caller, Path(args.dir), args.source, store / LEDGERS) as pairing,
    ):
        Binding(pairing, _Log(lambda: _answer(""))).run(
            stop.is_set, allow_deletes=args.allow_deletes
        )


def _caller(store: Path, args: Args) -> Caller:
    if args.is_node and (address := running_server(store)):
        from notelith.rpc.remote import RemoteCaller

        return RemoteCaller(address, args.actor)
    return EmbeddedCaller(store, args.actor)


def _answer(line: str) -> None:
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _main() -> int:
    args = Args(**json.loads(sys.argv[1]))
    logs.start("binder")
    try:
        _bind(args)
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
