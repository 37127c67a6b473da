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
    """What lies under every root: the primitives, their rubrics, and the default verb."""
    return Pack(_read(Path(__file__).with_name("defaults.yaml")).body, "defaults", [])


@cache
def base_pack() -> Pack:
    return merge(_read(FOLDER / f"{BASE}.yaml"), defaults(), {})


def bundled_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def bundled_manifest(name: str) -> Manifest | None:
    name = OTHER_NAMES.get(name, name)
    return _read(FOLDER / f"{name}.yaml") if name in bundled_names() else None


def bundled_file(name: str) -> tuple[str, str]:
    path = FOLDER / f"{name}.yaml"
    return path.name, path.read_text(encoding="utf-8")


def _read(path: Path) -> Manifest:
    return read_manifest(path.read_text(encoding="utf-8"), path.name)
