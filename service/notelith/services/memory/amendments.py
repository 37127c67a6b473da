"""Ending, correcting or archiving a fact, or resolving a contradiction. Each is a new event."""

import secrets

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.core.times import WRITABLE_MS, spelt, to_ms
from notelith.engine.change import Change
from notelith.services.memory import entities, episodes
from notelith.services.memory.amendment_lines import Lines
from notelith.services.memory.companions import Derivation
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.facts import facts_of, predicate
from notelith.services.memory.layout import fold
from notelith.v1 import fact_pb2 as facts
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.fact_pb2 import Evidence, Fact

_WITHDRAWALS = (facts.FACT_ACTION_ARCHIVE, facts.FACT_ACTION_CORRECT)


def amend_fact(change: Change, request: api.AmendFactRequest) -> api.AmendFactResponse:
    """End, correct, archive or resolve a fact by storing an amendment event."""
    derivation = Derivation(change, change.source(request.source).name)
    memory = derivation.memory
    _check(request)
    subjects, slot = (
        entities.subject_notes(memory, request.subject),
        predicate(memory, request.slot),
    )
    time = to_ms(request.valid_at) if request.HasField("valid_at") else change.time
    event = request.event or f"amendment-{secrets.token_hex(8)}"
    if stored := memory.id_at(memory.episode_path(event)):
        episode = episodes.load(memory, stored)
        if not any(slot in (each.get("slot"), each.get("relation")) for each in episode.amendments):
            raise NotelithError(Reason.NOTE_EXISTS, f"another event has the id {shown(event)}")
    else:
        every = facts_of(memory, subjects, time, slot=slot, lane=request.lane, all=True)
        fact = _chosen(every, request)
        lines = Lines(memory, change, fact.lane, subjects[0], request.reason)
        profile = memory.ontology.default_profile
        episode = Episode(event, profile, memory.lane(fact.lane), change.time, request.reason)
        episode.amendments = _amendments(lines, request, fact, every, time, change.time)
        derivation.add_episode(episode)
        for rejection in derivation.rejected:
            raise invalid("amendment", f"was refused: {rejection.message}")
        derivation.store()
    after = facts_of(memory, subjects, time, slot=slot, lane=episode.lane, all=True)
    return api.AmendFactResponse(event=event, facts=after[: limits.DEFAULT_PAGE_SIZE])


def _check(request: api.AmendFactRequest) -> None:
    if not request.amendment or request.amendment not in api.Amendment.values():
        raise invalid("amendment", "must be end, correct, archive or resolve")
    if not request.slot:
        raise invalid("slot", "is missing: give a slot or a relation")
    if bool(request.new_value) != (request.amendment == api.AMENDMENT_CORRECT):
        raise invalid("new_value", "is for a correction, which needs it")
    if request.HasField("end_time") and request.amendment != api.AMENDMENT_END:
        raise invalid("end_time", "is only for ending")
    if to_ms(request.end_time) not in WRITABLE_MS:
        raise invalid("end_time", "is not in the years 1 to 9999")
    limits.check("event_id_characters", len(request.event), "the length of the event's id")


def fits(fact: Fact, value: str) -> bool:
    """Whether `value` is empty, or matches the fact's value or its object's path."""
    return not value or fold(value) in (fold(fact.value), fold(fact.object.path))


def _chosen(every: list[Fact], request: api.AmendFactRequest) -> Fact:
    standing = [
        fact
        for fact in every
        if fits(fact, request.value) and fact.evidence[-1].action not in _WITHDRAWALS
    ]
    found = [fact for fact in standing if fact.holds] or standing
    what = f"{request.slot}{f' {shown(request.value)}' if request.value else ''}"
    if not found:
        raise NotelithError(Reason.FACT_NOT_FOUND, f"{shown(request.subject)} has no {what}")
    if len(found) > 1:
        some = ", ".join(f"{shown(fact.value)} in the lane {fact.lane}" for fact in found[:5])
        message = f"{len(found):,} facts fit {what}: {some}; give a value, a lane or a valid time"
        raise NotelithError(Reason.AMBIGUOUS_REF, message)
    return found[0]


def _amendments(
    lines: Lines,
    request: api.AmendFactRequest,
    fact: Fact,
    every: list[Fact],
    time: int,
    now: int,
) -> list[Candidate]:
    if request.amendment == api.AMENDMENT_END:
        end = to_ms(request.end_time) if request.HasField("end_time") else now
        if fact.HasField("valid_from") and end <= to_ms(fact.valid_from):
            start = spelt(to_ms(fact.valid_from))
            raise invalid("end_time", f"is not after the fact's start, {start}: archive it instead")
        if fact.HasField("valid_to") and end >= to_ms(fact.valid_to):
            raise invalid("end_time", f"is not before its end, {spelt(to_ms(fact.valid_to))}")
        return [lines.about(fact, fact.evidence) | {"action": "end", "valid_to": spelt(end)}]
    if request.amendment == api.AMENDMENT_ARCHIVE:
        return lines.withdrawing(fact, fact.evidence, {"action": "archive"})
    if request.amendment == api.AMENDMENT_CORRECT:
        if request.new_value == fact.value:
            raise invalid("new_value", "is the value that the fact has")
        return lines.correcting(fact, fact.evidence, request.new_value)
    if fact.status != facts.MEMORY_STATUS_CONTRADICTED:
        raise invalid("value", f"{shown(fact.value)} is not contradicted at that time")
    found = []
    for rival in every:
        if rival is not fact and (rival.holds, rival.lane, rival.status) == (
            fact.holds,
            fact.lane,
            fact.status,
        ):
            # What was said of it before the tie stands.
            tied = _latest_claims(rival, max(time, to_ms(rival.valid_from)))
            found += lines.withdrawing(rival, tied, {"action": "correct", "by": lines.value(fact)})
    return found


def _latest_claims(fact: Fact, time: int) -> list[Evidence]:
    def start(evidence: Evidence) -> int:
        return to_ms(evidence.valid_from) if evidence.HasField("valid_from") else WRITABLE_MS.start

    claims = [each for each in fact.evidence if not each.action and start(each) <= time]
    latest = max(map(start, claims))
    return [each for each in claims if start(each) == latest]
