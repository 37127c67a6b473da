"""`get` and `parse`."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.json_output import to_document
from notelith.cli.options import read_stdin
from notelith.cli.output import describe_os_error, error_document
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import location, problem_lines, section, statement_lines
from notelith.core import limits
from notelith.core.errors import NotelithError
from notelith.core.names import source_name
from notelith.core.times import now_ms
from notelith.folders import marks
from notelith.schema.bundled import base_pack
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, Dialect, PageNaming
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse
from notelith.v1.parsed_note_pb2 import ParsedNote

_STDIN = Path("-")
_STDIN_NAME = "note.md"
_DIALECTS = options.enum_choices(Dialect)


def define_get(parser: Parser) -> None:
    """Define the arguments and handler of `notelith get`."""
    options.add_ref(parser)
    options.add_as_of_options(parser)
    parser.add_argument(
        "--details", action="store_true", help="show its statements and backlinks, not its text"
    )
    parser.add_argument(
        "--raw", action="store_true", help="print the whole note's bytes, in their own encoding"
    )
    parser.add_argument(
        "--max-backlinks", metavar="N", type=options.positive, help="return at most N backlinks"
    )
    parser.runs(_get)


def _get(session: Session, args: Args) -> int:
    if args.details and args.raw:
        raise UsageError("give --details or --raw, not both")
    request = GetNoteRequest(
        source=session.source,
        ref=args.ref,
        as_of=options.as_of(args),
        max_backlinks=args.max_backlinks,
    )
    reply = session.call("GetNote", request, GetNoteResponse)
    if session.out.json or args.details:
        session.out.result(reply, _details(reply))
        if reply.backlinks_truncated:
            session.out.tell("There are more backlinks: raise --max-backlinks.")
    elif args.raw:
        session.out.data(reply.note.data or reply.note.content.encode())
    elif reply.HasField("excerpt"):
        session.out.text(reply.excerpt.content.removesuffix("\n") + "\n")
    else:
        session.out.text(reply.note.content)
    return 0


def _details(reply: GetNoteResponse) -> Iterator[str]:
    note = reply.note
    facts = [("path", note.path), ("id", note.id), ("etag", note.etag), ("revision", note.revision)]
    yield from statement_lines(reply.parsed, facts, note.source)
    yield from section(
        "backlinks", ((location(link.note, note.source), link.type) for link in reply.backlinks)
    )


def define_parse(parser: Parser) -> None:
    """Define the arguments and handler of `notelith parse`."""
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=file_path, help="`-` reads standard input"
    )
    parser.add_argument(
        "--dialect",
        choices=list(_DIALECTS),
        help="whose conventions to read by (default: from the marks of the folders above FILE)",
    )
    parser.runs(_parse)


def _parse(session: Session, args: Args) -> int:
    source, rules_of = source_name(session.source), cache(_rules)
    out, status = session.out, 0
    for file in args.files:
        name = os.fsencode(file).decode(errors="backslashreplace")
        try:
            rules = rules_of(source, *_reading(file, _DIALECTS.get(args.dialect, 0)))
            parsed = ParsedNote.FromString(rules.parse(*_read(session, file)))
        except NotelithError as refusal:
            named = file.name in refusal.message
            message = refusal.message if named else f"{name}: {refusal.message}"
            error = error_document(refusal.reason.name, message, refusal.metadata)
        except OSError as failure:
            error = error_document("file_error", describe_os_error(failure))
        else:
            out.result({"path": name} | to_document(parsed), _lines(name, parsed))
            out.remarks(problem_lines((), parsed.warnings, name))
            continue
        status = 1
        out.tell(f"notelith: {error['message']}")
        out.result({"path": name, "error": error})
    return status


def _reading(file: Path, dialect: int) -> tuple[int, Path | None]:
    """The dialect to read a file in, unless one is given, and the folder that has its settings."""
    if file == _STDIN:
        return dialect, None
    root = marks.marked_folder(file)
    return dialect or (marks.of_folder(root) if root else marks.of_names([file.name])), root


def _rules(source: str, dialect: int, root: Path | None) -> _native.Rules:
    naming = PageNaming()
    if root and dialect == DIALECT_LOGSEQ:
        from notelith.folders import inspection, settings

        files = {file.path: file.data for file in inspection.read_settings(root).settings}
        naming = settings.marks_of(files).page_naming
    formats = naming.journal_title_format, naming.journal_file_format
    return base_pack().rules(
        source, dialect=dialect, page_naming=(*formats, naming.legacy_file_names)
    )


def _read(session: Session, file: Path) -> tuple[str, bytes, int]:
    """The note's path, bytes and write time."""
    if file == _STDIN:
        return _STDIN_NAME, read_stdin(session.out.tell, "the note"), now_ms()
    with file.open("rb") as stream:
        # One byte over is enough for the parser to refuse, and a device may never end.
        data = stream.read(limits.ALL["note_bytes"] + 1)
        written_ms = os.fstat(stream.fileno()).st_mtime_ns // 1_000_000
    return _note_path(file), data, written_ms


def _note_path(file: Path) -> str:
    """The path that importing the current folder would give it, else its name alone."""
    whole = Path(os.path.normpath(file.absolute()))
    inside = whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else Path(whole.name)
    path = os.fsencode(inside.as_posix()).decode(errors="replace")
    return path if _native.is_note_path(path) else f"{path}.md"


def _lines(name: str, parsed: ParsedNote) -> Iterator[str]:
    yield name
    yield from (f"  {line}" for line in statement_lines(parsed))
