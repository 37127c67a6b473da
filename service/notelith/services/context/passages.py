"""Choosing the lines of one note that fit an allowance of tokens."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from notelith import _native
from notelith.engine.view import note_bytes
from notelith.lookup.excerpts import places
from notelith.markdown.document import is_within
from notelith.markdown.encodings import decode
from notelith.services.context import prompt, token_count
from notelith.services.context.starts import Candidate
from notelith.v1.context_service_pb2 import Passage
from notelith.v1.note_pb2 import Note
from notelith.v1.parsed_note_pb2 import Observation, ParsedNote

_LINE_END = re.compile(r"\r\n?|\n")
_FRONTMATTER_END = re.compile(rb"\n(?:---|\.\.\.|\+\+\+)[ \t]*$", re.MULTILINE)
_CUT = "…"
# Less of a line than this says nothing.
_LEAST_CUT_TOKENS = 12
# Around the line that fits a question.
_LINES_BEFORE = 2
_LINES_AFTER = 6


class Choice(NamedTuple):
    """The passages chosen from a note, the observations in them, and whether any text was cut."""

    passages: list[Passage]
    observations: list[Observation]
    shortened: bool


class NoteText:
    """One note's lines, from which passages are chosen. Lines are counted from 0 here."""

    def __init__(self, note: Note, parsed: ParsedNote, candidate: Candidate) -> None:
        self._parsed, self._candidate = parsed, candidate
        self.size = note.size
        self._data = note_bytes(note)
        text = note.content.removeprefix("\ufeff")
        self._lines = _LINE_END.split(text)
        # The lines that hold nothing but a comment, or a part of one.
        self._comments: set[int] = set()
        if "%%" in text:
            written, self._lines = self._lines, _LINE_END.split(_without_comments(text, parsed))
            pairs = enumerate(zip(written, self._lines, strict=True))
            self._comments = {at for at, (old, new) in pairs if old != new and not new.strip()}
        self._named = [
            self._range(*place)
            for place in (places(parsed, candidate.part, note.size) if candidate.part else ())
        ]

    def _range(self, line: int, start: int, end: int) -> range:
        text = decode(self._data[start:end], self._parsed.encoding).rstrip("\r\n")
        return range(line - 1, min(line + len(_LINE_END.findall(text)), len(self._lines)))

    def _observations(self) -> Iterator[tuple[Observation, range]]:
        for each in self._parsed.observations:
            yield each, self._range(each.line, each.span.start, each.span.end)

    def _wanted(self) -> Iterable[int]:
        """Line numbers in order of priority. A line may come twice."""
        if self._named:
            return chain.from_iterable(self._named)
        count, near = len(self._lines), []
        if 0 <= (hit := self._candidate.line - 1) < count:
            near = [*range(hit, min(hit + _LINES_AFTER + 1, count))]
            near += range(hit - 1, max(hit - _LINES_BEFORE, 0) - 1, -1)
        body = 0
        if self._parsed.HasField("frontmatter_span"):
            body = self._range(1, 0, self._parsed.frontmatter_span.end).stop
            near[1:] = [at for at in near[1:] if at >= body]
        observed = chain.from_iterable(lines for _, lines in self._observations())
        return chain(near, observed, range(body, count), range(body))

    def choose(self, allowance: int) -> Choice:
        """Choose lines whose `prompt.text` fits `allowance` tokens, plus the "shortened" mark."""
        opening = token_count.count(prompt.passage_opening(len(self._lines)))
        chosen: dict[int, str] = {}
        shortened, cut = False, None
        for at in self._wanted():
            line = self._lines[at]
            blank = not line.strip()
            if at in self._comments:
                continue
            if at in chosen or (blank and at - 1 not in chosen and at + 1 not in chosen):
                continue
            # A line that stands alone opens a passage, and one that joins two closes one.
            allowance -= opening * (1 - (at - 1 in chosen) - (at + 1 in chosen))
            room = max(allowance, 0) * token_count.MOST_CHARACTERS
            cost = token_count.count(prompt.quoted(line[: room + 1]))
            if cost > allowance or len(line) > room:
                shortened = True
                # A line that is cut ends its passage, so the next line opens one after all.
                allowance -= opening * (at + 1 in chosen)
                if allowance >= _LEAST_CUT_TOKENS and not blank:
                    chosen[at], cut = self._cut(at, allowance), at
                break
            chosen[at] = line
            allowance -= cost
        if shortened and 1 not in chosen and self._parsed.HasField("frontmatter_span"):
            # Its opening fence alone.
            chosen.pop(0, None)
        return Choice(list(_passages(chosen, cut)), self._held(chosen), shortened)

    def _cut(self, at: int, allowance: int) -> str:
        line, start = self._lines[at], 0
        if at == self._candidate.line - 1:
            start = max(line.find(self._candidate.snippet), 0)
        lead = _CUT if start else ""
        # One more is held back for a blank that no longer goes with the word after it.
        room = allowance - token_count.count(prompt.quoted(lead + _CUT)) - 1
        kept = token_count.beginning(line[start:], room)
        return lead + kept + (_CUT if start + len(kept) < len(line) else "")

    def _held(self, chosen: dict[int, str]) -> list[Observation]:
        return [
            each
            for each in self._parsed.observations
            if each.line - 1 in chosen
            and all(
                chosen.get(at, "") == self._lines[at]
                for at in self._range(each.line, each.span.start, each.span.end)
            )
        ]


def _without_comments(text: str, parsed: ParsedNote) -> str:
    """Take out the `%% comments %%` of the body that open outside code, and keep every line."""
    data = _LINE_END.sub("\n", text).replace("\0", " ").encode()
    code, at = _native.Layout("note.md", data).code, 0
    if parsed.HasField("frontmatter_span") and (closer := _FRONTMATTER_END.search(data)):
        at = closer.end()
    kept, copied = [], 0
    while (start := data.find(b"%%", at)) >= 0:
        at = start + 2
        if not is_within(code, start) and (end := data.find(b"%%", at)) >= 0:
            kept += [data[copied:start], b"\n" * data.count(b"\n", start, end)]
            at = copied = end + 2
    return b"".join([*kept, data[copied:]]).decode()


def _passages(chosen: dict[int, str], cut: int | None) -> Iterator[Passage]:
    def run_of(pair: tuple[int, int]) -> tuple[int, bool]:
        place, at = pair
        return at - place, cut is not None and at > cut

    for _, run in groupby(enumerate(sorted(chosen)), run_of):
        if filled := [at for _, at in run if chosen[at].strip()]:
            lines = (chosen[at] for at in range(filled[0], filled[-1] + 1))
            yield Passage(line=filled[0] + 1, text="\n".join(lines))
