"""Importing ChatGPT's and Claude's exported conversations as events."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

from notelith import _native
from notelith.cli.arguments import Args
from notelith.cli.commands.interchange.archives import load_json, members, unreadable, zip_errors
from notelith.cli.commands.memory.event_files import FileEvent
from notelith.cli.commands.memory.ingest import send
from notelith.cli.session import Session
from notelith.core.names import shown
from notelith.v1.memory_service_pb2 import GetVocabularyRequest, GetVocabularyResponse

_FILE_NAME = re.compile(r"conversations(-\d+)?\.json")
# ChatGPT marks a citation with characters of the private use area.
_CITATION = re.compile("\ue200[^\ue201]*\ue201|[\ue203\ue204\ue206]")
_CHATGPT_TEXTS = ("text", "multimodal_text")
# What a value of the wrong shape raises as it is read.
_MALFORMED = (KeyError, TypeError, AttributeError, ValueError, OverflowError)

Json = dict[str, Any]


class Turn(NamedTuple):
    """One message of a conversation."""

    id: str
    is_user: bool
    # Seconds since 1970, or ISO 8601.
    time: float | str | None
    text: str


class Conversation(NamedTuple):
    """A conversation's turns, in order."""

    id: str
    started: float | str | None
    turns: list[Turn]


def _chatgpt(item: Json, left_out: Counter[str]) -> Conversation:
    nodes: dict[str, Json] = item["mapping"] or {}
    turns = []
    if item.get("is_do_not_remember"):
        left_out["conversations marked as not to be remembered"] += 1
        nodes = {}
    branch = _shown_branch(nodes, item.get("current_node"))
    others = sum(bool(node.get("message")) for key, node in nodes.items() if key not in branch)
    left_out["messages that were edited or answered again"] += others
    for key in reversed(branch):
        if not (message := nodes[key].get("message")):
            continue
        role, content = message["author"]["role"], message.get("content") or {}
        metadata, parts = message.get("metadata") or {}, content.get("parts") or []
        words = [part.get("text") if isinstance(part, dict) else part for part in parts]
        text = _CITATION.sub("", "\n".join(filter(None, words)))
        if role == "system" or metadata.get("is_visually_hidden_from_conversation"):
            left_out["hidden and system messages"] += bool(text or not parts)
        elif (
            role not in ("user", "assistant")
            or message.get("recipient") not in (None, "all")
            or content.get("content_type", "text") not in _CHATGPT_TEXTS
        ):
            left_out["steps of thinking and of tools"] += 1
        else:
            left_out["images and files"] += len(metadata.get("attachments") or ()) or words.count(
                None
            )
            turns.append(Turn(key, role == "user", message.get("create_time"), text))
    # Without an id of its own, the time at which it began tells it from the others.
    id = item.get("conversation_id") or item.get("id") or item["create_time"]
    return Conversation(str(id), item.get("create_time"), turns)


def _shown_branch(nodes: dict[str, Json], current: str | None) -> dict[str, None]:
    """The keys from the last message shown up to the root. A conversation is a tree."""
    if current not in nodes:
        parents = {node.get("parent") for node in nodes.values()}
        leaves = [key for key in reversed(nodes) if key not in parents]
        times = {key: (nodes[key].get("message") or {}).get("create_time") or 0 for key in leaves}
        current = max(leaves, key=times.__getitem__, default=None)
    branch: dict[str, None] = {}
    while current is not None and current in nodes and current not in branch:
        branch[current] = None
        current = nodes[current].get("parent")
    return branch


def _claude(item: Json, left_out: Counter[str]) -> Conversation:
    turns = []
    for message in item["chat_messages"] or ():
        blocks = message.get("content") or []
        texts = [block["text"] for block in blocks if block.get("type") == "text"]
        left_out["steps of thinking and of tools"] += len(blocks) - len(texts)
        files = len(message.get("files") or ()), len(message.get("attachments") or ())
        left_out["images and files"] += max(files)
        # `text` repeats the blocks, with the thinking among them.
        text = "\n\n".join(texts) if blocks else message.get("text") or ""
        if (sender := message["sender"].strip().casefold()) not in ("human", "assistant"):
            raise ValueError(f"the sender {shown(sender)} is neither human nor assistant")
        turns.append(Turn(message["uuid"], sender == "human", message.get("created_at"), text))
    return Conversation(item["uuid"], item.get("created_at"), turns)


