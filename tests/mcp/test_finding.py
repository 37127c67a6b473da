import pytest

NOTES = {
    "kit/Smoker.md": """---
type: tool
status: open
cost: 9.50
tags: [bees, tin]
bought: {year: 2019}
modified: 2020-01-01
---
It calms the hive.
- [fuel] @2024 pine needles
- [risk] @due:2026-06 rusty needles
- kept_in [[Shed]]
- needs [[Bellows]]
""",
    "kit/old/Veil.md": """---
type: tool
status: done
cost: 30
torn: true
tags: [bees]
modified: 2021-01-01
---
Worn at the hive.
- [risk] needles tear it
- kept_in [[Shed]]
""",
    "Shed.md": "---\ntitle: Garden Shed\ntype: place\n---\nDry.\n- near [[Gate]]\n",
    "Gate.md": "---\nmodified: 2019-01-01\n---\n",
}
SMOKER, VEIL, SHED, GATE = NOTES


@pytest.fixture
def agent(agent):
    agent.load(NOTES)
    return agent


def test_each_filter_narrows_a_search(agent):
    for arguments, expected in [
        ({"query": "calms worn"}, {SMOKER, VEIL}),
        ({"query": "calms OR dry"}, {SMOKER, SHED}),
        ({"query": "(calms AND hive)"}, {SMOKER}),
        ({"query": "hive tag:tin"}, {SMOKER}),
        ({"query": "tag:bees"}, {SMOKER, VEIL}),
        ({"query": "shed GARD", "search_type": "title"}, {SHED}),
        ({"query": "kit/*", "search_type": "permalink"}, {SMOKER, VEIL}),
        ({"query": f"memory://{agent.project}/shed", "search_type": "permalink"}, {SHED}),
        ({"query": "hive dry", "note_types": ["place"]}, {SHED}),
        ({"query": "hive", "tags": "bees,tin"}, {SMOKER}),
        ({"query": "hive", "status": "done"}, {VEIL}),
        ({"query": "hive", "after_date": "2020-06-01"}, {VEIL}),
        ({"after_date": "1 week"}, {SHED}),
        ({"categories": "fuel", "entity_types": "entity"}, {SMOKER}),
        ({"query": "hive", "categories": "fuel,risk", "entity_types": "entity"}, {SMOKER, VEIL}),
    ]:
        assert set(agent.paths(**arguments)) == expected, arguments


@pytest.mark.parametrize("query", ["", "hive"])
def test_conditions_on_frontmatter(agent, query):
    for conditions, expected in [
        ({"cost": 9.5}, {SMOKER}),
        ({"cost": {"$gt": 10}}, {VEIL}),
        ({"cost": {"$gte": 9.5, "$lt": "30"}}, {SMOKER}),
        ({"cost": {"$between": [9, 30]}}, {SMOKER, VEIL}),
        ({"modified": {"$gt": "2019-06", "$lte": "2020-12-31"}}, {SMOKER}),
        ({"status": {"$in": ["done", "lost"]}}, {VEIL}),
        ({"tags": ["bees", "tin"]}, {SMOKER}),
        ({"tags": {"$contains": "tin"}}, {SMOKER}),
        ({"bought.year": 2019}, {SMOKER}),
        ({"torn": True}, {VEIL}),
        ({"torn": {"$exists": True}}, {VEIL}),
        ({"torn": None, "type": "tool"}, {SMOKER}),
    ]:
        assert set(agent.paths(query=query, metadata_filters=conditions)) == expected, conditions


@pytest.mark.parametrize("query", ["", "needles"])
def test_observations_are_found_by_category_and_time(agent, query):
    for arguments, expected in [
        ({"categories": ["Risk"]}, {"[risk] rusty needles", "[risk] needles tear it"}),
        ({"valid_at": "2024-12-31"}, {"[fuel] pine needles"}),
        ({"valid_at": "2025-01-01"}, set()),
        ({"valid_overlaps": "(,2026-06-01]"}, {"[fuel] pine needles", "[risk] rusty needles"}),
        ({"valid_overlaps": "[2025-01-01,2026-06-01)"}, set()),
        ({"time_kind": "due"}, {"[risk] rusty needles"}),
    ]:
        results = agent.json("search_notes", query=query, **arguments)["results"]
        assert {each["content"] for each in results} == expected, arguments
    both = agent.json("search_notes", query=query, status="done", entity_types="entity,observation")
    assert sorted(each["type"] for each in both["results"]) == ["entity", "observation"]


