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
# For a question, a note gives at most this much of its frontmatter, and not what the heading has
# already said or only a program reads.
_FIELD_LINES = 8
_BOOKKEEPING = re.compile(
    r"(?:---|\.\.\.|\+\+\+)\s*$|(?:title|type|permalink|u?id|updated|modified|lane|profile|event"
    r"|locked|thread|memory_id|cssclass(?:es)?|publish)\s*[:=]"
)
_COMMENT_OPENING = re.compile(rb"%%|<!--")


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
        if "%%" in text or "<!--" in text:
            written, self._lines = self._lines, _LINE_END.split(_without_comments(text, parsed))
            pairs = enumerate(zip(written, self._lines, strict=True))
            self._comments = {at for at, (old, new) in pairs if old != new and not new.strip()}
        self._body = 0
        if parsed.HasField("frontmatter_span"):
            self._body = self._range(1, 0, parsed.frontmatter_span.end).stop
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
        count, body, near = len(self._lines), self._body, list[int]()
        section = self._section()
        if 0 <= (hit := self._candidate.line - 1) < count:
            near = [*range(hit, min(hit + _LINES_AFTER + 1, count))]
            near += range(hit - 1, max(hit - _LINES_BEFORE, 0) - 1, -1)
            near[1:] = [at for at in near[1:] if at in section]
        observed = chain.from_iterable(lines for _, lines in self._observations())
        fields = [*range(body)]
        if self._candidate.is_for_question:
            fields = [at for at in fields if not _BOOKKEEPING.match(self._lines[at])][:_FIELD_LINES]
        return chain(near, section, observed, range(body, count), fields)

    def _section(self) -> range:
        """The lines from the heading above the hit to the next that is no deeper."""
        hit, count = self._candidate.line - 1, len(self._lines)
        if hit < 0:
            return range(0)
        headings = [(each.line - 1, each.level) for each in self._parsed.headings]
        start, level = next((h for h in reversed(headings) if h[0] <= hit), (self._body, 0))
        # What precedes the first heading, as a title does, stands for the whole note.
        return range(start, next((at for at, own in headings if at > hit and own <= level), count))

    def answer_tokens(self, most: int) -> int:
        """What the section that fits the question costs, or more than `most` if it is more."""
        hit = [self._candidate.line - 1] * bool(self._candidate.line)
        lines = {*hit, *self._section()} - self._comments
        # A passage opens after each comment, and at a hit in the frontmatter.
        cost = (1 + sum(at - 1 not in lines for at in lines)) * token_count.count(
            prompt.passage_opening(len(self._lines))
        )
        for at in (at for at in lines if at < len(self._lines)):
            cost += token_count.count(
                prompt.quoted(self._lines[at][: most * token_count.MOST_CHARACTERS])
            )
            if cost > most:
                break
        return cost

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
        if shortened and 1 not in chosen and self._body:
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
    """Take out the body's `%%` and HTML comments that open outside code, and keep every line."""
    data = _LINE_END.sub("\n", text).replace("\0", " ").encode()
    code, at = _native.Layout("note.md", data).code, 0
    if parsed.HasField("frontmatter_span") and (closer := _FRONTMATTER_END.search(data)):
        at = closer.end()
    kept, copied, unclosed = [], 0, set()
    while opening := _COMMENT_OPENING.search(data, at):
        (start, at), closing = opening.span(), b"%%" if opening[0] == b"%%" else b"-->"
        if not is_within(code, start) and closing not in unclosed:
            if (end := data.find(closing, at)) < 0:
                unclosed.add(closing)
                continue
            kept += [data[copied:start], b"\n" * data.count(b"\n", start, end)]
            at = copied = end + len(closing)
    return b"".join([*kept, data[copied:]]).decode()


def _passages(chosen: dict[int, str], cut: int | None) -> Iterator[Passage]:
    def run_of(pair: tuple[int, int]) -> tuple[int, bool]:
        place, at = pair
        return at - place, cut is not None and at > cut

    for _, run in groupby(enumerate(sorted(chosen)), run_of):
        if filled := [at for _, at in run if chosen[at].strip()]:
            lines = (chosen[at] for at in range(filled[0], filled[-1] + 1))
            yield Passage(line=filled[0] + 1, text="\n".join(lines))
