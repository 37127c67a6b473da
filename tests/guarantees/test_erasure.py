import random
import sqlite3
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from notelith.core.calls import Call
from notelith.core.errors import NotelithError
from notelith.folders.binding import Binding
from notelith.folders.ledger import LEDGERS
from notelith.folders.sync import Pairing
from notelith.services.search import semantic_extra as extra
from notelith.store.edge_records import next_verb
from support.api import Api, refused
from support.clusters import LocalNode, assert_same
from support.memory import fact, relation, said, tell
from support.servers import eventually
from support.stores import files_holding, opened, records, table
from support.victims import BOUND, write_through

WORDS = "xqzvtitle", "kjwpbody", "vfhgverb", "zzqytag", "qqjxvalue", "wvkzdraft"
SECRET = "---\nillness: qqjxvalue\n---\n- vfhgverb [[Kept]]\n- [dose] kjwpbody #zzqytag\n"
PATH = "health/xqzvtitle.md"


def index_files(store):
    """They hold words as stems, which a scan may miss, and never change: each must be gone."""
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
    assert api.rows("MATCH (n) RETURN n", all_sources=True)
    api.assert_sound()
    before = files_holding(store, *WORDS)
    places = {name.partition("/")[0] for name in before}
    assert places == {"data.mdb", "graphs", "query-log", "search", LEDGERS}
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


def fill_source(api, source):
    """Present, changed, moved and deleted notes, with memory, replies and a link from outside."""
    api.UsePack(source=source, name="agent-memory")
    api.write("Kept.md", f"- likes [[{source}::Plain]]")
    api.write("Plain.md", "- vfhgverb [[main::Kept]]", source=source)
    api.write(PATH, SECRET + "wvkzdraft", source=source, request_id="draft")
    api.write(PATH, SECRET, source=source)
    api.MoveNote(source=source, ref=PATH, path="xqzvtitle2.md", request_id="move")
    api.write("Deleted.md", "kjwpbody", source=source)
    api.DeleteNote(source=source, ref="Deleted")
    api.Observe(source=source, event={"speaker": "Xqzvtitle", "text": "I live in Qqjxvalue."})
    for word in ("tea", "rum"):
        note = {"content": f"Xqzvtitle prefers wvkzdraft {word}."}
        api.Remember(source=source, note=note)


@pytest.mark.parametrize("removed_first", [False, True])
def test_a_purged_source_is_in_no_file(either_api, store, tmp_path, removed_first):
    api, vault = either_api, tmp_path / "vault"
    vault.mkdir()
    api.ConfigureQueryLog(enabled=True)
    kept = api.write("Other.md", "plain", request_id="other")
    fill_source(api, BOUND)
    write_through(api, tmp_path)
    files = {path: path.read_bytes() for path in vault.rglob("*.md")}
    assert len(api.Recall(source=BOUND, query="Xqzvtitle wvkzdraft").notes) == 2
    assert api.Search(source=BOUND, query="kjwpbody").hits
    segments, hints = index_files(store), store / "retrievals"
    assert segments and hints.read_bytes() and len(files) == 8

    if removed_first:
        removal = api.DeleteSource(name=BOUND, force=True).revision
    else:
        with refused("SOURCE_NOT_EMPTY"):
            api.DeleteSource(name=BOUND, purge=True)
    asked, before = {"name": BOUND, "force": not removed_first, "purge": True}, api.ListChanges()
    rehearsed = api.DeleteSource(**asked, validate_only=True)
    assert api.ListChanges() == before
    reply = api.DeleteSource(**asked)
    assert (reply.deleted_notes, reply.purged_notes) == (0 if removed_first else 8, 9)
    assert rehearsed.purged_notes == 9

    assert {v.source for change in api.ListChanges().changes for v in change.versions} == {
        "",
        "main",
    }
    assert api.write("Other.md", "plain", request_id="other").note.id == kept.note.id
    retried = api.MoveNote(source=BOUND, ref=PATH, path="xqzvtitle2.md", request_id="move")
    assert not retried.ByteSize()
    for revision in (reply.revision, *([removal] if removed_first else [])):
        with refused("UNDO_CONFLICT", "has been purged"):
            api.UndoRevision(revision=revision)
    with refused("SOURCE_NOT_FOUND", BOUND):
        api.DeleteSource(**asked)

    assert not api.CompactStore().unfinished
    assert files_holding(store, *WORDS) == set()
    assert index_files(store).isdisjoint(segments)
    assert not hints.read_bytes()
    assert sorted(api.files()) == ["Kept.md", "Other.md"]
    api.assert_sound()
    with Pairing(api.caller, vault, BOUND, store / LEDGERS) as pairing:
        Binding(pairing, SimpleNamespace(passed=lambda _: None)).run(lambda: True)
    assert {path: path.read_bytes() for path in vault.rglob("*.md")} == files


