"""`parse`, `import` and `export`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from notelith.folders import import_batches as batches
from notelith.v1.note_service_pb2 import ExportNotesResponse, File

BINARY = bytes(range(1, 9)) * 20
SCHEMA = "---\ntype: schema\nentity: Task\nschema:\n  status(enum): [open, done]\n---\n"
any_bytes_name_a_file = pytest.mark.skipif(sys.platform != "linux", reason="names must be UTF-8")


def test_parse_gives_a_line_for_each_file_and_goes_on_after_a_bad_one(notelith):
    notelith.files({"people/Ada.md": "- [born] 1815\n", "bad.md": BINARY})
    result = notelith("parse people/Ada.md gone.md bad.md - --json", stdin="[[Ada]]", status=1)
    ada, gone, bad, piped = map(json.loads, result.lines)
    assert (ada["type"], ada["observations"][0]["content"]) == ("person", "1815")
    assert (ada["tags"], ada["relations"], ada["warnings"]) == ([], [], [])
    assert (gone["path"], gone["error"]["reason"]) == ("gone.md", "file_error")
    assert bad["error"]["reason"] == "unreadable_note"
    assert piped["relations"][0]["target"] == "Ada"
    assert [name in result.err for name in ("gone.md", "bad.md")] == [True, True]
    assert not Path("store").exists()


def test_parse_shows_statements_to_people(notelith):
    notelith.files({"a.md": "---\ntags: [x]\n---\n- [cost] 4 (each)\n- needs [[B#Top]]\n"})
    assert notelith("parse a.md").lines[-4:] == [
        "  observations:",
        "    4  [cost] 4 (each)",
        "  relations:",
        "    5  needs [[B#Top]]",
    ]


def test_parse_prints_frontmatter_as_plain_values(notelith):
    parsed = notelith.json("parse -", stdin="---\na: [01, {b: no}]\n---\n")
    assert parsed["frontmatter"][0]["value"] == ["01", {"b": "no"}]


def test_import_names_a_bad_file_and_stores_the_rest(notelith):
    notelith.files({"v/a.md": "a", "v/bad.md": BINARY, "v/photo.png": BINARY, "v/z.md": "z"})
    report = notelith.json("import v", status=1)
    assert (report["created"], report["updated"], report["skipped"]) == (2, 0, 1)
    assert [file["path"] for file in report["failed"]] == ["bad.md"]
    again = notelith("import v", status=1)
    assert again.out.startswith("0 created, 0 updated, 2 unchanged, 1 skipped, 1 failed")
    assert again.err.startswith("bad.md: failed: ")


@any_bytes_name_a_file
def test_names_that_are_not_utf8(notelith):
    folder = os.fsdecode(b"caf\xe9")
    notelith.files({f"{folder}/a.md": "a", f"{folder}/{folder}.md": "b"})
    report = notelith.json("import", folder, status=1)
    assert (report["created"], len(report["failed"])) == (1, 1)
    assert notelith.json("parse", f"{folder}/{folder}.md")["path"] == r"caf\xe9/caf\xe9.md"
    assert notelith.json("export", f"{folder}2")["written"] == 1
    assert r"caf\xe9" in notelith("parse", f"{folder}.md", status=1).err


def test_import_takes_one_file_or_an_empty_folder(notelith):
    notelith.files({"v/sub/a.md": "a", "v/sub/b.md": "b"})
    assert notelith.json("import v/sub/a.md")["created"] == 1
    assert notelith.paths("query") == ["a.md"]
    Path("empty").mkdir()
    assert notelith.json("import empty")["created"] == 0


@pytest.mark.parametrize("name", ["nowhere", "notes.txt"])
def test_import_refuses_what_holds_no_notes_by_name(notelith, name):
    notelith.files({"notes.txt": "text"})
    assert name in notelith(f"import {name}", status=1).err
    assert not Path("store").exists()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 100)


def test_import_adds_up_its_batches(notelith, small_batches):
    notelith.files({f"v/{n}.md": f"- next [[{n + 1}]]\n" * 3 for n in range(30)})
    report = notelith.json("import v")
    assert report["created"] == 30
    assert report["revision"] > 5
    assert notelith.paths("traverse 0 --depth 40", "nodes") == [f"{n}.md" for n in range(1, 30)]
    notelith("check")


def test_import_reports_findings_and_says_when_it_shortens_them(notelith):
    tasks = {f"v/{n}.md": "---\ntype: task\n---\n" for n in range(25)}
    notelith.files(tasks | {"v/schema.md": SCHEMA})
    assert len(notelith.json("import v --source a")["findings"]) == 25
    assert "and 5 more findings" in notelith("import v --source b").err


def test_strict_import_obeys_a_schema_that_a_later_batch_holds(notelith, small_batches):
    task = "---\ntype: task\n---\n- [status] {}\n\n" + "Some text.\n" * 10
    notelith.files({"v/a.md": task.format("soon"), "v/b.md": task.format("open"), "v/z.md": SCHEMA})
    report = notelith.json("import v --strict", status=1)
    assert [file["path"] for file in report["failed"]] == ["a.md"]
    assert (report["created"], report["unchanged"]) == (2, 0)
    assert notelith.paths("query --order path") == ["b.md", "z.md"]


def test_export_returns_bytes_and_write_times(notelith):
    data = "\ufeff- [a] é\r\n".encode("utf-16-le")
    notelith.files({"v/deep/er/a.md": data})
    os.utime("v/deep/er/a.md", (0, 1_500_000_000))
    notelith("import v")
    assert notelith.json("export out")["written"] == 1
    copy = Path("out/deep/er/a.md")
    assert (copy.read_bytes(), copy.stat().st_mtime) == (data, 1_500_000_000)
    assert notelith("get a --raw").data == data


def test_export_keeps_a_differing_file_unless_told(notelith):
    notelith.vault({"a.md": "a", "b.md": "b", "c.md": "c"})
    notelith.files({"out/a.md": "mine", "out/b.md": "b"})
    Path("out/a.md").chmod(0o640)
    report = notelith.json("export out", status=1)
    assert (report["written"], report["unchanged"], report["failed"][0]["path"]) == (1, 1, "a.md")
    assert Path("out/a.md").read_text() == "mine"
    notelith("export out --overwrite")
    assert {p.name: p.read_text() for p in Path("out").iterdir()} == {
        f"{name}.md": name for name in "abc"
    }
    assert Path("out/a.md").stat().st_mode & 0o777 == 0o640


def test_export_goes_on_past_what_is_in_the_way_and_follows_no_link_out(notelith):
    notelith.vault({"a.md": "a", "blocked/b.md": "b", "c.md": "c", "linked/d.md": "d", "e.md": "e"})
    notelith.files({"out/a.md/keep": "", "out/blocked": "", "elsewhere/c.md": "theirs"})
    Path("out/c.md").symlink_to("../elsewhere/c.md")
    Path("out/linked").symlink_to("../elsewhere")
    report = notelith.json("export out --overwrite", status=1)
    failed = sorted(file["path"] for file in report["failed"])
    assert failed == ["a.md", "blocked/b.md", "c.md", "linked/d.md"]
    assert Path("out/e.md").read_text() == "e"
    assert [p.read_text() for p in Path("elsewhere").iterdir()] == ["theirs"]


def test_a_refused_export_leaves_no_folder(notelith):
    notelith("export out --source missing", status=1)
    assert not Path("out").exists()


def test_export_stays_in_its_folder_whatever_a_server_sends(notelith):
    bad = ["../up.md", "a/../../up.md", str(Path.cwd() / "up.md"), "", "a\0.md", "run.sh"]
    reply = ExportNotesResponse(files=[File(path=path, data=b"x") for path in [*bad, "good.md"]])
    export = grpc.unary_stream_rpc_method_handler(lambda *_: iter([reply.SerializeToString()]))
    service = grpc.method_handlers_generic_handler(
        "notelith.v1.NoteService", {"ExportNotes": export}
    )
    with ThreadPoolExecutor(1) as threads:
        server = grpc.server(threads, [service])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            report = notelith.json(f"export out --server 127.0.0.1:{port}", status=1)
        finally:
            server.stop(None).wait()
    assert [file["path"] for file in report["failed"]] == bad
    assert sorted(map(str, Path().rglob("*"))) == ["out", "out/good.md"]
