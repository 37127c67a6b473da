"""Write the command reference in `docs/cli.md` from the help output."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from notelith.cli.main import build_parser
from notelith.cli.parser import Parser

PAGE = Path(__file__).resolve().parent.parent / "docs/cli.md"
MARKER = "<!-- The rest of this page is the help output. `make docs` writes it. -->\n"


def render() -> str:
    """The page as it should be: its own introduction, then every command's help."""
    introduction = PAGE.read_text("utf-8").partition(MARKER)[0]
    with patch.dict(os.environ, COLUMNS="100", NO_COLOR="1"):
        return "\n".join([introduction + MARKER, *_sections(build_parser(), 2)])


def _sections(parser: Parser, level: int) -> Iterator[str]:
    parser.load()
    yield f"{'#' * level} {parser.prog}\n\n```text\n{parser.format_help()}```\n"
    for command in parser.commands.values():
        yield from _sections(command, level + 1)


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
