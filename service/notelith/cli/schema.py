"""`schema`: its subcommands are in the modules beside this one."""

from notelith.cli import (
    schema_archives,
    schema_author,
    schema_detect,
    schema_inspect,
    schema_notes,
    schema_packs,
)
from notelith.cli.parser import Parser


def define_schema(parser: Parser) -> None:
    for module in (
        schema_packs,
        schema_detect,
        schema_inspect,
        schema_author,
        schema_archives,
        schema_notes,
    ):
        module.add_commands(parser)
