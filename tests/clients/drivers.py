"""Building each SDK's driver, and talking to it."""

import fcntl
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from support.servers import PATIENCE_SECONDS

CLIENTS = Path(__file__).resolve().parents[2] / "clients"
LANGUAGES = ["python", "typescript", "go", "java"]
# Each form of an SDK, with its language and its driver's arguments.
FORMS = {language: (language,) for language in LANGUAGES} | {
    "python-asyncio": ("python", "--asyncio")
}
# `notelith.open`, which has no network, and so is not among those.
EMBEDDED = "python-embedded"
_COMMANDS = FORMS | {EMBEDDED: ("python", "--embedded")}


def skip_aloud(reason):
    """Pytest's summary shows a warning, but not the reason for a skip."""
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.warn(reason, stacklevel=1)
    pytest.skip(reason)


@cache
def _toolchain(language):
    return subprocess.run([CLIENTS / "toolchain", language], capture_output=True, text=True)


def require(language):
    if (found := _toolchain(language)).returncode:
        skip_aloud(f"the {language} SDK is not tested: {found.stdout.strip()}")


def make(language, target, **variables):
    """Run a target, one at a time in each folder, whichever process asks."""
    folder = os.open(CLIENTS / language, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        return subprocess.run(
            ["make", "-C", CLIENTS / language, target],
            env=_environment() | {"VENV": sys.prefix} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    finally:
        os.close(folder)


def _environment():
    outer = ("NOTELITH_", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PYTEST_")
    return {name: value for name, value in os.environ.items() if not name.startswith(outer)}


@cache
def _built(language):
    return make(language, "driver")


class Driver:
    def __init__(self, form):
        language, *arguments = _COMMANDS[form]
        self.form, self.language = form, language
        require(language)
        if (built := _built(language)).returncode:
            pytest.fail(built.stdout, pytrace=False)
        self._stderr = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [CLIENTS / language / "build/driver", *arguments],
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=True,
        )
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(None)

    def address_of(self, host):
        return str(host.store) if self.form == EMBEDDED else host.address

    def send(self, command):
        self.process.stdin.write(json.dumps(command, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self, patience=PATIENCE_SECONDS):
        with suppress(queue.Empty):
            if line := self._lines.get(timeout=patience):
                return json.loads(line)
        self._stderr.seek(0)
        raise AssertionError(f"the driver gave no answer. It logged:\n{self._stderr.read()}")

    def ask(self, patience=PATIENCE_SECONDS, **command):
        """The `ok` of a command that must succeed."""
        self.send(command)
        answer = self.receive(patience)
        assert "ok" in answer, answer
        return answer["ok"]

    def close(self):
        """End its input, at which it must exit."""
        try:
            self.process.stdin.close()
            assert self.process.wait(PATIENCE_SECONDS) == 0
        finally:
            self.kill()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        self._stderr.close()
