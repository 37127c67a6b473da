"""The paths of memory's notes, and the escaping that stops their text being parsed as Markdown."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import DEFAULT_LANE, shown, source_name
from notelith.engine.view import View
from notelith.lookup.source_packs import with_active_pack
from notelith.lookup.valid_time import required_ontology
from notelith.markdown import yaml_text
from notelith.schema.shapes import listed
from notelith.store.tables import Source
from notelith.v1.parsed_note_pb2 import ParsedNote

EPISODE_PATH = re.compile(r"/events/[a-z0-9_~-]+\.event\.md")

KEYED_SUFFIX = "~id.md"

# No two of these are one file where case is ignored.
_PLAIN_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
# What a link and every file system can hold. The suffixes of memory's other notes are left out.
_PLAIN_NAME = re.compile(
    r"(?!.*\.(?:md|markdown|event|derived|note|summary)$)(?!(?:con|prn|aux|nul|com.|lpt.)$)"
    r"[^\W_](?:[\w ,.'’&+@()-]{0,58}[\w)+])?",
    re.IGNORECASE,
)
_NOT_IN_STEMS = re.compile(r"[^a-z0-9]+")
_BACKTICKS = re.compile(r"`{3,}")
# These could make a note binary, or be taken out from between two backticks.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
BLOCK = re.compile(r"^(`{3,})([a-z-]+)(\r?\n)(.*?)\3\1(?=\r?$)", re.DOTALL | re.MULTILINE)


class Memory:
    """One source's memory, as a view sees it."""

    def __init__(self, view: View, source: Source) -> None:
        self.view = view
        self.source = source
        self.ontology = required_ontology(view, source.name)

    @classmethod
    def to_read(cls, view: View, name: str) -> "Memory":
        """Open the memory of an existing source."""
        return cls(view, view.source(name))

    @classmethod
    def to_come(cls, view: View, name: str) -> "Memory":
        """Open the memory of a source that may not exist until the write that follows."""
        return cls(view, view.find_source(source_name(name)) or with_active_pack(view, name))

    def id_at(self, path: str) -> int | None:
        """The id of the note at a path in this source, or None."""
        return self.view.graph.id_at(self.source.name, path)

    def parsed(self, id: int) -> ParsedNote:
        """The parse of a note in this source."""
        return self.view.parsed(self.source, [id])[0]

    def episode_path(self, event: str) -> str:
        """The path of the note that stores an event."""
        return f"{self.ontology.folder}/events/{_id_stem(event)}.event.md"

    def companion_path(self, event: str) -> str:
        """The path of the note that holds the statements derived from an event."""
        return f"{self.ontology.folder}/derived/{_id_stem(event)}.derived.md"

    def note_path(self, id: str) -> str:
        """The path for the memory note with this id."""
        return f"{self.ontology.folder}/notes/{_id_stem(id)}.note.md"

    def summary_path(self, title: str) -> str:
        """The path for the summary with this title."""
        return f"{self.ontology.folder}/summaries/{_name_stem(title)}.summary.md"

    def entity_path(self, name: str) -> str:
        """The path for the ingested entity with this name."""
        return f"{self.ontology.folder}/entities/{_name_stem(name)}.md"

    def keyed_path(self, key: str) -> str:
        """The path for an entity that goes by a key, such as an address, and not by its name."""
        return f"{self.ontology.folder}/entities/{_hashed_stem(key, key)}{KEYED_SUFFIX}"

    def episode_id(self, event: str) -> int:
        """The id of an event's episode note. Raises `NOTE_NOT_FOUND`."""
        if found := self.id_at(self.episode_path(event)):
            return found
        message = f"no event {shown(event)} in the source {self.source.name}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=event[:1000])

    def check_episode(self, profile: str, lane: str) -> str:
        """Validate an episode's profile and lane against the pack, and return the lane."""
        if profile not in (known := self.ontology.extractors):
            raise invalid("profile", f"{shown(profile)} is not {listed([*known] or [''])}")
        return self.lane(lane)

    def lane(self, asked: str) -> str:
        """Return the lane, or the default for an empty name. Raises if the pack lacks it."""
        if (lane := asked or DEFAULT_LANE) not in self.ontology.speakers:
            raise invalid(
                "lane", f"{shown(lane)} is not {listed([*self.ontology.speakers] or [''])}"
            )
        return lane


