"""`write`, `move` and `delete`."""

from collections.abc import Iterator

from notelith import _native
from notelith.cli import options, terminal
from notelith.cli.arguments import Args, UsageError
from notelith.cli.json_output import enum_word
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import broken_link_lines, location, outcome, problem_lines
from notelith.v1 import note_service_pb2 as api
from notelith.v1.edit_pb2 import Field, NoteFields


def define_write(parser: Parser) -> None:
    """Define the arguments and handler of `notelith write`."""
    parser.epilog = (
        "With PATH alone, standard input becomes the note, byte for byte. With --title, it is the "
        "body of a note that is put together from the options, at FOLDER/TITLE.md."
    )
    parser.add_argument("path", metavar="PATH", nargs="?", default="", help="such as people/Ada.md")
    parser.add_argument("--content", metavar="TEXT", help="use this instead of standard input")
    parser.add_argument("--create", action="store_true", help="refuse if the path is taken")
    options.add_write_options(parser, lock=True)
    parts = parser.add_argument_group("writing from parts")
    parts.add_argument("--title", help="its title, which also names its file")
    parts.add_argument("--folder", help="where it goes (default: the source's root)")
    parts.add_argument("--type", help="its type")
    parts.add_argument("--tag", dest="tags", metavar="TAG", action="append", help="may be repeated")
    parts.add_argument(
        "--set",
        dest="fields",
        metavar="KEY=VALUE",
        type=typed_field,
        action="append",
        help="a frontmatter key, which may be a number, boolean, date or link",
    )
    parts.add_argument(
        "--set-text",
        dest="fields",
        metavar="KEY=TEXT",
        type=text_field,
        action="append",
        help="one that is text, whatever it looks like",
    )
    parts.add_argument(
        "--set-json",
        dest="fields",
        metavar="KEY=JSON",
        type=json_field,
        action="append",
        help="a frontmatter key whose value is a number, a boolean, a list or a map",
    )
    parts.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the body of an existing note, keeping its other frontmatter",
    )
    parser.runs(_write)


def text_field(value: str) -> Field:
    """Parse a `KEY=TEXT` argument into a frontmatter field."""
    key, text = options.assignment(value)
    return Field(key=key, text=text)


def typed_field(value: str) -> Field:
    """Parse a `KEY=VALUE` argument into a field that may be a number, boolean, date or link."""
    key, typed = options.assignment(value)
    return Field(key=key, typed=typed)


def json_field(value: str) -> Field:
    """Parse a `KEY=JSON` argument into a frontmatter field."""
    key, json = options.assignment(value)
    return Field(key=key, json=json)


def _write(session: Session, args: Args) -> int:
    if not (args.path or args.title):
        raise UsageError("give a PATH or a --title")
    if args.create and args.overwrite:
        raise UsageError("give --create or --overwrite, not both")
    if args.content is None:
        data = options.read_stdin(session.out.tell, "the note's text")
    else:
        data = args.content.encode()
    request = api.WriteNoteRequest(
        source=session.source,
        path=args.path,
        create_only=args.create,
        **options.write_options(args),
    )
    if any((args.title, args.folder, args.type, args.tags, args.fields)):
        fields = NoteFields(
            title=args.title,
            folder=args.folder,
            type=args.type,
            tags=args.tags,
            metadata=args.fields,
            body=_native.readable(data),
            overwrite=args.overwrite,
        )
        request.fields.CopyFrom(fields)
    else:
        request.data = data
    report_write(session, session.call("WriteNote", request, api.WriteNoteResponse), args)
    return 0


def report_write(
    session: Session, reply: api.WriteNoteResponse | api.EditNoteResponse, args: Args
) -> None:
    """Print the result of a write or an edit, and on a terminal offer to declare a new type."""
    what = f"{enum_word(reply, 'kind')} {reply.note.path}"
    session.out.remarks(problem_lines(reply.findings, reply.warnings, reply.note.path))
    session.out.result(reply, [outcome(what, reply.revision, dry_run=args.dry_run)])
    if not args.dry_run and terminal.can_ask(session):
        from notelith.cli.commands.schema.candidates import offer_type

        offer_type(session, reply.note)


def define_move(parser: Parser) -> None:
    """Define the arguments and handler of `notelith move`."""
    options.add_ref(parser)
    parser.add_argument(
        "path", metavar="PATH", nargs="?", help="the new path, or a folder if it ends in /"
    )
    parser.add_argument("--title", help="the new title")
    parser.add_argument(
        "--folder",
        action="store_true",
        help="REF and PATH are folders, as when REF ends in /; the PATH . is the source's root",
    )
    parser.add_argument("--keep-links", action="store_true", help="change no other note")
    parser.add_argument("--path-only", action="store_true", help="change no note's bytes at all")
    options.add_write_options(parser)
    parser.runs(_move)


def _move(session: Session, args: Args) -> int:
    if args.folder or args.ref.endswith("/"):
        return _move_folder(session, args)
    if not (args.path or args.title):
        raise UsageError("give a new PATH or a --title")
    request = api.MoveNoteRequest(
        source=session.source,
        ref=args.ref,
        path=args.path,
        title=args.title,
        keep_links=args.keep_links,
        path_only=args.path_only,
        **options.write_options(args),
    )
    reply = session.call("MoveNote", request, api.MoveNoteResponse)
    what = f"{reply.note.title} is now at {reply.note.path}"
    session.out.remarks(problem_lines(reply.findings))
    session.out.result(reply, _move_lines(what, reply, reply.note.source, args))
    return 0


def _move_folder(session: Session, args: Args) -> int:
    if not args.path:
        raise UsageError("give the folder's new PATH")
    if args.title or args.etag or args.path_only:
        raise UsageError("--title, --etag and --path-only are for one note, not a folder")
    request = api.MoveFolderRequest(
        source=session.source,
        folder=args.ref,
        new_folder="" if args.path in (".", "./") else args.path,
        keep_links=args.keep_links,
        **options.write_options(args),
    )
    reply = session.call("MoveFolder", request, api.MoveFolderResponse)
    what = f"moved {count(len(reply.moved), 'note')} to {args.path}"
    session.out.remarks(problem_lines(reply.findings))
    session.out.result(reply, _move_lines(what, reply, session.source, args))
    return 0


def _move_lines(
    what: str, reply: api.MoveNoteResponse | api.MoveFolderResponse, home: str, args: Args
) -> Iterator[str]:
    yield outcome(what, reply.revision, dry_run=args.dry_run)
    if reply.rewritten:
        yield f"links rewritten in {count(len(reply.rewritten), 'note')}:"
        yield from (f"  {location(note, home)}" for note in reply.rewritten)
    yield from broken_link_lines(reply.broken_links, home)


def define_delete(parser: Parser) -> None:
    """Define the arguments and handler of `notelith delete`."""
    options.add_ref(parser)
    options.add_write_options(parser, lock=True)
    parser.runs(_delete)


def _delete(session: Session, args: Args) -> int:
    request = api.DeleteNoteRequest(
        source=session.source, ref=args.ref, **options.write_options(args)
    )
    reply = session.call("DeleteNote", request, api.DeleteNoteResponse)
    lines = [
        outcome(f"deleted {reply.note.path}", reply.revision, dry_run=args.dry_run),
        *broken_link_lines(reply.broken_links, reply.note.source, reply.broken_link_count),
    ]
    session.out.result(reply, lines)
    return 0
