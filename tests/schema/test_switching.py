import itertools
import os
from pathlib import Path

import pytest

from notelith.core.calls import Call
from notelith.dispatch import Engine
from notelith.v1 import schema_service_pb2 as pb
from notelith.v1.graph_service_pb2 import QueryNotesRequest
from schema.packs import brief, files_of, manifest
from support.api import refused
from support.servers import Server

STATION = """
    page_types:
      - {name: survey, primitive: temporal, path_prefixes: [surveys/]}
      - {name: warden, primitive: entity, aliases: [person]}
    link_types:
      - {name: surveyed_by, inverse: surveyed}
      - {name: at, inference: {page_type: survey, target_type: company}}
    frontmatter_links: [{page_type: survey, fields: [crew], link_type: surveyed_by}]
"""
NOTES = {
    "surveys/May.md": "---\ncrew: [Ines]\n---\n[[Acme]] and [[Ines]]\n",
    "people/Ines.md": "Warden.\n",
    "companies/Acme.md": "",
}


def own_pack(tier):
    return f"page_types: [{{name: t, primitive: entity, aliases: [from{tier}]}}]"


@pytest.mark.parametrize("tiers", [*itertools.combinations(range(1, 8), 2)], ids=str)
@pytest.mark.embedded_only
def test_of_two_tiers_the_earlier_wins_everywhere(api, tiers, tmp_path, monkeypatch):
    work, config = tmp_path / "project" / "deep", tmp_path / "config" / "notelith"
    for folder in (work, config):
        folder.mkdir(parents=True)
    monkeypatch.chdir(work)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(config.parent))
    if 5 in tiers:
        (work.parent / "p5.yaml").write_text(manifest(own_pack(5), "p5"))
        (work.parent / "notelith.yml").write_text("schema:\n  pack: p5.yaml\n")
    if 6 in tiers:
        (config / "p6.yaml").write_text(manifest(own_pack(6), "p6"))
        (config / "config.json").write_text('{"schema_pack": "p6.yaml"}')
    for tier, source in {1: "shelf", 2: "shelf", 3: "main", 4: ""}.items():
        if tier in tiers:
            api.UsePack(source=source, files=files_of(own_pack(tier), f"p{tier}"))
    if 2 in tiers:
        monkeypatch.setenv("NOTELITH_SCHEMA_PACK", "p2")
    first, named = tiers[0], "p1" * (1 in tiers)

    active = api.GetActivePack(pack=named)
    assert (active.tier, active.name) == (first, f"p{first}")
    assert api.QueryNotes(filter={"types": ["t"]}, pack=named).types == ["t", f"from{first}"]
    assert next(api.ValidateNotes(type="t", pack=named)).types == ["t", f"from{first}"]
    api.load({"a.md": ""})
    applied = next(tier for tier in tiers if tier > 1)
    expected = "base@" if applied == 7 else f"p{applied}@"
    assert api.GetActivePack(pack=named).applied_identity.startswith(expected)


@pytest.mark.embedded_only
def test_a_tier_that_names_a_missing_pack_is_an_error(api, monkeypatch):
    monkeypatch.setenv("NOTELITH_SCHEMA_PACK", "bsae")
    with refused("PACK_NOT_FOUND", "NOTELITH_SCHEMA_PACK", "did you mean `base`"):
        api.GetActivePack()


