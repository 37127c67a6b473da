"""SQLite's full-text index, with positions and stemming and without a copy of the text."""

import sqlite3
from pathlib import Path


def load(file: Path, vault: Path) -> sqlite3.Connection:
    database = sqlite3.connect(file)
    database.execute("CREATE VIRTUAL TABLE notes USING fts5 (text, content='', tokenize=porter)")
    texts = ((path.read_text("utf-8"),) for path in sorted(vault.rglob("*.md")))
    with database:
        database.executemany("INSERT INTO notes (text) VALUES (?)", texts)
    return database


def search(database: sqlite3.Connection, query: str) -> list[int]:
    """The ten best notes that have any of the words."""
    any_word = " OR ".join(f'"{word}"' for word in query.split())
    ranked = "SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
    return [number for (number,) in database.execute(ranked, [any_word])]
