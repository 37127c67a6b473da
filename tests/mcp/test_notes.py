import json

import pytest

BED = (
    "---\ntitle: North Bed\nzip: 01234\n---\n\n"
    "# Soil\nclay\n## Winter\nwet\n# Sun\nnoon\n## Winter\nlow\n"
)


def test_a_written_note_reads_back(agent):
    written = agent.json(
        "write_note",
        title="Hive: 1",
        content="- [kind] top bar\n",
        directory="bees",
        tags="a, b",
        note_type="Work Item",
        metadata={"frames": 8, "near": "[[Shed]]"},
    )
    assert (written["action"], written["file_path"]) == ("created", "bees/Hive- 1.md")
    read = agent.json("read_note", identifier=f"memory://{written['permalink']}")
    assert (read["content"], read["checksum"]) == ("- [kind] top bar\n", written["checksum"])
    assert read["frontmatter"] == {
        "title": "Hive: 1",
        "type": "work_item",
        "permalink": "bees/hive-1",
        "frames": "8",
        "near": "[[Shed]]",
        "tags": ["a", "b"],
    }
    whole = agent.files()["bees/Hive- 1.md"]
    assert (
        agent.json("read_note", identifier="Hive: 1", include_frontmatter=True)["content"] == whole
    )
    assert agent.view_note(identifier="Hive: 1").endswith(whole)
    assert json.loads(agent.read_content(path="bees/Hive- 1.md"))["text"] == whole
    assert "content" not in agent.json("read_note", identifier="Hive: 1", include_content=False)


def test_lists_and_objects_may_come_as_json_text_and_nulls_say_nothing(agent):
    given = {"tags": '["a", "b"]', "metadata": '{"n": 1}', "overwrite": None, "folder": "/"}
    agent.write_note(title=2026, content="", **given)
    fields = agent.json("read_note", identifier="2026.md")["frontmatter"]
    assert (fields["tags"], fields["n"]) == (["a", "b"], "1")


