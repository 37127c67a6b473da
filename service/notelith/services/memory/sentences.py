"""Finding the sentences that plainly state something. The word lists are for English."""

import re
from collections.abc import Iterator

# Code, block quotes and quotations are not the speaker's own words.
_NOT_OWN = re.compile(
    r"^ {0,3}(?:```|~~~).*?(?:^ {0,3}(?:```|~~~)|\Z)"
    r"|^ {0,3}>[^\n]*|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”",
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
_LONGEST = 1_000


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each sentence that is no question, supposition or report.

    Code and quotations in it are blanked with NULs, as they are not the speaker's own words.
    """
    own = _NOT_OWN.sub(lambda found: re.sub("[^\n]", "\0", found[0]), text)
    for found in _SENTENCE.finditer(own):
        sentence = found[0].lstrip(" \t\r-*")
        is_sure = len(sentence) <= _LONGEST and "?" not in sentence and not _UNSURE.search(sentence)
        if is_sure and sentence.strip("\0 \r"):
            yield found.end() - len(sentence), sentence.rstrip()
