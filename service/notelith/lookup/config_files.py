"""Finding and reading the configuration files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.schema import nodes
from notelith.schema.nodes import Fault, Map, describe, line_of

VARIABLE = "NOTELITH_CONFIG"
_PROJECT_FILES = ("notelith.yml", "notelith.yaml")
_USER_FILES = ("config.yml", "config.yaml", "config.json")

# Ours, and then gbrain's, which counts where ours is unset.
_PACK_VARIABLES = ("NOTELITH_SCHEMA_PACK", "GBRAIN_SCHEMA_PACK")
_GBRAIN_FILES = ("gbrain.yml",)
KEYS = ("schema_pack", "schema")


class ConfigFile(NamedTuple):
    """A user's or a project's configuration file."""

    path: Path

    @property
    def shown(self) -> str:
        """The path as valid Unicode, for messages."""
        return str(self.path).encode(errors="replace").decode()

    @contextmanager
    def reading(self, reason: Reason) -> Iterator[Map]:
        """Yield the settings. A `Fault` in the `with` becomes an error with the file and line."""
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
    """Find the user's file: `$NOTELITH_CONFIG`, which must exist, else in their config folder."""
    if named := os.environ.get(VARIABLE):
        return ConfigFile(Path(os.path.expanduser(named)))  # noqa: PTH111
    from platformdirs import user_config_path  # Slow to load, and often spared.

    folder = user_config_path("notelith", appauthor=False)
    return _first(folder / name for name in _USER_FILES)


def of_project() -> ConfigFile | None:
    """Find the nearest `notelith.yml`, from the current folder upwards.

    It travels with notes, so anyone may have written it, and it is trusted only to choose a pack.
    """
    return _nearest(_PROJECT_FILES)


def _nearest(names: tuple[str, ...]) -> ConfigFile | None:
    try:
        here = Path.cwd()
    except OSError:
        return None
    return _first(folder / name for folder in (here, *here.parents) for name in names)


def _first(paths: Iterable[Path]) -> ConfigFile | None:
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                return ConfigFile(path)
    return None


class NamedPack(NamedTuple):
    """A pack setting, and the variable or file that it came from."""

    # A pack's name, or a path from `folder`.
    value: str
    folder: Path
    origin: str


def from_environment() -> NamedPack | None:
    """Return the pack that `NOTELITH_SCHEMA_PACK` names, or else `GBRAIN_SCHEMA_PACK`, if any."""
    for variable in _PACK_VARIABLES:
        if value := os.environ.get(variable, "").strip():
            return NamedPack(value, Path(), variable)
    return None


def from_project() -> NamedPack | None:
    """Return the pack that the project's `notelith.yml` names, or else its `gbrain.yml`, if any."""
    if ours := _from_file(of_project()):
        return ours
    if (file := _nearest(_GBRAIN_FILES)) is None:
        return None
    with file.reading(Reason.INVALID_PACK) as config:
        # The file is another tool's, whose `schema` section need not name a pack.
        section = config.get("schema")
        value = "" if isinstance(section, dict) and "pack" not in section else _pack_in(config)
    return NamedPack(value, file.path.parent, file.shown) if value else None


def from_user() -> NamedPack | None:
    """Return the pack that the user's configuration file names, if any."""
    return _from_file(of_user())


def _from_file(file: ConfigFile | None) -> NamedPack | None:
    if file is None:
        return None
    with file.reading(Reason.INVALID_PACK) as config:
        value = _pack_in(config)
    return NamedPack(value, file.path.parent, file.shown) if value else None


def _pack_in(config: Map) -> str:
    """`schema_pack: NAME`, `schema: {pack: NAME}` or `schema: NAME`, in either file."""
    key = "schema_pack" if "schema_pack" in config else "schema"
    value = config.get(key)
    if key == "schema" and isinstance(value, dict) and "pack" in value:
        value = value["pack"]
    if not isinstance(value, str | None):
        cause = "name the pack as `schema_pack: NAME` or `schema: {pack: NAME}`"
        raise Fault(line_of(config, key), cause)
    return (value or "").strip()
