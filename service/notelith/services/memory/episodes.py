"""An event, and the immutable note that holds it."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from notelith.core.errors import NotelithError, Reason
from notelith.core.times import spelt, to_ms
from notelith.services.memory import layout
from notelith.services.memory.layout import Memory
from notelith.v1 import memory_service_pb2 as api

# The fields of an `api.Candidate` that are set. Extractors and amendments have more: see
# `statements`.
Candidate: TypeAlias = dict[str, Any]

_CANDIDATE_FIELDS = frozenset(api.Candidate.DESCRIPTOR.fields_by_name) - {"extra"}
_NAMES = {field: field.name for field in api.Candidate.DESCRIPTOR.fields}
_KEPT = ("candidates", "amendments", "extra", "file_name", "note", "redacted")


@dataclass(slots=True)
class Episode:
    """An event as it is stored: its text and time (ms), with any candidates or amendments."""

    id: str
    profile: str
    lane: str
    time: int
    text: str
    speaker: str = ""
    candidates: list[Candidate] = field(default_factory=list)
    amendments: list[Candidate] = field(default_factory=list)
    extra: dict[str, str] = field(default_factory=dict)
    file_name: str = ""
    # The path of the stored note that the text is a copy of.
    note: str = ""
    # Its text has been erased but for some quotes, so no extractor reads it.
    redacted: bool = False
    thread: str = ""

    def heading(self, type: str) -> str:
        """The frontmatter that it shares with its companion, without the closing fence."""
        return (
            f"---\ntype: {type}\nevent: {layout.field(self.id)}\nprofile: {self.profile}\n"
            f"lane: {self.lane}\ncreated: {spelt(self.time)}\n"
        )

    def render(self, memory: Memory) -> bytes:
        """Render the episode as a locked Markdown note."""
        speaker = f"speaker: {layout.field(self.speaker)}\n" if self.speaker else ""
        speaker += f"thread: {layout.field(self.thread)}\n" if self.thread else ""
        kept = {key: value for key in _KEPT if (value := getattr(self, key))}
        return (
            f"{self.heading(memory.ontology.kinds['event'])}{speaker}locked: true\n---\n"
            f"{layout.text_block(self.text)}{chr(10) + layout.json_block(kept) if kept else ''}"
        ).encode()


def is_turn(memory: Memory, profile: str, thread: str) -> bool:
    """Whether such an event is part of a conversation. Files that arrive together are not."""
    return bool(thread) or memory.ontology.extractors.get(profile) in ("phrases", "")


def from_message(candidate: api.Candidate) -> Candidate:
    """Convert an `api.Candidate` to a dict of the fields that are set."""
    plain = {_NAMES[field]: value for field, value in candidate.ListFields()}
    if "extra" in plain:
        plain["extra"] = dict(sorted(candidate.extra.items()))
    return plain


def to_message(candidate: Candidate) -> api.Candidate:
    """Convert a candidate to its message, dropping the keys that only amendments have."""
    return api.Candidate(**{k: v for k, v in candidate.items() if k in _CANDIDATE_FIELDS})


def candidates_in(value: Any) -> list[Candidate]:
    """Validate JSON as a list of candidates, since notes can be hand-edited. Raises ValueError."""
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError("its candidates are not a list of objects")
    for key, text in (item for each in value for item in each.items()):
        if key not in ("extra", "rests_on") and not isinstance(text, str):
            raise ValueError(f"a candidate's {key} is not text")
    return value


def load(memory: Memory, id: int) -> Episode:
    """Read an episode by its note's id. Raises `UNREADABLE_NOTE` if it is malformed."""
    note, parsed = memory.view.note(id, content=True), memory.parsed(id)
    named = layout.fields(parsed)
    try:
        text, data = layout.blocks(note.content)
        if text is None or not named.get("event") or not parsed.HasField("create_time"):
            raise ValueError("it lacks `event`, `created` or its text block")
        memory.check_episode(named.get("profile", ""), parsed.lane)
        kept: dict[str, Any] = {key: data[key] for key in _KEPT if key in data}
        for key in ("candidates", "amendments"):
            candidates_in(kept.get(key, []))
    except (ValueError, RecursionError, NotelithError) as error:
        message = f"{note.path} is not an episode: {error}"
        raise NotelithError(Reason.UNREADABLE_NOTE, message, path=note.path) from None
    kept["thread"] = named.get("thread", "")
    time, speaker = to_ms(parsed.create_time), named.get("speaker", "")
    return Episode(named["event"], named["profile"], parsed.lane, time, text, speaker, **kept)
