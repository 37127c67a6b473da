"""The page for people moving over, against the rules and against Basic Memory itself."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/moving-from-basic-memory.md").read_text("utf-8")


@pytest.fixture(scope="module")
def rules():
    return runpy.run_path(str(ROOT / "tools/basic_memory_rules.py"))


def test_the_page_has_one_row_for_each_rule(rules):
    compared = PAGE.partition("## How notes are read")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (?!Difference )([^|]+?) \|", compared, re.MULTILINE)
    assert sorted(rows) == sorted(rules["RULES"])


@pytest.mark.parametrize(
    ("field", "ours", "theirs", "text", "facts"),
    [
        ("title", "Hive", "Hive log", "", []),
        ("tags", ["a"], ["a", "b"], "", []),
        ("observation", None, ["queen", "blue", [], ""], "- [queen] blue", ["list item"]),
        ("observation", None, ["", "a #b", ["b"], ""], "- a #b", ["list item"]),
        ("content", ["blue (seen)", ""], ["blue", "seen"], "[queen] blue (seen)", []),
        ("hashtags", [], ["b"], "[queen] blue #b", []),
        ("link", None, ["uses", "Smoker", ""], "- uses [[Smoker]]", ["list item"]),
        ("verb", ["links_to", ""], ["uses", ""], "- uses [[Smoker]]", []),
        ("edge", None, "Smoker.md", "[[Smoker]]", []),
        ("edge", None, "Smoker.md", "[[it|Smoker]]", ["label first"]),
        ("edge", "Veil.md", None, "[[Smoker]]", []),
    ],
)
def test_no_rule_excuses_a_plain_fault(rules, field, ours, theirs, text, facts):
    fault = rules["Difference"]("a.md", field, ours, theirs, text, frozenset(facts))
    assert rules["explain"](fault) is None


@pytest.mark.skipif(
    "BASIC_MEMORY_PYTHON" not in os.environ,
    reason="BASIC_MEMORY_PYTHON does not name a Python that has basic-memory",
)
def test_the_tricky_notes_show_every_listed_difference_and_no_other(rules):
    tool, notes = ROOT / "tools/compare_basic_memory.py", Path(__file__).with_name("tricky")
    command = [sys.executable, tool, os.environ["BASIC_MEMORY_PYTHON"], notes]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert set(re.findall(r"^ +\d+  (.+)", done.stdout, re.MULTILINE)) == set(rules["RULES"])
