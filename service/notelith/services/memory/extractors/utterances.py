"""A sentence in the form that templates match.

Contractions are spelt out, fillers are left out, and a subject that is understood is put in. Each
token is then a mark for its class, its text in lower case, and a space.
"""

import re
from bisect import bisect_right
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from notelith.services.memory.extractors import english

# A word with a capital; one without that may still be a name; a common word; a word of grammar.
CAPITAL, RARE, COMMON, GRAMMAR = "^", "~", "_", "="
# One that starts with a digit; a mail address; any other character; words said again for a list.
NUMBER, ADDRESS, SIGN, REPEATED = "#", "@", ".", "+"

_TOKEN = re.compile(
    r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?:St|Mt|Dr|Mrs|Mr|Ms)\.(?= )"
    r"|[^\W_]+(?:[-&./'’][^\W_]+)*|'s\b|\S"
)
_DERIVED = re.compile(
    r"..(?:ing|tion|sion|ness|ment|ity|ous|ful|less|[^e]ed|ance|ence|ship|ive)s?$"
)
_SPEAKERS = ("i", "we")
_OTHER_SUBJECTS = frozenset(("he", "she", "they", "who", "it", "you", "which"))
_BREAKS = frozenset(",;:()!?—–-…\0")
_SHORT_ITEM = 3


class Token(NamedTuple):
    """A word or sign. One that is only understood has no width in the text."""

    mark: str
    word: str
    start: int
    end: int


@cache
def contractions() -> dict[str, list[str]]:
    """Each contraction, with the words that it stands for."""
    pairs = (entry.split("=") for entry in english.words("contraction"))
    return {short: whole.split() for short, whole in pairs}


def plain_words(text: str) -> list[str]:
    """A text's words as tokens have them, fillers included."""
    found, spelt_out = [], contractions()
    for word in _TOKEN.findall(text.lower().replace("’", "'")):
        if word in spelt_out:
            found += spelt_out[word]
        else:
            found += [word[:-2], "'s"] if word[1:].endswith("'s") else [word]
    return found


@lru_cache(maxsize=16_384)
def _mark(written: str, word: str, *, opens: bool) -> str:
    if not word[0].isalnum():
        return SIGN
    if "@" in word or word[0].isdigit():
        return ADDRESS if "@" in word else NUMBER
    is_adverb = word.endswith("ly") and word not in english.words("not_adverb")
    is_grammar = word in english.words("function_word") or word in english.words("not_name")
    is_common = word in english.words("common_word") or (
        word[:-1] in english.words("common_word") and word[-1] == "s"
    )
    has_capital = not written.islower() and written.lower() != written.upper()
    # A sentence's first word has one anyway.
    is_plain = opens and (is_grammar or is_common or is_adverb)
    if has_capital and not is_plain and word not in english.words("not_name"):
        return CAPITAL
    if is_grammar or is_adverb:
        return GRAMMAR
    return COMMON if is_common or _DERIVED.search(word) else RARE


def _tokens(sentence: str) -> list[Token]:
    found, shouts = list[Token](), sentence.isupper()
    for match in _TOKEN.finditer(sentence):
        (start, end), word = match.span(), match[0].lower().replace("’", "'")
        written, opens = word if shouts else match[0], not found or found[-1].word == ":"
        if word in contractions():
            found += (Token(GRAMMAR, each, start, end) for each in contractions()[word])
        elif word[1:].endswith("'s"):
            owner = contractions().get(word[:-2], [word[:-2]])[-1]
            found.append(Token(_mark(written[:-2], owner, opens=opens), owner, start, end - 2))
            found.append(Token(GRAMMAR, "'s", end - 2, end))
        elif not (word in english.words("filler") and (opens or written.islower())):
            found.append(Token(_mark(written, word, opens=opens), word, start, end))
    if not found or found[-1].word not in ".!?":
        found.append(Token(SIGN, ".", len(sentence), len(sentence)))
    return found


