"""Paged lists of notes and links."""

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.index_check import check_index
from notelith.services.graph import link_checks, sorted_pages
from notelith.services.graph.filters import Filter
from notelith.v1.graph_service_pb2 import (
    LinkCheck,
    ListOrphansRequest,
    ListOrphansResponse,
    ListUnresolvedLinksRequest,
    ListUnresolvedLinksResponse,
    NoteOrder,
    QueryNotesRequest,
    QueryNotesResponse,
)
from notelith.v1.note_pb2 import Node, UnresolvedLink

_ORDERS = frozenset(NoteOrder.values())


def query_notes(view: View, request: QueryNotesRequest) -> bytes:
    """List a page of the notes that match a filter, as a serialised `QueryNotesResponse`."""
    if request.order not in _ORDERS:
        raise invalid("order", f"is {request.order}, which is no NoteOrder")
    limits.check("filter_terms", len(request.fields), "the number of fields")
    check_index(view)
    chosen = view.every_source() if request.all_sources else [view.source(request.source)]
    wanted = Filter(view, chosen, request.filter, request.pack)
    pager = Pager(view, request, wanted.closure.identities)
    notes, following = sorted_pages.page(view, wanted.selection, request.order, pager)
    rest = QueryNotesResponse(
        types=wanted.closure.types,
        next_page_token=pager.token(following),
        revision=view.revision,
        notices=wanted.notices if notes or pager.start else wanted.notices + wanted.why_empty(),
    )
    if request.fields and notes:
        from notelith.services.graph.packed_graphs import graph_of

        notes = graph_of(view, wanted.sources).graph.add_to_list(notes, request.fields)
    return notes + rest.SerializeToString()


def list_unresolved_links(
    view: View, request: ListUnresolvedLinksRequest
) -> ListUnresolvedLinksResponse:
    """List a page of the links that match no note, or several, or that a `check` finds."""
    if request.check not in LinkCheck.values():
        raise invalid("check", f"is {request.check}, which is no LinkCheck")
    if request.check and request.ambiguous_only:
        raise invalid("check", "and ambiguous_only cannot both be given")
    source = view.source(request.source)
    pager = Pager(view, request, [source.applied_pack])
    id, ordinal = pager.numbers(2)
    if request.check:
        links, following = link_checks.page(view, source, request.check, (id, ordinal), pager.size)
    else:
        serialised, following = view.graph.unresolved(
            source.name, request.ambiguous_only, (id, ordinal), pager.size
        )
        links = refs.marked(view, [*map(UnresolvedLink.FromString, serialised)])
        link_checks.add_texts(view, links)
    return ListUnresolvedLinksResponse(
        links=links,
        next_page_token=pager.number_token(*following) if following else "",
        revision=view.revision,
    )


def list_orphans(view: View, request: ListOrphansRequest) -> ListOrphansResponse:
    """List a page of the notes that no edge joins to another note."""
    source = view.source(request.source)
    pager = Pager(view, request, [source.applied_pack])
    notes, following = view.graph.orphans(source.name, pager.numbers(1)[0], pager.size)
    return ListOrphansResponse(
        notes=map(Node.FromString, notes),
        next_page_token=pager.number_token(following) if following else "",
        revision=view.revision,
    )
