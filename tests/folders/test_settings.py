"""Settings files as people save them, through InspectFolder and a real scan."""

import json

import pytest

from notelith.folders import inspection
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, DIALECT_OBSIDIAN, PageNaming

APP, CONFIG = ".obsidian/app.json", "logseq/config.edn"
NOTES = ["Archive/a.md", "Archived.md", "Templates/t.md", "a.md", "c++ (old)/x.md", "sub/a.tmp.md"]
GRAPH = """\
;; :file/name-format :legacy
{:meta/version 1 , :hidden   ["/Archive/" ; not "a.md"
                              "sub"]
 #_:hidden #_["a.md"]
 :default-queries {:journals [{:title "🔨 ; NOW" :inputs [:14d :today]
   :query [:find (pull ?h [*]) :in $ ?s :where [(contains? #{"NOW"} ?m)] [(>= ?d ?s)]]
   :result-transform (fn [r] (sort-by (fn [h] (get h :block/priority "Z")) r))}]}
 :journal/page-title-format
   "EEE, dd.MM.yyyy"
 :file/name-format	:triple-lowbar}
;; the end"""


@pytest.fixture
def inspect(api, folder):
    """Returns InspectFolder's reply, and the notes that a scan then skips."""

    def run(settings):
        folder.put(dict.fromkeys(NOTES, "x") | settings)
        reply = inspection.inspect(api.caller, "", folder.root)
        return reply, sorted(set(NOTES) - set(inspection.scan(folder.root, reply).paths))

    return run


@pytest.mark.parametrize(
    ("filters", "skipped"),
    [
        (["Archive/"], ["Archive/a.md"]),
        (["archive"], ["Archive/a.md", "Archived.md"]),
        (["c++ (old)/", "a.md"], ["a.md", "c++ (old)/x.md"]),
        ([r"/\.TMP\.md$/", r"/^templates\//"], ["Templates/t.md", "sub/a.tmp.md"]),
        (["", " ", "/", "//", "///", ".", "./", "\ud800"], []),
        (None, []),
    ],
)
def test_excluded_files(inspect, filters, skipped):
    reply, found = inspect({APP: json.dumps({"userIgnoreFilters": filters})})
    assert (reply.dialect, found, [*reply.failed]) == (DIALECT_OBSIDIAN, skipped, [])


def test_a_pattern_that_cannot_be_used_is_a_warning(inspect):
    reply, found = inspect({APP: '{"userIgnoreFilters": ["/^(?!a)/", "/(/", "Archive/"]}'})
    assert found == ["Archive/a.md"]
    assert [each.path for each in reply.warnings] == [APP, APP]
    assert "look-around" in reply.warnings[1].message


@pytest.mark.parametrize(
    ("path", "key"),
    [
        (".obsidian/templates.json", "folder"),
        (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
    ],
)
def test_templates_folder(inspect, path, key):
    for value in ("Templates", "/Templates/", "./Templates", "Templates\\"):
        assert inspect({path: json.dumps({key: value})})[1] == ["Templates/t.md"]
    for value in ("", " ", "/", ".", "./", "Temp", None):
        assert inspect({path: json.dumps({key: value})})[1] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_logseq_config(inspect, encoding, newline):
    reply, found = inspect({CONFIG: GRAPH.replace("\n", newline).encode(encoding)})
    assert [*reply.failed] == []
    assert (reply.dialect, found) == (DIALECT_LOGSEQ, ["Archive/a.md", "sub/a.tmp.md"])
    assert reply.marks.page_naming == PageNaming(journal_title_format="EEE, dd.MM.yyyy")


@pytest.mark.parametrize("config", ["{}", '{:hidden ["" "/"]}', "{:file/name-format :legacy}"])
def test_a_config_without_triple_lowbar_has_legacy_names(inspect, config):
    reply, found = inspect({CONFIG: config})
    assert (reply.marks.page_naming.legacy_file_names, found) == (True, [])


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (APP, '{"userIgnoreFilters":\n["a",]}', "line 2"),
        (APP, "[]", "not a JSON object"),
        (APP, '{"userIgnoreFilters": "a"}', "userIgnoreFilters is not a list"),
        (APP, "[" * 100_000, "not JSON"),
        (APP, " " * 300_000, "over 256 KiB"),
        (CONFIG, '{:hidden ["a"]\n:b ]}', "line 2"),
        (CONFIG, '{:hidden ["a"]', "ends too soon"),
        (CONFIG, '{:hidden ["a"]\n\n`}', "line 3"),
        (CONFIG, "{:a #unknown 1}", "not EDN"),
        (CONFIG, "{:a 1/0}", "not EDN"),
        (CONFIG, "[1]", "not an EDN map"),
        (CONFIG, "{:journal/page-title-format 3}", "is not text"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_reported_and_gives_no_settings(inspect, path, text, cause):
    reply, found = inspect({path: text})
    (failed,) = reply.failed
    assert (failed.path, found, reply.marks.HasField("page_naming")) == (path, [], False)
    assert cause in failed.reason
