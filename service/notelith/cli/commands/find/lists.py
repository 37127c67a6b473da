"""`query` and `orphans`."""

import argparse
import re

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, text
from notelith.cli.commands.find import statements
from notelith.cli.output import table
from notelith.cli.parser import Parser
from notelith.cli.query_values import to_text
from notelith.cli.session import Session
from notelith.cli.text_output import full_name
from notelith.v1 import graph_service_pb2 as api

_ORDERS = options.enum_choices(api.NoteOrder, unspecified="stored")
_OPERATORS = {
    "!=": api.FIELD_OPERATOR_NOT_EQUAL,
    "<=": api.FIELD_OPERATOR_LESS_OR_EQUAL,
    ">=": api.FIELD_OPERATOR_GREATER_OR_EQUAL,
    "<": api.FIELD_OPERATOR_LESS,
    ">": api.FIELD_OPERATOR_GREATER,
    "=": api.FIELD_OPERATOR_UNSPECIFIED,
}
_CONDITION = re.compile(rf"(.*?)({'|'.join(_OPERATORS)})(.*)", re.DOTALL)


def define_query(parser: Parser) -> None:
    """Define the arguments and handler of `notelith query`."""
    parser.epilog = (
        "Give a statement or filters. A note must pass every filter. "
        "TIME is a date as frontmatter may give it."
    )
    statements.add_statement_options(parser)
    add_filter_options(parser)
    parser.add_argument(
        "--order", choices=_ORDERS, default="stored", help="(default: stored, the quickest)"
    )
    options.add_field_option(parser)
    options.add_page_options(parser)
    parser.runs(_query)


def add_filter_options(parser: Parser) -> None:
    """Add `--pack`, `--all-sources`, and the filter options that `note_filter` reads."""
    options.add_type_options(parser, "of this type; if repeated, of any of them")
    options.add_pack_option(parser)
    parser.add_argument(
        "--tag",
        dest="tags",
        metavar="TAG",
        action="append",
        help="with this tag or one nested in it; may be repeated",
    )
    parser.add_argument(
        "--category",
        dest="categories",
        metavar="CATEGORY",
        action="append",
        help="with an observation in this category; may be repeated",
    )
    parser.add_argument("--folder", help="under this folder")
    parser.add_argument(
        "--where",
        dest="fields",
        metavar="CONDITION",
        type=_field_filter,
        action="append",
        help="on a field: KEY=VALUE, or with != < <= > >=; KEY if it has any value, and !KEY if "
        "none; may be repeated",
    )
    for event in ("created", "updated"):
        for bound, meaning in (("after", "at or after"), ("before", "before")):
            parser.add_argument(
                f"--{event}-{bound}",
                metavar="TIME",
                type=options.moment,
                help=f"{event} {meaning} this time",
            )
    parser.add_argument("--pattern", help="whose path, permalink or URL fits; * is any text")
    parser.add_argument("--lane", help="in this lane")
    parser.add_argument("--all-sources", action="store_true", help="look in every source")


def _field_filter(argument: str) -> api.FieldFilter:
    if not (found := _CONDITION.fullmatch(text(argument))):
        if argument.startswith("!"):
            return api.FieldFilter(key=argument[1:], operator=api.FIELD_OPERATOR_ABSENT)
        return api.FieldFilter(key=argument)
    key, sign, value = found.groups()
    if sign == "=" and value.startswith("="):
        # `a==b` is how programmers write it, but a value may also begin with the sign.
        either = [value[1:].strip(), value]
        return api.FieldFilter(key=key.strip(), operator=api.FIELD_OPERATOR_IN, values=either)
    if sign != "=" or key.endswith(" "):
        key, value = key.strip(), value.strip()
    if sign != "=" and not (key and value):
        raise argparse.ArgumentTypeError(f"`{sign}` needs a key before it and a value after it")
    return api.FieldFilter(key=key, operator=_OPERATORS[sign], value=value)


def note_filter(args: Args) -> api.NoteFilter:
    """Build a `NoteFilter` from the options of `add_filter_options`."""
    return api.NoteFilter(
        types=args.types,
        type_match=options.type_match(args),
        tags=args.tags,
        categories=args.categories,
        folder=args.folder,
        fields=args.fields,
        created_after=args.created_after,
        created_before=args.created_before,
        updated_after=args.updated_after,
        updated_before=args.updated_before,
        pattern=args.pattern,
        lane=args.lane,
    )


def _query(session: Session, args: Args) -> int:
    if args.all_sources and session.source:
        raise UsageError("give --source or --all-sources, not both")
    if args.statement is not None:
        if args.chosen:
            raise UsageError("--field is for filters: a statement says what it returns")
        if note_filter(args) != api.NoteFilter(type_match=options.type_match(args)):
            raise UsageError("give a statement or filters, not both")
        return statements.run_statement(session, args)
    if statements.has_statement_options(args):
        named = "--param, --csv, --revision, --at, --valid-at and --max-time"
        raise UsageError(f"{named} need a statement")
    request = api.QueryNotesRequest(
        source=session.source,
        all_sources=args.all_sources,
        filter=note_filter(args),
        order=_ORDERS[args.order],
        pack=args.pack,
        fields=args.chosen,
    )
    reply = session.pages(
        "QueryNotes", request, api.QueryNotesResponse, **options.page_options(args)
    )
    reply.types[:] = list(dict.fromkeys(reply.types))
    if len(reply.types) > len(args.types):
        session.out.remarks([f"Looked for the types {', '.join(reply.types)}."])
    reply.notices[:] = list(dict.fromkeys(reply.notices))
    rows = (
        (
            full_name(note) if args.all_sources else note.path,
            note.type,
            note.title,
            *(to_text(note.fields[name]) if name in note.fields else "" for name in args.chosen),
        )
        for note in reply.notes
    )
    session.out.result(reply, table(rows))
    session.out.remarks(f"Notice: {notice}" for notice in reply.notices)
    return 0


def define_orphans(parser: Parser) -> None:
    """Define the arguments and handler of `notelith orphans`."""
    options.add_page_options(parser)
    parser.runs(_orphans)


def _orphans(session: Session, args: Args) -> int:
    request = api.ListOrphansRequest(source=session.source)
    reply = session.pages(
        "ListOrphans", request, api.ListOrphansResponse, **options.page_options(args)
    )
    session.out.result(reply, table((note.path, note.type, note.title) for note in reply.notes))
    return 0
