"""Renaming throughout a source, and editing the notes that a statement returns."""

import pytest

from support.api import refused


def rename(api, kind, old, new, **fields):
    kind = f"NAME_KIND_{kind.upper()}"
    return api.RenameInNotes(kind=kind, old_name=old, new_name=new, **fields)


def texts(api):
    return {path: data.decode() for path, data in api.files().items()}


@pytest.mark.parametrize(
    ("kind", "old", "new", "before", "after"),
    [
        (
            "tag",
            "#to-read",
            "queue",
            "---\nTags: To-Read, x\n---\n#to-read #to-read/a #to-readme `#to-read` to-read\n",
            "---\nTags: queue, x\n---\n#queue #queue/a #to-readme `#to-read` to-read\n",
        ),
        ("tag", "a", "b", "---\ntags:\n  - a\n  - b\n---\n", "---\ntags:\n  - b\n---\n"),
        ("tag", "tags", "b", "---\ntags: [tags]\n---\n", "---\ntags: [b]\n---\n"),
        ("tag", "a", "b", '+++\r\ntags = ["a"]\r\n+++\r\n', '+++\r\ntags = ["b"]\r\n+++\r\n'),
        (
            "field",
            "due_date",
            "due",
            "---\nDue Date: 1\nx: due_date\n---\n"
            "- [due-date] a\n\ndue_date:: 2\n\nA [due_date:: 3]\n",
            "---\ndue: 1\nx: due_date\n---\n- [due] a\n\ndue:: 2\n\nA [due:: 3]\n",
        ),
        (
            "verb",
            "works_at",
            "employed_by",
            "- works_at [[A]] (works_at)\n- [works_at] x\n\nworks_at:: [[B]]\n",
            "- employed_by [[A]] (works_at)\n- [works_at] x\n\nemployed_by:: [[B]]\n",
        ),
        (
            "type",
            "staff",
            "crew",
            "---\ntype: [Staff, x]\n---\nstaff\n",
            "---\ntype: [crew, x]\n---\nstaff\n",
        ),
    ],
)
def test_a_name_changes_in_every_form_and_nothing_else_does(api, kind, old, new, before, after):
    api.load({"N.md": before, "Other.md": f"The word {old.lstrip('#')}.\n"})
    files = texts(api)
    reply = rename(api, kind, old, new)
    assert (reply.rewrite.paths, texts(api)) == (["N.md"], files | {"N.md": after})
    api.assert_sound()
    api.UndoRevision(revision=reply.revision)
    assert texts(api) == files


def test_a_note_keeps_its_encoding(api):
    api.load({"A.md": "\ufeff#café\r\n".encode("utf-16-le"), "B.md": "#café é\n".encode("cp1252")})
    rename(api, "tag", "café", "thé")
    assert api.files() == {
        "A.md": "\ufeff#thé\r\n".encode("utf-16-le"),
        "B.md": "#thé é\n".encode("cp1252"),
    }


def test_a_type_from_a_folder_is_written_out(api):
    api.load({"people/Ada.md": "Hello.\n"})
    reply = rename(api, "type", "person", "human")
    assert texts(api) == {"people/Ada.md": "---\ntype: human\n---\nHello.\n"}
    assert "also has the type" in reply.rewrite.notices[0]


def test_all_notes_change_or_none(either_api):
    api = either_api
    notes = {"A.md": "---\na: 1\n---\n", "Both.md": "---\na: 1\nb: 2\n---\n"}
    notes["Locked.md"] = "---\na: 1\nlocked: true\n---\n"
    api.load(notes)
    with refused("NOTE_LOCKED", "2 notes", "already has the key `b`"):
        rename(api, "field", "a", "b")
    trial = rename(api, "field", "a", "b", skip_failures=True, validate_only=True).rewrite
    assert trial.diff == "--- A.md\n+++ A.md\n@@ -1,3 +1,3 @@\n ---\n-a: 1\n+b: 1\n ---\n"
    assert texts(api) == notes
    done = rename(api, "field", "a", "b", skip_failures=True, ignore_lock=True).rewrite
    assert (done.paths, [file.path for file in done.skipped]) == (
        ["A.md", "Locked.md"],
        ["Both.md"],
    )


