"""The questions, in a real pseudo-terminal."""

import shlex
import sys
from contextlib import contextmanager

import pexpect
import pytest

VAULT = {
    f"v/{folder}/{n}.md": f"---\n{key}: x\n---\n"
    for folder, key in [
        ("recipes", "serves"),
        ("trips", "start"),
        ("boats", "hull"),
        ("songs", "key"),
    ]
    for n in range(8 - len(key) // 2)
}


@contextmanager
def terminal(line):
    child = pexpect.spawn(
        sys.executable, ["-m", "notelith.cli", *shlex.split(line)], encoding="utf-8", timeout=60
    )
    try:
        yield child
        assert child.expect([pexpect.EOF, r"\? \["]) == 0, "it asked again"
    finally:
        child.close()
    assert child.exitstatus == 0, child.before


def answer(child, question, reply):
    child.expect_exact(question)
    child.expect_exact("] ")
    child.sendline(reply)


def declared(notelith):
    return {each["name"]: each for each in notelith.json("schema show")["page_types"]}


def test_init_asks_five_questions_and_obeys_them(notelith):
    notelith.files(VAULT)
    with terminal("init v") as child:
        answer(child, "under songs/ `song`?", "n")
        answer(child, "under boats/ `boat`?", "maybe")
        answer(child, "under boats/ `boat`?", "")
        answer(child, "the other 2 types", "y")
        answer(child, "fields", "NO")
        answer(child, "Refuse", "yes")
        child.expect_exact("notelith query --type boat")
    types = declared(notelith)
    assert ("song" in types, "trip" in types, "serves?" in types["recipe"]["frontmatter"]) == (
        False,
        True,
        False,
    )
    assert notelith("schema mode").out == "strict\n"


def test_init_asks_nothing_with_yes_or_without_a_terminal(notelith):
    notelith.files(VAULT)
    with terminal("init v --yes --source a"):
        pass
    notelith("init v --source b")
    for source in "ab":
        assert len(notelith.paths(f"query --type song --source {source}")) == 7
    assert notelith.json("schema active")["name"] == "base"


def write(path, type="expedition"):
    return f"write {path} --type {type} --set date=2020-01-01 --content x"


@pytest.mark.parametrize(("reply", "primitive"), [("y", "temporal"), ("media", "media")])
def test_a_write_offers_its_unknown_type(notelith, reply, primitive):
    with terminal(write("a.md")) as child:
        answer(child, "Add to pack as temporal?", reply)
    assert declared(notelith)["expedition"]["primitive"] == primitive
    with terminal(write("b.md")):
        pass


def test_a_type_can_be_silenced_and_the_note_is_stored_whatever_the_answer(notelith):
    with terminal(write("a.md")) as child:
        child.expect(r"Add to pack.*\] ")
        child.sendeof()
    with terminal(write("b.md")) as child:
        answer(child, "Add to pack", "s")
    with terminal(write("c.md")):
        pass
    with terminal(write("d.md", "other")) as child:
        answer(child, "Add to pack", "")
    assert (len(notelith.paths("query")), notelith.json("schema active")["name"]) == (4, "base")


def test_a_pipe_a_server_and_an_import_are_never_asked(notelith):
    notelith.files({f"v/{n}.md": f"---\ntype: odd{n % 2}\n---\n" for n in range(3)})
    with terminal("import v") as child:
        child.expect_exact("The pack lacks 2 types: odd0 (2), odd1 (1).")
    piped = f"cat v/0.md | {shlex.quote(sys.executable)} -m notelith.cli write piped.md"
    assert "Add to pack" not in pexpect.run(
        f"sh -c {shlex.quote(piped)}", encoding="utf-8", timeout=60
    )
    with notelith.spawn("serve --listen 127.0.0.1:0") as server:
        try:
            address = server.stdout.readline().split()[-1].decode()
            with terminal(f"{write('a.md')} --server {address}"):
                pass
        finally:
            server.terminate()
    assert len(notelith.paths("query")) == 5


def test_candidates_are_reviewed_one_by_one(notelith):
    notelith.vault({f"{n}.md": f"---\ntype: {type}\n---\n" for n, type in enumerate("aabc")})
    with terminal("schema review-candidates") as child:
        for reply in ("entity", "s", "n"):
            answer(child, "Add to pack", reply)
    left = notelith.json("schema review-candidates")["types"]
    assert [(each["type"], each["dismissed"]) for each in left] == [("b", True), ("c", False)]


def test_suggest_says_what_it_sends_and_takes_no_for_an_answer(notelith, model):
    notelith.vault({"a.md": ""})
    with terminal("schema suggest") as child:
        child.expect_exact("no note's text")
        answer(child, "Send it?", "n")
    assert model.requests == []
