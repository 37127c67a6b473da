"""Which notes have been recalled together. It is a hint, and so is kept beside the store.

A line is the hash of a question and the ids of its best notes, so the file holds no text.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import permutations
from pathlib import Path

from notelith.engine.view import View
from notelith.lookup import log_marks
from notelith.services.agent import claim_analysis
from notelith.services.memory.layout import digest

_FILES = _OLDER, _NEWER = "retrievals.old", "retrievals"
_BYTES = 1 << 20
_COUNTED = 5
# A partly written line lacks its final full stop, and so does not match.
_LINE = re.compile(rb"^(\w+)((?: \d{1,10}){2,9}) \.$", re.MULTILINE)


def record(store: Path, query: str, ids: Sequence[int]) -> None:
    """Log the best notes that a query recalled. A failure to write is ignored."""
    if len(ids) > 1:
        asked = digest(" ".join(sorted(claim_analysis.terms(query))))
        line = f"\n{asked} {' '.join(map(str, ids[:_COUNTED]))} ."
        with suppress(OSError):
            file = os.open(store / _NEWER, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with os.fdopen(file, "wb", buffering=0) as log:
                log.write(line.encode())
                if log.tell() > _BYTES:
                    (store / _NEWER).replace(store / _OLDER)


def drop_purged(view: View) -> None:
    """Drop the questions that found a note which has been erased: a hash can confirm a guess."""
    with log_marks.latest(view) as now:
        exists = cache(lambda id: id < 1 << 32 and now.snapshot.version(id) is not None)
        for path in (view.store.folder / name for name in _FILES):
            # In place, since other processes append to it. At worst one of their hints is lost.
            with suppress(FileNotFoundError), path.open("r+b") as file:
                lines = _LINE.finditer(file.read())
                kept = [line[0] for line in lines if all(map(exists, map(int, line[2].split())))]
                file.seek(0)
                file.writelines(b"\n" + line for line in kept)
                file.truncate()


def together(store: Path) -> defaultdict[int, Counter[int]]:
    """For each two notes, how many different questions retrieved both."""
    seen = set[tuple[bytes, int, int]]()
    for name in _FILES:
        with suppress(OSError):
            for asked, ids in _LINE.findall((store / name).read_bytes()):
                seen.update((asked, int(a), int(b)) for a, b in permutations(ids.split(), 2))
    counts = defaultdict[int, Counter[int]](Counter)
    for _, one, other in seen:
        counts[one][other] += 1
    return counts
