import re
from pathlib import Path


def test_each_promise_has_a_test_of_its_name():
    here = Path(__file__).parent
    page = (here.parents[1] / "docs/guarantees.md").read_text("utf-8")
    promises = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    sources = "".join(path.read_text("utf-8") for path in here.parent.rglob("test_*.py"))
    tests = re.findall(r"^(?:async )?def test_(\w+)\(", sources, re.MULTILINE)
    assert len(promises) == len(set(promises)) == len(re.findall(r"^\| `", page, re.MULTILINE)) > 0
    assert set(promises) - set(tests) == set()
