"""Every source path that the contributors' pages put in backticks exists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The pages give Python paths from the package, and all others from the checkout.
BASES = (ROOT, ROOT / "service/notelith")
PATH = re.compile(r"`([\w.-]+/[\w./-]*|[\w-]+\.(?:pyi?|rs|proto|toml|lock|md))`")


@pytest.mark.parametrize("page", ["docs/architecture.md", "docs/glossary.md", "CONTRIBUTING.md"])
def test_the_paths_that_a_page_names_exist(page):
    paths = PATH.findall((ROOT / page).read_text("utf-8"))
    assert paths
    assert [path for path in paths if not any((base / path).exists() for base in BASES)] == []
