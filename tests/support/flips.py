"""Flips bits in copies of a store, and prints what each command then does, as lines of JSON.

Each command runs in a fork, since a damaged page can end the process.
"""

import gc
import json
import os
import random
import shutil
import signal
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from notelith.cli.main import main

PAGE = os.sysconf("SC_PAGE_SIZE")
_HEADER_BYTES = 16

COMMANDS = {
    "export": ["export", "out"],
    "export folder": ["export", "out", "--folder", "odd"],
    "query": ["query", "--all"],
    "query tag": ["query", "--tag", "even", "--all"],
    "check": ["check"],
}


def outcome(name, store):
    """The exit status, and what a user got: the files, the notes' names, or the failure."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as printed:
        if not (child := os.fork()):
            os.chdir(folder)
            os.dup2(printed.fileno(), 1)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            # So that a command which never ends fails the test, and does not hang it.
            signal.alarm(60)
            status = 99
            try:
                status = main(["--json", "--store", str(store), *COMMANDS[name]])
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        printed.seek(0)
        reply = json.loads(printed.read() or "{}")
        files = {str(p.relative_to(folder)): p.read_text() for p in Path(folder).rglob("*.md")}
    error = reply.get("error", {})
    return {
        "status": status,
        "files": files,
        "notes": [(note["path"], note["checksum"]) for note in reply.get("notes", ())],
        "reason": error.get("reason", "store_damaged" if reply.get("problems") else ""),
        "message": error.get("message", ""),
    }


def places(data, rng, count):
    """Half in page headers and half in their bodies. The first two pages are LMDB's own."""
    pages = range(2 * PAGE, len(data), PAGE)
    used = [at for at in range(2 * PAGE, len(data)) if data[at] and at % PAGE >= _HEADER_BYTES]
    for _ in range(count // 2):
        yield rng.choice(pages) + rng.randrange(8, _HEADER_BYTES), rng.randrange(8)
        yield rng.choice(used), rng.randrange(8)


def _main(store, seed, count):
    # All that the commands load is loaded once here, and not in each fork. `check` is not run,
    # since it starts threads.
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
        for words in (["query"], ["status"], ["export", str(store.with_name("exported"))]):
            main(["--json", "--store", str(store), *words])
    import_module("notelith.services.store.checks")
    gc.freeze()
    data, copy = (store / "data.mdb").read_bytes(), store.with_name("flipped")
    print(json.dumps({name: outcome(name, store) for name in COMMANDS}), flush=True)
    for at, bit in places(data, random.Random(seed), count):
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        (copy / "data.mdb").write_bytes(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :])
        outcomes = {name: outcome(name, copy) for name in COMMANDS}
        print(json.dumps([[*divmod(at, PAGE), bit], outcomes]), flush=True)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
