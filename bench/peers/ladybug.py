"""ladybug, an embedded graph database, with prepared `SHORTEST` queries."""

import csv
import warnings
from pathlib import Path
from typing import Any

import ladybug

from bench.peers.sqlite import Rows

_WALK = "MATCH (a:Note {{id: $start}})-[:Link* SHORTEST 1..{depth}]-(b:Note) RETURN {what}"


class Ladybug:
    def __init__(self, folder: Path, rows: Rows, depth: int) -> None:
        self._database = ladybug.Database(str(folder / "graph"))
        self._connection: Any = ladybug.Connection(self._database)
        run = self._connection.execute
        run("CREATE NODE TABLE Note (id INT64 PRIMARY KEY)")
        run("CREATE REL TABLE Link (FROM Note TO Note)")
        ids, ends = [row[:1] for row in rows.notes], [row[:2] for row in rows.edges]
        for table, records in (("Note", ids), ("Link", ends)):
            file = folder / f"{table}.csv"
            with file.open("w", newline="") as out:
                csv.writer(out).writerows(records)
            run(f"COPY {table} FROM '{file}' (HEADER = false)")
        # Preparing apart from executing is deprecated, but it is the quickest form.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._ids = self._connection.prepare(_WALK.format(depth=depth, what="b.id"))
            self._count = self._connection.prepare(_WALK.format(depth=depth, what="count(*)"))

    def reach(self, start: int) -> set[int]:
        return {id for (id,) in self._connection.execute(self._ids, {"start": start})}

    def count_reach(self, start: int) -> int:
        """The same walk, spared the cost of handing its rows to Python."""
        return int(self._connection.execute(self._count, {"start": start}).get_next()[0])

    def close(self) -> None:
        self._connection.close()
        self._database.close()
