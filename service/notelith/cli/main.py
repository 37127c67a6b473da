"""The `notelith` command: parses the arguments, runs a handler, and turns failures into a line."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from notelith.cli.arguments import GLOBAL_DEFAULTS, Args, UsageError
from notelith.cli.command_table import COMMANDS, GROUPS, Command
from notelith.cli.output import Output, describe_os_error, error_document, printable
from notelith.cli.parser import Parser
from notelith.cli.session import TRACEBACK_VARIABLE, Session
from notelith.core import lazy_imports
from notelith.core.errors import NotelithError, Reason
from notelith.store import crashes, process_ids

_REFUSED = 1
_USAGE = 2
_INTRODUCTION = """\
A knowledge-graph store for Markdown notes.

The first five minutes:
  notelith init ~/notes          store a folder, without changing a file
  notelith search WORDS          find notes
  notelith traverse TITLE        see what a note links to, and what links to it
  notelith sync ~/notes --watch  keep the store and the files in step
  notelith mcp ~/notes           give the notes to an agent"""
_EPILOG = """\
The options may also follow the command, and `notelith COMMAND --help` describes it.
REF is a note's id, path, title, permalink, alias or memory:// URL.
Exit status: 0 done, 1 refused or found errors, 2 wrong usage."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, by default from `sys.argv`, and return the exit status."""
    _fill_closed_descriptors()
    # gRPC would otherwise write lines of its own among ours, as for each failed handshake.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    words = list(sys.argv[1:] if argv is None else argv)
    out = Output(json="--json" in words)
    try:
        status = _report(out, words, owns_process=argv is None)
        out.flush()
    except OSError as error:
        # Standard output is what failed. A reader that left, as `head` does, needs no message.
        if not isinstance(error, BrokenPipeError):
            out.tell(f"notelith: cannot write the output: {describe_os_error(error)}")
        _abandon_stdout()
        return _REFUSED
    return status


def build_parser() -> Parser:
    """The parser of the whole command line. Each command's own is filled in when it is needed."""
    parser = Parser(
        prog="notelith",
        usage="notelith COMMAND [options]",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        description=_overview(),
        epilog=_EPILOG,
        lists_commands=False,
    )
    for name, command in COMMANDS.items():
        parser.command(name, command.summary, define=partial(_define, command))
    parser.load(list_globals=True)
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    parser.set_defaults(build_parser=build_parser)
    return parser


def _overview() -> str:
    lines = [_INTRODUCTION]
    for title, group in GROUPS.items():
        lines += [f"\n{title}:", *(f"  {name:<12}{each.summary}" for name, each in group.items())]
    return "\n".join(lines)


def _define(command: Command, parser: Parser) -> None:
    lazy_imports.load(command.define)(parser)


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from notelith import _native

        print(f"notelith {_native.VERSION}")
        parser.exit()


def _report(out: Output, words: list[str], *, owns_process: bool) -> int:
    try:
        with crashes.reported(partial(_rendered, out)):
            args = build_parser().parse_args(words, Args(**GLOBAL_DEFAULTS))
            out.json = args.json
            with _configured_by(args.config), closing(Session(args, out)) as session:
                if owns_process and process_ids.may_clash() and not session.server:
                    # A command that needs no store must not fail for want of knowing where one is.
                    with suppress(NotelithError, RuntimeError):
                        process_ids.avoid_clash(session.store)
                status: int = args.handler(session, args)
                if not status:
                    session.tell_if_new()
                return status
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except UsageError as error:
        out.fail(Reason.INVALID_ARGUMENT.name, str(error))
        return _USAGE
    except NotelithError as error:
        out.fail(error.reason.name, error.message, error.metadata, error.findings)
    except KeyboardInterrupt:
        out.fail("interrupted", "interrupted")
    except BrokenPipeError:
        raise
    except Exception as error:
        if refusal := crashes.out_of_memory(error):
            out.fail(refusal.reason.name, refusal.message)
        elif isinstance(error, OSError):
            out.fail("file_error", describe_os_error(error))
        elif os.environ.get(TRACEBACK_VARIABLE):
            raise
        else:
            message = f"internal error: {type(error).__name__}: {error}"
            out.fail(Reason.INTERNAL.name, f"{message} ({TRACEBACK_VARIABLE}=1 shows where)")
    return _REFUSED


def _rendered(out: Output, refusal: NotelithError) -> tuple[bytes, bytes]:
    """What `out.fail` would write to standard output and error."""
    document = ""
    if out.json:
        import json

        document = (
            json.dumps({"error": error_document(refusal.reason.name, refusal.message)}) + "\n"
        )
    return document.encode(), f"notelith: {printable(refusal.message)}\n".encode(errors="replace")


def _configured_by(file: Path | None) -> AbstractContextManager[None]:
    if file is None:
        return nullcontext()
    from notelith.cli.configuration import using

    return using(file)


def _fill_closed_descriptors() -> None:
    """Open /dev/null on closed standard streams, lest a store file take one and be written to."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _abandon_stdout() -> None:
    """Python flushes standard output once more as it exits, and would report the failure again."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
