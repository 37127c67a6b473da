"""What `notelith query STATEMENT` prints."""

import json

import pytest

from notelith.cli.main import main
from support.stores import opened


@pytest.fixture
def query(tmp_path, capsys):
    with opened(tmp_path) as api:
        api.load({"a.md": "- [read] 2026-07-20\n- [say] \x1b[2J\n- cites [[b]]\n", "b.md": ""})

    def run(*words):
        status = main(["query", *words, "--store", str(tmp_path)])
        return status, *capsys.readouterr()

    return run


def test_a_table_shows_each_value_as_text(query):
    statement = "MATCH p = (b)<--(a) RETURN p, a.say AS say, [a, null, true, {k: ''}] AS list"
    assert query(statement)[1].splitlines() == [
        "p                   say      list",
        'b.md <-cites- a.md  \\x1b[2J  [a.md, null, true, {k: ""}]',
    ]


def test_a_parameter_is_json_or_else_typed_as_a_field_is(query):
    given = ["a=[1, 2.5]", "b=2026-07-20", "c=Bo", 'd="7"', "e=007"]
    statement = "RETURN [v IN $a + [$b, $c, $d, $e] | valueType(v)], 0.0 / 0"
    _, out, _ = query(statement, "--json", *(f"--param={each}" for each in given))
    types = ["integer", "float", "date", "text", "text", "text"]
    assert json.loads(out)["rows"] == [[types, "NaN"]]


def test_a_cut_a_notice_and_a_plan_are_told(query):
    status, out, err = query("PROFILE MATCH (n) RETURN n.raed", "--limit", "1")
    assert status == 0
    assert "ScanAll" in out
    assert err.splitlines() == [
        "Notice: line 1, column 28: no node has the property `raed`; did you mean `read`?",
        "There are more rows than these 1.",
    ]


@pytest.mark.parametrize(
    "words",
    [["RETURN 1", "--tag", "x"], ["--revision", "1"], ["RETURN $a", f"--param=a={2**64}"]],
)
def test_options_that_would_be_ignored_or_cannot_be_sent_are_refused(query, words):
    assert query(*words)[:2] == (2, "")
