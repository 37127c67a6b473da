"""SQLite, given rows that are already parsed and links that are already resolved."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from bench.corpus import Note

_TABLES = """
PRAGMA journal_mode = DELETE;
PRAGMA synchronous = FULL;
PRAGMA cache_size = -1000000;
PRAGMA temp_store = MEMORY;
PRAGMA mmap_size = 17179869184;
CREATE TABLE notes (id INTEGER PRIMARY KEY, path TEXT, title TEXT, type TEXT, text BLOB);
CREATE TABLE terms (term TEXT, note INTEGER);
CREATE TABLE edges (subject INTEGER, object INTEGER, verb TEXT);
"""

# Built after the load, which is quicker than keeping them up during it.
_INDEXES = [
    "CREATE UNIQUE INDEX by_path ON notes (path)",
    "CREATE INDEX by_title ON notes (title)",
    "CREATE INDEX by_type ON notes (type)",
    "CREATE INDEX by_term ON terms (term, note)",
    "CREATE INDEX outward ON edges (subject, object, verb)",
    "CREATE INDEX inward ON edges (object, subject, verb)",
]

_WALK = """
WITH RECURSIVE walk (id, depth) AS (
    VALUES (:start, 0)
    UNION SELECT object, depth + 1 FROM walk JOIN edges ON subject = id WHERE depth < :depth
    UNION SELECT subject, depth + 1 FROM walk JOIN edges ON object = id WHERE depth < :depth
)
SELECT {} FROM walk WHERE id != :start
"""


class Rows:
    def __init__(self, notes: Iterable[Note]) -> None:
        self.notes: list[tuple[int, str, str, str]] = []
        self.terms: list[tuple[str, int]] = []
        self.edges: list[tuple[int, int, str]] = []
        for note in notes:
            self.notes.append((note.number, note.path, note.title, note.type))
            terms = {f"#{tag}" for tag in note.tags} | set(note.categories)
            self.terms += [(term, note.number) for term in sorted(terms)]
            self.edges += [(note.number, target, verb) for verb, target in sorted(set(note.links))]


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16)
    finally:
        os.close(descriptor)


def load(file: Path, folder: Path, rows: Rows) -> sqlite3.Connection:
    """Read the files and store them with the rows, in one durable transaction."""
    database = sqlite3.connect(file)
    database.executescript(_TABLES)
    root = f"{folder}/"
    with database:
        notes = ((*row, _read(root + row[1])) for row in rows.notes)
        database.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", notes)
        database.executemany("INSERT INTO terms VALUES (?, ?)", rows.terms)
        database.executemany("INSERT INTO edges VALUES (?, ?, ?)", rows.edges)
        for index in _INDEXES:
            database.execute(index)
    return database


def reach(database: sqlite3.Connection, start: int, depth: int) -> set[int]:
    rows = database.execute(_WALK.format("DISTINCT id"), {"start": start, "depth": depth})
    return {id for (id,) in rows}


def count_reach(database: sqlite3.Connection, start: int, depth: int) -> int:
    """The same walk, spared the cost of handing its rows to Python."""
    query = _WALK.format("count(DISTINCT id)")
    return int(database.execute(query, {"start": start, "depth": depth}).fetchone()[0])
