"""Embeddings: keeping them up to date with the store, and finding those nearest to a query."""

import hashlib
import random
import secrets
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from notelith import _native
from notelith.engine.view import View
from notelith.lookup import log_marks
from notelith.lookup.log_marks import Mark
from notelith.services.search import index_state, keywords, models, semantic_extra
from notelith.store.environment import Store
from notelith.store.tables import Source

T = TypeVar("T")

# How long one call embeds before it saves its work and answers.
STEP_SECONDS = 2.0
# Only keywords reach the rest of a longer note.
_PASSAGES_PER_NOTE = 200
_SURELY_WHOLE_BYTES = 500
# This many notes get a score, which falls from `_WEIGHT` for the nearest to nothing.
_NEAREST = 100
_WEIGHT = 0.5

_TABLES = """
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
-- `edition` is random, and changes with any vector.
CREATE TABLE IF NOT EXISTS state (one PRIMARY KEY, mark TEXT, edition TEXT);
-- `vectors` has a row of 16-bit floats for each passage, and `digest` is that of the passages.
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, source TEXT, model TEXT, passages INTEGER, digest BLOB, vectors BLOB
);
CREATE INDEX IF NOT EXISTS by_source ON notes (source, model);
"""


class _Row(NamedTuple):
    """A row of the table `notes`."""

    id: int
    source: str
    model: str
    passages: int
    digest: bytes
    vectors: bytes


class _Matrix(NamedTuple):
    """A source's vectors, with the note and passage of each row."""

    edition: str
    ids: NDArray[np.int64]
    passages: NDArray[np.int64]
    rows: models.Floats


_loaded: WeakKeyDictionary[Store, dict[tuple[str, str], _Matrix]] = WeakKeyDictionary()


def follow(view: View) -> None:
    """Drop the vectors of what has been changed or deleted."""
    _using(view, lambda database, now: None)


def embedded_count(view: View, source: Source) -> int:
    """How many of a source's notes have current embeddings from its model."""
    query = "SELECT count(*) FROM notes WHERE source = ? AND model GLOB '* ' || ?"
    asked = source.name, _key(semantic_extra.embedding_model(source))
    return int(_using(view, lambda database, _: database.execute(query, asked).fetchone()[0]))


def embed_some(view: View, sources: Sequence[Source], seconds: float = STEP_SECONDS) -> int:
    """Embed pending notes for about `seconds`, and return how many are still left."""
    stop, left = time.monotonic() + seconds, 0
    for source in sources:
        model = models.load(semantic_extra.embedding_model(source))
        pending = _pending(view, source, model)
        # Two processes that embed at once then seldom take the same note.
        random.shuffle(pending)
        rows = []
        while pending and time.monotonic() < stop:
            index_state.check_deadline(view.call)
            texts = _texts(view, id := pending.pop())
            data = model.embed(texts).astype("<f2").tobytes() if texts else b""
            rows.append(_Row(id, source.name, _label(model), len(texts), _digest(texts), data))
        if rows:
            _save(view, rows)
        left += len(pending)
    return left


def nearest(
    view: View, sources: Sequence[Source], query: str, allowed: Sequence[int] | None
) -> list[tuple[int, int, float]]:
    """The id, nearest passage and score of the notes that are most like the query."""
    found: list[tuple[float, int, int]] = []
    asked: dict[str, models.Floats] = {}
    for source in sources:
        model = models.load(semantic_extra.embedding_model(source))
        matrix = _matrix(view, source, model)
        if not len(matrix.ids):
            continue
        if model.name not in asked:
            asked[model.name] = model.embed([query], as_query=True)[0]
        cosines = matrix.rows @ asked[model.name]
        if allowed is not None:
            cosines[~np.isin(matrix.ids, allowed)] = 0
        best: dict[int, tuple[float, int, int]] = {}
        for row in np.argsort(-cosines):
            if cosines[row] <= 0 or len(best) > _NEAREST:
                break
            id = int(matrix.ids[row])
            best.setdefault(id, (float(cosines[row]), id, int(matrix.passages[row])))
        found += best.values()
    found.sort(reverse=True)
    floor = found[_NEAREST][0] if len(found) > _NEAREST else 0.0
    if found and found[0][0] == floor:
        floor = 0.0
    return [
        (id, passage, _WEIGHT * (cosine - floor) / (found[0][0] - floor))
        for cosine, id, passage in found[:_NEAREST]
    ]


