"""Redacting an episode when a subject or another event is forgotten.

The `without_` functions return what remains of the episode, or None if nothing does.
"""

import re
from dataclasses import replace

from notelith.services.memory import sanitiser
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.layout import EPISODE_PATH, Memory, fold, tidy
from notelith.services.memory.name_patterns import name_pattern
from notelith.services.memory.statements import Decisions, proposals

_NAMING_KEYS = ("entity", "subject", "object", "value", "by", "replaces")
_ESSENTIAL_LINES = ("UID", "BEGIN", "END", "DT", "TZ", "RRULE")
_KEYS = ("entity_key", "subject_key", "object_key")

Said = list[tuple[str, Candidate]]


def everything_said(memory: Memory, episode: Episode, decided: Decisions) -> Said:
    """All of an episode's candidates, each with the name of its extractor."""
    found = proposals(memory, episode, decided)
    return [(extractor, each) for extractor, candidates in found for each in candidates]


def _names(candidate: Candidate) -> set[str]:
    return {fold(candidate[key]) for key in (*_NAMING_KEYS, *_KEYS) if key in candidate}


def names_any(memory: Memory, episode: Episode, said: Said, called: set[str]) -> bool:
    """Whether the speaker or any candidate has one of the folded names in `called`.

    An entity with a key is known by its path alone, since strangers may share its name.
    """

    def names(each: Candidate) -> set[str]:
        if each.keys().isdisjoint(_KEYS):
            return _names(each)
        return {fold(memory.keyed_path(each[key])) for key in _KEYS if key in each}

    return fold(episode.speaker) in called or any(called & names(each) for _, each in said)


def without_attendee(
    memory: Memory, episode: Episode, said: Said, name: re.Pattern[str], called: set[str]
) -> Episode | None:
    """A calendar's item without the lines that name the subject. None if it is no such item, or is
    itself the subject.
    """
    items = [each for _, each in said if "of_item" in each and "entity" in each]
    if (
        not items
        or episode.candidates
        or names_any(memory, episode, [("", e) for e in items], called)
    ):
        return None
    lines = episode.text.split("\n")
    gone = [line for line in lines if name.search(tidy(line))]
    if name.search(episode.id) or any(line.upper().startswith(_ESSENTIAL_LINES) for line in gone):
        return None
    text = "\n".join(line for line in lines if line not in gone)
    return replace(episode, text=text, extra={}, file_name="", redacted=True)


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
    secret = name_pattern([*values, *(each["quote"] for each in erased if "quote" in each)])

    def cleaned(candidate: Candidate) -> Candidate:
        quote = tidy(candidate.get("quote", ""))
        dropped = ("extra", "quote") if name.search(quote) or secret.search(quote) else ("extra",)
        return {key: value for key, value in candidate.items() if key not in dropped}

    kept = [
        (extractor, cleaned(each))
        for extractor, each in said
        if ("slot" in each or "relation" in each)
        and "subject" in each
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
        thread="" if name.search(episode.thread) else episode.thread,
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
