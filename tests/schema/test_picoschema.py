import re

import pytest

from notelith.schema import nodes
from notelith.schema.bundled import base_pack
from notelith.schema.catalog import Catalog
from notelith.schema.json_schema import to_json_schema
from notelith.schema.picoschema import FieldKind, Mode
from notelith.v1.finding_pb2 import SEVERITY_ERROR, SEVERITY_WARNING
from schema.packs import brief, pack_of, parse, public, schema_note


def catalog_of(*notes, pack=None, mode=Mode.WARN):
    parsed = [(f"s{n}.md", parse(text, f"s{n}.md")) for n, text in enumerate(notes)]
    return Catalog("main", pack or base_pack(), mode, parsed)


def check(catalog, body, front="type: task", targets=None):
    """The body starts on line 4, if the frontmatter is one line."""
    text = f"---\n{front}\n---\n{body}"
    note = parse(text, pack=catalog.pack)
    return catalog.check("n.md", note, text, lambda link: (targets or {}).get(link.target, ""))


@pytest.mark.parametrize(
    ("declaration", "description"),
    [
        ("s(enum): [open, on hold, 01, no]", ""),
        ("s(enum, where): [open, on hold, 01, no]", "where"),
        ('s(enum): "[open, on hold, 01, no], where, now"', "where, now"),
        ("s(enum): [open, on hold, 01, no], where: now", "where: now"),
        ("s?(enum): '[\"open\", ''on hold'', 01, no]'", ""),
        ("s(enum)?: open, on hold, 01, no", ""),
        ("s (enum): open | on hold | 01 | no, where", "where"),
        ("s(enum):\n  - open\n  - on hold\n  - 01\n  - no", ""),
        ("s: [open, on hold, 01, no]", ""),
        ("s(array): [open, on hold, 01, no], where", "where"),
    ],
)
@pytest.mark.parametrize("around", ["{}", "a: string\n{}\nb(object):\n  c: string"])
def test_every_spelling_of_an_enum(declaration, description, around):
    catalog = catalog_of(schema_note(around.format(declaration)))
    (field,) = (each for each in catalog.for_type("task").definition.fields if each.name == "s")
    assert (field.kind, field.values) == (FieldKind.ENUM, ("open", "on hold", "01", "no"))
    assert field.description == description


ADDRESS = "at(object):\n  city: string\n  zip?: integer"


@pytest.mark.parametrize(
    ("fields", "body", "found"),
    [
        ("n: integer", "- [n] -12 #tag (why)", []),
        ("n: integer", "- [n] 1.5", ["n wrong_type 4"]),
        ("n: number", "- [n] 1.5e3", []),
        ("n: number", "- [n] nan", ["n wrong_type 4"]),
        ("n: boolean", "- [n] Yes", []),
        ("n: boolean", "- [n] 1", ["n wrong_type 4"]),
        ("n: date, any word goes", "- [n] soon", []),
        ("n: any", "- n [[A]]", []),
        ("n: any", "", ["n missing_field 0"]),
        ("n?: string", "- [other] x", []),
        ("n?: string", "- [n] a\n- [n] b", ["n too_many_values 5"]),
        ("n: string", "- [n] @2020 a\n- [n] @2024 b", []),
        ("n(array): integer", "- [n] 1\n- [n] x\n- [n] 3", ["n wrong_type 5"]),
        ("n?(enum): [a, b]", "- [n] c", ["n invalid_enum 4"]),
        ("by: Person", "- by [[Ines]]", []),
        ("by: Person", "- by [[Unwritten]]", []),
        ("by: Person", "- by [[Acme]]", ["by wrong_target_type 4"]),
        ("by: Person", "- [by] Ines", ["by missing_field 0"]),
        ("by: Person", "- by [[Ines]]\n- by [[ines]]", []),
        ("by: Person", "- by [[Ines]]\n- by [[Bob]]", ["by too_many_values 5"]),
        ("by(array): Note", "- by [[Ines]], [[Acme]]", []),
        (ADDRESS, "", ["at missing_field 0"]),
        (ADDRESS, "- [at] home", ["at.city missing_field 4"]),
        (ADDRESS, "- [at.city] Porto\n- [at.zip] x", ["at.zip wrong_type 5"]),
        (ADDRESS, "- [at] home\n  - [city] Porto", []),
        (f"city: string\n{ADDRESS}", "- [at] home\n- [city] Porto", ["at.city missing_field 4"]),
        ("at?:\n  city: string\n  zip?: integer", "- [zip] x", []),
        ("at(array):\n  city: string", "- [at.city] Porto\n- [at.city] Faro", []),
        ("a: string\n(*): integer", "- [a] x\n- [b] 1\n- [c] y", ["c wrong_type 6"]),
        ("properties: {n: {type: integer}}\nrequired: [n]", "- [n] x", ["n wrong_type 4"]),
        ("type: string", "", ["type missing_field 0"]),
    ],
)
def test_fields(fields, body, found):
    targets = {"Ines": "Person", "Acme": "company"}
    assert brief(check(catalog_of(schema_note(fields)), body, targets=targets)) == found


