"""Validates each candidate against the pack and its event, whoever proposed it."""

import re
from functools import lru_cache
from typing import NamedTuple

from notelith import _native
from notelith.core import limits, spoken_times
from notelith.core.names import shown
from notelith.core.times import WRITABLE_MS
from notelith.schema.memory_sections import CANDIDATE_KEYS, EMAIL, RESERVED
from notelith.schema.ontology import Ontology
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.layout import fold, tidy
from notelith.v1 import memory_service_pb2 as api

# The extractors that may use restricted relations, which free text may not give.
HEADERS = "email"
AMENDMENT = "amendment"
PHRASES = "phrases"

END, CORRECT = "end", "correct"
# The value of an ending that names none. The kernel knows it too.
ANY_VALUE = "*"

ENTITY, FACT, RELATION = "entity", "slot", "relation"
_FORMS = {
    frozenset(("entity", "kind")): ENTITY,
    frozenset(("subject", "slot", "value")): FACT,
    frozenset(("subject", "relation", "object")): RELATION,
}
_NAMES = {ENTITY: ("entity",), FACT: ("subject",), RELATION: ("subject", "object")}
_AMENDABLE = {END: (FACT, RELATION), CORRECT: (FACT,)}
_WORD = re.compile(r"\d+|[^\W\d_]+")
_STEM_LETTERS = 4
_LONGEST_NAME = limits.ALL["entity_name_characters"]
_KEYS = frozenset(CANDIDATE_KEYS)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x7f]")
_snake = lru_cache(maxsize=1024)(lambda name: _native.snake(name[:200]))


class Refused(Exception):
    """Raised for a rejected candidate, with the reason to report."""

    def __init__(self, reason: api.RejectionReason.ValueType, message: str) -> None:
        self.reason, self.message = reason, message


class Passed(NamedTuple):
    """A valid candidate's form, normalised term and valid period (ms, or None if open)."""

    form: str
    # The kind, the slot or the relation, as the pack names it.
    term: str
    sub_kind: str
    start: int | None
    end: int | None


def check(ontology: Ontology, episode: Episode, candidate: Candidate, extractor: str) -> Passed:
    """Validate and normalise one candidate. Raises `Refused`."""
    action = candidate.get("action", "") if extractor != AMENDMENT else ""
    if action == END and "slot" in candidate and "value" not in candidate:
        candidate = candidate | {"value": ANY_VALUE}
    # Speech may correct a value without saying what it is a value of.
    is_bare = action == CORRECT and extractor == PHRASES and "slot" not in candidate
    form, sub_kind = FACT if is_bare else _form(candidate), ""
    if action and form not in _AMENDABLE.get(action, ()):
        message = "action must be `end`, for a slot or a relation, or `correct`, for a slot"
        raise Refused(api.REJECTION_REASON_MALFORMED_CANDIDATE, message)
    if is_bare:
        term = ""
    elif form == FACT:
        if (term := _snake(candidate["slot"])) not in ontology.writable:
            message = f"{shown(candidate['slot'])} is not one of the pack's writable slots"
            raise Refused(api.REJECTION_REASON_SLOT_NOT_WRITABLE, message)
    elif form == RELATION:
        term, sub_kind = _relation(ontology, candidate["relation"], extractor)
    elif (term := _snake(candidate["kind"])) not in ontology.entity_kinds:
        message = f"{shown(candidate['kind'])} is not one of the pack's entity kinds"
        raise Refused(api.REJECTION_REASON_UNKNOWN_ENTITY_KIND, message)
    quote = candidate.get("quote", "")
    if quote not in episode.text and tidy(quote) not in _tidied(episode.text):
        message = f"the event does not say {shown(quote)}"
        raise Refused(api.REJECTION_REASON_QUOTE_NOT_IN_EVENT, message)
    start: int | None = episode.time
    end = None
    if "valid_from" in candidate or "valid_to" in candidate or extractor == AMENDMENT:
        start, end = _period(episode, candidate, extractor)
    if action == END:
        start, end = None, episode.time if end is None else end
    return Passed(form, term, candidate.get("sub_kind", sub_kind), start, end)


def is_supported(candidate: Candidate) -> bool:
    """Whether the quote holds at least half of the value's words, or of one end of a relation.

    Words are compared by their starts, so that "allergic to peanuts" supports "peanut allergy".
    """
    quote = candidate.get("quote", "")
    if (candidate.get("value") or candidate.get("object", "")) in quote:
        return True
    values = [candidate[key] for key in ("value", "object") if key in candidate]
    values += [candidate["subject"]] if "object" in candidate else []
    quote = fold(quote)

    def has(word: str) -> bool:
        start = re.escape(word.lstrip("0")[:_STEM_LETTERS])
        return bool(re.search(rf"\b0*{start}", quote)) or (not word.isascii() and word in quote)

    every = (_WORD.findall(fold(value)) for value in values)
    return any(words and 2 * sum(map(has, words)) >= len(words) for words in every)


_tidied = lru_cache(maxsize=1)(tidy)


def _form(candidate: Candidate) -> str:
    form = _FORMS.get(_KEYS.intersection(candidate))
    if form is None or (form == FACT and not candidate["value"].strip()):
        message = "give entity and kind; subject, slot and value; or subject, relation and object"
        raise Refused(api.REJECTION_REASON_MALFORMED_CANDIDATE, message)
    for key in _NAMES[form]:
        name = candidate[key]
        if not name.strip() or len(name) > _LONGEST_NAME or _CONTROL.search(name):
            message = f"{key} must be 1 to {_LONGEST_NAME} characters, none of them a control"
            raise Refused(api.REJECTION_REASON_MALFORMED_CANDIDATE, message)
    return form


def _relation(ontology: Ontology, offered: str, extractor: str) -> tuple[str, str]:
    name = _snake(offered)
    relation = name if name in ontology.groups else ontology.remaps.get(name, name)
    group, problem = ontology.groups.get(relation), ""
    if group is None:
        problem = "is not one of the pack's relations"
    elif group == RESERVED and extractor != AMENDMENT:
        problem = "is reserved"
    elif group == EMAIL and extractor not in (HEADERS, AMENDMENT):
        problem = "comes only from a message's headers"
    if problem:
        raise Refused(api.REJECTION_REASON_RELATION_NOT_ALLOWED, f"{shown(offered)} {problem}")
    return relation, "" if relation == name else name


def _period(
    episode: Episode, candidate: Candidate, extractor: str
) -> tuple[int | None, int | None]:
    def time(key: str) -> int | None:
        if not (text := candidate.get(key)):
            return None
        try:
            if (found := _native.parse_date(text, episode.time)) in WRITABLE_MS:
                return found
            problem = "it is not in the years 1 to 9999"
        except ValueError as error:
            if spoken := spoken_times.read(text, episode.time):
                return spoken.start
            problem = str(error)
        raise Refused(api.REJECTION_REASON_INVALID_TIME, f"{key} cannot be read: {problem}")

    start, end = time("valid_from"), time("valid_to")
    if start is not None and end is not None and end <= start:
        raise Refused(api.REJECTION_REASON_INVALID_TIME, "valid_to is not after valid_from")
    # An amendment repeats the period of what it amends, whatever that leaves unknown.
    if start is None and extractor != AMENDMENT and (end is None or end > episode.time):
        start = episode.time
    return start, end
