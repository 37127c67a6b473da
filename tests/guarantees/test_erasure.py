import random
import sqlite3
from contextlib import closing

import pytest

from notelith.folders.ledger import LEDGERS
from notelith.folders.pairing import Pairing
from notelith.model.calls import Call
from notelith.model.errors import NotelithError
from notelith.search import extra
from notelith.store.edge_records import next_verb
from support.memory import fact, relation, said, tell
from support.servers import eventually
from support.stores import files_holding, opened, records, table
from support.victims import BOUND, write_through

WORDS = "xqzvtitle", "kjwpbody", "vfhgverb", "zzqytag", "qqjxvalue", "wvkzdraft"
SECRET = "---\nillness: qqjxvalue\n---\n- vfhgverb [[Kept]]\n- [dose] kjwpbody #zzqytag\n"
PATH = "health/xqzvtitle.md"


def index_files(store):
    """They encode their words, which no scan finds, and never change: each must be gone."""
    return set(store.glob("search/words/*.term"))


def churn(api, rng):
    """Let pages that held the text be freed and used again, whole and in part."""
    for number in range(12):
        api.write(f"other{number % 5}.md", "[[Kept]] " + "plain " * rng.choice([1, 400, 750, 1500]))


def test_purged_text_is_in_no_file(either_api, store, tmp_path):
    api, rng = either_api, random.Random(1)
    (tmp_path / "vault").mkdir()
    api.ConfigureQueryLog(enabled=True)
    api.write("Kept.md", "- likes [[Kept]]", source=BOUND)
    api.write(PATH, SECRET + "wvkzdraft " * 900, source=BOUND, request_id="draft")
    churn(api, rng)
    api.write(PATH, SECRET, source=BOUND, request_id="final")
    write_through(api, tmp_path)
    assert api.Search(source=BOUND, query="kjwpbody").hits
    api.assert_sound()
    before = files_holding(store, *WORDS)
    assert {name.partition("/")[0] for name in before} == {"data.mdb", "query-log", LEDGERS}
    segments = index_files(store)
    assert segments

    api.PurgeNote(source=BOUND, ref=PATH)
    api.Search(source=BOUND, query="kjwpbody", allow_stale=True)
    churn(api, rng)
    kept = api.files()
    reply = api.CompactStore()
    assert (reply.after_purge, list(reply.unfinished)) == (True, [])
    assert files_holding(store, *WORDS) == set()
    assert index_files(store).isdisjoint(segments)
    assert reply.bytes_after < reply.bytes_before
    assert api.files() == kept
    api.assert_sound()

    # A retry does not bring it back, and neither does its file.
    api.write(PATH, SECRET, source=BOUND, request_id="final")
    write_through(api, tmp_path)
    assert list(api.files(source=BOUND)) == ["Kept.md"]
    assert files_holding(tmp_path, *WORDS) == set()


@pytest.mark.parametrize("what", [{"event": "visit"}, {"subject": "Xqzvtitle"}], ids=str)
def test_forgotten_text_is_in_no_file(api, store, what):
    api.UsePack(name="agent-memory")
    api.ConfigureQueryLog(enabled=True)
    tell(api, "other", "2019", fact("role", "pilot", "Rui"))
    told = fact("allergy", "qqjxvalue", "Xqzvtitle"), relation("knows", "Rui", "Xqzvtitle")
    event = {"id": "visit", "text": "Xqzvtitle said kjwpbody.", "candidates": told}
    api.Ingest(events=[event])
    api.Consolidate(title="Health", text="It was zzqytag.", events=["visit"], request_id="sum")
    api.Remember(note={"content": "Xqzvtitle has wvkzdraft.", "event": "visit"})
    api.Recall(query="Xqzvtitle qqjxvalue")
    assert api.Search(query="kjwpbody").hits
    assert "data.mdb" in files_holding(store, *WORDS)
    segments = index_files(store)
    api.Forget(**what)
    api.CompactStore()
    assert files_holding(store, *WORDS) == set()
    assert segments and index_files(store).isdisjoint(segments)
    assert said(api, "Rui") == [("role", "pilot")]
    api.assert_sound()


def test_a_purged_notes_vectors_are_in_no_file(api, store):
    if not extra.installed():
        pytest.skip("the extra `semantic` is not installed")
    api.load({"Kept.md": "A kept note.", PATH: "A secret illness."})
    try:
        eventually(lambda: api.UpdateSearchIndex(embed=True).status.embedded_notes == 2)
    except NotelithError as error:
        if "model hub" not in error.message:
            raise
        pytest.skip(error.message)
    file, id = store / "search/vectors.db", api.GetNote(ref=PATH).note.id
    with closing(sqlite3.connect(file)) as database:
        rows = dict(database.execute("SELECT 'id:' || id, substr(vectors, 1, 32) FROM notes"))
    api.PurgeNote(ref=PATH)
    api.CompactStore()
    assert [other for other, start in rows.items() if start not in file.read_bytes()] == [id]


def test_without_a_purge_compaction_changes_no_record_and_keeps_the_query_log(store):
    with opened(store) as api:
        api.write("a.md", "- once [[a]]", request_id="kept")
        api.write("b.md")
        api.PurgeNote(ref="b.md")
        api.CompactStore()
        api.ConfigureQueryLog(enabled=True)
        api.write("a.md", "- again [[a]]", request_id="later")
        api.Search(query="again")
    before = records(store)
    with opened(store) as api:
        assert not api.CompactStore().after_purge
        assert api.ConfigureQueryLog().query_count == 1
    assert records(store) == before


def test_a_ledger_that_a_sync_holds_is_reported_until_it_is_clean(api, store, tmp_path):
    (tmp_path / "vault").mkdir()
    api.write(PATH, SECRET, source=BOUND)
    write_through(api, tmp_path)
    api.PurgeNote(source=BOUND, ref=PATH)
    with Pairing(api.caller, tmp_path / "vault", BOUND, store / LEDGERS):
        (line,) = api.CompactStore().unfinished
    assert files_holding(store, *WORDS) == {line.split()[0]}
    assert not api.CompactStore().unfinished
    assert files_holding(store, *WORDS) == set()


def test_a_verb_that_took_anothers_number_is_still_found_when_that_one_is_erased(store):
    with opened(store.parent / "trial") as api:
        api.load({"a.md": "- likes [[b]]", "b.md": ""})
    (number,) = records(store.parent / "trial")["verbs"]
    with opened(store):
        pass
    with table(store, "verbs") as txn:
        txn.put(number, b"vfhgverb")
    with opened(store) as api:
        api.load({"a.md": "- likes [[b]]", "b.md": "", "c.md": ""})
        api.PurgeNote(ref="c.md")
        api.CompactStore()
        api.assert_sound()
    moved = next_verb(int.from_bytes(number, "big")).to_bytes(4, "big")
    assert records(store)["verbs"] == {number: b"", moved: b"likes"}


def test_a_process_turns_to_the_new_file_unasked_and_finishes_its_read(served_api, store):
    served_api.write("a.md", "old")
    with opened(store) as api:
        idle = api.caller._engine.store
        with idle.read(Call()) as snapshot:
            old = idle._opened.file
            served_api.CompactStore()
            served_api.write("a.md", "new")
            eventually(lambda: idle._opened.file != old)
            assert snapshot.text(snapshot.version(1)) == b"old"
        assert api.files() == {"a.md": b"new"}
