"""Settings from a flag, else a `NOTELITH_*` variable, else the configuration file.

An option is defined once, on its parser. `--evolve-every` is then also `NOTELITH_EVOLVE_EVERY`,
and `evolve_every` in the file's `serve` section, and all three are read by the option's type.
"""

import argparse
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from notelith.cli.arguments import GLOBAL_DEFAULTS, Args, UsageError, file_path, text
from notelith.core.errors import Reason
from notelith.lookup import config_files
from notelith.schema.close_matches import closest
from notelith.schema.nodes import Fault, Map, Node, describe, line_of


class _HasSource(Protocol):
    """What is used here of a `Session`, whose module imports this one."""

    source: str


S = TypeVar("S", bound=_HasSource)

_SECTION = "serve"
_STORE = "store"
_GLOBAL_TEXTS = ("source", "actor")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class _Option(NamedTuple):
    action: argparse.Action
    default: object

    @property
    def key(self) -> str:
        flags = self.action.option_strings
        return max(flags, key=len, default=self.action.dest).lstrip("-").replace("-", "_")

    @property
    def variable(self) -> str:
        return f"NOTELITH_{self.key.upper()}"

    @property
    def repeats(self) -> bool:
        return isinstance(self.action, argparse._AppendAction)

    def read(self, value: Node, folder: Path) -> object:
        """Convert a setting, or raise `ArgumentTypeError`. Paths are relative to `folder`."""
        if self.repeats:
            return [self._one(v, folder) for v in (value if isinstance(value, list) else [value])]
        return self._one(value, folder)

    def _one(self, value: Node, folder: Path) -> object:
        if not isinstance(value, str):
            raise argparse.ArgumentTypeError(f"expected one value, not {describe(value)}")
        action, word = self.action, value.strip()
        if action.nargs == 0:
            if word.lower() not in _YES + _NO:
                raise argparse.ArgumentTypeError(f"{word!r} is neither true nor false")
            return action.const if word.lower() in _YES else self.default
        try:
            read = (action.type if callable(action.type) else text)(word)
        except ValueError:
            raise argparse.ArgumentTypeError(f"cannot read {word!r}") from None
        if action.choices is not None and read not in action.choices:
            choices = ", ".join(map(str, action.choices))
            raise argparse.ArgumentTypeError(f"{word!r} is not one of {choices}")
        if isinstance(read, Path):
            # The file is Unicode, whatever the locale says of file names.
            name = os.fsdecode(str(read).encode(errors="surrogateescape"))
            return folder / os.path.expanduser(name)  # noqa: PTH111
        return read


def configured(
    parser: argparse.ArgumentParser, handler: Callable[[S, Args], int]
) -> Callable[[S, Args], int]:
    """Wrap a handler so that the parser's options so far fall back on variables and the file."""
    own = [_Option(action, action.default) for action in parser._actions]
    for option in own:
        # So that a flag which was not given can be told from one that repeats the default.
        option.action.default = None
    # The global options that bear on a server.
    shared = [_Option(argparse.Action([], name), GLOBAL_DEFAULTS[name]) for name in _GLOBAL_TEXTS]
    shared.append(_Option(argparse.Action([], "insecure", nargs=0, const=True), False))
    options = {option.key: option for option in [*own, *shared]}

    def run(session: S, args: Args) -> int:
        _refuse_project_settings()
        in_file = _from_file(options)
        for key, option in options.items():
            dest = option.action.dest
            if getattr(args, dest) == (option.default if option in shared else None):
                setattr(args, dest, _from_environment(option, in_file.get(key, option.default)))
        session.source = args.source
        return handler(session, args)

    return run


def configured_store() -> Path | None:
    """Return the `store` path in the user's configuration file, if there is one."""
    with _user_settings() as (settings, folder):
        store = _Option(argparse.Action([], _STORE, type=file_path), None)
        found: Path | None = _values(settings, {_STORE: store}, folder).get(_STORE)
        return found


def configured_log() -> str | None:
    """Return the URL of a cluster's log that the user's configuration file gives `serve`."""
    with _user_settings() as (settings, folder):
        section, log = settings.get(_SECTION), _Option(argparse.Action([], "log"), None)
        found = _values(section, {"log": log}, folder) if isinstance(section, Map) else {}
        return found.get("log")


@contextmanager
def using(file: Path) -> Iterator[None]:
    """Have this process, and those that it starts, read `file` in place of the user's own."""
    with exported({config_files.VARIABLE: str(file.absolute())}):
        configured_store()
        yield


@contextmanager
def exported(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the duration of a `with` block."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def _from_environment(option: _Option, otherwise: object) -> object:
    if not (value := os.environ.get(option.variable, "").strip()):
        return otherwise
    try:
        return option.read([*value.split(",")] if option.repeats else value, Path())
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"{option.variable}: {error}") from None


def _from_file(options: Mapping[str, _Option]) -> dict[str, Any]:
    with _user_settings() as (settings, folder):
        section = settings.get(_SECTION) or Map()
        if not isinstance(section, Map):
            cause = f"`{_SECTION}` must be a map of settings, not {describe(section)}"
            raise Fault(line_of(settings, _SECTION), cause)
        _refuse_unknown(section, options)
        return _values(section, options, folder)


@contextmanager
def _user_settings() -> Iterator[tuple[Map, Path]]:
    if (file := config_files.of_user()) is None:
        yield Map(), Path()
        return
    with file.reading(Reason.INVALID_ARGUMENT) as settings:
        advice = f"; an option of the server belongs under `{_SECTION}:`, indented"
        _refuse_unknown(settings, [_STORE, _SECTION, *config_files.KEYS], advice)
        yield settings, file.path.parent


def _refuse_unknown(settings: Map, known: Collection[str], advice: str = "") -> None:
    for key in settings:
        if key not in known:
            hint = closest(key, known)
            listed = "" if hint else f"; those here are {', '.join(sorted(known))}{advice}"
            raise Fault(line_of(settings, key), f"no setting {describe(key)}{listed}", hint)


def _values(settings: Map, options: Mapping[str, _Option], folder: Path) -> dict[str, Any]:
    values = {}
    for key, value in settings.items():
        if key in options and value is not None:
            try:
                values[key] = options[key].read(value, folder)
            except argparse.ArgumentTypeError as error:
                raise Fault(line_of(settings, key), f"{key}: {error}") from None
    return values


def _refuse_project_settings() -> None:
    """Reject `store` and `serve` in a project's file, where they would be silently ignored."""
    project, own = config_files.of_project(), config_files.of_user()
    if project and not (own and own.path.resolve() == project.path.resolve()):
        with project.reading(Reason.INVALID_ARGUMENT) as settings:
            for key in (_STORE, _SECTION):
                if key in settings:
                    cause = f"`{key}` is read only from a file that --config names"
                    raise Fault(line_of(settings, key), cause)
