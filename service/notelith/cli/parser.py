"""An argument parser whose commands load on use, and all take the global options."""

import argparse
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from notelith.cli.arguments import Args, UsageError, file_path, text
from notelith.cli.session import Session

# Returns the exit status.
Handler = Callable[[Session, Args], int]

_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=|\Z)")


def _consistency(value: str) -> str:
    from notelith.core.errors import NotelithError
    from notelith.rpc.address import wanted_revision

    try:
        wanted_revision(value)
    except NotelithError:
        raise argparse.ArgumentTypeError("must be fastest, newest or a revision") from None
    return value


class Parser(argparse.ArgumentParser):
    """An `ArgumentParser` that adds its arguments on first use, and raises `UsageError`."""

    def __init__(
        self,
        define: Callable[["Parser"], None] | None = None,
        *,
        lists_commands: bool = True,
        **options: Any,
    ) -> None:
        """Without `lists_commands`, the help leaves it to the description to list them."""
        super().__init__(add_help=False, allow_abbrev=False, **options)
        self.register("type", None, text)
        self.commands: dict[str, Parser] = {}
        self._define = define
        self._lists_commands = lists_commands
        self._group: Any = None
        self._loaded = False
        self._intermixing = False

    def runs(self, handler: Handler) -> None:
        """Set the function that runs this command."""
        self.set_defaults(handler=handler)

    def command(
        self,
        name: str,
        summary: str,
        handler: Handler | None = None,
        *,
        define: Callable[["Parser"], None] | None = None,
    ) -> "Parser":
        """Add a subcommand. `define` is called with its parser only if that is needed."""
        if self._group is None:
            self._group = self.add_subparsers(
                title="commands", metavar="COMMAND", required=True, prog=self.prog
            )
            # The subcommand's own parser knows which of its arguments are text.
            self._group.type = str
        sentence = f"{summary[0].upper()}{summary[1:]}."
        parser: Parser = self._group.add_parser(
            name, help=summary, description=sentence, define=define
        )
        if handler:
            parser.runs(handler)
        self.commands[name] = parser
        return parser

    def load(self, *, list_globals: bool = False) -> None:
        """Add the command's arguments and the global options, once.

        The help shows the global options only with `list_globals`.
        """
        if self._loaded:
            return
        self._loaded = True
        if self._define:
            self._define(self)
        self._add_global_options(list_globals)

    def _add_global_options(self, listed: bool) -> None:
        def add(*names: str, help: str, **options: Any) -> None:
            # With no default, a subcommand leaves alone what was given before its name.
            shown = help if listed else argparse.SUPPRESS
            self.add_argument(*names, help=shown, default=argparse.SUPPRESS, **options)

        add("-h", "--help", action="help", help="show this help, or after a command its own")
        add(
            "--store",
            metavar="DIR",
            type=file_path,
            help="the store (default: $NOTELITH_STORE, else one in your data folder)",
        )
        add("--server", metavar="HOST:PORT", help="use a server (default: $NOTELITH_SERVER)")
        add("--source", metavar="NAME", help="the source (default: main)")
        add("--actor", metavar="NAME", help="who history says made a change (default: your login)")
        add(
            "--config",
            metavar="FILE",
            type=file_path,
            help="the configuration (default: $NOTELITH_CONFIG, else config.yml in your folder)",
        )
        add(
            "--consistency",
            metavar="LEVEL",
            type=_consistency,
            help="from a cluster's node: fastest (the default), newest, or at least this revision",
        )
        add("--json", action="store_true", help="print JSON, also for an error")
        add("--tls", action="store_true", help="reach the server by TLS (default: $NOTELITH_TLS)")
        add("--insecure", action="store_true", help="do without TLS or tokens beyond loopback")
        for name, what in {
            "--token-file": "holds the token to show (default: the token in $NOTELITH_TOKEN)",
            "--tls-ca": "the server's authority (default: $NOTELITH_TLS_CA, else the usual ones)",
            "--client-cert": "for mutual TLS (default: $NOTELITH_CLIENT_CERT)",
            "--client-key": "that certificate's key (default: $NOTELITH_CLIENT_KEY)",
        }.items():
            add(name, metavar="FILE", type=file_path, help=what)

    def format_help(self) -> str:
        """Return the help, without argparse's list of commands unless `lists_commands`."""
        if self._lists_commands:
            return super().format_help()
        # Only for the help: shell completion leaves out what is suppressed.
        self._group.help = argparse.SUPPRESS
        try:
            return super().format_help()
        finally:
            self._group.help = None

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        """Load the command and parse its arguments, allowing options between positionals."""
        self.load()
        words = list(args or ())
        if self.commands or self._intermixing or "--" in words:
            return super().parse_known_args(words, namespace)
        # Options may stand between positionals. Some Pythons do that by calling back here.
        self._intermixing = True
        try:
            return self.parse_known_intermixed_args(words, namespace)
        finally:
            self._intermixing = False

    def _parse_optional(self, arg_string: str) -> Any:
        # Markdown often starts with a dash: `- item`, `---`.
        return super()._parse_optional(arg_string) if _OPTION.match(arg_string) else None

    def error(self, message: str) -> NoReturn:
        """Raise `UsageError`, where argparse would print the usage and exit."""
        raise UsageError(f"{message} (see `{self.prog} --help`)")
