import gzip
import io
import json
import tarfile
from contextlib import closing

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.schema.bundled import bundled_names
from support.api import Api, refused

HEAD = "api_version: gbrain-schema-pack-v1\nname: {}\nversion: 1.0.0\n"
LAB = f"""# Our lab.
{HEAD.format("lab")}page_types:
  # The people.
  - {{name: researcher, primitive: entity, aliases: [person]}}  # most of us
  - name: rig
    primitive: entity
    path_prefixes: ["rigs/"]
  # The work.
  - name: run
    primitive: temporal
    fields:
      uses: Rig
# The end.
"""


def files(*texts):
    return {"files": [{"name": f"{at}.yaml", "content": text} for at, text in enumerate(texts)]}


def edit(remove=False, section="", **entry):
    return {"section": section, "entry": json.dumps(entry), "remove": remove}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_lines(either_api, end):
    edits = [
        edit(name="Researcher", aliases=["staff"]),
        edit(True, name="rig"),
        edit(name="no", primitive="media"),
    ]
    reply = either_api.EditPack(pack={"files": files(LAB.replace("\n", end))}, edits=edits)
    old, new = LAB.splitlines(), reply.content.removesuffix(end).split(end)
    assert [line for line in old if line not in new] == [old[at] for at in (6, 7, 8, 9)]
    assert "[person, staff]}" in new[6]
    assert new[6].endswith("# most of us")
    assert new[7:9] == ["  # The work.", "  - name: run"]
    assert reply.revision == 0


def test_a_stored_pack_is_replaced_wherever_it_is_chosen(api):
    api.load({"boats/Kestrel.md": "", "crew/Ines.md": ""}, source="a")
    api.load({"boats/Tern.md": ""}, source="b")
    api.UsePack(source="a", files=files(LAB))
    api.UsePack(source="b", name="lab")
    edits = [
        edit(name="boat", primitive="entity", path_prefixes=["boats/"]),
        edit(name="person", path_prefixes=["crew/"]),
    ]
    start = api.GetStatus().revision
    reply = api.EditPack(source="a", edits=edits)
    assert (reply.pack.version, reply.revision, api.GetActivePack().name) == (
        "1.0.1",
        start + 1,
        "base",
    )
    assert (api.found("a", types=["person"]), api.found("b", types=["boat"])) == (
        ["crew/Ines.md"],
        ["boats/Tern.md"],
    )
    assert "# Our lab." in api.GetPack(name="lab").files.files[0].content
    assert (
        "people/"
        in next(t for t in api.GetPack(name="lab").page_types if t.name == "person").path_prefixes
    )
    api.UsePack(source="b", previous=True)
    assert api.found("b", types=["boat"]) == []
    assert [each.fix for each in api.Diagnose().problems if each.check == "source_drift"] == [
        "notelith schema use lab --source b"
    ]


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("INVALID_PACK", edit(name="x")),
        ("INVALID_PACK", edit(name="x", primitive="media", path_prefixes=["rigs/"])),
        ("INVALID_PACK", edit(name="x", primitive="media", when=[{}])),
        ("INVALID_ARGUMENT", edit(True, name="person")),
        ("INVALID_ARGUMENT", edit(True, name="rig", aliases=["none"])),
        ("INVALID_ARGUMENT", edit(section="version", name="x")),
        ("INVALID_ARGUMENT", {"entry": "[1"}),
    ],
)
def test_a_bad_edit_changes_nothing(api, reason, change):
    revision = api.UsePack(files=files(LAB)).revision
    with refused(reason):
        api.EditPack(edits=[change])
    assert api.GetStatus().revision == revision


def test_a_condition_types_what_no_prefix_does(api):
    when = [
        {"keys": ["isbn"], "tags": ["Read"]},
        {"values": {"kind": "Novel"}},
        {"categories": ["plot"], "verbs": ["by"]},
    ]
    api.EditPack(edits=[edit(name="book", primitive="media", when=when)])
    texts = [
        "---\nisbn:\ntags: [read]\n---\n",
        '---\nkind: ["[[novel]]"]\n---\n',
        "- [Plot] x\n- by [[A]]",
        "- [plot] x",
    ]
    api.load({f"notes/{at}.md": text for at, text in enumerate(texts)} | {"people/A.md": texts[0]})
    assert api.found(types=["book"]) == ["notes/0.md", "notes/1.md", "notes/2.md"]


def test_packs_differ_field_by_field(either_api):
    other = (
        LAB.replace("uses: Rig", "uses?: Rig")
        .replace("aliases: [person]", "aliases: []")
        .replace("name: rig", "name: bench")
    )
    reply = either_api.DiffPacks(before={"files": files(LAB)}, after={"files": files(other)})
    assert {each.path: (bool(each.before), bool(each.after)) for each in reply.differences} == {
        "page_types.researcher.aliases": (True, True),
        "page_types.rig": (True, False),
        "page_types.bench": (False, True),
        "page_types.run.fields.uses": (True, False),
        "page_types.run.fields.uses?": (False, True),
    }
    assert not either_api.DiffPacks(before={"name": "base"}).differences


