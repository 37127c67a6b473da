"""The RPC helpers that tools use on a project, which is the MCP name for a source."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.engine.caller import Caller
from notelith.folders.record import is_bound_here
from notelith.v1.folder_service_pb2 import ListFoldersRequest, ListFoldersResponse
from notelith.v1.graph_service_pb2 import (
    NOTE_ORDER_PATH,
    NoteFilter,
    NoteOrder,
    QueryNotesRequest,
    QueryNotesResponse,
)
from notelith.v1.note_pb2 import Node, Note
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse
from notelith.v1.search_service_pb2 import SearchHit
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse, Source

_MOST = limits.ALL["page_size"]


@dataclass(frozen=True, slots=True)
class Project:
    """A source, with the caller through which a tool accesses it."""

    caller: Caller
    name: str
    # The project of a call that names none.
    default: str

    def other(self, name: str) -> "Project":
        """Return another project, with the same caller."""
        return Project(self.caller, name, self.default)

    def get(self, ref: str) -> GetNoteResponse:
        """Fetch a note by its ref, with its content and at most one backlink."""
        request = GetNoteRequest(source=self.name, ref=ref, max_backlinks=1)
        return self.caller.call("GetNote", request, GetNoteResponse)

    def get_listed(self, note: Note | Node | SearchHit) -> GetNoteResponse | None:
        """Fetch a note that an earlier reply listed, or None if it has been deleted since."""
        try:
            return self.other(note.source).get(note.id)
        except NotelithError as error:
            if error.reason is Reason.NOTE_NOT_FOUND:
                return None
            raise

    def notes(
        self,
        wanted: NoteFilter,
        order: NoteOrder.ValueType = NOTE_ORDER_PATH,
        likely: int = _MOST,
        notices: list[str] | None = None,
    ) -> Iterator[Note]:
        """Yield the matching notes, without content. `likely` is the size of the first page.

        What is probably a mistake in the filter is added to `notices`.
        """
        request = QueryNotesRequest(
            source=self.name, filter=wanted, order=order, page_size=min(likely, _MOST)
        )
        while True:
            reply = self.caller.call("QueryNotes", request, QueryNotesResponse)
            if notices is not None and not request.page_token:
                notices += reply.notices
            yield from reply.notes
            if not reply.next_page_token:
                return
            request.page_token, request.page_size = reply.next_page_token, _MOST

    def sources(self) -> Sequence[Source]:
        """List every source that the caller may see."""
        request, found = ListSourcesRequest(page_size=_MOST), list[Source]()
        while True:
            reply = self.caller.call("ListSources", request, ListSourcesResponse)
            found += reply.sources
            if not reply.next_page_token:
                return found
            request.page_token = reply.next_page_token

    def check_exists(self) -> None:
        """Raise unless the project exists or is the default, lest a typo create a source."""
        if self.name != self.default:
            next(self.notes(NoteFilter(), NoteOrder.NOTE_ORDER_UNSPECIFIED, 1), None)

    def idle_folder(self) -> str:
        """Return the source's folder if it is on this machine and nothing syncs it, else ""."""
        request = ListFoldersRequest(source=self.name, omit_count=True)
        with suppress(NotelithError):
            for folder in self.caller.call("ListFolders", request, ListFoldersResponse).folders:
                if is_bound_here(folder) is False:
                    return folder.path
        return ""

    def ref(self, source: str, path: str) -> str:
        """Return an identifier for a note: its path, or a URL if it is in another project."""
        return path if source == self.name else f"memory://{source}/{path}"
