"""A unified diff whose cost is near to linear, whatever the two texts are.

difflib alone is quadratic or worse. So the lines that each text has once are matched first, as in
patience diff, and difflib gets only the small gaps between them. A gap that is still large has its
lines paired by position, which gives a correct diff that may not be the shortest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

# The most pairs of lines in a gap that difflib gets, and in all such gaps.
_GAP_PAIRS = 250_000
_ALL_PAIRS = 2_000_000
_CONTEXT_LINES = 3

_Lines = Sequence[str]


def unified(old: _Lines, new: _Lines, old_label: str, new_label: str) -> Iterator[str]:
    for number, hunk in enumerate(_Matcher(old, new).get_grouped_opcodes(_CONTEXT_LINES)):
        if not number:
            yield from (f"--- {old_label}\n", f"+++ {new_label}\n")
        first, last = hunk[0], hunk[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n"
        for kind, old_start, old_end, new_start, new_end in hunk:
            mark = " " if kind == "equal" else "-"
            yield from (mark + line for line in old[old_start:old_end])
            if kind != "equal":
                yield from (f"+{line}" for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: _Lines, new: _Lines) -> None:
        super().__init__()
        self._old, self._new = old, new
        self._pairs_left = _ALL_PAIRS

    def get_matching_blocks(self) -> list[Match]:
        runs: list[list[int]] = []
        for at_old, at_new in self._equal_lines():
            if runs and (run := runs[-1])[0] + run[2] == at_old and run[1] + run[2] == at_new:
                run[2] += 1
            else:
                runs.append([at_old, at_new, 1])
        return [*map(Match._make, runs), Match(len(self._old), len(self._new), 0)]

    def _equal_lines(self) -> Iterator[tuple[int, int]]:
        old_start = new_start = 0
        for at_old, at_new in _anchors(self._old, self._new):
            if at_old > old_start and at_new > new_start:
                yield from self._in_gap(old_start, at_old, new_start, at_new)
            yield at_old, at_new
            old_start, new_start = at_old + 1, at_new + 1
        yield from self._in_gap(old_start, len(self._old), new_start, len(self._new))

    def _in_gap(self, a: int, a_end: int, b: int, b_end: int) -> Iterator[tuple[int, int]]:
        old, new, tail = self._old, self._new, 0
        while a < a_end and b < b_end and old[a] == new[b]:
            yield a, b
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end, tail = a_end - 1, b_end - 1, tail + 1
        pairs = (a_end - a) * (b_end - b)
        if 1 < pairs <= min(_GAP_PAIRS, self._pairs_left):
            self._pairs_left -= pairs
            for i, j, size in SequenceMatcher(
                None, old[a:a_end], new[b:b_end]
            ).get_matching_blocks():
                yield from ((a + i + n, b + j + n) for n in range(size))
        else:
            abreast = zip(range(a, a_end), range(b, b_end), strict=False)
            yield from ((i, j) for i, j in abreast if old[i] == new[j])
        yield from ((a_end + n, b_end + n) for n in range(tail))


def _anchors(old: _Lines, new: _Lines) -> list[tuple[int, int]]:
    """The longest series of lines that each text has once, and both in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(at, places[line]) for at, line in enumerate(old) if line in places]
    # For each length, the series that ends earliest in `new`: where, and with which pair.
    ends: list[int] = []
    lasts: list[int] = []
    before = []
    for number, (_, at_new) in enumerate(pairs):
        length = bisect_left(ends, at_new)
        before.append(lasts[length - 1] if length else -1)
        ends[length : length + 1], lasts[length : length + 1] = [at_new], [number]
    series, number = [], lasts[-1] if lasts else -1
    while number >= 0:
        series.append(pairs[number])
        number = before[number]
    return series[::-1]