@pytest.mark.parametrize(
    ("front", "found"),
    [
        ("n: 3", []),
        ("n:", ["n missing_field 3"]),
        ("n: [1, 2]", ["n too_many_values 3"]),
        ("n: {a: b}", ["n wrong_type 3"]),
        ("n: 3\nkinds:\n- a\n- c", ["kinds invalid_enum 6"]),
        ("n: 3\nat: {zip: 1}", ["at.city missing_field 4"]),
        ("n: 3\nat: Porto", ["at wrong_type 4"]),
        ('n: 3\nby: "[[Acme]]"', ["by wrong_target_type 4"]),
    ],
)
def test_frontmatter(front, found):
    keys = "{n: integer, 'kinds?(array)': [a, b], 'at?': {city: string}, 'by?': Person}"
    catalog = catalog_of(schema_note("x?: string", more=f"settings:\n  frontmatter: {keys}"))
    assert brief(check(catalog, "", f"type: task\n{front}", {"Acme": "company"})) == found


def test_a_near_miss_is_pointed_out():
    catalog = catalog_of(schema_note("status(enum): [open, in-progress]"))
    (value,) = check(catalog, "- [status] In Progress")
    assert value.suggestion == "in-progress"
    (name,) = check(catalog, "- [stauts] open")
    assert (name.suggestion, "`stauts` on line 4" in name.message) == ("status", True)
    (far,) = check(catalog, "- [status] finished")
    assert far.suggestion == ""


def test_precedence_is_inline_named_type_pack_primitive():
    pack = pack_of("""
        primitives: [{name: concept, fields: {primitive: string}}]
        page_types:
          - {name: task, primitive: concept, fields: {pack: string, "primitive?": string}}
    """)
    notes = schema_note("typed: string"), schema_note("named: string", "Other", "title: My Form")

    def missing(front, *schemas):
        return [each.field for each in check(catalog_of(*schemas, pack=pack), "", front)]

    assert missing("type: task\nschema: {inline: string}", *notes) == ["inline"]
    assert missing("type: task\nschema: other", *notes) == ["named"]
    assert missing("type: task\nschema: my-form", *notes) == ["named"]
    assert missing("type: task\nschema: nothing", *notes) == ["typed"]
    assert missing("type: task") == ["pack"]
    assert missing("type: project") == ["primitive"]


@pytest.mark.parametrize(
    ("own", "source", "severities"),
    [
        ("", Mode.WARN, [SEVERITY_WARNING]),
        ("", Mode.STRICT, [SEVERITY_ERROR]),
        ("", Mode.OFF, []),
        ("error", Mode.OFF, [SEVERITY_ERROR]),
        ("warn", Mode.STRICT, [SEVERITY_WARNING]),
        ("off", Mode.STRICT, []),
    ],
)
def test_a_schemas_own_mode_beats_its_sources(own, source, severities):
    note = schema_note("x: string", more=f"settings:\n  validation: {own}")
    assert [each.severity for each in check(catalog_of(note, mode=source), "")] == severities


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("---\ntype: schema\nschema: {x: string}\n---\n", 1, "needs `entity`"),
        ("---\ntype: schema\nentity: B\n---\n", 1, "at least one field"),
        ("---\ntype: schema\nentity: B\nschema: [x]\n---\n", 4, "map of fields"),
        (schema_note("a: string\nb(aray): string", "B"), 6, "did you mean `array`"),
        (schema_note("a: string\na?: string", "B"), 6, "twice"),
        (schema_note("a(enum): '[x, y'", "B"), 5, "closing"),
        (schema_note("a: string\nb: 'open", "B"), 6, ""),
        (schema_note("a: string", "B", "settings: {validation: often}"), 6, "off, warn"),
        (schema_note("a: string", "task"), 3, "s0.md is already"),
    ],
)
def test_a_broken_schema_is_named_and_the_others_work(text, line, says):
    catalog = catalog_of(schema_note("x: string"), text)
    (fault,) = catalog.faults()
    assert (fault.path, fault.line, fault.severity) == ("s1.md", line, SEVERITY_ERROR)
    assert says in fault.message
    assert brief(check(catalog, "")) == ["x missing_field 0"]


