"""A store that the release of format 1 wrote is upgraded whole, whatever happens meanwhile."""

import hashlib
import itertools
import json
import os
import resource
import shutil
import subprocess
import sys

import pytest

from notelith import _native
from notelith.folders.ledger import LEDGERS, LedgerFile
from notelith.folders.plan import SyncMode
from notelith.folders.sync import Pairing
from notelith.store import files, rederivation, tables
from notelith.store.records import pack, unpack
from support.api import refused
from support.releases import ADDED, ENDED, assert_answers_as_released, extract
from support.stores import command, opened, records, table

RELEASED_REVISION = 6
PRIMARY = "versions", "texts", "sources", "packs", "pack_files", "tokens", "former_names"


@pytest.fixture
def old(tmp_path, store):
    extract("synced", tmp_path)
    return store


def assert_upgraded(store):
    with opened(store) as api:
        latest = api.ListChanges().changes[0]
        assert (latest.revision, latest.operation) == (RELEASED_REVISION + 1, "Upgrade")
        assert set(api.edges()) >= ADDED
        api.assert_sound()
    assert not (store / files.NEXT).exists()


@pytest.mark.parametrize("notes_per_commit", [1, 1000])
def test_an_upgrade_leaves_the_past_as_it_was(old, run, monkeypatch, notes_per_commit):
    monkeypatch.setattr(rederivation, "_NOTES_PER_COMMIT", notes_per_commit)
    before = records(old)
    assert_answers_as_released(run, old)
    after = records(old)
    assert [after[name] for name in PRIMARY] == [before[name] for name in PRIMARY]
    with opened(old) as api:
        then, now = set(api.edges(as_of={"revision": RELEASED_REVISION})), set(api.edges())
        more = {
            ("Buoy.md", "links_to", "notes/0103.md"),
            ("Harbour.md", "links_to", "boats/Skiff.md"),
        }
        assert (now - then, then - now) == (ADDED | more, ENDED)
        api.write("Harbour.md", "")
        assert set(api.edges(as_of={"revision": RELEASED_REVISION + 1})) == now
        api.CompactStore()
        api.assert_sound()
    assert_answers_as_released(run, old)


def test_a_source_keeps_its_reading_until_its_dialect_is_set(old, run):
    logseq_edge = "pages/stores.md", "links_to", "pages/gear___rope.md"
    with opened(old) as api:
        assert logseq_edge not in api.edges()
        api.UpdateSource(name="main", dialect="DIALECT_LOGSEQ")
        assert logseq_edge in api.edges()
        api.assert_sound()
    assert_answers_as_released(run, old)


def test_the_search_index_follows_an_upgrade(old):
    with opened(old) as api:
        assert [hit.path for hit in api.Search(query="granite").hits] == ["Quay.md"]
        api.write("Cairn.md", "granite")
        assert {hit.path for hit in api.Search(query="granite").hits} == {"Quay.md", "Cairn.md"}


def test_a_released_ledger_goes_on(old, tmp_path):
    vault = (tmp_path / "vault").resolve()
    # A ledger names its folder's path, device and inode, which an archive does not keep.
    (ledger,) = (old / LEDGERS).glob("*.ledger")
    fields = json.loads(ledger.read_bytes().partition(b"\n")[2])
    fields[2] = [vault.stat().st_dev, vault.stat().st_ino]
    body, store_id = json.dumps(fields).encode(), unpack(records(old)["meta"][b"id"])
    ledger.write_bytes(
        b"notelith-ledger-1 %s\n%s" % (hashlib.sha256(body).hexdigest().encode(), body)
    )
    ledger.rename(LedgerFile.of(old / LEDGERS, store_id, "main", vault).path)

    def on_disk():
        return {
            path.relative_to(vault).as_posix(): path.read_bytes() for path in vault.rglob("*.md*")
        }

    expected = on_disk()
    with opened(old) as api, Pairing(api.caller, vault, "", old / LEDGERS) as pairing:
        stored = api.files()
        assert b"Changed in the store" in stored["Quay.md"]
        assert b"Changed in the folder" in expected["Tern.md"]
        assert "Guide.mdx" in expected.keys() - stored.keys()
        expected |= {path: stored[path] for path in ("Quay.md", "Buoy.md")}
        del expected["Light.md"]
        pairing.carry_out(step := pairing.prepare(SyncMode.BOUND))
        assert not step.report.failed
        assert on_disk() == api.files() == expected
        assert not api.ListSources().sources[0].dialect


def test_a_killed_upgrade_is_finished_by_the_next_opening(tmp_path, victims):
    formats = set()
    for step in itertools.count():
        extract("synced", home := tmp_path / str(step))
        was_killed = victims.run("upgrade_until", home, step=step)
        formats.add(unpack(records(home / "store")["meta"][b"format"]))
        assert_upgraded(home / "store")
        if not was_killed:
            break
    assert formats == {1, tables.FORMAT}


def test_an_upgrade_goes_on_past_a_damaged_note(old, tmp_path):
    right = (tmp_path / "vault/Ines.md").read_bytes()
    data = (old / files.DATA).read_bytes()
    (old / files.DATA).write_bytes(data.replace(b"[role] skipper", b"[role] skimmer"))
    assert "Ines.md" in command("--store", old, "status").stderr
    with opened(old) as api:
        with refused("STORE_DAMAGED", "Ines.md"):
            api.GetNote(ref="Ines")
        assert "Tar the hull" in api.GetNote(ref="Tern").note.content
        assert set(api.edges()) >= ADDED
        (problem,) = api.CheckStore().problems
        assert "Ines.md" in problem
        token = {"name": "owner", "role": "ROLE_READ", "lanes": ["owner"]}
        limited = type(api)(api.caller.on_behalf_of(api.CreateToken(token=token).secret))
        assert set(api.found()) - set(limited.found()) == {"Ines.md"}
        assert api.load({"Ines.md": right}).updated == 1
        assert ("Ines.md", "sails", "Tern.md") in api.edges()
        api.assert_sound()


