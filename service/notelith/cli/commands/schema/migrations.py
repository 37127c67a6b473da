"""`schema migrate`."""

import argparse

from notelith.cli import options, rewrite_output
from notelith.cli.arguments import Args
from notelith.cli.commands.schema.packs import choice_of
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1 import pack_service_pb2 as api


def add_commands(parser: Parser) -> None:
    """Add `migrate` to the `schema` command."""
    migrate = parser.command("migrate", "rewrite notes by a pack's mapping_rules", _migrate)
    migrate.epilog = "It is one revision, which `undo` reverses. `schema use` chooses the pack."
    migrate.add_argument(
        "pack", metavar="NAME|FILE", nargs="?", type=str, help="default: the active pack"
    )
    migrate.add_argument(
        "--default",
        dest="defaults",
        metavar="TYPE.FIELD=VALUE",
        type=_default,
        action="append",
        help="for the notes that lack a required field; may be repeated",
    )
    options.add_skip_option(migrate)
    options.add_write_options(migrate, etag=False, lock=True)


def _default(argument: str) -> api.FieldDefault:
    key, value = options.assignment(argument)
    type, _, field = key.partition(".")
    if not (type and field):
        raise argparse.ArgumentTypeError(f"{argument!r} is not TYPE.FIELD=VALUE")
    return api.FieldDefault(type=type, field=field, value=value)


def _migrate(session: Session, args: Args) -> int:
    request = api.MigrateNotesRequest(
        source=session.source,
        pack=api.PackRef(**choice_of(args.pack)),
        defaults=args.defaults,
        skip_failures=args.skip_failures,
        **options.write_options(args),
    )
    reply = session.call("MigrateNotes", request, api.MigrateNotesResponse)
    notes, pack = count(reply.rewrite.changed_count, "note"), reply.pack
    status = rewrite_output.report(
        session, args, reply, f"migrated {notes} to {pack.name} {pack.version}"
    )
    if args.pack and not args.dry_run:
        session.out.remarks([f"If it is not active yet: `notelith schema use {args.pack}`."])
    return status
