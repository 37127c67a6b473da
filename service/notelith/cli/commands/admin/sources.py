"""`source create`, `list`, `set` and `remove`."""

from typing import Any

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.output import count, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import outcome
from notelith.v1 import store_service_pb2 as api
from notelith.v1.note_pb2 import Dialect

# field of `Source`: (its choices, help)
_SETTINGS = {
    "dialect": (
        options.enum_choices(Dialect, unspecified="unset"),
        "whose conventions the notes follow; unset reads them as plain",
    ),
    "date_order": (
        options.enum_choices(api.DateOrder, unspecified="unset"),
        "how to read 03/04/2026; unset warns that it is ambiguous",
    ),
    "link_order": (
        options.enum_choices(api.LinkOrder, unspecified="unset"),
        "how to read [[a|b]]; unset puts the label first only in Dendron's notes",
    ),
}


def define_source(parser: Parser) -> None:
    """Define the subcommands of `notelith source`."""
    _add_settings(parser.command("create", "create an empty source", _create))
    parser.command("list", "list the sources", _list)
    _add_settings(parser.command("set", "change how a source's notes are read", _set))
    remove = parser.command("remove", "delete a source; no file is touched", _remove)
    remove.add_argument("name", metavar="NAME")
    remove.add_argument(
        "--force", action="store_true", help="delete its notes too; they stay in history"
    )
    remove.add_argument(
        "--purge",
        action="store_true",
        help="erase its history too, even if it was removed earlier; it cannot be undone",
    )
    options.add_write_options(remove, etag=False)


def _add_settings(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME")
    for field, (choices, summary) in _SETTINGS.items():
        parser.add_argument(f"--{field.replace('_', '-')}", choices=choices, help=summary)
    options.add_write_options(parser, etag=False, dry_run=False)


def _settings(args: Args) -> dict[str, Any]:
    return {
        field: choices[word]
        for field, (choices, _) in _SETTINGS.items()
        if (word := getattr(args, field))
    }


def _create(session: Session, args: Args) -> int:
    source = api.Source(name=args.name, **_settings(args))
    request = api.CreateSourceRequest(source=source, **options.write_options(args))
    reply = session.call("CreateSource", request, api.CreateSourceResponse)
    session.out.result(reply, [outcome(f"created {args.name}", reply.revision, dry_run=False)])
    return 0


def _list(session: Session, args: Args) -> int:
    reply = session.pages("ListSources", api.ListSourcesRequest(), api.ListSourcesResponse)
    rows = (
        (
            source.name,
            "remote" if source.remote else count(source.note_count, "note"),
            source.applied_pack,
            _describe(source),
        )
        for source in reply.sources
    )
    session.out.result(reply, table(rows))
    return 0


def _describe(source: api.Source) -> str:
    return ", ".join(
        word
        for field, (choices, _) in _SETTINGS.items()
        for word, number in choices.items()
        if number and number == getattr(source, field)
    )


def _set(session: Session, args: Args) -> int:
    if not (settings := _settings(args)):
        raise UsageError("give a setting to change (see `notelith source set --help`)")
    request = api.UpdateSourceRequest(name=args.name, **settings, **options.write_options(args))
    reply = session.call("UpdateSource", request, api.UpdateSourceResponse)
    session.out.result(reply, [outcome(f"updated {args.name}", reply.revision, dry_run=False)])
    return 0


def _remove(session: Session, args: Args) -> int:
    request = api.DeleteSourceRequest(
        name=args.name, force=args.force, purge=args.purge, **options.write_options(args)
    )
    reply = session.call("DeleteSource", request, api.DeleteSourceResponse)
    what = f"removed {args.name} and its {count(reply.deleted_notes, 'note')}"
    if args.purge:
        what = f"purged {args.name} and the history of {count(reply.purged_notes, 'note')}"
    lines = [outcome(what, reply.revision, dry_run=args.dry_run)]
    if args.purge and not args.dry_run:
        lines.append("its text stays in the store's files until `notelith compact`")
    session.out.result(reply, lines)
    return 0
