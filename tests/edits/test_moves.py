import pytest

from notelith.v1.note_service_pb2 import File
from support.api import refused

DENDRON = "---\nid: x\ndesc: ''\n---\n"
PERSON = "---\ntype: person\n{}\n---\n"


def edges(api):
    reply = api.Traverse(ref="memory://main/*", max_nodes=100_000)
    return sorted((edge.from_id, edge.type, edge.to_id) for edge in reply.edges)


def moved(api, notes, rpc="MoveNote", **request):
    """The files after a move that must keep every edge."""
    api.load(notes)
    before = edges(api)
    reply = getattr(api, rpc)(**request)
    assert before
    assert (edges(api), list(reply.broken_links)) == (before, [])
    api.assert_sound()
    return {path: data.decode() for path, data in api.files().items()}


@pytest.mark.parametrize(
    ("link", "wanted"),
    [
        ("[[Old One]]", "[[New Two]]"),
        ("[[old one]]", "[[New Two]]"),
        ("![[Old One#H|Old One]]", "![[New Two#H|Old One]]"),
        ("| [[Old One\\|x]] |", "| [[New Two\\|x]] |"),
        ("[[a/b/Old One]] [[b/Old One.md]]", "[[c/New Two]] [[c/New Two.md]]"),
        ("[[./b/Old One]] [[/a/b/Old One]]", "[[../c/New Two]] [[/c/New Two]]"),
        ("[[main::Old One]] [[main/a/b/Old One]]", "[[main::New Two]] [[main/c/New Two]]"),
        ("[[memory://main/a/b/Old One]]", "[[memory://main/c/New Two]]"),
        ("[x](memory://Old%20One)", "[x](memory://New%20Two)"),
        ('[x](b/Old%20One.md#h "t")', '[x](../c/New%20Two.md#h "t")'),
        ("[x](<./b/Old One>)", "[x](<../c/New Two>)"),
        ("[x](a/b/Old%20One.md) [y](Old%20One.md)", "[x](c/New%20Two.md) [y](New%20Two.md)"),
        ("[x][r] [r]\n\n[r]: b/Old%20One.md", "[x][r] [r]\n\n[r]: ../c/New%20Two.md"),
        ("- r [[L]], [[L]] {subject=[[Old One]]}", "- r [[L]], [[L]] {subject=[[New Two]]}"),
        ("- [k] v {subject=[[Old One]]}", "- [k] v {subject=[[New Two]]}"),
        (DENDRON + "[[Old One|Old One]]", DENDRON + "[[Old One|New Two]]"),
        ("---\nup: [[Old One]] # c\n---\n", "---\nup: [[New Two]] # c\n---\n"),
        (PERSON.format("company: [Old One]"), PERSON.format("company: [New Two]")),
        (PERSON.format('company: "\\u004fld One"'), PERSON.format('company: "New Two"')),
        ("[[Old One]] `[[Old One]]` Old One", "[[New Two]] `[[Old One]]` Old One"),
        ("[[Nick]] [[a/b/old-one]] [[memory://a/b/old-one]]", None),
    ],
)
def test_links_are_rewritten_as_they_were_written(api, link, wanted):
    notes = {"a/b/Old One.md": "---\naliases: [Nick]\n---\n", "a/L.md": link}
    files = moved(api, notes, ref="Old One", path="c/New Two.md")
    assert files["a/L.md"] == (wanted or link)
    assert files["c/New Two.md"] == "---\naliases: [Nick]\npermalink: a/b/old-one\n---\n"


