"""Redacting an episode when a subject or another event is forgotten.

The `without_` functions return what remains of the episode, or None if nothing does.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from notelith.services.memory import sanitiser
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.layout import EPISODE_PATH, Memory, fold, tidy
from notelith.services.memory.statements import proposals

_NAMING_KEYS = ("entity", "subject", "object", "value", "by", "replaces")
# Scripts that put no spaces around a name.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")

Said = list[tuple[str, Candidate]]


@cache
def _marks() -> str:
    """The combining marks. They are part of a word, as vowels are in Hindi, and `re` omits them."""
    every = map(chr, range(0x300, 0xFE00))
    return "".join(each for each in every if unicodedata.category(each).startswith("M"))


def pattern(names: Iterable[str]) -> re.Pattern[str]:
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


def everything_said(memory: Memory, episode: Episode, answers: list[Candidate] | None) -> Said:
    """All of an episode's candidates, each with the name of its extractor."""
    found = proposals(memory, episode, answers)
    return [(extractor, each) for extractor, candidates in found for each in candidates]


def _names(candidate: Candidate) -> set[str]:
    return {fold(candidate[key]) for key in _NAMING_KEYS if key in candidate}


def names_any(episode: Episode, said: Said, called: set[str]) -> bool:
    """Whether the speaker or any candidate has one of the folded names in `called`."""
    return fold(episode.speaker) in called or any(called & _names(each) for _, each in said)


def without_subject(
    episode: Episode, said: Said, name: re.Pattern[str], called: set[str]
) -> Episode | None:
    """Reduce an episode to its statements about others, dropping quotes that reveal the subject."""

    def tells(candidate: Candidate) -> bool:
        names = _names(candidate)
        return bool(called & names) or any(map(name.search, names))

    erased = [each for _, each in said if tells(each)]
    # Its address, say, which would give it away as well as its name.
    values = {fold(each["value"]) for each in erased if "value" in each}
    secret = pattern([*values, *(each["quote"] for each in erased if "quote" in each)])

    def cleaned(candidate: Candidate) -> Candidate:
        quote = tidy(candidate.get("quote", ""))
        dropped = ("extra", "quote") if name.search(quote) or secret.search(quote) else ("extra",)
        return {key: value for key, value in candidate.items() if key not in dropped}

    kept = [
        (extractor, cleaned(each))
        for extractor, each in said
        if "subject" in each
        and not tells(each)
        and fold(each["subject"]) not in values
        and not any(map(EPISODE_PATH.search, _names(each)))
    ]
    if not kept:
        return None
    used = {each for _, candidate in kept for each in _names(candidate)}
    kept += [(by, cleaned(e)) for by, e in said if "entity" in e and fold(e["entity"]) in used]
    text = tidy(episode.text)
    quotes = dict.fromkeys(e["quote"] for _, e in kept if "quote" in e and tidy(e["quote"]) in text)
    return Episode(
        *(episode.id, episode.profile, episode.lane, episode.time, "\n".join(quotes)),
        speaker="" if name.search(episode.speaker) else episode.speaker,
        candidates=[each for by, each in kept if by != sanitiser.AMENDMENT],
        amendments=[each for by, each in kept if by == sanitiser.AMENDMENT],
        redacted=True,
    )


def without_event(episode: Episode, event: str) -> Episode | None:
    """Drop the amendments that rest only on `event`. Returns `episode` if none rests on it."""
    if not any(event in each.get("rests_on", ()) for each in episode.amendments):
        return episode
    kept = []
    for each in episode.amendments:
        if others := [other for other in each.get("rests_on", ()) if other != event]:
            kept.append({k: v for k, v in each.items() if k != "quote"} | {"rests_on": others})
    return replace(episode, text="", amendments=kept, redacted=True) if kept else None
