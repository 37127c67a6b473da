"""A store opens, or says why not, whatever its disk, its format and its other users."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import lmdb
import pytest

from notelith.core.calls import Call
from notelith.store import builder as building
from notelith.store import dead_writers, files
from notelith.store.environment import Store
from notelith.store.records import pack
from notelith.store.tables import FORMAT
from support.api import refused
from support.servers import eventually
from support.stores import command, opened, records

NOTES = {"a.md": b"[[b]] kept", "b.md": b"too"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's limits")


@pytest.fixture
def filled(store):
    with opened(store) as api:
        api.load(NOTES)
    return store


def lmdb_version(store):
    with lmdb.open(str(store), readonly=True) as env:
        return env.lib_version()[0]


def python(script, *arguments, **options):
    line = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def test_the_environment_does_not_choose_the_data_format(store):
    env = os.environ | {"LMDB_DEFAULT_LIB_VERSION": "1"}
    for words in (["write", "a.md"], ["compact"], ["check"]):
        assert command("--store", store, *words, input="kept", env=env).returncode == 0
        assert lmdb_version(store) == 0
    assert "kept" in command("--store", store, "get", "a").stdout


def test_a_store_in_lmdbs_other_format_is_converted(filled, tmp_path):
    before = records(filled)
    with lmdb.open(str(other := tmp_path / "other"), max_dbs=128, lib_version=1) as env:
        for name, items in before.items():
            with env.begin(write=True, db=env.open_db(name.encode())) as txn:
                txn.cursor().putmulti(items.items())
    with opened(other) as api:
        assert api.files() == NOTES
    assert (lmdb_version(other), records(other)) == (0, before)


def test_a_data_file_that_would_not_open_replaces_nothing(filled):
    before = records(filled)
    with closing(Store(filled)) as store, refused("STORE_DAMAGED", "the old one was kept"):
        store.replace(
            lambda _, successor: building.build(successor, [("meta", [(b"format", pack(FORMAT))])])
        )
    assert records(filled) == before


@contextmanager
def mounted(place, *arguments):
    place.mkdir()
    if not shutil.which("mount") or subprocess.call(["mount", *arguments, place]):
        pytest.skip("this user cannot mount")
    try:
        yield place
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


@pytest.fixture(params=["mount", "permissions", "data file alone"])
def read_only(request, filled, tmp_path):
    """The store, and what to put before a command so that it cannot write there."""
    if request.param == "mount":
        with mounted(tmp_path / "disk", "--bind", "-o", "ro", filled) as disk:
            yield disk, []
        return
    if request.param == "data file alone":
        for path in filled.glob("*lock*"):
            path.unlink()
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("permissions do not bind the superuser")
    for path in filled.iterdir():
        path.chmod(0o400)
    filled.chmod(0o500)
    yield filled, ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    filled.chmod(0o700)


def test_a_read_only_store_can_be_read_exported_and_backed_up(read_only, tmp_path, run):
    store, prefix = read_only

    def notelith(*words, status=0):
        line = [*prefix, sys.executable, "-m", "notelith.cli", "--json", "--store", store, *words]
        done = subprocess.run(line, capture_output=True, input=b"new", check=False)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    assert notelith("get", "b")["note"]["content"] == "too"
    assert notelith("export", tmp_path / "out")["written"] == 2
    assert notelith("backup", tmp_path / "copy")["note_count"] == 2
    assert notelith("check")["ok"]
    for words in (["write", "c.md"], ["compact"]):
        assert "it is read-only" in notelith(*words, status=1)["error"]["message"]
    run("restore", "copy", "--store", "new")
    with opened(tmp_path / "new") as api:
        assert api.files() == NOTES


def test_a_reader_that_writers_cannot_see_notices_them(filled, tmp_path):
    with (
        mounted(tmp_path / "disk", "--bind", "-o", "ro", filled) as disk,
        closing(Store(disk)) as store,
    ):
        with refused("UNAVAILABLE", "during this read"), store.read(Call()):
            for path in ("c.md", "d.md"):
                command("--store", filled, "write", path, input="new")
        with store.read(Call()) as snapshot:
            assert snapshot.note_count() == 4


def test_a_store_on_a_full_disk_can_be_checked(filled, tmp_path):
    with mounted(tmp_path / "disk", "-t", "tmpfs", "-o", "size=1m", "tmpfs") as disk:
        store = shutil.copytree(filled, disk / "store")
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free))
        assert "ok: 2 notes" in command("--store", store, "check").stdout
        assert "equals a rebuild" in command("--store", store, "--json", "doctor").stdout
        (disk / "ballast").write_bytes(bytes((disk / "ballast").stat().st_size - 8192))
        told = command("--store", store, "check", env=os.environ | {"TMPDIR": str(disk)}).stderr
        assert f"checking the store {store} needs" in told
        assert "no room" in told
        assert files.SCRATCH not in told


_LIMITED_READER = """
import pathlib, resource, subprocess, sys
from notelith.core.calls import Call
from notelith.store import compaction
from notelith.store.environment import Store

