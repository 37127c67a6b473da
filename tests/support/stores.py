"""Stores as folders: opening, damaging and searching their files."""

import base64
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager

import lmdb

from notelith.embedded import EmbeddedCaller
from notelith.rpc.client import RemoteCaller
from support.api import Api


@contextmanager
def opened(folder):
    with closing(EmbeddedCaller(folder, "tester")) as caller:
        yield Api(caller)


@contextmanager
def connected(server, address=None, token=None):
    with closing(RemoteCaller(address or server.address, "tester", token)) as caller:
        yield Api(caller)


@contextmanager
def table(folder, name):
    """A write transaction on one table of a store that this process does not have open."""
    with lmdb.open(str(folder), max_dbs=128) as env:
        db = env.open_db(name.encode())
        with env.begin(write=True, db=db) as txn:
            yield txn


def records(folder):
    with lmdb.open(str(folder), max_dbs=128) as env:
        tables = {name: env.open_db(name) for name in env.dbs()}
        with env.begin() as txn:
            return {name.decode(): dict(txn.cursor(db)) for name, db in tables.items()}


def files_holding(folder, *words):
    """Also in another case, and as the query log encodes it."""
    found = set()
    for path in folder.rglob("*"):
        # Closing LMDB's lock file would drop this process's locks on it. It holds only numbers.
        if path.is_file() and path.name != "lock.mdb":
            data = path.read_bytes()
            data += b"".join(map(base64.b64decode, re.findall(rb'"request":"(.*?)"', data)))
            if any(word.lower().encode() in data.lower() for word in words):
                found.add(path.relative_to(folder).as_posix())
    return found


def command(*words, **options):
    """`notelith` in a process of its own."""
    line = [sys.executable, "-m", "notelith.cli", *map(os.fspath, words)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)
