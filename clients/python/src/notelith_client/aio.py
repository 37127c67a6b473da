"""The client for asyncio. It has the methods, stubs and options of the blocking one."""

import inspect
from collections.abc import AsyncIterable, AsyncIterator, Callable, Generator, Iterable, Iterator
from typing import Any, Self, Unpack

from notelith_client import _batches, _edits, _memory, _requests
from notelith_client._async_calls import AsyncStream, LoopCaller, asynchronous, in_thread
from notelith_client._base import BaseClient, taking
from notelith_client._batches import BATCH_FILES, Batcher, Item
from notelith_client._context import AsyncContextService
from notelith_client._folders import Walk
from notelith_client._imports import Import, Progress
from notelith_client._options import Addresses, FilePath, Options
from notelith_client._requests import Match, Names
from notelith_client._results import QueryResult, add_reply
from notelith_client._services import AsyncServices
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
from notelith_client.v1.history_service_pb2 import Change
from notelith_client.v1.note_pb2 import Note
from notelith_client.v1.query_service_pb2 import RunQueryRequest
from notelith_client.v1.schema_service_pb2 import ValidateNotesRequest
from notelith_client.v1.search_service_pb2 import SearchRequest, SearchResponse

__all__ = ["AsyncClient", "AsyncWatch", "connect"]


def connect(address: Addresses = None, **options: Unpack[Options]) -> "AsyncClient":
    """As `notelith_client.connect`. The connection is made by the first call."""
    return AsyncClient(address, options)


class AsyncWatch(AsyncIterator[Change]):
    """Each revision that passes the filters, whole, once and in order, across any break.

    `async with`, or `await`, opens it. A read that is cancelled loses no change.
    """

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._changes = AsyncStream(watch, watch.close)
        self._opened = False
        self._revision = watch.revision

    @property
    def revision(self) -> int:
        """Everything up to this has been delivered. Keep it to go on in another run."""
        return self._revision

    async def __aenter__(self) -> Self:
        if not self._opened:
            try:
                await in_thread(self._watch._open)
            except BaseException:
                self.close()
                raise
            self._opened, self._revision = True, self._watch.revision
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __anext__(self) -> Change:
        await self
        change = await anext(self._changes)
        self._revision = self._watch.revision
        return change

    def close(self) -> None:
        self._changes.cancel()


