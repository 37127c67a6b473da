"""From a folder's marks to its source's dialect."""

import shutil

import pytest

ID = "0123456789abcdef0123456789abcde"
FOLDERS = {
    "obsidian": {"v/.obsidian/templates.json": '{"folder": "T"}', "v/T/t.md": "t", "v/a.md": "a"},
    "logseq": {
        "v/logseq/config.edn": '{:journal/page-title-format "dd.MM.yyyy"}',
        "v/logseq/bak/a.md": "old",
        "v/journals/2026_03_04.md": "- hot",
    },
    "notion": {f"v/Export/Studio {ID}1.md": "# Studio"},
}


def dialect(notelith):
    return notelith.json("source list")["sources"][0]["dialect"]


def proposals(notelith):
    found = notelith.json("doctor")["problems"]
    return [each["fix"] for each in found if each["check"] == "dialect_chosen"]


@pytest.mark.parametrize("command", ["import", "sync", "init"])
@pytest.mark.parametrize("name", FOLDERS)
def test_the_first_import_sets_the_dialect(notelith, command, name):
    notelith.files(FOLDERS[name])
    first = notelith.json(f"{command} v")
    assert (first["new_dialect"], first["created"], first["revision"]) == (name, 1, 1)
    assert (dialect(notelith), proposals(notelith)) == (name, [])
    assert notelith.json(f"{command} v")["new_dialect"] is None
    assert f"other now has the dialect {name}" in notelith(f"{command} v --source other").err
    notelith("check")


def test_a_few_notion_pages_make_no_export(notelith):
    notelith.files(FOLDERS["notion"] | {"v/a.md": "a", "v/b.md": "b"})
    assert notelith.json("import v")["new_dialect"] is None
    assert (dialect(notelith), proposals(notelith)) == ("unspecified", [])


@pytest.mark.parametrize("command", ["import", "sync"])
def test_a_source_that_has_notes_gets_one_hint(notelith, command):
    notelith("write first.md", stdin="x")
    notelith.files(FOLDERS["logseq"])
    assert "`notelith source set main --dialect logseq`" in notelith(f"{command} v").err
    assert "--dialect" not in notelith(f"{command} v").err
    assert len(notelith.paths("query")) == 3
    shutil.rmtree("v")
    assert proposals(notelith) == ["notelith source set main --dialect logseq"]
    notelith("source set main --dialect logseq")
    assert notelith("get 04.03.2026").out == "- hot"


def test_plain_is_a_choice(notelith):
    notelith("source set main --dialect plain")
    notelith.files(FOLDERS["obsidian"])
    done = notelith.json("sync v")
    assert (done["created"], done["new_dialect"], done["suggested_dialect"]) == (2, None, None)
    assert proposals(notelith) == []


def test_doctor_looks_at_the_folder_and_at_paths(notelith):
    notelith.files({"v/a.md": "a"})
    notelith("sync v")
    notelith.files(FOLDERS["obsidian"])
    notelith("write", f"Studio {ID}1.md", "--source", "pages", stdin="x")
    assert proposals(notelith) == [
        "notelith source set main --dialect obsidian",
        "notelith source set pages --dialect notion",
    ]


def test_only_the_own_folder_refreshes_page_naming(notelith):
    notelith.files(FOLDERS["logseq"])
    notelith("sync v")
    notelith.files({"v/logseq/config.edn": '{:journal/page-title-format "yyyy/MM/dd"}'})
    notelith("sync v")
    notelith.files({"w/logseq/config.edn": "{}", "w/b.md": "b", "v/logseq/config.edn": "{"})
    notelith("import w")
    assert "logseq/config.edn: failed: it is not EDN" in notelith("sync v", status=1).err
    assert notelith("get 2026/03/04").out == "- hot"
    notelith("check")


@pytest.mark.parametrize("command", ["import", "sync", "init"])
def test_what_was_skipped_is_named(notelith, command):
    notelith.files(FOLDERS["obsidian"] | {"v/.github/a.md": "", "v/a.png": ""})
    assert notelith(f"{command} v").err.splitlines()[:3] == [
        "skipped .github/, .obsidian/: hidden folder",
        "skipped T/t.md: in Obsidian's templates folder",
        "skipped 1 other file: not a note",
    ]
    done = notelith.json(f"{command} v")
    assert (done["skipped"], done["skipped_paths"][1]["paths"]) == (4, ["T/t.md"])


def test_sync_says_why_a_note_leaves(notelith):
    notelith.files({"v/a.md": "a", "v/b.md": "b"})
    notelith("sync v")
    notelith.files({"v/.notelithignore": "\ufeffb.md\r\n"})
    said = "b.md: leaves the source, as its file is now skipped: named by .notelithignore"
    assert said in notelith("sync v").err


def test_parse_finds_the_dialect_above_the_file(notelith):
    file = "v/journals/2026_03_04.md"
    notelith.files(FOLDERS["logseq"] | {file: "- TODO fire\n  cone:: 6\n"})
    assert "04.03.2026" in notelith.json(f"parse {file}")["names"]
    assert notelith.json(f"parse {file} --dialect plain")["tasks"] == []
    lines = [line.split() for line in notelith(f"parse {file}").lines]
    assert lines[-4:] == [["fields:"], ["2", "cone::", "6"], ["tasks:"], ["1", "open", "fire"]]
    assert notelith.json("parse - --dialect logseq", stdin="- DONE it")["tasks"]
    assert not (notelith.folder / "store").exists()
