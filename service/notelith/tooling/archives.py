"""A `.gbrain-schema`: a gzipped tar of `pack.yaml`, and the parents and lenders beside it.

An archive is read in memory. No name in it is ever used as a path.
"""

import gzip
import io
import tarfile
import zlib
from collections.abc import Sequence
from pathlib import PurePosixPath

from notelith import _native
from notelith.model import limits
from notelith.model.errors import NotelithError, Reason
from notelith.model.names import shown
from notelith.schema.files import SUFFIXES
from notelith.schema.manifest import API_VERSION, read_manifest

EXTENSION = ".gbrain-schema"

_SKILLPACK = "gbrain-skillpack"
_LONGEST_PATH = 255


def bundle(files: Sequence[tuple[str, str]]) -> bytes:
    """The first file is the pack."""

    def member(stem: str, name: str) -> str:
        return stem + (".json" if name.lower().endswith(".json") else ".yaml")

    (name, content), *others = files
    members = {member(f"{read_manifest(c, n).name}/pack", n): c for n, c in others}
    packed = io.BytesIO()
    with (
        gzip.GzipFile("", "wb", fileobj=packed, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.USTAR_FORMAT) as archive,
    ):
        for path, text in [(member("pack", name), content), *sorted(members.items())]:
            info, data = tarfile.TarInfo(path), text.encode()
            limits.check("archive_file_bytes", len(data), f"the size of {name}")
            info.size, info.mode = len(data), 0o644
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def unbundle(archive: bytes, name: str) -> list[tuple[str, str]]:
    """The pack's file, and then the other manifests."""

    def refusal(problem: str) -> NotelithError:
        return NotelithError(Reason.INVALID_PACK, f"{name or 'the archive'} {problem}")

    skillpack = refusal("is a skillpack, not a schema pack")
    if name.lower().endswith(f".{_SKILLPACK}"):
        raise skillpack
    try:
        members = _members(archive)
    except ValueError as problem:
        raise refusal(str(problem)) from None
    texts = {}
    for path, data in members.items():
        # A Mac's tar adds `._` files of its own.
        if path.suffix.lower() in SUFFIXES and not path.name.startswith("._"):
            text = _native.readable(data)
            if path.stem == "skillpack" or (_SKILLPACK in text and API_VERSION not in text):
                raise skillpack
            if API_VERSION in text or path.stem == "pack":
                texts[path] = text
    order = sorted(texts, key=lambda path: (len(path.parts), path.stem != "pack", path))
    rivals = [
        p
        for p in order
        if (len(p.parts), p.stem == "pack") == (len(order[0].parts), order[0].stem == "pack")
    ]
    if len(rivals) != 1:
        raise refusal(
            "has several manifests, and no one `pack.yaml`"
            if rivals
            else "holds no pack's manifest"
        )
    return [(str(path), texts[path]) for path in order]


def _members(archive: bytes) -> dict[PurePosixPath, bytes]:
    """Raises ValueError with what is wrong."""
    most = limits.ALL["archive_bytes"]
    limits.check("archive_bytes", len(archive), "the archive's size")
    found: dict[PurePosixPath, bytes] = {}
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(archive)) as zipped:
            data = zipped.read(most + 1)
        limits.check("archive_bytes", len(data), "the archive's unpacked size so far")
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", errors="replace") as tar:
            for count, info in enumerate(tar, 1):
                limits.check("archive_files", count, "the number of files in the archive so far")
                path, said = PurePosixPath(info.name.replace("\\", "/")), shown(info.name)
                if path.is_absolute() or ".." in path.parts or info.name[1:2] == ":":
                    raise ValueError(f"has the path {said}, which leaves it")
                if not (info.isdir() or (info.isfile() and not info.issparse())):
                    raise ValueError(f"has {said}, which is a link or a device and no plain file")
                if len(info.name) > _LONGEST_PATH or path in found:
                    raise ValueError(f"has the path {said}, which is too long or is there twice")
                limits.check("archive_file_bytes", info.size, f"the size of {said}")
                if file := tar.extractfile(info):
                    found[path] = file.read()
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        raise ValueError(f"is not a whole gzipped tar: {error}") from None
    return found
