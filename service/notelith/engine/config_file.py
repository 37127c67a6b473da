"""Finding and reading the configuration files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from notelith import _native
from notelith.model.errors import NotelithError, Reason
from notelith.schema import nodes
from notelith.schema.nodes import Fault, Map, describe

VARIABLE = "NOTELITH_CONFIG"
_PROJECT_FILES = ("notelith.yml", "notelith.yaml")
_USER_FILES = ("config.yml", "config.yaml", "config.json")


class ConfigFile(NamedTuple):
    path: Path

    @property
    def shown(self) -> str:
        return str(self.path).encode(errors="replace").decode()

    @contextmanager
    def reading(self, reason: Reason) -> Iterator[Map]:
        """Its settings. A `Fault` raised inside the `with` is refused with this file's name."""
        try:
            try:
                data = self.path.read_bytes()
            except OSError as error:
                raise Fault(0, f"cannot read the configuration file: {error.strerror}") from None
            settings = nodes.load(_native.readable(data))
            if not isinstance(settings, Map | None):
                raise Fault(1, f"expected a map of settings, not {describe(settings)}")
            yield settings or Map()
        except Fault as fault:
            place = f"{self.shown}:{fault.line}" if fault.line else self.shown
            message = f"{place}: {fault.cause}"
            raise NotelithError(reason, message, file=self.shown, line=fault.line) from None


def of_user() -> ConfigFile | None:
    """The one that the user named, which must exist, or else the one in their folder."""
    if named := os.environ.get(VARIABLE):
        return ConfigFile(Path(os.path.expanduser(named)))  # noqa: PTH111
    from platformdirs import user_config_path  # Slow to load, and often spared.

    folder = user_config_path("notelith", appauthor=False)
    return _first(folder / name for name in _USER_FILES)


def of_project() -> ConfigFile | None:
    """The nearest `notelith.yml`, looking upwards. It travels with notes, so anyone may have
    written it, and it is trusted with nothing but a pack."""
    try:
        here = Path.cwd()
    except OSError:
        return None
    return _first(folder / name for folder in (here, *here.parents) for name in _PROJECT_FILES)


def _first(paths: Iterable[Path]) -> ConfigFile | None:
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                return ConfigFile(path)
    return None
