import pytest

from notelith.schema.bundled import base_pack
from notelith.v1.parsed_note_pb2 import ParsedNote
from schema.packs import pack_of


def inferred(text, path="people/Ines Marr.md", pack=None):
    rules = (pack or base_pack()).rules("main")
    note = ParsedNote.FromString(rules.parse(path, text.encode(), 0))
    return [f"{each.type} {each.target}" for each in note.relations if each.inferred]


@pytest.mark.parametrize(
    "text",
    [
        "Ines works at [[A]].",
        "Works at [[A]]",
        "**Works at**: [[A]]",
        "She currently works for the charity [[A]].",
        "Ines Marr works at\n[[A]] as a warden.",
        "> She works\n> at [[A|the trust]].",
        "Dr. Marr works at [[A]].",
        "[[Ines Marr]] works at [[A]].",
        "Ines is the CTO of [[A]].",
        "Ines is an ecologist who works at [[A]].",
        "Ines lives in [[Porto]] and works at [[A]].",
        "Ines, an ecologist from Porto, works at [[A]].",
        "Since May 2019, Ines works at [[A]].",
        "Since 2019-03-04 she works at [[A]].",
        "Ines works at [[A]], not at [[B]].",
        "Ines works at [[A]] with [[Will]].",
        "Ines works at [[A]], [[Porto]].",
        "Ines works at [[A]], and [[Bob]] runs it.",
        "She left [[B]] and now works at [[A]].",
        "She no longer works at [[B]]. She works at [[A]].",
        "Ines works at [[A]]. She once visited [[B]].",
        "Ines works at [[A]]; [[B]] is next door.",
        "She is employed by [[A]].",
        "Co-founder and CEO of [[A]].",
        "Senior ecologist, works at [[A]].",
        "She serves as the CTO of [[A]].",
        "Ines has been working at [[A]] since 2019.",
        "Ines is a warden and works at [[A]].",
        "Ines, who works at [[A]], counts terns.",
        "- [job] works at [[A]]",
        "Ines works at [the trust](A).",
    ],
)
def test_a_plain_statement_gives_its_verb(text):
    assert inferred(text) == ["works_at A"]


@pytest.mark.parametrize(
    "text",
    [
        "Ines does not work at [[A]].",
        "Ines doesn’t work at [[A]].",
        "Ines never works for [[A]].",
        "Ines no longer works at [[A]].",
        "Ines is not currently working at [[A]].",
        "Ines used to work at [[A]].",
        "Ines worked at [[A]].",
        "Ines stopped working at [[A]].",
        "Ines was working at [[A]].",
        "Ines was the CEO of [[A]].",
        "Ines was employed by [[A]].",
        "Former CEO of [[A]].",
        "Ex-CEO of [[A]].",
        "CEO of [[A]] (2015–2019).",
        "CEO of [[A]] from 2015 to June 2019.",
        "Adviser to [[A]] and [[B]] until 2019.",
        "Ines works at [[A]] no more.",
        "~~Ines works at [[A]]~~",
        "Does Ines work at [[A]]?",
        "Ines wants to work at [[A]].",
        "Ines will work at [[A]].",
        "Ines may be working at [[A]].",
        "If she works at [[A]], ask her.",
        "Her brother works at [[A]].",
        "Ines's brother works at [[A]].",
        "Bob works at [[A]].",
        "Bob Marr works at [[A]].",
        "Bob is employed by [[A]].",
        "[[Bob]] works at [[A]].",
        "Ines met [[Bob]], who works at [[A]].",
        "Ines met Bob, CEO of [[A]].",
        "Ines met Bob and he works at [[A]].",
        "Ines works at home with [[A]].",
        "Ines works at night in [[A]].",
        "Ines works at [[A]]'s rival.",
        "Ines works at sea. [[A]] is her boat.",
        "Ines works at sea\n\n[[A]]",
        "- works at\n- [[A]]",
        "| works at | x |\n|---|---|\n| works at | [[A]] |",
        "The phrase `works at` [[A]].",
        "Ines works at ![[A]].",
        "Ines networks at [[A]].",
        "Ines declined to work at [[A]].",
        "Ines applied to be CTO of [[A]].",
        "Ines has not been working at [[A]] lately.",
        "It is not true that Ines works at [[A]].",
        "Ines works at [[A]], but not any more.",
        "Ines works at [[A]] (ended 2020).",
        "Ines thinks Bob works at [[A]].",
        "Ines knows someone who works at [[A]].",
        "Ines reports to the CEO of [[A]].",
        "A friend of Ines works at [[A]].",
        "Ines met the founder of [[A]].",
        "Her co-founder works at [[A]].",
        "Met someone working at [[A]].",
        "Ines worked as CTO at [[A]].",
        "Ines served as CEO of [[A]].",
        "- [job] @2015..2019 works at [[A]]",
    ],
)
def test_a_denied_ended_or_borrowed_statement_gives_none(text):
    assert inferred(text) == []


def test_a_cue_reaches_along_a_list():
    text = "She invested in [[A]], [[B]] and [[C]] in 2020, and founded [[D]]."
    assert inferred(text) == ["invested_in A", "invested_in B", "invested_in C", "founded D"]


def test_a_passive_does_not_turn_the_edge_round():
    text = "Acme was founded by [[Ines]]. It was founded in [[Porto]]. It is backed by [[Fund]]."
    assert inferred(text, "companies/Acme.md") == []


def test_the_page_type_must_hold_and_reaches_the_types_that_alias_it():
    pack = pack_of("page_types: [{name: warden, primitive: entity, aliases: [person]}]")
    assert inferred("Works at [[A]].", "meetings/May.md", pack) == []
    assert inferred("---\ntype: warden\n---\nWorks at [[A]].", "x.md", pack) == ["works_at A"]


def test_a_typed_link_keeps_its_own_verb():
    assert inferred("- works_for [[A]]") == []


def test_a_packs_own_cue():
    pack = pack_of(r"link_types: [{name: by, inference: {regex: '\b(counted|sampled) by\b'}}]")
    text = "Terns were counted by [[A]]. Sampled by [[B]]. Gulls were not counted by [[C]]."
    assert inferred(text, "May.md", pack) == ["by A", "by B"]


@pytest.mark.parametrize(
    "subject", ["Depends", "It depends", "This service depends", "Billing also depends"]
)
def test_a_page_that_is_a_thing(subject):
    pack = pack_of("link_types: [{name: needs, inference: {regex: 'depends on'}}]")
    assert inferred(f"{subject} on [[A]]. Search depends on [[B]].", "Billing.md", pack) == [
        "needs A"
    ]


def test_a_verb_with_only_a_page_type_is_never_inferred():
    pack = pack_of("link_types: [{name: attended, inference: {page_type: meeting}}]")
    assert inferred("With [[A]].", "meetings/May.md", pack) == []


def test_a_nested_quantifier_and_a_page_of_links_finish():
    pack = pack_of("link_types: [{name: v, inference: {regex: '(a+)+b'}}]")
    assert inferred(("a" * 300 + " [[é]] ") * 2000 + ". ab [[A]]", "x.md", pack) == ["v A"]
