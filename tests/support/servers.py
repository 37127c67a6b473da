"""A real server in a process of its own, on a port that the system picks.

with Server(tmp_path / "store") as server:
    caller = RemoteCaller(server.address, "tester")
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from notelith.rpc.server_lock import running_server

_SERVE = [sys.executable, "-m", "notelith.cli", "serve", "--log-level", "warning"]
_PROC = Path("/proc")
PATIENCE_SECONDS = 60


class ServerFailed(Exception):
    """The server did not start. The message is its standard error."""


class Server:
    def __init__(self, store, listen="127.0.0.1:0", workers=1, env=None, options=()):
        """`options` are more arguments for `notelith serve`."""
        self.store = store
        self._stderr = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._log = ""
        self.process = subprocess.Popen(
            [
                *_SERVE,
                *map(str, ["--store", store, "--listen", listen, "--workers", workers, *options]),
            ],
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            text=True,
            env=env,
            start_new_session=True,
        )
        with self.process.stdout as stdout:
            self.address = stdout.readline().strip().rpartition(" on ")[2]
            if "--http" in options:
                self.url = stdout.readline().strip().rpartition(" at ")[2]
        if not self.address:
            self.wait()
            raise ServerFailed(self.log.removeprefix("notelith: "))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def socket(self):
        """The owner's private address."""
        return running_server(Path(self.store))

    @property
    def log(self):
        """What the server's processes have written to standard error."""
        if not self._stderr.closed:
            self._stderr.seek(0)
            self._log = self._stderr.read()
        return self._log

    def children(self, role):
        """The ids of the server's own `writer`, `reader` or `worker` processes."""
        if not _PROC.is_dir():
            pytest.skip("finding a server's processes needs /proc")
        found = []
        for process in _PROC.glob("[0-9]*"):
            with suppress(OSError):
                if int(_stat(process.name)[1]) == self.process.pid:
                    arguments = (process / "cmdline").read_bytes().split(b"\0")
                    found += [int(process.name)] * (
                        f"notelith.server.processes.{role}".encode() in arguments
                    )
        return found

    def stop(self, number=signal.SIGTERM):
        """Signal the server, and return its exit status."""
        self.process.send_signal(number)
        return self.wait()

    def kill(self):
        return self.stop(signal.SIGKILL)

    def wait(self):
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            self._log = self.log
            self._stderr.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def eventually(condition):
    """Return the condition's first true value, and fail if none comes."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.01)
    return value


@contextmanager
def paused(pid):
    """Hold a server's process still, so that calls pile up in front of it."""
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: _stat(pid)[0] == "T")
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def is_running(pid):
    try:
        # The first thread may be a zombie while others still hold the process's files.
        state, *rest = _stat(pid)
        return state != "Z" or int(rest[16]) > 1
    except OSError:
        return False


def _stat(pid):
    """A process's state, its parent's id, and so on."""
    return (_PROC / str(pid) / "stat").read_text(errors="replace").rpartition(")")[2].split()
