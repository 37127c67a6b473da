"""`history`, `diff`, `restore`, `undo`, `purge`, `activity`, `watch` and `retention`."""

import json

import pytest


@pytest.fixture
def revisions(notelith):
    return [notelith.json("write a.md", stdin=text)["revision"] for text in ("one\n", "two\n")]


def test_history_and_past_versions(notelith, revisions):
    lines = notelith("history a").lines
    assert [int(line.split()[0]) for line in lines] == revisions[::-1]
    assert lines[0].endswith("updated a.md")
    assert notelith(f"get a --revision {revisions[0]}").out == "one\n"
    assert notelith("get a --at", lines[0].split("  ")[1]).out == "two\n"
    notelith("get a --at 2001-01-01", status=1)


def test_diff(notelith, revisions):
    assert notelith("diff a").lines[-2:] == ["-one", "+two"]
    assert notelith("diff a --from {1} --to {0}".format(*revisions)).lines[-2:] == ["-two", "+one"]


def test_restore_a_version_and_a_deleted_note(notelith, revisions):
    notelith(f"restore a --revision {revisions[0]}")
    notelith("delete a")
    assert notelith("restore a.md --path b.md").out.startswith("restored b.md")
    assert notelith("get b.md").out == "one\n"


def test_undo(notelith, revisions):
    assert notelith(f"undo {revisions[1]}").lines[1:] == ["  updated a.md"]
    assert notelith("get a").out == "one\n"


def test_purge_needs_a_yes(notelith, revisions):
    error = notelith.json("purge a", stdin="y\n", status=1)["error"]
    assert (error["reason"], "2 versions" in error["message"]) == ("not_confirmed", True)
    notelith("purge a --dry-run")
    assert notelith("get a").out == "two\n"
    assert notelith.json("purge a --yes")["purged_versions"] == 2
    notelith(f"get a --revision {revisions[0]}", status=1)


def test_activity_filters_and_says_what_it_leaves_out(notelith, revisions):
    notelith.files({f"v/people/{n}.md": "" for n in range(12)})
    notelith("import v --source work")
    assert "  and 2 more" in notelith("activity --type person --since yesterday").lines
    changes = notelith.json("activity --source main")["changes"]
    assert [change["revision"] for change in changes] == revisions[::-1]
    assert "--all" in notelith("activity --limit 1").err


def test_watch_catches_up_and_stops(notelith, revisions):
    replies = map(json.loads, notelith("watch --after 0 --no-wait --json").lines)
    assert [each["change"]["revision"] for each in replies if "change" in each] == revisions
    assert notelith(f"watch --after {revisions[0]} --no-wait").lines[1:] == ["  updated a.md"]


def test_retention_keeps_the_bound_that_is_not_named(notelith, revisions):
    assert notelith("retention").out.startswith("keeping everything")
    notelith("retention --days 7")
    assert notelith.json("retention --revisions 1")["retention"] == {"days": 7, "revisions": 1}
    assert notelith(f"get a --revision {revisions[0]}").out == "one\n"
    notelith("write a.md", stdin="three\n")
    notelith("retention --days 0")
    error = notelith.json(f"get a --revision {revisions[0]}", status=1)["error"]
    assert error["reason"] == "revision_out_of_range"
