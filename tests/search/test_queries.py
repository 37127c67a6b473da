import pytest

from support.api import refused

NOTES = {
    "paint.md": "We were painting the café on the Hauptstraße.\n",
    "zh.md": "今天完成了服务器的部署工作。\n",
    "cat.md": "我的猫很可爱。\n",
    "ja.md": "東京でサーバーを再起動しました。\n",
    "ko.md": "오늘 서버를 배포했습니다.\n",
    "th.md": "ฉันชอบกินข้าวผัดมาก\n",
    "hi.md": "यह किताब अच्छी है।\n",
    "ru.md": "Мы читали новые книги.\n",
    "cpp.md": "The engine is in C++ now.\n",
    "sharp.md": "The tool is in C# now.\n",
    "c.md": "The driver is in C now.\n",
    "dev.md": "The flag lives in config.toml, among many other settings that we keep.\n",
    "apart.md": "toml config\n",
    "hamlet.md": "To be, or not to be.\n",
    "front.md": "---\ntitle: Lighthouse\naliases: [Beacon]\nkeeper: Ottoline\n---\nIt is tall.\n",
    "rocket.md": "Shipped 🚀\n",
}


def paths(api, query, **fields):
    return [hit.path for hit in api.Search(query=query, **fields).hits]


@pytest.fixture
def loaded(api):
    api.load(NOTES)
    return api


def test_every_script_and_spelling_finds_only_its_note(loaded):
    wanted = {
        "paints": "paint.md",
        "CAFE": "paint.md",
        "cafe\u0301": "paint.md",
        "hauptstrasse": "paint.md",
        "painti*": "paint.md",
        "haupt*": "paint.md",
        "部署": "zh.md",
        "猫": "cat.md",
        "猫在哪里": "cat.md",
        "ｻｰﾊﾞｰ": "ja.md",
        "서버": "ko.md",
        "배포를": "ko.md",
        "ข้าวผัด": "th.md",
        "किताबें": "hi.md",
        "книга": "ru.md",
        "C++": "cpp.md",
        "c#": "sharp.md",
        "c": "c.md",
        "lighthouse": "front.md",
        "beacon": "front.md",
        "Who is Ottoline?": "front.md",
        "🚀": "rocket.md",
    }
    assert {query: paths(loaded, query) for query in wanted} == {q: [p] for q, p in wanted.items()}
    assert paths(loaded, "keeper") == []


def test_a_name_ranks_above_its_scattered_parts(loaded):
    assert paths(loaded, "config.toml") == ["dev.md", "apart.md"]


def test_a_phrase_is_required_unless_nothing_has_it(loaded):
    assert paths(loaded, '"toml config" flag') == ["apart.md"]
    assert paths(loaded, '"服务器的部署"') == ["zh.md"]
    assert paths(loaded, '"flag config"') == []
    reply = loaded.Search(query='where is "flag settings"?')
    assert [hit.path for hit in reply.hits] == ["dev.md"]
    assert "quotes" in reply.notices[0]


def test_stop_words_count_when_there_is_nothing_else(loaded):
    assert paths(loaded, "to be or")[0] == "hamlet.md"
    assert paths(loaded, "the driver") == ["c.md"]


@pytest.mark.parametrize("query", ["", " ", '"', '""', "*", "(:?", "\0", "-+^~[]{}\\"])
def test_a_query_without_words_says_so(loaded, query):
    reply = loaded.Search(query=query)
    assert (list(reply.hits), list(reply.notices)) == ([], ["the query has no words"])


@pytest.mark.parametrize("tail", ["word " * 200_000, "x" * 1_000_000, "部" * 5_000], ids="abc")
def test_a_huge_query_is_cut_and_says_so(loaded, tail):
    reply = loaded.Search(query=f"driver {tail}")
    assert "c.md" in [hit.path for hit in reply.hits]
    assert "first" in reply.notices[0]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_snippet_is_the_best_line_as_written(api, end, encoding):
    long = "Füller " * 300 + "a puffin and a tern " + "more " * 300
    lines = ["---", "kind: log", "---", "One puffin.", *["Nothing here."] * 200, long, "Terns."]
    api.write("log.md", end.join(lines).encode(encoding))
    (hit,) = api.Search(query="puffins tern").hits
    assert lines[hit.line - 1] == long
    assert "a puffin and a tern" in hit.snippet
    assert hit.snippet in long
    assert len(hit.snippet) <= 300


