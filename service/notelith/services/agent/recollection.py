"""The Recall RPC: finding the facts, notes, appointments and passages that bear on a question."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations

from notelith._native import snake
from notelith.core import limits, spoken_times
from notelith.core.errors import NotelithError
from notelith.core.limits import clamped
from notelith.core.names import DEFAULT_LANE, id_number
from notelith.core.spoken_times import Period
from notelith.core.times import DAY_MS, WRITABLE_MS, to_ms
from notelith.engine.view import View
from notelith.lookup.valid_time import valid_at
from notelith.services.agent import (
    claim_analysis,
    contradictions,
    memory_notes,
    passages,
    recall_hints,
    recall_prompt,
)
from notelith.services.agent.event_ranking import Question
from notelith.services.memory import agenda, entities, episodes, links
from notelith.services.memory.facts import facts_of
from notelith.services.memory.layout import Memory, fold
from notelith.services.note.writes import number_of
from notelith.services.search.hits import find_hits
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.fact_pb2 import FACT_ACTION_ARCHIVE, FACT_ACTION_CORRECT, Fact
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.memory_service_pb2 import Appointment
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT, Note
from notelith.v1.search_service_pb2 import SearchRequest, SearchResponse

_DEFAULT_NOTES = 10
_DEFAULT_FACTS = 50
_QUERY_WORDS = 200
_NAME_WORDS = 4
_OTHER_SUBJECTS = 20
_FIRST_PERSON = ("i", "me", "my", "mine", "myself")
_DEFAULT_PASSAGES = 10
_APPOINTMENTS = 50
# Of an item that a question names, so many occurrences, from those within this long of now.
_OCCURRENCES = 3
_AROUND_NOW_MS = 400 * DAY_MS
_AHEAD = re.compile(r"\b(?:will|is|are|am|do|does|going|planned|coming|due)\b|['’](?:s|ll)\b", re.I)
_BEHIND = re.compile(r"\b(?:did|was|were|had|happened|said)\b", re.IGNORECASE)


def recall(view: View, request: api.RecallRequest) -> api.RecallResponse:
    """Return what bears on a query, also as Markdown for a prompt."""
    memory = Memory.to_read(view, request.source)
    most_notes = clamped("max_notes", request.max_notes, _DEFAULT_NOTES, "recalled_items")
    most_facts = clamped("max_facts", request.max_facts, _DEFAULT_FACTS, "recalled_items")
    most_passages = clamped(
        "max_passages",
        request.max_passages,
        0 if request.HasField("max_passages") else _DEFAULT_PASSAGES,
        "recalled_items",
    )
    limits.check("recalled_items", len(request.subjects), "the number of subjects")
    budget = recall_prompt.budget_of(request)
    request.query = query = request.query[: limits.QUERY_CHARACTERS]
    now = valid_at(request)
    looks_back = bool(_BEHIND.search(query))
    looks_ahead = bool(_AHEAD.search(query)) and not looks_back
    period = spoken_times.find_range(query, now, looks_ahead=looks_ahead)
    named = _named(memory, request)
    facts = _facts(memory, request, named, now, period)
    reply = api.RecallResponse(facts=facts[:most_facts], revision=view.revision)
    for fact in reply.facts:
        del fact.evidence[1:]
        _name_by_subject(memory, fact)
    found = _notes(memory, request, most_notes + 1)
    for older, newer in permutations(found[:most_notes], 2):
        if older.age < newer.age and contradictions.between(newer.note, older.note):
            older.note.contradicted_by.append(newer.note.id)
    reply.notes.extend(
        sorted((e.note for e in found[:most_notes]), key=lambda n: bool(n.contradicted_by))
    )
    question = Question(
        request,
        [
            note
            for same in named
            for note in same
            if fold(note.title) != fold(_speaker(memory, request))
        ],
        period,
        now,
    )
    said = passages.find(memory, question, most_passages)
    reply.passages.extend(said.passages)
    reply.notices.extend(said.notices)
    appointments = _appointments(
        memory, request.lane, period, said.items, now, looks_back=looks_back
    )
    reply.appointments.extend(appointments[:_APPOINTMENTS])
    reply.truncated = (
        len(facts) > most_facts or len(found) > most_notes or len(appointments) > _APPOINTMENTS
    )
    recall_prompt.render(reply, budget)
    recall_hints.record(view.store.folder, query, [each.number for each in found[:most_notes]])
    return reply


def _name_by_subject(memory: Memory, fact: Fact) -> None:
    """Give a relation to a message that message's subject as its value, in place of its id."""
    if snake(fact.object.type) == memory.ontology.kinds["event"]:
        with suppress(NotelithError):
            episode = episodes.load(memory, id_number(fact.object.id) or 0)
            fact.value = (
                passages.describe(memory, episode, "", len(episode.text)).title or fact.value
            )


def _appointments(
    memory: Memory,
    lane: str,
    period: Period | None,
    items: frozenset[str],
    now: int,
    *,
    looks_back: bool,
) -> list[Appointment]:
    """All in the period; or else the next occurrences of the items, or their last."""
    if period:
        return agenda.on_days(memory, lane, period.start, period.end)[0]
    by_item: dict[tuple[str, str], list[Appointment]] = {}
    start, end = (
        max(now - _AROUND_NOW_MS, WRITABLE_MS.start),
        min(now + _AROUND_NOW_MS, WRITABLE_MS.stop - 1),
    )
    for each in agenda.appointments(memory, lane, start, end, items)[0] if items else ():
        by_item.setdefault((each.lane, each.uid or each.event), []).append(each)
    found = []
    for own in by_item.values():
        coming = [each for each in own if to_ms(each.start_time) > now - DAY_MS]
        past = [each for each in own if to_ms(each.start_time) <= now]
        found += past[-1:] if past and (looks_back or not coming) else coming[:_OCCURRENCES]
    return sorted(found, key=lambda each: to_ms(each.start_time))


