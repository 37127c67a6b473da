import io
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from notelith.cli.main import main


@dataclass
class Result:
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def lines(self):
        return self.out.splitlines()


class Shell:
    """Runs `notelith` in this process, in a folder of its own."""

    def __init__(self, folder, capture, monkeypatch):
        self.folder = folder
        self._capture = capture
        self._monkeypatch = monkeypatch

    def __call__(self, line, *more, stdin="", status=0):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        code = main([*shlex.split(line), *more])
        out, err = self._capture.readouterr()
        result = Result(code, out, err.decode())
        assert status in (None, code), result
        assert "internal error" not in result.err
        return result

    def setenv(self, name, value):
        self._monkeypatch.setenv(name, value)

    def json(self, line, *more, **options):
        return json.loads(self(f"--json {line}", *more, **options).data)

    def paths(self, line, key="notes"):
        return [note["path"] for note in self.json(line)[key]]

    def files(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode() if isinstance(text, str) else text)

    def vault(self, files):
        self.files({f"vault/{name}": text for name, text in files.items()})
        self("import vault")

    def spawn(self, line, *more, env=None, **options):
        """Start it as a process, for what only a process has: descriptors, signals, a locale."""
        command = [sys.executable, "-m", "notelith.cli", *shlex.split(line), *more]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=os.environ | (env or {}), **pipes | options)


@pytest.fixture
def notelith(tmp_path, monkeypatch, capsysbinary):
    for name in list(os.environ):
        if name.startswith(("NOTELITH_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NOTELITH_STORE", str(tmp_path / "store"))
    monkeypatch.chdir(tmp_path)
    return Shell(tmp_path, capsysbinary, monkeypatch)


@pytest.fixture
def checkout():
    return Path(__file__).resolve().parents[2]
