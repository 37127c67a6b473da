"""Rule-based analysis of a claim's text: its terms, keywords, topics and vagueness."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from notelith.services.memory.layout import fold

_STOP_WORDS = frozenset(
    [
        "a",
        "about",
        "after",
        "again",
        "all",
        "also",
        "always",
        "am",
        "an",
        "and",
        "any",
        "are",
        "as",
        "at",
        "be",
        "because",
        "been",
        "before",
        "being",
        "both",
        "but",
        "by",
        "can",
        "could",
        "d",
        "did",
        "do",
        "does",
        "doing",
        "don",
        "each",
        "for",
        "from",
        "get",
        "had",
        "has",
        "have",
        "he",
        "her",
        "here",
        "him",
        "his",
        "how",
        "i",
        "if",
        "in",
        "instead",
        "into",
        "is",
        "it",
        "its",
        "just",
        "ll",
        "longer",
        "m",
        "me",
        "more",
        "most",
        "much",
        "must",
        "my",
        "never",
        "no",
        "not",
        "now",
        "of",
        "on",
        "only",
        "or",
        "other",
        "our",
        "out",
        "over",
        "rather",
        "re",
        "s",
        "she",
        "should",
        "so",
        "some",
        "such",
        "t",
        "than",
        "that",
        "the",
        "their",
        "them",
        "then",
        "there",
        "these",
        "they",
        "this",
        "those",
        "to",
        "too",
        "up",
        "us",
        "ve",
        "very",
        "was",
        "we",
        "were",
        "what",
        "when",
        "where",
        "which",
        "while",
        "who",
        "why",
        "will",
        "with",
        "would",
        "you",
        "your",
    ]
)
# They say who holds a claim and how, and so are in most claims whatever the topic.
_FRAMING = frozenset(
    ["user", "use", "prefer", "lik", "dislik", "want", "need", "decid", "said", "say", "switch"]
)
_HEDGES = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|somehow|something|stuff|things|whatever|various|etc"
    r"|kind of|sort of|not sure|and so on)\b",
    re.IGNORECASE,
)
_TOPIC_BREAK = re.compile(
    r"(?<=[.!?;])(?<!\b[DM]r\.)(?<!\b(?:Ms|St|Mt|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)\s+"
    r"|\n+|,? (?:and also|also,|and maybe|as well as|by the way,?|separately,?) ",
    re.IGNORECASE,
)
_EMPTY_CONTEXTS = frozenset(["", "general", "misc", "miscellaneous", "none", "n/a", "other"])
_WORD = re.compile(r"[^\W_]+(?:[._+#/-][^\W_]+)*[+#]*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{3,}")
_SUFFIX = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
# Words that point at something in the conversation: at a sentence's start, and just after its cue.
_POINTING = re.compile(r"(?:\w+, )?(?:it|its|this|that|these|those|they|he|she|here|there)\b", re.I)
_POINTING_OBJECT = re.compile(
    r"[^,;–—]{0,40}?\b(?:it|them|him|her|his|these|those"
    r"|(?:this|(?<=\w )that)(?! (?:year|month|week|I|we|my|the)\b))\b",
    re.IGNORECASE,
)
_ADDRESSING = re.compile(r"\b(?:your|yours|you['’]re|you['’]ve)\b", re.IGNORECASE)
_MOST_KEYWORDS = 6
_PHRASE_WORDS = 3


def stem(word: str) -> str:
    """Strip a common English suffix from a lower-case word."""
    if word in ("uses", "used", "using"):
        return "use"
    return re.sub(r"([^\W\d])\1$", r"\1", _SUFFIX.sub("", word))


def words(text: str) -> list[re.Match[str]]:
    """The text's words, as matches with their positions."""
    return list(_WORD.finditer(text))


def is_stop_word(word: str) -> bool:
    """Whether the word is too common to tell claims apart."""
    return word.lower() in _STOP_WORDS


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """The stems of the text's words, without stop words. Unspaced scripts give character pairs."""
    found = set[str]()
    for word in _WORD.findall(fold(text)):
        if _UNSPACED.search(word):
            found.update(word[at : at + 2] for at in range(len(word) - 1))
        elif word not in _STOP_WORDS:
            found.add(stem(word))
    return frozenset(found)


def topic(text: str) -> frozenset[str]:
    """The text's terms, without framing words such as "user" and "prefer"."""
    return terms(text) - _FRAMING


def likeness(one: str, other: str) -> float:
    """The Jaccard similarity of two texts' terms, from 0 to 1."""
    both = terms(one) | terms(other)
    return len(terms(one) & terms(other)) / len(both) if both else 0.0


