"""Types inside other types' folders, lists of types, and gbrain's settings."""

GEAR = {"Stuff/box.md": "x\n"} | {f"Stuff/Tools/t{n}.md": "x\n" for n in range(4)}
PACK = """api_version: gbrain-schema-pack-v1
name: own
version: 1.0.0
page_types:
  - {name: stuff, primitive: concept, path_prefixes: [Stuff/]}
  - {name: tool, primitive: media, path_prefixes: [Stuff/Tools/]}
"""
LISTS = {f"p{n}.md": '---\ntype: ["[[Parks]]", "[[Shrines]]"]\n---\n[[p0]]\n' for n in range(2)}


def typed(notelith, type):
    return notelith.paths(f"query --type {type}")


def test_a_type_can_be_added_inside_the_folder_of_another(notelith):
    notelith.vault(GEAR)
    notelith("schema edit --add-type stuff=concept --add-prefix stuff=Stuff/")
    edited = notelith("schema edit --add-type tool=media --add-prefix tool=Stuff/Tools/")
    assert "never gives" not in edited.out + edited.err
    assert len(typed(notelith, "tool")) == 4
    assert typed(notelith, "stuff") == ["Stuff/box.md"]


def test_the_first_prefix_wins_unless_the_pack_or_its_parent_says_otherwise(notelith):
    notelith.vault(GEAR)
    child = "api_version: gbrain-schema-pack-v1\nname: child\nversion: 1.0.0\nextends: own\n"
    notelith.files({"own.yaml": PACK, "child.yaml": child})
    assert "`prefix_match: longest` lets it win" in notelith("schema lint own.yaml").out
    notelith("schema use own.yaml")
    assert len(typed(notelith, "stuff")) == 5
    notelith.files({"own.yaml": PACK + "prefix_match: longest\n"})
    notelith("schema use child.yaml")
    assert len(typed(notelith, "tool")) == 4


def test_detection_looks_inside_a_folder_that_has_a_type(notelith):
    notelith.vault(GEAR)
    notelith("schema edit --add-type stuff=concept --add-prefix stuff=Stuff/")
    assert notelith.json("schema detect --apply")["untyped_after"] == 0
    assert len(typed(notelith, "tool")) == 4
    assert notelith.json("schema detect")["page_types"] == []


def test_init_tells_apart_large_folders_inside_one_kind(notelith):
    files = {f"v/Expansions/Plugins/p{n}.md": f"---\nplugin-id: p{n}\n---\n" for n in range(20)}
    files |= {f"v/Expansions/Themes/t{n}.md": "x\n" for n in range(20)}
    notelith.files(files | {f"v/Expansions/e{n}.md": "x\n" for n in range(3)})
    notelith("init v")
    assert [len(typed(notelith, t)) for t in ("plugin", "theme", "expansion")] == [20, 20, 3]


def test_a_list_of_types_is_reported_as_each_of_them(notelith):
    notelith.files({f"v/{name}": text for name, text in LISTS.items()})
    assert notelith.json("import v")["unknown_types"] == {"parks": 2, "shrines": 2}
    assert "2 undeclared types in 2 notes" in notelith("doctor").out
    for command in ("review-candidates", "detect", "graph --used", "lint"):
        out = notelith(f"schema {command}").out
        assert "shrines" in out
        assert "parks,_" not in out
        assert "parks_" not in out
    notelith("schema detect --apply")
    graph = notelith.json("schema graph --used")["types"]
    assert [(t["name"], t["note_count"]) for t in graph] == [("park", 2), ("shrine", 2)]
    assert all(type["primitive"] for type in graph)


def test_a_note_is_validated_as_each_of_its_types(notelith):
    schema = "---\ntype: schema\nentity: {}\nschema:\n  {}: string\n---\n"
    schemas = {"s1.md": schema.format("parks", "area"), "s2.md": schema.format("shrines", "god")}
    notelith.vault(LISTS | schemas)
    notelith("schema mode strict")
    findings = notelith.json("validate p0", status=1)["findings"]
    assert sorted(finding["field"] for finding in findings) == ["area", "god"]


def test_a_category_finds_the_notes_that_declare_a_narrower_type(notelith):
    text = '---\ntype: ["[[{}]]"]\ncategories: ["[[People]]"]\n---\n'
    kinds = {"a": "Authors", "b": "Authors", "c": "Musicians"}
    notelith.files({f"v/{name}.md": text.format(kind) for name, kind in kinds.items()})
    notelith("init v")
    assert typed(notelith, "person") == ["a.md", "b.md", "c.md"]
    assert typed(notelith, "author") == ["a.md", "b.md"]


def test_validating_an_unknown_type_names_the_nearest(notelith):
    notelith.vault({"t.md": "---\ntype: task\n---\n"})
    assert "did you mean `task`?" in notelith("validate --type tsak").err
    assert not notelith("validate --type person").err


def test_drift_says_which_field_is_the_frontmatters(notelith):
    schema = "---\ntype: schema\nentity: job\nschema:\n  status: string\n---\n"
    in_body = "---\ntype: job\n---\n- [status] open\n"
    notelith.vault({"s.md": schema, "a.md": in_body, "b.md": "---\ntype: job\nstatus: x\n---\n"})
    assert [each["message"] for each in notelith.json("schema diff job")["drift"]] == [
        "50% of notes use the frontmatter key `status`, which is declared only for the body",
        "`status` is required, and only 50% of notes have it in the body",
    ]


def test_gbrains_settings_count_where_ours_are_unset(notelith, monkeypatch):
    def active():
        found = notelith.json("schema active")
        return found["name"], found["tier"]

    notelith.vault({"a.md": "x\n"})
    notelith.files({"gbrain.yml": "storage: {db_only: [media/]}\nschema: {other: 1}\n"})
    assert active() == ("base", 7)
    notelith.files({"gbrain.yml": "schema:\n  pack: minimal\n", "notelith.yml": ""})
    assert active() == ("minimal", 5)
    notelith.files({"notelith.yml": "schema: {pack: person-first}\n"})
    assert active() == ("person-first", 5)
    notelith("schema use base")
    monkeypatch.setenv("GBRAIN_SCHEMA_PACK", "founder-ops")
    assert active() == ("founder-ops", 2)
    monkeypatch.setenv("NOTELITH_SCHEMA_PACK", "minimal")
    assert active() == ("minimal", 2)
