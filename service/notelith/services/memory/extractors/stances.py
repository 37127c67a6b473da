"""Whether a sentence states what a template has matched in it, and as of when."""

import re
from typing import NamedTuple

from notelith.core import spoken_times
from notelith.services.memory.extractors import english
from notelith.services.memory.extractors.utterances import SIGN, Utterance

MENTION, STATE, CHANGE, HISTORY = "mention", "state", "change", "history"
_ASKING = re.compile(r"(?:(?:where|why|when|how|what|who|which)\b|(?:\w+) (?:i|we|you|my)\b)")
_LEADING_TOKENS = 5


class Timing(NamedTuple):
    """When something began or ended (ms), and the last moment that its words may mean."""

    start: int
    latest: int


def _has(name: str, words: str) -> bool:
    return bool(english.pattern(name).search(words))


def is_stated(said: Utterance, first: int, stop: int, tells: str) -> bool:
    """Whether the tokens from `first` to `stop` are asserted, and not asked, denied or supposed.

    A mention, such as "my sister Ana", is taken for granted by a question or a denial too.
    """
    start, end = said.clause(first, stop)
    contrasts = [at for at in range(first) if said.tokens[at].word in ("but", ";")]
    if _has("supposition", said.words(max(contrasts, default=0), first)):
        return False
    following = said.words(stop + (said.words(stop, stop + 1) == ","), len(said.tokens))
    # What held only until some time is still history.
    is_history = tells == HISTORY and following.startswith(("until ", "till "))
    if english.pattern("qualifier").match(following) and not is_history:
        return False
    if tells == MENTION:
        # "I gave my son Lego", but "I sent my sister Ana a card".
        is_given = said.words(first - 1, first) in english.words("giving")
        return not is_given or bool(re.match(r"(?:an?|the|some|my|his|her|for|to)\b|\?", following))
    # A comma or colon after "she said" does not end what she said.
    reported = said.words(start - 3 * (said.words(start - 1, start) in (",", ":")), first)
    before = said.words(first - 1, first) if first > start else ""
    if _has("report", reported) or _has("negation", said.words(start, first)):
        return False
    is_inverted = before in english.words("auxiliary") and said.words(first, first + 1) in (
        "i",
        "we",
        "my",
    )
    if is_inverted or before in english.words("subordinator"):
        return False
    if re.search(r"\b(?:if|unless)\b", said.words(stop, end)) or following.startswith("'s"):
        return False
    if "?" not in said.sentence:
        return True
    # "I live in Oslo, so what should I wear?" and "What can I eat, since I am vegan?"
    rest = said.words(end + 1, len(said.tokens))
    is_reason = said.words(start - 1, start) in ("since", "because", "as") or said.words(
        start, first
    ) in ("given", "given that")
    return is_reason or (len(rest.split()) > 3 and not _ASKING.match(said.words(start, first)))


def timing(said: Utterance, first: int, stop: int, tells: str, now: int) -> Timing | None:
    """When the match says that it began or ended. None if it is to come, long past or passing."""
    if tells in (MENTION, HISTORY):
        return Timing(now, now)
    start, end = said.clause(first, stop)
    around = [said.text(start, first), said.text(stop, end)]
    # "Last year, I moved."
    if start and said.clause(start - 1, start - 1)[0] == 0 and start <= _LEADING_TOKENS:
        is_bare = all(
            t.word not in ("i", "we") and t.mark != SIGN for t in said.tokens[: start - 1]
        )
        around += [said.text(0, start - 1)] * is_bare
    period = spoken_times.find(text := " ; ".join(around), now)
    if not period:
        return None if _has("long_ago", text) else Timing(now, now)
    is_lasting = re.search(r"(?i)\bfor $|\bsince (?:\w+ )?$", text[: period.span[0]]) or re.match(
        r"(?i)for|since", text[period.span[0] :]
    )
    if period.start > now or (tells == CHANGE and is_lasting):
        return None
    if tells == STATE and not is_lasting:
        # "Every Monday" and "as of today" leave it true, and "this week" makes it passing.
        return Timing(now, now) if re.search(r"(?i)\b(?:every|as of)\b", text) else None
    # What happened today happened by now.
    return Timing(
        now if now - period.start < 86_400_000 else period.start,
        now if is_lasting else min(period.end, now),
    )