class _Export(NamedTuple):
    assistant: str
    # The key by which its conversations are known.
    mark: str
    read: Callable[[Json, Counter[str]], Conversation]


_EXPORTS = {
    "chatgpt": _Export("ChatGPT", "mapping", _chatgpt),
    "claude": _Export("Claude", "chat_messages", _claude),
}


def run(session: Session, args: Args) -> int:
    """Ingest every turn. Only the user's are read for facts: an assistant's words are no claims."""
    export, left_out = _EXPORTS[args.format], Counter[str]()
    files = [
        (name, _items(name, data, args.format)) for p in args.paths for name, data in _files(p)
    ]
    asked = GetVocabularyRequest(source=session.source)
    profile = session.call("GetVocabulary", asked, GetVocabularyResponse).chat_profile
    events: list[FileEvent] = []
    for name, items in files:
        for number, item in enumerate(items, 1):
            place = f"{name}, conversation {number}"
            try:
                conversation = export.read(item, left_out)
                left_out["empty messages"] += sum(not t.text.strip() for t in conversation.turns)
                events += [*_events(place, args.format, conversation, profile)]
            except _MALFORMED as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                events.append(
                    FileEvent(place, 0, f"it is not as {export.assistant} writes: {cause}")
                )
    notices = [f"left out {what}: {number:,}" for what, number in left_out.items() if number]
    # An event never changes, and a title may.
    notices.append("left out the conversations' titles")
    session.out.remarks(notices)
    args.profile, args.model = "", False
    return send(session, args, events, {"notices": notices})


def _files(path: Path) -> list[tuple[str, bytes]]:
    if path.is_dir():
        paths = sorted(each for each in path.iterdir() if _FILE_NAME.fullmatch(each.name))
        found = [(str(each), each.read_bytes()) for each in paths]
    elif is_zipfile(path):
        with zip_errors(path):
            found = [
                (f"{path}/{name}", member.read())
                for name, member in members(path)
                if _FILE_NAME.fullmatch(name.name)
            ]
    else:
        return [(str(path), path.read_bytes())]
    if not found:
        raise unreadable(path, "it has no conversations.json")
    return found


def _items(name: str, data: bytes, format: str) -> list[Any]:
    document = load_json(name, data)
    items = document if isinstance(document, list) else [document]
    keys = {key for item in items if isinstance(item, dict) for key in item}
    if items and _EXPORTS[format].mark not in keys:
        other = next((own for own, export in _EXPORTS.items() if export.mark in keys), None)
        cause = f"it is not {_EXPORTS[format].assistant}'s conversations.json"
        raise unreadable(name, f"{cause}: give --format {other}" if other else cause)
    return items


def _events(place: str, format: str, talk: Conversation, profile: str) -> Iterator[FileEvent]:
    thread, time, ms = f"{format}-{talk.id}", talk.started, 0
    for turn in talk.turns:
        if (time := turn.time or time) is None:
            raise KeyError("a time")
        if turn.text.strip():
            given = _native.parse_date(time, 0) if isinstance(time, str) else round(time * 1000)
            # Times put a thread in order, and an answer often has its question's.
            ms = max(given, ms + 1)
            fields = {
                "id": f"{thread}-{turn.id}",
                "thread": thread,
                "time": {"seconds": ms // 1000, "nanos": ms % 1000 * 1_000_000},
                "text": _whole(turn.text),
            }
            fields |= (
                {"profile": profile} if turn.is_user else {"speaker": _EXPORTS[format].assistant}
            )
            yield FileEvent(f"{place}, message {turn.id}", len(turn.text), fields)


def _whole(text: str) -> str:
    """Replace half of a surrogate pair, which a message that was cut short may end in."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