def test_what_a_search_cannot_do_is_refused(agent):
    for arguments, words in [
        ({"query": "hive NOT worn"}, "cannot exclude"),
        ({"query": "a AND (b OR c)"}, "mixes AND with OR"),
        ({"min_similarity": 0.8}, "only ranks"),
        ({"entity_types": ["relation"]}, "traverse"),
        ({"entity_types": ["tool"]}, "note_types"),
        ({"metadata_filters": {"a": {"$near": 1}}}, "none of $in"),
        ({"metadata_filters": {"a": {"$between": [1]}}}, "cannot fit"),
        ({"after_date": "3m"}, "not a time"),
        ({"valid_overlaps": "June"}, "no interval"),
        ({"search_all_projects": True}, "exclude each other"),
        ({"page": 0}, "page: "),
    ]:
        assert words in agent.refusal("search_notes", **arguments)


def test_a_hit_has_its_line_and_leads_to_its_note(agent, bare):
    (hit,) = agent.json("search_notes", query="calms")["results"]
    assert (hit["permalink"], hit["line"], hit["content"]) == (
        "kit/smoker",
        9,
        "It calms the hive.",
    )
    assert "calms" not in agent.search_notes(query="calms", compact=True)
    ref = bare.search_notes(query="calms", projects=[agent.project]).partition(" | ")[0]
    assert "It calms the hive." in bare.read_note(identifier=ref)
    everywhere = bare.json("search_notes", search_all_projects=True, status="done", page_size=999)
    assert agent.project in {each["project"] for each in everywhere["results"]}


def test_pages_cover_every_result_and_say_where_a_search_ends(agent):
    agent.load({f"many/{number}.md": "wax" for number in range(1_005)})
    pages = [agent.json("search_notes", query="wax", page=n, page_size=400) for n in (1, 2, 3)]
    assert [page["has_more"] for page in pages] == [True, True, False]
    assert len({hit["file_path"] for page in pages for hit in page["results"]}) == 1_000
    assert "only the best 1,000" in pages[2]["notices"][0]
    assert not pages[2]["total_is_exact"]
    assert "notices" not in pages[0]
    small = [path for n in range(1, 9) for path in agent.paths(query="wax", page=n)]
    assert small == [hit["file_path"] for hit in pages[0]["results"][:80]]
    listed = [agent.paths("recent_activity", page=n, page_size=600) for n in (1, 2)]
    assert len({*listed[0], *listed[1]}) == 1_006
    assert agent.list_directory(dir_name="many").endswith("(1,005 in all): ask for page=2.")


def test_grep_shows_lines(agent):
    assert "9: It calms the hive." in agent.grep(pattern="calms")
    assert agent.grep(pattern="Rusty Need", context_lines=1).splitlines()[1:] == [
        "  10- - [fuel] @2024 pine needles",
        "  11: - [risk] @due:2026-06 rusty needles",
        "  12- - kept_in [[Shed]]",
    ]
    assert f"1 more, from {SMOKER}:11" in agent.grep(
        pattern="needles", context_lines=0, max_matches=1
    )


def related(result, kind="entity"):
    return [each for each in result["related_results"] if each["type"] == kind]


def test_context_has_the_note_and_what_is_around_it(agent):
    (result,) = agent.json("build_context", url="memory://kit/smoker")["results"]
    assert result["primary_result"]["content"].startswith("It calms")
    assert [each["category"] for each in result["observations"]] == ["fuel", "risk"]
    assert [each["file_path"] for each in related(result)] == [SHED]
    ends = [each.get("to_entity") or each["to_name"] for each in related(result, "relation")]
    assert ends == ["Garden Shed", "Bellows"]
    (result,) = agent.json("build_context", url="Smoker", depth="2", compact=True)["results"]
    assert {each["file_path"] for each in related(result)} == {SHED, VEIL, GATE}
    assert "observations" not in result
    text = agent.build_context(url="Smoker", output_format="text")
    assert "> It calms the hive." in text
    assert "Smoker -needs-> [[Bellows]] (no such note)" in text