def test_an_upgrade_goes_on_past_a_version_that_cannot_be_read(old):
    with table(old, "versions") as txn:
        txn.put(tables.version_key(3, 1), b"\xc1")
    with opened(old) as api:
        assert "Tar the hull" in api.GetNote(ref="Tern").note.content
        assert "versions: a record cannot be read" in api.CheckStore().problems


@pytest.mark.parametrize("name", ["heads", "footprints", "postings", "edges_out", "edges_in"])
def test_an_upgrade_needs_no_one_derived_table(old, run, name):
    with table(old, name) as txn:
        for key in list(txn.cursor().iternext(values=False)):
            txn.put(key, b"\xc1")
    assert_answers_as_released(run, old)
    assert_upgraded(old)


def test_an_upgrade_without_room_changes_nothing(old):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    before = records(old)
    told = command("--store", old, "status", preexec_fn=limit).stderr
    assert "must be upgraded" in told
    assert "about 1 MiB" in told
    assert (records(old), (old / files.NEXT).exists()) == (before, False)
    assert_upgraded(old)


def test_a_read_only_store_is_read_through_an_upgraded_copy(old, tmp_path, run):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("permissions do not bind the superuser")
    prefix = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    (temporary := tmp_path / "temporary").mkdir()
    before = records(old)

    def notelith(*words, **options):
        line = [*prefix, sys.executable, "-m", "notelith.cli", "--json", "--store", old, *words]
        env = os.environ | {"TMPDIR": str(temporary)}
        done = subprocess.run(line, capture_output=True, input=b"", env=env, check=False, **options)
        return json.loads(done.stdout)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (old / files.DATA).chmod(0o400)
    old.chmod(0o500)
    assert notelith("export", tmp_path / "out")["written"] == 11
    assert notelith("backup", tmp_path / "copy")["note_count"] == 11
    assert notelith("check")["ok"]
    assert "it is read-only" in notelith("write", "c.md")["error"]["message"]
    assert "set TMPDIR" in notelith("status", preexec_fn=limit)["error"]["message"]
    old.chmod(0o700)
    (old / files.DATA).chmod(0o600)
    assert (records(old), list(temporary.iterdir())) == (before, [])
    run("restore", "copy", "--store", "new")
    assert_answers_as_released(run, tmp_path / "new")
    assert_upgraded(tmp_path / "new")


def test_an_upgrade_is_announced(old, monkeypatch, caplog):
    monkeypatch.setattr(rederivation, "_NOTES_PER_COMMIT", 6)
    monkeypatch.setattr(rederivation, "_PROGRESS_SECONDS", -1)
    assert_upgraded(old)
    assert f"upgrading the store {old}" in caplog.messages[0]
    assert "50%" in caplog.messages[-1]


def test_a_later_derivation_stops_an_older_server(served_api, store, monkeypatch):
    served_api.load({"a.md": "[[b]]", "b.md": ""})
    monkeypatch.setattr(tables, "DERIVATION", tables.DERIVATION + 1)
    with opened(store) as newer:
        with refused("STORE_TOO_NEW", "derivation", "upgrade Notelith"):
            served_api.write("c.md", "misread")
        assert newer.edges(as_of={"revision": 1}) == newer.edges() == [("a.md", "links_to", "b.md")]
        newer.assert_sound()


# Each is within the limits where only `---` lines fence frontmatter, and past one otherwise.
DEEP_QUOTE = ">" * 600
OTHER_FENCES = [
    f"---\nnested: {'{a: ' * 40}1{'}' * 40}\n...\n[[b]]\n",
    f"---\ntitle: a\n...\ntext: |\n  {DEEP_QUOTE}\n---\n[[b]]\n",
    f"+++\ntext = '''\n~~~\n'''\n+++\n{DEEP_QUOTE}\n~~~\n[[b]]\n",
]


@pytest.mark.parametrize("text", OTHER_FENCES, ids=["yaml depth", "after dots", "after toml"])
def test_a_stored_note_is_never_refused(api, text):
    api.load({"a.md": text, "b.md": ""})
    assert ("a.md", "links_to", "b.md") in api.edges()
    assert (
        "fence is read as text"
        in api.ParseNote(path="a.md", data=text.encode()).parsed.warnings[0].message
    )
    api.MoveNote(ref="b", path="c.md")
    api.assert_sound()


def test_a_stored_note_with_too_many_links_for_this_reading_is_cut_short(api, store):
    data = b"[[b]] " * (_native.LIMITS["links_per_note"] + 1)
    with refused("LIMIT_EXCEEDED"):
        api.write("a.md", data)
    api.load({"a.md": "", "b.md": ""})
    api.caller.close()
    with table(store, "versions") as txn:
        key = tables.version_key(1, 1)
        version = tables.Version(1, *unpack(txn.get(key)))
        txn.put(
            key, pack(version._replace(size=len(data), checksum=hashlib.sha256(data).digest())[1:])
        )
    with table(store, "texts") as txn:
        txn.put(key, data)
    with table(store, "meta") as txn:
        txn.put(b"format", pack(1))
    with opened(store) as upgraded:
        assert upgraded.edges() == [("a.md", "links_to", "b.md")]
        assert upgraded.files()["a.md"] == data