def test_a_note_is_replaced_only_when_asked(agent):
    note = {"title": "A", "directory": "/"}
    first = agent.json("write_note", content="one", note_type="plan", **note)
    assert agent.refusal("write_note", content="two", **note).startswith("NOTE_ALREADY_EXISTS")
    second = agent.json("write_note", content="two", expected_checksum=first["checksum"], **note)
    stale = {"expected_checksum": first["checksum"], "output_format": "json", "content": "three"}
    for refusal in (
        agent.refusal("write_note", overwrite=True, **note, **stale),
        agent.refusal("edit_note", identifier="A", operation="append", **stale),
    ):
        assert json.loads(refusal)["error"] == "NOTE_REVISION_CONFLICT"
        assert json.loads(refusal)["currentChecksum"] == second["checksum"]
    assert "does not exist" in agent.refusal("write_note", title="B", directory="/", **stale)
    assert agent.files() == {"A.md": "---\ntitle: A\ntype: plan\npermalink: a\n---\n\ntwo"}
    assert agent.json("write_note", content="four", overwrite=True, **note)["action"] == "updated"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"directory": "../up"}, "INVALID_PATH"),
        ({"project": "mistyped"}, "PROJECT_NOT_FOUND"),
        ({"project_id": "other"}, "different projects"),
        ({"workspace": "team"}, "no workspaces"),
        ({"metadata": {"title": "B"}}, "another title"),
        ({"colour": "red"}, "has no 'colour': it takes"),
        ({"overwrite": "perhaps"}, "overwrite: "),
        ({"title": None}, "title: Field required"),
    ],
)
def test_a_bad_write_is_refused_and_stores_nothing(agent, arguments, words):
    before = agent.api.GetStatus().revision
    note = {"title": "A", "content": "x", "directory": "/"}
    assert words in agent.refusal("write_note", **note | arguments)
    assert agent.api.GetStatus().revision == before


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        ({"operation": "append"}, "low\n", "low\nX\n"),
        ({"operation": "prepend"}, "# Soil", "X\n# Soil"),
        ({"operation": "append", "section": "Soil"}, "wet\n", "wet\nX\n"),
        ({"operation": "insert_after_section", "section": "# Sun"}, "noon", "X\nnoon"),
        ({"operation": "insert_before_section", "section": "Sun"}, "# Sun", "\nX\n\n# Sun"),
        ({"operation": "replace_section", "section": "Soil"}, "clay\n## Winter\nwet", "X"),
        (
            {"operation": "replace_section", "section": "Soil", "replace_subsections": False},
            "clay",
            "X",
        ),
        (
            {"operation": "find_replace", "find_text": "Winter", "expected_replacements": 2},
            "Winter",
            "X",
        ),
        (
            {"operation": "append", "content": "", "metadata": {"zip": None, "k": 2}},
            "zip: 01234",
            "k: 2",
        ),
    ],
)
def test_an_edit_changes_its_part_alone(agent, arguments, old, new):
    agent.load({"Bed.md": BED})
    agent.edit_note(identifier="North Bed", **{"content": "X"} | arguments)
    assert agent.files() == {"Bed.md": BED.replace(old, new)}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"operation": "append", "identifier": "North Bad"}, "NOTE_NOT_FOUND"),
        ({"operation": "append", "find_text": "clay"}, "find_text means nothing"),
        ({"operation": "append", "content": ""}, "nothing would change"),
        ({"operation": "find_replace"}, "find_text is missing"),
        ({"operation": "find_replace", "find_text": "clay", "section": "Soil"}, "section means"),
        ({"operation": "find_replace", "find_text": "Winter"}, "EDIT_MISMATCH"),
        ({"operation": "replace_section"}, "section is missing"),
        ({"operation": "replace_section", "section": "Winter"}, "on lines 8, 12"),
    ],
)
def test_a_doubtful_edit_changes_nothing(agent, arguments, words):
    agent.load({"Bed.md": BED})
    assert words in agent.refusal("edit_note", **{"identifier": "Bed", "content": "X"} | arguments)
    assert agent.files() == {"Bed.md": BED}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_body_is_found_in_any_encoding(agent, encoding, end):
    agent.load(
        {"A.md": "---\nk: é\n---\n\none\u2028more\ntwo\n".replace("\n", end).encode(encoding)}
    )
    assert agent.json("read_note", identifier="A")["content"] == f"one\u2028more{end}two{end}"
    assert agent.json("read_note", identifier="A", start_line=6)["content"] == f"two{end}"


def test_parts_of_a_note_are_read(agent):
    def cat(**arguments):
        return json.loads(agent.cat(identifier="Bed", **arguments))

    agent.load({"Bed.md": BED})
    assert (
        agent.json("read_note", identifier="Bed#Sun")["content"] == "# Sun\nnoon\n## Winter\nlow\n"
    )
    assert cat(start_line=2, end_line=3)["content"] == "title: North Bed\nzip: 01234\n"
    assert cat(section="Soil/Winter")["content"] == "## Winter\nwet\n"
    assert cat(section="Sun/Winter")["content"] == cat(section="Winter[1]")["content"]
    assert cat(section="Winter[1]")["start_line"] == 12
    assert cat(include_frontmatter=False, max_tokens=3)["continue_line"] == 8
    assert "on lines 8, 12" in agent.refusal("cat", identifier="Bed", section="Winter")
    assert "'Soil', 'Winter'" in agent.refusal("cat", identifier="Bed", section="Rain")
    assert "before start_line" in agent.refusal("cat", identifier="Bed", start_line=3, end_line=2)
    assert "only 13 lines" in agent.read_note(identifier="Bed", start_line=99)


def test_a_long_note_says_where_to_go_on(agent):
    text = "".join(f"line {number} {'é' * 90}\n" for number in range(3_000))
    agent.write_note(title="Long", content=text, directory="/")
    assert "cut short" in agent.read_note(identifier="Long")
    parts = [agent.json("read_note", identifier="Long")]
    while parts[-1]["truncated"]:
        parts.append(
            agent.json("read_note", identifier="Long", start_line=parts[-1]["continue_line"])
        )
    assert len(parts) > 2
    assert "".join(part["content"] for part in parts) == text


