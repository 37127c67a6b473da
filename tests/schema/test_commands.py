import json
import shlex

import pytest

from notelith.cli.main import main
from notelith.schema.bundled import bundled_names
from schema.packs import manifest, schema_note
from support.servers import Server

LAB = "page_types: [{name: warden, primitive: entity, aliases: [person], path_prefixes: [w/]}]\n"


@pytest.fixture(params=["embedded", "served"])
def run(request, tmp_path, monkeypatch, capsys):
    def run(line, status=0):
        code = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert code == status, out + err
        return json.loads(out) if "--json" in line else out + err

    monkeypatch.chdir(tmp_path)
    if request.param == "embedded":
        monkeypatch.setenv("NOTELITH_STORE", str(tmp_path / "store"))
        yield run
    else:
        with Server(tmp_path / "store") as server:
            monkeypatch.setenv("NOTELITH_SERVER", server.address)
            yield run


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_packs(run, tmp_path):
    child = manifest("extends: lab\nphases: [dream]\n", "child")
    lay_out(tmp_path, {"lab.yaml": manifest(LAB), "child.yaml": child, "v/w/Ines.md": "Text."})
    run("import v")
    assert "child.yaml:5: note: `phases`" in run("schema lint child.yaml")
    assert "warden: 0 -> 1" in run("schema use child.yaml --dry-run")
    assert "7, the default" in run("schema active")
    run("schema use child.yaml")
    assert run("schema active --json")["tier"] == 4
    assert run("schema active --pack base --json")["tier"] == 1
    bundled = {pack["name"]: pack["bundled"] for pack in run("schema list --json")["packs"]}
    assert bundled == dict.fromkeys(bundled_names(), True) | {"child": False}
    assert "warden" in run("schema show")
    assert "0 errors" in run("schema lint")
    (tmp_path / "whole.json").write_text(run("schema show --manifest"))
    assert run("schema show whole.json --json")["pack"]["type_count"] == 28
    assert "for links to three notes" in run("schema score Ines")
    assert "0 problems" in run("doctor")
    run("schema use --previous")
    assert "(unset)" in run("schema history").splitlines()[0]
    assert "no pack `chidl`; did you mean `child`" in run("schema use chidl", 1)
    assert "gone.yaml" in run("schema use gone.yaml", 1)
    run("schema use child --previous", 2)


def test_the_fixes_for_a_strict_switch_can_be_pasted(run, tmp_path):
    notes = {f"v/-it's {n}.md": "---\ntype: warden\n---\n" for n in range(60)}
    lay_out(tmp_path, notes | {"lab.yaml": manifest(LAB)})
    run("schema use lab.yaml")
    run("import v")
    run("schema mode strict")
    assert run("schema mode") == "strict\n"
    run("schema use base --dry-run", 1)
    fixes = [line for line in run("schema use base", 1).splitlines() if "notelith edit" in line]
    assert len(fixes) == 60
    run("schema use base --force")
    assert "did you mean" not in run("schema audit")
    assert "1 undeclared type in 60 notes" in run("doctor")
    run(fixes[0].strip().removeprefix("notelith"))
    assert "59 errors" in run("validate", 1)


def test_schemas(run, tmp_path):
    task = "---\ntype: task\n---\n- [status] {}\n"
    lay_out(tmp_path, {f"v/{n}.md": task.format(["open", "done"][n % 2]) for n in range(4)})
    run("import v")
    assert run("schema audit --json")["types"][0]["type"] == "task"
    assert "status(enum): [done, open]" in run("schema infer task --save")
    assert "already" in run("schema infer task --save other.md", 1)
    run("schema infer nothing", 1)
    assert run("schema export task --json")["required"] == ["status"]
    run("edit 0 --replace open opne")
    assert "0.md:4: warning: `status` must be done or open, not `opne`" in run("validate")
    assert run("validate --type task --strict --json", 1)["findings"][0]["suggestion"] == "open"
    assert "against schemas/task.md" in run("validate 1")
    assert "`opne`" in run("schema diff task")
    run(f"write schemas/task.md --content {shlex.quote(schema_note('status: string'))}")
    run("schema mode strict")
    assert "status" in run("edit 1 --remove-observation status ''", 1)
    run("validate ''", 2)


def test_doctor_reports_a_pack_that_is_not_applied(tmp_path, monkeypatch, capsys):
    lay_out(tmp_path, {"lab.yaml": manifest(LAB), "v/w/Ines.md": ""})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTELITH_STORE", "store")
    main(["import", "v"])

    def problems():
        capsys.readouterr()
        main(["doctor", "--json"])
        return json.loads(capsys.readouterr().out)["problems"]

    (tmp_path / "notelith.yml").write_text("schema: lab.yaml")
    (problem,) = problems()
    assert problem["check"] == "pack_applied"
    assert main(shlex.split(problem["fix"])[1:]) == 0
    assert problems() == []
    (tmp_path / "lab.yaml").unlink()
    assert [each["check"] for each in problems()] == ["pack_loads"]