@pytest.mark.embedded_only
def test_a_broken_configuration_is_named_and_a_choice_overrides_it(api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notelith.yml").write_text("# ours\nschema: {pakc: base}\n")
    with refused("INVALID_PACK", "notelith.yml:2"):
        api.write("a.md")
    api.UsePack(name="base")
    assert api.write("a.md").note.path == "a.md"


def test_only_a_local_caller_names_a_pack(tmp_path):
    request = QueryNotesRequest(pack="base").SerializeToString()
    with Engine(tmp_path) as engine:
        engine.read("QueryNotes", request, Call(local=True))
        with refused("PERMISSION_DENIED"):
            engine.read("QueryNotes", request, Call())


def test_a_switch_is_one_revision_and_goes_back(either_api):
    api = either_api
    revision = api.load(NOTES).revision
    files, edges, etag = api.files(), api.edges(), api.GetNote(ref="May").note.etag

    rehearsal = api.UsePack(files=files_of(STATION), validate_only=True)
    assert rehearsal.sources[0].types == [
        pb.TypeChange(type="note", count_before=1),
        pb.TypeChange(type="survey", count_after=1),
    ]
    stored = [pack for pack in api.ListPacks().packs if not pack.bundled]
    assert (rehearsal.revision, api.edges(), stored) == (revision, edges, [])

    assert api.UsePack(files=files_of(STATION)).revision == revision + 1
    assert api.edges() == [
        ("surveys/May.md", "at", "companies/Acme.md"),
        ("surveys/May.md", "links_to", "people/Ines.md"),
        ("surveys/May.md", "surveyed_by", "people/Ines.md"),
    ]
    assert api.reached("Ines", relations=["surveyed"], direction="DIRECTION_OUT") == [
        "surveys/May.md"
    ]
    assert (api.files(), api.GetNote(ref="May").note.etag) == (files, etag)
    assert api.UsePack(name="lab").revision == revision + 1
    api.assert_sound()

    api.UsePack(previous=True)
    assert (api.edges(), api.GetActivePack().tier) == (edges, 7)
    api.assert_sound()


def test_previous_gives_the_content_that_the_pack_had(api):
    with refused("PACK_NOT_FOUND", "none to go back"):
        api.UsePack(previous=True)
    first = api.UsePack(files=files_of(STATION)).pack.identity
    second = api.UsePack(files=files_of("")).pack.identity
    assert api.UsePack(previous=True).pack.identity == first
    api.UsePack(unset=True)
    page = api.ListPackHistory(page_size=3)
    rest = api.ListPackHistory(page_size=3, page_token=page.next_page_token)
    choices = [*page.choices, *rest.choices]
    assert [each.identity for each in choices] == ["", first, second, first]
    assert (choices[0].previous_identity, choices[0].actor) == (first, "tester")


def test_a_kept_pack_can_be_a_parent_but_takes_no_bundled_name(api):
    api.UsePack(files=files_of(STATION))
    child = api.GetPack(files=files_of("extends: lab", "child"))
    assert [each.partition("@")[0] for each in child.extends] == ["lab", "base"]
    assert api.UsePack(files=files_of(STATION, "base")).pack.type_count == 29
    assert api.UsePack(name="base").pack.type_count == 27


def test_each_source_is_widened_under_its_own_pack(api):
    for source in ("main", "field"):
        api.load(NOTES, source=source)
    api.UsePack(source="field", files=files_of(STATION))
    notes = api.QueryNotes(all_sources=True, filter={"types": ["warden"]}).notes
    assert [(note.source, note.path) for note in notes] == [("field", "people/Ines.md")]
    switches = api.UsePack(files=files_of("", "other")).sources
    assert [(s.source, s.tier, s.changed) for s in switches] == [
        ("field", 3, False),
        ("main", 4, True),
    ]


def test_a_page_token_does_not_cross_a_switch(api):
    api.load(NOTES)
    token = api.QueryNotes(page_size=1).next_page_token
    api.UsePack(files=files_of(STATION))
    with refused("INVALID_PAGE_TOKEN"):
        api.QueryNotes(page_size=1, page_token=token)


def test_a_broken_pack_changes_nothing(either_api):
    revision = either_api.load(NOTES).revision
    with refused("INVALID_PACK", "lab.yaml:4", "ghost"):
        either_api.UsePack(source="new", files=files_of("extends: ghost"))
    assert (either_api.GetStatus().revision, len(either_api.ListSources().sources)) == (revision, 1)


def test_a_strict_source_lists_its_offenders_first(either_api):
    api = either_api
    api.UsePack(files=files_of(STATION))
    api.load({"w.md": "---\ntype: warden\n---\n", "old.md": "---\nschema: {x: string}\n---\n"})
    api.UpdateSchemaMode(mode=pb.SCHEMA_MODE_STRICT)
    with refused("SCHEMA_VIOLATION", "zine"):
        api.write("z.md", "---\ntype: zine\n---\n")
    assert not api.write("z.md", "---\ntype: zine\n---\n", source="lenient").findings

    with refused("SCHEMA_VIOLATION", "w.md") as caught:
        api.UsePack(name="base")
    assert brief(caught.value.findings) == ["type unknown_type 2"]
    assert caught.value.findings[0].suggestion == "person"
    assert api.GetActivePack().name == "lab"
    assert api.UsePack(name="base", force=True).finding_count == 1
    assert api.GetActivePack().name == "base"


@pytest.mark.embedded_only
def test_reads_never_apply_a_pack_and_a_server_does(api, tmp_path, monkeypatch):
    api.load(NOTES)
    (tmp_path / "lab.yaml").write_text(manifest(STATION))
    monkeypatch.setenv("NOTELITH_SCHEMA_PACK", str(tmp_path / "lab.yaml"))
    assert api.found(types=["warden"]) == ["people/Ines.md"]
    api.write("b.md")
    assert api.found(types=["survey"]) == []
    with Server(tmp_path / "store", env=dict(os.environ)):
        assert api.found(types=["survey"]) == ["surveys/May.md"]
    monkeypatch.delenv("NOTELITH_SCHEMA_PACK")
    (tmp_path / "lab.yaml").unlink()
    assert api.GetNote(ref="May").note.type == "survey"
    api.assert_sound()
