"""Reading a pack's file and those of the packs that it needs. Clients do this, never a server."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.schema.manifest import API_VERSION, PACK_NAME, read_manifest

SUFFIXES = (".yaml", ".yml", ".json")
_MOST_NEIGHBOURS = 200


def names_a_file(choice: str) -> bool:
    """Whether a user's word for a pack is a path. A name never depends on the current folder."""
    return choice.lower().endswith(SUFFIXES) or not re.fullmatch(PACK_NAME, choice)


def gather(path: Path) -> list[tuple[str, str]]:
    """(file name, content) of a manifest, then of each parent and lender that lies beside it."""
    if path.is_dir():
        path = next(_spellings(path / "pack"), path / "pack.yaml")
    files = [(_shown(path), _read(path))]
    sought = set()
    for file, content in files:
        manifest = read_manifest(content, file)
        sought.add(manifest.name)
        for name in manifest.needs:
            if name not in sought and (found := _beside(path, name)):
                files.append(found)
            sought.add(name)
    return files


def _beside(path: Path, name: str) -> tuple[str, str] | None:
    stems = [path.parent / name, path.parent / name / "pack"]
    if path.stem == "pack":
        stems.append(path.absolute().parent.parent / name / "pack")
    for file in (file for stem in stems for file in _spellings(stem)):
        # Another tool's `base.yaml` is passed over; a broken pack of that name is reported.
        content = _read(file)
        if API_VERSION in content and read_manifest(content, _shown(file)).name == name:
            return _shown(file), content
    neighbours = sorted(file for suffix in SUFFIXES for file in path.parent.glob(f"*{suffix}"))
    for file in neighbours[:_MOST_NEIGHBOURS]:
        with suppress(NotelithError):
            content = _read(file)
            if API_VERSION in content and read_manifest(content, _shown(file)).name == name:
                return _shown(file), content
    return None


def _spellings(stem: Path) -> Iterator[Path]:
    files = (stem.parent / (stem.name + suffix) for suffix in SUFFIXES)
    return (file for file in files if file.is_file())


def _shown(path: Path) -> str:
    return str(path).encode(errors="replace").decode()


def _read(path: Path) -> str:
    file, most = _shown(path), limits.ALL["note_bytes"]
    try:
        with path.open("rb") as stream:
            data = stream.read(most + 1)
    except OSError as error:
        message = f"cannot read the pack {file}: {error.strerror}"
        raise NotelithError(Reason.PACK_NOT_FOUND, message, pack=file) from None
    with suppress(NotelithError):
        if len(data) <= most:
            return _native.readable(data)
    message = f"{file}:1: a pack is YAML or JSON text of at most {most:,} bytes"
    raise NotelithError(Reason.INVALID_PACK, message, file=file, line=1)
