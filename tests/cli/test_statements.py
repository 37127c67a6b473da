"""`query -`, `--csv`, and the caret under an error."""

import csv
import io
import json
import subprocess

import pytest

from notelith.core import limits


def documents(result):
    return [json.loads(line) for line in result.data.splitlines()]


def test_each_line_is_answered_before_the_next_is_sent(notelith):
    notelith.vault({"a.md": ""})
    with notelith.spawn("query - --json", stdin=subprocess.PIPE) as process:

        def ask(statement):
            process.stdin.write(f"{statement}\n".encode())
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        assert ask("MATCH (n) RETURN count(n)")["rows"] == [[1]]
        assert ask("MATCH (n) DELETE n")["error"]["reason"] == "invalid_argument"
        notelith("write b.md", stdin="new")
        assert ask("MATCH (n) RETURN count(n)")["rows"] == [[2]]
        process.stdin.close()
        assert process.wait() == 1


def test_a_bom_crlf_and_blank_lines_are_ordinary(notelith):
    lines = "\ufeffRETURN $a\r\n\r\n \t\nRETURN 'é\u2028';\r\nRETURN 1.0"
    result = notelith("query - --json --param a=1", stdin=lines)
    assert repr([each["rows"] for each in documents(result)]) == repr(
        [[[1]], [["é\u2028"]], [[1.0]]]
    )
    assert notelith("query -", stdin=lines.replace("$a", "2")).lines[:3] == ["2", "2", ""]
    assert notelith("query -", stdin="").out == ""


def test_a_refused_line_is_named_and_the_rest_are_answered(notelith):
    huge = b" " * (limits.ALL["message_bytes"] + 9) + b"RETURN 0"
    lines = [b"", b"RETURN 1 +", b"RETURN '\xff'", huge, b"MATCH (n:none) RETURN 5"]
    result = notelith("query - --json", stdin=b"\n".join(lines), status=1)
    *refused, last = documents(result)
    messages = [each["error"]["message"] for each in refused]
    assert [each["error"]["metadata"]["line"] for each in refused] == ["2", "3", "4"]
    assert messages[0].startswith("line 2, column 11: ")
    assert messages[1] == "line 3: byte 9 is not valid UTF-8"
    assert "query_bytes" in messages[2]
    assert (last["columns"], last["notices"][0]["line"]) == (["5"], 5)
    assert "^" not in result.err.splitlines()[1]


@pytest.mark.parametrize(
    ("statement", "line", "indent"),
    [
        ("MATCH (n)\r\n\tRETURN m\r\nLIMIT 1", " RETURN m", 8),
        ("RETURN '日本\x1b', m", "RETURN '日本\\x1b', m", 19),
        (f"RETURN '{'a' * 99}', m, '{'b' * 99}'", f"...{'a' * 44}', m, '{'b' * 18}...", 50),
    ],
)
def test_a_caret_is_under_the_mistake(notelith, statement, line, indent):
    result = notelith("query", statement, status=1)
    assert (result.out, result.err.splitlines()[1:]) == ("", [f"  {line}", f"  {' ' * indent}^"])


def test_csv_keeps_numbers_and_lets_no_text_be_a_formula(notelith):
    dangerous = ["=1+1", "+1", "-5", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"]
    plain = ['a,"b"\r\nc', "é = 1", ""]
    others = [-5, -2.5, True, None, ["=1", 2], {"k": "é"}]
    values = json.dumps([*dangerous, *plain, *others])
    result = notelith("query --csv", "UNWIND $all AS v RETURN v AS `=v`", f"--param=all={values}")
    assert result.data.startswith(b"'=v\r\n'=1+1\r\n")
    cells = [cell for (cell,) in csv.reader(io.StringIO(result.out, newline=""), strict=True)]
    guarded = [f"'{text}" for text in dangerous]
    assert cells[1:] == [*guarded, *plain, "-5", "-2.5", "true", "", '["=1", 2]', '{"k": "é"}']


def test_csv_holds_only_rows(notelith):
    notelith.vault({"a.md": "- [read] 2026-07-20\n", "b.md": "- [read] 2026-07-21\n"})
    statement = "PROFILE MATCH (n) RETURN n, n.read, n.raed ORDER BY n.path"
    result = notelith("query --csv --limit 1", statement)
    head, row = csv.reader(result.lines)
    assert head == ["n", "n.read", "n.raed"]
    assert row == ["a", "2026-07-20", ""]
    assert all(words in result.err for words in ("ScanAll", "did you mean", "more rows"))
    assert notelith("query - --csv", stdin="RETURN 1 AS a\nRETURN 2 AS b").data == (
        b"a\r\n1\r\n\r\nb\r\n2\r\n"
    )


def test_csv_needs_a_statement_and_excludes_json(notelith):
    assert "need a statement" in notelith("query --csv", status=2).err
    assert "not both" in notelith("query 'RETURN 1' --csv --json", status=2).err


@pytest.mark.parametrize("number", ["1e-05", "1E+22", "2.5e-7"])
def test_a_float_with_an_exponent_is_set_as_a_float(notelith, number):
    notelith.vault({"a.md": ""})
    notelith(f"edit a --set-json p={number}")
    assert notelith.json("query", "MATCH (n) RETURN n.p")["rows"] == [[float(number)]]
