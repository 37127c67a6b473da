"""Merging one note into another."""

from support.api import refused

ROB = """\
---
# from the old wiki
tags: [potter, kiln]
city: Oslo
aliases: [Bobby]
age: 30
---
See[^1] ![](pic.png) [log](../Log.md) [site] `[^1]`

## Glazes

[^1]: old

[site]: https://a.example
"""
ROBERT = "---\ntags: kiln\ncity: Bergen\n---\nMe[^1] [x](../a/Rob.md)\n\n[^1]: new\n\n[site]: https://b.example\n"
MERGED = """\
---
tags: [kiln, potter]
city: Bergen
aliases: [Bobby, Rob]
age: 30
---
Me[^1] [x](Robert.md)

[^1]: new

[site]: https://b.example

## Rob

- city: Oslo

See[^1-2] ![](../a/pic.png) [log](../Log.md) [site][site-2] `[^1]`

## Glazes

[^1-2]: old

[site-2]: https://a.example

<!--
# from the old wiki
-->
"""


def test_text_fields_names_and_links_are_kept(either_api):
    api = either_api
    log = "[[Rob]] [[Bobby]] [[Rob#Glazes|z]] [r](a/Rob.md)\n"
    api.load({"a/Rob.md": ROB, "b/Robert.md": ROBERT, "Log.md": log})
    before = api.files()
    trial = api.MergeNotes(ref="Rob", into_ref="Robert", validate_only=True)
    assert ("+++ /dev/null" in trial.rewrite.diff, api.files()) == (True, before)
    reply = api.MergeNotes(ref="Rob", into_ref="Robert")
    assert api.files() == {
        "b/Robert.md": MERGED.encode(),
        "Log.md": b"[[Robert]] [[Bobby]] [[Robert#Glazes|z]] [r](b/Robert.md)\n",
    }
    assert ("`city`" in reply.rewrite.notices[0], reply.broken_links) == (True, [])
    assert api.GetNote(ref="Rob").note.path == "b/Robert.md"
    api.assert_sound()
    api.UndoRevision(revision=reply.revision)
    assert api.files() == before


def test_two_notes_of_one_name(api):
    api.load({"a/Rob.md": "One [[a/Rob]]\n", "b/Rob.md": "Two\n", "Log.md": "[[a/Rob]] [[b/Rob]]"})
    api.MergeNotes(ref="a/Rob", into_ref="b/Rob")
    assert api.files()["b/Rob.md"].startswith(b"Two\n\n## Rob\n\nOne [[")
    assert (api.reached("Log"), api.ListUnresolvedLinks().links) == (["b/Rob.md"], [])


def test_a_link_that_cannot_be_rewritten_is_listed_only_if_it_breaks(api):
    locked = "---\nlocked: true\n---\n[[Rob]] [r](a/Rob.md)\n"
    api.load({"a/Rob.md": "", "Robert.md": "", "Log.md": locked})
    reply = api.MergeNotes(ref="Rob", into_ref="Robert")
    assert [link.target for link in reply.broken_links] == ["a/Rob.md"]


def test_logseq_pages_stay_outlines(api):
    api.CreateSource(source={"name": "g", "dialect": "DIALECT_LOGSEQ"})
    pages = {"pages/Rob.md": "alias:: Bobby\ncity:: Oslo\n\n- one\n", "pages/Robert.md": "- two\n"}
    api.load(pages | {"pages/Log.md": "- [[Bobby]] #Rob\n"}, source="g")
    api.MergeNotes(source="g", ref="Rob", into_ref="Robert")
    text = api.files(source="g")["pages/Robert.md"].decode()
    assert text.startswith("alias:: Bobby, Rob\n")
    assert api.files(source="g")["pages/Log.md"] == b"- [[Bobby]] #Robert\n"
    assert text.endswith("- two\n- ## Rob\n  alias:: Bobby\n  city:: Oslo\n- one\n")
    assert api.reached("Log", source="g") == ["pages/Robert.md"]


def test_what_would_lose_or_expose_text_is_refused(api):
    api.load({"A.md": "[[B]]", "B.md": "```\nopen", "C.md": "---\nlane: shared\n---\n"})
    before = api.files()
    with refused("EDIT_MISMATCH", "B.md"):
        api.MergeNotes(ref="A", into_ref="B")
    with refused("INVALID_ARGUMENT", "another source or lane"):
        api.MergeNotes(ref="A", into_ref="C")
    with refused("INVALID_ARGUMENT", "the same note"):
        api.MergeNotes(ref="A", into_ref="A.md")
    with refused("STALE_ETAG"):
        api.MergeNotes(ref="B", into_ref="A", into_etag="old")
    assert api.files() == before


def test_links_to_a_heading_that_both_notes_have_keep_their_section(api):
    rob = "---\ncity: Oslo\n---\n# Rob\n\nSee [[#Phone]].\n\n## Phone\n\nAfter five.\n\n## Pets\n"
    robert = "---\ncity: Bergen\n---\n## Phone\n\nOffice only.\n\n## Pets\n"
    log = "[[Rob#Phone]] [[Robert#Phone]] ![[Rob#phone|p]]\n[m](Rob.md#pets)\n"
    api.load({"Rob.md": rob, "Robert.md": robert, "Log.md": log})
    before = api.files()
    reply = api.MergeNotes(ref="Rob", into_ref="Robert")
    files = {path: data.decode() for path, data in api.files().items()}
    assert files["Log.md"].startswith(
        "[[Robert#Phone (Rob)]] [[Robert#Phone]] ![[Robert#phone (Rob)|p]]\n"
    )
    assert files["Robert.md"].endswith(
        "# Rob\n\n- city: Oslo\n\nSee [[#Phone (Rob)]].\n\n"
        "## Phone (Rob)\n\nAfter five.\n\n## Pets\n"
    )
    assert "After five" in api.GetNote(ref="Robert#Phone (Rob)").excerpt.content
    assert reply.rewrite.notices[0].endswith("Log.md:2")
    api.UndoRevision(revision=reply.revision)
    assert api.files() == before
