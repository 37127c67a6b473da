import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from notelith.folders.binding import Binding
from notelith.folders.sync import Pairing
from notelith.rpc.client import RemoteCaller
from support.api import Api
from support.servers import PATIENCE_SECONDS, eventually


class Folder:
    def __init__(self, root):
        self.root = root
        root.mkdir()

    def __truediv__(self, path):
        return self.root / path

    def put(self, files):
        for path, text in files.items():
            (self / path).parent.mkdir(parents=True, exist_ok=True)
            (self / path).write_bytes(text.encode() if isinstance(text, str) else text)

    def move(self, old, new):
        (self / new).parent.mkdir(parents=True, exist_ok=True)
        (self / old).rename(self / new)

    def files(self):
        """The bytes of every file outside `.git`, by path. None if they changed under the walk."""
        try:
            return {
                path.relative_to(self.root).as_posix(): path.read_bytes()
                for path in self.root.rglob("*")
                if ".git" not in path.parts and path.is_file()
            }
        except FileNotFoundError:
            return None

    def git(self, *arguments):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=self.root, env=env, check=True, capture_output=True)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "vault")


@pytest.fixture
def sync(api, folder, tmp_path):
    """One one-off sync. Returns its report."""

    def run(root=folder.root, source="", strict=False, **options):
        with Pairing(api.caller, root, source, tmp_path / "ledgers", strict=strict) as pairing:
            return pairing.sync(**options)

    return run


@pytest.fixture
def pairing(api, folder, tmp_path):
    def make(source="", root=folder.root, **options):
        return Pairing(api.caller, root, source, tmp_path / "ledgers", **options)

    return make


@pytest.fixture
def bind(pairing):
    """Bind the folder and let go at once. Returns the report of the first pass."""

    def run(source="", allow_deletes=False, **options):
        reports = []
        with pairing(source, **options) as paired:
            binding = Binding(paired, SimpleNamespace(passed=reports.append))
            binding.run(lambda: True, allow_deletes=allow_deletes)
        return reports[0]

    return run


@pytest.fixture
def other(tmp_path):
    return Folder(tmp_path / "other")


@pytest.fixture
def mount():
    """Mounts a tmpfs, which hides what is there as a disk that has gone would."""
    places = []

    def run(place, size="8m"):
        command = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", place]
        if subprocess.run(command, capture_output=True).returncode:
            pytest.skip("this user cannot mount a tmpfs")
        places.append(place)

    yield run
    for place in filter(os.path.ismount, places):
        subprocess.run(["umount", "--lazy", place], check=True)


@pytest.fixture
def unprivileged():
    """A prefix for a command that must obey file modes, which root does not."""
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    try:
        subprocess.run([*prefix, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("root reads every file, and setpriv cannot give that up here")
    return prefix


class Command:
    """`notelith` in a process of its own, with its output in files."""

    def __init__(self, home, name, arguments, prefix):
        self._out, self._err = home / f"{name}.out", home / f"{name}.err"
        env = os.environ | {"NOTELITH_STORE": "store", "XDG_STATE_HOME": str(home / "state")}
        command = [*prefix, sys.executable, "-m", "notelith.cli", *map(str, arguments)]
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(command, cwd=home, env=env, stdout=out, stderr=err)

    @property
    def out(self):
        return self._out.read_text("utf-8")

    @property
    def err(self):
        return self._err.read_text("utf-8")

    def first_document(self):
        eventually(lambda: "\n" in self.out or self.process.poll() is not None)
        assert self.out, self.err
        return json.loads(self.out.splitlines()[0])

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.wait()


@pytest.fixture
def start(tmp_path):
    commands = []

    def run(*arguments, prefix=()):
        commands.append(Command(tmp_path, f"command-{len(commands)}", arguments, prefix))
        return commands[-1]

    yield run
    for command in commands:
        command.stop()
        assert "Traceback" not in command.err


@pytest.fixture
def serve(start):
    """Start `serve vault`, and return it with its API."""
    with ExitStack() as callers:

        def run(*more):
            server = start("serve", "vault", "--listen", "127.0.0.1:0", "--json", *more)
            caller = RemoteCaller(server.first_document()["address"], "tester")
            return server, Api(callers.enter_context(closing(caller)))

        yield run