def test_a_type_is_explained_drawn_and_linted_with_its_notes(either_api):
    api, run = either_api, "---\ntype: run\n---\n"
    api.load(
        {
            "rigs/A.md": "",
            "r1.md": f"{run}- uses [[A]]",
            "people/r2.md": run,
            "x.md": "---\ntype: odd\n---\n",
        }
    )
    lint = api.LintPack(files=files(LAB), against_notes=True)
    assert [each.rule for each in lint.note_problems] == [
        "type_not_declared",
        "type_unused",
        "type_against_path",
        "field_findings",
    ]
    api.UsePack(files=files(LAB))
    (uses,) = (each for each in api.GetTypeGraph().edges if each.verb == "uses")
    assert (uses.from_type, uses.to_type, uses.declared, uses.link_count) == ("run", "rig", True, 1)
    said = " ".join(api.ExplainType(type="Run").sentences)
    assert all(
        words in said
        for words in ("lab, which extends base", "from temporal", "must have `uses`", "has 2 of")
    )
    assert "aliased by `researcher`" in " ".join(api.ExplainType(type="person").sentences)
    assert api.ExplainType(type="odd").note_count == 1
    with refused("SCHEMA_NOT_FOUND", "did you mean `researcher`"):
        api.ExplainType(type="reseacher")


def test_the_examples_are_there_and_clean(api):
    examples = {
        "minimal",
        "person-first",
        "media-archive",
        "temporal-archive",
        "research-notebook",
        "founder-ops",
        "personal-archive",
    }
    assert examples <= set(bundled_names())
    for name in bundled_names():
        reply = api.LintPack(name=name)
        assert ([*reply.problems], [*reply.ignored]) == ([], [])


@pytest.fixture
def elsewhere(tmp_path):
    with closing(EmbeddedCaller(tmp_path / "elsewhere", "tester")) as caller:
        yield Api(caller)


def test_a_bundle_is_reproducible_and_brings_its_parents(elsewhere, served_api):
    api = elsewhere
    api.UsePack(files=files(LAB))
    child = f"# Mine.\n{HEAD.format('child')}extends: lab\n"
    made = api.BundlePack(pack={"files": files(child)})
    assert made.archive == served_api.BundlePack(pack={"files": files(child, LAB)}).archive
    assert made.archive[4:8] == bytes(4)
    assert served_api.InstallPack(archive=made.archive).pack.identity == made.pack.identity
    assert served_api.GetActivePack().name == "base"
    assert served_api.BundlePack(pack={"name": "child"}).archive == made.archive
    other = archive({"package/pack.yaml": HEAD.format("child"), "package/README.md": "Hello"})
    with refused("INVALID_PACK", "replaces it only"):
        served_api.InstallPack(archive=other)
    assert served_api.InstallPack(archive=other, replace=True).pack.type_count == 27


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in members.items():
            info, data = tarfile.TarInfo(name), b""
            if isinstance(content, bytes):
                info.type, info.linkname = content, "pack.yaml"
            else:
                info.size = len(data := content.encode())
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("members", "reason", "words"),
    [
        (
            {"skillpack.json": '{"api_version": "gbrain-skillpack-v1"}'},
            "INVALID_PACK",
            "is a skillpack",
        ),
        ({"pack.yaml": "api_version: gbrain-skillpack-v1"}, "INVALID_PACK", "is a skillpack"),
        ({"../up.yaml": ""}, "INVALID_PACK", "leaves it"),
        ({"/abs.yaml": ""}, "INVALID_PACK", "leaves it"),
        ({"a\\..\\..\\b": ""}, "INVALID_PACK", "leaves it"),
        ({"soft": tarfile.SYMTYPE}, "INVALID_PACK", "a link"),
        ({"hard": tarfile.LNKTYPE}, "INVALID_PACK", "a link"),
        ({"./pack.yaml": LAB}, "INVALID_PACK", "twice"),
        ({"pack.json": LAB}, "INVALID_PACK", "several manifests"),
        ({"pack.yaml": HEAD.format("base")}, "INVALID_PACK", "bundled"),
        ({"big": "x" * (2 << 20)}, "LIMIT_EXCEEDED", "archive_file_bytes"),
        ({f"f{n}": "" for n in range(1001)}, "LIMIT_EXCEEDED", "archive_files"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_archive_is_refused_with_nothing_written(api, members, reason, words):
    with refused(reason, words):
        api.InstallPack(archive=archive({"pack.yaml": LAB} | members))
    assert api.GetStatus().revision == 0


def test_what_is_no_archive_of_a_pack_is_refused(api):
    good = archive({"pack.yaml": LAB})
    for data, name, words in [
        (good[:-20], "", "whole"),
        (b"", "", "whole"),
        (good, "x.gbrain-skillpack", "skillpack"),
        (archive({"a.txt": ""}), "", "no pack"),
    ]:
        with refused("INVALID_PACK", words):
            api.InstallPack(archive=data, file_name=name)
    with refused("LIMIT_EXCEEDED", "archive_bytes"):
        api.InstallPack(archive=gzip.compress(bytes(64 << 20), 1))
