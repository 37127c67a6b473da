"""`shell`. The modules that need prompt_toolkit are imported only when it runs."""

import sys

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.find import statements
from notelith.cli.output import is_terminal
from notelith.cli.parser import Parser
from notelith.cli.session import Session

_DEFAULT_ROWS = 1_000


def define_shell(parser: Parser) -> None:
    """Define the arguments and handler of `notelith shell`."""
    parser.epilog = (
        "A statement ends with a semicolon. Tab completes, and :help lists the commands."
    )
    statements.add_run_options(parser)
    parser.add_argument("--exact", action="store_true", help="do not widen labels by their aliases")
    parser.add_argument("--subtypes", action="store_true", help="add the types that alias them")
    parser.add_argument("--all-sources", action="store_true", help="look in every source")
    parser.add_argument(
        "--limit",
        metavar="N",
        type=options.positive,
        default=_DEFAULT_ROWS,
        help=f"print at most N rows of an answer (default: {_DEFAULT_ROWS})",
    )
    parser.add_argument("--no-history", action="store_true", help="read and save no history")
    parser.runs(_shell)


def _shell(session: Session, args: Args) -> int:
    if args.all_sources and session.source:
        raise UsageError("give --source or --all-sources, not both")
    request, format = statements.request_of(session, args), statements.format_of(args)
    if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        raise UsageError("the shell needs a terminal: `notelith query -` reads from a pipe")
    from notelith.cli.commands.find.shell import prompt
    from notelith.cli.commands.find.shell.interpreter import Interpreter

    interpreter = Interpreter(session, request, format)
    interpreter.check(request)
    prompt.converse(interpreter, keeps_history=not args.no_history)
    return 0
