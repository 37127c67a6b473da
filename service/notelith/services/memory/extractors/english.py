"""The word lists of `english.yaml`."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from notelith.schema import nodes


def entries(text: str) -> list[str]:
    """Split a word list, here or in a pack, at its commas."""
    return [" ".join(each.lower().split()) for each in text.split(",") if each.strip()]


@cache
def _lists() -> Any:
    return nodes.load(Path(__file__).with_name("english.yaml").read_text(encoding="utf-8"))


@cache
def words(name: str) -> frozenset[str]:
    """The entries of one list."""
    return frozenset(entries(_lists()[name]))


def choice(name: str) -> str:
    """A regular expression for any entry of a list, the longest first."""
    ordered = sorted(words(name), key=lambda entry: (-len(entry), entry))
    return f"(?:{'|'.join(map(re.escape, ordered))})".replace("'", "['’]")


@cache
def pattern(name: str) -> re.Pattern[str]:
    """A pattern that finds any entry of a list as whole words."""
    return re.compile(rf"(?<![\w'’-]){choice(name)}(?![\w-])", re.IGNORECASE)
