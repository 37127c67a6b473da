"""Which of many templates a text has the words for. It rules out most text in microseconds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from operator import or_

from notelith.services.memory.extractors import english
from notelith.services.memory.extractors.utterances import contractions

_PIECE = re.compile(r"[^\W_]+")
# Of a template's needs, only so many are tested.
_LAYERS = 6


class WordSieve:
    """Each template needs a word from each of some sets.

    A word has a bit for each need that it meets, in a layer of bits for each of a template's needs.
    """

    def __init__(self, needs: Sequence[Sequence[frozenset[str]]]) -> None:
        self._width, self._met = len(needs), 0
        bits, endings = defaultdict[str, int](int), defaultdict[str, int](int)
        for place, own in enumerate(needs):
            # Signs are not among a text's pieces.
            wordy = [need for need in own if all(word[-1].isalnum() for word in need)]
            for layer, need in enumerate(wordy[:_LAYERS]):
                bit = 1 << (layer * self._width + place)
                for word in need:
                    if word[0] == "*":
                        endings[word[1:]] |= bit
                    else:
                        bits[word if word.isalnum() else _PIECE.findall(word)[0]] |= bit
            for layer in range(len(wordy), _LAYERS):
                self._met |= 1 << (layer * self._width + place)
        for short, words in contractions().items():
            for piece in _PIECE.findall(short)[-1:]:
                bits[piece] |= reduce(or_, (bits[word] for word in words))
        self._bits, self._understood = dict(bits), bits["i"] | bits["have"]
        self._endings, self._any_ending = dict(endings), tuple(endings)
        self._bits_of = lru_cache(maxsize=65_536)(self._find_bits)
        # Where the text lacks the "I", or the "I have", that is understood.
        self._opening = re.compile(
            r"(?:^|[.!?,\n]|\b(?:and|but|then)(?= been))[\W_]*+"
            rf"(?:(?:so|{english.choice('filler')}) )*+{english.choice('opening_verb')}\b"
        )

    def _find_bits(self, word: str) -> int:
        if not word.endswith(self._any_ending):
            return self._bits.get(word, 0)
        endings = (bits for ending, bits in self._endings.items() if word.endswith(ending))
        return reduce(or_, endings, self._bits.get(word, 0))

    def passing(self, text: str) -> Iterator[int]:
        """The places of the templates whose needs the text meets, in order."""
        words = _PIECE.findall(text := text.lower())
        met = reduce(or_, filter(None, map(self._bits_of, words)), self._met)
        if not english.words("opening_verb").isdisjoint(words) and self._opening.search(text):
            met |= self._understood
        found = (1 << self._width) - 1
        for layer in range(_LAYERS):
            found &= met >> (layer * self._width)
        while found:
            yield (lowest := found & -found).bit_length() - 1
            found ^= lowest
