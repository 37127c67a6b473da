"""`schema`: its subcommands are in the modules beside this one."""

from notelith.cli.commands.schema import (
    archives,
    detection,
    editor,
    inspection,
    migrations,
    notes,
    packs,
)
from notelith.cli.parser import Parser


def define_schema(parser: Parser) -> None:
    """Define the subcommands of `notelith schema`."""
    for module in (
        packs,
        detection,
        inspection,
        editor,
        migrations,
        archives,
        notes,
    ):
        module.add_commands(parser)
