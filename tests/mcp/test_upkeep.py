"""Projects, schemas and memory."""

import json

from support.memory import fact, tell

SCHEMA = "---\ntype: schema\nentity: hive\nschema:\n  queen: string\n  paint?: string\n---\n"


def test_a_project_is_created_listed_and_deleted(bare, tmp_path):
    def listed():
        return {each["name"]: each for each in bare.json("list_memory_projects")["projects"]}

    for refused in ({"project_path": str(tmp_path / "new")}, {"set_default": True}):
        assert "cannot be" in bare.refusal("create_memory_project", project_name="a", **refused)
    assert "a" not in listed()
    assert not (tmp_path / "new").exists()
    bare.create_memory_project(project_name="a")
    bare.write_note(title="A", content="", directory="", project_id=listed()["a"]["external_id"])
    assert (listed()["a"]["notes"], listed()["a"]["is_default"]) == (1, False)
    assert listed()["main"]["is_default"]
    assert "delete_notes=true" in bare.refusal("delete_project", project_name="a")
    assert "1 note" in bare.delete_project(project_name="a", delete_notes=True)
    assert "a" not in listed()


def test_schemas_are_inferred_checked_and_compared(agent):
    hives = {f"{n}.md": "---\ntype: hive\n---\n- [frames] 8\n" for n in range(3)}
    agent.load(hives | {"3.md": "---\ntype: hive\n---\n- [frames] 8\n- [queen] red\n"})
    inferred = agent.json("schema_infer", note_type="hive", threshold=0.5)
    assert [(f["name"], f["percentage"]) for f in inferred["field_frequencies"]] == [("frames", 1)]
    assert inferred["excluded"] == ["queen"]
    assert inferred["suggested_schema"] in agent.schema_infer(note_type="hive", threshold=0.5)
    assert "SCHEMA_NOT_FOUND" in agent.refusal("schema_diff", note_type="hive")

    agent.write_note(title="Hive", content=SCHEMA, directory="schemas")
    report = agent.json("schema_validate", note_type="hive", page_size=2)
    assert (report["total_notes"], report["warning_count"], report["has_more"]) == (4, 3, True)
    assert [each["note_identifier"] for each in report["results"]] == ["0.md", "1.md"]
    assert "not in the schema: frames" in agent.schema_validate(identifier="3")
    drift = agent.json("schema_diff", note_type="hive")
    assert [field["name"] for field in drift["new_fields"]] == ["frames"]
    assert [field["name"] for field in drift["dropped_fields"]] == ["paint"]

    hive = {"title": "New", "content": "", "directory": "", "note_type": "hive"}
    assert "[missing_field]" in agent.write_note(**hive)
    agent.api.UpdateSchemaMode(source=agent.project, mode="SCHEMA_MODE_STRICT")
    assert agent.refusal("write_note", **hive | {"title": "Newer"}).startswith("SCHEMA_VIOLATION")
    assert agent.json("schema_validate", note_type="hive")["valid_count"] == 1


def test_claims_are_remembered_and_recalled(agent):
    assert "schema use agent-memory" in agent.refusal("remember", content="Ines prefers tea.")
    agent.api.UsePack(source=agent.project, name="agent-memory")
    old = agent.json("remember", content="Ines prefers green tea.", tags=["drink"], context="Talks")
    assert (old["created"], old["tags"]) == (True, ["drink"])
    assert "nothing was stored" in agent.remember(content="Ines prefers green tea.")
    agent.remember(content="Ines prefers black tea.", supersedes=[old["id"]])
    notes = agent.json("recall", query="Which tea?")["notes"]
    assert [note["content"] for note in notes] == ["Ines prefers black tea."]
    assert json.dumps("Ines prefers black tea.") in agent.recall(query="Which tea?")


def test_facts_hold_at_a_time(bare, shared):
    def values(**arguments):
        return [each["value"] for each in bare.json("facts", subject="Ines", **arguments)["facts"]]

    api = shared[1]
    api.UsePack(source="main", name="agent-memory")
    tell(api, "a", "2020", fact("employer", "Harbour Trust", quote="the Trust"), text="the Trust")
    tell(api, "b", "2024", fact("employer", "Orchard"))
    assert values() == ["Orchard"]
    assert values(valid_at="2021-01-01") == ["Harbour Trust"]
    assert values(include_past=True, page=2, page_size=1) == ["Harbour Trust"]
    assert values(lane="shared") == []
    assert "from 2020-01-01, to 2024-01-01) 'the Trust'" in bare.facts(
        subject="Ines", include_past=True
    )
    assert values(known_at="2001-01-01", include_past=True) == []
    assert values(known_at="2999-01-01") == ["Orchard"]
    assert "NOTE_NOT_FOUND" in bare.refusal("facts", subject="Nobody")
    recalled = bare.json("recall", query="Where do I work?", speaker="Ines", valid_at="2021-01-01")
    assert [each["value"] for each in recalled["facts"]] == ["Harbour Trust"]
