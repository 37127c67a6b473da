"""The packs that come with Notelith."""

from functools import cache
from pathlib import Path

from notelith.schema.manifest import DEFAULT_PARENT, Manifest, read_manifest
from notelith.schema.merge import merge
from notelith.schema.pack import Pack

FOLDER = Path(__file__).parent / "packs"
BASE = "base"
OTHER_NAMES = {DEFAULT_PARENT: BASE}


@cache
def defaults() -> Pack:
    """Return the implicit parent of every root pack: primitives, rubrics and the default verb."""
    return Pack(_read(Path(__file__).with_name("defaults.yaml")).body, "defaults", [])


@cache
def base_pack() -> Pack:
    """Return the pack `base`, merged with the defaults."""
    return merge(_read(FOLDER / f"{BASE}.yaml"), defaults(), {})


def bundled_names() -> list[str]:
    """List the bundled packs' names, sorted."""
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def bundled_manifest(name: str) -> Manifest | None:
    """Read a bundled pack's manifest, or return None if there is none of that name."""
    name = OTHER_NAMES.get(name, name)
    return _read(FOLDER / f"{name}.yaml") if name in bundled_names() else None


def bundled_file(name: str) -> tuple[str, str]:
    """Return the file name and the text of a bundled pack."""
    path = FOLDER / f"{name}.yaml"
    return path.name, path.read_text(encoding="utf-8")


def _read(path: Path) -> Manifest:
    return read_manifest(path.read_text(encoding="utf-8"), path.name)
