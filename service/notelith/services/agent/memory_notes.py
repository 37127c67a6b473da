"""Validating, rendering, loading and finding memory notes, which are stored as Markdown."""

import re
from contextlib import suppress
from dataclasses import dataclass

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.core.times import spelt, to_ms
from notelith.engine.pagination import Pager
from notelith.engine.view import note_bytes
from notelith.markdown import yaml_text
from notelith.markdown.meaning import Plain
from notelith.services.agent import claim_analysis
from notelith.services.memory import entities, layout, links
from notelith.services.memory.layout import Memory
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.agent_service_pb2 import MemoryLink, MemoryNote
from notelith.v1.parsed_note_pb2 import ParsedNote

_OVER_A_YEAR_MS = 400 * 86_400_000
# The pack's role for the verb of each ground.
_ROLES = {
    api.GROUND_UNSPECIFIED: "linked",
    api.GROUND_SHARED_ENTITY: "shared_entity",
    api.GROUND_CONSEQUENCE: "consequence",
    api.GROUND_REFINEMENT: "refinement",
    api.GROUND_JOINT_RETRIEVAL: "joint_retrieval",
}


@dataclass(slots=True)
class StoredMemoryNote:
    """A memory note with its numeric id, creation time (ms) and latest revision in the store."""

    number: int
    note: MemoryNote
    time: int
    revision: int
    # The keys of `notes.json` that nothing here reads.
    extra: dict[str, object]

    @property
    def age(self) -> tuple[int, int]:
        """A sort key by creation time: greater is newer."""
        return self.time, self.number


def id_for(content: str, lane: str, attempt: int = 0) -> str:
    """Derive a memory note's id from its claim and lane. A non-zero `attempt` adds a suffix."""
    return (
        f"m-{layout.digest(f'{lane} {claim_analysis.claim_key(content)}')}"
        + f"-{attempt}" * bool(attempt)
    )


def check(memory: Memory, note: MemoryNote, now: int) -> None:
    """Validate a note, fill in its lane, and make a relative timestamp absolute."""
    if not note.content.strip():
        raise invalid("content", "is empty")
    size = sum(map(len, (note.content, note.context, note.category, *note.keywords, *note.tags)))
    limits.check("memory_note_characters", size, "the note's length")
    limits.check("event_id_characters", len(note.id), "the length of the note's id")
    note.lane = memory.lane(note.lane)
    for link in note.links:
        if not link.target or link.ground not in _ROLES:
            raise invalid("links", "has one without a target, or with no known ground")
    try:
        time = _native.parse_date(note.timestamp or "now", now)
        # `yesterday` would mean another day wherever the note is next imported.
        if note.timestamp and time != _native.parse_date(note.timestamp, now + _OVER_A_YEAR_MS):
            note.timestamp = spelt(time)
    except ValueError as error:
        raise invalid("timestamp", f"cannot be read: {error}") from None


def link_line(memory: Memory, link: MemoryLink) -> str:
    """Render a link as a Markdown relation line."""
    verb = memory.ontology.verbs["supersedes" if link.supersedes else _ROLES[link.ground]]
    number = find(memory, link.target)
    target = number and entities.link_to(memory, memory.view.note(number))
    target = target or layout.link(memory.note_path(link.target))
    return f"- {verb} {target} {{id={yaml_text.quoted(link.target)}}}\n"


def render(
    memory: Memory, note: MemoryNote, now: int, extra: dict[str, object] | None = None
) -> bytes:
    """Render a memory note as Markdown. `extra` holds unknown `notes.json` keys to keep."""
    values: dict[str, Plain] = {
        "memory_id": note.id,
        "category": note.category,
        "context": note.context,
        "keywords": [*note.keywords],
        "tags": [*note.tags],
        "created": note.timestamp or re.sub(r"\D", "", f"{spelt(now)}0000")[:12],
        "lane": note.lane,
        "event": note.event,
    }
    head = "".join(f"{key}: {yaml_text.spelt(v, links=False)}\n" for key, v in values.items() if v)
    lines = [link_line(memory, link) for link in note.links]
    if note.event:
        episode = layout.link(memory.episode_path(note.event))
        lines.insert(0, f"- {memory.ontology.verbs['derived_from']} {episode}\n")
    parts = [
        layout.text_block(note.content),
        layout.json_block(extra) if extra else "",
        "".join(lines),
    ]
    body = "\n".join(filter(None, parts))
    return f"---\ntype: {memory.ontology.note_type}\n{head}---\n{body}".encode()