def claim_key(text: str) -> str:
    """Normalise a claim's case, spacing and final punctuation, for comparing claims."""
    return fold(text).rstrip(".!")


def is_name(keyword: str) -> bool:
    """Whether a keyword looks like a proper name or an identifier."""
    return any(c.isupper() or c in "._/" for c in keyword) and any(map(str.isalpha, keyword))


def has_cue(text: str, cues: Iterable[str]) -> bool:
    """Whether the text contains any of the cues as whole words, in any case."""
    spaced = _spaced(text)
    return any(_spaced(cue) in spaced for cue in cues)


@lru_cache(maxsize=1024)
def _spaced(text: str) -> str:
    return " " + re.sub(r"\W+", " ", text.lower()).strip() + " "


def _runs(text: str, kind_of: Callable[[re.Match[str]], str]) -> Iterator[tuple[str, str]]:
    """Neighbouring words of one kind, with that kind."""
    kind, start, end, count = "", 0, 0, 0
    for word in words(text):
        own = kind_of(word)
        if own == kind and text[end : word.start()] == " " and count < _PHRASE_WORDS:
            end, count = word.end(), count + 1
        else:
            yield kind, text[start:end]
            kind, start, end, count = own, word.start(), word.end(), 1
    yield kind, text[start:end]


def keywords(text: str, is_entity: Callable[[str], bool]) -> list[str]:
    """Pick a claim's keywords: names first, then its longest runs of content words."""

    def kind_of(word: re.Match[str]) -> str:
        if (is_stop_word(word[0]) and not word[0][1:].isupper()) or not topic(word[0]):
            return ""
        opens = text[max(word.start() - 3, 0) : word.start()].strip()[-1:] in ("", ".", "!", "?")
        # A sentence's first word has a capital anyway.
        named = is_name(word[0][1:]) or is_entity(word[0]) if opens else is_name(word[0])
        return "name" if named else "word"

    runs = list(_runs(text, kind_of))
    phrases = sorted((run.lower() for kind, run in runs if kind == "word"), key=len, reverse=True)
    found = [*(run for kind, run in runs if kind == "name"), *phrases]
    return list(dict.fromkeys(found))[:_MOST_KEYWORDS]


def vagueness(text: str) -> str:
    """The reason why a claim is vague, or an empty string if it is not."""
    if hedges := list(dict.fromkeys(found.lower() for found in _HEDGES.findall(text))):
        return f"it hedges, with {', '.join(f'`{hedge}`' for hedge in hedges)}"
    return "" if topic(text) and len(terms(text)) > 1 else "it has too few words to be found by"


def stands_alone(sentence: str, cues: Iterable[str]) -> bool:
    """Whether a sentence with a cue says something without its conversation.

    "I love it!" and "Agreed!" do not, and nor does "I love your painting".
    """
    found = (re.search(rf"\b{re.escape(cue)}\b", sentence, re.IGNORECASE) for cue in cues)
    if not (cue := min(filter(None, found), key=lambda each: each.start(), default=None)):
        return False
    before, after = sentence[: cue.start()], sentence[cue.end() :]
    opening = re.split(r" (?:because|since|so|as|when|but|and|-) ", after)[0]
    points = (
        _POINTING.match(before) or _POINTING_OBJECT.match(opening) or _ADDRESSING.search(sentence)
    )
    return not points and bool(topic(f"{before} {after}"))


def topics(text: str) -> list[str]:
    """Split text wherever a part neither continues the last nor shares a content word with it."""
    found: list[str] = []
    for part in filter(None, map(str.strip, _TOPIC_BREAK.split(text))):
        goes_on = re.match(r"(?i)(?:it|this|that|they|he|she|so|but|because)\b", part)
        if found and (goes_on or not topic(part) or topic(part) & topic(found[-1])):
            found[-1] += f" {part}"
        else:
            found.append(part)
    return found


def says_nothing(context: str) -> bool:
    """Whether a context is empty or a placeholder such as "general"."""
    return claim_key(context) in _EMPTY_CONTEXTS


def tag_key(tag: str) -> str:
    """Normalise a tag's case, separators and suffixes, for comparing tags."""
    return "".join(stem(stem(part)) for part in re.findall(r"[^\W_]+", tag.lower()))


def is_near(tag: str, other: str) -> bool:
    """Whether two tags look like spellings of one. Those that differ in a number do not."""
    one, two = tag_key(tag), tag_key(other)
    if re.findall(r"[\d+#]+", tag) != re.findall(r"[\d+#]+", other):
        return False
    is_slip = min(len(one), len(two)) > 5 and SequenceMatcher(None, one, two).ratio() >= 0.88
    return one == two or is_slip