GROW = '''
import pathlib, sys
from notelith.store.environment import Store
store = Store(pathlib.Path(sys.argv[1]), durable=False)
store.write(lambda txn: [txn.add_pack(str(n), "x" * 1_000_000) for n in range(40)])
'''
grower = subprocess.Popen(
    [sys.executable, "-c", "input()" + GROW, sys.argv[1]], stdin=subprocess.PIPE
)
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
# Too little for the 256 MiB that a map would have next, so each begins with 32 MiB.
resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20), resource.RLIM_INFINITY))
store = Store(pathlib.Path(sys.argv[1]), durable=False)
before = store.map_use()[1]
grower.communicate(b"\\n")
for _ in range(2):
    with store.read(Call()) as snapshot:
        print(len(snapshot.pack("39")) > 0, store.map_use()[0] > before)
    compaction.compact(store, Call(), None) if _ == 0 else None
"""


@linux_only
def test_a_limited_process_follows_a_growing_store(filled):
    done = python(_LIMITED_READER, filled)
    assert done.stdout.split() == ["True"] * 4, done.stderr


@contextmanager
def limited_server(store, mebibytes):
    line = f'ulimit -v {mebibytes << 10}; exec "$@"'
    serve = [sys.executable, "-m", "notelith.cli", "--store", store, "serve"]
    words = ["sh", "-c", line, "sh", *serve, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            yield run
        finally:
            run.terminate()


def assert_says_why(server, mebibytes):
    _, errors = server.communicate(timeout=120)
    assert server.returncode == 1
    assert "memory" in errors
    assert f"limited to {mebibytes} MiB: raise `ulimit -v`" in errors


@linux_only
def test_a_server_without_memory_says_so(store):
    with limited_server(store, 200) as server:
        assert_says_why(server, 200)


@linux_only
def test_a_server_on_the_edge_of_its_memory_serves_or_says_why_not(filled):
    """Whether it fits depends on timing: the allocator reserves 64 MiB for each busy thread."""
    with limited_server(filled, 400) as server:
        if announced := server.stdout.readline():
            got = command("--server", announced.split()[-1], "get", "b")
            if got.returncode == 0:
                assert "too" in got.stdout
                return
        assert_says_why(server, 400)


def test_growing_the_map_ends_no_snapshot(store):
    with closing(Store(store, map_bytes=1 << 20)) as small:
        small.write(lambda txn: txn.add_pack("first", "kept"))
        large = "x" * 3_000_000
        writer = threading.Thread(target=small.write, args=[lambda t: t.add_pack("large", large)])
        with small.read(Call()) as snapshot:
            writer.start()
            eventually(lambda: small._map._closing)
            with small.read(Call()) as inner:
                assert snapshot.pack("first") == inner.pack("first") == "kept"
        writer.join()
        with small.read(Call()) as snapshot:
            assert snapshot.pack("large") == large


_HOLD = """
import pathlib, sys
from notelith.core.calls import Call
from notelith.store.environment import Store
store = Store(pathlib.Path(sys.argv[1]))
with store.read(Call()):
    print("open", flush=True)
    sys.stdin.read()
"""


def test_containers_with_one_process_id_share_a_store(filled):
    container = ["unshare", "--pid", "--fork"]
    if not shutil.which("unshare") or subprocess.call([*container, "true"]):
        pytest.skip("this user cannot make a PID namespace")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*container, sys.executable, "-c", _HOLD, filled], **pipes) as first:
        assert first.stdout.readline() == b"open\n"
        line = [*container, sys.executable, "-m", "notelith.cli", "--store", filled]
        subprocess.run([*line, "write", "c.md"], input=b"hello", check=True)
        assert b"hello" in subprocess.check_output([*line, "get", "c"])
        assert subprocess.call([*line, "get", "absent"]) == 1
        second = subprocess.run(
            [*container, sys.executable, "-c", _HOLD, filled], capture_output=True, check=False
        )
        assert b"has this process's id (1)" in second.stderr


_DIE_WRITING = """
import os, pathlib, sys
from notelith.store import dead_writers
from notelith.store.environment import Store
dead_writers.LOCK_IS_ROBUST = False
Store(pathlib.Path(sys.argv[1])).write(lambda txn: os._exit(9))
"""
_READ_THEN_WRITE = """
import pathlib, sys
from notelith.core.calls import Call
from notelith.store import dead_writers
from notelith.store.environment import Store
dead_writers.LOCK_IS_ROBUST = False
store = Store(pathlib.Path(sys.argv[1]))
with store.read(Call()) as snapshot:
    print(snapshot.note_count())
store.write(lambda txn: None)
"""


def test_a_dead_writer_makes_nobody_wait(filled, monkeypatch):
    """It takes the path of a system whose write lock outlives its holder, on any system."""
    monkeypatch.setattr(dead_writers, "LOCK_IS_ROBUST", False)
    with opened(filled) as api:
        api.CompactStore()
        assert python(_DIE_WRITING, filled).returncode == 9
        with refused("UNAVAILABLE", "died while writing"):
            api.write("c.md")
        assert api.files() == NOTES
        newcomer = python(_READ_THEN_WRITE, filled)
        assert (newcomer.stdout, "died while writing" in newcomer.stderr) == ("2\n", True)
    with opened(filled) as api:
        assert api.write("c.md").revision == 2
