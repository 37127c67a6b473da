"""The packs that a process's surroundings name: its environment and its configuration files."""

import os
from pathlib import Path
from typing import NamedTuple

from notelith.engine import config_file
from notelith.model.errors import Reason
from notelith.schema.nodes import Fault, Map, line_of

VARIABLE = "NOTELITH_SCHEMA_PACK"
KEYS = ("schema_pack", "schema")


class Setting(NamedTuple):
    # A pack's name, or a path from `folder`.
    value: str
    folder: Path
    origin: str


def from_environment() -> Setting | None:
    value = os.environ.get(VARIABLE, "").strip()
    return Setting(value, Path(), VARIABLE) if value else None


def from_project() -> Setting | None:
    return _from_file(config_file.of_project())


def from_user() -> Setting | None:
    return _from_file(config_file.of_user())


def _from_file(file: config_file.ConfigFile | None) -> Setting | None:
    if file is None:
        return None
    with file.reading(Reason.INVALID_PACK) as config:
        value = _pack_in(config)
    return Setting(value, file.path.parent, file.shown) if value else None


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
