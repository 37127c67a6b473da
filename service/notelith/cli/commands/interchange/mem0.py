"""Importing the list of memories that Mem0's `get_all` returns, as memory notes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from notelith.cli.arguments import Args
from notelith.cli.commands.interchange.archives import load_json, unreadable
from notelith.cli.commands.memory.ingest import add_up
from notelith.cli.json_output import to_document
from notelith.cli.session import Session
from notelith.v1.agent_service_pb2 import ImportMemoryNotesRequest, ImportMemoryNotesResponse

# `get_all` returns this many unless it is asked for more.
_DEFAULT_TOP_K = 20
_BATCH_NOTES = 2_000
# Mem0's keys, by the key of `notes.json` that each fills.
_RENAMED = {"id": "id", "memory": "content", "created_at": "timestamp", "categories": "tags"}
# These say nothing that the memory itself does not.
_DERIVED = ("hash", "score", "structured_attributes")
# These also become tags, by which notes can be listed.
_OWNERS = {"user_id": "user", "agent_id": "agent"}
_KEPT = ("user_id", "agent_id", "app_id", "run_id", "actor_id", "role", "metadata")


def run(session: Session, args: Args) -> int:
    """Store each memory under its own id, so that a second import changes nothing."""
    notices: list[str] = []
    memories = [
        (f"{path}, memory {number}", item)
        for path in args.paths
        for number, item in enumerate(_memories(path, notices), 1)
    ]
    notices += _notices([item for _, item in memories if isinstance(item, dict)])
    total, failed = ImportMemoryNotesResponse(), []
    for at in range(0, len(memories) or 1, _BATCH_NOTES):
        some = memories[at : at + _BATCH_NOTES]
        data = json.dumps({"notes": [_note(item, args.lane) for _, item in some]}).encode()
        request = ImportMemoryNotesRequest(source=session.source, data=data)
        reply = session.call("ImportMemoryNotes", request, ImportMemoryNotesResponse)
        failed += [
            {"place": some[e.index][0], "id": e.id, "reason": e.reason} for e in reply.failed
        ]
        del reply.failed[:]
        add_up(total, reply)
    session.out.remarks([*notices, *(f"{e['place']}: failed: {e['reason']}" for e in failed)])
    counts = f"{total.created:,} created, {total.updated:,} updated, {total.unchanged:,} unchanged"
    session.out.result(
        to_document(total) | {"failed": failed, "notices": notices},
        [f"{counts}, {len(failed):,} failed (revision {total.revision})"],
    )
    return 1 if failed else 0


def _memories(path: Path, notices: list[str]) -> list[Any]:
    document = load_json(path, path.read_bytes())
    outer = document if isinstance(document, dict) else {"results": document}
    items = outer.get("results", outer.get("memories"))
    if not isinstance(items, list):
        raise unreadable(path, "it is not Mem0's list: an array, or an object with `results`")
    if outer.get("next"):
        notices.append(f"{path} is one page of several: import the next too")
    elif len(items) == _DEFAULT_TOP_K and "count" not in outer:
        notices.append(f"{path} has exactly {_DEFAULT_TOP_K}, where `get_all` stops without top_k")
    if relations := outer.get("relations"):
        notices.append(f"left out the graph's relations: {len(relations):,}")
    return items


def _notices(items: list[dict[str, Any]]) -> Iterator[str]:
    if derived := [key for key in _DERIVED if any(item.get(key) for item in items)]:
        yield f"left out the keys {', '.join(derived)}"
    if len(users := {str(item["user_id"]) for item in items if item.get("user_id")}) > 1:
        yield f"the memories of {len(users):,} users are now together, each tagged user/ID"


def _note(item: object, lane: str) -> object:
    if not isinstance(item, dict):
        return item
    given = {k: v for k, v in item.items() if k not in _DERIVED and v not in (None, {}, [])}
    # Any other key gets a prefix, so that none can be one that a note gives a meaning to.
    keys = {key: _RENAMED.get(key, key if key in _KEPT else f"mem0_{key}") for key in given}
    note = {keys[key]: value for key, value in given.items()} | {"lane": lane}
    owners = [f"{kind}/{given[key]}" for key, kind in _OWNERS.items() if key in given]
    if isinstance(tags := note.get("tags", []), list):
        note["tags"] = tags + owners
    return note