def test_a_rename_that_finds_nothing_says_so(api):
    revision = api.write("A.md", "#a").revision
    reply = rename(api, "tag", "z", "b")
    assert (reply.revision, "no note has the tag" in reply.rewrite.notices[0]) == (revision, True)
    with refused("EDIT_MISMATCH", "would not be read"):
        rename(api, "tag", "a", "two words")
    with refused("INVALID_ARGUMENT", "new_name"):
        rename(api, "tag", "a", "b\nc")


def test_a_token_changes_only_its_lanes(api):
    api.load({"Mine.md": "#a", "Ours.md": "---\nlane: shared\n---\n#a"})
    token = api.CreateToken(token={"name": "t", "role": "ROLE_WRITE", "lanes": ["shared"]})
    limited = type(api)(api.caller.on_behalf_of(token.secret))
    assert rename(limited, "tag", "a", "b").rewrite.paths == ["Ours.md"]
    reply = limited.EditNotes(statement="MATCH (n) RETURN n", edits=[{"append": "x"}])
    assert (reply.matched_count, texts(api)["Mine.md"]) == (1, "#a")


def test_each_returned_note_is_edited_once(either_api):
    api = either_api
    api.load({"A.md": "[[B]] [[C]]\n", "B.md": "", "C.md": "", "D.md": ""})
    asked = {
        "statement": "MATCH p = ({title: $t})-->() RETURN p, {all: nodes(p)}",
        "parameters": {"t": {"text": "A"}},
        "edits": [{"append": "x\n"}],
        "request_id": "once",
    }
    reply = api.EditNotes(**asked)
    assert api.EditNotes(**asked) == reply
    assert texts(api) == {"A.md": "[[B]] [[C]]\nx\n", "B.md": "x\n", "C.md": "x\n", "D.md": ""}
    with refused("INVALID_ARGUMENT", "RETURN n"):
        api.EditNotes(statement="MATCH (n) RETURN n.title", edits=[{"append": "x"}])
    with refused("EDIT_MISMATCH", "D.md"):
        edits = [{"find_replace": {"find": "x", "replace": "y"}}]
        api.EditNotes(statement="MATCH (n) RETURN n", edits=edits)
    assert api.GetStatus().revision == reply.revision


def test_a_note_that_changes_after_the_statement_is_matched_again(api, monkeypatch):
    from notelith.services.note import matches

    api.load({"A.md": "- [status] open\n", "B.md": "- [status] open\n"})
    ask, writes = matches.Ask, ["- [status] done\n"]

    def with_a_write_between(handler, request):
        if handler is matches.edit_matches and writes:
            api.write("B.md", writes.pop())
        return ask(handler, request)

    monkeypatch.setattr(matches, "Ask", with_a_write_between)
    reply = api.EditNotes(statement="MATCH (n {status: 'open'}) RETURN n", edits=[{"append": "x"}])
    assert (writes, reply.rewrite.paths) == ([], ["A.md"])


def test_a_strict_schema_follows_a_rename_or_refuses_it(api):
    schema = "---\ntype: schema\nentity: pot\nschema:\n  clay: string\n---\n"
    api.load({"Pot.md": schema, "A.md": "---\ntype: pot\n---\n- [clay] red\n"})
    api.UpdateSchemaMode(mode="SCHEMA_MODE_STRICT")
    assert rename(api, "field", "clay", "body").rewrite.paths == ["Pot.md", "A.md"]
    api.write("B.md", "A note.")
    api.write("C.md", "---\ntype: person\n---\n")
    with refused("SCHEMA_VIOLATION", "C.md"):
        rename(api, "type", "person", "pot")


def test_a_tag_that_is_also_a_link_is_said_to_be(api):
    api.CreateSource(source={"name": "g", "dialect": "DIALECT_LOGSEQ"})
    api.load({"pages/docs.md": "- x\n", "pages/A.md": "- #docs\n"}, source="g")
    (notice,) = rename(api, "tag", "docs", "manual", source="g").rewrite.notices
    assert "pages/docs.md, which 1 of the notes" in notice
