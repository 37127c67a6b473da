"""A pack's versions, and migrating notes to a new one."""

import pytest

from support.api import refused

STAFF = "page_types:\n- {name: staff, primitive: entity, fields: {'role?': string}}\n"
EMPLOYEE = """\
page_types:
- name: employee
  primitive: entity
  fields: {status: string, employed_by: Note}
  frontmatter: {grade: integer}
mapping_rules:
- {kind: retype, from_type: "*unknown*", to_type: note, subtype: "*original_type*"}
- {kind: retype, from_type: staff, to_type: employee, path_filter: "now/%"}
- {kind: rename_verb, from: works_for, to: employed_by}
- {kind: default, page_type: employee, field: status, value: active}
- {kind: page_to_alias, from_type: concept}
"""


def files(version, body, extends="base"):
    head = f"api_version: gbrain-schema-pack-v1\nname: team\nversion: {version}\n"
    return {"files": [{"name": "team.yaml", "content": f"{head}extends: {extends}\n{body}"}]}


@pytest.mark.parametrize(
    ("old", "new", "body", "warning"),
    [
        ("1.0.0", "1.0.0", STAFF, ""),
        ("1.0.0", "0.9.0", STAFF, "older than 1.0.0"),
        ("1.0.0", "1.0.0", STAFF + "description: x\n", "at least 1.0.1: its content differs"),
        ("1.0.0", "1.1.0", STAFF.replace("}}", ", 'desk?': string}}"), ""),
        ("1.0.0", "1.1.0", STAFF.replace("?", ""), "at least 2.0.0: `staff` now requires `role`"),
        ("1.0.0", "1.1.0", STAFF.replace("string", "integer"), "takes other values"),
        ("0.3.1", "0.3.2", EMPLOYEE, "at least 0.4.0: the type `staff` is gone"),
        ("1.0.0", "2.0.0", EMPLOYEE, ""),
    ],
)
def test_a_version_is_checked_against_what_changed(api, old, new, body, warning):
    api.UsePack(files=files(old, STAFF))
    for reply in (api.LintPack(files=files(new, body)), api.UsePack(files=files(new, body))):
        said = [problem.message for problem in reply.problems if problem.rule == "version"]
        assert len(said) == bool(warning)
        assert all(warning in message for message in said)


def test_an_edit_that_breaks_raises_the_major_version(api):
    api.UsePack(files=files("1.2.3", STAFF))
    assert api.EditPack(edits=[{"entry": "{name: staff}", "remove": True}]).pack.version == "2.0.0"


def test_a_parents_version_may_be_required(api):
    version = api.GetPack(name="base").pack.version
    api.UsePack(files=files("1.0.0", STAFF, f"base@^{version}"))
    with refused("INVALID_PACK", "team.yaml:4", f"version is {version}"):
        api.UsePack(files=files("1.0.0", STAFF, "base@99.x"))
    with refused("INVALID_PACK", "no range"):
        api.UsePack(files=files("1.0.0", STAFF, "base@newest"))


def test_a_migration_is_one_revision_and_guesses_nothing(either_api):
    api, pack = either_api, {"files": files("2.0.0", EMPLOYEE)}
    api.UsePack(files=files("1.0.0", STAFF))
    staff = "---\ntype: staff\n---\n- works_for [[Idea]]\n"
    api.load({"now/Ada.md": staff, "past/Bo.md": staff, "Idea.md": "---\ntype: concept\n---\n"})
    before = api.files()
    notices = api.MigrateNotes(pack=pack, validate_only=True).rewrite.notices
    assert ("page_to_alias" in notices[0], "employee.grade" in notices[1]) == (True, True)
    defaults = [{"type": "employee", "field": "grade", "value": "3"}]
    reply = api.MigrateNotes(pack=pack, defaults=defaults)
    assert api.files() == before | {
        "now/Ada.md": b"---\ntype: employee\ngrade: 3\n---\n"
        b"- employed_by [[Idea]]\n- [status] active\n",
        "past/Bo.md": b"---\ntype: note\nsubtype: staff\n---\n- employed_by [[Idea]]\n",
    }
    assert not reply.rewrite.findings
    assert api.MigrateNotes(pack=pack, defaults=defaults).revision == reply.revision
    api.UndoRevision(revision=reply.revision)
    assert api.files() == before


def test_the_rule_for_unknown_types_spares_lists_and_links(api):
    api.load({"A.md": '---\ntype: "[[Parks]]"\n---\n', "B.md": "---\ntype: [person, odd]\n---\n"})
    rewrite = api.MigrateNotes(pack={"files": files("2.0.0", EMPLOYEE)}).rewrite
    assert (rewrite.paths, "2 of the notes keep" in rewrite.notices[0]) == ([], True)
