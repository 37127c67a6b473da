"""Rules that notice when one memory note says otherwise than another."""

import re

from notelith.core.names import shown
from notelith.services.agent.claim_analysis import terms, topic
from notelith.v1.agent_service_pb2 import MemoryNote

_SPEAKER = re.compile(r"([^\W\d_]+(?: [^\W\d_]+)?): ")
_CLAUSE_BREAK = re.compile(r"[,;!?]|\.(?!\w)|\b(?:but|though|whereas|because)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:not|never|no longer|stopped|quit|gave up|dislikes?|hates?|avoids?"
    r"|instead of|rather than)\b|n['’]t\b",
    re.IGNORECASE,
)
# What is said of a subject, in words that leave room for only one value.
_SETTING = re.compile(
    r"(?P<subject>.*?)\b(?:(?P<choice>prefers?)"
    r"|(?P<move>(?:moved|switched|migrated|changed) to|is now|are now|now uses?)"
    r"|(?P<use>uses?|runs on|is on|is built (?:on|with))|(?P<being>is|are))\b(?P<value>.+)",
    re.IGNORECASE,
)
_UNIQUE = re.compile(r"\d|\bfavou?rite\b|(?<=\w )[A-Z]")
_FILLERS = re.compile(r"(?i)^(?:actually|well|oh|honestly) ")
_LIKING = topic("love enjoy drink eat hate avoid stop stopped quit gave anymore much really")


def between(newer: MemoryNote, older: MemoryNote) -> str:
    """Why the two seem to disagree, or an empty string. Two speakers never do."""
    (speaker, new), (other, old) = _said(newer), _said(older)
    if speaker != other or newer.lane != older.lane:
        return ""
    for one in new:
        for two in old:
            if reason := _denies(one, two) or _denies(two, one) or _resets(one, two):
                return reason
    return ""


def _said(note: MemoryNote) -> tuple[str, list[str]]:
    label = _SPEAKER.match(note.content)
    clauses = _CLAUSE_BREAK.split(note.content[label.end() if label else 0 :])
    return label[1] if label else "", [
        _FILLERS.sub("", each.strip()) for each in clauses if each.strip()
    ]


def _denies(denial: str, claim: str) -> str:
    """One clause denies all that the other is about, of the same subject."""
    if not (found := _DENIAL.search(denial)) or _DENIAL.search(claim):
        return ""
    denied, about = topic(denial[found.end() :]) - _LIKING, topic(claim) - _LIKING
    if denied and denied <= about <= topic(denial):
        return f"one denies {shown(claim)}"
    return ""


def _resets(newer: str, older: str) -> str:
    """Both clauses give one thing a value, and the values differ."""
    new, old = _SETTING.match(newer), _SETTING.match(older)
    if not (new and old) or _DENIAL.search(newer) or _DENIAL.search(older):
        return ""
    subject, (chosen, _, spurned) = topic(new["subject"]), new["value"].partition(" over ")
    value, before = terms(chosen), terms(old["value"].partition(" over ")[0])
    if subject != topic(old["subject"]) or value <= before or before <= value:
        return ""
    if new["choice"] and old["choice"]:
        # "Long explanations" and "concise explanations" are choices of one thing.
        differs = bool(before <= terms(spurned) or _head(chosen) & _head(old["value"]))
    elif new["being"] and old["being"]:
        differs = bool(
            subject and _UNIQUE.search(f"x {newer[1:]}") and _UNIQUE.search(f"x {older[1:]}")
        )
    else:
        differs = bool(subject and new["move"] and not old["choice"])
    return f"it has {shown(chosen.strip())} for {shown(old['value'].strip())}" if differs else ""


def _head(value: str) -> frozenset[str]:
    """The terms of the noun that a phrase is about: its last word before any preposition."""
    phrase = re.split(r" (?:for|in|on|with|when|to|at|over|now|these|from|instead)\b", value)[0]
    return terms(phrase.rpartition(" ")[2])
