import json
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from notelith.core.errors import NotelithError
from notelith.store import files
from support.api import refused
from support.servers import Server, eventually, is_running
from support.stores import command, connected, opened

PATHS = "a.md", "b.md", "c.md"


class Event(NamedTuple):
    """One call, as its client saw it."""

    began: int
    ended: int
    kind: str
    path: str
    text: str
    # The revision of the note that its etag stood for.
    expects: int
    # The note's text and revision if it was read, or the reason of a refusal.
    outcome: object
    revision: int


def step(note, event):
    """The model: a note is None, or its text and revision. Gives the next note, or a refusal."""
    if event.kind == "swap" and (note is None or note[1] != event.expects):
        return "refused"
    if event.kind == "create" and note is not None:
        return "refused"
    if event.kind in ("append", "delete", "get") and note is None:
        return "refused"
    if event.kind in ("get", "delete"):
        return note if event.kind == "get" else None
    return (note[0] if event.kind == "append" else "") + event.text, event.revision


def check_history(events):
    """Revisions give the one order of the writes, and every call fits it between its two ends."""
    done = [event for event in events if event.outcome != "refused"]
    writes = sorted((e for e in done if e.kind != "get"), key=lambda event: event.revision)
    assert [event.revision for event in writes] == list(range(1, len(writes) + 1))
    states = [{}]
    for event in writes:
        note = step(states[-1].get(event.path), event)
        assert note != "refused", event
        states.append(states[-1] | {event.path: note})
    for event in events:
        least = max((e.revision for e in done if e.ended < event.began), default=0)
        most = min((e.revision - 1 for e in writes if e.began > event.ended), default=len(writes))
        if event.outcome == "refused":
            moments = states[least : most + 1]
            assert any(step(state.get(event.path), event) == "refused" for state in moments), event
        else:
            assert least + (event.kind != "get") <= event.revision <= most, event
            if event.kind == "get":
                assert event.outcome == states[event.revision].get(event.path), event
    return {path: note[0].encode() for path, note in states[-1].items() if note}


def record(api, seed, count):
    rng, seen, events = random.Random(seed), {}, []
    for number in range(count):
        path, text = rng.choice(PATHS), f"{seed}.{number}\n"
        kind = rng.choice(["get"] * 3 + ["swap", "swap", "append", "put", "create", "delete"])
        kind = "get" if kind == "swap" and path not in seen else kind
        etag, expects = seen.get(path, ("", 0))
        began, outcome, revision = time.monotonic_ns(), None, 0
        try:
            if kind == "get":
                reply = api.GetNote(ref=path)
                outcome = reply.note.content, reply.note.revision
                seen[path] = reply.note.etag, reply.note.revision
            elif kind == "append":
                reply = api.EditNote(ref=path, edits=[{"append": text}])
            elif kind == "delete":
                reply = api.DeleteNote(ref=path)
            else:
                etag = etag if kind == "swap" else ""
                reply = api.write(path, text, etag=etag, create_only=kind == "create")
            revision = reply.revision
        except NotelithError as error:
            assert error.reason.name in ("NOTE_NOT_FOUND", "NOTE_EXISTS", "STALE_ETAG"), error
            outcome = "refused"
        ended = time.monotonic_ns()
        events.append(Event(began, ended, kind, path, text, expects, outcome, revision))
    return events


def test_histories_agree_with_a_model(store):
    """Clients of two fronts, and one that opens the store itself, while it is being compacted."""
    with ExitStack() as stack, ThreadPoolExecutor(5) as pool:
        server = stack.enter_context(Server(store, workers=2))
        clients = [stack.enter_context(connected(server)) for _ in range(4)]
        clients.append(stack.enter_context(opened(store)))
        clients[0].CompactStore()
        runs = [pool.submit(record, api, seed, 150) for seed, api in enumerate(clients)]
        compactions = 0
        while not all(run.done() for run in runs):
            clients[-(compactions % 2)].CompactStore()
            compactions += 1
        events = [event for run in runs for event in run.result()]
        assert clients[0].files() == check_history(events)
        clients[0].assert_sound()
        assert compactions
        assert server.log == ""


