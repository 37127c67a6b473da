"""The Rust kernel. Messages cross this boundary as serialised protobuf.

What the caller got wrong is raised as `notelith.model.errors.NotelithError`.
"""

from collections.abc import Sequence
from typing import final

VERSION: str
BUILD_PROFILE: str
LIMITS: dict[str, int]

def snake(name: str) -> str: ...
def slug(name: str) -> str: ...
def permalink(path: str) -> str: ...
def is_note_path(path: str) -> bool: ...
def readable(data: bytes) -> str:
    """A note's text, decoded and without a byte order mark."""

def load_yaml(text: str) -> bytes:
    """Read YAML or JSON into a `Value`. A refusal has the metadata `line`."""

def parse_date(text: str, now_ms: int) -> int:
    """Read a date as frontmatter would, or raise ValueError."""

@final
class Rules:
    """What a source's options and applied pack say about deriving a note."""

    def __new__(
        cls,
        source: str,
        *,
        date_order: int = 0,
        link_order: int = 0,
        default_verb: str = "links_to",
        prefixes: Sequence[tuple[str, str]] = (),
        field_links: Sequence[tuple[str | None, str, str, bool]] = (),
        inferences: Sequence[tuple[str, str | None, str | None, str | None]] = (),
    ) -> Rules:
        """Each list is in order of priority. Raises ValueError for a bad regular expression.

        prefixes: (path prefix, type)
        field_links: (page type or None for any, frontmatter key, verb, runs from value to page)
        inferences: (verb, cue regex, page type, target type)
        """

    def parse(self, path: str, data: bytes, written_ms: int) -> bytes:
        """Return a `ParsedNote`."""

@final
class Scan:
    """The note files under a folder, or one file, in path order. Finding them reads no content."""

    def __new__(cls, root: str) -> Scan: ...
    def __len__(self) -> int: ...
    @property
    def skipped(self) -> int:
        """Other files, dot-folders, and what `.gitignore` names."""

    @property
    def failed(self) -> list[tuple[str, str]]:
        """(path, reason) of what could not be listed or read. It grows as batches are read."""

    def stats(self) -> list[tuple[str, int, int, int, int]]:
        """(path, size, modified ns, status changed ns, inode) of every note file."""

    def next_batch(self, max_bytes: int, max_files: int) -> tuple[bytes, int] | None:
        """Read the next files into an `ImportNotesRequest` that has only `files` set.

        Returns it with the number of files tried. Serialised messages merge by concatenation.
        """
