"""What a type checker must see. `make lint` checks this file, and nothing runs it."""

from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from notelith_client import Batch, Client, QueryResult, connect
from notelith_client.aio import AsyncClient
from notelith_client.v1 import graph_service_pb2 as graph
from notelith_client.v1 import note_service_pb2 as notes
from notelith_client.v1.context_service_pb2 import BuildContextResponse
from notelith_client.v1.history_service_pb2 import Change
from notelith_client.v1.note_pb2 import Note


def blocking(client: Client) -> None:
    assert_type(client.write("a.md", "text", etag="1"), notes.WriteNoteResponse)
    assert_type(client.query(types="task"), Iterator[Note])
    assert_type(client.execute("RETURN $n", {"n": 1}, match="exact"), QueryResult)
    client.query(where=[("rating", ">", 6), ("status", "in", ["open"]), ("due", "absent")])
    assert_type(next(client.watch()), Change)
    assert_type(client.notes.GetNote(notes.GetNoteRequest()), notes.GetNoteResponse)
    pages = client.graph.QueryNotes.pages(graph.QueryNotesRequest())
    assert_type(pages, Iterator[graph.QueryNotesResponse])
    assert_type(client.notes.GetNote(ref="a"), notes.GetNoteResponse)
    assert_type(client.batch(Batch().write("a.md", "").delete("b")), notes.BatchWriteResponse)
    assert_type(client.context("a", depth=2), BuildContextResponse)
    assert_type(client.context.BuildContext({"query": "a"}), BuildContextResponse)
    # Strict mypy fails on an ignore that is not needed.
    connect(tokn="x")  # type: ignore[call-arg]
    client.query(where=[("rating", "~", 6)])  # type: ignore[list-item]
    client.traverse("a", direction="up")  # type: ignore[arg-type]
    client.notes.GetNote(graph.TraverseRequest())  # type: ignore[arg-type]
    client.notes.GetNote.pages(notes.GetNoteRequest())  # type: ignore[attr-defined]


async def asynchronous(client: AsyncClient) -> None:
    assert_type(await client.write("a.md", "text"), notes.WriteNoteResponse)
    assert_type(client.query(types="task"), AsyncIterator[Note])
    assert_type(await client.execute("RETURN 1"), QueryResult)
    assert_type(await anext(await client.watch()), Change)
    assert_type(await client.notes.GetNote(notes.GetNoteRequest()), notes.GetNoteResponse)
    replies = client.notes.ExportNotes(notes.ExportNotesRequest())
    assert_type(await anext(replies), notes.ExportNotesResponse)
    assert_type(await client.context("a"), BuildContextResponse)
    await client.get(7)  # type: ignore[arg-type]
