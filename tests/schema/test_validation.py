import json
import random

import pytest

from notelith.core.calls import Call
from notelith.engine.view import Views
from notelith.services.schema.validation import catalog_of
from notelith.v1 import schema_service_pb2 as pb
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT
from schema.packs import brief, files_of, schema_note
from support.api import refused

STRICT = "settings: {validation: strict}"
FIELDS = "status(enum): [open, done]\nowner?: Person"


def task(body, front=""):
    return f"---\ntype: task\n{front}---\n{body}\n"


def validate(api, **fields):
    return [finding for reply in api.ValidateNotes(**fields) for finding in reply.findings]


def test_a_write_is_warned_or_refused_by_the_schema_as_it_is_now(either_api):
    api = either_api
    api.write("s.md", schema_note(FIELDS))
    assert brief(api.write("a.md", task("- [status] soon")).findings) == ["status invalid_enum 4"]
    api.write("s.md", schema_note(FIELDS, more=STRICT))
    with refused("SCHEMA_VIOLATION", "b.md:4", "soon") as caught:
        api.write("b.md", task("- [status] soon"))
    assert brief(caught.value.findings) == ["status invalid_enum 4"]
    assert sorted(api.files()) == ["a.md", "s.md"]
    api.DeleteNote(ref="s.md")
    assert not api.write("b.md", task("- [status] soon")).findings


def test_a_schema_that_was_only_rehearsed_judges_nothing(api):
    api.write("s.md", schema_note("a: string", more=STRICT), validate_only=True)
    api.write("s.md", schema_note("b?: string", more=STRICT))
    assert not api.write("a.md", task("")).findings


def test_a_broken_schema_is_refused_by_write_and_named_by_import(api):
    broken = schema_note("a(list): string")
    with refused("SCHEMA_VIOLATION", "s.md:5", "list"):
        api.write("s.md", broken)
    assert brief(api.load({"s.md": broken, "a.md": task("")}).findings) == [
        "schema invalid_schema 5"
    ]
    for scope in ({}, {"type": "task"}, {"ref": "a.md"}, {"ref": "s.md"}, {"type": "schema"}):
        assert [each.path for each in validate(api, **scope)] == ["s.md"], scope


def test_a_batch_is_judged_as_it_ends(api):
    api.write("s.md", schema_note(FIELDS, more=STRICT))

    def batch(owner_type):
        notes = {
            "a.md": task("- [status] open\n- owner [[Ines]]"),
            "Ines.md": f"---\ntype: {owner_type}\n---\n",
        }
        writes = [{"write": {"path": path, "content": text}} for path, text in notes.items()]
        return api.BatchWrite(operations=writes)

    with refused("SCHEMA_VIOLATION", "a.md:5", "company"):
        batch("company")
    assert list(api.files()) == ["s.md"]
    assert not batch("person").findings


def test_import_stores_what_offends_unless_it_is_strict(api):
    notes = {
        "a.md": task(""),
        "b.md": task("- [status] open"),
        "z.md": schema_note(FIELDS, more=STRICT),
    }
    lenient = api.load(notes)
    assert (lenient.created, brief(lenient.findings)) == (3, ["status missing_field 0"])
    strict = api.load(notes, source="other", strict=True)
    assert (strict.created, [each.path for each in strict.failed]) == (2, ["a.md"])


def test_a_wildcard_names_every_note_that_it_matches(api):
    broken = "---\ntype: schema\nentity: job\n---\n"
    notes = {"a/1.md": task(""), "a/2.md": task(""), "a/3.md": "---\ntype: job\n---\n"}
    api.load(notes | {"b.md": task(""), "s.md": schema_note(FIELDS), "j.md": broken}, source="w")

    def offenders(ref):
        return sorted(
            f.path for reply in api.ValidateNotes(ref=ref, source="w") for f in reply.findings
        )

    assert offenders("memory://w/a/*") == ["a/1.md", "a/2.md", "j.md"]
    assert offenders("memory://*") == ["a/1.md", "a/2.md", "b.md", "j.md"]
    assert [each.path for each in next(api.ScoreNotes(ref="memory://w/a/*")).scores] == [*notes]
    with refused("NOTE_NOT_FOUND"):
        offenders("memory://w/z/*")


def test_a_scan_keeps_the_pack_that_it_began_with(api):
    api.UsePack(files=files_of("page_types: [{name: chore, primitive: concept, aliases: [task]}]"))
    api.load({f"t{n}.md": task("") for n in range(1100)})
    replies = api.ValidateNotes(type="chore")
    first = next(replies)
    api.UsePack(name="base")
    assert first.note_count < sum(each.note_count for each in (first, *replies)) == 1100


