"""`write`, `get`, `edit`, `move` and `delete`."""

import pytest

NOTE = """\
---
old: 1
---
## Plan
one one

### Detail
kept

## Facts
- [cost] 4
- [cost] 5
- needs [[B]]
"""


def test_write_stores_the_bytes_given(notelith):
    data = "Señor\r\n".encode("cp1252")
    assert notelith("write a.md", stdin=data).out.startswith("created a.md (revision ")
    assert notelith("get a --raw").data == data
    assert notelith("get a").out == "Señor\r\n"
    assert notelith("write a.md", stdin=data).out.startswith("unchanged a.md")
    notelith("write a.md --create", stdin="other", status=1)


def test_write_from_parts(notelith):
    line = "write --title 'Plan: B' --folder work --type task --tag a --tag b"
    path = notelith.json(f"{line} --set zip=01=2 --set-json 'n=[1]'", stdin="Body")["note"]["path"]
    assert path.startswith("work/Plan")
    notelith(line, stdin="Other", status=1)
    notelith(f"{line} --overwrite --content Other")
    read = notelith.json("get 'Plan: B'")
    assert (read["note"]["type"], read["note"]["tags"]) == ("task", ["a", "b"])
    frontmatter = {entry["key"]: entry["value"] for entry in read["parsed"]["frontmatter"]}
    assert (frontmatter["zip"], frontmatter["n"]) == ("01=2", ["1"])
    assert read["note"]["content"].strip().endswith("Other")


@pytest.mark.parametrize("line", ["write a.md", "edit a --append x", "move a b.md", "delete a"])
def test_a_write_honours_etag_dry_run_and_request_id(notelith, line):
    before = notelith.json("write a.md", stdin="text")
    assert notelith.json(f"{line} --etag stale", status=1)["error"]["reason"] == "stale_etag"
    assert "dry run" in notelith(f"{line} --dry-run").out
    assert notelith.json("status")["revision"] == before["revision"]
    once = f"{line} --request-id r1 --etag {before['note']['etag']}"
    assert notelith.json(once)["revision"] == before["revision"] + 1
    assert notelith.json(once)["revision"] == before["revision"] + 1


def test_a_strict_refusal_carries_its_findings(notelith):
    schema = "entity: Task\nschema: {a: string, b: string}\nsettings: {validation: strict}"
    notelith("write s.md", stdin=f"---\ntype: schema\n{schema}\n---\n")
    error = notelith.json("write t.md", stdin="---\ntype: task\n---\n", status=1)["error"]
    findings = [(each["field"], each["code"], each["severity"]) for each in error["findings"]]
    assert findings == [("a", "missing_field", "error"), ("b", "missing_field", "error")]


def test_get_prints_an_excerpt_or_details(notelith):
    notelith.vault({"a.md": NOTE, "B.md": "", "c.md": "- likes [[a]]", "d.md": "[[a]]"})
    excerpt = notelith("get memory://a#Detail").out
    assert ("kept" in excerpt, "cost" in excerpt) == (True, False)
    details = notelith("get a --details").lines
    assert "  13  needs [[B]] = B.md" in details
    assert sorted(details[details.index("backlinks:") + 1 :]) == [
        "  c.md  likes",
        "  d.md  links_to",
    ]
    assert "more backlinks" in notelith("get a --details --max-backlinks 1").err


@pytest.mark.parametrize(
    ("edit", "shows", "lacks"),
    [
        ("--append '- [x] done'", "[[B]]\n- [x] done", None),
        ("--append ---", "\n---\n", None),
        ("--append -", "piped", None),
        ("--prepend First", "---\nFirst", None),
        ("--replace kept held", "held", "kept"),
        ("--replace one two --count 2", "two two", "one"),
        ("--replace-section Plan New", "New", "kept"),
        ("--replace-section Plan New --keep-subsections", "kept", "one"),
        ("--set new=2", "new: ", None),
        ("--set old=2 --set 'up=[[B]]'", 'old: 2\nup: "[[B]]"', None),
        ("--set-text old=2", 'old: "2"', None),
        ("--set-inline k=1 --set-inline k=a=b", "k:: a=b", "k:: 1"),
        ("--set-inline k=1 --line 5 --set-inline m=2 --unset-inline m", "one [k:: 1]", "m::"),
        ("--append '- [ ] go' --tick GO", "- [x] go", None),
        ("--append '- [x] go' --untick '' --line 14", "- [ ] go", None),
        ("--append '- [ ] go' --mark go -", "- [-] go", None),
        ("--set-json new=true", "new: true", None),
        ("--unset old", "## Plan", "old"),
        ("--add-observation size big --tag a --tag b --context why", "big #a #b (why)", None),
        ("--remove-observation cost 4", "[cost] 5", "[cost] 4"),
        ("--remove-observation cost '' --line 12", "[cost] 4", "[cost] 5"),
        ("--add-relation likes C --context why", "likes [[C]] (why)", None),
        ("--remove-relation '' B", "[cost] 5", "[[B]]"),
        ("--append A --replace A Z --append Y --replace Z X", "X", "Z"),
    ],
)
def test_edit(notelith, edit, shows, lacks):
    notelith("write a.md", stdin=NOTE)
    assert notelith(f"edit a {edit}", stdin="piped").out.startswith("updated a.md")
    text = notelith("get a").out
    assert shows in text
    assert lacks is None or lacks not in text


def test_edits_land_around_a_section(notelith):
    notelith("write a.md", stdin=NOTE)
    notelith("edit a --append-to Detail END --insert-after Detail TOP --insert-before Detail PRE")
    words = notelith("get a").out.split()
    start = words.index("PRE")
    assert words[start : start + 8] == ["PRE", "###", "Detail", "TOP", "kept", "END", "##", "Facts"]


def test_edits_are_all_or_none(notelith):
    notelith("write a.md", stdin=NOTE)
    error = notelith.json("edit a --append x --replace absent y", status=1)["error"]
    assert error["reason"] == "edit_mismatch"
    assert notelith("get a").out == NOTE


def test_move_retitles_and_moves_folders(notelith):
    notelith.vault({"a.md": "[[Old]] [[x/y/c]]", "x/Old.md": "", "x/y/c.md": ""})
    assert notelith("move Old x/New.md --title New").lines[1:] == [
        "links rewritten in 1 note:",
        "  a.md",
    ]
    assert notelith("move x/ z").out.startswith("moved 2 notes to z")
    notelith("move --folder z/y .")
    assert sorted(notelith.paths("traverse a", "nodes")) == ["c.md", "z/New.md"]


def test_delete_lists_the_links_that_it_broke(notelith):
    notelith.vault({"a.md": "\n- needs [[b]]", "b.md": ""})
    assert notelith("delete b").lines[1:] == [
        "1 broken link:",
        "  a.md:2: needs [[b]] (no such note)",
    ]


@pytest.mark.parametrize("line", ["write a.md", "edit a --append x", "delete a"])
def test_a_lock_holds_until_it_is_ignored(notelith, line):
    locked = notelith.json("write a.md", stdin="---\nlocked: true\n---\n")["revision"]
    assert notelith.json(line, status=1)["error"]["reason"] == "note_locked"
    assert notelith.json(f"{line} --ignore-lock")["revision"] == locked + 1
