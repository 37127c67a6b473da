import pytest

from support.api import refused


def write(api, path="", **fields):
    return api.WriteNote(path=path, fields=fields).note


def test_a_new_note(either_api):
    metadata = [{"key": "zip", "text": "01234"}, {"key": "n", "json": "3"}]
    note = write(
        either_api,
        title="Ada",
        folder="x/",
        type="WorkItem",
        tags=["a"],
        metadata=metadata,
        body="b",
    )
    assert note.path == "x/Ada.md"
    assert note.content == (
        '---\ntitle: Ada\ntype: work_item\npermalink: x/ada\nzip: "01234"\n"n": 3\n'
        "tags: [a]\n---\n\nb"
    )


def test_the_folder_implies_the_type(api):
    assert write(api, title="Ada", folder="people").type == "person"


@pytest.mark.parametrize(
    ("title", "folder", "path"),
    [
        ("A/B: c?", "", "A-B- c.md"),
        ("..a\nb.", "/d&e\\f", "de/f/a-b.md"),
        ("हिन्दी", "हिन्दी", "हिन्दी/हिन्दी.md"),
        ("é" * 200, "", "é" * 120 + ".md"),
    ],
)
def test_the_title_names_the_file_and_stays_the_title(api, title, folder, path):
    note = write(api, title=title, folder=folder)
    assert (note.path, note.title) == (path, title)


def test_a_folder_that_exists_keeps_its_name(api):
    api.write("R&D/Old.md")
    assert write(api, title="New", folder="R&D").path == "R&D/New.md"


@pytest.mark.parametrize(
    ("reason", "fields"),
    [
        ("INVALID_ARGUMENT", {}),
        ("INVALID_ARGUMENT", {"title": "???"}),
        ("INVALID_PATH", {"title": "A", "folder": "../up"}),
        ("EDIT_MISMATCH", {"title": "A", "tags": ["a,b"]}),
    ],
)
def test_refusals(api, reason, fields):
    with refused(reason):
        write(api, **fields)
    assert api.files() == {}


def test_the_frontmatter_of_the_body_is_merged(api):
    body = "---\ntitle: Lost\ntype: plot\npermalink: own\nv: 1.10 # c\nk: old\n---\n\n\nb\n"
    note = write(api, title="A", type="note", metadata=[{"key": "k", "text": "new"}], body=body)
    assert note.content == (
        "---\ntitle: A\ntype: plot\npermalink: own\nv: 1.10 # c\nk: new\n---\n\nb\n"
    )


def test_an_overwrite_keeps_what_it_does_not_mention(api):
    head = "---\r\ntype: plot # c\r\ntags:\r\n  - é\r\nzip: 01234\r\n"
    api.write("A.md", f"\ufeff{head}---\r\n\r\nold".encode("utf-16-le"))
    with refused("NOTE_EXISTS"):
        write(api, title="A")
    write(api, title="A", tags=["é"], body="---\nok: yes\n---\nnew\n", overwrite=True)
    wanted = f"\ufeff{head}ok: yes\r\ntitle: A\r\n---\r\n\r\nnew\r\n"
    assert api.files()["A.md"] == wanted.encode("utf-16-le")


@pytest.mark.parametrize(
    "old", [b"caf\xe9\r\n", b"---\r\nk: v\r\n---\r\ncaf\xe9", b"\xef\xbb\xbfa\r\n"]
)
def test_an_overwrite_keeps_the_encoding_and_line_ends(api, old):
    api.write("A.md", old)
    write(api, title="A", body="é\n", overwrite=True)
    new = api.files()["A.md"]
    assert b"\n" not in new.replace(b"\r\n", b"")
    if old.startswith(b"\xef"):
        assert new.startswith(b"\xef\xbb\xbf---")
    else:
        assert new.endswith(b"\xe9\r\n")


def test_a_near_title_touches_nothing(api):
    for title in ("My Note", "a:b", "C", "C#", "C++"):
        write(api, title=title)
    before = api.files()
    for title in ("my-note", "a?b"):
        with refused("NOTE_EXISTS", "give a path"):
            write(api, title=title, overwrite=True)
    assert api.files() == before
    assert write(api, "other.md", title="my-note").title == "my-note"
