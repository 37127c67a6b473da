"""`Document`: a note's bytes and their parse, edited through splices."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.markdown import encodings
from notelith.v1.note_pb2 import Dialect
from notelith.v1.parsed_note_pb2 import Encoding, ParsedNote, Span

LINE_END = re.compile(r"\r\n?|\n")
BLANKS = " \t\r\n"
_TOML_BLOCK = re.compile(
    r"[ \t\r\n]*+(?<![^\r\n])\+\+\+[ \t]*+(?=[\r\n]).*?[\r\n]\+\+\+[ \t]*+(?:\r\n?|\n|\Z)",
    re.DOTALL,
)


class Splice(NamedTuple):
    """Text to put in place of `Document.units[start:end]`."""

    start: int
    end: int
    text: str = ""


def mismatch(message: str) -> NotelithError:
    """Build the `EDIT_MISMATCH` error, for an edit that does not apply to the note."""
    return NotelithError(Reason.EDIT_MISMATCH, message)


def is_within(ranges: Sequence[tuple[int, int]], at: int) -> bool:
    """Whether a position is in one of the ranges, which are in order and do not overlap."""
    before = bisect_right(ranges, at, key=lambda bounds: bounds[0])
    return before > 0 and at < ranges[before - 1][1]


@contextmanager
def refusals_about(path: str, place: str = "") -> Iterator[None]:
    """Add the note's path to any `NotelithError` raised inside the `with`."""
    try:
        yield
    except NotelithError as error:
        message = f"{path}{place}: {error.message.removeprefix(f'{path}: ')}"
        raise NotelithError(error.reason, message, **{"path": path} | error.metadata) from None


