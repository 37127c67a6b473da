"""A consolidation: a summary, linked to what it covers."""

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.engine.change import Change
from notelith.lookup import refs
from notelith.services.memory import entities, layout
from notelith.services.memory.companions import to_write
from notelith.services.note.writes import check_unlocked, put_note
from notelith.services.schema.validation import judge
from notelith.v1 import memory_service_pb2 as api


def consolidate(change: Change, request: api.ConsolidateRequest) -> api.ConsolidateResponse:
    """Write or replace a summary note, linked to the events and notes that it covers."""
    memory = to_write(change, change.source(request.source).name)
    ontology, title = memory.ontology, layout.tidy(request.title)
    if not title or not request.text.strip():
        raise invalid("title" if request.text.strip() else "text", "is empty")
    limits.check("entity_name_characters", len(title), "the title's length")
    limits.check("ingest_batch_events", len(request.events) + len(request.notes), "what it covers")
    ids = [*map(memory.episode_id, request.events)]
    ids += [refs.find_whole(change, memory.source.name, ref) for ref in request.notes]
    if not (covered := [change.note(id) for id in dict.fromkeys(ids)]):
        raise invalid("events", "and notes are both empty, and a summary must cover something")
    lanes = sorted({note.lane for note in covered})
    if len(lanes) > 1 and not request.lane:
        raise invalid("lane", f"is missing, and what it covers is in {' and '.join(lanes)}")
    lines = []
    for note in covered:
        if not (link := entities.link_to(memory, note)):
            raise invalid("notes", f"has {note.path}, which no link in this source can name")
        lines.append(f"- {ontology.verbs['covers']} {link}\n")
    text = (
        f"---\ntitle: {layout.field(title)}\ntype: {ontology.kinds['summary']}\n"
        f"profile: {ontology.default_profile}\nlane: {memory.lane(request.lane or lanes[0])}\n---\n"
        f"{layout.text_block(request.text)}\n{''.join(lines)}"
    )
    path = memory.summary_path(title)
    known = memory.id_at(path)
    old = change.note(known) if known else None
    if old:
        check_unlocked(old, ignore_lock=False)
    id, _, _ = put_note(change, memory.source, path, text.encode(), old)
    judge(change, [id])
    return api.ConsolidateResponse(note=change.note(id, content=True))