def test_a_type_streams_under_its_closure(either_api):
    api = either_api
    api.UsePack(files=files_of("page_types: [{name: chore, primitive: concept, aliases: [task]}]"))
    notes = {f"t{n}.md": task("- [status] open" * (n % 1000 > 0)) for n in range(2100)}
    api.load(notes | {"s.md": schema_note(FIELDS), "other.md": ""})
    replies = list(api.ValidateNotes(type="Chore"))
    assert len(replies) > 1
    assert (sum(each.note_count for each in replies), replies[0].types) == (2100, ["chore", "task"])
    assert sum(len(each.findings) for each in replies) == 3
    assert validate(api, type="chore", type_match=TYPE_MATCH_EXACT) == []


def test_one_note_names_its_schema_and_what_goes_beyond_it(api):
    api.load(
        {"s.md": schema_note(FIELDS, more="version: 1.10"), "a.md": task("- [w] 1\n- y [[B]]")}
    )
    (reply,) = api.ValidateNotes(ref="a")
    assert (reply.schema, reply.schema_version, reply.undeclared) == ("s.md", "1.10", ["w", "y"])
    with refused("NOTE_NOT_FOUND"):
        validate(api, ref="zebra")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_inline_schemas_and_takes_are_found_in_types_without_a_schema(api, encoding):
    inline = "---\nschema: {x: string}\n---\n"
    takes = "<!--- gbrain:takes:begin -->\n| 1 | a | wish |\n<!--- gbrain:takes:end -->\n"
    reply = api.load({"a.md": inline.encode(encoding), "b.md": takes.encode(encoding)})
    assert brief(reply.findings) == ["x missing_field 0", "takes.kind invalid_enum 2"]


def test_the_sieve_lets_go_of_no_note_that_has_a_finding(api):
    chance = random.Random(11)
    names = ["a", "b", "works_at", "links_to"]
    kinds = [
        "string",
        "integer",
        "number",
        "boolean",
        "any",
        "[x, y]",
        "Person",
        "Note",
        "{b: any}",
    ]
    values = ["x", "y", "z", "1", "-1.5", "Yes", "x #t", '" 1"']
    links = ["[[Ines]]", "[[Acme]]", "[[Nobody]]", "[[#Top]]", "[[Acme#Top]]"]

    def fields():
        marks = ["?", "?", "?(array)", "?(array)", ""]
        chosen = chance.sample(names, chance.randint(1, 2))
        return {name + chance.choice(marks): chance.choice(kinds) for name in chosen}

    def line():
        name, value, link = chance.choice(names), chance.choice(values), chance.choice(links)
        return chance.choice(
            [
                *[f"- [{name}] {value}", f"- {name} {link}"] * 2,
                f"- [{name}] @2020 {value}",
                f"\nShe works at {link}.\n",
            ]
        )

    def key(name):
        value = chance.choice(
            [*values, "", "[]", "[x, y]", "[1]", "{b: 1}", f'"{chance.choice(links)}"']
        )
        return f"{name}: {value}\n"

    pack = """
        link_types:
          - {name: b, cardinality: one}
          - {name: works_at, inference: {regex: works at, target_type: company}}
        frontmatter_links: [{page_type: '*', fields: [links_to], link_type: a, direction: in}]
    """
    api.UsePack(files=files_of(pack))
    notes = {"people/Ines.md": "", "companies/Acme.md": ""}
    for type in range(150):
        own, keys = (", ".join(f"'{k}': {v}" for k, v in fields().items()) for _ in "ab")
        more = f"settings: {{frontmatter: {{{keys}}}}}" * (type % 3 == 0)
        notes[f"s{type}.md"] = schema_note(f"{{{own}}}", f"t{type}", more)
        for n in range(20):
            front = "".join(map(key, chance.sample(names, chance.randint(0, 2))))
            body = "\n".join(line() for _ in range(chance.randint(0, 4)))
            notes[f"n{type}-{n}.md"] = f"---\ntype: t{type}\n{front}---\n{body}\n"
    api.load(notes)
    with Views(api.caller._engine.store, Call()).open() as view:
        source, ids = view.source(""), view.ids("main")
        catalog = catalog_of(view, source)
        parsed = zip(ids, view.parsed(source, ids), strict=True)
        expected = [f for id, note in parsed for f in catalog.check(view.note(id).path, note)]
    assert not catalog.faults()
    assert 500 < len({each.path for each in expected}) < 2500
    assert validate(api) == expected


def test_the_audit_lists_what_nothing_declares(either_api):
    api = either_api
    types = ["People", "people", "zine", "task", "Person"]
    notes = {f"{n}.md": f"---\ntype: {type}\n---\n" for n, type in enumerate(types)}
    api.load(notes | {"s.md": schema_note(FIELDS)})
    first = api.AuditTypes(page_size=1)
    assert first.types == [
        pb.UnknownType(
            type="people",
            note_count=2,
            paths=["0.md", "1.md"],
            suggestion="person",
            primitive="entity",
        )
    ]
    rest = api.AuditTypes(page_size=1, page_token=first.next_page_token)
    assert ([each.type for each in rest.types], rest.next_page_token) == (["zine"], "")