class Document:
    """An immutable note: its bytes and their parse. An edit returns a new document.

    Positions count the code units of `units`. ASCII is itself there in every encoding, so one
    pattern finds Markdown's syntax in any note. Other characters are not, so patterns and `strip`
    must name the white space that they mean.
    """

    parsed: ParsedNote

    def __init__(
        self,
        rules: _native.Rules,
        path: str,
        data: bytes,
        time: int,
        parsed: ParsedNote | None = None,
        *,
        dialect: int = Dialect.DIALECT_PLAIN,
    ) -> None:
        self.path = path
        # That of the source, for which `rules` were compiled.
        self.dialect = dialect
        self.data = data
        self._rules = rules
        self._time = time
        self.parsed = parsed or ParsedNote.FromString(rules.parse(path, data, time))
        self._encoding = self.parsed.encoding
        self._width = encodings.unit_bytes(self._encoding)
        self._bom = (2 if self._width == 2 else 3) if self.parsed.has_bom else 0
        stored = encodings.to_units(data[self._bom :], self._encoding)
        # As the parser sees the note: without its byte order mark and NULs.
        self.units = stored.replace("\0", "")
        self._nuls = [nul.start() for nul in re.finditer("\0", stored)]
        self._nul_positions = [at - before for before, at in enumerate(self._nuls)]

    def with_data(self, data: bytes) -> "Document":
        """Parse other bytes with the same path, rules and write time."""
        return Document(self._rules, self.path, data, self._time, dialect=self.dialect)

    @cached_property
    def layout(self) -> _native.Layout:
        """The byte ranges of code, HTML, link destinations, definitions and YAML scalars."""
        return _native.Layout(self.path, self.data)

    @cached_property
    def line_end(self) -> str:
        """The line ending that the note uses most."""
        both = self.units.count("\r\n")
        counts = {
            "\n": self.units.count("\n") - both,
            "\r\n": both,
            "\r": self.units.count("\r") - both,
        }
        return max(counts, key=counts.__getitem__)

    @property
    def body_start(self) -> int:
        """The position just after the frontmatter, or 0 if there is none."""
        return self.range(self.parsed.frontmatter_span)[1]

    @property
    def inside_fences(self) -> tuple[int, int]:
        """The range of the lines between the frontmatter's fences."""
        start, end = self.range(self.parsed.frontmatter_span)
        return self.next_line(start), self.line_start(len(self.units[:end].rstrip(BLANKS)))

    @property
    def broken_toml_end(self) -> int:
        """The end of an opening `+++` block that is not valid TOML, or zero if there is none."""
        found = None if self.body_start else _TOML_BLOCK.match(self.units)
        return found.end() if found else 0

    def position(self, offset: int) -> int:
        """Where a byte of the note is in `units`."""
        stored = max(offset - self._bom, 0) // self._width
        return stored - bisect_left(self._nuls, stored)

    def range(self, span: Span) -> tuple[int, int]:
        """Convert a parser span, in bytes, to positions in `units`."""
        return self.position(span.start), self.position(span.end)

    def positions(self, offsets: tuple[int, int]) -> tuple[int, int]:
        """Where a range of the `layout` is in `units`."""
        return self.position(offsets[0]), self.position(offsets[1])

    def text(self, start: int, end: int) -> str:
        """Decode the text between two positions."""
        data = encodings.from_units(self.units[start:end], self._encoding)
        return encodings.decode(data, self._encoding)

    def line_start(self, at: int) -> int:
        """The position at which the line containing `at` starts."""
        usual, other = ("\r", "\n") if self.line_end == "\r" else ("\n", "\r")
        start = self.units.rfind(usual, 0, at) + 1
        return self.units.rfind(other, start, at) + 1 or start

    def line_stop(self, at: int) -> int:
        """Where the line ends, before its line end."""
        found = LINE_END.search(self.units, at)
        return found.start() if found else len(self.units)

    def next_line(self, at: int) -> int:
        """The position at which the next line starts, or else the note's end."""
        found = LINE_END.search(self.units, at)
        return found.end() if found else len(self.units)

    def whole_lines(self, start: int, end: int) -> Splice:
        """A splice that deletes a range's lines. A missing final line end stays missing."""
        start, stop, end = self.line_start(start), self.line_stop(end), self.next_line(end)
        if start and stop == end:
            start -= 2 if self.units.endswith("\r\n", 0, start) else 1
        return Splice(start, end)

    def holds(self, text: str) -> bool:
        """Whether the note's encoding can represent the text."""
        try:
            encodings.encode(text, self._encoding)
        except UnicodeEncodeError:
            return False
        return True

    def units_of(self, text: str) -> str:
        """Convert text to the note's code units, to search for it in `units`."""
        return encodings.to_units(self._encoded(text), self._encoding)

    def _encoded(self, text: str) -> bytes:
        try:
            return encodings.encode(text, self._encoding)
        except UnicodeEncodeError as error:
            problem = f"its encoding, Windows-1252, cannot hold {text[error.start]!r}"
            raise mismatch(f"{problem}: write the note again as UTF-8 first") from None

    def spliced(self, splices: Iterable[Splice], *, verbatim: bool = False) -> bytes:
        """The note's bytes after splices that do not overlap.

        Their text takes the note's encoding and, unless `verbatim`, its line ends.
        """
        parts, done = [], 0
        for start, end, text in sorted(splices):
            first = self._bom + self._width * (start + bisect_right(self._nul_positions, start))
            last = self._bom + self._width * (end + bisect_left(self._nul_positions, end))
            text = text if verbatim else LINE_END.sub(self.line_end, text)
            parts += [self.data[done:first], self._encoded(text)]
            done = max(first, last)
        data = b"".join([*parts, self.data[done:]])
        if self._encoding == Encoding.ENCODING_WINDOWS_1252:
            # Only its being invalid UTF-8 says that a note is in this encoding.
            meant = encodings.decode(data[self._bom :], self._encoding).replace("\0", "")
            if _native.readable(data) != meant:
                raise mismatch("what is left would no longer read as Windows-1252")
        return data

    def after(self, *splices: Splice) -> "Document":
        """Return the document with the splices applied."""
        return self.with_data(self.spliced(splices))
