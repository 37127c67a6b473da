"""The packs that a process's surroundings name: its environment and its configuration files."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from notelith import _native
from notelith.model.errors import NotelithError, Reason
from notelith.schema import nodes
from notelith.schema.nodes import Fault, describe, line_of

VARIABLE = "NOTELITH_SCHEMA_PACK"
_PROJECT_FILES = ("notelith.yml", "notelith.yaml")
_USER_FILES = ("config.yml", "config.yaml", "config.json")


class Setting(NamedTuple):
    # A pack's name, or a path from `folder`.
    value: str
    folder: Path
    origin: str


def from_environment() -> Setting | None:
    value = os.environ.get(VARIABLE, "").strip()
    return Setting(value, Path(), VARIABLE) if value else None


def from_project() -> Setting | None:
    """From the nearest `notelith.yml`, looking upwards."""
    try:
        here = Path.cwd()
    except OSError:
        return None
    return _from_first([folder / n for folder in (here, *here.parents) for n in _PROJECT_FILES])


def from_user() -> Setting | None:
    from platformdirs import user_config_path  # Slow to load, and an earlier tier may spare it.

    folder = user_config_path("notelith", appauthor=False)
    return _from_first([folder / name for name in _USER_FILES])


def _from_first(files: list[Path]) -> Setting | None:
    for file in files:
        with suppress(OSError):
            if file.is_file():
                break
    else:
        return None
    shown = str(file).encode(errors="replace").decode()
    try:
        value = _pack_in(nodes.load(_native.readable(file.read_bytes())))
    except (Fault, OSError) as error:
        line, cause = (error.line, error.cause) if isinstance(error, Fault) else (1, error.strerror)
        message = f"{shown}:{line}: {cause}"
        raise NotelithError(Reason.INVALID_PACK, message, file=shown, line=line) from None
    return Setting(value, file.parent, shown) if value else None


def _pack_in(config: nodes.Node) -> str:
    """`schema_pack: NAME`, `schema: {pack: NAME}` or `schema: NAME`, in either file."""
    if config is None:
        return ""
    if not isinstance(config, dict):
        raise Fault(1, f"expected a map of settings, not {describe(config)}")
    key = "schema_pack" if "schema_pack" in config else "schema"
    value = config.get(key)
    if key == "schema" and isinstance(value, dict) and "pack" in value:
        value = value["pack"]
    if not isinstance(value, str | None):
        cause = "name the pack as `schema_pack: NAME` or `schema: {pack: NAME}`"
        raise Fault(line_of(config, key), cause)
    return (value or "").strip()
