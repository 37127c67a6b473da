"""Enriching a note before it is stored, and comparing it with those that are."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from notelith.core.names import id_number, shown
from notelith.core.times import now_ms
from notelith.engine.view import View
from notelith.services.agent import claim_analysis, contradictions, link_evidence, memory_notes
from notelith.services.agent.memory_notes import StoredMemoryNote
from notelith.services.memory import entities
from notelith.services.memory.layout import Memory
from notelith.services.search.hits import find_hits
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.agent_service_pb2 import Flag, MemoryNote
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT
from notelith.v1.search_service_pb2 import SearchRequest

_COMPARED = 20
_NEIGHBOURS = 5
_NEARLY_THE_SAME = 0.8
_COUNTED_USES = 1_000


class Reviewer:
    """Enriches and checks memory notes against those stored, caching look-ups for one request."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.load = cache(lambda number: memory_notes.load(memory, number))
        self.is_entity = cache(lambda name: bool(entities.named(memory, name[:500])))
        self._uses = cache(self._count_uses)

    def near(self, note: MemoryNote) -> list[StoredMemoryNote]:
        """Search the note's lane for other current notes with its words."""
        text = " ".join([*note.keywords, note.content]).replace('"', " ").replace("*", " ")
        types = [self.memory.ontology.note_type]
        wanted = NoteFilter(types=types, type_match=TYPE_MATCH_EXACT, lane=note.lane)
        request = SearchRequest(source=self.memory.source.name, query=text, filter=wanted)
        request.limit, request.ignore_graph = _COMPARED, True
        if not self.memory.view.find_source(self.memory.source.name):
            return []
        found = (
            self.load(id_number(hit.id) or 0) for hit in find_hits(self.memory.view, request).hits
        )
        return [s for s in found if not s.note.superseded_by and s.note.path != note.path]

    def category(self, text: str) -> str:
        """The first category with a cue in the text, or an empty string."""
        categories = self.memory.ontology.categories.items()
        return next(
            (n for n, each in categories if claim_analysis.has_cue(text, each.get("cues", ()))), ""
        )

    def enrich(self, note: MemoryNote) -> None:
        """Fill in the note's keywords, tags and category where they are empty."""
        ontology = self.memory.ontology
        if not note.keywords:
            note.keywords.extend(claim_analysis.keywords(note.content, self.is_entity))
        if not note.tags:
            cued = (
                n
                for n, t in ontology.tags.items()
                if claim_analysis.has_cue(note.content, t.get("cues", ()))
            )
            note.tags.extend(cued)
        plain = (name for name, each in ontology.categories.items() if not each.get("cues"))
        note.category = note.category or self.category(note.content) or next(plain, "")

    def _count_uses(self, tag: str) -> int:
        scope = [(self.memory.source.name, [self.memory.ontology.note_type])]
        wanted = NoteFilter(tags=[tag]).SerializeToString()
        return len(self.memory.view.graph.ids(scope, wanted, limit=_COUNTED_USES))

    def usual_tag(self, tag: str, around: Iterable[StoredMemoryNote]) -> tuple[str, bool] | None:
        """Find a suggested or more used synonym of a tag, and whether the match is certain."""
        suggested = self.memory.ontology.tags
        if tag in suggested:
            return None
        for name, each in suggested.items():
            if claim_analysis.tag_key(tag) in map(
                claim_analysis.tag_key, (name, *each.get("synonyms", ()))
            ):
                return name, True
        spellings = {tag.removesuffix("s"), f"{tag}s", tag.replace("_", "-"), tag.replace("-", "_")}
        others = {other for each in around for other in each.note.tags} | spellings
        used = sorted(o for o in others - {""} if self._uses(o) > self._uses(tag))
        for other in (*suggested, *used):
            if claim_analysis.is_near(tag, other):
                return other, claim_analysis.tag_key(tag) == claim_analysis.tag_key(other)
        return None

    def flags(self, note: MemoryNote, around: Sequence[StoredMemoryNote]) -> Iterator[Flag]:
        """Yield warnings for what is weak in a note, and for each note that says otherwise."""
        if why := claim_analysis.vagueness(note.content):
            yield Flag(code=api.FLAG_CODE_VAGUE, message=f"The claim is vague: {why}.")
        if (count := len(claim_analysis.topics(note.content))) > 1:
            message = f"It has {count} topics: make a note of each."
            yield Flag(code=api.FLAG_CODE_MANY_TOPICS, message=message)
        if claim_analysis.says_nothing(note.context):
            yield Flag(
                code=api.FLAG_CODE_NO_CONTEXT, message="Say in the context when this matters."
            )
        for other in (each.note for each in around):
            if why := contradictions.between(note, other):
                message = f"It seems to contradict {other.id}: {why}. Supersede that if it is over."
                yield Flag(code=api.FLAG_CODE_CONTRADICTION, message=message)
        for tag in note.tags:
            if usual := self.usual_tag(tag, around):
                message = f"The tag {shown(tag)} is close to {shown(usual[0])}: prefer that."
                yield Flag(code=api.FLAG_CODE_NEAR_SYNONYM_TAG, message=message)


def is_same(one: MemoryNote, other: MemoryNote) -> bool:
    """Whether two notes make the same claim, ignoring case, spacing and final punctuation."""
    return claim_analysis.claim_key(one.content) == claim_analysis.claim_key(other.content)


def review_note(view: View, request: api.RememberRequest) -> api.RememberResponse:
    """Remember's read step: enrich the note, and find its flags, duplicates and neighbours."""
    reviewer, reply = Reviewer(Memory.to_come(view, request.source)), api.RememberResponse()
    note = reply.note
    note.CopyFrom(request.note)
    for field in ("path", "etag", "superseded_by", "contradicted_by"):
        note.ClearField(field)
    memory_notes.check(reviewer.memory, note, now_ms())
    reviewer.enrich(note)
    around = reviewer.near(note)
    reply.flags.extend(reviewer.flags(note, around))
    for other in (each.note for each in around):
        likeness = (
            1.0 if is_same(note, other) else claim_analysis.likeness(note.content, other.content)
        )
        replaces = link_evidence.supersession(note, other)
        found = replaces or link_evidence.between(note, other, reviewer.is_entity)
        neighbour = api.Neighbour(note=other, likeness=likeness)
        neighbour.ground = found.ground if found else api.GROUND_UNSPECIFIED
        agrees = link_evidence.is_negative(note) == link_evidence.is_negative(other)
        shares = claim_analysis.topic(note.content) & claim_analysis.topic(other.content)
        if is_same(note, other) or (likeness >= _NEARLY_THE_SAME and agrees and not replaces):
            reply.duplicates.append(neighbour)
        elif (found or shares) and len(reply.neighbours) < _NEIGHBOURS:
            reply.neighbours.append(neighbour)
    same = (each.note for each in reply.duplicates if is_same(note, each.note))
    # A note with an id or links of its own is wanted as it is.
    stored = None if note.id or note.links else next(same, None)
    reply.created = stored is None
    if stored:
        note.CopyFrom(stored)
    reply.revision = view.revision
    return reply
