"""`links`, with its reports of missing headings and attachments."""


def synced(notelith, files, dialect="plain"):
    notelith.files({f"vault/{name}": text for name, text in files.items()})
    notelith(f"source create v --dialect {dialect}")
    notelith("sync vault --source v")


def targets(notelith, options=""):
    return [link["target"] for link in notelith.json(f"links --source v {options}")["links"]]


def test_missing_headings_and_blocks_are_listed_when_asked_for(notelith):
    good = "[[b#Costs]] [[b#costs#Clay]] [[b#^one]] [[#Own]] [x](b.md#spot) [[C# Basics]] [o](#own)"
    bad = "[[b#Gone]] [[b#^two]] [[#Lost]] [x](b.md#away) [y](#nowhere) [[none#Costs]]"
    notelith.vault(
        {
            "a.md": f"# Own\n{good} ![[b#costs,1:#*]]\n{bad}\n",
            "b.md": '## Costs\n### Clay\nText ^one\n\n<a id="spot"></a>\n',
            "C# Basics.md": "x\n",
        }
    )
    assert notelith("links --headings").lines == [
        "a.md:3: links_to [[b#Gone]] (no such heading)",
        "a.md:3: links_to [[b#^two]] (no such block)",
        "a.md:3: links_to [[#Lost]] (no such heading)",
        "a.md:3: links_to [x](b.md#away) (no such heading)",
        "a.md:3: [y](#nowhere) (no such heading)",
    ]
    first = notelith.json("links --headings --limit 2")
    rest = notelith.json("links --headings --all --page-token", first["next_page_token"])
    headings = [link["heading"] for link in first["links"] + rest["links"]]
    assert headings == ["Gone", "^two", "Lost", "away", "nowhere"]


def test_a_token_learns_nothing_of_the_headings_of_a_note_that_it_cannot_see(notelith):
    notelith.vault(
        {
            "a.md": "---\nlane: open\n---\n[[b#Gone]] [[#Lost]]\n",
            "b.md": "---\nlane: shut\n---\n[[a#Secret]] ![](secret.png)\n",
        }
    )
    secret = notelith.json("token create reader --role read --lanes open")["secret"]
    notelith.files({"token": secret})
    links = notelith.json("--token-file token links --headings")["links"]
    assert [link["heading"] for link in links] == ["Lost"]


ATTACHED = {
    "n/a.md": "![](img/near.png) ![](top/root%20a.png) ![[Far.PNG|80]] ![](far.png)\n"
    '![[gone.png]] [doc](gone.pdf) <img src="lost.jpg">\n'
    "![](https://example.org/x.png) `![](code.png)` [[https://example.org/y.png]]\n",
    "n/img/near.png": "x",
    "top/root a.png": "x",
    "other/far.png": "x",
    ".trash/gone.png": "x",
}


def test_attachments_are_sought_as_the_dialect_does(notelith):
    synced(notelith, ATTACHED)
    assert targets(notelith, "--attachments") == ["far.png", "gone.png", "gone.pdf", "lost.jpg"]
    notelith("source set v --dialect obsidian")
    assert notelith("links --source v --attachments").lines == [
        "n/a.md:2: links_to [[gone.png]] (no such file)",
        "n/a.md:2: links_to [doc](gone.pdf) (no such file)",
        "n/a.md:2: lost.jpg (no such file)",
    ]
    assert "v: warning: 3 missing attachments" in notelith("doctor").lines


def test_a_page_of_missing_attachments_is_full_and_leads_to_the_next(notelith):
    synced(notelith, ATTACHED, "obsidian")
    first = notelith.json("links --source v --attachments --limit 2")
    assert [link["target"] for link in first["links"]] == ["gone.png", "gone.pdf"]
    assert targets(notelith, f"--attachments --page-token={first['next_page_token']}") == [
        "lost.jpg"
    ]


def test_attachments_need_a_folder(notelith):
    notelith.vault(ATTACHED)
    assert "notelith sync DIR" in notelith("links --attachments", status=1).err


def test_a_link_to_a_file_that_is_no_note_of_the_store_is_not_broken(notelith):
    text = "[[draft]] [d](private/draft.md) [m](Makefile) [[nothing]]\n"
    files = {"a.md": text, ".gitignore": "private/\n", "private/draft.md": "x", "Makefile": "x"}
    synced(notelith, files)
    assert targets(notelith) == ["nothing"]
    assert "v: warning: 1 unresolved link" in notelith("doctor").lines


def test_a_markdown_link_is_shown_as_it_is_written(notelith):
    notelith.vault({"Misc/Post.md": "[Ana](Ana) [[Ana]] [[Bo]]\n", "People/Ana.md": "x\n"})
    assert notelith("links").lines == [
        "Misc/Post.md:1: links_to [Ana](Ana) (no note at that path)",
        "Misc/Post.md:1: links_to [[Bo]] (no such note)",
    ]
