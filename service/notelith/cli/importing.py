"""`import`: batches go from the Rust scanner to the store as serialised requests."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from notelith import _native
from notelith.cli.documents import to_document
from notelith.cli.output import finding_line
from notelith.cli.parser import Args, Parser, file_path
from notelith.cli.progress import Progress
from notelith.cli.session import Session
from notelith.cli.wording import first_of, warning_line
from notelith.folders import batches
from notelith.model.errors import Reason
from notelith.v1.note_service_pb2 import ImportNotesRequest, ImportNotesResponse


def define_import(parser: Parser) -> None:
    parser.add_argument("path", metavar="PATH", type=file_path, help="a folder or a Markdown file")
    parser.add_argument(
        "--strict", action="store_true", help="refuse each note that departs from its schema"
    )
    parser.runs(_import)


def _import(session: Session, args: Args) -> int:
    scan = _native.Scan(str(args.path))
    header = ImportNotesRequest(source=session.source, strict=args.strict).SerializeToString()
    rescan = partial(_native.Scan, str(args.path))
    tried: deque[int] = deque()

    def requests() -> Iterator[bytes]:
        for files, number in (
            batches.schemas_first(scan, rescan) if args.strict else batches.of(scan)
        ):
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
    out.remarks(first_of([warning_line(warning) for warning in total.warnings], "warning"))
    out.remarks(first_of([finding_line(finding) for finding in total.findings], "finding"))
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
