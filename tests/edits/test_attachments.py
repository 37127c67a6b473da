"""Links to files that are not notes, through moves."""

import posixpath
import random
import re
from urllib.parse import quote, unquote

import pytest

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.store.tables import Folder
from support.api import Api

pytestmark = pytest.mark.embedded_only


def give_folder(api):
    api.caller._engine.store.write(
        lambda txn: txn.set_folder("main", Folder("id", "/notes", "host"))
    )


def attachment_moves(api):
    with api.caller._engine.store.read(Call()) as snapshot:
        return [(move.old, move.new) for move in snapshot.folder("main").moves]


def body(api, path):
    return api.files()[path].decode().rpartition("---\n")[2]


@pytest.mark.parametrize(
    "link",
    [
        "![a](@img/a.png) ![a](@a.png) [a](@a.blend) ![a](@noextension) [a](@files/)",
        '![a](<@img/a b.png> "t") [a](@img/a%20b%FF.pdf#page=2) [a](@a\\(1\\).png?raw)',
        "[![a](@a.png)](@b.pdf) ![`]`](@a.png)",
        "![a][r] [b]\n\n[r]: @img/a.png 't'\n[b]:\n  <@b c.pdf>\n[unused]: @c.png",
        "<img alt='src=\"x.png\"' src=\"@img/a&amp;b.png\"> <A HREF='@a.pdf#p'>a</A>",
        '<div>\n<video poster=@p.jpg><img\n  srcset="@a.png 1x, @b.png 2x"></video>\n</div>',
        "[^1]: ![a](@a.png)\n\n> - | ![a](@a.png) |",
        "![[a.png]] ![[img/a.png]] [[Later]] [l](Later.md) ![a](/a.png) ![a](https://h/a.png)",
        "`![a](a.png)` <!-- <img src=a.png> --> [a](#h) ![a]({{x}}.png)\n\n    ![a](a.png)",
    ],
)
def test_each_form_of_link_follows_its_note(api, link):
    api.write("pots/N.md", link.replace("@", ""))
    assert not api.MoveNote(ref="N", path="sold/").broken_links
    assert body(api, "sold/N.md") == link.replace("@", "../pots/")
    api.BatchWrite(operations=[{"move": {"ref": "N", "path": "/"}}])
    assert body(api, "N.md") == link.replace("@", "./pots/")


@pytest.mark.parametrize(
    ("link", "wanted"),
    [
        ("![[./a.png|9]] [[../b.pdf#p]]", "![[../../pots/a.png|9]] [[../../b.pdf#p]]"),
        ("![a](../../out.png) [a](.)", "![a](../../../out.png) [a](../../pots/)"),
        ("![a](../x/y/a.png)", "![a](./a.png)"),
        ("![a](../assets/a b.png)", "![a](../../assets/a b.png)"),
        ("![a](pots/img/a.png)", "![a](../../pots/img/a.png)"),
        ("![a](S.md) <a href=S.md>", "![a](../../pots/S.md) <a href=../../pots/S.md>"),
    ],
)
def test_other_paths(api, link, wanted):
    api.load({"pots/N.md": link, "pots/S.md": ""})
    api.MoveNote(ref="N", path="x/y/")
    assert body(api, "x/y/N.md") == wanted


TRIP = {
    "trip/N.md": "![a](img/a.png) ![a](./a.png) ![a](../b.png) ![[trip/a.png]] ![a](/trip/a.png)",
    "Index.md": "![a](trip/a.png) [[trip/a.pdf|p]] ![[a.png]] ![a](trips/a.png) [d](trip/)",
    "log/Day.md": "<img src='../trip/a.png'> ![a](trip/a.png) ![[../trip/a.png]] ![a](a.png)",
    "Other.md": "A trip/ in words.",
}


def test_a_folder_takes_its_attachments_along(api):
    api.load(TRIP)
    give_folder(api)
    api.MoveFolder(folder="trip", new_folder="z", validate_only=True)
    reply = api.MoveFolder(folder="trip", new_folder="old/Al's")
    assert attachment_moves(api) == [("trip/", "old/Al's/")]
    assert sorted(node.path for node in reply.rewritten) == ["Index.md", "log/Day.md"]
    assert [body(api, path).replace("old/Al's", "@") for path in api.files()] == [
        "![a](img/a.png) ![a](./a.png) ![a](../../b.png) ![[@/a.png]] ![a](/@/a.png)",
        "![a](@/a.png) [[@/a.pdf|p]] ![[a.png]] ![a](trips/a.png) [d](@/)",
        "<img src='../old/Al%27s/a.png'> ![a](../@/a.png) ![[../@/a.png]] ![a](a.png)",
        "A trip/ in words.",
    ]


