"""Notes that a question or a hit names; typos; and the forms of words in other languages."""

import pytest

FILMS = {
    "Salt Harbour (film).md": "Salt Harbour is a film directed by Ilse Marrow Lind.\n",
    "Ilse Marrow Lind.md": "---\ntype: person\n---\nShe came into the world in Ghent.\n",
    "Ilse Marrow.md": "Somebody else.\n",
    "Other.md": "A director of nothing, born somewhere.\n",
    "Third.md": "Unrelated.\n",
}
QUESTION = "Where was the director of Salt Harbour born?"


def paths(api, query, **fields):
    return [hit.path for hit in api.Search(query=query, **fields).hits]


def test_the_longest_name_in_a_best_hit_is_followed(either_api):
    api = either_api
    api.load(FILMS)
    first, second, _ = api.Search(query=QUESTION).hits
    assert (first.path, second.path) == ("Salt Harbour (film).md", "Ilse Marrow Lind.md")
    assert (second.parts.keyword, second.snippet) == (0, "She came into the world in Ghent.")
    assert paths(api, QUESTION, filter={"types": ["person"]}) == ["Ilse Marrow Lind.md"]
    assert "Ilse Marrow Lind.md" not in paths(api, QUESTION, ignore_graph=True)
    assert paths(api, "salt harbour") == ["Salt Harbour (film).md"]


def test_a_quoted_title_in_a_question_is_not_required(api):
    api.load(FILMS)
    assert "Ilse Marrow Lind.md" in paths(api, 'Who directed "Salt Harbour", and where from?')
    assert paths(api, 'the director of "Salt Harbour"') == ["Salt Harbour (film).md"]


def test_a_common_name_lends_less(api):
    notes = {
        "Hit.md": "The kiln cracked badly in Ghent near Zarnow.",
        "Ghent.md": "x",
        "Zarnow.md": "y",
    }
    api.load(notes | {f"n{n}.md": "About Ghent." for n in range(40)})
    assert paths(api, "kiln cracked badly") == ["Hit.md", "Zarnow.md", "Ghent.md"]


def test_a_name_follows_its_note(api):
    api.load(FILMS)
    assert paths(api, QUESTION)[1] == "Ilse Marrow Lind.md"
    api.DeleteNote(ref="Ilse Marrow Lind")
    assert paths(api, QUESTION)[1] == "Ilse Marrow.md"


@pytest.mark.parametrize("typed", ["calouts", "clalouts", "acllouts", "Calloutt"])
def test_a_misspelt_word_finds_its_note_and_says_so(api, typed):
    api.load({"a.md": "Callouts hold a warning.", "b.md": "x"})
    reply = api.Search(query=typed)
    assert [(hit.path, hit.snippet) for hit in reply.hits] == [("a.md", "Callouts hold a warning.")]
    assert "“callout" in reply.notices[0]


@pytest.mark.parametrize("typed", ["hols", '"calouts"', "warn1ng", "fallouts"])
def test_no_guess_is_made_at_a_short_quoted_or_distant_word(api, typed):
    api.load({"a.md": "Callouts hold a warning."})
    assert paths(api, typed) == []


def test_a_correction_comes_only_from_the_sources_searched(api):
    api.load({"a.md": "Callouts"}, source="other")
    api.load({"b.md": "x"})
    assert [*api.Search(query="calouts").notices] == []


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die alten Häuser am Fluss sind nicht mehr da.", "Haus"),
        ("Les enfants ont mangé dans le jardin.", "manger"),
        ("Las canciones de la abuela son muy bonitas.", "canción"),
        ("Os meninos falaram com a professora.", "falar"),
        ("Gli studenti hanno parlato della città.", "parlare"),
        ("De kinderen spelen met de boeken.", "boek"),
        ("Jag har köpt bilarna och det är bra.", "bil"),
        ("Jeg har ikke sett husene på fjellet.", "hus"),
    ],
)
def test_a_word_is_found_by_its_other_forms(api, text, query):
    api.load({"a.md": f"# T\n\n{text}\n", "b.md": "The houses and the gardens."})
    assert [(hit.path, hit.snippet) for hit in api.Search(query=query).hits] == [("a.md", text)]
    assert paths(api, "garden") == ["b.md"]


def test_a_words_stems_find_their_notes_among_each_other(api):
    kinds = ["die Häuser sind alt", "the old Häuser", "the old Häuser", "das Haus ist alt", "other"]
    api.load({f"{n}.md": kinds[n * n % 7 % 5] for n in range(700)} | {"z.md": kinds[3]})
    api.load({f"x{n}.md": kinds[n % 5] for n in range(200)})
    hits = api.Search(query="Häuser", limit=1000).hits
    assert len(hits) == len({hit.path for hit in hits}) == 500 + 1 + 160
    assert {hit.snippet for hit in hits} == set(kinds[:4])
