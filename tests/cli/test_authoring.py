import shlex
import sys


def test_a_pack_is_started_edited_compared_and_shared(notelith):
    notelith("schema init lab")
    assert "exists" in notelith("schema init lab", status=1).err
    notelith(
        "schema edit lab.yaml --add-type rig=entity --add-prefix rig=rigs/ --add-verb feeds=fed_by"
    )
    before = (notelith.folder / "lab.yaml").read_text()
    assert "# A type has a primitive" in before
    notelith("schema edit lab.yaml --add-type rig=thing", status=1)
    assert (notelith.folder / "lab.yaml").read_text() == before
    notelith("schema validate lab.yaml")
    notelith("schema fork lab.yaml shop")
    notelith("schema edit shop.yaml --remove-prefix rig=rigs/ --remove-verb feeds")
    assert (
        '~ page_types.rig.path_prefixes: ["rigs/"] -> []'
        in notelith("schema diff lab.yaml shop.yaml").lines
    )
    notelith("schema bundle lab.yaml")
    notelith("schema install lab-0.1.0.gbrain-schema")
    notelith("schema use lab")
    assert "0 differences" in notelith("schema diff lab.yaml").out


def test_a_bundled_pack_is_forked_with_its_comments(notelith):
    assert "fork" in notelith("schema edit base --add-type a=media", status=1).err
    notelith("schema fork person-first mine")
    assert "# A query for any" in (notelith.folder / "mine.yaml").read_text()
    assert [
        each["path"] for each in notelith.json("schema diff person-first mine.yaml")["differences"]
    ] == ["name", "version"]


def test_an_editors_text_is_checked_and_never_lost(notelith, monkeypatch, tmp_path):
    def edit_with(addition, status):
        program = f"import sys; open(sys.argv[1], 'a').write({addition!r})"
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", program]))
        return notelith("schema edit", status=status)

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    notelith("schema edit --add-type rig=entity")
    kept = edit_with("oops: [", 1).err.split()[-1]
    assert (tmp_path / kept).read_text().endswith("oops: [")
    edit_with("description: Mine.\n", 0)
    assert notelith.json("schema show")["pack"]["description"] == "Mine."


def test_each_fix_that_doctor_names_can_be_pasted(notelith):
    notes = {f"recipes/{n}.md": "" for n in range(1001)} | {"a.md": "---\ntype: odd\n---\n[[Gone]]"}
    notelith.vault(notes)
    problems = notelith.json("doctor")["problems"]
    assert [each["check"] for each in problems] == [
        "types_declared",
        "pack_fits",
        "links_resolve",
        "index_current",
    ]
    for each in problems:
        notelith(each["fix"].removeprefix("notelith"))
    notelith("schema review-candidates --accept odd=media")
    assert [each["check"] for each in notelith.json("doctor")["problems"]] == ["links_resolve"]


def test_types_are_drawn_as_text(notelith):
    notelith.vault({"people/A.md": '- "a|b" [[B]]', "B.md": "---\ntype: 'x\"]'\n---\n"})
    assert '      --a|b x1--> x"]' in notelith("schema graph --used").lines
    assert '-->|"a#124;b x1"|' in notelith("schema graph --format mermaid").out
