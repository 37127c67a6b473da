"""The requests of context and of an agent's memory, from plain arguments.

As in `_requests`, each lends its parameters and docstring to the method of its name. A time without
a zone is in UTC, and a limit of zero is the server's default.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime

from notelith_client._messages import Fields, message
from notelith_client._requests import Direction, Match, Mode, Names
from notelith_client.v1 import agent_service_pb2 as agent
from notelith_client.v1 import memory_service_pb2 as memory
from notelith_client.v1.context_service_pb2 import BuildContextRequest


def context(
    query: str,
    *,
    depth: int = 1,
    max_tokens: int = 0,
    max_notes: int = 0,
    direction: Direction = "both",
    relations: Names = (),
    types: Names = (),
    match: Match = "closure",
    since: datetime | None = None,
    until: datetime | None = None,
    mode: Mode | None = None,
    rerank: bool = False,
) -> BuildContextRequest:
    """The notes around a ref or a question, with `markdown` that fits a budget of tokens."""
    fields = {
        "query": query,
        "depth": depth,
        "max_tokens": max_tokens,
        "max_notes": max_notes,
        "direction": direction,
        "relations": relations,
        "types": types,
        "type_match": match,
        "since": since,
        "until": until,
        "mode": mode,
        "rerank": rerank,
    }
    return message(BuildContextRequest, fields, "context")


def observe(
    text: str,
    *,
    speaker: str = "",
    time: datetime | None = None,
    thread: str = "",
    lane: str = "",
    id: str = "",
    use_model: bool = False,
) -> agent.ObserveRequest:
    """Store what was said as an event, read facts from it, and remember what is meant to last."""
    fields = {"text": text, "speaker": speaker, "time": time, "thread": thread, "lane": lane}
    event = message(memory.Event, fields | {"id": id}, "observe")
    return message(agent.ObserveRequest, {"event": event, "use_model": use_model}, "observe")


def recall(
    query: str,
    *,
    subjects: Names = (),
    speaker: str = "",
    lane: str = "",
    valid_at: datetime | None = None,
    max_tokens: int = 0,
    max_facts: int = 0,
    max_notes: int = 0,
    max_passages: int | None = None,
    mode: Mode | None = None,
) -> agent.RecallRequest:
    """The facts, memory notes and passages that bear on a question, and `markdown` for a prompt."""
    fields = {
        "query": query,
        "subjects": subjects,
        "speaker": speaker,
        "lane": lane,
        "valid_at": valid_at,
        "max_tokens": max_tokens,
        "max_facts": max_facts,
        "max_notes": max_notes,
        "max_passages": max_passages,
        "mode": mode,
    }
    return message(agent.RecallRequest, fields, "recall")


def remember(
    content: str,
    *,
    context: str = "",
    keywords: Names = (),
    tags: Names = (),
    category: str = "",
    links: Iterable[Fields | agent.MemoryLink] = (),
    lane: str = "",
    id: str = "",
    validate_only: bool = False,
) -> agent.RememberRequest:
    """Keep one claim as a memory note, unless a current one in its lane has the same content."""
    fields = {
        "content": content,
        "context": context,
        "keywords": keywords,
        "tags": tags,
        "category": category,
        "links": links,
        "lane": lane,
        "id": id,
    }
    note = message(agent.MemoryNote, fields, "remember")
    return message(
        agent.RememberRequest, {"note": note, "validate_only": validate_only}, "remember"
    )


def facts(
    subject: str,
    *,
    slot: str = "",
    lane: str = "",
    valid_at: datetime | None = None,
    known_at: int | datetime | None = None,
    all: bool = False,
) -> memory.ListFactsRequest:
    """A subject's facts and then its relations, from every page.

    They are those that hold at `valid_at`, or now, unless `all`. `known_at` is a revision or a
    time, and reads the notes as they were then.
    """
    point = "time" if isinstance(known_at, datetime) else "revision"
    fields = {
        "subject": subject,
        "slot": slot,
        "lane": lane,
        "valid_at": valid_at,
        "known_at": None if known_at is None else {point: known_at},
        "all": all,
    }
    return message(memory.ListFactsRequest, fields, "facts")


def ingest(
    events: str | Fields | Iterable[str | Fields | memory.Event],
    *,
    profile: str = "",
    use_model: bool = False,
) -> memory.IngestRequest:
    """Store events and the facts that they state, in one revision. Bad ones are in `failed`.

    An event is its text, or a dict such as `{"text": "I moved.", "speaker": "Oda", "time": then}`.
    `profile` is for those that name none. Without `chat_realtime`, no facts are read from speech.
    """
    is_lone = isinstance(events, str | bytes | Mapping) or not isinstance(events, Iterable)
    given = [events] if is_lone else events
    listed = [{"text": event} if isinstance(event, str) else event for event in given]
    request = message(memory.IngestRequest, {"events": listed, "use_model": use_model}, "ingest")
    for event in request.events:
        event.profile = event.profile or profile
    return request
