"""Importing nodes and edges from CSV, JSON Lines and GraphML."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from notelith import _native
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.interchange import GRAPH_FORMATS
from notelith.cli.commands.interchange.stored_notes import StoredNotes
from notelith.cli.commands.start import imports
from notelith.cli.output import count, place
from notelith.cli.session import Session
from notelith.cli.text_output import first_of
from notelith.core.errors import Reason
from notelith.core.names import source_name
from notelith.folders import import_batches
from notelith.folders.record import path_text
from notelith.folders.report import Skipped
from notelith.schema.bundled import BASE
from notelith.v1 import store_service_pb2 as store_api
from notelith.v1.note_service_pb2 import ImportNotesRequest
from notelith.v1.schema_service_pb2 import GetPackRequest, GetPackResponse

# The MCP memory server's file is JSON Lines, whose reader knows its shape.
_READERS = {"mcp-memory": "jsonl"}
_LABELLED = re.compile(r"([^=/\\]+)=(.+)", re.DOTALL)
# The MCP memory server's observations have no category, and a note's need one.
_CATEGORY = "fact"
_EDGE_FILE = re.compile(r"(?i)(.*[._-])?(edges|relationships|rels|links)")


class GraphFile(NamedTuple):
    """A file to read, as `_native.GraphImport` takes it."""

    path: str
    format: str
    is_edges: bool
    # Types for its nodes, between colons, or the verb of its edges.
    label: str


def _split_label(argument: Path) -> tuple[str, Path]:
    """Split `LABEL=FILE`, unless a file has that whole name."""
    found = _LABELLED.fullmatch(str(argument))
    return (found[1], Path(found[2])) if found and not argument.exists() else ("", argument)


def run(session: Session, args: Args) -> int:
    """Import the files that the arguments name, and report on them."""
    files = _files(args)
    graph = _native.GraphImport(
        files,
        delimiter=_delimiter(args.delimiter),
        columns=args.columns,
        has_labels=not _is_label_first(session),
        overwrites=args.overwrite,
        defaults=_defaults(session),
    )
    request = ImportNotesRequest(source=session.source, strict=args.strict)
    # A file is never the source's folder, so no note that has a file there is replaced.
    request.folder = path_text(Path(files[0].path).resolve())
    with closing(StoredNotes()) as stored:
        if not args.overwrite:
            stored.read(session)
        total = imports.send(session, request, stored.spared(import_batches.of(graph)), len(graph))
        total.failed.extend(stored.refused)
    rows, row_count, notices, edge_count = graph.report()
    places = graph.places({file.path for file in total.failed})
    for file in total.failed:
        if found := places.get(file.path):
            file.reason = f"{file.path}: {file.reason.removeprefix(f'{file.path}: ')}"
            file.path = place(files[found[0]].path, found[1])
    for index, line, cause in rows:
        where, reason = place(files[index].path, line), Reason.UNREADABLE_NOTE.name
        total.failed.add(path=where, reason=cause, error_reason=reason)
    said = [f"{text} ({number:,})" if number else text for text, number in notices.items()]
    said += [f"{count(row_count - len(rows), 'more row')} failed too"] * (row_count > len(rows))
    if total.updated and args.overwrite:
        said.append(f"{count(total.updated, 'note')} replaced whole, edges too")
    if session.out.json:
        more = {"edges": edge_count, "notices": said}
        session.out.document(imports.import_document(total, Skipped()) | more)
    else:
        session.out.remarks(first_of(said, "notice"))
        imports.report(session, total, Skipped(), f", with {count(edge_count, 'edge')}")
    imports.tell_folder(session, total)
    return 1 if total.failed else 0


def _defaults(session: Session) -> tuple[str, str, list[str]]:
    """The verb of an edge that has none, a category, and the folders that give a type."""
    # A source that the import will create has no pack yet, and usually gets the default source's.
    there = {source.name for source in _sources(session)}
    name = next((each for each in (session.source, "") if source_name(each) in there), None)
    request = GetPackRequest(name=BASE) if name is None else GetPackRequest(source=name)
    pack = session.call("GetPack", request, GetPackResponse)
    folders = [prefix for type in pack.page_types for prefix in type.path_prefixes]
    return pack.default_link_type, _CATEGORY, folders


def _files(args: Args) -> list[GraphFile]:
    """A file that is named itself takes the place of the same one in a folder."""
    named: dict[Path, GraphFile] = {}
    listed: dict[Path, GraphFile] = {}
    for argument, is_edges in [(p, False) for p in args.paths] + [(p, True) for p in args.edges]:
        label, path = _split_label(argument)
        path.stat()
        if path.is_dir():
            listed |= {Path(f.path).resolve(): f for f in _in_folder(path, args.format, is_edges)}
        else:
            file = GraphFile(os.fspath(path), _format(path, args.format), is_edges, label)
            named[path.resolve()] = file
    return list((listed | named).values())


def _format(path: Path, given: str | None) -> str:
    if format := given or GRAPH_FORMATS.get(path.suffix.lower()):
        return _READERS.get(format, format)
    raise UsageError(f"{path}: its name does not say its format: give --format")


def _in_folder(folder: Path, format: str | None, is_edges: bool) -> Iterator[GraphFile]:
    wanted = [suffix for suffix, own in GRAPH_FORMATS.items() if format in (None, own)]
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in wanted and p.name[0] != ".")
    if not paths:
        raise UsageError(f"{folder} has no file whose name ends in {' or '.join(wanted)}")
    for path in paths:
        has_edges = is_edges or bool(_EDGE_FILE.fullmatch(path.stem))
        yield GraphFile(os.fspath(path), _format(path, format), has_edges, "")


def _delimiter(given: str | None) -> str | None:
    given = {"tab": "\t", "\\t": "\t"}.get(given or "", given)
    if given is not None and (len(given) != 1 or not given.isascii() or given in '"\r\n'):
        raise UsageError("--delimiter takes one ASCII character, or `tab`")
    return given


def _is_label_first(session: Session) -> bool:
    """Whether the source reads `[[a|b]]` as a link to b, so that links must have no label."""
    own = (each for each in _sources(session) if each.name == source_name(session.source))
    return any(each.link_order == store_api.LINK_ORDER_LABEL_FIRST for each in own)


def _sources(session: Session) -> Sequence[store_api.Source]:
    request = store_api.ListSourcesRequest()
    return session.pages("ListSources", request, store_api.ListSourcesResponse).sources
