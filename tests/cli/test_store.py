"""`source`, `status`, `check` and `serve`."""

import json
import os
import signal
import sys

import pytest

from support.servers import Server
from support.stores import command

SCRIPT = [
    "import {vault}",
    "traverse 'Open Night' --depth 3",
    "traverse Dome --format mermaid",
    "path Dome 'Meteor Survey'",
    "query --type task --order path",
    "links",
    "orphans",
    "get 'The Chair' --details",
    "get Nowhere",
    "write new.md --content '[[Dome]]'",
    "write new.md --content x --etag stale",
    "edit new --add-observation size big",
    "move Dome Roof.md --title Roof",
    "diff new",
    "delete Roof",
    "restore Roof.md",
    "source list",
    "check",
]


def test_sources(notelith):
    notelith("source create work --date-order day-first")
    notelith("source create work", status=1)
    notelith("source set work --link-order label-first")
    notelith("write a.md --source work")
    assert notelith("source list").lines[1].endswith("day-first, label-first")
    source = notelith.json("source set work --date-order unset")["source"]
    assert (source["date_order"], source["link_order"]) == ("unspecified", "label_first")
    assert notelith.json("source remove work", status=1)["error"]["reason"] == "source_not_empty"
    assert notelith.json("source remove work --force")["deleted_notes"] == 1
    assert notelith.json("query --source work", status=1)["error"]["reason"] == "source_not_found"


def test_status_and_check(notelith):
    notelith.vault({"a.md": "[[b]]", "b.md": ""})
    status = notelith("status --limits").out
    assert str(notelith.folder / "store") in status
    assert "note_bytes" in status
    assert notelith("check").out.startswith("ok: 2 notes, 1 edge ")


def test_a_server_gives_the_same_results(notelith, checkout):
    def transcript(where):
        vault = checkout / "examples/vault"
        for line in SCRIPT:
            refused = "Nowhere" in line or "stale" in line
            result = notelith(line.format(vault=f"'{vault}'"), *where, status=int(refused))
            # A refusal and a diff may quote an etag or a time, which are the store's own.
            lines = [line for line in result.lines if not line.startswith(("etag", "---", "+++"))]
            yield line, lines, result.err[:20] if refused else result.err

    with Server(notelith.folder / "served") as server:
        assert list(transcript(["--server", server.address])) == list(transcript([]))


def test_serve_holds_the_store_and_commands_go_through_it(notelith):
    with notelith.spawn("serve --listen 127.0.0.1:0 --json") as server:
        try:
            address = json.loads(server.stdout.readline())["address"]
            notelith("write a.md", stdin="text")
            assert notelith(f"get a --server {address}").out == "text"
            # The write went through the private socket if this one needs gRPC to do the same.
            with notelith.spawn("status", env={"PYTHONPROFILEIMPORTTIME": "1"}) as status:
                assert b"notelith.rpc.client" in status.communicate()[1]
            with notelith.spawn(f"serve --store other --listen {address}") as second:
                err = second.communicate()[1].decode()
            assert (second.returncode, len(err.splitlines()), address in err) == (1, 1, True)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert notelith("get a").out == "text"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name must be Unicode")
def test_a_stores_path_need_not_be_unicode(tmp_path):
    store = os.fsdecode(bytes(tmp_path) + b"/caf\xe9")
    assert command("write", "a.md", "--content", "puffin", "--store", store).returncode == 0
    assert command("search", "puffin", "--store", store).stdout == "a.md:1: puffin\n"


def test_a_mistyped_store_is_said_to_be_new_and_replaces_no_backup(notelith):
    assert "no store" not in notelith("write a.md --content one").err
    notelith("backup good")
    assert "There was no store in nope" in notelith("check --store nope").err
    assert "was kept" in notelith("backup good --force --store nope", status=1).err
    assert notelith.json("restore good --store again")["note_count"] == 1


def test_a_tokens_likely_mistakes_are_named(notelith):
    assert "no source kpe" in notelith("token create t --role read --sources main,kpe").err
    notelith.files({"empty.token": ""})
    assert "empty.token is empty" in notelith("status --token-file empty.token", status=1).err
