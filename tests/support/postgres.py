"""A real PostgreSQL in a folder of its own, on a port that the system picks."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest

from support.servers import eventually


def _programs():
    """Debian keeps the server's programs off the path."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (on_path or debian):
        pytest.skip("PostgreSQL is not installed: initdb is not on the path")
    return Path(on_path or debian[-1]).resolve().parent


class Postgres:
    def __init__(self, *settings, standby_of=None):
        self._bin = _programs()
        # It refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid} if os.geteuid() == 0 else {}
        self.folder = Path(tempfile.mkdtemp(prefix="notelith-postgres-"))
        if self._user:
            shutil.chown(self.folder, **self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        self._process = None
        data = self.folder / "data"
        if standby_of:
            self._run("pg_basebackup", "-D", data, "-d", standby_of.url, "-R", "-N", "-c", "fast")
        else:
            self._run(
                "initdb", "-D", data, "-U", "notes", "-A", "trust", "-N", "--no-locale", "-EUTF8"
            )
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self._bin / program, *arguments]
        done = subprocess.run(
            command, capture_output=True, cwd=self.folder, check=False, **self._user
        )
        assert done.returncode == 0, done.stderr

    @property
    def url(self):
        return f"postgresql://notes@127.0.0.1:{self.port}/postgres"

    def new_url(self):
        """For an empty schema, which is much quicker to make than a database."""
        self.query(f"CREATE SCHEMA {(name := f's{uuid.uuid4().hex}')}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def query(self, statement, url=None):
        with psycopg.connect(url or self.url, autocommit=True) as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        command = [self._bin / "postgres", "-D", self.folder / "data", "-p", str(self.port)]
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [*command, *(f"--{setting}" for setting in self._settings)],
                stderr=log,
                cwd=self.folder,
                **self._user,
            )

        def answers():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            try:
                return self.query("SELECT 1")
            except psycopg.OperationalError:
                return False

        eventually(answers)

    def crash(self):
        """Every process ends at once, without a checkpoint."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
