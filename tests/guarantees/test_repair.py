import os
import random
import shutil

import pytest

from notelith import _native
from notelith.core.errors import NotelithError
from notelith.store import files
from support.api import refused
from support.memory import fact
from support.stores import opened, records, table

NOT_DERIVED = "versions", "texts", "drains"
TABLES = [name for name in _native.TABLES if name not in NOT_DERIVED]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with opened(folder) as api:
        api.load({"A.md": "- needs [[B]] #t\n[[Lost]]", "B.md": "- once [[A]]", "C.md": "word"})
        api.write("B.md", "- follows [[C]]")
        api.write("A.md", "- needs [[B]] #t\n[[Lost]] and more")
        api.MoveNote(ref="C", path="old/C.md")
        api.UsePack(source="mind", name="agent-memory")
        api.Ingest(source="mind", events=[{"id": "e", "candidates": [fact("role", "pilot")]}])
        return folder, answers(api)


@pytest.fixture
def store(original, tmp_path):
    shutil.copytree(original[0], tmp_path / "store")
    return tmp_path / "store"


def answers(api):
    return [
        api.files(),
        api.edges(),
        api.found(tags=["t"]),
        [link.target for link in api.ListUnresolvedLinks().links],
        [each.value for each in api.ListFacts(source="mind", subject="Ines").facts],
        [api.edges(as_of={"revision": revision}) for revision in range(1, 5)],
    ]


def lose(txn):
    return txn.delete(next(txn.cursor().iternext(values=False)))


def garble(txn):
    key, value = next(txn.cursor().iternext())
    txn.put(key, bytes([value[0] ^ 0x55]) + value[1:-1])


def cases():
    for name in TABLES:
        if name.startswith("staged_"):
            yield name, "stray"
        else:
            yield from [(name, "lose")] + [(name, "garble")] * (not name.startswith("ended_"))


@pytest.mark.parametrize(("name", "how"), list(cases()))
def test_repair_rebuilds_what_is_derived(store, original, name, how):
    with table(store, name) as txn:
        if how == "stray":
            txn.put(b"\xff" * 16, b"\x01" * 336)
        elif name == "verbs":
            key = next(key for key, verb in txn.cursor() if verb == b"follows")
            txn.delete(key) if how == "lose" else txn.put(key, b"\xffollows")
        else:
            globals()[how](txn)
    with opened(store) as api:
        found = api.CheckStore()
        assert (found.ok, found.repairable) == (False, True)
        reply = api.RepairStore()
        assert (reply.mended, list(reply.check.problems)) == (found.problems, [])
        assert answers(api) == original[1]
        assert api.ListChanges().changes[0].operation == "RepairStore"


def test_edges_lost_in_both_directions_return_without_inventing_a_past(store, original):
    for name in ("edges_out", "edges_in"):
        with table(store, name) as txn:
            lose(txn)
    with opened(store) as api:
        assert api.RepairStore().check.ok
        *present, past = answers(api)
    assert present == original[1][:-1]
    assert all(set(now) <= set(then) for now, then in zip(past, original[1][-1], strict=True))
    assert past[-1] == original[1][-1][-1]


def test_repair_leaves_a_sound_store_alone(store, run):
    before = records(store)
    assert run("check", "--repair", "--store", store)["mended"] == []
    assert records(store) == before


def test_repair_works_through_a_server(store, original, request):
    with table(store, "heads") as txn:
        lose(txn)
    api = request.getfixturevalue("served_api")
    assert api.Diagnose().problems[-1].fix == "notelith check --repair"
    assert api.RepairStore().check.ok
    assert answers(api) == original[1]
    assert api.Search(query="more").hits[0].path == "A.md"


@pytest.mark.parametrize(
    ("name", "damage", "words", "repairable"),
    [
        ("texts", lose, "the bytes of A.md are missing", False),
        ("texts", garble, "the bytes of A.md fail their checksum", False),
        ("versions", lose, "revision 3 of id:1 is missing", False),
        ("versions", garble, "a record cannot be read", False),
        ("sources", lose, "the source main is missing", False),
        ("sources", garble, "a record cannot be read", False),
        ("packs", lose, "is missing", False),
        ("packs", garble, "cannot be read", False),
        ("log", lose, "revision 1 is missing", True),
        ("log", garble, "a record cannot be read", True),
    ],
)
def test_repair_names_what_it_cannot_mend(store, run, monkeypatch, name, damage, words, repairable):
    monkeypatch.setattr("notelith.engine.view._packs", {})
    with table(store, name) as txn:
        damage(txn)
    before = records(store)
    reply = run("check", "--repair", "--store", store, status=1)
    assert (reply["mended"], reply["check"]["repairable"]) == ([], repairable)
    assert any(line.startswith(name) and words in line for line in reply["check"]["problems"])
    assert records(store) == before


def test_a_note_with_damaged_bytes_can_be_purged_and_written_again(store):
    with table(store, "texts") as txn:
        garble(txn)
    with opened(store) as api:
        api.PurgeNote(ref="id:1")
        api.write("A.md", "- needs [[B]]")
        api.assert_sound()


def test_a_damaged_file_is_reported(store):
    path = store / files.DATA
    whole = path.read_bytes()
    for size in (0, 100, 4096, 8192, 20_000, len(whole) // 2):
        os.truncate(path, size)
        with refused("STORE_DAMAGED", str(store), "restore a backup"), opened(store):
            pass
        assert path.stat().st_size == size
        path.write_bytes(whole)
    path.write_bytes(random.Random(1).randbytes(len(whole)))
    with refused("STORE_DAMAGED"), opened(store):
        pass
    path.write_bytes(whole)
    with table(store, "meta") as txn:
        txn.put(b"state", b"\xc1")
    with refused("STORE_DAMAGED", "state"), opened(store):
        pass


def test_a_page_of_zeros_is_reported_or_mended(store, original):
    with opened(store) as api:
        api.CompactStore()
        page = api.caller._engine.store._opened.page_bytes
    whole, outcomes = (store / files.DATA).read_bytes(), set()
    for at in range(2 * page, len(whole), 2 * page):
        (store / files.DATA).write_bytes(whole[:at] + bytes(page) + whole[at + page :])
        try:
            with opened(store) as api:
                reply = api.RepairStore()
                assert not reply.check.ok or answers(api) == original[1]
                outcomes.add((reply.check.ok, bool(reply.mended)))
        except NotelithError as error:
            assert error.reason.name == "STORE_DAMAGED", (at, error.message)
    assert {(True, True), (False, False)} <= outcomes


def test_a_retired_file_whose_successor_was_removed_is_taken_back(store, original):
    with table(store, "meta") as txn:
        txn.put(files.RETIRED, txn.pop(b"state"))
    with opened(store) as api:
        assert answers(api) == original[1]
