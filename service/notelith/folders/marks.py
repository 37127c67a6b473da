"""A folder's marks: the files and file names that show which tool wrote its notes."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from notelith.v1.note_pb2 import (
    DIALECT_LOGSEQ,
    DIALECT_NOTION,
    DIALECT_OBSIDIAN,
    DIALECT_PLAIN,
    DIALECT_UNSPECIFIED,
    Dialect,
)

OBSIDIAN_FOLDER = ".obsidian"
OBSIDIAN_APP = ".obsidian/app.json"
OBSIDIAN_TEMPLATES = ".obsidian/templates.json"
TEMPLATER = ".obsidian/plugins/templater-obsidian/data.json"
LOGSEQ_CONFIG = "logseq/config.edn"
SETTINGS_FILES = (OBSIDIAN_APP, OBSIDIAN_TEMPLATES, TEMPLATER, LOGSEQ_CONFIG)

# Of a long list of paths, about this many are looked at, evenly spread.
SAMPLED_PATHS = 1_000

_NOTION_PAGE = re.compile(r" [0-9a-f]{32}\.md$")
_LOGSEQ_JOURNAL = re.compile(r"journals/\d{4}_\d\d_\d\d\.md")
_LOGSEQ_COPIES = ("logseq/bak/", "logseq/version-files/")


def dialect_word(dialect: int) -> str:
    """A dialect as the command line spells it, such as `obsidian`."""
    return Dialect.Name(Dialect.ValueType(dialect)).removeprefix("DIALECT_").lower()


def of_settings(present: Collection[str]) -> Dialect.ValueType:
    """The dialect of a folder that has these settings files. Unspecified if they show none.

    Logseq comes first: Obsidian can open a Logseq graph, and leaves its own folder there.
    """
    if LOGSEQ_CONFIG in present:
        return DIALECT_LOGSEQ
    is_vault = any(path.partition("/")[0] == OBSIDIAN_FOLDER for path in present)
    return DIALECT_OBSIDIAN if is_vault else DIALECT_UNSPECIFIED


def uses(dialect: int, settings_file: str) -> bool:
    """Whether a dialect reads this settings file."""
    return of_settings([settings_file]) == dialect


def of_folder(root: Path) -> Dialect.ValueType:
    """The dialect that a folder's settings files show, without reading them."""
    return of_settings([p for p in (OBSIDIAN_FOLDER, LOGSEQ_CONFIG) if os.path.exists(root / p)])  # noqa: PTH110


def of_names(paths: Sequence[str]) -> Dialect.ValueType:
    """Notion if most of these notes have its ids in their names, at any depth, and else plain."""
    sample = paths[:: len(paths) // SAMPLED_PATHS + 1]
    with_ids = sum(bool(_NOTION_PAGE.search(path)) for path in sample)
    return DIALECT_NOTION if 2 * with_ids > len(sample) else DIALECT_PLAIN


def of_stored_paths(paths: Sequence[str]) -> Dialect.ValueType:
    """A guess from notes' paths alone, for a source whose folder is out of reach."""
    has_pages = any(path.startswith("pages/") for path in paths)
    if any(
        path.startswith(_LOGSEQ_COPIES) or (has_pages and _LOGSEQ_JOURNAL.fullmatch(path))
        for path in paths
    ):
        return DIALECT_LOGSEQ
    return of_names(paths)


def marked_folder(file: Path) -> Path | None:
    """The nearest folder above a file that has a dialect's settings."""
    return next(filter(of_folder, Path(os.path.normpath(file.absolute())).parents), None)