def test_a_name_is_never_guessed(agent, bare):
    agent.load({"a/Index.md": "hive", "b/Index.md": "hive"})
    for tool in ("read_note", "delete_note"):
        error = json.loads(agent.refusal(tool, identifier="Index", output_format="json"))
        assert (error["error"], error["candidates"]) == (
            "AMBIGUOUS_REF",
            ["a/Index.md", "b/Index.md"],
        )
    missing = agent.refusal("read_note", identifier="hive", page_size=1)
    assert missing.startswith("NOTE_NOT_FOUND")
    assert missing.endswith("Index.md, and more on page 2")
    assert bare.json("read_note", identifier=f"{agent.project}/a/Index")["content"] == "hive"


def test_moves_keep_links(agent):
    agent.load({"a/A.md": "", "a/B.md": "", "C.md": "[[a/A]]"})
    moved = agent.json("move_note", identifier="A", destination_path="b/Z.md")
    assert (moved["source"], moved["destination"], moved["rewritten"]) == (
        "a/A.md",
        "b/Z.md",
        ["C.md"],
    )
    agent.move_note(identifier="B", destination_folder="/")
    agent.move_note(identifier="b", is_directory=True, destination_folder="c")
    assert sorted(agent.files()) == ["B.md", "C.md", "c/b/Z.md"]
    folder = agent.json("move_note", identifier="/c/", is_directory=True, destination_path="d")
    assert folder["total_files"] == 1
    assert agent.files()["C.md"] == "[[d/b/Z]]"
    assert "ALREADY_EXISTS" in agent.refusal("move_note", identifier="B", destination_path="C.md")
    assert "INVALID_PATH" in agent.refusal("move_note", identifier="B", destination_path="B.txt")
    assert "must be given" in agent.refusal("move_note", identifier="B")


def test_a_folder_is_deleted_whole_or_not_at_all(agent):
    notes = {"a/A.md": "[[B]]", "a/b/B.md": "[[A]]", "ab/C.md": "[[A]] [[D]]", "k/D.md": ""}
    agent.load(notes | {"k/E.md": "---\nlocked: true\n---\n"})
    assert "whole project" in agent.refusal("delete_note", identifier="/", is_directory=True)
    assert "no folder" in agent.refusal("delete_note", identifier="z", is_directory=True)
    assert "NOTE_LOCKED" in agent.refusal("delete_note", identifier="k", is_directory=True)
    deleted = agent.json("delete_note", identifier="a", is_directory=True)
    assert deleted["warnings"] == ["ab/C.md:1: the link to 'A' is now broken"]
    assert "the link to 'D' is now broken" in agent.delete_note(identifier="D")
    assert sorted(agent.files()) == ["ab/C.md", "k/E.md"]


def test_fields_and_tasks_are_edited_in_place(agent):
    body = "pages:: 1\nmood:: calm\n\n- [ ] glaze\n- [ ] glaze\n"
    agent.json("write_note", title="A", directory="/", content=body)
    note = {"identifier": "A", "operation": "set_task", "find_text": "glaze"}
    assert "lines 10, 11" in agent.refusal("edit_note", content="done", **note)
    agent.json("edit_note", content="done", line=10, **note)
    agent.json("edit_note", content="/", line=11, **note)
    agent.json("edit_note", identifier="A", operation="set_field", field="pages", content="2")
    agent.json("edit_note", identifier="A", operation="remove_field", field="mood", content="")
    assert agent.files()["A.md"].endswith("\n\npages:: 2\n\n- [x] glaze\n- [/] glaze\n")


def test_many_notes_change_in_one_call(agent):
    agent.load({"A.md": "#old [[B]]\n", "B.md": "b\n", "C.md": "c\n"})
    renaming = {"kind": "tag", "old_name": "old", "new_name": "new"}
    assert "+#new [[B]]" in agent.rename_in_notes(**renaming, dry_run=True)
    assert agent.json("rename_in_notes", **renaming)["paths"] == ["A.md"]
    agent.merge_notes(identifier="B", into="C")
    agent.edit_notes(statement="MATCH (n)-->() RETURN n", operation="append", content="end\n")
    assert agent.files().keys() == {"A.md", "C.md"}
    assert "#new [[C]]\nend" in agent.read_note(identifier="A")
