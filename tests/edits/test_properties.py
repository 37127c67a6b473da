import posixpath
import random
from urllib.parse import quote

import pytest

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.markdown.document import Document
from notelith.services.note.edits import apply_edit
from notelith.v1.edit_pb2 import Edit

PIECES = [
    *[
        "a",
        "word",
        "é",
        "花",
        "🌱",
        "7",
        " ",
        " ",
        "\n",
        "\r",
        "\t",
        "\0",
        "\x85",
        "\u2028",
        "\ufeff",
    ],
    *["[[A]]", "[[", "]]", "[x]", "[l](A.md)", "#t", " #t", "(", ")", " (c)", "{k=v}", " ^id"],
    *["---", "k: v", ": ", "- ", '"', "'", "\\", "`", "%%", "$$", "$", "<!--", "-->", "<b>", "|"],
    *["@2026 ", '="q"', "*a", "&a", "null", "no", "~", "{{x}}", "<<", ",", "?"],
]
HEADS = [
    "",
    "---\nzip: 01234 # home\nl:\n  - é\nup: '[[U]]'\n---\n",
    '---\n{"zip": 1,\n "é": [2]}\n---\n',
    "---\nby: @ines\nzip: {{date}}\n---\n\n",
]
BODIES = [
    "",
    "é",
    "# H\n\n- [k] é #t\n- r [[B]]\n\nwords %% open\n",
    "H\n=\n> - q [[B]]\n\n1. [n] é\n",
]
FORMS = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: ("\ufeff" + text).encode("utf-16-be"),
    lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    lambda text: text.replace("é", "\0é\0").encode(),
]
RULES = _native.Rules("main")


def hostile(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 5)))


def cases(seed, count=600):
    rng = random.Random(seed)
    for _ in range(count):
        data = rng.choice(FORMS)(rng.choice(HEADS) + rng.choice(BODIES))
        yield rng, Document(RULES, "N.md", data, 0)


def only_gained(before, after):
    shared = len(posixpath.commonprefix([before.data, after.data]))
    return after.data.endswith(before.data[shared:])


def targets(document):
    return sorted(relation.target for relation in document.parsed.relations)


def test_any_key_and_text_read_back():
    for rng, before in cases(1):
        key, text = "k" + hostile(rng), hostile(rng)
        after = apply_edit(before, Edit(set_field={"key": key, "text": text}))
        *others, last = after.parsed.frontmatter
        assert (last.key, last.value.text) == (key, text)
        assert len(others) == len(before.parsed.frontmatter)
        assert targets(after) == targets(before)
        assert only_gained(before, after)
        if before.body_start:
            assert apply_edit(after, Edit(remove_field=key)).data == before.data


def test_any_content_reads_back():
    for rng, before in cases(2):
        content = hostile(rng)
        after = apply_edit(before, Edit(add_observation={"category": "new", "content": content}))
        (added,) = (o for o in after.parsed.observations if o.category == "new")
        assert (added.content, added.tags, added.context) == (content, [], "")
        assert len(after.parsed.observations) == len(before.parsed.observations) + 1
        assert targets(after) == targets(before)
        assert only_gained(before, after)
        undone = apply_edit(after, Edit(remove_observation={"category": "new"}))
        assert undone.units.split() == before.units.split()


@pytest.mark.parametrize("part", ["category", "context", "tags", "type", "target"])
def test_any_other_part_reads_back_or_is_refused(part):
    accepted = 0
    for rng, before in cases(part, 250):
        text = hostile(rng).replace("#", "") or "a"
        value = [text] if part == "tags" else text
        if is_relation := part in ("type", "target"):
            edit = Edit(add_relation={"type": "new", "target": "New", part: value})
        else:
            edit = Edit(add_observation={"category": "new", "content": "new", part: value})
        try:
            after = apply_edit(before, edit)
        except NotelithError as error:
            assert error.reason is Reason.EDIT_MISMATCH
            continue
        accepted += 1
        statements = after.parsed.relations if is_relation else after.parsed.observations
        assert any(getattr(statement, part) == value for statement in statements)
        assert len(after.parsed.relations) == len(before.parsed.relations) + is_relation
        assert len(after.parsed.observations) == len(before.parsed.observations) + (not is_relation)
        assert only_gained(before, after)
    assert accepted > 5


def test_markdown_edits_mean_the_same_in_every_encoding():
    text = HEADS[1] + BODIES[2]
    edits = [
        Edit(append="é\nb"),
        Edit(prepend="é\r\nb"),
        Edit(set_field={"key": "zip", "text": "é"}),
    ]
    edits += [Edit(find_replace={"find": "#t\n- r", "replace": "é\n- s"})]
    edits += [Edit(replace_section={"heading": "H", "content": "é\nb"})]
    for edit in edits:
        wanted = apply_edit(Document(RULES, "N.md", text.encode(), 0), edit).data.decode()
        for form in [*FORMS[1:-1], lambda text: text.encode("cp1252")]:
            assert apply_edit(Document(RULES, "N.md", form(text), 0), edit).data == form(wanted)


def test_any_title_stays_the_title(api):
    rng = random.Random(3)
    for at in range(100):
        title = f"t{hostile(rng)}{at}"
        note = api.WriteNote(fields={"title": title, "body": "b"}).note
        parsed = api.GetNote(ref=note.id).parsed
        assert (note.title, len(parsed.frontmatter), len(parsed.relations)) == (title, 3, 0)


def bindings(api, ids):
    return [[r.target_note.id for r in api.GetNote(ref=id).parsed.relations] for id in ids]


@pytest.mark.parametrize("seed", range(8))
def test_no_move_changes_what_a_link_binds_to(api, seed):
    rng = random.Random(seed)
    folders, names = ["", "a/", "b/", "a/b/", "c d/"], ["N", "n", "Index", "C#", "It's (1)", "é"]

    def some_path():
        return f"{rng.choice(folders)}{rng.choice(names)}.md"

    def link(linker):
        path = rng.choice(paths)
        name = rng.choice([path, path[:-3], posixpath.basename(path[:-3])])
        way = posixpath.relpath(path, posixpath.dirname(linker) or ".")
        spellings = [f"[[{name}]]", f"[[{name.lower()}|l]]", f"[[./{way}]]", f"[[memory://{name}]]"]
        return rng.choice([*spellings, f"[l]({quote(way)})", f"[l]({quote(name)})"])

    paths = sorted({some_path() for _ in range(12)})
    api.load({path: "\n\n".join(link(path) for _ in range(6)) for path in paths})
    ids = [note.id for note in api.QueryNotes().notes]
    for _ in range(25):
        before = bindings(api, ids)
        try:
            if rng.random() < 0.3:
                reply = api.MoveFolder(
                    folder=rng.choice(folders[1:]), new_folder=rng.choice(folders)
                )
            else:
                title = rng.choice(["", "", *names])
                reply = api.MoveNote(ref=rng.choice(ids), path=some_path(), title=title)
        except NotelithError as error:
            assert error.reason in (Reason.NOTE_EXISTS, Reason.NOTE_NOT_FOUND)
            continue
        assert list(reply.broken_links) == []
        for was, now in zip(before, bindings(api, ids), strict=True):
            assert [b or n for b, n in zip(was, now, strict=True)] == now
    api.assert_sound()
