"""The common calls as methods, beside a stub for each whole service."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, Self

from notelith_client import _imports
from notelith_client._channel import open_channel
from notelith_client._watch import Watch
from notelith_client.v1 import graph_service_pb2 as graph
from notelith_client.v1 import note_service_pb2 as notes
from notelith_client.v1.agent_service_pb2_grpc import AgentServiceStub
from notelith_client.v1.context_service_pb2_grpc import ContextServiceStub
from notelith_client.v1.finding_pb2 import Finding
from notelith_client.v1.graph_service_pb2_grpc import GraphServiceStub
from notelith_client.v1.history_service_pb2 import WatchRequest
from notelith_client.v1.history_service_pb2_grpc import HistoryServiceStub
from notelith_client.v1.memory_service_pb2_grpc import MemoryServiceStub
from notelith_client.v1.note_pb2 import AsOf, Note, TypeMatch
from notelith_client.v1.note_service_pb2_grpc import NoteServiceStub
from notelith_client.v1.pack_service_pb2_grpc import PackServiceStub
from notelith_client.v1.schema_service_pb2 import ValidateNotesRequest
from notelith_client.v1.schema_service_pb2_grpc import SchemaServiceStub
from notelith_client.v1.search_service_pb2 import SearchMode, SearchRequest, SearchResponse
from notelith_client.v1.search_service_pb2_grpc import SearchServiceStub
from notelith_client.v1.store_service_pb2 import GetStatusRequest
from notelith_client.v1.store_service_pb2_grpc import StoreServiceStub

DEFAULT_ADDRESS = "127.0.0.1:17461"
DEFAULT_TIMEOUT = 60.0

Direction = Literal["out", "in", "both"]
Match = Literal["closure", "exact", "subtypes"]
Mode = Literal["keyword", "hybrid"]
Order = Literal["path", "title", "recent"]
Names = str | Iterable[str]


def connect(
    address: str | None = None,
    *,
    source: str = "",
    actor: str = "",
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "Client":
    """Make a client of the server at `address`, else `NOTELITH_SERVER`, else the default.

    The methods work in `source`, which is `main` when empty. History records writes as `actor`'s.
    `timeout` is the deadline in seconds of each call that is not a stream. The connection is made
    by the first call.
    """
    address = address or os.environ.get("NOTELITH_SERVER") or DEFAULT_ADDRESS
    return Client(address, source, actor, timeout)


class Client:
    """A connection, which threads may share.

    A `ref` is a note's id, path, title, permalink, alias or `memory://` URL. The stubs `notes`,
    `graph`, `searches`, `context`, `memory`, `agent`, `history`, `schemas`, `packs` and `store`
    reach every RPC, with the same actor, deadline and errors as the methods; their requests name
    their own source.
    """

    def __init__(self, address: str, source: str, actor: str, timeout: float | None) -> None:
        self.source = source
        self.channel = open_channel(address, actor, timeout)
        self.notes = NoteServiceStub(self.channel)
        self.graph = GraphServiceStub(self.channel)
        self.searches = SearchServiceStub(self.channel)
        self.context = ContextServiceStub(self.channel)
        self.memory = MemoryServiceStub(self.channel)
        self.agent = AgentServiceStub(self.channel)
        self.history = HistoryServiceStub(self.channel)
        self.schemas = SchemaServiceStub(self.channel)
        self.packs = PackServiceStub(self.channel)
        self.store = StoreServiceStub(self.channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.channel.close()

    def write(
        self,
        path: str,
        content: str | bytes,
        *,
        etag: str = "",
        create_only: bool = False,
        request_id: str = "",
        validate_only: bool = False,
    ) -> notes.WriteNoteResponse:
        """Create a note or replace its bytes. It is durable when this returns."""
        request = notes.WriteNoteRequest(
            source=self.source,
            path=path,
            data=_bytes(content),
            etag=etag,
            create_only=create_only,
            request_id=request_id,
            validate_only=validate_only,
        )
        return self.notes.WriteNote(request)

    def get(self, ref: str, *, revision: int | None = None) -> notes.GetNoteResponse:
        """A note with its statements and backlinks, now or as of a revision."""
        request = notes.GetNoteRequest(source=self.source, ref=ref, as_of=_as_of(revision))
        return self.notes.GetNote(request)

    def delete(self, ref: str, *, etag: str = "", request_id: str = "") -> notes.DeleteNoteResponse:
        """Delete a note. Its versions stay in history."""
        return self.notes.DeleteNote(
            notes.DeleteNoteRequest(source=self.source, ref=ref, etag=etag, request_id=request_id)
        )

    def traverse(
        self,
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
    ) -> graph.TraverseResponse:
        """Walk breadth-first from a note. A limit of zero is the server's default."""
        request = graph.TraverseRequest(
            source=self.source,
            ref=ref,
            depth=depth,
            direction=_direction(direction),
            relations=_names(relations),
            types=_names(types),
            type_match=_match(match),
            max_nodes=max_nodes,
            max_edges=max_edges,
            as_of=_as_of(revision),
        )
        return self.graph.Traverse(request)

    def find_path(
        self,
        from_ref: str,
        to_ref: str,
        *,
        direction: Direction = "both",
        relations: Names = (),
        max_depth: int = 0,
    ) -> graph.FindPathResponse:
        """Find a shortest path between two notes."""
        request = graph.FindPathRequest(
            source=self.source,
            from_ref=from_ref,
            to_ref=to_ref,
            direction=_direction(direction),
            relations=_names(relations),
            max_depth=max_depth,
        )
        return self.graph.FindPath(request)

    def search(
        self,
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
    ) -> SearchResponse:
        """The notes, or observations, that best fit words or a question, with every write seen."""
        wanted = graph.NoteFilter(
            types=_names(types),
            type_match=_match(match) if types else TypeMatch.TYPE_MATCH_UNSPECIFIED,
            tags=_names(tags),
            categories=_names(categories),
            folder=folder,
        )
        request = SearchRequest(
            source=self.source,
            query=text,
            filter=wanted,
            limit=limit,
            mode=SearchMode.Value(f"SEARCH_MODE_{(mode or 'unspecified').upper()}"),
            rerank=rerank,
            observations=observations,
        )
        return self.searches.Search(request)

    def query(
        self,
        *,
        types: Names = (),
        match: Match = "closure",
        tags: Names = (),
        categories: Names = (),
        folder: str = "",
        fields: Mapping[str, str | None] | None = None,
        order: Order | None = None,
        page_size: int = 0,
    ) -> Iterator[Note]:
        """Every note that passes all the filters, without its content, fetched a page at a time.

        `fields` maps frontmatter keys to values as typed, or to None for any value.
        """
        wanted = graph.NoteFilter(
            types=_names(types),
            type_match=_match(match),
            tags=_names(tags),
            categories=_names(categories),
            folder=folder,
            fields=[graph.FieldFilter(key=k, value=v) for k, v in (fields or {}).items()],
        )
        request = graph.QueryNotesRequest(
            source=self.source,
            filter=wanted,
            order=graph.NoteOrder.Value(f"NOTE_ORDER_{(order or 'unspecified').upper()}"),
            page_size=page_size,
        )
        while True:
            page = self.graph.QueryNotes(request)
            yield from page.notes
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def validate(self, ref: str = "", *, type: str = "") -> list[Finding]:
        """How one note, the notes of a type, or all notes depart from their schemas."""
        request = ValidateNotesRequest(source=self.source, ref=ref, type=type)
        return [found for reply in self.schemas.ValidateNotes(request) for found in reply.findings]

    def import_folder(
        self, folder: str | os.PathLike[str], *, strict: bool = False
    ) -> notes.ImportNotesResponse:
        """Import the Markdown under a folder, less dot-folders and what `.gitignore` names."""
        root = Path(folder)
        if not root.is_dir():
            code = errno.ENOTDIR if root.exists() else errno.ENOENT
            raise OSError(code, os.strerror(code), str(root))
        limit = self._note_bytes()
        return self._import(_imports.read_folder(root, limit), limit, strict)

    def import_files(
        self, files: Iterable[tuple[str, str | bytes] | notes.File], *, strict: bool = False
    ) -> notes.ImportNotesResponse:
        """Import (path, content) pairs or `File`s, in batches, and return the totals.

        A bad file is listed in `failed` and the rest go in. Unchanged files are skipped, so an
        import that was cut short can be run again.
        """
        messages = (
            file if isinstance(file, notes.File) else notes.File(path=file[0], data=_bytes(file[1]))
            for file in files
        )
        return self._import(messages, self._note_bytes(), strict)

    def export(self, folder: str = "") -> Iterator[notes.File]:
        """The exact bytes of every note, or of those under a folder, as of one revision."""
        replies = self.notes.ExportNotes(
            notes.ExportNotesRequest(source=self.source, folder=folder)
        )
        try:
            for reply in replies:
                yield from reply.files
        finally:
            replies.cancel()

    def watch(
        self,
        after_revision: int | None = None,
        *,
        types: Names = (),
        match: Match = "closure",
        all_sources: bool = False,
    ) -> Watch:
        """Follow the changes after a revision, or from now."""
        request = WatchRequest(
            after_revision=after_revision,
            sources=[] if all_sources else [self.source or "main"],
            types=_names(types),
            type_match=_match(match),
        )
        return Watch(self.history, request)

    def _note_bytes(self) -> int:
        return self.store.GetStatus(GetStatusRequest()).limits["note_bytes"]

    def _import(
        self, files: Iterable[notes.File | notes.FailedFile], limit: int, strict: bool
    ) -> notes.ImportNotesResponse:
        unsent: list[notes.FailedFile] = []
        raised: list[Exception] = []

        def sendable() -> Iterator[notes.File]:
            # gRPC runs this in a thread of its own, where it would log an error and lose it.
            try:
                for file in files:
                    if isinstance(file, notes.FailedFile):
                        unsent.append(file)
                    elif (size := len(file.data)) > limit:
                        # It might pass the limit on a message, which would end the whole stream.
                        unsent.append(_imports.too_large(file.path, size, limit))
                    else:
                        yield file
            except Exception as error:
                raised.append(error)

        total = notes.ImportNotesResponse()
        replies = self.notes.ImportNotes(
            notes.ImportNotesRequest(source=self.source, files=batch, strict=strict)
            for batch in _imports.batches(sendable())
        )
        try:
            for reply in replies:
                reply.created += total.created
                reply.updated += total.updated
                reply.unchanged += total.unchanged
                for type in reply.unknown_types:
                    reply.unknown_types[type] += total.unknown_types.get(type, 0)
                total.MergeFrom(reply)
        finally:
            replies.cancel()
        if raised:
            raise raised[0]
        total.failed.extend(unsent)
        return total


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _names(names: Names) -> Iterable[str]:
    """One name is one name, not a sequence of letters."""
    return [names] if isinstance(names, str) else names


def _as_of(revision: int | None) -> AsOf | None:
    return None if revision is None else AsOf(revision=revision)


def _direction(word: Direction) -> graph.Direction.ValueType:
    return graph.Direction.Value(f"DIRECTION_{word.upper()}")


def _match(word: Match) -> TypeMatch.ValueType:
    return TypeMatch.Value(f"TYPE_MATCH_{word.upper()}")
