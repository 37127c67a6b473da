"""Importing Markdown: batches go from the Rust scanner to the store as serialised requests."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from notelith import _native
from notelith.cli.commands.start import notices
from notelith.cli.json_output import Document, to_document
from notelith.cli.output import count, finding_line
from notelith.cli.session import Session
from notelith.cli.terminal import Progress
from notelith.cli.text_output import first_of, warning_line
from notelith.core.errors import Reason
from notelith.core.names import source_name
from notelith.folders import import_batches, inspection
from notelith.folders.import_batches import Batch
from notelith.folders.record import FolderRecord, local_path, path_text
from notelith.folders.report import Skipped
from notelith.v1.note_service_pb2 import (
    ImportNotesRequest,
    ImportNotesResponse,
    InspectFolderResponse,
)


def finish(
    session: Session, total: ImportNotesResponse, skipped: Skipped, notices: Sequence[str] = ()
) -> int:
    """Report on an import of Markdown, and return the exit status."""
    if session.out.json:
        more = {"notices": list(notices)} if notices else {}
        session.out.document(import_document(total, skipped) | more)
    else:
        session.out.remarks(notices)
        report(session, total, skipped)
        session.out.remarks(_unknown_types(total, session.source))
    if skipped.number and not (total.created or total.updated or total.unchanged or total.failed):
        session.out.remarks(["It has no Markdown. For other files, give --format."])
    tell_folder(session, total)
    return 1 if total.failed else 0


def tell_folder(session: Session, total: ImportNotesResponse) -> None:
    """Say so if the imported notes will be written to the source's folder."""
    if total.source_folder and (total.created or total.updated):
        session.out.tell(
            f"This source's folder is {total.source_folder}: a binding will write these notes "
            "there. To keep them apart, `undo` this and import with --source NAME."
        )


def send(
    session: Session, request: ImportNotesRequest, batches: Iterable[Batch], files: int
) -> ImportNotesResponse:
    """Send each batch with the fields of `request`, showing progress. Returns the totals."""
    header, tried = request.SerializeToString(), deque[int]()

    def requests() -> Iterator[bytes]:
        for batch, number in batches:
            tried.append(number)
            yield header + batch

    total = ImportNotesResponse()
    with Progress(files, "files") as progress:
        for reply in session.caller.import_batches(requests()):
            _add(total, reply)
            progress.advance(tried.popleft())
    return total


def import_path(session: Session, path: Path, strict: bool) -> tuple[ImportNotesResponse, Skipped]:
    """Import a folder or a file. Returns the totals, and what was skipped."""
    root, place = _within_own_folder(session, path)
    inspected = InspectFolderResponse()
    if root.is_dir():
        inspected = inspection.inspect(session.caller, session.source, root)

    def rescan() -> _native.Scan:
        found = inspection.scan(root, inspected)
        if place:
            found.narrow(place)
        return found

    scan = rescan()
    if place and not (len(scan) or scan.failed):
        # The folder's scan skips it, so it is imported like any other file.
        root, place, inspected = path, "", InspectFolderResponse()
        scan = rescan()
    # A part of a folder, or a single file, is too little to judge a dialect by.
    marks = inspection.marks_of(inspected, scan) if root.is_dir() and not place else None
    folder = path_text((root if root.is_dir() else root.parent).resolve())
    request = ImportNotesRequest(source=session.source, strict=strict, folder=folder, marks=marks)
    batches = import_batches.schemas_first(scan, rescan) if strict else import_batches.of(scan)
    total = ImportNotesResponse(failed=inspected.failed, warnings=inspected.warnings)
    _add(total, send(session, request, batches, len(scan)))
    for file, reason in scan.failed:
        total.failed.add(path=file, reason=reason, error_reason=Reason.UNREADABLE_NOTE.name)
    total.failed.sort(key=lambda file: file.path)
    return total, Skipped(scan.skipped, scan.left_out)


def _within_own_folder(session: Session, path: Path) -> tuple[Path, str]:
    """The source's folder and the place of `path` in it, or else `path` and nothing.

    A part of that folder must keep its paths, or each of its notes would be stored twice.
    """
    # A mistyped path must leave no store behind.
    if path.is_dir() or (path.is_file() and _native.is_note_path(path.name)):
        record = FolderRecord(session.caller, source_name(session.source), path)
        root, real = (folder := record.read()) and local_path(folder), path.resolve()
        if root and real != root and real.is_relative_to(root):
            return root, path_text(real.relative_to(root))
    return path, ""


def _add(total: ImportNotesResponse, reply: ImportNotesResponse) -> None:
    reply.created += total.created
    reply.updated += total.updated
    reply.unchanged += total.unchanged
    for type in reply.unknown_types:
        reply.unknown_types[type] += total.unknown_types.get(type, 0)
    total.MergeFrom(reply)


def _unknown_types(total: ImportNotesResponse, source: str) -> Iterator[str]:
    if types := sorted(total.unknown_types.items(), key=lambda each: (-each[1], each[0])):
        some = ", ".join(f"{name[:60]} ({number:,})" for name, number in types[:5])
        command = "notelith schema review-candidates" + f" --source {source}" * bool(source)
        some += ", …" * (len(types) > 5)
        yield f"The pack lacks {count(len(types), 'type')}: {some}. See `{command}`."


def import_document(total: ImportNotesResponse, skipped: Skipped) -> Document:
    """Build the `--json` document of an import."""
    document: Document = to_document(total) | notices.skipped_document(skipped)
    document |= notices.dialect_document(total.new_dialect, total.suggested_dialect)
    del document["stored"]
    for file in document["failed"]:
        file["error_reason"] = file["error_reason"].lower()
    return document


def report(session: Session, total: ImportNotesResponse, skipped: Skipped, more: str = "") -> None:
    """Print an import's warnings, findings, failures and totals as text."""
    out = session.out
    out.remarks(first_of([warning_line(warning) for warning in total.warnings], "warning"))
    out.remarks(first_of([finding_line(finding) for finding in total.findings], "finding"))
    out.remarks(f"{file.path}: failed: {file.reason}" for file in total.failed)
    out.remarks(notices.skipped_lines(skipped))
    out.remarks(notices.dialect_lines(total.new_dialect, total.suggested_dialect, session.source))
    counts = {
        "created": total.created,
        "updated": total.updated,
        "unchanged": total.unchanged,
        "skipped": skipped.number,
        "failed": len(total.failed),
    }
    summary = ", ".join(f"{number:,} {word}" for word, number in counts.items())
    out.lines([f"{summary}{more} (revision {total.revision})"])
