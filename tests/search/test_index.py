import json
import random
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.rpc.client import RemoteCaller
from notelith_client import connect
from support.api import Api
from support.servers import Server, eventually

NOTELITH = Path(sys.executable).with_name("notelith")


def paths(api, query, **fields):
    return [hit.path for hit in api.Search(query=query, **fields).hits]


def opened(store):
    return closing(EmbeddedCaller(store, "tester"))


def test_a_search_sees_every_earlier_write(either_api):
    api = either_api
    assert paths(api, "gannet") == []
    api.write("a.md", "gannet")
    assert paths(api, "gannet") == ["a.md"]
    api.write("a.md", "fulmar")
    assert (paths(api, "gannet"), paths(api, "fulmar")) == ([], ["a.md"])
    api.MoveNote(ref="a.md", path="petrel.md", path_only=True)
    assert paths(api, "petrel") == ["petrel.md"]
    deletion = api.DeleteNote(ref="petrel.md")
    assert paths(api, "fulmar") == []
    api.UndoRevision(revision=deletion.revision)
    assert paths(api, "fulmar") == ["petrel.md"]


def test_a_stale_search_says_how_far_the_index_is(api):
    api.load({"a.md": "gannet", "b.md": "gannet"})
    assert api.Search(query="gannet", allow_stale=True).notices
    indexed = api.Search(query="gannet").revision
    api.write("c.md", "gannet")
    api.DeleteNote(ref="a.md")
    reply = api.Search(query="gannet", allow_stale=True)
    assert [hit.path for hit in reply.hits] == ["b.md"]
    assert (reply.indexed_revision, reply.revision) == (indexed, indexed + 2)


def test_rebuild_equals_incremental(api, tmp_path):
    rng = random.Random(6)
    words = ["tern", "skua", "auk", "shag", "gull", "eider", "loon"]
    notes = {}
    for step in range(150):
        path = f"n{rng.randrange(70)}.md"
        if path in notes and rng.random() < 0.3:
            api.DeleteNote(ref=path)
            del notes[path]
        else:
            said = " ".join(rng.choices(words, k=rng.randint(1, 30)))
            notes[path] = f"{said} [[n{rng.randrange(70)}]]\n- [seen] {rng.choice(words)}\n"
            api.write(path, notes[path])
        if step % 7 == 0:
            api.Search(query="tern")

    def scores(api):
        replies = (
            api.Search(query=query, limit=100, observations=observations)
            for query in ("tern", "auk gull", '"skua shag"', "e*")
            for observations in (False, True)
        )
        return [[(h.path, h.score, h.line) for h in reply.hits] for reply in replies]

    with opened(tmp_path / "other") as caller:
        Api(caller).load(notes)
        assert scores(api) == scores(Api(caller))


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 4] ^= 0xFF
    file.write_bytes(data)


DAMAGE = {
    "lost": lambda words: shutil.rmtree(words.parent),
    "unreadable list": lambda words: (words / "meta.json").write_text("{"),
    "missing file": lambda words: next(words.glob("*.term")).unlink(),
    "emptied file": lambda words: next(words.glob("*.idx")).write_bytes(b""),
    "flipped byte": lambda words: flip_a_byte(next(words.glob("*.pos"))),
    "all overwritten": lambda words: [file.write_bytes(b"junk" * 9) for file in words.iterdir()],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_rebuilds_itself(tmp_path, damage):
    with opened(tmp_path) as caller:
        Api(caller).load({f"{n}.md": f"a grey gannet b{n}" for n in range(50)})
        before = Api(caller).Search(query='"gannet b7"')
    DAMAGE[damage](tmp_path / "search" / "words")
    with opened(tmp_path) as caller:
        assert Api(caller).Search(query='"gannet b7"') == before
    assert len(before.hits) == 1


def test_an_index_from_another_history_is_not_trusted(tmp_path):
    store, backup = tmp_path / "store", tmp_path / "backup"
    with opened(store) as caller:
        Api(caller).write("a.md", "first")
    shutil.copytree(store, backup)
    with opened(store) as caller:
        Api(caller).write("b.md", "gannet")
        assert paths(Api(caller), "gannet") == ["b.md"]
    shutil.copytree(store / "search", backup / "search")
    with opened(backup) as caller:
        Api(caller).write("c.md", "fulmar")
        assert (paths(Api(caller), "gannet"), paths(Api(caller), "fulmar")) == ([], ["c.md"])


def test_the_index_outlives_the_log(api):
    api.write("a.md", "gannet")
    assert paths(api, "gannet") == ["a.md"]
    api.DeleteNote(ref="a.md")
    for n in range(5):
        api.write("b.md", f"gannet {n}")
    api.UpdateRetention(retention={"revisions": 1})
    assert api.GetStatus().oldest_revision > 2
    assert paths(api, "gannet") == ["b.md"]


def run(store, *arguments, stdin=""):
    command = [NOTELITH, "--store", store, "--json", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_purge_removes_the_files_that_held_the_notes_words(tmp_path):
    with opened(tmp_path) as caller:
        Api(caller).load({f"{n}.md": "plain" for n in range(20)} | {"secret.md": "zqxjkv"})
        Api(caller).Search(query="plain")
    files = {file.name for file in tmp_path.glob("search/words/*.term")}
    run(tmp_path, "purge", "secret.md", "--yes")
    assert files.isdisjoint(file.name for file in tmp_path.glob("search/words/*.term"))
    assert files


def test_each_line_of_standard_input_gets_one_answer(tmp_path):
    run(tmp_path, "write", "a.md", stdin="gannet")
    answers = run(tmp_path, "search", "-", stdin="gannet\n\nfulmar\r\ngannets")
    assert [len(answer["hits"]) for answer in answers] == [1, 0, 0, 1]


def test_processes_that_search_at_once_share_one_index(tmp_path):
    with opened(tmp_path) as caller:
        Api(caller).load({f"{n}.md": f"gannet b{n}" for n in range(2_000)})
    command = [NOTELITH, "--store", tmp_path, "search", "b77"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert {process.communicate()[0] for process in running} == {b"77.md:1: gannet b77\n"}


def test_a_server_indexes_unasked_and_then_answers_without_a_worker(tmp_path):
    with Server(tmp_path) as server, closing(RemoteCaller(server.address, "tester")) as caller:
        Api(caller).write("a.md", "gannet")
        eventually(lambda: paths(Api(caller), "gannet", allow_stale=True))
        with connect(server.address) as client:
            assert [hit.path for hit in client.search("gannets").hits] == ["a.md"]
        assert server.children("worker") == []
