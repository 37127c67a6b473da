"""Moves keep every kind of link, in the way that each dialect's tool can follow."""

import posixpath
import random
import re

import pytest

ID, OTHER_ID = "0123456789abcdef0123456789abcde1", "0123456789abcdef0123456789abcde2"
UUID = "6500a1b2-0000-4000-8000-000000000001"
DENDRON = "---\nid: n1\ndesc: ''\n---\n"


def load(api, dialect, notes):
    api.load(notes)
    api.UpdateSource(name="main", dialect=f"DIALECT_{dialect}")


def text(api, path):
    return api.files()[path].decode()


def edges(api):
    reply = api.Traverse(ref="memory://main/*", max_nodes=100_000)
    assert not reply.truncated
    return {(edge.from_id, edge.to_id) for edge in reply.edges}


@pytest.mark.parametrize(
    ("dialect", "old", "new", "before", "after"),
    [
        ("PLAIN", "a/T.md", "b/U v.md", "![x](a/T.md#h)", "![x](b/U%20v.md#h)"),
        (
            "PLAIN",
            "T.md",
            "it's.md",
            "---\nk: '[t](T.md)'\n---\n",
            "---\nk: '[t](it%27s.md)'\n---\n",
        ),
        ("PLAIN", "T.md", "it's.md", "+++\nk = '[[T]]'\n+++\n", '+++\nk = "[[it\'s]]"\n+++\n'),
        (
            "PLAIN",
            "T.md",
            'a"b.md',
            '+++\nk = "[t](<T.md>)"\n+++\n',
            '+++\nk = "[t](<a%22b.md>)"\n+++\n',
        ),
        ("PLAIN", "a/T.md", "b/T.md", "[[f]]\n\n[f]: a/T.md 'x'", "[[f]]\n\n[f]: b/T.md 'x'"),
        ("PLAIN", "a/T.md", "b/U.md", "[[T|x]]\n\n[T|x]: a/T", "[[U|x]]\n\n[U|x]: b/U"),
        ("PLAIN", "a/index.md", "b/index.md", "[[a]] [x](a/) [y](./a)", "[[b]] [x](b/) [y](./b)"),
        ("PLAIN", "a/index.md", "b/U.md", "[[a]] [x](a/)", "[[U]] [x](b/U)"),
        ("PLAIN", "a/#1 (x.md", "b/#2.md", "[x](a/#1%20(x.md)", "[x](b/%232.md)"),
        ("PLAIN", "a/T.md", "b/U.md", "[[Top Name]]", "[[Top Name]]"),
        ("PLAIN", "tags.a.md", "tags.b.c.md", DENDRON + "x #a", DENDRON + "x #b.c"),
        ("PLAIN", "user.a.md", "user.b.md", DENDRON + "x @a", DENDRON + "x @b"),
        ("OBSIDIAN", "a/T.md", "b/U.md", "[[t]] [x](T) ![](T.md)", "[[U]] [x](U) ![](U.md)"),
        ("LOGSEQ", "p/a___b.md", "p/c___d.md", "- [[A/b]] #a/b", "- [[c/d]] #c/d"),
        ("LOGSEQ", "p/T.md", "p/U v%3F.md", "- #T #t [[T]]", "- #[[U v?]] #[[U v?]] [[U v?]]"),
        ("LOGSEQ", "p/T.md", "p/U, v.md", "tags:: T, z\n", "tags:: [[U, v]], z\n"),
        (
            "LOGSEQ",
            "j/2026_03_04.md",
            "j/2026_03_01.md",
            "- [[Mar 4th, 2026]]",
            "- [[Mar 1st, 2026]]",
        ),
        (
            "NOTION",
            f"T {ID}.md",
            f"b/U {ID}.md",
            f"[[T]] [t](https://notion.so/T-{ID})",
            f"[[U]] [t](https://notion.so/T-{ID})",
        ),
        (
            "NOTION",
            f"T {ID}.md",
            f"U (1) {ID}.md",
            f"# L\n\nA: 1\nB: T (T%20{ID}.md)",
            f"# L\n\nA: 1\nB: T (U%20%281%29%20{ID}.md)",
        ),
    ],
)
def test_a_link_follows_its_target(api, dialect, old, new, before, after):
    load(api, dialect, {old: "# Top Name\n", "L.md": before})
    bound = edges(api)
    assert bound
    assert not api.MoveNote(ref=old, path=new).broken_links
    assert (text(api, "L.md"), edges(api)) == (after, bound)
    if dialect != "PLAIN":
        assert text(api, new) == "# Top Name\n"


