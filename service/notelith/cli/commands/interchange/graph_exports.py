"""Exporting a source, or what a statement returns, as CSV, JSON Lines or GraphML."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.find import answers
from notelith.cli.output import count
from notelith.cli.query_values import to_cell, to_plain
from notelith.cli.session import Session
from notelith.core.csv_cells import csv_text
from notelith.core.errors import invalid
from notelith.core.query_results import elements, is_of_graph
from notelith.v1.graph_service_pb2 import ExportGraphRequest, ExportGraphResponse
from notelith.v1.note_pb2 import AsOf, Node
from notelith.v1.query_service_pb2 import RunQueryRequest, RunQueryResponse

_REPLIES_AT_ONCE = 8
_NO_NOTE = f"id:{2**32 - 1}"


def run(session: Session, args: Args, format: str) -> int:
    """Write the files, or none if the export fails."""
    if args.folder:
        raise UsageError("--folder is for Markdown: choose the notes with --matching")
    request = ExportGraphRequest(
        source=session.source, as_of=options.as_of(args), valid_at=args.valid_at
    )
    only = None
    if args.matching:
        answer = _answer(session, args)
        values = [value for row in answer.rows for value in row.values]
        found = list(elements(values))
        if not all(map(is_of_graph, values)) or (answer.rows and not found):
            return _export_rows(session, args, format, answer)
        edges = {(e.from_id, e.to_id, e.type) for e in found if not isinstance(e, Node)}
        ids = {each.id for each in found if isinstance(each, Node)}
        # No ids at all would mean every note.
        request.ids.extend(sorted(ids.union(*(edge[:2] for edge in edges))) or [_NO_NOTE])
        request.as_of.CopyFrom(AsOf(revision=answer.revision))
        only = edges or None
    paths = _paths(args.dir, format)
    _check_free(paths, args.overwrite)
    export, revision = _native.GraphExport(only), 0
    # An `Empty` keeps a reply's bytes as unknown fields, and so makes no objects of them.
    replies = (
        each.SerializeToString() for each in session.caller.stream("ExportGraph", request, Empty)
    )
    while some := list(islice(replies, _REPLIES_AT_ONCE)):
        export.add(some)
        revision = revision or ExportGraphResponse.FromString(some[0]).revision
    with _replacing(paths) as temporary:
        nodes, edge_count = export.write(format, [*map(os.fspath, temporary)])
    names = [os.fspath(path) for path in paths]
    document = {"nodes": nodes, "edges": edge_count, "files": names, "revision": revision}
    what = f"{count(nodes, 'node')} and {count(edge_count, 'edge')}"
    session.out.result(document, [f"wrote {what} to {' and '.join(names)} (revision {revision})"])
    return 0


def _answer(session: Session, args: Args) -> RunQueryResponse:
    request = RunQueryRequest(
        statement=args.matching,
        parameters=dict(args.parameters),
        sources=[session.source] if session.source else [],
        as_of=options.as_of(args),
        valid_at=args.valid_at,
    )
    answer = answers.fetch(session, request)
    if answer.truncated:
        raise invalid("--matching", f"returns more than {len(answer.rows):,} rows")
    for notice in answer.notices:
        session.out.tell(f"Notice: {notice.message}")
    return answer


def _export_rows(session: Session, args: Args, format: str, answer: RunQueryResponse) -> int:
    """Write a table, for a statement that returns plain values."""
    if format == "graphml":
        raise UsageError("GraphML needs only notes or relationships, as in RETURN a, r, b")
    rows = [[*map(to_cell if format == "csv" else to_plain, row.values)] for row in answer.rows]
    if format == "csv":
        text = csv_text([answer.columns, *rows])
    else:
        objects = (dict(zip(answer.columns, row, strict=True)) for row in rows)
        text = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects)
    path = args.dir / f"rows.{format}" if args.dir.is_dir() else args.dir
    _check_free([path], args.overwrite)
    with _replacing([path]) as (temporary,):
        temporary.write_bytes(text.encode())
    document = {"rows": len(rows), "files": [os.fspath(path)], "revision": answer.revision}
    line = f"wrote {count(len(rows), 'row')} to {path} (revision {answer.revision})"
    session.out.result(document, [line])
    return 0


def _paths(path: Path, format: str) -> list[Path]:
    if format != "csv":
        return [path / f"graph.{format}" if path.is_dir() else path]
    if path.suffix.lower() == ".csv":
        return [path, path.with_suffix(f".edges{path.suffix}")]
    return [path / "nodes.csv", path / "edges.csv"]


def _check_free(paths: Sequence[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not (overwrite and path.is_file()):
            cause = "; --overwrite replaces it" if path.is_file() else ", and is no plain file"
            raise FileExistsError(0, f"it already exists{cause}", os.fspath(path))


@contextmanager
def _replacing(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Give temporary paths, which take the real ones' places once all are written."""
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths[0].parent, prefix=".notelith-") as folder:
        temporary = [Path(folder, path.name) for path in paths]
        yield temporary
        for made, path in zip(temporary, paths, strict=True):
            made.replace(path)
