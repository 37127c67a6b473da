import gzip
import json
import runpy
from pathlib import Path

import pytest

from notelith.store import tables, upgrades
from notelith.store.tables import FORMAT
from support.api import refused
from support.releases import assert_answers_as_released, extract, trimmed
from support.stores import opened, records, table

TOOL = runpy.run_path(str(Path(__file__).parents[2] / "tools/make_format_fixture.py"))
FIXTURES = TOOL["FIXTURES"]
# Every format before the present one was released, and must have its fixture.
RELEASED = range(1, FORMAT + (FIXTURES / str(FORMAT)).is_dir())


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    """A fixture of the present format, which is committed only when that is released."""
    TOOL["make"](folder := tmp_path_factory.mktemp("present"))
    return folder


def assert_whole(store, fixture):
    with opened(store) as api:
        for recorded in json.loads((fixture / "answers.json").read_text("utf-8")):
            replies = TOOL["ask"](api.caller, recorded["method"], recorded["request"])
            if recorded["method"] == "ListChanges":
                # Deriving the store again for a later version is a change of its own.
                changes = replies[0]["changes"]
                changes[:] = [change for change in changes if change["operation"] != "Upgrade"]
            for reply in recorded["replies"]:
                assert int(replies[0].get("revision", 0)) >= int(reply.pop("revision", 0))
            assert trimmed(replies, recorded["replies"]) == recorded["replies"], recorded["method"]
        api.assert_sound()
        assert [hit.path for hit in api.Search(query="stone", limit=1).hits] == [
            "places/Old Quay.md"
        ]
        api.RestoreNote(ref="Light")
        api.CompactStore()
        api.assert_sound()
        return api.GetStatus().format


def unpack(fixture, kind, store, run):
    data = gzip.decompress((fixture / f"{kind}.gz").read_bytes())
    if kind == "backup":
        (store.parent / "backup").write_bytes(data)
        run("restore", "backup", "--store", store)
    else:
        store.mkdir()
        (store / kind).write_bytes(data)


@pytest.mark.parametrize("kind", ["data.mdb", "backup"])
@pytest.mark.parametrize("format", RELEASED)
def test_every_format_opens_whole(store, run, format, kind):
    unpack(FIXTURES / str(format), kind, store, run)
    assert assert_whole(store, FIXTURES / str(format)) == FORMAT


@pytest.mark.parametrize("kind", ["data.mdb", "backup"])
def test_the_fixture_tool_makes_a_store_that_answers_as_recorded(present, store, run, kind):
    unpack(present, kind, store, run)
    assert assert_whole(store, present) == FORMAT


@pytest.fixture
def next_release(monkeypatch):
    """Become a version that has these steps after the present format."""

    def become(*steps):
        monkeypatch.setattr(tables, "FORMAT", FORMAT + len(steps))
        monkeypatch.setattr(upgrades, "STEPS", upgrades.STEPS | dict(enumerate(steps, FORMAT)))

    return become


def mark(letter):
    return lambda raw: raw.put("meta", b"steps", (raw.get("meta", b"steps") or b"") + letter)


@pytest.mark.parametrize("kind", ["data.mdb", "backup"])
def test_upgrades_run_once_and_in_order(present, store, run, next_release, kind):
    next_release(mark(b"a"), mark(b"b"))
    unpack(present, kind, store, run)
    assert_whole(store, present)
    with opened(store):
        pass
    assert records(store)["meta"][b"steps"] == b"ab"


def test_an_upgrade_is_whole_or_absent(present, store, run, next_release, monkeypatch):
    def fail(raw):
        raise KeyboardInterrupt

    unpack(present, "data.mdb", store, run)
    before = records(store)
    next_release(mark(b"a"), fail)
    with pytest.raises(KeyboardInterrupt), opened(store):
        pass
    assert records(store) == before
    monkeypatch.undo()
    assert_whole(store, present)


def test_an_older_server_stops_writing_to_an_upgraded_store(served_api, store, next_release):
    served_api.write("a.md", "kept")
    next_release(mark(b"a"))
    with opened(store) as newer:
        with refused("STORE_TOO_NEW", "upgrade Notelith"):
            served_api.write("b.md", "misread")
        assert newer.files() == {"a.md": b"kept"}


def test_a_step_can_read_a_table_that_is_gone_from_the_layout(store, next_release):
    with opened(store):
        pass
    with table(store, "bygone") as txn:
        txn.put(b"key", b"value")
    next_release(lambda raw: raw.put("meta", b"moved", raw.get("bygone", b"key")))
    with opened(store):
        pass
    assert records(store)["meta"][b"moved"] == b"value"
    assert "bygone" not in records(store)


@pytest.mark.parametrize("format", RELEASED)
def test_every_formats_synced_store_answers_as_released(tmp_path, store, run, format):
    extract("synced", tmp_path, format)
    assert_answers_as_released(run, store)