def test_a_token_limited_to_lanes_leaves_the_attachments(api):
    api.load({"t/N.md": "---\nlane: a\n---\n![a](a.png)", "t/Hidden.md": "![a](a.png)"})
    give_folder(api)
    secret = api.CreateToken(token={"name": "t", "role": "ROLE_WRITE", "lanes": ["a"]}).secret
    Api(api.caller.on_behalf_of(secret)).MoveFolder(folder="t", new_folder="u")
    assert attachment_moves(api) == []
    assert (body(api, "u/N.md"), body(api, "t/Hidden.md")) == ("![a](../t/a.png)", "![a](a.png)")


def test_without_a_folder_the_attachments_stay(either_api):
    either_api.load(TRIP)
    assert not either_api.MoveFolder(folder="trip", new_folder="old/t").rewritten
    assert body(either_api, "old/t/N.md") == (
        "![a](../../trip/img/a.png) ![a](../../trip/a.png) ![a](../../b.png) "
        "![[trip/a.png]] ![a](/trip/a.png)"
    )


def test_a_link_to_a_file_that_cannot_follow_is_reported(api):
    locked = "---\nlocked: true\n---\n![a](t/a.png)"
    api.load({"t/N.md": "", "Locked.md": locked, "L.md": "\n![[t/b.png]] ![b](t/b.png)"})
    give_folder(api)
    reply = api.MoveFolder(folder="t", new_folder="#4")
    assert sorted((link.path, link.line, link.target) for link in reply.broken_links) == [
        ("L.md", 2, "t/b.png"),
        ("Locked.md", 4, "t/a.png"),
    ]
    assert body(api, "L.md") == "\n![[t/b.png]] ![b](%234/b.png)"


def test_a_linker_is_found_in_any_encoding_and_spelling(api):
    notes = {"Café/N.md": "", "W.md": b"![](Caf\xe9/a.png)", "D.md": "![](Cafe%CC%81/a.png)"}
    api.load(notes | {"U.md": "![](Caf&eacute;/a.png)".encode("utf-16")})
    give_folder(api)
    api.MoveFolder(folder="Café", new_folder="b")
    files = api.files()
    assert files["W.md"] == files["D.md"] == b"![](b/a.png)"
    assert files["U.md"] == "![](b/a.png)".encode("utf-16")


SPELLINGS = ["![a]({url})", "[a](<{path}> 't')", '<img src="{url}">', "[r{n}]: {url}"]
WRITTEN = re.compile(r"!\[a\]\((.*)\)|\(<(.*)> |src=\"(.*)\"|\]: (.*)|\[\[(.*)\]\]")


@pytest.mark.parametrize("has_folder", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_move_keeps_links_to_attachments(api, seed, has_folder):
    rng = random.Random(seed)
    folders = ["", "a/", "b/", "a/c/", "d é/", "b/it's (1)/"]
    files = [f"{rng.choice(folders)}{rng.choice(['', 'img/'])}f {n}.png" for n in range(10)]

    def link(note, file, n):
        path = posixpath.relpath(file, posixpath.dirname(note) or ".")
        dotted = path if path.startswith("../") else f"./{path}"
        path = rng.choice([path, dotted, f"/{file}"])
        spelt = rng.choice(SPELLINGS).format(path=path, url=quote(path), n=n)
        return rng.choice([spelt, spelt, f"![[{dotted}]]"])

    def reached(note, text):
        paths = (unquote(found[found.lastindex]) for found in WRITTEN.finditer(text))
        folder = posixpath.dirname(note)
        return [posixpath.normpath(posixpath.join(folder, path)).lstrip("/") for path in paths]

    notes = [f"{rng.choice(folders)}N{n}.md" for n in range(8)]
    api.load({p: "\n\n".join(link(p, file, n) for n, file in enumerate(files)) for p in notes})
    if has_folder:
        give_folder(api)
    for _ in range(20):
        old, new = rng.choice(folders[1:]), rng.choice(folders)
        try:
            if rng.random() < 0.5:
                reply = api.MoveNote(ref=f"N{rng.randrange(8)}", path=new or "/")
            else:
                reply = api.MoveFolder(folder=old, new_folder=new)
                if has_folder:
                    files = [new + f[len(old) :] if f.startswith(old) else f for f in files]
        except NotelithError as error:
            assert error.reason is Reason.NOTE_NOT_FOUND
            continue
        assert not reply.broken_links
        for path, data in api.files().items():
            assert reached(path, data.decode()) == files
    api.assert_sound()