def _list(parsed: ParsedNote, key: str) -> list[str]:
    values = (entry.value for entry in parsed.frontmatter if entry.key == key)
    return [v.text for value in values for v in value.list.values or [value] if v.HasField("text")]


def _id(path: str, parsed: ParsedNote) -> str:
    return layout.fields(parsed).get("memory_id") or path


def load(memory: Memory, number: int) -> StoredMemoryNote:
    """Read a memory note by numeric id. It may be a summary, or hand-written plain Markdown."""
    stored, parsed = memory.view.note(number, content=True), memory.parsed(number)
    named, text, extra = layout.fields(parsed), None, {}
    if "memory_id" in named or _native.snake(parsed.type) != memory.ontology.note_type:
        with suppress(ValueError, RecursionError):
            text, found = layout.blocks(stored.content)
            extra = dict(found)
    if text is None:
        text = _native.readable(note_bytes(stored)[parsed.frontmatter_span.end :]).strip()
    note = MemoryNote(
        id=_id(stored.path, parsed),
        content=text,
        context=named.get("context", ""),
        keywords=_list(parsed, "keywords"),
        tags=_list(parsed, "tags"),
        category=named.get("category", ""),
        timestamp=named.get("created") or spelt(to_ms(stored.create_time)),
        lane=stored.lane,
        event=named.get("event", ""),
        path=stored.path,
        etag=stored.etag,
    )
    verbs = memory.ontology.verbs
    grounds = {verbs[role]: ground for ground, role in _ROLES.items()}
    grounds[verbs["supersedes"]] = api.GROUND_REFINEMENT
    for relation in parsed.relations:
        if relation.type in grounds:
            given = (each.value for each in relation.attributes if each.key == "id")
            note.links.add(
                target=next(given, relation.target_note.path or relation.target),
                ground=grounds[relation.type],
                supersedes=relation.type == verbs["supersedes"],
            )
    for newer in links.linkers(memory, number, [verbs["supersedes"]]):
        if memory.view.graph.source_of(newer) == memory.source.name:
            note.superseded_by.append(_id(memory.view.note(newer).path, memory.parsed(newer)))
    return StoredMemoryNote(number, note, to_ms(stored.create_time), stored.revision, extra)


def find(memory: Memory, id: str) -> int | None:
    """The numeric id of a memory note, or None.

    A note without an id of its own goes by its path.
    """
    if number := memory.id_at(memory.note_path(id)):
        return number
    claiming = memory.view.graph.with_memory_id(memory.source.name, id)
    scope = [(memory.source.name, [memory.ontology.note_type])]
    moved = memory.view.graph.ids(scope, b"", limit=1, within=claiming)
    by_path = memory.id_at(id)
    found = moved or memory.view.graph.ids(scope, b"", within=[by_path] if by_path else [])
    return found[0] if found else None


def required(memory: Memory, id: str) -> StoredMemoryNote:
    """Load a memory note by its id. Raises `NOTE_NOT_FOUND`."""
    if number := find(memory, id):
        return load(memory, number)
    raise NotelithError(Reason.NOTE_NOT_FOUND, f"no memory note {shown(id)}", ref=id[:1000])


def page(memory: Memory, request: object) -> tuple[list[StoredMemoryNote], str]:
    """Load the request's page of memory notes, and return it with the next page token."""
    pager, scope = Pager(memory.view, request), [(memory.source.name, [memory.ontology.note_type])]
    ids = memory.view.graph.ids(scope, b"", pager.numbers(1)[0], pager.size + 1)
    token = pager.number_token(ids[-1]) if len(ids) > pager.size else ""
    return [load(memory, id) for id in ids[: pager.size]], token
