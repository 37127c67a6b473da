"""A seeded vault: notes of about 1.5 KB with 6 observations and 5 links to power-law targets."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

TYPES = ["person", "company", "project", "meeting", "concept", "researcher", "engineer"]
CATEGORIES = ["status", "fact", "idea", "risk", "cost", "source", "decision", "question"]
STATUSES = ["open", "done", "parked"]
VERBS = ["relates_to", "part_of", "depends_on", "cites", "follows"]
PROSE_VERB = "links_to"
NOTES_PER_FOLDER = 1_000

# A link's target has the rank `count * u ** _SKEW`, which gives the first of 100,000 notes about
# 15,000 inbound links.
_SKEW = 3.3
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


@dataclass(slots=True)
class Note:
    number: int
    path: str
    title: str
    type: str
    tags: list[str]
    categories: list[str]
    # (verb, the target's number)
    links: list[tuple[str, int]]
    text: str


class Corpus:
    """Paths sort in the order of the notes' numbers, and popularity has nothing to do with it."""

    def __init__(self, count: int, seed: int = 1) -> None:
        self.count = count
        self._seed = seed
        rng = random.Random(seed)
        words = ["".join(rng.choices(_SYLLABLES, k=rng.randint(1, 4))) for _ in range(20_000)]
        zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        self._words = words
        self._phrases = [
            " ".join(rng.choices(words, cum_weights=zipf, k=rng.randint(5, 11)))
            for _ in range(20_000)
        ]
        self._by_rank = rng.sample(range(count), count)

    @property
    def hub(self) -> int:
        return self._by_rank[0]

    def title(self, number: int) -> str:
        return f"{self._words[number * 7919 % len(self._words)].capitalize()} {number}"

    def path(self, number: int) -> str:
        return f"shelf-{number // NOTES_PER_FOLDER:04}/{number:07}-{self._words[number % 997]}.md"

    def note(self, number: int) -> Note:
        """A number past `count` gives a further note, which links into the corpus."""
        rng = random.Random(self._seed << 32 | number)
        title, kind = self.title(number), rng.choice(TYPES)
        tags = sorted({self._words[int(500 * rng.random() ** 2)] + "x" for _ in range(2)})
        categories = ["status", *rng.choices(CATEGORIES[1:], k=rng.randint(3, 7))]
        verbs = [PROSE_VERB, *rng.choices(VERBS, k=4)]
        links = [(v, self._by_rank[int(self.count * rng.random() ** _SKEW)]) for v in verbs]
        day = f"20{rng.randint(15, 26)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        lines = ["---", f"title: {title}", f"type: {kind}", f"tags: [{', '.join(tags)}]"]
        lines += [f"created: {day}", "---", f"# {title}", ""]
        for _ in range(2):
            sentences = rng.choices(self._phrases, k=rng.randint(4, 12))
            lines += [" ".join(f"{sentence.capitalize()}." for sentence in sentences), ""]
        lines += [f"Beside [[{self.title(links[0][1])}]] {rng.choice(self._phrases)}.", ""]
        lines += ["## Observations", f"- [status] {rng.choice(STATUSES)}"]
        for at, category in enumerate(categories[1:]):
            tail = [f" #{tags[0]}", f" ({rng.choice(self._words)})", "", ""][at % 4]
            lines.append(f"- [{category}] {rng.choice(self._phrases)}{tail}")
        lines += ["", "## Relations", *(f"- {v} [[{self.title(n)}]]" for v, n in links[1:]), ""]
        text = "\n".join(lines)
        return Note(number, self.path(number), title, kind, tags, categories, links, text)

    def __iter__(self) -> Iterator[Note]:
        return map(self.note, range(self.count))

    def write(self, folder: Path) -> int:
        """Write the notes as files, and return their size in bytes."""
        size = 0
        for note in self:
            file = folder / note.path
            if note.number % NOTES_PER_FOLDER == 0:
                file.parent.mkdir(parents=True)
            size += file.write_bytes(note.text.encode())
        return size

    def sample(self, count: int) -> list[int]:
        return random.Random(self._seed).sample(range(self.count), min(count, self.count))
