import json

import pytest

VAULT = {
    "people/Ada.md": "Grafts pears every spring.\n\n- [skill] grafting\n- member_of [[Guild]]\n",
    "Guild.md": "They swap seeds in February.\n",
}


@pytest.fixture
def notelith(notelith):
    notelith.vault(VAULT)
    return notelith


def test_a_hit_is_a_place_and_a_snippet(notelith):
    assert notelith("search who swaps seeds?").lines == ["Guild.md:1: They swap seeds in February."]
    assert notelith.paths("search seeds pears --type person", "hits") == ["people/Ada.md"]
    assert "Nothing was found" in notelith("search quince").err


def test_queries_are_read_a_line_at_a_time(notelith):
    replies = map(json.loads, notelith("search - --json", stdin="pears\n\nseeds\r\n").lines)
    found = [[hit["path"] for hit in reply["hits"]] for reply in replies]
    assert found == [["people/Ada.md"], [], ["Guild.md"]]


def test_index_reports_how_far_it_has_come(notelith):
    assert "Keywords: at revision 0 of 1" in notelith("index --no-wait").lines
    assert "Keywords: at revision 1 of 1" in notelith("index").lines


def test_context_is_markdown_and_experts_show_why(notelith):
    context = notelith("context Ada").out
    assert '- [1] "member_of" [2]' in context
    assert "> They swap seeds in February." in context
    first, why = notelith("experts seeds").lines
    assert "Ada (person)" in first
    assert "Guild.md:1 (member_of)" in why


def test_replay_fails_a_check_once_an_answer_has_changed(notelith):
    notelith("query-log on")
    notelith("search seeds")
    notelith("replay --check")
    notelith("write Seeds.md", stdin="All about seeds.")
    assert "Seeds.md" in notelith("replay --check", status=1).out


def test_a_snippet_is_prose_where_the_note_has_any(notelith):
    badge = "[![spaced badge](https://example.org/b/spaced.svg)](https://example.org/spaced)\n"
    notelith.vault(
        {
            "spaced.md": f"{badge}\nhttps://example.org/spaced\n\nFlashcards.\n",
            "later.md": "See [this](https://example.org/spaced).\n\nIt is spaced out.\n",
            "bare.md": badge,
        }
    )
    hits = notelith.json("search spaced")["hits"]
    assert {hit["path"]: hit["snippet"] for hit in hits} == {
        "spaced.md": "Flashcards.",
        "later.md": "It is spaced out.",
        "bare.md": badge.strip(),
    }


def test_context_leaves_out_comments_but_not_code(notelith):
    body = "Kiln %%aside%% hot.\r\n%%\r\nprivate\r\n%%\r\n```\r\n%% drawn %%\r\n```\r\n5%% more\r\n"
    notelith.vault({"kiln.md": body})
    out = notelith("context kiln").out
    assert all(kept in out for kept in ("Kiln  hot.", "%% drawn %%", "5%% more"))
    assert "aside" not in out
    assert "private" not in out


def test_a_page_is_found_by_its_name_in_the_dialect_while_that_is_set(notelith):
    notelith.vault({"journals/2026_03_04.md": "- hot\n", "pages/a.md": "- cold\n"})
    assert notelith.paths("search 'Mar 4th'", "hits") == []
    notelith("source set main --dialect logseq")
    assert notelith.paths("search 'Mar 4th'", "hits") == ["journals/2026_03_04.md"]
    assert "hot" in notelith("context 'Mar 4th, 2026'").out
    notelith("source set main --dialect plain")
    assert notelith.paths("search 'Mar 4th'", "hits") == []


def test_another_tools_operator_gets_a_notice(notelith):
    notelith.vault({"a.md": "Kyoto is in Japan, at -5 degrees.\n"})
    assert "'-japan' is no operator" in notelith("search", "kyoto -japan").err
    assert "'tag:#home' is no operator" in notelith("search", "tag:#home").err
    assert not notelith("search", "kyoto -5").err
