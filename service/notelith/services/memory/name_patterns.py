"""Finding a name in text, as whole words."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from notelith.services.memory.layout import tidy

# Scripts that put no spaces around a name.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


@cache
def _marks() -> str:
    """The combining marks. They are part of a word, as vowels are in Hindi, and `re` omits them."""
    every = map(chr, range(0x300, 0xFE00))
    return "".join(each for each in every if unicodedata.category(each).startswith("M"))


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Compile a pattern that finds any of the names as whole words, in any case."""

    def one(name: str) -> str:
        words = r"\s+".join(map(re.escape, tidy(name).split()))
        if _UNSPACED.search(name):
            return words
        # In NFC, a mark beside a name in plain Latin letters is too rare to pay for.
        marks = "" if name.isascii() else _marks()
        before, after = (f"(?<![{marks}])", f"(?![{marks}])") if marks else ("", "")
        if "@" in name[1:]:
            # One address may be the end or the start of another.
            words = rf"(?<![\w.+-]){words}(?![\w-]|\.\w)"
        return rf"(?<![^\W_]){before}{words}(?![^\W_]){after}"

    return re.compile(
        "|".join(one(name) for name in names if name.strip()) or "(?!)", re.IGNORECASE
    )