@pytest.mark.parametrize(
    ("name", "link", "wanted"),
    [
        ("It's", "---\nup: '[[Old]]'\n---\n", "---\nup: '[[It''s]]'\n---\n"),
        ('A "b"', '---\nup: ["x", "[[Old]]"]\n---\n', '---\nup: ["x", "[[A \\"b\\"]]"]\n---\n'),
        ("A, B", PERSON.format("company: [Old]"), PERSON.format('company: ["A, B"]')),
        ("C# (1) 5%", "[[Old]] [x](Old.md)", "[[C# (1) 5%]] [x](C%23%20%281%29%205%25.md)"),
        ("C# 1", "[[Old#H]]", "[[old#H]]"),
        ("a|b", "[[Old]]", "[[old]]"),
        ("a`b", "[[Old]] `x` [[Z]]", None),
    ],
)
def test_an_awkward_name_is_escaped_or_gives_way_to_the_permalink(api, name, link, wanted):
    files = moved(api, {"Old.md": "", "Z.md": "", "L.md": link}, ref="Old", path=f"{name}.md")
    assert wanted in (None, files["L.md"])


def test_a_move_is_one_revision_and_keeps_the_id(either_api):
    api = either_api
    api.load({"Old.md": "x", "L.md": "[[Old]]"})
    old, before = api.GetNote(ref="Old").note, api.files()
    trial = api.MoveNote(ref="Old", path="d/New.md", validate_only=True)
    assert api.files() == before
    reply = api.MoveNote(ref="Old", path="d/New.md", etag=old.etag)
    assert (reply.note.id, reply.note.permalink) == (old.id, old.permalink)
    assert reply.revision == old.revision + 1
    assert [n.path for n in reply.rewritten] == [n.path for n in trial.rewritten] == ["L.md"]
    api.UndoRevision(revision=reply.revision)
    assert api.files() == before


def test_a_name_that_still_holds_is_left(api):
    api.load({"Old.md": "", "L.md": "[[Old]]"})
    reply = api.MoveNote(ref="Old", path="d/")
    assert (reply.note.path, list(reply.rewritten)) == ("d/Old.md", [])
    assert api.MoveNote(ref="Old", path="d/Old.md").revision == reply.revision


def test_a_retitle(api):
    notes = {"n.md": "---\ntitle: Was # c\n---\n[[Was#H]]", "L.md": "[[Was]] [[n]] [x](n.md)"}
    assert moved(api, notes, ref="n", title="Now: 2") == {
        "n.md": '---\ntitle: "Now: 2" # c\n---\n[[Now: 2#H]]',
        "L.md": "[[Now: 2]] [[n]] [x](n.md)",
    }


def test_a_name_that_another_note_has_is_lengthened(api):
    notes = {"Old.md": "", "x/Index.md": "", "L.md": "[[Old]] [[Index]]"}
    assert moved(api, notes, ref="Old", path="y/Index.md")["L.md"] == "[[y/Index]] [[x/Index]]"


def test_the_moved_note_captures_no_link(api):
    notes = {"Old.md": "", "X.md": "---\naliases: [Plan]\n---\n", "L.md": "[[Plan]] [[Unwritten]]"}
    assert moved(api, notes, ref="Old", path="Plan.md")["L.md"] == "[[X]] [[Unwritten]]"


def test_a_relation_whose_other_end_is_unwritten_is_rewritten_too(api):
    api.load({"Old.md": "", "Log.md": "- knows [[Old]] {subject=[[Nobody]]}\n"})
    api.MoveNote(ref="Old", path="New.md")
    assert api.files()["Log.md"] == b"- knows [[New]] {subject=[[Nobody]]}\n"


@pytest.mark.parametrize("value", ["&a [1, 2]", "!!seq [1]", "&a !!map {b: 1}"])
def test_a_permalink_is_written_after_the_whole_of_an_anchored_value(api, value):
    api.write("Old.md", f"---\nk: {value}\n---\n")
    note = api.MoveNote(ref="Old", path="New.md").note
    assert note.content == f"---\nk: {value}\npermalink: old\n---\n"
    edited = api.EditNote(ref="New", edits=[{"set_field": {"key": "k", "text": "v"}}]).note
    assert edited.content == "---\nk: v\npermalink: old\n---\n"


