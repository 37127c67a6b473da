"""Nodes as real servers, on a database that stays up."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import notelith_client
from notelith.core.errors import NotelithError, Reason
from support.api import refused
from support.clusters import assert_identical
from support.servers import eventually, paused
from support.stores import command


def count_up(node, times):
    """By etag, so that an update is lost if two nodes ever both accept the same one."""
    while times:
        note = node.GetNote(ref="counter").note
        try:
            node.write("counter.md", str(int(note.content) + 1), etag=note.etag)
            times -= 1
        except NotelithError as refusal:
            assert refusal.reason is Reason.STALE_ETAG


def test_three_nodes_end_identical_after_concurrent_writes(served, url):
    with ThreadPoolExecutor(9) as pool:
        nodes = list(pool.map(lambda name: served(name, url), "abc"))
        revision = nodes[0].write("counter.md", "0").revision

        def write_own(at):
            written = [nodes[at].write(f"{at}/{n}.md", f"[[shared {n}]]") for n in range(30)]
            return [reply.revision for reply in written]

        def load_shared(at):
            notes = {f"shared {n}.md": f"from {at}: [[{at}/{n}]]" for n in range(300)}
            return [nodes[at].load(notes).revision]

        counting = [pool.submit(count_up, node.at(revision), 15) for node in nodes]
        writing = [pool.submit(work, at) for at in range(3) for work in (write_own, load_shared)]
        revisions = [revision for own in writing for revision in own.result()]
        for own in counting:
            own.result()
    assert len(set(revisions)) == 93
    assert nodes[1].at("newest").GetNote(ref="counter").note.content == "45"
    assert_identical(*nodes)


def test_a_read_is_as_new_as_it_asks(served, url):
    one, two = served("one", url), served("two", url, "--workers", 2)
    one.write("a.md", "old")
    eventually(lambda: two.GetStatus().revision == 1)
    with ThreadPoolExecutor() as pool:
        with paused(*two.server.children("writer")):
            revision = one.write("a.md", "new").revision
            waiting = [
                pool.submit(two.at(level).GetNote, ref="a") for level in (revision, "newest")
            ]
            for level in (None, "fastest", revision - 1):
                assert two.at(level).GetNote(ref="a").note.content == "old"
        assert [read.result().note.content for read in waiting] == ["new", "new"]
    with refused("REVISION_OUT_OF_RANGE", "revision 9", "latest is 2"):
        two.at(9).GetNote(ref="a")
    with refused("INVALID_ARGUMENT", "fastest, newest or a revision"):
        two.at("soon").GetNote(ref="a")

    one.write("a.md", "a quillwort")
    where = "--server", two.server.address, "--consistency", "newest"
    assert "a.md" in command("search", "quillwort", *where).stdout
    created = one.CreateToken(token={"name": "reader", "role": "ROLE_READ"})
    assert two.at(created.revision, created.secret).GetNote(ref="a").note.id
    with refused("UNAUTHENTICATED"):
        two.at(99).GetNote(ref="a")


def test_a_client_and_its_watch_outlive_their_node(served, url):
    one, two = served("one", url), served("two", url)
    addresses = [one.server.address, two.server.address]
    with notelith_client.connect(addresses) as client, client.watch() as changes:
        for number in range(10):
            if number == 5:
                one.server.kill()
            assert client.write(f"{number}.md", "text").revision == number + 1
            assert client.get("0").note.content == "text"
        assert [next(changes).revision for _ in range(10)] == list(range(1, 11))
    again = served("one", url)
    assert again.GetStatus().note_count == 10
    assert_identical(two, again)


def test_writers_killed_at_work_lose_nothing_and_repeat_nothing(served, url):
    one, two = served("one", url), served("two", url)

    def append(node, name):
        with notelith_client.connect(node.server.address) as client:
            return [client.write(f"{name}.md", str(n)).revision for n in range(60)]

    with ThreadPoolExecutor() as pool:
        writing = [pool.submit(append, node, name) for node in (one, two) for name in "ab"]
        for node, revision in ((one, 20), (two, 80)):
            eventually(lambda: node.GetStatus().revision >= revision)  # noqa: B023
            os.kill(*node.server.children("writer"), signal.SIGKILL)
        acknowledged = {revision for own in writing for revision in own.result()}
    assert acknowledged == set(range(1, one.at("newest").GetStatus().revision + 1))
    assert_identical(one, two)


def test_a_node_binds_a_folder_and_holds_one_source(served, url, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "Run.md").write_text("- by [[main::Ada]]\n")
    whole = served("whole", url)
    whole.write("Ada.md", "")
    part = served("part", url, folder, "--source", "lab", "--only-source", "lab")
    assert whole.at("newest").reached("Ada") == ["Run.md"]
    whole.write("Rig.md", "from the other node", source="lab")
    eventually((folder / "Rig.md").exists)

    where = "--server", part.server.address
    assert "is not on this node" in command("get", "Ada", *where).stderr
    assert "on another node" in command("links", "--source", "lab", *where).stdout
    status = json.loads(command("status", "--json", *where).stdout)
    assert (status["held_sources"], status["log_id"]) == (["lab"], whole.GetStatus().log_id)


@pytest.mark.parametrize("level", ["newest", 1])
def test_a_server_without_a_log_is_always_newest(served_api, level):
    served_api.write("a.md", "text")
    where = "--server", served_api.caller._address, "--consistency", str(level)
    assert command("get", "a", *where).stdout == "text"
