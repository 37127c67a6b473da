import json
import random

import pytest

from notelith.core.errors import NotelithError, Reason
from notelith.schema.bundled import FOLDER, base_pack, bundled_names
from notelith.schema.files import gather
from notelith.schema.inheritance import resolve_bundled, resolve_files
from notelith.schema.lint import lint, not_acted_on
from notelith.schema.manifest import RUBRIC_CHECKS
from notelith.schema.pack import Pack
from notelith.schema.rubric import CHECKS
from notelith.v1.finding_pb2 import SEVERITY_ERROR
from notelith.v1.note_pb2 import TYPE_MATCH_CLOSURE, TYPE_MATCH_EXACT, TYPE_MATCH_SUBTYPES
from schema.packs import manifest, pack_of, parse, public, resolved


def types(*entries):
    return "page_types:\n" + "".join(f"  - {{primitive: entity, {each}}}\n" for each in entries)


@pytest.mark.parametrize(
    ("aliases", "query", "match", "found"),
    [
        ("r:p e:p", "r", TYPE_MATCH_CLOSURE, "r p e"),
        ("r:p e:p", "p", TYPE_MATCH_CLOSURE, "p"),
        ("r:p e:p", "p", TYPE_MATCH_SUBTYPES, "p r e"),
        ("r:p e:p", "r", TYPE_MATCH_EXACT, "r"),
        ("r:p e:p", "x", TYPE_MATCH_CLOSURE, "x"),
        ("r:p e:p p:r", "p", TYPE_MATCH_CLOSURE, "p r"),
        ("r:p p:e e:r", "r", TYPE_MATCH_CLOSURE, "r p"),
        ("a:b b:c c:d", "a", TYPE_MATCH_CLOSURE, "a b"),
        ("r:r", "r", TYPE_MATCH_SUBTYPES, "r"),
        ("work-item:ToDo", "WorkItem", TYPE_MATCH_CLOSURE, "work_item to_do"),
    ],
)
def test_closure_is_one_step_and_one_directional(aliases, query, match, found):
    pairs = (pair.split(":") for pair in aliases.split())
    pack = pack_of(types(*(f"name: {name}, aliases: [{alias}]" for name, alias in pairs)))
    assert pack.closure(query, match) == found.split()


def test_unset_is_inherited_and_false_is_not():
    pack = pack_of(
        types(
            "name: a",
            "name: b, expert_routing: false, link_types: [], rubric: default, "
            "frontmatter: {email: string}",
        )
    )
    a, b = pack.types["a"], pack.types["b"]
    assert (a.expert_routing, a.extractable, a.rubric) == (True, True, "entity-default")
    assert (b.expert_routing, b.extractable, b.rubric) == (False, True, "default")
    assert "works_at" in a.link_types
    assert b.link_types == ()
    required = {field.name: field.required for field in b.frontmatter}
    assert required == {"aliases": False, "email": True, "location": False, "role": False}


def test_adjusting_a_primitive_reaches_inherited_types():
    pack = pack_of("primitives: [{name: temporal, fields: {outcome: string}}]")
    meeting = pack.types["meeting"]
    assert [field.name for field in meeting.fields] == ["outcome"]
    assert meeting.rubric == "temporal-default"


def test_the_child_wins_then_the_borrowed_then_the_parent():
    pack = pack_of(
        "extends: mid\nborrow_from: [{pack: lender, types: [a, b]}]\ntakes_kinds: [guess]\n"
        + types("name: a, aliases: [child]", "name: person"),
        mid=types("name: m", "name: b, aliases: [mid]"),
        lender="extends: lab\n"
        + types("name: a, aliases: [lent]", "name: b, aliases: [lent]", "name: unnamed"),
    )
    assert list(pack.types)[:4] == ["a", "m", "b", "writing"]
    assert (pack.types["a"].aliases, pack.types["b"].aliases) == (("child",), ("lent",))
    assert pack.types["person"].path_prefixes == ()
    assert "unnamed" not in pack.types
    assert pack.section("takes_kinds") == ["fact", "take", "bet", "hunch", "guess"]


def test_a_null_parent_is_not_an_absent_one():
    assert len(pack_of("extends: null").types) == 0
    assert len(pack_of().types) == 27


