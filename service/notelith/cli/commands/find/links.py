"""`links`: the server's link reports, less the links whose files are in the source's folder."""

import os

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import link_line
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import source_name
from notelith.folders.linked_files import LinkedFiles
from notelith.folders.record import local_path
from notelith.v1 import graph_service_pb2 as api
from notelith.v1.folder_service_pb2 import ListFoldersRequest, ListFoldersResponse
from notelith.v1.note_pb2 import DIALECT_OBSIDIAN
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse


def define_links(parser: Parser) -> None:
    """Define the arguments and handler of `notelith links`."""
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--ambiguous", action="store_true", help="only those that fit several")
    which.add_argument(
        "--headings", action="store_true", help="instead, those whose heading or block is missing"
    )
    which.add_argument(
        "--attachments", action="store_true", help="instead, those to files that the folder lacks"
    )
    options.add_page_options(parser)
    parser.runs(_links)


def _links(session: Session, args: Args) -> int:
    paging = options.page_options(args)
    request = api.ListUnresolvedLinksRequest(source=session.source, ambiguous_only=args.ambiguous)
    files = None
    if args.headings:
        request.check = api.LINK_CHECK_HEADINGS
    elif not args.ambiguous:
        files = local_files(session, session.source).get(source_name(session.source))
    if args.attachments:
        request.check = api.LINK_CHECK_ATTACHMENTS
    if files:
        size = None if args.all else args.limit or limits.DEFAULT_PAGE_SIZE
        request.page_token = args.page_token
        reply = not_in_folder(session, request, files, size)
        if reply.next_page_token:
            session.out.tell("There are more: --all lists every one.")
    elif args.attachments:
        raise NotelithError(
            Reason.INVALID_ARGUMENT,
            f"attachments are sought in the folder of the source {source_name(session.source)}, "
            "and none is known on this machine: `notelith sync DIR` gives a source its folder",
        )
    else:
        reply = session.pages(
            "ListUnresolvedLinks", request, api.ListUnresolvedLinksResponse, **paging
        )
    cause = "no such file" if args.attachments else ""
    session.out.result(reply, (link_line(link, link.source, cause) for link in reply.links))
    return 0


def local_files(session: Session, source: str) -> dict[str, LinkedFiles]:
    """The folders that are on this machine, by their sources. An empty `source` means all."""
    request = ListFoldersRequest(source=source, omit_count=True)
    try:
        folders = session.pages("ListFolders", request, ListFoldersResponse).folders
    except NotelithError as error:
        # A token that is limited to some lanes is not told of folders.
        if error.reason is not Reason.PERMISSION_DENIED:
            raise
        return {}
    roots = {f.source: root for f in folders if (root := local_path(f)) and os.path.isdir(root)}  # noqa: PTH112
    if not roots:
        return {}
    sources = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse).sources
    return {
        each.name: LinkedFiles(roots[each.name], is_obsidian=each.dialect == DIALECT_OBSIDIAN)
        for each in sources
        if each.name in roots
    }


def not_in_folder(
    session: Session, request: api.ListUnresolvedLinksRequest, files: LinkedFiles, size: int | None
) -> api.ListUnresolvedLinksResponse:
    """List up to `size` of a report's links, leaving out those whose target is among the files."""

    def fetch(most: int) -> api.ListUnresolvedLinksResponse:
        request.page_size = most
        return session.call("ListUnresolvedLinks", request, api.ListUnresolvedLinksResponse)

    kept = api.ListUnresolvedLinksResponse()
    while True:
        reply = fetch(limits.ALL["page_size"])
        kept.revision = reply.revision
        for at, link in enumerate(reply.links):
            if link.candidate_count or link.remote_source or not files.has(link):
                if len(kept.links) == size:
                    # Only the server can make the token that starts at this link.
                    kept.next_page_token = fetch(at).next_page_token if at else request.page_token
                    return kept
                kept.links.append(link)
        if not reply.next_page_token:
            return kept
        request.page_token = reply.next_page_token