def _with_subjects(tokens: list[Token]) -> list[Token]:
    """Put "I" in where it is understood: "(I) moved to Oslo and (I) work at Acme".

    After "I am" or "I have", both words are repeated for each item of a list.
    """
    found, lead, item = list[Token](), list[str](), list[Token]()
    is_speakers = False
    for at, token in enumerate(tokens):
        before = tokens[at - 1].word if at else ""
        goes_on = is_speakers and before in ("and", "but", ",", "then")
        if _lacks_subject(tokens, at, goes_on=goes_on):
            words = ["i", "have"] if token.word == "been" else ["i"]
            found += (Token(GRAMMAR, word, token.start, token.start) for word in words)
            is_speakers, lead = True, []
        elif goes_on and lead and _is_next_item(item, token):
            found += (Token(REPEATED, word, token.start, token.start) for word in lead)
            item = []
        elif _is_other_subject(before, token, in_list=bool(lead)):
            is_speakers = False
        if token.word in _SPEAKERS:
            is_speakers, lead = True, []
        elif token.word in ("am", "are", "have") and found and found[-1].word in _SPEAKERS:
            lead, item = [found[-1].word, token.word], []
        else:
            item.append(token)
        found.append(token)
    return found


def _lacks_subject(tokens: list[Token], at: int, *, goes_on: bool) -> bool:
    word, before = tokens[at].word, tokens[: min(at, _SHORT_ITEM + 1)]
    if word not in english.words("opening_verb"):
        return goes_on and word in english.words("continuing_verb")
    # Only such as "Yeah, so" may come first.
    opens = at <= _SHORT_ITEM and all(each.mark in (GRAMMAR, SIGN) for each in before)
    return goes_on or (opens and (not before or before[-1].word in (",", "so")))


def _is_next_item(last: list[Token], token: Token) -> bool:
    """Whether a token starts a list's next item. `last` is the one before, with its comma or "and".

    After a comma it may be a remark on a long one, as in "I am with Sam, a nurse".
    """
    if token.mark == GRAMMAR and token.word not in ("a", "an", "two", "three"):
        return False
    is_bare = all(each.mark != GRAMMAR or each.word in ("a", "an") for each in last[:-1])
    return last[-1].word == "and" or (is_bare and len(last) <= _SHORT_ITEM + 1)


def _is_other_subject(before: str, token: Token, *, in_list: bool) -> bool:
    starts_clause = before in ("and", "but", "so", "because")
    if token.word in _OTHER_SUBJECTS:
        return starts_clause or before == "," or token.word == "who"
    is_name = token.mark == CAPITAL and not in_list
    return starts_clause and (is_name or token.word in ("my", "our", "his", "her", "the"))


class Utterance:
    """A sentence's tokens, as a list and as one string."""

    def __init__(self, sentence: str) -> None:
        self.sentence = sentence
        self.tokens = _with_subjects(_tokens(sentence))
        self.stream = "".join(f"{token.mark}{token.word} " for token in self.tokens)
        self._offsets = [0, *accumulate(len(token.word) + 2 for token in self.tokens)]

    def index(self, offset: int) -> int:
        """The token at an offset in `stream`."""
        return bisect_right(self._offsets, offset) - 1

    def text(self, first: int, stop: int) -> str:
        """Some tokens as the sentence has them."""
        some = self.tokens[first:stop]
        return self.sentence[some[0].start : some[-1].end] if some else ""

    def words(self, first: int, stop: int) -> str:
        """Some tokens' words, with spaces between them."""
        return " ".join(token.word for token in self.tokens[max(first, 0) : stop])

    def parts_clauses(self, at: int) -> bool:
        """Whether a token stands between two clauses."""
        word, following = self.tokens[at].word, self.words(at + 1, at + 2)
        if word in ("and", "as", "since"):
            return following in (*_SPEAKERS, "my", "our", *_OTHER_SUBJECTS)
        return word in _BREAKS or word in english.words("conjunction")

    def clause(self, first: int, stop: int) -> tuple[int, int]:
        """The first token of the clause that these are in, and the one after its last."""
        starts = (at + 1 for at in reversed(range(first)) if self.parts_clauses(at))
        stops = (at for at in range(stop, len(self.tokens)) if self.parts_clauses(at))
        return next(starts, 0), next(stops, len(self.tokens))

    def opens_clause(self, at: int) -> bool:
        """Whether nothing but words such as "yeah" and "and" comes before a token in its clause."""
        before = self.tokens[self.clause(at, at)[0] : at]
        return all(token.word in english.words("interjection") for token in before)
