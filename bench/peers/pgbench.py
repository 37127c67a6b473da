"""PostgreSQL's prepared reads of the corpus, timed by its own pgbench."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import psycopg

from bench.corpus import Note

_TABLES = """
CREATE TABLE notes (id int PRIMARY KEY, path text, title text, type text, body text);
CREATE TABLE edges (subject int, object int, verb text);
"""
_INDEXES = """
CREATE INDEX ON edges (subject) INCLUDE (object, verb);
CREATE INDEX ON edges (object) INCLUDE (subject, verb);
"""

# Each finds its note by number, where Notelith resolves a title.
READS = {
    "get": "SELECT * FROM notes WHERE id = :id",
    "text": "SELECT * FROM notes WHERE id = :id",
    "hop": """SELECT verb, n.id, path, title, type FROM (
        SELECT object AS id, verb FROM edges WHERE subject = :id
        UNION ALL SELECT subject, verb FROM edges WHERE object = :id LIMIT 1000
    ) AS near JOIN notes n USING (id)""",
}


def load(url: str, notes: Iterable[Note], edges: Iterable[tuple[int, int, str]]) -> None:
    """Fill an empty database, and leave it at rest."""
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(_TABLES)
        rows = ((note.number, note.path, note.title, note.type, note.text) for note in notes)
        for table, own in (("notes", rows), ("edges", edges)):
            with database.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in own:
                    copy.write_row(row)
        for statement in (_INDEXES, "VACUUM ANALYZE", "CHECKPOINT"):
            database.execute(statement)


def rate(programs: Path, url: str, read: str, notes: int, clients: int, seconds: int) -> float:
    """Reads a second, of notes picked at random."""
    script = f"\\set id random(0, {notes - 1})\n{READS[read]};\n"
    options = ["-n", "-Mprepared", f"-c{clients}", f"-j{min(clients, 2)}", f"-T{seconds}", "-f-"]
    command = [str(programs / "pgbench"), *options, url]
    report = subprocess.run(command, input=script, text=True, capture_output=True, check=True)
    (found,) = re.findall(r"^tps = ([\d.]+)", report.stdout, re.MULTILINE)
    return float(found)
