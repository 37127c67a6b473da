"""Work that is there to be killed, and a journal of what it sent and what was acknowledged.

Run as a program, this forks a victim for each order on its standard input. That spares each kill
the cost of starting Python.
"""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

from notelith import _native
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.embedded import EmbeddedCaller
from notelith.folders.ledger import LEDGERS
from notelith.folders.plan import SyncMode
from notelith.folders.sync import Pairing
from notelith.registry import METHODS
from notelith.store.environment import Store
from notelith.v1.note_service_pb2 import File, ImportNotesRequest
from support import folder_model
from support.api import Api
from support.servers import eventually

BOUND = "bound"
PACKS = "base", "minimal"
_SLOTS = 24


class Journal:
    """A lane's changes are sent in order, and touch no other lane's notes."""

    def __init__(self, path):
        self.path = Path(path)

    def add(self, *entry):
        with self.path.open("ab", buffering=0) as file:
            file.write(f"\n{json.dumps(entry)}.".encode())

    def entries(self, kind):
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        whole = (json.loads(line[:-1]) for line in lines if line.endswith("]."))
        return [entry[1:] for entry in whole if entry[0] == kind]


def draw_notes(rng, lane, count):
    """Each has a word of its own, and links that bind or not as other notes come."""
    return {
        f"daily/{lane}-{slot}.md": f"w{rng.getrandbits(48):x}w\n\n"
        f"- needs [[{lane}-{rng.randrange(_SLOTS)}]]\n" + "filler " * rng.choice([1, 1, 30, 900])
        for slot in rng.sample(range(_SLOTS), count)
    }


def write_through(api, home):
    """One pass of a binding."""
    with Pairing(api.caller, home / "vault", BOUND, home / "store" / LEDGERS) as pairing:
        pairing.carry_out(step := pairing.prepare(SyncMode.BOUND))
    return step.report


class Work:
    def __init__(self, api, home, seed):
        self.api, self.home, self.seed = api, home, seed
        self.journal = Journal(home / "journal")
        self.stopped = threading.Event()

    def start(self, activity):
        threads = [
            threading.Thread(target=self._run, args=(getattr(self, name), f"{name}{at}"))
            for at, name in enumerate(ACTIVITIES[activity])
        ]
        for thread in threads:
            thread.start()
        return threads

    def _run(self, step, lane):
        rng = random.Random(f"{self.seed} {lane}")
        try:
            while not self.stopped.is_set():
                step(rng, lane)
                self.journal.add("step", lane)
        except BaseException as error:
            is_lost = isinstance(error, NotelithError) and error.reason is Reason.UNAVAILABLE
            self.journal.add("lost" if is_lost else "failed", traceback.format_exc())

    def load(self, rng, lane):
        def batches():
            for _ in range(6):
                self.journal.add("sent", lane, notes := draw_notes(rng, lane, 16))
                files = [File(path=path, data=text.encode()) for path, text in notes.items()]
                yield ImportNotesRequest(files=files).SerializeToString()

        for reply in self.api.caller.import_batches(batches()):
            self.journal.add("acknowledged", lane, reply.revision)
            self.journal.add("step", lane)

    def write(self, rng, lane, source=""):
        self.journal.add("sent", lane, notes := draw_notes(rng, lane, 3))
        writes = [{"source": source, "path": path, "content": text} for path, text in notes.items()]
        reply = self.api.BatchWrite(operations=[{"write": write} for write in writes])
        self.journal.add("acknowledged", lane, reply.revision)

    def switch(self, rng, lane):
        name = PACKS[self.api.GetActivePack().name == PACKS[0]]
        self.journal.add("sent", "pack", {"pack": name})
        self.journal.add(
            "acknowledged", "pack", self.api.UsePack(source="main", name=name).revision
        )

    def bind(self, rng, lane):
        self.write(rng, BOUND, BOUND)
        write_through(self.api, self.home)

    def index(self, rng, lane):
        self.write(rng, lane)
        self.api.UpdateSearchIndex(rebuild=rng.random() < 0.3)

    def compact(self, rng, lane):
        self.api.CompactStore()


# The lanes that run at once. A kill comes once the first has got going.
ACTIVITIES = {
    "import": ["load"],
    "group commit": ["write"] * 4,
    "pack switch": ["switch", "write"],
    "folder write-through": ["bind"],
    "indexing": ["index"],
    "compaction": ["compact", "write"],
}


def await_work(journal, activity):
    first = [f"{ACTIVITIES[activity][0]}0"]
    eventually(
        lambda: first in journal.entries("step") or any(map(journal.entries, ("lost", "failed")))
    )


def _work(home, activity, seed, **_):
    work = Work(Api(EmbeddedCaller(Path(home, "store"), "victim")), Path(home), seed)
    for thread in work.start(activity):
        thread.join()


def _die_before(step, *methods):
    """A step is the start or the end of a call that renames a file or waits for the disk.

    A call of one of the native `methods` counts too.
    """
    steps, watched = itertools.count(), {os.replace, os.rename, os.link, os.fsync, os.rmdir}
    watched |= {_native.exchange_files, _native.rename_to_new}
    names = {method.__qualname__ for method in methods}

    def watch(frame, event, function):
        is_step = event in ("c_call", "c_return") and (
            function in watched or function.__qualname__ in names
        )
        if is_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


def _compact_until(home, step):
    api = Api(EmbeddedCaller(Path(home, "store"), "victim"))
    _die_before(step)
    api.CompactStore()


def _upgrade_until(home, step):
    _die_before(step, _native.Graph.rederive)
    Store(Path(home, "store"))


def _write_through_until(home, step):
    api = Api(EmbeddedCaller(Path(home, "store"), "victim"))
    _die_before(step)
    write_through(api, Path(home))


def _live_in_folders(home, **order):
    folder_model.live(Path(home), **order)


def _die_reading(home, **_):
    with Store(Path(home, "store")).read(Call()):
        os.kill(os.getpid(), signal.SIGKILL)


class Victims:
    def __init__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, task, home, **order):
        """Returns whether the victim was killed, and not left to finish."""
        print(
            json.dumps([task, {"home": str(home), **order}]), file=self._process.stdin, flush=True
        )
        status = int(self._process.stdout.readline())
        assert status in (0, -signal.SIGKILL)
        return bool(status)

    def close(self):
        self._process.communicate()


def _main():
    for name in ("BatchWrite", "ImportNotes", "UsePack", "GetActivePack", "CompactStore"):
        assert METHODS[name].handler
    for line in sys.stdin:
        task, order = json.loads(line)
        if not (pid := os.fork()):
            try:
                globals()[f"_{task}"](**order)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if "delay" in order:
            try:
                await_work(Journal(Path(order["home"], "journal")), order["activity"])
                time.sleep(order["delay"])
            finally:
                os.kill(pid, signal.SIGKILL)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


if __name__ == "__main__":
    _main()
