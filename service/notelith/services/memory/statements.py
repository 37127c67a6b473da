"""An event's statements, as far as they can be made without looking at other notes.

An amendment is a candidate with more keys. `action` is what it does; `of` and `of_action` name the
claim that it withdraws; `by` and `replaces` link the two values of a correction; and `rests_on`
lists the events that it amends.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notelith.core.times import spelt
from notelith.markdown.yaml_text import quoted
from notelith.services.memory import extractors, layout, sanitiser
from notelith.services.memory.episodes import Candidate, Episode, candidates_in, to_message
from notelith.services.memory.layout import Memory
from notelith.services.memory.sanitiser import Passed, Refused
from notelith.v1 import memory_service_pb2 as api

MODEL = "model"
_AMENDING_KEYS = ("action", "of", "of_action", "by", "replaces")


class Statement(NamedTuple):
    """A line of a companion note, without the links to its entities."""

    candidate: Candidate
    extractor: str
    term: str
    sub_kind: str
    # The line's start: a verb, or an observation.
    said: str
    # The attributes that tell it from other lines, and those that hold its quote and extractor.
    attributes: str
    evidence: str


class CompanionDraft(NamedTuple):
    """An event's companion note, before its statements are linked to entities."""

    top: str
    statements: list[Statement]
    bottom: str
    # Serialised `Rejection`s.
    rejected: list[bytes]


def answers_in(content: str) -> list[Candidate] | None:
    """What the model proposed, from a companion's text. None if it has not been asked."""
    try:
        found = layout.blocks(content)[1].get(MODEL)
        return None if found is None else candidates_in(found)
    except (ValueError, RecursionError):
        return None


def proposals(
    memory: Memory, episode: Episode, answers: Sequence[Candidate] | None
) -> Iterator[tuple[str, Sequence[Candidate]]]:
    """Each extractor's name, with its candidates."""
    yield "", episode.candidates
    yield sanitiser.AMENDMENT, episode.amendments
    yield extractors.extract(memory, episode)
    yield MODEL, answers or ()


def rejection(event: str, candidate: Candidate, extractor: str, refusal: Refused) -> api.Rejection:
    """Describe a refused candidate as a `Rejection` message."""
    found = api.Rejection(event=event, reason=refusal.reason, message=refusal.message)
    found.candidate.CopyFrom(to_message(candidate))
    found.extractor = extractor
    return found


def draft(
    memory: Memory, episode: Episode, answers: list[Candidate] | None = None
) -> CompanionDraft:
    """Validate an episode's candidates and draft its companion. `answers` are the model's."""
    ontology, statements, rejected = memory.ontology, [], []
    for extractor, candidates in proposals(memory, episode, answers):
        for candidate in candidates:
            try:
                passed = sanitiser.check(ontology, episode, candidate, extractor)
                statements.append(_statement(memory, candidate, passed, extractor))
            except Refused as refusal:
                rejected.append(
                    rejection(episode.id, candidate, extractor, refusal).SerializeToString()
                )
    top = f"{episode.heading(ontology.companion_type)}---\n"
    top += f"- {ontology.verbs['derived_from']} {layout.link(memory.episode_path(episode.id))}\n"
    for event in dict.fromkeys(
        e for each in episode.amendments for e in each.get("rests_on", ()) if e
    ):
        top += f"- {ontology.verbs['supersedes']} {layout.link(memory.episode_path(event))}\n"
    bottom = "" if answers is None else f"\n{layout.json_block({MODEL: answers})}"
    return CompanionDraft(top, statements, bottom, rejected)


def _statement(memory: Memory, candidate: Candidate, passed: Passed, extractor: str) -> Statement:
    form, term, sub_kind, start, end = passed
    if form == sanitiser.ENTITY:
        said, attributes = memory.ontology.verbs["names"], f"kind={term}"
        attributes += f" sub_kind={quoted(sub_kind)}" if sub_kind else ""
    elif form == sanitiser.FACT:
        said, attributes = f"[{term}] {_qualifier(start, end)}={quoted(candidate['value'])}", ""
    else:
        said, attributes = term, "" if start is None else f" valid_from={spelt(start)}"
        attributes += "" if end is None else f" valid_to={spelt(end)}"
        attributes += f" sub_kind={quoted(sub_kind)}" if sub_kind else ""
    if extractor == sanitiser.AMENDMENT:
        given = (key for key in _AMENDING_KEYS if candidate.get(key))
        attributes += "".join(f" {key}={quoted(candidate[key])}" for key in given)
    quote = candidate.get("quote", "")
    evidence = f" quote={quoted(quote)}" if quote.strip() else ""
    evidence += f" extractor={extractor}" if extractor else ""
    return Statement(candidate, extractor, term, sub_kind, said, attributes, evidence)


def _qualifier(start: int | None, end: int | None) -> str:
    if end is None:
        return "" if start is None else f"@{spelt(start)} "
    return f"@[{'' if start is None else spelt(start)},{spelt(end)}) "