def test_links_follow_their_linker(api):
    note = '+++\npermalink = "l"\nk = "[t](@T.md) [i](@i.png)"\n+++\n'
    note += "![](@T.md) [[f]] [g](@g/)\n\n[f]: @T.md\n"
    load(api, "PLAIN", {"a/T.md": "", "a/g/README.md": "", "a/L.md": note.replace("@", "")})
    assert not api.MoveNote(ref="L", path="b/").broken_links
    assert text(api, "b/L.md") == note.replace("@", "../a/")


@pytest.mark.parametrize(
    ("dialect", "old", "linker"),
    [
        ("PLAIN", "tags.a.md", DENDRON + "x #a"),
        ("NOTION", f"T {ID}.md", f"[t](https://notion.so/{ID})"),
    ],
)
def test_a_link_that_cannot_follow_is_reported(api, dialect, old, linker):
    load(api, dialect, {old: "", "L.md": linker})
    if dialect == "PLAIN":
        # Without a permalink of its old name, as when the file has moved on disk.
        api.write(old, "---\npermalink: p\n---\n")
    assert [link.path for link in api.MoveNote(ref=old, path="U.md").broken_links] == ["L.md"]
    assert text(api, "L.md") == linker


def test_obsidian_gets_only_names_of_files(api):
    ana = "---\ntitle: Writer\naliases: [Ana]\n---\n"
    load(api, "OBSIDIAN", {"p/Ana.md": ana, "L.md": "[[Ana]] [[Writer]]"})
    api.MoveNote(ref="Ana", title="Ana Vell")
    assert text(api, "L.md") == "[[Ana]] [[Ana]]"
    api.MoveNote(ref="Ana", path="p/Bo.md")
    assert text(api, "L.md") == "[[Bo]] [[Bo]]"
    assert api.MoveNote(ref="Bo", path="p/a|b.md").broken_links
    assert text(api, "L.md") == "[[Bo]] [[Bo]]"


def test_obsidian_finds_attachments_by_name(api):
    note = "![](c.png) ![](att/c.png) ![](@c.png)"
    load(api, "OBSIDIAN", {"a/N.md": note.replace("@", "./")})
    api.MoveNote(ref="N", path="b/")
    assert text(api, "b/N.md") == note.replace("@", "../a/")


def test_a_title_goes_where_logseq_keeps_it(api):
    page = f"alias:: Rib\n\n## H\n\t- ![](../assets/a.png)\n\t  id:: {UUID}\n"
    load(api, "LOGSEQ", {"p/T.md": page, "L.md": f"- [[T]] [[Rib]] (({UUID}))"})
    api.MoveNote(ref="T", title="New Name")
    assert not api.MoveNote(ref="T", path="p/q/U.md").broken_links
    assert text(api, "L.md") == f"- [[New Name]] [[Rib]] (({UUID}))"
    wanted = page.replace("Rib\n", "Rib\ntitle:: New Name\n").replace("../", "../../")
    assert text(api, "p/q/U.md") == wanted


def test_a_title_goes_where_notion_keeps_it(api):
    load(api, "NOTION", {f"T {ID}.md": "# T\n\nx\n", f"L {OTHER_ID}.md": "[[T]]"})
    api.MoveNote(ref="T", title="U")
    assert [*api.files().values()].count(b"# U\n\nx\n") == 1
    assert text(api, f"L {OTHER_ID}.md") == "[[U]]"