def _search(
    memory: Memory, request: api.RecallRequest, types: Sequence[str], limit: int
) -> SearchResponse:
    wanted = NoteFilter(types=types, type_match=TYPE_MATCH_EXACT, lane=request.lane)
    asked = SearchRequest(
        source=memory.source.name, query=request.query, filter=wanted, limit=limit
    )
    asked.mode = request.mode
    return find_hits(memory.view, asked)


def _notes(
    memory: Memory, request: api.RecallRequest, count: int
) -> list[memory_notes.StoredMemoryNote]:
    types, limit = [memory.ontology.note_type, memory.ontology.kinds["summary"]], count
    while True:
        reply = _search(memory, request, types, limit)
        found = (memory_notes.load(memory, id_number(hit.id) or 0) for hit in reply.hits)
        current = [each for each in found if not each.note.superseded_by]
        if len(current) >= count or not reply.truncated or limit >= limits.ALL["search_hits"]:
            return current
        limit *= 4


def _speaker(memory: Memory, request: api.RecallRequest) -> str:
    return request.speaker or memory.ontology.speakers.get(request.lane or DEFAULT_LANE, "")


def _named(memory: Memory, request: api.RecallRequest) -> list[list[Note]]:
    """The subjects that the request gives, and that its words name, the longest name first."""
    text, found = request.query, [entities.subject_notes(memory, s) for s in request.subjects]
    words, at = claim_analysis.words(text)[:_QUERY_WORDS], 0
    speaker = _speaker(memory, request)
    if speaker and any(word[0].lower() in _FIRST_PERSON for word in words):
        found += entities.subjects_among(memory, entities.named(memory, speaker))[-1:]
    while at < len(words):
        for last in reversed(range(at, min(at + _NAME_WORDS, len(words)))):
            name = text[words[at].start() : words[last].end()]
            if not claim_analysis.is_stop_word(name) and (same := entities.named(memory, name)):
                found += entities.subjects_among(memory, same)
                at = last
                break
        at += 1
    return [each for each in found if each]


def _facts(
    memory: Memory,
    request: api.RecallRequest,
    named: list[list[Note]],
    now: int,
    period: Period | None,
) -> list[Fact]:
    """Rank all facts of the named subjects, and others that match the query or point to them."""
    view, ontology, asked = memory.view, memory.ontology, claim_analysis.terms(request.query)
    ids = {number_of(note) for same in named for note in same}
    others = [
        id for n in ids for id in links.linkers(memory, n, [*ontology.relations])[:_OTHER_SUBJECTS]
    ]
    types = [ontology.companion_type, *ontology.enrichable]
    for hit in _search(memory, request, types, _OTHER_SUBJECTS).hits:
        id = id_number(hit.id) or 0
        others += (
            links.targets(memory, id)[:_OTHER_SUBJECTS] if snake(hit.type) == types[0] else [id]
        )
    subjects = {tuple(map(number_of, same)): same for same in named}
    for id in dict.fromkeys(others):
        if id not in ids and view.graph.source_of(id) == memory.source.name:
            note = view.note(id)
            if snake(note.type) not in ontology.own_types:
                same = entities.subject_notes(memory, note.id)
                subjects.setdefault(tuple(map(number_of, same)), same)

    def fit(text: str) -> int:
        return len(asked & claim_analysis.terms(text.replace("_", " ")))

    ranked = []
    for key, same in subjects.items():
        is_named = not ids.isdisjoint(key)
        for fact in _holding(memory, same, request.lane, now, period if is_named else None):
            cues = ontology.slots.get(fact.slot, {}).get("cues", ())
            in_slot = bool(fit(fact.slot or fact.relation) or fit(" ".join(cues)))
            # A cue such as "where" says less than "work".
            is_cued = in_slot or claim_analysis.has_cue(request.query, cues)
            in_value = 1 if id_number(fact.object.id) in ids else fit(fact.value)
            if is_named or in_value:
                score = is_named + is_cued + in_slot / 2 + in_value
                ranked.append((score + (not fact.holds) / 4, fact))
    ranked.sort(key=lambda pair: -pair[0])
    return [fact for _, fact in ranked]


def _holding(
    memory: Memory, subject: list[Note], lane: str, now: int, period: Period | None
) -> list[Fact]:
    """The facts that hold now, and those that held in a past period that the question names."""
    if not period or period.start >= now:
        return facts_of(memory, subject, now, lane=lane)

    def held(fact: Fact) -> bool:
        is_withdrawn = fact.evidence[-1].action in (FACT_ACTION_CORRECT, FACT_ACTION_ARCHIVE)
        has_begun = not fact.HasField("valid_from") or to_ms(fact.valid_from) < period.end
        return has_begun and to_ms(fact.valid_to) > period.start and not is_withdrawn

    return [f for f in facts_of(memory, subject, now, lane=lane, all=True) if f.holds or held(f)]
