"""An event's statements, as far as they can be made without looking at other notes.

An amendment is a candidate with more keys. `action` is what it does; `of` and `of_action` name the
claim that it withdraws; `by` and `replaces` link the two values of a correction; and `rests_on`
lists the events that it amends.

An extractor's candidate may give an `entity_key`, `subject_key` or `object_key`, by which that
entity goes instead of by its name; an `alias` for its entity; and with `retitles`, its entity's
title. `of_item` marks what a later version of a calendar's item ends.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from notelith.core.times import spelt
from notelith.engine.view import note_bytes
from notelith.markdown.yaml_text import quoted
from notelith.services.memory import extractors, layout, sanitiser
from notelith.services.memory.episodes import Candidate, Episode, candidates_in, to_message
from notelith.services.memory.layout import Memory
from notelith.services.memory.sanitiser import Passed, Refused
from notelith.v1 import memory_service_pb2 as api

MODEL = "model"
_NAMES, _ORPHAN = "names", "orphan"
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
    # The corrections, which only what is stored can turn into statements.
    corrections: list[Statement]


class Decisions(NamedTuple):
    """What a companion keeps because deriving again could not work it out."""

    # What the model proposed. None if it has not been asked.
    answers: list[Candidate] | None = None
    # By a folded name, the other entity that this event means by it.
    names: Mapping[str, str] = {}
    # What it corrected has been forgotten, and it must not be taken to correct something else.
    is_orphan: bool = False


def _decisions_in(content: str) -> Decisions:
    with suppress(ValueError, RecursionError):
        kept = layout.blocks(content)[1]
        (names,) = candidates_in([kept.get(_NAMES, {})])
        answers = None if kept.get(MODEL) is None else candidates_in(kept[MODEL])
        return Decisions(answers, names, _ORPHAN in kept)
    return Decisions()


class StoredCompanion(NamedTuple):
    """An event's companion note. Its id is None if the event gave nothing."""

    id: int | None
    data: bytes

    @property
    def decisions(self) -> Decisions:
        """What it keeps for the next derivation."""
        return _decisions_in(self.data.decode(errors="replace"))


def companion_of(memory: Memory, event: str) -> StoredCompanion:
    """Read an event's companion note."""
    id = memory.id_at(memory.companion_path(event))
    return StoredCompanion(id, note_bytes(memory.view.note(id, content=True)) if id else b"")


def proposals(
    memory: Memory, episode: Episode, decided: Decisions
) -> Iterator[tuple[str, Sequence[Candidate]]]:
    """Each extractor's name, with its candidates."""
    for extractor, candidates in (
        ("", episode.candidates),
        (sanitiser.AMENDMENT, episode.amendments),
        extractors.extract(memory, episode),
        (MODEL, decided.answers or []),
    ):
        yield (
            extractor,
            [_renamed(e, decided.names) for e in candidates] if decided.names else candidates,
        )


def _renamed(candidate: Candidate, names: Mapping[str, str]) -> Candidate:
    found = dict(candidate)
    for role in ("entity", "subject", "object", "value"):
        if name := names.get(layout.fold(found.get(role, ""))):
            found[role] = name
            found.pop(f"{role}_key", None)
    return found


def rejection(event: str, candidate: Candidate, extractor: str, refusal: Refused) -> api.Rejection:
    """Describe a refused candidate as a `Rejection` message."""
    found = api.Rejection(event=event, reason=refusal.reason, message=refusal.message)
    found.candidate.CopyFrom(to_message(candidate))
    found.extractor = extractor
    return found


def draft(
    memory: Memory,
    episode: Episode,
    decided: Decisions = Decisions(),  # noqa: B008
    proposed: Iterable[tuple[str, Sequence[Candidate]]] | None = None,
) -> CompanionDraft:
    """Validate an episode's candidates and draft its companion. `proposed` replaces its own."""
    ontology, statements, rejected, corrections = memory.ontology, [], [], []
    rests_on: list[str] = []
    for extractor, candidates in proposed or proposals(memory, episode, decided):
        for candidate in candidates:
            try:
                passed = sanitiser.check(ontology, episode, candidate, extractor)
            except Refused as refusal:
                found = rejection(episode.id, candidate, extractor, refusal)
                rejected.append(found.SerializeToString())
                continue
            statement = _statement(memory, candidate, passed, extractor)
            if extractor == sanitiser.AMENDMENT:
                rests_on += candidate.get("rests_on", ())
            elif candidate.get("action") == sanitiser.CORRECT:
                corrections.append(statement)
                continue
            statements.append(statement)
    top = f"{episode.heading(ontology.companion_type)}---\n"
    top += f"- {ontology.verbs['derived_from']} {layout.link(memory.episode_path(episode.id))}\n"
    for event in dict.fromkeys(filter(None, rests_on)):
        top += f"- {ontology.verbs['supersedes']} {layout.link(memory.episode_path(event))}\n"
    kept: dict[str, object] = {} if decided.answers is None else {MODEL: decided.answers}
    if decided.names:
        kept[_NAMES] = dict(decided.names)
    if decided.is_orphan:
        kept[_ORPHAN] = True
    bottom = f"\n{layout.json_block(kept)}" if kept else ""
    return CompanionDraft(top, statements, bottom, rejected, corrections)


def _statement(memory: Memory, candidate: Candidate, passed: Passed, extractor: str) -> Statement:
    form, term, sub_kind, start, end = passed
    if form == sanitiser.ENTITY:
        said, attributes = memory.ontology.verbs["names"], f"kind={term}"
        attributes += f" sub_kind={quoted(sub_kind)}" if sub_kind else ""
    elif form == sanitiser.FACT:
        value = quoted(candidate.get("value", sanitiser.ANY_VALUE))
        said = f"[{term}] {_qualifier(start, end)}={value}"
        attributes = f" sub_kind={quoted(sub_kind)}" if sub_kind else ""
    else:
        said, attributes = term, "" if start is None else f" valid_from={spelt(start)}"
        attributes += "" if end is None else f" valid_to={spelt(end)}"
        attributes += f" sub_kind={quoted(sub_kind)}" if sub_kind else ""
    if extractor == sanitiser.AMENDMENT:
        given = (key for key in _AMENDING_KEYS if candidate.get(key))
        attributes += "".join(f" {key}={quoted(candidate[key])}" for key in given)
    elif candidate.get("action") == sanitiser.END:
        attributes += f" action={sanitiser.END}"
    quote = candidate.get("quote", "")
    evidence = f" quote={quoted(quote)}" if quote.strip() else ""
    # The extractors that need no model take each value from its quote.
    if evidence and extractor in ("", MODEL) and not sanitiser.is_supported(candidate):
        evidence += " supported=false"
    evidence += f" extractor={extractor}" if extractor else ""
    return Statement(candidate, extractor, term, sub_kind, said, attributes, evidence)


def _qualifier(start: int | None, end: int | None) -> str:
    if end is None:
        return "" if start is None else f"@{spelt(start)} "
    return f"@[{'' if start is None else spelt(start)},{spelt(end)}) "
