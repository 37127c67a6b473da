"""Finding the name that was probably meant."""

from collections.abc import Iterable
from functools import lru_cache

from notelith import _native

# Longer text is a sentence, not a misspelt name, and comparing it is quadratic.
_LONGEST_NAME = 64


def closest(name: str, candidates: Iterable[str]) -> str:
    """The candidate that `name` most resembles, or nothing if none is close."""
    return _closest(name, tuple(candidates)) if len(name) <= _LONGEST_NAME else ""


@lru_cache(maxsize=4096)
def _closest(name: str, candidates: tuple[str, ...]) -> str:
    from difflib import get_close_matches  # Only a mistake pays for the import.

    by_form = {_native.snake(each): each for each in reversed(candidates)}
    matches = get_close_matches(_native.snake(name), by_form, n=1, cutoff=0.75)
    return by_form[matches[0]] if matches else ""
