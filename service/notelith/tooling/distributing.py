"""Bundling and installing packs."""

from notelith.engine import packs
from notelith.engine.change import Change
from notelith.engine.schema_packs import files_of, pack_asked_for, resolve_request, summary
from notelith.engine.schema_switch import keep
from notelith.engine.view import View
from notelith.model.errors import NotelithError, Reason, invalid
from notelith.schema.lint import lint
from notelith.schema.manifest import read_manifest
from notelith.schema.resolve import Resolved, resolve_files
from notelith.tooling import archives
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR
from notelith.v1.schema_service_pb2 import PackFile, PackFiles


def _refuse_errors(resolved: Resolved) -> None:
    for problem in lint(resolved):
        if problem.severity == SEVERITY_ERROR:
            message = f"{problem.file}:{problem.line}: {problem.message}"
            raise NotelithError(Reason.INVALID_PACK, message, file=problem.file, line=problem.line)


def bundle_pack(view: View, request: api.BundlePackRequest) -> api.BundlePackResponse:
    pack = pack_asked_for(view, request.pack, request.source)
    given = request.pack.files if request.pack.HasField("files") else files_of(view, pack)
    if not given.files:
        raise invalid("pack", f"{pack.name} is not in the store: give its file")
    # Whoever installs it has only the bundled packs, so its stored parents go along.
    files = [(file.name or "pack", file.content) for file in given.files]
    names = {read_manifest(content, name).name for name, content in files}
    for name, content in files:
        for needed in read_manifest(content, name).needs:
            if needed not in names and (kept := packs.kept_pack(view, needed)):
                for file in files_of(view, kept).files:
                    if (own := read_manifest(file.content, file.name).name) not in names:
                        names.add(own)
                        files.append((file.name, file.content))
    resolved = resolve_files(files)
    _refuse_errors(resolved)
    return api.BundlePackResponse(pack=summary(resolved.pack), archive=archives.bundle(files))


def install_pack(change: Change, request: api.InstallPackRequest) -> api.InstallPackResponse:
    members = archives.unbundle(request.archive, request.file_name[:1000])
    files = PackFiles(files=[PackFile(name=name, content=content) for name, content in members])
    resolved = resolve_request(change, files)
    _refuse_errors(resolved)
    pack = resolved.pack
    bundled, kept = packs.bundled_pack(pack.name), packs.kept_pack(change, pack.name)
    if bundled and bundled.identity != pack.identity:
        message = f"{pack.name} is the name of a bundled pack: give this one another"
        raise NotelithError(Reason.INVALID_PACK, message, pack=pack.name)
    if kept and kept.identity != pack.identity and not request.replace:
        message = f"the store has {kept.identity} under that name, and replaces it only if told to"
        raise NotelithError(Reason.INVALID_PACK, message, pack=pack.name)
    keep(change, pack, files)
    return api.InstallPackResponse(pack=summary(pack), problems=lint(resolved))
