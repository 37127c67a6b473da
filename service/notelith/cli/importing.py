"""`import`: batches go from the Rust scanner to the store as serialised requests."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from notelith import _native
from notelith.cli.documents import to_document
from notelith.cli.output import count, finding_line
from notelith.cli.parser import Args, Parser, file_path
from notelith.cli.progress import Progress
from notelith.cli.session import Session
from notelith.cli.wording import warning_line
from notelith.model import limits
from notelith.model.errors import NotelithError, Reason
from notelith.v1.note_service_pb2 import File, ImportNotesRequest, ImportNotesResponse
from notelith.v1.parsed_note_pb2 import ParsedNote

_BATCH_BYTES = 16 << 20
# The writer is idle until the first batch is parsed, so a large import starts with a small one.
# Any other is best kept whole: it is then one revision, judged by all its own schemas.
_LARGE_IMPORT_FILES = 10_000
_FIRST_BATCH_FILES = 2_000
_REMARKS_SHOWN = 20

# The `files` of a serialised request, and how many files were tried to fill it.
_Batch = tuple[bytes, int]


def define_import(parser: Parser) -> None:
    parser.add_argument("path", metavar="PATH", type=file_path, help="a folder or a Markdown file")
    parser.add_argument(
        "--strict", action="store_true", help="refuse each note that departs from its schema"
    )
    parser.runs(_import)


def _import(session: Session, args: Args) -> int:
    scan = _native.Scan(str(args.path))
    header = ImportNotesRequest(source=session.source, strict=args.strict).SerializeToString()
    batches = _schemas_first(scan, args.path) if args.strict else _read(scan)
    tried: deque[int] = deque()

    def requests() -> Iterator[bytes]:
        for files, number in batches:
            tried.append(number)
            yield header + files

    total = ImportNotesResponse()
    with Progress(len(scan), "files") as progress:
        for reply in session.caller.import_batches(requests()):
            _add(total, reply)
            progress.advance(tried.popleft())
    for path, reason in scan.failed:
        total.failed.add(path=path, reason=reason, error_reason=Reason.UNREADABLE_NOTE.name)
    total.failed.sort(key=lambda file: file.path)
    _report(session, total, scan.skipped)
    return 1 if total.failed else 0


def _read(scan: _native.Scan) -> Iterator[_Batch]:
    most = limits.ALL["import_batch_files"]
    first = _FIRST_BATCH_FILES if len(scan) > _LARGE_IMPORT_FILES else most
    # An empty folder is a request too, which checks the source's name and reports the revision.
    yield scan.next_batch(_BATCH_BYTES, first) or (b"", 0)
    while batch := scan.next_batch(_BATCH_BYTES, most):
        yield batch


def _schemas_first(scan: _native.Scan, root: Path) -> Iterator[_Batch]:
    """A batch is judged by the schemas stored so far, so none may wait in a later one."""
    batches = _read(scan)
    first = next(batches)
    if first[1] == len(scan):
        yield first
        return
    schemas = list(_schema_notes(_native.Scan(str(root))))
    yield ImportNotesRequest(files=schemas).SerializeToString(), 0
    sent = {file.path for file in schemas}
    for files, number in chain([first], batches):
        rest = [
            file for file in ImportNotesRequest.FromString(files).files if file.path not in sent
        ]
        yield ImportNotesRequest(files=rest).SerializeToString(), number


def _schema_notes(scan: _native.Scan) -> Iterator[File]:
    from notelith.schema.pack import SCHEMA_TYPE

    rules = _native.Rules("")
    for files, _ in _read(scan):
        for file in ImportNotesRequest.FromString(files).files:
            # The import itself reports a file that cannot be read.
            with suppress(NotelithError):
                if SCHEMA_TYPE in _native.readable(file.data).lower():
                    parsed = ParsedNote.FromString(rules.parse(file.path, file.data, 0))
                    if _native.snake(parsed.type) == SCHEMA_TYPE:
                        # A copy, which does not keep its whole batch in memory.
                        yield File.FromString(file.SerializeToString())


def _add(total: ImportNotesResponse, reply: ImportNotesResponse) -> None:
    reply.created += total.created
    reply.updated += total.updated
    reply.unchanged += total.unchanged
    total.MergeFrom(reply)


def _report(session: Session, total: ImportNotesResponse, skipped: int) -> None:
    out = session.out
    if out.json:
        document = to_document(total)
        document["skipped"] = skipped
        del document["stored"]
        for file in document["failed"]:
            file["error_reason"] = file["error_reason"].lower()
        out.document(document)
        return
    out.remarks(_first_of([warning_line(warning) for warning in total.warnings], "warning"))
    out.remarks(_first_of([finding_line(finding) for finding in total.findings], "finding"))
    out.remarks(f"{file.path}: failed: {file.reason}" for file in total.failed)
    counts = {
        "created": total.created,
        "updated": total.updated,
        "unchanged": total.unchanged,
        "skipped": skipped,
        "failed": len(total.failed),
    }
    summary = ", ".join(f"{number:,} {word}" for word, number in counts.items())
    out.lines([f"{summary} (revision {total.revision})"])


def _first_of(lines: Sequence[str], noun: str) -> Iterator[str]:
    yield from lines[:_REMARKS_SHOWN]
    if len(lines) > _REMARKS_SHOWN:
        yield f"and {count(len(lines) - _REMARKS_SHOWN, f'more {noun}')}: --json lists every one"
