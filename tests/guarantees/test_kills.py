"""Kill -9. For a long run: KILLS=1000 pytest -s tests/guarantees/test_kills.py -k survive_kills

The seed, `KILL_SEED`, fixes the work, the victims and the delays. The scheduler has a say in which
instruction a delay ends at.
"""

import itertools
import os
import random
import shutil
import signal
import time
from collections import Counter, defaultdict
from contextlib import ExitStack

import pytest

from notelith.core.calls import Call
from support.servers import Server, eventually, is_running
from support.stores import connected, opened
from support.victims import (
    ACTIVITIES,
    BOUND,
    Journal,
    Work,
    await_work,
    draw_notes,
    write_through,
)

KILLS = int(os.environ.get("KILLS", 12))
SEED = int(os.environ.get("KILL_SEED", 1))
# A store is checked whole after each kill, so it is not left to grow for ever.
KILLS_PER_STORE = 24
ROLES = "writer", "extra_front", "worker", "indexer"


class Trial:
    """One store, and what it must hold."""

    def __init__(self, home, rng, victims, tally):
        self.home, self.store, self.rng = home, home / "store", rng
        self.victims, self.tally = victims, tally
        self.journal = Journal(home / "journal")
        self.held = {"pack": "base"}
        self.ever = defaultdict(set)
        self.server = None
        (home / "vault").mkdir(parents=True)
        with opened(self.store) as api:
            api.CreateSource(source={"name": BOUND})
            api.load(notes := draw_notes(rng, "first", 20))
            self.held |= notes

    def close(self):
        if self.server:
            self.kill_server("all")

    def kill(self, activity, served):
        self.journal.path.unlink(missing_ok=True)
        seed, delay = self.rng.getrandbits(32), self.rng.uniform(0, 0.06)
        with ExitStack() as stack:
            # A process that stays inherits the dead one's locks. Else the next starts clean.
            api = stack.enter_context(opened(self.store)) if self.rng.random() < 0.5 else None
            if served:
                victim = self.kill_served(activity, seed, delay)
            else:
                victim = "command"
                order = {"activity": activity, "seed": seed, "delay": delay}
                assert self.victims.run("work", self.home, **order), self.journal.path.read_text()
                assert self.journal.entries("lost") == []
            assert self.journal.entries("failed") == []
            self.verify(api or stack.enter_context(opened(self.store)), activity)
        self.tally.update([f"kills during {activity}", f"kills of {victim}"])

    def kill_served(self, activity, seed, delay):
        victim = self.rng.choice(["all", "parent", "writer", "writer", "writer", "helpers"])
        self.server = self.server or Server(self.store)
        with connected(self.server) as api:
            work = Work(api, self.home, seed)
            threads = work.start(activity)
            try:
                await_work(self.journal, activity)
                assert self.journal.entries("lost") == []
                time.sleep(delay)
                self.kill_server(victim)
            finally:
                work.stopped.set()
                for thread in threads:
                    thread.join()
        return victim

    def kill_server(self, victim):
        server = self.server
        if victim in ("all", "parent"):
            pids = [pid for role in ROLES for pid in server.children(role)]
            (os.killpg if victim == "all" else os.kill)(server.process.pid, signal.SIGKILL)
            server.wait()
            self.server = None
        else:
            roles = ["writer"] if victim == "writer" else ["worker", "indexer"]
            pids = eventually(lambda: [pid for role in roles for pid in server.children(role)])
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
        eventually(lambda: not any(map(is_running, pids)))
        assert "Traceback" not in server.log

    def present(self, api):
        notes = api.files() | api.files(source=BOUND)
        return {path: data.decode() for path, data in notes.items()} | {
            "pack": api.GetActivePack().name
        }

    def verify(self, api, activity):
        # A commit that was killed in its last instant shows only once the write lock is taken.
        api.write("any.md", validate_only=True)
        now, sent, acknowledged = self.present(api), defaultdict(list), defaultdict(list)
        for lane, change in self.journal.entries("sent"):
            sent[lane].append(change)
            for path, text in change.items():
                self.ever[path].add(text)
        for lane, revision in self.journal.entries("acknowledged"):
            acknowledged[lane].append(revision)
        for lane, changes in sent.items():
            self.verify_lane(api, now, lane, changes, acknowledged[lane])
        assert now == self.held
        api.assert_sound()
        days = len(api.QueryNotes(filter={"types": ["day"]}, page_size=10_000).notes)
        assert days == (len(api.files()) if now["pack"] == "minimal" else 0)
        if activity == "indexing":
            self.verify_search(api, sent["index0"])
        if activity == "folder write-through":
            self.verify_folder(api)

    def verify_lane(self, api, now, lane, changes, revisions):
        """The store has the lane's changes up to a point, with no acknowledged one after it."""
        source = BOUND if lane == BOUND else ""
        for change, revision in zip(changes, revisions, strict=False):
            self.held |= change
            assert revision <= api.GetStatus().revision
            if lane != "pack":
                past = api.GetNote(source=source, ref=min(change), as_of={"revision": revision})
                assert (past.note.content, past.note.revision) == (change[min(change)], revision)
        self.tally["acknowledged writes"] += len(revisions)
        unsure = changes[len(revisions) :]
        keys = {key for change in unsure for key in change}
        while unsure and any(now.get(key) != self.held.get(key) for key in keys):
            self.held |= unsure.pop(0)
            self.tally["unacknowledged and whole"] += 1
        self.tally["unacknowledged and absent"] += len(unsure)

    def verify_search(self, api, changes):
        for path, text in (item for change in changes[-3:] for item in change.items()):
            hits = api.Search(query=text.split()[0], limit=1).hits
            assert [hit.path for hit in hits] == [path] * (self.held.get(path) == text)

    def verify_folder(self, api):
        vault = self.home / "vault"
        for file in vault.rglob("*.md"):
            assert file.read_text() in self.ever[file.relative_to(vault).as_posix()]
        if self.rng.random() < 0.5:
            # Written while nothing is bound, over notes whose files the dead pass may have reached.
            for path, text in draw_notes(self.rng, BOUND, 20).items():
                api.write(path, text, source=BOUND)
                self.held[path] = text
                self.ever[path].add(text)
        assert not write_through(api, self.home).failed
        assert self.present(api) == self.held
        files = (path for path in vault.rglob("*") if path.is_file())
        on_disk = {path.relative_to(vault).as_posix(): path.read_bytes() for path in files}
        assert on_disk == api.files(source=BOUND)


