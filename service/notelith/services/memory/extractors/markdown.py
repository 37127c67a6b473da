"""Markdown documents: their statements are offered as candidates."""

from collections.abc import Iterator
from contextlib import suppress

from notelith import _native
from notelith.core.errors import NotelithError
from notelith.core.times import spelt, to_ms
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.extractors import RawEvent, phrases
from notelith.services.memory.layout import Memory
from notelith.v1.parsed_note_pb2 import ParsedNote, Span

_UNTYPED = ""


def _parsed(name: str, data: bytes, time: int) -> ParsedNote:
    """Parse a document without a pack, counting relative dates from `time`."""
    name = name.rpartition("/")[2] or "Untitled.md"
    return ParsedNote.FromString(_native.Rules("", default_verb=_UNTYPED).parse(name, data, time))


def read(data: bytes) -> Iterator[RawEvent]:
    """Yield a document as one event, with its own update or creation date if that is absolute."""
    parsed, time = _parsed("", data, 0), None
    # A date counted from the write, such as `yesterday`, has no time to count from here.
    if parsed.update_time == (later := _parsed("", data, 1 << 40)).update_time:
        time = to_ms(parsed.update_time) if parsed.HasField("update_time") else None
    if time is None and parsed.HasField("create_time") and parsed.create_time == later.create_time:
        time = to_ms(parsed.create_time)
    yield RawEvent(_native.readable(data), "", time)


def extract(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    """Yield candidates from a document's observations, links and first-person phrases."""
    # A stored note's own lines are facts already. Who "I" is in a file, only its sender can say.
    if episode.note or episode.speaker:
        yield from phrases.extract(memory, episode)
    if not episode.note:
        with suppress(NotelithError):
            yield from _statements(memory, episode)


def _statements(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    ontology, data = memory.ontology, episode.text.encode()
    parsed = _parsed(episode.file_name, data, episode.time)

    def words(span: Span) -> str:
        return data[span.start : span.end].decode(errors="ignore")

    titled = episode.file_name or any(entry.key == "title" for entry in parsed.frontmatter)
    heading = next((each.text for each in parsed.headings if each.level == 1), "")
    if not (title := parsed.title if titled else heading):
        return
    kind = _native.snake(parsed.type)
    kind = kind if kind in ontology.entity_kinds else ontology.document["kind"]
    yield {"entity": title, "kind": kind, "quote": title if title in episode.text else ""}
    for said in parsed.observations:
        if said.category:
            found = {"subject": said.subject or title, "slot": said.category, "value": said.value}
            if said.period.kind in ("valid", "effective"):
                if said.period.HasField("start_time"):
                    found["valid_from"] = spelt(to_ms(said.period.start_time))
                if said.period.HasField("end_time"):
                    found["valid_to"] = spelt(to_ms(said.period.end_time))
            yield found | {"quote": words(said.span)}
    for link in parsed.relations:
        if link.target and not link.attachment:
            untyped = link.type == _UNTYPED
            yield {
                "subject": link.subject or title,
                "relation": ontology.document["link"] if untyped else link.type,
                "object": link.target,
                "quote": words(link.span),
                **{a.key: a.value for a in link.attributes if a.key in ("valid_from", "valid_to")},
            }
