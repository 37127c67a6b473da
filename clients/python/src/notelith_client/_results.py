"""A statement's result, gathered from its replies."""

import warnings
from collections.abc import Iterator, KeysView, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from notelith_client._values import to_native
from notelith_client.v1.query_service_pb2 import QueryNotice, QueryPlanStep, RunQueryResponse

if TYPE_CHECKING:
    import networkx
    import pandas


class Row(Sequence[Any]):
    """Native values, by position or by column name. It equals their tuple, and `dict` takes it."""

    __slots__ = ("_places", "_values")

    def __init__(self, places: Mapping[str, int], values: tuple[Any, ...]) -> None:
        self._places, self._values = places, values

    def __getitem__(self, column: int | str | slice) -> Any:
        if not isinstance(column, str):
            return self._values[column]
        if column not in self._places:
            raise KeyError(f"there is no column {column!r} among {list(self._places)}")
        return self._values[self._places[column]]

    def keys(self) -> KeysView[str]:
        """The columns' names."""
        return self._places.keys()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return self._values == (other._values if isinstance(other, Row) else other)

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return f"Row({dict(self)!r})"


@dataclass(slots=True)
class QueryResult:
    """All that a statement gave. Iterating over it gives the rows."""

    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    notices: list[QueryNotice] = field(default_factory=list)
    """What is probably a mistake, such as a label that no note has."""
    plan: list[QueryPlanStep] = field(default_factory=list)
    """Empty without EXPLAIN or PROFILE."""
    truncated: bool = False
    """There were more rows than `max_rows`."""
    revision: int = 0
    """The revision that was read."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def to_pandas(self, *, expand: bool = False) -> "pandas.DataFrame":
        """A frame with these columns, each of the dtype that its values share. It needs pandas.

        `expand` spreads a column of notes, relationships or maps over several, such as `n.title`.
        The frame's `attrs` has `revision` and `truncated`.
        """
        with _needing("pandas"):
            from notelith_client._frames import frame

        made = frame(self.columns, self.rows, expand)
        made.attrs.update(self._provenance())
        return made

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """A graph of every note and relationship, in lists, maps and paths too. It needs NetworkX.

        A node is a note's id, and has no attributes if only a relationship names it. An edge's key
        is its verb. The graph's `graph` has `revision` and `truncated`.
        """
        with _needing("networkx"):
            from notelith_client._networks import network

        made = network(self.rows)
        if not made and any(value not in (None, []) for row in self.rows for value in row):
            problem = f"no note, relationship or path is among {', '.join(self.columns)}"
            warnings.warn(f"the graph is empty: {problem}", stacklevel=2)
        made.graph.update(self._provenance())
        return made

    def _provenance(self) -> dict[Any, Any]:
        if self.truncated:
            problem = f"the result was cut off at {len(self):,} rows"
            warnings.warn(f"{problem}: raise `max_rows` to have them all", stacklevel=3)
        return {"revision": self.revision, "truncated": self.truncated}


@contextmanager
def _needing(package: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        message = f"to_{package}() needs {package}: run `pip install {package}`"
        raise ModuleNotFoundError(message, name=package) from None


def add_reply(result: QueryResult, reply: RunQueryResponse) -> None:
    """Only the first reply has more than rows."""
    result.columns += reply.columns
    result.notices += reply.notices
    result.plan += reply.plan
    result.truncated |= reply.truncated
    result.revision = max(result.revision, reply.revision)
    places = {name: place for place, name in enumerate(result.columns)}
    result.rows += [Row(places, tuple(map(to_native, row.values))) for row in reply.rows]