def test_identity_follows_content_and_parents_but_not_spelling():
    def identity(own, parent=""):
        return pack_of(f"extends: mid\n{own}", mid=parent).identity

    plain = identity("page_types: [{name: a, primitive: media}]")
    assert plain == identity("# a comment\npage_types:\n- primitive: media\n  name: 'a'")
    assert plain != identity("page_types: [{name: b, primitive: media}]")
    assert plain != identity("page_types: [{name: a, primitive: media}]", "description: new")


def test_a_pack_survives_the_store_and_its_own_manifest():
    pack = pack_of(types("name: a, aliases: [person], fields: {'n?(array)': integer}"))
    kept = Pack.from_json(pack.to_json())
    assert (kept.identity, kept.types) == (pack.identity, pack.types)
    assert resolve_files([("x.json", json.dumps(pack.manifest))]).pack.types == pack.types


def test_frontmatter_links_have_a_direction_and_may_be_for_any_type():
    pack = pack_of("""
        default_link_type: mentions
        frontmatter_links:
          - {page_type: '*', fields: [crew], link_type: related_to}
          - {page_type: deal, fields: [crew], link_type: led_round, direction: in}
          - {page_type: meeting, fields: [attendees, guests], link_type: attended}
    """)

    def edges(path):
        note = parse("---\ncrew: A\nguests: [B]\n---\nSee [[C]].", path, pack)
        return sorted((each.target, each.type, each.inbound) for each in note.relations)

    assert edges("deals/x.md") == [("A", "led_round", True), ("C", "mentions", False)]
    assert edges("meetings/x.md")[:2] == [("A", "related_to", False), ("B", "attended", True)]


@pytest.mark.parametrize(
    ("body", "line", "says"),
    [
        ("page_type: []", 4, "did you mean `page_types`"),
        ("page_types:\n  - name: a\n    primitive: entitty", 6, "did you mean `entity`"),
        ("page_types:\n  - name: a", 5, "needs `primitive`"),
        ("page_types: {a: b}", 4, "must be a list"),
        ("page_types: [person]", 4, "expected a map"),
        (types("name: A b", "name: a_b"), 6, "twice, first on line 5"),
        (types("name: a, expert_routing: maybe"), 5, "true or false"),
        (types("name: a, path_prefixes: [/]"), 5, "names no folder"),
        (types("name: a, fields: {s(enum): []}"), 5, "needs values"),
        ("link_types:\n  - name: v\n    inference: {regex: '(a'}", 6, "unclosed group"),
        ("link_types: [{name: v, inference: {regex: '(?<!x)y'}}]", 4, "look-"),
        ("link_types: [{name: v, inference: {regex: ''}}]", 4, "regex"),
        ("frontmatter_links: [{page_type: a, link_type: v, fields: []}]", 4, "not be empty"),
        ("mapping_rules: [{kind: rename}]", 4, "retype"),
        ("name: again", 4, "duplicate key"),
        ("description: a\n  b: [", 5, ""),
        ("extends: bsae", 4, "did you mean `base`"),
        ("extends: ../secret", 4, "lower-case"),
        ("extends: lab", 4, "cycle: lab -> lab"),
        ("borrow_from:\n  - pack: nobody", 5, "the lender `nobody`"),
    ],
)
def test_a_broken_pack_is_named_with_file_line_and_cause(body, line, says):
    with pytest.raises(NotelithError) as caught:
        pack_of(body)
    error = caught.value
    assert error.reason is Reason.INVALID_PACK
    assert error.metadata == {"file": "lab.yaml", "line": str(line)}
    assert error.message.startswith(f"lab.yaml:{line}: ")
    assert says in error.message
    assert "\n" not in error.message


def test_a_fault_in_a_parent_names_the_parents_file():
    with pytest.raises(NotelithError, match=r"b.yaml:4: .* cycle: lab -> a -> b -> a"):
        pack_of("extends: a", a="extends: b", b="extends: a")
    chain = {f"p{n}": f"extends: p{n + 1}" for n in range(7)} | {"p7": "extends: null"}
    with pytest.raises(NotelithError, match="over 8 packs"):
        pack_of("extends: p0", **chain)


