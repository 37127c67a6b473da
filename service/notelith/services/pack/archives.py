"""A `.gbrain-schema` archive: a gzipped tar of `pack.yaml` and the packs that it depends on.

An archive is read in memory. No name in it is ever used as a path.
"""

import gzip
import io
import tarfile
import zlib
from collections.abc import Sequence
from pathlib import PurePosixPath

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.engine.view import View
from notelith.lookup import source_packs
from notelith.schema.files import SUFFIXES
from notelith.schema.inheritance import Resolved, resolve_files
from notelith.schema.lint import lint
from notelith.schema.manifest import API_VERSION, read_manifest
from notelith.services.schema.pack_choice import keep
from notelith.services.schema.packs import (
    files_of,
    pack_asked_for,
    problems_of,
    resolve_request,
    summary,
)
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR
from notelith.v1.schema_service_pb2 import PackFile, PackFiles

EXTENSION = ".gbrain-schema"

_SKILLPACK = "gbrain-skillpack"
_LONGEST_PATH = 255


def bundle(files: Sequence[tuple[str, str]]) -> bytes:
    """Build a reproducible archive from (name, content) pairs, of which the first is the pack."""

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
    """Read an archive's manifests as (path, content) pairs, the pack's own first."""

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
    """Read an archive's files into memory. Raises ValueError if it is unsafe or damaged."""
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


def _refuse_errors(resolved: Resolved) -> None:
    for problem in lint(resolved):
        if problem.severity == SEVERITY_ERROR:
            message = f"{problem.file}:{problem.line}: {problem.message}"
            raise NotelithError(Reason.INVALID_PACK, message, file=problem.file, line=problem.line)


def bundle_pack(view: View, request: api.BundlePackRequest) -> api.BundlePackResponse:
    """Export a pack as an archive, with the stored packs that it depends on."""
    pack = pack_asked_for(view, request.pack, request.source)
    given = request.pack.files if request.pack.HasField("files") else files_of(view, pack)
    if not given.files:
        raise invalid("pack", f"{pack.name} is not in the store: give its file")
    # Whoever installs it has only the bundled packs, so its stored parents go along.
    files = [(file.name or "pack", file.content) for file in given.files]
    names = {read_manifest(content, name).name for name, content in files}
    for name, content in files:
        for needed in read_manifest(content, name).needs:
            if needed not in names and (kept := source_packs.kept_pack(view, needed)):
                for file in files_of(view, kept).files:
                    if (own := read_manifest(file.content, file.name).name) not in names:
                        names.add(own)
                        files.append((file.name, file.content))
    resolved = resolve_files(files)
    _refuse_errors(resolved)
    return api.BundlePackResponse(pack=summary(resolved.pack), archive=bundle(files))


def install_pack(change: Change, request: api.InstallPackRequest) -> api.InstallPackResponse:
    """Lint the pack in an archive and store it under its name, without activating it."""
    members = unbundle(request.archive, request.file_name[:1000])
    files = PackFiles(files=[PackFile(name=name, content=content) for name, content in members])
    resolved = resolve_request(change, files)
    _refuse_errors(resolved)
    pack = resolved.pack
    bundled, kept = source_packs.bundled_pack(pack.name), source_packs.kept_pack(change, pack.name)
    if bundled and bundled.identity != pack.identity:
        message = f"{pack.name} is the name of a bundled pack: give this one another"
        raise NotelithError(Reason.INVALID_PACK, message, pack=pack.name)
    if kept and kept.identity != pack.identity and not request.replace:
        message = f"the store has {kept.identity} under that name, and replaces it only if told to"
        raise NotelithError(Reason.INVALID_PACK, message, pack=pack.name)
    problems = problems_of(change, resolved)
    keep(change, pack, files)
    return api.InstallPackResponse(pack=summary(pack), problems=problems)