def test_the_model_refuses_a_stale_read_and_a_lost_update():
    first = Event(0, 1, "put", "a.md", "1", 0, None, 1)
    second = Event(2, 3, "swap", "a.md", "2", 1, None, 2)
    assert check_history([first, second]) == {"a.md": b"2"}
    for wrong in (
        Event(4, 5, "get", "a.md", "", 0, ("1", 1), 1),
        Event(4, 5, "get", "a.md", "", 0, ("1", 1), 2),
        Event(2, 5, "swap", "a.md", "3", 1, None, 3),
        Event(4, 5, "get", "a.md", "", 0, "refused", 0),
    ):
        with pytest.raises(AssertionError):
            check_history([first, second, wrong])


def test_a_new_file_opens_while_a_deleted_one_is_being_closed(tmp_path):
    """A compaction's new file may get the inode of the file that the last one retired."""

    def open_and_delete(folder):
        for _ in range(300):
            folder.mkdir()
            with files.open_environment(folder, durable=False) as env:
                shutil.rmtree(folder)
                assert env.stat()["entries"] == 0

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(open_and_delete, [tmp_path / name for name in "abc"]))


def test_no_update_is_lost(store):
    """Command lines race to create the store, and then with clients that count by etag."""

    def shell(*words):
        done = command("--store", store, "--json", *words, input="")
        assert done.returncode == 0, done
        return json.loads(done.stdout)

    def count(api):
        for _ in range(20):
            while True:
                note = api.GetNote(ref="count.md").note
                try:
                    api.write("count.md", str(int(note.content) + 1), etag=note.etag)
                    break
                except NotelithError as error:
                    assert error.reason.name == "STALE_ETAG"

    with ThreadPoolExecutor(7) as pool:
        assert len({s["store_id"] for s in pool.map(shell, ["status"] * 2)}) == 1
        with opened(store) as api:
            api.load({"count.md": "0", "list.md": "start\n"})
            commands = [
                pool.submit(shell, "edit", "list.md", "--append", f"l{n}") for n in range(3)
            ]
            commands.append(pool.submit(shell, "compact"))
            rounds = 0
            while not all(each.done() for each in commands):
                list(pool.map(count, [api] * 3))
                rounds += 1
                time.sleep(0.1)
            assert all(each.result() for each in commands)
            assert api.GetNote(ref="count.md").note.content == str(60 * rounds)
            assert sorted(api.GetNote(ref="list.md").note.content.split()) == [
                "l0",
                "l1",
                "l2",
                "start",
            ]


def test_a_request_id_applies_once(store):
    """Whether its repeats race, or follow a killed writer or a compaction."""

    def append(number):
        while True:
            try:
                edits = [{"append": f"line{number}"}]
                return api.EditNote(ref="a.md", edits=edits, request_id=f"r{number}").revision
            except NotelithError as error:
                assert error.reason.name == "UNAVAILABLE"

    with Server(store) as server, connected(server) as api, ThreadPoolExecutor(6) as pool:
        api.write("a.md", "")
        (writer,) = server.children("writer")
        answers = pool.map(append, [number for number in range(100) for _ in range(2)])
        eventually(lambda: api.GetStatus().revision > 5)
        os.kill(writer, signal.SIGKILL)
        eventually(lambda: not is_running(writer))
        revisions = list(answers)
        with opened(store) as beside:
            beside.CompactStore()
        assert revisions[::2] == revisions[1::2] == list(map(append, range(100)))
        lines = api.GetNote(ref="a.md").note.content.split()
        assert sorted(lines) == sorted(f"line{number}" for number in range(100))
        with refused("REQUEST_ID_REUSED"):
            api.write("a.md", "other", request_id="r0")
