"""What a text costs in a prompt: an estimate that needs no model, and leans high."""

import re

_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[!-/:-@\[-`{-~])| {2,4}|.", re.DOTALL)
# No piece is longer, so a longer text can be refused without being counted.
MOST_CHARACTERS = 6


def count(text: str) -> int:
    """Estimate a text's tokens. No piece spans a line feed, so the counts of lines add up."""
    pieces = len(_PIECE.findall(text))
    if text.isascii():
        return pieces
    # A character outside ASCII costs one less than its bytes, and one of that is its piece.
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return pieces + len(text.encode()) - len(text) - beyond_ascii


def beginning(text: str, most: int) -> str:
    """The longest prefix of `text` that counts as at most `most` tokens."""
    for piece in _PIECE.finditer(text):
        most -= count(piece[0])
        if most < 0:
            return text[: piece.start()]
    return text
