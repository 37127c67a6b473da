"""Which note a link means, under each dialect and by the names of last resort."""

import pytest

UUID = "60ab6f5b-4bdc-4ef0-a0f8-6cad9dcad2b2"
ID = "0123456789abcdef0123456789abcdef"


def bound(api, text, path="Linker.md"):
    """Where each link of a note with this text leads."""
    api.write(path, text)
    return [link.target_note.path for link in api.GetNote(ref=path).parsed.relations]


def unresolved(api):
    return [(link.target, link.candidate_count) for link in api.ListUnresolvedLinks().links]


def test_a_top_heading_is_the_last_name_tried(api):
    api.load({"x1.md": "# Wedging\n", "x2.md": "# Kiln\n", "a/kiln.md": "", "x3.md": "## Notes\n"})
    api.load({"x4.md": "# C# Basics\n", "C.md": ""})
    links = "[[wedging]] [[Kiln]] [[Notes]] [[C# Basics]]"
    assert bound(api, links) == ["x1.md", "a/kiln.md", "", "C.md"]
    api.write("x1.md", "# Throwing\n")
    assert unresolved(api) == [("wedging", 0), ("Notes", 0)]
    api.assert_sound()


def test_a_folder_means_its_index(api):
    api.load(
        dict.fromkeys(["a/guides/index.md", "a/guides/README.md", "b/README.md", "c/x.md"], "")
    )
    links = "[g](a/guides/) [b](b) [c](c/) [[guides]] [[c]]"
    assert bound(api, links) == ["a/guides/index.md", "b/README.md", "", "a/guides/index.md", ""]
    assert unresolved(api) == [("c", 0)]
    api.write("guides.md", "")
    assert bound(api, "[[guides]]") == ["guides.md"]
    api.assert_sound()


def test_a_definition_comes_before_the_name_unless_it_is_stale(api):
    api.load({"firing.md": "", "kiln/schedule.md": "", "glaze.md": ""})
    text = "[[firing]] [[glaze]]\n\n[firing]: kiln/schedule.md\n[glaze]: gone.md\n"
    assert bound(api, text) == ["kiln/schedule.md", "glaze.md"]


@pytest.mark.parametrize(
    "copy",
    [
        "n/g (conflict 3fa2b1c4).md",
        "n/g.sync-conflict-20260101-101010-ABCDEFG.md",
        "n/g (Ana's conflicted copy 2026-01-01).md",
    ],
)
def test_a_conflict_copy_never_unbinds_its_original(api, copy):
    text = "---\ntitle: Glaze\naliases: [Ash]\npermalink: recipes/one\n---\n"
    api.load({"n/g.md": text, copy: text})
    links = "[[Glaze]] [[ash]] [[recipes/one]] [[Recipes/One!]]"
    assert bound(api, links) == ["n/g.md"] * 4
    api.DeleteNote(ref="n/g.md")
    assert bound(api, "[[Glaze]]") == [copy]
    api.assert_sound()


def test_the_file_with_the_name_wins_over_a_copy_beside_it(api):
    text = "---\ntitle: Glaze\n---\n"
    api.load({"n/Glaze.md": text, "n/Glaze 2.md": text})
    assert bound(api, "[[Glaze]]") == ["n/Glaze.md"]
    api.write("n/Other.md", text)
    assert unresolved(api) == [("Glaze", 3)]


def test_a_name_that_its_own_note_shares_is_a_tie(api):
    api.write("Plugins/quill.md", "")
    assert bound(api, "[[quill]] [[quill#Top]]", "People/quill.md") == ["", "People/quill.md"]
    assert unresolved(api) == [("quill", 2)]


def test_obsidian_names_a_file_first_and_only_once_it_is_set(api):
    api.load({"x/Python.md": "", "Snakes.md": "---\naliases: [python]\n---\n", "x/Cog.md": ""})
    api.load({"x/Budget.md": "", "Plan.md": "---\ntitle: Budget\n---\n"})
    links = "[c](Cog) [[python]] [[Budget]]"
    assert bound(api, links) == ["", "Snakes.md", ""]
    api.UpdateSource(name="main", dialect="DIALECT_OBSIDIAN")
    assert bound(api, links) == ["x/Cog.md", "x/Python.md", "x/Budget.md"]
    assert unresolved(api) == []
    api.assert_sound()


def test_logseq_finds_pages_journals_and_blocks(either_api):
    api = either_api
    naming = {"journal_title_format": "dd.MM.yyyy"}
    api.UpdateSource(name="main", dialect="DIALECT_LOGSEQ", page_naming=naming)
    pages = {
        "pages/tools___rib.md": f"type:: [[Tool]]\n\n- steel\n  id:: {UUID}\n",
        "pages/t.md": "title:: Turntable\nalias:: Wheel\n",
        "journals/2026_03_04.md": "- TODO fire\n",
    }
    rib, table, journal = pages
    api.load(pages)
    links = f"## Use\n\t- [[Tools/Rib]] [[turntable]] [[04.03.2026]] #wheel #none (({UUID}))"
    assert bound(api, links) == [rib, table, journal, table, "", rib]
    assert unresolved(api) == [("Tool", 0)]
    assert api.found("main", types=["tool"]) == [rib]
    assert api.GetNote(ref="Mar 4th, 2026").parsed.tasks[0].text == "fire"
    assert api.ListSources().sources[0].page_naming.journal_title_format == "dd.MM.yyyy"


def test_notion_finds_a_page_by_its_name_or_its_address(api):
    api.UpdateSource(name="main", dialect="DIALECT_NOTION")
    api.write(page := f"Studio/Why glaze {ID}.md", "# Why glaze?\n")
    links = f"[a](https://www.notion.so/Why-{ID}?pvs=21) [[Why glaze]] [[Why glaze?]]"
    assert bound(api, links) == [page] * 3


def test_a_list_of_types_is_found_by_each(api):
    api.load(
        {"Inari.md": '---\ntype: ["[[Parks]]", Shrines, schema]\n---\n', "Trip.md": "[[Inari]]"}
    )
    assert (
        api.found("main", types=["shrines"]) == api.found("main", types=["parks"]) == ["Inari.md"]
    )
    assert api.found("main", types=["schema"]) == []
    assert [node.path for node in api.Traverse(ref="Trip", types=["parks"]).nodes] == ["Inari.md"]