def tidy(name: str) -> str:
    """Normalise text to NFC and collapse its whitespace."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """Normalise case and whitespace, for comparing names or values."""
    return tidy(name).lower().replace("ς", "σ")


def digest(text: str | bytes, length: int = 12) -> str:
    """The first `length` hex digits of the text's SHA-256."""
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()[:length]


def version_mark(calendar: str) -> str:
    """How the id of a calendar item's event ends: a hash of all but the time of its export."""
    return f"/{digest(re.sub(r'(?im)^DTSTAMP[;:].*', '', calendar))}"


def _hashed_stem(text: str, identity: str) -> str:
    hint = _NOT_IN_STEMS.sub("-", _native.slug(text[:80]))[:40].strip("-")
    return f"{hint or 'x'}~{digest(identity, 16)}"


@lru_cache(maxsize=16)
def _id_stem(id: str) -> str:
    return id if _PLAIN_ID.fullmatch(id) else _hashed_stem(id, id)


def _name_stem(name: str) -> str:
    name = tidy(name)
    return name if _PLAIN_NAME.fullmatch(name) else _hashed_stem(fold(name), fold(name))


def link(path: str) -> str:
    """A wikilink by path, so that no later note of the same name can capture it."""
    return f"[[{path.removesuffix('.md')}]]"


def entity_link(path: str) -> str:
    """A link that reaches the entity whatever case its stored path has."""
    bare = path.removesuffix(".md")
    stem = bare.rpartition("/")[2]
    # Without the extension, `ines` would first be read as a permalink, which `Inês` has too.
    is_permalink = stem == stem.lower() != stem.upper() and _native.slug(stem) == stem
    return f"[[{path if is_permalink and '~' not in stem else bare}]]"


def is_spelt_by_path(name: str) -> bool:
    """Whether an entity's path holds its name, and not a hash."""
    return bool(_PLAIN_NAME.fullmatch(name))


@lru_cache(maxsize=16)
def field(value: str) -> str:
    """Write text as a frontmatter value that never parses as a link."""
    return yaml_text.spelt(value, links=False)


def fields(parsed: ParsedNote) -> Mapping[str, str]:
    """The frontmatter's values by key. One that is not text is empty."""
    return {entry.key: entry.value.text for entry in parsed.frontmatter}


def text_block(text: str) -> str:
    """Render text as a code block, so that nothing in it parses as a statement, link or tag."""
    if not text.isprintable() and _CONTROLS.search(text):
        return _block("json-text", yaml_text.quoted(text))
    return _block("text", text)


def json_block(value: object) -> str:
    """Render a value as a fenced JSON block."""
    return _block("json", yaml_text.as_json(value))


def _block(language: str, body: str) -> str:
    fence = "`" + max(_BACKTICKS.findall(body), key=len) if "```" in body else "```"
    return f"{fence}{language}\n{body}\n{fence}\n"


def blocks(content: str) -> tuple[str | None, Mapping[str, object]]:
    """A note's first text block, and its first JSON block. Raises ValueError."""
    text, data = None, None
    for _, language, line_end, body in BLOCK.findall(content):
        if language == "json" and data is None:
            data = json.loads(body)
        elif language == "json-text" and text is None:
            text = str(json.loads(body))
        elif language == "text" and text is None:
            # The whole file has been given other line ends.
            text = body.replace("\r\n", "\n") if line_end != "\n" else body
    if not isinstance(data, dict | None):
        raise ValueError("its JSON is not an object")
    return text, data or {}
