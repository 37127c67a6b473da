"""The Explain RPC: tracing a fact, entity or note back to the text that supports it."""

from collections.abc import Iterator
from itertools import islice

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import id_text, shown
from notelith.core.times import to_timestamp
from notelith.engine.view import View
from notelith.lookup.valid_time import valid_at
from notelith.services.memory import episodes, layout, links
from notelith.services.memory.amendments import fits
from notelith.services.memory.entities import subject_notes
from notelith.services.memory.facts import facts_of, known_at, node_of, predicate
from notelith.services.memory.layout import Memory
from notelith.services.note.writes import number_of
from notelith.v1 import fact_pb2 as facts
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.fact_pb2 import Evidence, Fact
from notelith.v1.note_pb2 import Note
from notelith.v1.parsed_note_pb2 import Observation, Relation

_MOST = 100
_MARGIN_CHARACTERS = 160


def explain(view: View, request: api.ExplainRequest) -> api.ExplainResponse:
    """Return the evidence for a fact, a subject or an event, with the passages that it quotes."""
    memory, known = Memory.to_read(view, request.source), known_at(view, request)
    if bool(request.subject) == bool(request.event) or (request.event and request.slot):
        raise invalid("subject", "or event must be given, and a slot goes only with a subject")
    if not request.slot and (request.value or known is not None):
        raise invalid("slot", "is missing, and a value or a known time needs one")
    reply = api.ExplainResponse(revision=view.revision if known is None else known)
    if request.event:
        _add_note(memory, reply, view.note(memory.episode_id(request.event)))
        return reply
    subjects = subject_notes(memory, request.subject, known)
    if not request.slot:
        for note in subjects:
            _add_note(memory, reply, note)
        return reply
    slot, time = predicate(memory, request.slot), valid_at(request)
    every = facts_of(memory, subjects, time, slot=slot, lane=request.lane, all=True, known=known)
    if not (found := [fact for fact in every if fits(fact, request.value)]):
        what = f"{slot} {shown(request.value)}" if request.value else slot
        raise NotelithError(Reason.FACT_NOT_FOUND, f"{shown(request.subject)} has no {what}")
    reply.truncated = len(found) > _MOST
    for fact in found[:_MOST]:
        _add_fact(memory, reply, fact)
    return reply


def _add_fact(memory: Memory, reply: api.ExplainResponse, fact: Fact) -> None:
    added = reply.objects.add(kind=fact.kind, lane=fact.lane, profile=fact.profile)
    added.status, added.confidence = fact.status, fact.confidence
    added.provenance.extend(_provenance(memory, each) for each in fact.evidence[:_MOST])
    reply.truncated |= len(fact.evidence) > _MOST
    fact.ClearField("evidence")
    added.fact.CopyFrom(fact)


def _add_note(memory: Memory, reply: api.ExplainResponse, note: Note) -> None:
    ontology, id, type = memory.ontology, number_of(note), snake(note.type)
    kinds = ontology.kinds
    if type in (kinds["event"], ontology.companion_type):
        kind, evidence = kinds["event"], [_evidence_in(memory, id)]
    elif type in ontology.own_types:
        cited = (_evidence_in(memory, each) for each in links.targets(memory, id))
        kind, evidence = type, [*islice(cited, _MOST + 1)]
    else:
        kind, evidence = kinds["entity"], [*islice(_mentions(memory, id), _MOST + 1)]
    reply.truncated |= len(evidence) > _MOST
    evidence = evidence[:_MOST] or [_evidence_in(memory, id)]
    grounded = kind == kinds["event"] or any(each.quote for each in evidence)
    added = reply.objects.add(kind=kind, lane=note.lane, note=node_of(note))
    added.status = facts.MEMORY_STATUS_CURRENT
    added.confidence = facts.CONFIDENCE_GROUNDED if grounded else facts.CONFIDENCE_PROVISIONAL
    if kind != kinds["event"] and links.linkers(memory, id, [ontology.verbs["supersedes"]]):
        added.status, added.confidence = facts.MEMORY_STATUS_SUPERSEDED, facts.CONFIDENCE_SUPERSEDED
    added.profile = layout.fields(memory.parsed(id)).get("profile") or evidence[0].profile
    added.provenance.extend(_provenance(memory, each) for each in evidence)
    if kind == kinds["entity"] and evidence[0].event:
        added.lane = memory.view.note(memory.id_at(evidence[0].path) or id).lane


def _evidence_in(memory: Memory, id: int) -> Evidence:
    """A whole note as evidence."""
    note, ontology = memory.view.note(id), memory.ontology
    of_event = snake(note.type) in (ontology.kinds["event"], ontology.companion_type)
    named = layout.fields(memory.parsed(id)) if of_event else {}
    version = memory.view.snapshot.version(id)
    return Evidence(
        kind=ontology.kinds["support"],
        event=named.get("event", ""),
        profile=named.get("profile") or ontology.profile_for("markdown"),
        note_id=note.id,
        path=note.path,
        revision=note.revision,
        record_time=to_timestamp(version.written if version else 0),
    )


def _mentions(memory: Memory, id: int) -> Iterator[Evidence]:
    """For each event that names an entity, the first line that does."""
    for holder in links.asserters(memory, id, 10 * _MOST):
        if snake(memory.view.note(holder).type) == memory.ontology.companion_type:
            parsed, evidence = memory.parsed(holder), _evidence_in(memory, holder)
            lines = (
                r for r in parsed.relations if id_text(id) in (r.target_note.id, r.subject_note.id)
            )
            evidence.line = min((relation.line for relation in lines), default=0)
            statements: list[Observation | Relation] = [*parsed.observations, *parsed.relations]
            for statement in statements:
                for each in statement.attributes if statement.line == evidence.line else ():
                    if each.key in ("quote", "extractor"):
                        setattr(evidence, each.key, each.value)
            yield evidence


def _provenance(memory: Memory, evidence: Evidence) -> api.Provenance:
    found = api.Provenance(evidence=evidence)
    if entry := memory.view.snapshot.entry(evidence.revision):
        found.actor = entry.actor
    path = memory.episode_path(evidence.event)
    if evidence.event and (id := memory.id_at(path)):
        episode = episodes.load(memory, id)
        found.episode_path = path
        found.event_time.CopyFrom(to_timestamp(episode.time))
        found.speaker = episode.speaker
        at = max(episode.text.find(evidence.quote), 0)
        start, end = max(at - _MARGIN_CHARACTERS, 0), at + len(evidence.quote) + _MARGIN_CHARACTERS
        found.passage = (
            "…" * bool(start) + episode.text[start:end] + "…" * (end < len(episode.text))
        )
    return found
