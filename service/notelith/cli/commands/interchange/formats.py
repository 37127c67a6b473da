"""`import`: its options, and the choice of a format's importer."""

from pathlib import Path

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.commands.interchange import GRAPH_FORMATS
from notelith.cli.commands.start.imports import finish, import_path
from notelith.cli.parser import Parser
from notelith.cli.session import Session

_GRAPHS = ("csv", "jsonl", "graphml", "mcp-memory")
_CONVERSATIONS = ("chatgpt", "claude")
_FORMATS = ("markdown", *_GRAPHS, "notion", "mem0", *_CONVERSATIONS)
# The options that only some formats take, by their names in `args`.
_ONLY_FOR = {
    "edges": ("--edges", _GRAPHS),
    "columns": ("--column", _GRAPHS),
    "delimiter": ("--delimiter", ("csv",)),
    "overwrite": ("--overwrite", _GRAPHS),
    "strict": ("--strict", ("markdown", "notion", *_GRAPHS)),
    "lane": ("--lane", ("mem0", *_CONVERSATIONS)),
    "speaker": ("--speaker", _CONVERSATIONS),
}


def define_import(parser: Parser) -> None:
    """Define the arguments and handler of `notelith import`."""
    parser.add_argument(
        "paths",
        metavar="PATH",
        type=file_path,
        nargs="*",
        help="a folder or a Markdown file, files of nodes, or another tool's export",
    )
    parser.add_argument(
        "--format", choices=_FORMATS, help="(default: by a file's extension, or markdown)"
    )
    parser.add_argument(
        "--strict", action="store_true", help="refuse each note that departs from its schema"
    )
    graphs = parser.add_argument_group(
        "graphs", "TYPE=FILE gives a file's nodes a type, and VERB=FILE its edges a verb."
    )
    graphs.add_argument(
        "--edges",
        metavar="FILE",
        type=file_path,
        action="append",
        default=[],
        help="a file of edges; may be repeated",
    )
    graphs.add_argument(
        "--column",
        dest="columns",
        metavar="NAME=NEW",
        type=options.assignment,
        action="append",
        default=[],
        help="read a column under another name, such as id, title, type, source or target",
    )
    graphs.add_argument("--delimiter", metavar="CHAR", help="(default: as in the header)")
    graphs.add_argument(
        "--overwrite", action="store_true", help="replace notes that would lose a line by it"
    )
    memories = parser.add_argument_group("memories")
    memories.add_argument("--lane", default="", help="the lane of the events or memory notes")
    memories.add_argument("--speaker", default="", help="the user's name in conversations")
    parser.runs(_import)


def _import(session: Session, args: Args) -> int:
    if not (args.paths or args.edges):
        raise UsageError("give a PATH to import")
    format = args.format or _format_of([*args.paths, *args.edges][0], bool(args.edges))
    for name, (option, formats) in _ONLY_FOR.items():
        if getattr(args, name) and format not in formats:
            raise UsageError(f"{option} is not for the format {format}")
    if format == "markdown":
        if len(args.paths) > 1:
            raise UsageError("give one folder or Markdown file")
        return finish(session, *import_path(session, args.paths[0], args.strict))
    # Each of these is loaded only if it is used.
    if format in _GRAPHS:
        from notelith.cli.commands.interchange.graph_imports import run
    elif format == "notion":
        from notelith.cli.commands.interchange.notion import run
    elif format == "mem0":
        from notelith.cli.commands.interchange.mem0 import run
    else:
        from notelith.cli.commands.interchange.conversations import run
    return run(session, args)


def _format_of(path: Path, has_edges: bool) -> str:
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix in (".json", ".zip"):
        fitting = (
            "notion, chatgpt or claude"
            if suffix == ".zip"
            else "mcp-memory, mem0, chatgpt or claude"
        )
        raise UsageError(f"{path}: say whose export it is, with --format {fitting}")
    return GRAPH_FORMATS.get(suffix) or ("csv" if has_edges else "markdown")