def test_a_packs_vocabularies_and_cardinality():
    pack = pack_of("""
        page_types:
          - {name: task, primitive: concept, fields: {"stage?": stages, "mood?": moods}}
        link_types: [{name: part_of, cardinality: one}]
        vocabularies:
          - {name: stages, values: [seed, grown]}
          - {name: moods, values: [calm], closed: false}
          - {name: topics, values: [birds], applies_to: tags, page_types: [task]}
          - {name: verbs, values: [part_of], applies_to: link_types}
          - {name: slots, values: [fact], applies_to: categories}
    """)
    catalog = catalog_of(pack=pack)
    good = "- [stage] seed #birds\n- [mood] wild\n- part_of [[A]]\n- relates_to [[B]]\n\n[[C]]"
    assert check(catalog, good) == []
    bad = "- [stage] old\n- [fcat] x #fish\n- part_of [[A]], [[B]]\n- likes [[C]]"
    assert brief(check(catalog, bad)) == [
        "stage invalid_enum 4",
        "part_of too_many_values 6",
        "tags invalid_enum 5",
        "link_types invalid_enum 7",
        "categories invalid_enum 5",
    ]
    assert check(catalog, "#fish", "type: note") == []


def test_takes_are_checked_against_the_pack():
    table = """<!--- gbrain:takes:begin -->
| # | claim | kind | who | weight | since | source |
|---|---|---|---|---|---|---|
| 1 | ~~a \\| b~~ | fact | me | 1 | 2031 | log |
| 2 | terns | sighting | me | 0.5 | | |
| 3 | gulls | bet | me | 80% | | |
<!--- gbrain:takes:end -->
| 4 | outside | nonsense |
"""
    assert brief(check(catalog_of(), table)) == [
        "takes.kind invalid_enum 8",
        "takes.weight wrong_type 9",
    ]
    wider = catalog_of(pack=pack_of("takes_kinds: [sighting]"))
    assert brief(check(wider, table)) == ["takes.weight wrong_type 9"]
    assert check(catalog_of(), f"```\n{table}```\n") == []


def test_an_unknown_type_is_a_finding_only_in_a_strict_source():
    assert check(catalog_of(), "", "type: people") == []
    (finding,) = check(catalog_of(mode=Mode.STRICT), "", "type: people")
    assert (brief([finding]), finding.suggestion) == (["type unknown_type 2"], "person")
    assert check(catalog_of(schema_note("x?: any"), mode=Mode.STRICT), "") == []


def test_dotprompts_cases_give_their_json_schema():
    def as_text(value):
        if isinstance(value, dict):
            return {key: as_text(each) for key, each in value.items()}
        if isinstance(value, list):
            return [as_text(each) for each in value]
        return "false" if value is False else value

    cases = nodes.load(public("picoschema-spec.yaml").read_text())
    assert len(cases) == 19
    for case in cases:
        front = nodes.load(re.split(r"---\r?\n", case["template"])[1])
        for side, declared in front.items():
            found = to_json_schema(declared["schema"], case.get("schemas", {}).get)
            assert as_text(found) == case["tests"][0]["expect"][side]["schema"], case["name"]


def test_schema_notes_in_real_use_load():
    files = sorted(public("vaults/vp-schemas").glob("*.md"))
    catalog = catalog_of(*(file.read_text("utf-8") for file in files))
    assert (catalog.faults(), len(catalog.by_entity)) == ([], 23)
    status = next(f for f in catalog.for_type("project").definition.fields if f.name == "status")
    assert status.values == ("idea", "labs", "active", "maintained", "archived")
