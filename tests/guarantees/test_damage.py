"""Damage to a note's bytes or to an index is reported, and goes no further."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from notelith.core.calls import Call
from notelith.embedded import EmbeddedCaller
from notelith.folders.ledger import LEDGERS
from notelith.folders.plan import SyncMode
from notelith.folders.sync import Pairing
from notelith.store import audit as auditing
from notelith.store import backups, files
from notelith.store.environment import Store
from notelith.store.records import pack, unpack
from notelith.store.tables import State, version_key
from support.api import Api, refused
from support.folders import numbered
from support.servers import Server, eventually
from support.stores import command, connected, opened, table

RIGHT = "# Rent\n\n- [cost] 1000 EUR a month\n- owed_to [[Landlord]]\n"
NOTES = {"Landlord.md": "Lives upstairs.\n", "Rent.md": RIGHT, "Zoo.md": "[[Rent]] heron\n"}
OTHERS = {path: text.encode() for path, text in NOTES.items() if path != "Rent.md"}
NAMED = "STORE_DAMAGED", "Rent.md", "checksum"


def flip(store):
    """One bit, which turns 1000 EUR into 9000 EUR."""
    path = store / files.DATA
    data = path.read_bytes()
    assert b"1000 EUR" in data
    path.write_bytes(data.replace(b"1000 EUR", b"9000 EUR"))


@pytest.fixture
def damaged(store):
    with opened(store) as api:
        api.load(NOTES)
    flip(store)
    return store


@pytest.mark.parametrize("others", [0, 600], ids=["fetched singly", "streamed"])
def test_damaged_bytes_reach_no_file(store, tmp_path, others):
    (vault := tmp_path / "vault").mkdir()
    (vault / "Rent.md").write_text("before")
    assert command("sync", vault, "--store", store).returncode == 0
    with opened(store) as api:
        api.load(NOTES | numbered(others))
    flip(store)
    with opened(store) as api, Pairing(api.caller, vault, "", store / LEDGERS) as pairing:
        pairing.carry_out(step := pairing.prepare(SyncMode.BOUND))
    assert [(f.path, f.error_reason) for f in step.report.failed.values()] == [
        ("Rent.md", "STORE_DAMAGED")
    ]
    assert ((vault / "Rent.md").read_text(), len(list(vault.iterdir()))) == ("before", 3 + others)


def exported(api, **fields):
    replies = []
    with refused("STORE_DAMAGED"):
        replies.extend(api.ExportNotes(**fields))
    return replies


@pytest.mark.parametrize("fixture", ["api", "served_api"])
def test_damaged_bytes_are_never_passed_on(damaged, request, fixture):
    api = request.getfixturevalue(fixture)
    for attempt in (
        lambda: api.GetNote(ref="Rent"),
        lambda: api.GetNote(ref="Rent", as_of={"revision": 1}),
        lambda: api.DiffVersions(ref="Rent"),
        lambda: api.Search(query="month"),
        lambda: api.BuildContext(query="month"),
        lambda: api.EditNote(ref="Rent", edits=[{"append": "more"}]),
        lambda: api.MoveNote(ref="Rent", path="old/Rent.md"),
        lambda: api.MoveNote(ref="Landlord", path="Owner.md"),
        lambda: api.RestoreNote(ref="Rent", revision=1),
        lambda: api.UsePack(source="main", name="founder-ops"),
        lambda: list(api.BackupStore()),
    ):
        with refused(*NAMED):
            attempt()
    assert api.GetStatus().revision == 1
    assert [hit.path for hit in api.Search(query="heron").hits] == ["Zoo.md"]
    deleted = api.DeleteNote(ref="Rent").revision
    for attempt in (
        lambda: api.RestoreNote(ref="Rent"),
        lambda: api.UndoRevision(revision=deleted),
    ):
        with refused(*NAMED, "revision 1"):
            attempt()


def test_a_cluster_is_given_no_damaged_bytes(damaged):
    with closing(Store(damaged)) as store, refused(*NAMED), store.read(Call()) as snapshot:
        snapshot.rows(1, [1, 2, 3])


def test_a_token_is_not_told_the_path_of_a_damaged_note_that_it_cannot_see(store, monkeypatch):
    with opened(store) as api:
        api.load({"Rent.md": f"---\nlane: home\ntype: schema\nentity: bill\n---\n{RIGHT}"})
        api.write("Desk.md", desk := "---\nlane: work\n---\n")
        token = {"name": "w", "role": "ROLE_WRITE", "lanes": ["work"]}
        secret = api.CreateToken(token=token).secret
    flip(store)
    monkeypatch.setattr("notelith.services.schema.validation._catalogs", {})
    with closing(EmbeddedCaller(store, "tester", secret)) as caller:
        assert list(Api(caller).files()) == ["Desk.md"]
        # A write is judged by every schema note of its source.
        with refused("STORE_DAMAGED") as caught:
            Api(caller).write("Chair.md", desk)
        assert "Rent" not in f"{caught.value.message} {caught.value.metadata}"


@pytest.mark.parametrize("how", ["write", "import"])
def test_the_right_bytes_mend_a_damaged_note(damaged, how):
    with opened(damaged) as api:
        api.Search(query="heron")
        if how == "write":
            api.write("Rent.md", RIGHT)
        else:
            reply = api.load(NOTES)
            assert (reply.updated, reply.unchanged) == (1, 2)
        assert api.GetNote(ref="Rent", as_of={"revision": 1}).note.content == RIGHT
        assert [hit.path for hit in api.Search(query="1000").hits] == ["Rent.md"]
        api.assert_sound()


def test_a_damaged_note_can_be_replaced_deleted_and_purged(damaged):
    with opened(damaged) as api:
        assert api.write("Rent.md", RIGHT.replace("1000", "9000")).revision == 2
        assert "9000" in api.GetNote(ref="Rent").note.content
        api.DeleteNote(ref="Rent")
        api.PurgeNote(ref="Rent")
        assert api.files() == OTHERS
        api.assert_sound()


def test_a_damaged_note_does_not_keep_an_older_store_closed(damaged):
    with table(damaged, "meta") as txn:
        txn.put(b"state", pack(State._make(unpack(txn.get(b"state")))._replace(derivation=0)))
    with opened(damaged) as api:
        assert api.ListChanges().changes[0].operation == "Upgrade"
        api.PurgeNote(ref="Rent")
        api.assert_sound()


@pytest.mark.parametrize("fixture", ["api", "served_api"])
def test_an_export_delivers_every_whole_note(damaged, request, fixture, run, tmp_path):
    api = request.getfixturevalue(fixture)
    replies = exported(api)
    assert {file.path: file.data for reply in replies for file in reply.files} == OTHERS
    assert [file.path for reply in replies for file in reply.failed] == ["Rent.md"]
    # An export that is resumed after the failure still does not pass for a whole one.
    exported(api, resume_token=replies[-1].resume_token)
    assert list(api.files(omit_data=True)) == list(NOTES)
    if fixture == "served_api":
        told = run("export", "out", "--store", damaged, status=1)
        assert (told["written"], told["error"]["reason"]) == (2, "store_damaged")
        assert [file["path"] for file in told["failed"]] == ["Rent.md"]
        assert sorted(path.name for path in (tmp_path / "out").iterdir()) == list(OTHERS)


def test_a_good_backup_is_never_replaced_by_a_damaged_one(store, run, tmp_path):
    with opened(store) as api:
        api.load(NOTES)
    run("backup", "copy", "--store", store)
    good = (tmp_path / "copy").read_bytes()
    flip(store)
    error = run("backup", "copy", "--force", "--store", store, status=1)["error"]
    assert (error["reason"], "Rent.md" in error["message"]) == ("store_damaged", True)
    assert (tmp_path / "copy").read_bytes() == good
    assert not list(tmp_path.glob("*.part"))


def test_a_backup_with_a_damaged_note_gives_back_the_others(damaged, run, tmp_path, monkeypatch):
    # As the first release made it.
    with monkeypatch.context() as earlier, closing(Store(damaged)) as store:
        earlier.setattr(auditing, "refuse_losses", lambda *_: None)
        with (tmp_path / "copy").open("wb") as file:
            backups.write(store, file)
    error = run("restore", "copy", "--store", "new", status=1)["error"]
    assert (error["reason"], "Rent.md" in error["message"]) == ("store_damaged", True)
    with opened(tmp_path / "new") as api:
        assert api.GetNote(ref="Zoo").note.content == NOTES["Zoo.md"]
        with refused(*NAMED):
            api.GetNote(ref="Rent")


def many_notes(store):
    notes = {
        f"{'odd' if n % 2 else 'even'}/n{n}.md": f"#{'odd' if n % 2 else 'even'} [[n{n // 2}]] {n}"
        for n in range(40)
    }
    with opened(store) as api:
        api.load(notes)
        api.write("other.md", "elsewhere", source="second")
        api.DeleteNote(ref="n7")
        api.CompactStore()
        return api.files()


@pytest.mark.parametrize("notes_verified", [0, 5_000])
@pytest.mark.parametrize("name", ["postings", "heads"])
def test_a_damaged_index_hides_no_note(store, monkeypatch, name, notes_verified):
    monkeypatch.setattr("notelith.lookup.index_check._FULLY_VERIFIED_NOTES", notes_verified)
    whole = many_notes(store)
    with table(store, name) as txn:
        txn.delete(next(txn.cursor().iternext(values=False)))
    with opened(store) as api:
        for wanted in ({}, {"tags": ["even"]}, {"folder": "odd"}):
            with refused("STORE_DAMAGED", "check --repair"):
                api.found(**wanted)
        for fields in ({"omit_data": True}, {"folder": "odd"}, {}):
            replies = exported(api, **fields)
        rescued = {file.path: file.data for reply in replies for file in reply.files}
        assert rescued.items() <= whole.items()
        assert len(rescued) + sum(len(reply.failed) for reply in replies) == len(whole)
        assert api.RepairStore().check.ok
        assert api.files() == whole


def test_an_export_misses_no_version_whose_key_is_damaged(store):
    whole = many_notes(store)
    with table(store, "versions") as txn:
        txn.put(version_key(1, 9), txn.pop(version_key(1, 1)))
    with opened(store) as api:
        replies = exported(api)
    assert [file.path for reply in replies for file in reply.failed] == ["id:1"]
    assert sum(len(reply.files) for reply in replies) == len(whole) - 1


def test_a_flipped_bit_is_harmless_or_reported(store):
    many_notes(store)
    done = subprocess.run(
        [sys.executable, "-m", "support.flips", store, "14", "80"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        check=True,
    )
    whole, *flips = map(json.loads, done.stdout.splitlines())
    assert (len(whole["export"]["files"]), len(whole["query tag"]["notes"])) == (39, 20)
    wrong, reported = [], 0
    for place, outcomes in flips:
        for name, outcome in outcomes.items():
            is_reported = (outcome["status"], outcome["reason"]) == (1, "store_damaged")
            is_right = outcome["files"].items() <= whole[name]["files"].items()
            reported += is_reported
            if outcome != whole[name] and not (is_reported and is_right):
                wrong.append((place, name, outcome["status"], outcome["message"]))
    assert wrong == []
    assert reported


_CUT_WHILE_OPEN = """
import os, sys
from notelith.cli.main import main
from notelith.services.note import reads

def get_note(view, request, get_note=reads.get_note):
    os.truncate(view.store.folder / "data.mdb", 0)
    return get_note(view, request)

reads.get_note = get_note
sys.exit(main())
"""


def test_a_crash_on_a_damaged_page_gets_a_message(store):
    with opened(store) as api:
        api.load(NOTES)
    line = [sys.executable, "-c", _CUT_WHILE_OPEN, "--json", "--store", store, "get", "Rent"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (done.returncode, json.loads(done.stdout)["error"]["reason"]) == (1, "store_damaged")
    assert f"crashed, probably on a damaged page of the store {store}" in done.stderr
    assert "is damaged" in command("--store", store, "status").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the writer in /proc")
def test_a_server_says_that_its_child_crashed(store):
    with Server(store) as server, connected(server) as api:
        pid = server.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        (writer,) = (
            c for c in children if b"processes.writer" in Path(f"/proc/{c}/cmdline").read_bytes()
        )
        os.kill(int(writer), signal.SIGBUS)
        eventually(lambda: "crashed with SIGBUS, probably on a damaged page" in server.log)
        assert api.write("a.md").revision == 1
