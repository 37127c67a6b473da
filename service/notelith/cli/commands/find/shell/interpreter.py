"""What the shell does with an entry: it runs a statement, or one of its own commands."""

import argparse
import time
from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple, get_args

from notelith.cli import options
from notelith.cli.arguments import UsageError, text
from notelith.cli.commands.find import answers
from notelith.cli.commands.find.shell.tokens import entries_of, is_command
from notelith.cli.output import count, table
from notelith.cli.query_values import to_text
from notelith.cli.session import Session
from notelith.core.errors import NotelithError
from notelith.core.names import shown
from notelith.core.statement_text import split_at
from notelith.schema.close_matches import closest
from notelith.v1.query_service_pb2 import RunQueryRequest

FORMATS: tuple[answers.Format, ...] = get_args(answers.Format)

_KEYS = """\
A statement may span lines, and ends with a semicolon or an empty line.
Tab completes. Up and Ctrl-R bring back earlier statements. Ctrl-C stops a statement.
To see what there is: CALL notes.labels(); and so notes.verbs(), notes.fields() and notes.tags()."""


class Interpreter:
    """The shell's settings, most of them as a request, and the commands that change them."""

    def __init__(self, session: Session, request: RunQueryRequest, format: answers.Format) -> None:
        self.session, self.request = session, request
        self.has_quit = False
        self._format = format

    @property
    def place(self) -> str:
        """The sources that statements read, and the point in history unless that is now."""
        sources = "*" if self.request.all_sources else ",".join(self.request.sources) or "main"
        if self.request.as_of.HasField("time"):
            return f"{sources}@{self.request.as_of.time.ToJsonString()}"
        is_past = self.request.HasField("as_of")
        return f"{sources}@{self.request.as_of.revision}" if is_past else sources

    def run(self, typed: str) -> None:
        """Run each entry of a text, up to the first that fails or is interrupted."""
        out, entry = self.session.out, ""
        try:
            for entry in entries_of(text(typed)):
                if is_command(entry):
                    self._command(entry)
                else:
                    self._statement(entry)
                out.flush()
                if self.has_quit:
                    return
        except NotelithError as error:
            answers.show_error(out, error, None if is_command(entry) else split_at(error, entry))
        except (UsageError, argparse.ArgumentTypeError) as error:
            out.tell(f"notelith: {error}")
        except KeyboardInterrupt:
            out.tell("Stopped.")

    def check(self, request: RunQueryRequest) -> None:
        """Raise what every statement would under these settings, such as for an unknown source."""
        trial = deepcopy(request)
        trial.statement = "RETURN 0"
        answers.fetch(self.session, trial)

    def _statement(self, statement: str) -> None:
        self.request.statement = statement
        start = time.perf_counter()
        answer = answers.fetch(self.session, self.request)
        milliseconds = (time.perf_counter() - start) * 1000
        answers.show(self.session.out, answer, self._format)
        more = "; :limit N shows more" * answer.truncated
        self.session.out.tell(f"({count(len(answer.rows), 'row')}, {milliseconds:,.1f} ms{more})")

    def _command(self, entry: str) -> None:
        name, *rest = entry.removesuffix(";").split(maxsplit=1)
        name = ":quit" if name in (":exit", ":q") else name
        if name not in COMMANDS:
            near = closest(name, COMMANDS)
            hint = f"did you mean {near}?" if near else ":help lists them"
            raise UsageError(f"there is no command {shown(name)}; {hint}")
        COMMANDS[name].run(self, "".join(rest).strip())

    def _adopt(self, request: RunQueryRequest) -> None:
        self.check(request)
        self.request = request

    def _help(self, _: str) -> None:
        rows = ((f"{name} {each.arguments}", each.summary) for name, each in COMMANDS.items())
        self.session.out.lines([*_KEYS.splitlines(), "", *table(rows)])

    def _param(self, argument: str) -> None:
        parameters = self.request.parameters
        name, equals, value = (part.strip() for part in argument.removeprefix("$").partition("="))
        if equals:
            name, message = options.parameter(f"{name}={value}")
            parameters[name].CopyFrom(message)
        elif name in parameters:
            del parameters[name]
        elif name:
            raise UsageError(f"there is no parameter {shown(name)} to remove; NAME=VALUE sets one")
        else:
            rows = (
                (f"${name}", value.WhichOneof("kind") or "null", to_text(value))
                for name, value in sorted(parameters.items())
            )
            self.session.out.lines([*table(rows)] or ["There are no parameters."])

    def _source(self, argument: str) -> None:
        request = deepcopy(self.request)
        request.all_sources = argument == "*"
        request.sources[:] = [] if request.all_sources else argument.replace(",", " ").split()
        self._adopt(request)

    def _revision(self, argument: str) -> None:
        request = deepcopy(self.request)
        request.ClearField("as_of")
        if argument:
            request.as_of.revision = options.revision(argument)
        self._adopt(request)

    def _set_format(self, argument: str) -> None:
        for format in FORMATS:
            if format == argument:
                self._format, self.session.out.json = format, format == "json"
                return
        raise UsageError(f"the format is {self._format}: give one of {', '.join(FORMATS)}")

    def _limit(self, argument: str) -> None:
        request = deepcopy(self.request)
        request.max_rows = options.positive(argument)
        self._adopt(request)

    def _quit(self, _: str) -> None:
        self.has_quit = True


class Command(NamedTuple):
    """One of the shell's commands, and its line in `:help`."""

    run: Callable[[Interpreter, str], None]
    arguments: str
    summary: str


COMMANDS = {
    ":help": Command(Interpreter._help, "", "show this"),
    ":param": Command(
        Interpreter._param, "[NAME[=VALUE]]", "set $NAME; with no value, remove it; alone, list all"
    ),
    ":source": Command(
        Interpreter._source, "[NAME...|*]", "read these sources, or all; alone, the default one"
    ),
    ":revision": Command(
        Interpreter._revision, "[N]", "read the notes as they were then; alone, as they are"
    ),
    ":format": Command(Interpreter._set_format, "|".join(FORMATS), "print answers in this way"),
    ":limit": Command(Interpreter._limit, "N", "print at most N rows of an answer"),
    ":quit": Command(Interpreter._quit, "", "leave, as Ctrl-D does"),
}
