"""The Python client of Notelith. Start with `connect`, or with `aio.connect` for asyncio."""

from notelith_client import errors
from notelith_client._client import Client, connect
from notelith_client._edits import Batch
from notelith_client._imports import Progress
from notelith_client._options import DEFAULT_ADDRESS
from notelith_client._results import QueryResult, Row
from notelith_client._temporal import CalendarDuration, TemporalText
from notelith_client._values import GraphNote, GraphPath, GraphRelationship, to_native
from notelith_client._watch import Watch
from notelith_client.errors import NotelithError

__all__ = [
    "DEFAULT_ADDRESS",
    "Batch",
    "CalendarDuration",
    "Client",
    "GraphNote",
    "GraphPath",
    "GraphRelationship",
    "NotelithError",
    "Progress",
    "QueryResult",
    "Row",
    "TemporalText",
    "Watch",
    "connect",
    "errors",
    "to_native",
]