def test_acknowledged_writes_survive_kills(tmp_path, victims):
    tally, before = Counter(), os.times()
    plan = itertools.cycle(itertools.product([False, True], ACTIVITIES))
    for first in range(0, KILLS, KILLS_PER_STORE):
        trial = Trial(tmp_path / str(first), random.Random(f"{SEED} {first}"), victims, tally)
        try:
            for served, activity in itertools.islice(plan, min(KILLS_PER_STORE, KILLS - first)):
                trial.kill(activity, served)
        finally:
            trial.close()
        shutil.rmtree(trial.home)
    assert tally["acknowledged writes"] >= KILLS / 2
    print(f"\n{KILLS} kills in {os.times().elapsed - before.elapsed:.0f} s")
    print(*(f"{count:8,} {what}" for what, count in sorted(tally.items())), sep="\n")


def test_dead_processes_are_replaced(store):
    with Server(store) as server, connected(server) as api:
        api.write("a.md", "first")
        api.assert_sound()
        for role in ("writer", "worker", "indexer"):
            (pid,) = eventually(lambda role=role: server.children(role))
            os.kill(pid, signal.SIGKILL)
            eventually(lambda pid=pid: not is_running(pid))
        eventually(lambda: server.children("writer"))
        revision = api.write("a.md", "second").revision
        api.assert_sound()
        eventually(lambda: api.GetSearchStatus().status.indexed_revision == revision)


def test_an_indexer_that_dies_as_it_starts_is_replaced(store):
    with Server(store) as server, connected(server) as api:
        os.kill(*eventually(lambda: server.children("indexer")), signal.SIGKILL)
        revision = api.write("a.md", "text").revision
        eventually(lambda: api.GetSearchStatus().status.indexed_revision == revision)


def test_stale_reader_slots_are_cleared(api, tmp_path, victims):
    store = api.caller._engine.store
    api.write("a.md", "x" * 100_000)
    with store.read(Call()):
        assert victims.run("die_reading", tmp_path)
        # A heading, and this process's own slot.
        eventually(lambda: len(store._opened.env.readers().splitlines()) == 2)
    for number in range(60):
        api.write("a.md", str(number) * 50_000)
        api.UpdateRetention(retention={"revisions": 1})
    assert store.file_bytes() < 3_000_000


@pytest.mark.parametrize("survivor", [True, False], ids=["open elsewhere", "open nowhere"])
def test_compaction_survives_a_kill_at_any_step(tmp_path, store, victims, survivor):
    with ExitStack() as stack:
        kept = stack.enter_context(opened(store)) if survivor else None
        notes, killed = {}, True
        for step in itertools.count():
            with ExitStack() as turn:
                api = kept or turn.enter_context(opened(store))
                assert api.files() == notes
                notes[f"{step}.md"] = f"[[{step - 1}]]".encode()
                assert api.write(f"{step}.md", notes[f"{step}.md"]).revision == step + 1
                if not killed:
                    api.assert_sound()
                    break
            killed = victims.run("compact_until", tmp_path, step=step)
    assert step > 10
    assert sorted(path.name for path in store.iterdir()) == ["data.lock", "data.mdb", "lock.mdb"]


def test_write_through_survives_a_kill_at_any_step(tmp_path, victims):
    """Whatever the dead pass got to, and although the notes change again before the next."""
    for step in itertools.count(1, 2):
        (vault := tmp_path / str(step) / "vault").mkdir(parents=True)
        with opened(vault.with_name("store")) as api:
            api.load({"edited.md": "1", "moved.md": "2", "deleted.md": "3"}, source=BOUND)
            write_through(api, vault.parent)
            api.load({"edited.md": "4", "new/created.md": "5"}, source=BOUND)
            api.MoveNote(source=BOUND, ref="moved.md", path="arrived.md", path_only=True)
            api.DeleteNote(source=BOUND, ref="deleted.md")
            killed = victims.run("write_through_until", vault.parent, step=step)
            api.load({"edited.md": "6", "arrived.md": "7"}, source=BOUND)
            api.DeleteNote(source=BOUND, ref="new/created.md")
            api.RestoreNote(source=BOUND, ref="deleted.md")
            write_through(api, vault.parent)
            files = {path.name: path.read_bytes() for path in vault.rglob("*") if path.is_file()}
            wanted = {"edited.md": b"6", "arrived.md": b"7", "deleted.md": b"3"}
            assert (api.files(source=BOUND), files) == (wanted, wanted), step
        if not killed:
            break
    assert step > 10