def _key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _label(model: models.Model) -> str:
    """The model's weights hash and name hash. The second is known without loading the model."""
    return f"{model.identity} {_key(model.name)}"


def _texts(view: View, id: int) -> list[str]:
    return _native.passages(view.graph, id)[:_PASSAGES_PER_NOTE]


def _digest(texts: list[str]) -> bytes:
    # The first release embedded only the start of a long passage, so those get other digests.
    salt = b"whole" * any(len(text.encode()) > _SURELY_WHOLE_BYTES for text in texts)
    return hashlib.blake2b("\0".join(texts).encode(), digest_size=16, salt=salt).digest()


def _pending(view: View, source: Source, model: models.Model) -> list[int]:
    query = "SELECT id FROM notes WHERE source = ? AND model = ?"
    asked = source.name, _label(model)
    done = _using(view, lambda database, _: {id for (id,) in database.execute(query, asked)})
    return [id for id in view.ids(source.name) if id not in done]


def _save(view: View, rows: list[_Row]) -> None:
    def insert(database: sqlite3.Connection, now: View) -> None:
        # A note may have changed while the model ran.
        unchanged = [
            row
            for row in rows
            if now.graph.source_of(row.id) and row.digest == _digest(_texts(now, row.id))
        ]
        database.executemany("REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?)", unchanged)
        database.execute("UPDATE state SET edition = ?", [secrets.token_hex(8)])

    _using(view, insert)


def _matrix(view: View, source: Source, model: models.Model) -> _Matrix:
    loaded, key = _loaded.setdefault(view.store, {}), (source.name, _label(model))

    def read(database: sqlite3.Connection, _: View) -> _Matrix:
        (edition,) = database.execute("SELECT edition FROM state").fetchone()
        if key in loaded and loaded[key].edition == edition:
            return loaded[key]
        query = "SELECT id, passages, vectors FROM notes WHERE source = ? AND model = ?"
        notes = database.execute(query, key).fetchall()
        ids = np.array([id for id, count, _ in notes for _ in range(count)], np.int64)
        passages = np.array([at for _, count, _ in notes for at in range(count)], np.int64)
        try:
            values = np.frombuffer(b"".join(data for *_, data in notes), "<f2")
            rows = values.astype(np.float32).reshape(len(ids), -1 if len(ids) else 0)
        except (TypeError, ValueError) as error:
            raise sqlite3.DatabaseError("a vector is damaged") from error
        return _Matrix(edition, ids, passages, rows)

    loaded[key] = _using(view, read)
    return loaded[key]


def _using(view: View, work: Callable[[sqlite3.Connection, View], T]) -> T:
    """Run `work` in a transaction on vectors that are all current. A damaged file starts afresh."""
    file = index_state.vector_file(view)

    def attempt(now: View) -> T:
        with closing(sqlite3.connect(file)) as database, database:
            database.executescript(_TABLES)
            _drop_outdated(database, now)
            return work(database, now)

    with index_state.sole_writer(view, "vectors"), log_marks.latest(view) as now:
        try:
            try:
                return attempt(now)
            except sqlite3.DatabaseError as error:
                # A full disk is no reason to throw hours of work away.
                if isinstance(error, sqlite3.OperationalError):
                    raise
                file.unlink(missing_ok=True)
                return attempt(now)
        except (sqlite3.Error, OSError) as error:
            raise index_state.unwritable(view, error) from error


def _drop_outdated(database: sqlite3.Connection, now: View) -> None:
    text, edition = database.execute("SELECT mark, edition FROM state").fetchone() or ("", "")
    mark, present = Mark.parse(text), Mark.of(now, keywords.VERSION)
    if mark == present:
        return
    if mark and log_marks.leads_to(mark, now, keywords.VERSION):
        suspects, _ = log_marks.changed_since(mark, now)
    else:
        suspects = [id for (id,) in database.execute("SELECT id FROM notes")]
    for id in suspects:
        row = database.execute("SELECT source, digest FROM notes WHERE id = ?", [id]).fetchone()
        if row and row != (now.graph.source_of(id), _digest(_texts(now, id))):
            database.execute("DELETE FROM notes WHERE id = ?", [id])
            edition = ""
    state = str(present), edition or secrets.token_hex(8)
    database.execute("REPLACE INTO state VALUES (1, ?, ?)", state)
