"""Finding the sentences that plainly state something. The word lists are for English."""

import re
from collections.abc import Iterator
from functools import cache

from notelith.services.memory.extractors import english

# Code, block quotes and quotations are not the speaker's own words.
_NOT_OWN = re.compile(
    r'^ {0,3}(?:```|~~~).*?(?:^ {0,3}(?:```|~~~)|\Z)|""".*?(?:"""|\Z)'
    r"|^ {0,3}>[^\n]*|`[^`\n]*`|\"[^\"\n]*\"|“[^“”]{0,2000}”|„[^“”\n]*[“”]|«[^«»]{0,2000}»"
    r"|(?<![\w'’])['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,500}+['’](?!\w)",
    re.MULTILINE | re.DOTALL,
)
_SENTENCE = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|St|Mt|vs|e\.g|i\.e)\. |[^.!?\n]|[.!?](?=[^\s.!?]))+[.!?]*"
)
_UNSURE = re.compile(
    r"\b(?:if|unless|whether|suppose|supposing|imagine|pretend\w*|wish|hope|maybe|perhaps|"
    r"would|could|might|dream\w*|think|thinks|thought|believes?|says?|said|claims?|told|tell|"
    r"asked|example|jok\w+|kidding)\b"
    # A question that lacks its mark.
    r"|^(?:(?:where|why|when|how|what|who) )?"
    r"(?:do|does|did|should|shall|can|will|may|am|is|are) (?:I|we|my|you)\b",
    re.IGNORECASE,
)
DENIED = re.compile(r"\b(?:not|never|no|nor|neither|false|untrue|lied?)\b|n['’]t\b", re.IGNORECASE)
# As in "Translate that into French."
_POINTING_BACK = re.compile(r" (?:this|that|it|the above)\b[^:\n\0]{0,50}\s*", re.IGNORECASE)
_LONGEST = 1_000
# A sentence this short may be only a remark on the one before.
_ASIDE = 30


@cache
def _handover() -> re.Pattern[str]:
    asking = r"(?:(?:please|pls|now|ok|okay|hey|hi|(?:can|could|would|will) you|help me"
    asking += r"|i (?:want|need|would like) you to),? ){0,4}"
    instruction = rf"(?:^|[.!?,;:—–-] +){asking}{english.choice('handover')}(?![\w-])"
    introduction = rf"\b{english.choice('text_noun')}\b[^.!:\n]{{0,50}}:(?:\s|$)"
    return re.compile(
        rf"(?P<instruction>{instruction})|{introduction}", re.IGNORECASE | re.MULTILINE
    )


def _own_words(text: str) -> str:
    """The text up to what is handed over to be worked on or acted, with quotations blanked."""
    own = _NOT_OWN.sub(lambda found: re.sub("[^\n]", "\0", found[0]), text)
    if not (handed := _handover().search(own)):
        return own
    looks_back = handed["instruction"] and _POINTING_BACK.fullmatch(own, handed.end())
    return "" if looks_back else own[: handed.start() + (own[handed.start()] in ".!?")]


def split(text: str) -> list[str]:
    """A text's sentences, whoever said them."""
    return [each.lstrip(" \t\r-*") for each in _SENTENCE.findall(text) if len(each) <= _LONGEST]


def own_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each sentence that is the speaker's own, and is not taken back.

    Code and quotations in it are blanked with NULs.
    """
    found = [*_SENTENCE.finditer(_own_words(text))]
    for at, match in enumerate(found):
        sentence = match[0].lstrip(" \t\r-*")
        after = "".join(each[0] for each in found[at + 1 : at + 2] if len(each[0]) < _ASIDE)
        if len(sentence) <= _LONGEST and sentence.strip("\0 \r"):
            taken_back = english.pattern("retraction").search(f"{sentence} {after}", 1)
            if not (taken_back or english.pattern("fiction").search(sentence)):
                yield match.end() - len(sentence), sentence.rstrip()


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Yield those of `own_sentences` that are no question, supposition or report in any part."""
    return ((at, s) for at, s in own_sentences(text) if "?" not in s and not _UNSURE.search(s))
