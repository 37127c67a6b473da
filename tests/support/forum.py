"""A generated forum in the shape of LSQB's social network, as notes and as ladybug's tables.

Posts and comments are one type, `message`. The same statement runs on both sides.
"""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

# Each type's share of the notes.
SHARES = {
    "country": 0.0005,
    "city": 0.005,
    "tagclass": 0.0005,
    "tag": 0.02,
    "person": 0.1,
    "forum": 0.05,
    "message": 0.824,
}
# Each verb's ends.
VERBS = {
    "part_of": ("city", "country"),
    "has_type": ("tag", "tagclass"),
    "located_in": ("person", "city"),
    "knows": ("person", "person"),
    "has_interest": ("person", "tag"),
    "likes": ("person", "message"),
    "has_member": ("forum", "person"),
    "container_of": ("forum", "message"),
    "has_creator": ("message", "person"),
    "reply_of": ("message", "message"),
    "has_tag": ("message", "tag"),
}
STATES = ("open", "done", "held", "draft")


class Forum:
    """Notes named such as `person7`, each with `score`, `state` and `posted`. It is seeded."""

    def __init__(self, notes: int) -> None:
        self.sizes = {name: max(round(notes * share), 3) for name, share in SHARES.items()}
        self._random = rng = random.Random(notes)
        self.fields = {
            f"{name}{n}": (
                rng.randrange(notes) if rng.random() < 0.999 or name == "message" else None,
                rng.choice(STATES),
                date(2020, 1, 1) + timedelta(rng.randrange(2000)),
            )
            for name, size in self.sizes.items()
            for n in range(size)
        }
        self.edges: dict[str, set[tuple[int, int]]] = {verb: set() for verb in VERBS}
        for verb in ("part_of", "has_type", "located_in", "has_creator"):
            self._link(verb, 1, 1)
        for verb, most in [("has_interest", 10), ("likes", 30), ("has_member", 16), ("has_tag", 3)]:
            self._link(verb, 0, most)
        self._befriend()
        self._thread()

    def _popular(self, name: str) -> int:
        return int(self.sizes[name] * self._random.random() ** 2)

    def _link(self, verb: str, least: int, most: int) -> None:
        start, end = VERBS[verb]
        for n in range(self.sizes[start]):
            count = self._random.randint(least, most)
            self.edges[verb].update((n, self._popular(end)) for _ in range(count))

    def _befriend(self) -> None:
        """Most friends have near numbers, which makes triangles."""
        rng, people = self._random, self.sizes["person"]
        for n in range(people):
            for _ in range(rng.randint(0, 20)):
                near = rng.random() < 0.7
                other = (n + rng.randint(1, 30)) % people if near else self._popular("person")
                if other != n:
                    self.edges["knows"].add((min(n, other), max(n, other)))

    def _thread(self) -> None:
        for n in range(self.sizes["message"]):
            if n and self._random.random() < 0.6:
                self.edges["reply_of"].add((n, self._random.randrange(n)))
            else:
                self.edges["container_of"].add((self._popular("forum"), n))

    def links(self) -> Iterator[tuple[str, str, str]]:
        """Each edge, as its start, verb and end."""
        for verb, (start, end) in VERBS.items():
            yield from ((f"{start}{a}", verb, f"{end}{b}") for a, b in sorted(self.edges[verb]))

    def notes(self) -> dict[str, str]:
        """The text of each note, by its path."""
        lines = defaultdict[str, str](str)
        for start, verb, end in self.links():
            lines[start] += f"- {verb} [[{end}]]\n"
        return {
            f"{title}.md": f"---\ntype: {title.rstrip('0123456789')}\n"
            + (f"score: {score}\n" if score is not None else "")
            + f"posted: {posted}\n---\n- [state] {state}\n{lines[title]}"
            for title, (score, state, posted) in self.fields.items()
        }

    def load(self, connection: Any, folder: Path) -> None:
        """Fill an empty ladybug database, through CSV files in `folder`."""

        def copy(table: str, rows: list[tuple[Any, ...]]) -> None:
            with (file := folder / f"{table}.csv").open("w", newline="") as out:
                csv.writer(out).writerows(rows)
            connection.execute(f"COPY {table} FROM '{file}' (HEADER = false)")

        columns = "title STRING PRIMARY KEY, score INT64, state STRING, posted DATE"
        for name, size in self.sizes.items():
            connection.execute(f"CREATE NODE TABLE {name} ({columns})")
            copy(name, [(f"{name}{n}", *self.fields[f"{name}{n}"]) for n in range(size)])
        for verb, (start, end) in VERBS.items():
            connection.execute(f"CREATE REL TABLE {verb} (FROM {start} TO {end})")
            copy(verb, [(f"{start}{a}", f"{end}{b}") for a, b in sorted(self.edges[verb])])
