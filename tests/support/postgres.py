"""A real PostgreSQL or PgBouncer in a folder of its own, on a port that the system picks."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from support.servers import eventually, free_port


def _programs():
    """Debian keeps the server's programs off the path."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (on_path or debian):
        pytest.skip("PostgreSQL is not installed: initdb is not on the path")
    return Path(on_path or debian[-1]).resolve().parent


def _user():
    """Both programs refuse to run as root."""
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid} if os.geteuid() == 0 else {}


def _new_folder():
    folder = Path(tempfile.mkdtemp(prefix="notelith-postgres-"))
    if user := _user():
        shutil.chown(folder, **user)
    return folder


def _await_answer(process, folder, url):
    def answers():
        assert process.poll() is None, (folder / "log").read_text()
        try:
            return query("SELECT 1", url)
        except psycopg.OperationalError:
            return False

    eventually(answers)


def query(statement, url):
    with psycopg.connect(url, autocommit=True, client_encoding="utf8") as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Postgres:
    def __init__(self, *settings, standby_of=None):
        self.programs = _programs()
        self._user, self.folder, self.port = _user(), _new_folder(), free_port()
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
        command = [self.programs / program, *arguments]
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

    def new_database(self, encoding):
        name = f"d{uuid.uuid4().hex}"
        self.query(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def query(self, statement, url=None):
        return query(statement, url or self.url)

    def start(self):
        command = [self.programs / "postgres", "-D", self.folder / "data", "-p", str(self.port)]
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [*command, *(f"--{setting}" for setting in self._settings)],
                stderr=log,
                cwd=self.folder,
                **self._user,
            )
        _await_answer(self._process, self.folder, self.url)

    def crash(self):
        """Every process ends at once, without a checkpoint."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()


class PgBouncer:
    """In front of the database at `url`. It hands out its backends in turn."""

    def __init__(self, url, mode="transaction"):
        if not (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")):
            pytest.skip("PgBouncer is not installed: pgbouncer is not on the path")
        self.folder, port, behind = _new_folder(), free_port(), urlsplit(url)
        self.url = f"postgresql://notes@127.0.0.1:{port}/pooled"
        settings = [
            "[databases]",
            f"pooled = host=127.0.0.1 port={behind.port} dbname={behind.path[1:]} user=notes",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {port}",
            "unix_socket_dir =",
            "auth_type = any",
            f"pool_mode = {mode}",
            "server_round_robin = 1",
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(settings) + "\n")
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [program, "pgbouncer.ini"], stderr=log, cwd=self.folder, **_user()
            )
        _await_answer(self._process, self.folder, self.url)

    def close(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder)