def test_the_moved_notes_own_links(api):
    text = "[s](S.md) [[Index]] [[./S]] ![i](../i.png) [f](./f.pdf) ![j](j.png) [[./Later]]"
    notes = {"a/N.md": text, "a/S.md": "", "a/Index.md": "", "b/Index.md": ""}
    assert moved(api, notes, ref="N", path="b/c/", keep_links=True)["b/c/N.md"].endswith(
        "[s](../../a/S.md) [[a/Index]] [[../../a/S]] ![i](../../i.png) [f](../../a/f.pdf) "
        "![j](../../a/j.png) [[../../a/Later]]"
    )


def test_links_that_may_not_be_rewritten_are_reported(api):
    locked = "---\nlocked: true\n---\n[[d/Old Name]]"
    api.load({"d/Old Name.md": "---\npermalink: p\n---\n", "Locked.md": locked})
    api.load({"Far.md": "\n[[main::Old Name]] [[main::p]]"}, source="work")
    reply = api.MoveNote(ref="Old Name", path="New.md")
    assert [(b.source, b.path, b.line, b.target) for b in reply.broken_links] == [
        ("main", "Locked.md", 4, "d/Old Name"),
        ("work", "Far.md", 2, "main::Old Name"),
    ]
    assert api.files()["Locked.md"] == locked.encode()


def test_keep_links_reports_what_is_lost_and_captured(api):
    api.load({"d/Old.md": "", "x/New.md": "", "L.md": "[[Old]] [[New]]"})
    reply = api.MoveNote(ref="Old", path="New.md", keep_links=True)
    assert [(b.target, [c.path for c in b.candidates]) for b in reply.broken_links] == [
        ("Old", []),
        ("New", ["New.md"]),
    ]
    assert not reply.rewritten


def test_path_only_changes_no_byte_and_no_date(api):
    data = b"- [k] @yesterday v\n[s](./S.md)"
    old = File(path="Old.md", data=data, write_time={"seconds": 10**9})
    api.load([old, File(path="S.md", data=b"[[Old]]")])
    period = api.GetNote(ref="Old").parsed.observations[0].period
    reply = api.MoveNote(ref="Old", path="d/New.md", path_only=True)
    assert api.files() == {"d/New.md": data, "S.md": b"[[Old]]"}
    assert (reply.note.permalink, len(reply.broken_links)) == ("d/new", 1)
    assert api.GetNote(ref="New").parsed.observations[0].period == period


def test_a_linker_keeps_its_encoding(api):
    api.load(
        {"Old.md": "", "W.md": b"\xe9 [[Old]] [x](Old.md)", "U.md": "[[Old]]".encode("utf-16")}
    )
    assert not api.MoveNote(ref="Old", path="花.md").broken_links
    assert api.files()["W.md"] == b"\xe9 [[old]] [x](%E8%8A%B1.md)"
    assert api.files()["U.md"] == "[[花]]".encode("utf-16")


def test_a_placeholder_is_not_overwritten_by_the_permalink(api):
    api.write("Old.md", "---\npermalink: {{x}}\n---\n")
    note = api.MoveNote(ref="Old", path="New.md").note
    assert (note.permalink, note.content) == ("old", "---\npermalink: {{x}}\nslug: old\n---\n")


@pytest.mark.parametrize(
    ("reason", "request_"),
    [
        ("NOTE_EXISTS", {"ref": "A", "path": "B.md"}),
        ("INVALID_PATH", {"ref": "A", "path": "../A.md"}),
        ("INVALID_PATH", {"ref": "A", "path": "C"}),
        ("INVALID_ARGUMENT", {"ref": "A"}),
        ("INVALID_ARGUMENT", {"ref": "A", "title": "T", "path_only": True}),
        ("STALE_ETAG", {"ref": "A", "path": "C.md", "etag": "old"}),
        ("NOTE_NOT_FOUND", {"ref": "AA", "path": "C.md"}),
        ("NOTE_LOCKED", {"ref": "B", "title": "T"}),
    ],
)
def test_refusals(api, reason, request_):
    api.load({"A.md": "", "B.md": "---\nlocked: true\n---\n"})
    with refused(reason):
        api.MoveNote(**request_)
    assert api.MoveNote(ref="B", path="d/").revision == 2


