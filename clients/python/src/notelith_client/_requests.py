"""The requests of the common calls, from plain arguments.

Each lends its parameters and its docstring to the method of its name, in both forms of the client.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal, get_args

from google.protobuf.timestamp_pb2 import Timestamp

from notelith_client import _values
from notelith_client._conditions import Condition, field_filter
from notelith_client.v1 import graph_service_pb2 as graph
from notelith_client.v1 import note_service_pb2 as notes
from notelith_client.v1.history_service_pb2 import WatchRequest
from notelith_client.v1.note_pb2 import AsOf, TypeMatch
from notelith_client.v1.query_service_pb2 import RunQueryRequest
from notelith_client.v1.schema_service_pb2 import ValidateNotesRequest
from notelith_client.v1.search_service_pb2 import SearchMode, SearchRequest

Direction = Literal["out", "in", "both"]
Match = Literal["closure", "exact", "subtypes"]
Mode = Literal["keyword", "hybrid"]
Order = Literal["path", "title", "recent"]
Names = str | Iterable[str]


def write(
    path: str,
    content: str | bytes,
    *,
    etag: str = "",
    create_only: bool = False,
    request_id: str = "",
    validate_only: bool = False,
) -> notes.WriteNoteRequest:
    """Create a note or replace its bytes. It is durable when this returns."""
    return notes.WriteNoteRequest(
        path=path,
        data=content.encode() if isinstance(content, str) else content,
        etag=etag,
        create_only=create_only,
        request_id=request_id,
        validate_only=validate_only,
    )


def get(ref: str, *, revision: int | None = None, note_only: bool = False) -> notes.GetNoteRequest:
    """A note, now or as of a revision. `note_only` leaves out its statements and backlinks."""
    return notes.GetNoteRequest(ref=ref, as_of=_as_of(revision), note_only=note_only)


def frontmatter(ref: str, *, revision: int | None = None) -> graph.TraverseRequest:
    """A note's frontmatter as a dict, with the types that a statement reads: `7` is an int."""
    # `GetNote` gives each scalar as text, and cannot tell `7` from `"7"`.
    return graph.TraverseRequest(
        ref=ref, depth=1, max_nodes=1, as_of=_as_of(revision), fields=["frontmatter"]
    )


def delete(ref: str, *, etag: str = "", request_id: str = "") -> notes.DeleteNoteRequest:
    """Delete a note. Its versions stay in history."""
    return notes.DeleteNoteRequest(ref=ref, etag=etag, request_id=request_id)


def traverse(
    ref: str,
    *,
    depth: int = 1,
    direction: Direction = "both",
    relations: Names = (),
    types: Names = (),
    match: Match = "closure",
    max_nodes: int = 0,
    max_edges: int = 0,
    revision: int | None = None,
    select: Names = (),
) -> graph.TraverseRequest:
    """Walk breadth-first from a note. A limit of zero is the server's default.

    `select` names the fields to return in each node's `fields`, which `to_native` reads.
    """
    return graph.TraverseRequest(
        ref=ref,
        depth=depth,
        direction=_direction(direction),
        relations=names(relations),
        types=names(types),
        type_match=_match(match),
        max_nodes=max_nodes,
        max_edges=max_edges,
        as_of=_as_of(revision),
        fields=names(select),
    )


def find_path(
    from_ref: str,
    to_ref: str,
    *,
    direction: Direction = "both",
    relations: Names = (),
    max_depth: int = 0,
) -> graph.FindPathRequest:
    """Find a shortest path between two notes."""
    return graph.FindPathRequest(
        from_ref=from_ref,
        to_ref=to_ref,
        direction=_direction(direction),
        relations=names(relations),
        max_depth=max_depth,
    )


def search(
    text: str,
    *,
    limit: int = 0,
    mode: Mode | None = None,
    rerank: bool = False,
    observations: bool = False,
    types: Names = (),
    match: Match = "closure",
    tags: Names = (),
    categories: Names = (),
    folder: str = "",
) -> SearchRequest:
    """The notes, or observations, that best fit words or a question, with every write seen."""
    wanted = graph.NoteFilter(
        types=names(types),
        type_match=_match(match) if types else TypeMatch.TYPE_MATCH_UNSPECIFIED,
        tags=names(tags),
        categories=names(categories),
        folder=folder,
    )
    return SearchRequest(
        query=text,
        filter=wanted,
        limit=limit,
        mode=SearchMode.Value(_choice("SEARCH_MODE", mode, get_args(Mode))),
        rerank=rerank,
        observations=observations,
    )


