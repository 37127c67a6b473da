"""`schema`: its subcommands are in the modules beside this one."""

from notelith.cli import schema_notes, schema_packs
from notelith.cli.parser import Parser


def define_schema(parser: Parser) -> None:
    schema_packs.add_commands(parser)
    schema_notes.add_commands(parser)