def test_a_damaged_manifest_loads_or_is_refused_in_one_line():
    chance = random.Random(5)
    text = (FOLDER / "base.yaml").read_text()
    pieces = ["[", "]", "{}", "[]", "null", ": ", "- ", "\n", ", ", "x", "'", "*", "?", "{a: b}"]
    refused = 0
    for _ in range(250):
        at = chance.randrange(len(text))
        damaged = text[:at] + chance.choice(pieces) + text[at + chance.randrange(12) :]
        try:
            found = resolve_files([("p.yaml", damaged)])
        except NotelithError as error:
            assert error.reason is Reason.INVALID_PACK
            assert "\n" not in error.message
            refused += 1
        else:
            lint(found)
            assert found.pack.rules("main")
    assert 50 < refused < 250


def test_parents_are_found_beside_the_file(tmp_path):
    files = {
        "lab/pack.yaml": manifest("extends: a"),
        "a/pack.yml": manifest("extends: b\n" + types("name: from_a"), "a"),
        "lab/other-name.yaml": manifest("extends: base\n" + types("name: from_b"), "b"),
        "lab/base.yaml": "resources: [another, tool]",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-16" if "other" in name else "utf-8")
    assert list(resolve_files(gather(tmp_path / "lab")).pack.types)[:2] == ["from_a", "from_b"]


def test_lint_names_each_mistake():
    found = resolved("""
        borrow_from: [{pack: base, types: [ghost]}]
        page_types:
          - {name: a, primitive: entity, path_prefixes: [staff/], aliases: [person, a]}
          - {name: b, primitive: entity, path_prefixes: [Staff/], aliases: [person]}
          - {name: c, primitive: entity, path_prefixes: [staff/old/], rubric: none}
        link_types: [{name: v, inference: {page_type: persno}}]
        frontmatter_links: [{page_type: a, fields: [x], link_type: work_at}]
        phases: [dream]
        filing_rules: []
    """)
    assert [(each.line, each.rule, each.severity == SEVERITY_ERROR) for each in lint(found)] == [
        (4, "not_lent", False),
        (6, "self_alias", False),
        (7, "prefix_clash", True),
        (8, "prefix_shadowed", False),
        (8, "undeclared_rubric", False),
        (9, "undeclared_type", True),
        (9, "never_inferred", False),
        (10, "undeclared_verb", True),
    ]
    assert [(each.line, each.message.split()[0]) for each in not_acted_on(found)] == [
        (11, "`phases`")
    ]


def test_bundled_packs_are_clean():
    assert resolve_bundled("gbrain-base").pack.identity == base_pack().identity
    assert [lint(resolve_bundled(name)) for name in bundled_names()] == [[]] * len(bundled_names())


def test_every_rubric_check_that_is_accepted_is_measured():
    assert set(RUBRIC_CHECKS) == set(CHECKS)


@pytest.mark.parametrize("beside", [True, False])
@pytest.mark.parametrize(
    ("name", "type_count", "verb_count"),
    [
        ("base", 27, 12),
        ("creator", 27, 12),
        ("engineer", 28, 12),
        ("investor", 29, 12),
        ("everything", 30, 12),
        ("recommended", 32, 12),
        ("base-v2", 19, 15),
    ],
)
def test_gbrains_manifests_load(name, type_count, verb_count, beside):
    first, *others = gather(public("gbrain-packs") / f"gbrain-{name}.yaml")
    others = [each for each in others if beside or not each[0].endswith("gbrain-base.yaml")]
    found = resolve_files([first, *others])
    assert (len(found.pack.types), len(found.pack.section("link_types"))) == (
        type_count,
        verb_count,
    )
    assert [each for each in lint(found) if each.severity == SEVERITY_ERROR] == []
    assert found.pack.rules("main")


def test_base_agrees_with_gbrain_base():
    def facts(pack):
        declared = [
            (t.name, t.primitive, t.path_prefixes, t.extractable, t.expert_routing)
            for t in pack.types.values()
        ]
        verbs = [verb["name"] for verb in pack.section("link_types")]
        return declared, verbs, pack.section("frontmatter_links")

    theirs = resolve_files(gather(public("gbrain-packs") / "gbrain-base.yaml")).pack
    assert facts(base_pack()) == facts(theirs)