def test_a_hit_names_its_note_as_a_get_does(api):
    api.write("Sea Birds.md", "Puffins.")
    api.write("old.md", "---\npermalink: log/1\nmodified: 1969-12-31T23:59:59.5Z\n---\nPuffins.")
    hits = api.Search(query="puffin").hits
    notes = [api.GetNote(ref=hit.id).note for hit in hits]
    assert sorted(hit.permalink for hit in hits) == ["log/1", "sea-birds"]
    assert [hit.update_time for hit in hits] == [note.update_time for note in notes]


def test_observations_are_hits_of_their_own(api):
    api.write("a.md", "Tea.\n\n- [likes] green tea\n- [job] baker\n- [avoids] tea at night\n")
    hits = api.Search(query="tea", observations=True).hits
    assert [(hit.observation.category, hit.line) for hit in hits] == [("likes", 3), ("avoids", 5)]
    (hit,) = api.Search(query="tea", observations=True, filter={"categories": ["Avoids"]}).hits
    assert (hit.observation.content, hit.snippet) == ("tea at night", "[avoids] tea at night")


def test_filters_apply_before_the_cut(api):
    api.load({f"loud/{n}.md": "otter otter otter" for n in range(600)})
    api.write("quiet.md", "---\ntype: person\ntags: [shy]\n---\nOne otter among many other words.")
    assert api.Search(query="otter").truncated
    for wanted in ({"types": ["person"]}, {"tags": ["shy"]}, {"pattern": "qu*"}):
        reply = api.Search(query="otter", filter=wanted, limit=1)
        assert ([hit.path for hit in reply.hits], reply.truncated) == (["quiet.md"], False)


def test_sources_are_searched_and_scored_apart(api):
    api.load({"a.md": "otter weir", "b.md": "weir", "c.md": "otter otter"})
    alone = api.Search(query="otter weir").hits
    api.load({f"{n}.md": "otter" for n in range(5)}, source="zoo")
    api.write("far.md", "otter", source="wild")
    assert api.Search(query="otter weir").hits == alone
    assert paths(api, "otter", source="wild") == ["far.md"]
    assert len(paths(api, "otter", sources=["main", "wild"])) == 3
    assert len(paths(api, "otter", all_sources=True)) == 8
    with refused("SOURCE_NOT_FOUND"):
        api.Search(query="otter", source="none")


def test_bad_numbers_are_refused(api):
    for fields in ({"limit": -1}, {"mode": 9}):
        with refused("INVALID_ARGUMENT"):
            api.Search(query="a", **fields)


def test_a_match_gains_from_its_neighbours_and_siblings(api):
    api.load(
        {
            "best.md": "heron estuary [[n1]] [[n2]]",
            "n1.md": "A list.",
            "n2.md": "heron seen [[x1]]",
            "sibling.md": "heron seen [[n1]]",
            "alone.md": "heron seen [[x2]]",
        }
    )
    hits = api.Search(query="heron estuary").hits
    assert [hit.path for hit in hits] == ["best.md", "n2.md", "sibling.md", "alone.md"]
    assert [hit.parts.graph > 0 for hit in hits] == [True, True, True, False]
    assert not any(hit.parts.graph for hit in api.Search(query="heron", ignore_graph=True).hits)


def test_a_hub_lends_nothing_to_its_members(api):
    api.load({f"{n}.md": "heron [[hub]]" for n in range(70)} | {"hub.md": "heron estuary"})
    assert not any(hit.parts.graph for hit in api.Search(query="estuary heron").hits)
