import hashlib
import itertools
import random
import stat
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from notelith.store import backups
from notelith.v1.store_service_pb2 import BackupStoreResponse
from support.load import NO_READ_AHEAD, Command
from support.servers import eventually
from support.stores import connected, opened, records


def backup_of(store):
    with opened(store) as api, (store.parent / "copy").open("wb") as file:
        backups.write(api.caller._engine.store, file)
    return store.parent / "copy"


@pytest.fixture
def backup(store):
    with opened(store) as api:
        api.UsePack(source="main", name="minimal")
        api.write("people/Ada.md", "- built [[Engine]]", request_id="first")
        api.write("Engine.md", "brass")
        api.write("people/Ada.md", "retired")
        api.DeleteNote(ref="Engine")
        api.CreateToken(token={"name": "agent", "role": "ROLE_READ"})
        api.Search(query="retired")
    return backup_of(store)


def unnamed_files(pid, folder):
    links = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            links.append(str(descriptor.readlink()))
    return [link for link in links if link.startswith(str(folder)) and "(deleted)" in link]


def test_a_backup_is_of_one_revision(store, run, tmp_path):
    stop = threading.Event()

    def keep_writing():
        for number in itertools.takewhile(lambda _: not stop.wait(0.01), itertools.count(2)):
            pair = [{"write": {"path": path, "content": str(number)}} for path in ("a.md", "z.md")]
            assert api.BatchWrite(operations=pair).revision == number

    with (
        Command(store) as server,
        connected(server) as api,
        server.channel(NO_READ_AHEAD) as channel,
    ):
        rng = random.Random(1)
        bulk = {f"bulk{n}.md": rng.randbytes(500_000).hex().encode() for n in range(12)}
        api.load(bulk)
        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            eventually(lambda: api.GetStatus().revision > 2)
            made = run("backup", "copy", "--server", server.address)
        finally:
            stop.set()
            writer.join()

        # A client that takes one piece and stalls holds no snapshot, and one that leaves no file.
        stalled = channel.unary_stream("/notelith.v1.StoreService/BackupStore")(b"")
        assert BackupStoreResponse.FromString(next(stalled)).data.startswith(backups.MAGIC)
        with opened(store) as beside:
            env = beside.caller._engine.store._opened.env
            eventually(lambda: all(row.endswith("-") for row in env.readers().splitlines()[1:]))
        assert api.write("during.md").revision
        if Path("/proc").is_dir():
            assert unnamed_files(server.process.pid, store)
            stalled.cancel()
            eventually(lambda: not unnamed_files(server.process.pid, store))
        stalled.cancel()
        assert server.log == ""
    assert stat.S_IMODE((tmp_path / "copy").stat().st_mode) == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "store"]
    run("restore", "copy", "--store", "new")
    with opened(tmp_path / "new") as restored:
        last = str(made["revision"]).encode()
        assert restored.files() == bulk | {"a.md": last, "z.md": last}
        assert restored.GetStatus().revision == made["revision"]


def test_a_restore_keeps_every_record(store, backup, run, tmp_path):
    assert run("restore", backup, "--store", "new")["revision"] == 6
    assert records(tmp_path / "new") == records(store)
    assert stat.S_IMODE((tmp_path / "new/data.mdb").stat().st_mode) == 0o600
    with opened(tmp_path / "new") as api:
        assert api.reached("Ada", as_of={"revision": 3}) == ["Engine.md"]
        assert [hit.path for hit in api.Search(query="retired").hits] == ["people/Ada.md"]
        assert api.write("people/Ada.md", "- built [[Engine]]", request_id="first").revision == 2


def test_a_damaged_backup_is_refused(backup, run, tmp_path):
    whole, rng = backup.read_bytes(), random.Random(2)
    places = [len(backups.MAGIC), len(whole) - 1, *rng.sample(range(20, len(whole)), 10)]
    nonsense = backups.MAGIC + (3).to_bytes(8, "big") + b"\x92\x01\x02"
    for data in [
        *(whole[:at] for at in places),
        *(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places),
        whole + b"\0",
        nonsense + hashlib.sha256(nonsense).digest(),
    ]:
        backup.write_bytes(data)
        error = run("restore", backup, "--store", "new", status=1)["error"]
        assert f"the backup {backup} is damaged" in error["message"]
    for data in (b"", b"# Notes"):
        backup.write_bytes(data)
        assert "is not a backup" in str(run("restore", backup, "--store", "new", status=1))
    assert not (tmp_path / "new").exists()


def test_a_restore_overwrites_nothing(backup, run, tmp_path):
    with opened(tmp_path / "used") as api:
        api.write("gone.md", "only in history")
        api.DeleteNote(ref="gone")
    before = records(tmp_path / "used")
    assert "has data" in str(run("restore", backup, "--store", "used", status=1))
    assert records(tmp_path / "used") == before


def test_a_store_that_was_only_looked_at_can_be_restored_into(backup, run):
    run("status", "--store", "new")
    run("restore", backup, "--store", "new")
    assert run("status", "--store", "new")["revision"] == 6


def test_restore_tells_a_note_from_a_backup(store, backup, run, tmp_path):
    (tmp_path / "Engine.md").write_text("A note's own file is never taken for a backup.")
    assert run("restore", "Engine.md", "--store", store)["note"]["path"] == "Engine.md"
    assert "is for a note" in str(run("restore", backup, "--revision", "2", status=2))
    assert "--store DIR" in str(run("restore", backup, "--server", "127.0.0.1:0", status=2))
    assert "no backup cpoy" in str(run("restore", "cpoy", "--store", "new", status=1))
    assert not (tmp_path / "new").exists()


def test_backup_replaces_only_a_backup_and_only_when_told(store, backup, run, tmp_path):
    before = backup.read_bytes()
    assert "--force" in str(run("backup", backup, "--store", store, status=1))
    assert "no store" in str(run("backup", backup, "--force", "--store", "typo", status=1))
    assert "not a backup" in str(run("backup", store / "data.mdb", "--force", status=1))
    assert "nowhere/copy" in str(run("backup", "nowhere/copy", "--store", store, status=1))
    assert backup.read_bytes() == before
    run("restore", "Engine", "--store", store)
    assert run("backup", backup, "--force", "--store", store)["revision"] == 7
