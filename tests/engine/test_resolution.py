import pytest

from support.api import refused


def note(**keys):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in keys.items()) + "---\n"


def target_of(api, link, linker="x/from.md"):
    api.write(linker, link)
    (relation,) = api.GetNote(ref=linker).parsed.relations
    assert (
        api.reached(linker, direction="DIRECTION_OUT")
        == [relation.target_note.path][: relation.HasField("target_note")]
    )
    return relation.target_note.path or None


def test_each_tier_wins_over_all_after_it(api):
    tiers = {
        "k/Gull Rock.md": "",
        "title.md": note(title="k/Gull Rock"),
        "permalink.md": note(permalink="k/Gull Rock"),
        "alias.md": note(aliases="[k/Gull Rock]"),
        "deep/k/Gull Rock.md": "",
        "K/GULL ROCK.md": "",
        "title2.md": note(title="K/gull rock"),
        "permalink2.md": note(permalink="K/gull rock"),
        "alias2.md": note(aliases="[K/gull rock]"),
        "deep/K/gull rock.md": "",
        "slug.md": note(title="k/gull_rock"),
    }
    api.load(tiers)
    for path in tiers:
        assert target_of(api, "[[k/Gull Rock]]") == path
        api.DeleteNote(ref=path)
    assert target_of(api, "[[k/Gull Rock]]") is None
    api.assert_sound()


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("[[Ada]]", "people/Ada.md"),
        ("[[Ada King]]", "people/Ada.md"),
        ("[[ada king#Life|her]]", "people/Ada.md"),
        ("[[ada-king]]", "people/Ada.md"),
        ("[[Countess]]", "people/Ada.md"),
        ("[[people/ada]]", "people/Ada.md"),
        ("[[main/people/ada]]", "people/Ada.md"),
        ("[[main::Ada]]", "people/Ada.md"),
        ("[[memory://main/people/ada]]", "people/Ada.md"),
        ("[[memory://people/ada]]", "people/Ada.md"),
        ("[[memory://main/people/ada/observations/born/1815]]", "people/Ada.md"),
        ("[[../people/Ada]]", "people/Ada.md"),
        ("[[/people/Ada.md]]", "people/Ada.md"),
        ("[[./Ada]]", None),
        ("[[../../Ada]]", None),
        ("[[Ad]]", None),
        ("[[Adas]]", None),
        ("[[sub/Kid]]", "x/sub/Kid.md"),
        ("[k](sub/Kid.md)", "x/sub/Kid.md"),
        ("[k](sub/Kid)", "x/sub/Kid.md"),
        ("[a](people/Ada.md)", "people/Ada.md"),
        ("[a](Ada.md)", "people/Ada.md"),
        ("[a](Ada)", None),
        ("[[C++]]", "C++.md"),
        ("[[c++]]", "C++.md"),
        ("[[C# Basics]]", "C# Basics.md"),
        ("[[C Basics]]", None),
        ("[[🚀]]", "🚀.md"),
        ("[[🎉]]", None),
        ("[[Caf\u00e9]]", "Cafe\u0301.md"),
        ("[[ΟΔΟΣ]]", "οδος.md"),
        ("[[Book: Two]]", "two.md"),
        ("[[std::vec]]", "vec.md"),
        ("[[far::Moor]]", "Moor.md"),
        ("[[far:Moor]]", "Moor.md"),
        ("[[memory://far/moor]]", "Moor.md"),
        ("[[Moor]]", None),
    ],
)
def test_a_link_finds_what_people_mean_and_nothing_else(api, link, expected):
    api.write("Moor.md", source="far")
    api.load(
        dict.fromkeys(["x/sub/Kid.md", "C++.md", "C# Basics.md", "🚀.md", "Cafe\u0301.md"], "")
        | {
            "οδος.md": "",
            "people/Ada.md": note(title="Ada King", aliases="[Countess]"),
            "two.md": note(title='"Book: Two"'),
            "vec.md": note(title="std::vec"),
        }
    )
    assert target_of(api, link) == expected


def test_the_nearest_of_several_wins_and_a_tie_is_listed(api):
    api.load(dict.fromkeys(["a/b/Index.md", "a/c/Index.md", "d/Index.md"], ""))
    assert target_of(api, "[[Index]]", "a/b/e/from.md") == "a/b/Index.md"
    assert target_of(api, "[[Index]]", "d/from.md") == "d/Index.md"
    assert target_of(api, "\n[[Index]]", "a/from.md") is None
    api.write("lost.md", "[[Nowhere]] ![[photo.png]] [scan](scan.pdf) [[#Own heading]]")

    links = api.ListUnresolvedLinks().links
    assert [(link.path, link.line, link.target) for link in links] == [
        ("a/from.md", 2, "Index"),
        ("lost.md", 1, "Nowhere"),
    ]
    (tie,) = api.ListUnresolvedLinks(ambiguous_only=True).links
    assert [node.path for node in tie.candidates] == ["a/b/Index.md", "a/c/Index.md"]
    with refused("AMBIGUOUS_REF", "a/b/Index.md", "a/c/Index.md", "d/Index.md"):
        api.GetNote(ref="Index")

    api.DeleteNote(ref="a/c/Index.md")
    assert api.reached("a/from.md") == ["a/b/Index.md"]


