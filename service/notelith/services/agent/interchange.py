"""Import and export of `notes.json`, an object whose `notes` is an array of memory notes."""

import json
from typing import Any

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import DEFAULT_LANE, shown
from notelith.engine.change import Change
from notelith.engine.view import View
from notelith.markdown.yaml_text import as_json
from notelith.services.agent import memory_notes
from notelith.services.agent.memory_notes import StoredMemoryNote
from notelith.services.memory.arrivals import failure
from notelith.services.memory.companions import store_files, to_write
from notelith.services.memory.layout import Memory
from notelith.services.note.writes import check_unlocked
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.agent_service_pb2 import MemoryLink, MemoryNote

_TEXTS = ("id", "content", "context", "category", "timestamp", "lane")
_LISTS = ("keywords", "tags")
# These two keys are Notelith's extensions, and are written only when not empty.
_GROUNDS, _SUPERSEDES = "link_grounds", "supersedes"
_PREFIX = "GROUND_"


def _items(data: bytes) -> list[Any]:
    def refusal(problem: str) -> NotelithError:
        return NotelithError(Reason.UNREADABLE_NOTE, f"it is not a notes.json: {problem}")

    try:
        document = json.loads(_native.readable(data))
    except json.JSONDecodeError as error:
        raise refusal(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise refusal("a value is too large or too deeply nested") from None
    if not isinstance(document, dict) or not isinstance(document.get("notes"), list):
        raise refusal("it must be an object whose `notes` is an array")
    items: list[Any] = document["notes"]
    return items


def _text(key: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise invalid(key, "must be text")
    return "" if value is None else str(value)


def _texts(key: str, item: dict[str, Any]) -> list[str]:
    if not isinstance(values := item.get(key) or [], list):
        raise invalid(key, "must be an array of texts")
    return [_text(key, value) for value in values]


def _note(item: object) -> tuple[MemoryNote, dict[str, object]]:
    if not isinstance(item, dict):
        raise invalid("note", "must be an object")
    try:
        as_json(item).encode()
    except UnicodeError:
        raise invalid("note", "holds half of a surrogate pair") from None
    fields: dict[str, Any] = {key: _text(key, item.get(key)) for key in _TEXTS}
    fields |= {key: _texts(key, item) for key in _LISTS}
    note = MemoryNote(**fields)
    if not isinstance(grounds := item.get(_GROUNDS) or {}, dict):
        raise invalid(_GROUNDS, "must be an object")
    for target in _texts("links", item):
        name = _PREFIX + _text(_GROUNDS, grounds.get(target, "unspecified")).upper()
        if name not in api.Ground.keys():  # noqa: SIM118
            raise invalid(_GROUNDS, f"has no known ground for {shown(target)}")
        note.links.append(MemoryLink(target=target, ground=api.Ground.Value(name)))
    for target in _texts(_SUPERSEDES, item):
        note.links.add(target=target, ground=api.GROUND_REFINEMENT, supersedes=True)
    known = {*_TEXTS, *_LISTS, "links", _GROUNDS, _SUPERSEDES}
    return note, {key: value for key, value in item.items() if key not in known}


def _keep(change: Change, stored: StoredMemoryNote, note: MemoryNote) -> None:
    """Check that a stored note may be updated, and copy into `note` what the file omits."""
    if stored.note.content != note.content:
        message = f"{shown(note.id)} is stored with other content, and a claim is never overwritten"
        raise NotelithError(Reason.NOTE_EXISTS, message)
    check_unlocked(change.note(stored.number), ignore_lock=False)
    note.timestamp, note.event = note.timestamp or stored.note.timestamp, stored.note.event
    given = {(link.target, link.supersedes) for link in note.links}
    note.links.extend(
        each for each in stored.note.links if (each.target, each.supersedes) not in given
    )


def import_memory_notes(
    change: Change, request: api.ImportMemoryNotesRequest
) -> api.ImportMemoryNotesResponse:
    """Create or update memory notes from a `notes.json`, reporting each item that fails."""
    memory, reply = to_write(change, request.source), api.ImportMemoryNotesResponse()
    files: dict[str, bytes] = {}
    for index, item in enumerate(_items(request.data)):
        note = MemoryNote()
        try:
            note, extra = _note(item)
            memory_notes.check(memory, note, change.time)
            note.id = note.id or memory_notes.id_for(note.content, note.lane)
            stored = (
                memory_notes.load(memory, number)
                if (number := memory_notes.find(memory, note.id))
                else None
            )
            if stored:
                _keep(change, stored, note)
            path = stored.note.path if stored else memory.note_path(note.id)
            data = memory_notes.render(memory, note, change.time, extra)
            if files.get(path, data) != data:
                raise NotelithError(
                    Reason.NOTE_EXISTS, f"the file has the id {shown(note.id)} twice"
                )
        except NotelithError as error:
            reply.failed.append(failure(index, note.id, error))
            continue
        if path in files or (
            stored and data == memory_notes.render(memory, stored.note, 0, stored.extra)
        ):
            reply.unchanged += 1
        else:
            files[path] = data
            reply.updated += bool(stored)
            reply.created += not stored
    store_files(memory, change, [*files.items()])
    return reply


def _item(stored: StoredMemoryNote) -> dict[str, object]:
    note, plain = stored.note, [link for link in stored.note.links if not link.supersedes]
    item: dict[str, object] = {
        "id": note.id,
        "content": note.content,
        "context": note.context,
        "keywords": [*note.keywords],
        "tags": [*note.tags],
        "category": note.category,
        "timestamp": note.timestamp,
        "links": [link.target for link in plain],
    }
    named = ((link.target, api.Ground.Name(link.ground)) for link in plain if link.ground)
    ours = {
        _GROUNDS: {target: name.removeprefix(_PREFIX).lower() for target, name in named},
        _SUPERSEDES: [link.target for link in note.links if link.supersedes],
        "lane": "" if note.lane == DEFAULT_LANE else note.lane,
    }
    return item | {key: value for key, value in ours.items() if value} | stored.extra


def list_memory_notes(
    view: View, request: api.ListMemoryNotesRequest
) -> api.ListMemoryNotesResponse:
    """List a page of memory notes, both as messages and as `notes.json` items."""
    page, token = memory_notes.page(Memory.to_read(view, request.source), request)
    return api.ListMemoryNotesResponse(
        notes=[stored.note for stored in page],
        items=[as_json(_item(stored)) for stored in page],
        next_page_token=token,
        revision=view.revision,
    )