def move_at_random(api, dialect, chance, moves):
    """Move notes and folders, and check that each move keeps every edge and breaks no link."""
    bound = edges(api)
    assert bound
    for step in range(moves):
        files = api.files()
        paths = sorted(files)
        old, other = chance.choice(paths), chance.choice(paths)
        if "/" in old and chance.random() < 0.2:
            reply = api.MoveFolder(folder=posixpath.dirname(old), new_folder=f"m{step}/n")
        else:
            stems = [f"n{step}", f"it's (no {step}", f"a___b{step}", "index"]
            stem = chance.choice(
                [*stems, posixpath.basename(old)[:-3], posixpath.basename(other)[:-3]]
            )
            if dialect == "NOTION":
                own = re.search(r" [0-9a-f]{32}", posixpath.basename(old))
                stem = re.sub(r" [0-9a-f]{32}", "", stem) + (own[0] if own else "")
            new = posixpath.join(
                chance.choice([posixpath.dirname(other), f"f{step}"]), f"{stem}.md"
            )
            if new in files:
                continue
            reply = api.MoveNote(ref=old, path=new)
        assert not reply.broken_links, (step, old)
        assert edges(api) >= bound, (step, old)
        if dialect != "PLAIN":
            blocks = [
                sum(data.startswith(b"---") for data in each.values())
                for each in (files, api.files())
            ]
            assert blocks[0] == blocks[1]
    api.assert_sound()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dialect", ["PLAIN", "OBSIDIAN", "LOGSEQ", "NOTION"])
def test_random_moves_never_lose_an_edge(api, dialect, seed):
    chance = random.Random(seed)
    names = [f"p{n}" for n in range(8)]
    stems = {
        name: f"{name}%20{ID[:-1]}{name[1]}" if dialect == "NOTION" else name for name in names
    }
    paths = {name: f"d{name[1]}/{stems[name] if name > 'p1' else 'index'}.md" for name in names}
    notes = {}
    for name in names:
        a, b, c, d, e = chance.sample(names[2:], 5)
        links = f"[[{a}]] ![](../{paths[b]}) [[Head {c}]] [[d0]] [i](../d1/)"
        top = chance.choice(
            [
                "",
                f"+++\nk = '[[{d}]] [x](../{paths[e]})'\n+++\n",
                f"---\nk: '[x](../{paths[d]})'\n---\n",
            ]
        )
        if dialect == "LOGSEQ":
            top, links = (
                f"tags:: {d}\n\n",
                f"- {links} #{e} (({UUID[:-1]}{a[1]}))\n  id:: {UUID[:-1]}{name[1]}",
            )
        elif dialect == "NOTION":
            links = (
                f"A: {d} (../{paths[d]})\nB: x\n\n{links} [w](https://notion.so/{ID[:-1]}{e[1]})"
            )
        elif dialect == "PLAIN":
            links += f" [[{e}]] [[own]]\n\n[{e}]: ../{paths[e]}\n[own]: ../{paths[d]}"
        notes[paths[name].replace("%20", " ")] = f"{top}# Head {name}\n\n{links}\n"
    load(api, dialect, notes)
    move_at_random(api, dialect, chance, 25)


@pytest.mark.parametrize(
    ("vault", "dialect"),
    [("foam-docs", "PLAIN"), ("logseq-docs", "LOGSEQ"), ("kepano", "OBSIDIAN")],
)
def test_moves_in_a_real_vault_lose_no_edge(api, shared_data, vault, dialect):
    root = shared_data / "vaults" / vault
    paths = (path.relative_to(root).as_posix() for path in sorted(root.rglob("*.md")))
    load(api, dialect, {p: (root / p).read_bytes() for p in paths if "/." not in f"/{p}"})
    move_at_random(api, dialect, random.Random(1), 20)
