"""The blocking client: the common calls as methods, beside a stub for each whole service."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, Unpack

import grpc

from notelith_client import _batches, _edits, _memory, _requests
from notelith_client._base import BaseClient, taking
from notelith_client._batches import BATCH_FILES, Batcher, Item
from notelith_client._calls import Channel
from notelith_client._context import ContextService
from notelith_client._folders import Walk
from notelith_client._imports import Import, Progress
from notelith_client._options import Addresses, FilePath, Options
from notelith_client._requests import Match, Names
from notelith_client._results import QueryResult, add_reply
from notelith_client._services import Services
from notelith_client._settings import of_older_server, read_settings
from notelith_client._values import to_native
from notelith_client._watch import Watch
from notelith_client.errors import NotelithError
from notelith_client.v1 import agent_service_pb2 as agent
from notelith_client.v1 import graph_service_pb2 as graph
from notelith_client.v1 import memory_service_pb2 as memory
from notelith_client.v1 import note_service_pb2 as notes
from notelith_client.v1.fact_pb2 import Fact
from notelith_client.v1.finding_pb2 import Finding
from notelith_client.v1.note_pb2 import Note
from notelith_client.v1.query_service_pb2 import RunQueryRequest
from notelith_client.v1.schema_service_pb2 import ValidateNotesRequest
from notelith_client.v1.search_service_pb2 import SearchRequest, SearchResponse


def connect(address: Addresses = None, **options: Unpack[Options]) -> "Client":
    """Make a client of the server at `address`, else `NOTELITH_SERVER`, else the default.

    Of several addresses, in a list or with commas between, it uses one until that is unavailable.
    The connection is made by the first call.
    """
    return Client(address, options)


class Client(BaseClient, Services):
    """A connection, which threads may share.

    A `ref` is a note's id, path, title, permalink, alias or `memory://` URL. The stubs, such as
    `notes` and `graph`, reach every RPC with the same defaults, retries and errors as the methods.
    """

    def __init__(
        self, address: Addresses, options: Options, *, _channel: grpc.Channel | None = None
    ) -> None:
        BaseClient.__init__(self, address, options, _channel)
        Services.__init__(self, self._session)
        self.context: ContextService = ContextService(self._session)
        self.channel = Channel(self._session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every call, import and watch."""
        self._session.close()

    @taking(_requests.write)
    def write(self, request: notes.WriteNoteRequest) -> notes.WriteNoteResponse:
        return self.notes.WriteNote(request)

    @taking(_requests.get)
    def get(self, request: notes.GetNoteRequest) -> notes.GetNoteResponse:
        return self.notes.GetNote(request)

    @taking(_requests.delete)
    def delete(self, request: notes.DeleteNoteRequest) -> notes.DeleteNoteResponse:
        return self.notes.DeleteNote(request)

    @taking(_requests.traverse)
    def traverse(self, request: graph.TraverseRequest) -> graph.TraverseResponse:
        return self.graph.Traverse(request)

    @taking(_requests.find_path)
    def find_path(self, request: graph.FindPathRequest) -> graph.FindPathResponse:
        return self.graph.FindPath(request)

    @taking(_requests.search)
    def search(self, request: SearchRequest) -> SearchResponse:
        return self.searches.Search(request)

    @taking(_requests.query)
    def query(self, request: graph.QueryNotesRequest) -> Iterator[Note]:
        for page in self.graph.QueryNotes.pages(request):
            yield from page.notes

    @taking(_requests.execute)
    def execute(self, request: RunQueryRequest) -> QueryResult:
        result = QueryResult()
        with self.queries.RunQuery(self._with_source(request)) as replies:
            for reply in replies:
                add_reply(result, reply)
        return result

    @taking(_requests.validate)
    def validate(self, request: ValidateNotesRequest) -> list[Finding]:
        with self.schemas.ValidateNotes(request) as replies:
            return [found for reply in replies for found in reply.findings]

    @taking(_requests.export)
    def export(self, request: notes.ExportNotesRequest) -> Iterator[notes.File]:
        with self.notes.ExportNotes(request) as replies:
            for reply in replies:
                yield from reply.files

    @taking(_requests.frontmatter)
    def frontmatter(self, request: graph.TraverseRequest) -> dict[str, Any]:
        walk = self.graph.Traverse(request)
        return to_native(walk.starts[0].fields["frontmatter"]) or {}

    @taking(_edits.edit)
    def edit(self, request: notes.EditNoteRequest) -> notes.EditNoteResponse:
        return self.notes.EditNote(request)

    @taking(_edits.batch)
    def batch(self, request: notes.BatchWriteRequest) -> notes.BatchWriteResponse:
        return self.notes.BatchWrite(request)

    @taking(_memory.observe)
    def observe(self, request: agent.ObserveRequest) -> agent.ObserveResponse:
        return self.agent.Observe(request)

    @taking(_memory.recall)
    def recall(self, request: agent.RecallRequest) -> agent.RecallResponse:
        return self.agent.Recall(request)

    @taking(_memory.remember)
    def remember(self, request: agent.RememberRequest) -> agent.RememberResponse:
        return self.agent.Remember(request)

    @taking(_memory.facts)
    def facts(self, request: memory.ListFactsRequest) -> list[Fact]:
        pages = self.memory.ListFacts.pages(request)
        return [fact for page in pages for fact in (*page.facts, *page.relations)]

    @taking(_memory.ingest)
    def ingest(self, request: memory.IngestRequest) -> memory.IngestResponse:
        return self.memory.Ingest(request)

    def import_folder(
        self,
        folder: FilePath,
        *,
        source: str = "",
        strict: bool = False,
        batch_files: int = BATCH_FILES,
        progress: Callable[[Progress], object] | None = None,
    ) -> notes.ImportNotesResponse:
        """Import the notes that `notelith import` finds under a folder.

        A source that has no notes and no dialect takes the folder's, as `new_dialect` then says.
        """
        walk = Walk(folder, Batcher(batch_files))
        try:
            inspected = self.notes.InspectFolder(read_settings(walk.root, source))
        except NotelithError as error:
            inspected = of_older_server(error)
        walk.follow(inspected)
        job = Import(self._session, source, strict, walk.folder, inspected)
        return job.run(walk.batches(), progress)

    def import_files(
        self,
        files: Iterable[Item],
        *,
        source: str = "",
        strict: bool = False,
        batch_files: int = BATCH_FILES,
        progress: Callable[[Progress], object] | None = None,
    ) -> notes.ImportNotesResponse:
        """Import (path, content) pairs or `File`s, in batches, and return the totals.

        A bad file is listed in `failed` and the rest go in. `strict` makes a file with a finding
        a bad one. After a break the unanswered batches are sent again, and what the server had
        stored of them counts as unchanged.
        """
        batches = _batches.of_files(files, Batcher(batch_files))
        return Import(self._session, source, strict).run(batches, progress)

    def watch(
        self,
        after_revision: int | None = None,
        *,
        types: Names = (),
        match: Match = "closure",
        sources: Names | None = None,
    ) -> Watch:
        """Follow the changes after a revision, or from now.

        `sources` is by default the client's own, and an empty list means all.
        """
        return self._watch(after_revision, types, match, sources)._open()