def test_a_purged_source_leaves_a_clusters_log_and_every_node(postgres, tmp_path):
    url = postgres.new_url()
    with ExitStack() as stack:
        one, level, behind, late, part = (
            stack.enter_context(closing(LocalNode(tmp_path / name, url, sources)))
            for name, sources in [*((name, ()) for name in "abcd"), ("e", ("main",))]
        )
        one.write("first.md", "kjwpbody", source="lab")
        behind.follow()
        fill_source(one, "lab")
        level.follow()
        with refused("SOURCE_NOT_HERE"):
            part.follow().DeleteSource(name="lab", force=True, purge=True)
        one.DeleteSource(name="lab", force=True, purge=True)
        logged = """SELECT record || data FROM notelith_versions
            UNION ALL SELECT body || coalesce(replies, '') FROM notelith_commits"""
        log = b"".join(data for (data,) in postgres.query(logged, url)).lower()
        assert b"kept.md" in log and not [word for word in WORDS if word.encode() in log]
        for node in (level, behind, late):
            assert_same(one, node.follow())
        for node in (one, level, behind, late, part.follow()):
            assert node.CompactStore().after_purge
    assert files_holding(tmp_path, *WORDS) == set()


def test_only_an_admin_of_the_whole_source_purges_it(api):
    def holder(name, role, **scope):
        secret = api.CreateToken(token={"name": name, "role": role, **scope}).secret
        return Api(api.caller.on_behalf_of(secret))

    for source in ("u1", "u10"):
        api.write("a.md", source, source=source)
    api.DeleteSource(name="u1", force=True)
    for token in (
        holder("writer", "ROLE_WRITE"),
        holder("lane", "ROLE_ADMIN", lanes=["owner"]),
        holder("other", "ROLE_ADMIN", sources=["u10"]),
    ):
        with refused("PERMISSION_DENIED"):
            token.DeleteSource(name="u1", purge=True)
    own = holder("own", "ROLE_ADMIN", sources=["u1"])
    assert own.DeleteSource(name="u1", purge=True).purged_notes == 1
    assert api.files(source="u10") == {"a.md": b"u10"}


def test_purging_an_empty_source_still_clears_what_was_asked_of_it(api, store):
    api.ConfigureQueryLog(enabled=True)
    api.CreateSource(source={"name": "u1"})
    api.Search(source="u1", query="kjwpbody")
    assert files_holding(store, *WORDS)
    revision = api.DeleteSource(name="u1", purge=True).revision
    with refused("INVALID_ARGUMENT", "nothing to undo"):
        api.UndoRevision(revision=revision)
    api.CompactStore()
    assert files_holding(store, *WORDS) == set()


def test_a_name_needs_no_entity_to_be_forgotten(either_api, store):
    api = either_api
    api.UsePack(name="agent-memory")
    api.Observe(event={"speaker": "Xqzvtitle", "text": "The code was kjwpbody."})
    api.Observe(event={"speaker": "Xqzvtitle", "text": "We decided to sell the wvkzdraft."})
    api.Remember(note={"content": "Ask xqzvtitle about zzqytag."})
    api.Consolidate(title="Xqzvtitle", text="All of vfhgverb.", events=tell(api, "z", "2020").ids)
    api.UndoRevision(revision=tell(api, "undone", "2020", text="XQZVTITLE has qqjxvalue").revision)
    tell(api, "other", "2020", fact("role", "pilot", "Rui"), text="Xqzvtitles are plural.")
    with refused("NOTE_NOT_FOUND", "nothing there"):
        api.Forget(subject="Xqzvtitl", mentions=True)
    assert not api.Forget(subject="Xqzvtitle", mentions=True).mentioning_paths
    with refused("NOTE_NOT_FOUND", "nothing there or in its history mentions it"):
        api.Forget(subject="Xqzvtitle", mentions=True)
    api.CompactStore()
    assert files_holding(store, *WORDS[1:]) == set()
    assert [path for path, data in api.files().items() if b"qzv" in data.lower()] == [
        "memory/events/other.event.md"
    ]
    api.assert_sound()
