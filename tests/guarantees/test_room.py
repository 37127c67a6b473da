import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.api import refused
from support.servers import Server
from support.stores import connected, opened

BIG = "word " * 60_000


@contextmanager
def file_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    try:
        mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
        subprocess.run(mount, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this user cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(path, leaving):
    with path.open("ab", buffering=0) as file:
        with pytest.raises(OSError, match="No space"):
            while True:
                file.write(bytes(4096))
        file.truncate(file.tell() - leaving)


def assert_refused_cleanly(api):
    before = api.GetStatus().revision, api.files()
    for attempt in (
        lambda: api.write("big.md", BIG, request_id="big"),
        lambda: api.load({"a.md": "lost", "big.md": BIG}),
        api.CompactStore,
    ):
        with refused("STORE_FULL", "nothing was written"):
            attempt()
        assert (api.GetStatus().revision, api.files()) == before
        assert api.reached("a.md") == ["b.md"]


def assert_resumes(api):
    revision = api.GetStatus().revision
    assert api.write("big.md", BIG, request_id="big").revision == revision + 1
    api.CompactStore()
    assert api.files()["big.md"] == BIG.encode()
    api.assert_sound()


def test_a_full_disk_fails_cleanly(small_disk, run, tmp_path):
    store = small_disk / "store"
    with Server(store) as server, connected(server) as api:
        api.load({"a.md": "[[b]] heron", "b.md": ""})
        api.ConfigureQueryLog(enabled=True)
        assert api.Search(query="heron").hits
        # With a little room, the system writes part of a commit.
        for leaving in (20_000, 0):
            fill(small_disk / "ballast", leaving)
            assert_refused_cleanly(api)
        assert api.Search(query="heron").hits
        with opened(store) as beside:
            assert beside.files() == api.files()
        with refused("STORE_FULL"), opened(small_disk / "another"):
            pass
        assert run("backup", tmp_path / "copy", "--store", store)["note_count"] == 2
        assert "No space" in str(run("backup", small_disk / "copy", "--store", store, status=1))
        assert not list(small_disk.glob("*.part"))
        (small_disk / "ballast").unlink()
        assert_resumes(api)
        assert "Traceback" not in server.log


def test_a_search_finds_a_small_write_without_room_on_the_disk(small_disk):
    with opened(small_disk / "store") as api:
        api.write("a.md", "heron")
        api.Search(query="heron")
        api.write("b.md", "heron")
        fill(small_disk / "ballast", 0)
        assert len(api.Search(query="heron").hits) == 2


def test_a_full_disk_leaves_the_index_for_a_search_that_does_not_wait(small_disk):
    with opened(small_disk / "store") as api:
        api.write("a.md", "heron")
        api.Search(query="heron")
        api.write("b.md", "heron " + " ".join(f"w{number}" for number in range(50_000)))
        fill(small_disk / "ballast", 0)
        with refused("UNAVAILABLE", "search index"):
            api.Search(query="heron")
        assert [hit.path for hit in api.Search(query="heron", allow_stale=True).hits] == ["a.md"]
        (small_disk / "ballast").unlink()
        assert len(api.Search(query="heron").hits) == 2


@pytest.mark.parametrize("room", [0, 5_000])
def test_a_file_size_limit_fails_cleanly(api, store, room):
    api.load({"a.md": "[[b]]", "b.md": BIG})
    api.CompactStore()
    size = (store / "data.mdb").stat().st_size
    with file_limit(size + room), refused("STORE_FULL"):
        api.write("big.md", BIG, request_id="big")
    with file_limit(size // 2 + room):
        assert_refused_cleanly(api)
    assert_resumes(api)


_BOUNDED_MAP = """
import pathlib, resource, sys
from notelith.core.calls import Call
from notelith.core.errors import NotelithError
from notelith.store.environment import Store

def allow(more):
    used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + more, resource.RLIM_INFINITY))

store, text = Store(pathlib.Path(sys.argv[1]), map_bytes=1 << 25, durable=False), "x" * 500_000
allow(1 << 24)
try:
    for count in range(100):
        store.write(lambda txn: txn.add_pack(str(count), text))
except NotelithError as error:
    print(error.reason.name)
with store.read(Call()) as snapshot:
    print(snapshot.pack(str(count - 1)) == text, snapshot.pack(str(count)))
allow(1 << 28)
store.write(lambda txn: txn.add_pack(str(count), text))
with store.read(Call()) as snapshot:
    print(snapshot.pack(str(count)) == text)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_full_map_fails_cleanly(store):
    done = subprocess.run(
        [sys.executable, "-c", _BOUNDED_MAP, store], capture_output=True, text=True, check=False
    )
    assert done.stdout.split() == ["STORE_FULL", "True", "None", "True"], done.stderr