def test_a_folder_moves_whole(either_api):
    notes = {
        "a/X.md": "[y](s/Y.md) [l](../L.md) ![i](./i.png)",
        "a/s/Y.md": "[[a/X]]",
        "ab/Z.md": "",
        "L.md": "[[X]] [[a/s/Y]]",
    }
    files = moved(either_api, notes, "MoveFolder", folder="a/", new_folder="p/q")
    assert {path: text.rpartition("---\n")[2] for path, text in files.items()} == {
        "p/q/X.md": "[y](s/Y.md) [l](../../L.md) ![i](../../a/i.png)",
        "p/q/s/Y.md": "[[p/q/X]]",
        "ab/Z.md": "",
        "L.md": "[[X]] [[p/q/s/Y]]",
    }


def test_a_folder_may_move_onto_paths_that_it_leaves(api):
    notes = {"a/N.md": "1", "a/a/N.md": "2", "L.md": "[[a/N]] [[a/a/N]]"}
    files = moved(api, notes, "MoveFolder", folder="a", new_folder="a/a")
    assert files["L.md"] == "[[a/a/N]] [[a/a/a/N]]"


def test_folder_refusals(api):
    api.load({"a/N.md": "", "N.md": ""})
    for reason, folder in [("NOTE_EXISTS", "a"), ("NOTE_NOT_FOUND", "A"), ("INVALID_ARGUMENT", "")]:
        with refused(reason):
            api.MoveFolder(folder=folder)


def test_a_batch_sees_its_own_writes(either_api):
    reply = either_api.BatchWrite(
        operations=[
            {"write": {"fields": {"title": "A"}}},
            {"write": {"path": "L.md", "content": ""}},
            {"edit": {"ref": "L", "edits": [{"add_relation": {"type": "r", "target": "A"}}]}},
            {"move": {"ref": "A", "path": "B.md", "title": "B"}},
        ]
    )
    assert (reply.revision, either_api.files()["L.md"]) == (1, b"- r [[B]]\n")
    either_api.assert_sound()


def test_a_strict_schema_refuses_edits_but_not_for_a_linker_or_a_moved_file(api):
    schema = "---\ntype: schema\nentity: plot\nschema: {soil: string}\n"
    schema += "settings: {validation: strict}\n---\n"
    plot = "---\ntype: plot\n---\n"
    api.load({"S.md": schema, "Good.md": plot + "- [soil] clay\n", "Bad.md": plot + "[[Good]]"})
    with refused("SCHEMA_VIOLATION"):
        api.EditNote(ref="Good", edits=[{"remove_observation": {"category": "soil"}}])
    with refused("SCHEMA_VIOLATION"):
        api.MoveNote(ref="Bad", path="d/")
    assert api.MoveNote(ref="Good", path="Fine.md").rewritten
    assert api.MoveNote(ref="Bad", path="d/", path_only=True).findings
    moves = [{"ref": "Fine", "path": "Best.md"}, {"ref": "Bad", "path": "e/", "path_only": True}]
    assert api.BatchWrite(operations=[{"move": move} for move in moves]).findings


@pytest.mark.parametrize("other", ["archive/orders/7.md", "Orders/7.md"])
@pytest.mark.parametrize("ref", ["orders/7.md", "orders/7"])
def test_a_write_to_a_path_that_has_gone_reaches_no_other_note(either_api, other, ref):
    api = either_api
    api.load({"orders/7.md": "live", other: "old"})
    api.DeleteNote(ref=ref)
    with refused("NOTE_NOT_FOUND", other):
        api.DeleteNote(ref=ref)
    with refused("NOTE_NOT_FOUND", other):
        api.MoveNote(ref=ref, path="b.md")
    assert api.files() == {other: b"old"}
    api.write("orders/7.md", "new")
    api.DeleteNote(ref=ref)
    api.DeleteNote(ref=other)
    assert api.files() == {}
