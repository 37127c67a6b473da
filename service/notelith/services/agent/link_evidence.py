"""Rules that find a reason to link two memory notes. Similarity alone is never one.

A confidence only ranks the rule that gave it, and is not a probability.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from notelith.core.names import shown
from notelith.services.agent import claim_analysis, contradictions
from notelith.services.agent.claim_analysis import terms, topic
from notelith.services.memory.extractors.sentences import DENIED
from notelith.services.memory.layout import fold
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.agent_service_pb2 import MemoryNote

# The confidence that a revision needs, and at which a schedule applies a proposal unasked.
HIGH = 0.8
# Notes were retrieved together "repeatedly" after this many different questions.
REPEATEDLY = 3

_CLAUSE = r"([^,;.!?]*(?:\.\w[^,;.!?]*)*)"
_CAUSE = re.compile(
    rf"\b(?:because|since|due to|as a result of|caused by|owing to)\b{_CLAUSE}", re.I
)
# What is given up follows these.
_GIVEN_UP = re.compile(
    r"\b(?:no longer|instead of|in place of|stopped|dropped|replaced|replaces|"
    rf"(?:switched|moved|migrated|changed)(?: \w+){{0,3}}? from)\b{_CLAUSE}",
    re.IGNORECASE,
)
_TAKEN_UP = re.compile(r"\b(?:to|with|by|and|but)\b")
# A change that was only weighed, or is still to come.
_NOT_MADE = re.compile(
    r"\b(?:consider\w*|tried|try\w*|test(?:ed|ing)|evaluat\w+|suggest\w*|propos\w+|discuss\w*|"
    r"plan(?:s|ned|ning)?|want\w*|may|maybe|might|could|should|would|will|if|whether|sometimes|"
    r"temporarily|but|reject\w*|revert\w*)\b|\?",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,;!?]|\.(?!\w)|\b(?:and|while|whereas|though|although)\b")
_CHANGED = re.compile(r"\b(?:now|anymore|any more|switched|moved|migrated|changed)\b", re.I)

_DATE_WORD = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May|June|July|"
    r"August|(?:Septem|Octo|Novem|Decem)ber|[ei]\.[ge]"
)


class Finding(NamedTuple):
    """A reason to link two notes: its ground, its confidence and an explanation."""

    ground: api.Ground.ValueType
    confidence: float
    reason: str


def is_negative(note: MemoryNote) -> bool:
    """Whether the note's claim contains a negation or a dislike."""
    return bool(
        DENIED.search(note.content) or re.search(r"(?i)\b(?:dislik|avoid|hate)", note.content)
    )


def between(
    newer: MemoryNote, older: MemoryNote, is_entity: Callable[[str], bool], together: int = 0
) -> Finding | None:
    """The strongest reason to link two notes, or None.

    `together` counts the questions that retrieved both.
    """
    found = _grounds(newer, older, is_entity, together)
    return max(found, key=lambda finding: finding.confidence, default=None)


def _grounds(
    newer: MemoryNote, older: MemoryNote, is_entity: Callable[[str], bool], together: int
) -> Iterator[Finding]:
    old, new = terms(older.content), terms(newer.content)
    if len(old) > 1 and old < new and is_negative(newer) == is_negative(older):
        yield Finding(api.GROUND_REFINEMENT, 0.9, "it has every term of the older note, and more")
    for cause in _CAUSE.findall(newer.content):
        shared = terms(cause) & old
        if len(shared) > 1 and 2 * len(shared) >= len(terms(cause)):
            yield Finding(api.GROUND_CONSEQUENCE, 0.9, f"its cause is {shown(cause.strip())}")
    theirs = set(map(fold, older.keywords))
    for keyword in (each for each in newer.keywords if fold(each) in theirs):
        if (claim_analysis.is_name(keyword) and not _DATE_WORD.fullmatch(keyword)) or is_entity(
            keyword
        ):
            yield Finding(api.GROUND_SHARED_ENTITY, 0.85, f"both name {shown(keyword)}")
        elif len(keyword.split()) > 1:
            yield Finding(api.GROUND_SHARED_ENTITY, 0.6, f"both are about {shown(keyword)}")
    if together >= REPEATEDLY:
        confidence = min(0.6 + 0.05 * (together - REPEATEDLY), HIGH)
        reason = f"{together} different questions retrieved both"
        yield Finding(api.GROUND_JOINT_RETRIEVAL, confidence, reason)


def _plainly_changes(newer: str, older: str) -> bool:
    """Whether one clause reports the change as made, with the older claim's subject and terms."""
    if _NOT_MADE.search(newer) or DENIED.search(newer.replace("no longer", "")):
        return False
    old = topic(older)
    # Whoever stands first is who changed: "Bo" is not "Ana", though the clause may name her later.
    return any(
        _GIVEN_UP.search(clause) and old <= topic(clause) and _opening(clause) <= old
        for clause in _CLAUSE_BREAK.split(newer)
    )


def _opening(clause: str) -> frozenset[str]:
    """The topic of its first word, articles aside."""
    first = (
        w[0] for w in claim_analysis.words(clause) if w[0].lower() not in ("the", "a", "an", "our")
    )
    return topic(next(first, ""))


def supersession(newer: MemoryNote, older: MemoryNote) -> Finding | None:
    """The reason why `newer` supersedes `older`, or None. It must tell of a change, or disagree."""
    if found := _change(newer, older):
        return found
    why = "" if _NOT_MADE.search(newer.content) else contradictions.between(newer, older)
    return Finding(api.GROUND_REFINEMENT, 0.6, f"they disagree: {why}") if why else None


def _change(newer: MemoryNote, older: MemoryNote) -> Finding | None:
    old = topic(older.content)
    shared = old & topic(newer.content)
    if not old or is_negative(older) or _GIVEN_UP.search(older.content):
        return None
    for clause in _GIVEN_UP.findall(newer.content):
        given_up = _TAKEN_UP.split(clause)[0].strip()
        if topic(given_up) and topic(given_up) <= old and 2 * len(shared) >= len(old):
            confidence = 0.9 if _plainly_changes(newer.content, older.content) else 0.7
            reason = f"it gives up {shown(given_up)}, which the older note states"
            return Finding(api.GROUND_REFINEMENT, confidence, reason)
    # One that has all that the older has only adds to it, unless it denies it.
    differs = shared != old or is_negative(newer)
    if (
        differs
        and _CHANGED.search(newer.content)
        and claim_analysis.likeness(newer.content, older.content) >= 0.5
    ):
        return Finding(api.GROUND_REFINEMENT, 0.6, "it tells of a change in nearly the same words")
    return None
