"""`rename` and `merge`."""

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.rewrite_output import report
from notelith.cli.session import Session
from notelith.cli.text_output import broken_link_lines
from notelith.v1 import note_service_pb2 as api

_KINDS = options.enum_choices(api.NameKind)


def define_rename(parser: Parser) -> None:
    """Define the arguments and handler of `notelith rename`."""
    parser.epilog = "It is one revision, which `undo` reverses. `move` renames a note."
    parser.add_argument("kind", choices=_KINDS)
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")
    options.add_skip_option(parser)
    options.add_write_options(parser, etag=False, lock=True)
    parser.runs(_rename)


def _rename(session: Session, args: Args) -> int:
    request = api.RenameInNotesRequest(
        source=session.source,
        kind=_KINDS[args.kind],
        old_name=args.old,
        new_name=args.new,
        skip_failures=args.skip_failures,
        **options.write_options(args),
    )
    reply = session.call("RenameInNotes", request, api.RenameInNotesResponse)
    notes = count(reply.rewrite.changed_count, "note")
    return report(session, args, reply, f"renamed the {args.kind} in {notes}")


def define_merge(parser: Parser) -> None:
    """Define the arguments and handler of `notelith merge`."""
    parser.epilog = (
        "INTO gets the text, fields and names of REF, and the links to it. REF is deleted. "
        "It is one revision, which `undo` reverses."
    )
    options.add_ref(parser)
    options.add_ref(parser, "into")
    options.add_write_options(parser, lock=True)
    parser.runs(_merge)


def _merge(session: Session, args: Args) -> int:
    request = api.MergeNotesRequest(
        source=session.source, ref=args.ref, into_ref=args.into, **options.write_options(args)
    )
    reply = session.call("MergeNotes", request, api.MergeNotesResponse)
    others = count(reply.rewrite.changed_count - 2, "other note")
    what = f"merged {args.ref} into {reply.note.path}, rewriting links in {others}"
    broken = broken_link_lines(reply.broken_links, reply.note.source)
    return report(session, args, reply, what, broken)