def query(
    *,
    types: Names = (),
    match: Match = "closure",
    tags: Names = (),
    categories: Names = (),
    folder: str = "",
    fields: Mapping[str, str | None] | None = None,
    where: Iterable[Condition] = (),
    select: Names = (),
    order: Order | None = None,
    page_size: int = 0,
) -> graph.QueryNotesRequest:
    """Every note that passes all the filters, without its content, fetched a page at a time.

    `fields` maps the names of fields to values as typed, or to None for any value. `where` has
    comparisons: `("rating", ">", 6)`, `("status", "in", ["open", "held"])`, `("due", "absent")`.
    `select` names the fields to return in each note's `fields`, which `to_native` reads.
    """
    equal = [graph.FieldFilter(key=key, value=value) for key, value in (fields or {}).items()]
    wanted = graph.NoteFilter(
        types=names(types),
        type_match=_match(match),
        tags=names(tags),
        categories=names(categories),
        folder=folder,
        fields=[*equal, *map(field_filter, where)],
    )
    return graph.QueryNotesRequest(
        filter=wanted,
        order=graph.NoteOrder.Value(_choice("NOTE_ORDER", order, get_args(Order))),
        page_size=page_size,
        fields=names(select),
    )


def execute(
    statement: str,
    parameters: Mapping[str, object] | None = None,
    *,
    sources: Names = (),
    all_sources: bool = False,
    match: Match = "closure",
    revision: int | None = None,
    at: datetime | None = None,
    valid_at: datetime | None = None,
    max_rows: int = 0,
    max_memory_bytes: int = 0,
    max_seconds: float = 0,
) -> RunQueryRequest:
    """Run a statement, such as `MATCH (b:book) WHERE b.rating > $least RETURN b.title`.

    `sources` is by default the client's own. `revision` or `at` reads the notes as they were, and
    `valid_at` is when a memory pack's facts must hold; a time without a zone is in UTC. A limit of
    zero is the server's default. A parameter that cannot be sent is a `TypeError` or `ValueError`.
    """
    if revision is not None and at is not None:
        raise ValueError("give `revision` or `at`, not both")
    return RunQueryRequest(
        statement=statement,
        parameters=_values.parameters(parameters or {}),
        sources=names(sources),
        all_sources=all_sources,
        type_match=_match(match),
        as_of=_as_of(revision) if at is None else AsOf(time=_timestamp(at)),
        valid_at=None if valid_at is None else _timestamp(valid_at),
        max_rows=max_rows,
        max_memory_bytes=max_memory_bytes,
        max_seconds=max_seconds,
    )


def validate(ref: str = "", *, type: str = "") -> ValidateNotesRequest:
    """How one note, the notes of a type, or all notes depart from their schemas."""
    return ValidateNotesRequest(ref=ref, type=type)


def export(folder: str = "") -> notes.ExportNotesRequest:
    """The exact bytes of every note, or of those under a folder, as of one revision."""
    return notes.ExportNotesRequest(folder=folder)


def watch(after_revision: int | None, types: Names, match: Match, sources: Names) -> WatchRequest:
    return WatchRequest(
        after_revision=after_revision,
        sources=names(sources),
        types=names(types),
        type_match=_match(match),
    )


def names(given: Names) -> Iterable[str]:
    """One name is one name, not a sequence of letters."""
    return [given] if isinstance(given, str) else given


def _as_of(revision: int | None) -> AsOf | None:
    return None if revision is None else AsOf(revision=revision)


def _timestamp(time: datetime) -> Timestamp:
    if not isinstance(time, datetime):
        raise TypeError(f"`at` and `valid_at` take a datetime, not {time!r}")
    stamp = Timestamp()
    stamp.FromDatetime(time)
    return stamp


def _direction(word: Direction) -> graph.Direction.ValueType:
    return graph.Direction.Value(_choice("DIRECTION", word, get_args(Direction)))


def _match(word: Match) -> TypeMatch.ValueType:
    return TypeMatch.Value(_choice("TYPE_MATCH", word, get_args(Match)))


def _choice(prefix: str, word: str | None, choices: tuple[str, ...]) -> str:
    """The name of an enum's value."""
    if word not in (*choices, None):
        raise ValueError(f"{word!r} is not one of {', '.join(map(repr, choices))}")
    return f"{prefix}_{(word or 'unspecified').upper()}"
