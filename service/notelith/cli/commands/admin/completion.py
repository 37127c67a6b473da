"""`completion`."""

import argparse

from notelith.cli.arguments import Args, file_path
from notelith.cli.parser import Parser
from notelith.cli.session import Session


def define_completion(parser: Parser) -> None:
    """Define the arguments and handler of `notelith completion`."""
    parser.epilog = "For example, put `source <(notelith completion bash)` in ~/.bashrc."
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell to write it for")
    parser.runs(_completion)


def _completion(session: Session, args: Args) -> int:
    import shtab

    def load(parser: Parser) -> None:
        # A command's help leaves the global options out, and shtab offers only what help lists.
        parser.load(list_globals=True)
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for command in parser.commands.values():
                    load(command)
            elif action.type is file_path:
                vars(action)["complete"] = shtab.DIR if action.metavar == "DIR" else shtab.FILE

    load(root := args.build_parser())
    script = shtab.complete(root, args.shell)
    if session.out.json:
        session.out.document({"shell": args.shell, "script": script})
    else:
        session.out.text(script)
    return 0