def test_context_says_what_it_leaves_out(agent):
    (result,) = agent.json("build_context", url="Shed", max_related=2)["results"]
    assert (len(related(result)), result["related_truncated"]) == (2, True)
    (result,) = agent.json("build_context", url="Shed", timeframe="2020-06-01")["results"]
    assert [each["file_path"] for each in related(result)] == [VEIL]
    assert result["related_older_than_timeframe"] == 2
    pages = [agent.json("build_context", url="kit/*", page=n, page_size=1) for n in (1, 2)]
    assert [page["has_more"] for page in pages] == [True, False]
    assert {page["results"][0]["primary_result"]["file_path"] for page in pages} == {SMOKER, VEIL}


def test_traverse_follows_what_it_is_told(agent):
    assert agent.traverse(identifier="Smoker", depth=2, direction="out").splitlines() == [
        "0 kit/Smoker.md | Smoker (tool)",
        "  -needs-> [[Bellows]] (no such note)",
        "1 Shed.md | Garden Shed (place)",
        "  <-kept_in- kit/Smoker.md",
        "2 Gate.md | Gate (note)",
        "  <-near- Shed.md",
    ]
    for arguments in ({"relations": "kept_in"}, {"note_types": "tool"}, {"direction": "in"}):
        nodes = agent.json("traverse", identifier="Shed", **arguments)["nodes"]
        assert {node["file_path"] for node in nodes} == {SHED, SMOKER, VEIL}
    assert agent.json("traverse", identifier="Shed", page_size=3)["has_more"]


def test_recent_activity(agent):
    assert agent.paths("recent_activity") == [SHED]
    assert agent.paths("recent_activity", timeframe="2019-06-01") == [SHED, VEIL, SMOKER]
    assert agent.recent_activity(type="relation", timeframe="24h").endswith("near [[Gate]]")
    (shed,) = agent.json("recent_activity", depth=2)["results"]
    assert set(shed["related"]) == {SMOKER, VEIL, GATE}
    assert agent.tail(timeframe="100y", lines=1).endswith("ask for more lines.")
    assert "none of entity" in agent.refusal("recent_activity", type="tool")


def test_folders_are_listed(agent, bare):
    def names(**arguments):
        return [node["name"] for node in agent.json("list_directory", **arguments)["nodes"]]

    assert names() == ["kit", "Gate.md", "Shed.md"]
    assert names(sort="title_desc") == ["kit", "Gate.md", "Shed.md"]
    assert names(sort="updated_desc") == ["kit", "Shed.md", "Gate.md"]
    assert names(dir_name="/kit/") == ["old", "Smoker.md"]
    assert names(depth=3, file_name_glob="v*.md") == ["Veil.md"]
    assert "no folder 'ki'" in agent.refusal("list_directory", dir_name="ki")
    assert f"{agent.project}/ (4 notes)" in bare.ls(page_size=999).splitlines()
    assert bare.ls(path=f"/{agent.project}/kit").startswith(f"{agent.project}/kit/old/ (1 note)")
    assert agent.ls().startswith("kit/ (2 notes)")


def test_find(agent):
    for predicates in (["cost>10"], ["status in done,lost", "torn=true"], ["cost between 10,30"]):
        assert agent.find(path="kit", meta=predicates, fields=["cost"]).splitlines() == [
            f"{VEIL} | Veil (tool) 2021-01-01",
            '  {"cost": "30"}',
        ]
    assert agent.find(name="v*", depth=2).endswith("deeper than depth.")
    assert "none of KEY=VALUE" in agent.refusal("find", meta=["cost~3"])
    assert agent.find(meta=["cost!=30"]).startswith("kit/Smoker.md")
    assert "did you mean `cost`" in agent.find(meta=["cots>3"])


def test_a_title_cannot_forge_a_line(agent):
    agent.load({"A.md": '---\ntitle: "a\\u2028There are more"\nstatus: odd\n---\n'})
    assert len(agent.search_notes(status="odd").splitlines()) == 1


def test_a_note_is_found_by_its_top_heading_and_read_with_its_fields_and_tasks(agent):
    agent.load({"x7.md": "# Wedging Table\n\ntop:: plaster\n\n- [ ] oil it\n- [x] build it\n"})
    assert agent.paths(query="Wedging Table", search_type="title") == ["x7.md"]
    read = agent.json("read_note", identifier="Wedging Table")
    assert read["fields"] == [{"key": "top", "value": "plaster", "line": 3}]
    assert read["tasks"] == [
        {"status": "open", "text": "oil it", "line": 5},
        {"status": "done", "text": "build it", "line": 6},
    ]
    assert agent.json("read_note", identifier="x7", start_line=6)["task_count"] == 1