def test_links_bind_when_the_target_comes_and_unbind_when_it_goes(either_api):
    api = either_api
    api.write("A.md", "- needs [[Later]]\n- needs [[far::Moor]]\n")
    assert [link.target for link in api.Traverse(ref="A").unresolved] == ["Later", "far::Moor"]
    api.write("sub/B.md", note(title="Later"))
    api.write("Moor.md", source="far")
    assert api.edges() == [("A.md", "needs", "Moor.md"), ("A.md", "needs", "sub/B.md")]

    api.write("sub/B.md", note(title="Renamed"))
    assert api.reached("A") == ["Moor.md"]
    deleted = api.DeleteNote(source="far", ref="Moor")
    assert [(link.path, link.line) for link in deleted.broken_links] == [("A.md", 2)]
    assert deleted.broken_link_count == 1
    assert api.edges() == []
    api.assert_sound()


def test_an_edge_may_be_asserted_by_a_third_note(api):
    api.load({"Log.md": "- knows [[Bo]] {subject=[[Al]]}\n", "Bo.md": ""})
    assert [link.target for link in api.ListUnresolvedLinks().links] == ["Al"]
    api.write("Al.md")
    (edge,) = api.Traverse(ref="Al", direction="DIRECTION_OUT").edges
    assert (edge.type, edge.asserter_id) == ("knows", api.GetNote(ref="Log").note.id)
    api.DeleteNote(ref="Log")
    assert api.edges() == []


def test_names_of_any_length_work(api):
    title, verb, tag = "T" * 40_000, "v" * 900, "g" * 2_000
    path = "/".join(["f" * 200] * 8) + "/" + "n" * 900 + ".md"
    api.write(path, note(title=title, tags=f"[{tag}]", type="y" * 700))
    api.write("A.md", f"- {verb} [[{title}]]\n")
    assert api.edges() == [("A.md", verb, path)]
    assert api.GetNote(ref=title).note.path == path
    assert api.found(tags=[tag], types=["y" * 700], folder=path.rpartition("/")[0]) == [path]
    api.assert_sound()


def test_thousands_of_notes_of_one_name_each_find_their_neighbour(api):
    folders = [f"d{number}" for number in range(3_000)]
    api.load({f"{folder}/from.md": "[[Index]]" for folder in folders})
    api.load({f"{folder}/Index.md": "" for folder in folders})
    assert api.edges() == sorted((f"{f}/from.md", "links_to", f"{f}/Index.md") for f in folders)


PAGE = """\
# Tides
Intro.
## Spring
- [height] 5 m
- [height] 5 m
- [cause] the moon ^why
### Neap
Low.
## Storms
Rare.
"""


@pytest.mark.parametrize(
    ("ref", "line", "text"),
    [
        ("Tides#Storms", 9, "## Storms\nRare.\n"),
        ("memory://main/sea/tides#neap", 7, "### Neap\nLow.\n"),
        ("memory://sea/Tides.md#Spring#Neap", 7, "### Neap\nLow.\n"),
        ("memory://main/sea/tides/observations/height/5-m", 4, "[height] 5 m"),
        ("memory://main/sea/tides/observations-1/height/5-m", 5, "[height] 5 m"),
        ("memory://main/sea/tides/observations/height/*", 4, "[height] 5 m\n[height] 5 m"),
        ("memory://main/*/ti*#Storms", 9, "## Storms\nRare.\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_url_names_a_part_of_a_note(api, ref, line, text, encoding):
    api.write("sea/Tides.md", PAGE.encode(encoding))
    excerpt = api.GetNote(ref=ref).excerpt
    assert (excerpt.line, excerpt.content) == (line, text)
    assert api.Traverse(ref=ref).starts[0].path == "sea/Tides.md"
    with refused("INVALID_ARGUMENT", "part of a note"):
        api.DeleteNote(ref=ref)


def test_every_observation_is_found_by_its_own_url(api):
    api.write("Odd.md", PAGE + f"- [long] {'word ' * 80}\n- [🌊🌊] 🌊\n- just a #tag\n")
    observations = api.GetNote(ref="Odd").parsed.observations
    lines = [api.GetNote(ref=observation.url).excerpt.line for observation in observations]
    assert lines == [4, 5, 6, 11, 12, 13]
    assert "the moon" in api.GetNote(ref="Odd#^why").excerpt.content
    with refused("NOTE_NOT_FOUND", "Odd.md has no '#Fog'"):
        api.GetNote(ref="Odd#Fog")


def test_a_wildcard_matches_across_folders_and_never_by_slug(api):
    api.load(dict.fromkeys(["g/a.md", "g/deep/b.md", "h/a.md", "g.md"], ""))
    starts = api.Traverse(ref="memory://main/g/*").starts
    assert [node.path for node in starts] == ["g/a.md", "g/deep/b.md"]
    assert api.found(pattern="memory://*/a") == ["g/a.md", "h/a.md"]
    with refused("AMBIGUOUS_REF", "g/a.md"):
        api.DeleteNote(ref="memory://g*")
    with refused("NOTE_NOT_FOUND"):
        api.DeleteNote(ref="g*")