def test_an_inferred_schema_fits_its_notes(either_api):
    api = either_api
    odd = ["no", 'say \\"hi\\": [[x]]']

    def note(n):
        lines = [f"- [status] {['open', 'done'][n % 2]}", f"- [size] {n}", f"- [why] cause {n}"]
        lines += [f'- [odd: one] "{odd[n % 2]}"', "- owner [[Ines]]", "\nSee [[Ines]].\n"]
        lines += ["- [step] 1.5", "- [step] 2"] * (n < 5) + ["- [rare] x"] * (n == 0)
        return task("\n".join(lines), f"urgent: {n % 2 == 0}\ntags: [a]\n")

    api.load({f"{n}.md": note(n) for n in range(10)} | {"people/Ines.md": ""})
    reply = api.InferSchema(type="Task")
    assert {each.declaration for each in reply.fields if each.name != "odd: one"} == {
        "status(enum): [done, open]",
        "size: integer",
        "why: string",
        "owner: Person",
        "step?(array): number",
        "urgent: boolean",
    }
    assert [each.name for each in reply.excluded] == ["rare"]
    api.write("s.md", reply.content)
    assert not api.GetNote(ref="s.md").parsed.relations
    assert (validate(api), api.DiffSchema(type="task").drift) == ([], [])
    assert api.InferSchema(type="task").existing_path == "s.md"
    assert api.InferSchema(type="nothing").content == ""


def test_drift_goes_both_ways(api):
    fields = (
        "status(enum): [open, done]\ngone?: string\nseldom: string\none?: any\nall?(array): any"
    )
    body = "- [status] {}\n- [new] x\n- [one] a\n- [one] b\n- [all] a\n"
    notes = {f"{n}.md": task(body.format(s)) for n, s in enumerate(["open", "open", "late"])}
    api.load(notes | {"3.md": task("- [status] open\n- [seldom] x"), "s.md": schema_note(fields)})
    assert [(d.field.name, d.kind, d.values) for d in api.DiffSchema(type="task").drift] == [
        ("new", pb.DRIFT_KIND_NEW_FIELD, []),
        ("status", pb.DRIFT_KIND_NEW_VALUES, ["late"]),
        ("status", pb.DRIFT_KIND_UNUSED_VALUES, ["done"]),
        ("gone", pb.DRIFT_KIND_UNUSED_FIELD, []),
        ("seldom", pb.DRIFT_KIND_OFTEN_MISSING, []),
        ("one", pb.DRIFT_KIND_CARDINALITY, []),
        ("all", pb.DRIFT_KIND_CARDINALITY, []),
    ]
    with refused("SCHEMA_NOT_FOUND", "did you mean `Task`"):
        api.DiffSchema(type="tasks")
    with refused("INVALID_ARGUMENT", "threshold"):
        api.DiffSchema(type="task", threshold=float("nan"))


def test_export(either_api):
    api = either_api
    api.write("s.md", schema_note(FIELDS))
    exported = json.loads(api.ExportSchema(type="task").json_schema)
    assert exported["required"] == ["status"]
    assert exported["properties"] == {
        "status": {"enum": ["open", "done"]},
        "owner": {"type": ["string", "null"], "x-links-to": "Person"},
    }
    nested = json.loads(api.ExportSchema(picoschema="all(array): Task").json_schema)
    assert nested["properties"]["all"] == {"type": "array", "items": exported}
    with refused("INVALID_ARGUMENT", "line 2"):
        api.ExportSchema(picoschema="a: string\nb(set): string")


def test_a_score_names_what_is_missing(either_api):
    api = either_api
    ines = "---\nrole: warden\nlast_verified: 2001-01-01\n---\nSee https://a.example and [[B]].\n"
    timeline = "\n## Timeline\n- 2031: counted terns [Source: log]\n"
    api.load({"people/Ines.md": ines + timeline, "x.md": "---\ntype: zine\n---\n# T\n\nText"})
    person, other = (score for reply in api.ScoreNotes() for score in reply.scores)
    assert {part.check: part.score for part in person.parts} == {
        "frontmatter": 1,
        "urls": 0.6,
        "timeline": 1,
        "citations": 0.333,
        "links": 0.333,
        "freshness": 0.1,
        "variety": 0.5,
    }
    assert (person.rubric, person.score) == ("person-default", 0.613)
    assert (other.rubric, other.score) == ("default", 0.6)
    assert [part.check for part in other.parts if part.missing] == ["urls", "citations"]