class AsyncClient(BaseClient, AsyncServices):
    """A connection, which tasks may share. Cancelling a task cancels its call."""

    def __init__(self, address: Addresses, options: Options) -> None:
        BaseClient.__init__(self, address, options)
        AsyncServices.__init__(self, self._session)
        self.context: AsyncContextService = AsyncContextService(self._session)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """End every call, import and watch."""
        await in_thread(self._session.close)

    @taking(_requests.write)
    async def write(self, request: notes.WriteNoteRequest) -> notes.WriteNoteResponse:
        return await self.notes.WriteNote(request)

    @taking(_requests.get)
    async def get(self, request: notes.GetNoteRequest) -> notes.GetNoteResponse:
        return await self.notes.GetNote(request)

    @taking(_requests.delete)
    async def delete(self, request: notes.DeleteNoteRequest) -> notes.DeleteNoteResponse:
        return await self.notes.DeleteNote(request)

    @taking(_requests.traverse)
    async def traverse(self, request: graph.TraverseRequest) -> graph.TraverseResponse:
        return await self.graph.Traverse(request)

    @taking(_requests.find_path)
    async def find_path(self, request: graph.FindPathRequest) -> graph.FindPathResponse:
        return await self.graph.FindPath(request)

    @taking(_requests.search)
    async def search(self, request: SearchRequest) -> SearchResponse:
        return await self.searches.Search(request)

    @taking(_requests.query)
    async def query(self, request: graph.QueryNotesRequest) -> AsyncIterator[Note]:
        async for page in self.graph.QueryNotes.pages(request):
            for note in page.notes:
                yield note

    @taking(_requests.execute)
    async def execute(self, request: RunQueryRequest) -> QueryResult:
        result = QueryResult()
        async with self.queries.RunQuery(self._with_source(request)) as replies:
            async for reply in replies:
                add_reply(result, reply)
        return result

    @taking(_requests.validate)
    async def validate(self, request: ValidateNotesRequest) -> list[Finding]:
        async with self.schemas.ValidateNotes(request) as replies:
            return [found async for reply in replies for found in reply.findings]

    @taking(_requests.export)
    async def export(self, request: notes.ExportNotesRequest) -> AsyncIterator[notes.File]:
        async with self.notes.ExportNotes(request) as replies:
            async for reply in replies:
                for file in reply.files:
                    yield file

    @taking(_requests.frontmatter)
    async def frontmatter(self, request: graph.TraverseRequest) -> dict[str, Any]:
        walk = await self.graph.Traverse(request)
        return to_native(walk.starts[0].fields["frontmatter"]) or {}

    @taking(_edits.edit)
    async def edit(self, request: notes.EditNoteRequest) -> notes.EditNoteResponse:
        return await self.notes.EditNote(request)

    @taking(_edits.batch)
    async def batch(self, request: notes.BatchWriteRequest) -> notes.BatchWriteResponse:
        return await self.notes.BatchWrite(request)

    @taking(_memory.observe)
    async def observe(self, request: agent.ObserveRequest) -> agent.ObserveResponse:
        return await self.agent.Observe(request)

    @taking(_memory.recall)
    async def recall(self, request: agent.RecallRequest) -> agent.RecallResponse:
        return await self.agent.Recall(request)

    @taking(_memory.remember)
    async def remember(self, request: agent.RememberRequest) -> agent.RememberResponse:
        return await self.agent.Remember(request)

    @taking(_memory.facts)
    async def facts(self, request: memory.ListFactsRequest) -> list[Fact]:
        pages = self.memory.ListFacts.pages(request)
        return [fact async for page in pages for fact in (*page.facts, *page.relations)]

    @taking(_memory.ingest)
    async def ingest(self, request: memory.IngestRequest) -> memory.IngestResponse:
        return await self.memory.Ingest(request)

    async def import_folder(
        self,
        folder: FilePath,
        *,
        source: str = "",
        strict: bool = False,
        batch_files: int = BATCH_FILES,
        progress: Callable[[Progress], object] | None = None,
    ) -> notes.ImportNotesResponse:
        """As `Client.import_folder`. Another thread reads the files."""
        walk = await in_thread(lambda: Walk(folder, Batcher(batch_files)))
        settings = await in_thread(lambda: read_settings(walk.root, source))
        try:
            inspected = await self.notes.InspectFolder(settings)
        except NotelithError as error:
            inspected = of_older_server(error)
        walk.follow(inspected)
        job = Import(self._session, source, strict, walk.folder, inspected)
        return await _run(job, LoopCaller(), walk.batches(), progress)

    async def import_files(
        self,
        files: Iterable[Item] | AsyncIterable[Item],
        *,
        source: str = "",
        strict: bool = False,
        batch_files: int = BATCH_FILES,
        progress: Callable[[Progress], object] | None = None,
    ) -> notes.ImportNotesResponse:
        """As `Client.import_files`. `files` and `progress`, which may be async, run on the loop."""
        loop = LoopCaller()
        batches = loop.iterate(_batches.of_async_files(asynchronous(files), Batcher(batch_files)))
        return await _run(Import(self._session, source, strict), loop, batches, progress)

    def watch(
        self,
        after_revision: int | None = None,
        *,
        types: Names = (),
        match: Match = "closure",
        sources: Names | None = None,
    ) -> AsyncWatch:
        """As `Client.watch`."""
        return AsyncWatch(self._watch(after_revision, types, match, sources))


async def _run(
    job: Import,
    loop: LoopCaller,
    batches: Iterator[_batches.Batch],
    progress: Callable[[Progress], object] | None,
) -> notes.ImportNotesResponse:
    async def tell(so_far: Progress) -> None:
        if progress and inspect.isawaitable(told := progress(so_far)):
            await told

    def report(so_far: Progress) -> None:
        loop.run(lambda: tell(so_far))

    try:
        return await in_thread(lambda: job.run(batches, report if progress else None))
    finally:
        job.cancel()
        loop.close()
