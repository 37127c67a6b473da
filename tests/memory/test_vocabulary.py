from collections import Counter

from support.api import refused
from support.memory import child_pack, fact, reasons, relation, said, tell


def test_the_pack_has_the_whole_ontology(api):
    known = api.GetVocabulary()
    assert (len(known.object_kinds), len(known.accepted.entity_kinds)) == (6, 24)
    assert Counter(r.group for r in known.relations) == {
        "supplemental": 19,
        "email": 9,
        "reserved": 3,
    }
    assert (len(known.slots), sum(slot.singular for slot in known.slots)) == (42, 14)
    assert [slot.name for slot in known.slots if not slot.writable] == ["relation_type"]
    assert (len(known.offered.relations), len(known.accepted.relations)) == (21, 19)
    assert [*map(len, (known.lanes, known.profiles, known.categories, known.tags))] == [4, 5, 8, 10]
    assert not api.LintPack(name="agent-memory").problems


def test_all_that_is_offered_is_accepted_and_nothing_else(api):
    known = api.GetVocabulary()
    offered = known.offered
    good = [{"entity": f"A {kind}", "kind": kind} for kind in offered.entity_kinds]
    good += [fact(slot, "x") for slot in offered.slots]
    good += [relation(verb, f"To {verb}") for verb in offered.relations]
    others = [r.name for r in known.relations if r.name not in offered.relations]
    reply = tell(api, "e", "2020", *good, *(relation(verb, "Rui") for verb in others))
    assert (reply.accepted, reasons(reply)) == (len(good), ["relation_not_allowed"] * 12)
    assert {name for name, _ in said(api, "Ines")} == {
        *known.accepted.slots,
        *known.accepted.relations,
    }
    for kind in offered.entity_kinds:
        assert api.GetNote(ref=f"A {kind}").note.type == kind
    remapped = {
        r.sub_kind: r.relation for r in api.ListFacts(subject="Ines").relations if r.sub_kind
    }
    assert remapped == {"owned_by": "operated_by", "service_provider": "provider_of"}


def test_a_kind_added_to_a_pack_is_offered_and_accepted(api):
    candidates = {"entity": "Kestrel", "kind": "boat"}, fact("draught", "2 m", "Kestrel")
    assert reasons(tell(api, "e", "2020", *candidates)) == [
        "unknown_entity_kind",
        "slot_not_writable",
    ]
    api.UsePack(files=child_pack("entity_kinds: [{name: boat}]\nslots: [{name: draught}]"))
    assert "boat" in api.GetVocabulary().offered.entity_kinds
    assert api.DeriveEvents().changed == 1
    assert api.found(types=["boat"]) == ["memory/entities/Kestrel.md"]
    assert said(api, "Kestrel") == [("draught", "2 m")]
    api.assert_sound()


def test_widening_a_vocabulary_takes_a_new_version(api):
    api.UsePack(files=child_pack("entity_kinds: [{name: boat}]"))
    wider = "entity_kinds: [{name: boat}, {name: buoy}]"
    with refused("INVALID_PACK", "new version"):
        api.UsePack(files=child_pack(wider))
    api.UsePack(files=child_pack(wider, "1.1.0"))


def test_free_notes_stay_free_and_derived_ones_pass_a_strict_source(api):
    api.UpdateSchemaMode(mode="SCHEMA_MODE_STRICT")
    api.write("Rui.md", "- [shoe_size] 44\n- admires [[Ines]]\n")
    tell(api, "e", "2020", fact("role", "diver"), {"entity": "Reef", "kind": "place"})
    assert not [finding for reply in api.ValidateNotes() for finding in reply.findings]
    assert said(api, "Rui") == []


def test_the_pack_says_which_notes_are_read_and_enriched(api):
    api.load({"meetings/May.md": "I live in Faro.", "people/Rui.md": "I live in Braga."})
    reply = api.Ingest(events=[{"note": "May"}, {"note": "Rui"}])
    assert (reply.created, [each.index for each in reply.failed]) == (1, [1])
    assert said(api, "Me") == [("location", "Faro")]
    assert api.Ingest(events=[{"note": "May"}]).unchanged == 1
    reply = tell(api, "e", "2020", fact("role", "x", "May"), fact("role", "x", "Rui"))
    assert (reasons(reply), reply.accepted) == (["not_enrichable"], 1)
    api.UsePack(files=child_pack("enrichable_types: [{type: meeting}]"))
    assert not api.DeriveEvents(events=["e"]).rejected


def test_without_a_memory_pack_the_way_is_named(api):
    api.UsePack(name="base")
    api.write("A.md")
    for call in (lambda: api.Ingest(), lambda: api.Traverse(ref="A", valid_at={})):
        with refused("NO_MEMORY_PACK", "schema use agent-memory"):
            call()
