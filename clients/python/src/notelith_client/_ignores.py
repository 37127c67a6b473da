"""The rules of `.gitignore` and `.notelithignore` files."""

import re
from typing import NamedTuple

from pathspec import GitIgnoreSpec

# How pathspec lets a pattern match all that is under a folder. The walk never enters an ignored
# folder, so that could only make a negation keep more than it names.
_DESCENDANTS = "(?P<ps_d>/)"


class Rule(NamedTuple):
    # How much of a path names the folder of the ignore file.
    start: int
    pattern: re.Pattern[str]
    ignores: bool
    folders_only: bool


def read_rules(text: str, prefix: str) -> list[Rule]:
    """The rules of a file in the folder `prefix`, the strongest first."""
    rules = []
    for line in reversed(text.split("\n")):
        line = line.removesuffix("\r")
        line = line if line.endswith("\\ ") else line.rstrip()
        try:
            patterns = GitIgnoreSpec.from_lines([line.removesuffix("/")]).patterns
        except (ValueError, re.error):
            # As in git, a line that is no pattern names nothing.
            continue
        for found in patterns:
            if found.include is not None and found.regex is not None:
                pattern = re.compile(str(found.regex.pattern).replace(_DESCENDANTS, "(?!)"))
                rules.append(Rule(len(prefix), pattern, found.include, line.endswith("/")))
    return rules


def verdict(path: str, is_folder: bool, rules: list[Rule]) -> bool | None:
    """Whether the strongest rule that names the path ignores it. None if none names it."""
    for start, pattern, ignores, folders_only in rules:
        if (is_folder or not folders_only) and pattern.search(path[start:]):
            return ignores
    return None
