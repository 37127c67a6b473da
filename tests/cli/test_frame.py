"""Options, errors and exit statuses that every command shares."""

import getpass
import json
import socket

import pytest

from notelith import _native
from notelith.cli.command_table import COMMANDS


def test_version(notelith):
    assert notelith("--version").out == f"notelith {_native.VERSION}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_opens_no_store(notelith, name):
    assert notelith(f"{name} --help").out.startswith(f"usage: notelith {name}")
    assert not (notelith.folder / "store").exists()


@pytest.mark.parametrize(
    "line",
    [
        "",
        "frobnicate",
        "get",
        "get A --revision -1",
        "get A --revision 1 --at yesterday",
        "get A --at 'some day'",
        "traverse A --depth 0",
        "traverse A --depth 99999999999",
        "traverse A --direction sideways",
        "query --exact --subtypes",
        "query --all --limit 3",
        "status --store a --server 127.0.0.1:0",
        "status --store ''",
        "write",
        "write a.md --etag ''",
        "write --title A --set nothing",
        "edit A",
        "edit A --append x --count 2",
        "edit A --append - --prepend -",
        "move A",
        "export ''",
        "source",
        "source set main",
    ],
)
def test_wrong_usage_is_one_line_and_touches_nothing(notelith, line):
    result = notelith(line, status=2)
    assert (result.out, len(result.err.splitlines())) == ("", 1)
    assert notelith.json(line, status=2)["error"]["reason"] == "invalid_argument"
    assert list(notelith.folder.iterdir()) == []


def test_a_refusal_is_one_line_and_one_document(notelith):
    result = notelith("get Nowhere --json", status=1)
    error = json.loads(result.out)["error"]
    assert error["reason"] == "note_not_found"
    assert (error["metadata"]["ref"], error["findings"]) == ("Nowhere", [])
    assert result.err == f"notelith: {error['message']}\n"


def test_global_options_go_anywhere(notelith):
    notelith("--store other --source work write a.md", stdin="text")
    assert notelith("get --source work a --store other").out == "text"
    assert notelith("--store other get a --source work").out == "text"
    sources = notelith.json("source --store other list")["sources"]
    assert {source["name"]: source["note_count"] for source in sources} == {"main": 0, "work": 1}
    assert not (notelith.folder / "store").exists()


def test_options_may_stand_between_arguments(notelith):
    notelith("write a.md", stdin="text")
    assert notelith.json("move a --keep-links b.md")["note"]["path"] == "b.md"


def test_a_name_may_look_like_an_option(notelith):
    notelith("write -- --json.md", stdin="text")
    assert notelith("get -- --json").out == "text"


def test_the_default_store_is_in_the_users_data_folder(notelith, monkeypatch):
    monkeypatch.delenv("NOTELITH_STORE")
    notelith("write a.md", stdin="text")
    (store,) = (notelith.folder / "home").rglob("store")
    assert notelith("get a --store", str(store)).out == "text"


def test_a_store_that_is_a_file_is_named(notelith):
    notelith.files({"plain": "text"})
    assert "plain" in notelith("status --store plain", status=1).err
    assert (notelith.folder / "plain").read_text() == "text"


def test_an_unreachable_server_is_named_and_an_option_overrides_it(notelith, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("NOTELITH_SERVER", address)
        error = notelith.json("status", status=1)["error"]
        assert error["reason"] == "unavailable"
        assert address in error["message"]
        assert notelith.json("status --store here")["note_count"] == 0


def test_the_actor_defaults_to_the_login(notelith):
    notelith("write a.md", stdin="one")
    notelith("write a.md --actor Zoë", stdin="two")
    actors = [version["actor"] for version in notelith.json("history a")["versions"]]
    assert actors == ["Zoë", getpass.getuser()]


def test_json_has_numbers_words_and_empty_lists(notelith):
    written = notelith.json("write a.md", stdin="")
    assert (written["kind"], written["findings"], written["note"]["content"]) == ("created", [], "")
    assert isinstance(written["revision"], int)
    walk = notelith.json("traverse a")
    assert [walk[key] for key in ("nodes", "edges", "unresolved")] == [[], [], []]
    assert walk["truncated"] is False


def test_a_list_does_not_pass_a_note_off_as_empty(notelith):
    notelith("write a.md", stdin="text")
    assert "content" not in notelith.json("query")["notes"][0]
